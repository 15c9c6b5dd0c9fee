/* Every pointer that is followed lies in bytes that no other piece has, so the work is linear in
 * the size of the encoding. Each function takes the place of its next piece, and returns the place
 * after its last, or NULL if the encoding is malformed. */
#include "ffs/codec.h"

#include "cm/base/status.h"

typedef struct decoder {
    char *end; /* a whole number of words after every piece's start */
    const ffs_span *detached;
    size_t detached_left;
    const char *problem;
    const char *field; /* the innermost around the problem */
} decoder;

static __attribute__((cold)) char *refuse(decoder *d, const ffs_slot *slot, const char *problem)
{
    d->problem = problem;
    if (!d->field)
        d->field = slot->name;
    return NULL;
}

static uintptr_t mark_at(const ffs_slot *slot, const char *record)
{
    uintptr_t mark;

    memcpy(&mark, record + slot->offset, sizeof mark);
    return mark;
}

static void point(const ffs_slot *slot, char *record, const void *target)
{
    memcpy(record + slot->offset, &target, sizeof target);
}

static bool aligned(const void *pointer)
{
    return (uintptr_t)pointer % FFS_ALIGNMENT == 0;
}

static char *take_elements(decoder *d, const ffs_slot *slot, char *first, size_t count, char *at);

static inline char *take_string(decoder *d, const ffs_slot *slot, char *record, char *at)
{
    size_t bytes = mark_at(slot, record);

    point(slot, record, bytes ? at : NULL);
    if (bytes > (size_t)(d->end - at))
        return refuse(d, slot, "has a string that runs past the end");
    if (bytes && at[bytes - 1] != '\0')
        return refuse(d, slot, "has a string with no NUL");
    return at + ffs_padded(bytes);
}

static char *take_detached(decoder *d, const ffs_slot *slot, char *record, size_t bytes, char *at)
{
    if (mark_at(slot, record) != FFS_ARRAY_DETACHED || slot->elements || bytes == 0)
        return refuse(d, slot, "has a wrong mark in place of its pointer");
    if (d->detached_left == 0)
        return refuse(d, slot, "is detached, but did not come with the record");
    if (d->detached->size != bytes)
        return refuse(d, slot, "has a length that is not that of its detached array");
    if (!d->detached->data || !aligned(d->detached->data))
        return refuse(d, slot, "has a detached array that is not aligned");
    point(slot, record, d->detached->data);
    d->detached++;
    d->detached_left--;
    return at;
}

static inline char *take_array(decoder *d, const ffs_slot *slot, char *record, char *at)
{
    uint64_t length = ffs_slot_length(slot, record);
    size_t bytes = length * slot->element_size;
    size_t gap = (uintptr_t)at & slot->wide;

    if (length > slot->count)
        return refuse(d, slot, "has a length that is negative or too large");
    if (mark_at(slot, record) != FFS_ARRAY_FOLLOWS)
        return take_detached(d, slot, record, bytes, at);
    if (length == 0) {
        point(slot, record, NULL);
        return at;
    }
    if (gap + bytes > (size_t)(d->end - at))
        return refuse(d, slot, "runs past the end");

    char *data = at + gap;
    char *next = data + ffs_padded(bytes);

    point(slot, record, data);
    return slot->elements ? take_elements(d, slot, data, length, next) : next;
}

static inline char *take_record(decoder *d, const ffs_plan *plan, char *record, char *at)
{
    for (const ffs_slot *slot = plan->slots, *end = plan->end; slot != end && at; slot++) {
        if (slot->form == FFS_SLOT_ARRAY)
            at = take_array(d, slot, record, at);
        else if (slot->form == FFS_SLOT_STRING)
            at = take_string(d, slot, record, at);
        else
            at = take_elements(d, slot, record + slot->offset, slot->count, at);
    }
    return at;
}

static char *take_elements(decoder *d, const ffs_slot *slot, char *first, size_t count, char *at)
{
    if (slot->elements == &ffs_bool_plan) {
        ffs_tidy_bools(first, count);
        return at;
    }
    for (size_t i = 0; i < count; i++) {
        at = take_record(d, slot->elements, first + i * slot->element_size, at);
        if (!at)
            return refuse(d, slot, d->problem);
    }
    return at;
}

#define malformed(type, format, ...)                                                               \
    cm_fail(CAIRN_CORRUPT, "a record of type '%s' is malformed: " format, (type)->name, __VA_ARGS__)

cairn_status ffs_decode(const cairn_type *type, void *encoded, size_t size,
                        const ffs_span *detached, size_t detached_count)
{
    if (!type->planned)
        return cm_fail(CAIRN_UNSUPPORTED, "records of type '%s' cannot be decoded", type->name);
    if (!aligned(encoded))
        return cm_fail(CAIRN_INVALID, "a record of type '%s' is not aligned to %d bytes",
                       type->name, FFS_ALIGNMENT);
    if (type->flat ? size != type->size : size < type->size || size % FFS_WORD)
        return malformed(type, "a structure of %zu bytes is never encoded in %zu", type->size,
                         size);
    if (!type->inert) {
        char *record = encoded;
        decoder d = {.end = record + size, .detached = detached, .detached_left = detached_count};
        char *at = take_record(&d, &type->plan, record,
                               record + (type->flat ? size : ffs_padded(type->size)));

        if (!at)
            return malformed(type, "field '%s' %s", d.field, d.problem);
        if (at != d.end)
            return malformed(type, "%zu bytes at its end belong to no field", (size_t)(d.end - at));
        detached_count = d.detached_left;
    }
    if (detached_count)
        return malformed(type, "%zu of its detached arrays belong to no field", detached_count);
    return CAIRN_OK;
}
