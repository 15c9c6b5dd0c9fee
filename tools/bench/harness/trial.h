/* A trial runs one case once, with one driver, in a process for each rank.
 *
 * The harness writes and checks the data, keeps the time and decides when to stop. A driver only
 * moves the data, so no contender is given easier work than another. Since a rank is a process, a
 * driver may keep its state in static variables, and bench_fail may simply exit. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "board.h"
#include "workload.h"

#include <stdnoreturn.h>

#define BENCH_HUGE_PAGE ((size_t)2 << 20)

typedef struct bench_rank {
    const bench_case *test;
    const void *tuning; /* the driver's own */
    bench_board *board;
    int seat;  /* on the board: the publishers, then the subscribers */
    int index; /* within its side */
    bool publishes;
    bench_box box;   /* its block, or its selection */
    uint64_t *array; /* the program's own memory for that box */
    uint64_t step;   /* the one being sent or awaited */
    atomic_bool done;

    /* The rest is the harness's. */
    double seconds;
    double started;
    double writing; /* seconds spent writing the last step, if the publisher's time is measured */
    uint64_t agreed_steps;
    uint64_t next_probe;
} bench_rank;

typedef struct bench_task bench_task;

typedef struct bench_driver {
    void (*open)(bench_rank *rank);
    /* Starts a step, and says where to write it. Without this call it goes in `rank->array`. */
    uint64_t *(*begin)(bench_rank *rank);
    void (*send)(bench_rank *rank);
    /* Consumes one step, or more, but none once `rank->done` is set. */
    void (*receive)(bench_rank *rank);
    void (*close)(bench_rank *rank);
    /* The driver of a task has this call alone. */
    void (*work)(bench_task *task);
} bench_driver;

typedef struct bench_trial {
    const bench_case *test;
    const bench_driver *driver;
    const void *tuning;
    double seconds; /* to measure for, after warming up */
} bench_trial;

/* Forks the ranks in a scratch directory. Returns false, having said why, if one of them fails. */
bool bench_fork_trial(const bench_trial *trial, double *figure);

/* For ranks that something else has started. The board must be zeroed, and shared by all. */
void bench_run_rank(const bench_trial *trial, bench_board *board, int seat);

/* For drivers */

/* Checks the awaited step, as a copy of the selection or in the publishers' blocks, and moves on.
 */
void bench_consume(bench_rank *rank, const uint64_t *selection);
void bench_consume_blocks(bench_rank *rank, const uint64_t *const blocks[]);
/* Checks the answer in a round trip, which is the step that was sent. */
void bench_check_echo(const bench_rank *rank, const uint64_t *echo);

/* More memory like `rank->array`: prepared, and in huge pages if there are any, since a peer's
 * tuning would otherwise give them to that peer alone. It lasts as long as the process. */
uint64_t *bench_new_array(const bench_rank *rank);
/* Rounds all but small sizes up to whole huge pages. */
size_t bench_whole_pages(size_t size);
/* Untouched memory that starts on a huge page's boundary. */
void *bench_reserve(size_t size);

/* Waits for every rank, or for those of this rank's side. */
void bench_meet(bench_rank *rank);
void bench_meet_side(bench_rank *rank);
/* Waits until every subscriber has consumed this many steps. */
void bench_await_consumed(const bench_rank *rank, uint64_t steps);
/* Every rank posts a text, which may be empty, and then can read that of any rank across. */
void bench_post(bench_rank *rank, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *bench_posted_across(const bench_rank *rank, int index);

noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Fails, with `what` and errno, unless `ok`. */
void bench_require(bool ok, const char *what);

#endif
