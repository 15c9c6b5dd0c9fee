/* Numbers, texts and lists of them, as the JSON values that `cairn dump` prints in either style. */
#ifndef TOOL_VALUES_H
#define TOOL_VALUES_H

#include <cairn/types.h>

#include <jansson.h>

typedef struct style {
    bool json;
    size_t limit; /* of the elements to show of one list */
} style;

/* A number that JSON or Jansson cannot hold becomes a string. A complex one is a pair. */
json_t *number_of(cairn_kind kind, const void *number);
/* NULL becomes null. */
json_t *text_of(const style *how, const char *text, size_t size);

/* How many of `total` elements to show. */
size_t shown_of(const style *how, size_t total);
/* Takes over `values`, the first few of `total`, and adds how many there are in all. */
json_t *list_of(const style *how, json_t *values, size_t total);
json_t *numbers_of(const style *how, cairn_kind kind, const void *numbers, size_t total);

/* Writes a value that these gave, as JSON or for people. */
void write_value(FILE *out, json_t *value, bool json);
/* A value on one line, for people. The caller frees it. */
char *render(json_t *value);

#endif
