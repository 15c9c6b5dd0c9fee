#include "flexpath/reduce/grain.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum {
    SAMPLES = 4093 /* a prime, which no row's length is likely to share a factor with */
};

/* The range of some finite values is within that of them all, so a bound from it is a safe one. */
static double sampled_range(const char *values, size_t count, size_t width)
{
    size_t samples = CM_MIN(count, SAMPLES);
    double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; i < samples; i++) {
        size_t at = i * count / samples;
        double value = width == sizeof(float) ? ((const float *)(const void *)values)[at]
                                              : ((const double *)(const void *)values)[at];

        if (isfinite(value)) {
            low = fmin(low, value);
            high = fmax(high, value);
        }
    }
    return high - low;
}

/* This may be the simulation's thread, and that may trap. */
static double bound_of(const uint64_t *key, const fp_piece *piece, const char *packed, size_t width)
{
    fenv_t environment;
    volatile double bound;

    memcpy((double *)&bound, &key[FP_KEY_BOUND], sizeof bound);
    feholdexcept(&environment);
    if (bound < 0)
        bound = -bound * fmax(sampled_range(packed, fp_piece_bytes(piece) / width, width), 0);
    if (!isfinite(bound))
        bound = 0;
    fesetenv(&environment);
    return bound;
}

cm_grain fp_grain_of(const uint64_t *key, const fp_piece *piece, const char *packed)
{
    const fp_entry *block = piece->block;
    const char *name = fp_entry_name(block);
    cm_grain grain = {.width = fp_piece_element(piece)};
    size_t sides[2] = {0}, found = 0;

    snprintf(grain.name, sizeof grain.name, "%s",
             name + strlen(name) - CM_MIN(strlen(name), sizeof grain.name - 1));
    if (block->kind != CAIRN_FLOAT32 && block->kind != CAIRN_FLOAT64)
        grain.width = grain.width <= sizeof(double) ? grain.width : 1;
    grain.is_real =
        (block->kind == CAIRN_FLOAT32 || block->kind == CAIRN_FLOAT64) && piece->fields.count == 0;
    if (!grain.is_real)
        return grain;

    /* The first dimension that is longer than 1 is the one that chunks are cut along. */
    for (size_t d = piece->point_count ? 0 : block->ndims; d-- > 0;) {
        if (piece->count[d] > 1 && found++ < CM_COUNT(sides))
            sides[found - 1] = piece->count[d];
    }
    grain.row = found > 1 ? sides[0] : 0;
    grain.rows = found > 2 ? sides[1] : 0;
    grain.bound = key[FP_KEY_BOUND] ? bound_of(key, piece, packed, grain.width) : 0;
    return grain;
}
