/* Helper gathers a simulation's atoms on a few ranks, and passes on those that are of interest. */
#include "../job/job.h"
#include "../job/options.h"
#include "../job/stage.h"
#include "../lammps/share.h"

#include <cairn/arrays.h>
#include <cairn/mpi.h>

#include <stdlib.h>
#include <string.h>

static void drop_type(cairn_subscriber *in, share *rows, int dropped)
{
    int32_t *type = allocate(rows->count, sizeof *type);
    size_t kept = 0;

    check(cairn_get(in, "type", CAIRN_INT32, 1, &rows->first, &rows->count, type));
    for (size_t i = 0; i < rows->count; i++) {
        if (type[i] == dropped)
            continue;
        rows->id[kept] = rows->id[i];
        memmove(rows->position[kept++], rows->position[i], sizeof *rows->position);
    }
    rows->count = kept;
    free(type);
}

/* The arrays are joined, so no rank needs to know how many atoms the others have kept. */
static void publish(cairn_publisher *out, const share *rows)
{
    const size_t count[] = {rows->count, 3}, three[] = {3, 3};
    const cairn_array ids = {CAIRN_INT64, .ndims = 1, .count = count, .joined = true};
    const cairn_array positions = {CAIRN_FLOAT64, .ndims = 2, .count = count, .joined = true};

    check(cairn_begin_step(out, CAIRN_WAIT));
    check(cairn_put_array(out, "id", &ids, rows->id));
    check(cairn_put_array(out, "position", &positions, rows->position));
    if (job_rank() == 0) {
        check(cairn_put(out, "box", CAIRN_FLOAT64, 2, three, NULL, NULL, rows->box));
        check(cairn_put(out, "periodic", CAIRN_INT32, 1, three, NULL, NULL, rows->periodic));
        check(cairn_put_value(out, "timestep", CAIRN_INT64, &rows->timestep));
        check(cairn_put_value(out, "dimension", CAIRN_INT32, &rows->dimension));
    }
    check(cairn_end_step(out));
}

static void filter_step(cairn_subscriber *in, cairn_publisher *out, void *arg)
{
    const int *dropped = arg;
    share rows = read_share(in);

    if (*dropped)
        drop_type(in, &rows, *dropped);
    publish(out, &rows);
    share_free(&rows);
}

int main(int argc, char **argv)
{
    const char *from = "atoms", *to = "crystal";
    int dropped = 0;
    const job_option options[] = {
        {"from", "NAME", "the simulation's channel (default: atoms)", .text = &from},
        {"to", "NAME", "the channel to publish on (default: crystal)", .text = &to},
        {"drop", "TYPE", "leave out the atoms of this type", .count = &dropped},
        {0},
    };
    const job_usage usage = {"mpirun -n N helper [OPTION]...",
                             "Aggregates and filters the atoms on a channel.", .options = options};
    cairn_subscriber *in;

    job_start(&argc, &argv);
    parse_options(argc, argv, &usage);
    check(cairn_mpi_subscribe(from, MPI_COMM_WORLD, NULL, &in));
    job_exit(run_stage(in, to, filter_step, &dropped));
}
