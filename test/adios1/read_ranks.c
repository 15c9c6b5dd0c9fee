/* Under mpirun: the ranks of an ADIOS 1 reader get one answer, however their timeouts fall. */
#include <adios_error.h>
#include <adios_read.h>
#include <cairn/mpi.h>

#include <stdio.h>

#define CHECK(condition) check(condition, #condition)

enum {
    STEPS = 60,
    WRITERS = 2
};

static void check(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "not so: %s; last, %s; %s\n", condition, adios_errmsg(), cairn_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int agreed_errno(MPI_Comm comm)
{
    int extremes[] = {adios_errno, -adios_errno};

    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, comm);
    CHECK(extremes[0] == -extremes[1]);
    return adios_errno;
}

static void put_step(cairn_publisher *out, MPI_Comm comm)
{
    int rank, ranks;

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);

    int value = 10 * (int)cairn_publisher_step(out) + rank;

    CHECK(!cairn_begin_step(out, CAIRN_WAIT));
    CHECK(!cairn_put(out, "v", CAIRN_INT32, 1, &(size_t){ranks}, &(size_t){rank}, &(size_t){1},
                     &value));
    CHECK(!cairn_end_step(out));
}

static void check_step(ADIOS_FILE *file, int from, int step)
{
    int values[8] = {0};

    CHECK(!adios_schedule_read(file, NULL, "v", from, 1, values) && !adios_perform_reads(file, 1));
    CHECK(values[0] == 10 * step && values[1] == 10 * step + 1);
}

/* The readers poll while each step is on its way. */
static void stream(MPI_Comm side, bool writes)
{
    cairn_publisher *out = NULL;
    ADIOS_FILE *in = NULL;

    CHECK(!writes || !cairn_mpi_publish("stream", side, NULL, &out));
    for (int step = 0; step < STEPS; step++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (writes) {
            put_step(out, side);
            continue;
        }
        do {
            if (in)
                adios_advance_step(in, 0, 0);
            else
                in =
                    adios_read_open("stream", ADIOS_READ_METHOD_DIMES, side, ADIOS_LOCKMODE_ALL, 0);
        } while (agreed_errno(side) == (in ? err_step_notready : err_file_not_found));
        CHECK(!adios_errno && in && in->current_step == step);
        check_step(in, 0, step);
    }
    while (in && adios_advance_step(in, 0, 0) && agreed_errno(side) == err_step_notready)
        continue;
    CHECK(writes ? !cairn_publisher_close(out)
                 : adios_errno == err_end_of_stream && !adios_read_close(in));
}

/* A step is in a file once every rank has ended it, though the writer stays open. */
static void file(MPI_Comm comm)
{
    cairn_publisher *out;
    ADIOS_FILE *streamed = NULL;

    CHECK(!cairn_mpi_publish("file", comm, "keep=on", &out));
    for (int step = 0; step < STEPS / 3; step++) {
        put_step(out, comm);
        MPI_Barrier(comm);
        if (streamed)
            adios_advance_step(streamed, 0, 0);
        else
            streamed = adios_read_open("file", ADIOS_READ_METHOD_BP, comm, ADIOS_LOCKMODE_NONE, 0);
        CHECK(!adios_errno);
        check_step(streamed, 0, step);

        ADIOS_FILE *whole = adios_read_open_file("file", ADIOS_READ_METHOD_BP, comm);

        CHECK(whole && whole->last_step == step);
        check_step(whole, step / 2, step / 2);
        CHECK(!adios_read_close(whole));
    }
    CHECK(!cairn_publisher_close(out));
    check_step(streamed, 0, STEPS / 3 - 1);
    CHECK(!adios_read_close(streamed));
}

int main(int argc, char **argv)
{
    MPI_Comm side;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < WRITERS, rank, &side);
    stream(side, rank < WRITERS);
    file(MPI_COMM_WORLD);
    MPI_Comm_free(&side);
    return MPI_Finalize();
}
