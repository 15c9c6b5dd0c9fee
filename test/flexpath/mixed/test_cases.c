/* Where derivations meet wants, fields, listings and odd blocks. */
#include "flexpath/layout.h"
#include "test/flexpath/data/story.h"

#include <cairn/derive.h>
#include <cairn/schema.h>
#include <cairn/wants.h>

static const cairn_derivation odd = {"v", .where = "row % 2"};

/* Its first step has the ramps "v" and "w", and the value "n". */
static pair open_wanting(const way *how, const cairn_want *wants, size_t count)
{
    char settings[128];
    pair ends;

    snprintf(settings, sizeof settings, "spin=0 %s", how->settings);
    assert_ok(cairn_publish("ramps", NULL, how->settings, &ends.out));
    assert_ok(cairn_subscribe_to("ramps", NULL, wants, count, settings, &ends.in));
    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    put_ramp(ends.out, "v", 4, 0, 1, 10);
    put_ramp(ends.out, "v", 4, 1, 3, 10);
    put_ramp(ends.out, "w", 4, 0, 4, 20);
    put_number(ends.out, "n", 5);
    pair_hand_over(ends);
    return ends;
}

static const char *listing_of(cairn_subscriber *in)
{
    static char names[256];
    cairn_variable variable;
    size_t count = variable_count(in), used = 0;

    for (size_t i = 0; i < count; i++) {
        assert_ok(cairn_inquire_at(in, i, &variable));
        used += (size_t)snprintf(names + used, sizeof names - used, " %s", variable.name);
    }
    assert_status(cairn_inquire_at(in, count, &variable), CAIRN_NOT_FOUND);
    return used ? names + 1 : "";
}

/* With its padding, the first piece is as large as the whole selection. */
SOLO(a_padded_piece_does_not_pass_for_the_whole_selection)
{
    pair ends = open_wanting(how, &(cairn_want){.name = "*"}, 1);
    cairn_view *view;

    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    put_ramp(ends.out, "v", 2, 0, 1, 10);
    put_ramp(ends.out, "v", 2, 1, 1, 10);
    pair_hand_over(ends);
    assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.transpose = true}));
    assert_ok(cairn_view_box(ends.in, "v", CAIRN_INT64, 1, NULL, NULL, &view));
    check_ramp(cairn_view_data(view), 2, 10);
    cairn_view_release(view);
    pair_close(ends);
}

typedef struct frame {
    int n;
    long *odd;
} frame;

static cairn_status get_frame(cairn_subscriber *in, frame *got)
{
    cairn_type *type;

    assert_ok(cairn_type_parse("struct frame { int count; long odd[count]; };", &type));

    cairn_status status = cairn_get_fields(in, type, got);

    cairn_type_release(type);
    return status;
}

SOLO(a_field_is_filled_from_a_derivation_whose_source_is_declared)
{
    pair ends = open_wanting(how, (cairn_want[]){{.name = "v"}, {.name = "count"}}, 2);
    frame got;

    assert_ok(cairn_derive(ends.in, "odd", &odd));
    assert_ok(get_frame(ends.in, &got));
    assert_int_equal(got.n, 2);
    assert_int_equal(got.odd[1], 13);
    pair_close(ends);
}

SOLO(a_default_does_not_pass_for_what_cannot_be_derived)
{
    const cairn_want wants[] = {{"v", 1, SIZES(0), SIZES(2), NULL}, {.name = "d"}, {.name = "u"}};
    pair ends = open_wanting(how, wants, 3);
    cairn_type *type;
    long got;

    assert_ok(cairn_type_parse("struct s { long d = 7; };", &type));
    assert_ok(cairn_derive(ends.in, "d", &(cairn_derivation){.from = "w"}));
    assert_fails(cairn_get_fields(ends.in, type, &got), CAIRN_WRONG_TYPE,
                 "\"w\" is not among the wants");
    assert_ok(cairn_derive(ends.in, "d", &(cairn_derivation){.from = "u"}));
    assert_ok(cairn_get_fields(ends.in, type, &got));
    assert_int_equal(got, 7);

    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_derive(ends.in, "d", &odd));
    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    put_ramp(ends.out, "v", 4, 0, 4, 10);
    pair_hand_over(ends);
    assert_fails(cairn_get_fields(ends.in, type, &got), CAIRN_WRONG_TYPE, "only boxes of it");
    assert_string_equal(listing_of(ends.in), "v");
    cairn_type_release(type);
    pair_close(ends);
}

SOLO(a_listing_has_just_what_can_be_named)
{
    pair ends = open_wanting(how, &(cairn_want){.name = "*"}, 1);
    cairn_variable variable;
    int64_t number;

    assert_ok(cairn_derive(ends.in, "odd", &odd));
    assert_string_equal(listing_of(ends.in), "v w n odd");
    assert_ok(cairn_derive(ends.in, "w", &(cairn_derivation){.with = "u", .where = "u"}));
    assert_string_equal(listing_of(ends.in), "v n odd");

    assert_fails(cairn_get_value(ends.in, "odd", CAIRN_INT64, &number), CAIRN_WRONG_TYPE,
                 "not a value");
    assert_ok(cairn_derive(ends.in, "n", &odd));
    assert_fails(cairn_get_value(ends.in, "n", CAIRN_INT64, &number), CAIRN_WRONG_TYPE,
                 "not a value");

    assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.where = "1 / (row - 11)"}));
    assert_status(cairn_inquire_at(ends.in, 0, &variable), CAIRN_FAULT);
    assert_string_equal(variable.name, "v");
    pair_close(ends);
}

SOLO(an_empty_block_lies_within_a_filter_s_result)
{
    pair ends = open_wanting(how, &(cairn_want){.name = "*"}, 1);
    cairn_block block;

    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    assert_ok(cairn_put(ends.out, "p", CAIRN_INT32, 2, NULL, NULL, SIZES(0, 9), NULL));
    assert_ok(cairn_put(ends.out, "p", CAIRN_INT32, 2, NULL, NULL, SIZES(1, 2), (int[]){1, 2}));
    pair_hand_over(ends);
    assert_ok(cairn_derive(ends.in, "p", &(cairn_derivation){.where = "input.step"}));
    assert_int_equal(variable_of(ends.in, "p").shape[1], 2);
    assert_ok(cairn_inquire_block(ends.in, "p", 0, &block));
    assert_int_equal(block.count[1], 2);
    pair_close(ends);
}

SOLO(what_is_deployed_for_one_subscriber_outlasts_its_seeks)
{
    pair ends = pair_open(how, "ramps", "keep=on");

    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    put_ramp(ends.out, "v", 4, 0, 4, 10);
    pair_hand_over(ends);
    assert_ok(cairn_channel_deploy("ramps", "1", "v", &odd, NULL));
    for (int i = 0; i < 2; i++) {
        assert_ok(cairn_seek_step(ends.in, 0, DEADLINE));
        assert_int_equal(variable_of(ends.in, "v").shape[0], 2);
    }
    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_publisher_close(ends.out));
    assert_ok(cairn_seek_step(ends.in, 0, DEADLINE));
    assert_int_equal(variable_of(ends.in, "v").shape[0], 2);
    assert_ok(cairn_subscriber_close(ends.in));
}

SOLO(what_was_deployed_for_one_that_has_left_makes_room)
{
    pair ends = open_wanting(how, &(cairn_want){.name = "*"}, 1);

    for (size_t i = 0; i < 256; i++)
        assert_ok(cairn_channel_deploy("ramps", "1", numbered("d", i), &odd, how->settings));
    assert_status(cairn_channel_deploy("ramps", NULL, "v", &odd, how->settings), CAIRN_LIMIT);
    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_subscriber_close(ends.in));
    AWAIT(cairn_channel_deploy("ramps", NULL, "v", &odd, how->settings) == CAIRN_OK);
    assert_ok(cairn_publisher_close(ends.out));
}

SOLO(each_of_many_derivations_is_listed_and_read)
{
    size_t count = BY_BUILD(20000, 2000, 500);
    pair ends = open_wanting(how, &(cairn_want){.name = "v"}, 1);
    cairn_variable variable;

    for (size_t i = 1; i <= count; i++)
        assert_ok(cairn_derive(ends.in, numbered("d", i), &(cairn_derivation){.from = "v"}));
    assert_int_equal(variable_count(ends.in), 1 + count);
    for (size_t i = 1; i <= count; i++) {
        assert_ok(cairn_inquire_at(ends.in, i, &variable));
        assert_string_equal(variable.name, numbered("d", i));
    }
    expect_ramp(ends.in, variable.name, 0, 4, 10);
    pair_close(ends);
}

/* Together they are too large to be pushed. */
SOLO(many_small_blocks_cost_in_proportion)
{
    enum {
        BLOCKS = 10000,
        EACH = 63,
        ALL = BLOCKS * EACH,
    };
    static int64_t got[ALL];
    pair ends = open_wanting(how, &(cairn_want){.name = "*"}, 1);
    cairn_derivation kept = {"v", .where = "row >= 0", .by_block = true};

    assert_ok(cairn_derive(ends.in, "kept", &kept));
    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    for (size_t i = 0; i < BLOCKS; i++)
        put_ramp(ends.out, "v", ALL, i * EACH, EACH, 0);
    pair_hand_over(ends);
    assert_in_range(
        messages_to_select(ends.in, "v", &(cairn_selection){CAIRN_INT64, .ndims = 1}, got), 1, 9);
    check_ramp(got, ALL, 0);

    uint64_t before = bytes_out(ends.out);

    for (size_t i = 0; i < BLOCKS; i += 50) {
        assert_ok(cairn_get_block(ends.in, "kept", CAIRN_INT64, i, got));
        check_ramp(got, EACH, i * EACH);
    }
    assert_in_range(bytes_out(ends.out) - before, 1, sizeof got / 4);
    pair_close(ends);
}

SOLO(each_of_many_boxes_is_read)
{
    enum {
        BOXES = 20000
    };
    static cairn_want wants[BOXES];
    static size_t starts[BOXES];
    static int64_t got[BOXES];
    const size_t one = 1;
    cairn_selection all = {CAIRN_INT64, .ndims = 1, .points = starts, .point_count = BOXES};

    for (size_t i = 0; i < BOXES; i++) {
        starts[i] = 2 * i;
        wants[i] = (cairn_want){"probes", 1, &starts[i], &one, NULL};
    }

    pair ends = open_wanting(how, wants, BOXES);

    assert_ok(cairn_begin_step(ends.out, DEADLINE));
    put_ramp(ends.out, "probes", 2 * (size_t)BOXES, 0, 2 * (size_t)BOXES, 0);
    pair_hand_over(ends);
    assert_ok(cairn_get_selection(ends.in, "probes", &all, got));
    for (size_t i = 0; i < BOXES; i++) {
        assert_int_equal(got[i], 2 * i);
        expect_ramp(ends.in, "probes", 2 * i, 1, 0);
    }
    starts[77]++;
    assert_fails(cairn_get_selection(ends.in, "probes", &all, got), CAIRN_NOT_FOUND,
                 "point number 77");
    assert_fails(cairn_get(ends.in, "probes", CAIRN_INT64, 1, SIZES(8), SIZES(3), got),
                 CAIRN_NOT_FOUND, "[9:10]");
    pair_close(ends);
}

static void an_attribute_has_all_the_numbers_that_its_shape_says(SCENE_STATE)
{
    fp_description sent = {"a", CAIRN_ATTRIBUTE, CAIRN_INT8, 1, SIZES(2), .count = SIZES(2)};
    fp_bytes bytes = {0};
    fp_entry *entry;

    assert_ok(fp_entry_compose(&bytes, &sent, "ab", 2, &entry));
    assert_ok(fp_entries_check(bytes.at, entry->size, true));
    entry->numbers[0] = 1000;
    assert_status(fp_entries_check(bytes.at, entry->size, true), CAIRN_CORRUPT);
    free(bytes.at);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(a_padded_piece_does_not_pass_for_the_whole_selection),
        OVER(shm, a_field_is_filled_from_a_derivation_whose_source_is_declared),
        OVER(shm, a_default_does_not_pass_for_what_cannot_be_derived),
        OVER(shm, a_listing_has_just_what_can_be_named),
        OVER_BOTH(an_empty_block_lies_within_a_filter_s_result),
        OVER(shm, what_is_deployed_for_one_subscriber_outlasts_its_seeks),
        OVER(plain_tcp, what_was_deployed_for_one_that_has_left_makes_room),
        OVER(shm, each_of_many_derivations_is_listed_and_read),
        OVER(tcp, many_small_blocks_cost_in_proportion),
        OVER(shm, each_of_many_boxes_is_read),
        cmocka_unit_test(an_attribute_has_all_the_numbers_that_its_shape_says),
    };

    return RUN_SCENES(tests, argc, argv);
}
