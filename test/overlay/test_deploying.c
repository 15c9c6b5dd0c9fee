/* Changing an overlay while events flow. */
#include "test/overlay/running.h"

#include <stdio.h>
#include <string.h>

enum {
    CHANGES = 100,
    SHARE = BY_BUILD(10000, 1500, 500) /* of events, for each */
};

#define NODES "nodes: [near, middle, far]\n"
#define ENDS "  in: {source: item, node: near}\n  out: {handler: out, node: far}\n"
#define COUNTER(node)                                                                              \
    "  counter: {transform: static long seen; output = input; output.count = seen++;,"             \
    " output: item, node: " node "}\n"
#define STAMP(version)                                                                             \
    "  stamp: {transform: param long v = " version "; output = input; output.version = v;,"        \
    " output: item, node: middle}\n"
#define LINKS "links: [in -> counter -> stamp -> out]\n"
#define FIRST TYPES NODES "stones:\n" ENDS COUNTER("middle") STAMP("0") LINKS

typedef struct cast {
    job *near, *middle, *far;
} cast;

static cast start_all(const char *text, long total)
{
    write_overlay(text, total);
    books->counted = true;

    cast all = {start_node("near"), start_node("middle"), start_node("far")};

    await_joins(3);
    return all;
}

static void finish_all(cast all)
{
    books->allowed = books->total;
    job_finish(all.near);
    job_finish(all.middle);
    job_finish(all.far);
    assert_int_equal(books->received, books->total);
}

/* Each change is made while a share of the events flows, and the next share shows that it was. */
static void swap_and_move(void)
{
    const char *nodes[] = {"near", "far", "middle"};

    for (long change = 1; change <= CHANGES; change++) {
        cairn_plan *plan = plan_in_force();
        char source[80];

        snprintf(source, sizeof source, "output = input; output.version = %ld;", change);
        assert_ok(cairn_plan_set_snippet(plan, "stamp", source, NULL));
        assert_ok(cairn_plan_place(plan, "counter", nodes[change % 3]));
        books->allowed = change * SHARE;
        AWAIT(books->received > (change - 1) * SHARE);
        deploy_and_free(plan);
        assert_string_equal(report_on("counter")->node, nodes[change % 3]);
    }
}

static void a_hundred_swaps_and_moves_lose_nothing(SCENE_STATE)
{
    cast all = start_all(FIRST, CHANGES * SHARE + 1);

    steer(swap_and_move);
    finish_all(all);
    assert_int_equal(books->version, CHANGES);
    assert_true(books->changes >= CHANGES / 2);
}

/* The second plan sends another type down another path. No event may meet half of each. */
static void rewire_to_and_fro(void)
{
    const char *second =
        "types: 'struct item { long index, count, version; }; struct brief { int index, count; "
        "};'\n" NODES "stones:\n" ENDS COUNTER(
            "near") "  shrink: {transform: output.index = input.index; output.count = input.count;,"
                    " output: brief, node: far}\n"
                    "  stamp: {transform: output.index = input.index; output.count = input.count;"
                    " output.version = 1;, output: item, node: middle}\n"
                    "links: [in -> counter -> shrink -> stamp -> out]\n";

    for (long change = 1; change <= 10; change++) {
        books->allowed = change * SHARE;
        AWAIT(books->received > (change - 1) * SHARE);
        assert_holds(deploy_text(change % 2 ? second : FIRST, CAIRN_OK, DEADLINE),
                     change % 2 ? "added \"shrink\" on \"far\"" : "removed \"shrink\"");
    }
    assert_string_equal(deploy_text(FIRST, CAIRN_OK, DEADLINE), "");
}

static void links_and_types_change_under_load(SCENE_STATE)
{
    cast all = start_all(FIRST, 11 * SHARE);

    steer(rewire_to_and_fro);
    finish_all(all);
    assert_true(books->changes >= 2);
}

static void set_a_parameter(void)
{
    cairn_plan *plan = plan_in_force(), *stale = plan_in_force();

    assert_ok(cairn_plan_set_param(plan, "both", "v", "7"));
    deploy_and_free(plan);
    assert_status(cairn_overlay_deploy(OVERLAY, stale, NULL, NULL, DEADLINE), CAIRN_IN_USE);
    cairn_plan_free(stale);
}

#define BOTH                                                                                       \
    TYPES NODES "stones:\n" ENDS "  both: {transform: param long v = 0; static long seen;"         \
                " output = input; output.count = seen++; output.version = v;, output: item,"       \
                " node: middle}\nlinks: [in -> both -> out]\n"

static void take_the_default_again(void)
{
    assert_holds(deploy_text(BOTH, CAIRN_OK, DEADLINE), "set the parameters");
}

static void a_parameter_changes_and_statics_stay(SCENE_STATE)
{
    cast all = start_all(BOTH, 300);

    pour_until(100);
    steer(set_a_parameter);
    pour_until(200);
    assert_int_equal(books->version, 7);
    steer(take_the_default_again);
    finish_all(all);
    assert_int_equal(books->version, 0);
}

static void deploy_what_one_node_cannot_build(void)
{
    deploy_text(TYPES NODES "stones:\n" ENDS COUNTER("near")
                    STAMP("5") "  extra: {handler: missing, node: far}\n"
                               "links: [in -> counter -> stamp -> out, stamp -> extra]\n",
                CAIRN_INVALID, DEADLINE);
    assert_error_holds("on the node \"far\"");
    assert_error_holds("no action \"missing\"");
    deploy_text(TYPES NODES "stones:\n" ENDS COUNTER("near") STAMP("five") LINKS, CAIRN_INVALID,
                DEADLINE);
    assert_error_holds("o.yaml:7:");
    deploy_text(TYPES NODES "stones:\n  in: {source: item, node: far}\n"
                            "  out: {handler: out, node: far}\n" COUNTER("near") STAMP("5") LINKS,
                CAIRN_INVALID, DEADLINE);
    assert_error_holds("cannot move");
    deploy_text(TYPES "nodes: [near, middle, far, new]\nstones:\n" ENDS COUNTER("near")
                    STAMP("5") "  log: {write_json: nowhere/log, node: new}\n"
                               "links: [in -> counter -> stamp -> out, stamp -> log]\n",
                CAIRN_INVALID, DEADLINE);
    assert_error_holds("nowhere");
    assert_string_equal(report_on("counter")->node, "middle");
}

static void a_deployment_that_fails_anywhere_changes_nothing(SCENE_STATE)
{
    cast all = start_all(FIRST, 200);

    pour_until(100);
    steer(deploy_what_one_node_cannot_build);
    finish_all(all);
    assert_int_equal(books->changes, 0);
}

#define LONGER                                                                                     \
    TYPES NODES "stones:\n" ENDS COUNTER("near")                                                   \
        STAMP("5") "  more: {split: , node: far}\n"                                                \
                   "links: [in -> counter -> stamp -> more -> out]\n"

static void freeze_or_thaw(const char *stone, bool frozen)
{
    cairn_remote *remote;

    assert_ok(cairn_overlay_remote(OVERLAY, stone, &remote));
    assert_ok(frozen ? cairn_remote_freeze(remote, stone, DEADLINE)
                     : cairn_remote_thaw(remote, stone));
    cairn_remote_close(remote);
}

static void fill_the_frozen_counter(void)
{
    freeze_or_thaw("counter", true);
    books->allowed = 150;
    AWAIT(report_on("counter")->queued_events == 50);
}

static void thaw_the_counter_at_home(void)
{
    AWAIT(strcmp(report_on("counter")->node, "middle") == 0 && report_on("counter")->frozen);
    assert_int_equal(report_on("counter")->queued_events, 50);
    freeze_or_thaw("counter", false);
}

static void deploy_in_vain(void)
{
    deploy_text(LONGER, CAIRN_TIMED_OUT, 1);
    assert_error_holds("\"counter\" to be thawed");
}

static void one_that_cannot_drain_is_undone(SCENE_STATE)
{
    cast all = start_all(FIRST, 200);

    pour_until(100);
    steer(fill_the_frozen_counter);
    steer(deploy_in_vain);
    steer(thaw_the_counter_at_home);
    finish_all(all);
    assert_int_equal(books->changes, 0);
}

static void deploy_for_ever(const cairn_group *group, const void *text)
{
    (void)group;
    deploy_text(text, CAIRN_OK, DEADLINE);
}

#define BOTH_NEAR                                                                                  \
    TYPES NODES                                                                                    \
        "stones:\n" ENDS COUNTER("near") "  stamp: {transform: output = input; output.version = "  \
                                         "5;, output: item, node: near}\n" LINKS

static void deploy_nothing_new(void)
{
    AWAIT(strcmp(report_on("counter")->node, "middle") == 0);
    assert_string_equal(deploy_text(FIRST, CAIRN_OK, DEADLINE), "");
}

static void await_the_stamp(void)
{
    AWAIT(report_on("stamp")->events_in > 0);
}

static void await_the_counter_near(void)
{
    AWAIT(strcmp(report_on("counter")->node, "near") == 0);
}

/* The counter moves. The stamp cannot, until what it has given has a node to go to. */
static void one_whose_process_dies_is_undone(SCENE_STATE)
{
    write_overlay(FIRST, 200);
    books->counted = true;
    books->allowed = 100;

    cast all = {start_node("near"), start_node("middle"), NULL};

    await_joins(2);
    steer(await_the_stamp);

    job *deployer = job_start(1, deploy_for_ever, BOTH_NEAR);

    steer(await_the_counter_near);
    job_kill(deployer, 0);
    steer(deploy_nothing_new);
    all.far = start_node("far");
    finish_all(all);
    assert_int_equal(books->changes, 0);
}

#define WIDER                                                                                      \
    TYPES "nodes: [near, middle, far, new]\nstones:\n" ENDS COUNTER("new") STAMP("0") LINKS

static void await_the_new_node_in_the_plan(void)
{
    cairn_report *report;

    for (uint64_t nodes = 0; nodes < 4; cairn_report_free(report)) {
        assert_ok(cairn_report_overlay(OVERLAY, &report, DEADLINE));
        nodes = report->node_count;
    }
}

static void move_to_a_node_that_never_comes(void)
{
    deploy_text(WIDER, CAIRN_TIMED_OUT, 0.5);
    assert_error_holds("the node \"new\" is not running");
    assert_string_equal(deploy_text(FIRST, CAIRN_OK, DEADLINE), "");
}

static void take_the_new_node_out(void)
{
    assert_holds(deploy_text(FIRST, CAIRN_OK, DEADLINE), "removed the node \"new\"");
}

static void nodes_are_added_and_removed(SCENE_STATE)
{
    cast all = start_all(FIRST, 400);

    pour_until(100);
    steer(move_to_a_node_that_never_comes);
    for (long round = 2; round <= 3; round++) {
        job *deployer = job_start(1, deploy_for_ever, WIDER);

        steer(await_the_new_node_in_the_plan);

        job *added = start_node("new");

        job_finish(deployer);
        pour_until(round * 100);
        steer(take_the_new_node_out);
        job_finish(added);
    }
    finish_all(all);
}

static void place_the_stamp_elsewhere(void)
{
    cairn_plan *plan = plan_in_force();

    assert_ok(cairn_plan_place(plan, "stamp", "far"));
    deploy_and_free(plan);
}

static void the_stones_of_a_dead_node_can_go_to_another(SCENE_STATE)
{
    cast all = start_all(TYPES NODES "stones:\n" ENDS COUNTER("near") STAMP("0") LINKS, 200);

    job_kill(all.middle, 0);
    await_said("the node \"middle\" has failed");
    books->allowed = 100;
    steer(place_the_stamp_elsewhere);
    finish_all(all);
}

#define WINDOW(name, size, next)                                                                   \
    TYPES NODES "stones:\n" ENDS "  " name ": {window: " size ", output: item, node: middle,"      \
                " compute: {index: first(index), count: count, version: count}}\n"                 \
                "  " next ": {split: , node: near}\n"                                              \
                "links: [in -> " name " -> " next " -> out]\n"

static cast start_with_seven_in_a_window(void)
{
    write_overlay(WINDOW("sums", "10", "x"), 10);
    books->gaps = true;
    books->allowed = 7;

    cast all = {start_node("near"), start_node("middle"), start_node("far")};

    await_joins(3);
    AWAIT(books->sent == 7);
    return all;
}

static void finish_windows(cast all, long windows, long in_the_last)
{
    books->allowed = books->total;
    job_finish(all.near);
    job_finish(all.middle);
    job_finish(all.far);
    assert_int_equal(books->received, windows);
    assert_int_equal(books->version, in_the_last);
}

static void widen_and_relink(void)
{
    deploy_text(WINDOW("sums", "20", "y"), CAIRN_OK, DEADLINE);
}

static void a_window_that_is_redefined_and_relinked_gives_what_it_held(SCENE_STATE)
{
    cast all = start_with_seven_in_a_window();

    steer(widen_and_relink);
    finish_windows(all, 2, 3);
}

static void rename_the_window_in_vain(void)
{
    freeze_or_thaw("x", true);
    deploy_text(WINDOW("totals", "10", "x"), CAIRN_TIMED_OUT, 0.5);
    freeze_or_thaw("x", false);
}

static void a_deployment_that_fails_flushes_no_window(SCENE_STATE)
{
    cast all = start_with_seven_in_a_window();

    steer(rename_the_window_in_vain);
    finish_windows(all, 1, 10);
}

#define FORK(branch, link)                                                                         \
    TYPES NODES "stones:\n" ENDS COUNTER("near") branch "links: [in -> counter -> out" link "]\n"

static void cut_the_branch(void)
{
    AWAIT(report_on("counter")->events_in > 0);
    deploy_text(FORK("", ""), CAIRN_OK, DEADLINE);
}

static void the_branch_of_a_dead_node_can_be_removed(SCENE_STATE)
{
    write_overlay(FORK("  bin: {terminal: return 0;, node: middle}\n", ", counter -> bin"), 200);

    cast all = {start_node_ending("near", CAIRN_INVALID), start_node("middle"), start_node("far")};

    await_joins(3);
    job_kill(all.middle, 0);
    await_said("the node \"middle\" has failed");
    books->allowed = 100;
    steer(cut_the_branch);
    finish_all(all);
}

#define LOGGED(sink)                                                                               \
    FORK("  " sink ": {write_json: log.jsonl, existing: replace, node: middle}\n",                 \
         ", counter -> " sink)

static void rename_the_sink(void)
{
    deploy_text(LOGGED("second"), CAIRN_OK, DEADLINE);
}

static void a_sink_under_a_new_name_keeps_what_the_run_has_written(SCENE_STATE)
{
    cast all = start_all(LOGGED("first"), 200);
    int lines = 0;

    pour_until(100);
    steer(rename_the_sink);
    finish_all(all);

    FILE *log = fopen("log.jsonl", "r");

    assert_non_null(log);
    for (int next; (next = fgetc(log)) != EOF;)
        lines += next == '\n';
    fclose(log);
    assert_int_equal(lines, 200);
}

static void take_the_source_away(void)
{
    AWAIT(books->received > 0);
    deploy_text(TYPES NODES "stones:\n  out: {handler: out, node: far}\n"
                            "  other: {timer: 1s, count: 0, node: near}\n"
                            "  cast: {transform: return 0;, output: item}\n"
                            "links: [other -> cast -> out]\n",
                CAIRN_OK, DEADLINE);
}

static void a_source_that_is_removed_loses_no_submit(SCENE_STATE)
{
    cast all = start_all(FIRST, 1L << 40);

    books->allowed = books->total;
    steer(take_the_source_away);
    job_finish(all.near);
    job_finish(all.middle);
    job_finish(all.far);
    assert_int_equal(books->received, books->sent);
}

/* The table's three rows come long after the first events, which fill more than a window. */
static void events_wait_for_the_whole_of_a_lookup_table(SCENE_STATE)
{
    write_overlay(TYPES NODES
                  "settings: window=4KiB\n"
                  "stones:\n" ENDS "  clock: {timer: 20ms, count: 3, node: middle}\n"
                  "  rows: {transform: static long n; output.version = ++n;, output: item}\n"
                  "  both: {join: count, lookup: rows, output: item, node: middle,"
                  " snippet: output = input.in; output.version = input.rows.version;}\n"
                  "links: [clock -> rows -> both, in -> both -> out]\n",
                  2000);
    finish_all((cast){start_node("near"), start_node("middle"), start_node("far")});
    assert_int_equal(books->version, 3);
    assert_int_equal(books->changes, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_hundred_swaps_and_moves_lose_nothing),
        SCENES_OVER_BOTH(links_and_types_change_under_load),
        SCENE(a_parameter_changes_and_statics_stay),
        SCENE(a_deployment_that_fails_anywhere_changes_nothing),
        SCENE(one_that_cannot_drain_is_undone),
        SCENE(one_whose_process_dies_is_undone),
        SCENE(nodes_are_added_and_removed),
        SCENE(a_sink_under_a_new_name_keeps_what_the_run_has_written),
        SCENE(a_source_that_is_removed_loses_no_submit),
        SCENE(events_wait_for_the_whole_of_a_lookup_table),
        SCENE(a_window_that_is_redefined_and_relinked_gives_what_it_held),
        SCENE(a_deployment_that_fails_flushes_no_window),
        SCENE(the_branch_of_a_dead_node_can_be_removed),
        SCENE(the_stones_of_a_dead_node_can_go_to_another),
    };

    return RUN_SCENES(tests, argc, argv);
}
