/* Asking a publisher how it is, without joining its channel. */
#include "flexpath/card.h"
#include "flexpath/tree.h"

#define PROBE_LIMIT (2 * CM_SECOND)

typedef struct probe {
    const fp_card *card;
    fp_welcome *answer;
    bool answered;
    cm_fault failure;
} probe;

static void on_answer(cairn_event *event, void *arg)
{
    probe *self = arg;

    if (event->type->id != fp_types.welcome->id)
        return;
    *self->answer = *(const fp_welcome *)event->record;
    self->answer->run = self->answer->stone = self->answer->contacts = self->answer->transport =
        NULL;
    self->answered = true;
}

static void on_hangup(cairn_stone *bridge, cairn_status status, const char *why, void *arg)
{
    probe *self = arg;

    (void)bridge;
    (void)status;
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
    cm_wait wait = {.done = is_over,
                    .describe = describe,
                    .arg = self,
                    .timeout = PROBE_LIMIT,
                    .patience = CM_FOREVER};

    CM_TRY(terminal_create(caller->node, NULL, NULL, on_answer, self, &caller->coordinator));
    caller->coordinator->trusted = true;
    caller->coordinator->on_hangup = on_hangup;
    caller->coordinator->hangup_arg = self;
    CM_TRY(fp_member_dial(caller, self->card->contact, self->card->stone, 0, bridge));
    CM_TRY(fp_signal_to(*bridge, (fp_signal){.kind = FP_QUERY}));
    CM_TRY(cm_loop_wait(fp_loop(caller), &wait));
    return self->answered ? CAIRN_OK : cm_fault_raise(&self->failure);
}

cairn_status fp_contact_probe(const fp_card *card, const cm_settings *settings, fp_welcome *answer)
{
    probe self = {.card = card, .answer = answer};
    fp_member caller = {0};
    cm_fault outcome = {0};

    CM_TRY(fp_node_acquire(settings, &caller.node));
    cm_loop_lock(fp_loop(&caller));
    cm_fault_keep(&outcome, ask(&self, &caller, &caller.parent));
    fp_member_close(&caller);
    cm_fault_clear(&self.failure);
    return cm_fault_hand_over(&outcome);
}
