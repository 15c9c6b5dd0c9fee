/* A channel is made of stones, and every step passes through them. */
#include "test/flexpath/side.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 25
};

typedef struct tally {
    int stones;
    uint64_t in, out; /* of the busiest one */
} tally;

static tally tally_of(cairn_node *node, const char *kind)
{
    cairn_stone_info stone;
    tally found = {0};

    for (size_t i = 0; cairn_node_stone_at(node, i, &stone); i++) {
        if (strcmp(stone.kind, kind) != 0)
            continue;
        if (stone.transport)
            assert_string_equal(stone.transport, getenv("CAIRN_TRANSPORT"));
        found.stones++;
        found.in = stone.events_in > found.in ? stone.events_in : found.in;
        found.out = stone.events_out > found.out ? stone.events_out : found.out;
    }
    return found;
}

/* A multiqueue joins a rank's own notice of each step with one from each of its children. */
static void check_publisher_stones(player *self)
{
    static const uint64_t children[DEEP_TREE] = {3, 1, 0, 1, 0, 0};
    cairn_node *node = cairn_publisher_node(self->publisher);
    tally store = tally_of(node, "store"), join = tally_of(node, "multiqueue");

    assert_int_equal(store.stones, 1);
    assert_int_equal(store.in, STEPS);
    assert_int_equal(join.stones, 1);
    assert_int_equal(join.in, STEPS * (1 + children[self->group->rank]));
    assert_int_equal(join.out, STEPS);
    assert_true(tally_of(node, "bridge").in >= STEPS);
}

/* Each rank's terminal gets a notice of each step, and parcels from three publisher ranks. */
static void check_subscriber_stones(player *self)
{
    cairn_node *node = cairn_subscriber_node(self->subscriber);
    tally terminal = tally_of(node, "terminal"), bridges = tally_of(node, "bridge");

    assert_int_equal(terminal.stones, 1);
    assert_true(terminal.in >= (uint64_t)STEPS * (1 + 3));
    assert_true(bridges.stones >= 1 + 3);
    assert_true(bridges.out >= STEPS);
    assert_int_equal(tally_of(node, "store").stones, 0);
}

static void every_step_passes_through_the_stones(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, NULL), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, STEPS);
    read_steps(sub, 0, STEPS);
    perform(pub, check_publisher_stones);
    perform(sub, check_subscriber_stones);
    end_together(pub, sub, STEPS, STEPS);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(every_step_passes_through_the_stones),
    };

    return RUN_SCENES(tests, argc, argv);
}
