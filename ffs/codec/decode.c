/* Decoding by plan. Every pointer that is followed lies in bytes that no other piece has, so the
 * work is linear in the size of the encoding. Each function takes the place of its next piece, and
 * returns the place after its last, or NULL if the encoding is malformed. */
#include "ffs/codec/general.h"

#include <cairn/codec.h>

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

    const char *problem = ffs_detached_problem(d->detached, d->detached_left, bytes);

    if (problem)
        return refuse(d, slot, problem);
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

static cairn_status follow_plan(const cairn_type *type, char *record, size_t size,
                                const ffs_span *detached, size_t detached_count)
{
    decoder d = {.end = record + size, .detached = detached, .detached_left = detached_count};
    char *at =
        take_record(&d, &type->plan, record, type->flat ? d.end : record + ffs_padded(type->size));

    if (!at)
        return ffs_malformed(type, "field '%s' %s", d.field, d.problem);
    return ffs_check_leftovers(type, (size_t)(d.end - at), d.detached_left);
}

cairn_status ffs_decode(const cairn_type *type, void *encoded, size_t size,
                        const ffs_span *detached, size_t detached_count)
{
    if (!type->planned) {
        CM_TRY(ffs_check_record_type(type));
        return ffs_general_decode(type, encoded, size, detached, detached_count);
    }
    CM_TRY(ffs_check_encoding(type, encoded, size, type->flat));
    if (type->inert)
        return ffs_check_leftovers(type, 0, detached_count);
    return follow_plan(type, encoded, size, detached, detached_count);
}

cairn_status cairn_decode(const cairn_type *type, void *buffer, size_t size)
{
    CM_NEED(type && buffer);
    return ffs_decode(type, buffer, size, NULL, 0);
}
