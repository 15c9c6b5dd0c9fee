#include <cairn/mpi.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    cairn_subscriber *in;
    cairn_variable t;
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    cairn_status status = cairn_mpi_subscribe("heat", MPI_COMM_WORLD, NULL, &in);
    while (!status && !(status = cairn_next_step(in, CAIRN_WAIT)) &&
           !(status = cairn_inquire(in, "T", &t))) {
        size_t start = t.shape[0] * rank / ranks, count = t.shape[0] * (rank + 1) / ranks - start;
        double *cells = malloc(count * sizeof *cells);

        status = cairn_get(in, "T", CAIRN_FLOAT64, 1, &start, &count, cells);
        if (!status && count > 0)
            printf("step %d, rank %d: %g to %g\n", (int)t.step, rank, cells[0], cells[count - 1]);
        free(cells);
    }
    if (status != CAIRN_END || cairn_subscriber_close(in))
        errx(1, "%s", cairn_last_error());
    return MPI_Finalize();
}
