/* HDF5's selections, as boxes. */
#ifndef FLEXPATH_HDF5_SELECTION_H
#define FLEXPATH_HDF5_SELECTION_H

#include "ffs/box.h"
#include "flexpath/hdf5/error.h"

typedef struct vol_selection {
    hid_t space;
    size_t ndims, elements;
    size_t shape[FFS_MAX_DIMS]; /* of the space */
    ffs_box_space bounds;       /* if there are elements */
    bool is_box;                /* it is its bounds, in row-major order */
} vol_selection;

static inline ffs_box vol_selection_bounds(const vol_selection *selection)
{
    return (ffs_box){selection->ndims, selection->bounds.start, selection->bounds.count};
}

cairn_status vol_space_shape(hid_t space, size_t *ndims, size_t *shape);
cairn_status vol_selection_of(hid_t space, vol_selection *selection);
/* All of an array. It has no space. */
void vol_selection_of_all(size_t ndims, const size_t *shape, vol_selection *selection);

/* Whether it is single elements, evenly spaced; and then how many, and how far apart. */
bool vol_selection_is_strided(const vol_selection *selection, size_t *count, size_t *stride);

/* Visits boxes that make up the selection, in its order, each with the number of elements before
 * it.
 */
typedef cairn_status vol_box_visitor(ffs_box box, size_t before, void *arg);
cairn_status vol_selection_visit(const vol_selection *selection, vol_box_visitor *visit, void *arg);

/* Makes a space with `box` selected. */
cairn_status vol_space_of_box(const size_t *shape, ffs_box box, hid_t *space);

#endif
