/* Attributes stay with their event on every path. */
#include "stones/multiqueue.h"

#include "test/stones/graph.h"

#include <cairn/records.h>

/* Every third sample has no attributes, and the others have texts of every length up to 40. */
static cairn_attributes *labels_for(uint64_t index)
{
    cairn_attributes *list;

    assert_ok(cairn_attributes_create(NULL, &list));
    if (index % 3) {
        assert_ok(cairn_attributes_set_integer(list, "index", (int64_t)index));
        assert_ok(cairn_attributes_set_text(
            list, "text", &"0123456789012345678901234567890123456789"[index % 41]));
    }
    return list;
}

static void assert_labels(const cairn_attributes *got, uint64_t index)
{
    cairn_attributes *wanted = labels_for(index);

    if (index % 3) {
        assert_non_null(got);
        assert_int_equal(got->size, wanted->size);
        assert_memory_equal(got->bytes, wanted->bytes, wanted->size);
    } else {
        assert_null(got);
    }
    cairn_attributes_free(wanted);
}

static uint64_t index_of(const cairn_event *event)
{
    return ((const sample *)cairn_event_record(event))->index;
}

static void check_labels(cairn_event *event, void *arg)
{
    (void)arg;
    assert_labels(cairn_event_attributes(event), index_of(event));
}

static void submit_labelled(cairn_stone *stone, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cairn_attributes *list = labels_for(i);
        size_t size = i % 50 == 49 ? 200 * KIB : i % 7 == 6 ? 10 * KIB : i % 100;

        assert_ok(cairn_submit_with(stone, sample_type(), &(sample){0, i, size, pattern(i)}, list,
                                    CAIRN_WAIT));
        cairn_attributes_free(list);
    }
}

static void emit_all_but_one(cairn_stone *stone, void *arg)
{
    (void)arg;
    while (cairn_queue_length(stone, 0) > 1) {
        const cairn_event *event = cairn_queue_peek(stone, 0, 0);

        assert_ok(cairn_emit_with(stone, sample_type(), cairn_event_record(event),
                                  cairn_event_attributes(event)));
        cairn_queue_discard(stone, 0, 0);
    }
}

static void forward_to(cairn_event *event, void *target)
{
    assert_ok(cairn_forward(target, event, CAIRN_WAIT));
}

static void they_cross_splits_queues_nodes_and_bridges(void)
{
    cairn_node *first = open_node(NULL);
    cairn_stone *fan = new_split(first, NULL), *queue, *relay;
    span link = {.end.then = check_labels};
    sink local = {.then = check_labels};

    span_open(&link, NULL);
    assert_ok(cairn_multiqueue_create(first, NULL, &(cairn_queue_spec){0}, 1, emit_all_but_one,
                                      NULL, &queue));
    assert_ok(cairn_terminal_create(first, NULL, NULL, forward_to, link.bridge, &relay));
    assert_ok(cairn_link(fan, sink_open(&local, first, NULL)));
    assert_ok(cairn_link(fan, queue));
    assert_ok(cairn_link(queue, relay));
    submit_labelled(fan, 500);
    expect_samples(&local, 500);
    expect_samples(&link.end, 499);
    assert_ok(cairn_node_close(first));
    span_close(&link);
}

static void the_largest_list_crosses_and_an_empty_one_costs_nothing(void)
{
    static char text[CAIRN_MAX_ATTRIBUTE_BYTES - 3];
    cairn_event *kept = NULL;
    span link = {.end = {.then = keep_latest, .arg = &kept}};
    cairn_attributes *list = labels_for(0);
    cairn_attribute found;
    uint64_t sent[3];

    span_open(&link, NULL);
    for (size_t i = 0; i < 3; i++) {
        assert_ok(cairn_submit_with(link.bridge, sample_type(), &(sample){.index = i},
                                    i == 2 ? list : NULL, CAIRN_WAIT));
        sent[i] = counter(link.near, "bytes_sent");
    }
    assert_int_equal(sent[2] - sent[1], sent[1] - sent[0]);
    assert_ok(cairn_attributes_set_text(list, "a", memset(text, 'x', sizeof text - 1)));
    assert_ok(
        cairn_submit_with(link.bridge, sample_type(), &(sample){.index = 3}, list, CAIRN_WAIT));
    cairn_attributes_free(list);
    expect_samples(&link.end, 4);
    span_close(&link);
    assert_true(cairn_attributes_find(cairn_event_attributes(kept), "a", &found));
    assert_string_equal(found.text, text);
    cairn_event_release(kept);
}

static void replace_kept(cairn_event *event, void *arg)
{
    cairn_event **kept = arg;

    cairn_event_release(*kept);
    assert_ok(cairn_event_keep(event, kept));
}

static void forwarding_with_others_shares_the_record(void)
{
    cairn_node *node = open_node(NULL);
    cairn_event *kept = NULL, *first;
    cairn_stone *keeper;

    assert_ok(cairn_terminal_create(node, NULL, NULL, replace_kept, &kept, &keeper));
    assert_ok(try_sample(keeper, 0, 0, MIB, CAIRN_WAIT));
    assert_ok(cairn_event_keep(kept, &first));
    for (uint64_t round = 1; round < 100000; round++) {
        cairn_attributes *list = labels_for(round);

        assert_ok(cairn_forward_with(keeper, kept, list, CAIRN_WAIT));
        cairn_attributes_free(list);
        assert_ok(cairn_forward(keeper, kept, CAIRN_WAIT));
        assert_labels(cairn_event_attributes(kept), round);
        assert_ptr_equal(cairn_event_record(kept), cairn_event_record(first));
        assert_in_range(kept->size, first->size, first->size + KIB);
    }
    assert_null(cairn_event_attributes(first));
    cairn_event_release(first);
    assert_ok(cairn_node_close(node));
    assert_pattern(((const sample *)cairn_event_record(kept))->bytes, MIB, 0);
    cairn_event_release(kept);
}

static void acknowledge_half(cairn_event *event, void *arg)
{
    cairn_store_reader **reader = ((sink *)arg)->arg;

    if (index_of(event) < 150)
        assert_ok(cairn_store_ack(*reader, cairn_event_number(event)));
    check_labels(event, NULL);
}

static void they_come_back_from_a_stores_files(void)
{
    cairn_node *node = open_node("window=64MiB");
    cairn_store_reader *handle;
    sink end = {.then = acknowledge_half, .arg = &handle};
    cairn_record_reader *file;
    cairn_stone *store;

    assert_ok(cairn_store_create(node, NULL, "log", "budget=64KiB", &store));
    submit_labelled(store, 300);
    assert_in_range(counter(node, "events_spilled"), 200, 300);
    assert_ok(cairn_store_attach(store, sink_open(&end, node, NULL), &handle));
    expect_samples(&end, 300);
    assert_ok(cairn_node_close(node));
    assert_ok(cairn_record_reader_open("log.0", &file));
    for (uint64_t i = 0; i < 300; i++) {
        const cairn_type *type;
        const void *record;

        assert_ok(cairn_record_read(file, &type, &record));
        assert_labels(cairn_record_attributes(file), i);
    }
    cairn_record_reader_close(file);
}

/* Once it has four events, it sends the older of its queues' first to port 0, the next to 1... */
static void deal_in_order(cairn_stone *stone, void *arg)
{
    (void)arg;
    if (cairn_queue_length(stone, 0) + cairn_queue_length(stone, 1) < 4)
        return;
    cm_loop_lock(node_loop(stone->node));
    for (size_t turn = 0; turn < 4; turn++) {
        size_t queue = multiqueue_arrival(stone, 1, 0) < multiqueue_arrival(stone, 0, 0);
        cairn_event event = event_borrow(multiqueue_peek(stone, queue, 0));

        assert_int_equal(multiqueue_arrival(stone, queue, 0), turn);
        assert_status(stone_emit_to(stone, 2, &event), CAIRN_NOT_FOUND);
        assert_ok(stone_emit_to(stone, turn % 2, &event));
        event_return(&event);
        multiqueue_discard(stone, queue, 0);
    }
    cm_loop_unlock(node_loop(stone->node));
}

static void append_digit(cairn_event *event, void *number)
{
    *(uint64_t *)number = *(uint64_t *)number * 10 + *(const uint64_t *)cairn_event_record(event);
}

static void a_multiqueue_knows_the_order_of_arrival_and_its_ports(void)
{
    cairn_queue_spec specs[] = {{.type = tick_type()}, {0}};
    cairn_node *node = open_node(NULL);
    cairn_stone *queue, *port;
    uint64_t digits[2] = {0};

    assert_ok(cairn_multiqueue_create(node, NULL, specs, 2, deal_in_order, NULL, &queue));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cairn_terminal_create(node, NULL, NULL, append_digit, &digits[i], &port));
        assert_ok(cairn_link(queue, port));
    }
    for (uint64_t i = 1; i <= 4; i++)
        assert_ok(cairn_submit(queue, i % 3 == 1 ? sample_type() : tick_type(),
                               &(sample){.source = i}, CAIRN_WAIT));
    assert_ok(cairn_node_close(node));
    assert_int_equal(digits[0], 13);
    assert_int_equal(digits[1], 24);
}

int main(int argc, char **argv)
{
    const solo local[] = {
        SOLO(forwarding_with_others_shares_the_record),
        SOLO(they_come_back_from_a_stores_files),
        SOLO(a_multiqueue_knows_the_order_of_arrival_and_its_ports),
    };
    const solo bridged[] = {
        SOLO(they_cross_splits_queues_nodes_and_bridges),
        SOLO(the_largest_list_crosses_and_an_empty_one_costs_nothing),
    };
    const char *only = argc > 1 ? argv[1] : NULL;

    return run_solos(local, COUNT(local), only) +
           run_solos_over_transports(bridged, COUNT(bridged), only);
}
