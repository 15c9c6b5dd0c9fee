/* The asking end of requests. */
#include "stones/remote/session.h"

#include <stdio.h>

/* Seconds that an answer may take beyond the time that the far node was given. */
#define GRACE 2.0

typedef struct kept_notice {
    cairn_notice_kind kind;
    uint64_t cost;
    parcel texts;
} kept_notice;

struct caller {
    cairn_node *node;
    cm_stream *stream;
    cm_fault lost;

    heading asked;
    parcel unsent;
    bool sent, answered;
    cairn_status status;
    parcel answer;

    cm_queue notices;
    kept_notice *shown;
};

static void free_notice(kept_notice *notice)
{
    if (notice)
        parcel_clear(&notice->texts);
    free(notice);
}

static cairn_status keep_notice(caller *self, heading lead, parcel *body, uint64_t cost)
{
    kept_notice *notice = malloc(sizeof *notice);

    if (!notice || cm_queue_push(&self->notices, notice) != CAIRN_OK) {
        free(notice);
        return cm_fail_memory();
    }
    *notice = (kept_notice){(cairn_notice_kind)lead.what, cost, *body};
    *body = (parcel){0};
    return CAIRN_OK;
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    caller *self = owner;
    heading lead;
    parcel body;
    cairn_status status = message_read(message, &lead, &body);

    if (status == CAIRN_OK && lead.serial == 0) {
        status = keep_notice(self, lead, &body, message->cost);
    } else if (status == CAIRN_OK) {
        cm_stream_consume(self->stream, message->cost);
        if (lead.serial == self->asked.serial && !self->answered) {
            self->answered = true;
            self->status = lead.what <= CAIRN_FAULT ? (cairn_status)lead.what : CAIRN_CORRUPT;
            self->answer = body;
            body = (parcel){0};
        }
    }
    parcel_clear(&body);
    return status;
}

static void on_ready(void *owner)
{
    caller *self = owner;

    if (self->sent || !self->asked.serial || !cm_stream_has_credit(self->stream))
        return;
    self->sent = true;
    cm_fault_keep(&self->lost, message_send(self->stream, self->asked, &self->unsent));
    parcel_clear(&self->unsent);
}

static void on_ended(void *owner, cairn_status status)
{
    caller *self = owner;

    cm_fault_keep(&self->lost, status == CAIRN_END ? CAIRN_PEER_LOST : status);
}

cairn_status caller_open(cairn_node *node, const char *contact, caller **made)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};
    caller *self = calloc(1, sizeof *self);

    *made = NULL;
    if (!self)
        return cm_fail_memory();
    self->node = node;

    cairn_status status =
        cm_stream_open(&node->manager, contact, SESSION_TARGET, &handlers, self, &self->stream);

    if (status == CAIRN_OK)
        *made = self;
    else
        free(self);
    return status;
}

void caller_close(caller *self)
{
    if (!self)
        return;
    cm_stream_close(self->stream);
    while (self->notices.count)
        free_notice(cm_queue_pop(&self->notices));
    free_notice(self->shown);
    cm_queue_free(&self->notices);
    parcel_clear(&self->unsent);
    parcel_clear(&self->answer);
    cm_fault_clear(&self->lost);
    free(self);
}

static void describe(void *arg, char *out, size_t size)
{
    snprintf(out, size, "%s to answer", cm_stream_peer(((caller *)arg)->stream));
}

static bool is_connected(void *arg)
{
    const caller *self = arg;

    return self->lost.status || cm_stream_has_credit(self->stream);
}

cairn_status caller_await_connection(caller *self, double timeout)
{
    CM_TRY(node_wait(self->node, is_connected, describe, self, timeout));
    return cm_fault_raise(&self->lost);
}

cairn_status caller_send(caller *self, verb what, parcel *body, double timeout)
{
    parcel_clear(&self->unsent);
    parcel_clear(&self->answer);
    if (body) {
        self->unsent = *body;
        *body = (parcel){0};
    }
    CM_TRY(parcel_status(&self->unsent));
    CM_TRY(cm_fault_raise(&self->lost));
    self->asked = (heading){self->asked.serial + 1, what, timeout};
    self->sent = self->answered = false;
    on_ready(self);
    return CAIRN_OK;
}

static bool is_answered(void *arg)
{
    const caller *self = arg;

    return self->answered || self->lost.status;
}

cairn_status caller_await(caller *self, parcel *answer, double timeout)
{
    cairn_status status = node_wait(self->node, is_answered, describe, self, timeout);

    if (answer)
        *answer = (parcel){0};
    /* What has not been sent by now never is. */
    self->sent = true;
    CM_TRY(status);
    if (!self->answered)
        return cm_fault_raise(&self->lost);
    if (self->status != CAIRN_OK) {
        const char *why = parcel_take_text(&self->answer);

        return cm_fail(self->status, "%s", why ? why : cairn_status_text(self->status));
    }
    if (answer) {
        *answer = self->answer;
        self->answer = (parcel){0};
    }
    return CAIRN_OK;
}

cairn_status caller_ask(caller *self, verb what, parcel *body, parcel *answer, double timeout)
{
    cm_time span = cm_timeout(timeout, self->node->settings.timeout);

    if (answer)
        *answer = (parcel){0};
    CM_TRY(caller_send(self, what, body, cm_seconds(span)));
    return caller_await(self, answer, cm_seconds(span) + GRACE);
}

cairn_status caller_ask_once(cairn_node *node, const char *contact, verb what, parcel *body,
                             parcel *answer, double timeout)
{
    cm_fault outcome = {0};
    caller *self;

    if (answer)
        *answer = (parcel){0};
    cm_fault_keep(&outcome, caller_open(node, contact, &self));
    if (self)
        cm_fault_keep(&outcome, caller_ask(self, what, body, answer, timeout));
    else if (body)
        parcel_clear(body);
    caller_close(self);
    return cm_fault_hand_over(&outcome);
}

static bool has_notice(void *arg)
{
    const caller *self = arg;

    return self->notices.count || self->lost.status;
}

static void describe_watch(void *arg, char *out, size_t size)
{
    snprintf(out, size, "a notice from %s", cm_stream_peer(((caller *)arg)->stream));
}

cairn_status caller_next_notice(caller *self, cairn_notice *notice, double timeout)
{
    CM_TRY(node_wait(self->node, has_notice, describe_watch, self, timeout));
    free_notice(self->shown);
    self->shown = cm_queue_pop(&self->notices);
    if (!self->shown)
        return cm_fault_raise(&self->lost);
    cm_stream_consume(self->stream, self->shown->cost);
    notice->kind = self->shown->kind;
    notice->subject = parcel_take_text(&self->shown->texts);
    notice->why = parcel_take_text(&self->shown->texts);
    if (!notice->subject || !notice->why)
        return cm_fail(CAIRN_CORRUPT, "the far node sent a malformed notice");
    return CAIRN_OK;
}

void request_put_stone(parcel *out, const char *name, uint64_t identity)
{
    parcel_put_text(out, name);
    parcel_put_number(out, identity);
}
