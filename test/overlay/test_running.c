/* Nodes that join, fail, are replaced, and end. */
#include "test/overlay/running.h"

#include <unistd.h>

#define CHAIN                                                                                      \
    TYPES "nodes: [near, middle, far]\n"                                                           \
          "stones:\n"                                                                              \
          "  in: {source: item, node: near}\n"                                                     \
          "  pass: {filter: return 1;, node: middle}\n"                                            \
          "  out: {handler: out, node: far}\n"                                                     \
          "links: [in -> pass -> out]\n"

static void nodes_join_in_any_order_and_leave_nothing(SCENE_STATE)
{
    write_overlay(CHAIN "settings: patience=50ms\n", 20000);
    books->allowed = books->total;

    job *near = start_node("near");

    await_said("for the node \"middle\" to join");

    job *far = start_node("far"), *middle = start_node("middle");

    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, 20000);
    assert_int_not_equal(access(OVERLAY ".run", F_OK), 0);
}

static void see_the_failure(void)
{
    assert_int_equal(state_of("middle"), CAIRN_NODE_FAILED);
    assert_int_equal(state_of("near"), CAIRN_NODE_RUNNING);
    AWAIT(*report_on("in")->waiting_for);
    assert_holds(report_on("in")->waiting_for, "\"pass\" to be running");
}

/* A change of links drains the overlay, so each node then knows that its events are safe. */
static void await_receipts(void)
{
    cairn_plan *plan = plan_in_force();

    assert_ok(cairn_plan_define(plan, "bin", "{terminal: return 0;, node: near}"));
    assert_ok(cairn_plan_link(plan, "in.errors -> bin"));
    deploy_and_free(plan);
}

static void a_node_that_dies_idle_is_replaced_with_no_loss(SCENE_STATE)
{
    write_overlay(CHAIN, 2000);

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    pour_until(1000);
    steer(await_receipts);
    job_kill(middle, 0);
    AWAIT(books->failures == 2);
    assert_said("the node \"middle\" has failed", 2);
    books->allowed = books->total;
    steer(see_the_failure);
    middle = start_node("middle");
    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, 2000);
}

static void what_was_on_its_way_to_a_dead_node_is_reported(SCENE_STATE)
{
    write_overlay(CHAIN, 3000);

    job *near = start_node_ending("near", CAIRN_PEER_LOST), *middle = start_node("middle"),
        *far = start_node("far");

    pour_until(1000);
    job_stop(middle, 0);
    books->allowed = 1100;
    AWAIT(books->sent == 1100);
    job_kill(middle, 0);
    await_said("events on their way to \"pass\" were lost");
    books->gaps = true;
    books->allowed = books->total;
    middle = start_node("middle");
    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, 2900);
}

static void await_the_end_of_pass(void)
{
    AWAIT(report_on("pass")->ended);
}

static void a_replacement_learns_that_its_inputs_have_ended(SCENE_STATE)
{
    write_overlay(TYPES "nodes: [near, middle, far, spare]\n"
                        "stones:\n"
                        "  in: {source: item, node: near}\n"
                        "  pass: {filter: return 1;, node: middle}\n"
                        "  out: {handler: out, node: far}\n"
                        "links: [in -> pass -> out]\n",
                  10);

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    pour_until(10);
    steer(await_receipts);
    steer(await_the_end_of_pass);
    job_kill(middle, 0);
    middle = start_node("middle");
    await_joins(4);
    steer(await_the_end_of_pass);
    job_finish(start_node("spare"));
    job_finish(near);
    job_finish(middle);
    job_finish(far);
}

#define TWO_SOURCES                                                                                \
    TYPES "nodes: [near, middle, far]\n"                                                           \
          "stones:\n"                                                                              \
          "  in: {source: item, node: near}\n"                                                     \
          "  brief: {timer: 1ms, count: 2, node: middle}\n"                                        \
          "  clock: {timer: 1ms, node: middle}\n"                                                  \
          "  ticks: {terminal: return 0;, node: far}\n"                                            \
          "  pass: {filter: return 1;, input: any, node: middle}\n"                                \
          "  out: {actions: [{handler: out, input: item}, {terminal: return 0;}], node: far}\n"    \
          "links: [in -> pass -> out, brief -> pass, clock -> ticks]\n"

static void move_pass_once_brief_has_ended(void)
{
    cairn_plan *plan = plan_in_force();

    AWAIT(report_on("brief")->ended && report_on("out")->events_in == 2);
    AWAIT(access(OVERLAY ".run/cairn-note-middle", F_OK) == 0);
    assert_ok(cairn_plan_place(plan, "pass", "near"));
    deploy_and_free(plan);
}

static void see_the_clock_go_on_and_stop(void)
{
    uint64_t ticks = report_on("ticks")->events_in;

    AWAIT(report_on("ticks")->events_in > ticks + 3 && report_on("out")->ended);
    assert_int_equal(report_on("out")->events_in, 2 + 10);
    assert_ok(cairn_overlay_stop(OVERLAY));
}

static void a_replacement_restarts_only_sources_that_had_not_ended(SCENE_STATE)
{
    write_overlay(TWO_SOURCES, 10);

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    await_joins(3);
    steer(move_pass_once_brief_has_ended);
    job_kill(middle, 0);
    AWAIT(books->failures > 0);
    middle = start_node("middle");
    pour_until(10);
    steer(see_the_clock_go_on_and_stop);
    job_finish(near);
    job_finish(middle);
    job_finish(far);
}

static void start_pass_afresh_beside_brief(void)
{
    cairn_plan *plan = plan_in_force();

    assert_ok(cairn_plan_place(plan, "pass", "far"));
    deploy_and_free(plan);
}

static void await_brief(void)
{
    AWAIT(report_on("brief")->ended && report_on("out")->events_in == 2);
    await_receipts();
}

static void a_stone_that_starts_afresh_hears_of_inputs_that_had_ended(SCENE_STATE)
{
    write_overlay(
        TYPES "nodes: [near, middle, far]\n"
              "stones:\n"
              "  in: {source: item, node: near}\n"
              "  brief: {timer: 1ms, count: 2, node: far}\n"
              "  pass: {filter: return 1;, input: any, node: middle}\n"
              "  out: {actions: [{handler: out, input: item}, {terminal: return 0;}], node: far}\n"
              "links: [in -> pass -> out, brief -> pass]\n",
        10);

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    await_joins(3);
    steer(await_brief);
    job_kill(middle, 0);
    steer(start_pass_afresh_beside_brief);
    books->allowed = books->total;
    job_finish(near);
    job_finish(far);
    assert_int_equal(books->received, 10);
}

static void freeze_and_stop(void)
{
    cairn_remote *remote;

    assert_ok(cairn_overlay_remote(OVERLAY, "pass", &remote));
    assert_ok(cairn_remote_freeze(remote, "pass", DEADLINE));
    assert_status(cairn_remote_set(remote, "pass", "p", "1"), CAIRN_DENIED);
    cairn_remote_close(remote);
    AWAIT(*report_on("in")->waiting_for);
    assert_true(report_on("pass")->frozen && report_on("pass")->queued_events > 0);
    assert_ok(cairn_overlay_stop(OVERLAY));
}

static void a_stop_drains_what_has_been_submitted(SCENE_STATE)
{
    write_overlay(CHAIN, 1L << 40);
    books->allowed = books->total;

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    AWAIT(books->received > 0);
    steer(freeze_and_stop);
    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, books->sent);
}

static void a_stone_that_stands_still_is_named(SCENE_STATE)
{
    write_overlay(CHAIN "settings: patience=50ms\n", 10);
    books->allowed = books->total;
    books->blocked = true;

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    await_said("for the handler stone \"out\"");
    books->blocked = false;
    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, 10);
}

static void stop(void)
{
    assert_ok(cairn_overlay_stop(OVERLAY));
}

static void a_stop_gives_up_a_node_that_never_came(SCENE_STATE)
{
    write_overlay(CHAIN, 5);
    books->allowed = books->total;

    job *near = start_node_ending("near", CAIRN_PEER_LOST), *far = start_node("far");

    await_joins(2);
    AWAIT(books->sent == 5);
    steer(stop);
    job_finish(near);
    job_finish(far);
    assert_said("the node \"middle\", with the stone \"pass\", is not running", 1);
}

static void a_congested_cycle_across_nodes_ends_with_its_source(SCENE_STATE)
{
    write_overlay(
        TYPES "nodes: [near, middle, far]\n"
              "settings: window=64KiB\n"
              "stones:\n"
              "  in: {source: item, node: near}\n"
              "  turn: {transform: output = input; output.count++;, output: item, node: middle}\n"
              "  done: {router: return input.count == 7;, node: far}\n"
              "  out: {handler: out, node: near}\n"
              "links: [in -> turn -> done -> turn, done -> out]\n",
        10000);
    books->allowed = books->total;
    books->any_order = true;

    job *near = start_node("near"), *middle = start_node("middle"), *far = start_node("far");

    job_finish(near);
    job_finish(middle);
    job_finish(far);
    assert_int_equal(books->received, 10000);
}

static void an_endless_timer_keeps_no_other_stream_from_ending(SCENE_STATE)
{
    write_overlay(TYPES "nodes: [near, far]\n"
                        "stones:\n"
                        "  in: {source: item, node: near}\n"
                        "  clock: {timer: 1ms, node: near}\n"
                        "  paced:\n"
                        "    node: far\n"
                        "    multiqueue: |\n"
                        "      while (EVcount(1)) EVdiscard(1, 0);\n"
                        "      while (EVcount(0) > 3) EVdiscard_and_submit(0, 0, 0);\n"
                        "  out: {handler: out, input: item}\n"
                        "links: ['in, clock -> paced -> out']\n",
                  1000);
    books->allowed = books->total;

    job *near = start_node("near"), *far = start_node("far");

    job_finish(near);
    job_finish(far);
    assert_int_equal(books->received, 997);
    assert_said("\"paced\" ends with 3 events", 1);
}

static void join_wrongly(void)
{
    cairn_overlay *overlay;

    assert_status(cairn_overlay_join(OVERLAY, "middle", NULL, &overlay), CAIRN_IN_USE);
    assert_error_holds("running already");
    assert_status(cairn_overlay_join(OVERLAY, "fra", NULL, &overlay), CAIRN_NOT_FOUND);
    assert_error_holds("did you mean \"far\"");
    assert_status(cairn_overlay_join(OVERLAY, NULL, NULL, &overlay), CAIRN_INVALID);
    assert_status(cairn_overlay_join(OVERLAY, "far", NULL, &overlay), CAIRN_INVALID);
    assert_error_holds("no action \"out\"");
    assert_int_equal(state_of("far"), CAIRN_NODE_ABSENT);
}

static void find_nothing_running(void)
{
    cairn_overlay *overlay;
    cairn_report *report;

    assert_status(cairn_report_overlay(OVERLAY, &report, DEADLINE), CAIRN_NOT_FOUND);
    assert_status(cairn_overlay_stop(OVERLAY), CAIRN_NOT_FOUND);
    deploy_text(CHAIN, CAIRN_NOT_FOUND, DEADLINE);
    assert_status(cairn_overlay_join(OVERLAY, "middle", &(cairn_overlay_spec){.running_only = true},
                                     &overlay),
                  CAIRN_NOT_FOUND);
}

static void wrong_joins_are_refused_and_a_crashed_run_is_forgotten(SCENE_STATE)
{
    write_overlay(CHAIN, 10);
    steer(find_nothing_running);

    job *middle = start_node("middle");

    await_joins(1);
    steer(join_wrongly);
    job_kill(middle, 0);
    steer(find_nothing_running);
    books->allowed = books->total;

    job *near = start_node("near"), *far = start_node("far");

    job_finish(start_node("middle"));
    job_finish(near);
    job_finish(far);
    assert_int_equal(books->received, 10);
    assert_said("has failed", 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(nodes_join_in_any_order_and_leave_nothing),
        SCENES_OVER_BOTH(a_node_that_dies_idle_is_replaced_with_no_loss),
        SCENES_OVER_BOTH(what_was_on_its_way_to_a_dead_node_is_reported),
        SCENES_OVER_BOTH(a_congested_cycle_across_nodes_ends_with_its_source),
        SCENE(a_replacement_learns_that_its_inputs_have_ended),
        SCENE(a_stone_that_stands_still_is_named),
        SCENE(a_replacement_restarts_only_sources_that_had_not_ended),
        SCENE(a_stone_that_starts_afresh_hears_of_inputs_that_had_ended),
        SCENE(a_stop_drains_what_has_been_submitted),
        SCENE(a_stop_gives_up_a_node_that_never_came),
        SCENE(an_endless_timer_keeps_no_other_stream_from_ending),
        SCENE(wrong_joins_are_refused_and_a_crashed_run_is_forgotten),
    };

    return RUN_SCENES(tests, argc, argv);
}
