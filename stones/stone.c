/* Making, linking, inspecting and destroying stones. */
#include "stones/stone.h"

#include "stones/bridge.h"

#include <stdio.h>
#include <string.h>

const char *stone_label(const cairn_stone *stone, char out[128])
{
    if (stone->name)
        snprintf(out, 128, "the %s stone \"%.80s\"", stone->kind->name, stone->name);
    else
        snprintf(out, 128, "a %s stone", stone->kind->name);
    return out;
}

void stone_free(cairn_stone *stone)
{
    cm_fault_clear(&stone->fault);
    ffs_converters_free(stone->converters);
    free(stone->outputs.at);
    free(stone->name);
    free(stone);
}

static cairn_status take_name(cairn_stone *stone, const char *name)
{
    if (!name[0] || strlen(name) >= CM_MAX_TARGET)
        return cm_fail(CAIRN_INVALID, "a stone's name takes from 1 to %d bytes", CM_MAX_TARGET - 1);
    if (cm_map_get_name(&stone->node->names, name))
        return cm_fail(CAIRN_IN_USE, "this node already has a stone named \"%s\"", name);
    stone->name = strdup(name);
    return stone->name ? cm_map_put_name(&stone->node->names, stone->name, stone)
                       : cm_fail_memory();
}

cairn_status stone_create(cairn_node *node, const stone_kind *kind, const char *name,
                          cairn_stone **stone)
{
    cairn_stone *made = calloc(1, kind->size);

    if (!made)
        return cm_fail_memory();
    *made = (cairn_stone){.node = node, .kind = kind, .references = 1, .task.run = stone_run};
    made->identity = ++node->last_identity;
    cm_list_init(&made->holds);
    cm_list_init(&made->holders);
    cm_list_init(&made->feeders);

    cairn_status status = name ? take_name(made, name) : CAIRN_OK;

    if (status != CAIRN_OK) {
        stone_free(made);
        return status;
    }
    cm_list_append(&node->stones, &made->in_node);
    *stone = made;
    return CAIRN_OK;
}

static void discard_queue(cairn_stone *stone)
{
    char label[128];
    uint64_t lost = 0;

    for (cairn_event *event; (event = stone_dequeue(stone));) {
        lost += event->type != NULL;
        event->credit = 0;
        event_release(event);
    }
    if (lost)
        stone_undeliverable(stone,
                            cm_fail(CAIRN_INVALID, "%s was destroyed with events in its queue",
                                    stone_label(stone, label)),
                            lost);
}

cairn_status stone_destroy(cairn_stone *stone)
{
    cm_fault outcome = {0};
    char label[128];

    if (!stone || stone->destroyed)
        return CAIRN_OK;
    stone->destroyed = true;
    cm_list_remove(&stone->in_node);
    cm_list_remove(&stone->in_feeders);
    if (stone->name)
        cm_map_remove_name(&stone->node->names, stone->name);
    /* An action that destroys its own stone has dealt with its event, and the sender must know. */
    if (stone->current)
        event_pay(stone->current);
    while (!cm_list_empty(&stone->feeders))
        stone_destroy(CM_OWNER(stone->feeders.next, cairn_stone, in_feeders));
    if (stone->kind->close)
        cm_fault_keep(&outcome, stone->kind->close(stone));
    cm_fault_keep(&stone->fault,
                  cm_fail(CAIRN_INVALID, "%s has been destroyed", stone_label(stone, label)));
    discard_queue(stone);
    stone_drop_holds(stone);
    cm_task_cancel(&stone->task);
    stone_release(stone->errors);
    stone->errors = NULL;
    while (stone->outputs.count)
        stone_release(stone->outputs.at[--stone->outputs.count]);
    stone_release(stone);
    return cm_fault_hand_over(&outcome);
}

cairn_status stone_need_same_node(const cairn_stone *from, const cairn_stone *to)
{
    if (from->node != to->node)
        return cm_fail(CAIRN_INVALID,
                       "stones of different nodes are joined by a bridge, not a link");
    return CAIRN_OK;
}

void stone_describe_passing(cairn_stone *stone, char *out, size_t size)
{
    char label[128];

    snprintf(out, size, "%s to %s", stone_label(stone, label),
             stone->outputs.count ? "pass its events on" : "be linked to another");
}

cairn_status stone_link(cairn_stone *from, cairn_stone *to)
{
    char label[128];

    CM_TRY(stone_need_same_node(from, to));
    if (from->destroyed)
        return cm_fault_raise(&from->fault);
    if (from->outputs.count == from->kind->max_outputs)
        return cm_fail(CAIRN_INVALID, "%s can have %s", stone_label(from, label),
                       from->outputs.count ? "only one output" : "no output");
    CM_TRY(CM_PUSH(&from->outputs, to));
    stone_hold(to);
    stone_schedule(from);
    return CAIRN_OK;
}

cairn_status cairn_link(cairn_stone *from, cairn_stone *to)
{
    CM_NEED(from && to);
    CM_TRY(cm_loop_enter(node_loop(from->node)));
    return cm_loop_return(node_loop(from->node), stone_link(from, to));
}

void cairn_stone_on_hangup(cairn_stone *stone, cairn_hangup_action *action, void *arg)
{
    if (cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return;
    stone->on_hangup = action;
    stone->hangup_arg = arg;
    cm_loop_unlock(node_loop(stone->node));
}

bool stone_out_of_action(void *stone)
{
    const cairn_stone *self = stone;

    return !self->busy || pthread_equal(self->runner, pthread_self());
}

static void describe_action(void *arg, char *out, size_t size)
{
    char label[128];

    snprintf(out, size, "the action of %s to return", stone_label(arg, label));
}

cairn_status cairn_stone_destroy(cairn_stone *stone)
{
    if (!stone || cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return CAIRN_OK;

    cairn_node *node = stone->node;
    cm_wait wait = {.done = stone_out_of_action,
                    .describe = describe_action,
                    .arg = stone_hold(stone),
                    .timeout = CM_FOREVER,
                    .patience = node->settings.patience};
    char label[128];

    /* A stone with a fault starts no further action. */
    if (!stone_out_of_action(stone))
        cm_fault_keep(&stone->fault,
                      cm_fail(CAIRN_INVALID, "%s has been destroyed", stone_label(stone, label)));
    cm_loop_wait(node_loop(node), &wait);

    cairn_status status = stone_destroy(stone);

    stone_release(stone); // NOLINT(clang-analyzer-unix.Malloc): the wait holds a reference
    return cm_loop_return(node_loop(node), status);
}

static void inspect(cairn_stone *stone, cairn_stone_info *info)
{
    const cm_transport *transport = bridge_transport(stone);

    *info = (cairn_stone_info){.kind = stone->kind->name,
                               .transport = transport ? transport->name : NULL,
                               .events_in = stone->events_in,
                               .events_out = stone->events_out,
                               .queued_bytes = stone->queued_bytes,
                               .events_failed = stone->events_failed,
                               .frozen = stone->frozen};
    snprintf(info->name, sizeof info->name, "%s", stone->name ? stone->name : "");
}

void cairn_stone_inspect(cairn_stone *stone, cairn_stone_info *info)
{
    *info = (cairn_stone_info){.kind = stone->kind->name};
    if (cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return;
    inspect(stone, info);
    cm_loop_unlock(node_loop(stone->node));
}

bool cairn_node_stone_at(cairn_node *node, size_t index, cairn_stone_info *info)
{
    if (cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return false;

    cm_list *at = node->stones.next;

    for (; at != &node->stones && index > 0; index--)
        at = at->next;
    if (at != &node->stones)
        inspect(CM_OWNER(at, cairn_stone, in_node), info);
    cm_loop_unlock(node_loop(node));
    return at != &node->stones;
}

bool cairn_node_counter_at(cairn_node *node, size_t index, const char **name, uint64_t *value)
{
#define ROW(counter) {#counter, &node_loop(node)->counters.counter},
    const struct {
        const char *name;
        const uint64_t *value;
    } table[] = {CM_COUNTERS(ROW)};
#undef ROW

    if (index >= CM_COUNT(table) || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return false;
    *name = table[index].name;
    *value = *table[index].value;
    cm_loop_unlock(node_loop(node));
    return true;
}
