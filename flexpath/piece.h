/* Pieces of blocks, and the keys by which a subscriber names them to a publisher. */
#ifndef FLEXPATH_PIECE_H
#define FLEXPATH_PIECE_H

#include "ffs/projection.h"
#include "flexpath/layout.h"

/* A key is these five words, and then what three of them count. With no dimensions and no points
 * it is the whole block. Indexes count from the block's start, so a key stays good when that moves.
 */
enum {
    FP_KEY_BLOCK,     /* the block's index in its rank's layout */
    FP_KEY_NDIMS,     /* of a start, a count and a stride */
    FP_KEY_STRETCHES, /* of each record, as ffs_stretch; none for all of it */
    FP_KEY_POINTS,    /* places of elements in the block */
    FP_KEY_BOUND,     /* the bits of a double, as cm_bound_for gives it */
    FP_KEY_LEAD,
};

/* In a key that asks only for the sizes of a derivation's blocks. */
#define FP_NO_BLOCK UINT64_MAX

/* The words in a key that we made or have checked. */
static inline size_t fp_key_size(const uint64_t *key)
{
    return FP_KEY_LEAD + 3 * key[FP_KEY_NDIMS] + 2 * key[FP_KEY_STRETCHES] + key[FP_KEY_POINTS];
}

/* The words in the key at `key`, or 0 if the `left` words there do not hold one. */
size_t fp_key_words(const uint64_t *key, size_t left);

/* A parcel lists its pieces by their keys' digests, since a key may be larger than its piece. */
typedef struct fp_digest {
    uint64_t low, high;
} fp_digest;

typedef struct fp_listed {
    fp_digest digest;
    uint64_t offset; /* into the parcel's attachments */
} fp_listed;

fp_digest fp_digest_of(const uint64_t *words, size_t count);

/* What a key says. Packed, its elements are side by side, in row-major order or as listed. */
typedef struct fp_piece {
    const fp_entry *block;
    const size_t *start, *count, *stride; /* the first and last are NULL for the whole block */
    ffs_projection fields;
    const size_t *points;
    size_t point_count;
} fp_piece;

static inline fp_piece fp_piece_of(const uint64_t *key, const fp_entry *block)
{
    size_t ndims = key[FP_KEY_NDIMS], stretches = key[FP_KEY_STRETCHES];
    const uint64_t *axes = key + FP_KEY_LEAD, *fields = axes + 3 * ndims;

    return (fp_piece){.block = block,
                      .start = ndims ? axes : NULL,
                      .count = ndims ? axes + ndims : fp_entry_box(block).count,
                      .stride = ndims ? axes + 2 * ndims : NULL,
                      .fields = {(const ffs_stretch *)(const void *)fields, stretches},
                      .points = fields + 2 * stretches,
                      .point_count = key[FP_KEY_POINTS]};
}

/* Whether a key that is not trusted names some elements of this entry, and nothing outside it. */
bool fp_key_fits(const uint64_t *key, const fp_entry *block);

/* The bytes in one packed element; and in all of them, or SIZE_MAX. */
size_t fp_piece_element(const fp_piece *piece);
size_t fp_piece_bytes(const fp_piece *piece);

/* For a piece without points: pairs its elements in its block with those of an array that has the
 * pitches `to`. Returns the offset of the first in the block. */
size_t fp_piece_grid(const fp_piece *piece, const size_t *to, ffs_grid *grid);

/* Whether it lies packed in its block, and at which byte. */
bool fp_piece_is_run(const fp_piece *piece, size_t *offset);
void fp_piece_pack(const fp_piece *piece, const char *block_data, char *to);

#endif
