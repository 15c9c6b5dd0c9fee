#include "cases.h"

#include "programs.h"

#include <string.h>

#define KB ((size_t)1024)
#define MB (KB * KB)
#define DEFAULT_BUDGET_MIB 256

// clang-format off
#define BYTES(size) {.rows = 1, .columns = (size) / 8, .ranks = 1}
#define VARIABLES   {.rows = BENCH_MAX_VARIABLES, .columns = KB / 8, .ranks = 1, .row_per_name = true}
#define TWO_BY_TWO  {.rows = 2048, .columns = 2048, .ranks = 2}
#define ONE_PERCENT {.rows = 1, .columns = 64 * MB / 8, .ranks = 1, .one_percent = true}
#define TO_FOUR     {.rows = 1, .columns = 50 * KB / 8, .ranks = 1, .fan_out = 4}
#define UNWATCHED   {.rows = 1, .columns = 64 * MB / 8, .ranks = 1, .unwatched = true}
#define ALL_TO_ALL  {.rows = 2048, .columns = 2048, .ranks = 64}

#define STEP_RATE .measure = BENCH_STEP_RATE, .ratio = 2

#define LARGE_STEPS(prefix, ...) \
    {prefix "1MB",       BYTES(MB),      STEP_RATE, __VA_ARGS__}, \
    {prefix "64MB",      BYTES(64 * MB), STEP_RATE, __VA_ARGS__}, \
    {prefix "2x2",       TWO_BY_TWO,     STEP_RATE, __VA_ARGS__}, \
    {prefix "64MB-1pct", ONE_PERCENT,    STEP_RATE, __VA_ARGS__}

#define STEPS(prefix, ...) \
    {prefix "8B",        BYTES(8),       STEP_RATE, __VA_ARGS__}, \
    {prefix "4KB",       BYTES(4 * KB),  STEP_RATE, __VA_ARGS__}, \
    {prefix "100x1KB",   VARIABLES,      STEP_RATE, __VA_ARGS__}, \
    LARGE_STEPS(prefix, __VA_ARGS__)

#define EVENTS(prefix, ...) \
    {prefix "64B",  BYTES(64),      BENCH_EVENT_RATE, .ratio = 2, .events = true, __VA_ARGS__}, \
    {prefix "4KB",  BYTES(4 * KB),  BENCH_BYTE_RATE,  .ratio = 2, .events = true, __VA_ARGS__}, \
    {prefix "50KB", BYTES(50 * KB), BENCH_BYTE_RATE,  .ratio = 2, .events = true, __VA_ARGS__}, \
    {prefix "1MB",  BYTES(MB),      BENCH_BYTE_RATE,  .ratio = 2, .events = true, __VA_ARGS__}, \
    {prefix "16MB", BYTES(16 * MB), BENCH_BYTE_RATE,  .ratio = 2, .events = true, __VA_ARGS__}

#define PEAK_MEMORY   .measure = BENCH_PEAK_MEMORY, .ceiling = DEFAULT_BUDGET_MIB + 16
#define MEMORY_GROWTH .measure = BENCH_MEMORY_GROWTH, .ceiling = 1, .steps = 1000000
#define IDLE_CPU      .measure = BENCH_IDLE_CPU, .ceiling = 0.1

#define FLEXPATH(name, ...) {name, __VA_ARGS__, .flexpath = true}
#define SHARED(size, by) {.rows = 1, .columns = (size) / 8, .ranks = 1, .fan_out = (by)}
#define AUDIENCES(suffix, size) \
    FLEXPATH("one-" suffix,   SHARED(size, 1), BENCH_PUBLISHER_CPU), \
    FLEXPATH("eight-" suffix, SHARED(size, 8), BENCH_PUBLISHER_CPU, .ratio = 1.2, \
             .baseline = "one-" suffix)
#define PYTHON(suffix, size) FLEXPATH("python-" suffix, BYTES(size), STEP_RATE, .external = true)
#define PYTHON_AND_C(suffix, size) \
    FLEXPATH("python-vs-c-" suffix, BYTES(size), BENCH_STEP_RATE, .ratio = 0.9, .external = true, \
             .baseline = "python-vs-c-" suffix)

#define ADIOS(name, ...) {name, __VA_ARGS__, .measure = BENCH_STEP_RATE, .adios = true, .external = true}
#define ADIOS2(suffix, ...) ADIOS("adios2-" suffix, __VA_ARGS__, .ratio = 2)
#define ADIOS1(suffix, ...) ADIOS("adios1-" suffix, __VA_ARGS__, .ratio = 10)
#define ADIOS1_AND_C(suffix, ...) \
    ADIOS("adios1-vs-c-" suffix, __VA_ARGS__, .ratio = 0.9, .baseline = "adios1-vs-c-" suffix)

#define TOPIC(name, size, by, ...) {name, SHARED(size, by), __VA_ARGS__, .events = true, .topics = true}
#define TOPICS(suffix, size, by) TOPIC(suffix "-to-" #by, size, by, BENCH_BYTE_RATE, .ratio = 2)
/* The experiment of Gorton and others: so many events, which subscribers pull. */
#define BURST(suffix, size, by) \
    TOPIC("2500x" suffix "-to-" #by, size, by, BENCH_BURST_RATE, .steps = 2500, .pulls = true)
#define BURSTS(suffix, size) \
    BURST(suffix, size, 1), BURST(suffix, size, 2), BURST(suffix, size, 4), \
    BURST(suffix, size, 8), BURST(suffix, size, 16)

#define EVPATH .evpath = true, .external = true

#define FABRIC(name, size, measure, share, ...) \
    {name, BYTES(size), measure, .ratio = (share), .of_limit = true, .fabric = true, __VA_ARGS__}

#define WAN(name, link_, ...) {name, __VA_ARGS__, .measure = BENCH_STEP_RATE, .link = BENCH_##link_}
#define SHARE(share)   .ratio = (share), .of_limit = true
#define SMALL_SELECTED {.rows = 1, .columns = 64 * KB / 8, .ranks = 1, .one_percent = true}
#define THREE_BY_THREE {.rows = 768, .columns = 768, .ranks = 3}

#define TASK(job_, measure_) .job = BENCH_##job_, .measure = BENCH_##measure_

#define RECORD(prefix, ...) \
    {prefix "encode",  TASK(ENCODE, SHORT_TIME),  __VA_ARGS__}, \
    {prefix "decode",  TASK(DECODE, SHORT_TIME),  __VA_ARGS__}, \
    {prefix "convert", TASK(CONVERT, SHORT_TIME), __VA_ARGS__}

#define ARRAY TASK(CONVERT, MEMORY_RATE), .ratio = 0.85, .of_limit = true
#define ARRAYS(prefix, from) \
    {prefix "32K", ARRAY, .sample = &(from), .items = 32 * KB}, \
    {prefix "8M",  ARRAY, .sample = &(from), .items = 8 * MB}

#define GRAPH(suffix, nodes) \
    {"graph-encode-" suffix, TASK(ENCODE, ITEM_TIME), .sample = &bench_graph, .items = (nodes)}, \
    {"graph-decode-" suffix, TASK(DECODE, ITEM_TIME), .sample = &bench_graph, .items = (nodes)}

#define RECORD_FILE .sample = &bench_nested, .items = 20000

#define LOOP(prefix, name, job_, ...) \
    {prefix #name, TASK(job_, LONG_TIME), .program = &bench_##name, .items = 1000, __VA_ARGS__}
#define LOOPS(prefix, ...) \
    LOOP(prefix, sum, __VA_ARGS__), \
    LOOP(prefix, filter, __VA_ARGS__), \
    LOOP(prefix, histogram, __VA_ARGS__), \
    LOOP(prefix, transpose, __VA_ARGS__), \
    LOOP(prefix, stencil, __VA_ARGS__)

const bench_case bench_cases[] = {
    STEPS("shm-", .tcp = false),
    LARGE_STEPS("view-", .zero_copy = true),
    STEPS("tcp-", .tcp = true),
    {"put-64MB",      BYTES(64 * MB), BENCH_PUBLISHER_TIME, .ratio = 1.1},
    {"borrow-64MB",   BYTES(64 * MB), BENCH_PUBLISHER_TIME, .ratio = 0.01, .zero_copy = true},
    {"first-step",    BYTES(8),       BENCH_FIRST_STEP,     .ratio = 0.05},
    {"memory-8B",     BYTES(8),       PEAK_MEMORY,          .steps = 1000000},
    {"memory-1MB",    BYTES(MB),      PEAK_MEMORY,          .steps = 2000},
    {"memory-64MB",   BYTES(64 * MB), PEAK_MEMORY,          .steps = 20},
    {"memory-growth", BYTES(8),       MEMORY_GROWTH},
    {"idle",          BYTES(8),       IDLE_CPU},

    EVENTS("shm-", .tcp = false),
    EVENTS("tcp-", .tcp = true),
    {"round-trip",    BYTES(8),       BENCH_HALF_ROUND_TRIP, .ratio = 2, .events = true},
    {"memory-growth", BYTES(64),      MEMORY_GROWTH,         .events = true},
    {"idle",          BYTES(64),      IDLE_CPU,              .events = true},

    RECORD("flat-", .sample = &bench_flat, .ratio = 0.5),
    RECORD("nested-", .sample = &bench_nested, .ratio = 1),
    ARRAYS("float-double-", bench_floats),
    ARRAYS("double-float-", bench_doubles),
    ARRAYS("int32-int64-", bench_int32s),
    ARRAYS("int64-int32-", bench_int64s),
    GRAPH("1K", 1000),
    GRAPH("100K", 100000),
    {"file-write", TASK(WRITE, ITEM_TIME), RECORD_FILE},
    {"file-read",  TASK(READ, ITEM_TIME),  RECORD_FILE},
    {"file-seek",  TASK(SEEK, SHORT_TIME), RECORD_FILE},

    {"compile", TASK(COMPILE, LONG_TIME), .program = &bench_ten_lines, .items = 10, .ratio = 4},
    {"call",    TASK(CALL, SHORT_TIME),   .program = &bench_small_filter, .items = 10},
    LOOPS("hot-", OPTIMISED, .ratio = 1.3, .of_limit = true),
    LOOPS("tinycc-", TINYCC, .ratio = 0),
    LOOP("built-in-", sum, BUILT_IN, .ratio = 0),
    LOOP("built-in-", histogram, BUILT_IN, .ratio = 0),
    LOOP("built-in-", transpose, BUILT_IN, .ratio = 0),

    {"terminal",     TASK(TERMINAL, EVENT_RATE),  .ratio = 3},
    {"filter",       TASK(FILTER, EVENT_RATE),    .ratio = 3},
    {"transform",    TASK(TRANSFORM, EVENT_RATE), .ratio = 3},
    {"join",         TASK(JOIN, EVENT_RATE),      .ratio = 3},
    {"fan-out-50KB", TO_FOUR, BENCH_BYTE_RATE,    .ratio = 2, .events = true},
    {"chain-1",      TASK(CHAIN, ITEM_TIME),      .items = 1},
    {"chain-10",     TASK(CHAIN, ITEM_TIME),      .items = 10},
    {"chain-100",    TASK(CHAIN, ITEM_TIME),      .items = 100, .ratio = 1.25},
    {"10K-idle",     TASK(FILTER, EVENT_RATE),    .idle_stones = 10000, .ratio = 0.9},

    FLEXPATH("discard-1pct",   ONE_PERCENT, BENCH_STEP_RATE,      .ratio = 10,   .discards = true),
    FLEXPATH("unwatched-64MB", UNWATCHED,   BENCH_PUBLISHER_TIME, .ratio = 0.01, .discards = true),
    AUDIENCES("1MB", MB),
    AUDIENCES("8MB", 8 * MB),
    AUDIENCES("64MB", 64 * MB),
    PYTHON("8B", 8),
    PYTHON("4KB", 4 * KB),
    PYTHON("1MB", MB),
    PYTHON("64MB", 64 * MB),
    PYTHON_AND_C("1MB", MB),
    PYTHON_AND_C("8MB", 8 * MB),
    PYTHON_AND_C("64MB", 64 * MB),
    FLEXPATH("64x64", ALL_TO_ALL, BENCH_STEP_RATE),

    TOPICS("4KB",  4 * KB,  1),
    TOPICS("4KB",  4 * KB,  4),
    TOPICS("4KB",  4 * KB,  16),
    TOPICS("50KB", 50 * KB, 1),
    TOPICS("50KB", 50 * KB, 4),
    TOPICS("50KB", 50 * KB, 16),
    TOPIC("100000-topics", 4 * KB, 1, BENCH_BYTE_RATE, .items = 100000, .ratio = 0.9,
          .baseline = "4KB-to-1"),
    BURSTS("4KB",  4 * KB),
    BURSTS("50KB", 50 * KB),

    EVENTS("", EVPATH),
    {"round-trip", BYTES(8), BENCH_HALF_ROUND_TRIP, .ratio = 0.5, .events = true, EVPATH},
    {"thread-64B", BYTES(64), BENCH_EVENT_RATE, .ratio = 2, .events = true, EVPATH},
    {"thread-1MB", BYTES(MB), BENCH_BYTE_RATE,  .ratio = 2, .events = true, EVPATH},
    {"thread-round-trip", BYTES(8), BENCH_HALF_ROUND_TRIP, .ratio = 0.5, .events = true, EVPATH},
    {"terminal",   TASK(TERMINAL, EVENT_RATE),  .ratio = 2, EVPATH},
    {"filter",     TASK(FILTER, EVENT_RATE),    .ratio = 2, EVPATH},
    {"transform",  TASK(TRANSFORM, EVENT_RATE), .ratio = 2, EVPATH},
    {"join",       TASK(JOIN, EVENT_RATE),      .ratio = 2, EVPATH},

    ADIOS2("8B", BYTES(8)),
    ADIOS2("4KB", BYTES(4 * KB)),
    ADIOS2("100x1KB", VARIABLES),
    ADIOS2("1MB", BYTES(MB)),
    ADIOS2("64MB", BYTES(64 * MB)),
    ADIOS2("2x2", TWO_BY_TWO),
    ADIOS2("64MB-1pct", ONE_PERCENT),
    ADIOS1("8B", BYTES(8)),
    ADIOS1("4KB", BYTES(4 * KB)),
    ADIOS1("100x1KB", VARIABLES),
    ADIOS1("1MB", BYTES(MB)),
    ADIOS1("64MB", BYTES(64 * MB)),
    ADIOS1("2x2", TWO_BY_TWO),
    ADIOS1_AND_C("1MB", BYTES(MB)),
    ADIOS1_AND_C("8MB", BYTES(8 * MB)),
    ADIOS1_AND_C("64MB", BYTES(64 * MB)),
    ADIOS1_AND_C("2x2", TWO_BY_TWO),

    FABRIC("round-trip",  8,       BENCH_HALF_ROUND_TRIP, 1.5, .events = true),
    FABRIC("events-64B",  64,      BENCH_EVENT_RATE,      0,   .events = true),
    FABRIC("events-4KB",  4 * KB,  BENCH_BYTE_RATE,       0,   .events = true),
    FABRIC("events-1MB",  MB,      BENCH_BYTE_RATE,       0.9, .events = true),
    FABRIC("events-16MB", 16 * MB, BENCH_BYTE_RATE,       0.9, .events = true),
    FABRIC("view-1MB",    MB,      BENCH_BYTE_RATE,       0.9, .zero_copy = true),
    FABRIC("view-64MB",   64 * MB, BENCH_BYTE_RATE,       0.9, .zero_copy = true),
    FABRIC("copy-1MB",    MB,      BENCH_BYTE_RATE,       0.9, .zero_copy = false),
    FABRIC("copy-64MB",   64 * MB, BENCH_BYTE_RATE,       0.9, .zero_copy = false),
    {"idle", BYTES(64), IDLE_CPU, .events = true, .fabric = true},

    WAN("1G-64B",         LONG,      BYTES(64),       SHARE(0.9)),
    WAN("1G-4KB",         LONG,      BYTES(4 * KB),   SHARE(0.9)),
    WAN("1G-100KB",       LONG,      BYTES(100 * KB), SHARE(0.9)),
    WAN("1G-100x1KB",     LONG,      VARIABLES,       SHARE(0.9)),
    WAN("1G-5MB",         LONG,      BYTES(5 * MB),   SHARE(0.9)),
    WAN("1G-3x3",         LONG,      THREE_BY_THREE,  SHARE(0.9)),
    WAN("1G-64KB-1pct",   LONG,      SMALL_SELECTED,  .ratio = 2),
    WAN("1G-smooth",      LONG,      BYTES(MB),       .smooth = true),
    WAN("1G-smooth-lz4",  LONG,      BYTES(MB),       .smooth = true, .codec = "lz4"),
    WAN("1G-smooth-zstd", LONG,      BYTES(MB),       .smooth = true, .codec = "zstd"),
    WAN("4G-4KB",         LONG_FAST, BYTES(4 * KB),   SHARE(0.9)),
    WAN("4G-100x1KB",     LONG_FAST, VARIABLES,       SHARE(0.9)),
    WAN("4G-3x3",         LONG_FAST, THREE_BY_THREE,  SHARE(0.9)),
    WAN("4G-1MB",         LONG_FAST, BYTES(MB),       SHARE(0.9)),
    WAN("4G-64MB",        LONG_FAST, BYTES(64 * MB),  SHARE(0.9)),
    WAN("open-4KB",       OPEN,      BYTES(4 * KB),   SHARE(0.85)),
    WAN("open-1MB",       OPEN,      BYTES(MB),       SHARE(0.85)),
    WAN("open-64MB",      OPEN,      BYTES(64 * MB),  SHARE(0.85)),
};
// clang-format on

const size_t bench_case_count = sizeof bench_cases / sizeof *bench_cases;

const char *bench_suite(const bench_case *test)
{
    if (test->link)
        return "wan";
    if (test->fabric)
        return "fabric";
    if (test->topics)
        return "topics";
    if (test->evpath)
        return "evpath";
    if (test->adios)
        return "adios";
    if (test->flexpath)
        return "flexpath";
    if (bench_is_flow(test) || test->shape.fan_out)
        return "stones";
    return test->sample ? "ffs" : test->program ? "cod" : test->events ? "events" : "channel";
}

int bench_processes(const bench_case *test)
{
    return test->job == BENCH_STREAM ? test->shape.ranks + bench_subscribers(&test->shape) : 1;
}

bool bench_is_flow(const bench_case *test)
{
    return test->job >= BENCH_TERMINAL;
}

bool bench_uses_files(const bench_case *test)
{
    return test->job == BENCH_WRITE || test->job == BENCH_READ || test->job == BENCH_SEEK;
}

const bench_case *bench_find_case(const char *suite, const char *name)
{
    for (const bench_case *test = bench_cases; test < bench_cases + bench_case_count; test++)
        if (strcmp(bench_suite(test), suite) == 0 && strcmp(test->name, name) == 0)
            return test;
    return NULL;
}
