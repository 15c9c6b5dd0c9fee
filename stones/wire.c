/* A type's description crosses once, ahead of its first event. So no receiver waits a round trip
 * for it, or needs a sender that may have exited by then. */
#include "stones/wire.h"

#include <stdio.h>
#include <string.h>

/* What starts each message. The encoded record, or the body of a note, follows. */
typedef struct envelope {
    uint64_t type;   /* its id, or NO_EVENT */
    uint64_t number; /* of the event; or else a wire_note */
} envelope;

enum {
    NO_EVENT = 0,
    LATE_WINDOWS = 4,
};

/* In an envelope's number, it says that attributes come ahead of the record: their size in a word,
 * and then their encoding, padded to a word. */
#define HAS_ATTRIBUTES (UINT64_C(1) << 63)
/* The eight bits below that are its claim. */
#define CLAIM_SHIFT 55
#define NUMBER_MASK ((UINT64_C(1) << CLAIM_SHIFT) - 1)

#define SHORTEST_PUSH (100 * CM_MICROSECOND)
#define PUSHED_PER_NANOSECOND 2 /* bytes */

cairn_status wire_send_note(wire *self, wire_note note, const void *body, size_t size)
{
    char *head;

    if (!self->stream)
        return cm_fail(CAIRN_PEER_LOST, "the bridge has ended");

    uint64_t before = cm_stream_sent(self->stream);

    CM_TRY(cm_stream_begin(self->stream, sizeof(envelope) + size, NULL, 0, 0, (void **)&head));
    memcpy(head, &(envelope){NO_EVENT, note}, sizeof(envelope));
    if (size)
        memcpy(head + sizeof(envelope), body, size);
    CM_TRY(cm_stream_send(self->stream));
    self->note_bytes += cm_stream_sent(self->stream) - before;
    if (note != WIRE_DESCRIPTION && note != WIRE_WAIVE)
        cm_stream_hurry(self->stream);
    return CAIRN_OK;
}

static cairn_status describe_type(wire *self, const cairn_type *type)
{
    if (!cm_map_get(&self->described, type->id)) {
        CM_TRY(
            wire_send_note(self, WIRE_DESCRIPTION, type->description.data, type->description.size));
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

/* A number is never used again, since word of a dropped event may come at any time. Once they have
 * run out, events cross with no claim. */
static uint64_t claim_beyond(wire *self, const cairn_event *event)
{
    for (size_t i = self->claimants.count; i > 0; i--) {
        const claimant *known = &self->claimants.at[i - 1];

        if (known->origin == event->origin && known->claim == event->claim)
            return i;
    }
    if (!event->origin || self->claimants.count == UINT8_MAX ||
        CM_PUSH(&self->claimants, ((claimant){event->origin, event->claim})) != CAIRN_OK)
        return 0;
    stone_hold(event->origin);
    return self->claimants.count;
}

void wire_waive(cairn_stone *stone, uint8_t claim, uint64_t number)
{
    uint64_t which = (uint64_t)claim << CLAIM_SHIFT | number;

    wire_send_note((wire *)stone, WIRE_WAIVE, &which, sizeof which);
}

static cairn_status hear_waiver(const wire *self, ffs_span body)
{
    uint64_t which;

    if (body.size != sizeof which)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed note of a dropped event");
    memcpy(&which, body.data, sizeof which);

    size_t index = (size_t)(which >> CLAIM_SHIFT) - 1;

    if (index < self->claimants.count)
        event_waive(&(cairn_event){.origin = self->claimants.at[index].origin,
                                   .claim = self->claimants.at[index].claim,
                                   .number = which & NUMBER_MASK});
    return CAIRN_OK;
}

static cairn_status send_encoded(wire *self, const cairn_event *event, const ffs_extent *extent,
                                 const cm_slice *bulk, size_t bulk_count)
{
    const cairn_attributes *attributes = event->attributes;
    envelope lead = {event->type->id, event->number | (attributes ? HAS_ATTRIBUTES : 0)};
    size_t record_at = sizeof lead + (attributes ? room_for_attributes(attributes->size) : 0);
    char *head;

    if (!self->stream)
        return self->stone.fault.status
                   ? cm_fault_raise(&self->stone.fault)
                   : cm_fail(CAIRN_PEER_LOST, "the node that it was for has gone");
    if (event->claim)
        lead.number |= claim_beyond(self, event) << CLAIM_SHIFT;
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
static cairn_status send_by_reference(wire *self, const cairn_event *owned)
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

/* A socket copies the bytes anyway, so it is given the submitter's own arrays. Only
 * what it has not taken in a time that a fast link needs is copied, so that the call can return. */
static cairn_status send_in_place(wire *self, const cairn_event *event, const ffs_extent *extent)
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

cairn_status wire_take(cairn_stone *stone, cairn_event *event)
{
    wire *self = (wire *)stone;
    cairn_event *owned;
    ffs_extent extent;

    CM_TRY(ffs_measure(event->type, event->record, self->transport->inline_limit + 1, &extent));
    if (extent.detached_count == 0)
        return send_encoded(self, event, &extent, event_attachments(event),
                            event_attachment_count(event));
    if ((self->transport->capabilities & CM_ON_SOCKET) && event->may_unlock && !event->body &&
        !stone_acting(stone->node))
        return send_in_place(self, event, &extent);
    CM_TRY(event_retain(event, &owned));

    cairn_status status = send_by_reference(self, owned);

    event_release(owned);
    return status;
}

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

void wire_credit(cairn_stone *stone, uint64_t amount)
{
    const wire *self = (wire *)stone;

    if (self->stream)
        cm_stream_consume(self->stream, amount);
}

bool wire_settle(cairn_stone *stone)
{
    const wire *self = (wire *)stone;

    return !self->stream || cm_stream_settle(self->stream);
}

/* A note is paid for on arrival, ahead of earlier events, so no credit counts that may be for one.
 */
stone_tally wire_tally(cairn_stone *stone)
{
    const wire *self = (wire *)stone;

    if (!self->stream)
        return (stone_tally){0};
    return (stone_tally){cm_stream_sent(self->stream) - self->note_bytes,
                         CM_MAX(cm_stream_credited(self->stream), self->note_bytes) -
                             self->note_bytes};
}

bool wire_outstays(wire *self, const cm_message *message)
{
    const cairn_node *node = self->stone.node;

    return node->closing &&
           (self->late_bytes += message->cost) > LATE_WINDOWS * node->settings.node.window;
}

void wire_hang_up(wire *self)
{
    if (self->stream)
        cm_stream_close(self->stream);
    self->stream = NULL;
    cm_timer_stop(&self->probe_timer);
    cm_map_free(&self->described);
    self->last_described = self->note_bytes = 0;
    while (self->claimants.count)
        stone_release(self->claimants.at[--self->claimants.count].origin);
    free(self->claimants.at);
    memset(&self->claimants, 0, sizeof self->claimants);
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

static cairn_status take_event(wire *self, const cm_message *message, envelope lead, ffs_span body)
{
    cairn_stone *stone = &self->stone, *output = wire_output(self);
    cairn_event *event;
    cairn_status status = unpack(stone, message, lead, body, &event);

    if (status == CAIRN_WRONG_TYPE) {
        cm_set_error("an event from another kind of machine does not fit this one: %s",
                     cairn_last_error());
        stone_undeliverable(stone, status, 1);
        wire_credit(stone, message->cost);
        return CAIRN_OK;
    }
    CM_TRY(status);
    event->number = lead.number & NUMBER_MASK;
    event->claim = (uint8_t)(lead.number >> CLAIM_SHIFT);
    event->from = wire_sender(self);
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

cairn_status wire_receive(wire *self, const cm_message *message, wire_note_handler *on_note)
{
    envelope lead;

    if (message->size < sizeof lead)
        return cm_fail(CAIRN_CORRUPT, "it sent an event with no envelope");
    memcpy(&lead, message->head, sizeof lead);

    ffs_span body = {message->head + sizeof lead, message->size - sizeof lead};

    if (lead.type != NO_EVENT)
        return take_event(self, message, lead, body);
    wire_credit(&self->stone, message->cost);
    if (lead.number == WIRE_DESCRIPTION)
        return learn_type(self->stone.node, body);
    if (lead.number == WIRE_PROBE)
        return wire_hear_probe(self, body);
    if (lead.number == WIRE_WAIVE)
        return hear_waiver(self, body);
    if (lead.number <= WIRE_MOVED && on_note)
        return on_note(self, (wire_note)lead.number, body);
    return cm_fail(CAIRN_CORRUPT, "it sent a note of the wrong kind");
}

cairn_status wire_accept(const stone_kind *kind, const cm_stream_handlers *handlers,
                         cm_stream *stream, cairn_stone *output, wire **made)
{
    cairn_stone *stone;

    CM_TRY(stone_create(output->node, kind, NULL, &stone));

    cairn_status status = stone_link(stone, output);

    if (status != CAIRN_OK) {
        stone_destroy(stone);
        return status;
    }
    cm_list_append(&output->feeders, &stone->in_feeders);
    *made = (wire *)stone;
    (*made)->stream = stream;
    (*made)->transport = cm_stream_transport(stream);
    cm_stream_accept(stream, handlers, stone);
    return CAIRN_OK;
}
