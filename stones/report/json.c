/* A report as JSON. A value that there is no memory for is NULL, and so is whatever holds it. */
#include "stones/report/page.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

static json_t *text_of(const char *text)
{
    static const char *const kept[] = {"\\", "\\", "\n", "\n", "\t", "\t", NULL};
    char *escaped = NULL;
    size_t size;
    FILE *out = open_memstream(&escaped, &size);

    if (!out)
        return NULL;
    report_write_escaped(out, text, kept);

    json_t *string = fclose(out) == 0 ? json_string(escaped) : NULL;

    free(escaped);
    return string;
}

static json_t *count_of(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_sprintf("%" PRIu64, count);
}

static json_t *node_at(const cairn_report *report, size_t index)
{
    const cairn_node_report *node = &report->nodes[index];

    return json_pack("{so ss so sI sb sb}", "name", text_of(node->name), "state",
                     cairn_node_state_name((cairn_node_state)node->state), "host",
                     text_of(node->host), "pid", (json_int_t)node->pid, "program", node->program,
                     "reads_stdin", node->reads_stdin);
}

static json_t *stone_at(const cairn_report *report, size_t index)
{
    const cairn_stone_report *stone = &report->stones[index];

    /* clang-format off */
    return json_pack("{so so so so so so so so sf so so sb sb}",
                     "name", text_of(stone->name),
                     "node", text_of(stone->node),
                     "kind", text_of(stone->kind),
                     "events_in", count_of(stone->events_in),
                     "events_out", count_of(stone->events_out),
                     "events_failed", count_of(stone->events_failed),
                     "queued_events", count_of(stone->queued_events),
                     "queued_bytes", count_of(stone->queued_bytes),
                     "stalled_seconds", report_seconds(stone->stalled_seconds),
                     "waiting_for", text_of(stone->waiting_for),
                     "last_error", text_of(stone->last_error),
                     "frozen", stone->frozen,
                     "ended", stone->ended);
    /* clang-format on */
}

static json_t *link_at(const cairn_report *report, size_t index)
{
    const cairn_link_report *link = &report->links[index];

    return json_pack("{so so so sb so so}", "from", text_of(link->from), "to", text_of(link->to),
                     "port", count_of(link->port), "errors", link->errors, "transport",
                     text_of(link->transport), "why", text_of(link->why));
}

static json_t *counter_at(const cairn_report *report, size_t index)
{
    const cairn_counter_report *counter = &report->counters[index];

    return json_pack("{so so so}", "node", text_of(counter->node), "name", text_of(counter->name),
                     "value", count_of(counter->value));
}

static json_t *list_of(const cairn_report *report, size_t count,
                       json_t *(*at)(const cairn_report *, size_t))
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(list, at(report, i)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

cairn_status report_write_json(report_page *page)
{
    const cairn_report *report = page->report;
    /* clang-format off */
    json_t *all = json_pack("{so sf so so so so so}",
                            "name", text_of(report->name),
                            "time", report_seconds(report->time),
                            "version", count_of(report->version),
                            "nodes", list_of(report, report->node_count, node_at),
                            "stones", list_of(report, report->stone_count, stone_at),
                            "links", list_of(report, report->link_count, link_at),
                            "counters", list_of(report, report->counter_count, counter_at));
    /* clang-format on */
    int failed = json_dumpf(all, page->out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(16));

    json_decref(all);
    fputc('\n', page->out);
    return failed ? cm_fail_memory() : CAIRN_OK;
}
