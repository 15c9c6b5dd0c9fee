/* What a publisher with unwatched=discard keeps, and what it knows of its subscribers. */
#include "test/flexpath/wants/plate.h"
#include "test/support/disk.h"
#include "test/support/samples.h"

#include <cairn/arrays.h>
#include <cairn/schema.h>

#include <sys/stat.h>
#include <unistd.h>

#define DISCARD "unwatched=discard "

static void write_plate(cairn_publisher *out, uint64_t step)
{
    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    put_plate(out, "T", step, 0, 1);
    assert_ok(cairn_end_step(out));
}

static cairn_step_info next_step(cairn_subscriber *in)
{
    cairn_step_info step;

    assert_ok(cairn_next_step(in, CAIRN_WAIT));
    assert_ok(cairn_inquire_step(in, &step));
    return step;
}

static cairn_subscriber *join(const way *how, cairn_publisher *out, size_t present,
                              const char *settings, const cairn_want *wants, size_t count)
{
    cairn_subscriber *in = open_subscriber(how, NULL, settings, wants, count);

    assert_ok(cairn_await_subscribers(out, present + 1, CAIRN_WAIT));
    return in;
}

/* One that looks is shown all that the oldest step holds. */
static cairn_subscriber *look(const way *how)
{
    cairn_subscriber *in = open_subscriber(how, NULL, "look=on", WANTS(ALL_OF("*")));

    assert_ok(cairn_next_step(in, CAIRN_WAIT));
    return in;
}

SOLO(with_no_subscriber_nothing_is_kept_or_logged)
{
    cairn_publisher *out = open_publisher(how, NULL, DISCARD "budget=64KiB");

    assert_fails(cairn_await_subscribers(out, 1, 0), CAIRN_TIMED_OUT, "which has 0 of 1");
    for (uint64_t step = 0; step < 20; step++) {
        assert_false(cairn_is_wanted(out, "T", 0, NULL, NULL));
        write_plate(out, step);
    }
    assert_ok(cairn_publisher_close(out));
    assert_int_not_equal(access("plates.cairnlog", F_OK), 0);
    assert_said("", 0);
}

SOLO(only_the_declared_boxes_are_kept)
{
    cairn_publisher *out = open_publisher(how, NULL, DISCARD "budget=1MiB");
    cairn_subscriber *near = join(how, out, 0, NULL, WANTS(PART_OF("T", 1, 2, 10, 20)));
    cairn_subscriber *far = join(how, out, 1, NULL, WANTS(PART_OF("*", 250, 240, 99, 99)));

    /* There is room for two whole plates, and a wait would end the test. */
    for (uint64_t step = 0; step < 40; step++) {
        assert_ok(cairn_begin_step(out, 0));
        put_plate(out, "T", step, 0, 1);
        assert_ok(cairn_end_step(out));
    }

    cairn_subscriber *looker = look(how);

    assert_int_equal(variable_of(looker, "T").shape[1], SIDE);
    assert_int_equal(variable_of(looker, "T").block_count, 0);
    assert_ok(get_patch(looker, "T", PATCH(1, 2, 10, 20)));
    assert_fails(get_patch(looker, "T", PATCH(100, 100, 1, 1)), CAIRN_NOT_FOUND,
                 "unwatched=discard");
    assert_fails(cairn_get_block(looker, "T", CAIRN_INT64, 0, NULL), CAIRN_NOT_FOUND,
                 "unwatched=discard");
    for (uint64_t step = 0; step < 40; step++) {
        assert_int_equal(next_step(near).number, step);
        assert_int_equal(next_step(far).number, step);
        assert_ok(get_patch(near, "T", PATCH(1, 2, 10, 20)));
        assert_ok(get_patch(far, "T", PATCH(250, 240, 6, 16)));
        assert_fails(get_patch(near, "T", PATCH(250, 240, 6, 16)), CAIRN_NOT_FOUND,
                     "outside the wants");
    }
    assert_ok(cairn_subscriber_close(looker));
    assert_ok(cairn_subscriber_close(far));
    pair_close((pair){out, near});
}

SOLO(overlapping_boxes_and_a_plain_subscriber_are_all_served)
{
    cairn_publisher *out = open_publisher(how, NULL, DISCARD);
    cairn_subscriber *first = join(how, out, 0, NULL, WANTS(PART_OF("T", 0, 0, 50, 50)));
    cairn_subscriber *second = join(how, out, 1, NULL, WANTS(PART_OF("T", 1, 1, 50, 50)));

    write_plate(out, 0);

    cairn_subscriber *plain = join(how, out, 2, NULL, WANTS(ALL_OF("*")));

    write_plate(out, 1);
    for (int step = 0; step < 2; step++) {
        next_step(first);
        next_step(second);
        assert_ok(get_patch(first, "T", PATCH(0, 0, 50, 50)));
        assert_ok(get_patch(second, "T", PATCH(1, 1, 50, 50)));
        assert_fails(get_patch(first, "T", PATCH(50, 1, 1, 1)), CAIRN_NOT_FOUND,
                     "outside the wants");
    }
    assert_int_equal(next_step(plain).number, 1);
    assert_ok(get_patch(plain, "T", PATCH(0, 0, SIDE, SIDE)));
    assert_int_equal(variable_of(plain, "T").block_count, 1);

    assert_ok(cairn_subscriber_close(plain));
    AWAIT(!cairn_is_wanted(out, "T", PATCH(51, 0, 9, 9)));
    assert_true(cairn_is_wanted(out, "T", PATCH(50, 50, SIZE_MAX, SIZE_MAX)));
    assert_ok(cairn_subscriber_close(second));
    pair_close((pair){out, first});
}

SOLO(a_late_subscriber_starts_with_a_step_that_was_begun_for_it)
{
    cairn_publisher *out = open_publisher(how, NULL, DISCARD);

    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    put_ramp(out, "mesh", 10, 0, 10, 0);
    put_number(out, "seed", 42);
    assert_ok(cairn_put_attribute(out, "unit", CAIRN_STRING, 1, "K"));
    assert_ok(cairn_end_step(out));
    write_plate(out, 1);
    assert_ok(cairn_begin_step(out, CAIRN_WAIT));

    cairn_subscriber *in = join(how, out, 0, NULL, WANTS(ALL_OF("*")));

    assert_false(cairn_is_wanted(out, "T", 0, NULL, NULL));
    put_plate(out, "T", 2, 0, 1);
    assert_ok(cairn_end_step(out));
    assert_true(cairn_is_wanted(out, "T", 0, NULL, NULL));
    write_plate(out, 3);

    assert_int_equal(next_step(in).missed, 3);
    assert_ok(get_patch(in, "T", PATCH(0, 0, SIDE, SIDE)));
    assert_int_equal(number_of(in, "seed"), 42);
    assert_string_equal(string_of(in, "unit"), "K");
    assert_int_equal(variable_of(in, "mesh").shape[0], 10);
    assert_fails(cairn_get(in, "mesh", CAIRN_INT64, 1, NULL, NULL, (int64_t[10]){0}),
                 CAIRN_NOT_FOUND, "unwatched=discard");
    pair_close((pair){out, in});
}

static void read_corner(const way *how, uint64_t first, uint64_t end)
{
    cairn_subscriber *in =
        open_subscriber(how, NULL, "subscription=corner", WANTS(PART_OF("T", 0, 0, 3, 5)));

    for (uint64_t step = first; step < end; step++) {
        assert_int_equal(next_step(in).number, step);
        assert_ok(get_patch(in, "T", PATCH(0, 0, 2, 4)));
        assert_fails(get_patch(in, "T", PATCH(0, 0, 3, 5)), CAIRN_NOT_FOUND, "unwatched=discard");
        assert_fails(get_patch(in, "T", PATCH(0, 0, 9, 9)), CAIRN_NOT_FOUND, "outside the wants");
    }
    assert_status(cairn_next_step(in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
}

SOLO(a_named_subscription_that_is_away_has_its_box_logged)
{
    cairn_publisher *out = open_publisher(how, NULL, DISCARD "patience=50ms");

    assert_ok(cairn_subscriber_close(
        join(how, out, 0, "subscription=corner", WANTS(PART_OF("T", 0, 0, 2, 4)))));
    AWAIT(cairn_await_subscribers(out, 1, 0) == CAIRN_TIMED_OUT);
    for (uint64_t step = 0; step < 3; step++)
        write_plate(out, step);
    assert_ok(cairn_publisher_close(out));
    read_corner(how, 0, 3);
}

static char samples[PATH_MAX];

SOLO(the_stored_log_of_such_a_run_is_read_whole)
{
    char from[PATH_MAX + 32], to[32];

    assert_int_equal(mkdir("plates.cairnlog", S_IRWXU), 0);
    for (const char *const *file = (const char *[]){"run", "0.0", "place.corner", NULL}; *file;
         file++) {
        snprintf(from, sizeof from, "%s/cropped/%s", samples, *file);
        snprintf(to, sizeof to, "plates.cairnlog/%s", *file);
        copy_file(from, to);
    }
    read_corner(how, 0, 3);
}

typedef struct atom {
    int32_t id;
    float mass;
} atom;

static cairn_type *atom_type(void)
{
    cairn_type *type;

    assert_ok(cairn_type_parse("struct atom { int32_t id; float mass; };", &type));
    return type;
}

/* The same forms under two prefixes. "grid" has rows 2 to 5 of 8 x 3, with ghost cells. */
static void write_forms(cairn_publisher *out, const cairn_type *type, char prefix)
{
    const atom atoms[] = {{1, 10}, {2, 20}, {3, 30}};
    int32_t cells[5][6];
    char name[16];

    for (int i = 0; i < 30; i++)
        cells[i / 6][i % 6] = 10 * (i % 6 + 1) + i / 6 - 1;
#define NAMED(text) (snprintf(name, sizeof name, "%c/%s", prefix, text), name)
    assert_ok(
        cairn_put_array(out, NAMED("grid"),
                        &(cairn_array){CAIRN_INT32, NULL, 2, SIZES(8, 3), SIZES(2, 0), SIZES(4, 3),
                                       .memory = {SIZES(6, 5), SIZES(1, 1), true}},
                        cells));
    assert_ok(cairn_put_array(out, NAMED("atoms"),
                              &(cairn_array){.type = type, .ndims = 1, .shape = SIZES(3)}, atoms));
    for (int block = 0; block < 2; block++)
        assert_ok(cairn_put_array(
            out, NAMED("joined"),
            &(cairn_array){.type = type, .ndims = 1, .count = SIZES(3), .joined = true}, atoms));
    assert_ok(cairn_put(out, NAMED("own"), CAIRN_INT32, 1, NULL, NULL, SIZES(6), cells));
    assert_ok(cairn_put_record(out, NAMED("one"), type, atoms));
}

static cairn_status get_atom(cairn_subscriber *in, const cairn_type *type, const char *name,
                             size_t index, int32_t id)
{
    cairn_selection point = {.type = type, .ndims = 1, .points = &index, .point_count = 1};
    atom got = {id, 10.0f * (float)id};
    cairn_status status = cairn_get_selection(in, name, &point, &got);

    assert_true(got.id == id && got.mass == 10.0f * (float)id);
    return status;
}

static void check_discarded_forms(cairn_subscriber *looker, const cairn_type *type)
{
    const void *record;

    assert_int_equal(variable_of(looker, "b/joined").shape[0], 6);
    assert_int_equal(variable_of(looker, "b/atoms").kind, CAIRN_RECORD);
    assert_fails(get_atom(looker, type, "a/atoms", 0, 1), CAIRN_NOT_FOUND, "discard");
    assert_fails(get_atom(looker, type, "b/joined", 0, 1), CAIRN_NOT_FOUND, "discard");
    assert_fails(cairn_get_block(looker, "b/own", CAIRN_INT32, 0, NULL), CAIRN_NOT_FOUND,
                 "discard");
    assert_fails(cairn_get_record(looker, "b/one", 0, type, &record), CAIRN_NOT_FOUND, "discard");
    assert_ok(cairn_subscriber_close(looker));
}

SOLO(every_form_of_array_is_cropped_rightly)
{
    cairn_type *type = atom_type();
    cairn_publisher *out = open_publisher(how, NULL, DISCARD);
    cairn_subscriber *in =
        join(how, out, 0, NULL, WANTS({"a/*", 1, SIZES(1), SIZES(4), NULL}, ALL_OF("b/none")));
    cairn_subscriber *other = join(
        how, out, 1, NULL, WANTS(PART_OF("b/grid", 3, 1, 1, 2), PART_OF("b/grid", 5, 1, 1, 2)));
    cairn_selection rows = {CAIRN_INT32, NULL, 2, SIZES(3, 1), SIZES(2, 2), .stride = SIZES(2, 1)};
    int32_t got[6];
    const void *record;

    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    write_forms(out, type, 'a');
    write_forms(out, type, 'b');
    assert_ok(cairn_end_step(out));
    check_discarded_forms(look(how), type);

    next_step(other);
    assert_ok(cairn_get_selection(other, "b/grid", &rows, got));
    assert_memory_equal(got, ((int32_t[]){31, 32, 51, 52}), sizeof(int32_t[4]));
    rows.stride = NULL;
    assert_fails(cairn_get_selection(other, "b/grid", &rows, got), CAIRN_NOT_FOUND,
                 "[4:5, 1:3] of \"b/grid\" is outside the wants");

    next_step(in);
    assert_ok(get_atom(in, type, "a/atoms", 2, 3));
    assert_ok(get_atom(in, type, "a/joined", 4, 2));
    assert_fails(get_atom(in, type, "a/joined", 5, 3), CAIRN_NOT_FOUND, "outside the wants");
    assert_fails(get_atom(in, type, "a/joined", 6, 3), CAIRN_INVALID, "lies outside");
    assert_ok(cairn_get_block(in, "a/own", CAIRN_INT32, 0, got));
    assert_int_equal(got[5], 59);
    assert_ok(cairn_get_record(in, "a/one", 0, type, &record));
    assert_int_equal(((const atom *)record)->id, 1);
    assert_ok(cairn_subscriber_close(other));
    pair_close((pair){out, in});
    cairn_type_release(type);
}

SOLO(a_put_that_is_discarded_is_checked_all_the_same)
{
    cairn_publisher *out;
    int64_t data[4] = {0};
    void *lent;

    assert_fails(cairn_publish("plates", NULL, DISCARD "keep=on", &out), CAIRN_INVALID, "keep=on");
    out = open_publisher(how, NULL, DISCARD);
    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    assert_fails(cairn_put(out, "x", CAIRN_INT64, 1, SIZES(4), SIZES(2), SIZES(4), data),
                 CAIRN_INVALID, "lies outside");
    assert_fails(cairn_borrow(out, "x", CAIRN_INT64, 1, SIZES(SIZE_MAX), NULL, NULL, &lent),
                 CAIRN_LIMIT, "1 TiB");
    assert_ok(cairn_put(out, "x", CAIRN_INT64, 1, SIZES(4), NULL, NULL, data));
    assert_fails(cairn_put(out, "x", CAIRN_INT32, 1, SIZES(4), NULL, NULL, data), CAIRN_INVALID,
                 "cannot also be");
    assert_ok(cairn_end_step(out));
    assert_ok(cairn_publisher_close(out));

    out = open_publisher(how, NULL, "keep=on");
    assert_true(cairn_is_wanted(out, "x", 0, NULL, NULL));
    assert_ok(cairn_publisher_close(out));
}

enum {
    VISITS = 4
};

/* Ranks drift apart, and agree on nothing but when to stop. */
static void publish_freely(const cairn_group *group, const void *how)
{
    cairn_publisher *out = open_publisher(how, group, DISCARD);
    int stop = 0;

    for (uint64_t step = 0; !stop; step++) {
        assert_ok(cairn_begin_step(out, CAIRN_WAIT));
        put_plate(out, "T", step, group->rank, group->size);
        assert_ok(cairn_end_step(out));
        if (step % 8 == 7) {
            stop = cue_count("visited") > 0;
            assert_int_equal(group->broadcast(group->context, &stop, sizeof stop), 0);
        }
    }
    assert_ok(cairn_publisher_close(out));
}

static void visit(const cairn_group *group, const void *how)
{
    for (size_t i = 0; i < VISITS; i++) {
        size_t column = 20 * i + 7 * (size_t)group->rank;
        cairn_subscriber *in =
            open_subscriber(how, group, NULL, WANTS(PART_OF("T", 0, column, SIDE, 7)));

        for (int step = 0; step < 3; step++) {
            next_step(in);
            assert_ok(get_patch(in, "T", PATCH(0, column, SIDE, 7)));
        }
        assert_ok(cairn_subscriber_close(in));
    }
    cue("visited");
}

static void those_that_join_a_running_publisher_get_whole_steps(void **state)
{
    job *writers = job_start(3, publish_freely, *state);

    job_run(2, visit, *state);
    job_finish(writers);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER(shm, with_no_subscriber_nothing_is_kept_or_logged),
        OVER_BOTH(only_the_declared_boxes_are_kept),
        OVER_BOTH(overlapping_boxes_and_a_plain_subscriber_are_all_served),
        OVER_BOTH(a_late_subscriber_starts_with_a_step_that_was_begun_for_it),
        OVER(shm, a_named_subscription_that_is_away_has_its_box_logged),
        OVER(log, the_stored_log_of_such_a_run_is_read_whole),
        OVER_BOTH(every_form_of_array_is_cropped_rightly),
        REMOTELY(every_form_of_array_is_cropped_rightly),
        OVER(shm, a_put_that_is_discarded_is_checked_all_the_same),
        OVER_BOTH(those_that_join_a_running_publisher_get_whole_steps),
    };

    if (!find_log_samples(samples))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
