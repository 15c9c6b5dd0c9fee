/* The way of events through stones, and of back-pressure against them. */
#include "cm/base/log.h"
#include "stones/stone.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    EVENTS_PER_RUN = 1024,
    MAX_DEPTH = 16, /* stones that an event passes straight through; then it is queued */
};

/* `holder` takes no events until `target` has room for one of `type` from it. */
typedef struct hold {
    cairn_stone *holder, *target;
    const cairn_type *type;
    cm_list in_holder, in_target;
} hold;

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

void stone_undeliverable(cairn_stone *stone, cairn_status status, uint64_t events)
{
    cairn_node *node = stone->node;

    node_loop(node)->counters.events_undeliverable += events;
    if (node->quiet)
        return;
    cm_fault_keep(&node->trouble, status);
    if (!stone->complained)
        cm_say("events are undeliverable: %s", cairn_last_error());
    stone->complained = true;
}

void stone_schedule(cairn_stone *stone)
{
    if (!stone->destroyed)
        cm_loop_defer(node_loop(stone->node), &stone->task);
}

static bool is_held(const cairn_stone *stone)
{
    return !cm_list_empty(&stone->holds);
}

static cairn_status ready(cairn_stone *stone)
{
    return stone->kind->ready ? stone->kind->ready(stone) : CAIRN_OK;
}

cairn_status stone_admits(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    const stone_kind *kind = stone->kind;

    CM_TRY(cm_fault_raise(&stone->fault));
    CM_TRY(ready(stone));
    if (kind->buffers ? stone->queued_bytes >= stone->node->settings.node.window
                      : stone->first || is_held(stone))
        return CAIRN_TIMED_OUT;
    return !kind->has_room || kind->has_room(stone, from, type) ? CAIRN_OK : CAIRN_TIMED_OUT;
}

/* A stone that has failed holds nobody: what is sent to it is undeliverable. */
static bool is_congested(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    return stone->fault.status == CAIRN_OK && stone_admits(stone, from, type) != CAIRN_OK;
}

/* Whether `stone` waits for `other`, however indirectly. */
static bool waits_for(cairn_stone *stone, const cairn_stone *other)
{
    uint64_t search = ++stone->node->searches;

    stone->searched = search;
    stone->next_to_search = NULL;
    for (cairn_stone *last = stone; stone && stone != other; stone = stone->next_to_search) {
        cm_list_each (at, &stone->holds) {
            cairn_stone *target = CM_OWNER(at, hold, in_holder)->target;

            if (target->searched != search) {
                target->searched = search;
                target->next_to_search = NULL;
                last = last->next_to_search = target;
            }
        }
    }
    return stone != NULL;
}

/* In a cycle, the stone that would close the ring goes on, since otherwise none ever would. */
static void hold_back(cairn_stone *holder, cairn_stone *target, const cairn_type *type)
{
    cm_list_each (at, &holder->holds) {
        const hold *held = CM_OWNER(at, hold, in_holder);

        if (held->target == target && held->type->id == type->id)
            return;
    }
    if (waits_for(target, holder))
        return;

    cairn_node *node = holder->node;
    hold *held = cm_heap_alloc(&node->manager.heap, sizeof *held);

    if (!held || node_intern(node, type, &held->type) != CAIRN_OK) {
        free(held);
        return;
    }
    held->holder = holder;
    held->target = target;
    cm_list_append(&holder->holds, &held->in_holder);
    cm_list_append(&target->holders, &held->in_target);
}

static void end_hold(hold *held)
{
    cairn_stone *holder = held->holder;

    cm_list_remove(&held->in_holder);
    cm_list_remove(&held->in_target);
    cm_heap_free(&holder->node->manager.heap, held, sizeof *held);
    if (!is_held(holder))
        stone_schedule(holder);
}

static void free_holders(cairn_stone *stone)
{
    cm_list_each (at, &stone->holders) {
        hold *held = CM_OWNER(at, hold, in_target);

        if (!is_congested(stone, held->holder->identity, held->type))
            end_hold(held);
    }
}

void stone_drop_holds(cairn_stone *stone)
{
    cm_list_each (at, &stone->holds)
        end_hold(CM_OWNER(at, hold, in_holder));
    free_holders(stone);
}

void stone_enqueue(cairn_stone *stone, cairn_event *event)
{
    event->next = NULL;
    *(stone->first ? &stone->last->next : &stone->first) = event;
    stone->last = event;
    stone->queued_bytes += event->size;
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
    if (cm_listed(&event->origin->in_feeders))
        stone_destroy(event->origin);
}

/* The caller holds a reference to the stone. */
static cairn_status act(cairn_stone *stone, cairn_event *event)
{
    cairn_status status = CAIRN_OK;

    stone->busy = true;
    stone->runner = pthread_self();
    if (event->type) {
        stone->events_in++;
        stone->current = event;
        status = stone->kind->take(stone, event);
        stone->current = NULL;
        /* A record that is not valid is fit for no other stone either. */
        if (status != CAIRN_OK && status != CAIRN_INVALID && stone_divert(stone, event))
            status = CAIRN_OK;
    } else {
        hang_up(stone, event);
    }
    stone->busy = false;
    stone->events_done++;
    return status;
}

static bool can_act(cairn_stone *stone)
{
    return !stone->busy && !stone->pauses && !is_held(stone) && ready(stone) == CAIRN_OK;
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
    event_release(event);
}

void stone_run(cm_task *task)
{
    cairn_stone *stone = stone_hold(CM_OWNER(task, cairn_stone, task));
    int turns = EVENTS_PER_RUN;

    for (; turns > 0 && stone->first && (stone->fault.status || can_act(stone)); turns--)
        act_on_next(stone);
    if (turns == 0)
        stone_schedule(stone);
    if (stone->kind->produce && !stone->destroyed && !stone->pauses && !is_held(stone))
        stone->kind->produce(stone);
    free_holders(stone);
    stone_release(stone);
}

static cairn_status pass_in(cairn_stone *stone, cairn_event *event)
{
    cairn_event *owned;

    if (!stone->first && stone->node->depth < MAX_DEPTH && can_act(stone)) {
        stone->node->depth++;

        cairn_status status = act(stone, event);

        stone->node->depth--;
        if (stone->first || !cm_list_empty(&stone->holders))
            stone_schedule(stone);
        return status;
    }
    CM_TRY(event_retain(event, &owned));
    if (stone->destroyed) {
        event_release(owned);
        return cm_fault_raise(&stone->fault);
    }
    stone_enqueue(stone, owned);
    return CAIRN_OK;
}

cairn_status stone_deliver(cairn_stone *stone, cairn_event *event, cairn_stone *from)
{
    uint64_t earlier = event->from;

    CM_TRY(cm_fault_raise(&stone->fault));
    event->from = from ? from->identity : 0;
    stone_hold(stone);

    cairn_status status = pass_in(stone, event);

    event->from = earlier;
    if (from && status == CAIRN_OK) {
        from->events_out++;
        if (!from->destroyed && is_congested(stone, from->identity, event->type))
            hold_back(from, stone, event->type);
    }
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
    for (size_t port = 0; port < stone->outputs.count; port++)
        stone_emit_to(stone, port, event);
}

bool stone_settle(cairn_stone *stone)
{
    return !stone->first && !stone->busy && !cm_listed(&stone->task.link) &&
           (!stone->kind->settle || stone->kind->settle(stone));
}

void stone_describe_delay(cairn_stone *stone, char *out, size_t size)
{
    char label[128];

    for (int hops = 0; hops < 1000 && is_held(stone) && !stone->frozen; hops++)
        stone = CM_OWNER(stone->holds.next, hold, in_holder)->target;
    if (stone->frozen)
        snprintf(out, size, "%s to be thawed", stone_label(stone, label));
    else if (stone->kind->describe_delay && !stone->busy)
        stone->kind->describe_delay(stone, out, size);
    else
        snprintf(out, size, "%s, which has %zu bytes of events queued%s", stone_label(stone, label),
                 stone->queued_bytes, stone->busy ? " and is in its action" : "");
}
