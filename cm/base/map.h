/* A hash table from numbers, or from names, to pointers. Zeroed, it is empty. */
#ifndef CM_MAP_H
#define CM_MAP_H

#include "cm/base/status.h"

typedef struct cm_map_entry {
    uint64_t key;
    const char *name; /* the caller's, or NULL where the key is a number */
    void *value;      /* NULL in an unused entry */
} cm_map_entry;

typedef struct cm_map {
    cm_map_entry *entries;
    size_t count, capacity;
} cm_map;

/* For a map whose values are numbers other than 0. */
#define CM_AS_POINTER(number) ((void *)(uintptr_t)(number))

/* A put replaces what the key held. The value is not NULL, and a name must outlive its entry. */
cairn_status cm_map_put(cm_map *map, uint64_t key, void *value);
void *cm_map_get(const cm_map *map, uint64_t key);
void *cm_map_remove(cm_map *map, uint64_t key);

cairn_status cm_map_put_name(cm_map *map, const char *name, void *value);
void *cm_map_get_name(const cm_map *map, const char *name);
void *cm_map_remove_name(cm_map *map, const char *name);

/* Visits the values, from a `*cursor` of 0, until it returns NULL. The map must not change. */
void *cm_map_next(const cm_map *map, size_t *cursor);

void cm_map_clear(cm_map *map);
/* Clears it, and keeps its memory unless that is far more than it was using. */
void cm_map_recycle(cm_map *map);
void cm_map_free(cm_map *map);

#endif
