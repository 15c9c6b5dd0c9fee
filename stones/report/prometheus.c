/* A report in Prometheus's text format, which wants all the samples of a metric together. */
#include "stones/report/page.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum stone_value {
    COUNT,
    SECONDS,
    FLAG,
} stone_value;

#define MEMBER(name) offsetof(cairn_stone_report, name)

static const struct stone_metric {
    const char *name, *help;
    size_t offset;
    stone_value value;
} stone_metrics[] = {
    {"stone_events_in_total", "Events that a stone has taken.", MEMBER(events_in), COUNT},
    {"stone_events_out_total", "Events that a stone has passed on.", MEMBER(events_out), COUNT},
    {"stone_events_failed_total", "Events that have failed in a stone.", MEMBER(events_failed),
     COUNT},
    {"stone_queued_events", "Events that wait in a stone.", MEMBER(queued_events), COUNT},
    {"stone_queued_bytes", "Bytes that wait in a stone.", MEMBER(queued_bytes), COUNT},
    {"stone_stalled_seconds_total", "Time for which a stone has waited for room after it.",
     MEMBER(stalled_seconds), SECONDS},
    {"stone_frozen", "Whether a stone is frozen.", MEMBER(frozen), FLAG},
    {"stone_ended", "Whether a stone has ended.", MEMBER(ended), FLAG},
};

static void describe(report_page *page, const char *metric, const char *help)
{
    const char *suffix = strrchr(metric, '_');

    fprintf(page->out, "# HELP cairn_%s %s\n# TYPE cairn_%s %s\n", metric, help, metric,
            strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

/* Writes a sample up to its value. `labels` has pairs, of a name and its text, and then NULL. */
static void begin_sample(report_page *page, const char *metric, const char *const *labels)
{
    static const char *const escapes[] = {"\\", "\\\\", "\"", "\\\"", "\n", "\\n", NULL};

    fprintf(page->out, "cairn_%s{overlay=\"", metric);
    report_write_escaped(page->out, page->report->name, escapes);
    for (; *labels; labels += 2) {
        fprintf(page->out, "\",%s=\"", labels[0]);
        report_write_escaped(page->out, labels[1], escapes);
    }
    fputs("\"} ", page->out);
}

#define BEGIN_SAMPLE(page, metric, ...)                                                            \
    begin_sample(page, metric, (const char *[]){__VA_ARGS__, NULL})

static void write_nodes(report_page *page)
{
    const cairn_report *report = page->report;

    describe(page, "node_state", "1 for the state that a node is in, and 0 for the others.");
    for (size_t i = 0; i < report->node_count; i++) {
        for (int state = CAIRN_NODE_ABSENT; state <= CAIRN_NODE_LEFT; state++) {
            BEGIN_SAMPLE(page, "node_state", "node", report->nodes[i].name, "state",
                         cairn_node_state_name((cairn_node_state)state));
            fprintf(page->out, "%d\n", report->nodes[i].state == state);
        }
    }
}

static void write_value(FILE *out, const void *member, stone_value value)
{
    if (value == COUNT) {
        fprintf(out, "%" PRIu64 "\n", *(const uint64_t *)member);
    } else if (value == FLAG) {
        fprintf(out, "%d\n", *(const bool *)member);
    } else {
        /* The program's locale may have another decimal point. */
        uint64_t micro = (uint64_t)(report_seconds(*(const double *)member) * 1e6 + 0.5);

        fprintf(out, "%" PRIu64 ".%06" PRIu64 "\n", micro / 1000000, micro % 1000000);
    }
}

/* The zeros of a node that gave no answer are left out, since they would look like a reset. */
static void write_stones(report_page *page, const struct stone_metric *metric)
{
    describe(page, metric->name, metric->help);
    for (size_t i = 0; i < page->report->stone_count; i++) {
        const cairn_stone_report *stone = &page->report->stones[i];

        if (!report_has_counts(page, stone))
            continue;
        BEGIN_SAMPLE(page, metric->name, "node", stone->node, "stone", stone->name, "kind",
                     stone->kind);
        write_value(page->out, (const char *)stone + metric->offset, metric->value);
    }
}

typedef struct counter_sample {
    char metric[80];
    const cairn_counter_report *counter;
} counter_sample;

static int by_metric(const void *a, const void *b)
{
    const counter_sample *one = a, *other = b;
    int order = strcmp(one->metric, other->metric);

    return order ? order : strcmp(one->counter->node, other->counter->node);
}

static counter_sample sample_of(const cairn_counter_report *counter)
{
    counter_sample sample = {.counter = counter};

    snprintf(sample.metric, sizeof sample.metric, "node_%.64s_total", counter->name);
    /* The name comes from a peer, and nothing can be escaped in a metric's. */
    for (char *at = sample.metric; *at; at++) {
        if (!isascii(*at) || !isalnum(*at))
            *at = '_';
    }
    return sample;
}

static cairn_status write_counters(report_page *page)
{
    size_t count = page->report->counter_count;
    counter_sample *samples = calloc(count + 1, sizeof *samples);

    if (!samples)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        samples[i] = sample_of(&page->report->counters[i]);
    qsort(samples, count, sizeof *samples, by_metric);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(samples[i].metric, samples[i - 1].metric) != 0)
            describe(page, samples[i].metric, "A node's counter of that name.");
        BEGIN_SAMPLE(page, samples[i].metric, "node", samples[i].counter->node);
        write_value(page->out, &samples[i].counter->value, COUNT);
    }
    free(samples);
    return CAIRN_OK;
}

cairn_status report_write_prometheus(report_page *page)
{
    describe(page, "overlay_version", "1 for a running overlay, and one more for each deployment.");
    begin_sample(page, "overlay_version", (const char *[]){NULL});
    write_value(page->out, &page->report->version, COUNT);
    write_nodes(page);
    for (size_t i = 0; i < CM_COUNT(stone_metrics); i++)
        write_stones(page, &stone_metrics[i]);
    return write_counters(page);
}
