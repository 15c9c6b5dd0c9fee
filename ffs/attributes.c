#include "ffs/attributes.h"

#include "cm/base/status.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 10, /* bytes */
    LEAST_CAPACITY = 64,
};

/* Integers are folded so that those near 0 are short, and then take 7 bits to a byte. */
static size_t put_integer(uint8_t *out, int64_t value)
{
    uint64_t rest = value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
    size_t size = 0;

    for (; rest >= 0x80; rest >>= 7)
        out[size++] = (uint8_t)(rest | 0x80);
    out[size] = (uint8_t)rest;
    return size + 1;
}

/* The getters return the bytes that they took, or 0 if those are malformed. */
static size_t get_integer(const uint8_t *in, size_t room, int64_t *value)
{
    uint64_t folded = 0;

    for (size_t i = 0; i < CM_MIN(room, LONGEST_NUMBER); i++) {
        folded |= (uint64_t)(in[i] & 0x7f) << 7 * i;
        if (in[i] < 0x80) {
            *value = (int64_t)(folded & 1 ? ~(folded >> 1) : folded >> 1);
            return (i > 0 && in[i] == 0) || (i == LONGEST_NUMBER - 1 && in[i] > 1) ? 0 : i + 1;
        }
    }
    return 0;
}

static size_t get_real(const char *in, size_t room, double *value)
{
    uint64_t bits;

    if (room < sizeof bits)
        return 0;
    memcpy(&bits, in, sizeof bits);
    bits = le64toh(bits);
    memcpy(value, &bits, sizeof bits);
    return sizeof bits;
}

static size_t get_text(const char *in, size_t room, const char **text)
{
    const char *end = memchr(in, 0, room);

    *text = in;
    return end ? (size_t)(end - in) + 1 : 0;
}

/* Reads the entry at `at`, which is short of the end. Returns where the next starts, or 0. */
static size_t get_entry(ffs_span list, size_t at, cairn_attribute *entry)
{
    const char *in = list.data;

    *entry = (cairn_attribute){.kind = (uint8_t)in[at++]};

    size_t taken =
        get_text(in + at, CM_MIN(list.size - at, CAIRN_MAX_ATTRIBUTE_NAME + 1), &entry->name);

    if (taken < 2)
        return 0;
    at += taken;
    if (entry->kind == CAIRN_INT64)
        taken = get_integer((const uint8_t *)in + at, list.size - at, &entry->integer);
    else if (entry->kind == CAIRN_FLOAT64)
        taken = get_real(in + at, list.size - at, &entry->real);
    else
        taken = entry->kind == CAIRN_STRING ? get_text(in + at, list.size - at, &entry->text) : 0;
    return taken ? at + taken : 0;
}

cairn_status ffs_attributes_decode(ffs_span encoding, cairn_attributes *view)
{
    const char *previous = "";
    cairn_attribute entry;

    for (size_t at = 0, count = 1; at < encoding.size; count++) {
        if (count > CAIRN_MAX_ATTRIBUTES || encoding.size > CAIRN_MAX_ATTRIBUTE_BYTES)
            return cm_fail(CAIRN_CORRUPT, "an attribute list is larger than any can be");
        at = get_entry(encoding, at, &entry);
        if (at == 0 || strcmp(previous, entry.name) >= 0)
            return cm_fail(CAIRN_CORRUPT, "entry %zu of an attribute list is malformed", count);
        previous = entry.name;
    }
    *view = (cairn_attributes){(char *)encoding.data, encoding.size, 0};
    return CAIRN_OK;
}

/* The bytes of a name's entry. If it has none they are empty, and lie where it would go. */
typedef struct place {
    size_t start, end;
} place;

static place locate(ffs_span list, const char *name, cairn_attribute *entry)
{
    size_t at = 0;

    while (at < list.size) {
        size_t next = get_entry(list, at, entry);
        int order = strcmp(entry->name, name);

        if (order >= 0)
            return (place){at, order == 0 ? next : at};
        at = next;
    }
    return (place){at, at};
}

bool cairn_attributes_find(const cairn_attributes *attributes, const char *name,
                           cairn_attribute *attribute)
{
    cairn_attribute entry;
    place found = name ? locate(ffs_attributes_encoding(attributes), name, &entry) : (place){0, 0};

    if (found.start < found.end && attribute)
        *attribute = entry;
    return found.start < found.end;
}

bool cairn_attributes_at(const cairn_attributes *attributes, size_t index,
                         cairn_attribute *attribute)
{
    ffs_span list = ffs_attributes_encoding(attributes);
    cairn_attribute entry;

    for (size_t at = 0; at < list.size; index--) {
        at = get_entry(list, at, &entry);
        if (index == 0) {
            if (attribute)
                *attribute = entry;
            return true;
        }
    }
    return false;
}

bool cairn_attributes_remove(cairn_attributes *attributes, const char *name)
{
    cairn_attribute entry;
    place found = name ? locate(ffs_attributes_encoding(attributes), name, &entry) : (place){0, 0};

    if (found.start == found.end)
        return false;
    memmove(attributes->bytes + found.start, attributes->bytes + found.end,
            attributes->size - found.end);
    attributes->size -= found.end - found.start;
    return true;
}

static bool lies_in(const cairn_attributes *list, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)list->bytes < list->capacity;
}

/* Puts an entry in the place of `old`. A name or value that lies in the list must stay where it is
 * until it has been copied, so then the list moves to other memory. */
static cairn_status splice(cairn_attributes *list, place old, cairn_kind kind, ffs_span name,
                           ffs_span value)
{
    size_t end = old.start + 1 + name.size + value.size, tail = list->size - old.end;
    cairn_attributes made = {list->bytes, end + tail, list->capacity};

    if (made.size > list->capacity || lies_in(list, name.data) || lies_in(list, value.data)) {
        made.capacity = CM_MAX(2 * made.size, LEAST_CAPACITY);
        made.bytes = malloc(made.capacity);
        if (!made.bytes)
            return cm_fail_memory();
        if (old.start)
            memcpy(made.bytes, list->bytes, old.start);
    }
    if (tail)
        memmove(made.bytes + end, list->bytes + old.end, tail);
    made.bytes[old.start] = (char)kind;
    memcpy(mempcpy(made.bytes + old.start + 1, name.data, name.size), value.data, value.size);
    if (made.bytes != list->bytes)
        free(list->bytes);
    *list = made;
    return CAIRN_OK;
}

static cairn_status set(cairn_attributes *list, const char *name, cairn_kind kind, ffs_span value)
{
    size_t length = strnlen(name, CAIRN_MAX_ATTRIBUTE_NAME + 1);
    cairn_attribute entry;

    if (length == 0)
        return cm_fail(CAIRN_INVALID, "an attribute's name is empty");
    if (length > CAIRN_MAX_ATTRIBUTE_NAME)
        return cm_fail(CAIRN_LIMIT, "the attribute name \"%.32s...\" has more than %d bytes", name,
                       CAIRN_MAX_ATTRIBUTE_NAME);

    place old = locate(ffs_attributes_encoding(list), name, &entry);

    if (old.start == old.end && cairn_attributes_at(list, CAIRN_MAX_ATTRIBUTES - 1, NULL))
        return cm_fail(CAIRN_LIMIT, "cannot set \"%s\": a list holds at most %d attributes", name,
                       CAIRN_MAX_ATTRIBUTES);
    if (list->size - (old.end - old.start) + 2 + length + value.size > CAIRN_MAX_ATTRIBUTE_BYTES)
        return cm_fail(CAIRN_LIMIT, "cannot set \"%s\": an attribute list holds at most %d bytes",
                       name, CAIRN_MAX_ATTRIBUTE_BYTES);
    return splice(list, old, kind, (ffs_span){name, length + 1}, value);
}

cairn_status cairn_attributes_set_integer(cairn_attributes *attributes, const char *name,
                                          int64_t value)
{
    uint8_t bytes[LONGEST_NUMBER];

    CM_NEED(attributes && name);
    return set(attributes, name, CAIRN_INT64, (ffs_span){bytes, put_integer(bytes, value)});
}

cairn_status cairn_attributes_set_real(cairn_attributes *attributes, const char *name, double value)
{
    uint64_t bits;

    CM_NEED(attributes && name);
    memcpy(&bits, &value, sizeof bits);
    bits = htole64(bits);
    return set(attributes, name, CAIRN_FLOAT64, (ffs_span){&bits, sizeof bits});
}

cairn_status cairn_attributes_set_text(cairn_attributes *attributes, const char *name,
                                       const char *value)
{
    CM_NEED(attributes && name && value);
    return set(attributes, name, CAIRN_STRING,
               (ffs_span){value, strnlen(value, CAIRN_MAX_ATTRIBUTE_BYTES) + 1});
}

cairn_status cairn_attributes_assign(cairn_attributes *attributes, const cairn_attributes *like)
{
    ffs_span from = ffs_attributes_encoding(like);

    CM_NEED(attributes);
    if (from.size > attributes->capacity) {
        size_t capacity = from.size + LEAST_CAPACITY;
        char *bytes = realloc(attributes->bytes, capacity);

        if (!bytes)
            return cm_fail_memory();
        attributes->bytes = bytes;
        attributes->capacity = capacity;
    }
    if (from.size)
        memmove(attributes->bytes, from.data, from.size);
    attributes->size = from.size;
    return CAIRN_OK;
}

cairn_status cairn_attributes_create(const cairn_attributes *like, cairn_attributes **attributes)
{
    CM_NEED(attributes);

    cairn_attributes *made = calloc(1, sizeof *made);
    cairn_status status = made ? cairn_attributes_assign(made, like) : cm_fail_memory();

    if (status != CAIRN_OK)
        free(made);
    *attributes = status == CAIRN_OK ? made : NULL;
    return status;
}

void cairn_attributes_free(cairn_attributes *attributes)
{
    if (attributes)
        free(attributes->bytes);
    free(attributes);
}
