/* Writes the values in a record, as JSON or for people, without keeping them in memory. */
#ifndef TOOL_SHOW_H
#define TOOL_SHOW_H

#include "links.h"
#include "values.h"

#include <cairn/attributes.h>

typedef struct display {
    FILE *out;
    style how;
    bool bare_lists; /* in JSON, with no object around them that counts their elements */
    bool linked;     /* the record can have targets */
    links links;
} display;

/* The rank of what is shown as lists. A run of chars is a text. */
size_t list_rank(const cairn_value *value);
/* Of a value that is no list, pointer or structure: a text, or else what number_of gives. */
json_t *scalar_of(const style *how, const cairn_value *value, bool *is_text);

void show_name(display *d, const char *name);
void show_value(display *d, const cairn_value *value);
/* Shows a whole record, which has the number 0 among the targets that follow. */
void show_record(display *d, const cairn_value *record);
void show_attributes(display *d, const cairn_attributes *attributes);
/* Shows what the values so far have referred to by number, after `opening` if there is any. */
void show_targets(display *d, const char *opening);

#endif
