/* Events, replies and back-pressure across bridges. */
#include "test/stones/graph.h"

#include <poll.h>
#include <stdlib.h>

static void events_of_every_size_cross_in_order(void)
{
    static const size_t edges[] = {1, 8 * KIB, 32 * KIB, 64 * KIB, 256 * KIB, 4 * MIB, 8 * MIB};
    span link = {0};
    size_t sent = 0;

    span_open(&link, NULL);
    for (size_t i = 0; i < COUNT(edges); i++) {
        for (size_t size = edges[i] - 1; size <= edges[i] + 1; size++, sent++)
            submit_samples(link.bridge, sent, sent + 1, size);
    }
    submit_samples(link.bridge, sent, sent + 1, 16 * MIB);
    submit_samples(link.bridge, sent + 1, 20000, 64);
    assert_ok(cairn_node_drain(link.near, CAIRN_WAIT));
    assert_int_equal(link.end.count, 20000);
    assert_string_equal(inspect(link.bridge).transport, getenv("CAIRN_TRANSPORT"));
    span_close(&link);
    assert_said("undeliverable", 0);
}

typedef struct batch {
    char *title, *absent;
    int32_t count;
    sample *samples;
} batch;

enum {
    BATCH = 150 /* has more large arrays than cross by reference */
};

static void check_batch(cairn_event *event, void *arg)
{
    const batch *got = cairn_event_record(event);

    if (strcmp(cairn_type_name(cairn_event_type(event)), "tick") == 0) {
        assert_int_equal(*(const uint64_t *)cairn_event_record(event), 42);
        return;
    }
    assert_string_equal(got->title, "grüße");
    assert_null(got->absent);
    assert_int_equal(got->count, BATCH);
    for (size_t i = 0; i < BATCH; i++) {
        assert_int_equal(got->samples[i].size, 1 + i * 700);
        assert_pattern(got->samples[i].bytes, got->samples[i].size, i);
    }
    ++*(int *)arg;
}

static void nested_types_cross_and_are_described_once(void)
{
    const cairn_field fields[] = {
        {"title", CAIRN_STRING, .offset = offsetof(batch, title)},
        {"absent", CAIRN_STRING, .offset = offsetof(batch, absent)},
        {"count", CAIRN_INT32, .offset = offsetof(batch, count)},
        {"samples", CAIRN_RECORD, offsetof(batch, samples), .length = "count",
         .type = sample_type()},
    };
    cairn_node *near = open_node(NULL), *far = open_node(NULL);
    cairn_stone *stone;
    cairn_type *type;
    sample samples[BATCH];
    int batches = 0;

    for (size_t i = 0; i < BATCH; i++)
        samples[i] = (sample){.size = 1 + i * 700, .bytes = pattern(i)};
    assert_ok(cairn_terminal_create(far, "any", NULL, check_batch, &batches, &stone));
    stone = new_bridge(near, far, "any");
    for (int i = 0; i < 3; i++) {
        assert_ok(cairn_type_create("batch", sizeof(batch), fields, COUNT(fields), &type));
        assert_ok(cairn_submit(stone, type, &(batch){"grüße", NULL, BATCH, samples}, CAIRN_WAIT));
        cairn_type_release(type);
        assert_ok(cairn_submit(stone, tick_type(), &(uint64_t){42}, CAIRN_WAIT));
    }
    assert_ok(cairn_node_close(near));
    assert_int_equal(counter(far, "types_received"), 2);
    assert_ok(cairn_node_close(far));
    assert_int_equal(batches, 3);
}

static void echo(cairn_event *event, void *arg)
{
    (void)arg;
    assert_ok(cairn_forward(cairn_event_origin(event), event, 0));
}

static void replies_go_back_over_the_bridge_they_came_by(void)
{
    span link = {.end.then = echo};
    sink replies[2] = {0};

    span_open(&link, "window=64KiB");

    cairn_stone *bridges[] = {link.bridge, new_bridge(link.near, link.far, "end")};

    for (size_t b = 0; b < 2; b++)
        assert_ok(cairn_link(bridges[b], sink_open(&replies[b], link.near, NULL)));
    for (size_t i = 0; i < 600; i++)
        assert_ok(try_sample(bridges[i % 2], i % 2, i / 2, i % 25 ? i : 300 * KIB, CAIRN_WAIT));
    for (size_t b = 0; b < 2; b++) {
        expect_samples(&replies[b], 300);
        assert_int_equal(replies[b].next[b], 300);
    }
    assert_int_equal(counter(link.far, "connections_made"), 1);
    span_close(&link);
}

static void a_reply_to_an_unlinked_bridge_is_undeliverable(void)
{
    span link = {.end.then = echo};

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 1, 10);
    await_said("linked to nothing");
    assert_status(cairn_node_drain(link.near, CAIRN_WAIT), CAIRN_NOT_FOUND);
    span_close(&link);
}

static void a_buffer_is_passed_on_without_a_copy(void)
{
    cairn_event *kept = NULL;
    sink local = {.then = keep_latest, .arg = &kept};
    span link = {.end.blocked = true};
    void *data, *next;

    span_open(&link, NULL);
    sink_open(&local, link.near, NULL);
    assert_ok(cairn_buffer_alloc(link.near, 8 * MIB, &data));
    memcpy(data, pattern(0), 8 * MIB);
    assert_ok(cairn_submit(local.stone, sample_type(), &(sample){0, 0, 8 * MIB, data}, 0));
    cairn_buffer_free(link.near, data);
    assert_ptr_equal(((const sample *)cairn_event_record(kept))->bytes, data);
    assert_ok(cairn_forward(link.bridge, kept, CAIRN_WAIT));
    cairn_event_release(kept);

    /* Memory that the far side still reads is not handed out again. */
    assert_ok(cairn_buffer_alloc(link.near, 8 * MIB, &next));
    memset(next, 0, 8 * MIB);
    if (strcmp(inspect(link.bridge).transport, "shm") == 0) {
        assert_int_equal(counter(link.near, "bytes_lent"), 8 * MIB);
        assert_ptr_not_equal(next, data);
    }
    link.end.blocked = false;
    expect_samples(&link.end, 1);
    span_close(&link);
}

static void a_kept_event_outlives_both_nodes(void)
{
    cairn_event *kept = NULL;
    span link = {.end = {.then = keep_latest, .arg = &kept}};
    cairn_node *later = open_node(NULL);
    sink again = {0};

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 1, 3 * MIB);
    span_close(&link);
    assert_ok(cairn_forward(sink_open(&again, later, NULL), kept, 0));
    expect_samples(&again, 1);
    cairn_event_release(kept);
    assert_ok(cairn_node_close(later));
}

static void many_threads_share_a_bridge(void)
{
    span link = {0};

    span_open(&link, "window=256KiB");
    submit_from_threads(link.bridge, 1000);
    span_close(&link);
    assert_int_equal(link.end.count, MAX_SOURCES * 1000);
}

static void assert_queues_under(cairn_node *node, size_t bytes)
{
    cairn_stone_info info;

    for (size_t i = 0; cairn_node_stone_at(node, i, &info); i++)
        assert_in_range(info.queued_bytes, 0, bytes);
}

static void back_pressure_reaches_the_source_over_two_bridges(void)
{
    cairn_node *source = open_node("window=64KiB");
    span link = {0};
    sink local = {0};

    span_open(&link, "window=64KiB");
    assert_ok(cairn_link(new_split(link.near, "relay"), link.bridge));

    cairn_stone *fan = new_split(source, NULL);

    assert_ok(cairn_link(fan, sink_open(&local, source, NULL)));
    assert_ok(cairn_link(fan, new_bridge(source, link.near, "relay")));
    for (size_t round = 0, sent = 0; round < 2; round++) {
        submit_samples(fan, sent, sent + 1000, KIB);
        AWAIT(link.end.count == sent + 1000);
        link.end.blocked = true;
        sent = submit_until_full(fan, sent + 1000, KIB);
        assert_error_holds("the stone \"relay\" of process");
        assert_in_range(sent - link.end.count, 0, 2 * 64 + 4);
        assert_queues_under(source, 2 * KIB);
        assert_queues_under(link.near, 80 * KIB);
        assert_queues_under(link.far, 80 * KIB);
        link.end.blocked = false;
        expect_samples(&link.end, sent);
        assert_int_equal(local.count, sent);
    }
    assert_ok(cairn_node_close(source));
    span_close(&link);
}

static void a_node_without_a_thread_is_served_through_its_descriptor(void)
{
    cairn_node *near = open_node(NULL), *far = open_node("progress=manual");
    sink end = {0};
    cairn_stone *fan = new_split(near, NULL);

    sink_open(&end, far, "end");
    assert_ok(cairn_link(fan, new_bridge(near, far, "end")));
    assert_ok(cairn_node_poll(far));
    for (size_t i = 0; i < 50; i++) {
        submit_samples(fan, i, i + 1, i * 3000);
        assert_int_equal(end.count, i);
        while (end.count == i) {
            assert_int_equal(poll(&(struct pollfd){cairn_node_fd(far), POLLIN, 0}, 1, 30000), 1);
            assert_ok(cairn_node_poll(far));
        }
    }
    assert_ok(cairn_node_close(far));
    assert_ok(cairn_node_close(near));
}

static bool sleeps_through(span *link, int milliseconds)
{
    uint64_t before = counter(link->near, "sleeps") + counter(link->far, "sleeps");

    poll(NULL, 0, milliseconds);
    return before > 0 && counter(link->near, "sleeps") + counter(link->far, "sleeps") == before;
}

static void idle_nodes_do_not_wake(void)
{
    span link = {0};

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 1000, 100);
    assert_ok(cairn_node_drain(link.near, CAIRN_WAIT));
    AWAIT(sleeps_through(&link, 150));
    submit_samples(link.bridge, 1000, 1002, 100);
    AWAIT(link.end.count == 1002);
    span_close(&link);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(events_of_every_size_cross_in_order),
        SOLO(nested_types_cross_and_are_described_once),
        SOLO(replies_go_back_over_the_bridge_they_came_by),
        SOLO(a_reply_to_an_unlinked_bridge_is_undeliverable),
        SOLO(a_buffer_is_passed_on_without_a_copy),
        SOLO(a_kept_event_outlives_both_nodes),
        SOLO(many_threads_share_a_bridge),
        SOLO(back_pressure_reaches_the_source_over_two_bridges),
        SOLO(a_node_without_a_thread_is_served_through_its_descriptor),
        SOLO(idle_nodes_do_not_wake),
    };

    return run_solos_over_transports(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
