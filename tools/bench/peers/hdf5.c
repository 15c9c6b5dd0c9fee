/* usage: hdf5 stream|files|messages|alone|tiny FOLDER
 *
 * LowFive's workload: each of three producers has a million points of a grid and a million
 * particles, and one consumer reads them all. It prints steps per second. With "alone" one process
 * writes and reads each file, and with "tiny" that file has many small datasets instead. */
#ifndef MESSAGES_ONLY
#include <hdf5.h>
#endif
#include <mpi.h>

#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    PRODUCERS = 3,
    SIDE = 100,
    POINTS = SIDE * SIDE * SIDE,
    STAMP_EVERY = 4001, /* elements that change in each step, and are checked in each */
    WARM_STEPS = 16,
    TIMED_STEPS = 40,
    AHEAD = 2, /* files that may wait for the consumer */
    TINY_DATASETS = 200,
    HUGE_PAGE = 2 << 20,
};

typedef struct job {
    const char *mode, *folder;
    int rank, tag;
    MPI_Comm side;
    size_t first, count; /* of this process's points, and of its particles */
    uint64_t *grid;
    float *particles;
} job;

static bool is(const job *self, const char *mode)
{
    return strcmp(self->mode, mode) == 0;
}

static void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(HUGE_PAGE, (bytes / HUGE_PAGE + 1) * HUGE_PAGE);

    if (!memory)
        errx(1, "out of memory");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

/* Sets or checks the elements: all of them, or those that carry the step's number. */
static void go_through(const job *self, int step, bool all, bool checking)
{
    size_t start = all ? 0 : (STAMP_EVERY - self->first % STAMP_EVERY) % STAMP_EVERY;

    for (size_t i = start; i < self->count; i += all ? 1 : STAMP_EVERY) {
        uint64_t value = self->first + i + ((self->first + i) % STAMP_EVERY ? 0 : (size_t)step);

        if (checking && self->grid[i] != value)
            errx(1, "the grid is wrong at %zu in step %d", i, step);
        self->grid[i] = value;
        for (size_t k = 0; k < 3; k++) {
            if (checking && self->particles[3 * i + k] != (float)(value + k))
                errx(1, "particle %zu is wrong in step %d", i, step);
            self->particles[3 * i + k] = (float)(value + k);
        }
    }
}

static void exchange_messages(const job *self)
{
    MPI_Request sent[2 * PRODUCERS];
    int count = 0;

    for (size_t from = 0; self->rank == PRODUCERS && from < PRODUCERS; from++) {
        MPI_Irecv(self->grid + from * POINTS, POINTS, MPI_UINT64_T, (int)from, 0, MPI_COMM_WORLD,
                  &sent[count++]);
        MPI_Irecv(self->particles + 3 * from * POINTS, 3 * POINTS, MPI_FLOAT, (int)from, 1,
                  MPI_COMM_WORLD, &sent[count++]);
    }
    if (self->rank < PRODUCERS) {
        MPI_Isend(self->grid, POINTS, MPI_UINT64_T, PRODUCERS, 0, MPI_COMM_WORLD, &sent[count++]);
        MPI_Isend(self->particles, 3 * POINTS, MPI_FLOAT, PRODUCERS, 1, MPI_COMM_WORLD,
                  &sent[count++]);
    }
    for (int i = 0; i < count; i++)
        MPI_Wait(&sent[i], MPI_STATUS_IGNORE);
}

#ifndef MESSAGES_ONLY

static hid_t must(hid_t result)
{
    if (result < 0)
        exit(1);
    return result;
}

/* Moves `count[0]` rows, from row `first` of `rows`. */
static void move(hid_t file, const char *name, hid_t type, int ndims, const hsize_t *count,
                 hsize_t first, hsize_t rows, void *data, bool writing)
{
    hsize_t shape[3] = {rows, count[1], count[2]}, start[3] = {first};
    hid_t space = must(H5Screate_simple(ndims, shape, NULL));
    hid_t memory = must(H5Screate_simple(ndims, count, NULL));
    hid_t dataset =
        must(writing ? H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                     : H5Dopen2(file, name, H5P_DEFAULT));

    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    must(writing ? H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, data)
                 : H5Dread(dataset, type, memory, space, H5P_DEFAULT, data));
    must(H5Dclose(dataset) | H5Sclose(space) | H5Sclose(memory));
}

static void move_file(const job *self, const char *path, bool writing)
{
    static hid_t together;
    hsize_t plane = (hsize_t)SIDE * SIDE, all = (hsize_t)PRODUCERS * POINTS;
    char name[16];

    if (!together && writing && self->side != MPI_COMM_SELF) {
        together = must(H5Pcreate(H5P_FILE_ACCESS));
        must(H5Pset_fapl_mpio(together, self->side, MPI_INFO_NULL));
    }

    hid_t file = must(writing ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, together)
                              : H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));

    for (size_t i = 0; is(self, "tiny") && i < TINY_DATASETS; i++) {
        snprintf(name, sizeof name, "%zu", i);
        move(file, name, H5T_NATIVE_UINT64, 1, (hsize_t[3]){8}, 0, 8, self->grid + 8 * i, writing);
    }
    if (!is(self, "tiny")) {
        move(file, "grid", H5T_NATIVE_UINT64, 3, (hsize_t[]){self->count / plane, SIDE, SIDE},
             self->first / plane, all / plane, self->grid, writing);
        move(file, "particles", H5T_NATIVE_FLOAT, 2, (hsize_t[3]){self->count, 3}, self->first, all,
             self->particles, writing);
    }
    must(H5Fclose(file));
}

/* It sleeps, and leaves the core to those with work to do. */
static void await_word(int from)
{
    int come = 0;

    while (MPI_Iprobe(from, 2, MPI_COMM_WORLD, &come, MPI_STATUS_IGNORE), !come)
        usleep(100);
    MPI_Recv(NULL, 0, MPI_BYTE, from, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Real files need a word when each is ready, and when it has been read. */
static void exchange_file(const job *self, int step)
{
    bool real = !is(self, "stream"), alone = is(self, "alone") || is(self, "tiny");
    bool producing = self->rank < PRODUCERS, last = step == WARM_STEPS + TIMED_STEPS - 1;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s_%d_%d.h5", self->folder, real ? "real" : "streamed",
             self->tag, step);
    if (real && !alone && (!producing || step >= AHEAD))
        await_word(producing ? PRODUCERS : 0);
    move_file(self, path, producing);
    if (alone) {
        self->grid[0] = UINT64_MAX;
        move_file(self, path, false);
        go_through(self, step, false, true);
    }
    if (real && (alone || !producing))
        unlink(path);
    for (int to = 0; real && !alone && to <= PRODUCERS; to++)
        if (producing ? self->rank == 0 && to == PRODUCERS : to < PRODUCERS)
            MPI_Send(NULL, 0, MPI_BYTE, to, 2, MPI_COMM_WORLD);
    for (int i = 0; real && !alone && producing && last && i < AHEAD; i++)
        await_word(PRODUCERS);
}

#endif

static void run_steps(const job *self, int first, int end)
{
    for (int step = first; step < end; step++) {
        if (self->rank < PRODUCERS)
            go_through(self, step, false, false);
        if (is(self, "messages"))
            exchange_messages(self);
#ifndef MESSAGES_ONLY
        else
            exchange_file(self, step);
#endif
        if (self->rank == PRODUCERS)
            go_through(self, step, false, true);
    }
}

/* A barrier at which nobody spins. */
static void meet(void)
{
    MPI_Request meeting;
    int met = 0;

    MPI_Ibarrier(MPI_COMM_WORLD, &meeting);
    while (MPI_Test(&meeting, &met, MPI_STATUS_IGNORE), !met)
        usleep(200);
}

int main(int argc, char **argv)
{
    job self = {.side = MPI_COMM_SELF, .tag = getpid()};
    int ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 3 || (ranks != 1 && ranks != PRODUCERS + 1))
        errx(2, "usage: hdf5 stream|files|messages|alone|tiny FOLDER, on 4 ranks or alone");
    self.mode = argv[1];
    self.folder = argv[2];
    MPI_Bcast(&self.tag, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (ranks > 1)
        MPI_Comm_split(MPI_COMM_WORLD, self.rank == PRODUCERS, 0, &self.side);

    bool whole = self.rank == ranks - 1;

    self.first = whole ? 0 : (size_t)self.rank * POINTS;
    self.count = is(&self, "tiny") ? 8 * TINY_DATASETS : whole ? PRODUCERS * POINTS : POINTS;
    self.grid = allocate(self.count * sizeof *self.grid);
    self.particles = allocate(3 * self.count * sizeof *self.particles);
    if (self.rank < PRODUCERS)
        go_through(&self, 0, true, false);
    run_steps(&self, 0, WARM_STEPS);
    meet();

    double start = MPI_Wtime();

    run_steps(&self, WARM_STEPS, WARM_STEPS + TIMED_STEPS);
    meet();
    if (whole) {
        printf("%f\n", TIMED_STEPS / (MPI_Wtime() - start));
        go_through(&self, WARM_STEPS + TIMED_STEPS - 1, true, true);
    }
    return MPI_Finalize();
}
