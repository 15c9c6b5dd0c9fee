/* Both ends of the questions about a channel. An answer is put together field by field, so that
 * nothing of a card crosses by accident: that has the publisher's key. */
#include "flexpath/gateway/far.h"

#include "flexpath/gateway/errand.h"
#include "flexpath/subscribe/subscriber.h"

#include <stdio.h>

#define RUN_CHARACTERS "0123456789abcdefT-"

/* It becomes part of a path. */
static cairn_status take_run(parcel *in, const char **run)
{
    *run = parcel_take_text(in);
    if (!*run || !**run || (*run)[strspn(*run, RUN_CHARACTERS)])
        return cm_fail(CAIRN_INVALID, "the question names no run");
    return CAIRN_OK;
}

static void take_text(parcel *in, char *out, size_t size)
{
    const char *text = parcel_take_text(in);

    snprintf(out, size, "%s", text ? text : "");
}

cairn_status fp_answer_kept(fp_errand_job *job)
{
    uint64_t first, end;
    const char *run;

    CM_TRY(take_run(&job->in, &run));
    CM_TRY(fp_kept_steps(job->path, job->name, run, &first, &end));
    parcel_put_number(&job->out, first);
    parcel_put_number(&job->out, end);
    return CAIRN_OK;
}

cairn_status fp_answer_step(fp_errand_job *job)
{
    const char *run;

    CM_TRY(take_run(&job->in, &run));

    uint64_t step = parcel_take_number(&job->in);

    CM_TRY(parcel_status(&job->in));
    return fp_check_kept(job->path, job->name, run, step);
}

cairn_status fp_answer_info(fp_errand_job *job)
{
    cairn_channel_info info;
    parcel *out = &job->out;

    CM_TRY(cairn_channel_inspect(job->path, &info));
    parcel_put_number(out, info.state);
    parcel_put_text(out, info.run);
    parcel_put_text(out, info.host);
    parcel_put_number(out, (uint64_t)info.pid);
    parcel_put_number(out, (uint64_t)info.started);
    parcel_put_number(out, (uint64_t)info.ranks);
    parcel_put_number(out, (uint64_t)info.subscribers);
    parcel_put_number(out, info.first_step);
    parcel_put_number(out, info.end_step);
    parcel_put_number(out, info.log_bytes);
    return CAIRN_OK;
}

cairn_status fp_far_inspect(const char *url, cairn_channel_info *info)
{
    parcel asked = fp_query_request(url), in;
    cairn_status status = fp_ask_gateway(url, NULL, FP_ASK_INFO, FP_LOOK_LIMIT, &asked, &in);

    if (status == CAIRN_OK) {
        info->state = (cairn_channel_state)parcel_take_number(&in);
        take_text(&in, info->run, sizeof info->run);
        take_text(&in, info->host, sizeof info->host);
        info->pid = (int64_t)parcel_take_number(&in);
        info->started = (int64_t)parcel_take_number(&in);
        info->ranks = (int)parcel_take_number(&in);
        info->subscribers = (int)parcel_take_number(&in);
        info->first_step = parcel_take_number(&in);
        info->end_step = parcel_take_number(&in);
        info->log_bytes = parcel_take_number(&in);
    }
    return fp_query_conclude(&in, status);
}

/* Questions for the publisher's root */

typedef struct courier {
    fp_card card;
    const cairn_type *type;
    parcel *out;
} courier;

static cairn_status carry(const void *record, void *arg)
{
    const courier *self = arg;

    parcel_put_text(self->out, self->card.run);
    parcel_put_number(self->out, self->card.ranks);
    parcel_put_record(self->out, self->type, record);
    return CAIRN_OK;
}

static cairn_status ask_publisher(fp_errand_job *job, const cairn_type *type, const void *record,
                                  const cairn_type *answer_type, const cm_settings *settings)
{
    courier self = {.type = answer_type, .out = &job->out};

    return fp_channel_ask(job->path, &self.card,
                          &(fp_question){type, record, answer_type, carry, &self, settings});
}

cairn_status fp_answer_census(fp_errand_job *job)
{
    return ask_publisher(job, fp_types.signal, &(fp_signal){.kind = FP_COUNT}, fp_types.census,
                         NULL);
}

cairn_status fp_answer_order(fp_errand_job *job)
{
    const fp_order *order = parcel_take_record(&job->in, fp_types.order);

    if (!order)
        return parcel_status(&job->in);
    if (order->kind != FP_ORDER_TRY && order->kind != FP_ORDER_DEPLOY)
        return cm_fail(CAIRN_INVALID, "the order is not for a deployment");
    job->settings.timeout = cm_timeout(job->timeout, 0);
    return ask_publisher(job, fp_types.order, order, fp_types.receipt, &job->settings);
}

static cairn_status take_answer(parcel *in, fp_card *card, const fp_question *question)
{
    *card = (fp_card){0};
    take_text(in, card->run, sizeof card->run);
    card->ranks = parcel_take_number(in);

    const void *record = parcel_take_record(in, question->answer_type);

    return record ? question->take(record, question->arg) : parcel_status(in);
}

cairn_status fp_far_ask(const char *url, fp_card *card, const fp_question *question)
{
    bool orders = question->type == fp_types.order;

    if (!orders && ((const fp_signal *)question->record)->kind != FP_COUNT)
        return cm_fail(CAIRN_DENIED,
                       "no key can evict a subscriber of \"%s\"; do that at the channel's own site",
                       url);

    parcel asked = fp_query_request(url), in;

    if (orders)
        parcel_put_record(&asked, question->type, question->record);

    cairn_status status =
        fp_ask_gateway(url, question->settings, orders ? FP_ASK_ORDER : FP_ASK_CENSUS,
                       orders ? CAIRN_WAIT : FP_LOOK_LIMIT, &asked, &in);

    return fp_query_conclude(&in, status == CAIRN_OK ? take_answer(&in, card, question) : status);
}
