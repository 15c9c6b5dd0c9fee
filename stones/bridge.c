/* The bridge stone: one end of a stream of events between two nodes. */
#include "stones/bridge.h"

#include "stones/remote/session.h"
#include "stones/remote/stand_in.h"
#include "stones/wire.h"

#include <stdio.h>
#include <string.h>

typedef struct bridge {
    wire wire;
    char target[CM_MAX_TARGET]; /* empty at the end that accepted */
    bool is_heir; /* it only sees the events of a destroyed bridge through, and then goes */
} bridge;

static const stone_kind kind;

cm_stream *bridge_stream(const cairn_stone *stone)
{
    return stone && stone->kind == &kind ? ((const bridge *)stone)->wire.stream : NULL;
}

const cm_transport *bridge_transport(const cairn_stone *stone)
{
    return stone && stone->kind == &kind ? ((const bridge *)stone)->wire.transport : NULL;
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const bridge *self = (bridge *)stone;
    const char *peer =
        self->wire.stream ? cm_stream_peer(self->wire.stream) : "a peer that has gone";

    if (!self->wire.transport)
        snprintf(out, size, "%s to answer, for a bridge to its stone \"%s\"", peer, self->target);
    else if (self->target[0])
        snprintf(out, size, "the stone \"%s\" of %s to take events", self->target, peer);
    else
        snprintf(out, size, "%s to take replies", peer);
}

/* Events that are on their way could be lost unnoticed if the stream closed now. An heir keeps it
 * open until they have been dealt with, and draining the node waits for that. */
static bool leave_to_heir(bridge *self)
{
    cairn_node *node = self->wire.stone.node;
    cairn_stone *stone;

    if (node->quiet || self->is_heir || !self->target[0] || cm_stream_settle(self->wire.stream) ||
        stone_create(node, &kind, NULL, &stone) != CAIRN_OK)
        return false;

    bridge *heir = (bridge *)stone;

    heir->is_heir = true;
    heir->wire.stream = self->wire.stream;
    heir->wire.transport = self->wire.transport;
    memcpy(heir->target, self->target, sizeof heir->target);
    cm_stream_set_owner(heir->wire.stream, heir);
    return true;
}

static cairn_status close_bridge(cairn_stone *stone)
{
    bridge *self = (bridge *)stone;

    while (stone->first && !stone->busy && self->wire.stream &&
           cm_stream_has_credit(self->wire.stream)) {
        cairn_event *event = stone_dequeue(stone);
        cairn_status status = event->type ? wire_take(stone, event) : CAIRN_OK;

        if (status != CAIRN_OK)
            stone_undeliverable(stone, status, 1);
        event_release(event);
    }
    if (self->wire.stream && leave_to_heir(self))
        self->wire.stream = NULL;
    wire_hang_up(&self->wire);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "bridge",
    .size = sizeof(bridge),
    .max_outputs = 1,
    .take = wire_take,
    .ready = wire_ready,
    .settle = wire_settle,
    .tally = wire_tally,
    .describe_delay = describe_delay,
    .credit = wire_credit,
    .waive = wire_waive,
    .close = close_bridge,
};

static void on_ready(void *owner)
{
    bridge *self = owner;

    self->wire.transport = cm_stream_transport(self->wire.stream);
    if (self->is_heir && cm_stream_settle(self->wire.stream))
        stone_destroy(&self->wire.stone);
    else if (self->wire.stone.first || self->wire.stone.congested)
        stone_schedule(&self->wire.stone);
}

static void on_ended(void *owner, cairn_status status)
{
    bridge *self = owner;
    cairn_stone *stone = &self->wire.stone, *output = wire_output(&self->wire);
    cairn_event *hangup;

    if (self->target[0] && !cm_stream_is_far(self->wire.stream))
        cm_set_error("the bridge to \"%s\" has ended: %s", self->target, cairn_last_error());
    cm_fault_keep(&stone->fault, status == CAIRN_END ? CAIRN_PEER_LOST : status);
    if (status != CAIRN_END)
        node_lose_peer(stone->node, cm_stream_peer(self->wire.stream));
    if (output && event_hangup(stone, status, &hangup) == CAIRN_OK)
        stone_enqueue(output, hangup);
    /* The end that accepted may have sent only notes. */
    if ((self->target[0] || stone->events_in) && !cm_stream_settle(self->wire.stream)) {
        cm_set_error("%s, before it had dealt with every event sent", cairn_last_error());
        stone_undeliverable(stone, stone->fault.status, 1);
    }
    wire_hang_up(&self->wire);
    if (self->is_heir)
        stone_destroy(stone);
    else
        stone_schedule(stone);
}

/* A sender that is cut off learns that not all its events were taken. */
static cairn_status on_message(void *owner, const cm_message *message)
{
    bridge *self = owner;
    cairn_stone *stone = &self->wire.stone;

    CM_TRY(wire_receive(&self->wire, message, NULL));
    if (!self->target[0] && wire_outstays(&self->wire, message)) {
        cm_fault_keep(&stone->fault, cm_fail(CAIRN_PEER_LOST, "the node is closing"));
        wire_hang_up(&self->wire);
    }
    return CAIRN_OK;
}

static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

cairn_status bridge_accept_for(cairn_stone *output, cm_stream *stream, cairn_stone **stone)
{
    wire *made;

    CM_TRY(wire_accept(&kind, &handlers, stream, output, &made));
    *stone = &made->stone;
    return CAIRN_OK;
}

cairn_status bridge_accept(cm_manager *manager, cm_stream *stream, const char *target)
{
    cairn_node *node = CM_OWNER(manager, cairn_node, manager);
    cairn_stone *output, *made;

    if (target[0] == LANE_TARGET[0])
        return inlet_accept(node, stream, target);
    if (strcmp(target, SESSION_TARGET) == 0)
        return session_accept(node, stream);
    CM_TRY(stone_find(node, target, &output));
    return bridge_accept_for(output, stream, &made);
}

cairn_status bridge_create(cairn_node *node, const char *contact, const char *target,
                           cairn_stone **stone)
{
    cairn_stone *made;
    cm_fault outcome = {0};

    CM_TRY(stone_create(node, &kind, NULL, &made));

    bridge *self = (bridge *)made;

    snprintf(self->target, sizeof self->target, "%s", target);
    cm_fault_keep(&outcome, cm_stream_open(&node->manager, contact, target, &handlers, self,
                                           &self->wire.stream));
    if (outcome.status == CAIRN_OK) {
        *stone = made;
    } else {
        self->wire.stream = NULL;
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
