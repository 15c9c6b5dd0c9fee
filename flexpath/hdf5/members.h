/* Moves compounds between two layouts of the same members, such as NumPy's packed one and a
 * channel's aligned one. HDF5's conversion takes several times as long for that. */
#ifndef FLEXPATH_HDF5_MEMBERS_H
#define FLEXPATH_HDF5_MEMBERS_H

#include "flexpath/hdf5/error.h"

/* False, with nothing written, if the types differ in more than their members' offsets. */
bool vol_members_move(hid_t to_type, void *to, hid_t from_type, const void *from, size_t count);

#endif
