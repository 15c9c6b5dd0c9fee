/* Freezing, draining and relinking. */
#include "stones/control.h"

#include <cairn/actions.h>

static void describe(void *stone, char *out, size_t size)
{
    stone_describe_delay(stone, out, size);
}

static cairn_status await(cairn_stone *stone, bool (*done)(void *), double timeout)
{
    const cm_settings *settings = &stone->node->settings;
    cm_wait wait = {.done = done,
                    .describe = describe,
                    .arg = stone,
                    .timeout = cm_timeout(timeout, settings->timeout),
                    .patience = settings->patience};

    return done(stone) ? CAIRN_OK : cm_loop_wait(node_loop(stone->node), &wait);
}

cairn_status stone_pause(cairn_stone *stone, double timeout)
{
    stone_hold(stone)->pauses++;
    CM_TRY(await(stone, stone_out_of_action, timeout));
    return stone->destroyed ? cm_fault_raise(&stone->fault) : CAIRN_OK;
}

void stone_resume(cairn_stone *stone)
{
    stone->pauses--;
    stone_schedule(stone);
    stone_release(stone);
}

void stone_thaw(cairn_stone *stone)
{
    if (!stone->frozen)
        return;
    stone->pauses--;
    stone->frozen = false;
    stone_schedule(stone);
}

cairn_status cairn_stone_freeze(cairn_stone *stone, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(cm_loop_enter(loop));

    cairn_status status = stone_pause(stone, timeout);

    if (status == CAIRN_OK && !stone->frozen) {
        stone->frozen = true;
        stone->pauses++;
    }
    stone_resume(stone);
    return cm_loop_return(loop, status);
}

cairn_status cairn_stone_thaw(cairn_stone *stone)
{
    CM_NEED(stone);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));
    stone_thaw(stone);
    return cm_loop_return(node_loop(stone->node), CAIRN_OK);
}

static bool settled(void *stone)
{
    return stone_settle(stone);
}

static cairn_status drain(cairn_stone *stone, double timeout)
{
    if (stone_acting(stone->node))
        return cm_fail(CAIRN_INVALID, "an action cannot wait for a stone of its node to drain");
    stone_hold(stone);

    cairn_status status = await(stone, settled, timeout);

    stone_release(stone);
    return status;
}

cairn_status cairn_stone_drain(cairn_stone *stone, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, drain(stone, timeout));
}

/* What others send to the old output is no concern here, and might never stop. */
static bool has_passed(void *stone)
{
    cairn_stone *old = stone;

    return old->destroyed ||
           (old->events_done >= old->awaited && (!old->kind->settle || old->kind->settle(old)));
}

static cairn_status relink(cairn_stone *from, size_t port, cairn_stone *to, double timeout)
{
    char label[128];

    if (from->kind->max_outputs == 1)
        return cm_fail(CAIRN_INVALID,
                       "%s cannot be relinked; link it to a split stone, and relink that",
                       stone_label(from, label));
    if (port >= from->outputs.count)
        return cm_fail(CAIRN_NOT_FOUND, "%s has no output %zu: it is linked to %zu",
                       stone_label(from, label), port, from->outputs.count);

    cairn_stone *old = stone_hold(from->outputs.at[port]);
    uint64_t given = old->events_done + old->busy;

    for (const cairn_event *next = old->first; next; next = next->next)
        given++;
    old->awaited = CM_MAX(old->awaited, given);

    cairn_status status = await(old, has_passed, timeout);

    if (status == CAIRN_OK && from->destroyed)
        status = cm_fault_raise(&from->fault);
    if (status == CAIRN_OK) {
        stone_release(from->outputs.at[port]);
        from->outputs.at[port] = stone_hold(to);
        stone_drop_holds(from);
    }
    stone_release(old);
    return status;
}

cairn_status cairn_relink(cairn_stone *from, size_t port, cairn_stone *to, double timeout)
{
    CM_NEED(from && to);

    cm_loop *loop = node_loop(from->node);

    CM_TRY(stone_need_same_node(from, to));
    if (stone_acting(from->node))
        return cm_fail(CAIRN_INVALID, "an action cannot wait for a stone of its node to drain");
    CM_TRY(cm_loop_enter(loop));

    cairn_status status = stone_pause(from, timeout);

    if (status == CAIRN_OK)
        status = relink(from, port, to, timeout);
    stone_resume(from);
    return cm_loop_return(loop, status);
}
