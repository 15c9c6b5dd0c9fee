/* The end of a stream. It travels behind the last event, and a stone ends when its inputs have. */
#include "stones/stone.h"

cairn_status stone_set_inputs(cairn_stone *stone, const stone_input *inputs, size_t count)
{
    __typeof__(stone->inputs) old = stone->inputs;
    cairn_status status = CAIRN_OK;

    memset(&stone->inputs, 0, sizeof stone->inputs);
    for (size_t i = 0; i < count && status == CAIRN_OK; i++) {
        stone_input input = {strdup(inputs[i].name), inputs[i].identity,
                             .optional = inputs[i].optional};

        status = input.name ? CAIRN_OK : cm_fail_memory();
        if (status == CAIRN_OK && inputs[i].type)
            status = node_intern(stone->node, inputs[i].type, &input.type);
        if (status == CAIRN_OK)
            status = CM_PUSH(&stone->inputs, input);
        if (status != CAIRN_OK)
            free((char *)input.name);
    }
    for (size_t i = 0; i < old.count; i++)
        free((char *)old.at[i].name);
    free(old.at);
    return status;
}

size_t stone_input_of(const cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    const stone_input *inputs = stone->inputs.at;

    for (size_t i = 0; from && i < stone->inputs.count; i++) {
        if (inputs[i].identity == from)
            return i;
    }
    for (size_t i = 0; type && i < stone->inputs.count; i++) {
        if (!inputs[i].identity && inputs[i].type &&
            (inputs[i].type->id == type->id || ffs_types_are_akin(inputs[i].type, type)))
            return i;
    }
    return SIZE_MAX;
}

void stone_send_end(cairn_stone *stone, uint64_t from)
{
    cairn_event *event;

    if (!stone || stone->destroyed)
        return;

    cairn_status status = event_end(stone->node, from, &event);

    if (status == CAIRN_OK)
        stone_enqueue(stone, event);
    else
        stone_break(stone, status);
}

void stone_announce_end(cairn_stone *stone)
{
    for (size_t i = 0; i < stone->outputs.count; i++)
        stone_send_end(stone->outputs.at[i], stone->identity);
    stone_send_end(stone->errors, stone->identity);
}

void stone_flush(cairn_stone *stone)
{
    bool was_busy = stone->busy;

    stone->flushed_at = stone->events_in;
    if (!stone->kind->finish || stone->destroyed)
        return;
    stone_hold(stone);
    if (!was_busy)
        stone_begin_change(stone);
    stone->kind->finish(stone);
    if (!was_busy)
        stone_end_change(stone);
    stone_schedule(stone);
    stone_release(stone);
}

void stone_finish(cairn_stone *stone)
{
    if (stone->ended)
        return;
    stone_flush(stone_hold(stone));
    stone->ended = true;
    stone_announce_end(stone);
    node_stir(stone->node);
    stone_release(stone);
}

bool stone_inputs_ended(const cairn_stone *stone)
{
    for (size_t i = 0; i < stone->inputs.count; i++) {
        if (!stone->inputs.at[i].ended && !stone->inputs.at[i].optional)
            return false;
    }
    return true;
}

/* A stone that is told of its own end ends: that is how one ends behind what it has queued. */
void stone_hear_end(cairn_stone *stone, uint64_t from)
{
    size_t index = stone_input_of(stone, from, NULL);

    if (stone->kind->pass_end) {
        stone->kind->pass_end(stone);
    } else if (from == stone->identity) {
        stone_finish(stone);
    } else if (index != SIZE_MAX && !stone->inputs.at[index].ended) {
        stone->inputs.at[index].ended = true;
        if (stone->kind->end_input)
            stone->kind->end_input(stone, index);
        if (stone->in_cycle)
            node_stir(stone->node);
        else if (stone_inputs_ended(stone))
            stone_finish(stone);
    }
}

bool stone_ignores(const cairn_stone *stone, const cairn_event *event)
{
    size_t index = stone_input_of(stone, event->from, NULL);

    return index != SIZE_MAX && stone->inputs.at[index].optional &&
           strcmp(event->type->name, "tick") == 0;
}
