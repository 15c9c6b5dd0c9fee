/* Bridges, connections and remote calls between processes. */
#include "test/evpath/support.h"

#include <revpath.h>

#include <unistd.h>

enum {
    FLOOD = 150,
    LARGE = 10000 /* values; a flood of those is several windows */
};

static tally seen;

static void run_both(void (*first)(CManager), void (*second)(CManager))
{
    job *one = start_with_manager(first), *other = start_with_manager(second);

    job_finish(one);
    job_finish(other);
}

static void receive_late(CManager cm)
{
    new_sink(cm, &seen);
    publish_contact(cm, "receiver");
    await_cue("sent");
    usleep(20000);
    submit_samples(cm, EVcreate_split_action(cm, NULL), 0, 1000, 0);
    assert_int_equal(seen.count, 0);
    SERVE_UNTIL(cm, seen.count == 3);
    assert_true(!seen.unordered && pthread_equal(seen.thread, pthread_self()));
}

static void send_three(CManager cm)
{
    submit_samples(cm, bridge_to(cm, "receiver", 0), 0, 3, LARGE);
    cue("sent");
}

static void handlers_wait_for_the_program_to_serve(SCENE_STATE)
{
    run_both(receive_late, send_three);
    assert_said("", 0);
}

static void receive_on_thread(CManager cm)
{
    new_sink(cm, &seen);
    assert_true(CMfork_comm_thread(cm));
    publish_contact(cm, "receiver");
    SERVE_UNTIL(cm, seen.count == FLOOD);
    assert_false(seen.unordered || pthread_equal(seen.thread, pthread_self()));
}

/* It exits with its manager open. */
static void send_and_exit(const cairn_group *group, const void *arg)
{
    CManager cm = CManager_create();

    (void)group, (void)arg;
    submit_samples(cm, EVcreate_split_action(cm, (EVstone[]){bridge_to(cm, "receiver", 0), -1}), 0,
                   FLOOD, LARGE);
}

static void the_network_thread_gets_all_from_a_sender_that_exits(SCENE_STATE)
{
    job *receiver = start_with_manager(receive_on_thread);

    job_run(1, send_and_exit, NULL);
    job_finish(receiver);
}

static int burst(CManager cm, void *event, void *split, attr_list attrs)
{
    (void)event, (void)attrs;
    submit_samples(cm, *(EVstone *)split, 0, FLOOD, LARGE);
    return 0;
}

static EVstone new_burster(CManager cm)
{
    static EVstone split;

    split = EVcreate_split_action(cm, (EVstone[]){bridge_to(cm, "receiver", 0), -1});
    return EVcreate_terminal_action(cm, sample_format, burst, &split);
}

static void receive_and_cue(CManager cm)
{
    receive_on_thread(cm);
    cue("received");
}

static void burst_and_compute(CManager cm)
{
    submit_samples(cm, new_burster(cm), 0, 1, 0);
    await_cue("received");
}

static void burst_on_the_network_and_close(CManager cm)
{
    submit_samples(cm, EVcreate_thread_bridge_action(cm, cm, new_burster(cm)), 0, 1, 0);
    CMpoll_network(cm);
}

static void a_handlers_burst_leaves_within_the_submit(SCENE_STATE)
{
    run_both(receive_and_cue, burst_and_compute);
}

static void a_handlers_burst_leaves_before_closing(SCENE_STATE)
{
    run_both(receive_on_thread, burst_on_the_network_and_close);
}

static void on_brief(CManager cm, CMConnection conn, void *message, void *data, attr_list attrs)
{
    (void)conn;
    count_brief(cm, message, data, attrs);
}

static void receive_by_three_ways(CManager cm)
{
    new_sink(cm, &seen);
    new_sink(cm, &seen);
    CMregister_handler(CMregister_format(cm, total_format), on_brief, &seen);
    publish_contact(cm, "receiver");
    await_cue("sent");
    SERVE_UNTIL(cm, seen.count == 3000);
    assert_false(seen.unordered);
}

static void send_by_three_ways(CManager cm)
{
    CMConnection conn = connect_to(cm, "receiver");
    CMFormat format = CMregister_format(cm, total_format);
    EVstone ways[] = {bridge_to(cm, "receiver", 0),
                      EVcreate_split_action(cm, (EVstone[]){bridge_to(cm, "receiver", 1), -1})};

    for (int i = 0; i < 3000; i++) {
        if (i % 7 == 6)
            assert_true(CMwrite(conn, format, &(brief){i}));
        else
            submit_samples(cm, ways[i % 3 == 0], i, i + 1, 1);
    }
    cue("sent");
}

static void order_is_kept_across_stones_and_messages(SCENE_STATE)
{
    run_both(receive_by_three_ways, send_by_three_ways);
}

static sample *kept;

static int scale(CManager cm, void *event, void *data, attr_list attrs)
{
    sample *got = event;

    (void)cm, (void)data, (void)attrs;
    assert_true(got->values[got->count - 1] == got->number + got->count - 1);
    got->number += 100;
    for (int i = 0; i < got->count; i++)
        got->values[i] += 100;
    return 1;
}

static void scale_and_keep(CManager cm, CMConnection conn, void *message, void *data,
                           attr_list attrs)
{
    (void)conn;
    scale(cm, message, data, attrs);
    kept = CMtake_buffer(cm, message);
}

/* Stone 1 writes to each event, and passes it on to stone 0. */
static void scale_events(CManager cm, const char *name)
{
    EVstone sink = new_sink(cm, &seen);

    EVassoc_filter_action(cm, EValloc_stone(cm), sample_format, scale, sink, NULL);
    CMregister_handler(CMregister_format(cm, sample_format), scale_and_keep, NULL);
    publish_contact(cm, name);
    SERVE_UNTIL(cm, seen.count == 3);
    assert_numbers(seen, 100, 101, 102);
}

static void scale_left(CManager cm)
{
    scale_events(cm, "left");
    assert_true(kept && kept->number == 107 && kept->values[0] == 100);
    CMreturn_buffer(cm, kept);
}

static void scale_right(CManager cm)
{
    scale_events(cm, "right");
}

static void send_to_both(CManager cm)
{
    static double values[LARGE] = {[LARGE - 1] = 7 + LARGE - 1};
    EVstone ways[] = {bridge_to(cm, "left", 1), bridge_to(cm, "right", 1), -1};

    assert_true(CMwrite(connect_to(cm, "left"), CMregister_format(cm, sample_format),
                        &(sample){7, LARGE, "label", values}));
    submit_samples(cm, EVcreate_split_action(cm, ways), 0, 3, LARGE);
}

static void handlers_write_to_large_arrays_of_their_own(SCENE_STATE)
{
    job *sender = start_with_manager(send_to_both);

    run_both(scale_left, scale_right);
    job_finish(sender);
}

static void flood(CManager cm, const char *own, const char *other)
{
    new_sink(cm, &seen);
    publish_contact(cm, own);
    submit_samples(cm, bridge_to(cm, other, 0), 0, FLOOD, LARGE);
    SERVE_UNTIL(cm, seen.count == FLOOD);
    assert_false(seen.unordered);
}

static void flood_right(CManager cm)
{
    flood(cm, "left", "right");
}

static void flood_left(CManager cm)
{
    flood(cm, "right", "left");
}

static void two_without_threads_flood_each_other(SCENE_STATE)
{
    run_both(flood_right, flood_left);
}

static void receive_some(CManager cm)
{
    new_sink(cm, &seen);
    publish_contact(cm, "receiver");
    SERVE_UNTIL(cm, seen.count >= 10);
    cue("receiving");
    pause();
}

static void note_closed_stone(CManager cm, CMConnection conn, int stone, void *closed)
{
    (void)cm;
    assert_non_null(CMConnection_get_attrs(conn));
    *(int *)closed = stone;
}

static void send_until_closed(CManager cm)
{
    EVstone bridge = bridge_to(cm, "receiver", 0);
    EVstone split = EVcreate_split_action(cm, (EVstone[]){bridge, new_sink(cm, &seen), -1});
    int closed = -1;

    EVregister_close_handler(cm, note_closed_stone, &closed);
    while (closed < 0) {
        submit_samples(cm, split, seen.count, seen.count + 1, LARGE);
        CMpoll_network(cm);
    }
    assert_int_equal(closed, bridge);

    int before = seen.count;

    submit_samples(cm, split, before, before + FLOOD, LARGE);
    assert_true(seen.count == before + FLOOD && !seen.unordered);
    assert_null(connect_to(cm, "receiver"));
}

static void a_sender_outlives_a_receiver_that_is_killed(SCENE_STATE)
{
    job *receiver = start_with_manager(receive_some),
        *sender = start_with_manager(send_until_closed);

    await_cue("receiving");
    job_kill(receiver, EVERY_RANK);
    job_finish(sender);
    job_finish(receiver);
    assert_said("events are undeliverable at stone 0", 1);
}

static int condition;
static CMFormat totals;

static void on_total(CManager cm, CMConnection conn, void *message, void *data, attr_list attrs)
{
    (void)conn, (void)data;
    count_brief(cm, message, &seen, attrs);
    CMCondition_signal(cm, condition);
}

/* It waits for a later message of the same connection. */
static void on_question(CManager cm, CMConnection conn, void *message, void *data, attr_list attrs)
{
    (void)data;
    condition = CMCondition_get(cm, conn);
    assert_true(CMwrite_attr(conn, totals, message, attrs));
    assert_int_equal(CMCondition_wait(cm, condition), 1);
    cue("answered");
    assert_int_equal(CMCondition_wait(cm, CMCondition_get(cm, conn)), 0);
    assert_false(CMwrite(conn, totals, message));
    seen.count = -1;
}

static void answer(CManager cm)
{
    CMregister_handler(totals = CMregister_format(cm, total_format), on_total, NULL);
    CMregister_handler(CMregister_format(cm, brief_format), on_question, NULL);
    publish_contact(cm, "server");
    SERVE_UNTIL(cm, seen.count == -1);
    assert_int_equal(seen.last, 6);
}

static void note_closed(CManager cm, CMConnection conn, void *closed)
{
    (void)cm, (void)conn;
    ++*(int *)closed;
}

static void ask(CManager cm)
{
    CMConnection conn = connect_to(cm, "server");
    attr_list attrs = create_attr_list();
    int closed = 0;

    assert_ptr_equal(connect_to(cm, "server"), conn);
    CMconn_register_close_handler(conn, note_closed, &closed);
    CMregister_handler(totals = CMregister_format(cm, total_format), on_total, NULL);
    assert_ptr_equal(CMlookup_format(cm, total_format), totals);
    condition = CMCondition_get(cm, conn);
    set_int_attr(attrs, attr_atom_from_string("hops"), 2);
    assert_true(
        CMwrite_attr(conn, CMregister_format(cm, sample_format), &(sample){.number = 5}, attrs));
    assert_int_equal(CMCondition_wait(cm, condition), 1);
    assert_true(seen.last == 5 && seen.hops == 2);
    assert_false(CMConnection_write_would_block(conn));
    assert_true(CMwrite(conn, totals, &(brief){6}));
    await_cue("answered");
    CMConnection_close(conn);
    assert_int_equal(closed, 0);
    CMConnection_close(conn);
    assert_int_equal(closed, 1);
    free_attr_list(attrs);
}

static void a_message_handler_converses_until_its_connection_closes(SCENE_STATE)
{
    run_both(answer, ask);
}

int exported_handler(CManager cm, void *event, void *data, attr_list attrs);

int exported_handler(CManager cm, void *event, void *data, attr_list attrs)
{
    (void)cm, (void)data, (void)attrs;
    return ((brief *)event)->number != 2;
}

static void obey(CManager cm)
{
    publish_contact(cm, "server");
    SERVE_UNTIL(cm, cue_count("finished"));
}

static void command(CManager cm)
{
    CMConnection conn = connect_to(cm, "server");
    char *spec = create_transform_action_spec(
        NULL, total_format,
        "static int n; output.number = n; set_int_attr(stone_attrs, \"n\", n); return n++ < 4;");

    assert_true(CMlisten(cm));

    attr_list contact = CMget_contact_list(cm), attrs = NULL;
    EVstone home = REVcreate_bridge_action(conn, contact, new_sink(cm, &seen));
    EVstone filter = REValloc_stone(conn),
            held = REVcreate_split_action(conn, (EVstone[]){filter, -1});
    int made = 0;

    assert_int_equal(REVassoc_filter_action(conn, filter, total_format, "exported_handler", home),
                     0);
    assert_int_equal(REVfreeze_stone(conn, held), 1);

    EVstone source = REVcreate_auto_stone(conn, 0, 100, spec, held);

    for (; made < 4; free_attr_list(attrs))
        get_int_attr(attrs = REVextract_attr_list(conn, source), attr_atom_from_string("n"), &made);
    assert_int_equal(REVdestroy_stone(conn, source), 1);
    assert_int_equal(REVtransfer_events(conn, held, filter), 4);
    SERVE_UNTIL(cm, seen.count == 3);
    assert_numbers(seen, 0, 1, 3);
    assert_int_equal(REVfreeze_stone(conn, source), -1);
    assert_int_equal(REVcreate_terminal_action(conn, total_format, "0x1234"), -1);
    assert_int_equal(REVcreate_stone_action(conn, "no spec"), -1);
    cue("finished");
    SERVE_UNTIL(cm, REValloc_stone(conn) == -1);
    free_attr_list(contact);
    free(spec);
}

static void stones_are_built_from_afar(SCENE_STATE)
{
    run_both(obey, command);
    assert_said("its connection has closed", 1);
}

static void refuse(CManager cm)
{
    setenv("CAIRN_CONTROL", "off", 1);
    obey(cm);
}

static void be_refused(CManager cm)
{
    attr_list wishes = create_attr_list();

    assert_int_equal(REValloc_stone(connect_to(cm, "server")), -1);
    assert_said("CAIRN_CONTROL=off", 1);
    set_string_attr(wishes, attr_atom_from_string("CM_TRANSPORT"), strdup("udp"));
    assert_false(CMlisten_specific(cm, wishes));
    assert_null(CMget_contact_list(cm));
    assert_int_equal(EVcreate_bridge_action(cm, wishes, 0), -1);
    assert_said("they lack the key", 1);
    submit_samples(cm, bridge_to(cm, "server", 77), 0, 2, 0);
    assert_true(said("no stone named \"77\"") > 0);
    free_attr_list(wishes);
    cue("finished");
}

static void what_cannot_be_reached_or_changed_says_so(SCENE_STATE)
{
    run_both(refuse, be_refused);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(handlers_wait_for_the_program_to_serve),
        SCENES_OVER_BOTH(the_network_thread_gets_all_from_a_sender_that_exits),
        SCENES_OVER_BOTH(a_handlers_burst_leaves_within_the_submit),
        SCENE(a_handlers_burst_leaves_before_closing),
        SCENES_OVER_BOTH(order_is_kept_across_stones_and_messages),
        SCENES_OVER_BOTH(handlers_write_to_large_arrays_of_their_own),
        SCENES_OVER_BOTH(two_without_threads_flood_each_other),
        SCENES_OVER_BOTH(a_sender_outlives_a_receiver_that_is_killed),
        SCENES_OVER_BOTH(a_message_handler_converses_until_its_connection_closes),
        SCENE(stones_are_built_from_afar),
        SCENE(what_cannot_be_reached_or_changed_says_so),
    };

    return RUN_SCENES(tests, argc, argv);
}
