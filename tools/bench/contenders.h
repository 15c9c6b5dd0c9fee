/* Who runs in `cairn bench`: Cairn, and the bare programs that show what the hardware allows. */
#ifndef BENCH_CONTENDERS_H
#define BENCH_CONTENDERS_H

#include "harness/trial.h"

typedef enum bench_role {
    BENCH_CAIRN,
    BENCH_ENCRYPTED, /* Cairn, on TCP as it is by default */
    BENCH_MEMCPY,    /* what the publisher's time is held against */
    BENCH_BASELINE,  /* Cairn, in the case's baseline, or that which the contender is named after */
    BENCH_LIMIT,     /* a case's limit is the best of these */
    BENCH_ROLES,
} bench_role;

typedef struct bench_contender {
    const char *name;
    bench_role role;
    bool (*enters)(const bench_case *test);
    const bench_driver *driver;
    const void *tuning;
} bench_contender;

extern const bench_contender bench_contenders[];
extern const size_t bench_contender_count;

/* The case that a contender runs, to enter `test`. */
const bench_case *bench_case_of(const bench_contender *contender, const bench_case *test);

#endif
