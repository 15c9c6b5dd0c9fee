/* The ready-made stones, and what they share: the ways in and out. */
#ifndef STONES_READY_H
#define STONES_READY_H

#include "stones/define/recipe.h"

extern const stone_maker window_maker, join_maker;

/* The start of each body. An action that it feeds may destroy the stone, so a body keeps all that
 * it holds until it is freed, and is not looked up in the stone again once the lock has been let
 * go. */
typedef struct outlet {
    cairn_stone *stone; /* once it has started */
    const cairn_type *type;
    void *record;           /* for the stone to fill, unless it has a snippet */
    cairn_snippet *snippet; /* NULL too while it is being checked */
} outlet;

/* Reads the key `output`. */
cairn_status outlet_open(outlet *self, recipe *from);
/* Reads the keys `snippet`, `params` and `settings`. */
cairn_status outlet_compile(outlet *self, recipe *from, const cairn_type *input);
/* For a definition that has no snippet. */
cairn_status outlet_refuse_params(const recipe *from);
void outlet_clear(outlet *self);

/* Gives the snippet's output for `input`, or else the record. It has the attributes of `like`, and
 * may share its large arrays; that may be NULL. It lets go of the lock. */
cairn_status outlet_give(const outlet *self, const void *input, const cairn_event *like);

/* For the kinds. Events wait for the first link. */
cairn_status outlet_ready(cairn_stone *stone);
cairn_snippet *outlet_snippet(cairn_stone *stone, size_t index);

typedef cairn_status ready_action(void *body, cairn_event *event, size_t input);

/* Checks an event, and acts on it as one of `type`. */
cairn_status ready_take(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                        ready_action *action, size_t input);

/* Rejects an event for the last error, to which it adds the stone's name. Returns CAIRN_OK. */
cairn_status ready_reject(cairn_stone *stone, const cairn_event *event, cairn_status status);

/* Returns `holds`, and otherwise fails the parcel. */
bool ready_insist(parcel *in, bool holds);

#endif
