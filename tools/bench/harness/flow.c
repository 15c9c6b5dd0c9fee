#include "flow.h"

#include "trial.h"

#include <inttypes.h>

enum {
    VALUES = 8 /* a reading's value goes round these, and the filter drops the 0 */
};

// clang-format off
const bench_layout bench_reading_layout = {BENCH_STRUCTURE("reading", bench_reading,
    BENCH_FIELD(bench_reading, id, CAIRN_INT64),
    BENCH_FIELD(bench_reading, time, CAIRN_FLOAT64),
    BENCH_FIELD(bench_reading, value, CAIRN_FLOAT64),
    BENCH_FIELD(bench_reading, position, CAIRN_FLOAT64, .shape = "[3]"))};

const bench_layout bench_weight_layout = {BENCH_STRUCTURE("weight", bench_weight,
    BENCH_FIELD(bench_weight, id, CAIRN_INT64),
    BENCH_FIELD(bench_weight, factor, CAIRN_FLOAT64))};

const bench_layout bench_result_layout = {BENCH_STRUCTURE("result", bench_result,
    BENCH_FIELD(bench_result, id, CAIRN_INT64),
    BENCH_FIELD(bench_result, value, CAIRN_FLOAT64))};

#define TEXT(...) #__VA_ARGS__

static const char filter[] = TEXT({
    return input.value > 0.5;
});

static const char transform[] = TEXT({
    output.id = input.id;
    output.value = input.value * input.position[2];
    return 1;
});

static const char join[] = TEXT({
    if (EVcount_reading() > 0 && EVcount_weight() > 0) {
        reading *r = EVdata_reading(0);
        weight *w = EVdata_weight(0);
        result pair;

        pair.id = r->id;
        pair.value = r->value * w->factor;
        if (r->id == w->id)
            EVsubmit(0, pair);
        EVdiscard_reading(0);
        EVdiscard_weight(0);
    }
});
// clang-format on

const char *bench_flow_text(const bench_case *test)
{
    return test->job == BENCH_FILTER      ? filter
           : test->job == BENCH_TRANSFORM ? transform
           : test->job == BENCH_JOIN      ? join
                                          : NULL;
}

static double value_of(int64_t id)
{
    return (double)(id & (VALUES - 1));
}

bool bench_next_event(bench_flow *flow, bench_event *event)
{
    bool joins = flow->job == BENCH_JOIN, is_weight = joins && flow->sent % 2;
    int64_t id = joins ? flow->sent / 2 : flow->sent;

    if (is_weight)
        event->weight = (bench_weight){id, (double)id};
    else
        event->reading = (bench_reading){id, (double)id, value_of(id), {1, 2, (double)id}};
    flow->sent++;
    return is_weight;
}

static int64_t next_out(const bench_flow *flow, int64_t id)
{
    return id + (flow->job == BENCH_FILTER && id % VALUES == 0);
}

void bench_take_event(bench_flow *flow, const void *record)
{
    const bench_reading *reading = record;
    const bench_result *result = record;
    int64_t id = next_out(flow, flow->awaited);
    bool right = flow->job == BENCH_TRANSFORM || flow->job == BENCH_JOIN
                     ? result->id == id && result->value == value_of(id) * (double)id
                     : reading->id == id && reading->time == (double)id &&
                           reading->value == value_of(id) && reading->position[0] == 1 &&
                           reading->position[1] == 2 && reading->position[2] == (double)id;

    if (!right)
        bench_fail("event %" PRId64 " is missing, or has wrong data", id);
    flow->awaited = id + 1;
}

void bench_check_flow(const bench_flow *flow)
{
    int64_t end = flow->job == BENCH_JOIN ? flow->sent / 2 : flow->sent;

    if (next_out(flow, flow->awaited) != next_out(flow, end))
        bench_fail("events came out up to %" PRId64 ", of %" PRId64, flow->awaited, end);
}
