/* A particle code that offers its grid often and its ions seldom, and outputs only what is wanted.
 */
#include "../job/job.h"
#include "../job/options.h"
#include "sector.h"

#include <cairn/arrays.h>
#include <cairn/fields.h>
#include <cairn/mpi.h>
#include <cairn/wants.h>

static const cairn_field ion_fields[] = {
    CAIRN_FIELD(ion, id),     CAIRN_FIELD(ion, radius), CAIRN_FIELD(ion, theta),
    CAIRN_FIELD(ion, zeta),   CAIRN_FIELD(ion, speed),  CAIRN_FIELD(ion, mu),
    CAIRN_FIELD(ion, weight),
};

typedef struct simulation {
    int ions, steps, grid_every, particles_every, await;
    sector mine;
    cairn_publisher *grid, *particles;
    cairn_type *ion_type;
    int moments_put[MOMENTS], ions_put;
} simulation;

/* Ranks may hear of a subscriber in different steps, and all must do the same. */
static bool is_wanted(cairn_publisher *out, const char *name)
{
    bool wanted = cairn_is_wanted(out, name, 0, NULL, NULL);

    MPI_Allreduce(MPI_IN_PLACE, &wanted, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
    return wanted;
}

static void output_grid(simulation *sim, int64_t timestep)
{
    sector *mine = &sim->mine;
    const cairn_array without_ghosts = {
        .kind = CAIRN_FLOAT64,
        .ndims = 3,
        .shape = (size_t[]){PLANES, RINGS, POINTS},
        .start = (size_t[]){mine->first_plane, 0, 0},
        .count = (size_t[]){mine->planes, RINGS, POINTS},
        .memory.shape = (size_t[]){mine->planes + 1, RINGS, POINTS + 1},
    };

    check(cairn_begin_step(sim->grid, CAIRN_WAIT));
    check(cairn_put_value(sim->grid, "timestep", CAIRN_INT64, &timestep));
    for (moment kind = 0; kind < MOMENTS; kind++) {
        if (!is_wanted(sim->grid, moment_names[kind]))
            continue;
        sector_deposit(mine, kind);
        check(cairn_put_array(sim->grid, moment_names[kind], &without_ghosts, mine->grid));
        sim->moments_put[kind]++;
    }
    check(cairn_end_step(sim->grid));
}

static void output_particles(simulation *sim, int64_t timestep)
{
    const cairn_array joined = {
        .type = sim->ion_type, .ndims = 1, .count = &sim->mine.count, .joined = true};

    check(cairn_begin_step(sim->particles, CAIRN_WAIT));
    check(cairn_put_value(sim->particles, "timestep", CAIRN_INT64, &timestep));
    if (is_wanted(sim->particles, "ions")) {
        check(cairn_put_array(sim->particles, "ions", &joined, sim->mine.ions));
        sim->ions_put++;
    }
    check(cairn_end_step(sim->particles));
}

static cairn_publisher *open_channel(const char *name)
{
    cairn_publisher *out;

    if (cairn_mpi_publish(name, MPI_COMM_WORLD, "unwatched=discard", &out) != CAIRN_OK)
        job_fail(1, "%s", cairn_last_error());
    return out;
}

static void simulate(simulation *sim)
{
    check(cairn_await_subscribers(sim->grid, (size_t)sim->await, CAIRN_WAIT));
    check(cairn_await_subscribers(sim->particles, (size_t)sim->await, CAIRN_WAIT));
    for (int64_t timestep = 1; timestep <= sim->steps; timestep++) {
        sector_push(&sim->mine, timestep - 1);
        if (timestep % sim->grid_every == 0)
            output_grid(sim, timestep);
        if (timestep % sim->particles_every == 0)
            output_particles(sim, timestep);
    }
}

static void configure(int argc, char **argv, simulation *sim)
{
    const job_option options[] = {
        {"ions", "N", "how many to push (default: 20000)", .count = &sim->ions},
        {"steps", "N", "for how many timesteps (default: 160)", .count = &sim->steps},
        {"grid-every", "N", "timesteps between outputs of the grid (default: 10)",
         .count = &sim->grid_every},
        {"ions-every", "N", "and of the ions (default: 40)", .count = &sim->particles_every},
        {"await", "N", "start when each channel has this many subscribers", .count = &sim->await},
        {0},
    };
    const job_usage usage = {
        "mpirun -n M push [OPTION]...",
        "Pushes ions round a torus, and publishes the channels grid and particles.",
        .options = options};

    parse_options(argc, argv, &usage);
}

int main(int argc, char **argv)
{
    simulation sim = {.ions = 20000, .steps = 160, .grid_every = 10, .particles_every = 40};

    job_start(&argc, &argv);
    configure(argc, argv, &sim);
    sim.mine = sector_load(sim.ions);
    check(CAIRN_TYPE_CREATE(ion, ion_fields, &sim.ion_type));
    sim.grid = open_channel("grid");
    sim.particles = open_channel("particles");

    simulate(&sim);

    check(cairn_publisher_close(sim.grid));
    check(cairn_publisher_close(sim.particles));
    for (moment kind = 0; kind < MOMENTS; kind++)
        job_print("%s was wanted %d times", moment_names[kind], sim.moments_put[kind]);
    job_print("ions was wanted %d times", sim.ions_put);
    cairn_type_release(sim.ion_type);
    sector_free(&sim.mine);
    job_exit(0);
}
