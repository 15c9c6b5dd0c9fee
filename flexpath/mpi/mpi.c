/* A group from a communicator. */
#include <cairn/mpi.h>

#include <limits.h>

static int gather(void *context, const void *mine, size_t size, void *all)
{
    return MPI_Gather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, 0, *(MPI_Comm *)context);
}

static int broadcast(void *context, void *data, size_t size)
{
    return size > INT_MAX || MPI_Bcast(data, (int)size, MPI_BYTE, 0, *(MPI_Comm *)context);
}

/* Outside MPI, or with no communicator, the group has no ranks, which opening then refuses. */
static cairn_group group_of(MPI_Comm *comm)
{
    cairn_group group = {.gather = gather, .broadcast = broadcast, .context = comm};
    int started = 0, finished = 0;

    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (started && !finished && *comm != MPI_COMM_NULL) {
        MPI_Comm_rank(*comm, &group.rank);
        MPI_Comm_size(*comm, &group.size);
    }
    return group;
}

cairn_status cairn_mpi_publish(const char *name, MPI_Comm comm, const char *settings,
                               cairn_publisher **publisher)
{
    cairn_group group = group_of(&comm);

    return cairn_publish(name, &group, settings, publisher);
}

cairn_status cairn_mpi_subscribe(const char *name, MPI_Comm comm, const char *settings,
                                 cairn_subscriber **subscriber)
{
    cairn_group group = group_of(&comm);

    return cairn_subscribe(name, &group, settings, subscriber);
}

cairn_status cairn_mpi_subscribe_to(const char *name, MPI_Comm comm, const cairn_want *wants,
                                    size_t count, const char *settings,
                                    cairn_subscriber **subscriber)
{
    cairn_group group = group_of(&comm);

    return cairn_subscribe_to(name, &group, wants, count, settings, subscriber);
}
