/* Counts the values of a channel's arrays in bins, in parallel, and publishes the counts. */
#include "../job/job.h"
#include "../job/options.h"
#include "../job/stage.h"

#include <cairn/arrays.h>
#include <cairn/mpi.h>
#include <cairn/wants.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BINS = 4096
};

/* An array of doubles, or one field of an array of records. */
typedef struct quantity {
    const char *name;
    char *array;
    cairn_type *field; /* a record of that field alone, which is then all that travels */
} quantity;

typedef struct analysis {
    int bins, count;
    quantity *quantities;
} analysis;

typedef struct histogram {
    double range[2];
    int64_t counts[MAX_BINS];
} histogram;

static quantity name_quantity(const char *name)
{
    int length = (int)strcspn(name, ".");
    quantity one = {name, format_text("%.*s", length, name), NULL};

    if (name[length])
        check(cairn_type_create("field", sizeof(double),
                                &(cairn_field){name + length + 1, .kind = CAIRN_FLOAT64}, 1,
                                &one.field));
    return one;
}

/* Reads this rank's even share of the first dimension, and all of the others. */
static double *read_share(cairn_subscriber *in, const quantity *one, size_t *elements)
{
    size_t start[CAIRN_MAX_DIMS] = {0}, count[CAIRN_MAX_DIMS];
    size_t rank = (size_t)job_rank(), ranks = (size_t)job_size();
    cairn_variable array;

    check(cairn_inquire(in, one->array, &array));
    if (array.form != CAIRN_GLOBAL_ARRAY || array.ndims == 0)
        job_abort("%s is no global array", one->array);
    start[0] = array.shape[0] * rank / ranks;
    *elements = count[0] = array.shape[0] * (rank + 1) / ranks - start[0];
    for (size_t d = 1; d < array.ndims; d++)
        *elements *= count[d] = array.shape[d];

    double *values = allocate(*elements, sizeof *values);
    const cairn_selection share = {one->field ? 0 : CAIRN_FLOAT64, one->field, array.ndims,
                                   .start = start, .count = count};

    check(cairn_get_selection(in, one->array, &share, values));
    return values;
}

/* The bins divide the range evenly, from the least value to the greatest. Values that are not
 * finite are left out. */
static void count_values(const double *values, size_t count, int bins, histogram *result)
{
    double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            low = fmin(low, values[i]);
            high = fmax(high, values[i]);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &low, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &high, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    *result = low <= high ? (histogram){.range = {low, high}} : (histogram){0};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            result->counts[(int)fmin((values[i] - low) / (high - low) * bins, bins - 1)]++;
    MPI_Allreduce(MPI_IN_PLACE, result->counts, bins, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
}

static void report(cairn_publisher *out, int64_t timestep, const char *name,
                   const histogram *result, size_t bins)
{
    char *counts = format_text("counts/%s", name), *range = format_text("range/%s", name);

    check(cairn_put(out, counts, CAIRN_INT64, 1, &bins, NULL, NULL, result->counts));
    check(cairn_put(out, range, CAIRN_FLOAT64, 1, (size_t[]){2}, NULL, NULL, result->range));
    free(counts);
    free(range);

    printf("%" PRId64 " %s from %.3g to %.3g:", timestep, name, result->range[0], result->range[1]);
    for (size_t bin = 0; bin < bins; bin++)
        printf(" %" PRId64, result->counts[bin]);
    putchar('\n');
    fflush(stdout);
}

static void count_step(cairn_subscriber *in, cairn_publisher *out, void *arg)
{
    const analysis *run = arg;
    int64_t timestep;

    check(cairn_get_value(in, "timestep", CAIRN_INT64, &timestep));
    check(cairn_begin_step(out, CAIRN_WAIT));
    check(cairn_put_value(out, "timestep", CAIRN_INT64, &timestep));
    for (const quantity *one = run->quantities; one < run->quantities + run->count; one++) {
        histogram result;
        size_t count;
        double *values = read_share(in, one, &count);

        count_values(values, count, run->bins, &result);
        if (job_rank() == 0)
            report(out, timestep, one->name, &result, (size_t)run->bins);
        free(values);
    }
    check(cairn_end_step(out));
}

/* It names what it wants, so the publisher need not even work out the rest. */
static cairn_subscriber *subscribe(const char *channel, const analysis *run)
{
    size_t count = (size_t)run->count;
    cairn_want *wants = allocate(count + 1, sizeof *wants);
    cairn_subscriber *in;

    for (size_t i = 0; i < count; i++)
        wants[i].name = run->quantities[i].array;
    wants[count].name = "timestep";
    check(cairn_mpi_subscribe_to(channel, MPI_COMM_WORLD, wants, count + 1, NULL, &in));
    free(wants);
    return in;
}

int main(int argc, char **argv)
{
    const char *from = "grid", *to = "histograms";
    analysis run = {.bins = 40};
    const job_option options[] = {
        {"from", "NAME", "the channel to read (default: grid)", .text = &from},
        {"to", "NAME", "the channel to publish on (default: histograms)", .text = &to},
        {"bins", "N", "in each histogram (default: 40)", .count = &run.bins, .most = MAX_BINS},
        {0},
    };
    const job_usage usage = {
        "mpirun -n N histogram [OPTION]... ARRAY[.FIELD]...",
        "Prints and publishes histograms of arrays of doubles, or of fields of records.",
        "an array",
        options,
    };

    job_start(&argc, &argv);
    int first = parse_options(argc, argv, &usage);

    run.count = argc - first;
    run.quantities = allocate((size_t)run.count, sizeof(quantity));
    for (int i = 0; i < run.count; i++)
        run.quantities[i] = name_quantity(argv[first + i]);
    int status = run_stage(subscribe(from, &run), to, count_step, &run);

    for (int i = 0; i < run.count; i++) {
        free(run.quantities[i].array);
        cairn_type_release(run.quantities[i].field);
    }
    free(run.quantities);
    job_exit(status);
}
