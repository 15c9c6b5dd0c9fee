#include "entries.h"

#include "text.h"

#include <cairn/values.h>

#include <stdlib.h>
#include <string.h>

static size_t size_of(cairn_kind kind)
{
    return kind == CAIRN_BOOL ? 1 : cairn_kind_size(kind);
}

/* Gives the element after those that it has written. */
static const char *write_elements(FILE *out, const cairn_entry *entry, size_t depth, const char *at)
{
    char text[CAIRN_NUMBER_JSON];

    if (depth == entry->ndims) {
        fwrite(text, 1, cairn_number_json(entry->kind, at, text), out);
        return at + size_of(entry->kind);
    }
    fputc('[', out);
    for (size_t i = 0; entry->bytes && i < entry->shape[depth]; i++) {
        fputs(i ? ", " : "", out);
        at = write_elements(out, entry, depth + 1, at);
    }
    fputc(']', out);
    return at;
}

void write_map(FILE *out, cairn_map map)
{
    fputc('{', out);
    for (const cairn_entry *entry = map.entries; entry < map.entries + map.count; entry++) {
        fputs(entry > map.entries ? ", " : "", out);
        write_json(out, string_of("%s", entry->name), 0);
        fputs(": ", out);
        if (entry->kind == CAIRN_STRING)
            write_json(out, string_of("%s", (const char *)entry->data), 0);
        else
            write_elements(out, entry, 0, entry->data);
    }
    fputc('}', out);
}

/* Whether it has the entry's shape from `depth` on, and bools or else numbers. One real makes all
 * the numbers real. */
static bool survey(json_t *value, size_t depth, cairn_entry *entry)
{
    json_t *element;
    size_t i;

    if (depth == entry->ndims) {
        cairn_kind kind = json_is_boolean(value) ? CAIRN_BOOL
                          : json_is_real(value)  ? CAIRN_FLOAT64
                                                 : CAIRN_INT64;

        if (entry->bytes++ == 0 || (kind == CAIRN_FLOAT64 && entry->kind == CAIRN_INT64))
            entry->kind = kind;
        return entry->kind == CAIRN_BOOL ? json_is_boolean(value) : json_is_number(value);
    }
    json_array_foreach (value, i, element) {
        if (!survey(element, depth + 1, entry))
            return false;
    }
    return json_is_array(value) && json_array_size(value) == entry->shape[depth];
}

static char *fill(json_t *value, cairn_kind kind, char *at)
{
    json_t *element;
    size_t i;

    json_array_foreach (value, i, element)
        at = fill(element, kind, at);
    if (json_is_array(value))
        return at;
    if (kind == CAIRN_BOOL)
        return mempcpy(at, &(bool){json_is_true(value)}, 1);
    if (kind == CAIRN_INT64)
        return mempcpy(at, &(int64_t){json_integer_value(value)}, 8);
    return mempcpy(at, &(double){json_number_value(value)}, 8);
}

static bool entry_from_json(json_t *value, cairn_entry *entry)
{
    if (json_is_string(value)) {
        entry->kind = CAIRN_STRING;
        entry->data = format_text("%s", json_string_value(value));
        return true;
    }

    size_t *shape = reallocate(NULL, CAIRN_MAX_ENTRY_DIMS, sizeof *shape);

    entry->kind = CAIRN_FLOAT64;
    entry->shape = shape;
    for (json_t *list = value; json_is_array(list) && entry->ndims < CAIRN_MAX_ENTRY_DIMS;
         list = json_array_get(list, 0))
        shape[entry->ndims++] = json_array_size(list);
    if (!survey(value, 0, entry))
        return false;

    char *data = reallocate(NULL, entry->bytes + 1, size_of(entry->kind));

    fill(value, entry->kind, data);
    entry->data = data;
    return true;
}

const char *map_from_json(json_t *object, cairn_map *map)
{
    cairn_entry *entries = reallocate(NULL, json_object_size(object) + 1, sizeof *entries);
    const char *name;
    json_t *value;

    *map = (cairn_map){entries, 0};
    json_object_foreach (object, name, value) {
        entries[map->count] = (cairn_entry){.name = name};
        if (!entry_from_json(value, &entries[map->count++]))
            return name;
    }
    return NULL;
}

void free_map(cairn_map map)
{
    for (size_t i = 0; i < map.count; i++) {
        free((void *)map.entries[i].data);
        free((void *)map.entries[i].shape);
    }
    free((void *)map.entries);
}
