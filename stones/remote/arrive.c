/* The node that a stone moves to. */
#include "stones/control.h"
#include "stones/define/recipe.h"
#include "stones/remote/move.h"

#include <stdio.h>

#define LONGEST_DIAL CM_SECOND

typedef struct arrival {
    cairn_node *node;
    parcel *in;
    stone_draft draft;
    uint64_t identity;
    struct {
        uint64_t moves, events_in, events_out, events_failed, flushed_at, stalled;
        uint64_t frozen, ended, in_cycle;
    } numbers;
    stone_input *inputs;
    size_t input_count;
    CM_ARRAY(cairn_stone *) outputs; /* it holds them; the last is for errors, and may be NULL */
    cairn_event *queue;
} arrival;

static cairn_stone *take_output(arrival *self)
{
    uint64_t identity = parcel_take_number(self->in);
    const char *label = identity ? parcel_take_text(self->in) : NULL;
    whereabouts where = {.moves = identity ? parcel_take_number(self->in) : 0};
    const char *contact = identity ? parcel_take_text(self->in) : NULL;
    cairn_stone *output;

    if (!contact || !parcel_keep(self->in, stand_in_find(self->node, identity, label, &output)))
        return NULL;

    const stand_in *away = stand_in_of(output);

    snprintf(where.contact, sizeof where.contact, "%s", contact);
    if (away && (where.moves > away->where.moves || !away->where.contact[0]) &&
        strcmp(contact, self->node->manager.contact) != 0)
        stand_in_point(output, &where);
    return stone_hold(output);
}

static void take_queue(arrival *self)
{
    cairn_event **last = &self->queue;

    for (uint64_t what; (what = parcel_take_number(self->in)) != PACKED_NOTHING;) {
        if (what == PACKED_EVENT)
            *last = parcel_take_event(self->in, self->node);
        else
            parcel_keep(self->in, event_end(self->node, parcel_take_number(self->in), last));
        if (*last) {
            last = &(*last)->next;
            *last = NULL;
        }
    }
}

static cairn_status unpack(arrival *self)
{
    parcel *in = self->in;

    self->identity = parcel_take_number(in);
    parcel_take_exactly(in, &self->numbers, sizeof self->numbers);
    self->inputs = recipe_take_inputs(in, &self->input_count);

    size_t count = parcel_take_count(in) + 1;

    CM_TRY(CM_RESERVE(&self->outputs, count));
    while (self->outputs.count < count)
        self->outputs.at[self->outputs.count++] = take_output(self);
    take_queue(self);
    return parcel_status(in);
}

/* A stone that only passed through may have been destroyed since, and would keep its name for ever.
 */
static cairn_status clear_name(arrival *self, const char *name)
{
    cairn_stone *namesake = name ? cm_map_get_name(&self->node->names, name) : NULL;

    if (!namesake || namesake->identity == self->identity)
        return CAIRN_OK;
    if (!stand_in_of(namesake) || !namesake->by_peer || !namesake->moves)
        return cm_fail(CAIRN_IN_USE, "the other node already has a stone named \"%s\"", name);
    cm_map_remove_name(&self->node->names, name);
    free(namesake->name);
    namesake->name = NULL;
    return CAIRN_OK;
}

static cairn_status find_place(arrival *self, cairn_stone **stone)
{
    const char *name = self->draft.recipe->name;

    if (self->node->closing)
        return cm_fail(CAIRN_PEER_LOST, "the other node is closing");
    if (!self->identity)
        return cm_fail(CAIRN_CORRUPT, "a stone has come with no identity");
    CM_TRY(clear_name(self, name));
    CM_TRY(stand_in_find(self->node, self->identity, name, stone));
    if (!stand_in_of(*stone))
        return cm_fail(CAIRN_IN_USE, "the other node already has this stone");
    return name && !(*stone)->name ? stone_set_name(*stone, name) : CAIRN_OK;
}

static cairn_status furnish(arrival *self, cairn_stone *stone)
{
    CM_TRY(stone_install(stone, &self->draft));
    if (!stone->kind->load)
        return cm_fail(CAIRN_INVALID, "a stone of this kind cannot move");
    CM_TRY(stone_set_inputs(stone, self->inputs, self->input_count));
    for (size_t i = 0; i < self->input_count; i++)
        stone->inputs.at[i].ended = self->inputs[i].ended;
    for (size_t i = 0; i + 1 < self->outputs.count; i++) {
        if (self->outputs.at[i])
            CM_TRY(stone_link(stone, self->outputs.at[i]));
    }
    stone_link_errors(stone, self->outputs.at[self->outputs.count - 1]);
    stone_begin_giving(stone);
    stone->kind->load(stone, self->in);
    stone_end_giving(stone);
    CM_TRY(parcel_status(self->in));
    CM_TRY(stone_need_here(stone));
    stone_check_params(stone);
    return CAIRN_OK;
}

static bool is_in_touch(void *arg)
{
    const arrival *self = arg;

    for (size_t i = 0; i < self->outputs.count; i++) {
        const cairn_stone *output = self->outputs.at[i];
        const cairn_stone *lane = output ? stand_in_lane(output, self->identity) : NULL;

        if (lane && lane_is_dialling(lane))
            return false;
    }
    return true;
}

static void start(arrival *self, cairn_stone *stone)
{
    stone_requeue(stone, self->queue);
    self->queue = NULL;
    stone->moves = self->numbers.moves;
    stone->events_in = self->numbers.events_in;
    stone->events_out = self->numbers.events_out;
    stone->events_failed = self->numbers.events_failed;
    stone->flushed_at = self->numbers.flushed_at;
    stone->stalled = (cm_time)self->numbers.stalled;
    stone->ended = self->numbers.ended;
    stone->in_cycle = self->numbers.in_cycle;
    if (self->numbers.frozen)
        stone_freeze(stone);
    node_stir(self->node);

    /* Once the move is over, its outputs may move too, and the nodes that they leave may close. */
    stand_ins_keep_in_touch(self->node);
    if (!self->node->keeper)
        cm_loop_pause(node_loop(self->node), is_in_touch, self, LONGEST_DIAL);
}

static cairn_status settle_in(arrival *self)
{
    cm_fault outcome = {0};
    cairn_stone *stone;

    CM_TRY(unpack(self));
    CM_TRY(find_place(self, &stone));

    whereabouts before = stand_in_of(stone)->where;

    stone_hold(stone)->pauses++;
    stand_in_end(stone);
    cm_fault_keep(&outcome, furnish(self, stone));
    if (outcome.status == CAIRN_OK)
        start(self, stone);
    else if (!stone->destroyed)
        stone_leave(stone, &before);
    stone_resume(stone);
    return cm_fault_hand_over(&outcome);
}

cairn_status stone_arrive(request *asked)
{
    arrival self = {asked->node, &asked->in, .queue = NULL};
    cm_loop *loop = node_loop(self.node);
    recipe *from = recipe_take(self.in, node_host(self.node));
    cm_fault outcome = {0};

    if (!from)
        return parcel_status(self.in);
    if (from->maker->outside) {
        recipe_free(from);
        return cm_fail(CAIRN_INVALID, "a stone of this kind cannot move");
    }
    CM_TRY(draft_make(from, &self.draft));
    cm_loop_lock(loop);
    cm_fault_keep(&outcome, settle_in(&self));
    while (self.queue) {
        cairn_event *event = self.queue;

        self.queue = event->next;
        event_release(event);
    }
    for (size_t i = 0; i < self.outputs.count; i++)
        stone_release(self.outputs.at[i]);
    draft_clear(&self.draft);
    cm_loop_unlock(loop);
    free(self.outputs.at);
    free(self.inputs);
    return cm_fault_hand_over(&outcome);
}
