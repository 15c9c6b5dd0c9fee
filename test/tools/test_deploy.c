/* `cairn deploy`. */
#include "test/tools/jobs.h"

#include <unistd.h>

static void edits_take_effect_together_or_not_at_all(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    WRITE("bad.cod", "int n = 1;\nreturn input.m;\n");
    CAIRN(1, "deploy", CHAIN, "--move", "pick=a", "--snippet", "pick=bad.cod");
    assert_contains(err, "bad.cod:2:");
    assert_string_equal(out, "");
    CAIRN(1, "deploy", CHAIN, "--move", "pick=a", "--set", "pick.step=many", "--json");
    assert_json("ok", "false");
    assert_json("changes", "[]");
    assert_contains(json_string_value(out_at("errors/0")), "many");
    CAIRN(1, "deploy", CHAIN, "--snippet", "pick=none.cod");
    assert_contains(err, "none.cod: No such file");
    assert_string_equal(stone_now("pick").node, "b");

    CAIRN(0, "deploy", CHAIN, "--move", "pick=a", "--set", "pick.step=3");
    assert_contains(out, "moved \"pick\" from \"b\" to \"a\"\n");
    assert_string_equal(stone_now("pick").node, "a");
    feed_filter(j, 1, 9);

    /* As an editor on Windows saves it. */
    WRITE("good.cod",
          "\xEF\xBB\xBFparam int step;\r\nreturn input.n % step == 0 && input.n < 16;\r\n");
    CAIRN(0, "deploy", CHAIN, "--snippet", "pick=good.cod", "--json");
    assert_json("ok", "true");
    assert_contains(json_string_value(out_at("changes/0")), "pick");
    feed(j, 10, 30);
    end_input(j);
    finish(j, 0);
    assert_numbers(OUTPUT, 3, 15, 3);
}

static void an_edited_file_gets_the_nodes_that_it_adds(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    CAIRN(0, "deploy", CHAIN);
    assert_string_equal(out, "nothing differs from the plan in force\n");
    feed_filter(j, 1, 5);

    write_chain("a, b, c, d");
    assert_int_equal(rename(CHAIN, "more.yaml"), 0);
    CAIRN(0, "deploy", "more.yaml", "--name", CHAIN);
    assert_contains(out, "\"d\"");
    await_nodes(j, "d");
    CAIRN(0, "deploy", CHAIN, "--move", "pick=d");
    feed_filter(j, 6, 10);

    /* A stone can move to a node that is only now added. */
    WRITE("more.yaml", "types: struct item { int n; };\n"
                       "nodes: [a, c, e]\n"
                       "stones:\n"
                       "  in: {read_json: '-', output: item, node: a}\n"
                       "  pick: {filter: 'return 1;', node: e}\n"
                       "  out: {write_json: " OUTPUT ", node: c}\n"
                       "links: [in -> pick -> out]\n");
    CAIRN(0, "deploy", "more.yaml", "--name", CHAIN);
    assert_string_equal(stone_now("pick").node, "e");
    feed_filter(j, 11, 15);

    CAIRN(0, "deploy", CHAIN, "--stop");
    assert_string_equal(out, "stopped " CHAIN "\n");
    assert_numbers(OUTPUT, 1, 15, 1);
    finish(j, 0);
    assert_string_equal(text_in(j->err), "");
}

static void a_frozen_stone_keeps_its_events_until_it_thaws(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    CAIRN(1, "deploy", CHAIN, "--freeze", "nosuch");
    assert_contains(err, "nosuch");
    CAIRN(0, "deploy", CHAIN, "--freeze", "pick");
    assert_string_equal(out, "froze \"pick\"\n");
    feed(j, 1, 5);
    AWAIT(stone_now("pick").queued_events > 0);
    assert_string_equal(text_in(OUTPUT), "");
    CAIRN(0, "top", CHAIN, "--interval", "1ms");
    assert_contains(out, "%  frozen\n");

    CAIRN(0, "deploy", CHAIN, "--thaw", "pick", "--timeout", "1min");
    assert_string_equal(out, "thawed \"pick\"\n");
    end_input(j);
    finish(j, 0);
    assert_numbers(OUTPUT, 1, 5, 1);
}

static void wrong_calls_are_refused(void **state UNUSED)
{
    static const char *const wrong[][2] = {
        {"--set", "pick=3"}, {"--set", ".step=3"},   {"--set", "pick.=3"},  {"--set", "pick.step"},
        {"--move", "pick"},  {"--snippet", "pick="}, {"--timeout", "soon"}, {"--timeout", "nan"},
    };

    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        CAIRN(2, "deploy", CHAIN, wrong[i][0], wrong[i][1]);
        assert_contains(err, wrong[i][1]);
    }
    CAIRN(2, "deploy", CHAIN, "--move", "pick=a", "--stop");
    assert_contains(err, "--move and --stop need separate calls");

    write_chain("a, b, c");
    CAIRN(1, "deploy", CHAIN);
    assert_contains(err, "not running");
    CAIRN(1, "deploy", CHAIN, "--stop");
    assert_contains(err, "not running");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(edits_take_effect_together_or_not_at_all),
        JOB_TEST(an_edited_file_gets_the_nodes_that_it_adds),
        JOB_TEST(a_frozen_stone_keeps_its_events_until_it_thaws),
        JOB_TEST(wrong_calls_are_refused),
    };

    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
