#include "flexpath/adios1/ranks.h"

#include "flexpath/adios1/error.h"

#include <limits.h>
#include <stdio.h>

bool a1_mpi_is_running(void)
{
    int started = 0, finished = 0;

    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

/* A serial program gives 0 for a communicator, and may never start MPI. */
MPI_Comm a1_ranks_of(MPI_Comm comm, int *rank, int *ranks)
{
    *rank = 0;
    *ranks = 1;
    if (comm && comm != MPI_COMM_NULL && a1_mpi_is_running()) {
        MPI_Comm_rank(comm, rank);
        MPI_Comm_size(comm, ranks);
    }
    return *ranks > 1 ? comm : MPI_COMM_NULL;
}

int a1_agree(MPI_Comm comm, int code)
{
    struct {
        int code;
        char message[1024];
    } failure = {code, ""};
    int rank, first;

    if (comm == MPI_COMM_NULL)
        return code;
    MPI_Comm_rank(comm, &rank);
    MPI_Allreduce(&(int){code ? rank : INT_MAX}, &first, 1, MPI_INT, MPI_MIN, comm);
    if (first == INT_MAX)
        return 0;
    snprintf(failure.message, sizeof failure.message, "%s", adios_errmsg());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, first, comm);
    return a1_fail_quietly(failure.code, "%s", failure.message);
}

bool a1_ranks_are_same(MPI_Comm one, MPI_Comm other)
{
    int likeness;

    if (one == MPI_COMM_NULL || other == MPI_COMM_NULL)
        return one == other;
    MPI_Comm_compare(one, other, &likeness);
    return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

bool a1_ranks_include(MPI_Comm all, MPI_Comm some)
{
    MPI_Group larger, smaller, rest;
    int outside;

    if (all == MPI_COMM_NULL || some == MPI_COMM_NULL)
        return some == MPI_COMM_NULL;
    MPI_Comm_group(all, &larger);
    MPI_Comm_group(some, &smaller);
    MPI_Group_difference(smaller, larger, &rest);
    MPI_Group_size(rest, &outside);
    if (rest != MPI_GROUP_EMPTY)
        MPI_Group_free(&rest);
    MPI_Group_free(&smaller);
    MPI_Group_free(&larger);
    return outside == 0;
}
