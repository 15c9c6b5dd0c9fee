/* The ranks that open a file together. This is all that differs with a parallel HDF5. */
#ifndef FLEXPATH_HDF5_RANKS_H
#define FLEXPATH_HDF5_RANKS_H

#include "flexpath/hdf5/error.h"

#include <cairn/channel.h>

typedef struct vol_ranks {
    int rank, size;
    bool mpi; /* the file was opened with the MPI-IO driver, if by one rank only */
#ifdef H5_HAVE_PARALLEL
    MPI_Comm comm;
#endif
} vol_ranks;

/* Fails for a driver that a stream cannot stand in for. */
cairn_status vol_ranks_open(hid_t fapl, vol_ranks *ranks);
/* Lets go of HDF5's ids, before HDF5 closes. */
void vol_ranks_forget(void);
/* Gives `fapl` the driver that the program believes in. */
cairn_status vol_ranks_set_driver(const vol_ranks *ranks, hid_t fapl);

/* These are collective. */
cairn_status vol_ranks_publish(const vol_ranks *ranks, const char *channel, cairn_publisher **out);
cairn_status vol_ranks_subscribe(const vol_ranks *ranks, const char *channel,
                                 cairn_subscriber **in);
void vol_ranks_broadcast(const vol_ranks *ranks, void *data, size_t size);
uint64_t vol_ranks_sum(const vol_ranks *ranks, uint64_t mine);
/* Gives every rank's bytes, end to end, to be freed. They are under 2 GiB in all. */
cairn_status vol_ranks_gather(const vol_ranks *ranks, const void *mine, size_t size, char **all,
                              size_t *total);

bool vol_transfer_is_collective(hid_t dxpl);
/* Whether the process is exiting without MPI_Finalize, so that other ranks may never follow. */
bool vol_ranks_deserted(void);

#endif
