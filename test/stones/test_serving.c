/* Stones that act only on the program's threads. */
#include "test/stones/graph.h"

#include <cairn/serving.h>

#include <unistd.h>

typedef struct calls {
    atomic_int count;
    pthread_t thread;
} calls;

static void note(cairn_event *event, void *arg)
{
    calls *seen = arg;

    (void)event;
    seen->thread = pthread_self();
    seen->count++;
}

static cairn_stone *new_terminal(cairn_node *node, const char *name, unsigned manner, calls *seen)
{
    cairn_stone *stone;

    assert_ok(cairn_terminal_create(node, name, NULL, note, seen, &stone));
    assert_ok(cairn_stone_set_manner(stone, manner));
    return stone;
}

static void a_served_stone_acts_only_in_serve(void)
{
    cairn_node *node = open_node(NULL), *sender = open_node(NULL);
    calls seen = {0};
    cairn_stone *stone = new_terminal(node, "end", CAIRN_BY_SERVER, &seen);
    cairn_stone *bridge = new_bridge(sender, node, "end");

    assert_status(cairn_stone_set_manner(stone, CAIRN_BY_SERVER | CAIRN_BY_CALLERS), CAIRN_INVALID);
    assert_status(cairn_node_serve(node, 0), CAIRN_TIMED_OUT);
    submit_samples(bridge, 0, 1, 8);
    assert_ok(cairn_node_stand_by(node, DEADLINE));
    submit_samples(stone, 1, 2, 8);
    assert_status(cairn_node_drain(node, 0.01), CAIRN_TIMED_OUT);
    assert_int_equal(seen.count, 0);
    assert_ok(cairn_node_serve(node, 0));
    assert_true(seen.count == 2 && pthread_equal(seen.thread, pthread_self()));
    submit_samples(stone, 2, 3, 8);
    assert_ok(cairn_node_close(sender));
    assert_ok(cairn_node_close(node));
    assert_int_equal(seen.count, 3);
}

static void a_submit_catches_up_with_stones_that_are_left_to_callers(void)
{
    cairn_node *node = open_node(NULL);
    calls seen = {0}, others = {0};
    cairn_stone *stone = new_terminal(node, NULL, CAIRN_BY_CALLERS, &seen);

    assert_ok(cairn_stone_freeze(stone, CAIRN_WAIT));
    submit_samples(stone, 0, 3, 8);
    assert_ok(cairn_stone_thaw(stone));
    assert_ok(cairn_node_stand_by(node, DEADLINE));
    assert_int_equal(seen.count, 0);
    submit_samples(new_terminal(node, NULL, 0, &others), 0, 1, 8);
    assert_true(seen.count == 3 && pthread_equal(seen.thread, pthread_self()));
    assert_ok(cairn_node_close(node));
}

static void a_hoard_is_bounded_by_the_budget_and_can_be_taken(void)
{
    cairn_node *node = open_node("window=16KiB, budget=256KiB");
    calls seen = {0};
    cairn_stone *stone = new_terminal(node, NULL, CAIRN_HOARDS, &seen);
    cairn_event *kept;

    assert_status(cairn_stone_take(stone, &kept), CAIRN_INVALID);
    assert_ok(cairn_stone_freeze(stone, CAIRN_WAIT));

    size_t count = submit_until_full(stone, 0, 4096);

    assert_in_range(count, 16, 64);
    assert_false(cairn_stone_has_room(stone));
    for (size_t i = 0; i < count; i++) {
        assert_ok(cairn_stone_take(stone, &kept));
        assert_int_equal(((const sample *)cairn_event_record(kept))->index, i);
        cairn_event_release(kept);
    }
    assert_status(cairn_stone_take(stone, &kept), CAIRN_END);
    assert_true(cairn_stone_has_room(stone));
    assert_ok(cairn_node_close(node));
    assert_int_equal(seen.count, 0);
}

static void read_byte(void *ends)
{
    assert_int_equal(read(*(int *)ends, &(char){0}, 1), 1);
}

static void a_wake_or_a_descriptor_ends_the_wait(void)
{
    cairn_node *node = open_node(NULL);
    int ends[2];

    cairn_node_wake(node);
    assert_ok(cairn_node_serve(node, DEADLINE));
    assert_true(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    assert_ok(cairn_node_watch(node, ends[0], read_byte, ends));
    assert_status(cairn_node_watch(node, ends[1], read_byte, ends), CAIRN_IN_USE);
    assert_ok(cairn_node_serve(node, DEADLINE));
    assert_ok(cairn_node_serve(node, DEADLINE));
    assert_status(cairn_node_serve(node, 0.001), CAIRN_TIMED_OUT);
    assert_ok(cairn_node_close(node));
    close(ends[0]);
    close(ends[1]);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_served_stone_acts_only_in_serve),
        SOLO(a_submit_catches_up_with_stones_that_are_left_to_callers),
        SOLO(a_hoard_is_bounded_by_the_budget_and_can_be_taken),
        SOLO(a_wake_or_a_descriptor_ends_the_wait),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
