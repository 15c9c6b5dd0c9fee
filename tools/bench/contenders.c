#include "contenders.h"

#include "drivers/cairn.h"
#include "drivers/limit.h"
#include "harness/meters.h"
#include "harness/sites.h"

#define KB ((size_t)1024)
#define MB (KB * KB)

static bool is_rate(const bench_case *test)
{
    return bench_meter_of(test)->more_is_better;
}

static bool is_large(const bench_case *test)
{
    return test->shape.rows * test->shape.columns * sizeof(uint64_t) >= MB;
}

/* With the default budget, 64 publishers that ran ahead would take 16 GiB of one host. */
static bool crowded(const bench_case *test)
{
    return test->shape.ranks == BENCH_MAX_SIDE;
}

static bool is_shm(const bench_case *test)
{
    return test->job == BENCH_STREAM && !test->tcp && !test->fabric && !test->link;
}

static bool shm_steps(const bench_case *test)
{
    return is_shm(test) && !test->events && !test->discards && !test->external && !crowded(test);
}

static bool discards(const bench_case *test)
{
    return test->discards;
}

static bool has_baseline(const bench_case *test)
{
    return test->baseline && !test->topics;
}

static bool topics(const bench_case *test)
{
    return test->topics;
}

static bool many_topics(const bench_case *test)
{
    return test->topics && test->baseline;
}

static bool tcp_steps(const bench_case *test)
{
    return !test->events && test->tcp;
}

static bool shm_events(const bench_case *test)
{
    return test->events && is_shm(test) && !test->topics && !test->external;
}

static bool tcp_events(const bench_case *test)
{
    return test->events && test->tcp;
}

static bool fabric_steps(const bench_case *test)
{
    return !test->events && test->fabric;
}

static bool fabric_events(const bench_case *test)
{
    return test->events && test->fabric;
}

static bool publisher_time(const bench_case *test)
{
    return test->measure == BENCH_PUBLISHER_TIME;
}

static bool round_trip(const bench_case *test)
{
    return test->measure == BENCH_HALF_ROUND_TRIP && is_shm(test);
}

static bool shm_speed(const bench_case *test)
{
    return is_shm(test) && test->ratio > 0 && !round_trip(test) &&
           !(test->external && test->baseline) && !many_topics(test) && !test->shape.unwatched;
}

static bool shm_large(const bench_case *test)
{
    return shm_speed(test) && is_large(test) && (is_rate(test) || !test->zero_copy);
}

static bool shm_large_copy(const bench_case *test)
{
    return shm_large(test) && !test->zero_copy;
}

static bool shm_view(const bench_case *test)
{
    return is_shm(test) && test->zero_copy && is_rate(test);
}

static bool tcp(const bench_case *test)
{
    return test->tcp;
}

static bool tcp_large(const bench_case *test)
{
    return test->tcp && is_large(test);
}

static bool wan(const bench_case *test)
{
    return test->link;
}

static bool open_link(const bench_case *test)
{
    return test->link == BENCH_OPEN;
}

static bool long_link(const bench_case *test)
{
    return bench_is_long(test) && !test->codec;
}

static bool records(const bench_case *test)
{
    return test->sample;
}

/* A flat record can be decoded where it lies, without touching it. */
static bool copied_records(const bench_case *test)
{
    return test->sample && !bench_uses_files(test) &&
           (test->job != BENCH_DECODE || test->sample->changed > 0);
}

static bool snippets(const bench_case *test)
{
    return test->program;
}

static bool snippet_calls(const bench_case *test)
{
    return test->program && test->job != BENCH_COMPILE;
}

static bool flows(const bench_case *test)
{
    return bench_is_flow(test) && !test->external;
}

static bool long_chain(const bench_case *test)
{
    return test->job == BENCH_CHAIN && test->ratio > 0;
}

static bool idle_stones(const bench_case *test)
{
    return test->idle_stones > 0;
}

static bool fan_out(const bench_case *test)
{
    return test->shape.fan_out > 0 && test->events && shm_speed(test);
}

#define PLAIN_TCP "transport=tcp,interface=lo,encrypt=off"
#define ENCRYPTED_TCP "transport=tcp,interface=lo,encrypt=on"
#define OFI "transport=ofi,interface=lo"

#define RING(...)                                                                                  \
    &bench_ring_limit, &(const bench_limit_tuning)                                                 \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define SOCKET(...)                                                                                \
    &bench_socket_limit, &(const bench_limit_tuning)                                               \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Of a wider search, the limits are the tunings that were fastest in some case. */
const bench_contender bench_contenders[] = {
    {"cairn", BENCH_CAIRN, shm_steps, &bench_cairn_channel, NULL},
    {"cairn", BENCH_CAIRN, discards, &bench_cairn_channel, "unwatched=discard"},
    {"cairn", BENCH_CAIRN, crowded, &bench_cairn_channel, "budget=2MiB"},
    {"cairn", BENCH_CAIRN, tcp_steps, &bench_cairn_channel, PLAIN_TCP},
    {"cairn", BENCH_CAIRN, shm_events, &bench_cairn_events, NULL},
    {"cairn", BENCH_CAIRN, tcp_events, &bench_cairn_events, PLAIN_TCP},
    {"cairn", BENCH_CAIRN, fabric_steps, &bench_cairn_channel, OFI},
    {"cairn", BENCH_CAIRN, fabric_events, &bench_cairn_events, OFI},
    {"cairn", BENCH_CAIRN, wan, &bench_cairn_channel, NULL},
    {"cairn", BENCH_CAIRN, topics, &bench_cairn_topics, NULL},
    {"cairn", BENCH_CAIRN, records, &bench_cairn_records, NULL},
    {"cairn", BENCH_CAIRN, snippets, &bench_cairn_snippets, NULL},
    {"cairn", BENCH_CAIRN, flows, &bench_cairn_stones, NULL},
    {"cairn-encrypted", BENCH_ENCRYPTED, tcp_steps, &bench_cairn_channel, ENCRYPTED_TCP},
    {"cairn-encrypted", BENCH_ENCRYPTED, tcp_events, &bench_cairn_events, ENCRYPTED_TCP},
    {"memcpy", BENCH_MEMCPY, publisher_time, RING(.always_copies = true)},
    {"chain-1", BENCH_BASELINE, long_chain, &bench_cairn_stones, NULL},
    {"chain-10", BENCH_BASELINE, long_chain, &bench_cairn_stones, NULL},
    {"filter", BENCH_BASELINE, idle_stones, &bench_cairn_stones, NULL},
    {"baseline", BENCH_BASELINE, has_baseline, &bench_cairn_channel, NULL},
    {"baseline", BENCH_BASELINE, many_topics, &bench_cairn_topics, NULL},

    {"limit-ring", BENCH_LIMIT, shm_speed,
     RING(.ring = 4 * MB, .batch = 64 * KB, .in = BENCH_BY_STRING)},
    {"limit-memcpy", BENCH_LIMIT, shm_large_copy, RING(.ring = 4 * MB)},
    {"limit-stream", BENCH_LIMIT, shm_large,
     RING(.ring = 16 * MB, .in = BENCH_BY_STREAM, .out = BENCH_BY_STRING, .always_copies = true)},
    {"limit-deep", BENCH_LIMIT, shm_view, RING(.ring = 16 * MB)},
    {"limit-deep", BENCH_LIMIT, fan_out, RING(.ring = 16 * MB, .in = BENCH_BY_STRING)},
    {"limit-line", BENCH_LIMIT, round_trip, &bench_echo_limit, NULL},
    {"limit-poll", BENCH_LIMIT, tcp,
     SOCKET(.batch = 512 * KB, .in = BENCH_BY_STRING, .polls = true)},
    {"limit-sleep", BENCH_LIMIT, tcp,
     SOCKET(.batch = 256 * KB, .in = BENCH_BY_STRING, .socket_buffer = 4 * MB)},
    {"limit-sendfile", BENCH_LIMIT, tcp_large,
     SOCKET(.ring = 4 * MB, .in = BENCH_BY_STREAM, .sendfile = true, .socket_buffer = 4 * MB)},
    {"limit-tcp", BENCH_LIMIT, long_link, SOCKET(.batch = 256 * KB)},
    {"limit-tls", BENCH_LIMIT, open_link, SOCKET(.batch = 256 * KB, .tls = true)},
    {"limit-memcpy", BENCH_LIMIT, copied_records, &bench_memcpy_limit, NULL},
    {"limit-c", BENCH_LIMIT, snippet_calls, &bench_c_limit, NULL},
};

const size_t bench_contender_count = sizeof bench_contenders / sizeof *bench_contenders;

const bench_case *bench_case_of(const bench_contender *contender, const bench_case *test)
{
    if (contender->role != BENCH_BASELINE)
        return test;
    return bench_find_case(bench_suite(test), test->baseline ? test->baseline : contender->name);
}
