/* A task is a trial in one process. Its driver prepares, repeats one operation for as long as
 * bench_again says, and hands the last result to the harness to be checked. */
#ifndef BENCH_TASK_H
#define BENCH_TASK_H

#include "trial.h"

enum {
    BENCH_MOST_BATCHES = 1024
};

struct bench_task {
    const bench_case *test;
    const void *tuning; /* the driver's own */
    uint64_t left;      /* of the operations in this batch */

    /* The rest is the harness's. */
    double seconds;
    double started, batch_started;
    uint64_t batch;
    size_t timed;
    double times[BENCH_MOST_BATCHES]; /* of one operation, in each batch after the warm-up */
};

bool bench_next_batch(bench_task *task);

static inline bool bench_again(bench_task *task)
{
    return task->left-- > 0 || bench_next_batch(task);
}

/* Returns the figure, in the case's unit. */
double bench_run_task(const bench_trial *trial);

/* Zeroed memory on a cache line's boundary, which lasts as long as the process. */
void *bench_allocate(size_t size);
/* The same sequence for every contender. */
uint32_t bench_random(void);

#endif
