/* The shared memory through which a trial's ranks meet, agree when to stop, and leave figures. */
#ifndef BENCH_BOARD_H
#define BENCH_BOARD_H

#include "cases.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <sys/types.h>

/* Two lines, since processors fetch them in pairs. */
#define BENCH_CACHE_LINE 128

typedef _Atomic uint64_t bench_counter;

typedef struct bench_seat {
    alignas(BENCH_CACHE_LINE) bench_counter steps; /* sent or consumed */
    alignas(BENCH_CACHE_LINE) bench_counter meetings;
    bench_counter side_meetings;
    pid_t pid;
    bool reported;
    double figure;
    char mail[4096];
} bench_seat;

typedef struct bench_board {
    bench_counter agreed_steps; /* every rank will do this many; the top bit says "and no more" */
    atomic_int reports;
    bench_seat seats[2 * BENCH_MAX_SIDE];
} bench_board;

/* Whether step number `step` is run. All ranks get the same answer. `*agreed` is the rank's own
 * note of how far it need not ask again. */
bool bench_agree_on_step(bench_board *board, uint64_t step, uint64_t *agreed);
/* Lets no more steps be agreed on. */
void bench_stop(bench_board *board);

/* Polls until `counter` is at least `value`, and returns it. */
uint64_t bench_await(const bench_counter *counter, uint64_t value);

#endif
