/* Stones that meet other versions of their type. */
#include "test/stones/graph.h"

#include <cairn/fields.h>

/* A later sample: reordered, with a narrower source and a field more. */
typedef struct rich {
    const char *bytes;
    double weight;
    uint64_t size;
    int64_t index;
    uint8_t source;
} rich;

static const cairn_type *rich_type(void)
{
    static cairn_type *type;
    const cairn_field fields[] = {
        {"bytes", CAIRN_UINT8, offsetof(rich, bytes), .length = "size"},
        {"weight", CAIRN_FLOAT64, offsetof(rich, weight), .fallback = "-1"},
        {"size", CAIRN_UINT64, .offset = offsetof(rich, size)},
        {"index", CAIRN_INT64, .offset = offsetof(rich, index)},
        {"source", CAIRN_UINT8, .offset = offsetof(rich, source)},
    };

    if (!type)
        assert_ok(cairn_type_create("sample", sizeof(rich), fields, COUNT(fields), &type));
    return type;
}

static cairn_status try_rich(cairn_stone *stone, int64_t index, size_t size)
{
    rich record = {pattern(index < 0 ? 0 : (size_t)index), 0.5 * (double)index, size, index, 0};
    cairn_attributes *list;

    assert_ok(cairn_attributes_create(NULL, &list));
    assert_ok(cairn_attributes_set_integer(list, "index", index));

    cairn_status status = cairn_submit_with(stone, rich_type(), &record, list, CAIRN_WAIT);

    cairn_attributes_free(list);
    return status;
}

static void assert_rich(const cairn_event *event, int64_t index)
{
    const rich *got = cairn_event_record(event);
    cairn_attribute found;

    assert_int_equal(cairn_type_id(cairn_event_type(event)), cairn_type_id(rich_type()));
    assert_int_equal(got->index, index);
    assert_true(got->weight == 0.5 * (double)index);
    assert_true(cairn_attributes_find(cairn_event_attributes(event), "index", &found));
    assert_int_equal(found.integer, index);
    if (got->size)
        assert_pattern(got->bytes, got->size, (size_t)index);
}

enum {
    CHANGE_AT = 300,
    LAST = 600
};

static void send_and_evolve(const cairn_group *group, const void *arg)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *bridge;

    (void)group;
    (void)arg;
    assert_ok(cairn_bridge_create(node, await_contact(), "middle", &bridge));
    submit_samples(bridge, 0, CHANGE_AT, 100);
    for (int64_t i = CHANGE_AT; i < LAST; i++)
        assert_ok(try_rich(bridge, i, i % 50 ? (size_t)i : MIB));
    assert_ok(cairn_node_close(node));
}

static void forward_old(cairn_event *event, void *arg)
{
    assert_int_equal(cairn_type_id(cairn_event_type(event)), cairn_type_id(sample_type()));
    assert_non_null(cairn_event_origin(event));
    assert_ok(cairn_forward(((sink *)arg)->arg, event, CAIRN_WAIT));
}

static void check_new(cairn_event *event, void *arg)
{
    atomic_size_t *count = arg;
    const rich *got = cairn_event_record(event);

    if (*count < CHANGE_AT)
        assert_true(got->index == (int64_t)*count && got->weight == -1);
    else
        assert_rich(event, (int64_t)*count);
    ++*count;
}

/* A stone that knows only the old type passes events to one that knows the new. */
static void receive_through_an_old_stone(const cairn_group *group, const void *arg)
{
    cairn_node *middle = open_node(NULL), *last = open_node(NULL);
    sink old = {.then = forward_old};
    atomic_size_t count = 0;
    cairn_stone *end;

    (void)group;
    (void)arg;
    assert_ok(cairn_terminal_create(last, "end", rich_type(), check_new, &count, &end));
    old.arg = new_bridge(middle, last, "end");
    sink_open(&old, middle, "middle");
    post_contact(contact_of(middle));
    expect_samples(&old, LAST);
    await_count(last, &count, LAST);
    await_count(middle, &old.hangups, 1);
    assert_ok(cairn_node_close(middle));
    assert_ok(cairn_node_close(last));
}

static void a_senders_type_gains_a_field_in_mid_stream(SCENE_STATE)
{
    job *receiver = job_start(1, receive_through_an_old_stone, NULL);

    job_run(1, send_and_evolve, NULL);
    job_finish(receiver);
}

static void a_value_that_does_not_fit_is_undeliverable(void)
{
    span link = {0};

    span_open(&link, NULL);
    assert_status(try_rich(link.end.stone, -5, 0), CAIRN_WRONG_TYPE);
    assert_error_holds("index");
    assert_ok(try_rich(link.bridge, 0, 10));
    assert_ok(try_rich(link.bridge, -7, 10));
    assert_ok(try_rich(link.bridge, 1, 10));
    expect_samples(&link.end, 2);
    assert_int_equal(counter(link.far, "events_undeliverable"), 1);
    assert_status(cairn_node_drain(link.far, CAIRN_WAIT), CAIRN_WRONG_TYPE);
    assert_error_holds("the terminal stone \"end\"");
    assert_error_holds("index");
    assert_error_holds("-7");
    span_close(&link);
}

static void keep_and_destroy(cairn_event *event, void *arg)
{
    keep_latest(event, arg);
    assert_ok(cairn_stone_destroy(((sink *)arg)->stone));
    assert_int_equal(((const sample *)cairn_event_record(event))->size, MIB);
}

static void a_kept_event_has_both_versions_and_one_copy_of_its_arrays(void)
{
    cairn_event *kept = NULL, *again, *original;
    span link = {.end = {.then = keep_and_destroy, .arg = &kept}};

    span_open(&link, NULL);
    assert_ok(try_rich(link.bridge, 0, MIB));
    expect_samples(&link.end, 1);
    assert_ok(cairn_event_keep(kept, &again));
    assert_ok(cairn_event_keep(cairn_event_original(again), &original));
    cairn_event_release(kept);
    span_close(&link);

    const sample *got = cairn_event_record(again);

    assert_int_equal(cairn_type_id(cairn_event_type(again)), cairn_type_id(sample_type()));
    assert_pattern(got->bytes, MIB, 0);
    assert_non_null(cairn_event_attributes(again));
    assert_ptr_equal(got->bytes, ((const rich *)cairn_event_record(original))->bytes);
    cairn_event_release(again);
    assert_rich(original, 0);
    assert_ptr_equal(cairn_event_original(original), original);
    cairn_event_release(original);
}

static void do_nothing(cairn_stone *stone, void *arg)
{
    (void)stone;
    (void)arg;
}

static size_t queue_for_rich(const cairn_type *const types[3])
{
    cairn_queue_spec specs[] = {{.type = types[0]}, {.type = types[1]}, {.type = types[2]}};
    cairn_node *node = open_node(NULL);
    cairn_stone *stone;
    size_t queue = 0;

    assert_ok(cairn_multiqueue_create(node, NULL, specs, 3, do_nothing, NULL, &stone));
    assert_ok(try_rich(stone, 4, 20 * KIB));
    while (queue < 2 && !cairn_queue_length(stone, queue))
        queue++;
    assert_int_equal(cairn_queue_length(stone, queue), 1);

    cairn_event *event = cairn_queue_peek(stone, queue, 0);

    assert_int_equal(cairn_type_id(cairn_event_type(event)),
                     cairn_type_id(types[queue] ? types[queue] : rich_type()));
    assert_rich(cairn_event_original(event), 4);
    assert_ok(cairn_node_close(node));
    return queue;
}

static void a_queue_converts_unless_another_has_the_very_type(void)
{
    const cairn_type *old = sample_type(), *new = rich_type(), *other = tick_type();

    assert_int_equal(queue_for_rich((const cairn_type *[]){other, old, old}), 1);
    assert_int_equal(queue_for_rich((const cairn_type *[]){old, other, new}), 2);
    assert_int_equal(queue_for_rich((const cairn_type *[]){old, NULL, new}), 2);
    assert_int_equal(queue_for_rich((const cairn_type *[]){old, NULL, other}), 0);
    assert_int_equal(queue_for_rich((const cairn_type *[]){NULL, old, new}), 0);
    assert_int_equal(queue_for_rich((const cairn_type *[]){other, NULL, old}), 1);
}

static void check_forwarded(cairn_event *event, void *arg)
{
    assert_rich(event, (int64_t)(*(atomic_size_t *)arg)++);
}

static void forward_in_threes(cairn_stone *stone, void *target)
{
    for (size_t i = cairn_queue_length(stone, 0) == 3 ? 3 : 0; i > 0; i--) {
        cairn_event *event = cairn_queue_peek(stone, 0, 0);
        const sample *got = cairn_event_record(event);

        assert_pattern(got->bytes, got->size, got->index);
        assert_ok(cairn_forward(target, event, CAIRN_WAIT));
        cairn_queue_discard(stone, 0, 0);
    }
}

/* The budget is so small that the queue keeps its sender's credit until it discards. */
static void converted_events_wait_in_a_queue_and_go_on_as_sent(void)
{
    cairn_node *near = open_node(NULL), *far = open_node("budget=1KiB window=64KiB");
    cairn_stone *queue, *end, *bridge;
    atomic_size_t count = 0;

    assert_ok(cairn_terminal_create(far, NULL, NULL, check_forwarded, &count, &end));
    assert_ok(cairn_multiqueue_create(far, "queue", &(cairn_queue_spec){.type = sample_type()}, 1,
                                      forward_in_threes, end, &queue));
    bridge = new_bridge(near, far, "queue");
    for (int64_t i = 0; i < 300; i++)
        assert_ok(try_rich(bridge, i, i % 10 ? 900 : 100 * KIB));
    await_count(far, &count, 300);
    assert_ok(cairn_node_close(near));
    assert_ok(cairn_node_close(far));
}

static void more_versions_than_are_remembered_are_all_converted(void)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};

    sink_open(&end, node, NULL);
    for (uint64_t index = 0; index < 400; index++) {
        uint64_t record[100] = {0};
        size_t at = index % 2 ? 0 : index / 2 % 100;
        cairn_field field = {"index", CAIRN_UINT64, .offset = at * sizeof *record};
        cairn_type *type;

        record[at] = index;
        assert_ok(cairn_type_create("sample", sizeof record, &field, 1, &type));
        assert_ok(cairn_submit(end.stone, type, record, CAIRN_WAIT));
        cairn_type_release(type);
    }
    expect_samples(&end, 400);
    assert_ok(cairn_node_close(node));
}

typedef struct ring {
    int32_t value;
    struct ring *next;
} ring;

typedef struct wide_ring {
    struct wide_ring *next;
    int64_t value;
} wide_ring;

static void keep_in(cairn_event *event, void *kept)
{
    assert_ok(cairn_event_keep(event, kept));
}

static void a_cyclic_record_crosses_is_converted_and_is_kept(void)
{
    const cairn_field narrow[] = {CAIRN_FIELD(ring, value),
                                  CAIRN_POINTER_FIELD(ring, next, "ring")};
    const cairn_field wide[] = {CAIRN_POINTER_FIELD(wide_ring, next, "ring"),
                                CAIRN_FIELD(wide_ring, value)};
    cairn_node *near = open_node(NULL), *far = open_node(NULL);
    ring nodes[] = {{1, &nodes[1]}, {2, &nodes[2]}, {3, &nodes[0]}};
    cairn_type *sent, *taken;
    cairn_event *kept = NULL;
    cairn_stone *end;

    assert_ok(cairn_type_create("ring", sizeof(ring), narrow, 2, &sent));
    assert_ok(cairn_type_create("ring", sizeof(wide_ring), wide, 2, &taken));
    assert_ok(cairn_terminal_create(far, "end", taken, keep_in, &kept, &end));
    assert_ok(cairn_submit(new_bridge(near, far, "end"), sent, nodes, CAIRN_WAIT));
    assert_ok(cairn_node_close(near));
    assert_ok(cairn_node_close(far));
    cairn_type_release(sent);
    cairn_type_release(taken);

    const wide_ring *first = cairn_event_record(kept), *at = first;

    for (int value = 1; value <= 3; value++, at = at->next)
        assert_int_equal(at->value, value);
    assert_ptr_equal(at, first);
    cairn_event_release(kept);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest scenes[] = {
        SCENES_OVER_BOTH(a_senders_type_gains_a_field_in_mid_stream),
    };
    const solo local[] = {
        SOLO(a_queue_converts_unless_another_has_the_very_type),
        SOLO(more_versions_than_are_remembered_are_all_converted),
    };
    const solo bridged[] = {
        SOLO(a_value_that_does_not_fit_is_undeliverable),
        SOLO(a_kept_event_has_both_versions_and_one_copy_of_its_arrays),
        SOLO(a_cyclic_record_crosses_is_converted_and_is_kept),
        SOLO(converted_events_wait_in_a_queue_and_go_on_as_sent),
    };
    const char *only = argc > 1 ? argv[1] : NULL;

    rich_type();
    return RUN_SCENES(scenes, argc, argv) + run_solos(local, COUNT(local), only) +
           run_solos_over_transports(bridged, COUNT(bridged), only);
}
