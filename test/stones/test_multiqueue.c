/* The multiqueue stone. */
#include "test/stones/graph.h"

typedef struct join {
    cairn_node *node;
    cairn_stone *stone, *left, *right;
    sink out;
} join;

static const void *record_at(cairn_stone *stone, size_t queue, size_t index)
{
    return cairn_event_record(cairn_queue_peek(stone, queue, index));
}

/* Emits each sample of queue 0 once queue 1 holds a tick with its index, in any place. */
static void release_on_tick(cairn_stone *stone, void *arg)
{
    (void)arg;
    for (size_t i = 0; cairn_queue_length(stone, 0) > 0 && i < cairn_queue_length(stone, 1);) {
        const sample *oldest = record_at(stone, 0, 0);

        if (*(const uint64_t *)record_at(stone, 1, i) != oldest->index) {
            i++;
            continue;
        }
        assert_ok(cairn_emit(stone, sample_type(), oldest));
        cairn_queue_discard(stone, 0, 0);
        cairn_queue_discard(stone, 1, i);
        i = 0;
    }
    assert_null(cairn_queue_peek(stone, 0, cairn_queue_length(stone, 0)));
    assert_int_equal(cairn_queue_length(stone, 2), 0);
}

/* Emits the samples of queue 0 as their partners come to queue 1. */
static void pair_up(cairn_stone *stone, void *arg)
{
    (void)arg;
    while (cairn_queue_length(stone, 0) && cairn_queue_length(stone, 1)) {
        const sample *left = record_at(stone, 0, 0), *right = record_at(stone, 1, 0);

        assert_true(left->source == 0 && right->source == 1 && left->index == right->index);
        assert_ok(cairn_emit(stone, sample_type(), left));
        cairn_queue_discard(stone, 0, 0);
        cairn_queue_discard(stone, 1, 0);
    }
}

static void join_by_type(join *self, const char *settings)
{
    cairn_queue_spec queues[] = {{.type = sample_type()}, {.type = tick_type()}};

    self->node = open_node(settings);
    assert_ok(cairn_multiqueue_create(self->node, "join", queues, 2, release_on_tick, NULL,
                                      &self->stone));
    assert_ok(cairn_link(self->stone, sink_open(&self->out, self->node, NULL)));
}

static void join_by_sender(join *self, const char *settings)
{
    self->node = open_node(settings);
    self->left = new_split(self->node, "left");
    self->right = new_split(self->node, "right");

    cairn_queue_spec queues[] = {{.from = self->left}, {.from = self->right}};

    assert_ok(cairn_multiqueue_create(self->node, "join", queues, 2, pair_up, NULL, &self->stone));
    assert_ok(cairn_link(self->stone, sink_open(&self->out, self->node, NULL)));
    assert_ok(cairn_link(self->left, self->stone));
    assert_ok(cairn_link(self->right, self->stone));
}

static void submit_tick(cairn_stone *stone, uint64_t tick)
{
    assert_ok(cairn_submit(stone, tick_type(), &tick, CAIRN_WAIT));
}

static void queues_match_by_type_and_are_used_in_any_order(void)
{
    join both = {0};

    join_by_type(&both, NULL);
    submit_samples(both.stone, 0, 50, 20 * KIB);
    for (uint64_t tick = 49; tick > 0; tick--)
        submit_tick(both.stone, tick);
    assert_ok(cairn_node_drain(both.node, CAIRN_WAIT));
    assert_int_equal(both.out.count, 0);
    submit_tick(both.stone, 0);
    expect_samples(&both.out, 50);
    assert_ok(cairn_node_close(both.node));
}

static void an_event_that_no_queue_matches_is_refused(void)
{
    join both = {0};
    cairn_stone *stone;

    join_by_sender(&both, NULL);
    assert_status(try_sample(both.stone, 0, 0, 1, 0), CAIRN_WRONG_TYPE);
    assert_error_holds("no queue of the multiqueue stone \"join\"");
    assert_status(
        cairn_multiqueue_create(both.node, NULL, &(cairn_queue_spec){0}, 0, pair_up, NULL, &stone),
        CAIRN_INVALID);
    assert_ok(cairn_node_close(both.node));
}

/* Fills the left queue, and then goes on in step, which only works if the right stays open. */
static void overfill_left(join *both, cairn_stone *left, cairn_stone *right)
{
    submit_samples(left, 0, 10, KIB);

    size_t ahead = submit_until_full(left, 10, KIB);

    assert_in_range(ahead, 10, 64);
    assert_int_equal(both->out.count, 0);
    for (size_t i = 0; i < ahead; i++)
        assert_ok(try_sample(right, 1, i, 10, CAIRN_WAIT));
    for (size_t i = ahead; i < 500; i++) {
        submit_samples(left, i, i + 1, KIB);
        assert_ok(try_sample(right, 1, i, 10, CAIRN_WAIT));
    }
    expect_samples(&both->out, 500);
}

static void a_full_queue_stops_only_its_own_sender(void)
{
    join both = {0};

    join_by_sender(&both, "budget=16KiB window=16KiB");
    overfill_left(&both, both.left, both.right);
    assert_ok(cairn_node_close(both.node));
}

static void a_full_queue_stops_only_its_own_bridge(void)
{
    cairn_node *source = open_node(NULL);
    join both = {0};

    join_by_sender(&both, "budget=16KiB window=16KiB");
    overfill_left(&both, new_bridge(source, both.node, "left"),
                  new_bridge(source, both.node, "right"));
    assert_ok(cairn_node_close(source));
    assert_ok(cairn_node_close(both.node));
}

static void a_full_queue_withholds_credit_from_a_bridge_that_feeds_it(void)
{
    cairn_node *source = open_node(NULL);
    join both = {0};

    join_by_type(&both, "budget=16KiB window=16KiB");

    cairn_stone *samples = new_bridge(source, both.node, "join");
    cairn_stone *ticks = new_bridge(source, both.node, "join");

    submit_samples(samples, 0, 20, KIB);

    size_t ahead = submit_until_full(samples, 20, KIB);

    assert_in_range(ahead, 20, 64);
    assert_status(cairn_node_drain(source, 0.02), CAIRN_TIMED_OUT);
    for (uint64_t tick = 0; tick < ahead; tick++)
        submit_tick(ticks, tick);
    expect_samples(&both.out, ahead);
    assert_ok(cairn_node_close(source));
    assert_ok(cairn_node_close(both.node));
}

static void destroy_at_three(cairn_stone *stone, void *arg)
{
    if (cairn_queue_length(stone, 0) < 3)
        return;
    assert_ok(cairn_stone_destroy(stone));
    *(size_t *)arg = 1 + cairn_queue_length(stone, 0);
}

static void a_multiqueue_may_destroy_itself_with_events_at_rest(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *stone;
    size_t after = 0;

    assert_ok(cairn_multiqueue_create(node, NULL, &(cairn_queue_spec){0}, 1, destroy_at_three,
                                      &after, &stone));
    submit_samples(stone, 0, 3, MIB);
    assert_int_equal(after, 1);
    assert_ok(cairn_node_close(node));
}

int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    const solo local[] = {
        SOLO(queues_match_by_type_and_are_used_in_any_order),
        SOLO(an_event_that_no_queue_matches_is_refused),
        SOLO(a_full_queue_stops_only_its_own_sender),
        SOLO(a_multiqueue_may_destroy_itself_with_events_at_rest),
    };
    const solo bridged[] = {
        SOLO(a_full_queue_stops_only_its_own_bridge),
        SOLO(a_full_queue_withholds_credit_from_a_bridge_that_feeds_it),
    };
    int failed = run_solos(local, COUNT(local), only);

    return failed + run_solos_over_transports(bridged, COUNT(bridged), only) > 0;
}
