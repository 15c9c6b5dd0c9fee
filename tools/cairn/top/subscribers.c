#include "subscribers.h"

#include "../channels.h"
#include "../command.h"
#include "../text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const column columns[] = {
    {"ID", true, 0},      {"NAME", false, 2},   {"FLOW", false, 3},  {"STEPS/S", true, 0},
    {"BYTES/S", true, 1}, {"STEPS", true, 5},   {"MISSED", true, 4}, {"LAG", true, 0},
    {"QUEUED", true, 6},  {"STALLED", true, 0}, {"STATE", false, 0}, {"PEER", false, 7},
};

static const cairn_subscriber_status *earlier_self(const cairn_channel_report *before, uint64_t id)
{
    for (size_t i = 0; before && i < before->subscriber_count; i++) {
        if (before->subscribers[i].id == id &&
            before->subscribers[i].state != CAIRN_SUBSCRIBER_AWAY)
            return &before->subscribers[i];
    }
    return NULL;
}

static char *rate_cell(uint64_t now, const uint64_t *was, double seconds)
{
    return was && *was <= now ? short_number((double)(now - *was) / seconds) : no_cell();
}

static row row_of(const sheet *s, const cairn_subscriber_status *now,
                  const cairn_subscriber_status *was, double seconds)
{
    double stalled = was ? (now->stalled_seconds - was->stalled_seconds) / seconds : 0;

    return (row){
        {
            format_text("%" PRIu64, now->id),
            *now->subscription ? format_text("%s", now->subscription) : no_cell(),
            now->every > 1 ? format_text("%s/%" PRIu64, now->flow, now->every)
                           : format_text("%s", now->flow),
            rate_cell(now->finished, was ? &was->finished : NULL, seconds),
            rate_cell(now->bytes, was ? &was->bytes : NULL, seconds),
            count_cell(s, now->finished),
            count_cell(s, now->missed),
            count_cell(s, now->lag),
            count_cell(s, now->queued),
            was ? format_text("%.0f%%", 100 * fmin(fmax(stalled, 0), 1)) : no_cell(),
            format_text("%s", cairn_subscriber_state_name(now->state)),
            *now->peer
                ? format_text("%s, %d rank%s", now->peer, now->ranks, now->ranks == 1 ? "" : "s")
                : no_cell(),
        },
        now->state == CAIRN_SUBSCRIBER_STALLED  ? ALARM
        : now->state > CAIRN_SUBSCRIBER_READING ? WARNING
                                                : PLAIN,
    };
}

static void add_title(sheet *s, const char *name, const cairn_channel_report *report)
{
    json_t *memory = size_text(report->memory_bytes), *log = size_text(report->log_bytes);

    sheet_add_title(s, report->partial ? ALARM : PLAIN,
                    format_text("%s: at step %" PRIu64
                                " on %d rank%s%s, %s in memory, %s in the log",
                                name, report->step, report->ranks, report->ranks == 1 ? "" : "s",
                                report->partial ? " (some are silent)" : "",
                                json_string_value(memory), json_string_value(log)));
    json_decref(memory);
    json_decref(log);
}

void lay_out_subscribers(sheet *s, const char *name, const sample *now, const sample *before)
{
    const cairn_channel_report *report = now->channel;
    row *rows = reallocate(NULL, report->subscriber_count + 1, sizeof *rows);
    json_t *uses = json_object();

    add_title(s, name, report);
    for (size_t i = 0; i < report->subscriber_count; i++) {
        const cairn_subscriber_status *status = &report->subscribers[i];

        rows[i] =
            row_of(s, status, earlier_self(before->channel, status->id), now->time - before->time);
        note_transport(uses, status->transport, status->why, format_text("%" PRIu64, status->id));
    }
    sheet_add_table(s, columns, COUNT(columns), rows, report->subscriber_count);
    sheet_add_transports(s, uses);
    free(rows);
}

static json_t *object_of(const cairn_subscriber_status *status)
{
    /* clang-format off */
    return json_pack("{so ss si so so so so so so so so so sf so so}",
                     "id", count_of(status->id),
                     "state", cairn_subscriber_state_name(status->state),
                     "ranks", status->ranks,
                     "subscription", string_of("%s", status->subscription),
                     "peer", string_of("%s", status->peer),
                     "flow", string_of("%s", status->flow),
                     "every", count_of(status->every),
                     "finished", count_of(status->finished),
                     "missed", count_of(status->missed),
                     "lag", count_of(status->lag),
                     "queued", count_of(status->queued),
                     "bytes", count_of(status->bytes),
                     "stalled_seconds", status->stalled_seconds,
                     "transport", string_of("%s", status->transport),
                     "why", string_of("%s", status->why));
    /* clang-format on */
}

void print_channel_json(const char *name, const cairn_channel_report *report)
{
    json_t *subscribers = json_array();

    for (size_t i = 0; i < report->subscriber_count; i++)
        json_array_append_new(subscribers, object_of(&report->subscribers[i]));
    print_json(json_pack("{so so si sb so so so so}", "name", string_of("%s", name), "run",
                         string_of("%s", report->run), "ranks", report->ranks, "partial",
                         report->partial, "step", count_of(report->step), "memory_bytes",
                         count_of(report->memory_bytes), "log_bytes", count_of(report->log_bytes),
                         "subscribers", subscribers),
               JSON_COMPACT);
}

/* Quoting what is printable already leaves only the escapes that Prometheus has. */
static char *label_of(const char *text)
{
    char *plain = printable(text), *label = quote(plain, strlen(plain));

    free(plain);
    return label;
}

static void describe(const char *metric, const char *help)
{
    printf("# HELP cairn_%s %s\n# TYPE cairn_%s %s\n", metric, help, metric,
           strstr(metric, "_total") ? "counter" : "gauge");
}

static void print_metric(const char *channel, const cairn_channel_report *report,
                         const char *member, const char *metric, const char *help)
{
    describe(metric, help);
    for (size_t i = 0; i < report->subscriber_count; i++) {
        const cairn_subscriber_status *status = &report->subscribers[i];
        char *name = label_of(status->subscription);
        json_t *object = object_of(status);

        printf("cairn_%s{channel=%s,subscriber=\"%" PRIu64 "\",subscription=%s} ", metric, channel,
               status->id, name);
        print_json(json_incref(json_object_get(object, member)), JSON_ENCODE_ANY);
        json_decref(object);
        free(name);
    }
}

void print_channel_metrics(const char *name, const cairn_channel_report *report)
{
    static const char *const metrics[][3] = {
        {"finished", "subscriber_finished_steps_total", "Steps that a subscriber has finished."},
        {"missed", "subscriber_missed_steps_total", "Steps that it has skipped."},
        {"lag", "subscriber_lag_steps", "Steps published since the last that it finished."},
        {"queued", "subscriber_queued_steps", "Steps that it has been told of and not finished."},
        {"bytes", "subscriber_bytes_total", "Bytes sent or lent to it."},
        {"stalled_seconds", "subscriber_stalled_seconds_total", "Time spent waiting for it."},
    };
    const struct {
        const char *metric, *help;
        uint64_t value;
    } totals[] = {
        {"channel_step", "The next step that the slowest rank will publish.", report->step},
        {"channel_memory_bytes", "Memory that its steps hold.", report->memory_bytes},
        {"channel_log_bytes", "The size of its log.", report->log_bytes},
    };
    char *channel = label_of(name);

    for (size_t i = 0; i < COUNT(totals); i++) {
        describe(totals[i].metric, totals[i].help);
        printf("cairn_%s{channel=%s} %" PRIu64 "\n", totals[i].metric, channel, totals[i].value);
    }
    for (size_t i = 0; i < COUNT(metrics); i++)
        print_metric(channel, report, metrics[i][0], metrics[i][1], metrics[i][2]);
    free(channel);
}
