/* CSym compares each step's bonds with the first step's, and stops when the crystal deforms. */
#include "../job/job.h"
#include "../lammps/centro.h"
#include "adjacency.h"

#include <inttypes.h>

/* In squared cutoffs: half the centro-symmetry of an atom on a stacking fault. */
#define DISORDER 0.34

enum {
    DEFORMED = 0,
    FAILED = 1,
    INTACT = 3
};

typedef struct watch {
    int neighbours, threshold;
    FILE *values;
    adjacency initial;
} watch;

static bool has_lost_a_bond(vertex then, vertex now)
{
    size_t at = 0;

    for (size_t i = 0; i < then.degree; i++) {
        while (at < now.degree && now.around[at].id < then.around[i].id)
            at++;
        if (at == now.degree || now.around[at++].id != then.around[i].id)
            return true;
    }
    return false;
}

/* An atom that has changed its neighbours, but is in a perfect crystal again, does not count. */
static size_t count_deformed(const watch *run, const structure *step)
{
    int neighbours = run->neighbours ? run->neighbours : usual_neighbours(step->dimension);
    size_t deformed = 0;

    for (size_t i = 0; i < step->atoms; i++) {
        vertex now = find_vertex(step->graph, step->id[i]);
        double centro = centro_symmetry(now.around, now.degree, neighbours);
        bool disordered =
            now.degree < (size_t)neighbours || centro > DISORDER * step->cutoff * step->cutoff;

        deformed += disordered && has_lost_a_bond(find_vertex(&run->initial, now.id), now);
        if (run->values)
            fprintf(run->values, "%" PRId64 ",%" PRId64 ",%.17g\n", step->timestep, now.id, centro);
    }
    return deformed;
}

static void start_watch(watch *run, cairn_subscriber *in, const structure *first)
{
    cairn_step_info step;

    check(cairn_inquire_step(in, &step));
    if (step.number > 0)
        job_fail(FAILED, "the initial bonds are gone: run %s goes on from step %" PRIu64, step.run,
                 step.number);
    run->initial = copy_adjacency(first->graph);
    job_print("%8s %8s", "timestep", "deformed");
}

static int watch_channel(watch *run, const char *channel)
{
    cairn_subscriber *in = subscribe_to_bonds(channel);
    cairn_status status;

    while ((status = cairn_next_step(in, CAIRN_WAIT)) == CAIRN_OK) {
        structure step = read_structure(in);

        if (!run->initial.vertices)
            start_watch(run, in, &step);
        size_t deformed = count_deformed(run, &step);

        job_print("%8" PRId64 " %8zu", step.timestep, deformed);
        if (deformed >= (size_t)run->threshold) {
            job_print("The crystal deforms at timestep %" PRId64 ".", step.timestep);
            /* This step is not finished, so it stays in the channel for CNA. */
            check(cairn_subscriber_close(in));
            return DEFORMED;
        }
    }
    if (!leave_channel(in, status))
        return FAILED;
    job_print("The crystal did not deform.");
    return INTACT;
}

int main(int argc, char **argv)
{
    const char *from = "bonds", *values = NULL;
    watch run = {.threshold = 50};
    const job_option options[] = {
        {"from", "NAME", "the channel of bonds (default: bonds)", .text = &from},
        {"threshold", "N", "stop when this many atoms are deformed (default: 50)",
         .count = &run.threshold},
        {"values", "FILE", "write each atom's centro-symmetry at each step, as CSV",
         .text = &values},
        neighbours_option(&run.neighbours),
        {0},
    };
    const job_usage usage = {
        "csym [OPTION]...",
        "Exits with status 0 as soon as a crystal deforms, or with 3 if it never does.",
        .options = options};

    parse_options(argc, argv, &usage);
    require_even(run.neighbours);
    if (values)
        fputs("timestep,id,centro\n", run.values = open_output(values, "w"));
    int status = watch_channel(&run, from);

    if (values)
        close_output(run.values, values);
    free_adjacency(&run.initial);
    return status;
}
