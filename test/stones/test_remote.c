/* Changing the stones of another node. */
#include "test/stones/afar.h"

#include <poll.h>
#include <stdio.h>

#define COUNTS "{window: 100, input: sample, output: total, compute: {n: count}}"

static void a_graph_is_built_and_changed_from_afar(void)
{
    cairn_action_spec spec = {CAIRN_FILTER, sample_type(),
                              .source = "param int only = 0; return input.source == only;"};
    world all = {0};
    sink failed = {0};
    cairn_stone *bridge;

    open_world(&all, NULL);
    sink_open(&failed, all.home, "failed");

    cairn_remote *far = open_remote(all.a->contact);

    assert_ok(cairn_remote_create(far, "pick", &spec, 1));
    assert_ok(cairn_remote_define(far, "spare", ALL, all.host));
    assert_ok(cairn_remote_bridge(far, "back", contact_of(all.home), "end"));
    assert_ok(cairn_remote_bridge(far, "errors", contact_of(all.home), "failed"));
    assert_ok(cairn_remote_link(far, "pick", "spare"));
    assert_ok(cairn_remote_link(far, "spare", "back"));
    assert_ok(cairn_remote_link_errors(far, "pick", "errors"));
    assert_ok(cairn_bridge_create(all.home, all.a->contact, "pick", &bridge));
    submit_samples(bridge, 0, 10, 100);
    expect_samples(&all.end, 10);

    assert_ok(cairn_remote_freeze(far, "pick", CAIRN_WAIT));
    assert_ok(try_sample(bridge, 0, 99, 0, CAIRN_WAIT));
    assert_ok(try_sample(bridge, 1, 0, 0, CAIRN_WAIT));
    AWAIT(look_up(far, "pick").queued_events == 2);
    assert_status(cairn_remote_drain(far, "pick", 0.01), CAIRN_TIMED_OUT);
    assert_error_holds("\"pick\" to be thawed");
    assert_ok(cairn_remote_set(far, "pick", "only", "1"));
    assert_ok(cairn_remote_relink(far, "pick", 0, "back", CAIRN_WAIT));
    assert_ok(cairn_remote_destroy(far, "spare"));
    assert_ok(cairn_remote_thaw(far, "pick"));
    assert_ok(cairn_remote_drain(far, "pick", CAIRN_WAIT));
    expect_samples(&all.end, 11);
    assert_string_equal(look_up(far, "spare").kind, "");

    spec.source = "return twice(1) / input.size;";
    assert_ok(cairn_remote_replace(far, "pick", &spec, 1));
    assert_ok(try_sample(bridge, 0, 0, 0, CAIRN_WAIT));
    expect_samples(&failed, 1);
    assert_ok(cairn_remote_link_errors(far, "pick", NULL));
    assert_ok(cairn_remote_redefine(far, "pick", "{split: }", NULL));
    assert_string_equal(look_up(far, "pick").kind, "split");
    assert_ok(cairn_remote_move(far, "pick", all.b->contact, CAIRN_WAIT));
    submit_samples(bridge, 10, 20, 0);
    expect_samples(&all.end, 21);
    assert_string_equal(look_up(far, "pick").kind, "stand-in");
    assert_ok(cairn_remote_move(far, "pick", NULL, CAIRN_WAIT));
    assert_int_equal(look_up(far, "pick").events_in, 23);
    cairn_remote_close(far);
    assert_ok(peer_finish(all.a));
    all.a = NULL;
    close_world(&all, 21);
}

static cairn_status pass(cairn_event *event, cairn_outcome *outcome, void *arg)
{
    (void)event, (void)outcome, (void)arg;
    return CAIRN_OK;
}

static void mistakes_come_back_with_their_reasons(void)
{
    cairn_node *node = open_node(NULL);
    cairn_remote *far = open_remote(contact_of(node));
    cairn_host *host = new_host(true);
    sink end = {0};

    sink_open(&end, node, "end");
    assert_ok(cairn_remote_define(far, "first", ALL, host));
    assert_ok(cairn_remote_link(far, "first", "end"));
    assert_status(cairn_remote_define(far, "first", ALL, host), CAIRN_IN_USE);
    assert_status(cairn_remote_bridge(far, "first", contact_of(node), "end"), CAIRN_IN_USE);
    assert_status(cairn_remote_bridge(far, "out", "nowhere", "end"), CAIRN_INVALID);
    assert_status(cairn_remote_thaw(far, "frist"), CAIRN_NOT_FOUND);
    assert_error_holds("the far node has no stone named \"frist\"; did you mean \"first\"?");
    assert_status(cairn_remote_redefine(far, "first", "{filter: 'return thrice(1);'}", host),
                  CAIRN_INVALID);
    assert_error_holds("first:1:18");
    assert_status(cairn_remote_redefine(far, "end", ALL, host), CAIRN_INVALID);
    assert_status(
        cairn_remote_replace(far, "first", &(cairn_action_spec){CAIRN_FILTER, .function = pass}, 1),
        CAIRN_INVALID);
    assert_error_holds("C function");
    assert_status(cairn_remote_set(far, "first", "p", "1"), CAIRN_NOT_FOUND);
    assert_status(cairn_remote_relink(far, "first", 1, "end", CAIRN_WAIT), CAIRN_NOT_FOUND);
    assert_status(cairn_remote_link(far, "end", "first"), CAIRN_INVALID);
    assert_status(cairn_remote_destroy(far, "end"), CAIRN_DENIED);
    submit_samples(new_bridge(node, node, "first"), 0, 3, 10);
    expect_samples(&end, 3);
    cairn_remote_close(far);
    assert_ok(cairn_node_close(node));
    cairn_host_free(host);
}

static void control_off_allows_only_looking(void)
{
    cairn_node *node = open_node("control=off"), *other = open_node(NULL);
    cairn_remote *far = open_remote(contact_of(node));

    new_split(node, "fan");
    assert_string_equal(look_up(far, "fan").kind, "split");
    assert_ok(cairn_remote_watch(far));
    assert_status(cairn_remote_freeze(far, "fan", CAIRN_WAIT), CAIRN_DENIED);
    assert_error_holds("control=off");
    assert_status(cairn_remote_define(far, "new", "{split: }", NULL), CAIRN_DENIED);
    assert_status(
        cairn_stone_move(define(other, NULL, "{split: }", NULL), contact_of(node), CAIRN_WAIT),
        CAIRN_DENIED);
    cairn_remote_close(far);
    assert_ok(cairn_node_close(other));
    assert_ok(cairn_node_close(node));
}

static void a_wrong_key_changes_nothing(void)
{
    cairn_node *node = open_node(NULL);
    cairn_stone *fan = new_split(node, "fan");
    char contact[1024];
    int last = snprintf(contact, sizeof contact, "%s", contact_of(node)) - 1;

    contact[last] = contact[last] == '0' ? '1' : '0';

    cairn_remote *far = open_remote(contact);

    assert_status(cairn_remote_freeze(far, "fan", CAIRN_WAIT), CAIRN_DENIED);
    assert_status(cairn_remote_watch(far), CAIRN_DENIED);
    assert_false(inspect(fan).frozen);
    cairn_remote_close(far);
    assert_ok(cairn_node_close(node));
}

typedef struct errand {
    const char *contact;
    cairn_host *host;
    cairn_status status;
    atomic_bool done;
} errand;

static void *flush_and_redefine(void *arg)
{
    errand *self = arg;
    cairn_remote *far = open_remote(self->contact);

    assert_ok(cairn_remote_flush(far, "flushed", CAIRN_WAIT));
    assert_ok(cairn_remote_redefine(far, "redefined", ALL, self->host));
    cairn_remote_close(far);
    self->done = true;
    return NULL;
}

static _Thread_local bool polls;

static void count_here(cairn_event *event, void *count)
{
    assert_true(polls);
    assert_int_equal(*(const uint64_t *)cairn_event_record(event), 7);
    ++*(atomic_size_t *)count;
}

static void a_manual_node_acts_only_on_the_thread_that_polls(void)
{
    cairn_node *node = open_node("progress=manual");
    errand task = {contact_of(node), .host = new_host(false)};
    atomic_size_t count = 0;
    cairn_stone *end;
    pthread_t thread;

    polls = true;
    assert_ok(cairn_node_set_host(node, task.host));
    assert_ok(cairn_terminal_create(node, NULL, NULL, count_here, &count, &end));
    submit_samples(define(node, "flushed", COUNTS, end), 0, 7, 0);
    submit_samples(define(node, "redefined", COUNTS, end), 0, 7, 0);
    assert_int_equal(pthread_create(&thread, NULL, flush_and_redefine, &task), 0);
    assert_ok(cairn_node_poll(node));
    while (!task.done || count < 2) {
        if (poll(&(struct pollfd){cairn_node_fd(node), POLLIN, 0}, 1, 5) > 0)
            assert_ok(cairn_node_poll(node));
    }
    pthread_join(thread, NULL);
    assert_ok(cairn_node_close(node));
    assert_int_equal(count, 2);
    cairn_host_free(task.host);
}

static void *drain_for_ever(void *arg)
{
    errand *self = arg;
    cairn_remote *far = open_remote(self->contact);

    self->status = cairn_remote_drain(far, "cold", CAIRN_WAIT);
    assert_error_holds("closing");
    assert_status(cairn_remote_thaw(far, "cold"), CAIRN_PEER_LOST);
    cairn_remote_close(far);
    return NULL;
}

static void closing_ends_a_request_that_waits(void)
{
    cairn_node *node = open_node("patience=1ms");
    errand task = {.contact = contact_of(node)};
    sink end = {0};
    cairn_stone *cold = define(node, "cold", "{filter: 'return 1;'}", sink_open(&end, node, NULL));
    pthread_t thread;

    assert_ok(cairn_stone_freeze(cold, CAIRN_WAIT));
    submit_samples(cold, 0, 3, 0);
    assert_int_equal(pthread_create(&thread, NULL, drain_for_ever, &task), 0);
    await_said("to be thawed");
    assert_ok(cairn_node_close(node));
    pthread_join(thread, NULL);
    assert_status(task.status, CAIRN_PEER_LOST);
    assert_int_equal(end.count, 3);
}

static void a_late_answer_is_not_taken_for_the_next(void)
{
    peer *slow = peer_start(NULL);
    cairn_remote *far = open_remote(slow->contact);
    cairn_report *report;

    assert_ok(cairn_remote_define(far, "fan", "{split: }", NULL));
    job_stop(slow->process, 0);
    assert_status(cairn_report_remote(far, &report, 0.01), CAIRN_TIMED_OUT);
    job_continue(slow->process, 0);
    assert_status(cairn_remote_thaw(far, "none"), CAIRN_NOT_FOUND);
    job_kill(slow->process, 0);
    assert_status(cairn_remote_thaw(far, "fan"), CAIRN_PEER_LOST);
    cairn_remote_close(far);
}

int main(int argc, char **argv)
{
    const solo tests[] = {SOLO(a_graph_is_built_and_changed_from_afar),
                          SOLO(mistakes_come_back_with_their_reasons),
                          SOLO(control_off_allows_only_looking),
                          SOLO(a_wrong_key_changes_nothing),
                          SOLO(a_manual_node_acts_only_on_the_thread_that_polls),
                          SOLO(closing_ends_a_request_that_waits),
                          SOLO(a_late_answer_is_not_taken_for_the_next)};

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
