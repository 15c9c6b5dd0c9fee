#include "sector.h"

#include "../job/exchange.h"
#include "../job/job.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int first_plane_of(int rank)
{
    return (rank * PLANES + job_size() - 1) / job_size();
}

static void address_ions(outbox *out, const void *arg)
{
    const sector *mine = arg;

    for (size_t i = 0; i < mine->count; i++)
        post(out, plane_of(&mine->ions[i]) * job_size() / PLANES, &mine->ions[i]);
}

static void migrate(sector *mine)
{
    size_t count;
    ion *arrived = exchange(sizeof(ion), address_ions, mine, &count);

    free(mine->ions);
    mine->ions = arrived;
    mine->count = count;
}

sector sector_load(int64_t total_ions)
{
    int rank = job_rank(), ranks = job_size();
    int64_t first = total_ions * rank / ranks;
    sector mine = {
        .first_plane = (size_t)first_plane_of(rank),
        .planes = (size_t)(first_plane_of(rank + 1) - first_plane_of(rank)),
        .count = (size_t)(total_ions * (rank + 1) / ranks - first),
    };

    if (ranks > PLANES)
        job_fail(2, "there are %d planes to share, so that is the most ranks", PLANES);
    mine.grid = allocate(mine.planes + 1, sizeof(plane));
    mine.ions = allocate(mine.count, sizeof(ion));
    for (size_t i = 0; i < mine.count; i++)
        mine.ions[i] = load_ion(first + (int64_t)i);
    migrate(&mine);
    return mine;
}

void sector_free(sector *mine)
{
    free(mine->grid);
    free(mine->ions);
}

void sector_push(sector *mine, int64_t timestep)
{
    for (size_t i = 0; i < mine->count; i++)
        push_ion(&mine->ions[i], timestep);
    migrate(mine);
}

static void fold_plane(sector *mine)
{
    const int cells = sizeof(plane) / sizeof(double), rank = job_rank(), ranks = job_size();
    plane ghost;

    MPI_Sendrecv(mine->grid[mine->planes], cells, MPI_DOUBLE, (rank + 1) % ranks, 0, ghost, cells,
                 MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Reduce_local(ghost, mine->grid[0], cells, MPI_DOUBLE, MPI_SUM);
}

void sector_deposit(sector *mine, moment kind)
{
    memset(mine->grid, 0, (mine->planes + 1) * sizeof(plane));
    for (const ion *one = mine->ions; one < mine->ions + mine->count; one++)
        deposit_ion(one, kind, &mine->grid[(size_t)plane_of(one) - mine->first_plane]);
    fold_plane(mine);
    for (size_t i = 0; i < mine->planes; i++)
        fold_column(mine->grid[i]);
}
