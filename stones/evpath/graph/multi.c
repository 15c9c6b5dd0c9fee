/* A multityped action is a multiqueue stone. Its first queue is for ticks, and the snippet sees
 * the others. */
#include "stones/evpath/graph/graph.h"

enum {
    TICKS,
    FIRST
};

static size_t length(void *queues, size_t queue)
{
    return cairn_queue_length(queues, FIRST + queue);
}

static cairn_queued_event peek(void *queues, size_t queue, size_t position)
{
    const cairn_event *event = cairn_queue_peek(queues, FIRST + queue, position);

    return (cairn_queued_event){cairn_event_record(event), cairn_event_attributes(event),
                                cairn_queue_arrival(queues, FIRST + queue, position)};
}

static void carry_out(ev_action *action, cairn_stone *queues, const cairn_effect *effect)
{
    if (effect->kind == CAIRN_EFFECT_EMIT) {
        ev_emit(action, &action->code, &action->ports, effect);
    } else if (effect->kind == CAIRN_EFFECT_DISCARD) {
        cairn_queue_discard(queues, FIRST + effect->queue, effect->position);
    } else {
        cairn_event *event = cairn_queue_peek(queues, FIRST + effect->queue, effect->position);
        EVstone to = ev_port(action->stone, &action->ports, effect->port);

        if (to != -1)
            ev_send(action->stone->cm, to,
                    &(ev_parcel){.event = event, .attributes = cairn_event_attributes(event)});
    }
}

/* The event that makes the snippet fail is taken out, or it might do so for ever. */
static void discard_newest(cairn_stone *queues, size_t count)
{
    size_t newest = count;
    uint64_t latest = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t arrival =
            length(queues, i) ? peek(queues, i, length(queues, i) - 1).arrival + 1 : 0;

        if (arrival > latest) {
            latest = arrival;
            newest = i;
        }
    }
    if (newest < count)
        cairn_queue_discard(queues, FIRST + newest, length(queues, newest) - 1);
}

static void act(cairn_stone *queues, void *arg)
{
    ev_action *action = arg;
    ev_stone *stone = action->stone;
    cairn_surroundings around = {queues, ev_port_count(stone, &action->ports), length, peek, true};
    bool ticked = cairn_queue_length(queues, TICKS) > 0;
    const cairn_effect *effects = NULL;
    cairn_outcome outcome;
    ev_frame frame;

    ev_enter(&frame, stone->cm, stone);
    if (ticked)
        cairn_queue_discard(queues, TICKS, 0);
    if (!ev_run(action, &action->code, NULL, NULL, &around, &outcome, &effects) && !ticked)
        discard_newest(queues, action->inputs.count);
    for (; effects; effects = effects->next)
        carry_out(action, queues, effects);
    ev_end_action(&frame);
}

static bool make_queues(ev_action *action)
{
    CManager cm = action->stone->cm;
    size_t count = FIRST + action->inputs.count;
    cairn_queue_spec *specs = ev_allocate(count * sizeof *specs);

    for (size_t i = 0; specs && i < count; i++)
        specs[i].type = i == TICKS ? cm->graph->tick : action->inputs.at[i - FIRST];

    bool made = specs &&
                ev_check(cairn_multiqueue_create(cm->node, NULL, specs, count, act, action,
                                                 &action->holder),
                         "make a multityped action") &&
                ev_check(cairn_stone_set_manner(action->holder, CAIRN_BY_CALLERS),
                         "make a multityped action");

    free(specs);
    return made;
}

void ev_give_to_queues(ev_action *action, cairn_event *event)
{
    if (!action->holder && !(ev_compile(action, &action->code, NULL) && make_queues(action)))
        return;
    if (cairn_forward(action->holder, event, 0) != CAIRN_OK)
        ev_undeliverable(action->stone, cairn_last_error());
}
