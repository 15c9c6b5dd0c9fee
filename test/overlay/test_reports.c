/* Putting reports together, sending them, and writing them as text. */
#include "stones/report/draft.h"

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#define UNUSED __attribute__((unused))

/* Quotes, a backslash, an entity, a newline, an escape, a cut character, and a whole one. */
#define ODD "a\"b\\N&lt;\n\x1b\xc3 \xc3\xa9"

static cairn_report *finish(report_draft *draft, const char *name, uint64_t version)
{
    cairn_report *report;

    assert_int_equal(report_finish(draft, name, version, &report), CAIRN_OK);
    return report;
}

static cairn_report *make_report(uint64_t version)
{
    report_draft draft = {0};

    report_add_node(&draft, (cairn_node_report){"edge", CAIRN_NODE_RUNNING, "h1", 41, true, false});
    report_add_node(&draft, (cairn_node_report){"hub", CAIRN_NODE_FAILED, "h2", 42, false, true});
    report_add_node(&draft, (cairn_node_report){.name = "spare"});
    report_add_stone(&draft,
                     (cairn_stone_report){"pick", "edge", "router", 9, 7, 2, 3, 96, 1.25,
                                          "room in \"sum\"", "division by zero", true, false});
    report_add_stone(&draft, (cairn_stone_report){.name = "sum", .node = "hub", .kind = "window"});
    report_add_link(&draft, (cairn_link_report){"pick", "sum", 0, false, "shm", "it is near"});
    report_add_link(&draft, (cairn_link_report){"pick", "pick", 1, false, NULL, NULL});
    report_add_link(&draft, (cairn_link_report){"sum", "pick", 0, true, NULL, NULL});
    report_add_counter(&draft, (cairn_counter_report){"edge", "sleeps", 5});
    report_add_counter(&draft, (cairn_counter_report){"edge", "bytes_sent", UINT64_MAX});
    report_add_counter(&draft, (cairn_counter_report){"hub", "sleeps", 6});
    return finish(&draft, "demo", version);
}

static cairn_report *make_odd_report(void)
{
    report_draft draft = {0};

    report_add_node(&draft, (cairn_node_report){.name = "n", .state = CAIRN_NODE_RUNNING});
    report_add_stone(&draft,
                     (cairn_stone_report){.name = ODD, .node = "n", .stalled_seconds = NAN});
    report_add_counter(&draft, (cairn_counter_report){"n", "a b\n\xff", 1});
    return finish(&draft, "o", 1);
}

/* Frees the report. */
static char *text_of(cairn_report *report, cairn_report_form form)
{
    char *text;

    assert_int_equal(cairn_report_text(report, form, &text), CAIRN_OK);
    cairn_report_free(report);
    return text;
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("%s is not in:\n%s", part, text);
}

static void a_report_owns_its_texts_and_has_no_null_one(void **state UNUSED)
{
    report_draft draft = {0};
    char name[] = "first";

    report_add_stone(&draft, (cairn_stone_report){.name = name});
    name[0] = 'w';

    cairn_report *report = finish(&draft, NULL, 0);

    assert_string_equal(report->stones[0].name, "first");
    assert_string_equal(report->stones[0].last_error, "");
    assert_string_equal(report->name, "");
    assert_true(fabs(report->time - (double)time(NULL)) < 60);
    assert_int_equal(draft.stones.count, 0);
    cairn_report_free(report);
}

static void a_report_travels_whole_or_not_at_all(void **state UNUSED)
{
    cairn_report *sent = make_report(3);
    parcel whole = {0}, in = {0};

    report_put(&whole, sent);
    for (size_t i = 0; i < whole.bytes.count; i++)
        assert_int_equal(CM_PUSH(&in.bytes, whole.bytes.at[i]), CAIRN_OK);

    char *before = text_of(sent, CAIRN_REPORT_JSON);
    cairn_report *taken = report_take(&in);

    parcel_clear(&in);

    char *after = text_of(taken, CAIRN_REPORT_JSON);

    assert_string_equal(before, after);
    whole.bytes.count--;
    assert_null(report_take(&whole));
    assert_int_equal(parcel_status(&whole), CAIRN_CORRUPT);
    parcel_clear(&whole);
    free(before);
    free(after);
}

static void json_has_every_member_on_one_line(void **state UNUSED)
{
    char *text = text_of(make_report(3), CAIRN_REPORT_JSON);

    assert_ptr_equal(strchr(text, '\n'), text + strlen(text) - 1);
    assert_has(text, "\"version\": 3, \"nodes\": [{\"name\": \"edge\", \"state\": \"running\", "
                     "\"host\": \"h1\", \"pid\": 41, \"program\": true, \"reads_stdin\": false}");
    assert_has(text,
               "{\"name\": \"pick\", \"node\": \"edge\", \"kind\": \"router\", \"events_in\": 9, "
               "\"events_out\": 7, \"events_failed\": 2, \"queued_events\": 3, "
               "\"queued_bytes\": 96, \"stalled_seconds\": 1.25, "
               "\"waiting_for\": \"room in \\\"sum\\\"\", \"last_error\": \"division by zero\", "
               "\"frozen\": true, \"ended\": false}");
    assert_has(text, "{\"from\": \"pick\", \"to\": \"sum\", \"port\": 0, \"errors\": false, "
                     "\"transport\": \"shm\", \"why\": \"it is near\"}");
    assert_has(text, "\"name\": \"bytes_sent\", \"value\": \"18446744073709551615\"}");
    free(text);
}

static void prometheus_has_each_metric_once_and_no_false_zeros(void **state UNUSED)
{
    char *text = text_of(make_report(3), CAIRN_REPORT_PROMETHEUS);

    assert_has(text,
               "# TYPE cairn_overlay_version gauge\ncairn_overlay_version{overlay=\"demo\"} 3\n");
    assert_has(text, "cairn_node_state{overlay=\"demo\",node=\"hub\",state=\"failed\"} 1\n");
    assert_has(text, "cairn_node_state{overlay=\"demo\",node=\"hub\",state=\"running\"} 0\n");
    assert_has(text, "# TYPE cairn_stone_events_in_total counter\ncairn_stone_events_in_total"
                     "{overlay=\"demo\",node=\"edge\",stone=\"pick\",kind=\"router\"} 9\n# HELP ");
    assert_has(text, "kind=\"router\"} 1.250000\n");
    assert_has(text, "# TYPE cairn_node_sleeps_total counter\n"
                     "cairn_node_sleeps_total{overlay=\"demo\",node=\"edge\"} 5\n"
                     "cairn_node_sleeps_total{overlay=\"demo\",node=\"hub\"} 6\n");
    assert_null(strstr(text, "stone=\"sum\""));
    free(text);
}

static void dot_marks_states_ports_transports_and_errors(void **state UNUSED)
{
    char *text = text_of(make_report(3), CAIRN_REPORT_DOT);

    assert_has(text, "subgraph \"cluster edge\" { graph [label=\"edge (program)\\nh1, pid 41\"");
    assert_has(text, "label=\"hub: failed\\nh2, pid 42\"");
    assert_has(text, "label=\"spare: absent\"");
    assert_has(text, "label=\"pick\\n(router, frozen)\\n9 in, 7 out\\n3 queued\\n2 failed\"");
    assert_has(text, "subgraph \"cluster hub\" { \"sum\" [label=\"sum\\n(window)\"] }");
    assert_has(text, "\"pick\" -> \"sum\" [label=\"port 0, shm\"]");
    assert_has(text, "\"sum\" -> \"pick\" [label=\"errors\", style=dashed");
    free(text);

    text = text_of(make_report(0), CAIRN_REPORT_DOT);
    assert_has(text, "label=\"spare\"");
    free(text);
}

static void text_stays_text_in_every_form(void **state UNUSED)
{
    char *text = text_of(make_odd_report(), CAIRN_REPORT_JSON);
    json_t *all = json_loads(text, 0, NULL);
    const char *name;

    assert_int_equal(json_unpack(all, "{s[{ss}]}", "stones", "name", &name), 0);
    assert_string_equal(name, "a\"b\\N&lt;\n\\x1b\\xc3 \xc3\xa9");
    json_decref(all);
    free(text);

    text = text_of(make_odd_report(), CAIRN_REPORT_PROMETHEUS);
    assert_has(text, "stone=\"a\\\"b\\\\N&lt;\\n\\\\x1b\\\\xc3 \xc3\xa9\",");
    assert_has(text, "\ncairn_node_a_b___total{");
    free(text);

    text = text_of(make_odd_report(), CAIRN_REPORT_DOT);
    assert_has(text, "label=\"a\\\"b\\\\N&amp;lt;\\\\x0a\\\\x1b\\\\xc3 \xc3\xa9\\n");
    free(text);
}

static void an_unknown_form_or_state_is_named_so(void **state UNUSED)
{
    cairn_report *report = make_report(1);
    char *text;

    assert_int_equal(cairn_report_text(report, (cairn_report_form)7, &text), CAIRN_INVALID);
    assert_null(text);
    assert_string_equal(cairn_node_state_name((cairn_node_state)-1), "unknown");
    cairn_report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_report_owns_its_texts_and_has_no_null_one),
        cmocka_unit_test(a_report_travels_whole_or_not_at_all),
        cmocka_unit_test(json_has_every_member_on_one_line),
        cmocka_unit_test(prometheus_has_each_metric_once_and_no_false_zeros),
        cmocka_unit_test(dot_marks_states_ports_transports_and_errors),
        cmocka_unit_test(text_stays_text_in_every_form),
        cmocka_unit_test(an_unknown_form_or_state_is_named_so),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
