/* The cases that are measured. Cairn, the limits and the peers all run from this one table. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BENCH_MAX_SIDE = 2, /* publishers, or subscribers */
    BENCH_MAX_VARIABLES = 100,
};

typedef enum bench_measure {
    BENCH_STEP_RATE,
    BENCH_EVENT_RATE,
    BENCH_BYTE_RATE,
    BENCH_HALF_ROUND_TRIP,
    BENCH_PUBLISHER_TIME,
    BENCH_FIRST_STEP,
    BENCH_PEAK_MEMORY,
    BENCH_MEMORY_GROWTH,
    BENCH_IDLE_CPU,
} bench_measure;

/* A step is a matrix of 8-byte words, published by rows and read by columns. An event is a step of
 * one row, so the two suites share everything but their drivers. */
typedef struct bench_shape {
    size_t rows;
    size_t columns;
    int ranks;         /* on each side */
    bool row_per_name; /* each row is a variable of its own */
    bool one_percent;  /* only so much is read */
} bench_shape;

typedef struct bench_case {
    const char *name;
    bench_shape shape;
    bench_measure measure;
    double ratio;   /* the target, as a multiple of the best peer's figure; or else 0, */
    double ceiling; /* and this is the target itself */
    uint64_t steps; /* for a measure that does not run against the clock */
    bool events;    /* through a bridge, not a channel */
    bool tcp;
    bool zero_copy; /* the program itself writes and reads every byte, in place if it can */
} bench_case;

extern const bench_case bench_cases[];
extern const size_t bench_case_count;

const char *bench_suite(const bench_case *test);
/* NULL if there is no such case. */
const bench_case *bench_find_case(const char *suite, const char *name);

#endif
