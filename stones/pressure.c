/* Back-pressure: who waits for whom, and when they may go on. */
#include "stones/stone.h"

#include <stdio.h>

/* `holder` takes no events until `target` has room for one of `type` from it. */
typedef struct hold {
    cairn_stone *holder, *target;
    const cairn_type *type;
    cm_list in_holder, in_target;
} hold;

/* The same for a sender beyond a bridge, which waits for its credit. */
typedef struct debt {
    cairn_stone *origin;
    uint64_t from;
    const cairn_type *type;
    uint64_t credit;
    cm_list link;
} debt;

static inline bool has_room(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    if (stone->jammed && !stone->node->loosened && jam_excludes(stone, from))
        return false;
    return !stone->kind->has_room || stone->node->loosened ||
           stone->kind->has_room(stone, from, type);
}

static inline cairn_status queue_admits(cairn_stone *stone)
{
    if (stone->manner) {
        if (stone->frozen && stone->manner & CAIRN_HOARDS)
            return stone->queued_bytes < stone->node->settings.budget ? CAIRN_OK : CAIRN_TIMED_OUT;
        if (stone->manner & CAIRN_BY_CALLERS && stone_is_held(stone))
            return CAIRN_TIMED_OUT;
    }
    CM_TRY(stone_ready(stone));
    if (stone->kind->buffers ? stone->queued_bytes >= stone->node->settings.node.window
                             : stone->first || stone_is_held(stone))
        return CAIRN_TIMED_OUT;
    return CAIRN_OK;
}

static inline cairn_status admits(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    CM_TRY(queue_admits(stone));
    return has_room(stone, from, type) ? CAIRN_OK : CAIRN_TIMED_OUT;
}

bool stone_has_room(cairn_stone *stone)
{
    return stone->fault.status != CAIRN_OK || queue_admits(stone) != CAIRN_TIMED_OUT;
}

cairn_status stone_admits(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    stone = stone_taker(stone, from);
    if (stone->sealed)
        return cm_fail(CAIRN_END, "the source \"%s\" has ended", stone->name);
    CM_TRY(cm_fault_raise(&stone->fault));
    return stone->gated ? CAIRN_TIMED_OUT : admits(stone, from, type);
}

/* A stone that has failed holds nobody: what is sent to it is undeliverable. */
static inline bool is_congested(cairn_stone *stone, uint64_t from, const cairn_type *type)
{
    return stone->fault.status == CAIRN_OK && admits(stone, from, type) != CAIRN_OK;
}

static cairn_stone *list_after(cairn_stone *last, cairn_stone *stone)
{
    if (!stone || stone->searched == last->searched)
        return last;
    stone->searched = last->searched;
    stone->next_to_search = NULL;
    return last->next_to_search = stone;
}

cairn_stone *stone_list_awaited(cairn_stone *stone)
{
    cairn_stone *last = stone;

    stone->searched = ++stone->node->searches;
    stone->next_to_search = NULL;
    for (const cairn_stone *next = stone; next; next = next->next_to_search) {
        last = list_after(last, next->awaited);
        cm_list_each (at, &next->holds)
            last = list_after(last, CM_OWNER(at, hold, in_holder)->target);
    }
    return stone;
}

void stone_mark(cairn_stone *stone, cairn_stone **pending)
{
    if (!stone || stone->destroyed || stone->searched == stone->node->searches)
        return;
    stone->searched = stone->node->searches;
    stone->next_to_search = *pending;
    *pending = stone;
}

void stone_mark_outputs(const cairn_stone *stone, cairn_stone **pending)
{
    for (size_t i = 0; i < stone->outputs.count; i++)
        stone_mark(stone->outputs.at[i], pending);
    stone_mark(stone->errors, pending);
}

static bool waits_for(cairn_stone *stone, const cairn_stone *other)
{
    stone_list_awaited(stone);
    return other->searched == stone->searched;
}

/* In a cycle, the stone that would close the ring goes on, since otherwise none ever would. */
static void hold_back(cairn_stone *holder, cairn_stone *target, const cairn_type *type)
{
    if (target->bottomless)
        return;
    stone_set_congested(target, true);
    cm_list_each (at, &holder->holds) {
        const hold *held = CM_OWNER(at, hold, in_holder);

        if (held->target == target && held->type->id == type->id)
            return;
    }
    if (waits_for(target, holder)) {
        if (!target->jam && target->queued_bytes / 2 > target->node->settings.node.window)
            jam_begin(target, 0);
        return;
    }

    cairn_node *node = holder->node;
    hold *held = cm_heap_alloc(&node->manager.heap, sizeof *held);

    if (!held || node_intern(node, type, &held->type) != CAIRN_OK) {
        free(held);
        return;
    }
    if (!stone_is_held(holder))
        holder->held_since = cm_now();
    held->holder = holder;
    held->target = target;
    cm_list_append(&holder->holds, &held->in_holder);
    cm_list_append(&target->holders, &held->in_target);
}

void stone_check_room(cairn_stone *holder, cairn_stone *target, const cairn_event *event)
{
    if (is_congested(target, holder->identity, event->type) && !holder->destroyed)
        hold_back(holder, target, event->type);
}

static void end_hold(hold *held)
{
    cairn_stone *holder = held->holder;

    cm_list_remove(&held->in_holder);
    cm_list_remove(&held->in_target);
    cm_heap_free(&holder->node->manager.heap, held, sizeof *held);
    if (stone_is_held(holder))
        return;
    holder->stalled += cm_now() - holder->held_since;
    stone_schedule(holder);
}

void stone_withhold_credit(cairn_stone *stone, cairn_event *event)
{
    debt *owed = NULL;

    if (stone->destroyed || has_room(stone, event->from, event->type))
        return;
    cm_list_each (at, &stone->debts) {
        debt *next = CM_OWNER(at, debt, link);

        if (next->origin == event->origin && next->type == event->type)
            owed = next;
    }
    if (!owed && (owed = malloc(sizeof *owed))) {
        *owed = (debt){stone_hold(event->origin), event->from, event->type, .credit = 0};
        cm_list_append(&stone->debts, &owed->link);
    }
    if (owed) {
        owed->credit += event->credit;
        event->credit = 0;
        stone_set_congested(stone, true);
    }
}

static void pay(debt *owed)
{
    if (!owed->origin->destroyed)
        owed->origin->kind->credit(owed->origin, owed->credit);
    stone_release(owed->origin);
    cm_list_remove(&owed->link);
    free(owed);
}

void stone_forgive(cairn_stone *stone, const cairn_stone *origin)
{
    if (stone->current && stone->current->origin == origin)
        event_pay(stone->current);
    for (cairn_event *event = stone->first; event; event = event->next) {
        if (event->origin == origin)
            event_pay(event);
    }
    cm_list_each (at, &stone->debts) {
        if (CM_OWNER(at, debt, link)->origin == origin)
            pay(CM_OWNER(at, debt, link));
    }
}

void stone_ease(cairn_stone *stone)
{
    if (!stone->congested)
        return;
    cm_list_each (at, &stone->holders) {
        hold *held = CM_OWNER(at, hold, in_target);

        if (!is_congested(stone, held->holder->identity, held->type))
            end_hold(held);
    }
    cm_list_each (at, &stone->debts) {
        debt *owed = CM_OWNER(at, debt, link);

        if (stone->fault.status || has_room(stone, owed->from, owed->type))
            pay(owed);
    }
    if (!stone->first && !stone_is_held(stone) && cm_list_empty(&stone->holders) &&
        cm_list_empty(&stone->debts) && (stone->fault.status || stone_ready(stone) == CAIRN_OK) &&
        (!stone->awaited_type || stone->fault.status || has_room(stone, 0, stone->awaited_type)))
        stone_set_congested(stone, false);
}

void stone_ease_for(cairn_stone *stone, cairn_stone *waiter)
{
    if (cm_list_empty(&stone->holders))
        return;
    stone_list_awaited(waiter);
    cm_list_each (at, &stone->holders) {
        hold *held = CM_OWNER(at, hold, in_target);

        if (held->holder->searched == waiter->searched)
            end_hold(held);
    }
}

void stone_drop_holds(cairn_stone *stone)
{
    jam_lift(stone);
    stone->behind = NULL;
    stone->jammed = false;
    cm_list_each (at, &stone->holds)
        end_hold(CM_OWNER(at, hold, in_holder));
    cm_list_each (at, &stone->holders)
        end_hold(CM_OWNER(at, hold, in_target));
    cm_list_each (at, &stone->debts)
        pay(CM_OWNER(at, debt, link));
}

void stone_describe_delay(cairn_stone *stone, char *out, size_t size)
{
    char label[128];

    for (int hops = 0; hops < 1000 && stone_is_held(stone) && !stone->frozen; hops++)
        stone = CM_OWNER(stone->holds.next, hold, in_holder)->target;
    stone_label(stone, label);
    if (stone->frozen)
        snprintf(out, size, "%s to be thawed", label);
    else if (stone->jammed && !stone->first)
        snprintf(out, size, "room in the cycle that %s is in", label);
    else if (stone->gated && !stone->first)
        snprintf(out, size, "a deployment to finish");
    else if (stone->lacks_value)
        snprintf(out, size, "a parameter of %s, which has no default, to be set", label);
    else if (stone->kind->describe_delay && !stone->busy && !stone->destroyed)
        stone->kind->describe_delay(stone, out, size);
    else
        snprintf(out, size, "%s, which has %zu bytes of events queued%s", label,
                 stone->queued_bytes, stone->busy ? " and is in its action" : "");
}
