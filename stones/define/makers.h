/* The kinds of stone that can be defined, and that this layer has. */
#ifndef STONES_MAKERS_H
#define STONES_MAKERS_H

#include "stones/define/recipe.h"

extern const stone_maker filter_maker, transform_maker, router_maker, terminal_maker;
extern const stone_maker handler_maker, actions_maker;
extern const stone_maker multiqueue_maker, split_maker, source_maker, timer_maker;
extern const stone_maker read_json_maker, write_json_maker, read_records_maker, write_records_maker;

/* Finds the one whose first key the map has, and refuses other keys than its own. */
cairn_status maker_of(const outline *definition, const stone_maker **maker);

#endif
