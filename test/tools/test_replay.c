/* `cairn record` and `cairn replay`. */
#include "test/support/samples.h"
#include "test/tools/support.h"

#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static char samples[PATH_MAX];

static void put_every_form(cairn_publisher *pub, int32_t step)
{
    const size_t shape[] = {3, 2}, rows[] = {2, 2}, none = 0, some = (size_t)step % 3 + 1;
    const int32_t cells[] = {step, -step, 2 * step, 7};

    assert_ok(cairn_put(pub, "T", CAIRN_INT32, 2, shape, (size_t[]){1, 0}, rows, cells));
    assert_ok(cairn_put(pub, "T", CAIRN_INT32, 2, shape, (size_t[]){0, 0}, rows, cells));
    assert_ok(cairn_put(pub, "ids", CAIRN_INT32, 1, NULL, NULL, &some, cells));
    assert_ok(cairn_put(pub, "ids", CAIRN_INT32, 1, NULL, NULL, &none, NULL));
    assert_ok(cairn_put(pub, "point", CAIRN_INT32, 0, shape, NULL, NULL, cells));
    assert_ok(cairn_put_value(pub, "n", CAIRN_INT32, &step));
    assert_ok(cairn_put_string(pub, "stage", step % 2 ? "odd" : ""));
    if (step % 2 == 0)
        assert_ok(cairn_put_attribute(pub, "limits", CAIRN_INT32, some, cells));
    if (step == 0) {
        assert_ok(cairn_put_attribute(pub, "units", CAIRN_STRING, 1, "kelvin"));
        assert_ok(cairn_put(pub, "mesh", CAIRN_INT32, 2, rows, NULL, NULL, cells));
    }
}

/* All that `cairn dump` tells of a channel, but for its run's id. */
static json_t *contents_of(const char *name)
{
    json_t *step, *variable;
    size_t i, v;

    CAIRN(0, "dump", "--json", "--all", name);
    json_array_foreach (out_json(), i, step) {
        json_t *by_name = json_object();

        json_array_foreach (json_object_get(step, "variables"), v, variable)
            json_object_set(by_name, json_string_value(json_object_get(variable, "name")),
                            variable);
        json_object_set_new(step, "variables", by_name);
        json_object_del(step, "run");
    }
    return json_deep_copy(out_json());
}

static void assert_same_contents(const char *name, json_t *expected)
{
    json_t *found = contents_of(name);

    assert_true(json_equal(found, expected));
    json_decref(found);
}

static void a_recording_and_its_replay_have_all_that_was_published(void **state UNUSED)
{
    cairn_publisher *pub;

    assert_ok(cairn_publish("heat", NULL, "first_step=100000", &pub));
    for (int32_t step = 0; step < 5; step++) {
        assert_ok(cairn_begin_step(pub, 0));
        put_every_form(pub, step);
        assert_ok(cairn_end_step(pub));
    }

    json_t *original = contents_of("heat");

    assert_int_equal(json_array_size(original), 5);
    CAIRN(0, "record", "--steps=5", "heat", "tape");
    assert_string_equal(out, "tape: steps 100000 to 100004\n");
    assert_ok(cairn_publisher_close(pub));
    assert_same_contents("tape", original);
    CAIRN(0, "replay", "--rate=500", "tape.cairnlog", "again");
    assert_same_contents("again", original);
    json_decref(original);

    CAIRN(0, "ls", "--json");
    assert_json("0/state", "'unread'");
    assert_json("1/state", "'kept'");
    CAIRN(0, "clean", "tape");
    assert_contains(out, "kept tape: its log was made with keep=on");
}

static void a_late_recording_has_true_numbers_and_reaches_a_waiting_subscriber(void **state UNUSED)
{
    cairn_publisher *pub = publish_steps("heat", NULL, 6);
    cairn_subscriber *in;

    CAIRN(0, "record", "--steps=2", "heat", "start");
    assert_ok(cairn_publisher_close(pub));
    CAIRN(0, "record", "heat", "rest");
    assert_string_equal(out, "rest: steps 2 to 5\n");

    assert_ok(cairn_subscribe("live", NULL, "timeout=30s", &in));
    assert_int_equal(setenv("CAIRN_PATIENCE", "10ms", 1), 0);
    CAIRN(0, "replay", "rest", "live");
    assert_int_equal(unsetenv("CAIRN_PATIENCE"), 0);
    assert_string_equal(out, "live: steps 2 to 5\n");
    assert_int_equal(read_steps(in), 4);
}

static void a_log_of_several_runs_is_one_sequence(void **state UNUSED)
{
    char sample[PATH_MAX + 16];

    snprintf(sample, sizeof sample, "%s/appended", samples);
    assert_int_equal(symlink(sample, "old.cairnlog"), 0);
    CAIRN(0, "ls");
    assert_contains(out, " 0-9 ");
    CAIRN(0, "replay", "old", "live");
    CAIRN(0, "record", "live", "tape");
    assert_string_equal(out, "tape: steps 0 to 9\n");
    for (int i = 0; i < 2; i++) {
        CAIRN(0, "dump", "--csv", "--var=field", i ? "tape" : "old");
        assert_contains(out, "\n3,\"field\",,59,1003059,\n4,\"field\",,0,2004000,\n");
        assert_contains(out, "\n6,\"field\",,59,2006059,\n7,\"field\",,0,3007000,\n");
    }
}

static void a_recording_is_added_to_only_where_steps_follow(void **state UNUSED)
{
    cairn_publisher *pub = publish_steps("heat", NULL, 6);

    assert_ok(cairn_publisher_close(publish_steps("none", "keep=on", 0)));
    assert_int_equal(setenv("CAIRN_APPEND", "on", 1), 0);
    CAIRN(0, "record", "--steps=2", "heat", "tape");
    CAIRN(0, "record", "--steps=2", "heat", "tape");
    CAIRN(0, "record", "none", "tape");
    CAIRN(0, "record", "--steps=1", "heat", "elsewhere");
    CAIRN(1, "record", "heat", "tape");
    assert_int_equal(unsetenv("CAIRN_APPEND"), 0);
    assert_contains(err, "heat starts at step 5, which does not follow the steps of tape");
    CAIRN(0, "ls", "tape");
    assert_contains(out, " 0-3 ");
    CAIRN(0, "record", "--steps=1", "heat", "last");
    assert_string_equal(out, "last: steps 5 to 5\n");
    assert_ok(cairn_publisher_close(pub));
}

static void records_and_graphs_are_dumped_and_replayed(void **state UNUSED)
{
    char sample[PATH_MAX + 16];

    snprintf(sample, sizeof sample, "%s/records", samples);
    assert_int_equal(symlink(sample, "old.cairnlog"), 0);
    CAIRN(0, "replay", "old", "live");
    CAIRN(0, "record", "live", "tape");
    CAIRN(0, "dump", "tape", "--step=0");
    assert_contains(out,
                    "  atoms: record atom global array [3], fields [id, x], blocks 2 = "
                    "[{id = 0, x = [0, 0.5]}, {id = 1, x = [1, 0.5]}, {id = 2, x = [2, 0.5]}]\n");
    assert_contains(out, " = [{id = 10, next = #1}  #1: {id = 11, next = #0}]\n");
    CAIRN(0, "dump", "--json", "tape", "--var=ring");
    assert_json("0/variables/0/blocks/1/data/values/0",
                "{'fields': {'id': 10, 'next': {'$ref': 1}}, "
                "'targets': {'1': {'id': 11, 'next': {'$ref': 0}}}}");
    CAIRN(0, "dump", "--csv", "tape", "--step=2");
    assert_contains(
        out, "2,\"atoms\",,6,\"{\"\"fields\"\": {\"\"id\"\": 206, \"\"charge\"\": -6.0}}\",\n");
}

/* The sample has steps 2 to 4 from two ranks, and a mesh from step 0. */
static void a_parallel_run_keeps_its_blocks_and_what_differs_is_said(void **state UNUSED)
{
    char sample[PATH_MAX + 16];
    size_t i, b;
    json_t *step, *block;

    snprintf(sample, sizeof sample, "%s/version-1", samples);
    assert_int_equal(symlink(sample, "old.cairnlog"), 0);

    json_t *expected = contents_of("old");

    json_array_foreach (expected, i, step) {
        json_t *ids = json_object_get(json_object_get(step, "variables"), "ids");

        json_object_set_new(step, "ranks", json_integer(1));
        json_array_foreach (json_object_get(ids, "blocks"), b, block)
            json_object_set_new(block, "rank", json_integer(0));
    }
    CAIRN(0, "replay", "old", "new");
    assert_string_equal(out, "new: steps 2 to 4\n");
    assert_contains(err, "old has 2 publisher ranks");
    assert_same_contents("new", expected);
    json_decref(expected);
}

static void a_signal_ends_a_recording_cleanly(void **state UNUSED)
{
    cairn_publisher *pub = publish_steps("heat", NULL, 3);
    char *arguments[] = {"cairn", "record", "heat", "tape", NULL};
    cairn_subscriber *in;
    pid_t recorder;
    int status;

    assert_int_equal(posix_spawn(&recorder, cairn_program(), NULL, NULL, arguments, environ), 0);
    assert_ok(cairn_subscribe("tape", NULL, "timeout=30s", &in));
    for (int step = 0; step < 3; step++)
        assert_ok(cairn_next_step(in, CAIRN_WAIT));
    assert_int_equal(kill(recorder, SIGTERM), 0);
    assert_int_equal(cairn_next_step(in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
    assert_int_equal(waitpid(recorder, &status, 0), recorder);
    assert_int_equal(status, 0);
    assert_ok(cairn_publisher_close(pub));
    CAIRN(0, "ls", "--json");
    assert_json("0/state", "'kept'");
    assert_json("0/end_step", "3");
}

static void failures_are_named_and_harm_nothing(void **state UNUSED)
{
    leave_crash("crashed", 6);
    CAIRN(1, "replay", "crashed", "saved");
    assert_contains(err, "died");
    assert_contains(out, "saved: steps 0 to ");

    CAIRN(1, "replay", "absent", "live");
    assert_contains(err, "no log");
    CAIRN(1, "record", "saved", "./saved");
    assert_contains(err, "are the same channel");
    CAIRN(1, "record", "saved", "nowhere/tape");
    assert_contains(err, "nowhere/tape");
    CAIRN(0, "ls", "--json", "saved");
    assert_json("0/state", "'unread'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_recording_and_its_replay_have_all_that_was_published),
        TEST(a_late_recording_has_true_numbers_and_reaches_a_waiting_subscriber),
        TEST(records_and_graphs_are_dumped_and_replayed),
        TEST(a_parallel_run_keeps_its_blocks_and_what_differs_is_said),
        TEST(a_log_of_several_runs_is_one_sequence),
        TEST(a_recording_is_added_to_only_where_steps_follow),
        TEST(a_signal_ends_a_recording_cleanly),
        TEST(failures_are_named_and_harm_nothing),
    };

    if (!find_log_samples(samples))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
