#include "flexpath/hdf5/ranks.h"

#include "cm/base/array.h"

static cairn_status open_alone(hid_t driver, vol_ranks *ranks)
{
    bool plain = driver == H5FD_SEC2 || driver == H5FD_STDIO || driver == H5FD_LOG;

#ifdef H5_HAVE_DIRECT
    plain |= driver == H5FD_DIRECT;
#endif
    *ranks = (vol_ranks){.size = 1};
    return plain ? CAIRN_OK : vol_refuse("a driver other than sec2, stdio, direct, log or MPI-IO");
}

#ifdef H5_HAVE_PARALLEL

#include <cairn/mpi.h>

static bool exiting;

static void note_exit(void)
{
    exiting = true;
}

bool vol_ranks_deserted(void)
{
    int finalized = 0;

    return exiting && MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized;
}

/* HDF5 gives up a list's communicator only by duplicating it, which makes the ranks wait for each
 * other. So one is kept for each group of ranks, with the last list that had it. */
typedef struct known_group {
    MPI_Comm comm;
    hid_t fapl;
} known_group;

static CM_ARRAY(known_group) groups;

void vol_ranks_forget(void)
{
    for (size_t i = 0; i < groups.count; i++) {
        vol_close(groups.at[i].fapl);
        groups.at[i].fapl = 0;
    }
}

static int before_finalizing(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)value, (void)unused;
    vol_ranks_forget();
    return MPI_SUCCESS;
}

/* Both handlers run before HDF5's own, which were given earlier. */
static void watch_for_the_end(void)
{
    int key;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_finalizing, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    atexit(note_exit);
}

static cairn_status find_group(hid_t fapl, known_group **found)
{
    MPI_Comm comm;
    int likeness = MPI_UNEQUAL;
    size_t i;

    for (i = 0; i < groups.count; i++) {
        *found = &groups.at[i];
        if (groups.at[i].fapl > 0 && H5Pequal(groups.at[i].fapl, fapl) > 0)
            return CAIRN_OK;
    }
    CM_TRY(CM_RESERVE(&groups, 1));
    VOL_HDF5(H5Pget_fapl_mpio(fapl, &comm, NULL));
    if (groups.count == 0)
        watch_for_the_end();
    for (i = 0; i < groups.count; i++)
        if (MPI_Comm_compare(comm, groups.at[i].comm, &likeness) == 0 && likeness == MPI_CONGRUENT)
            break;
    if (i < groups.count)
        MPI_Comm_free(&comm);
    else
        groups.at[groups.count++] = (known_group){comm, 0};
    *found = &groups.at[i];
    vol_close((*found)->fapl);
    return vol_from_hdf5((*found)->fapl = H5Pcopy(fapl));
}

cairn_status vol_ranks_open(hid_t fapl, vol_ranks *ranks)
{
    hid_t driver = H5Pget_driver(fapl);
    known_group *group;

    if (driver != H5FD_MPIO)
        return open_alone(driver, ranks);
    CM_TRY(find_group(fapl, &group));
    *ranks = (vol_ranks){.mpi = true, .comm = group->comm};
    MPI_Comm_rank(ranks->comm, &ranks->rank);
    MPI_Comm_size(ranks->comm, &ranks->size);
    return CAIRN_OK;
}

cairn_status vol_ranks_set_driver(const vol_ranks *ranks, hid_t fapl)
{
    return vol_from_hdf5(ranks->mpi ? H5Pset_fapl_mpio(fapl, ranks->comm, MPI_INFO_NULL)
                                    : H5Pset_fapl_sec2(fapl));
}

cairn_status vol_ranks_publish(const vol_ranks *ranks, const char *channel, cairn_publisher **out)
{
    return vol_from_cairn(ranks->size > 1 ? cairn_mpi_publish(channel, ranks->comm, NULL, out)
                                          : cairn_publish(channel, NULL, NULL, out));
}

cairn_status vol_ranks_subscribe(const vol_ranks *ranks, const char *channel, cairn_subscriber **in)
{
    return vol_from_cairn(ranks->size > 1 ? cairn_mpi_subscribe(channel, ranks->comm, NULL, in)
                                          : cairn_subscribe(channel, NULL, NULL, in));
}

void vol_ranks_broadcast(const vol_ranks *ranks, void *data, size_t size)
{
    if (ranks->size > 1)
        MPI_Bcast(data, (int)size, MPI_BYTE, 0, ranks->comm);
}

uint64_t vol_ranks_sum(const vol_ranks *ranks, uint64_t mine)
{
    uint64_t sum = mine;

    if (ranks->size > 1)
        MPI_Allreduce(&mine, &sum, 1, MPI_UINT64_T, MPI_SUM, ranks->comm);
    return sum;
}

cairn_status vol_ranks_gather(const vol_ranks *ranks, const void *mine, size_t size, char **all,
                              size_t *total)
{
    int *sizes = calloc(2 * (size_t)ranks->size, sizeof *sizes), own = (int)size;

    *total = vol_ranks_sum(ranks, size);
    *all = malloc(*total + 1);

    bool fits = vol_ranks_sum(ranks, !sizes || !*all) == 0 && sizes;

    if (fits) {
        int *offsets = sizes + ranks->size;

        MPI_Allgather(&own, 1, MPI_INT, sizes, 1, MPI_INT, ranks->comm);
        for (int i = 1; i < ranks->size; i++)
            offsets[i] = offsets[i - 1] + sizes[i - 1];
        MPI_Allgatherv(mine, own, MPI_BYTE, *all, sizes, offsets, MPI_BYTE, ranks->comm);
    }
    free(sizes);
    return fits ? CAIRN_OK : cm_fail_memory();
}

bool vol_transfer_is_collective(hid_t dxpl)
{
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (dxpl != H5P_DATASET_XFER_DEFAULT)
        H5Pget_dxpl_mpio(dxpl, &mode);
    return mode == H5FD_MPIO_COLLECTIVE;
}

#else

bool vol_ranks_deserted(void)
{
    return false;
}

cairn_status vol_ranks_open(hid_t fapl, vol_ranks *ranks)
{
    return open_alone(H5Pget_driver(fapl), ranks);
}

void vol_ranks_forget(void)
{
}

cairn_status vol_ranks_set_driver(const vol_ranks *ranks, hid_t fapl)
{
    (void)ranks;
    return vol_from_hdf5(H5Pset_fapl_sec2(fapl));
}

cairn_status vol_ranks_publish(const vol_ranks *ranks, const char *channel, cairn_publisher **out)
{
    (void)ranks;
    return vol_from_cairn(cairn_publish(channel, NULL, NULL, out));
}

cairn_status vol_ranks_subscribe(const vol_ranks *ranks, const char *channel, cairn_subscriber **in)
{
    (void)ranks;
    return vol_from_cairn(cairn_subscribe(channel, NULL, NULL, in));
}

void vol_ranks_broadcast(const vol_ranks *ranks, void *data, size_t size)
{
    (void)ranks, (void)data, (void)size;
}

uint64_t vol_ranks_sum(const vol_ranks *ranks, uint64_t mine)
{
    (void)ranks;
    return mine;
}

cairn_status vol_ranks_gather(const vol_ranks *ranks, const void *mine, size_t size, char **all,
                              size_t *total)
{
    (void)ranks, (void)mine, (void)size;
    *all = NULL;
    *total = 0;
    return vol_refuse("gathering without MPI");
}

bool vol_transfer_is_collective(hid_t dxpl)
{
    (void)dxpl;
    return false;
}

#endif
