/* Grids: the same elements in two arrays, each of which has its own distance between neighbours in
 * each dimension. Copying one crops, strides and transposes in a single pass. */
#ifndef FFS_GRID_H
#define FFS_GRID_H

#include "cm/base/status.h"
#include "ffs/box.h"

typedef struct ffs_axis {
    size_t count;    /* not 0 */
    size_t to, from; /* the bytes from one element to the next */
} ffs_axis;

/* With an `ndims` of 0 it is one element. The axes rise by `to`. */
typedef struct ffs_grid {
    size_t ndims;
    ffs_axis axes[FFS_MAX_DIMS];
} ffs_grid;

/* It is quickest to add the innermost axis first. */
static inline void ffs_grid_add(ffs_grid *grid, ffs_axis axis)
{
    if (axis.count == 1)
        return;

    size_t at = grid->ndims++;

    for (; at > 0 && grid->axes[at - 1].to > axis.to; at--)
        grid->axes[at] = grid->axes[at - 1];
    grid->axes[at] = axis;
}

/* The grid of `count` elements between arrays that have these pitches. */
static inline void ffs_grid_between(ffs_grid *grid, size_t ndims, const size_t *count,
                                    const size_t *to, const size_t *from)
{
    grid->ndims = 0;
    for (size_t d = ndims; d-- > 0;)
        ffs_grid_add(grid, (ffs_axis){count[d], to[d], from[d]});
}

/* How many of the indexes 0, `stride`, 2 * `stride`... are below `limit`. */
static inline size_t ffs_strides_within(size_t limit, size_t stride)
{
    return stride == 1 || limit == 0 ? limit : (limit - 1) / stride + 1;
}

/* Whether `count` indexes from `start`, which are `stride` apart, are below `limit`. */
static inline bool ffs_strides_fit(size_t start, size_t count, size_t stride, size_t limit)
{
    return start <= limit && count <= ffs_strides_within(limit - start, stride);
}

/* Finds an array's pitches: the bytes between neighbours in each dimension. */
static inline void ffs_pitches(size_t ndims, const size_t *shape, size_t element, bool column_major,
                               size_t *pitches)
{
    for (size_t i = 0; i < ndims; i++) {
        size_t d = column_major ? i : ndims - 1 - i;

        pitches[d] = element;
        element *= shape[d];
    }
}

/* Whether its elements are one run of memory, in the same order, in both arrays. */
bool ffs_grid_is_run(const ffs_grid *grid, size_t element);

/* `to` and `from` are the first elements, and the arrays do not overlap. These two may rewrite the
 * grid as another with the same elements. */
void ffs_grid_copy(void *to, const void *from, ffs_grid *grid, size_t element);

/* Calls `visit` for each of the longest rows that make up the grid, until it fails. */
typedef cairn_status ffs_row_visitor(void *arg, char *to, const char *from, ffs_axis row);
cairn_status ffs_grid_visit(void *to, const void *from, ffs_grid *grid, ffs_row_visitor *visit,
                            void *arg);

void ffs_row_copy(char *to, const char *from, ffs_axis row, size_t element);

/* The same for scattered elements, whose indexes in each array are listed. NULL lists 0, 1, 2... */
void ffs_scattered_copy(char *to, const size_t *to_indexes, const char *from,
                        const size_t *from_indexes, ffs_axis row, size_t element);

#endif
