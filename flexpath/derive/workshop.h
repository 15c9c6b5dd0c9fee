/* Derivations at a publisher rank. Its workshop has a bench for each distinct recipe: a worker
 * thread, and the results for the steps that are still held, which all subscribers share. A tap
 * that is for a derivation looks at a bench through a lens.
 *
 * Everything here is called with the node's lock held. */
#ifndef FLEXPATH_WORKSHOP_H
#define FLEXPATH_WORKSHOP_H

#include "cm/base/list.h"
#include "flexpath/derive/recipe.h"
#include "flexpath/part.h"

enum {
    FP_MAX_WORKERS = 32,
    FP_MAX_IDLE = 32, /* benches that have results and no worker */
};

/* It outlives its publisher until the last worker has stopped. */
typedef struct fp_workshop {
    cairn_node *node;
    cm_pool *pool;
    cm_settings settings;
    int rank;
    cm_list benches;
    size_t workers;
    size_t bytes; /* of results, and those expected of the jobs that wait */
    uint64_t runs;
    bool closed;
    bool has_visitor; /* the publishing thread is about to run the jobs that are to be inline */
    cm_condition finished;
} fp_workshop;

typedef struct fp_bench {
    fp_workshop *workshop;
    cm_list in_workshop;
    fp_recipe *recipe;
    cm_list lenses;
    cm_list waiting, done; /* jobs, in the order that they came to be so */
    cm_map jobs;
    size_t expected; /* bytes of a result, to judge by the last */
    bool staffed;
    struct fp_worker *worker; /* its thread's, once that has started */
    bool busy;
    cm_condition work;
    atomic_bool cancelled; /* the running job has lost its last lens */
} fp_bench;

/* One step's derivation. */
typedef struct fp_job {
    cm_list in_bench;
    uint64_t step;
    uint64_t key; /* its step, unless its part has inherited blocks, which differ by subscriber */
    cairn_event *input; /* until it is done */
    bool running;
    size_t bytes;

    /* Once it is done. After a failure, the part has no blocks. */
    cairn_event *part;
    fp_words sizes;
    cm_fault failure;
    cm_time took, worked;
    bool overran; /* it failed after more than snippet_time */
} fp_job;

typedef struct fp_lens {
    fp_bench *bench;
    cm_list in_bench;
    void (*ready)(struct fp_lens *lens); /* some job is done; it may close this lens */
    uint32_t place;                      /* FP_ORDER_INLINE, FP_ORDER_HELPER or 0 */
    uint64_t first, last;                /* the steps that its subscriber has yet to read */
} fp_lens;

/* workshop.c */

cairn_status fp_workshop_create(cairn_node *node, const cm_settings *settings, int rank,
                                fp_workshop **workshop);
/* Drops the results of the steps before `step`. NULL is ignored. */
void fp_workshop_drop(fp_workshop *workshop, uint64_t step);
/* Its lenses are closed. NULL is ignored. */
void fp_workshop_close(fp_workshop *workshop);

/* On the publishing thread, before a step is stored and after: runs the jobs that are to be inline,
 * with the lock let go. NULL is ignored. */
void fp_workshop_expect(fp_workshop *workshop);
void fp_workshop_visit(fp_workshop *workshop);

/* It takes the recipe, whatever the status, and says why if that may not run here. */
cairn_status fp_lens_open(fp_lens *lens, fp_workshop *workshop, fp_recipe *recipe);
/* Gives the job for a part once that is done, and until then NULL. One that nobody has asked for is
 * started, unless it is not `awaited` and results already take the rank's budget. */
cairn_status fp_lens_look(fp_lens *lens, cairn_event *part, bool awaited, const fp_job **done);
void fp_lens_close(fp_lens *lens);

/* These are the worker's. */

/* Waits for a job; NULL if there is no lens left, and then the bench is no longer staffed. */
fp_job *fp_bench_take(fp_bench *bench);
/* Whether some lens wants it to run in that place. */
bool fp_bench_is_placed(fp_bench *bench, uint32_t place);
void fp_bench_finish(fp_bench *bench, fp_job *job);

/* worker.c: a thread's whole life; and one job, which any thread may do for it. */
void fp_worker_run(void *bench);
void fp_worker_do(struct fp_worker *self, fp_job *job);

#endif
