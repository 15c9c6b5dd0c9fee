/* The program of a peer that mpiexec starts, with both sides in one job on one host. */
#include "../harness/meters.h"
#include "peer.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>

static bench_board *share_board(int seat, MPI_Win *window)
{
    MPI_Aint size = sizeof(bench_board) + alignof(bench_board);
    char *memory;
    int unit;

    MPI_Win_allocate_shared(seat == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                            window);
    MPI_Win_shared_query(*window, 0, &size, &unit, &memory);
    if (seat == 0)
        memset(memory, 0, (size_t)size);
    MPI_Barrier(MPI_COMM_WORLD);
    return (bench_board *)(memory + -(uintptr_t)memory % alignof(bench_board));
}

int main(int argc, char **argv)
{
    bench_trial trial = bench_peer_trial(argc, argv);
    int level, seat, size;
    MPI_Win window;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &seat);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2 * trial.test->shape.ranks)
        bench_fail("%s takes %d processes", trial.test->name, 2 * trial.test->shape.ranks);

    bench_board *board = share_board(seat, &window);
    bench_run_rank(&trial, board, seat);
    MPI_Barrier(MPI_COMM_WORLD);
    if (seat == 0)
        printf("%.9g\n", bench_figure(trial.test, board));
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
