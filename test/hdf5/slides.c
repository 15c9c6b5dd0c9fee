/* A grid is written by rows and read by columns, and a list of particles in equal shares. */
#include <hdf5.h>

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 240,
    COLUMNS = 300,
    PARTICLES = 36000,
    STEPS = 3
};

static int rank, ranks;

static hid_t must(hid_t result)
{
    if (result < 0)
        exit(1);
    return result;
}

/* Takes this rank's share of one dimension. An element's value says where and when it is. */
static void exchange(hid_t file, const char *name, const hsize_t shape[2], int across, int step,
                     int writing)
{
    hsize_t start[2] = {0, 0}, count[2] = {shape[0], shape[1]};

    count[across] /= (hsize_t)ranks;
    start[across] = count[across] * (hsize_t)rank;

    hid_t space = must(H5Screate_simple(2, shape, NULL)), dxpl = H5Pcreate(H5P_DATASET_XFER);
    hid_t dataset = must(writing ? H5Dcreate2(file, name, H5T_NATIVE_INT64, space, H5P_DEFAULT,
                                              H5P_DEFAULT, H5P_DEFAULT)
                                 : H5Dopen2(file, name, H5P_DEFAULT));
    int64_t *data = calloc(count[0] * count[1], sizeof *data);

    must(H5Pset_dxpl_mpio(dxpl, step == 1 ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT));
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    if (!writing)
        must(H5Dread(dataset, H5T_NATIVE_INT64, H5S_BLOCK, space, dxpl, data));
    for (hsize_t i = 0; i < count[0] * count[1]; i++) {
        hsize_t place = (start[0] + i / count[1]) * shape[1] + start[1] + i % count[1];
        int64_t right = (int64_t)place * STEPS + step;

        if (!writing && data[i] != right)
            errx(1, "rank %d has a wrong element of %s in step %d", rank, name, step);
        data[i] = right;
    }
    if (writing)
        must(H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_BLOCK, space, dxpl, data));
    free(data);
    must(H5Dclose(dataset) | H5Sclose(space) | H5Pclose(dxpl));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int writing = strcmp(argv[1], "write") == 0;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);

    must(H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL));
    for (int step = 0; step < STEPS; step++) {
        hid_t file = must(writing ? H5Fcreate("slides.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl)
                                  : H5Fopen("slides.h5", H5F_ACC_RDONLY, fapl));

        exchange(file, "grid", (hsize_t[]){ROWS, COLUMNS}, !writing, step, writing);
        exchange(file, "particles", (hsize_t[]){PARTICLES, 3}, 0, step, writing);
        must(H5Fclose(file));
    }
    must(H5Pclose(fapl));
    return MPI_Finalize();
}
