#include "contenders.h"

#include "drivers/limit.h"

#define KB ((size_t)1024)
#define MB (KB * KB)

static bool on_shm(const bench_case *test)
{
    return test->ratio > 0 && !test->tcp && test->measure != BENCH_HALF_ROUND_TRIP;
}

static bool on_tcp(const bench_case *test)
{
    return test->tcp;
}

static bool round_trip(const bench_case *test)
{
    return test->measure == BENCH_HALF_ROUND_TRIP;
}

#define TUNED(...) (&(const bench_limit_tuning){__VA_ARGS__})

const bench_contender bench_contenders[] = {
    {"limit-ring", BENCH_LIMIT, on_shm, &bench_ring_limit, TUNED(.ring = 4 * MB, .batch = 16 * KB)},
    {"limit-send", BENCH_LIMIT, on_tcp, &bench_socket_limit, TUNED(.batch = 256 * KB)},
    {"limit-line", BENCH_LIMIT, round_trip, &bench_echo_limit, NULL},
};

const size_t bench_contender_count = sizeof bench_contenders / sizeof *bench_contenders;
