/* Runs a LAMMPS input script, unchanged, and publishes its atoms on a channel as they move. */
#define LAMMPS_LIB_MPI

#include "../job/job.h"
#include "../job/options.h"
#include "script.h"

#include <cairn/mpi.h>

#include <inttypes.h>
#include <lammps/library.h>
#include <stdlib.h>
#include <string.h>

#ifdef LAMMPS_BIGBIG
typedef int64_t atom_id;
#define ATOM_ID_KIND CAIRN_INT64
#else
typedef int32_t atom_id;
#define ATOM_ID_KIND CAIRN_INT32
#endif

typedef struct simulation {
    void *lammps;
    cairn_publisher *publisher;
    int every;
    int64_t last_timestep; /* published, or -1 if the count of timesteps has restarted since */
    uint64_t published;
} simulation;

/* One rank's atoms, which are rows `first` to `first + count` of the whole system's. */
typedef struct snapshot {
    int64_t timestep;
    int32_t dimension;
    int32_t periodic[3];
    double box[3][3]; /* the low corner, the high corner, and the tilts xy, xz and yz */
    size_t total, first, count;
    const atom_id *id;
    const int32_t *type;
    const double *position;
} snapshot;

static void publish(cairn_publisher *out, const snapshot *atoms)
{
    const size_t shape[] = {atoms->total, 3};
    const size_t start[] = {atoms->first, 0};
    const size_t count[] = {atoms->count, 3};

    check(cairn_begin_step(out, CAIRN_WAIT));
    check(cairn_put(out, "id", ATOM_ID_KIND, 1, shape, start, count, atoms->id));
    check(cairn_put(out, "type", CAIRN_INT32, 1, shape, start, count, atoms->type));
    check(cairn_put(out, "position", CAIRN_FLOAT64, 2, shape, start, count, atoms->position));
    if (job_rank() == 0) {
        check(cairn_put_value(out, "timestep", CAIRN_INT64, &atoms->timestep));
        check(cairn_put_value(out, "dimension", CAIRN_INT32, &atoms->dimension));
        check(cairn_put(out, "box", CAIRN_FLOAT64, 2, (size_t[]){3, 3}, NULL, NULL, atoms->box));
        check(
            cairn_put(out, "periodic", CAIRN_INT32, 1, (size_t[]){3}, NULL, NULL, atoms->periodic));
    }
    check(cairn_end_step(out));
}

static void describe_box(void *lammps, snapshot *atoms)
{
    static const char *const tilts[] = {"xy", "xz", "yz"};
    const double *low = lammps_extract_global(lammps, "boxlo");
    const double *high = lammps_extract_global(lammps, "boxhi");
    const int *periodic = lammps_extract_global(lammps, "periodicity");
    bool triclinic = lammps_extract_setting(lammps, "triclinic");

    atoms->dimension = lammps_extract_setting(lammps, "dimension");
    for (int d = 0; d < 3; d++) {
        atoms->box[0][d] = low[d];
        atoms->box[1][d] = high[d];
        atoms->box[2][d] = triclinic ? *(double *)lammps_extract_global(lammps, tilts[d]) : 0;
        atoms->periodic[d] = periodic[d] && d < atoms->dimension;
    }
}

static void number_rows(snapshot *atoms)
{
    uint64_t count = atoms->count, end, total;

    MPI_Scan(&count, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&count, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    atoms->first = end - count;
    atoms->total = total;
}

/* LAMMPS calls this for an external force, and gets none. */
static void on_timestep(void *arg, int64_t timestep, int count, atom_id *id, double **position,
                        double **force)
{
    simulation *sim = arg;
    snapshot atoms = {.timestep = timestep, .count = (size_t)count};

    if (count > 0) {
        memset(force[0], 0, 3 * sizeof(double) * atoms.count);
        atoms.id = id;
        atoms.type = lammps_extract_atom(sim->lammps, "type");
        atoms.position = position[0];
    }
    /* A run starts on the timestep that the one before it ended on. */
    if (timestep == sim->last_timestep)
        return;
    describe_box(sim->lammps, &atoms);
    number_rows(&atoms);
    publish(sim->publisher, &atoms);
    sim->last_timestep = timestep;
    sim->published++;
}

/* The fix exists only during a run, so no other command of the script can be affected by it. */
static void run_and_publish(simulation *sim, const char *command)
{
    char *fix = format_text("fix cairn all external pf/callback %d %d", sim->every, sim->every);

    if (lammps_extract_global(sim->lammps, "respa_levels"))
        job_warn("run_style respa calls no external fix as it steps, so only the start of this "
                 "run can be published");
    script_command(sim->lammps, fix);
    script_command(sim->lammps, "fix_modify cairn energy no virial no");
    lammps_set_fix_external_callback(sim->lammps, "cairn", on_timestep, sim);
    script_command(sim->lammps, command);
    script_command(sim->lammps, "unfix cairn");
    free(fix);
}

static void on_command(const char *name, const char *command, void *arg)
{
    simulation *sim = arg;

    if (strcmp(name, "clear") == 0 || strcmp(name, "reset_timestep") == 0)
        sim->last_timestep = -1;
    if (strcmp(name, "run") == 0 && lammps_extract_setting(sim->lammps, "box_exist"))
        run_and_publish(sim, command);
    else
        script_command(sim->lammps, command);
}

int main(int argc, char **argv)
{
    simulation sim = {.every = 100, .last_timestep = -1};
    const char *channel = "atoms";
    const job_option options[] = {
        {"channel", "NAME", "the channel to publish on (default: atoms)", .text = &channel},
        {"every", "N", "publish the timesteps that are multiples of N (default: 100)",
         .count = &sim.every},
        {0},
    };
    const job_usage usage = {
        "mpirun -n M simulate [OPTION]... SCRIPT [LAMMPS OPTION]...",
        "Runs a LAMMPS input script, and publishes its atoms while its run commands execute.",
        "a LAMMPS input script",
        options,
    };

    job_start(&argc, &argv);
    int first = parse_options(argc, argv, &usage);
    script *input = script_open(argv[first]);

    /* LAMMPS skips its first argument, the script's name, and takes the rest as `lmp` does. */
    sim.lammps = lammps_open(argc - first, argv + first, MPI_COMM_WORLD, NULL);
    if (!sim.lammps)
        job_abort("LAMMPS did not start");
    if (lammps_extract_setting(sim.lammps, "world_size") != job_size())
        job_fail(2, "-partition makes several systems, and a channel carries one");

    if (cairn_mpi_publish(channel, MPI_COMM_WORLD, NULL, &sim.publisher) != CAIRN_OK)
        job_fail(1, "%s", cairn_last_error());
    int status = script_run(input, sim.lammps, on_command, &sim);
    check(cairn_publisher_close(sim.publisher));

    if (sim.published == 0)
        job_warn("nothing was published: no run command reached a multiple of %d timesteps",
                 sim.every);
    else
        job_print("Published %" PRIu64 " steps on %s.", sim.published, channel);
    script_close(input);
    lammps_close(sim.lammps);
    job_exit(status);
}
