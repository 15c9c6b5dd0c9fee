/* What a channel from M ranks to N costs its busiest rank.
 *
 * Each publisher rank puts one block of an array and a value in every step, and each subscriber
 * rank gets an equal share of the array. A host has 16 publisher ranks, or one subscriber rank. */
#ifndef TEST_SIM_CENSUS_H
#define TEST_SIM_CENSUS_H

#include "test/flexpath/sim/sim.h"

/* Each is the most at any one rank, sent and received together. */
typedef struct census_cost {
    double messages, bytes, connections;
} census_cost;

typedef struct census {
    int publishers, subscribers; /* the first is a multiple of the second */

    /* Both sides open, and the subscriber joins. Gathers and broadcasts count. */
    census_cost opening;
    double median_opening_bytes;
    /* The first step, which carries the layout; beyond the blocks that the rank exchanges. */
    census_cost first_step;
    /* Each later step, in the same way; with all the connections that the rank has by then. */
    census_cost step;
    /* What one block costs in such a step, and its own size. */
    census_cost block;
    size_t block_size;
} census;

/* Fills in the costs. Returns NULL, or why the run failed. */
const char *census_take(census *counts);

#endif
