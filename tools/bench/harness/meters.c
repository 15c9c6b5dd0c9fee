#include "meters.h"

#include "sites.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define MIB (1024.0 * 1024.0)
#define LONG_WARM_UP 1.5 /* seconds, for TCP to find the rate of a long link */

enum {
    /* Enough to have touched every buffer that a queue of large steps goes through. */
    WARM_UP_STEPS = 8,
    FEWEST_STEPS = 6,
    MOST_TIMED_STEPS = 256,
    GROWTH_LEAD = 1000,
};

static double read_clock(clockid_t clock)
{
    struct timespec time;
    bench_require(clock_gettime(clock, &time) == 0, "read a clock");
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double bench_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double bench_own_time(const bench_case *test)
{
    return read_clock(test->measure == BENCH_PUBLISHER_CPU ? CLOCK_THREAD_CPUTIME_ID
                                                           : CLOCK_MONOTONIC);
}

static void rest(double seconds)
{
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    while (nanosleep(&time, &time) != 0 && errno == EINTR)
        ;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static uint64_t report(bench_rank *rank, double figure)
{
    const bench_meter *meter = bench_meter_of(rank->test);
    const bench_shape *shape = &rank->test->shape;
    int reporters =
        meter->on_publishers * shape->ranks + meter->on_subscribers * bench_subscribers(shape);

    rank->board->seats[rank->seat].figure = figure;
    rank->board->seats[rank->seat].reported = true;
    if (atomic_fetch_add(&rank->board->reports, 1) + 1 == reporters)
        bench_stop(rank->board);
    return BENCH_NEVER;
}

static double rate_in_unit(const bench_rank *rank, double steps_per_second)
{
    switch (rank->test->measure) {
    case BENCH_EVENT_RATE:
        return steps_per_second / 1e6;
    case BENCH_BYTE_RATE:
        return steps_per_second * (double)bench_bytes(&rank->box) / 1e9;
    case BENCH_HALF_ROUND_TRIP:
        return 1e6 / steps_per_second / 2;
    default:
        return steps_per_second;
    }
}

/* The window opens and closes while the publisher is running, so neither filling a queue nor
 * draining it counts. */
static uint64_t probe_rate(bench_rank *rank)
{
    static double since;
    static uint64_t first_step;
    double now = bench_now(),
           warm_up = bench_is_long(rank->test) ? LONG_WARM_UP : rank->seconds / 4;

    if (rank->step == 1) {
        since = now;
    } else if (first_step == 0) {
        if (rank->step >= WARM_UP_STEPS && now - since >= warm_up) {
            first_step = rank->step;
            since = now;
        }
    } else if (rank->step - first_step >= FEWEST_STEPS && now - since >= rank->seconds) {
        return report(rank, rate_in_unit(rank, (double)(rank->step - first_step) / (now - since)));
    }
    return rank->step + 1 + rank->step / 64;
}

/* The time in the library's calls. The subscriber finishes each step before the next one starts,
 * so none of that time is spent waiting for room. */
static uint64_t probe_publisher_time(bench_rank *rank)
{
    static double times[MOST_TIMED_STEPS], resumed, warm;
    static size_t count;
    double now = bench_now();

    if (rank->step <= WARM_UP_STEPS)
        warm = now;
    else
        times[count++] = now - resumed - rank->writing;
    if (count == MOST_TIMED_STEPS || (count >= FEWEST_STEPS && now - warm >= rank->seconds))
        return report(rank, bench_median(times, count) * 1e6);
    bench_await_consumed(rank, rank->step);
    resumed = bench_now();
    return rank->step + 1;
}

/* The CPU time of all the publisher's threads, less what this one spends in the harness: writing
 * the step, and waiting for every subscriber to finish it. Other threads' time is counted late, so
 * this is a mean over the trial. */
static uint64_t probe_publisher_cpu(bench_rank *rank)
{
    static double opened, process, outside;
    static uint64_t first_step;
    double left = bench_own_time(rank->test);

    bench_await_consumed(rank, rank->step);
    outside += rank->writing + bench_own_time(rank->test) - left;
    if (first_step == 0 && rank->step >= WARM_UP_STEPS) {
        first_step = rank->step;
        opened = bench_now();
        outside = 0;
        process = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    } else if (first_step > 0 && rank->step - first_step >= FEWEST_STEPS &&
               bench_now() - opened >= rank->seconds) {
        double inside = read_clock(CLOCK_PROCESS_CPUTIME_ID) - process - outside;
        return report(rank, inside / (double)(rank->step - first_step) * 1e6);
    }
    return rank->step + 1;
}

/* From the publisher's first event until every subscriber has had them all. */
static uint64_t probe_burst(bench_rank *rank)
{
    static double since;

    if (rank->step == 1) {
        since = bench_now();
        return rank->test->steps;
    }
    bench_await_consumed(rank, rank->step);
    return report(rank, (double)rank->step / (bench_now() - since));
}

static uint64_t probe_first_step(bench_rank *rank)
{
    return report(rank, (bench_now() - rank->started) * 1e3);
}

/* Shared pages count, in every process that has touched them. */
static double peak_resident_mib(void)
{
    struct rusage usage;
    bench_require(getrusage(RUSAGE_SELF, &usage) == 0, "read the memory in use");
    return (double)usage.ru_maxrss / 1024;
}

static void let_the_store_fill(const bench_rank *rank)
{
    const bench_counter *published = &rank->board->seats[0].steps;
    uint64_t before;
    do {
        before = *published;
        rest(0.2);
    } while (*published != before && before < rank->test->steps);
}

static uint64_t probe_peak_memory(bench_rank *rank)
{
    if (rank->step == rank->test->steps)
        return report(rank, peak_resident_mib() - (double)bench_bytes(&rank->box) / MIB);
    if (!rank->publishes)
        let_the_store_fill(rank);
    return rank->test->steps;
}

/* From a tenth of the steps to all. The publisher is kept close, so that a backlog, which the
 * budget allows, is not taken for a leak. */
static uint64_t probe_memory_growth(bench_rank *rank)
{
    static double early;

    if (rank->step == rank->test->steps / 10)
        early = peak_resident_mib();
    if (rank->step == rank->test->steps)
        return report(rank, peak_resident_mib() - early);
    if (rank->publishes)
        bench_await_consumed(rank, rank->step);
    return (rank->step / GROWTH_LEAD + 1) * GROWTH_LEAD;
}

static double cpu_of_all_ranks(const bench_rank *rank)
{
    double total = 0;
    for (int seat = 0; seat < bench_processes(rank->test); seat++) {
        clockid_t clock;
        errno = clock_getcpuclockid(rank->board->seats[seat].pid, &clock);
        bench_require(errno == 0, "find a rank's CPU clock");
        total += read_clock(clock);
    }
    return total;
}

/* The publisher is between steps, and the subscriber is waiting for the next. */
static uint64_t probe_idle_cpu(bench_rank *rank)
{
    double span = 4 * rank->seconds;

    bench_await_consumed(rank, rank->step);
    rest(0.05);
    double before = cpu_of_all_ranks(rank);
    rest(span);
    return report(rank, (cpu_of_all_ranks(rank) - before) / span * 100);
}

const bench_meter *bench_meter_of(const bench_case *test)
{
    static const bench_meter meters[] = {
        [BENCH_STEP_RATE] = {"steps/s", true, false, true, probe_rate},
        [BENCH_EVENT_RATE] = {"M events/s", true, false, true, probe_rate},
        [BENCH_BYTE_RATE] = {"GB/s", true, false, true, probe_rate},
        [BENCH_BURST_RATE] = {"events/s", true, true, false, probe_burst},
        [BENCH_HALF_ROUND_TRIP] = {"us one way", false, false, true, probe_rate},
        [BENCH_PUBLISHER_TIME] = {"us", false, true, false, probe_publisher_time},
        [BENCH_PUBLISHER_CPU] = {"us of CPU", false, true, false, probe_publisher_cpu},
        [BENCH_FIRST_STEP] = {"ms", false, false, true, probe_first_step},
        [BENCH_PEAK_MEMORY] = {"MiB", false, true, true, probe_peak_memory},
        [BENCH_MEMORY_GROWTH] = {"MiB", false, true, true, probe_memory_growth},
        [BENCH_IDLE_CPU] = {"% of a core", false, true, false, probe_idle_cpu},
        [BENCH_SHORT_TIME] = {.unit = "ns"},
        [BENCH_LONG_TIME] = {.unit = "us"},
        [BENCH_ITEM_TIME] = {.unit = "ns each"},
        [BENCH_MEMORY_RATE] = {.unit = "GB/s", .more_is_better = true},
    };
    return &meters[test->measure];
}

double bench_figure(const bench_case *test, const bench_board *board)
{
    double (*worse)(double, double) = bench_meter_of(test)->more_is_better ? fmin : fmax;
    double worst = NAN;
    for (int seat = 0; seat < bench_processes(test); seat++)
        if (board->seats[seat].reported)
            worst = worse(worst, board->seats[seat].figure);
    return worst;
}
