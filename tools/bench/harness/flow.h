/* The events that pass through stones in one process, the snippets that act on them, and the check
 * of every event that comes out. */
#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "samples.h"

typedef struct bench_reading {
    int64_t id;
    double time, value;
    double position[3];
} bench_reading;

typedef struct bench_weight {
    int64_t id;
    double factor;
} bench_weight;

/* What a transform or a join gives. */
typedef struct bench_result {
    int64_t id;
    double value;
} bench_result;

extern const bench_layout bench_reading_layout, bench_weight_layout, bench_result_layout;

/* The case's snippet, which Cairn and EVPath both accept; or NULL. */
const char *bench_flow_text(const bench_case *test);

static inline bool bench_gives_results(const bench_case *test)
{
    return test->job == BENCH_TRANSFORM || test->job == BENCH_JOIN;
}

/* Zeroed but for `job`, it is at the start. */
typedef struct bench_flow {
    bench_job job;
    int64_t sent;
    int64_t awaited; /* the id after the last that came out */
} bench_flow;

typedef union bench_event {
    bench_reading reading;
    bench_weight weight;
} bench_event;

/* Writes the next event to submit. Returns whether it is a weight, as every other one of a join is.
 */
bool bench_next_event(bench_flow *flow, bench_event *event);
/* Fails unless this is the record that should come out next. */
void bench_take_event(bench_flow *flow, const void *record);
/* Fails unless all have come out. */
void bench_check_flow(const bench_flow *flow);

#endif
