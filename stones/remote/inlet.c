/* The receiving end of a lane. */
#include "stones/remote/stand_in.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct inlet {
    wire wire;
    uint64_t holds, answered; /* the numbers of the last that it asked for, and was given */
    bool dismissed;
} inlet;

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    (void)stone;
    (void)event;
    return cm_fail(CAIRN_UNSUPPORTED,
                   "there is no replying to an event that came by a link between "
                   "nodes, and not by a bridge");
}

static cairn_status close_inlet(cairn_stone *stone)
{
    wire_hang_up((wire *)stone);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "inlet",
    .size = sizeof(inlet),
    .max_outputs = 1,
    .take = take,
    .credit = wire_credit,
    .waive = wire_waive,
    .close = close_inlet,
};

bool stone_is_plumbing(const cairn_stone *stone)
{
    return stone->owner || stone->kind == &kind;
}

static cairn_status on_note(wire *base, wire_note note, ffs_span body)
{
    inlet *self = (inlet *)base;
    cairn_stone *output = wire_output(base);

    if (note == WIRE_END)
        stone_send_end(output, base->sender);
    else if (note == WIRE_FORGIVE && output)
        stone_forgive(output, &base->stone);
    else if (note == WIRE_HELD && body.size == sizeof self->answered)
        memcpy(&self->answered, body.data, sizeof self->answered);
    else if (note != WIRE_FORGIVE)
        return cm_fail(CAIRN_CORRUPT, "it sent an inlet a note that is for a lane");
    return CAIRN_OK;
}

static void hold(inlet *self)
{
    self->holds++;
    wire_send_note(&self->wire, WIRE_HOLD, &self->holds, sizeof self->holds);
}

/* A node that closes takes all that its own stones have for it, wherever they are. */
static cairn_status on_message(void *owner, const cm_message *message)
{
    inlet *self = owner;

    CM_TRY(wire_receive(owner, message, on_note));
    if (wire_outstays(owner, message) && !self->dismissed) {
        const cairn_stone *sender =
            cm_map_get(&self->wire.stone.node->identities, self->wire.sender);

        self->dismissed = !sender || !stone_is_on_loan(sender);
        if (self->dismissed)
            hold(self);
    }
    return CAIRN_OK;
}

static void on_ready(void *owner)
{
    (void)owner;
}

static void on_ended(void *owner, cairn_status status)
{
    wire *self = owner;

    if (status != CAIRN_END) {
        node_lose_peer(self->stone.node, cm_stream_peer(self->stream));
        node_stir(self->stone.node);
    }
    stone_destroy(&self->stone);
}

static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

static void let_go(wire *self)
{
    wire_send_note(self, WIRE_GO, &(uint64_t){0}, sizeof(uint64_t));
}

static void redirect(wire *self, const cairn_stone *stone)
{
    const whereabouts *where = &stand_in_of(stone)->where;

    wire_send_note(self, WIRE_MOVED, where, sizeof *where);
}

cairn_status inlet_accept(cairn_node *node, cm_stream *stream, const char *target)
{
    char *rest;
    uint64_t identity = strncmp(target, LANE_TARGET, strlen(LANE_TARGET)) == 0
                            ? strtoull(target + strlen(LANE_TARGET), &rest, 16)
                            : 0;
    cairn_stone *stone = identity ? cm_map_get(&node->identities, identity) : NULL;
    uint64_t sender = stone ? strtoull(rest, &rest, 16) : 0;
    wire *made;

    if (stone && node->keeper && strtoull(rest, NULL, 16) > node->version)
        return cm_fail(CAIRN_NOT_FOUND, "it has yet to take up the new plan");
    if (!stone || stone_is_plumbing(stone) ||
        (stand_in_of(stone) && !stand_in_of(stone)->where.contact[0]))
        return cm_fail(CAIRN_NOT_FOUND, "it does not have that stone");
    CM_TRY(wire_accept(&kind, &handlers, stream, stone, &made));
    made->sender = sender;
    if (stand_in_of(stone))
        redirect(made, stone);
    else if (!stone->moving)
        let_go(made);
    return CAIRN_OK;
}

static inlet *inlet_at(cm_list *link)
{
    cairn_stone *feeder = CM_OWNER(link, cairn_stone, in_feeders);

    return feeder->kind == &kind ? (inlet *)feeder : NULL;
}

void inlets_hold(cairn_stone *stone)
{
    cm_list_each (at, &stone->feeders) {
        if (inlet_at(at))
            hold(inlet_at(at));
    }
}

void inlets_go(cairn_stone *stone)
{
    cm_list_each (at, &stone->feeders) {
        if (inlet_at(at))
            let_go(&inlet_at(at)->wire);
    }
}

void inlets_redirect(cairn_stone *stone)
{
    cm_list_each (at, &stone->feeders) {
        if (inlet_at(at))
            redirect(&inlet_at(at)->wire, stone);
    }
}

const wire *inlets_find_unheld(const cairn_stone *stone)
{
    cm_list_each (at, &stone->feeders) {
        if (inlet_at(at) && inlet_at(at)->holds != inlet_at(at)->answered)
            return &inlet_at(at)->wire;
    }
    return NULL;
}

bool inlets_have(const cairn_stone *stone, uint64_t sender)
{
    cm_list_each (at, &stone->feeders) {
        if (inlet_at(at) && inlet_at(at)->wire.sender == sender)
            return true;
    }
    return false;
}
