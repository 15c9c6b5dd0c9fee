#include "stones/remote/stand_in.h"

#include <stdio.h>

cairn_stone *stand_in_lane(const cairn_stone *stone, uint64_t sender)
{
    const stand_in *self = stand_in_of(stone);

    return self ? cm_map_get(&self->lanes, sender) : NULL;
}

/* With no memory for a lane, the stand-in is given the event itself, and refuses it. */
static cairn_stone *delegate(cairn_stone *stone, uint64_t from)
{
    cairn_stone *lane = stand_in_lane(stone, from);

    return lane || (!stone->destroyed && lane_create(stone, from, &lane) == CAIRN_OK) ? lane
                                                                                      : stone;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    (void)stone;
    (void)event;
    return cm_fail_memory();
}

static cairn_stone *find_unsettled(const cairn_stone *stone)
{
    const stand_in *self = stone->body;
    cairn_stone *found = NULL;
    size_t cursor = 0;

    for (cairn_stone *lane; (lane = cm_map_next(&self->lanes, &cursor));) {
        if (!stone_settle(lane))
            found = lane;
    }
    return found;
}

static bool settle(cairn_stone *stone)
{
    return !find_unsettled(stone);
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    cairn_stone *lane = find_unsettled(stone);

    if (lane)
        stone_describe_delay(lane, out, size);
    else
        snprintf(out, size, "the stone \"%s\"", stand_in_of(stone)->label);
}

static cairn_stone *any_lane(const stand_in *self)
{
    return cm_map_next(&self->lanes, &(size_t){0});
}

static cairn_status close_lanes(cairn_stone *stone)
{
    for (cairn_stone *lane; (lane = any_lane(stone->body));)
        stone_destroy(lane);
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "stand-in",
    .take = take,
    .settle = settle,
    .describe_delay = describe_delay,
    .close = close_lanes,
    .delegate = delegate,
};

const stone_kind stone_blank_kind = {.name = "stand-in", .take = take};

static void free_stand_in(void *body)
{
    stand_in *self = body;

    cm_map_free(&self->lanes);
    cm_fault_clear(&self->given_up);
    free(self->fed.at);
    free(self->label);
    free(self);
}

cairn_status stand_in_begin(cairn_stone *stone, const char *label)
{
    stand_in *self = calloc(1, sizeof *self);
    cairn_event *queued = stone->first;

    if (!self || !(self->label = strdup(label ? label : ""))) {
        free(self);
        return cm_fail_memory();
    }
    stone->kind = &kind;
    stone->body = self;
    stone->free_body = free_stand_in;
    stone->first = NULL;
    stone->queued_bytes = 0;
    while (queued) {
        cairn_event *next = queued->next;

        stone_enqueue(stone, queued);
        queued = next;
    }
    stone_drop_holds(stone);
    return CAIRN_OK;
}

cairn_status stand_in_find(cairn_node *node, uint64_t identity, const char *label,
                           cairn_stone **stone)
{
    *stone = cm_map_get(&node->identities, identity);
    if (*stone)
        return CAIRN_OK;
    CM_TRY(stone_create(node, &stone_blank_kind, NULL, stone));
    (*stone)->by_peer = true;

    cairn_status status = stone_set_identity(*stone, identity);

    if (status == CAIRN_OK)
        status = stand_in_begin(*stone, label);
    if (status != CAIRN_OK)
        stone_destroy(*stone);
    return status;
}

/* A hangup follows its bridge's events, so those that the stand-in has go last. */
void stand_in_end(cairn_stone *stone)
{
    for (cairn_stone *lane; (lane = any_lane(stone->body));) {
        stone_requeue(stone, lane->first);
        lane->first = NULL;
        stone_destroy(lane);
    }
    stone_drop_body(stone);
}

void stand_in_point(cairn_stone *stone, const whereabouts *where)
{
    stand_in *self = stone->body;
    size_t cursor = 0;

    self->where = *where;
    for (cairn_stone *lane; (lane = cm_map_next(&self->lanes, &cursor));)
        lane_dial(lane);
}

void stand_ins_keep_in_touch(cairn_node *node)
{
    if (node->keeper)
        return;
    cm_list_each (at, &node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        if (stone_is_on_loan(stone))
            delegate(stone, 0);
        for (size_t i = 0; i < stone->outputs.count && !stone_is_plumbing(stone); i++)
            stone_taker(stone->outputs.at[i], stone->identity);
        if (stone->errors)
            stone_taker(stone->errors, stone->identity);
    }
}

void stand_in_give_up(cairn_stone *stone, cairn_status status)
{
    stand_in *self = stone->body;
    size_t cursor = 0;

    cm_fault_keep(&self->given_up, status);
    for (cairn_stone *lane; (lane = cm_map_next(&self->lanes, &cursor));)
        lane_dial(lane);
}

void stand_in_forget_sender(cairn_stone *stone, uint64_t sender)
{
    cairn_stone *lane = stand_in_lane(stone, sender);

    if (lane)
        lane_retire(lane);
}

void stand_ins_forget_sender(const cairn_stone *sender)
{
    for (size_t i = 0; i < sender->outputs.count; i++)
        stand_in_forget_sender(sender->outputs.at[i], sender->identity);
    if (sender->errors)
        stand_in_forget_sender(sender->errors, sender->identity);
}

bool stand_in_is_congested(const cairn_stone *stone)
{
    const stand_in *self = stand_in_of(stone);
    size_t cursor = 0;

    for (const cairn_stone *lane; self && (lane = cm_map_next(&self->lanes, &cursor));) {
        if (lane->congested)
            return true;
    }
    return false;
}

uint64_t stand_in_activity(const cairn_stone *stone)
{
    const stand_in *self = stone->body;
    uint64_t events = 1 + stone->events_in + stone->node->collections;
    size_t cursor = 0;

    for (const cairn_stone *lane; (lane = cm_map_next(&self->lanes, &cursor));)
        events += lane->events_in;
    return events;
}

bool stand_in_may_owe(const cairn_stone *stone)
{
    const stand_in *self = stand_in_of(stone);

    return self && self->feeds_here && !stone->node->keeper && !self->given_up.status &&
           self->collected_at != stand_in_activity(stone);
}
