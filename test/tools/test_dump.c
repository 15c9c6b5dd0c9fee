/* `cairn dump`, on channels and on record files. */
#include "test/tools/support.h"

#include <cairn/records.h>

#include <complex.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static cairn_publisher *begin_one_step(void)
{
    cairn_publisher *publisher = publish_steps("heat", NULL, 0);

    assert_ok(cairn_begin_step(publisher, CAIRN_WAIT));
    return publisher;
}

static void end_one_step(cairn_publisher *publisher)
{
    assert_ok(cairn_end_step(publisher));
    assert_ok(cairn_publisher_close(publisher));
}

static void assert_data(const char *variable, const char *expected)
{
    CAIRN(0, "dump", "--json", "heat", "--var", variable);
    assert_json("0/variables/0/data", expected);
}

static void looking_consumes_nothing(void **state UNUSED)
{
    cairn_publisher *live = publish_steps("heat", NULL, 3);
    cairn_subscriber *in;

    for (int look = 0; look < 4; look++) {
        if (look == 2)
            assert_ok(cairn_publisher_close(live));
        CAIRN(0, "dump", (const char *[]){"heat", "heat.cairn", "heat", "heat.cairnlog"}[look]);
        assert_contains(out, "step 0 of run ");
        assert_contains(out, "\n  n: int32 value = 2\n");
        assert_contains(out, "\n  a: int32 global array [3], blocks 1 = [2, 3, 4]\n");
    }
    assert_ok(cairn_subscribe("heat", NULL, NULL, &in));
    assert_int_equal(read_steps(in), 3);
    CAIRN(0, "dump", "--json", "heat");
    assert_int_equal(json_array_size(out_json()), 3);
}

static void steps_and_variables_can_be_picked(void **state UNUSED)
{
    leave_unread_log("heat", 5);

    CAIRN(0, "dump", "--json", "--step", "1-2", "--var", "n", "heat");
    assert_int_equal(json_array_size(out_json()), 2);
    assert_json("1/step", "2");
    assert_json("1/variables", "[{'name': 'n', 'form': 'value', 'kind': 'int32', 'data': 2}]");
    CAIRN(0, "dump", "--json", "--step", "4-", "--var", "a", "--list", "heat");
    assert_json("0/step", "4");
    assert_json("0/variables", "[{'name': 'a', 'form': 'global array', 'kind': 'int32',"
                               " 'shape': [3], 'block_count': 1}]");

    CAIRN(1, "dump", "--json", "--step", "5", "heat");
    assert_contains(err, "heat holds no step 5");
    assert_json("", "[]");
    CAIRN(1, "dump", "--var", "n", "--var", "m", "heat");
    assert_contains(err, "has \"m\"");
    CAIRN(1, "dump", "absent");
    assert_contains(err, "absent");
}

static void arrays_are_abbreviated_unless_all_is_asked_for(void **state UNUSED)
{
    cairn_publisher *publisher = begin_one_step();
    int16_t numbers[24];

    for (int i = 0; i < 24; i++)
        numbers[i] = (int16_t)i;
    for (size_t half = 0; half < 2; half++)
        assert_ok(cairn_put(publisher, "cube", CAIRN_INT16, 3, (size_t[]){4, 2, 3},
                            (size_t[]){2 * half, 0, 0}, (size_t[]){2, 2, 3}, numbers + 12 * half));
    assert_ok(cairn_put(publisher, "none", CAIRN_INT16, 2, (size_t[]){0, 3}, NULL, NULL, numbers));
    end_one_step(publisher);

    assert_data("cube", "{'elements': 24, 'values': [0, 1, 2, 3, 4, 5, 6, 7]}");
    assert_data("none", "{'elements': 0, 'values': []}");
    CAIRN(0, "dump", "heat");
    assert_contains(out, "[4, 2, 3], blocks 2 = [0, 1, 2, 3, 4, 5, 6, 7, ... 16 more]\n");
    CAIRN(0, "dump", "--all", "heat");
    assert_contains(out, " 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]\n");
}

static void arrays_with_holes_or_no_shape_are_shown_by_block(void **state UNUSED)
{
    cairn_publisher *publisher = begin_one_step();

    assert_ok(cairn_put(publisher, "sparse", CAIRN_UINT8, 1, (size_t[]){100}, (size_t[]){50},
                        (size_t[]){2}, (uint8_t[]){7, 255}));
    for (uint8_t i = 0; i < 10; i++)
        assert_ok(cairn_put(publisher, "own", CAIRN_UINT8, 1, NULL, NULL, (size_t[]){i % 2}, &i));
    end_one_step(publisher);

    CAIRN(0, "dump", "--json", "--var", "sparse", "heat");
    assert_json("0/variables/0/blocks", "[{'rank': 0, 'start': [50], 'count': [2],"
                                        " 'data': {'elements': 2, 'values': [7, 255]}}]");
    CAIRN(0, "dump", "--var", "own", "heat");
    assert_contains(
        out, "own: uint8 per-rank array, blocks 10\n    rank 0, start [0], count [0] = []\n");
    assert_contains(out, "count [1] = [7]\n    ... 2 more\n");
}

static void every_value_makes_valid_json_and_loses_nothing(void **state UNUSED)
{
    cairn_publisher *publisher = begin_one_step();

    assert_ok(cairn_put_attribute(publisher, "reals", CAIRN_FLOAT64, 4,
                                  (double[]){NAN, INFINITY, -INFINITY, 0.1 + 0.2}));
    assert_ok(cairn_put_attribute(publisher, "counts", CAIRN_UINT64, 2,
                                  (uint64_t[]){INT64_MAX, UINT64_MAX}));
    assert_ok(cairn_put_value(publisher, "float", CAIRN_FLOAT32, &(float){0.1F}));
    assert_ok(cairn_put_value(publisher, "complex", CAIRN_COMPLEX64, &(float complex){1 - 2 * I}));
    assert_ok(cairn_put_value(publisher, "wide", CAIRN_LONG_DOUBLE, &(long double){1 + 0x1p-60L}));
    assert_ok(cairn_put_string(publisher, "odd\x1b\xff", "a\"\n\xfe"));
    end_one_step(publisher);

    assert_data("reals", "{'elements': 4,"
                         " 'values': ['NaN', 'Infinity', '-Infinity', 0.30000000000000004]}");
    assert_data("counts",
                "{'elements': 2, 'values': [9223372036854775807, '18446744073709551615']}");
    assert_data("float", "0.1");
    assert_data("complex", "[1.0, -2.0]");
    assert_data("odd\x1b\xff", "'a\\'\\n\\\\xfe'");
    CAIRN(0, "dump", "--json", "--var", "wide", "heat");
    assert_true(strtold(json_string_value(out_at("0/variables/0/data")), NULL) == 1 + 0x1p-60L);

    CAIRN(0, "dump", "heat");
    assert_contains(out, " = [NaN, Infinity, -Infinity, 0.30000000000000004]\n");
    assert_contains(out, " = [9223372036854775807, 18446744073709551615]\n");
    assert_contains(out, "  float: float32 value = 0.1\n");
    assert_contains(out, "  odd\\x1b\\xff: string value = \"a\\\"\\x0a\\xfe\"\n");
}

static void a_misspelt_variable_gets_a_hint_and_no_steps(void **state UNUSED)
{
    cairn_publisher *publisher = begin_one_step();

    assert_ok(cairn_put_string(publisher, "title", "x"));
    end_one_step(publisher);
    CAIRN(1, "dump", "--var", "titel", "heat");
    assert_string_equal(out, "");
    assert_contains(err, "has \"titel\"; did you mean \"title\"?\n");
}

static void a_variable_of_an_earlier_step_is_pointed_to(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", "keep=on", 1);

    for (int step = 1; step < 4; step++) {
        assert_ok(cairn_begin_step(publisher, CAIRN_WAIT));
        if (step == 1)
            assert_ok(cairn_put_string(publisher, "mesh", "square"));
        assert_ok(cairn_end_step(publisher));
    }
    assert_ok(cairn_publisher_close(publisher));
    CAIRN(1, "dump", "--step", "3", "--var", "mesh", "heat");
    assert_contains(err, "has \"mesh\"; try --step 1, which has it\n");
}

static void a_step_in_csv_has_a_row_for_each_element(void **state UNUSED)
{
    cairn_publisher *publisher = begin_one_step();

    assert_ok(cairn_put(publisher, "a", CAIRN_INT8, 1, (size_t[]){9}, NULL, NULL,
                        (int8_t[9]){-1, [8] = 5}));
    assert_ok(cairn_put(publisher, "own", CAIRN_COMPLEX64, 1, NULL, NULL, (size_t[]){1},
                        &(float complex){1 - 2 * I}));
    assert_ok(cairn_put_string(publisher, "=s", "@x"));
    end_one_step(publisher);

    CAIRN(0, "dump", "--csv", "heat");
    assert_ptr_equal(strstr(out, "step,variable,block,index,value,imaginary\n"), out);
    assert_contains(out, "\n0,\"a\",,0,-1,\n");
    assert_contains(out, "\n0,\"a\",,8,5,\n");
    assert_contains(out, "\n0,\"own\",0,0,1,-2\n");
    assert_contains(out, "\n0,\"'=s\",,,\"'@x\",\n");
    CAIRN(1, "dump", "--types", "heat");
    assert_contains(err, "only a record file has types");
}

static void a_crashed_log_gives_its_whole_steps_and_then_fails(void **state UNUSED)
{
    leave_crash("heat", 6);

    CAIRN(1, "dump", "--json", "--var", "a", "heat");
    assert_json("1/variables/0/data/values", "[1, 2, 3]");
    assert_contains(err, "heat");
    CAIRN(0, "dump", "--step", "0-1", "heat");
}

typedef struct point {
    float x[2];
} point;

typedef struct track {
    const char *name;
    uint8_t length;
    point *points;
} track;

static void write_tracks(const char *path)
{
    point points[10] = {{{1, 2}}, {{3, 4.5F}}};
    cairn_type *inner, *outer;
    cairn_record_writer *writer;

    assert_ok(cairn_type_create("point", sizeof(point),
                                &(cairn_field){"x", CAIRN_FLOAT32, .count = 2}, 1, &inner));
    const cairn_field fields[] = {
        {"name", CAIRN_STRING, .offset = offsetof(track, name)},
        {"length", CAIRN_UINT8, .offset = offsetof(track, length)},
        {"points", CAIRN_RECORD, offsetof(track, points), .length = "length", .type = inner},
    };

    assert_ok(cairn_type_create("track", sizeof(track), fields, 3, &outer));
    assert_ok(cairn_record_writer_open(path, &writer));
    assert_ok(cairn_record_write(writer, outer, &(track){"short", 2, points}));
    assert_ok(cairn_record_write(writer, outer, &(track){NULL, 0, NULL}));
    assert_ok(cairn_record_write(writer, outer, &(track){"long", 10, points}));
    assert_ok(cairn_record_writer_close(writer));
    cairn_type_release(outer);
    cairn_type_release(inner);
}

static void a_record_file_is_shown_field_by_field(void **state UNUSED)
{
    write_tracks("tracks");

    CAIRN(0, "dump", "tracks");
    assert_contains(out, "record 0 of type track\n  name: \"short\"\n  length: 2\n"
                         "  points: [{x = [1, 2]}, {x = [3, 4.5]}]\nrecord 1 ");
    assert_contains(out, "{x = [0, 0]}, ... 2 more]\n");
    CAIRN(0, "dump", "--json", "--step", "1", "tracks");
    assert_json("", "[{'record': 1, 'type': 'track', 'fields':"
                    " {'name': null, 'length': 0, 'points': {'elements': 0, 'values': []}}}]");
    CAIRN(0, "dump", "--list", "--step", "2", "--var", "points", "tracks");
    assert_string_equal(out, "record 2 of type track\n  points: point[length]\n");
}

static void a_damaged_file_gives_its_whole_records_and_then_fails(void **state UNUSED)
{
    char bytes[4096];

    write_tracks("tracks");

    FILE *file = fopen("tracks", "r+");

    assert_non_null(file);
    fseek(file, (char *)memmem(bytes, fread(bytes, 1, sizeof bytes, file), "long", 4) - bytes,
          SEEK_SET);
    fputs("damage", file);
    fflush(file);
    CAIRN(1, "dump", "--json", "tracks");
    assert_int_equal(json_array_size(out_json()), 2);
    assert_contains(err, "tracks");

    rewind(file);
    fputs("some other kind of file", file);
    fclose(file);
    CAIRN(1, "dump", "tracks");
    assert_contains(err, "record file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(looking_consumes_nothing),
        TEST(steps_and_variables_can_be_picked),
        TEST(arrays_are_abbreviated_unless_all_is_asked_for),
        TEST(arrays_with_holes_or_no_shape_are_shown_by_block),
        TEST(every_value_makes_valid_json_and_loses_nothing),
        TEST(a_misspelt_variable_gets_a_hint_and_no_steps),
        TEST(a_variable_of_an_earlier_step_is_pointed_to),
        TEST(a_step_in_csv_has_a_row_for_each_element),
        TEST(a_crashed_log_gives_its_whole_steps_and_then_fails),
        TEST(a_record_file_is_shown_field_by_field),
        TEST(a_damaged_file_gives_its_whole_records_and_then_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
