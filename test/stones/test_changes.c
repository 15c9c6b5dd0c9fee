/* Freezing, replacing and relinking, while events flow. */
#include "test/stones/graph.h"

#include <cairn/actions.h>

#include <sched.h>
#include <stdio.h>

enum {
    CHANGES = 100,
    EVENTS = 1000000
};

static cairn_stone *new_filter(cairn_node *node, const char *name, cairn_stone *output)
{
    cairn_action_spec all = {CAIRN_FILTER, sample_type(),
                             .source = "param int version = 0; return 1;"};
    cairn_stone *stone;

    assert_ok(cairn_stone_create(node, name, &all, 1, &stone));
    assert_ok(cairn_link(stone, output));
    return stone;
}

static void a_frozen_stone_keeps_its_events_and_says_so(void)
{
    cairn_node *node = open_node("window=64KiB");
    sink end = {0};
    cairn_stone *filter = new_filter(node, "cold", sink_open(&end, node, NULL)),
                *head = new_split(node, NULL);

    assert_ok(cairn_link(head, filter));
    assert_ok(cairn_stone_freeze(filter, CAIRN_WAIT));
    assert_ok(cairn_stone_freeze(filter, CAIRN_WAIT));

    size_t sent = submit_until_full(head, 0, KIB);

    assert_error_holds("\"cold\" to be thawed");
    assert_status(cairn_stone_drain(filter, 0.01), CAIRN_TIMED_OUT);
    assert_status(cairn_relink(head, 0, end.stone, 0.01), CAIRN_TIMED_OUT);
    assert_true(sent > 0 && end.count == 0 && inspect(filter).frozen);
    assert_ok(cairn_stone_thaw(filter));
    expect_samples(&end, sent);

    assert_ok(cairn_stone_freeze(filter, CAIRN_WAIT));
    submit_samples(head, sent, sent + 3, KIB);
    assert_ok(cairn_node_close(node));
    assert_int_equal(end.count, sent + 3);
}

typedef struct stream {
    cairn_stone *head;
    atomic_size_t changes;
} stream;

/* It stays within a share of the events for each change, so that all of them are made under load.
 */
static void *pour(void *arg)
{
    stream *flow = arg;

    for (size_t share = 0; share < CHANGES; share++) {
        while (flow->changes + 1 < share)
            sched_yield();
        submit_samples(flow->head, share * (EVENTS / CHANGES), (share + 1) * (EVENTS / CHANGES), 0);
    }
    return NULL;
}

static void change(cairn_node *node, cairn_stone *first, cairn_stone **second, cairn_stone *end,
                   size_t number)
{
    cairn_stone *successor = new_filter(node, NULL, end);
    char source[80];

    snprintf(source, sizeof source, "param int version = 0; return version + %zu;", number + 1);
    assert_ok(cairn_stone_replace(
        first, &(cairn_action_spec){CAIRN_FILTER, sample_type(), .source = source}, 1));
    assert_ok(cairn_stone_set(first, "version", "3"));

    /* The old path has a backlog, which the new one must not overtake. */
    assert_ok(cairn_stone_freeze(*second, CAIRN_WAIT));
    sched_yield();
    assert_ok(cairn_stone_thaw(*second));
    assert_ok(cairn_relink(first, 0, successor, CAIRN_WAIT));
    assert_ok(cairn_stone_destroy(*second));
    *second = successor;
}

static void a_hundred_changes_lose_and_reorder_nothing(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};
    cairn_stone *second = new_filter(node, NULL, sink_open(&end, node, NULL));
    stream flow = {.head = new_filter(node, NULL, second)};
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, pour, &flow), 0);
    for (; flow.changes < CHANGES; flow.changes++) {
        while (end.count < flow.changes * (EVENTS / CHANGES))
            sched_yield();
        change(node, flow.head, &second, end.stone, flow.changes);
    }
    pthread_join(thread, NULL);
    expect_samples(&end, EVENTS);
    assert_ok(cairn_node_close(node));
}

typedef struct relinking {
    cairn_stone *from, *to;
    cairn_status status;
} relinking;

static void *relink(void *arg)
{
    relinking *task = arg;

    task->status = cairn_relink(task->from, 0, task->to, CAIRN_WAIT);
    return NULL;
}

static void a_relink_to_a_stone_that_goes_meanwhile_fails(void)
{
    cairn_node *node = open_node("window=1GiB");
    sink end = {0};
    cairn_stone *old = new_filter(node, NULL, sink_open(&end, node, NULL));
    relinking task = {new_filter(node, NULL, old), new_filter(node, NULL, end.stone), CAIRN_OK};
    pthread_t thread;
    size_t sent = 0;

    assert_ok(cairn_stone_freeze(old, CAIRN_WAIT));
    submit_samples(task.from, sent, sent + 1, 0);
    assert_int_equal(pthread_create(&thread, NULL, relink, &task), 0);

    /* Events queue once the relink has paused the stone. */
    for (sent++; inspect(task.from).queued_bytes == 0; sent++) {
        sched_yield();
        submit_samples(task.from, sent, sent + 1, 0);
    }
    assert_ok(cairn_stone_destroy(task.to));
    assert_ok(cairn_stone_thaw(old));
    pthread_join(thread, NULL);
    assert_int_equal(task.status, CAIRN_INVALID);
    expect_samples(&end, sent);
    assert_ok(cairn_node_close(node));
}

static void parameters_are_set_together_and_awaited(void)
{
    cairn_action_spec actions[] = {
        {CAIRN_FILTER, sample_type(), .source = "param double p; return p == 2;"},
        {CAIRN_FILTER, .source = "param int p = 0; return p;"}};
    cairn_node *node = open_node(NULL);
    sink end = {0};
    cairn_stone *stone = new_filter(node, NULL, sink_open(&end, node, NULL));

    assert_ok(cairn_stone_replace(stone, actions, COUNT(actions)));
    assert_status(cairn_stone_set(stone, "p", "1.5"), CAIRN_INVALID);
    assert_status(try_sample(stone, 0, 0, 0, 0), CAIRN_TIMED_OUT);
    assert_error_holds("no default");
    assert_ok(cairn_stone_set(stone, "p", "2"));
    submit_samples(stone, 0, 3, 0);
    expect_samples(&end, 3);
    assert_ok(cairn_node_close(node));
}

static cairn_status freeze_self(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    (void)event;
    (void)outcome;
    assert_status(cairn_stone_set(*(cairn_stone **)arg, "p", "1"), CAIRN_INVALID);
    return cairn_stone_freeze(*(cairn_stone **)arg, CAIRN_WAIT);
}

static void a_stone_that_freezes_itself_lets_its_node_close(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};
    cairn_stone *stone;

    assert_ok(cairn_stone_create(
        node, NULL, &(cairn_action_spec){CAIRN_FILTER, .function = freeze_self, .arg = &stone}, 1,
        &stone));
    assert_ok(cairn_link(stone, sink_open(&end, node, NULL)));
    submit_samples(stone, 0, 5, 8);
    assert_ok(cairn_node_close(node));
    assert_int_equal(end.count, 5);
}

static cairn_status replace_self(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    cairn_stone *stone = *(cairn_stone **)arg;

    (void)event;
    (void)outcome;
    assert_status(cairn_stone_drain(stone, 0), CAIRN_INVALID);
    return cairn_stone_replace(stone, &(cairn_action_spec){CAIRN_FILTER, .source = "return 0;"}, 1);
}

static void an_action_may_replace_itself(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};
    cairn_stone *stone;

    assert_ok(cairn_stone_create(
        node, NULL, &(cairn_action_spec){CAIRN_FILTER, .function = replace_self, .arg = &stone}, 1,
        &stone));
    assert_ok(cairn_link(stone, sink_open(&end, node, NULL)));
    assert_status(cairn_relink(stone, 1, end.stone, CAIRN_WAIT), CAIRN_NOT_FOUND);
    submit_samples(stone, 0, 5, 8);
    assert_ok(cairn_node_close(node));
    assert_int_equal(end.count, 1);
}

static void count_event(cairn_event *event, void *count)
{
    (void)event;
    ++*(atomic_size_t *)count;
}

/* Each turn doubles an event, so the ring holds far more than its windows. */
static void a_congested_cycle_keeps_turning(void)
{
    const char *route = "int turns = attr_ivalue(event_attrs, \"turns\");"
                        "set_int_attr(event_attrs, \"turns\", turns + 1); return turns == 10;";
    cairn_node *node = open_node("window=4KiB");
    cairn_stone *router, *twice = new_split(node, NULL), *end;
    atomic_size_t count = 0;

    assert_ok(cairn_stone_create(node, NULL, &(cairn_action_spec){CAIRN_ROUTER, .source = route}, 1,
                                 &router));
    assert_ok(cairn_terminal_create(node, NULL, NULL, count_event, &count, &end));
    assert_ok(cairn_link(router, new_filter(node, NULL, twice)));
    assert_ok(cairn_link(router, end));
    assert_ok(cairn_link(twice, router));
    assert_ok(cairn_link(twice, router));
    submit_samples(router, 0, 20, 100);
    assert_ok(cairn_node_close(node));
    assert_int_equal(count, 20 << 10);
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(a_frozen_stone_keeps_its_events_and_says_so),
                          SOLO(a_hundred_changes_lose_and_reorder_nothing),
                          SOLO(a_congested_cycle_keeps_turning),
                          SOLO(a_relink_to_a_stone_that_goes_meanwhile_fails),
                          SOLO(parameters_are_set_together_and_awaited),
                          SOLO(a_stone_that_freezes_itself_lets_its_node_close),
                          SOLO(an_action_may_replace_itself)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
