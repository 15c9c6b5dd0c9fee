#include "cm/base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* One multiplication alone makes long runs of keys that are addresses. */
static size_t home(const cm_map *map, uint64_t key)
{
    uint64_t mixed = key * 0x9e3779b97f4a7c15U;

    return (size_t)(((mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* The entry for the key, or the unused one where it would go. */
static cm_map_entry *probe(const cm_map *map, uint64_t key, const char *name)
{
    for (size_t i = home(map, key);; i = (i + 1) & (map->capacity - 1)) {
        cm_map_entry *entry = &map->entries[i];

        if (!entry->value || (entry->key == key && (!name || strcmp(entry->name, name) == 0)))
            return entry;
    }
}

static cairn_status grow(cm_map *map)
{
    cm_map grown = {.count = map->count, .capacity = CM_MAX(2 * map->capacity, 8)};

    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return cm_fail_memory();
    for (size_t i = 0; i < map->capacity; i++) {
        const cm_map_entry *entry = &map->entries[i];

        if (entry->value)
            *probe(&grown, entry->key, entry->name) = *entry;
    }
    free(map->entries);
    *map = grown;
    return CAIRN_OK;
}

static cairn_status put(cm_map *map, cm_map_entry entry)
{
    if (2 * map->count >= map->capacity)
        CM_TRY(grow(map));

    cm_map_entry *place = probe(map, entry.key, entry.name);

    map->count += !place->value;
    *place = entry;
    return CAIRN_OK;
}

static void *take(cm_map *map, uint64_t key, const char *name)
{
    cm_map_entry *found = map->count ? probe(map, key, name) : NULL;
    void *value = found ? found->value : NULL;
    size_t mask = map->capacity - 1;

    if (!value)
        return NULL;

    /* Entries that probed past the hole move back into it. */
    size_t hole = (size_t)(found - map->entries);

    for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
        if (((i - home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

static uint64_t hash(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

cairn_status cm_map_put(cm_map *map, uint64_t key, void *value)
{
    return put(map, (cm_map_entry){key, NULL, value});
}

void *cm_map_get(const cm_map *map, uint64_t key)
{
    return map->count ? probe(map, key, NULL)->value : NULL;
}

void *cm_map_remove(cm_map *map, uint64_t key)
{
    return take(map, key, NULL);
}

cairn_status cm_map_put_name(cm_map *map, const char *name, void *value)
{
    return put(map, (cm_map_entry){hash(name), name, value});
}

void *cm_map_get_name(const cm_map *map, const char *name)
{
    return map->count ? probe(map, hash(name), name)->value : NULL;
}

void *cm_map_remove_name(cm_map *map, const char *name)
{
    return take(map, hash(name), name);
}

void *cm_map_next(const cm_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->entries[(*cursor)++].value;

        if (value)
            return value;
    }
    return NULL;
}

void cm_map_clear(cm_map *map)
{
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void cm_map_free(cm_map *map)
{
    free(map->entries);
    *map = (cm_map){0};
}

void cm_map_recycle(cm_map *map)
{
    if (map->capacity > 16 * map->count + 64)
        cm_map_free(map);
    cm_map_clear(map);
}
