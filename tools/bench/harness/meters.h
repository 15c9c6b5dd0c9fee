/* How each measure is taken. */
#ifndef BENCH_METERS_H
#define BENCH_METERS_H

#include "trial.h"

#define BENCH_NEVER UINT64_MAX

typedef struct bench_meter {
    const char *unit;
    bool more_is_better;
    bool on_publishers;
    bool on_subscribers;
    /* Called on those ranks after their first step, and then when they have done as many steps as
     * it last returned. The trial ends when it has reported a figure on all of them. */
    uint64_t (*probe)(bench_rank *rank);
} bench_meter;

const bench_meter *bench_meter_of(const bench_case *test);

/* The worst of the figures that the ranks of a finished trial reported. */
double bench_figure(const bench_case *test, const bench_board *board);

double bench_now(void);
/* The clock by which a publisher's own time is measured. */
double bench_own_time(const bench_case *test);
/* Sorts `values`. */
double bench_median(double *values, size_t count);

#endif
