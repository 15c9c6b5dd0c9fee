/* Encoding by plan, and the calls that choose between that and the general encoder. */
#include "cm/base/copy.h"
#include "ffs/codec/general.h"

#include <cairn/codec.h>

#include <inttypes.h>

/* Measuring adds to a running size, and this stands for a failure whose error is set. */
#define REFUSED SIZE_MAX

typedef struct encoder {
    char *out;
    const ffs_extent *extent;
    size_t detached_count;
} encoder;

static const char *pointer_at(const ffs_slot *slot, const char *record)
{
    const char *pointer;

    memcpy(&pointer, record + slot->offset, sizeof pointer);
    return pointer;
}

static bool detaches(const ffs_extent *extent, size_t so_far, const ffs_slot *slot, size_t bytes)
{
    return ffs_detaches(extent, so_far, slot->numbers, bytes) && !slot->elements;
}

static __attribute__((cold)) size_t refuse_array(const ffs_slot *slot, uint64_t length)
{
    uint64_t sign = UINT64_C(1) << (8 * slot->length_size - 1);

    if (slot->is_signed && (length & sign))
        cm_set_error("array '%s' has the negative length -%" PRIu64, slot->name, 2 * sign - length);
    else if (length > slot->count)
        cm_set_error("array '%s' has the length %" PRIu64 ", which is more than memory can hold",
                     slot->name, length);
    else
        cm_set_error("array '%s' is NULL, but its length is %" PRIu64, slot->name, length);
    return REFUSED;
}

static size_t grow(size_t size, size_t bytes)
{
    size += ffs_padded(bytes);
    if (size <= FFS_MAX_SIZE)
        return size;
    cm_set_error("its arrays add up to more than memory can hold");
    return REFUSED;
}

static size_t measure_elements(ffs_extent *extent, const ffs_slot *slot, const char *first,
                               size_t count, size_t size);

static inline size_t measure_array(ffs_extent *extent, const ffs_slot *slot, const char *record,
                                   size_t size)
{
    uint64_t length = ffs_slot_length(slot, record);

    if (length == 0)
        return size;

    const char *data = pointer_at(slot, record);
    size_t bytes = length * slot->element_size;

    if (length > slot->count || !data)
        return refuse_array(slot, length);
    if (detaches(extent, extent->detached_count, slot, bytes)) {
        extent->detached[extent->detached_count++] = (ffs_span){data, bytes};
        return size;
    }
    size = grow(size + (size & slot->wide), bytes);
    return slot->pointers ? measure_elements(extent, slot, data, length, size) : size;
}

static inline size_t measure_record(ffs_extent *extent, const ffs_plan *plan, const char *record,
                                    size_t size)
{
    for (const ffs_slot *slot = plan->slots; slot != plan->end && size != REFUSED; slot++) {
        if (slot->form == FFS_SLOT_ARRAY)
            size = measure_array(extent, slot, record, size);
        else if (slot->form == FFS_SLOT_EMBEDDED)
            size = measure_elements(extent, slot, record + slot->offset, slot->count, size);
        else if (slot->form == FFS_SLOT_STRING && pointer_at(slot, record))
            size = grow(size, strlen(pointer_at(slot, record)) + 1);
    }
    return size;
}

static size_t measure_elements(ffs_extent *extent, const ffs_slot *slot, const char *first,
                               size_t count, size_t size)
{
    for (size_t i = 0; i < count && size != REFUSED; i++)
        size = measure_record(extent, slot->elements, first + i * slot->element_size, size);
    return size;
}

cairn_status ffs_check_record_type(const cairn_type *type)
{
    if (type->kind != CAIRN_RECORD)
        return cm_fail(CAIRN_INVALID, "type '%s' is an enum, which only a field can have",
                       type->name);
    if (type->foreign)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "type '%s' is from another kind of machine, so its records must be "
                       "converted from their encodings",
                       type->name);
    return CAIRN_OK;
}

static inline cairn_status measure(const cairn_type *type, const void *record, size_t detach_from,
                                   bool detach_records, ffs_extent *extent)
{
    cairn_status status;

    if (!record)
        return cm_fail(CAIRN_INVALID, "a record of type '%s' is NULL", type->name);
    extent->detach_from = detach_from;
    extent->detach_records = detach_records;
    extent->detached_count = 0;
    if (!type->planned) {
        CM_TRY(ffs_check_record_type(type));
        status = ffs_general_measure(type, record, extent);
    } else if (type->flat) {
        extent->size = type->size;
        return CAIRN_OK;
    } else {
        extent->size = measure_record(extent, &type->plan, record, ffs_padded(type->size));
        status = extent->size == REFUSED ? CAIRN_INVALID : CAIRN_OK;
    }
    if (status != CAIRN_OK)
        return cm_fail(status, "a record of type '%s' cannot be encoded: %s", type->name,
                       cairn_last_error());
    return CAIRN_OK;
}

cairn_status ffs_measure(const cairn_type *type, const void *record, size_t detach_from,
                         ffs_extent *extent)
{
    return measure(type, record, detach_from, false, extent);
}

cairn_status ffs_measure_detaching_records(const cairn_type *type, const void *record,
                                           size_t detach_from, ffs_extent *extent)
{
    return measure(type, record, detach_from, true, extent);
}

/* Writing: each function takes the place for its next piece, and returns the place after its last.
 * `copy` is where `record` lies in the encoding. Nothing is read back from there, since it may be
 * shared with the receiver. */

static char *put_piece(char *at, const void *data, size_t bytes)
{
    char *next = at + ffs_padded(bytes);

    memset(next - FFS_WORD, 0, FFS_WORD);
    cm_copy_out(at, data, bytes);
    return next;
}

static void put_mark(const ffs_slot *slot, char *copy, uintptr_t mark)
{
    memcpy(copy + slot->offset, &mark, sizeof mark);
}

static char *put_elements(encoder *e, const ffs_slot *slot, const char *first, size_t count,
                          char *copy, char *at);

static inline char *put_string(const ffs_slot *slot, const char *record, char *copy, char *at)
{
    const char *text = pointer_at(slot, record);
    size_t bytes = text ? strlen(text) + 1 : 0;

    put_mark(slot, copy, bytes);
    return text ? put_piece(at, text, bytes) : at;
}

static inline char *put_array(encoder *e, const ffs_slot *slot, const char *record, char *copy,
                              char *at)
{
    size_t length = ffs_slot_length(slot, record);
    size_t bytes = length * slot->element_size;

    put_mark(slot, copy, FFS_ARRAY_FOLLOWS);
    if (length == 0)
        return at;
    if (detaches(e->extent, e->detached_count, slot, bytes)) {
        put_mark(slot, copy, FFS_ARRAY_DETACHED);
        e->detached_count++;
        return at;
    }
    if ((size_t)(at - e->out) & slot->wide)
        at = (char *)memset(at, 0, FFS_WORD) + FFS_WORD;

    const char *data = pointer_at(slot, record);
    char *next = put_piece(at, data, bytes);

    return slot->pointers ? put_elements(e, slot, data, length, at, next) : next;
}

static inline char *put_record(encoder *e, const ffs_plan *plan, const char *record, char *copy,
                               char *at)
{
    for (const ffs_slot *slot = plan->slots, *end = plan->end; slot != end; slot++) {
        if (slot->form == FFS_SLOT_ARRAY)
            at = put_array(e, slot, record, copy, at);
        else if (slot->form == FFS_SLOT_STRING)
            at = put_string(slot, record, copy, at);
        else if (slot->form == FFS_SLOT_EMBEDDED)
            at = put_elements(e, slot, record + slot->offset, slot->count, copy + slot->offset, at);
    }
    return at;
}

static char *put_elements(encoder *e, const ffs_slot *slot, const char *first, size_t count,
                          char *copy, char *at)
{
    for (size_t offset = 0; count--; offset += slot->element_size)
        at = put_record(e, slot->elements, first + offset, copy + offset, at);
    return at;
}

cairn_status ffs_encode(const cairn_type *type, const void *record, const ffs_extent *extent,
                        void *out)
{
    encoder e = {.out = out, .extent = extent};

    if (!type->planned)
        return ffs_general_encode(type, record, extent, out);
    if (type->flat)
        memcpy(out, record, type->size);
    else
        put_record(&e, &type->plan, record, out, put_piece(out, record, type->size));
    return CAIRN_OK;
}

static __attribute__((noinline)) cairn_status measure_and_encode(const cairn_type *type,
                                                                 const void *record, void *buffer,
                                                                 size_t capacity, size_t *size)
{
    ffs_extent extent;

    *size = 0;
    CM_TRY(measure(type, record, SIZE_MAX, false, &extent));
    *size = extent.size;
    if (extent.size > capacity || !buffer)
        return cm_fail(CAIRN_LIMIT,
                       "a record of type '%s' takes %zu bytes, but there is room for %zu",
                       type->name, extent.size, buffer ? capacity : 0);
    return ffs_encode(type, record, &extent, buffer);
}

cairn_status cairn_encode(const cairn_type *type, const void *record, void *buffer, size_t capacity,
                          size_t *size)
{
    CM_NEED(type && size);
    if (!type->planned || !type->flat || type->size > capacity || !record || !buffer)
        return measure_and_encode(type, record, buffer, capacity, size);
    *size = type->size;
    memcpy(buffer, record, type->size);
    return CAIRN_OK;
}
