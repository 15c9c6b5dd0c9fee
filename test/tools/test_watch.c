/* `cairn top` and `cairn graph`. */
#include "test/tools/jobs.h"

#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#define LEAVE_SCREEN "\033[?1049l"

static void top_prints_a_table_or_a_report(void **state UNUSED)
{
    job *j = START_CHAIN(CHAIN);

    feed_filter(j, 1, 7);
    CAIRN(0, "deploy", CHAIN, "--set", "pick.step=0");
    feed_filter(j, 8, 9);
    AWAIT(stone_now("pick").events_failed == 2);

    CAIRN(0, "top", CHAIN, "--interval", "10ms");
    assert_contains(out, "version 2: 3 of 3 nodes running\n");
    assert_contains(out, "IN/S  OUT/S  IN  OUT  FAILED  QUEUED  STALLED  STATE\n");
    assert_contains(out, "   0      0   9    7       2       0       0%  running\n");
    assert_contains(strstr(out, "LAST ERRORS\npick: "), "zero");

    CAIRN(0, "top", CHAIN, "--json");
    assert_json("stones/1/name", "'pick'");
    assert_json("stones/1/events_out", "7");
    CAIRN(0, "top", CHAIN, "--prometheus");
    assert_contains(out, "node=\"b\",stone=\"pick\",kind=\"filter\"} 9\n");

    job *lines = START("top", CHAIN, "--json", "--interval", "20ms");

    AWAIT(has_text(lines->out, "}\n{"));
    end_input(j);
    finish(j, 1);
    finish(lines, 0);
    CAIRN(1, "top", CHAIN);
    assert_contains(err, "not running");
}

typedef struct terminal {
    int ours, theirs;
    char seen[1 << 16];
} terminal;

/* Reads on until `text` has been drawn, and forgets what came up to it. */
static bool shows(terminal *t, const char *text)
{
    size_t size = strlen(t->seen);
    ssize_t more = read(t->ours, t->seen + size, sizeof t->seen - size - 1);

    t->seen[size + (more > 0 ? (size_t)more : 0)] = '\0';

    char *found = strstr(t->seen, text);

    if (found)
        memmove(t->seen, found + strlen(text), strlen(found + strlen(text)) + 1);
    return found;
}

static bool echoes(const terminal *t)
{
    struct termios modes;

    return tcgetattr(t->theirs, &modes) == 0 && (modes.c_lflag & ECHO);
}

static job *start_top(terminal *t)
{
    job *top =
        start_job(t->theirs, (const char *[]){"cairn", "top", CHAIN, "--interval", "50ms", NULL});

    AWAIT(shows(t, "q quits"));
    assert_false(echoes(t));
    return top;
}

static void finish_top(terminal *t, job *top, int status)
{
    finish(top, status);
    AWAIT(shows(t, LEAVE_SCREEN));
    assert_true(echoes(t));
}

static void top_follows_the_terminal_and_gives_it_back(void **state UNUSED)
{
    static terminal t;
    job *j = START_CHAIN(CHAIN);

    setenv("TERM", "xterm", 1);
    assert_int_equal(openpty(&t.ours, &t.theirs, NULL, NULL, &(struct winsize){24, 120, 0, 0}), 0);
    fcntl(t.ours, F_SETFL, O_NONBLOCK);

    job *top = start_top(&t);

    AWAIT(shows(&t, "IN/S  OUT/S  IN  OUT  FAILED"));
    ioctl(t.ours, TIOCSWINSZ, &(struct winsize){5, 44, 0, 0});
    AWAIT(shows(&t, "STONE  IN/S  FAILED  QUEUED"));
    AWAIT(shows(&t, "(lines 1-3 of 9)"));
    assert_int_equal(write(t.ours, "\033[Bj", 4), 4);
    AWAIT(shows(&t, "(lines 3-5 of 9)"));
    assert_int_equal(write(t.ours, "G", 1), 1);
    AWAIT(shows(&t, "(lines 7-9 of 9)"));
    assert_int_equal(write(t.ours, "q", 1), 1);
    finish_top(&t, top, 0);

    top = start_top(&t);
    kill(top->pid, SIGTERM);
    finish_top(&t, top, -SIGTERM);

    top = start_top(&t);
    end_input(j);
    finish(j, 0);
    finish_top(&t, top, 0);
    AWAIT(shows(&t, CHAIN " has ended"));
    close(t.ours);
    close(t.theirs);
}

static void top_watches_a_bare_node(void **state UNUSED)
{
    const char *contact;
    cairn_stone *stone;
    cairn_node *node;
    char text[1024];

    assert_ok(cairn_node_open(NULL, &node));
    assert_ok(cairn_split_create(node, "fan\033[2J", &stone));
    assert_ok(cairn_node_contact(node, &contact));
    write_file("contact", text, (size_t)snprintf(text, sizeof text, "%s\r\n", contact));
    CAIRN(0, "top", "--contact-file", "contact", "--interval", "1ms");
    assert_contains(out, "\nfan\\x1b[2J  ");
    assert_ok(cairn_node_close(node));

    CAIRN(2, "top", CHAIN, "--contact-file", "contact");
    WRITE("contact", "\n");
    CAIRN(1, "top", "--contact-file", "contact");
    assert_contains(err, "contact: it is empty");
}

static void graph_draws_what_runs_or_else_the_file(void **state UNUSED)
{
    write_chain("a, b, c");
    CAIRN(0, "graph", CHAIN);
    assert_contains(out, "subgraph \"cluster b\" { \"pick\" [label=\"pick\\n(filter)\"] }");

    job *j = await_nodes(START("run", CHAIN, "--node", "a", "--node", "b"), "ab");

    CAIRN(0, "graph", CHAIN);
    assert_contains(out, "label=\"c: absent\"");

    job *late = START("run", CHAIN, "--node", "c");

    feed_filter(j, 1, 3);
    AWAIT(stone_now("out").events_in == 3);
    CAIRN(0, "graph", CHAIN);
    assert_contains(out, "(filter)\\n3 in, 3 out\"");
    assert_contains(out, "\"pick\" -> \"out\" [label=\"shm\"]");
    CAIRN(0, "graph", CHAIN, "--file", "--json");
    assert_json("version", "0");
    assert_json("links/0/to", "'pick'");
    end_input(j);
    finish(j, 0);
    finish(late, 0);
}

static void svg_needs_graphviz(void **state UNUSED)
{
    write_chain("a, b, c");
    CAIRN(0, "graph", CHAIN, "--svg");
    assert_contains(out, "<svg ");
    assert_contains(out, ">(filter)</text>");

    /* In the build directory, the command is a script that needs these. */
    const char *usual = getenv("PATH");
    char *path = strdup(usual ? usual : "/bin");

    assert_int_equal(symlink("/bin/sed", "sed") | symlink("/bin/ls", "ls"), 0);
    setenv("PATH", getcwd((char[4096]){0}, 4096), 1);
    job *j = START("graph", CHAIN, "--svg");
    setenv("PATH", path, 1);
    free(path);
    finish(j, 1);
    assert_contains(text_in(j->err), "install Graphviz");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(top_prints_a_table_or_a_report),
        JOB_TEST(top_follows_the_terminal_and_gives_it_back),
        JOB_TEST(top_watches_a_bare_node),
        JOB_TEST(graph_draws_what_runs_or_else_the_file),
        JOB_TEST(svg_needs_graphviz),
    };

    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
