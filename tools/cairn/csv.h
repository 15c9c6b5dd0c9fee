/* A record as a row. What has a fixed size takes a column for each element, and the rest is JSON.
 */
#ifndef TOOL_CSV_H
#define TOOL_CSV_H

#include "show.h"

/* The names of a value's columns, as a list of strings that need not be UTF-8. */
json_t *csv_headings(const char *name, const cairn_value *value);
/* Writes a comma before each cell. */
void csv_cells(display *d, const cairn_value *value);

/* What `d` shows between these two becomes a cell, after a comma. */
void csv_begin_json(display *d);
void csv_end_json(display *d);

#endif
