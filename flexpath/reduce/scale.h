/* The choice that `placement=auto` makes for one derivation, from what each step has cost. As in
 * FlexAnalytics, it leaves the publisher when running there takes longer than moving the data and
 * running on a processor of its own would. */
#ifndef FLEXPATH_REDUCE_SCALE_H
#define FLEXPATH_REDUCE_SCALE_H

#include <stdbool.h>
#include <stddef.h>

/* One step's, in seconds. Publisher ranks work at the same time, and a subscriber takes their
 * blocks in turn. */
typedef struct fp_costs {
    double slowest;           /* the longest that a publisher rank took, */
    double longest_work;      /* the most processor time that one used, */
    double work;              /* and their sum */
    double fetching, running; /* at the subscriber */
    size_t bytes;             /* of the inputs; 0 if they need not be moved */
} fp_costs;

/* Zeroed, it is at the publisher. */
typedef struct fp_scale {
    bool is_here;
    unsigned steps;                  /* since it last moved */
    unsigned votes;                  /* steps in a row that have spoken for moving */
    double there, there_alone, here; /* a step's cost, as last measured or else reckoned */
    double per_byte;                 /* of fetching; 0 until that has been measured */
    double spent;                    /* since it came here */
    double slowdown; /* of running here, beside the publisher's processor time; 0 if unknown */
    double work;
} fp_scale;

/* Returns whether the derivation has moved. */
bool fp_scale_weigh(fp_scale *scale, const fp_costs *costs);

#endif
