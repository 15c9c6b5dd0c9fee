/* What a subscriber that has declared its wants sees, and what travels to it. */
#include "test/flexpath/wants/plate.h"

enum {
    STEPS = 4
};

static void write_mixture(cairn_publisher *out, uint64_t step)
{
    put_ramp(out, "ions/x", 10 + step, 0, 10 + step, step);
    put_number(out, "noise", 1);
    put_plate(out, "P", step, 0, 1);
    put_plate(out, "T", step, 0, 1);
    put_ramp(out, "electrons/x", 10, 0, 10, step);
    put_number(out, "time", (int64_t)step);
    assert_ok(cairn_put_attribute(out, "author", CAIRN_STRING, 1, "nobody"));
    if (step == 0)
        assert_ok(cairn_put_attribute(out, "ions/unit", CAIRN_STRING, 1, "m"));
    if (step >= 2)
        put_ramp(out, "ions/v", 5, 0, 5, 100 + step);
}

SOLO(a_step_has_only_the_declared_variables_and_those_that_appear)
{
    pair ends =
        written_for(how, WANTS(ALL_OF("T"), ALL_OF("ions/*"), ALL_OF("time"), ALL_OF("absent")),
                    write_mixture, STEPS);
    cairn_variable variable;
    const char *text;

    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        assert_int_equal(variable_count(ends.in), step < 2 ? 4 : 5);
        assert_ok(get_patch(ends.in, "T", PATCH(0, 0, SIDE, SIDE)));
        expect_ramp(ends.in, "ions/x", 0, 10 + step, step);
        if (step >= 2)
            expect_ramp(ends.in, "ions/v", 0, 5, 100 + step);
        assert_int_equal(number_of(ends.in, "time"), step);
        assert_string_equal(string_of(ends.in, "ions/unit"), "m");
        assert_int_equal(variable_of(ends.in, "T").block_count, 1);

        assert_fails(get_patch(ends.in, "P", PATCH(0, 0, 1, 1)), CAIRN_NOT_FOUND,
                     "not among the wants");
        assert_fails(cairn_inquire(ends.in, "noise", &variable), CAIRN_NOT_FOUND,
                     "not among the wants");
        assert_fails(cairn_get_string(ends.in, "author", &text), CAIRN_NOT_FOUND,
                     "not among the wants");
        assert_fails(cairn_inquire(ends.in, "absent", &variable), CAIRN_NOT_FOUND,
                     "has no variable");
    }
    close_written(ends);
}

SOLO(reading_outside_the_declared_boxes_is_an_error)
{
    pair ends = written_for(how,
                            WANTS(PART_OF("T", 10, 10, 10, 10), PART_OF("T", 20, 15, SIZE_MAX, 10),
                                  PART_OF("ions/*", 0, 0, 1, 1)),
                            write_mixture, 1);
    cairn_block block;
    cairn_view *view;

    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    assert_int_equal(variable_of(ends.in, "T").shape[0], SIDE);
    assert_ok(get_patch(ends.in, "T", PATCH(10, 10, 10, 10)));
    assert_ok(get_patch(ends.in, "T", PATCH(12, 15, SIDE - 12, 5)));
    assert_ok(get_patch(ends.in, "T", PATCH(0, 0, 0, 5)));
    assert_fails(get_patch(ends.in, "T", PATCH(10, 10, 10, 11)), CAIRN_NOT_FOUND,
                 "[10:20, 20:21] of \"T\" is outside the wants");
    assert_fails(cairn_view_box(ends.in, "T", CAIRN_INT64, 2, NULL, NULL, &view), CAIRN_NOT_FOUND,
                 "outside the wants");

    assert_int_equal(variable_of(ends.in, "T").block_count, 0);
    assert_fails(cairn_inquire_block(ends.in, "T", 0, &block), CAIRN_NOT_FOUND, "only boxes");
    assert_fails(cairn_view_block(ends.in, "T", CAIRN_INT64, 0, &view), CAIRN_NOT_FOUND,
                 "only boxes");

    /* A box of two dimensions does not limit an array of one. */
    expect_ramp(ends.in, "ions/x", 0, 10, 0);
    close_written(ends);
}

SOLO(nothing_undeclared_travels)
{
    static const double table[1000];
    pair ends = {open_publisher(how, NULL, NULL),
                 open_subscriber(how, NULL, NULL, WANTS(ALL_OF("x")))};

    assert_ok(cairn_await_subscribers(ends.out, 1, CAIRN_WAIT));
    for (uint64_t step = 0; step < 6; step++) {
        uint64_t before = bytes_out(ends.out);

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_ramp(ends.out, "small", 800 + step, 0, 800 + step, 0);
        for (size_t i = 0; i < 200; i++)
            put_number(ends.out, numbered("value", i), 0);
        put_ramp(ends.out, "x", 4, 0, 4, step);
        assert_ok(cairn_put_attribute(ends.out, "table", CAIRN_FLOAT64, 1000, table));
        pair_hand_over(ends);
        expect_ramp(ends.in, "x", 0, 4, step);
        assert_in_range(bytes_out(ends.out) - before, 32, step == 0 ? 4096 : 1024);
    }
    pair_close(ends);
}

static void publish_rows(const cairn_group *group, const void *how)
{
    cairn_publisher *out = open_publisher(how, group, NULL);

    if (how != &way_log)
        assert_ok(cairn_await_subscribers(out, 1, CAIRN_WAIT));
    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, CAIRN_WAIT));
        put_plate(out, "P", step, group->rank, group->size);
        put_plate(out, "T", step, group->rank, group->size);
        for (size_t i = 0; i < DEEP; i++)
            put_number(out, numbered("for", i), (int64_t)(i + step));
        assert_int_equal(cairn_is_wanted(out, "T", PATCH(0, 45, 1, 1)), how != &way_log);
        assert_int_equal(cairn_is_wanted(out, "for4", 0, NULL, NULL), how != &way_log);
        assert_false(cairn_is_wanted(out, "T", PATCH(0, 50, SIDE, 100)));
        assert_false(cairn_is_wanted(out, "for0", 0, NULL, NULL));
        assert_false(cairn_is_wanted(out, "P", 0, NULL, NULL));
        assert_ok(cairn_end_step(out));
    }
    assert_ok(cairn_publisher_close(out));
}

/* The root wants nothing. Each other rank wants ten columns, and a value of its own. */
static void read_own_columns(const cairn_group *group, const void *how)
{
    size_t rank = (size_t)group->rank, first = rank ? 10 * (rank - 1) : 0;
    cairn_want wants[] = {PART_OF("T", 0, first, SIDE, 10), ALL_OF(numbered("for", rank))};
    cairn_subscriber *in = open_subscriber(how, group, NULL, wants, rank ? 2 : 0);

    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(in, CAIRN_WAIT));
        assert_int_equal(variable_count(in), rank ? 2 : 0);
        assert_fails(get_patch(in, "T", PATCH(0, (first + 10) % 50, 1, 1)), CAIRN_NOT_FOUND,
                     "wants");
        if (rank == 0)
            continue;
        assert_ok(get_patch(in, "T", PATCH(0, first, SIDE, 10)));
        assert_int_equal(number_of(in, numbered("for", rank)), rank + step);
    }
    assert_status(cairn_next_step(in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
}

static void each_rank_has_its_own_wants_and_every_publisher_rank_hears_them_all(void **state)
{
    if (*state == &way_log)
        job_run(DEEP, publish_rows, *state);

    job *readers = job_start(DEEP, read_own_columns, *state);

    if (*state != &way_log)
        job_run(DEEP, publish_rows, *state);
    job_finish(readers);
}

static void declare_badly(const cairn_group *group, const void *arg)
{
    const struct {
        cairn_want want;
        cairn_status status;
        const char *words;
    } mistakes[] = {
        {{0}, CAIRN_INVALID, "want 0 needs either a name or a type"},
        {ALL_OF(""), CAIRN_INVALID, "from 1 to 4095 bytes"},
        {{"T", 1, SIZES(0), NULL, NULL}, CAIRN_INVALID, "needs a start, a count"},
        {{"T", 0, SIZES(0), SIZES(1), NULL}, CAIRN_INVALID, "number of dimensions"},
        {{"T", 33, SIZES(0), SIZES(1), NULL}, CAIRN_LIMIT, "33 dimensions"},
    };
    cairn_subscriber *in;

    (void)arg;
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const cairn_want *want = group->rank == 1 ? &mistakes[i].want : &(cairn_want)ALL_OF("T");

        assert_fails(cairn_subscribe_to("plates", group, want, 1, NULL, &in), mistakes[i].status,
                     mistakes[i].words);
        assert_null(in);
    }
}

static void one_ranks_mistake_fails_them_all(SCENE_STATE)
{
    job_run(3, declare_badly, NULL);
}

SOLO(ten_thousand_names_can_be_declared_and_too_many_are_refused)
{
    enum {
        TOO_MANY = 100000
    };
    static char names[TOO_MANY][8];
    static cairn_want wants[TOO_MANY];
    cairn_subscriber *in;

    for (size_t i = 0; i < TOO_MANY; i++)
        wants[i].name = strncpy(names[i], numbered("v", i), sizeof names[i] - 1);
    assert_fails(cairn_subscribe_to("plates", NULL, wants, TOO_MANY, NULL, &in), CAIRN_LIMIT,
                 "4 MiB");

    pair ends = {open_publisher(how, NULL, NULL), open_subscriber(how, NULL, NULL, wants, 10000)};

    assert_ok(cairn_await_subscribers(ends.out, 1, CAIRN_WAIT));
    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    for (size_t i = 9000; i < 11000; i++)
        put_number(ends.out, names[i], (int64_t)i);
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), 1000);
    assert_int_equal(number_of(ends.in, "v9999"), 9999);
    pair_close(ends);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        THREE_WAYS(a_step_has_only_the_declared_variables_and_those_that_appear),
        THREE_WAYS(reading_outside_the_declared_boxes_is_an_error),
        REMOTELY(reading_outside_the_declared_boxes_is_an_error),
        OVER(tcp, nothing_undeclared_travels),
        THREE_WAYS(each_rank_has_its_own_wants_and_every_publisher_rank_hears_them_all),
        SCENE(one_ranks_mistake_fails_them_all),
        OVER_BOTH(ten_thousand_names_can_be_declared_and_too_many_are_refused),
    };

    return RUN_SCENES(tests, argc, argv);
}
