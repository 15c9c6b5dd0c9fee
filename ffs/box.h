/* Boxes: rectangular parts of row-major arrays. A box of no dimensions has one element. */
#ifndef FFS_BOX_H
#define FFS_BOX_H

#include <stdbool.h>
#include <stddef.h>

enum {
    FFS_MAX_DIMS = 32
};

/* `start` + `count` does not overflow in any dimension: whoever makes a box checks that. */
typedef struct ffs_box {
    size_t ndims;
    const size_t *start;
    const size_t *count;
} ffs_box;

extern const size_t ffs_origin[FFS_MAX_DIMS]; /* all zeros */

/* Room for the numbers of a computed box. */
typedef struct ffs_box_space {
    size_t start[FFS_MAX_DIMS];
    size_t count[FFS_MAX_DIMS];
} ffs_box_space;

/* The first index past the box in dimension `d`. */
static inline size_t ffs_box_end(ffs_box box, size_t d)
{
    return box.start[d] + box.count[d];
}

static inline bool ffs_box_holds(ffs_box box, const size_t *point)
{
    bool holds = true;

    for (size_t d = 0; d < box.ndims; d++)
        holds &= point[d] - box.start[d] < box.count[d];
    return holds;
}

bool ffs_box_is_empty(ffs_box box);

/* Finds the size of a box of `element`-byte elements. Returns false if that overflows. */
bool ffs_box_bytes(ffs_box box, size_t element, size_t *bytes);

/* Returns false if `a` and `b` share no element. Otherwise `*both` points into `space`. */
bool ffs_box_intersect(ffs_box a, ffs_box b, ffs_box_space *space, ffs_box *both);

/* Compares bounds, so an empty box that lies outside `outer` is not contained. */
bool ffs_box_contains(ffs_box outer, ffs_box inner);

/* Whether `inner` is one run of memory in an array that holds `outer`, and at which element. */
bool ffs_box_is_run(ffs_box outer, ffs_box inner, size_t *first);

/* Copies `part` from an array that holds `from_box` to one that holds `to_box`. Both contain it. */
void ffs_box_copy(void *to, ffs_box to_box, const void *from, ffs_box from_box, ffs_box part,
                  size_t element);

/* Looks for elements of `wanted` that none of `boxes` holds; the boxes may overlap. Returns true
 * if there are some, with `*gap`, which points into `space`, a box of such elements. */
bool ffs_box_find_gap(ffs_box wanted, const ffs_box *boxes, size_t count, ffs_box_space *space,
                      ffs_box *gap);

/* Writes text such as "[0:4, 10:20]", cut to fit, and returns `out`. */
const char *ffs_box_text(ffs_box box, char *out, size_t size);

#endif
