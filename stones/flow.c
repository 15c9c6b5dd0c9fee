/* The way of events through stones. */
#include "cm/base/log.h"
#include "stones/remote/stand_in.h"

enum {
    EVENTS_PER_RUN = 1024,
    MAX_DEPTH = 16, /* stones that an event passes straight through; then it is queued */
    /* The same once queueing copies nothing: returns from deeper calls are mispredicted. */
    SHARED_DEPTH = 3,
};

static _Thread_local cairn_stone *acting;

cairn_stone *stone_acting(const cairn_node *node)
{
    return acting && acting->node == node ? acting : NULL;
}

cairn_stone *stone_begin_action(cairn_stone *stone)
{
    if (stone->trusted)
        return NULL;

    cairn_stone *outer = acting;

    acting = stone;
    cm_loop_unlock(node_loop(stone->node));
    return outer;
}

void stone_end_action(cairn_stone *stone, cairn_stone *outer)
{
    if (stone->trusted)
        return;
    cm_loop_lock(node_loop(stone->node));
    acting = outer;
    stone->node->actions++;
}

static cairn_status convert(cairn_stone *stone, const cairn_event *event, const cairn_type *type,
                            const void **record)
{
    cairn_converter *converter;

    CM_TRY(ffs_converters_get(&stone->converters, event->type, type, &converter));
    return cairn_convert(converter, event->record, record);
}

cairn_status stone_convert(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                           cairn_event *converted)
{
    const void *record;
    char label[128];

    if (!ffs_types_are_akin(type, event->type))
        return cm_fail(CAIRN_WRONG_TYPE, "%s takes the type \"%s\", not \"%s\"",
                       stone_label(stone, label), type->name, event->type->name);

    cairn_stone *outer = stone_begin_action(stone);
    cairn_status status = convert(stone, event, type, &record);

    stone_end_action(stone, outer);
    if (status != CAIRN_OK)
        return cm_fail(status, "%s cannot convert an event to its own version of \"%s\": %s",
                       stone_label(stone, label), type->name, cairn_last_error());
    *converted = event_converted(event, type, record);
    return CAIRN_OK;
}

/* It is retained before it is converted, so that both versions share its arrays. */
cairn_status stone_retain_as(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                             cairn_event **owned)
{
    cairn_event *sent, converted;

    if (!type || type->id == event->type->id)
        return event_retain(event, owned);
    CM_TRY(event_retain(event, &sent));

    cairn_status status = stone_convert(stone, sent, type, &converted);

    if (status == CAIRN_OK) {
        status = event_retain(&converted, owned);
        event_return(&converted);
    }
    event_release(sent);
    return status;
}

void stone_schedule(cairn_stone *stone)
{
    if (!stone->destroyed)
        cm_loop_defer(node_loop(stone->node), &stone->task);
}

void stone_enqueue(cairn_stone *stone, cairn_event *event)
{
    if (!event_is_hangup(event))
        stone = stone_taker(stone, event->from);
    event->next = NULL;
    *(stone->first ? &stone->last->next : &stone->first) = event;
    stone->last = event;
    stone->queued_bytes += event->size;
    if (stone->manner & CAIRN_BY_SERVER)
        stone_take_ticket(stone);
    stone_schedule(stone);
}

void stone_requeue(cairn_stone *stone, cairn_event *first)
{
    cairn_event *last = first;

    if (!first)
        return;
    for (; last->next; last = last->next)
        stone->queued_bytes += last->size;
    stone->queued_bytes += last->size;
    if (!stone->first)
        stone->last = last;
    last->next = stone->first;
    stone->first = first;
    stone_schedule(stone);
}

cairn_event *stone_dequeue(cairn_stone *stone)
{
    cairn_event *event = stone->first;

    if (event) {
        stone->first = event->next;
        stone->queued_bytes -= event->size;
    }
    return event;
}

static void hang_up(cairn_stone *stone, cairn_event *event)
{
    const cm_fault *fault = event->record;
    cairn_hangup_action *action = stone->on_hangup;
    void *arg = stone->hangup_arg;

    if (action) {
        cairn_stone *outer = stone_begin_action(stone);

        action(event->origin, fault->status, fault->text, arg);
        stone_end_action(stone, outer);
    } else if (fault->status != CAIRN_END) {
        cm_say("%s", fault->text);
    }
    if (stone->kind->delegate)
        stand_in_forget_sender(stone, event->origin->identity);
    if (cm_listed(&event->origin->in_feeders))
        stone_destroy(event->origin);
}

bool stone_may_give(const cairn_stone *stone)
{
    return !stone->destroyed && !stone->pauses && !stone_is_held(stone) && stone->outputs.count;
}

static inline void begin(cairn_stone *stone)
{
    stone->busy = true;
    stone->runner = __builtin_thread_pointer();
}

static inline void end(cairn_stone *stone)
{
    stone->busy = false;
    if (stone->spent)
        stone_free_spent(stone);
}

void stone_begin_giving(cairn_stone *stone)
{
    begin(stone);
}

void stone_end_giving(cairn_stone *stone)
{
    end(stone);
    if (stone->first)
        stone_schedule(stone);
}

void stone_begin_change(cairn_stone *stone)
{
    stone->node->depth += cm_loop_stands_by() ? MAX_DEPTH : 0;
    stone_begin_giving(stone);
}

void stone_end_change(cairn_stone *stone)
{
    stone_end_giving(stone);
    stone->node->depth -= cm_loop_stands_by() ? MAX_DEPTH : 0;
}

/* The caller holds a reference to the stone. */
static inline cairn_status act(cairn_stone *stone, cairn_event *event)
{
    cairn_status status = CAIRN_OK;

    begin(stone);
    if (!event->type) {
        if (event_is_hangup(event))
            hang_up(stone, event);
        else
            stone_hear_end(stone, event->from);
    } else if (!stone->ended || !stone_ignores(stone, event)) {
        stone->events_in++;
        stone->current = event;
        status = stone->kind->take(stone, event);
        stone->current = NULL;
        /* A record that is not valid is fit for no other stone either. */
        if (status != CAIRN_OK && status != CAIRN_INVALID && stone_divert(stone, event))
            status = CAIRN_OK;
    }
    end(stone);
    stone->events_done++;
    return status;
}

static inline bool can_act(cairn_stone *stone)
{
    return !stone->busy && !stone->pauses && !stone_is_held(stone) &&
           stone_ready(stone) == CAIRN_OK;
}

static void act_on_next(cairn_stone *stone)
{
    cairn_event *event = stone_dequeue(stone);
    cairn_status status = cm_fault_raise(&stone->fault);

    if (status == CAIRN_OK)
        status = act(stone, event);
    else
        stone->events_done++;
    if (status != CAIRN_OK && event->type)
        stone_undeliverable(stone, status, 1);
    if (event->credit && (stone->kind->has_room || stone->jammed))
        stone_withhold_credit(stone, event);
    event_release(event);
}

inline void stone_run_for(cairn_stone *stone, int turns)
{
    stone_hold(stone);
    for (; turns > 0 && stone->first && (stone->fault.status || can_act(stone)); turns--)
        act_on_next(stone);
    if (turns == 0)
        stone_schedule(stone);
    if (stone->kind->produce && !stone->destroyed && !stone->pauses && !stone_is_held(stone))
        stone->kind->produce(stone);
    stone_ease(stone);
    stone_release(stone);
}

void stone_run(cm_task *task)
{
    stone_run_for(CM_OWNER(task, cairn_stone, task), EVENTS_PER_RUN);
}

/* Copying the event may let go of the lock, and meanwhile a lane may have been taken down. */
static cairn_status queue_up(cairn_stone *stone, cairn_event *event)
{
    cairn_event *owned;

    CM_TRY(event_retain(event, &owned));
    if (stone->destroyed && stone->owner)
        stone = stone->owner;
    if (stone->destroyed || stone->sealed) {
        event_release(owned);
        return stone_admits(stone, 0, event->type);
    }
    stone_enqueue(stone, owned);
    return CAIRN_OK;
}

static inline bool is_too_deep(const cairn_stone *stone, const cairn_event *event)
{
    unsigned depth = stone->node->depth;

    return depth >= SHARED_DEPTH &&
           (depth >= MAX_DEPTH || (event->body && stone->kind->buffers && !stone->trusted));
}

static inline cairn_status pass_in(cairn_stone *stone, cairn_event *event)
{
    cairn_node *node = stone->node;

    if (stone->first || is_too_deep(stone, event) || stone->sealed ||
        stone->manner & CAIRN_BY_SERVER || !can_act(stone))
        return queue_up(stone, event);
    node->depth++;

    cairn_status status = act(stone, event);

    node->depth--;
    if (stone->first || stone->congested)
        stone_schedule(stone);
    return status;
}

cairn_status stone_deliver(cairn_stone *stone, cairn_event *event, cairn_stone *from)
{
    uint64_t earlier = event->from, sender = from ? from->identity : 0;

    stone = stone_taker(stone, sender);
    CM_TRY(cm_fault_raise(&stone->fault));
    event->from = sender;
    stone_hold(stone);

    cairn_status status = pass_in(stone, event);

    if (from && status == CAIRN_OK) {
        from->events_out++;
        stone_check_room(from, stone, event);
    }
    event->from = earlier;
    stone_release(stone);
    return status;
}

cairn_status stone_send(cairn_stone *stone, const cairn_type *type, const void *record,
                        const cm_slice *attachments, size_t count)
{
    cairn_event event;

    event_init(&event, stone->node, type, record, NULL);
    event_set_slices(&event, attachments, 0, count);

    cairn_status status = stone_deliver(stone, &event, NULL);

    event_return(&event);
    return status;
}

cairn_status stone_emit_to(cairn_stone *stone, size_t port, cairn_event *event)
{
    char label[128];

    if (port >= stone->outputs.count)
        return cm_fail(CAIRN_NOT_FOUND, "%s has no output %zu: it is linked to %zu",
                       stone_label(stone, label), port, stone->outputs.count);

    cairn_stone *output = stone_hold(stone->outputs.at[port]);
    cairn_status status = stone_deliver(output, event, stone);

    if (status != CAIRN_OK)
        stone_undeliverable(output, status, 1);
    stone_release(output);
    return CAIRN_OK;
}

void stone_emit(cairn_stone *stone, cairn_event *event)
{
    char label[128];

    if (stone->outputs.count == 0)
        stone_undeliverable(
            stone, cm_fail(CAIRN_NOT_FOUND, "%s is linked to nothing", stone_label(stone, label)),
            1);
    if (stone->outputs.count > 1)
        event->claim = 0;
    for (size_t port = 0; port < stone->outputs.count; port++)
        stone_emit_to(stone, port, event);
}

bool stone_settle(cairn_stone *stone)
{
    return !stone->first && !stone->busy && !cm_listed(&stone->task.link) &&
           (!stone->kind->settle || stone->kind->settle(stone));
}
