/* Built against an installed cairn-mpi. Each rank publishes two squares. */
#include <cairn/mpi.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    cairn_publisher *out;
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t shape = 2 * (size_t)ranks, start = 2 * (size_t)rank, count = 2;
    int32_t squares[] = {2 * rank * 2 * rank, (2 * rank + 1) * (2 * rank + 1)};

    if (cairn_mpi_publish("squares", MPI_COMM_WORLD, NULL, &out) ||
        cairn_begin_step(out, CAIRN_WAIT) ||
        cairn_put(out, "squares", CAIRN_INT32, 1, &shape, &start, &count, squares) ||
        cairn_end_step(out) || cairn_publisher_close(out)) {
        fprintf(stderr, "%s\n", cairn_last_error());
        return 1;
    }
    return MPI_Finalize();
}
