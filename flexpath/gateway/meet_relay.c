/* Joins two streams, message by message. A message is paid for when the far end has paid for it, so
 * the ends see each other's credit, and the relay holds no more than a window each way. */
#include "flexpath/gateway/gateway.h"

#include <string.h>

typedef struct cargo {
    cm_slice slice;
    cm_get *get; /* while a slice that was only lent is being fetched */
} cargo;

typedef struct transit {
    cm_list link;
    uint64_t cost;
    uint64_t paid_at; /* once it has been sent: the other stream's credit that covers it */
    cm_slice head;
    size_t needed, count;
    cargo bulk[];
} transit;

typedef struct relay relay;

/* A stream, and the messages that have come from it. */
typedef struct leg {
    relay *relay;
    cm_stream *stream;
    cm_list waiting, unpaid;
    bool closed;
} leg;

struct relay {
    leg legs[2];
    cm_task fetched;
    cm_list link;
};

static leg *other(leg *side)
{
    return &side->relay->legs[side == side->relay->legs];
}

static transit *first_of(const cm_list *list)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a message leaves its list before it is freed
    return cm_list_empty(list) ? NULL : CM_OWNER(list->next, transit, link);
}

static void unload(transit *message)
{
    for (size_t i = 0; i < message->count; i++) {
        if (message->bulk[i].get)
            (void)cm_get_finish(message->bulk[i].get);
        cm_buffer_release(message->bulk[i].slice.buffer);
    }
    cm_buffer_release(message->head.buffer);
    message->head.buffer = NULL;
    message->count = 0;
}

static void drop_all(cm_list *list)
{
    for (cm_list *link; (link = cm_list_pop(list));) {
        unload(CM_OWNER(link, transit, link));
        free(CM_OWNER(link, transit, link));
    }
}

/* Tells both ends the status, and this thread's last error. */
static void finish(relay *self, cairn_status status)
{
    cm_fault why = {0};

    cm_fault_keep(&why, status);
    for (leg *side = self->legs; side < self->legs + 2; side++) {
        drop_all(&side->waiting);
        drop_all(&side->unpaid);
        cm_stream_close_with(side->stream, cm_fault_raise(&why));
    }
    cm_fault_clear(&why);
    cm_task_cancel(&self->fetched);
    cm_list_remove(&self->link);
    free(self);
}

static bool is_whole(const transit *message)
{
    for (size_t i = 0; i < message->count; i++) {
        if (message->bulk[i].get && !message->bulk[i].get->complete)
            return false;
    }
    return true;
}

static cairn_status send_on(cm_stream *to, transit *message)
{
    cm_slice bulk[CM_MAX_BULK];
    void *head;

    for (size_t i = 0; i < message->count; i++) {
        cm_get *get = message->bulk[i].get;

        bulk[i] = message->bulk[i].slice;
        message->bulk[i].get = NULL;
        CM_TRY(get ? cm_get_finish(get) : CAIRN_OK);
    }
    CM_TRY(cm_stream_begin(to, message->head.size, bulk, message->count, message->needed, &head));
    memcpy(head, cm_slice_data(message->head), message->head.size);
    CM_TRY(cm_stream_send(to));
    message->paid_at = cm_stream_sent(to);
    unload(message);
    return CAIRN_OK;
}

/* CAIRN_END once a stream that was closed has nothing left to pass on. */
static cairn_status pass_from(leg *from)
{
    cm_stream *to = other(from)->stream;
    transit *message;

    while ((message = first_of(&from->unpaid)) && message->paid_at <= cm_stream_credited(to)) {
        cm_stream_consume(from->stream, message->cost);
        cm_list_pop(&from->unpaid);
        free(message);
    }
    while ((message = first_of(&from->waiting)) && cm_stream_ready(to) && is_whole(message)) {
        CM_TRY(send_on(to, message));
        cm_list_append(&from->unpaid, cm_list_pop(&from->waiting));
    }
    /* The sender may be waiting for less credit than the receiver would give unasked. */
    cm_stream_settle(to);
    return from->closed && !message ? cm_fail(CAIRN_END, "closed") : CAIRN_OK;
}

static void pass_both_ways(relay *self)
{
    cairn_status status = pass_from(&self->legs[0]);

    if (status == CAIRN_OK)
        status = pass_from(&self->legs[1]);
    if (status != CAIRN_OK)
        finish(self, status);
}

static void on_fetched(cm_task *task)
{
    pass_both_ways(CM_OWNER(task, relay, fetched));
}

static cairn_status load(leg *from, cm_slice slice, cargo *into)
{
    if (slice.buffer->data) {
        into->slice = (cm_slice){cm_buffer_hold(slice.buffer), slice.offset, slice.size};
        return CAIRN_OK;
    }
    CM_TRY(cm_stream_alloc(from->stream, slice.size, &into->slice));
    CM_TRY(cm_get_start(slice, cm_slice_data(into->slice), &into->get));
    into->get->then = &from->relay->fetched;
    return CAIRN_OK;
}

static cairn_status on_message(void *owner, const cm_message *received)
{
    leg *from = owner;
    transit *message = calloc(1, sizeof *message + received->bulk_count * sizeof(cargo));

    if (!message)
        return cm_fail_memory();
    message->cost = received->cost;
    message->needed = received->needed;
    message->count = received->bulk_count;
    cm_list_append(&from->waiting, &message->link);

    cairn_status status = cm_stream_alloc(from->stream, received->size, &message->head);

    for (size_t i = 0; status == CAIRN_OK && i < message->count; i++)
        status = load(from, received->bulk[i], &message->bulk[i]);
    if (status != CAIRN_OK) {
        finish(from->relay, status);
        return CAIRN_OK;
    }
    memcpy(cm_slice_data(message->head), received->head, received->size);
    pass_both_ways(from->relay);
    return CAIRN_OK;
}

static void on_ready(void *owner)
{
    pass_both_ways(((leg *)owner)->relay);
}

static void on_ended(void *owner, cairn_status status)
{
    leg *side = owner;

    side->closed = true;
    if (status == CAIRN_END && !other(side)->closed)
        pass_both_ways(side->relay);
    else
        finish(side->relay, status);
}

cairn_status fp_relay_start(cm_manager *manager, cm_list *relays, cm_stream *stream,
                            const char *contact, const char *target)
{
    static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};
    relay *self = calloc(1, sizeof *self);

    if (!self)
        return cm_fail_memory();
    for (leg *side = self->legs; side < self->legs + 2; side++) {
        side->relay = self;
        cm_list_init(&side->waiting);
        cm_list_init(&side->unpaid);
    }

    leg *in = &self->legs[0], *out = &self->legs[1];
    cairn_status status = cm_stream_open(manager, contact, target, &handlers, out, &out->stream);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    in->stream = stream;
    self->fetched.run = on_fetched;
    cm_stream_accept(stream, &handlers, in);
    cm_list_append(relays, &self->link);
    return CAIRN_OK;
}

void fp_relays_close(cm_list *relays)
{
    cm_list_each (at, relays)
        finish(CM_OWNER(at, relay, link), cm_fail(CAIRN_PEER_LOST, "the gateway is stopping"));
}
