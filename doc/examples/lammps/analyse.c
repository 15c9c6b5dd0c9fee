/* Subscribes to a simulation's atoms, computes their centro-symmetry, and watches for a crack. */
#include "centro.h"
#include "job.h"
#include "picture.h"
#include "slab.h"

#include <cairn/mpi.h>

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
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

static const char usage[] =
    "usage: mpirun -n N analyse [OPTION]...\n"
    "\n"
    "Computes the centro-symmetry of the atoms on a channel, and says when a crack opens.\n"
    "\n"
    "  --channel NAME  the channel to read (default: atoms)\n"
    "  --picture FILE  the PNG to draw (default: crack.png)\n"
    "  --values FILE   also write each atom's value at each step, as CSV\n"
    "  --neighbours N  how many to pair up (default: 12, for fcc, or 6 in 2-D; bcc has 8)\n"
    "  --cutoff R      how far to look for them (default: 2.15 times the atoms' spacing)";

typedef struct analysis {
    const char *channel, *picture, *values;
    int neighbours;
    double cutoff;

    double spacing;
    uint64_t steps;
    uint64_t first_surface;
    slab first, opening, last; /* for the picture; one that has not happened has no atoms */
} analysis;

/* A LAMMPS that is built for very large systems has wider ids than the usual one. */
static void read_ids(cairn_subscriber *in, cairn_kind kind, share *rows)
{
    if (kind == CAIRN_INT64) {
        check(cairn_get(in, "id", CAIRN_INT64, 1, &rows->first, &rows->count, rows->id));
        return;
    }
    int32_t *narrow = allocate(rows->count, sizeof *narrow);

    check(cairn_get(in, "id", CAIRN_INT32, 1, &rows->first, &rows->count, narrow));
    for (size_t i = 0; i < rows->count; i++)
        rows->id[i] = narrow[i];
    free(narrow);
}

/* Reads this rank's even share of the atoms, however the simulation's ranks had divided them. */
static share read_share(cairn_subscriber *in)
{
    size_t rank = (size_t)job_rank(), ranks = (size_t)job_size();
    cairn_variable ids;
    share rows;

    check(cairn_inquire(in, "id", &ids));
    rows.total = ids.form == CAIRN_GLOBAL_ARRAY && ids.ndims > 0 ? ids.shape[0] : 0;
    rows.first = rows.total * rank / ranks;
    rows.count = rows.total * (rank + 1) / ranks - rows.first;
    rows.id = allocate(rows.count, sizeof *rows.id);
    rows.position = allocate(rows.count, sizeof *rows.position);

    const size_t start[] = {rows.first, 0}, count[] = {rows.count, 3};
    const size_t origin[] = {0, 0}, three[] = {3, 3};

    read_ids(in, ids.kind, &rows);
    check(cairn_get(in, "position", CAIRN_FLOAT64, 2, start, count, rows.position));
    check(cairn_get(in, "box", CAIRN_FLOAT64, 2, origin, three, rows.box));
    check(cairn_get(in, "periodic", CAIRN_INT32, 1, origin, three, rows.periodic));
    check(cairn_get_value(in, "timestep", CAIRN_INT64, &rows.timestep));
    check(cairn_get_value(in, "dimension", CAIRN_INT32, &rows.dimension));
    return rows;
}

/* Takes the scale of the crystal from the first step that has two atoms. */
static bool calibrate(analysis *run, const share *rows, const cairn_step_info *step)
{
    run->spacing = typical_spacing(rows);
    if (run->spacing == 0)
        return false;
    if (run->neighbours == 0)
        run->neighbours = rows->dimension == 2 ? 6 : 12;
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
    FILE *out = fopen(path, start ? "w" : "a");

    if (!out)
        job_abort("cannot write %s: %s", path, strerror(errno));
    if (start)
        fputs("timestep,id,centro\n", out);
    for (size_t i = 0; i < mine->count; i++)
        fprintf(out, "%" PRId64 ",%" PRId64 ",%.17g\n", mine->timestep, mine->atoms[i].id,
                mine->atoms[i].centro);
    if (ferror(out) || fclose(out) != 0)
        job_abort("cannot write %s: %s", path, strerror(errno));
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
        free(rows.id);
        free(rows.position);
    }
    if (status == CAIRN_PEER_LOST)
        job_warn("%s", cairn_last_error());
    else if (status != CAIRN_END)
        check(status);
    return cairn_subscriber_close(in) == CAIRN_OK && status == CAIRN_END;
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

static double parse_cutoff(const char *text)
{
    char *end;
    double cutoff = strtod(text, &end);

    if (*end || !isfinite(cutoff) || cutoff <= 0)
        job_fail(2, "--cutoff takes a distance above 0, not \"%s\"", text);
    return cutoff;
}

static void parse_options(int argc, char **argv, analysis *run)
{
    static const struct option options[] = {{"channel", required_argument, NULL, 'c'},
                                            {"picture", required_argument, NULL, 'p'},
                                            {"values", required_argument, NULL, 'v'},
                                            {"neighbours", required_argument, NULL, 'n'},
                                            {"cutoff", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            run->channel = optarg;
            break;
        case 'p':
            run->picture = optarg;
            break;
        case 'v':
            run->values = optarg;
            break;
        case 'n':
            run->neighbours = parse_count("--neighbours", optarg, MAX_NEIGHBOURS);
            break;
        case 'r':
            run->cutoff = parse_cutoff(optarg);
            break;
        case 'h':
            job_print("%s", usage);
            job_exit(0);
        default:
            job_fail(2, "--help lists the options");
        }
    }
    if (optind < argc)
        job_fail(2, "\"%s\" is no option; --help lists them", argv[optind]);
    if (run->neighbours % 2)
        job_fail(2, "neighbours are paired up, so --neighbours must be even");
}

int main(int argc, char **argv)
{
    analysis run = {.channel = "atoms", .picture = "crack.png"};

    job_start(&argc, &argv);
    parse_options(argc, argv, &run);
    bool complete = follow_channel(&run);

    if (run.steps == 0)
        job_fail(1, "%s had no step with two atoms in it, so there is no picture", run.channel);
    conclude(&run);
    free(run.first.atoms);
    free(run.opening.atoms);
    free(run.last.atoms);
    job_exit(complete ? 0 : 1);
}
