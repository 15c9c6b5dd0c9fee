/* The forms that a variable takes: per-rank arrays, odd shapes, values, strings and attributes. */
#include "test/flexpath/data/story.h"

#include <complex.h>

enum {
    MANY_ATTRIBUTES = 3000,
    LONG_TEXT = 5 << 20
};

/* Rank r puts r blocks, of which the first is empty in step 0. */
static void write_particles(cairn_publisher *out, turn now)
{
    for (int i = 0; i < now.rank; i++) {
        size_t rows = 2000 * (now.step + (size_t)i);
        void *data;

        assert_ok(
            cairn_borrow(out, "particles", CAIRN_INT64, 2, NULL, NULL, SIZES(rows, 3), &data));
        for (size_t at = 0; at < 3 * rows; at++)
            ((int64_t *)data)[at] = (int64_t)(rows + at) + now.rank;
    }
}

static void check_particles(cairn_subscriber *in, size_t index, int rank, size_t rows)
{
    int64_t *data = malloc(3 * rows * sizeof *data);
    cairn_block block;
    cairn_view *view;

    assert_ok(cairn_inquire_block(in, "particles", index, &block));
    assert_int_equal(block.rank, rank);
    assert_memory_equal(block.start, SIZES(0, 0), 2 * sizeof(size_t));
    assert_memory_equal(block.count, SIZES(rows, 3), 2 * sizeof(size_t));
    assert_ok(cairn_get_block(in, "particles", CAIRN_INT64, index, data));
    check_ramp(data, 3 * rows, rows + (size_t)rank);
    assert_ok(cairn_view_block(in, "particles", CAIRN_INT64, index, &view));
    check_ramp(cairn_view_data(view), 3 * rows, rows + (size_t)rank);
    cairn_view_release(view);
    free(data);
}

static void read_particles(cairn_subscriber *in, turn now)
{
    cairn_variable particles = variable_of(in, "particles");
    size_t index = 0;

    assert_int_equal(particles.form, CAIRN_RANK_ARRAY);
    assert_null(particles.shape);
    assert_int_equal(particles.block_count, 1 + 2 + 3);
    for (int rank = 1; rank < 4; rank++) {
        for (int i = 0; i < rank; i++)
            check_particles(in, index++, rank, 2000 * (now.step + (size_t)i));
    }
}

static void per_rank_arrays_are_read_by_block(void **state)
{
    play(*state, (story){4, 2, 4, write_particles, .read = read_particles});
}

/* 32 dimensions, of which every third has two elements. Each rank has half of the last. */
enum {
    DEEP_HALF = 1 << 11
};

static void deep_shape(size_t shape[CAIRN_MAX_DIMS], size_t last)
{
    for (size_t d = 0; d < CAIRN_MAX_DIMS; d++)
        shape[d] = d % 3 ? 1 : 2;
    shape[CAIRN_MAX_DIMS - 1] = last;
}

static void write_extremes(cairn_publisher *out, turn now)
{
    size_t shape[CAIRN_MAX_DIMS], count[CAIRN_MAX_DIMS], start[CAIRN_MAX_DIMS] = {0};
    int64_t half[DEEP_HALF], own = 10 + now.rank;

    deep_shape(shape, 2);
    deep_shape(count, 1);
    start[CAIRN_MAX_DIMS - 1] = (size_t)now.rank;
    for (int64_t i = 0; i < DEEP_HALF; i++)
        half[i] = 2 * i + now.rank;
    assert_ok(cairn_put(out, "deep", CAIRN_INT64, CAIRN_MAX_DIMS, shape, start, count, half));
    assert_ok(cairn_put(out, "point", CAIRN_INT64, 0, shape, NULL, NULL, &own));
    assert_ok(cairn_put(out, "points", CAIRN_INT64, 0, NULL, NULL, NULL, &own));
    assert_ok(cairn_put(out, "nothing", CAIRN_INT64, 2, SIZES(5, 0), NULL, NULL, NULL));
    assert_ok(cairn_put(out, "vast", CAIRN_INT64, 2, SIZES(SIZE_MAX, SIZE_MAX),
                        SIZES(SIZE_MAX - 1, SIZE_MAX - 2 + (size_t)now.rank), SIZES(1, 1), &own));
}

static void read_extremes(cairn_subscriber *in, turn now)
{
    size_t count[CAIRN_MAX_DIMS], start[CAIRN_MAX_DIMS] = {1};
    int64_t data[2 * DEEP_HALF];

    (void)now;
    assert_ok(cairn_get(in, "deep", CAIRN_INT64, CAIRN_MAX_DIMS, NULL, NULL, data));
    check_ramp(data, sizeof data / sizeof *data, 0);
    deep_shape(count, 2);
    count[0] = 1;
    assert_ok(cairn_get(in, "deep", CAIRN_INT64, CAIRN_MAX_DIMS, start, count, data));
    check_ramp(data, DEEP_HALF, DEEP_HALF);

    assert_ok(cairn_get(in, "point", CAIRN_INT64, 0, NULL, NULL, data));
    assert_int_equal(data[0], 11);
    for (size_t i = 0; i < 2; i++)
        assert_ok(cairn_get_block(in, "points", CAIRN_INT64, i, data + i));
    check_ramp(data, 2, 10);

    assert_ok(cairn_get(in, "nothing", CAIRN_INT64, 2, NULL, NULL, NULL));
    memset(data, 0, sizeof data);
    assert_ok(cairn_get(in, "vast", CAIRN_INT64, 2, SIZES(SIZE_MAX - 1, SIZE_MAX - 2), SIZES(1, 2),
                        data));
    check_ramp(data, 2, 10);
    assert_fails(cairn_get(in, "vast", CAIRN_INT64, 2, NULL, NULL, data), CAIRN_LIMIT, "too large");
}

static void arrays_have_0_to_32_dimensions_of_any_extent(void **state)
{
    play(*state, (story){2, 1, 4, write_extremes, .read = read_extremes});
}

/* Steps 2 and 5 have variables, from one rank. */
static void write_seldom(cairn_publisher *out, turn now)
{
    if (now.step % 3 == 2 && now.rank == (int)now.step / 3) {
        put_ramp(out, "ramp", 5000, 0, 5000, now.step);
        put_number(out, "number", (int64_t)now.step);
    }
}

static void read_seldom(cairn_subscriber *in, turn now)
{
    cairn_variable none;

    if (now.step % 3 == 2) {
        assert_int_equal(variable_count(in), 2);
        expect_ramp(in, "ramp", 0, 5000, now.step);
        assert_int_equal(number_of(in, "number"), now.step);
        return;
    }
    assert_int_equal(variable_count(in), 0);
    assert_status(cairn_inquire_at(in, 0, &none), CAIRN_NOT_FOUND);
    assert_status(cairn_inquire(in, "ramp", &none), CAIRN_NOT_FOUND);
    assert_status(cairn_inquire(in, "number", &none), CAIRN_NOT_FOUND);
}

static void steps_may_have_no_variables(void **state)
{
    play(*state, (story){3, 2, 8, write_seldom, .read = read_seldom});
}

static const char odd_text[] = "tab\t, \"quotes\", %s, \xc3\xa9 and \xff\n";

/* The lowest rank that puts anything is the step's number. */
static void write_values(cairn_publisher *out, turn now)
{
    unsigned char bytes[32];

    if (now.rank < (int)now.step)
        return;
    for (cairn_kind kind = CAIRN_INT8; kind <= CAIRN_COMPLEX128; kind++) {
        memset(bytes, 16 * now.rank + (int)kind, sizeof bytes);
        assert_ok(cairn_put_value(out, cairn_kind_name(kind), kind, bytes));
    }
    assert_ok(cairn_put_string(out, "who", numbered("rank ", (size_t)now.rank)));
    assert_ok(cairn_put_string(out, "empty", ""));
    assert_ok(cairn_put_string(out, odd_text, odd_text));
    put_number(out, numbered("own", (size_t)now.rank), now.rank);
}

static void read_values(cairn_subscriber *in, turn now)
{
    unsigned char wanted[32], bytes[32];

    for (cairn_kind kind = CAIRN_INT8; kind <= CAIRN_COMPLEX128; kind++) {
        cairn_variable value = variable_of(in, cairn_kind_name(kind));

        memset(wanted, 16 * (int)now.step + (int)kind, sizeof wanted);
        assert_ok(cairn_get_value(in, value.name, kind, bytes));
        assert_memory_equal(bytes, wanted, cairn_kind_size(kind));
        assert_memory_equal(value.value, wanted, cairn_kind_size(kind));
        assert_true(value.form == CAIRN_VALUE && value.kind == kind && value.step == now.step);
        assert_true(value.ndims == 0 && value.block_count == 0);
    }
    assert_string_equal(string_of(in, "who"), numbered("rank ", now.step));
    assert_string_equal(string_of(in, "empty"), "");
    assert_string_equal(string_of(in, odd_text), odd_text);
    for (size_t rank = now.step; rank < 12; rank++)
        assert_int_equal(number_of(in, numbered("own", rank)), rank);
    assert_int_equal(variable_count(in), CAIRN_COMPLEX128 + 3 + 12 - now.step);
}

/* Twelve ranks make a tree in which some values pass through other ranks. */
static void the_lowest_rank_gives_a_value(void **state)
{
    play(*state, (story){12, 2, 12, write_values, .read = read_values});
}

static void write_long_text(cairn_publisher *out, turn now)
{
    char *text = calloc(LONG_TEXT + 1, 1);

    memset(text, 'a' + (int)now.step, LONG_TEXT);
    if (now.rank == 1)
        assert_ok(cairn_put_string(out, "text", text));
    if (now.rank == 0 && now.step == 0)
        assert_ok(cairn_put_attribute(out, "deck", CAIRN_STRING, 1, text));
    free(text);
}

static void read_long_text(cairn_subscriber *in, turn now)
{
    const char *text = string_of(in, "text"), *deck = string_of(in, "deck");

    assert_int_equal(strspn(text, now.step ? "b" : "a"), LONG_TEXT);
    assert_int_equal(strspn(deck, "a"), LONG_TEXT);
    assert_true(!text[LONG_TEXT] && !deck[LONG_TEXT]);
}

static void text_may_be_larger_than_the_window(void **state)
{
    play(*state, (story){2, 2, 2, write_long_text, .read = read_long_text});
}

static void put_mark(cairn_publisher *out, const char *name, int64_t number)
{
    assert_ok(cairn_put_attribute(out, name, CAIRN_INT64, 1, &number));
}

static void write_attributes(cairn_publisher *out, turn now)
{
    static const int64_t ramp[] = {0, 1, 2, 3, 4, 5};

    if (now.step == 0)
        put_mark(out, "first", now.rank);
    if (now.step % 2 == 0 && now.rank == (int)now.step / 2)
        put_mark(out, "latest", now.rank);
    if (now.rank == 2 && now.step < 3)
        assert_ok(cairn_put_attribute(out, "changeling", CAIRN_INT64, now.step, ramp));
    if (now.rank == 2 && now.step == 3)
        assert_ok(cairn_put_attribute(out, "changeling", CAIRN_STRING, 1, "kelvin"));
}

static void read_attributes(cairn_subscriber *in, turn now)
{
    cairn_variable changeling = variable_of(in, "changeling");

    assert_int_equal(variable_count(in), 3);
    assert_int_equal(number_of(in, "first"), 0);
    assert_int_equal(number_of(in, "latest"), now.step / 2);
    assert_int_equal(changeling.form, CAIRN_ATTRIBUTE);
    assert_int_equal(changeling.ndims, now.step < 3);
    if (now.step >= 3) {
        assert_string_equal(string_of(in, "changeling"), "kelvin");
        return;
    }
    assert_int_equal(changeling.shape[0], now.step);
    check_ramp(changeling.value, now.step, 0);
}

static void attributes_last_until_they_are_put_again(void **state)
{
    play(*state, (story){3, 2, 6, write_attributes, .read = read_attributes});
}

/* Both are put again with what that rank put before. */
static void write_repeats(cairn_publisher *out, turn now)
{
    if (now.rank == (int)(now.step % 2))
        put_mark(out, "in turn", now.rank);
    put_mark(out, "by all", now.rank * (int64_t)now.step);
}

static void read_repeats(cairn_subscriber *in, turn now)
{
    assert_int_equal(number_of(in, "in turn"), now.step % 2);
    assert_int_equal(number_of(in, "by all"), 0);
}

static void an_attribute_that_a_rank_repeats_counts(void **state)
{
    play(*state, (story){2, 1, 4, write_repeats, .read = read_repeats});
}

SOLO(an_attribute_put_between_steps_is_in_the_next)
{
    pair ends = pair_open(how, "between", NULL);

    put_mark(ends.out, "mark", 1);
    for (int64_t step = 0; step < 3; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        assert_ok(cairn_end_step(ends.out));
        put_mark(ends.out, "mark", -1);
        put_mark(ends.out, "mark", step + 2);
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        assert_int_equal(number_of(ends.in, "mark"), step + 1);
    }
    pair_close(ends);
}

/* Step 0 puts them all, and step s changes every (s + 1)th. */
static void write_many_attributes(cairn_publisher *out, turn now)
{
    for (size_t i = 0; i < MANY_ATTRIBUTES; i += now.step + 1) {
        if ((int)(i + now.step) % now.ranks == now.rank)
            put_mark(out, numbered("a", i), (int64_t)(10 * i + now.step));
    }
}

static void read_many_attributes(cairn_subscriber *in, turn now)
{
    bool seen[MANY_ATTRIBUTES] = {0};
    cairn_variable attribute;

    assert_int_equal(variable_count(in), MANY_ATTRIBUTES);
    for (size_t index = 0; index < MANY_ATTRIBUTES; index++) {
        assert_ok(cairn_inquire_at(in, index, &attribute));

        size_t i = strtoul(attribute.name + 1, NULL, 10), changed = now.step;

        while (i % (changed + 1))
            changed--;
        assert_int_equal(number_of(in, attribute.name), 10 * i + changed);
        assert_false(seen[i]);
        seen[i] = true;
    }
}

static void thousands_of_attributes_change_apart(void **state)
{
    play(*state, (story){3, 2, 5, write_many_attributes, .read = read_many_attributes});
}

static void write_complex(cairn_publisher *out, turn now)
{
    double complex column[] = {(now.rank + 0.5 * I), (-1.25 + now.rank * I)};
    float complex narrow[] = {(1 - 2 * I), (3 - 4 * I)};

    assert_ok(cairn_put(out, "psi", CAIRN_COMPLEX128, 2, SIZES(2, 2), SIZES(0, (size_t)now.rank),
                        SIZES(2, 1), column));
    assert_ok(cairn_put_attribute(out, "poles", CAIRN_COMPLEX64, 2, narrow));
}

static void read_complex(cairn_subscriber *in, turn now)
{
    const float complex *poles = variable_of(in, "poles").value;
    double complex psi[2][2];

    (void)now;
    assert_ok(cairn_get(in, "psi", CAIRN_COMPLEX128, 2, NULL, NULL, psi));
    for (int rank = 0; rank < 2; rank++)
        assert_true(psi[0][rank] == (rank + 0.5 * I) && psi[1][rank] == (-1.25 + rank * I));
    assert_true(poles[0] == (1 - 2 * I) && poles[1] == (3 - 4 * I));
}

static void complex_numbers_keep_both_parts(void **state)
{
    play(*state, (story){2, 1, 1, write_complex, .read = read_complex});
}

static void write_bools(cairn_publisher *out, turn now)
{
    const bool mask[] = {true, false, true};

    (void)now;
    assert_ok(cairn_put(out, "mask", CAIRN_BOOL, 1, SIZES(3), NULL, NULL, mask));
    assert_fails(cairn_put(out, "mask", CAIRN_UINT8, 1, SIZES(3), NULL, NULL, mask), CAIRN_INVALID,
                 "a bool array");
    assert_ok(cairn_put_value(out, "on", CAIRN_BOOL, mask));
    assert_ok(cairn_put_value(out, "byte", CAIRN_UINT8, mask));
}

static void read_bools(cairn_subscriber *in, turn now)
{
    uint8_t mask[3];

    (void)now;
    assert_ok(cairn_get(in, "mask", CAIRN_UINT8, 1, NULL, NULL, mask));
    assert_memory_equal(mask, "\1\0\1", 3);
    assert_true(cairn_holds_bools(in, "mask") && cairn_holds_bools(in, "on"));
    assert_false(cairn_holds_bools(in, "byte") || cairn_holds_bools(in, "draft"));
}

static void bools_are_read_as_bytes(void **state)
{
    play(*state, (story){2, 1, 2, write_bools, .read = read_bools});
}

static void write_twice(cairn_publisher *out, turn now)
{
    assert_ok(cairn_put_value(out, "draft", CAIRN_BOOL, &(bool){true}));
    assert_ok(cairn_put(out, "mask", CAIRN_INT64, 1, SIZES(2), NULL, NULL, SIZES(7, 8)));
    assert_ok(cairn_cancel_step(out));
    assert_fails(cairn_cancel_step(out), CAIRN_INVALID, "no step open");
    assert_ok(cairn_begin_step(out, CAIRN_WAIT));
    assert_int_equal(cairn_publisher_step(out), now.step);
    write_bools(out, now);
}

static void a_cancelled_step_is_begun_afresh(void **state)
{
    play(*state, (story){2, 1, 3, write_twice, .read = read_bools});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EVERY_WAY(per_rank_arrays_are_read_by_block),
        REMOTELY(per_rank_arrays_are_read_by_block),
        COMPRESSED(per_rank_arrays_are_read_by_block),
        EVERY_WAY(arrays_have_0_to_32_dimensions_of_any_extent),
        EVERY_WAY(steps_may_have_no_variables),
        COMPRESSED(steps_may_have_no_variables),
        EVERY_WAY(the_lowest_rank_gives_a_value),
        EVERY_WAY(text_may_be_larger_than_the_window),
        COMPRESSED(text_may_be_larger_than_the_window),
        EVERY_WAY(attributes_last_until_they_are_put_again),
        REMOTELY(attributes_last_until_they_are_put_again),
        EVERY_WAY(an_attribute_that_a_rank_repeats_counts),
        OVER_BOTH(an_attribute_put_between_steps_is_in_the_next),
        EVERY_WAY(thousands_of_attributes_change_apart),
        EVERY_WAY(complex_numbers_keep_both_parts),
        EVERY_WAY(bools_are_read_as_bytes),
        REMOTELY(bools_are_read_as_bytes),
        EVERY_WAY(a_cancelled_step_is_begun_afresh),
    };

    return RUN_SCENES(tests, argc, argv);
}
