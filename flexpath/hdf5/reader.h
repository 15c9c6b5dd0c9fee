/* The channels that this process reads files from, and which step an open of a name is given. */
#ifndef FLEXPATH_HDF5_READER_H
#define FLEXPATH_HDF5_READER_H

#include "flexpath/hdf5/step.h"

/* Collective: waits for the file, and gives a reference to it. CAIRN_NOT_FOUND if it will not come,
 * and CAIRN_END if it has been rewritten and will not be again. */
cairn_status vol_reader_open(const vol_name *name, const vol_ranks *ranks, vol_version **version);
/* Collective: whether there is a stream of that name to read, without waiting for one. */
bool vol_reader_expects(const vol_name *name, const vol_ranks *ranks, bool from_log);
/* After a file has been closed: frees the room that it takes at its producer, unless it may well be
 * opened again. */
void vol_readers_tidy(void);

void vol_readers_close(void);
/* In a forked child, to which they do not belong. */
void vol_readers_disown(void);

#endif
