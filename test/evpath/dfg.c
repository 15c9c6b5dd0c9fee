/* Graphs that a master deploys. In each, the master's own client "end" has the sink. */
#include "test/evpath/support.h"

#include <ev_dfg.h>

static char count_hop[] =
    "set_int_attr(event_attrs, \"hops\", attr_ivalue(event_attrs, \"hops\") + 1);"
    "set_int_attr(stone_attrs, \"last\", input.number);"
    "if (input.number == 2) EVdfg_trigger_reconfiguration();";

static tally seen;
static EVsource source;
static EVdfg_stone first, middle, last;
static int repairs;

static EVclient join(CManager cm, char *name)
{
    char *contact = contact_text("master");

    source = EVcreate_submit_handle(cm, DFG_SOURCE, sample_format);

    EVclient client =
        EVclient_assoc(cm, name, contact, EVclient_register_source("samples", source), NULL);

    /* The client keeps it. */
    EVfree_source(source);
    free(contact);
    return client;
}

static EVdfg_stone new_hop(EVdfg dfg, char *name)
{
    char *spec = create_filter_action_spec(sample_format, count_hop);
    EVdfg_stone stone = EVdfg_create_stone(dfg, spec);

    assert_true(EVdfg_assign_node(stone, name));
    free(spec);
    return stone;
}

static void lay_out(EVmaster master, char *sink)
{
    EVdfg dfg = EVdfg_create(master);

    first = EVdfg_create_source_stone(dfg, "samples");
    middle = new_hop(dfg, "middle");
    last = EVdfg_create_sink_stone(dfg, sink);
    assert_true(EVdfg_assign_node(first, "start") && EVdfg_assign_node(last, "end"));
    EVdfg_link_dest(first, middle);
    EVdfg_link_port(middle, 0, last);
    EVdfg_realize(dfg);
}

static EVclient lead(CManager cm, EVmaster master)
{
    EVclient client = EVclient_assoc_local(
        cm, "end", master, NULL,
        EVclient_register_sink_handler(cm, "sink", sample_format, count_sample, &seen));

    publish_contact(cm, "master");
    return client;
}

static EVmaster new_master(CManager cm, char *sink)
{
    EVmaster master = EVmaster_create(cm);

    EVmaster_register_node_list(master, (char *[]){"start", "middle", "end", NULL});
    lay_out(master, sink);
    return master;
}

static void finish(EVclient client, int result)
{
    EVclient_ready_for_shutdown(client);
    assert_int_equal(EVclient_wait_for_shutdown(client), result);
    assert_true(EVclient_test_for_shutdown(client));
}

/* It sends three, and goes on after the cue until the graph shuts down. */
static void be_start(CManager cm)
{
    EVclient client = join(cm, "start");

    assert_false(EVclient_source_active(source));
    assert_true(EVclient_ready_wait(client) && EVclient_source_active(source));
    assert_int_equal(EVclient_active_sink_count(client), 0);
    EVclient_ready_for_shutdown(client);
    for (int i = 0; !EVclient_test_for_shutdown(client); CMusleep(cm, 1000)) {
        if (i < 3 || cue_count("go on"))
            submit_sample(source, i++, 2, NULL);
    }
    assert_int_equal(EVclient_wait_for_shutdown(client), 4);
}

static void be_middle(CManager cm)
{
    finish(join(cm, "middle"), 4);
}

static void run_three(void (*master)(CManager), bool kills_middle)
{
    job *jobs[] = {start_with_manager(master), start_with_manager(be_start),
                   start_with_manager(be_middle)};

    if (kills_middle) {
        await_cue("flowing");
        job_kill(jobs[2], EVERY_RANK);
    }
    for (int i = 0; i < 3; i++)
        job_finish(jobs[i]);
}

static void on_join(EVmaster master, char *name, void *sources, void *sinks)
{
    static int joined;

    (void)sources, (void)sinks;
    assert_true(EVmaster_assign_canonical_name(master, name, name));
    if (++joined == 3)
        lay_out(master, "sink");
}

static void add_hop(EVdfg dfg)
{
    attr_list attrs = EVdfg_get_attr_list(middle);
    EVdfg_stone added = new_hop(dfg, "end");
    int number;

    assert_true(get_int_attr(attrs, attr_atom_from_string("last"), &number) && number == 2);
    assert_true(EVdfg_unlink_dest(middle, last) && !EVdfg_unlink_port(middle, 0));
    EVdfg_link_dest(middle, added);
    EVdfg_link_dest(added, last);
    EVdfg_realize(dfg);
    free_attr_list(attrs);
}

static void reconfigure(CManager cm)
{
    EVmaster master = EVmaster_create(cm);

    EVmaster_node_join_handler(master, on_join);
    EVmaster_node_reconfig_handler(master, add_hop);

    EVclient client = lead(cm, master);

    assert_true(EVclient_ready_wait(client));
    assert_int_equal(EVclient_active_sink_count(client), 1);
    SERVE_UNTIL(cm, seen.count == 3);
    assert_int_equal(seen.hops, 1);
    cue("go on");
    SERVE_UNTIL(cm, seen.hops == 2);
    SERVE_UNTIL(cm, seen.count == seen.last + 1);
    assert_int_equal(EVclient_shutdown(client, 4), 4);
}

static void a_snippet_has_the_graph_changed_while_events_flow(SCENE_STATE)
{
    run_three(reconfigure, false);
}

static void bypass(EVdfg dfg, char *name, int stone)
{
    assert_string_equal(name, "middle");
    assert_int_not_equal(stone, -1);
    EVdfg_link_dest(first, last);
    EVdfg_realize(dfg);
    repairs++;
    cue("go on");
}

static void repair(CManager cm)
{
    EVmaster master = new_master(cm, "sink");

    EVmaster_node_fail_handler(master, bypass);

    EVclient client = lead(cm, master);

    SERVE_UNTIL(cm, seen.count == 3);
    cue("flowing");
    SERVE_UNTIL(cm, seen.count >= 10);
    assert_true(repairs == 1 && seen.hops == -1);
    assert_int_equal(EVclient_force_shutdown(client, 4), 4);
}

static void the_graph_is_repaired_when_a_client_is_killed(SCENE_STATE)
{
    run_three(repair, true);
    assert_said("the master has lost the client \"middle\"", 1);
}

static void fail_as(CManager cm, char *name)
{
    EVclient client = join(cm, name);

    assert_false(EVclient_ready_wait(client));
    assert_int_equal(EVclient_wait_for_shutdown(client), DFG_STATUS_FAILURE);
}

static void fail_as_start(CManager cm)
{
    fail_as(cm, "start");
}

static void fail_as_middle(CManager cm)
{
    fail_as(cm, "middle");
}

static void fail_as_stranger(CManager cm)
{
    fail_as(cm, "stranger");
}

static void lead_wrongly(CManager cm)
{
    EVclient client = lead(cm, new_master(cm, "snik"));

    assert_false(EVdfg_assign_node(first, "nobody"));
    assert_false(EVclient_ready_wait(client));
}

static void mistakes_fail_every_client(SCENE_STATE)
{
    job *master = start_with_manager(lead_wrongly);

    job_finish(start_with_manager(fail_as_stranger));
    assert_said("no place for a client \"stranger\"", 1);

    job *start = start_with_manager(fail_as_start);

    job_finish(start_with_manager(fail_as_middle));
    job_finish(start);
    job_finish(master);
    assert_said("needs a sink \"snik\"", 1);
}

static void lead_until_killed(CManager cm)
{
    lead(cm, new_master(cm, "sink"));
    SERVE_UNTIL(cm, CMget_indexed_conn(cm, 1));
    cue("joined");
    CMrun_network(cm);
}

static void clients_hear_that_their_master_has_died(SCENE_STATE)
{
    job *master = start_with_manager(lead_until_killed), *start = start_with_manager(fail_as_start);

    await_cue("joined");
    job_kill(master, EVERY_RANK);
    job_finish(start);
    job_finish(master);
    assert_said("its master has gone", 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_snippet_has_the_graph_changed_while_events_flow),
        SCENES_OVER_BOTH(the_graph_is_repaired_when_a_client_is_killed),
        SCENE(mistakes_fail_every_client),
        SCENE(clients_hear_that_their_master_has_died),
    };

    return RUN_SCENES(tests, argc, argv);
}
