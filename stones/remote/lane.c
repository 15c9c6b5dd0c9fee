/* The sending end of a lane. */
#include "cm/base/log.h"
#include "stones/define/recipe.h"
#include "stones/remote/stand_in.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct lane {
    wire wire;
    uint64_t sender;
    char dialled[CM_CONTACT_MAX];
    bool going;
    uint64_t hold;        /* the number of one that it has yet to answer, or 0 */
    bool ended, end_told; /* its sender has ended, which each node that it reaches must be told */
    bool retiring;
    bool expendable;      /* it carries ticks, which nobody misses */
    uint64_t forgiven_at; /* `events_done`, when it last asked for that */

    /* Of `events_in`: those that were dealt with, and those that will have been at this credit. */
    uint64_t confirmed, awaited, awaited_credit;
} lane;

static const cm_stream_handlers handlers;

static stand_in *owner_of(const lane *self)
{
    return self->wire.stone.owner->body;
}

static void hang_up(lane *self)
{
    wire_hang_up(&self->wire);
    self->wire.transport = NULL;
    self->going = self->end_told = false;
    self->hold = 0;
    self->confirmed = self->awaited = self->wire.stone.events_in;
    self->awaited_credit = self->forgiven_at = 0;
}

/* In an overlay, the keeper finds the stone again. Elsewhere nobody would. */
static void lose_way(lane *self, cairn_status status)
{
    cairn_stone *stone = &self->wire.stone;
    stand_in *owner = owner_of(self);

    if (!stone->node->keeper) {
        bool lost = status != CAIRN_END && status != CAIRN_NOT_FOUND && !owner->given_up.status &&
                    stone_is_on_loan(stone->owner);

        cm_set_error(lost ? "the stone \"%s\" is lost, with any events that it held: %s"
                          : "the way to the stone \"%s\" has ended: %s",
                     owner->label, cairn_last_error());
        if (lost)
            stone_undeliverable(stone->owner, status, 0);
        cm_fault_keep(&owner->given_up, status == CAIRN_END ? CAIRN_PEER_LOST : status);
        cm_fault_keep(&stone->fault, owner->given_up.status);
    } else if (strcmp(owner->where.contact, self->dialled) == 0) {
        owner->where = (whereabouts){0};
    }
    stone_schedule(stone);
    node_stir(stone->node);
}

void lane_dial(cairn_stone *stone)
{
    lane *self = (lane *)stone;
    const stand_in *owner = owner_of(self);
    char target[CM_MAX_TARGET];

    if (self->wire.stream || stone->fault.status)
        return;
    if (owner->given_up.status) {
        cm_fault_keep(&stone->fault, cm_fault_raise(&owner->given_up));
        stone_schedule(stone);
        return;
    }
    if (!owner->where.contact[0]) {
        node_stir(stone->node);
        return;
    }
    memcpy(self->dialled, owner->where.contact, sizeof self->dialled);
    snprintf(target, sizeof target, LANE_TARGET "%" PRIx64 " %" PRIx64 " %" PRIx64,
             stone->owner->identity, self->sender, stone->node->version);

    cairn_status status = cm_stream_open(&stone->node->manager, self->dialled, target, &handlers,
                                         self, &self->wire.stream);

    if (status != CAIRN_OK) {
        self->wire.stream = NULL;
        lose_way(self, status);
    }
}

static cairn_status follow(lane *self, ffs_span body)
{
    stand_in *owner = owner_of(self);
    whereabouts where;

    if (body.size != sizeof where)
        return cm_fail(CAIRN_CORRUPT, "it sent a malformed note of a move");
    memcpy(&where, body.data, sizeof where);
    where.contact[sizeof where.contact - 1] = '\0';
    hang_up(self);
    if (where.moves >= owner->where.moves || strcmp(owner->where.contact, self->dialled) == 0)
        owner->where = where;
    lane_dial(&self->wire.stone);
    return CAIRN_OK;
}

static cairn_status on_note(wire *base, wire_note note, ffs_span body)
{
    lane *self = (lane *)base;

    stone_schedule(&base->stone);
    if (note == WIRE_MOVED)
        return follow(self, body);
    if ((note != WIRE_GO && note != WIRE_HOLD) || body.size != sizeof self->hold)
        return cm_fail(CAIRN_CORRUPT, "it sent a lane a note that is for an inlet");
    base->transport = cm_stream_transport(base->stream);
    self->going = note == WIRE_GO;
    memcpy(&self->hold, body.data, sizeof self->hold);
    return CAIRN_OK;
}

static cairn_status on_message(void *owner, const cm_message *message)
{
    return wire_receive(owner, message, on_note);
}

static void on_ready(void *owner)
{
    lane *self = owner;
    cairn_stone *stone = &self->wire.stone;
    stone_tally credit = wire_tally(stone);

    if (credit.done >= self->awaited_credit) {
        self->confirmed = credit.done == credit.begun ? stone->events_in : self->awaited;
        self->awaited = stone->events_in;
        self->awaited_credit = credit.begun;
    }
    if (stone->first || stone->congested || self->retiring || self->ended != self->end_told)
        stone_schedule(stone);
}

static void on_ended(void *owner, cairn_status status)
{
    lane *self = owner;
    cairn_stone *stone = &self->wire.stone;
    uint64_t doubtful = self->expendable ? 0 : stone->events_in - self->confirmed;
    cm_fault why = {0};

    cm_fault_keep(&why, status);
    if (status != CAIRN_END && status != CAIRN_NOT_FOUND)
        node_lose_peer(stone->node, cm_stream_peer(self->wire.stream));
    if (doubtful) {
        cm_set_error("up to %" PRIu64 " events on their way to \"%s\" were lost: %s", doubtful,
                     owner_of(self)->label, cairn_last_error());
        stone->owner->complained = false;
        stone_undeliverable(stone, CAIRN_PEER_LOST, doubtful);
    }
    hang_up(self);
    lose_way(self, cm_fault_hand_over(&why));
    lane_dial(stone);
}

static const cm_stream_handlers handlers = {on_message, on_ready, on_ended};

static cairn_status ready(cairn_stone *stone)
{
    return ((lane *)stone)->going ? wire_ready(stone) : CAIRN_TIMED_OUT;
}

static bool settle(cairn_stone *stone)
{
    return wire_settle(stone) || ((lane *)stone)->expendable;
}

static void pass_end(cairn_stone *stone)
{
    lane *self = (lane *)stone;

    self->ended = true;
    self->end_told = wire_send_note(&self->wire, WIRE_END, NULL, 0) == CAIRN_OK;
}

/* It answers between two events, so that none can follow the note that says that it has stopped. */
static void produce(cairn_stone *stone)
{
    lane *self = (lane *)stone;

    if (stone->busy) {
        if (self->hold)
            stone_schedule(stone);
    } else if (self->hold) {
        wire_send_note(&self->wire, WIRE_HELD, &self->hold, sizeof self->hold);
        self->hold = 0;
    } else if (self->ended && !self->end_told && ready(stone) == CAIRN_OK) {
        pass_end(stone);
    } else if (self->retiring && !stone->first && wire_settle(stone)) {
        stone_destroy(stone);
    } else if (self->expendable && !self->wire.stream) {
        while (stone->first)
            event_release(stone_dequeue(stone));
    }
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const lane *self = (lane *)stone;
    const char *label = owner_of(self)->label;

    if (!self->wire.stream)
        snprintf(out, size, "the node that has the stone \"%s\" to be running", label);
    else if (!self->wire.transport)
        snprintf(out, size, "%s to answer, for its stone \"%s\"", cm_stream_peer(self->wire.stream),
                 label);
    else
        snprintf(out, size, "the stone \"%s\" of %s to %s", label,
                 cm_stream_peer(self->wire.stream), self->going ? "take events" : "move");
}

static cairn_status close_lane(cairn_stone *stone)
{
    lane *self = (lane *)stone;

    stone_set_congested(stone, false);
    stone->owner->events_in += stone->events_in;
    cm_map_remove(&owner_of(self)->lanes, self->sender);
    hang_up(self);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "lane",
    .size = sizeof(lane),
    .take = wire_take,
    .ready = ready,
    .produce = produce,
    .settle = settle,
    .tally = wire_tally,
    .describe_delay = describe_delay,
    .credit = wire_credit,
    .waive = wire_waive,
    .close = close_lane,
    .pass_end = pass_end,
};

cairn_status lane_create(cairn_stone *owner, uint64_t sender, cairn_stone **stone)
{
    const cairn_stone *from = cm_map_get(&owner->node->identities, sender);

    CM_TRY(stone_create(owner->node, &kind, NULL, stone));

    lane *self = (lane *)*stone;
    cairn_status status = cm_map_put(&stand_in_of(owner)->lanes, sender, self);

    self->sender = sender;
    self->expendable = owner->node->keeper && from && from->recipe && from->recipe->endless;
    (*stone)->owner = stone_hold(owner);
    if (status == CAIRN_OK)
        lane_dial(*stone);
    else
        stone_destroy(*stone);
    return status;
}

bool lane_has_delivered(cairn_stone *stone)
{
    lane *self = (lane *)stone;

    if (!stone->first && !stone->busy && wire_settle(stone))
        return true;
    if (self->wire.transport && self->forgiven_at != stone->events_done + 1) {
        self->forgiven_at = stone->events_done + 1;
        wire_send_note(&self->wire, WIRE_FORGIVE, NULL, 0);
        wire_settle(stone);
    }
    return false;
}

void lane_retire(cairn_stone *stone)
{
    ((lane *)stone)->retiring = true;
    stone_schedule(stone);
}

bool lane_has_ended(const cairn_stone *stone)
{
    return ((const lane *)stone)->ended;
}

bool lane_is_waiting(const cairn_stone *stone)
{
    return !((const lane *)stone)->wire.stream && !stone->fault.status;
}

bool lane_is_dialling(const cairn_stone *stone)
{
    const wire *self = (const wire *)stone;

    return self->stream && !self->transport && !cm_stream_has_credit(self->stream);
}
