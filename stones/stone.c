/* Making, linking, inspecting and destroying stones. */
#include "stones/stone.h"

#include "cm/base/spelling.h"
#include "stones/bridge.h"
#include "stones/define/recipe.h"
#include "stones/remote/stand_in.h"

#include <stdio.h>
#include <string.h>

const char *stone_kind_name(const cairn_stone *stone)
{
    return stone->recipe && stone->recipe->told_kind ? stone->recipe->maker->keys[0].name
                                                     : stone->kind->name;
}

const char *stone_label(const cairn_stone *stone, char out[128])
{
    if (stone->owner)
        stone = stone->owner;
    if (stone->name)
        snprintf(out, 128, "the %s stone \"%.80s\"", stone_kind_name(stone), stone->name);
    else
        snprintf(out, 128, "%s %s stone", strchr("aeiou", stone_kind_name(stone)[0]) ? "an" : "a",
                 stone_kind_name(stone));
    return out;
}

void stone_free(cairn_stone *stone)
{
    cm_fault_clear(&stone->fault);
    ffs_converters_free(stone->converters);
    stone_set_inputs(stone, NULL, 0);
    stone_release(stone->owner);
    free(stone->outputs.at);
    free(stone->last_error);
    free(stone->name);
    free(stone);
}

struct spent_body {
    void *body;
    void (*free)(void *body);
    recipe *recipe;
};

static void free_spent(struct spent_body spent)
{
    if (spent.body)
        spent.free(spent.body);
    recipe_free(spent.recipe);
}

void stone_free_spent(cairn_stone *stone)
{
    if (stone->body_kept)
        return;
    free_spent(*stone->spent);
    free(stone->spent);
    stone->spent = NULL;
}

void stone_keep_body(cairn_stone *stone, bool kept)
{
    stone->body_kept = kept;
    if (stone->spent && !stone->busy)
        stone_free_spent(stone);
}

/* Only the first body that is taken out during an action can be the one that is running. With no
 * memory to note it in, it is never freed. */
void stone_drop_body(cairn_stone *stone)
{
    struct spent_body spent = {stone->body, stone->free_body, stone->recipe};

    stone->body = NULL;
    stone->recipe = NULL;
    stone->lacks_value = false;
    if (!(stone->busy || stone->body_kept) || stone->spent || !(spent.body || spent.recipe))
        free_spent(spent);
    else if ((stone->spent = malloc(sizeof spent)))
        *stone->spent = spent;
}

cairn_status stone_set_identity(cairn_stone *stone, uint64_t identity)
{
    CM_TRY(cm_map_put(&stone->node->identities, identity, stone));
    if (stone->identity && stone->identity != identity)
        cm_map_remove(&stone->node->identities, stone->identity);
    stone->identity = identity;
    return CAIRN_OK;
}

cairn_status stone_find(cairn_node *node, const char *name, cairn_stone **stone)
{
    cm_guess guess = {.typed = name};
    size_t cursor = 0;
    char hint[96];

    *stone = cm_map_get_name(&node->names, name);
    if (*stone)
        return CAIRN_OK;
    for (const cairn_stone *next; (next = cm_map_next(&node->names, &cursor));)
        cm_guess_consider(&guess, next->name, strlen(next->name));
    return cm_fail(CAIRN_NOT_FOUND, "it has no stone named \"%s\"%s", name,
                   cm_guess_hint(&guess, hint));
}

cairn_status stone_set_name(cairn_stone *stone, const char *name)
{
    if (!name[0] || strlen(name) >= CM_MAX_TARGET)
        return cm_fail(CAIRN_INVALID, "a stone's name takes from 1 to %d bytes", CM_MAX_TARGET - 1);
    if ((unsigned char)name[0] < ' ')
        return cm_fail(CAIRN_INVALID, "a stone's name does not start with a control character");
    if (cm_map_get_name(&stone->node->names, name))
        return cm_fail(CAIRN_IN_USE, "this node already has a stone named \"%s\"", name);
    stone->name = strdup(name);
    return stone->name ? cm_map_put_name(&stone->node->names, stone->name, stone)
                       : cm_fail_memory();
}

cairn_status stone_create(cairn_node *node, const stone_kind *kind, const char *name,
                          cairn_stone **stone)
{
    cairn_stone *made = calloc(1, CM_MAX(kind->size, sizeof *made));

    if (!made)
        return cm_fail_memory();
    *made = (cairn_stone){.node = node, .kind = kind, .references = 1, .task.run = stone_run};
    cm_list_init(&made->debts);
    cm_list_init(&made->holds);
    cm_list_init(&made->holders);
    cm_list_init(&made->feeders);

    cairn_status status = stone_set_identity(made, ++node->last_identity);

    if (status == CAIRN_OK && name)
        status = stone_set_name(made, name);
    if (status != CAIRN_OK) {
        cm_map_remove(&node->identities, made->identity);
        stone_free(made);
        return status;
    }
    cm_list_append(&node->stones, &made->in_node);
    *stone = made;
    return CAIRN_OK;
}

cairn_status stone_create_with(cairn_node *node, const stone_kind *kind, const char *name,
                               void *body, void (*free_body)(void *), cairn_stone **stone)
{
    cm_fault outcome = {0};
    cairn_stone *made;
    cairn_status status = stone_create(node, kind, name, &made);

    if (status != CAIRN_OK) {
        free_body(body);
        return status;
    }
    made->body = body;
    made->free_body = free_body;
    cm_fault_keep(&outcome, kind->start(made));
    if (outcome.status == CAIRN_OK)
        *stone = made;
    else
        stone_destroy(made);
    return cm_fault_hand_over(&outcome);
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

void stone_unlink(cairn_stone *stone)
{
    stone_link_errors(stone, NULL);
    while (stone->outputs.count)
        stone_release(stone->outputs.at[--stone->outputs.count]);
}

cairn_status stone_destroy(cairn_stone *stone)
{
    cm_fault outcome = {0};
    char label[128];

    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a feeder leaves its list before it is freed
    if (!stone || stone->destroyed)
        return CAIRN_OK;
    stone->destroyed = true;
    cm_list_remove(&stone->in_node);
    cm_list_remove(&stone->in_feeders);
    cm_list_remove(&stone->in_changed);
    cm_list_remove(&stone->in_agenda);
    cm_map_remove(&stone->node->identities, stone->identity);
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
    if (!stone->node->keeper && !stone_is_plumbing(stone))
        stand_ins_forget_sender(stone);
    stone_unlink(stone);
    stone_drop_body(stone);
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

cairn_status stone_need_here(const cairn_stone *stone)
{
    if (stone->destroyed)
        return cm_fault_raise(&stone->fault);
    if (stone->kind->delegate || stone->moving)
        return cm_fail(CAIRN_NOT_FOUND, "the stone \"%s\" %s to another node; change it there",
                       stone->name ? stone->name : "", stone->moving ? "is moving" : "has moved");
    return CAIRN_OK;
}

cairn_status stone_take_none(cairn_stone *stone, cairn_event *event)
{
    char label[128];

    (void)event;
    return cm_fail(CAIRN_WRONG_TYPE, "%s takes no events", stone_label(stone, label));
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
    CM_TRY(stone_need_here(from));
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
    cairn_stone *self = stone;

    if (self->busy)
        return self->runner == __builtin_thread_pointer();
    return self->destroyed || !self->kind->at_rest || stone_acting(self->node) ||
           self->kind->at_rest(self);
}

static void describe_action(void *arg, char *out, size_t size)
{
    char label[128];

    snprintf(out, size, "the action of %s to return", stone_label(arg, label));
}

cairn_status stone_destroy_when_idle(cairn_stone *stone)
{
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
    return status;
}

cairn_status cairn_stone_destroy(cairn_stone *stone)
{
    cm_loop *loop = stone ? node_loop(stone->node) : NULL;

    if (!loop || cm_loop_enter(loop) != CAIRN_OK)
        return CAIRN_OK;
    return cm_loop_return(loop, stone_destroy_when_idle(stone));
}

static void inspect(cairn_stone *stone, cairn_stone_info *info)
{
    const cm_transport *transport = bridge_transport(stone);

    *info = (cairn_stone_info){.kind = stone_kind_name(stone),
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
    *info = (cairn_stone_info){.kind = ""};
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
