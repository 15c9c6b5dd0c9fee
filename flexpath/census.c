/* Reports on channels, and the calls that ask a publisher from outside. */
#include "flexpath/census.h"

#include "flexpath/card.h"
#include "flexpath/member.h"

const char *cairn_subscriber_state_name(cairn_subscriber_state state)
{
    static const char *const names[] = {"joining", "reading", "congested", "stalled", "away"};

    return (size_t)state < CM_COUNT(names) ? names[state] : "unknown";
}

cairn_status fp_census_rows(const fp_census *census, fp_statuses *statuses)
{
    size_t count = census->rows_size / sizeof *statuses->at;

    CM_TRY(CM_RESERVE(statuses, count));
    for (size_t i = 0; i < count; i++) {
        cairn_subscriber_status *row = &statuses->at[statuses->count++];

        memcpy(row, census->rows + i * sizeof *row, sizeof *row);
        row->subscription[sizeof row->subscription - 1] = '\0';
        row->peer[sizeof row->peer - 1] = row->flow[sizeof row->flow - 1] = '\0';
        row->transport[sizeof row->transport - 1] = row->why[sizeof row->why - 1] = '\0';
        row->stalled_seconds = row->stalled_seconds > 0 ? CM_MIN(row->stalled_seconds, 1e12) : 0;
    }
    return CAIRN_OK;
}

cairn_status fp_census_report(const fp_census *census, const fp_card *card,
                              cairn_channel_report **report)
{
    fp_statuses statuses = {0};

    CM_TRY(fp_census_rows(census, &statuses));
    *report = malloc(sizeof **report);
    if (!*report) {
        free(statuses.at);
        return cm_fail_memory();
    }
    **report = (cairn_channel_report){.ranks = (int)card->ranks,
                                      .partial = census->partial,
                                      .step = census->step,
                                      .memory_bytes = census->memory_bytes,
                                      .log_bytes = census->log_bytes,
                                      .subscriber_count = statuses.count,
                                      .subscribers = statuses.at};
    memcpy((*report)->run, card->run, sizeof card->run);
    return CAIRN_OK;
}

void cairn_channel_report_free(cairn_channel_report *report)
{
    if (report)
        free(report->subscribers);
    free(report);
}

typedef struct inquiry {
    fp_card card;
    cairn_channel_report **report;
} inquiry;

static cairn_status take_census(const void *record, void *arg)
{
    inquiry *self = arg;

    return fp_census_report(record, &self->card, self->report);
}

cairn_status cairn_report_channel(const char *name, cairn_channel_report **report)
{
    inquiry self = {.report = report};

    CM_NEED(name && report);
    *report = NULL;
    CM_TRY(fp_types_init());
    return fp_channel_ask(name, &self.card,
                          &(fp_question){fp_types.signal, &(fp_signal){.kind = FP_COUNT},
                                         fp_types.census, take_census, &self, NULL});
}

static cairn_status take_verdict(const void *record, void *arg)
{
    (void)arg;
    return fp_raise(record);
}

cairn_status cairn_channel_evict(const char *name, uint64_t id, const char *reason)
{
    fp_signal order = {.kind = FP_EVICT, .subscriber = id, .text = reason};
    fp_card card;

    CM_NEED(name);
    CM_TRY(fp_types_init());
    return fp_channel_ask(
        name, &card,
        &(fp_question){fp_types.signal, &order, fp_types.signal, take_verdict, NULL, NULL});
}
