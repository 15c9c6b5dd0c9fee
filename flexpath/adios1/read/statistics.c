/* Statistics. A channel carries none, so they are worked out from the data when asked for. */
#include "flexpath/adios1/read/file.h"

#include <math.h>

#define REAL_KINDS(X)                                                                              \
    X(CAIRN_INT8, int8_t)                                                                          \
    X(CAIRN_INT16, int16_t)                                                                        \
    X(CAIRN_INT32, int32_t)                                                                        \
    X(CAIRN_INT64, int64_t)                                                                        \
    X(CAIRN_UINT8, uint8_t)                                                                        \
    X(CAIRN_UINT16, uint16_t)                                                                      \
    X(CAIRN_UINT32, uint32_t)                                                                      \
    X(CAIRN_UINT64, uint64_t)                                                                      \
    X(CAIRN_FLOAT32, float)                                                                        \
    X(CAIRN_FLOAT64, double)                                                                       \
    X(CAIRN_LONG_DOUBLE, long double)

enum {
    COMPLEX_PARTS = 3 /* the magnitude, the real part and the imaginary part */
};

/* A long double holds any 64-bit integer exactly. */
typedef struct tally {
    size_t count;
    long double min, max, mean;
    long double spread; /* the sum of the squares of the distances from the mean */
} tally;

/* Where the pointers for a block, a step or the whole variable lead. */
typedef struct result {
    tally parts[COMPLEX_PARTS];
    union {
        long double real;
        double parts[COMPLEX_PARTS];
    } min, max;
    double avg[COMPLEX_PARTS], std_dev[COMPLEX_PARTS];
} result;

/* One allocation, which has the results and then the lists of pointers to them. */
typedef struct statistics {
    ADIOS_VARSTAT stat;
    struct ADIOS_STAT_STEP steps;
    struct ADIOS_STAT_BLOCK blocks;
    result results[];
} statistics;

static inline long double load(cairn_kind kind, const void *data, size_t index)
{
    switch (kind) {
#define LOAD(name, type)                                                                           \
    case name:                                                                                     \
        return (long double)((const type *)data)[index];
        REAL_KINDS(LOAD)
    default:
        return NAN;
    }
}

static void store(cairn_kind kind, void *data, size_t index, long double value)
{
    switch (kind) {
#define STORE(name, type)                                                                          \
    case name:                                                                                     \
        ((type *)data)[index] = (type)value; /* NOLINT(bugprone-macro-parentheses) */              \
        break;
        REAL_KINDS(STORE)
    default:
        break;
    }
}

static bool is_complex(cairn_kind kind)
{
    return kind == CAIRN_COMPLEX64 || kind == CAIRN_COMPLEX128;
}

static size_t parts_of(cairn_kind kind)
{
    return is_complex(kind) ? COMPLEX_PARTS : 1;
}

static long double load_part(cairn_kind kind, const void *data, size_t index, size_t part)
{
    cairn_kind half = kind == CAIRN_COMPLEX64 ? CAIRN_FLOAT32 : CAIRN_FLOAT64;
    long double real = load(half, data, 2 * index), imaginary = load(half, data, 2 * index + 1);

    if (!isfinite(real) || !isfinite(imaginary))
        return NAN;
    return part == 0 ? sqrtl(real * real + imaginary * imaginary) : part == 1 ? real : imaginary;
}

/* Sums are taken from the first number, so that a large mean does not drown a small spread. */
static tally tally_of(cairn_kind kind, const void *data, size_t count, size_t part)
{
    tally found = {.min = INFINITY, .max = -INFINITY};
    long double origin = 0, sum = 0, squares = 0;

    for (size_t i = 0; i < count; i++) {
        long double value = is_complex(kind) ? load_part(kind, data, i, part) : load(kind, data, i);

        if (!isfinite(value))
            continue;
        if (found.count++ == 0)
            origin = value;
        found.min = MIN(found.min, value);
        found.max = MAX(found.max, value);
        sum += value - origin;
        squares += (value - origin) * (value - origin);
    }
    if (found.count) {
        found.mean = origin + sum / found.count;
        found.spread = MAX(squares - sum * sum / found.count, 0);
    }
    return found;
}

static void merge(tally *into, const tally *other)
{
    if (other->count == 0)
        return;

    size_t count = into->count + other->count;
    long double gap = other->mean - into->mean, share = (long double)other->count / count;

    *into = (tally){count, into->count ? MIN(into->min, other->min) : other->min,
                    into->count ? MAX(into->max, other->max) : other->max, into->mean + gap * share,
                    into->spread + other->spread + gap * gap * into->count * share};
}

/* The results that a block counts in. NULL for those that were not asked for. */
typedef struct levels {
    result *whole, *step, *block;
} levels;

static int add_block(a1_file *file, const a1_source *source, size_t index, const cairn_block *block,
                     void *arg)
{
    levels *into = arg;
    const cairn_variable *blocks = &source->blocks;
    cairn_view *view = NULL;
    cairn_status status =
        blocks->value || block->elements == 0
            ? CAIRN_OK
            : cairn_view_block(file->in, blocks->name, blocks->kind, index, &view);

    if (status != CAIRN_OK)
        return a1_fail_reading(file, status);

    const void *data = view ? cairn_view_data(view) : blocks->value;

    for (size_t part = 0; data && part < parts_of(blocks->kind); part++) {
        tally found = tally_of(blocks->kind, data, block->elements, part);

        merge(&into->whole->parts[part], &found);
        if (into->step)
            merge(&into->step->parts[part], &found);
        if (into->block)
            into->block->parts[part] = found;
    }
    if (into->block)
        into->block++;
    cairn_view_release(view);
    return 0;
}

static void conclude(cairn_kind kind, result *found, void **min, void **max, double **avg,
                     double **std_dev)
{
    bool has_any = found->parts->count > 0;

    for (size_t i = 0; has_any && i < parts_of(kind); i++) {
        const tally *part = &found->parts[i];

        store(is_complex(kind) ? CAIRN_FLOAT64 : kind, &found->min, i, part->min);
        store(is_complex(kind) ? CAIRN_FLOAT64 : kind, &found->max, i, part->max);
        found->avg[i] = (double)part->mean;
        found->std_dev[i] = (double)sqrtl(part->spread / part->count);
    }
    *min = has_any ? &found->min : NULL;
    *max = has_any ? &found->max : NULL;
    *avg = found->avg;
    *std_dev = found->std_dev;
}

/* The results are in the order: the whole, its steps, its blocks. */
static void conclude_all(cairn_kind kind, statistics *all, size_t steps, size_t count)
{
    void **mins = (void **)(all->results + count), **maxs = mins + count;
    double **avgs = (double **)(maxs + count), **std_devs = avgs + count;
    size_t at = 1 + steps;

    for (size_t i = 0; i < count; i++)
        conclude(kind, &all->results[i], &mins[i], &maxs[i], &avgs[i], &std_devs[i]);
    all->stat = (ADIOS_VARSTAT){mins[0], maxs[0], avgs[0], .std_dev = std_devs[0]};
    all->steps = (struct ADIOS_STAT_STEP){mins + 1, maxs + 1, avgs + 1, std_devs + 1};
    all->blocks = (struct ADIOS_STAT_BLOCK){mins + at, maxs + at, avgs + at, std_devs + at};
}

int adios_inq_var_stat(ADIOS_FILE *fp, ADIOS_VARINFO *varinfo, int per_step_stat,
                       int per_block_stat)
{
    a1_file *file = a1_enter(fp, __func__);
    const a1_entry *entry = file ? a1_variable_of(file, varinfo) : NULL;

    if (!entry)
        return adios_errno;

    size_t steps = per_step_stat ? (size_t)varinfo->nsteps : 0;
    size_t count = 1 + steps + (per_block_stat ? (size_t)varinfo->sum_nblocks : 0);
    statistics *all = calloc(1, sizeof *all + count * (sizeof(result) + 4 * sizeof(void *)));

    if (!all)
        return a1_fail_memory();

    levels into = {all->results, .block = per_block_stat ? all->results + 1 + steps : NULL};

    for (int i = 0; entry->head.kind != CAIRN_STRING && i < entry->nsteps; i++) {
        into.step = per_step_stat ? all->results + 1 + i : NULL;
        if (a1_each_block(file, entry, &entry->seen[i], add_block, &into)) {
            free(all);
            return adios_errno;
        }
    }
    conclude_all(entry->head.kind, all, steps, count);
    all->stat.steps = per_step_stat ? &all->steps : NULL;
    all->stat.blocks = per_block_stat ? &all->blocks : NULL;
    free(varinfo->statistics);
    varinfo->statistics = &all->stat;
    return 0;
}

/* One statistic of a variable, over its steps. Of complex numbers, it is the magnitude's. */
typedef struct series {
    cairn_kind kind;
    void *const *values;
} series;

/* Gives one with no values after failing. */
static series find_series(const ADIOS_VARINFO *varinfo, const char *name, uint64_t first,
                          size_t count)
{
    const struct ADIOS_STAT_STEP *steps =
        varinfo && varinfo->statistics ? varinfo->statistics->steps : NULL;
    cairn_kind kind = steps ? a1_kind_of(varinfo->type) : CAIRN_FLOAT64;

    kind = is_complex(kind) ? CAIRN_FLOAT64 : kind;
    if (!steps || !name)
        a1_fail(err_invalid_argument, "a series needs a name, and statistics by step");
    else if (first + count > (uint64_t)varinfo->nsteps)
        a1_fail(err_invalid_timestep, "a variable has %d steps, so not %zu from step %zu",
                varinfo->nsteps, count, first);
    else if (!strcmp(name, "min") || !strcmp(name, "minimum"))
        return (series){kind, steps->mins + first};
    else if (!strcmp(name, "max") || !strcmp(name, "maximum"))
        return (series){kind, steps->maxs + first};
    else if (!strcmp(name, "avg") || !strcmp(name, "average"))
        return (series){CAIRN_FLOAT64, (void *const *)steps->avgs + first};
    else if (!strcmp(name, "std_dev") || !strcmp(name, "standard deviation"))
        return (series){CAIRN_FLOAT64, (void *const *)steps->std_devs + first};
    else
        a1_fail(err_invalid_argument, "\"%s\" is not min, max, avg or std_dev", name);
    return (series){0};
}

static long double value_at(series of, size_t step)
{
    return of.values[step] ? load(of.kind, of.values[step], 0) : NAN;
}

static long double covariance(series x, series y, size_t count)
{
    long double x_mean = 0, y_mean = 0, sum = 0;

    for (size_t i = 0; i < count; i++) {
        x_mean += value_at(x, i) / count;
        y_mean += value_at(y, i) / count;
    }
    for (size_t i = 0; i < count; i++)
        sum += (value_at(x, i) - x_mean) * (value_at(y, i) - y_mean);
    return sum / count;
}

static double relate(const ADIOS_VARINFO *vix, const ADIOS_VARINFO *viy, const char *name,
                     uint32_t first, uint32_t last, uint32_t lag, bool as_correlation)
{
    size_t count = (size_t)last - first + 1;

    adios_errno = err_no_error;
    if (last < first) {
        a1_fail(err_invalid_timestep, "a series cannot go from step %u to step %u", first, last);
        return 0;
    }
    if (vix && first == 0 && last == 0 && lag < (uint32_t)vix->nsteps)
        count = (size_t)vix->nsteps - lag;

    series x = find_series(vix, name, first, count);
    series y = x.values ? find_series(viy ? viy : vix, name, (uint64_t)first + lag, count) : x;

    if (!x.values || !y.values)
        return 0;

    long double scale =
        as_correlation ? sqrtl(covariance(x, x, count) * covariance(y, y, count)) : 1;

    return (double)(covariance(x, y, count) / scale);
}

double adios_stat_cor(ADIOS_VARINFO *vix, ADIOS_VARINFO *viy, char *characteristic,
                      uint32_t time_start, uint32_t time_end, uint32_t lag)
{
    return relate(vix, viy, characteristic, time_start, time_end, lag, true);
}

double adios_stat_cov(ADIOS_VARINFO *vix, ADIOS_VARINFO *viy, char *characteristic,
                      uint32_t time_start, uint32_t time_end, uint32_t lag)
{
    return relate(vix, viy, characteristic, time_start, time_end, lag, false);
}
