/* Asking a publisher something, without joining its channel. */
#include "flexpath/card.h"
#include "flexpath/gateway/far.h"
#include "flexpath/tree.h"

#include <inttypes.h>

#define PROBE_LIMIT (2 * CM_SECOND)

typedef struct probe {
    const fp_card *card;
    const fp_question *question;
    bool answered;
    cm_fault failure;
} probe;

static void on_answer(cairn_event *event, void *arg)
{
    probe *self = arg;

    if (event->type->id != self->question->answer_type->id || self->answered)
        return;
    self->answered = true;
    cm_fault_keep(&self->failure, self->question->take(event->record, self->question->arg));
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    probe *self = arg;

    (void)bridge;
    (void)status;
    if (!self->answered)
        cm_fault_keep(&self->failure, cm_fail(CAIRN_UNREACHABLE, "%s", why));
}

static bool is_over(void *arg)
{
    const probe *self = arg;

    return self->answered || self->failure.status != CAIRN_OK;
}

static void describe(void *arg, char *out, size_t size)
{
    const probe *self = arg;

    snprintf(out, size, "the publisher on %s to answer", self->card->host);
}

static cairn_status ask(probe *self, fp_member *caller, cairn_stone **bridge)
{
    const cm_settings *own = self->question->settings;
    cm_wait wait = {.done = is_over,
                    .describe = describe,
                    .arg = self,
                    .timeout = own ? own->timeout : PROBE_LIMIT,
                    .patience = own ? own->patience : CM_FOREVER};

    CM_TRY(terminal_create(caller->node, NULL, NULL, on_answer, self, &caller->coordinator));
    caller->coordinator->trusted = true;
    caller->coordinator->on_hangup = on_hangup;
    caller->coordinator->hangup_arg = self;
    CM_TRY(fp_member_dial(caller, self->card->contact, self->card->stone, 0, bridge));
    CM_TRY(fp_send(*bridge, self->question->type, self->question->record, NULL, 0));
    CM_TRY(cm_loop_wait(fp_loop(caller), &wait));
    return cm_fault_raise(&self->failure);
}

static cairn_status put_question(const fp_card *card, const cm_settings *settings,
                                 const fp_question *question)
{
    probe self = {.card = card, .question = question};
    fp_member caller = {0};
    cm_fault outcome = {0};

    CM_TRY(fp_node_acquire(settings, &caller.node));
    cm_loop_lock(fp_loop(&caller));
    cm_fault_keep(&outcome, ask(&self, &caller, &caller.parent));
    fp_member_close(&caller);
    cm_fault_clear(&self.failure);
    return cm_fault_hand_over(&outcome);
}

static cairn_status take_welcome(const void *record, void *arg)
{
    fp_welcome *answer = memcpy(arg, record, sizeof *answer);

    answer->run = answer->stone = answer->contacts = answer->transport = NULL;
    return CAIRN_OK;
}

cairn_status fp_contact_probe(const fp_card *card, const cm_settings *settings, fp_welcome *answer)
{
    return put_question(card, settings,
                        &(fp_question){fp_types.signal, &(fp_signal){.kind = FP_QUERY},
                                       fp_types.welcome, take_welcome, answer, NULL});
}

static cairn_status ask_at(const char *name, const char *path, fp_card *card,
                           const fp_question *question)
{
    cm_settings settings;

    CM_TRY(cm_settings_read(NULL, &settings));

    cairn_status status = fp_contact_read(path, card);
    bool absent = status == CAIRN_NOT_FOUND || status == CAIRN_END;

    if (status == CAIRN_OK)
        status = put_question(card, question->settings ? question->settings : &settings, question);

    bool silent = status == CAIRN_UNREACHABLE || status == CAIRN_TIMED_OUT;

    if (absent || (silent && !fp_contact_is_locked(path)))
        return cm_fail(CAIRN_NOT_FOUND, "channel \"%s\" has no live publisher", name);
    if (silent)
        return cm_fail(CAIRN_UNREACHABLE,
                       "the publisher of channel \"%s\", process %" PRId64
                       " on %s, does not answer (%s)",
                       name, card->pid, card->host, cairn_last_error());
    return status;
}

cairn_status fp_channel_ask(const char *name, fp_card *card, const fp_question *question)
{
    char *path;

    if (cm_is_url(name))
        return fp_far_ask(name, card, question);
    CM_TRY(cm_path_absolute(name, &path));

    cairn_status status = ask_at(name, path, card, question);

    free(path);
    return status;
}
