/* What crosses between the two sides, by their nodes' counters. */
#include "test/flexpath/data/story.h"

enum {
    NOTICE = 1024, /* bytes; more than a step's own messages take */
    SIDE = 1000,
};

/* Returns the bytes that it takes to announce a step of 2,000 arrays, and to read none. */
static uint64_t announce_arrays(pair ends, size_t last_length)
{
    uint64_t before = counter(cairn_publisher_node(ends.out), "bytes_sent");

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    for (size_t i = 0; i < 2000; i++) {
        size_t length = i == 1999 ? last_length : 10;

        put_ramp(ends.out, numbered("v", i), length, 0, length, i);
    }
    pair_hand_over(ends);
    assert_int_equal(variable_of(ends.in, "v1999").shape[0], last_length);
    return counter(cairn_publisher_node(ends.out), "bytes_sent") - before;
}

SOLO(a_layout_travels_only_when_it_changes)
{
    pair ends = pair_open(how, "traffic", NULL);

    for (size_t length = 1; length <= 3; length++) {
        assert_true(announce_arrays(ends, length) > NOTICE);
        for (int repeat = 0; repeat < 3; repeat++)
            assert_in_range(announce_arrays(ends, length), 1, NOTICE);
    }
    pair_close(ends);
}

SOLO(an_attribute_travels_only_when_it_is_put)
{
    static const double table[4000];
    pair ends = pair_open(how, "traffic", NULL);

    assert_ok(cairn_put_attribute(ends.out, "table", CAIRN_FLOAT64, 4000, table));
    for (int64_t step = 0; step < 5; step++) {
        uint64_t before = bytes_out(ends.out);

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        assert_ok(cairn_put_attribute(ends.out, "step", CAIRN_INT64, 1, &step));
        pair_hand_over(ends);
        assert_int_equal(variable_of(ends.in, "table").shape[0], 4000);
        if (step > 0)
            assert_in_range(bytes_out(ends.out) - before, 1, NOTICE);
    }
    pair_close(ends);
}

static void hand_over_square(pair ends)
{
    void *data;

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    assert_ok(
        cairn_borrow(ends.out, "square", CAIRN_INT64, 2, SIZES(SIDE, SIDE), NULL, NULL, &data));
    for (int64_t i = 0; i < (int64_t)SIDE * SIDE; i++)
        ((int64_t *)data)[i] = i;
    put_ramp(ends.out, "unwanted", 100000, 0, 100000, 0);
    pair_hand_over(ends);
}

typedef struct rectangle {
    size_t start[2], count[2];
} rectangle;

/* A column, one element, some rows, a patch, and more rows than are pushed. */
static const rectangle rectangles[] = {
    {{0, 7}, {SIDE, 1}},    {{5, 5}, {1, 1}},      {{10, 0}, {20, SIDE}},
    {{50, 60}, {300, 200}}, {{1, 0}, {600, SIDE}},
};

/* Returns the bytes that were selected. */
static size_t read_rectangle(cairn_subscriber *in, const rectangle *box)
{
    size_t bytes = box->count[0] * box->count[1] * sizeof(int64_t);
    int64_t *data = malloc(bytes);

    assert_ok(cairn_get(in, "square", CAIRN_INT64, 2, box->start, box->count, data));
    for (size_t row = 0; row < box->count[0]; row++)
        check_ramp(data + row * box->count[1], box->count[1],
                   (box->start[0] + row) * SIDE + box->start[1]);
    free(data);
    return bytes;
}

SOLO(only_the_selected_bytes_cross)
{
    pair ends = pair_open(how, "traffic", NULL);

    hand_over_square(ends);
    read_rectangle(ends.in, &(rectangle){.count = {1, 1}}); /* types travel once */
    for (size_t i = 0; i < sizeof rectangles / sizeof *rectangles; i++) {
        uint64_t before = bytes_out(ends.out);

        hand_over_square(ends);

        size_t bytes = read_rectangle(ends.in, &rectangles[i]);

        assert_in_range(bytes_out(ends.out) - before, bytes, bytes + NOTICE);
    }
    pair_close(ends);
}

/* Returns how many messages the subscriber sent during the get. */
static uint64_t messages_to_get(pair ends, const rectangle *box)
{
    hand_over_square(ends);

    cairn_node *node = cairn_subscriber_node(ends.in);
    uint64_t before = counter(node, "messages_sent");

    read_rectangle(ends.in, box);
    return counter(node, "messages_sent") - before;
}

SOLO(a_repeated_selection_is_not_asked_for)
{
    pair ends = pair_open(how, "traffic", NULL);

    for (size_t i = 0; i < 4; i++) {
        for (int step = 0; step < 2; step++)
            assert_true(messages_to_get(ends, &rectangles[i]) > 0);
        for (int step = 0; step < 4; step++)
            assert_int_equal(messages_to_get(ends, &rectangles[i]), 0);
    }
    pair_close(ends);
}

SOLO(a_selection_that_is_given_up_stops_coming)
{
    pair ends = pair_open(how, "traffic", NULL);

    for (int step = 0; step < 4; step++)
        messages_to_get(ends, &rectangles[3]);
    /* The answer to a later request shows that the publisher has heard of the change. */
    for (int step = 0; step < 2; step++)
        messages_to_get(ends, &rectangles[1]);

    uint64_t before = bytes_out(ends.out);

    messages_to_get(ends, &rectangles[1]);
    assert_in_range(bytes_out(ends.out) - before, 1, 2 * NOTICE);
    pair_close(ends);
}

static void write_slab(cairn_publisher *out, turn now)
{
    put_ramp(out, "a", (size_t)now.ranks * SIDE, (size_t)now.rank * SIDE, SIDE, 0);
}

/* Each step reaches into one more rank's slab. Rank 0 is the one that announces steps. */
static void read_more_slabs(cairn_subscriber *in, turn now)
{
    static uint64_t at_first;
    cairn_node *node = cairn_subscriber_node(in);

    if (now.step == 0)
        at_first = counter(node, "connections_made");
    expect_ramp(in, "a", (size_t)3 * SIDE, now.step * SIDE, 0);
    assert_int_equal(counter(node, "connections_made") - at_first, now.step);
    assert_int_equal(at_first, now.rank == 0 ? 2 : 1);
}

static void a_subscriber_connects_only_to_owners(void **state)
{
    play(*state, (story){8, 2, 4, write_slab, .read = read_more_slabs});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER(tcp, a_layout_travels_only_when_it_changes),
        OVER_BOTH(an_attribute_travels_only_when_it_is_put),
        OVER(tcp, only_the_selected_bytes_cross),
        OVER(plain_tcp, only_the_selected_bytes_cross),
        OVER(tcp, a_repeated_selection_is_not_asked_for),
        OVER(tcp, a_selection_that_is_given_up_stops_coming),
        OVER_BOTH(a_subscriber_connects_only_to_owners),
    };

    return RUN_SCENES(tests, argc, argv);
}
