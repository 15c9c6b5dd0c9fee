/* A record as a row. What has a fixed size takes a column for each element, and the rest is JSON.
 */
#ifndef TOOL_CSV_H
#define TOOL_CSV_H

#include "show.h"

/* These write a comma before each of a field's columns. */
void csv_headings(const char *name, const cairn_shape *shape, const cairn_value *field);
void csv_cells(display *d, const cairn_shape *shape, const cairn_value *field);

/* What `d` shows between these two becomes a cell, after a comma. */
void csv_begin_json(display *d);
void csv_end_json(display *d);

#endif
