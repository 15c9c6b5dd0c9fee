/* Stones that hand their events to threads of their own. */
#include "test/stones/afar.h"

#include <sched.h>
#include <stdio.h>

enum {
    WORKERS = 4
};

static cairn_stone *new_crew(cairn_node *node, cairn_event_function *function, void *arg,
                             cairn_stone *output)
{
    cairn_action_spec spec = {CAIRN_FILTER, sample_type(), .function = function, .arg = arg,
                              .workers = WORKERS};
    cairn_stone *stone;

    assert_ok(cairn_stone_create(node, "crew", &spec, 1, &stone));
    assert_ok(cairn_link(stone, output));
    return stone;
}

typedef struct meeting {
    pthread_barrier_t barrier;
    atomic_size_t left;
} meeting;

/* All must be here at once, and the last event of each group leaves first. */
static cairn_status meet(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    uint64_t index = ((const sample *)cairn_event_record(event))->index;
    meeting *place = arg;

    (void)outcome;
    pthread_barrier_wait(&place->barrier);
    AWAIT(place->left == (index ^ (WORKERS - 1)));
    place->left++;
    return CAIRN_OK;
}

static void workers_run_at_once_and_their_results_keep_order(void)
{
    cairn_node *node = open_node(NULL);
    meeting place = {.left = 0};
    sink end = {0};

    pthread_barrier_init(&place.barrier, NULL, WORKERS);
    submit_samples(new_crew(node, meet, &place, sink_open(&end, node, NULL)), 0, 40, 20 * KIB);
    assert_ok(cairn_node_close(node));
    assert_int_equal(end.count, 40);
    pthread_barrier_destroy(&place.barrier);
}

static cairn_status refuse_odd_sources(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    (void)arg;
    if (((const sample *)cairn_event_record(event))->source % 2)
        return cairn_outcome_fail(outcome, "its source is 100% odd");
    return CAIRN_OK;
}

static void check_reason(cairn_event *event, void *arg)
{
    cairn_attribute why;

    (void)arg;
    assert_true(cairn_attributes_find(cairn_event_attributes(event), "cairn.error", &why));
    assert_string_equal(why.text,
                        "the function of the action stone \"crew\" failed: its source is 100% odd");
}

static void failures_keep_their_order_and_their_reasons(void)
{
    cairn_node *node = open_node("window=64KiB");
    sink end = {0}, failed = {.then = check_reason};
    cairn_stone *crew = new_crew(node, refuse_odd_sources, NULL, sink_open(&end, node, NULL));

    assert_ok(try_sample(crew, 1, 0, 0, CAIRN_WAIT));
    assert_status(cairn_node_drain(node, CAIRN_WAIT), CAIRN_FAULT);
    assert_status(cairn_submit(crew, tick_type(), &(uint64_t){0}, CAIRN_WAIT), CAIRN_WRONG_TYPE);
    assert_ok(cairn_link_errors(crew, sink_open(&failed, node, NULL)));
    submit_from_threads(crew, 300);
    assert_ok(cairn_node_close(node));
    assert_true(end.count == 1200 && failed.count == 1200);
}

static void only_one_worker_may_have_a_memory(void)
{
    cairn_node *node = open_node(NULL);
    cairn_action_spec spec = {CAIRN_FILTER, sample_type(), .source = COUNTING, .workers = 2};
    cairn_stone *stone;

    assert_status(cairn_stone_create(node, NULL, &spec, 1, &stone), CAIRN_INVALID);
    assert_error_holds("'next'");
    assert_ok(cairn_node_close(node));
}

static void change(cairn_stone *stone, cairn_node *other, sink *end, size_t number)
{
    cairn_action_spec spec = {CAIRN_FILTER, sample_type(), .source = "param int p; return p;",
                              .workers = number % (WORKERS + 1)};

    assert_ok(cairn_stone_replace(stone, &spec, 1));
    assert_ok(cairn_stone_set(stone, "p", "1"));
    assert_ok(cairn_stone_drain(stone, CAIRN_WAIT));
    assert_ok(cairn_stone_set(stone, "p", "2"));
    assert_ok(cairn_relink(stone, 0, end->stone, CAIRN_WAIT));
    assert_ok(cairn_stone_freeze(stone, CAIRN_WAIT));

    cairn_stone_info frozen = inspect(stone);

    assert_int_equal(frozen.events_in, frozen.events_out);
    assert_ok(cairn_stone_thaw(stone));
    assert_ok(cairn_stone_move(stone, contact_of(other), CAIRN_WAIT));
    assert_ok(cairn_stone_move(stone, NULL, CAIRN_WAIT));
}

static void a_crew_is_changed_under_load(void)
{
    cairn_node *node = open_node("window=64KiB"), *other = open_node(NULL);
    sink end = {0};
    pump flow = {new_crew(node, refuse_odd_sources, NULL, sink_open(&end, node, NULL)),
                 .count = 20000, .size = 30};

    pump_start(&flow);
    for (size_t i = 0; i < 10; i++) {
        flow.allowed += 2000;
        AWAIT(flow.sent > 2000 * i);
        change(flow.stone, other, &end, i);
    }
    pump_finish(&flow);
    assert_ok(cairn_node_close(node));
    assert_int_equal(end.count, flow.count);
    assert_ok(cairn_node_close(other));
}

/* Each event submits the next, so the stone is never at rest. */
typedef struct relay {
    cairn_stone *stone;
    atomic_bool stop;
} relay;

static cairn_status go_on(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    relay *self = arg;

    (void)outcome;
    if (!self->stop)
        try_sample(self->stone, 0, ((const sample *)cairn_event_record(event))->index + 1, 0, 0);
    return CAIRN_OK;
}

static void a_drain_does_not_wait_for_later_events(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};
    relay race = {0};

    race.stone = new_crew(node, go_on, &race, sink_open(&end, node, NULL));
    submit_samples(race.stone, 0, 1, 0);
    assert_ok(cairn_stone_drain(race.stone, CAIRN_WAIT));
    assert_true(end.count > 0);
    race.stop = true;
    assert_ok(cairn_node_close(node));
}

static cairn_status destroy_at_ten(cairn_event *event, cairn_outcome *outcome, void *stone)
{
    (void)outcome;
    if (((const sample *)cairn_event_record(event))->index == 10)
        assert_ok(cairn_stone_destroy(*(cairn_stone **)stone));
    return CAIRN_OK;
}

static void destroying_a_busy_crew_counts_every_event(void)
{
    for (int by_itself = 0; by_itself < 2; by_itself++) {
        cairn_node *node = open_node(NULL);
        cairn_stone *head = new_split(node, NULL), *crew;
        sink end = {0};

        crew = new_crew(node, by_itself ? destroy_at_ten : refuse_odd_sources, &crew,
                        sink_open(&end, node, NULL));
        assert_ok(cairn_link(head, crew));
        submit_samples(head, 0, 2000, 10);
        if (!by_itself)
            assert_ok(cairn_stone_destroy(crew));
        submit_samples(head, 2000, 2001, 10);
        AWAIT(end.count + counter(node, "events_undeliverable") == 2001);
        assert_status(cairn_node_close(node), CAIRN_INVALID);
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(workers_run_at_once_and_their_results_keep_order),
                          SOLO(failures_keep_their_order_and_their_reasons),
                          SOLO(only_one_worker_may_have_a_memory),
                          SOLO(a_crew_is_changed_under_load),
                          SOLO(a_drain_does_not_wait_for_later_events),
                          SOLO(destroying_a_busy_crew_counts_every_event)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
