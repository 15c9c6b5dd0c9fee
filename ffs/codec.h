/* Encoding and decoding. An encoded record is the structure as it lies in memory, followed by
 * what its pointers point to. Large arrays of numbers may be detached, to travel on their own. */
#ifndef FFS_CODEC_H
#define FFS_CODEC_H

#include "ffs/type.h"

enum {
    FFS_ALIGNMENT = 16, /* of an encoded record, and of a detached array, for the decoder */
    FFS_MAX_DETACHED = 16,
};

typedef struct ffs_extent {
    size_t size;        /* of the encoding, without the detached arrays */
    size_t detach_from; /* as given to ffs_measure */
    bool detach_records;
    uint64_t ticket; /* lets ffs_encode use what measuring found out about a graph */
    size_t detached_count;
    ffs_span detached[FFS_MAX_DETACHED]; /* these point into the record's own arrays */
} ffs_extent;

/* Checks `record` and finds its encoded size. The first FFS_MAX_DETACHED dynamic arrays of
 * numbers that have `detach_from` bytes or more are detached; SIZE_MAX detaches none. An array
 * that is empty, holds bools or is pointed into is never detached. */
cairn_status ffs_measure(const cairn_type *type, const void *record, size_t detach_from,
                         ffs_extent *extent);

/* The same, but dynamic arrays of flat records are detached as those of numbers are. */
cairn_status ffs_measure_detaching_records(const cairn_type *type, const void *record,
                                           size_t detach_from, ffs_extent *extent);

/* Writes extent->size bytes to `out`, which is aligned to 8 bytes at least. It can fail only for
 * want of memory, with a graph or very deep arrays, and then writes what no decoder accepts. */
cairn_status ffs_encode(const cairn_type *type, const void *record, const ffs_extent *extent,
                        void *out);

/* Checks an encoding that is not trusted, and turns it in place into the record. Nobody else may
 * write to `encoded`. Detached arrays are pointed to, and neither read nor written. Empty arrays
 * become NULL, and bools 0 or 1. */
cairn_status ffs_decode(const cairn_type *type, void *encoded, size_t size,
                        const ffs_span *detached, size_t detached_count);

#endif
