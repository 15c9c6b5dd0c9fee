/* The bridge stone: one end of a stream of events between two nodes.
 *
 * A type's description crosses once, ahead of its first event. So no receiver waits a round trip
 * for it, or needs a sender that may have exited by then. */
#include "stones/bridge.h"

#include "cm/base/spelling.h"

#include <stdio.h>
#include <string.h>

/* What starts each message. The encoded record, or a description, follows. */
typedef struct envelope {
    uint64_t type; /* its id, or DESCRIPTION */
    uint64_t number;
} envelope;

enum {
    DESCRIPTION = 0
};

/* In an envelope's number, it says that attributes come ahead of the record: their size in a word,
 * and then their encoding, padded to a word. */
#define HAS_ATTRIBUTES (UINT64_C(1) << 63)

#define SHORTEST_PUSH (100 * CM_MICROSECOND)
#define PUSHED_PER_NANOSECOND 2 /* bytes */

typedef struct bridge {
    cairn_stone stone;
    cm_stream *stream;
    const cm_transport *transport;
    char target[CM_MAX_TARGET]; /* empty at the end that accepted */
    cm_map described;
    uint64_t last_described;
    bool is_heir; /* it only sees the events of a destroyed bridge through, and then goes */
} bridge;

static const stone_kind kind;

cm_stream *bridge_stream(const cairn_stone *stone)
{
    return stone && stone->kind == &kind ? ((const bridge *)stone)->stream : NULL;
}

const cm_transport *bridge_transport(const cairn_stone *stone)
{
    return stone && stone->kind == &kind ? ((const bridge *)stone)->transport : NULL;
}

static cairn_status describe_type(bridge *self, const cairn_type *type)
{
    char *head;

    if (!cm_map_get(&self->described, type->id)) {
        CM_TRY(cm_stream_begin(self->stream, sizeof(envelope) + type->description.size, NULL, 0, 0,
                               (void **)&head));
        memcpy(head, &(envelope){DESCRIPTION, 0}, sizeof(envelope));
        memcpy(head + sizeof(envelope), type->description.data, type->description.size);
        CM_TRY(cm_stream_send(self->stream));
        CM_TRY(cm_map_put(&self->described, type->id, self));
        node_loop(self->stone.node)->counters.types_sent++;
    }
    self->last_described = type->id;
    return CAIRN_OK;
}

static size_t room_for_attributes(uint64_t size)
{
    return sizeof size + cm_round_up(size, sizeof size);
}

static void put_attributes(char *out, const cairn_attributes *attributes)
{
    uint64_t size = attributes->size;

    memset(out + room_for_attributes(size) - sizeof size, 0, sizeof size);
    memcpy(mempcpy(out, &size, sizeof size), attributes->bytes, size);
}

/* Takes them, still unchecked, off the front of `body`. */
static cairn_status take_attributes(ffs_span *body, cairn_attributes *attributes)
{
    uint64_t size = 0;

    if (body->size >= sizeof size)
        memcpy(&size, body->data, sizeof size);
    if (size == 0 || size > body->size || room_for_attributes(size) > body->size)
        return cm_fail(CAIRN_CORRUPT, "it sent attributes that do not fit their event");
    *attributes = (cairn_attributes){(char *)body->data + sizeof size, size, 0};
    *body = (ffs_span){(char *)body->data + room_for_attributes(size),
                       body->size - room_for_attributes(size)};
    return CAIRN_OK;
}

static cairn_status send_encoded(bridge *self, const cairn_event *event, const ffs_extent *extent,
                                 const cm_slice *bulk, size_t bulk_count)
{
    const cairn_attributes *attributes = event->attributes;
    envelope lead = {event->type->id, event->number | (attributes ? HAS_ATTRIBUTES : 0)};
    size_t record_at = sizeof lead + (attributes ? room_for_attributes(attributes->size) : 0);
    char *head;

    if (!self->stream)
        return cm_fault_raise(&self->stone.fault);
    if (self->last_described != lead.type)
        CM_TRY(describe_type(self, event->type));
    CM_TRY(cm_stream_begin(self->stream, record_at + extent->size, bulk, bulk_count,
                           extent->detached_count, (void **)&head));
    memcpy(head, &lead, sizeof lead);
    if (attributes)
        put_attributes(head + sizeof lead, attributes);

    /* A message that is begun must be sent. The peer refuses an encoding that failed. */
    cairn_status status = ffs_encode(event->type, event->record, extent, head + record_at);

    CM_TRY(cm_stream_send(self->stream));
    return status;
}

/* An owned event's large arrays are in buffers, which cross by reference. */
static cairn_status send_by_reference(bridge *self, const cairn_event *owned)
{
    size_t attachments = event_attachment_count(owned);
    cm_slice bulk[CM_MAX_BULK];
    ffs_extent extent;

    CM_TRY(ffs_measure(owned->type, owned->record, CM_PRIVATE_LIMIT + 1, &extent));
    for (size_t i = 0; i < extent.detached_count; i++) {
        if (!event_find_array(owned, extent.detached[i], &bulk[i])) {
            CM_TRY(ffs_measure(owned->type, owned->record, SIZE_MAX, &extent));
            break;
        }
    }
    if (extent.detached_count + attachments > CM_MAX_BULK)
        return cm_fail(CAIRN_LIMIT, "an event carries at most %d buffers", CM_MAX_BULK);
    for (size_t i = 0; i < attachments; i++)
        bulk[extent.detached_count + i] = event_attachments(owned)[i];
    return send_encoded(self, owned, &extent, bulk, extent.detached_count + attachments);
}

typedef struct stand_ins {
    cm_slice slices[FFS_MAX_DETACHED];
    size_t count;
} stand_ins;

static bool all_pushed(void *arg)
{
    const stand_ins *arrays = arg;

    for (size_t i = 0; i < arrays->count; i++) {
        if (arrays->slices[i].buffer->references > 1)
            return false;
    }
    return true;
}

/* A transport that pushes copies the bytes anyway, so it is given the submitter's own arrays. Only
 * what it has not taken in a time that a fast link needs is copied, so that the call can return. */
static cairn_status send_in_place(bridge *self, const cairn_event *event, const ffs_extent *extent)
{
    cm_manager *manager = &self->stone.node->manager;
    cairn_status status = CAIRN_OK;
    stand_ins arrays = {.count = 0};
    size_t bytes = 0;

    while (status == CAIRN_OK && arrays.count < extent->detached_count) {
        ffs_span array = extent->detached[arrays.count];

        status =
            cm_buffer_stand_in(manager->pool, array.data, array.size, &arrays.slices[arrays.count]);
        arrays.count += status == CAIRN_OK;
        bytes += array.size;
    }
    if (status == CAIRN_OK)
        status = send_encoded(self, event, extent, arrays.slices, arrays.count);
    if (status == CAIRN_OK)
        cm_loop_pause(&manager->loop, all_pushed, &arrays,
                      SHORTEST_PUSH + (cm_time)(bytes / PUSHED_PER_NANOSECOND));
    for (size_t i = 0; i < arrays.count; i++)
        cm_buffer_step_out(arrays.slices[i]);
    return status;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    bridge *self = (bridge *)stone;
    cairn_event *owned;
    ffs_extent extent;

    CM_TRY(ffs_measure(event->type, event->record, self->transport->inline_limit + 1, &extent));
    if (extent.detached_count == 0)
        return send_encoded(self, event, &extent, event_attachments(event),
                            event_attachment_count(event));
    if (self->transport->push && event->may_unlock && !event->body && !stone_acting(stone->node))
        return send_in_place(self, event, &extent);
    CM_TRY(event_retain(event, &owned));

    cairn_status status = send_by_reference(self, owned);

    event_release(owned);
    return status;
}

static cairn_status ready(cairn_stone *stone)
{
    const bridge *self = (bridge *)stone;

    return self->stream && cm_stream_ready(self->stream) ? CAIRN_OK : CAIRN_TIMED_OUT;
}

static bool settle(cairn_stone *stone)
{
    const bridge *self = (bridge *)stone;

    return !self->stream || cm_stream_settle(self->stream);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const bridge *self = (bridge *)stone;
    const char *peer = self->stream ? cm_stream_peer(self->stream) : "a peer that has gone";

    if (!self->transport)
        snprintf(out, size, "%s to answer, for a bridge to its stone \"%s\"", peer, self->target);
    else if (self->target[0])
        snprintf(out, size, "the stone \"%s\" of %s to take events", self->target, peer);
    else
        snprintf(out, size, "%s to take replies", peer);
}

static void credit(cairn_stone *stone, uint64_t amount)
{
    const bridge *self = (bridge *)stone;

    if (self->stream)
        cm_stream_consume(self->stream, amount);
}

/* Events that are on their way could be lost unnoticed if the stream closed now. An heir keeps it
 * open until they have been dealt with, and draining the node waits for that. */
static bool leave_to_heir(bridge *self)
{
    cairn_node *node = self->stone.node;
    cairn_stone *stone;

    if (node->quiet || self->is_heir || !self->target[0] || cm_stream_settle(self->stream) ||
        stone_create(node, &kind, NULL, &stone) != CAIRN_OK)
        return false;

    bridge *heir = (bridge *)stone;

    heir->is_heir = true;
    heir->stream = self->stream;
    heir->transport = self->transport;
    memcpy(heir->target, self->target, sizeof heir->target);
    cm_stream_set_owner(heir->stream, heir);
    return true;
}

static cairn_status close_bridge(cairn_stone *stone)
{
    bridge *self = (bridge *)stone;

    while (stone->first && !stone->busy && self->stream && cm_stream_has_credit(self->stream)) {
        cairn_event *event = stone_dequeue(stone);
        cairn_status status = event->type ? take(stone, event) : CAIRN_OK;

        if (status != CAIRN_OK)
            stone_undeliverable(stone, status, 1);
        event_release(event);
    }
    if (self->stream && !leave_to_heir(self))
        cm_stream_close(self->stream);
    self->stream = NULL;
    cm_map_free(&self->described);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "bridge",
    .size = sizeof(bridge),
    .max_outputs = 1,
    .take = take,
    .ready = ready,
    .settle = settle,
    .describe_delay = describe_delay,
    .credit = credit,
    .close = close_bridge,
};

static cairn_status learn_type(cairn_node *node, ffs_span description)
{
    void *copy = malloc(description.size + 1);
    const cairn_type *interned;
    cairn_type *type = NULL;

    if (!copy)
        return cm_fail_memory();
    description.data = memcpy(copy, description.data, description.size);

    cairn_status status = ffs_type_parse(description, &type);

    if (status == CAIRN_OK)
        status = node_intern(node, type, &interned);
    node_loop(node)->counters.types_received++;
    cairn_type_release(type);
    free(copy);
    return status;
}

static cairn_stone *live_output(const cairn_stone *stone)
{
    return stone->outputs.count && !stone->outputs.at[0]->destroyed ? stone->outputs.at[0] : NULL;
}

static cairn_status unpack(cairn_stone *stone, const cm_message *message, envelope lead,
                           ffs_span body, cairn_event **event)
{
    const cairn_type *type = node_find_type(stone->node, lead.type);
    cairn_attributes attributes;
    cairn_event encoded;

    if (!type)
        return cm_fail(CAIRN_CORRUPT, "it sent an event of a type that it had not described");
    if (lead.number & HAS_ATTRIBUTES)
        CM_TRY(take_attributes(&body, &attributes));
    event_init(&encoded, stone->node, type, body.data,
               lead.number & HAS_ATTRIBUTES ? &attributes : NULL);
    event_set_slices(&encoded, message->bulk, message->needed, message->bulk_count);
    return event_decode(&encoded, body.size, &stone->converters, event);
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    cairn_stone *stone = owner, *output = live_output(stone);
    cairn_event *event;
    envelope lead;

    if (message->size < sizeof lead)
        return cm_fail(CAIRN_CORRUPT, "it sent an event with no envelope");
    memcpy(&lead, message->head, sizeof lead);

    ffs_span body = {message->head + sizeof lead, message->size - sizeof lead};

    if (lead.type == DESCRIPTION) {
        credit(stone, message->cost);
        return learn_type(stone->node, body);
    }
    cairn_status status = unpack(stone, message, lead, body, &event);

    if (status == CAIRN_WRONG_TYPE) {
        cm_set_error("an event from another kind of machine does not fit this one: %s",
                     cairn_last_error());
        stone_undeliverable(stone, status, 1);
        credit(stone, message->cost);
        return CAIRN_OK;
    }
    CM_TRY(status);
    event->number = lead.number & ~HAS_ATTRIBUTES;
    event->from = stone->identity;
    event->origin = stone_hold(stone);
    event->credit = message->cost;
    stone->events_out++;
    if (output) {
        stone_enqueue(output, event);
    } else {
        stone_undeliverable(
            stone, cm_fail(CAIRN_NOT_FOUND, "a reply came to a bridge that is linked to nothing"),
            1);
        event_release(event);
    }
    return CAIRN_OK;
}

static void on_ready(void *owner)
{
    bridge *self = owner;

    self->transport = cm_stream_transport(self->stream);
    if (self->is_heir && cm_stream_settle(self->stream))
        stone_destroy(&self->stone);
    else if (self->stone.first || !cm_list_empty(&self->stone.holders))
        stone_schedule(&self->stone);
}

static void on_ended(void *owner, cairn_status status)
{
    bridge *self = owner;
    cairn_stone *stone = &self->stone, *output = live_output(stone);
    cairn_event *hangup;

    if (self->target[0])
        cm_set_error("the bridge to \"%s\" has ended: %s", self->target, cairn_last_error());
    cm_fault_keep(&stone->fault, status == CAIRN_END ? CAIRN_PEER_LOST : status);
    if (output && event_hangup(stone, status, &hangup) == CAIRN_OK)
        stone_enqueue(output, hangup);
    if (!cm_stream_settle(self->stream)) {
        cm_set_error("%s, before it had dealt with every event sent", cairn_last_error());
        stone_undeliverable(stone, stone->fault.status, 1);
    }
    cm_stream_close(self->stream);
    self->stream = NULL;
    if (self->is_heir)
        stone_destroy(stone);
    else
        stone_schedule(stone);
}

static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

static cairn_status no_such_stone(cairn_node *node, const char *target)
{
    cm_guess guess = {.typed = target};
    size_t cursor = 0;
    char hint[96];

    for (const cairn_stone *stone; (stone = cm_map_next(&node->names, &cursor));)
        cm_guess_consider(&guess, stone->name, strlen(stone->name));
    return cm_fail(CAIRN_NOT_FOUND, "it has no stone named \"%s\"%s", target,
                   cm_guess_hint(&guess, hint));
}

cairn_status bridge_accept(cm_manager *manager, cm_stream *stream, const char *target)
{
    cairn_node *node = CM_OWNER(manager, cairn_node, manager);
    cairn_stone *output = cm_map_get_name(&node->names, target), *stone;

    if (!output)
        return no_such_stone(node, target);
    CM_TRY(stone_create(node, &kind, NULL, &stone));

    cairn_status status = stone_link(stone, output);

    if (status != CAIRN_OK) {
        stone_destroy(stone);
        return status;
    }
    cm_list_append(&output->feeders, &stone->in_feeders);
    ((bridge *)stone)->stream = stream;
    ((bridge *)stone)->transport = cm_stream_transport(stream);
    cm_stream_accept(stream, &handlers, stone);
    return CAIRN_OK;
}

cairn_status bridge_create(cairn_node *node, const char *contact, const char *target,
                           cairn_stone **stone)
{
    cairn_stone *made;
    cm_fault outcome = {0};

    CM_TRY(stone_create(node, &kind, NULL, &made));

    bridge *self = (bridge *)made;

    snprintf(self->target, sizeof self->target, "%s", target);
    cm_fault_keep(&outcome,
                  cm_stream_open(&node->manager, contact, target, &handlers, self, &self->stream));
    if (outcome.status == CAIRN_OK) {
        *stone = made;
    } else {
        self->stream = NULL;
        stone_destroy(made);
    }
    return cm_fault_hand_over(&outcome);
}

cairn_status cairn_bridge_create(cairn_node *node, const char *contact, const char *target,
                                 cairn_stone **stone)
{
    CM_NEED(node && contact && target && stone);
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node), bridge_create(node, contact, target, stone));
}
