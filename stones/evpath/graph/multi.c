/* A multityped action is a multiqueue stone. Its first queue is for ticks, and the snippet sees
 * the others. The anonymous queue comes last, wherever the snippet has it, since an event goes to
 * the first that matches. */
#include "stones/evpath/graph/graph.h"

enum {
    TICKS,
    FIRST
};

static size_t index_of(const ev_action *action, size_t queue)
{
    return FIRST + (action->inputs.at[queue] ? queue : action->inputs.count);
}

static size_t length(void *arg, size_t queue)
{
    const ev_action *action = arg;

    return cairn_queue_length(action->holder, index_of(action, queue));
}

static cairn_queued_event peek(void *arg, size_t queue, size_t position)
{
    const ev_action *action = arg;
    size_t index = index_of(action, queue);
    const cairn_event *event = cairn_queue_peek(action->holder, index, position);

    return (cairn_queued_event){cairn_event_record(event), cairn_event_attributes(event),
                                cairn_queue_arrival(action->holder, index, position)};
}

static void carry_out(ev_action *action, const cairn_effect *effect)
{
    size_t index = index_of(action, effect->queue);

    if (effect->kind == CAIRN_EFFECT_EMIT) {
        ev_emit(action, &action->code, &action->ports, effect);
    } else if (effect->kind == CAIRN_EFFECT_DISCARD) {
        cairn_queue_discard(action->holder, index, effect->position);
    } else {
        cairn_event *event = cairn_queue_peek(action->holder, index, effect->position);
        EVstone to = ev_port(action->stone, &action->ports, effect->port);

        if (to != -1)
            ev_send(action->stone->cm, to,
                    &(ev_parcel){.event = event, .attributes = cairn_event_attributes(event)});
    }
}

/* The event that makes the snippet fail is taken out, or it might do so for ever. */
static void discard_newest(ev_action *action)
{
    size_t newest = 0;
    uint64_t latest = 0;

    for (size_t i = 0; i < action->inputs.count; i++) {
        size_t count = length(action, i);
        uint64_t arrival = count ? peek(action, i, count - 1).arrival + 1 : 0;

        if (arrival > latest) {
            latest = arrival;
            newest = i;
        }
    }
    if (latest)
        cairn_queue_discard(action->holder, index_of(action, newest), length(action, newest) - 1);
}

static void act(cairn_stone *queues, void *arg)
{
    ev_action *action = arg;
    ev_stone *stone = action->stone;
    cairn_surroundings around = {action, ev_port_count(stone, &action->ports), length, peek, true};
    bool ticked = cairn_queue_length(queues, TICKS) > 0;
    const cairn_effect *effects = NULL;
    cairn_outcome outcome;
    ev_frame frame;

    ev_enter(&frame, stone->cm, stone);
    if (ticked)
        cairn_queue_discard(queues, TICKS, 0);
    if (!ev_run(action, &action->code, NULL, NULL, &around, &outcome, &effects) && !ticked)
        discard_newest(action);
    for (; effects; effects = effects->next)
        carry_out(action, effects);
    ev_end_action(&frame);
}

/* A queue that is not used has the type of ticks, which the first takes. */
static bool make_queues(ev_action *action)
{
    CManager cm = action->stone->cm;
    size_t count = FIRST + action->inputs.count + 1;
    cairn_queue_spec *specs = ev_allocate(count * sizeof *specs);

    for (size_t i = 0; specs && i < count; i++)
        specs[i].type = cm->graph->tick;
    for (size_t i = 0; specs && i < action->inputs.count; i++)
        specs[index_of(action, i)].type = action->inputs.at[i];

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
