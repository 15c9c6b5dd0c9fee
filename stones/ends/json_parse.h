/* A line as Jansson's tree, and the numbers in that. */
#ifndef STONES_ENDS_JSON_PARSE_H
#define STONES_ENDS_JSON_PARSE_H

#include "ffs/number.h"

#include <jansson.h>

enum {
    LINE_SHOWN = 72
};

/* Gives an object, which the caller releases. CAIRN_WRONG_TYPE if the line is not one. */
cairn_status line_parse(const char *line, size_t size, json_t **object);

/* Reads a number, or a string that spells one, for a field of `kind`. False if it is neither. */
bool line_number(const json_t *value, cairn_kind kind, ffs_number *number);

/* The start of a value, fit for a message. Returns `out`. */
const char *line_show(const json_t *value, char out[LINE_SHOWN]);

#endif
