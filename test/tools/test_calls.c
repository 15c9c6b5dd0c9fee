/* Help, wrong calls, and `cairn info`. */
#include "test/tools/support.h"

static void every_command_is_listed_and_has_help(void **state UNUSED)
{
    static const char *const commands[] = {"info",   "ls",     "dump",    "check", "clean",
                                           "bench",  "run",    "deploy",  "top",   "graph",
                                           "record", "replay", "gateway", "key"};
    char text[32];

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        CAIRN(0, "--help");
        snprintf(text, sizeof text, "\n  %s ", commands[i]);
        assert_contains(out, text);

        CAIRN(0, commands[i], "--help");
        snprintf(text, sizeof text, "cairn %s ", commands[i]);
        assert_contains(out, text);
        assert_string_equal(err, "");

        CAIRN(2, commands[i], "--bogus");
        assert_contains(err, "--bogus");
        assert_string_equal(out, "");
    }
}

static void a_wrong_call_says_what_is_wrong(void **state UNUSED)
{
    static const struct {
        const char *arguments[6];
        const char *message;
    } calls[] = {
        {{"cairn"}, "name a command; see \"cairn --help\""},
        {{"cairn", "dupm"}, "no command \"dupm\""},
        {{"cairn", "\x1b[2J"}, "no command \"\\x1b[2J\""},
        {{"cairn", "--json"}, "no option \"--json\""},
        {{"cairn", "ls", "--json", "-xy"}, "ls has no option -x; see \"cairn ls --help\""},
        {{"cairn", "ls", "name", "-xy"}, "ls has no option -x"},
        {{"cairn", "ls", "--json=yes"}, "no option --json=yes"},
        {{"cairn", "info", "more"}, "takes no \"more\""},
        {{"cairn", "info", "--json", "--markdown"}, "choose one"},
        {{"cairn", "record", "a"}, "the one to write"},
        {{"cairn", "record", "a", "b", "--steps=0"}, "not \"0\""},
        {{"cairn", "record", "a", "b", "--rate=1"}, "no option --rate"},
        {{"cairn", "replay", "a", "b", "--rate=0"}, "not \"0\""},
        {{"cairn", "replay", "a", "b", "--rate=5Hz"}, "not \"5Hz\""},
        {{"cairn", "dump"}, "one channel or record file"},
        {{"cairn", "dump", "a", "b"}, "one channel or record file"},
        {{"cairn", "dump", "a", "--all", "--list"}, "choose one"},
        {{"cairn", "dump", "a", "--csv", "--json"}, "--csv does not go with"},
        {{"cairn", "dump", "a", "--step"}, "--step needs a value"},
        {{"cairn", "dump", "a", "--step=-1"}, "not \"-1\""},
        {{"cairn", "dump", "a", "--step=3-2"}, "not \"3-2\""},
        {{"cairn", "dump", "a", "--step=1x"}, "not \"1x\""},
        {{"cairn", "dump", "a", "--step=18446744073709551616"}, "--step takes"},
        {{"cairn", "dump", "a", "--step=1", "--step=2"}, "one range"},
    };

    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        run_cairn(2, "stdout", (const char **)calls[i].arguments);
        assert_contains(err, calls[i].message);
        assert_string_equal(out, "");
    }
}

static void output_that_cannot_be_written_is_a_failure(void **state UNUSED)
{
    run_cairn(1, "/dev/full", (const char *[]){"cairn", "info", NULL});
    assert_contains(err, "cannot write the output: No space left");
}

static void info_reports_what_the_library_says(void **state UNUSED)
{
    cairn_transport_info transport;
    cairn_placement_info placement;
    cairn_setting_info setting;
    size_t i;

    CAIRN(0, "--version");
    assert_contains(out, cairn_version());
    CAIRN(0, "info", "--json");
    assert_string_equal(json_string_value(out_at("version")), cairn_version());
    for (i = 0; cairn_transport_at(i, &transport); i++) {
        json_t *row = json_array_get(out_at("transports"), i);

        assert_string_equal(json_string_value(json_object_get(row, "name")), transport.name);
        assert_int_equal(json_is_true(json_object_get(row, "available")), transport.available);
    }
    assert_int_equal(json_array_size(out_at("transports")), i);
    assert_json("transports/0/name", "'shm'");
    cairn_placement(&placement);
    assert_string_equal(json_string_value(out_at("placement/threads")), placement.threads);
    assert_string_equal(json_string_value(out_at("placement/memory")), placement.memory);
    for (i = 0; cairn_setting_at(i, &setting); i++) {
        json_t *row = json_array_get(out_at("settings"), i);

        assert_string_equal(json_string_value(json_object_get(row, "name")), setting.name);
        assert_string_equal(json_string_value(json_object_get(row, "value")), setting.value);
    }
    assert_int_equal(json_array_size(out_at("settings")), i);
}

static void info_shows_and_checks_the_environment(void **state UNUSED)
{
    setenv("CAIRN_BUDGET", "3MiB", 1);
    CAIRN(0, "info");
    assert_contains(out, " 3MiB * ");
    CAIRN(0, "info", "--markdown");
    assert_contains(out, "\n| `encrypt` | `on\\|off` | `on` | ");
    assert_null(strstr(out, "3MiB"));

    setenv("CAIRN_BUDGET", "lots\x1b\xff", 1);
    CAIRN(1, "info", "--json");
    unsetenv("CAIRN_BUDGET");
    assert_contains(err, "lots");
    assert_true(json_is_array(out_at("settings")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_command_is_listed_and_has_help),       TEST(a_wrong_call_says_what_is_wrong),
        TEST(output_that_cannot_be_written_is_a_failure), TEST(info_reports_what_the_library_says),
        TEST(info_shows_and_checks_the_environment),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
