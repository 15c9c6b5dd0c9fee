/* A snippet as the action of a multiqueue stone. */
#include "test/stones/graph.h"

#include <cairn/schema.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PORTS = 2
};

/* Types a, b, c and z are each one number. Queues are for a, b, and any other type. */
static struct {
    cairn_type *types[4], *list;
    cairn_host *host;
    cairn_snippet *snippet;
    cairn_node *node;
    cairn_stone *stone;
    char log[1024];
} rig;

static const char type_names[] = "abcz";

typedef struct list {
    int n;
    int *v;
    const char *name;
} list;

#define note(...) snprintf(rig.log + strlen(rig.log), sizeof rig.log - strlen(rig.log), __VA_ARGS__)

/* Notes such as "a1 ", with a ' for port 1, and the attribute "tag" after a #. */
static void note_event(cairn_event *event, void *mark)
{
    const list *record = cairn_event_record(event);
    cairn_attribute tag;

    if (cairn_type_id(cairn_event_type(event)) == cairn_type_id(rig.list)) {
        note("%s", record->name);
        for (int i = 0; i < record->n; i++)
            note(",%d", record->v[i]);
    } else {
        note("%s%d", cairn_type_name(cairn_event_type(event)), *(const int *)(const void *)record);
    }
    if (cairn_attributes_find(cairn_event_attributes(event), "tag", &tag))
        note("#%ld", tag.integer);
    note("%s ", (const char *)mark);
}

static void open_rig(void)
{
    char text[4096];

    setenv("TMPDIR", getcwd(text, sizeof text), 1);
    memset(&rig, 0, sizeof rig);
    assert_ok(cairn_host_create(&rig.host));
    for (size_t i = 0; i < COUNT(rig.types); i++) {
        snprintf(text, sizeof text, "struct %c { int v; };", type_names[i]);
        assert_ok(cairn_type_parse(text, &rig.types[i]));
    }
    assert_ok(cairn_type_parse("struct list { int n; int v[n]; char *name; };", &rig.list));
    assert_ok(cairn_host_add_type(rig.host, rig.types[2]));
    assert_ok(cairn_host_add_type(rig.host, rig.list));
    rig.node = open_node(NULL);
}

static void close_rig(void)
{
    assert_ok(cairn_node_close(rig.node));
    cairn_snippet_free(rig.snippet);
    cairn_host_free(rig.host);
    cairn_type_release(rig.list);
    for (size_t i = 0; i < COUNT(rig.types); i++)
        cairn_type_release(rig.types[i]);
}

static cairn_status compile(const char *source, const char *settings)
{
    const cairn_type *queues[] = {rig.types[0], rig.types[1], NULL};

    return cairn_snippet_compile(&(cairn_snippet_spec){source, .queues = queues, .queue_count = 3,
                                                       .host = rig.host, .settings = settings},
                                 &rig.snippet);
}

static void create_stone(const cairn_stone *const *from)
{
    assert_ok(cairn_multiqueue_create_snippet(rig.node, "join", rig.snippet, from, &rig.stone));
    for (size_t port = 0; port < PORTS; port++) {
        cairn_stone *end;

        assert_ok(cairn_terminal_create(rig.node, NULL, NULL, note_event, port ? "'" : "", &end));
        assert_ok(cairn_link(rig.stone, end));
    }
}

/* Events are written as note_event writes them. */
static void submit(cairn_stone *stone, const char *events)
{
    for (char *at = (char *)events; *at; at += *at == ' ') {
        const cairn_type *type = rig.types[strchr(type_names, *at) - type_names];
        int value = (int)strtol(at + 1, &at, 10);
        cairn_attributes *attributes = NULL;

        if (*at == '#') {
            assert_ok(cairn_attributes_create(NULL, &attributes));
            assert_ok(cairn_attributes_set_integer(attributes, "tag", strtol(at + 1, &at, 10)));
        }
        assert_ok(cairn_submit_with(stone, type, &value, attributes, CAIRN_WAIT));
        cairn_attributes_free(attributes);
    }
}

typedef struct row {
    const char *source, *events, *sent;
    const char *fault; /* of one of its calls */
} row;

static void check_row(const row *r, const char *settings)
{
    open_rig();
    assert_ok(compile(r->source, settings));
    create_stone(NULL);
    submit(rig.stone, r->events);
    if (r->fault) {
        assert_status(cairn_node_drain(rig.node, CAIRN_WAIT), CAIRN_FAULT);
        assert_error_holds(r->fault);
    }
    assert_ok(cairn_node_drain(rig.node, CAIRN_WAIT));
    assert_string_equal(rig.log, r->sent);
    assert_int_equal(counter(rig.node, "snippet_faults"), r->fault != NULL);
    assert_int_equal(counter(rig.node, "events_undeliverable"), r->fault != NULL);
    close_rig();
}

/* The machine does the work on queues, so one row of a table is enough for the second tier. */
static void check_rows(const row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_row(&rows[i], "optimise=off");
    check_row(&rows[0], "optimise=now");
}

static void events_are_joined(void)
{
    static const row rows[] = {
        {"for (int i = 0; i < EVcount_a(); i++) for (int j = 0; j < EVcount(b_ID); j++) {"
         "  a *x = EVdata_a(i); if (x.v != EVdata(b_ID, j)->v) continue;"
         "  EVdiscard_a(i); EVdiscard(1, j); c both = {x.v * 11}; EVsubmit(0, both); return; }",
         "a1 a2 a3 b4 b2 b3 a4 b1 b1", .sent = "c22 c33 c44 c11 "},
        {"{ int ready = 0; a *x; c out; if (EVpresent(a_ID, 0)) { x = EVdata_a(0); ++ready; }"
         "  if (ready && EVpresent_b(0)) { out.v = x.v + EVdata_b(0).v; EVdiscard_b(0);"
         "    EVsubmit(EVmax_output() - 1, out); } }",
         "b1 a10 b2", .sent = "c11' c12' "},
        {"if (EVcount_a() < 3) return; list w; w.name = \"w\";"
         "for (int i = 0; i < 3; i++) w.v[w.n++] = EVdata_a(i).v; EVsubmit(0, &w); EVdiscard_a(0);",
         "a1 a2 a3 a4", .sent = "w,1,2,3 w,2,3,4 "},
        {"list w = {200}; char b[2] = \"x\"; w.name = b; w.n = 1; EVsubmit(0, w);"
         "w.v[0] = 5; w.name = \"y\"; EVsubmit(0, w); EVsubmit(0, EVdata_a(0));",
         "a1", .sent = "x,0 y,5 a1 "},
        {"c seen = {EVpresent_a(-1) + EVpresent_a(1) + EVpresent(0, 0) * 10}; EVsubmit(0, seen);",
         "b1 a1 a1", .sent = "c0 c10 c11 "},
    };

    check_rows(rows, COUNT(rows));
}

#define ON_Z "if (!EVcount_anonymous()) return;"
#define FLUSH "while (EVcount_full()) EVdiscard_and_submit_full(0, 0);"

static void events_are_taken_from_anywhere(void)
{
    static const row rows[] = {
        {ON_Z "EVdiscard_a(2); EVdiscard_a(0); EVdiscard_a(1); EVdiscard_a(EVcount_a() - 1);"
              "c left = {EVdata_a(0).v * 10 + EVdata_a(1).v}; EVsubmit(0, left);" FLUSH,
         "a1 a2 a3 a4 a5 a6 z0", .sent = "c25 a2 a5 z0 "},
        {ON_Z FLUSH, "b1 a2 a3 b4 z5 a6 c7", .sent = "b1 a2 a3 b4 z5 a6 c7 "},
        {ON_Z "EVdiscard_full(2); EVdiscard_full(2); EVsubmit_full(0, 2);" FLUSH,
         "a1 b2 a3 b4 a5 b6 z7", .sent = "a5 a1 b2 a5 b6 z7 "},
        {"if (EVcount_anonymous() == 2) { EVdiscard_and_submit_anonymous(1, 1);"
         "  EVdiscard_and_submit(1, 2, 0); }",
         "z1 a2 c3", .sent = "c3' z1' "},
        {"EVsubmit_a(0, 0);", "a1 a2", .sent = "a1 a1 "},
        {"EVdiscard_and_submit_full(1, 0);", "a1 z2", .sent = "a1' z2' "},
    };

    check_rows(rows, COUNT(rows));
}

static void attributes_go_with_events(void)
{
    static const row rows[] = {
        {"c tags = {attr_ivalue(event_attrs, \"tag\") * 10 +"
         "  attr_ivalue(EVget_attrs_full(0), \"tag\")}; EVsubmit(0, tags);",
         "b1#1 a1#2 b1 z1#4", .sent = "c11 c21 c1 c41 "},
        {FLUSH, "a1#5 b2", .sent = "a1#5 b2 "},
        {"attr_list l = copy_attr_list(EVget_attrs_a(0)); a *x = EVdata_a(0);"
         "EVsubmit_attr(0, x, l); set_int_attr(l, \"tag\", 6); EVsubmit_attr(0, x, l);"
         "set_int_attr(l, \"tag\", 7); EVsubmit_attr(0, x, NULL); EVsubmit(0, x);"
         "EVdiscard_a(0); EVsubmit_attr(0, x, event_attrs);",
         "a1#5", .sent = "a1#5 a1#6 a1 a1 a1#5 "},
    };

    check_rows(rows, COUNT(rows));
}

#define ON_B "if (EVcount_b()) { EVdiscard_and_submit_a(1, 0); c sent; EVsubmit(1, sent);"
#define THEN "}" ON_Z FLUSH

static void a_call_that_fails_only_loses_its_event(void)
{
    static const char *const faults[][2] = {
        {ON_B "return 1 / EVdata_b(0).v;" THEN, "division by zero"},
        {ON_B "EVdata_a(1);" THEN, "no event 1 in a queue of 1"},
        {ON_B "EVdiscard_full(-1);" THEN, "no event -1 in a queue of 2"},
        {ON_B "EVcount(3);" THEN, "no queue 3"},
        {ON_B "EVsubmit(2, sent);" THEN, "no port 2"},
        {ON_B "a *x; EVsubmit(0, x);" THEN, "null pointer"},
        {ON_B "a *x = EVdata_a(0); x.v++;" THEN, "read-only"},
        {ON_B "set_int_attr(EVget_attrs_a(0), \"tag\", 1);" THEN, "read-only"},
        {ON_B "for (;;) EVsubmit(0, sent);" THEN, "snippet_memory"},
    };

    for (size_t i = 0; i < COUNT(faults); i++) {
        check_row(&(row){faults[i][0], "a1 a2 b0 a3 z4", "a1 a2 a3 z4 ", faults[i][1]},
                  i ? "optimise=off snippet_memory=1MiB" : "optimise=now");
    }
    assert_said("undeliverable: snippet:1:", COUNT(faults));
}

static void queues_may_go_by_sender(void)
{
    open_rig();

    const cairn_type *queues[] = {rig.types[0], rig.types[0]};
    cairn_stone *left = new_split(rig.node, "left"), *right = new_split(rig.node, "right");
    cairn_snippet_spec spec = {"while (EVcount(a_ID) && EVcount(1)) {"
                               "  a both = {EVdata_a(0).v * 10 + EVdata(1, 0).v};"
                               "  EVsubmit(0, both); EVdiscard(0, 0); EVdiscard(1, 0); }",
                               .queues = queues, .queue_count = 2};

    assert_ok(cairn_snippet_compile(&spec, &rig.snippet));
    create_stone((const cairn_stone *[]){left, NULL});
    assert_ok(cairn_link(left, rig.stone));
    assert_ok(cairn_link(right, rig.stone));
    submit(right, "a1 a2");
    submit(left, "a3 a4 a5");
    assert_ok(cairn_node_drain(rig.node, CAIRN_WAIT));
    assert_string_equal(rig.log, "a31 a42 ");
    close_rig();
}

static void a_snippet_runs_once_for_each_event_of_many_threads(void)
{
    const cairn_type *queues[] = {sample_type()};
    cairn_snippet_spec spec = {"if (EVcount(0) == 1) EVdiscard_and_submit(0, 0, 0);",
                               .queues = queues, .queue_count = 1, .settings = "optimise=off"};
    cairn_snippet_info info;
    sink end = {0};

    open_rig();
    assert_ok(cairn_snippet_compile(&spec, &rig.snippet));
    assert_ok(cairn_multiqueue_create_snippet(rig.node, NULL, rig.snippet, NULL, &rig.stone));
    assert_ok(cairn_link(rig.stone, sink_open(&end, rig.node, NULL)));
    submit_from_threads(rig.stone, 200);
    expect_samples(&end, 200 * (size_t)MAX_SOURCES);
    assert_ok(cairn_node_drain(rig.node, CAIRN_WAIT));
    cairn_snippet_inspect(rig.snippet, &info);
    assert_int_equal(info.calls, 200 * MAX_SOURCES);
    close_rig();
}

static void mistakes_with_queues_are_named(void)
{
    static const char *const mistakes[][2] = {
        {"EVcount_anonymus();", "did you mean 'EVcount_anonymous'?"},
        {"EVdiscrad_a(0);", "did you mean 'EVdiscard_a'?"},
        {"EVdiscard_a(0, 0);", "'EVdiscard_a' takes 1 argument, and is given 2"},
        {"EVdata_anonymous(0);", "a queue that is a constant, and has a type"},
        {"int q; EVdata(q, 0);", "a queue that is a constant, and has a type"},
        {"b *x = EVdata_a(0);", "this is 'a *', where 'b *' is needed"},
        {"EVdata_a(0).v = 1;", "read-only"},
        {"struct { int v; } own; EVsubmit(0, own);", "a type that the host has given"},
    };

    open_rig();
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        assert_status(compile(mistakes[i][0], NULL), CAIRN_INVALID);
        assert_error_holds(mistakes[i][1]);
    }
    assert_ok(cairn_snippet_compile(&(cairn_snippet_spec){";", .input = rig.list}, &rig.snippet));
    assert_status(cairn_multiqueue_create_snippet(rig.node, NULL, rig.snippet, NULL, &rig.stone),
                  CAIRN_INVALID);
    assert_error_holds("has queues, and no input or output");
    close_rig();
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(events_are_joined),
        SOLO(events_are_taken_from_anywhere),
        SOLO(attributes_go_with_events),
        SOLO(a_call_that_fails_only_loses_its_event),
        SOLO(queues_may_go_by_sender),
        SOLO(a_snippet_runs_once_for_each_event_of_many_threads),
        SOLO(mistakes_with_queues_are_named),
    };

    return run_solos(tests, COUNT(tests), argc > 1 ? argv[1] : NULL);
}
