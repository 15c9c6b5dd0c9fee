/* usage: recount IONS STEPS EVERY BINS QUANTITY...
 *
 * For the tests: prints what `push` and `histogram` should, from one process with no ghost plane,
 * no MPI and no channel. A quantity is a moment, ions.radius or ions.weight. */
#include "torus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CELLS = PLANES * RINGS * POINTS,
    MAX_IONS = 20000
};

static ion ions[MAX_IONS];
static double values[MAX_IONS];

static size_t list_cells(size_t count, moment kind)
{
    memset(values, 0, sizeof values);
    for (size_t i = 0; i < count; i++) {
        plane between[2] = {0};

        deposit_ion(&ions[i], kind, between);
        for (int side = 0; side < 2; side++) {
            double *cells = &values[(plane_of(&ions[i]) + side) % PLANES * RINGS * POINTS];

            for (int ring = 0; ring < RINGS; ring++)
                for (int point = 0; point <= POINTS; point++)
                    cells[ring * POINTS + point % POINTS] += between[side][ring][point];
        }
    }
    return CELLS;
}

static size_t list_values(size_t count, const char *name)
{
    for (moment kind = 0; kind < MOMENTS; kind++)
        if (strcmp(name, moment_names[kind]) == 0)
            return list_cells(count, kind);
    for (size_t i = 0; i < count; i++)
        values[i] = strcmp(name, "ions.radius") == 0 ? ions[i].radius : ions[i].weight;
    return count;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_histogram(size_t count, long bins)
{
    qsort(values, count, sizeof *values, compare_values);
    double low = values[0], high = values[count - 1];
    size_t at = 0;

    printf("from %.3g to %.3g:", low, high);
    for (long bin = 1; bin <= bins; bin++) {
        size_t first = at;

        while (at < count &&
               (bin == bins || values[at] < low + (high - low) * (double)bin / (double)bins))
            at++;
        printf(" %zu", at - first);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    long steps = strtol(argv[2], NULL, 10), every = strtol(argv[3], NULL, 10);

    if (count == 0 || count > MAX_IONS || every < 1)
        return 2;
    for (size_t i = 0; i < count; i++)
        ions[i] = load_ion((int64_t)i);
    for (long timestep = 1; timestep <= steps; timestep++) {
        for (size_t i = 0; i < count; i++)
            push_ion(&ions[i], timestep - 1);
        for (int name = 5; name < argc && timestep % every == 0; name++) {
            printf("%ld %s ", timestep, argv[name]);
            print_histogram(list_values(count, argv[name]), strtol(argv[4], NULL, 10));
        }
    }
    return 0;
}
