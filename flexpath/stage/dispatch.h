/* Which read a stager rank makes next. Nothing here has a clock or a lock. */
#ifndef FLEXPATH_STAGE_DISPATCH_H
#define FLEXPATH_STAGE_DISPATCH_H

#include "cm/base/array.h"
#include "cm/base/list.h"

#include <cairn/stage.h>

enum {
    FP_LONGEST_READ = 1 << 20
};

/* One publisher rank's blocks in one step, while some are still to be asked for. */
typedef struct fp_well {
    cm_list link;
    cairn_read next;
    uint64_t position; /* of that read, in its step's order */
    size_t reads;      /* that are on their way */
    bool is_urgent;
    void *owner;
} fp_well;

typedef struct fp_dispatcher {
    CM_ARRAY(cairn_scheduler) stack;
    size_t room; /* for bytes on their way */
    cm_list wells;
    cairn_traffic traffic;
    double busy_since, busy, moved; /* lately: for how long it has been reading, and how much */

    /* For the schedulers that are built in. */
    double patience;
    size_t most_reads;
    double most_rate, paid_until;
} fp_dispatcher;

typedef struct fp_grant {
    fp_well *well; /* NULL if nothing may be read now */
    size_t size;
    double retry;       /* when that may have changed, or INFINITY */
    const char *holder; /* then: the name of a scheduler that holds a read back, or NULL */
} fp_grant;

/* dispatch.c */

/* The dispatcher must not move. Its stack is to be freed, whatever the status. */
cairn_status fp_dispatcher_init(fp_dispatcher *self, const cairn_staging *staging, size_t room,
                                double patience);
/* It changes nothing but the time. */
fp_grant fp_dispatch(fp_dispatcher *self, double now);
void fp_dispatch_started(fp_dispatcher *self, fp_grant grant);
void fp_dispatch_finished(fp_dispatcher *self, fp_well *well, size_t size, double now);

/* schedulers.c: stacks those that the staging asks for. */
cairn_status fp_stack_schedulers(fp_dispatcher *self, const cairn_staging *staging);

#endif
