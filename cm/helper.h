/* A helper core: one of the machine's that the simulation leaves idle, for a thread of ours. */
#ifndef CM_HELPER_H
#define CM_HELPER_H

#include "cm/topology.h"

/* Zeroed but for its rank, it is ready. It is for one thread. */
typedef struct cm_helper {
    size_t rank; /* ranks of one host take equally good cores in turn */
    const cm_part *core;
    cm_time looked_at, worked;
    cm_time idled[CPU_SETSIZE];
} cm_helper;

/* The core to be on, from the share of the time that each CPU was free. One in the package of
 * `near` is preferred, and the present one is left only for one that is clearly better. */
const cm_part *cm_helper_choose(const cm_helper *helper, const cm_parts *cores, const double *free,
                                const cpu_set_t *near);

/* Between two pieces of work: now and then it moves the calling thread. Returns whether it did. */
bool cm_helper_settle(cm_helper *helper);

#endif
