/* The codec for types that no plan covers: graphs, arrays of several dimensions, foreign types. */
#ifndef FFS_CODEC_GENERAL_H
#define FFS_CODEC_GENERAL_H

#include "cm/base/status.h"
#include "ffs/codec.h"

/* `extent` says what to detach. The error is to follow the words "cannot be encoded: ". */
cairn_status ffs_general_measure(const cairn_type *type, const void *record, ffs_extent *extent);
cairn_status ffs_general_encode(const cairn_type *type, const void *record,
                                const ffs_extent *extent, void *out);

/* A foreign pointer may be too small for an address. So decoding a foreign record leaves in each,
 * in our byte order: 0 for NULL, a detached array's number from 1, or this plus an offset. */
enum {
    FFS_FIRST_OFFSET = 2 * FFS_MAX_DETACHED
};

/* ffs_decode for a type of any machine. */
cairn_status ffs_general_decode(const cairn_type *type, void *encoded, size_t size,
                                const ffs_span *detached, size_t detached_count);

/* What both codecs share. */

static inline bool ffs_is_aligned(const void *pointer)
{
    return (uintptr_t)pointer % FFS_ALIGNMENT == 0;
}

/* Whether an array of `bytes`, whose elements are inert, is to be detached after `so_far`. */
static inline bool ffs_detaches(const ffs_extent *extent, size_t so_far, bool numbers, size_t bytes)
{
    return bytes >= extent->detach_from && so_far < FFS_MAX_DETACHED &&
           (numbers || extent->detach_records);
}

/* Why `next`, the first of `left` detached arrays, cannot be one of `bytes`; NULL if it can. */
static inline const char *ffs_detached_problem(const ffs_span *next, size_t left, size_t bytes)
{
    if (left == 0)
        return "is detached, but did not come with the record";
    if (next->size != bytes)
        return "has a length that is not that of its detached array";
    if (!next->data || !ffs_is_aligned(next->data))
        return "has a detached array that is not aligned";
    return NULL;
}

#define ffs_malformed(type, format, ...)                                                           \
    cm_fail(CAIRN_CORRUPT, "a record of type '%s' is malformed: " format, (type)->name, __VA_ARGS__)

/* `exact` if the encoding is the structure and nothing else. */
static inline cairn_status ffs_check_encoding(const cairn_type *type, const void *encoded,
                                              size_t size, bool exact)
{
    if (!ffs_is_aligned(encoded))
        return cm_fail(CAIRN_INVALID, "a record of type '%s' is not aligned to %d bytes",
                       type->name, FFS_ALIGNMENT);
    if (exact ? size != type->size : size < type->size || size % FFS_WORD)
        return ffs_malformed(type, "a structure of %zu bytes is never encoded in %zu", type->size,
                             size);
    return CAIRN_OK;
}

static inline cairn_status ffs_check_leftovers(const cairn_type *type, size_t bytes, size_t arrays)
{
    if (bytes)
        return ffs_malformed(type, "%zu bytes at its end belong to no field", bytes);
    if (arrays)
        return ffs_malformed(type, "%zu of its detached arrays belong to no field", arrays);
    return CAIRN_OK;
}

/* CAIRN_OK if records of this type can lie in this process's memory. */
cairn_status ffs_check_record_type(const cairn_type *type);

#endif
