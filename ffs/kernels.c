#include "ffs/kernels.h"

#include "cm/base/status.h"
#include "ffs/grid.h"
#include "ffs/vectors.h"

#include <math.h>
#include <string.h>

/* Element i goes to lane i % LANES, whatever the width of a vector, so that every processor adds
 * in the same order. A batch of doubles stays in the first cache. */
enum {
    LANES = 32,
    BATCH = 8 * LANES
};

/* Runs `statement` with `i` from 0 to `count`, in runs whose constant length lets them become
 * vector instructions. */
#define IN_LANES(count, statement)                                                                 \
    do {                                                                                           \
        size_t run = 0;                                                                            \
        for (; (count)-run >= LANES; run += LANES)                                                 \
            for (size_t lane = 0, i = run; lane < LANES; lane++, i++)                              \
                (statement);                                                                       \
        for (size_t lane = 0, i = run; i < (count); lane++, i++)                                   \
            (statement);                                                                           \
    } while (0)

/* The loops that depend on the kind */

#define INTEGER_KINDS(X)                                                                           \
    X(INT8, int8_t)                                                                                \
    X(INT16, int16_t)                                                                              \
    X(INT32, int32_t)                                                                              \
    X(INT64, int64_t)                                                                              \
    X(UINT8, uint8_t)                                                                              \
    X(UINT16, uint16_t)                                                                            \
    X(UINT32, uint32_t)                                                                            \
    X(UINT64, uint64_t)
#define REAL_KINDS(X) X(FLOAT32, float) X(FLOAT64, double)

#define DEFINE_WIDEN(KIND, type)                                                                   \
    FFS_VECTORISED static void widen_##KIND(double *restrict out, const void *restrict data,       \
                                            size_t first, size_t count)                            \
    {                                                                                              \
        const type *in = (const type *)data + first;                                               \
                                                                                                   \
        IN_LANES(count, out[i] = (double)in[i]);                                                   \
    }

#define DEFINE_SUM(KIND, type)                                                                     \
    FFS_VECTORISED static uint64_t sum_##KIND(const void *data, size_t count)                      \
    {                                                                                              \
        const type *in = data;                                                                     \
        uint64_t sums[LANES] = {0}, sum = 0;                                                       \
                                                                                                   \
        IN_LANES(count, sums[lane] += (uint64_t)in[i]);                                            \
        IN_LANES(LANES, sum += sums[i]);                                                           \
        return sum;                                                                                \
    }

/* A NaN loses every comparison, so it is enough not to start from one. */
#define LOWER(bound, value) ((bound) = (value) < (bound) ? (value) : (bound))
#define RAISE(bound, value) ((bound) = (value) > (bound) ? (value) : (bound))
#define DEFINE_EXTREMA(KIND, type)                                                                 \
    FFS_VECTORISED static void extrema_##KIND(const void *data, size_t count, void *least,         \
                                              void *greatest)                                      \
    {                                                                                              \
        const type *in = data;                                                                     \
        type lows[LANES], highs[LANES];                                                            \
                                                                                                   \
        for (; count > 1 && isnan((double)*in); count--)                                           \
            in++;                                                                                  \
        IN_LANES(LANES, lows[i] = highs[i] = *in);                                                 \
        IN_LANES(count, (LOWER(lows[lane], in[i]), RAISE(highs[lane], in[i])));                    \
        IN_LANES(LANES, (LOWER(lows[0], lows[i]), RAISE(highs[0], highs[i])));                     \
        memcpy(least, lows, sizeof *in);                                                           \
        memcpy(greatest, highs, sizeof *in);                                                       \
    }

INTEGER_KINDS(DEFINE_SUM)
INTEGER_KINDS(DEFINE_WIDEN)
INTEGER_KINDS(DEFINE_EXTREMA)
REAL_KINDS(DEFINE_WIDEN)
REAL_KINDS(DEFINE_EXTREMA)

#define INTEGER_ROW(KIND, type) [CAIRN_##KIND] = {widen_##KIND, extrema_##KIND, sum_##KIND},
#define REAL_ROW(KIND, type) [CAIRN_##KIND] = {widen_##KIND, extrema_##KIND, NULL},

static const struct {
    void (*widen)(double *out, const void *data, size_t first, size_t count);
    void (*extrema)(const void *data, size_t count, void *least, void *greatest);
    uint64_t (*sum)(const void *data, size_t count);
} loops[] = {INTEGER_KINDS(INTEGER_ROW) REAL_KINDS(REAL_ROW)};

uint64_t ffs_sum_integer(ffs_numbers numbers)
{
    return loops[numbers.kind].sum(numbers.data, numbers.count);
}

void ffs_extrema(ffs_numbers numbers, void *least, void *greatest)
{
    loops[numbers.kind].extrema(numbers.data, numbers.count, least, greatest);
}

/* Work in double precision, a batch at a time */

/* Up to BATCH numbers from `first` on: in `spare`, unless they are doubles already. */
static const double *as_doubles(ffs_numbers numbers, size_t first, size_t count, double *spare)
{
    if (numbers.kind == CAIRN_FLOAT64)
        return (const double *)numbers.data + first;
    loops[numbers.kind].widen(spare, numbers.data, first, count);
    return spare;
}

FFS_VECTORISED static void add_up(double *restrict sums, const double *restrict in, size_t count)
{
    IN_LANES(count, sums[lane] += in[i]);
}

double ffs_sum_real(ffs_numbers numbers)
{
    _Alignas(64) double spare[BATCH], sums[LANES] = {0};

    for (size_t first = 0; first < numbers.count; first += BATCH) {
        size_t count = CM_MIN(numbers.count - first, BATCH);

        add_up(sums, as_doubles(numbers, first, count, spare), count);
    }
    for (size_t half = LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++)
            sums[lane] += sums[lane + half];
    return sums[0];
}

typedef struct axis {
    double low, high, bins;
    double shrink; /* a power of two that keeps the arithmetic finite */
} axis;

static FFS_INLINE bool is_on(axis on, double value)
{
    return (value >= on.low) & (value <= on.high);
}

/* Dividing last is what puts a whole number that lies on an edge in the bin above it. */
static FFS_INLINE double bin_of(axis on, double value)
{
    double low = on.low * on.shrink, last = on.bins - 1;
    double bin = (value * on.shrink - low) * on.bins / (on.high * on.shrink - low);

    return bin < last ? bin : last;
}

/* Puts what lies outside the axis in bin 0, so that counting needs no branch, and returns how
 * many those are. */
FFS_VECTORISED static size_t find_bins(axis on, const double *restrict in, size_t count,
                                       double *restrict bins)
{
    size_t outside = 0;

    IN_LANES(count, bins[i] = bin_of(on, in[i]));
    IN_LANES(count, (bins[i] = is_on(on, in[i]) ? bins[i] : 0, outside += !is_on(on, in[i])));
    return outside;
}

#define TALLY(counts, bins, count, outside)                                                        \
    do {                                                                                           \
        _Pragma("GCC unroll 4") for (size_t i = 0; i < (count);                                    \
                                     i++)(counts)[(int64_t)(bins)[i]]++;                           \
        (counts)[0] -= (outside);                                                                  \
    } while (0)

void ffs_histogram(ffs_numbers numbers, double low, double high, void *counts, size_t count_size,
                   size_t bins)
{
    axis on = {low, high, (double)bins, isfinite((high - low) * (double)bins) ? 1 : 0x1p-66};
    _Alignas(64) double spare[BATCH], found[BATCH];

    for (size_t first = 0; bins > 0 && first < numbers.count; first += BATCH) {
        size_t count = CM_MIN(numbers.count - first, BATCH);
        size_t outside = find_bins(on, as_doubles(numbers, first, count, spare), count, found);

        if (count_size == sizeof(uint32_t))
            TALLY((uint32_t *)counts, found, count, outside);
        else
            TALLY((uint64_t *)counts, found, count, outside);
    }
}

/* Transposing */

void ffs_transpose(void *out, const void *in, size_t rows, size_t columns, size_t size)
{
    ffs_grid grid;

    if (rows == 0 || columns == 0)
        return;
    grid.ndims = 0;
    ffs_grid_add(&grid, (ffs_axis){rows, size, columns * size});
    ffs_grid_add(&grid, (ffs_axis){columns, rows * size, size});
    ffs_grid_copy(out, in, &grid, size);
}
