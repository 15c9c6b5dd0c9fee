/* Subscribes to a simulation's atoms, computes their centro-symmetry, and watches for a crack. */
#include "../job/job.h"
#include "centro.h"
#include "picture.h"
#include "share.h"
#include "slab.h"

#include <cairn/mpi.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In spacings: the default cutoff lies between an fcc crystal's fourth and fifth shells. */
#define CUTOFF 2.15
/* In squared spacings: centro-symmetry is 1 on a stacking fault, and 3 on a free face. */
#define SURFACE_CENTRO 1.5
/* A crack has opened when the first step's free surface has grown by this share and this count. */
#define CRACK_GROWTH 0.03
#define CRACK_ATOMS 20

typedef struct analysis {
    const char *channel, *picture, *values;
    int neighbours;
    double cutoff;

    double spacing;
    uint64_t steps;
    uint64_t first_surface;
    slab first, opening, last; /* for the picture; one that has not happened has no atoms */
} analysis;

/* Takes the scale of the crystal from the first step that has two atoms. */
static bool calibrate(analysis *run, const share *rows, const cairn_step_info *step)
{
    run->spacing = typical_spacing(rows);
    if (run->spacing == 0)
        return false;
    if (run->neighbours == 0)
        run->neighbours = usual_neighbours(rows->dimension);
    if (run->cutoff == 0)
        run->cutoff = CUTOFF * run->spacing;
    job_print("Reading %zu atoms from %d ranks on %d ranks, over %s.", rows->total,
              step->publisher_ranks, job_size(), step->transport);
    job_print("Centro-symmetry pairs up the %d nearest neighbours within %.3g.\n", run->neighbours,
              run->cutoff);
    job_print("%6s %10s %16s %14s", "step", "timestep", "centro-symmetry", "surface atoms");
    return true;
}

static void append_values(const char *path, const slab *mine, bool start)
{
    FILE *out = open_output(path, start ? "w" : "a");

    if (start)
        fputs("timestep,id,centro\n", out);
    for (size_t i = 0; i < mine->count; i++)
        fprintf(out, "%" PRId64 ",%" PRId64 ",%.17g\n", mine->timestep, mine->atoms[i].id,
                mine->atoms[i].centro);
    close_output(out, path);
}

static void save_values(const analysis *run, const slab *mine)
{
    for (int turn = 0; turn < job_size(); turn++) {
        if (turn == job_rank())
            append_values(run->values, mine, run->steps == 0 && turn == 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Prints a step's line, and returns its number of atoms on a free surface. High centro-symmetry
 * alone would count a liquid too. */
static uint64_t summarise(const analysis *run, const slab *mine, uint64_t number, size_t total)
{
    double threshold = SURFACE_CENTRO * run->spacing * run->spacing, sum = 0;
    uint64_t surface = 0;

    for (size_t i = 0; i < mine->count; i++) {
        sum += mine->atoms[i].centro;
        surface += mine->atoms[i].lopsided && mine->atoms[i].centro > threshold;
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &surface, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    job_print("%6" PRIu64 " %10" PRId64 " %16.4f %14" PRIu64, number, mine->timestep,
              total ? sum / (double)total : 0, surface);
    return surface;
}

static void keep(slab *kept, const slab *mine)
{
    free(kept->atoms);
    *kept = *mine;
    kept->atoms =
        memcpy(allocate(mine->count, sizeof(atom)), mine->atoms, mine->count * sizeof(atom));
}

static void analyse(analysis *run, const share *rows, const cairn_step_info *step)
{
    if (run->steps == 0 && !calibrate(run, rows, step))
        return;
    slab mine = slab_collect(rows, run->cutoff);

    measure_centro(&mine, run->neighbours, run->cutoff);
    if (run->values)
        save_values(run, &mine);
    uint64_t surface = summarise(run, &mine, step->number, rows->total);

    if (run->steps++ == 0) {
        run->first_surface = surface;
        keep(&run->first, &mine);
    } else if (!run->opening.atoms &&
               (double)surface > (1 + CRACK_GROWTH) * (double)run->first_surface + CRACK_ATOMS) {
        job_print("The crack opens at timestep %" PRId64 ", with %" PRIu64
                  " more atoms on free surfaces.",
                  mine.timestep, surface - run->first_surface);
        keep(&run->opening, &mine);
    }
    free(run->last.atoms);
    run->last = mine;
}

/* Returns whether the simulation came to its end. If it died, what it published still counts. */
static bool follow_channel(analysis *run)
{
    cairn_subscriber *in;
    cairn_status status;

    if (cairn_mpi_subscribe(run->channel, MPI_COMM_WORLD, NULL, &in) != CAIRN_OK)
        job_fail(1, "%s", cairn_last_error());
    while ((status = cairn_next_step(in, CAIRN_WAIT)) == CAIRN_OK) {
        cairn_step_info step;
        share rows = read_share(in);

        check(cairn_inquire_step(in, &step));
        analyse(run, &rows, &step);
        share_free(&rows);
    }
    return leave_channel(in, status);
}

static void conclude(const analysis *run)
{
    panel panels[3] = {{&run->first, "first step"}};
    int count = 1;

    if (run->opening.atoms)
        panels[count++] = (panel){&run->opening, "crack opens"};
    panels[count++] = (panel){&run->last, "last step"};
    draw_picture(run->picture, panels, count, run->spacing);
    job_print("\nAnalysed %" PRIu64 " steps: %s. The picture is %s", run->steps,
              run->opening.atoms ? "the crystal cracked" : "no crack opened", run->picture);
}

static void configure(int argc, char **argv, analysis *run)
{
    const job_option options[] = {
        {"channel", "NAME", "the channel to read (default: atoms)", .text = &run->channel},
        {"picture", "FILE", "the PNG to draw (default: crack.png)", .text = &run->picture},
        {"values", "FILE", "also write each atom's value at each step, as CSV",
         .text = &run->values},
        neighbours_option(&run->neighbours),
        {"cutoff", "R", "how far to look for them (default: 2.15 times the atoms' spacing)",
         .distance = &run->cutoff},
        {0},
    };
    const job_usage usage = {
        "mpirun -n N analyse [OPTION]...",
        "Computes the centro-symmetry of the atoms on a channel, and says when a crack opens.",
        .options = options,
    };

    parse_options(argc, argv, &usage);
    require_even(run->neighbours);
}

int main(int argc, char **argv)
{
    analysis run = {.channel = "atoms", .picture = "crack.png"};

    job_start(&argc, &argv);
    configure(argc, argv, &run);
    bool complete = follow_channel(&run);

    if (run.steps == 0)
        job_fail(1, "%s had no step with two atoms in it, so there is no picture", run.channel);
    conclude(&run);
    free(run.first.atoms);
    free(run.opening.atoms);
    free(run.last.atoms);
    job_exit(complete ? 0 : 1);
}
