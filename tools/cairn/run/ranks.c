#include "ranks.h"

#include "../command.h"

#include <stdbool.h>
#include <stdlib.h>

/* A launcher may be started by one that is further down, and pass on its variables. A batch script
 * has SLURM_PROCID and SLURM_NTASKS too, but only a step that srun started has a size of its own.
 */
static const struct {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMIX_RANK", "PMIX_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static bool read_number(const char *variable, long *number)
{
    const char *text = getenv(variable);
    char *end;

    if (!text)
        return false;
    *number = strtol(text, &end, 10);
    return end > text && *end == '\0' && *number >= 0;
}

/* In "mpirun -n 8 simulate : -n 2 cairn run", only the last two ranks share the nodes. */
static job_place among_own_program(job_place place)
{
    const char *sizes = getenv("OMPI_APP_CTX_NUM_PROCS");
    long rank = place.rank;

    for (char *end; sizes; sizes = end) {
        long size = strtol(sizes, &end, 10);

        if (size <= 0)
            break;
        if (rank < size)
            return (job_place){rank, size};
        rank -= size;
    }
    return place;
}

job_place find_place_in_job(void)
{
    job_place place;

    for (size_t i = 0; i < COUNT(launchers); i++) {
        if (!read_number(launchers[i].rank, &place.rank) ||
            !read_number(launchers[i].size, &place.size) || place.rank >= place.size)
            continue;
        /* The shell that "srun --pty" gives is one task of a step whose others do not follow it. */
        if (i == COUNT(launchers) - 1 && getenv("SLURM_PTY_PORT"))
            break;
        return i == 0 ? among_own_program(place) : place;
    }
    /* With a rank and no size, rank 0 runs every node. */
    return (job_place){read_number("PMIX_RANK", &place.rank) ? place.rank : 0, 1};
}
