/* More ways to put and get a channel's arrays: ghost cells, column-major memory, joined arrays,
 * strides, points, arrays of records, and single records of any type.
 *
 * Zero a structure, and set the members that you need. Indexes are in the same order on both sides
 * of a channel, however either keeps its memory. */
#ifndef CAIRN_ARRAYS_H
#define CAIRN_ARRAYS_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_MAX_CHANNEL_TYPES 1024 /* different types that one publisher rank puts in a run */

/* How the elements of a block or a selection lie in the caller's memory: side by side, from `start`
 * in an array of `shape`. The rest of that array is neither read nor written. */
typedef struct cairn_memory {
    const size_t *shape; /* NULL if it holds nothing else */
    const size_t *start; /* NULL for zeros */
    bool column_major;   /* the first index varies fastest, as in Fortran */
} cairn_memory;

/* Publishing */

typedef struct cairn_array {
    cairn_kind kind;        /* of numbers; or else leave it out and give */
    const cairn_type *type; /* that of records, which hold no strings or pointers */
    size_t ndims;
    const size_t *shape, *start, *count; /* as for cairn_put */
    /* With `count` alone: subscribers see a global array that has every rank's blocks end to end
     * along the first dimension, in the order of the blocks. The other counts must agree. */
    bool joined;
    cairn_memory memory;
} cairn_array;

/* As cairn_put. The ranks that put an array in one step must give it the same type. */
CAIRN_API cairn_status cairn_put_array(cairn_publisher *publisher, const char *name,
                                       const cairn_array *array, const void *data);
/* As cairn_borrow. The memory is packed and row-major, so `array->memory` must be zero. */
CAIRN_API cairn_status cairn_borrow_array(cairn_publisher *publisher, const char *name,
                                          const cairn_array *array, void **data);

/* A parcel is a publisher's memory for one block, which can be filled before the block has a name,
 * a place or a step. Its `size` bytes are aligned to 16 and not cleared. Once it has been put it
 * may be read and put again, but not written. No budget counts it until it is put. It lasts until
 * it is released, which may be after the publisher has closed; NULL is ignored. */
typedef struct cairn_parcel cairn_parcel;
CAIRN_API cairn_status cairn_parcel_create(cairn_publisher *publisher, size_t size,
                                           cairn_parcel **parcel);
CAIRN_API void *cairn_parcel_data(const cairn_parcel *parcel);
CAIRN_API void cairn_parcel_release(cairn_parcel *parcel);
/* As cairn_put_array, for a packed block of exactly the parcel's size. The first dozen parcels of a
 * step, at least, are not copied. */
CAIRN_API cairn_status cairn_put_parcel(cairn_publisher *publisher, const char *name,
                                        const cairn_array *array, const cairn_parcel *parcel);

/* Copies one record of any type, and all that it points to, into the step. Subscribers see it as a
 * block of a per-rank array of CAIRN_RECORD that has no dimensions. */
CAIRN_API cairn_status cairn_put_record(cairn_publisher *publisher, const char *name,
                                        const cairn_type *type, const void *record);

/* Subscribing */

typedef struct cairn_selection {
    cairn_kind kind;        /* the array's, if it holds numbers; or else leave it out and give */
    const cairn_type *type; /* what its records are to be converted to, by field name */
    size_t ndims;
    /* In each dimension, `count` elements from `start`, which are `stride` apart. With `start` and
     * `count` NULL, as many as there are from the first. With `stride` NULL, they are adjacent. */
    const size_t *start, *count, *stride;
    /* Or else these, in this order, each as `ndims` indexes. They may repeat. They are delivered
     * side by side, so `memory` has no shape. */
    const size_t *points;
    size_t point_count;
    /* Selects within one block, of a global or a per-rank array. Indexes count from its start. */
    bool in_block;
    size_t block;
    cairn_memory memory;
} cairn_selection;

/* As cairn_get. Only what is selected crosses a network, and of records only the fields that `type`
 * has. Fields that the publisher's type lacks get their defaults. An element that is outside the
 * array is CAIRN_INVALID, and one that no block holds is CAIRN_NOT_FOUND; `data` is then untouched.
 * A value that does not fit its field is CAIRN_WRONG_TYPE. */
CAIRN_API cairn_status cairn_get_selection(cairn_subscriber *subscriber, const char *name,
                                           const cairn_selection *selection, void *data);
/* As cairn_view_box, so `selection->memory` has no shape. */
CAIRN_API cairn_status cairn_view_selection(cairn_subscriber *subscriber, const char *name,
                                            const cairn_selection *selection, cairn_view **view);

/* Gives the publisher's type for a variable of kind CAIRN_RECORD, valid until the step is finished.
 */
CAIRN_API cairn_status cairn_inquire_type(cairn_subscriber *subscriber, const char *name,
                                          const cairn_type **type);

/* Gives a record from cairn_put_record, converted to `type` by field name, or with NULL in the
 * publisher's type. It is valid until the step is finished. */
CAIRN_API cairn_status cairn_get_record(cairn_subscriber *subscriber, const char *name,
                                        size_t block, const cairn_type *type, const void **record);

#ifdef __cplusplus
}
#endif
#endif
