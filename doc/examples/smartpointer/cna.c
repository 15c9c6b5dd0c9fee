/* CNA takes over Bonds's channel from CSym, and says which structures the deformed crystal has. */
#include "../job/job.h"
#include "../job/options.h"
#include "adjacency.h"
#include "pattern.h"

#include <inttypes.h>

static void take_census(const structure *step, FILE *values)
{
    size_t atoms[OTHER + 1] = {0};

    for (size_t i = 0; i < step->atoms; i++) {
        vertex one = find_vertex(step->graph, step->id[i]);
        pattern found = classify(one.around, one.degree, step->cutoff);

        atoms[found]++;
        if (values)
            fprintf(values, "%" PRId64 ",%" PRId64 ",%d\n", step->timestep, one.id, (int)found);
    }
    job_print("%8" PRId64 " %8zu %8zu %8zu %12zu %8zu", step->timestep, atoms[FCC], atoms[HCP],
              atoms[BCC], atoms[ICOSAHEDRAL], atoms[OTHER]);
}

static bool classify_channel(const char *channel, FILE *values)
{
    cairn_subscriber *in = subscribe_to_bonds(channel);
    cairn_status status;

    job_print("%8s %8s %8s %8s %12s %8s", "timestep", "fcc", "hcp", "bcc", "icosahedral", "other");
    while ((status = cairn_next_step(in, CAIRN_WAIT)) == CAIRN_OK) {
        structure step = read_structure(in);

        take_census(&step, values);
    }
    return leave_channel(in, status);
}

int main(int argc, char **argv)
{
    const char *from = "bonds", *path = NULL;
    const job_option options[] = {
        {"from", "NAME", "the channel of bonds (default: bonds)", .text = &from},
        {"values", "FILE", "write each atom's structure at each step, as CSV", .text = &path},
        {0},
    };
    const job_usage usage = {"cna [OPTION]...",
                             "Counts the atoms in each crystal structure, by their bonds.",
                             .options = options};
    FILE *values = NULL;

    parse_options(argc, argv, &usage);
    if (path)
        fputs("timestep,id,structure\n", values = open_output(path, "w"));
    bool complete = classify_channel(from, values);

    if (path)
        close_output(values, path);
    return complete ? 0 : 1;
}
