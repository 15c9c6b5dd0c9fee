/* Every wrong call fails with a message that names the cause, and the channel goes on working. */
#include "test/flexpath/data/story.h"

#include <unistd.h>

#define I64 CAIRN_INT64

static const int64_t ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static pair pair_in_step(const way *how)
{
    pair ends = pair_open(how, "channel", NULL);

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    return ends;
}

/* The subscriber is in a step with one variable of each form. "grid" lacks its last two rows. */
static pair pair_with_samples(const way *how)
{
    pair ends = pair_in_step(how);

    assert_ok(cairn_put(ends.out, "grid", I64, 2, SIZES(6, 3), SIZES(0, 0), SIZES(4, 3), ramp));
    assert_ok(cairn_put(ends.out, "atoms", I64, 1, NULL, NULL, SIZES(5), ramp));
    put_number(ends.out, "time", 7);
    assert_ok(cairn_put_string(ends.out, "title", "crack"));
    assert_ok(cairn_put_attribute(ends.out, "bounds", I64, 2, ramp));
    pair_hand_over(ends);
    return ends;
}

static void check_samples_and_close(pair ends)
{
    int64_t data[12];

    assert_ok(cairn_get(ends.in, "grid", I64, 2, SIZES(0, 0), SIZES(4, 3), data));
    check_ramp(data, 12, 0);
    assert_int_equal(number_of(ends.in, "time"), 7);
    pair_close(ends);
}

/* The publisher's step holds `count` variables, and takes another as if nothing had happened. */
static void check_step_and_close(pair ends, size_t count)
{
    put_ramp(ends.out, "afterwards", 5000, 0, 5000, 1);
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), count + 1);
    expect_ramp(ends.in, "afterwards", 0, 5000, 1);
    pair_close(ends);
}

SOLO(bad_regions_are_named)
{
    pair ends = pair_with_samples(how);
    cairn_subscriber *in = ends.in;
    int64_t data[18] = {-1};
    cairn_view *view;

    assert_fails(cairn_get(in, "grid", I64, 2, NULL, NULL, data), CAIRN_NOT_FOUND,
                 "no block of \"grid\" in step 0 covers the region [4:6, 0:3]");
    assert_fails(cairn_view_box(in, "grid", I64, 2, SIZES(3, 1), SIZES(2, 1), &view),
                 CAIRN_NOT_FOUND, "the region [4:5, 1:2]");
    assert_null(view);
    assert_fails(cairn_get(in, "grid", I64, 2, SIZES(0, 2), SIZES(1, 2), data), CAIRN_INVALID,
                 "the region [0:1, 2:4] lies outside \"grid\", an int64 array of shape [6, 3]");
    assert_fails(cairn_get(in, "grid", I64, 2, SIZES(7, 0), SIZES(0, 0), data), CAIRN_INVALID,
                 "lies outside");
    assert_fails(cairn_get(in, "grid", I64, 2, SIZES(1, 0), SIZES(SIZE_MAX, 1), data),
                 CAIRN_INVALID, "lies outside");
    assert_fails(cairn_get(in, "grid", I64, 1, SIZES(0), SIZES(1), data), CAIRN_INVALID,
                 "shape [6, 3], and the selection has 1 dimension");
    assert_fails(cairn_get(in, "grid", I64, 2, SIZES(0, 0), NULL, data), CAIRN_INVALID,
                 "both a start and a count");
    assert_int_equal(data[0], -1);
    check_samples_and_close(ends);
}

SOLO(wrong_kinds_and_forms_are_named)
{
    pair ends = pair_with_samples(how);
    cairn_subscriber *in = ends.in;
    int64_t data[18];
    const char *text;

    assert_fails(cairn_get(in, "grid", CAIRN_FLOAT64, 2, NULL, NULL, data), CAIRN_WRONG_TYPE,
                 "\"grid\" is an int64 array of shape [6, 3], and cannot be read as float64");
    assert_fails(cairn_get_block(in, "atoms", CAIRN_UINT64, 0, data), CAIRN_WRONG_TYPE,
                 "as uint64");
    assert_fails(cairn_get_block(in, "atoms", (cairn_kind)99, 0, data), CAIRN_WRONG_TYPE, "atoms");
    assert_fails(cairn_get(in, "atoms", I64, 1, NULL, NULL, data), CAIRN_WRONG_TYPE,
                 "read by block");
    assert_fails(cairn_get(in, "time", I64, 0, NULL, NULL, data), CAIRN_WRONG_TYPE,
                 "\"time\" is an int64 value, not an array");
    assert_fails(cairn_get_value(in, "grid", I64, data), CAIRN_WRONG_TYPE, "not a value");
    assert_fails(cairn_get_value(in, "time", CAIRN_INT32, data), CAIRN_WRONG_TYPE, "as int32");
    assert_fails(cairn_get_value(in, "bounds", I64, data), CAIRN_WRONG_TYPE, "not one number");
    assert_fails(cairn_get_value(in, "title", CAIRN_STRING, data), CAIRN_WRONG_TYPE, "title");
    assert_fails(cairn_get_string(in, "time", &text), CAIRN_WRONG_TYPE, "as string");
    assert_fails(cairn_get_string(in, "grid", &text), CAIRN_WRONG_TYPE, "not a string");
    check_samples_and_close(ends);
}

SOLO(missing_things_are_named)
{
    pair ends = pair_with_samples(how);
    cairn_variable variable;
    cairn_block block;
    int64_t data[18];

    assert_fails(cairn_get(ends.in, "gird", I64, 2, NULL, NULL, data), CAIRN_NOT_FOUND,
                 "step 0 of channel \"channel\" has no variable \"gird\"");
    assert_fails(cairn_inquire(ends.in, "bonds", &variable), CAIRN_NOT_FOUND, "bounds");
    assert_fails(cairn_inquire(ends.in, "", &variable), CAIRN_NOT_FOUND, "no variable \"\"");
    assert_fails(cairn_inquire_at(ends.in, 5, &variable), CAIRN_NOT_FOUND, "has 5 variables");
    assert_fails(cairn_inquire_block(ends.in, "atoms", 1, &block), CAIRN_NOT_FOUND, "no block 1");
    assert_fails(cairn_get_block(ends.in, "grid", I64, SIZE_MAX, data), CAIRN_NOT_FOUND,
                 "no block");
    check_samples_and_close(ends);
}

SOLO(bad_blocks_are_refused)
{
    static const size_t deep[CAIRN_MAX_DIMS + 1];
    pair ends = pair_in_step(how);
    cairn_publisher *out = ends.out;
    void *data;

    assert_fails(cairn_put(out, "a", I64, 2, SIZES(4, 4), SIZES(0, 3), SIZES(1, 2), ramp),
                 CAIRN_INVALID, "in dimension 1 it starts at 3 and counts 2");
    assert_fails(cairn_put(out, "a", I64, 1, SIZES(4), SIZES(SIZE_MAX), SIZES(2), ramp),
                 CAIRN_INVALID, "lies outside");
    assert_fails(cairn_put(out, "a", I64, 1, SIZES(4), NULL, SIZES(2), ramp), CAIRN_INVALID,
                 "both a start and a count");
    assert_fails(cairn_put(out, "a", I64, 1, NULL, SIZES(0), SIZES(2), ramp), CAIRN_INVALID,
                 "a count alone");
    assert_fails(cairn_put(out, "a", I64, 1, NULL, NULL, NULL, ramp), CAIRN_INVALID, "a shape");
    assert_fails(cairn_put(out, "a", I64, CAIRN_MAX_DIMS + 1, deep, NULL, NULL, ramp), CAIRN_LIMIT,
                 "33 dimensions, over the limit of 32");
    assert_fails(cairn_borrow(out, "a", I64, 1, SIZES((size_t)1 << 38), NULL, NULL, &data),
                 CAIRN_LIMIT, "1 TiB");
    assert_fails(cairn_borrow(out, "a", I64, 2, SIZES(SIZE_MAX, 2), NULL, NULL, &data), CAIRN_LIMIT,
                 "1 TiB");
    assert_fails(cairn_put(out, "a", CAIRN_STRING, 1, SIZES(1), NULL, NULL, ramp), CAIRN_WRONG_TYPE,
                 "a kind of number");
    assert_fails(cairn_put_value(out, "a", (cairn_kind)0, ramp), CAIRN_WRONG_TYPE, "\"a\"");
    assert_fails(cairn_put_attribute(out, "a", CAIRN_RECORD, 1, ramp), CAIRN_WRONG_TYPE, "\"a\"");
    assert_fails(cairn_put_attribute(out, "a", CAIRN_STRING, 2, "x"), CAIRN_INVALID, "count is 1");
    assert_fails(cairn_put_attribute(out, "a", I64, SIZE_MAX, ramp), CAIRN_LIMIT, "1 GiB");
    check_step_and_close(ends, 0);
}

SOLO(a_name_takes_1_to_4095_bytes)
{
    pair ends = pair_in_step(how);
    char name[4097] = "";

    assert_fails(cairn_put_string(ends.out, name, ""), CAIRN_INVALID, "1 to 4095 bytes");
    memset(name, 'n', 4096);
    assert_fails(cairn_put_attribute(ends.out, name, I64, 1, ramp), CAIRN_INVALID, "4095");
    name[4095] = '\0';
    put_ramp(ends.out, name, 3, 0, 3, 9);
    pair_hand_over(ends);
    expect_ramp(ends.in, name, 0, 3, 9);
    pair_close(ends);
}

/* The later steps repeat the first's layout, which the publisher then checks less. */
SOLO(a_name_means_one_thing_in_a_step)
{
    pair ends = pair_in_step(how);
    cairn_publisher *out = ends.out;

    assert_ok(cairn_put_attribute(out, "units", CAIRN_STRING, 1, "K"));
    for (int step = 0; step < 3; step++) {
        put_ramp(out, "a", 8, 0, 4, 0);
        put_number(out, "n", 1);
        assert_fails(cairn_put(out, "a", I64, 1, SIZES(9), NULL, NULL, ramp), CAIRN_INVALID,
                     "shape [8], and cannot also be an int64 array of shape [9]");
        assert_fails(cairn_put(out, "a", CAIRN_UINT8, 1, SIZES(8), NULL, NULL, ramp), CAIRN_INVALID,
                     "a uint8 array");
        assert_fails(cairn_put(out, "a", I64, 1, NULL, NULL, SIZES(8), ramp), CAIRN_INVALID,
                     "per-rank array");
        assert_fails(cairn_put_string(out, "a", ""), CAIRN_INVALID, "a string value");
        assert_fails(cairn_put_attribute(out, "n", I64, 1, ramp), CAIRN_INVALID, "an attribute");
        assert_fails(cairn_put_string(out, "units", ""), CAIRN_INVALID, "a string attribute");
        assert_fails(cairn_put_value(out, "n", I64, ramp), CAIRN_INVALID, "in this step already");
        put_ramp(out, "a", 8, 4, 4, 0);
        pair_hand_over(ends);
        expect_ramp(ends.in, "a", 0, 8, 0);
        assert_int_equal(number_of(ends.in, "n"), 1);
        assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    }
    check_step_and_close(ends, 1);
}

/* The ranks disagree in step 0 only. */
static void write_at_odds(cairn_publisher *out, turn now)
{
    bool odd = now.step == 0 && now.rank == 2;
    size_t own = (size_t)now.rank;

    put_ramp(out, "agreed", 3, own, 1, 0);
    put_ramp(out, "shape", 3 + odd, own, 1, 0);
    assert_ok(
        cairn_put(out, "kind", odd ? CAIRN_UINT64 : I64, 1, SIZES(3), &own, SIZES(1), ramp + own));
}

static void read_at_odds(cairn_subscriber *in, turn now)
{
    cairn_variable variable;
    int64_t data[4];

    if (now.step == 0) {
        assert_fails(cairn_get(in, "shape", I64, 1, NULL, NULL, data), CAIRN_INVALID,
                     "rank 0 put \"shape\" as an int64 array of shape [3], but rank 2 as an int64 "
                     "array of shape [4]");
        assert_fails(cairn_get_block(in, "kind", I64, 2, data), CAIRN_INVALID,
                     "rank 2 as a uint64");
        assert_fails(cairn_inquire(in, "kind", &variable), CAIRN_INVALID, "rank 2");
    } else {
        expect_ramp(in, "shape", 0, 3, 0);
        expect_ramp(in, "kind", 0, 3, 0);
    }
    expect_ramp(in, "agreed", 0, 3, 0);
}

static void ranks_that_disagree_are_named(void **state)
{
    play(*state, (story){3, 2, 2, write_at_odds, .read = read_at_odds});
}

static void check_no_current_step(cairn_subscriber *in)
{
    cairn_step_info about;
    cairn_view *view;
    int64_t data[4];

    assert_fails(cairn_inquire_step(in, &about), CAIRN_INVALID, "call cairn_next_step first");
    assert_fails(cairn_get(in, "a", I64, 1, NULL, NULL, data), CAIRN_INVALID, "no current step");
    assert_fails(cairn_get_value(in, "a", I64, data), CAIRN_INVALID, "no current step");
    assert_fails(cairn_view_block(in, "a", I64, 0, &view), CAIRN_INVALID, "no current step");
    assert_fails(cairn_finish_step(in), CAIRN_INVALID, "no current step");
}

SOLO(calls_out_of_order_are_refused)
{
    pair ends = pair_open(how, "channel", NULL);

    assert_fails(cairn_put_string(ends.out, "a", ""), CAIRN_INVALID, "call cairn_begin_step first");
    assert_fails(cairn_put(ends.out, "a", I64, 1, SIZES(4), NULL, NULL, ramp), CAIRN_INVALID,
                 "no step open");
    assert_fails(cairn_end_step(ends.out), CAIRN_INVALID, "no step open");
    check_no_current_step(ends.in);

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_ramp(ends.out, "a", 4, 0, 4, 0);
    assert_fails(cairn_begin_step(ends.out, 0), CAIRN_INVALID,
                 "step 0 of channel \"channel\" has not been ended");
    pair_hand_over(ends);
    expect_ramp(ends.in, "a", 0, 4, 0);
    assert_status(cairn_next_step(ends.in, 0), CAIRN_TIMED_OUT);
    check_no_current_step(ends.in);

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_ramp(ends.out, "a", 4, 0, 4, 0);
    assert_fails(cairn_publisher_close(ends.out), CAIRN_INVALID,
                 "step 1 of channel \"channel\" was not ended");
    for (int i = 0; i < 2; i++)
        assert_status(cairn_next_step(ends.in, CAIRN_WAIT), CAIRN_END);
    check_no_current_step(ends.in);
    assert_ok(cairn_subscriber_close(ends.in));
}

#define assert_null_is_refused(call) assert_fails(call, CAIRN_INVALID, "NULL")

SOLO(a_publisher_refuses_null)
{
    pair ends = pair_in_step(how);
    cairn_publisher *out = ends.out, *other;

    assert_null_is_refused(cairn_publish("other", NULL, NULL, NULL));
    assert_null_is_refused(cairn_publish(NULL, NULL, NULL, &other));
    assert_null_is_refused(cairn_begin_step(NULL, 0));
    assert_null_is_refused(cairn_end_step(NULL));
    assert_null_is_refused(cairn_put(NULL, "a", I64, 1, SIZES(1), NULL, NULL, ramp));
    assert_null_is_refused(cairn_put(out, NULL, I64, 1, SIZES(1), NULL, NULL, ramp));
    assert_null_is_refused(cairn_put(out, "a", I64, 1, SIZES(1), NULL, NULL, NULL));
    assert_null_is_refused(cairn_put(out, "a", I64, 0, NULL, NULL, NULL, NULL));
    assert_null_is_refused(cairn_borrow(out, "a", I64, 1, SIZES(1), NULL, NULL, NULL));
    assert_null_is_refused(cairn_put_value(out, "a", I64, NULL));
    assert_null_is_refused(cairn_put_string(out, "a", NULL));
    assert_null_is_refused(cairn_put_attribute(out, "a", I64, 1, NULL));
    assert_ok(cairn_publisher_close(NULL));
    check_step_and_close(ends, 0);
}

SOLO(a_subscriber_refuses_null)
{
    pair ends = pair_with_samples(how);
    cairn_subscriber *in = ends.in, *other;
    int64_t data[5];

    assert_null_is_refused(cairn_subscribe("other", NULL, NULL, NULL));
    assert_null_is_refused(cairn_subscribe(NULL, NULL, NULL, &other));
    assert_null_is_refused(cairn_next_step(NULL, 0));
    assert_null_is_refused(cairn_finish_step(NULL));
    assert_null_is_refused(cairn_inquire_step(in, NULL));
    assert_null_is_refused(cairn_inquire(in, "grid", NULL));
    assert_null_is_refused(cairn_inquire_at(in, 0, NULL));
    assert_null_is_refused(cairn_inquire_block(in, "grid", 0, NULL));
    assert_null_is_refused(cairn_get(in, NULL, I64, 2, NULL, NULL, data));
    assert_null_is_refused(cairn_get(in, "grid", I64, 2, SIZES(0, 0), SIZES(1, 1), NULL));
    assert_null_is_refused(cairn_get_block(in, "atoms", I64, 0, NULL));
    assert_null_is_refused(cairn_get_value(in, "time", I64, NULL));
    assert_null_is_refused(cairn_get_string(in, "title", NULL));
    assert_null_is_refused(cairn_view_box(in, "grid", I64, 2, NULL, NULL, NULL));
    assert_null_is_refused(cairn_view_block(in, "grid", I64, 0, NULL));
    assert_ok(cairn_subscriber_close(NULL));
    cairn_view_release(NULL);
    check_samples_and_close(ends);
}

static void check_neither_opens(const char *name, const cairn_group *group, const char *settings,
                                cairn_status status, const char *words)
{
    pair ends;

    memset(&ends, 1, sizeof ends);
    assert_fails(cairn_publish(name, group, settings, &ends.out), status, words);
    assert_fails(cairn_subscribe(name, group, settings, &ends.in), status, words);
    assert_true(!ends.out && !ends.in);
}

SOLO(bad_names_settings_and_groups_do_not_open)
{
    char name[202] = "";
    cairn_publisher *out;

    check_neither_opens("", NULL, NULL, CAIRN_INVALID, "a path like a file's");
    check_neither_opens("folder/", NULL, NULL, CAIRN_INVALID, "\"folder/\"");
    check_neither_opens("..", NULL, NULL, CAIRN_INVALID, "\"..\"");
    check_neither_opens(memset(name, 'n', 201), NULL, NULL, CAIRN_LIMIT, "at most 200 bytes");
    check_neither_opens("c", NULL, "budgte=1GiB", CAIRN_INVALID, "budget");
    check_neither_opens("c", NULL, "budget=plenty", CAIRN_INVALID, "a size");
    check_neither_opens("c", NULL, "transport=tpc", CAIRN_INVALID, "\"tpc\"");
    check_neither_opens("c", NULL, "look", CAIRN_INVALID, "needs \"=\"");
    check_neither_opens("c", &(cairn_group){0}, NULL, CAIRN_INVALID, "no ranks");
    check_neither_opens("c", &(cairn_group){.rank = 1, .size = 1}, NULL, CAIRN_INVALID, "rank");
    check_neither_opens("c", &(cairn_group){.size = 2}, NULL, CAIRN_INVALID, "both functions");
    assert_fails(cairn_publish("missing/c", NULL, NULL, &out), CAIRN_NOT_FOUND, "missing/c");
    assert_int_equal(access("c.cairn", F_OK), -1);

    name[200] = '\0';

    pair ends = pair_open(how, name, NULL);

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    check_step_and_close(ends, 0);
}

static void open_with_one_bad_rank(const cairn_group *group, const void *arg)
{
    cairn_publisher *out;

    (void)arg;
    check_neither_opens("c", group, group->rank == 2 ? "budgte=1" : NULL, CAIRN_INVALID, "budgte");
    assert_ok(cairn_publish("c", group, NULL, &out));
    assert_ok(cairn_publisher_close(out));
}

static void one_rank_that_cannot_open_fails_them_all(void **state)
{
    (void)state;
    job_run(4, open_with_one_bad_rank, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(bad_regions_are_named),
        OVER_BOTH(wrong_kinds_and_forms_are_named),
        OVER_BOTH(missing_things_are_named),
        OVER_BOTH(bad_blocks_are_refused),
        OVER_BOTH(a_name_takes_1_to_4095_bytes),
        OVER_BOTH(a_name_means_one_thing_in_a_step),
        EVERY_WAY(ranks_that_disagree_are_named),
        OVER_BOTH(calls_out_of_order_are_refused),
        OVER_BOTH(a_publisher_refuses_null),
        OVER_BOTH(a_subscriber_refuses_null),
        OVER_BOTH(bad_names_settings_and_groups_do_not_open),
        SCENE(one_rank_that_cannot_open_fails_them_all),
    };

    return RUN_SCENES(tests, argc, argv);
}
