/* Finding out whether events still move, in a cycle or in a whole overlay. */
#include "stones/overlay/member.h"
#include "stones/remote/stand_in.h"

#include <stdio.h>

static void feel(cairn_stone *stone, pulse *out)
{
    out->activity += stone->events_done + stone->events_out;
    if (stone_is_source(stone) && stone->pauses && !stone->gated ? !stone->busy
                                                                 : stone_settle(stone))
        return;
    if (out->idle || (stone->first && !out->is_frozen))
        stone_describe_delay(stone, out->why, sizeof out->why);
    out->is_frozen |= stone->frozen && stone->first;
    out->idle = false;
}

static void feel_cycle(cairn_overlay *self, size_t cycle, pulse *out)
{
    for (size_t i = 0; i < self->graph->stone_count; i++) {
        cairn_stone *stone = member_stone(self, &self->graph->stones[i]);

        if (!stone || self->graph->stones[i].cycle != cycle)
            continue;
        out->idle &= stone_inputs_ended(stone) && !self->pending;
        feel(stone, out);
        for (size_t k = 0; k <= stone->outputs.count; k++) {
            const cairn_stone *output = stone_output_at(stone, k);
            cairn_stone *lane = output ? stand_in_lane(output, stone->identity) : NULL;

            if (lane)
                feel(lane, out);
        }
    }
}

/* A lane to a stone that is being removed, on a node that is not there to take its events. */
static bool leads_nowhere(const cairn_overlay *self, const cairn_stone *stone)
{
    const char *name = self->pending && stone->owner ? stand_in_of(stone->owner)->label : NULL;
    const plan_stone *target = name ? cm_map_get_name(&self->graph->stones_by_name, name) : NULL;
    const neighbour *other = target ? cm_map_get_name(&self->neighbours, target->node->name) : NULL;

    return other && other->card.state != CAIRN_NODE_RUNNING && lane_is_waiting(stone) &&
           !plan_namesake(self->pending->graph, target);
}

void member_pulse(cairn_overlay *self, uint64_t of, pulse *out)
{
    *out = (pulse){.idle = true};
    if (of > PULSE_ALL_THAWED) {
        for (size_t i = 0; i < self->graph->stone_count; i++) {
            if (self->graph->stones[i].identity == of)
                feel_cycle(self, self->graph->stones[i].cycle, out);
        }
        return;
    }
    cm_list_each (at, &self->node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        stone->bottomless = leads_nowhere(self, stone);
        if (stone->bottomless) {
            stone_drop_holds(stone);
        } else if (of == PULSE_ALL_THAWED && stone->frozen && !stone_is_source(stone)) {
            stone_describe_delay(stone, out->why, sizeof out->why);
            out->idle = false;
        } else if (!stand_in_of(stone)) {
            feel(stone, out);
        }
    }
}

cairn_status pulse_give(cairn_overlay *self, request *asked)
{
    uint64_t of = parcel_take_number(&asked->in);
    pulse felt;

    pthread_mutex_lock(&self->mutex);
    cm_loop_lock(node_loop(self->node));
    member_pulse(self, of, &felt);
    cm_loop_unlock(node_loop(self->node));
    pthread_mutex_unlock(&self->mutex);
    parcel_put_number(&asked->out, felt.activity);
    parcel_put_number(&asked->out, felt.is_frozen);
    parcel_put_text(&asked->out, felt.idle ? NULL : felt.why);
    return CAIRN_OK;
}

cairn_status pulse_take(caller *const *callers, size_t count, uint64_t of, double timeout,
                        pulse *sum)
{
    for (size_t i = 0; i < count; i++) {
        parcel asked = {0};

        parcel_put_number(&asked, STEP_PULSE);
        parcel_put_number(&asked, of);
        if (callers[i])
            CM_TRY(caller_send(callers[i], VERB_KEEPER, &asked, 0));
        parcel_clear(&asked);
    }
    for (size_t i = 0; i < count; i++) {
        parcel answer;

        if (!callers[i])
            continue;
        CM_TRY(caller_await(callers[i], &answer, timeout));
        sum->activity += parcel_take_number(&answer);

        bool is_frozen = parcel_take_number(&answer);
        const char *why = parcel_take_text(&answer);

        if (why && !sum->is_frozen)
            snprintf(sum->why, sizeof sum->why, "%s", why);
        sum->idle &= !why;
        sum->is_frozen |= is_frozen;
        parcel_clear(&answer);
    }
    return CAIRN_OK;
}
