#include "task.h"

#include "meters.h"
#include "samples.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCHES_IN_A_TRIAL = 200,
    FEWEST_BATCHES = 3,
};

/* One operation that takes this long needs neither a warm-up nor repeating. */
#define LONG_SECONDS 1.0

/* Batches double until reading the clock costs nothing. Their median leaves out the moments in
 * which something else had the processor. */
bool bench_next_batch(bench_task *task)
{
    double now = bench_now(), took = now - task->batch_started;
    bool warm = now - task->started >= task->seconds / 4;

    if (task->batch == 0) {
        task->started = now;
        task->batch = 1;
    } else if (task->timed == 0 && took < task->seconds / BATCHES_IN_A_TRIAL) {
        task->batch *= 2;
    } else if (warm) {
        task->times[task->timed++] = took / (double)task->batch;
        if (task->timed == BENCH_MOST_BATCHES || (task->batch == 1 && took >= LONG_SECONDS) ||
            (task->timed >= FEWEST_BATCHES && now - task->started >= task->seconds * 5 / 4))
            return false;
    }
    task->left = task->batch - 1;
    task->batch_started = bench_now();
    return true;
}

double bench_run_task(const bench_trial *trial)
{
    const bench_case *test = trial->test;
    bench_task task = {.test = test, .tuning = trial->tuning, .seconds = trial->seconds};

    trial->driver->work(&task);
    double seconds = bench_median(task.times, task.timed);
    switch (test->measure) {
    case BENCH_MEMORY_RATE:
        return (double)bench_traffic(test) / seconds / 1e9;
    case BENCH_EVENT_RATE:
        return 1e-6 / seconds;
    case BENCH_ITEM_TIME:
        return seconds / (double)test->items * 1e9;
    case BENCH_LONG_TIME:
        return seconds * 1e6;
    default:
        return seconds * 1e9;
    }
}

void *bench_allocate(size_t size)
{
    void *memory = aligned_alloc(BENCH_CACHE_LINE, size + -size % BENCH_CACHE_LINE);

    if (!memory)
        bench_fail("cannot allocate %zu bytes", size);
    return memset(memory, 0, size);
}

uint32_t bench_random(void)
{
    static uint64_t state;

    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(state >> 32);
}
