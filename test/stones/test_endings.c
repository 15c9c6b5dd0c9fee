/* How bridges end, and what each side is told. */
#include "test/stones/graph.h"

#include <stdio.h>
#include <unistd.h>

static void a_hangup_follows_the_last_event_and_frees_the_bridge(void)
{
    span link = {0};
    cairn_stone_info info;

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 200, 5000);
    assert_ok(cairn_stone_destroy(link.bridge));
    await_count(link.far, &link.end.hangups, 1);
    assert_status(link.end.ending, CAIRN_END);
    assert_int_equal(link.end.count_at_hangup, 200);
    assert_ok(cairn_node_drain(link.far, CAIRN_WAIT));
    assert_false(cairn_node_stone_at(link.far, 1, &info));
    span_close(&link);
}

static void a_drain_waits_for_the_events_of_a_destroyed_bridge(void)
{
    span link = {.end.blocked = true};
    cairn_stone_info info;

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 3, 100);
    assert_ok(cairn_stone_destroy(link.bridge));
    assert_status(cairn_node_drain(link.near, 0.02), CAIRN_TIMED_OUT);
    assert_error_holds("\"end\"");
    link.end.blocked = false;
    assert_ok(cairn_node_drain(link.near, CAIRN_WAIT));
    assert_int_equal(link.end.count, 3);
    assert_false(cairn_node_stone_at(link.near, 0, &info));
    span_close(&link);
}

static void a_wrong_name_fails_submits_with_a_hint(void)
{
    span link = {0};

    span_open(&link, NULL);
    assert_status(try_sample(new_bridge(link.near, link.far, "edn"), 0, 0, 1, CAIRN_WAIT),
                  CAIRN_NOT_FOUND);
    assert_error_holds("no stone named \"edn\"; did you mean \"end\"?");
    submit_samples(link.bridge, 0, 1, 1);
    expect_samples(&link.end, 1);
    span_close(&link);
}

static void events_for_a_bridge_that_never_connects_are_all_counted(void)
{
    cairn_node *near = open_node(NULL), *far = open_node(NULL);
    cairn_stone *fan = new_split(near, NULL), *bridge;
    char contact[1024];

    snprintf(contact, sizeof contact, "%s", contact_of(far));
    assert_ok(cairn_node_close(far));
    assert_ok(cairn_bridge_create(near, contact, "end", &bridge));
    assert_ok(cairn_link(fan, bridge));
    submit_samples(fan, 0, 10, 1);
    assert_status(cairn_node_drain(near, CAIRN_WAIT), CAIRN_UNREACHABLE);
    assert_error_holds("the bridge to \"end\"");
    assert_int_equal(counter(near, "events_undeliverable"), 10);
    assert_ok(cairn_node_close(near));
}

static void a_wrong_type_is_undeliverable_where_it_arrives(void)
{
    span link = {0};

    span_open(&link, NULL);
    for (uint64_t tick = 0; tick < 3; tick++)
        assert_ok(cairn_submit(link.bridge, tick_type(), &tick, CAIRN_WAIT));
    submit_samples(link.bridge, 0, 1, 1);
    expect_samples(&link.end, 1);
    assert_status(cairn_node_drain(link.far, CAIRN_WAIT), CAIRN_WRONG_TYPE);
    assert_int_equal(counter(link.far, "events_undeliverable"), 3);
    span_close(&link);
}

static void destroying_the_target_ends_its_bridges(void)
{
    span link = {0};
    sink replies = {0};

    span_open(&link, NULL);
    assert_ok(cairn_link(link.bridge, sink_open(&replies, link.near, NULL)));
    submit_samples(link.bridge, 0, 5, 1);
    expect_samples(&link.end, 5);
    assert_ok(cairn_stone_destroy(link.end.stone));
    await_count(link.near, &replies.hangups, 1);
    assert_status(replies.ending, CAIRN_END);
    assert_status(try_sample(link.bridge, 0, 5, 1, 0), CAIRN_PEER_LOST);
    span_close(&link);
}

static void destroy_own_stone(cairn_event *event, void *arg)
{
    (void)event;
    assert_ok(cairn_stone_destroy(((sink *)arg)->stone));
}

static void a_sender_learns_that_its_last_events_were_not_taken(void)
{
    span link = {.end = {.then = destroy_own_stone, .blocked = true}};

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 5, 1);
    link.end.blocked = false;
    assert_status(cairn_node_close(link.near), CAIRN_PEER_LOST);
    assert_error_holds("before it had dealt with every event");
    /* Its own status depends on whether the others had reached its queue. */
    cairn_node_close(link.far);
    assert_int_equal(link.end.count, 1);
}

static void a_receiver_that_stops_after_the_last_event_has_taken_it(void)
{
    span link = {.end.then = destroy_own_stone};

    span_open(&link, NULL);
    submit_samples(link.bridge, 0, 1, 1);
    span_close(&link);
    assert_int_equal(link.end.count, 1);
}

static void receive_for_ever(const cairn_group *group, const void *arg)
{
    cairn_node *node = open_node(NULL);
    sink end = {0};

    (void)group, (void)arg;
    sink_open(&end, node, "end");
    post_contact(contact_of(node));
    await_cue("never");
}

static void a_sender_survives_a_killed_receiver(void)
{
    job *receiver = job_start(1, receive_for_ever, NULL);
    span spare = {0};
    cairn_stone *bridge;
    char name[64];

    span_open(&spare, NULL);
    assert_ok(cairn_bridge_create(spare.near, await_contact(), "end", &bridge));
    submit_samples(bridge, 0, 3, MIB);
    assert_ok(cairn_node_drain(spare.near, CAIRN_WAIT));
    job_stop(receiver, 0);

    size_t sent = submit_until_full(bridge, 3, MIB);

    snprintf(name, sizeof name, "process %d on ", job_pid(receiver, 0));
    assert_error_holds(name);
    job_kill(receiver, 0);
    assert_status(try_sample(bridge, 0, sent, MIB, CAIRN_WAIT), CAIRN_PEER_LOST);
    assert_error_holds(name);
    assert_status(cairn_node_drain(spare.near, CAIRN_WAIT), CAIRN_PEER_LOST);
    submit_samples(spare.bridge, 0, 10, MIB);
    expect_samples(&spare.end, 10);
    span_close(&spare);
}

/* The child is still alive when its parent is killed, and ends when the test closes the pipe. */
static void send_fork_and_linger(const cairn_group *group, const void *arg)
{
    const int *lifeline = arg;
    cairn_node *node = open_node(NULL);
    cairn_stone *bridge;
    char byte;

    (void)group;
    assert_ok(cairn_bridge_create(node, await_contact(), "end", &bridge));
    submit_samples(bridge, 0, 5, MIB);
    if (fork() == 0) {
        close(lifeline[1]);
        assert_status(try_sample(bridge, 0, 5, 1, 0), CAIRN_INVALID);
        assert_error_holds("forked");
        assert_ok(cairn_node_close(node));
        cue("the child has closed");
        _exit(read(lifeline[0], &byte, 1) != 0);
    }
    await_cue("the child has closed");
    submit_samples(bridge, 5, 10, MIB);
    await_cue("never");
}

static void a_forked_child_neither_harms_its_parent_nor_hides_its_death(void)
{
    int lifeline[2];

    assert_int_equal(pipe(lifeline), 0);

    job *sender = job_start(1, send_fork_and_linger, lifeline);
    cairn_node *node = open_node(NULL);
    cairn_event *kept = NULL;
    sink end = {.then = keep_latest, .arg = &kept};

    sink_open(&end, node, "end");
    post_contact(contact_of(node));
    expect_samples(&end, 10);
    job_kill(sender, 0);
    await_count(node, &end.hangups, 1);
    assert_status(end.ending, CAIRN_PEER_LOST);
    assert_holds(end.why, "lost process");
    assert_pattern(((const sample *)cairn_event_record(kept))->bytes, MIB, 9);
    cairn_event_release(kept);
    close(lifeline[1]);
    assert_ok(cairn_node_close(node));
}

static void send_and_exit(const cairn_group *group, const void *arg)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *bridge;

    (void)arg;
    assert_ok(cairn_bridge_create(node, await_contact(), "end", &bridge));
    for (size_t i = 0; i < 200; i++)
        assert_ok(try_sample(bridge, (size_t)group->rank, i, i * 500, CAIRN_WAIT));
    assert_ok(cairn_node_close(node));
}

static void many_processes_send_close_and_exit(void)
{
    job *senders = job_start(MAX_SOURCES, send_and_exit, NULL);
    cairn_node *node = open_node(NULL);
    sink end = {0};

    sink_open(&end, node, "end");
    post_contact(contact_of(node));
    await_count(node, &end.hangups, MAX_SOURCES);
    job_finish(senders);
    assert_status(end.ending, CAIRN_END);
    assert_int_equal(end.count, MAX_SOURCES * 200);
    assert_ok(cairn_node_close(node));
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_hangup_follows_the_last_event_and_frees_the_bridge),
        SOLO(a_drain_waits_for_the_events_of_a_destroyed_bridge),
        SOLO(a_wrong_name_fails_submits_with_a_hint),
        SOLO(events_for_a_bridge_that_never_connects_are_all_counted),
        SOLO(a_wrong_type_is_undeliverable_where_it_arrives),
        SOLO(destroying_the_target_ends_its_bridges),
        SOLO(a_sender_learns_that_its_last_events_were_not_taken),
        SOLO(a_receiver_that_stops_after_the_last_event_has_taken_it),
        SOLO(a_sender_survives_a_killed_receiver),
        SOLO(a_forked_child_neither_harms_its_parent_nor_hides_its_death),
        SOLO(many_processes_send_close_and_exit),
    };

    return run_solos_over_transports(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
