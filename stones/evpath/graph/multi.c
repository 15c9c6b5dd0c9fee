/* A multityped action is a multiqueue stone. Its first queue is for ticks, and the snippet sees
 * the others. The anonymous queue comes last, wherever the snippet has it, since an event goes to
 * the first that matches. */
#include "stones/evpath/graph/graph.h"

#include <search.h>

enum {
    TICKS,
    FIRST
};

/* It stands in for a queued event's attributes, which a snippet may change. */
typedef struct label {
    uint64_t arrival;
    cairn_attributes *attributes;
} label;

static int by_arrival(const void *one, const void *other)
{
    const label *a = one, *b = other;

    return a->arrival < b->arrival ? -1 : a->arrival != b->arrival;
}

static label *find_label(const ev_action *action, uint64_t arrival)
{
    label **found = action->labels
                        ? (label **)tfind(&(label){.arrival = arrival}, &action->labels, by_arrival)
                        : NULL;

    return found ? *found : NULL;
}

static void free_label(void *old)
{
    if (old)
        cairn_attributes_free(((label *)old)->attributes);
    free(old);
}

void ev_free_labels(ev_action *action)
{
    tdestroy(action->labels, free_label);
}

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
    uint64_t arrival = cairn_queue_arrival(action->holder, index, position);
    const label *own = find_label(action, arrival);

    return (cairn_queued_event){cairn_event_record(event),
                                own ? own->attributes : cairn_event_attributes(event), arrival};
}

static cairn_attributes *own_attributes(void *arg, size_t queue, size_t position)
{
    ev_action *action = arg;
    cairn_queued_event event = peek(action, queue, position);
    label *own = find_label(action, event.arrival);

    if (own)
        return own->attributes;
    own = ev_copy(&(label){.arrival = event.arrival}, sizeof *own);
    if (own && cairn_attributes_create(event.attributes, &own->attributes) == CAIRN_OK &&
        tsearch(own, &action->labels, by_arrival))
        return own->attributes;
    free_label(own);
    return NULL;
}

static void discard(ev_action *action, size_t queue, size_t position)
{
    label *own = action->labels ? find_label(action, peek(action, queue, position).arrival) : NULL;

    if (own)
        tdelete(own, &action->labels, by_arrival);
    free_label(own);
    cairn_queue_discard(action->holder, index_of(action, queue), position);
}

static void carry_out(ev_action *action, const cairn_effect *effect)
{
    size_t index = index_of(action, effect->queue);

    if (effect->kind == CAIRN_EFFECT_EMIT) {
        ev_emit(action, &action->code, &action->ports, effect);
    } else if (effect->kind == CAIRN_EFFECT_DISCARD) {
        discard(action, effect->queue, effect->position);
    } else {
        cairn_event *event = cairn_queue_peek(action->holder, index, effect->position);
        EVstone to = ev_port(action->stone, &action->ports, effect->port);

        if (to != -1)
            ev_send(action->stone->cm, to,
                    &(ev_parcel){.event = event, .attributes = effect->attributes});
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
        discard(action, newest, length(action, newest) - 1);
}

static void act(cairn_stone *queues, void *arg)
{
    ev_action *action = arg;
    ev_stone *stone = action->stone;
    cairn_surroundings around = {
        action, ev_port_count(stone, &action->ports), length, peek, true, own_attributes};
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
