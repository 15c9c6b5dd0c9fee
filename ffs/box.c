#include "ffs/box.h"

#include "cm/base/status.h"

#include <stdio.h>

const size_t ffs_origin[FFS_MAX_DIMS];

bool ffs_box_is_empty(ffs_box box)
{
    for (size_t d = 0; d < box.ndims; d++) {
        if (box.count[d] == 0)
            return true;
    }
    return false;
}

bool ffs_box_bytes(ffs_box box, size_t element, size_t *bytes)
{
    size_t product = element;
    bool overflowed = false;

    for (size_t d = 0; d < box.ndims; d++)
        overflowed |= __builtin_mul_overflow(product, box.count[d], &product);
    *bytes = product;
    return !overflowed || ffs_box_is_empty(box);
}

bool ffs_box_intersect(ffs_box a, ffs_box b, ffs_box_space *space, ffs_box *both)
{
    for (size_t d = 0; d < a.ndims; d++) {
        size_t start = CM_MAX(a.start[d], b.start[d]);
        size_t end = CM_MIN(ffs_box_end(a, d), ffs_box_end(b, d));

        if (start >= end)
            return false;
        space->start[d] = start;
        space->count[d] = end - start;
    }
    *both = (ffs_box){a.ndims, space->start, space->count};
    return true;
}

bool ffs_box_contains(ffs_box outer, ffs_box inner)
{
    for (size_t d = 0; d < outer.ndims; d++) {
        if (inner.start[d] < outer.start[d] || ffs_box_end(inner, d) > ffs_box_end(outer, d))
            return false;
    }
    return true;
}

bool ffs_box_is_run(ffs_box outer, ffs_box inner, size_t *first)
{
    size_t offset = 0;
    bool spread = false; /* over several indexes of an earlier dimension */

    if (!ffs_box_contains(outer, inner))
        return false;
    for (size_t d = 0; d < outer.ndims; d++) {
        if (spread && inner.count[d] != outer.count[d] && !ffs_box_is_empty(inner))
            return false;
        spread |= inner.count[d] > 1;
        offset = offset * outer.count[d] + (inner.start[d] - outer.start[d]);
    }
    *first = ffs_box_is_empty(inner) ? 0 : offset;
    return true;
}

const char *ffs_box_text(ffs_box box, char *out, size_t size)
{
    size_t used = (size_t)snprintf(out, size, "[");

    for (size_t d = 0; d < box.ndims && used < size; d++)
        used += (size_t)snprintf(out + used, size - used, "%s%zu:%zu", d ? ", " : "", box.start[d],
                                 ffs_box_end(box, d));
    if (used < size)
        snprintf(out + used, size - used, "]");
    return out;
}
