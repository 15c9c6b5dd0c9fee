/* The characters of a YAML text: where libyaml's marks are in it, and what its writer meant. */
#ifndef STONES_YAML_TEXT_H
#define STONES_YAML_TEXT_H

#include "stones/define/outline.h"

#include <yaml.h>

typedef struct yaml_text {
    cm_arena *arena;
    const char *start; /* in UTF-8, without a BOM, and with a NUL after it */
    size_t size;
    /* A cursor. Marks come in order, so finding them all takes one pass. */
    const char *next;
    outline_place at;
} yaml_text;

/* Keeps a copy of the text and its name in `arena`. */
cairn_status yaml_text_open(yaml_text *self, const char *bytes, size_t size, const char *name,
                            cm_arena *arena);
outline_place yaml_text_seek(yaml_text *self, yaml_mark_t mark);

/* Fills in `at` and `folded` for the item that a scalar has become. It refuses a scalar that YAML
 * has cut short of what was surely meant. */
cairn_status yaml_text_scalar(yaml_text *self, const yaml_event_t *scalar, outline *item);
/* Refuses a key with no value that is really the rest of the value before it. */
cairn_status yaml_text_check_key(const outline *item);
/* Fails with the parser's error, and a hint if it is a common slip. */
cairn_status yaml_text_explain(yaml_text *self, const yaml_parser_t *parser);

#endif
