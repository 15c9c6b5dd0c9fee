/* EVPath's stones in one process, with no network thread. Its word is "copy", for records that are
 * the caller's again after a submit, or "lend", for records that it may keep and need not copy. */
#include "evpath_stones.h"

#include "../harness/flow.h"
#include "evpath_formats.h"

#include <evpath.h>
#include <string.h>

enum {
    LENT = 16 /* more records than a join holds at once */
};

static CManager manager;
static FMStructDescList reading, weight, result;

static int on_event(CManager cm, void *event, void *flow, attr_list attributes)
{
    (void)cm, (void)attributes;
    bench_take_event(flow, event);
    return 0;
}

static void on_return(void *event, void *arg)
{
    (void)event, (void)arg;
}

/* Returns the stone that events are submitted to. */
static EVstone build(const bench_case *test, bench_flow *flow)
{
    char *text = (char *)bench_flow_text(test);
    EVstone last = EValloc_stone(manager);

    EVassoc_terminal_action(manager, last, bench_gives_results(test) ? result : reading, on_event,
                            flow);
    if (!text)
        return last;

    EVstone first = EValloc_stone(manager);

    if (test->job == BENCH_JOIN) {
        FMStructDescList known[] = {reading, weight, result, NULL};

        EVassoc_multi_action(manager, first, create_multityped_action_spec(known, text), NULL);
    } else {
        EVassoc_immediate_action(manager, first,
                                 test->job == BENCH_FILTER
                                     ? create_filter_action_spec(reading, text)
                                     : create_transform_action_spec(reading, result, text),
                                 NULL);
    }
    EVstone_set_output(manager, first, 0, last);
    return first;
}

static EVsource open_source(const bench_task *task, EVstone stone, FMStructDescList formats)
{
    const char *word = *(char *const *)task->tuning;

    return word && strcmp(word, "lend") == 0
               ? EVcreate_submit_handle_free(manager, stone, formats, on_return, NULL)
               : EVcreate_submit_handle(manager, stone, formats);
}

void bench_evpath_stones(bench_task *task)
{
    bench_flow flow = {.job = task->test->job};
    bench_event events[LENT];

    reading = bench_formats(bench_reading_layout);
    weight = bench_formats(bench_weight_layout);
    result = bench_formats(bench_result_layout);
    manager = CManager_create();

    EVstone first = build(task->test, &flow);
    EVsource readings = open_source(task, first, reading);
    EVsource weights = open_source(task, first, weight);

    while (bench_again(task)) {
        bench_event *event = &events[flow.sent % LENT];

        EVsubmit(bench_next_event(&flow, event) ? weights : readings, event, NULL);
    }
    bench_check_flow(&flow);
}
