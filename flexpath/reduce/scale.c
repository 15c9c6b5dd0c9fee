#include "flexpath/reduce/scale.h"

#define WORTH 1.25       /* times as long as it would take at the other place */
#define LEAST_GAIN 0.001 /* seconds a step; a move costs about this much */
#define GUESSED_PER_BYTE 1e-9
#define BETWEEN_TRIALS 30 /* times what a trial may cost */

enum {
    VOTES = 2
};

static bool is_worse(double cost, double than)
{
    return cost > WORTH * than && cost > than + LEAST_GAIN;
}

static bool should_come(fp_scale *scale, const fp_costs *costs)
{
    scale->there = costs->slowest;
    scale->there_alone = costs->longest_work;
    scale->work = costs->work;
    scale->here = costs->work * (scale->slowdown > 0 ? scale->slowdown : 1) +
                  (double)costs->bytes * (scale->per_byte > 0 ? scale->per_byte : GUESSED_PER_BYTE);

    /* What was measured here goes stale, so it is slowly forgotten. */
    scale->slowdown += scale->slowdown > 1 ? (1 - scale->slowdown) / BETWEEN_TRIALS : 0;
    return is_worse(scale->there, scale->here);
}

/* Only a trial shows that the publisher is no longer busy. */
static bool should_go(fp_scale *scale, const fp_costs *costs)
{
    scale->here = costs->fetching + costs->running;
    scale->spent += scale->here;
    scale->per_byte = costs->bytes ? costs->fetching / (double)costs->bytes : scale->per_byte;
    scale->slowdown = scale->work > 0 ? costs->running / scale->work : 0;
    return is_worse(scale->here, scale->there) || (is_worse(scale->here, scale->there_alone) &&
                                                   scale->spent > BETWEEN_TRIALS * scale->there);
}

/* The first step at either place compiles, connects and touches new memory. */
bool fp_scale_weigh(fp_scale *scale, const fp_costs *costs)
{
    if (scale->steps++ == 0)
        return false;
    scale->votes = (scale->is_here ? should_go : should_come)(scale, costs) ? scale->votes + 1 : 0;
    if (scale->votes < VOTES)
        return false;
    scale->is_here = !scale->is_here;
    scale->steps = scale->votes = 0;
    scale->spent = 0;
    return true;
}
