/* An event's maps as JSON objects, both ways. */
#ifndef TOOL_ENTRIES_H
#define TOOL_ENTRIES_H

#include <cairn/topics.h>

#include <jansson.h>

/* An array is nested lists, and a complex number a pair. */
void write_map(FILE *out, cairn_map map);

/* Gives a map that lasts as long as `object`, which may be NULL, and until it is freed. Returns
 * NULL, or else the name of a member that no entry can hold. */
const char *map_from_json(json_t *object, cairn_map *map);
void free_map(cairn_map map);

#endif
