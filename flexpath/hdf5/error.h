/* Failing through HDF5's error stack. Inside the connector a call returns a status, and leaves a
 * sentence with cm_fail; a callback ends with vol_report. */
#ifndef FLEXPATH_HDF5_ERROR_H
#define FLEXPATH_HDF5_ERROR_H

#include "cm/base/status.h"

#include <hdf5.h>

/* Makes the sentence of a failed call of libcairn's the connector's own. */
cairn_status vol_from_cairn(cairn_status status);
#define VOL_CAIRN(call) CM_TRY(vol_from_cairn(call))

/* Sets HDF5's errors aside, since its next call would clear them. */
void vol_keep_hdf5_errors(void);
#define vol_from_hdf5(result) ((result) < 0 ? (vol_keep_hdf5_errors(), CAIRN_FAULT) : CAIRN_OK)
#define VOL_HDF5(call) CM_TRY(vol_from_hdf5(call))

/* These two end with the errno by which h5py chooses its exception. */
#define vol_fail_missing(format, ...) cm_fail(CAIRN_NOT_FOUND, format " (errno = 2)", __VA_ARGS__)
#define vol_fail_exists(name)                                                                      \
    cm_fail(CAIRN_IN_USE, "\"%s\" has been written already (errno = 17)", name)

#define vol_refuse(what) cm_fail(CAIRN_UNSUPPORTED, "%s is not supported in a streamed file", what)

/* Gives 0, or else puts the failure on the stack and gives -1. */
herr_t vol_report(cairn_status status);
/* For a failure that no caller can be told of: says it, after `context`. */
void vol_say_failure(cairn_status status, const char *context);
void vol_say(const char *format, ...) CM_PRINTF(1, 2);

/* Closes an id of any kind; one that is not positive is ignored. */
void vol_close(hid_t id);

#endif
