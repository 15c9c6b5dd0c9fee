/* The elements of a dataset that this process holds: boxes, of which the later covers the earlier.
 */
#ifndef FLEXPATH_HDF5_BLOCKS_H
#define FLEXPATH_HDF5_BLOCKS_H

#include "cm/base/array.h"
#include "ffs/box.h"
#include "flexpath/hdf5/error.h"

#include <cairn/arrays.h>

/* Orders the writes of different ranks. HDF5 defines the outcome only if a collective call lies
 * between them, which starts an epoch; within one, the clock decides. */
typedef struct vol_stamp {
    uint64_t epoch, time;
} vol_stamp;

typedef struct vol_block {
    char *data; /* after the bounds, or in one of these two, or the program's own */
    cairn_parcel *parcel;
    cairn_view *view;
    vol_stamp stamp;
    size_t place;    /* keeps the order of equal stamps while sorting */
    bool frozen;     /* others may be reading its memory */
    bool foreign;    /* another rank wrote it */
    bool shared;     /* the other ranks have a copy */
    size_t bounds[]; /* start, then count */
} vol_block;

typedef struct vol_blocks {
    size_t ndims, element;
    const void *fill;           /* one element, or NULL for zeros */
    cairn_publisher *publisher; /* lends the memory of large blocks; may be NULL */
    bool partial;               /* other ranks may have written what is not here */
    CM_ARRAY(vol_block *) list;
    size_t cost; /* in bytes: of holding the blocks, and of going through them so far */
    ffs_box_space hull;
} vol_blocks;

static inline ffs_box vol_block_box(const vol_blocks *blocks, const vol_block *block)
{
    return (ffs_box){blocks->ndims, block->bounds, block->bounds + blocks->ndims};
}

size_t vol_blocks_bytes(const vol_blocks *blocks, ffs_box box);

/* Makes a block that is not in the list yet. It has memory of its own, to be filled, unless `lent`
 * gives it some. No box here is empty. */
cairn_status vol_block_create(const vol_blocks *blocks, ffs_box box, const void *lent,
                              vol_block **block);
void vol_block_free(vol_block *block);
/* Takes over the block, whatever the status. */
cairn_status vol_blocks_append(vol_blocks *blocks, vol_block *block);
/* The same, and then drops what it covers, and joins blocks if that has come to pay. */
cairn_status vol_blocks_add(vol_blocks *blocks, vol_block *block);
void vol_blocks_sort(vol_blocks *blocks);

/* Before many small writes in `box`, of so many elements in all: gives them one block, if it pays.
 */
cairn_status vol_blocks_expect(vol_blocks *blocks, ffs_box box, size_t elements);
cairn_status vol_blocks_write(vol_blocks *blocks, ffs_box box, const void *data, vol_stamp stamp);
/* What nobody wrote is the fill value. With `own`, foreign blocks do not count, and that is
 * CAIRN_NOT_FOUND. */
cairn_status vol_blocks_read(vol_blocks *blocks, ffs_box box, bool own, void *data);

/* Forgets what lies outside `shape`, and copies what the program has only lent. */
cairn_status vol_blocks_fit(vol_blocks *blocks, const size_t *shape);
/* Counts one pass through all the blocks. */
cairn_status vol_blocks_charge(vol_blocks *blocks, size_t per_block);
void vol_blocks_clear(vol_blocks *blocks);

#endif
