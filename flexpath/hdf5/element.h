/* How the elements of an HDF5 type are held in memory and shown in a channel. Kept logs depend on
 * `stored`, so the choice of it never changes. */
#ifndef FLEXPATH_HDF5_ELEMENT_H
#define FLEXPATH_HDF5_ELEMENT_H

#include "flexpath/hdf5/error.h"

#include <cairn/arrays.h>

typedef struct vol_element {
    hid_t stored; /* has the same values as the file's type, in this machine's layout if it can */
    size_t size;
    cairn_kind kind;
    cairn_type *type; /* for CAIRN_RECORD */
    size_t parts;     /* unless 0, the channel has one more dimension, with so many of `kind` */
} vol_element;

/* False for a type that points into its file: one with references or variable lengths. */
bool vol_type_is_flat(hid_t type);

/* Free the element in any case. */
cairn_status vol_element_describe(hid_t type, vol_element *element);
void vol_element_free(vol_element *element);

/* Room for the numbers of an array or a selection, with the dimension for parts. */
typedef struct vol_bounds {
    size_t shape[CAIRN_MAX_DIMS + 1], start[CAIRN_MAX_DIMS + 1], count[CAIRN_MAX_DIMS + 1];
} vol_bounds;

/* Describes the block in `bounds`, which has `ndims` of HDF5's dimensions. */
cairn_array vol_element_array(const vol_element *element, size_t ndims, vol_bounds *bounds);

#endif
