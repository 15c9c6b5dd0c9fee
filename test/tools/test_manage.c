/* `cairn ls` and `cairn clean`. */
#include "test/tools/support.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves a channel in each state, named for it, and returns the live one. */
static cairn_publisher *one_of_each(void)
{
    leave_crash("crashed", 6);
    leave_crash("stale", 0);
    leave_read_log("read", 2);
    leave_unread_log("unread", 3);
    return publish_steps("live", NULL, 2);
}

/* `expected` is the names that `cairn ls` gives, each followed by a space. */
static void assert_listed(const char *directory, const char *expected)
{
    char names[256] = "";
    size_t used = 0;

    CAIRN(0, "ls", "--json", directory);
    for (size_t i = 0; i < json_array_size(out_json()); i++)
        used += (size_t)snprintf(
            names + used, sizeof names - used, "%s ",
            json_string_value(json_object_get(json_array_get(out_json(), i), "name")));
    assert_string_equal(names, expected);
}

static void ls_tells_the_states_apart(void **state UNUSED)
{
    cairn_publisher *live = one_of_each();

    assert_listed(".", "crashed live read stale unread ");
    for (size_t i = 0; i < 5; i++) {
        json_t *channel = json_array_get(out_json(), i);

        assert_true(
            json_equal(json_object_get(channel, "state"), json_object_get(channel, "name")));
    }
    assert_int_equal(json_integer_value(out_at("1/pid")), getpid());
    assert_json("1/end_step", "2");
    assert_json("4/first_step", "0");
    assert_json("4/end_step", "3");
    assert_json("4/ranks", "1");
    assert_true(json_integer_value(out_at("4/log_bytes")) > 0);

    CAIRN(0, "ls");
    assert_contains(out, "CHANNEL  STATE    STEPS  LOG");
    assert_contains(out, "\nunread   unread   0-2    ");
    assert_ok(cairn_publisher_close(live));
}

static void ls_takes_directories_names_and_their_files(void **state UNUSED)
{
    assert_listed(".", "");
    assert_int_equal(mkdir("runs", 0700), 0);
    leave_unread_log("runs/heat", 1);

    assert_listed("runs", "runs/heat ");
    assert_listed("runs/", "runs/heat ");
    assert_listed("runs/heat", "runs/heat ");
    assert_listed("runs/heat.cairnlog/", "runs/heat ");

    CAIRN(1, "ls", "--json", "absent", "runs/heat");
    assert_contains(err, "absent");
    assert_json("0/name", "'runs/heat'");
}

static void names_are_shown_whatever_they_hold(void **state UNUSED)
{
    leave_read_log("é \"\x1b[31m\n\xc2\x9b\xff\x7f", 1);

    CAIRN(0, "ls");
    assert_contains(out, "é \"\\x1b[31m\\x0a\\xc2\\x9b\\xff\\x7f  read");
    assert_listed(".", "é \"\x1b[31m\n\xc2\x9b\\xff\x7f ");
    CAIRN(0, "clean");
    assert_contains(out, "removed é \"\\x1b[31m\\x0a");
}

static void clean_keeps_what_is_live_or_unread(void **state UNUSED)
{
    cairn_publisher *live = one_of_each();

    CAIRN(0, "clean");
    assert_contains(out, "kept crashed: its log has the steps of a run that did not close;");
    assert_contains(out, "kept live: its publisher is running");
    assert_contains(out, "removed read: a read log of ");
    assert_contains(out, "removed stale: the contact record");
    assert_contains(out, "kept unread: its log has steps that nobody has read; --force");
    assert_listed(".", "crashed live unread ");

    CAIRN(0, "clean", "--force", "--json", "unread", "live");
    assert_json("0/removed", "true");
    assert_json("1/removed", "false");
    assert_listed(".", "crashed live ");
    assert_ok(cairn_publisher_close(live));
}

static void clean_touches_nothing_else(void **state UNUSED)
{
    assert_int_equal(mkdir("heat", 0700), 0);
    leave_unread_log("heat", 1);
    leave_unread_log("heat/inner", 1);
    assert_int_equal(symlink("heat", "other"), 0);

    assert_listed("heat/", "heat/inner ");
    CAIRN(0, "clean", "--force", "heat");
    CAIRN(0, "clean", "--force");
    assert_string_equal(out, "nothing to clean\n");
    assert_listed("other", "other/inner ");
    CAIRN(1, "clean", "absent");
    assert_contains(err, "absent");
}

static void a_damaged_log_is_reported_and_removed_only_by_force(void **state UNUSED)
{
    glob_t files;

    leave_unread_log("damaged", 1);
    leave_unread_log("whole", 1);
    assert_int_equal(glob("damaged.cairnlog/*", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r+");

        assert_non_null(file);
        fputs("some other kind of file", file);
        fclose(file);
    }
    globfree(&files);

    CAIRN(1, "ls");
    assert_contains(err, "damaged");
    assert_contains(out, "whole");
    CAIRN(1, "clean", "damaged");
    assert_contains(err, "kept damaged");
    CAIRN(0, "clean", "--force", "damaged");
    assert_listed(".", "whole ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ls_tells_the_states_apart),
        TEST(ls_takes_directories_names_and_their_files),
        TEST(names_are_shown_whatever_they_hold),
        TEST(clean_keeps_what_is_live_or_unread),
        TEST(clean_touches_nothing_else),
        TEST(a_damaged_log_is_reported_and_removed_only_by_force),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
