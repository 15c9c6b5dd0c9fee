/* The serving end of requests. */
#include "stones/remote/session.h"

#include <stdio.h>

struct session {
    cairn_node *node;
    cm_list in_node;
    cm_stream *stream;
    cm_queue requests;
    cm_condition asked;
    bool ended, watching;
};

cairn_status message_send(cm_stream *stream, heading lead, const parcel *body)
{
    char *head;

    CM_TRY(parcel_status(body));
    CM_TRY(cm_stream_begin(stream, sizeof lead + body->bytes.count, NULL, 0, 0, (void **)&head));
    memcpy(head, &lead, sizeof lead);
    if (body->bytes.count)
        memcpy(head + sizeof lead, body->bytes.at, body->bytes.count);
    CM_TRY(cm_stream_send(stream));
    cm_stream_hurry(stream);
    return CAIRN_OK;
}

cairn_status message_read(const cm_message *message, heading *lead, parcel *body)
{
    *body = (parcel){0};
    if (message->size < sizeof *lead)
        return cm_fail(CAIRN_CORRUPT, "it sent a request or a reply with no heading");
    memcpy(lead, message->head, sizeof *lead);
    CM_TRY(CM_RESERVE(&body->bytes, message->size));
    body->bytes.count = message->size - sizeof *lead;
    memcpy(body->bytes.at, message->head + sizeof *lead, body->bytes.count);
    return CAIRN_OK;
}

static void free_request(request *done)
{
    parcel_clear(&done->in);
    parcel_clear(&done->out);
    free(done);
}

static void end(session *self)
{
    if (self->stream)
        cm_stream_close(self->stream);
    self->stream = NULL;
    self->ended = true;
    cm_condition_broadcast(&self->asked);
}

static void answer(session *self, request *asked)
{
    cm_loop *loop = node_loop(self->node);
    uint64_t what = asked->heading.what;
    cairn_status status = CAIRN_PEER_LOST;

    /* Other nodes that are closing too must still be able to collect from their stones. */
    if (!self->node->closing || what == VERB_ROUSE || what == VERB_COLLECT) {
        cm_loop_unlock(loop);
        status = verb_serve(asked);
        cm_loop_lock(loop);
    }
    if (status == CAIRN_OK)
        status = parcel_status(&asked->out);
    if (status == CAIRN_PEER_LOST && self->node->closing)
        cm_set_error("the far node is closing");
    if (status != CAIRN_OK) {
        parcel_clear(&asked->out);
        parcel_put_text(&asked->out, cairn_last_error());
    }
    if (!self->stream)
        return;
    cm_stream_consume(self->stream, asked->cost);
    if (message_send(self->stream, (heading){asked->heading.serial, status, 0}, &asked->out) !=
        CAIRN_OK)
        end(self);
}

static void serve(void *arg)
{
    session *self = arg;
    cairn_node *node = self->node;
    cm_loop *loop = node_loop(node);

    cm_loop_stand_by(&self->ended);
    cm_loop_lock(loop);
    while (!self->ended || self->requests.count) {
        request *asked = cm_queue_pop(&self->requests);

        if (!asked) {
            cm_loop_await(loop, &self->asked, CM_FOREVER);
            continue;
        }
        if (!self->ended)
            answer(self, asked);
        free_request(asked);
    }
    end(self);
    cm_loop_unlock(loop);
    if (node->keeper)
        node->keeper->part(node->keeper, self);
    cm_loop_lock(loop);
    cm_list_remove(&self->in_node);
    cm_loop_unlock(loop);
    cm_queue_free(&self->requests);
    free(self);
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    session *self = owner;
    request *asked = calloc(1, sizeof *asked);

    if (!asked)
        return cm_fail_memory();
    *asked = (request){self->node, self, .cost = message->cost};

    cairn_status status = message_read(message, &asked->heading, &asked->in);

    if (status == CAIRN_OK)
        status = cm_queue_push(&self->requests, asked);
    if (status != CAIRN_OK)
        free_request(asked);
    cm_condition_broadcast(&self->asked);
    return status;
}

static void on_ready(void *owner)
{
    (void)owner;
}

static void on_ended(void *owner, cairn_status status)
{
    (void)status;
    end(owner);
}

cairn_status session_accept(cairn_node *node, cm_stream *stream)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

    if (node->quiet)
        return cm_fail(CAIRN_DENIED, "it is a channel's node, whose stones are not for others");
    if (node->deaf)
        return cm_fail(CAIRN_PEER_LOST, "it is closing");

    session *self = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    *self = (session){node, .stream = stream};

    node_loop(node)->has_onlookers = true;

    cairn_status status = node_spawn(node, serve, self);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    cm_list_append(&node->sessions, &self->in_node);
    cm_stream_accept(stream, &handlers, self);
    return CAIRN_OK;
}

void session_watch(session *self)
{
    self->watching = true;
}

/* One that takes none of its notices is cut off, and so learns that it has missed some. */
void sessions_notify(cairn_node *node, const cairn_notice *notice)
{
    parcel body = {0};

    parcel_put_text(&body, notice->subject);
    parcel_put_text(&body, notice->why);
    cm_list_each (at, &node->sessions) {
        session *self = CM_OWNER(at, session, in_node);

        if (self->watching && self->stream &&
            (!cm_stream_has_credit(self->stream) ||
             message_send(self->stream, (heading){0, notice->kind, 0}, &body) != CAIRN_OK))
            end(self);
    }
    parcel_clear(&body);
}

static bool have_ended(void *node)
{
    return cm_list_empty(&((cairn_node *)node)->sessions);
}

static void describe(void *node, char *out, size_t size)
{
    (void)node;
    snprintf(out, size, "a change that a peer asked for to finish");
}

/* A request that is being served is still answered, since its caller must know whether a stone has
 * arrived. */
void sessions_end(cairn_node *node)
{
    cm_wait wait = {.done = have_ended,
                    .describe = describe,
                    .arg = node,
                    .timeout = CM_FOREVER,
                    .patience = node->settings.patience};

    node->deaf = true;
    cm_list_each (at, &node->sessions) {
        session *self = CM_OWNER(at, session, in_node);

        self->ended = true;
        cm_condition_broadcast(&self->asked);
    }
    cm_loop_wait(node_loop(node), &wait);
}
