/* Cairn's stones in one process. Every graph ends in a terminal stone with a C function. */
#include "../harness/flow.h"
#include "../harness/task.h"
#include "cairn.h"

#include <cairn/actions.h>

#include <stdio.h>

static cairn_node *node;
static cairn_type *reading, *weight, *result;

static void on_event(cairn_event *event, void *flow)
{
    bench_take_event(flow, cairn_event_record(event));
}

static cairn_status is_numbered(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    (void)arg;
    outcome->value = ((const bench_reading *)cairn_event_record(event))->id >= 0;
    return CAIRN_OK;
}

static cairn_stone *put_before(cairn_stone *next, const char *name, cairn_action_spec action)
{
    cairn_stone *stone;

    action.input = reading;
    bench_must(cairn_stone_create(node, name, &action, 1, &stone));
    bench_must(cairn_link(stone, next));
    return stone;
}

static cairn_stone *put_filter_before(cairn_stone *next, const char *name)
{
    return put_before(next, name, (cairn_action_spec){CAIRN_FILTER, .function = is_numbered});
}

/* Its snippet and its host last as long as the process. */
static cairn_stone *put_join_before(cairn_stone *next, const char *text)
{
    const cairn_type *queues[] = {reading, weight};
    cairn_host *host;
    cairn_snippet *snippet;
    cairn_stone *stone;

    bench_must(cairn_host_create(&host));
    bench_must(cairn_host_add_type(host, result));
    bench_must(cairn_snippet_compile(
        &(cairn_snippet_spec){text, .queues = queues, .queue_count = 2, .host = host}, &snippet));
    bench_must(cairn_multiqueue_create_snippet(node, NULL, snippet, NULL, &stone));
    bench_must(cairn_link(stone, next));
    return stone;
}

/* Returns the stone that events are submitted to. */
static cairn_stone *build(const bench_case *test, bench_flow *flow)
{
    const char *text = bench_flow_text(test);
    cairn_stone *first;
    char name[32];

    bench_must(cairn_terminal_create(node, NULL, bench_gives_results(test) ? result : reading,
                                     on_event, flow, &first));
    for (size_t i = 0; i < test->idle_stones; i++) {
        snprintf(name, sizeof name, "idle %zu", i);
        put_filter_before(first, name);
    }
    for (size_t i = 0; test->job == BENCH_CHAIN && i < test->items; i++)
        first = put_filter_before(first, NULL);
    if (test->job == BENCH_FILTER)
        return put_before(first, NULL, (cairn_action_spec){CAIRN_FILTER, .source = text});
    if (test->job == BENCH_TRANSFORM)
        return put_before(first, NULL,
                          (cairn_action_spec){CAIRN_TRANSFORM, .output = result, .source = text});
    return test->job == BENCH_JOIN ? put_join_before(first, text) : first;
}

static void work(bench_task *task)
{
    bench_flow flow = {.job = task->test->job};
    bench_event event;

    reading = bench_type(bench_reading_layout);
    weight = bench_type(bench_weight_layout);
    result = bench_type(bench_result_layout);
    bench_must(cairn_node_open(NULL, &node));

    cairn_stone *first = build(task->test, &flow);

    while (bench_again(task)) {
        const cairn_type *type = bench_next_event(&flow, &event) ? weight : reading;

        bench_must(cairn_submit(first, type, &event, CAIRN_WAIT));
    }
    bench_must(cairn_node_close(node));
    bench_check_flow(&flow);
}

const bench_driver bench_cairn_stones = {.work = work};
