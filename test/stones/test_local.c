/* Terminal and split stones, actions and threads, within one node. */
#include "test/stones/graph.h"

#include <stdlib.h>

static void a_terminal_acts_on_the_submitters_own_record(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};

    submit_samples(sink_open(&end, node, "end"), 0, 100, MIB);
    assert_int_equal(end.count, 100);
    assert_ptr_equal(end.last_bytes, pattern(99));

    cairn_stone_info info;

    assert_true(cairn_node_stone_at(node, 0, &info));
    assert_string_equal(info.name, "end");
    assert_string_equal(info.kind, "terminal");
    assert_int_equal(info.events_in, 100);
    assert_false(cairn_node_stone_at(node, 1, &info));
    assert_ok(cairn_node_close(node));
}

static void note_type(cairn_event *event, void *arg)
{
    assert_null(cairn_event_origin(event));
    *(uint64_t *)arg = cairn_type_id(cairn_event_type(event));
}

static void a_terminal_takes_its_own_type_or_any(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *any;
    sink end = {0};
    uint64_t id = 0;

    assert_status(cairn_submit(sink_open(&end, node, "end"), tick_type(), &id, 0),
                  CAIRN_WRONG_TYPE);
    assert_error_holds("\"end\" takes the type \"sample\", not \"tick\"");
    assert_ok(cairn_terminal_create(node, NULL, NULL, note_type, &id, &any));
    assert_ok(cairn_submit(any, tick_type(), &(uint64_t){0}, 0));
    assert_int_equal(id, cairn_type_id(tick_type()));
    submit_samples(any, 0, 1, 0);
    assert_int_equal(id, cairn_type_id(sample_type()));
    assert_ok(cairn_node_close(node));
}

static void wrong_calls_are_refused_by_name(void)
{
    cairn_node *node = open_node(NULL), *other = open_node(NULL), *never;
    cairn_stone *fan = new_split(node, "fan"), *stone;
    sink end = {0};

    assert_status(cairn_split_create(node, "fan", &stone), CAIRN_IN_USE);
    assert_status(cairn_split_create(node, "", &stone), CAIRN_INVALID);
    assert_status(cairn_link(sink_open(&end, node, "end"), fan), CAIRN_INVALID);
    assert_error_holds("can have no output");
    assert_status(cairn_link(fan, new_split(other, NULL)), CAIRN_INVALID);
    assert_error_holds("joined by a bridge");
    assert_status(cairn_submit(fan, sample_type(), NULL, 0), CAIRN_INVALID);
    assert_status(cairn_emit(fan, tick_type(), &(uint64_t){0}), CAIRN_INVALID);
    assert_status(cairn_bridge_create(node, "somewhere", "end", &stone), CAIRN_INVALID);
    assert_error_holds("not a whole contact");
    assert_status(cairn_node_open("window=1", &never), CAIRN_INVALID);
    assert_status(cairn_node_open("interface=nosuch0", &never), CAIRN_NOT_FOUND);
    assert_ok(cairn_link(fan, end.stone));
    assert_status(cairn_submit(fan, sample_type(), &(sample){.size = 5}, 0), CAIRN_INVALID);
    assert_ok(cairn_stone_destroy(fan));
    new_split(node, "fan");
    assert_ok(cairn_node_close(node));
    assert_ok(cairn_node_close(other));
}

static void a_split_copies_an_array_once_however_many_keep_it(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, NULL);
    cairn_event *kept[4] = {0};
    sink ends[4] = {0};

    for (size_t i = 0; i < COUNT(ends); i++) {
        ends[i].then = keep_latest;
        ends[i].arg = &kept[i];
        assert_ok(cairn_link(fan, sink_open(&ends[i], node, NULL)));
    }
    submit_samples(fan, 0, 10, MIB);
    assert_int_equal(inspect(fan).events_out, 40);
    assert_ok(cairn_node_close(node));

    const char *bytes = ((const sample *)cairn_event_record(kept[0]))->bytes;

    assert_ptr_not_equal(bytes, pattern(9));
    for (size_t i = 0; i < COUNT(ends); i++) {
        assert_int_equal(ends[i].count, 10);
        assert_ptr_equal(((const sample *)cairn_event_record(kept[i]))->bytes, bytes);
        assert_pattern(bytes, MIB, 9);
        cairn_event_release(kept[i]);
    }
}

static void a_dead_output_stops_no_other_and_is_reported_once(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, NULL);
    sink dead = {0}, alive = {0};

    assert_ok(cairn_link(fan, sink_open(&dead, node, "dead")));
    assert_ok(cairn_link(fan, sink_open(&alive, node, "alive")));
    submit_samples(fan, 0, 3, 10);
    assert_ok(cairn_stone_destroy(dead.stone));
    submit_samples(fan, 3, 10, 10);
    assert_status(cairn_node_drain(node, CAIRN_WAIT), CAIRN_INVALID);
    assert_error_holds("\"dead\" has been destroyed");
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_int_equal(dead.count, 3);
    assert_int_equal(alive.count, 10);
    assert_int_equal(counter(node, "events_undeliverable"), 7);
    assert_said("undeliverable", 1);
    submit_samples(fan, 10, 11, 10);
    assert_status(cairn_node_close(node), CAIRN_INVALID);
}

static void a_split_waits_for_its_first_link(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, "fan");
    sink end = {0};

    assert_status(try_sample(fan, 0, 0, 1, 0.01), CAIRN_TIMED_OUT);
    assert_error_holds("the split stone \"fan\" to be linked");
    assert_ok(cairn_link(fan, sink_open(&end, node, NULL)));
    submit_samples(fan, 0, 1, 1);
    expect_samples(&end, 1);
    assert_ok(cairn_node_close(node));
}

static void a_long_chain_keeps_order_without_a_deep_stack(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};
    cairn_stone *first = sink_open(&end, node, NULL);

    for (int i = 0; i < 20000; i++) {
        cairn_stone *earlier = new_split(node, NULL);

        assert_ok(cairn_link(earlier, first));
        first = earlier;
    }
    submit_samples(first, 0, 5, 100);
    expect_samples(&end, 5);
    assert_ok(cairn_node_close(node));
}

static void submit_successor(cairn_event *event, void *arg)
{
    const sample *got = cairn_event_record(event);
    sink *self = arg;

    if (got->index + 1 < 5000)
        assert_ok(try_sample(self->stone, 0, got->index + 1, 50, 0));
}

static void an_action_may_submit_to_its_own_stone(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {.then = submit_successor};

    submit_samples(sink_open(&end, node, NULL), 0, 1, 50);
    assert_ok(cairn_node_drain(node, CAIRN_WAIT));
    assert_int_equal(end.count, 5000);
    assert_ok(cairn_node_close(node));
}

static void forward(cairn_event *event, void *arg)
{
    assert_ok(cairn_forward(((sink *)arg)->arg, event, 0));
}

static void an_action_never_waits_but_its_stone_does(void)
{
    cairn_node *node = open_node("window=16KiB");
    cairn_stone *unlinked = new_split(node, "unlinked");
    sink first = {.then = forward, .arg = unlinked}, last = {0};
    size_t sent = submit_until_full(sink_open(&first, node, NULL), 0, KIB);

    assert_error_holds("\"unlinked\"");
    assert_in_range(sent, 8, 18);
    assert_int_equal(first.count, 1);
    assert_ok(cairn_link(unlinked, sink_open(&last, node, NULL)));
    expect_samples(&last, sent);
    assert_ok(cairn_node_close(node));
}

static void destroying_a_stone_reports_what_was_queued(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *unlinked = new_split(node, NULL);
    sink first = {.then = forward, .arg = unlinked};

    submit_samples(sink_open(&first, node, "first"), 0, 10, 1);
    assert_status(cairn_node_drain(node, 0.01), CAIRN_TIMED_OUT);
    assert_ok(cairn_stone_destroy(first.stone));
    assert_ok(cairn_stone_destroy(unlinked));
    assert_int_equal(counter(node, "events_undeliverable"), 10);
    assert_status(cairn_node_close(node), CAIRN_INVALID);
    assert_error_holds("\"first\" was destroyed with events in its queue");
}

static void many_threads_submit_to_one_graph(void)
{
    cairn_node *node = open_node("window=64KiB");
    cairn_stone *fan = new_split(node, NULL);
    sink last = {0}, other = {0};
    sink first = {.then = forward, .arg = sink_open(&last, node, NULL)};

    assert_ok(cairn_link(fan, sink_open(&first, node, NULL)));
    assert_ok(cairn_link(fan, sink_open(&other, node, NULL)));
    submit_from_threads(fan, 2000);
    assert_ok(cairn_node_close(node));
    assert_int_equal(last.count, MAX_SOURCES * 2000);
    assert_int_equal(other.count, MAX_SOURCES * 2000);
}

static void destroy_all(cairn_event *event, void *arg)
{
    sink *self = arg;

    assert_status(cairn_node_drain(self->node, 0), CAIRN_INVALID);
    assert_status(cairn_node_close(self->node), CAIRN_INVALID);
    assert_ok(cairn_stone_destroy(self->stone));
    assert_ok(cairn_stone_destroy(self->arg));
    assert_pattern(((const sample *)cairn_event_record(event))->bytes, 100, 0);
}

static void an_action_may_destroy_its_stone_and_its_sender(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, NULL);
    sink end = {.then = destroy_all, .arg = fan};
    cairn_stone_info info;

    assert_ok(cairn_link(fan, sink_open(&end, node, NULL)));
    submit_samples(fan, 0, 1, 100);
    assert_int_equal(end.count, 1);
    assert_false(cairn_node_stone_at(node, 0, &info));
    assert_ok(cairn_node_close(node));
}

static void *submit_one(void *stone)
{
    submit_samples(stone, 0, 1, 10);
    return NULL;
}

static void *destroy_sink(void *arg)
{
    sink *self = arg;

    assert_ok(cairn_stone_destroy(self->stone));
    assert_int_equal(self->count, 1);
    return NULL;
}

static void destroying_waits_for_an_action_on_another_thread(void)
{
    cairn_node *node = open_node("patience=10ms");
    sink end = {.blocked = true};
    pthread_t submitter, destroyer;

    assert_int_equal(pthread_create(&submitter, NULL, submit_one, sink_open(&end, node, "end")), 0);
    AWAIT(end.acting);
    submit_samples(end.stone, 1, 4, 10);
    assert_int_equal(pthread_create(&destroyer, NULL, destroy_sink, &end), 0);
    await_said("the action of the terminal stone \"end\" to return");
    end.blocked = false;
    pthread_join(submitter, NULL);
    pthread_join(destroyer, NULL);
    assert_int_equal(counter(node, "events_undeliverable"), 3);
    assert_status(cairn_node_close(node), CAIRN_INVALID);
}

static void count_event(cairn_event *event, void *arg)
{
    (void)event;
    ++*(atomic_size_t *)arg;
}

static void *submit_from_all(void *stone)
{
    submit_from_threads(stone, 500);
    return NULL;
}

static void outputs_come_and_go_while_events_flow(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, NULL), *passing;
    sink steady = {0};
    pthread_t source;

    assert_ok(cairn_link(fan, sink_open(&steady, node, NULL)));
    assert_int_equal(pthread_create(&source, NULL, submit_from_all, fan), 0);
    for (int i = 0; i < 20; i++) {
        atomic_size_t *seen = calloc(1, sizeof *seen);

        assert_ok(cairn_terminal_create(node, "passing", NULL, count_event, seen, &passing));
        assert_ok(cairn_link(fan, passing));
        AWAIT(*seen > 0 || steady.count == (size_t)MAX_SOURCES * 500);
        assert_ok(cairn_stone_destroy(passing));
        free(seen);
    }
    pthread_join(source, NULL);
    submit_samples(fan, 500, 501, 0);
    assert_status(cairn_node_close(node), CAIRN_INVALID);
    assert_int_equal(steady.count, MAX_SOURCES * 500 + 1);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_terminal_acts_on_the_submitters_own_record),
        SOLO(a_terminal_takes_its_own_type_or_any),
        SOLO(wrong_calls_are_refused_by_name),
        SOLO(a_split_copies_an_array_once_however_many_keep_it),
        SOLO(a_dead_output_stops_no_other_and_is_reported_once),
        SOLO(a_split_waits_for_its_first_link),
        SOLO(a_long_chain_keeps_order_without_a_deep_stack),
        SOLO(an_action_may_submit_to_its_own_stone),
        SOLO(an_action_never_waits_but_its_stone_does),
        SOLO(destroying_a_stone_reports_what_was_queued),
        SOLO(many_threads_submit_to_one_graph),
        SOLO(an_action_may_destroy_its_stone_and_its_sender),
        SOLO(destroying_waits_for_an_action_on_another_thread),
        SOLO(outputs_come_and_go_while_events_flow),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
