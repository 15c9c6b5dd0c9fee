/* The cases that are measured. Cairn, the limits and the peers all run from this one table. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BENCH_MAX_SIDE = 64, /* publishers, or subscribers */
    BENCH_MAX_VARIABLES = 100,
};

typedef enum bench_measure {
    BENCH_STEP_RATE,
    BENCH_EVENT_RATE,
    BENCH_BYTE_RATE,
    BENCH_BURST_RATE,
    BENCH_HALF_ROUND_TRIP,
    BENCH_PUBLISHER_TIME,
    BENCH_PUBLISHER_CPU,
    BENCH_FIRST_STEP,
    BENCH_PEAK_MEMORY,
    BENCH_MEMORY_GROWTH,
    BENCH_IDLE_CPU,
    BENCH_SHORT_TIME,
    BENCH_LONG_TIME,
    BENCH_ITEM_TIME,
    BENCH_MEMORY_RATE,
} bench_measure;

typedef enum bench_job {
    BENCH_STREAM, /* between processes; every other job is a task */
    BENCH_ENCODE,
    BENCH_DECODE,
    BENCH_CONVERT,
    BENCH_WRITE,
    BENCH_READ,
    BENCH_SEEK,
    BENCH_COMPILE,
    BENCH_CALL,      /* in whichever tier the snippet is */
    BENCH_OPTIMISED, /* a call in the second tier */
    BENCH_TINYCC,    /* a call in the first */
    BENCH_BUILT_IN,  /* the same, with an array function in place of the loop */
    BENCH_TERMINAL,  /* this and the rest are flows: events through stones, in one process */
    BENCH_FILTER,
    BENCH_TRANSFORM,
    BENCH_JOIN,
    BENCH_CHAIN, /* of `items` filters, each a C function */
} bench_job;

/* Between the two sites of the wan suite. */
typedef enum bench_link {
    BENCH_NO_LINK,
    BENCH_LONG,      /* 1 Gbit/s, with a round trip of 50 ms */
    BENCH_LONG_FAST, /* the same at 4 Gbit/s */
    BENCH_OPEN,      /* not shaped */
} bench_link;

/* A step is a matrix of 8-byte words, published by rows and read by columns. An event is a step of
 * one row, so the two suites share everything but their drivers. */
typedef struct bench_shape {
    size_t rows;
    size_t columns;
    int ranks;         /* on each side */
    bool row_per_name; /* each row is a variable of its own */
    bool one_percent;  /* only so much is read */
    int fan_out;       /* so many subscribers each read all that one publisher writes; or 0 */
    bool unwatched;    /* there is no subscriber */
} bench_shape;

static inline int bench_subscribers(const bench_shape *shape)
{
    return shape->unwatched ? 0 : shape->fan_out ? shape->fan_out : shape->ranks;
}

typedef struct bench_case {
    const char *name;
    bench_shape shape;
    bench_measure measure;
    double ratio;   /* the target, as a multiple of a peer's or baseline's figure; or 0, */
    double ceiling; /* and this is the target itself, or 0 for none */
    uint64_t steps; /* for a measure that does not run against the clock */
    bool events;    /* through a bridge, not a channel */
    bool tcp;
    bool zero_copy;       /* the program itself writes and reads every byte, in place if it can */
    bool of_limit;        /* `ratio` is a multiple of the limit, and not of a peer's figure */
    const char *baseline; /* or of Cairn's own figure, from C, in the case of this name */

    bool flexpath; /* it is in that suite */
    bool adios;    /* or in that one */
    bool evpath;   /* or in that one */
    bool topics;   /* or in that one */
    bool pulls;    /* its subscriptions do */
    bool fabric;   /* or in that one, over ofi */
    bool discards; /* subscribers declare their selections, and nothing else is kept */
    bool external; /* both sides are Python, ADIOS or EVPath programs, which compare.py runs */

    bench_link link;
    bool smooth;       /* the doubles are those of a smooth field, to their last bit */
    const char *codec; /* that the subscriber asks for */

    bench_job job;
    const struct bench_sample *sample;   /* in the ffs suite */
    const struct bench_program *program; /* in the cod suite */
    size_t items;
    size_t idle_stones;
} bench_case;

extern const bench_case bench_cases[];
extern const size_t bench_case_count;

const char *bench_suite(const bench_case *test);
int bench_processes(const bench_case *test);
bool bench_is_flow(const bench_case *test);
bool bench_uses_files(const bench_case *test);
/* NULL if there is no such case. */
const bench_case *bench_find_case(const char *suite, const char *name);

#endif
