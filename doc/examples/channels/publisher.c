#include <cairn/mpi.h>
#include <err.h>

int main(int argc, char **argv)
{
    cairn_publisher *out;
    double cells[100];
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t count = 100, start = count * rank, shape = count * ranks;

    if (cairn_mpi_publish("heat", MPI_COMM_WORLD, NULL, &out))
        errx(1, "%s", cairn_last_error());
    for (int step = 0; step < 3; step++) {
        for (size_t i = 0; i < count; i++)
            cells[i] = (double)(start + i + step);
        if (cairn_begin_step(out, CAIRN_WAIT) ||
            cairn_put(out, "T", CAIRN_FLOAT64, 1, &shape, &start, &count, cells) ||
            cairn_end_step(out))
            errx(1, "%s", cairn_last_error());
    }
    if (cairn_publisher_close(out))
        errx(1, "%s", cairn_last_error());
    return MPI_Finalize();
}
