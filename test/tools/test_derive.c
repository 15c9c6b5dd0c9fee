/* `cairn deploy` on a channel. */
#include "test/tools/jobs.h"

#include <cairn/arrays.h>
#include <cairn/schema.h>

static void expect_next(cairn_subscriber *in, const char *name, const float *numbers, size_t count)
{
    cairn_variable variable;
    float got[3];

    assert_ok(cairn_next_step(in, 60));
    assert_ok(cairn_inquire(in, name, &variable));
    assert_int_equal(variable.shape[0], count);
    assert_ok(cairn_get(in, name, CAIRN_FLOAT32, 1, NULL, NULL, got));
    assert_memory_equal(got, numbers, count * sizeof *got);
}

static void a_later_subscriber_gets_what_is_deployed(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", NULL, 3);
    cairn_variable variable;
    cairn_subscriber *in;

    WRITE("half.cod", "for (int i = 0; i < input.count; i++)\r\n"
                      "    output.data[i] = input.data[i] / 2.0 + input.b[i];\r\n");
    WRITE("more.yaml", "derivations:\n  real: {from: a, kind: float}\n  gone: {from: a}\n");
    CAIRN(0, "deploy", "heat.cairn", "--derive=a", "--where", "a % 2 == 0", "--kind", "float32");
    assert_string_equal(out, "deployed \"a\" for all subscribers\n");
    CAIRN(0, "deploy", "heat", "--snippet", "half.cod", "--derive", "half", "--from", "a", "--with",
          "b=a", "--kind", "float", "--place", "subscriber", "--timeout", "1min");
    CAIRN(0, "deploy", "heat", "--derivations", "more.yaml", "--json");
    assert_json("changes/0", "'deployed \\'real\\' for all subscribers'");
    CAIRN(0, "deploy", "heat", "--remove", "gone");
    assert_string_equal(out, "removed \"gone\" for all subscribers\n");

    assert_ok(cairn_subscribe("heat", NULL, NULL, &in));
    expect_next(in, "a", (float[]){0, 2}, 2);
    expect_next(in, "half", (float[]){1.5F, 3, 4.5F}, 3);
    expect_next(in, "real", (float[]){2, 3, 4}, 3);
    assert_int_equal(cairn_inquire(in, "gone", &variable), CAIRN_NOT_FOUND);
    CAIRN(0, "deploy", "heat", "--derive", "own", "--from", "a", "--subscriber", "1");
    assert_string_equal(out, "deployed \"own\" for subscriber 1\n");
    assert_ok(cairn_finish_step(in));
    assert_ok(cairn_subscriber_close(in));
    assert_ok(cairn_publisher_close(publisher));
}

static void what_is_wrong_is_refused_and_says_why(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", NULL, 1);

    CAIRN(2, "deploy", "heat", "--where", "row > 0");
    assert_contains(err, "one of --derive, --derivations and --remove");
    CAIRN(2, "deploy", "heat", "--remove", "a", "--transpose");
    CAIRN(2, "deploy", "heat", "--derive", "a", "--kind", "real");
    CAIRN(2, "deploy", "heat");
    assert_contains(err, "a channel takes one of --derive");
    CAIRN(2, "deploy", "heat.cairn", "d.yaml");
    assert_contains(err, "a channel takes one of --derive");
    CAIRN(1, "deploy", "heat", "--derive", "z", "--from", "n");
    assert_contains(err, "a value cannot be a source");
    assert_contains(err, "--unchecked");
    CAIRN(2, "deploy", "heat", "--derive", "a", "--place", "here");
    CAIRN(2, "deploy", "--derive", "a");

    WRITE("bad.cod", "long i = 0;\noutput.data[i] = input.dat[i];\n");
    CAIRN(1, "deploy", "heat", "--derive", "a", "--snippet", "bad.cod");
    assert_contains(err, "bad.cod:2:24: error: ");
    assert_contains(err, "\n    2 | output.data[i] = input.dat[i];\n");
    CAIRN(1, "deploy", "heat", "--derive", "a", "--snippet", "none.cod", "--json");
    assert_json("ok", "false");
    CAIRN(1, "deploy", "heat", "--derive", "b");
    assert_contains(err, "has no array \"b\"");
    CAIRN(0, "deploy", "heat", "--derive", "b", "--unchecked");
    CAIRN(1, "deploy", "heat", "--remove", "a");
    assert_ok(cairn_publisher_close(publisher));
    CAIRN(1, "deploy", "heat", "--remove", "b");
    assert_contains(err, "has no live publisher");
}

static void one_that_fails_does_not_keep_others_from_being_dumped(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", NULL, 1);

    CAIRN(0, "deploy", "heat", "--derive", "bad", "--from", "a", "--where", "1 / input.step");
    CAIRN(0, "dump", "heat", "--var", "a", "--step", "0");
    assert_contains(out, "[0, 1, 2]");
    CAIRN(1, "dump", "heat", "--list");
    assert_contains(out, "  a: int");
    assert_contains(out, "  n: int");
    CAIRN(1, "dump", "heat", "--step", "0");
    assert_contains(out, "[0, 1, 2]");
    assert_contains(err, "cannot derive \"bad\" in step 0");
    assert_contains(err, "\n    1 | 1 / input.step\n");
    assert_ok(cairn_publisher_close(publisher));
}

static void a_recording_has_what_was_put(void **state UNUSED)
{
    static const char *const skips[][2] = {
        {"CAIRN_EVERY", "2"}, {"CAIRN_FLOW", "latest"}, {"CAIRN_SHARE", "on-demand"}};
    cairn_publisher *publisher = publish_steps("heat", NULL, 3);

    CAIRN(0, "deploy", "heat", "--derive", "a", "--where", "a > 3");
    CAIRN(0, "deploy", "heat", "--derive", "bad", "--from", "a", "--where", "1 / input.step");
    for (size_t i = 0; i < sizeof skips / sizeof *skips; i++) {
        setenv(skips[i][0], skips[i][1], true);
        CAIRN(1, "record", "heat", "copy");
        unsetenv(skips[i][0]);
        assert_contains(err, "every step of heat is copied");
    }
    CAIRN(0, "replay", "heat", "again");
    CAIRN(0, "record", "--steps", "3", "heat", "copy");
    assert_ok(cairn_publisher_close(publisher));
    CAIRN(0, "dump", "copy", "--step", "2");
    assert_contains(out, "[2, 3, 4]");
    assert_null(strstr(out, "bad"));
    CAIRN(0, "dump", "again", "--step", "2");
    assert_contains(out, "[2, 3, 4]");
}

static void dump_waits_for_a_step_if_none_is_held(void **state UNUSED)
{
    cairn_publisher *publisher = publish_steps("heat", "unwatched=discard", 1);

    CAIRN(0, "dump", "heat", "--wait", "10ms");
    assert_string_equal(out, "heat holds no step\n");
    assert_contains(err, "published no step in 0.01 s");

    job *dump = START("dump", "heat", "--wait", "1min");

    for (time_t start = time(NULL); !has_text(dump->out, "step "); await_pause(start, "a dump")) {
        assert_ok(cairn_begin_step(publisher, 0));
        assert_ok(cairn_put_value(publisher, "n", CAIRN_INT32, &(int32_t){7}));
        assert_ok(cairn_end_step(publisher));
    }
    finish(dump, 0);
    assert_true(has_text(dump->out, "n: int32 value = 7"));
    assert_ok(cairn_publisher_close(publisher));
}

static void mistakes_in_a_filter_come_with_hints(void **state UNUSED)
{
    const double numbers[] = {1, 2};
    cairn_array ions = {.ndims = 1, .count = (size_t[]){2}};
    cairn_publisher *publisher;
    cairn_type *ion;

    assert_ok(cairn_type_parse("struct ion { double q; };", &ion));
    ions.type = ion;
    assert_ok(cairn_publish("heat", NULL, NULL, &publisher));
    assert_ok(cairn_begin_step(publisher, 0));
    assert_ok(cairn_put_array(publisher, "ions", &ions, numbers));
    assert_ok(cairn_put(publisher, "count", CAIRN_FLOAT64, 1, ions.count, NULL, NULL, numbers));
    assert_ok(cairn_end_step(publisher));

    CAIRN(1, "deploy", "heat", "--derive", "ions", "--where", "row.q = 1");
    assert_contains(err, "where:1:7: error: '=' assigns; to compare, write '=='");
    CAIRN(1, "deploy", "heat", "--derive", "ions", "--where", "q > 1");
    assert_contains(err, "did you mean 'row.q'?");
    CAIRN(0, "deploy", "heat", "--derive", "count", "--where", "count > 1", "--kind", "double");
    CAIRN(0, "dump", "heat", "--var", "count");
    assert_contains(out, "count: float64 global array [1], blocks 1 = [2]");
    assert_ok(cairn_publisher_close(publisher));
    cairn_type_release(ion);
}

static void a_file_of_derivations_is_checked_with_no_channel(void **state UNUSED)
{
    WRITE("good.yaml", "derivations:\n  b: {from: a, kind: double}\n  c: {where: row > 1}\n");
    WRITE("bad.yaml", "derivations:\n  b: {from: a}\n  c: {where: row >}\n");
    CAIRN(0, "check", "good.yaml", "--json");
    assert_json("0", "{'file': 'good.yaml', 'ok': true, 'derivations': 2}");
    CAIRN(1, "check", "good.yaml", "bad.yaml");
    assert_contains(out, "good.yaml: ok (2 derivations");
    assert_contains(err, "bad.yaml:3:3: error: where:1:6: error: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_later_subscriber_gets_what_is_deployed),
                                       TEST(one_that_fails_does_not_keep_others_from_being_dumped),
                                       TEST(a_recording_has_what_was_put),
                                       JOB_TEST(dump_waits_for_a_step_if_none_is_held),
                                       TEST(mistakes_in_a_filter_come_with_hints),
                                       TEST(a_file_of_derivations_is_checked_with_no_channel),
                                       TEST(what_is_wrong_is_refused_and_says_why)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
