/* `cairn run`. */
#include "test/tools/jobs.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ONE_NODE                                                                                   \
    "types: struct item { int n; };\n"                                                             \
    "stones:\n"                                                                                    \
    "  in: {read_json: '-', output: item}\n"                                                       \
    "  pick: {filter: 'return 12 / input.n > 0;'}\n"                                               \
    "  out: {write_json: '-'}\n"                                                                   \
    "links: [in -> pick -> out]\n"

static pid_t pid_of(const char *node)
{
    pid_t pid = (pid_t)node_now(node).pid;

    assert_true(pid > 1);
    return pid;
}

static void await_output(job *j, int first, int last)
{
    char line[32];

    feed(j, first, last);
    snprintf(line, sizeof line, "%d}\n", last);
    AWAIT(has_text(OUTPUT, line));
}

static void finish_chain(job *j, int status, int last)
{
    end_input(j);
    finish(j, status);
    assert_numbers(OUTPUT, 1, last, 1);
    assert_int_equal(access(CHAIN ".run", F_OK), -1);
}

static void one_node_runs_in_the_process_itself(void **state UNUSED)
{
    WRITE(CHAIN, ONE_NODE);
    job *j = START("run", CHAIN);

    AWAIT(is_running("main"));
    assert_int_equal(pid_of("main"), j->pid);
    feed(j, 1, 20);
    end_input(j);
    finish(j, 0);
    assert_numbers(j->out, 1, 12, 1);
    assert_string_equal(text_in(j->err), "");
}

static void a_lost_event_is_a_failure_that_names_its_node(void **state UNUSED)
{
    WRITE(CHAIN, ONE_NODE);
    job *j = START("run", CHAIN);

    feed(j, 0, 3);
    end_input(j);
    finish(j, 1);
    assert_numbers(j->out, 1, 3, 1);
    assert_contains(text_in(j->err), "cairn: node main: ");
    assert_contains(text_in(j->err), "zero");
}

static void each_node_has_a_process_and_a_spare_ends_with_them(void **state UNUSED)
{
    write_chain("spare, c, b, a");
    job *j = START("run", CHAIN);

    feed(j, 1, 2000);
    finish_chain(j, 0, 2000);
    assert_string_equal(text_in(j->err), "");
}

static void ctrl_c_counts_once_and_drains(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    CAIRN(0, "deploy", CHAIN, "--freeze", "pick");
    feed(j, 1, 500);
    AWAIT(stone_now("in").events_out == 500);
    kill(-j->pid, SIGINT);
    AWAIT(has_text(j->err, "draining"));
    finish(j, 0);
    assert_numbers(OUTPUT, 1, 500, 1);
    assert_string_equal(text_in(j->err), "cairn: draining; interrupt again to quit at once\n");
}

static void a_signal_to_one_child_drains_too(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    feed_filter(j, 1, 5);
    kill(pid_of("b"), SIGTERM);
    finish(j, 0);
    assert_numbers(OUTPUT, 1, 5, 1);
}

static void a_second_signal_quits_and_leaves_no_child(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);
    pid_t group = j->pid;

    kill(pid_of("c"), SIGSTOP);
    kill(j->pid, SIGTERM);
    AWAIT(has_text(j->err, "draining"));
    kill(j->pid, SIGTERM);
    finish(j, 1);
    assert_contains(text_in(j->err), "quit without draining");
    assert_int_equal(kill(-group, 0), -1);
}

static void children_of_a_killed_parent_say_so_and_quit(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);
    pid_t children[] = {pid_of("a"), pid_of("b"), pid_of("c")};

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    kill(j->pid, SIGKILL);
    finish(j, -SIGKILL);
    for (size_t i = 0; i < 3; i++)
        AWAIT(waitpid(children[i], NULL, WNOHANG) == children[i]);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    assert_contains(text_in(j->err), "node b: the \"cairn run\" that started it has died");
}

static void a_dead_node_is_named_and_running_again_replaces_it(void **state UNUSED)
{
    write_chain("a, b, c");
    assert_int_equal(rename(CHAIN, "it's.yaml"), 0);
    job *j = await_nodes(START("run", "it's.yaml", "--name", CHAIN), "abc");

    CAIRN(1, "run", CHAIN);
    assert_contains(err, "has no node to start");
    CAIRN(1, "run", CHAIN, "--node", "b");
    assert_contains(err, "node b is running already");

    await_output(j, 1, 10);
    kill(pid_of("b"), SIGKILL);
    AWAIT(has_text(j->err, "node b was killed by signal 9 (Killed); to replace it: "
                           "cairn run 'it'\\''s.yaml' --node b --name chain.yaml\n"));
    WRITE("it's.yaml", "{half edited");

    job *again = await_nodes(START("run", "it's.yaml", "--name", CHAIN), "b");

    assert_int_equal(pid_of("b"), again->pid);
    feed(j, 11, 20);
    end_input(j);
    finish(again, 0);
    finish_chain(j, 1, 20);
}

static void a_dead_node_is_restarted_as_often_as_asked(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN, "--restart", "1");
    pid_t first = pid_of("c");

    await_output(j, 1, 10);
    kill(first, SIGKILL);
    AWAIT(has_text(j->err, "node c was killed by signal 9 (Killed); starting it again (1 of 1)"));
    AWAIT(is_running("c") && pid_of("c") != first);
    await_output(j, 11, 20);
    kill(pid_of("c"), SIGKILL);
    AWAIT(has_text(j->err, "to replace it: cairn run chain.yaml --node c\n"));
    kill(j->pid, SIGINT);
    finish(j, 1);
    assert_numbers(OUTPUT, 1, 20, 1);
}

static void an_only_node_is_restarted_into_the_same_run(void **state UNUSED)
{
    WRITE(CHAIN, "types: struct item { int n; };\n"
                 "stones: {in: {read_json: '-', output: item}, out: {write_json: " OUTPUT "}}\n"
                 "links: [in -> out]\n");
    job *j = START("run", CHAIN, "--restart", "1");

    await_output(j, 1, 5);
    kill(pid_of("main"), SIGKILL);
    AWAIT(has_text(j->err, "starting it again"));
    feed(j, 6, 10);
    finish_chain(j, 1, 10);
}

static void a_broken_sink_ends_the_run_whenever_the_others_join(void **state UNUSED)
{
    write_chain("c, b, a");
    assert_int_equal(symlink("no/such/place", OUTPUT), 0);
    job *j = START("run", CHAIN);

    finish(j, 1);
    assert_contains(text_in(j->err), "cairn: node c: ");
    assert_contains(text_in(j->err), OUTPUT);
}

static void a_node_that_cannot_begin_ends_the_run(void **state UNUSED)
{
    WRITE(CHAIN, "nodes: {a: , b: interface=nosuch0}\n"
                 "stones: {tick: {timer: 1h}, out: {write_json: '-', node: b}}\n"
                 "links: [tick -> out]\n");
    CAIRN(1, "run", CHAIN);
    assert_contains(err, "cairn: node b: ");
    assert_contains(err, "nosuch0");
}

static void a_programs_node_is_left_to_it(void **state UNUSED)
{
    cairn_overlay *overlay;
    const cairn_type *type;
    cairn_stone *source;

    WRITE(CHAIN, "types: struct item { int n; };\n"
                 "nodes: [mine, c]\n"
                 "stones: {in: {source: item}, out: {write_json: " OUTPUT ", node: c}}\n"
                 "links: [in -> out]\n");
    CAIRN(1, "run", CHAIN, "--node", "mine");
    assert_contains(err, "that program must run it");

    job *j = await_nodes(START("run", CHAIN), "c");

    assert_ok(cairn_overlay_join(CHAIN, "mine", NULL, &overlay));
    assert_ok(cairn_overlay_source(overlay, "in", &source, &type));
    assert_ok(cairn_submit(source, type, &(int){1}, 30));
    assert_ok(cairn_overlay_leave(overlay));
    finish_chain(j, 0, 1);
    assert_string_equal(text_in(j->err), "cairn: leaving node mine to a program\n");
}

/* `variables` has pairs of a name and a value, and then NULL. */
static job *start_with(const char **variables)
{
    for (size_t i = 0; variables[i]; i += 2)
        setenv(variables[i], variables[i + 1], 1);

    job *j = START("run", CHAIN);

    for (size_t i = 0; variables[i]; i += 2)
        unsetenv(variables[i]);
    return j;
}

#define START_WITH(...) start_with((const char *[]){__VA_ARGS__, NULL})

static void ranks_share_the_nodes_and_the_first_reads_stdin(void **state UNUSED)
{
    write_chain("b, c, a");
    finish(START_WITH("PMI_RANK", "3", "PMI_SIZE", "4"), 0);
    finish(START_WITH("PMIX_RANK", "1"), 0);

    job *second = START_WITH("SLURM_PROCID", "1", "SLURM_STEP_NUM_TASKS", "2");
    job *first = START_WITH("OMPI_COMM_WORLD_RANK", "4", "OMPI_COMM_WORLD_SIZE", "6",
                            "OMPI_APP_CTX_NUM_PROCS", "4 2");

    await_nodes(first, "abc");
    assert_int_equal(pid_of("b"), second->pid);
    feed(first, 1, 10);
    finish_chain(first, 0, 10);
    finish(second, 0);
}

static void a_batch_script_is_no_rank(void **state UNUSED)
{
    write_chain("a, b, c");
    job *j = START_WITH("SLURM_PROCID", "0", "SLURM_NTASKS", "8");

    feed(j, 1, 10);
    finish_chain(j, 0, 10);
}

static void mistakes_start_nothing(void **state UNUSED)
{
    CAIRN(2, "run");
    CAIRN(2, "run", CHAIN, "more");
    CAIRN(2, "run", CHAIN, "--restart", "-1");
    CAIRN(1, "run", CHAIN);
    assert_contains(err, CHAIN);

    write_chain("a, c");
    CAIRN(1, "run", CHAIN);
    assert_contains(err, CHAIN ":5:");

    write_chain("a, b, c");
    CAIRN(1, "run", CHAIN, "--node", "a", "--node", "d");
    assert_contains(err, "has no node \"d\"; it has a, b, c");
    assert_int_equal(access(CHAIN ".run", F_OK), -1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(one_node_runs_in_the_process_itself),
        JOB_TEST(a_lost_event_is_a_failure_that_names_its_node),
        JOB_TEST(each_node_has_a_process_and_a_spare_ends_with_them),
        JOB_TEST(ctrl_c_counts_once_and_drains),
        JOB_TEST(a_signal_to_one_child_drains_too),
        JOB_TEST(a_second_signal_quits_and_leaves_no_child),
        JOB_TEST(children_of_a_killed_parent_say_so_and_quit),
        JOB_TEST(a_dead_node_is_named_and_running_again_replaces_it),
        JOB_TEST(a_dead_node_is_restarted_as_often_as_asked),
        JOB_TEST(an_only_node_is_restarted_into_the_same_run),
        JOB_TEST(a_broken_sink_ends_the_run_whenever_the_others_join),
        JOB_TEST(a_node_that_cannot_begin_ends_the_run),
        JOB_TEST(a_programs_node_is_left_to_it),
        JOB_TEST(ranks_share_the_nodes_and_the_first_reads_stdin),
        JOB_TEST(a_batch_script_is_no_rank),
        JOB_TEST(mistakes_start_nothing),
    };

    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
