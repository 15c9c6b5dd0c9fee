/* H5Dread and H5Dwrite for a dataset whose elements are kept apart. HDF5 converts the types, and
 * gathers and scatters the program's memory. */
#ifndef FLEXPATH_HDF5_TRANSFER_H
#define FLEXPATH_HDF5_TRANSFER_H

#include "flexpath/hdf5/version.h"

typedef struct vol_request {
    hid_t type, memory_space, file_space, dxpl;
    void *buffer;
} vol_request;

cairn_status vol_transfer_read(vol_version *version, vol_dataset *dataset,
                               const vol_request *request);
cairn_status vol_transfer_write(vol_version *version, vol_dataset *dataset,
                                const vol_request *request);

#endif
