/* A source that accepts no connections calls a gateway at the other site, and keeps one idle stream
 * open to it. That gateway sends its guests' streams back over the same connection. */
#include "flexpath/gateway/gateway.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SHORTEST_BACKOFF (50 * CM_MILLISECOND)
#define LONGEST_BACKOFF (2 * CM_SECOND)

static cairn_status refuse_message(void *owner, const cm_message *message)
{
    (void)owner, (void)message;
    return cm_fail(CAIRN_CORRUPT, "it sent a message where none belongs");
}

/* At the source */

static void on_answer(void *owner)
{
    cairn_gateway *gateway = owner;
    fp_outcall *call = &gateway->call;

    if (call->answered || !cm_stream_has_credit(call->stream))
        return;
    call->answered = true;
    call->answered_at = cm_now();
    call->last_failure[0] = '\0';
    fp_report(&gateway->reporter, FP_SAY_SOURCE, "reached %s", cm_stream_peer(call->stream));
}

static void hang_up(fp_outcall *call)
{
    if (call->stream)
        cm_stream_close(call->stream);
    call->stream = NULL;
    call->answered = false;
}

static void on_call_ended(void *owner, cairn_status status)
{
    cairn_gateway *gateway = owner;
    fp_outcall *call = &gateway->call;
    cm_time now = cm_now();

    (void)status;
    if (strcmp(call->last_failure, cairn_last_error()) != 0) {
        snprintf(call->last_failure, sizeof call->last_failure, "%s", cairn_last_error());
        fp_report(&gateway->reporter, FP_SAY_SOURCE, "%s; dialling again", call->last_failure);
    }
    if (call->answered && now - call->answered_at > call->backoff)
        call->backoff = SHORTEST_BACKOFF;
    hang_up(call);
    cm_timer_start(node_loop(gateway->node), &call->redial, now + call->backoff);
    call->backoff = CM_MIN(2 * call->backoff, LONGEST_BACKOFF);
}

static void dial(cm_timer *timer)
{
    static const cm_stream_handlers handlers = {refuse_message, on_answer, on_call_ended};
    cairn_gateway *gateway = CM_OWNER(timer, cairn_gateway, call.redial);
    fp_outcall *call = &gateway->call;
    cm_stream *stream;

    if (fp_gate_handlers.check_key(&gateway->gate, gateway->key.id) == CAIRN_DENIED) {
        fp_report(&gateway->reporter, FP_SAY_SOURCE, "stopped dialling: %s", cairn_last_error());
        return;
    }

    cairn_status status =
        cm_gate_call(&gateway->gate, call->contact, call->target, &handlers, gateway, &stream);

    if (status == CAIRN_OK)
        call->stream = stream;
    else
        on_call_ended(gateway, status);
}

cairn_status fp_outcall_start(cairn_gateway *gateway)
{
    fp_outcall *call = &gateway->call;
    fp_rights rights;
    cairn_status status = fp_rights_read(gateway->state, gateway->key.id, &rights);

    if (status == CAIRN_NOT_FOUND)
        return cm_fail(CAIRN_DENIED,
                       "the key %016" PRIx64 " is unknown in %s; a source dials with a key that "
                       "it has created",
                       gateway->key.id, gateway->state);
    CM_TRY(status);
    CM_TRY(fp_gate_handlers.check_key(&gateway->gate, gateway->key.id));
    if (memcmp(rights.key.secret, gateway->key.secret, CM_KEY_SIZE) != 0)
        return cm_fail(CAIRN_DENIED, "the key is wrong: its secret is not the one that was issued");
    snprintf(call->target, sizeof call->target, FP_SOURCE_TARGET "%016" PRIx64,
             gateway->node->manager.self.id);
    call->backoff = SHORTEST_BACKOFF;
    call->redial.fire = dial;
    dial(&call->redial);
    return CAIRN_OK;
}

void fp_outcall_stop(cairn_gateway *gateway)
{
    cm_timer_stop(&gateway->call.redial);
    hang_up(&gateway->call);
}

/* At the gateway that meets it */

static void ignore(void *owner)
{
    (void)owner;
}

static void let_source_go(fp_meeting *meeting)
{
    if (meeting->source)
        cm_stream_close(meeting->source);
    meeting->source = NULL;
    cm_fault_clear(&meeting->denial);
}

static void on_source_ended(void *owner, cairn_status status)
{
    cairn_gateway *gateway = owner;
    cm_fault why = {0};

    cm_fault_keep(&why, status);
    fp_report(&gateway->reporter, FP_SAY_SOURCE, "the source is away: %s", cairn_last_error());
    let_source_go(&gateway->meeting);
    if (status == CAIRN_DENIED)
        gateway->meeting.denial = why;
    else
        cm_fault_clear(&why);
}

cairn_status fp_meeting_welcome(cairn_gateway *gateway, cm_stream *stream, const char *run)
{
    static const cm_stream_handlers handlers = {refuse_message, ignore, on_source_ended};
    fp_meeting *meeting = &gateway->meeting;

    /* The same source calls again when it has noticed a cut before this end has. */
    if (meeting->source && strcmp(meeting->source_run, run) != 0 &&
        cm_stream_is_heard(meeting->source))
        return cm_fail(CAIRN_IN_USE, "another source with that key is here, %s",
                       cm_stream_peer(meeting->source));
    let_source_go(meeting);
    cm_gate_turn_back(stream);
    cm_stream_accept(stream, &handlers, gateway);
    meeting->source = stream;
    snprintf(meeting->source_run, sizeof meeting->source_run, "%s", run);
    fp_report(&gateway->reporter, FP_SAY_SOURCE, "the source is here: %s", cm_stream_peer(stream));
    return CAIRN_OK;
}

cairn_status fp_meeting_pass_on(cairn_gateway *gateway, cm_stream *stream, const char *target)
{
    fp_meeting *meeting = &gateway->meeting;

    CM_TRY(cm_fault_raise(&meeting->denial));
    if (!meeting->source)
        return cm_fail(CAIRN_UNREACHABLE, CM_SOURCE_AWAY);
    return fp_relay_start(&gateway->node->manager, &meeting->relays, stream, meeting->contact,
                          target);
}

void fp_meeting_close(cairn_gateway *gateway)
{
    fp_relays_close(&gateway->meeting.relays);
    let_source_go(&gateway->meeting);
}
