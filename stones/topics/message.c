#include "stones/topics/message.h"

#include "cm/base/map.h"
#include "ffs/kind.h"
#include "ffs/number.h"

#include <cairn/fields.h>

#include <math.h>
#include <string.h>

enum {
    FEW_ENTRIES = 8 /* whose names are compared with each other */
};

cairn_status posting_type_create(cairn_type **type)
{
    static const cairn_field entry[] = {
        {"name", CAIRN_STRING, offsetof(cairn_entry, name), .count = 0},
        {"kind", CAIRN_UINT32, offsetof(cairn_entry, kind), .count = 0},
        {"data", CAIRN_UINT8, offsetof(cairn_entry, data), .length = "bytes"},
        CAIRN_FIELD(cairn_entry, ndims),
        CAIRN_DYNAMIC_FIELD(cairn_entry, shape, ndims),
        CAIRN_FIELD(cairn_entry, bytes),
    };
    static const cairn_field whole[] = {
        {"topic", CAIRN_STRING, offsetof(posting, message.topic), .count = 0},
        {"publisher", CAIRN_UINT64, offsetof(posting, message.publisher), .count = 0},
        {"number", CAIRN_UINT64, offsetof(posting, message.number), .count = 0},
        {"header", CAIRN_RECORD, offsetof(posting, message.header.entries),
         .length = "header_count", .type_name = "cairn_entry"},
        {"header_count", CAIRN_KIND_OF(size_t), offsetof(posting, message.header.count),
         .count = 0},
        {"body", CAIRN_RECORD, offsetof(posting, message.body.entries), .length = "body_count",
         .type_name = "cairn_entry"},
        {"body_count", CAIRN_KIND_OF(size_t), offsetof(posting, message.body.count), .count = 0},
        CAIRN_FIELD(posting, born),
        CAIRN_FIELD(posting, expires),
    };
    const cairn_structure structures[] = {
        {"cairn_message", sizeof(posting), whole, CM_COUNT(whole)},
        {"cairn_entry", sizeof(cairn_entry), entry, CM_COUNT(entry)},
    };
    cairn_type *types[2];

    CM_TRY(cairn_types_create(structures, 2, types));
    cairn_type_release(types[1]);
    *type = types[0];
    return CAIRN_OK;
}

/* Gives what is wrong with an entry that is no string, or else its size. */
static const char *size_up(const cairn_entry *entry, size_t *bytes)
{
    bool overflows = false, is_empty = false;

    /* An encoding does not align its bytes for a long double. */
    *bytes = entry->kind == CAIRN_BOOL          ? 1
             : entry->kind == CAIRN_LONG_DOUBLE ? 0
                                                : cairn_kind_size(entry->kind);
    if (*bytes == 0)
        return "its kind is not a number of up to 64 bits, a complex one, a bool or a string";
    if (entry->ndims > CAIRN_MAX_ENTRY_DIMS)
        return "it has more than 32 dimensions";
    if (entry->ndims && !entry->shape)
        return "it has dimensions, and no shape";
    for (size_t d = 0; d < entry->ndims; d++) {
        overflows |= __builtin_mul_overflow(*bytes, entry->shape[d], bytes);
        is_empty |= entry->shape[d] == 0;
    }
    if (overflows && !is_empty)
        return "it is larger than memory";
    return *bytes && !entry->data ? "its data is NULL" : NULL;
}

static const char *measure(cairn_entry *entry)
{
    if (entry->kind != CAIRN_STRING)
        return size_up(entry, &entry->bytes);
    if (entry->ndims || !entry->data)
        return entry->ndims ? "a string has no dimensions" : "its text is NULL";
    entry->bytes = strlen(entry->data) + 1;
    return NULL;
}

static cairn_status check_names(const char *which, cairn_map map)
{
    cairn_status status = CAIRN_OK;
    cm_map seen = {0};

    for (size_t i = 0; i < map.count && status == CAIRN_OK; i++) {
        const char *name = map.entries[i].name;

        if (map.count <= FEW_ENTRIES ? cairn_map_find((cairn_map){map.entries, i}, name)
                                     : cm_map_get_name(&seen, name))
            status = cm_fail(CAIRN_INVALID, "the %s has two entries named \"%s\"", which, name);
        else if (map.count > FEW_ENTRIES)
            status = cm_map_put_name(&seen, name, &seen);
    }
    if (map.count > FEW_ENTRIES)
        cm_map_free(&seen);
    return status;
}

cairn_status map_measure(const char *which, cairn_map *map, cairn_entry *entries, size_t *bytes)
{
    if (map->count && !map->entries)
        return cm_fail(CAIRN_INVALID, "the %s has a count, and no entries", which);
    for (size_t i = 0; i < map->count; i++) {
        entries[i] = map->entries[i];
        if (!entries[i].name)
            return cm_fail(CAIRN_INVALID, "entry %zu of the %s has no name", i, which);

        const char *fault = measure(&entries[i]);

        if (fault)
            return cm_fail(CAIRN_INVALID, "\"%s\" in the %s cannot be published: %s",
                           entries[i].name, which, fault);
        *bytes += entries[i].bytes;
    }
    map->entries = entries;
    return check_names(which, *map);
}

static bool entry_is_sound(const cairn_entry *entry)
{
    size_t bytes;

    if (entry->kind == CAIRN_STRING)
        return !entry->ndims && entry->bytes && !((const char *)entry->data)[entry->bytes - 1];
    return !size_up(entry, &bytes) && bytes == entry->bytes;
}

static bool map_is_sound(cairn_map map)
{
    for (size_t i = 0; i < map.count; i++) {
        if (!map.entries[i].name || !entry_is_sound(&map.entries[i]))
            return false;
    }
    return true;
}

bool message_is_sound(const cairn_message *message)
{
    return message->topic && map_is_sound(message->header) && map_is_sound(message->body);
}

const cairn_entry *cairn_map_find(cairn_map map, const char *name)
{
    for (size_t i = 0; name && i < map.count; i++) {
        if (strcmp(map.entries[i].name, name) == 0)
            return &map.entries[i];
    }
    return NULL;
}

double cairn_map_number(cairn_map map, const char *name, size_t index)
{
    const cairn_entry *entry = cairn_map_find(map, name);
    size_t bytes;

    if (!entry || ffs_kind_is_complex(entry->kind) || size_up(entry, &bytes) ||
        index >= bytes / ffs_kind_bytes(entry->kind))
        return NAN;

    size_t size = ffs_kind_bytes(entry->kind);
    ffs_number number = ffs_load_number(&(ffs_cell){.kind = entry->kind, .size = size},
                                        (const char *)entry->data + index * size, false);

    if (!number.integer)
        return (double)number.real;
    return number.negative ? -(double)number.magnitude : (double)number.magnitude;
}

const char *cairn_map_text(cairn_map map, const char *name)
{
    const cairn_entry *entry = cairn_map_find(map, name);

    return entry && entry->kind == CAIRN_STRING ? entry->data : NULL;
}
