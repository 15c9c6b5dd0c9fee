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
    if (!stone_acting(stone->node))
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

    if (status == CAIRN_OK && !stone->frozen && !stone->node->closing) {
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

static bool has_passed(void *arg)
{
    cairn_stone *stone = arg;

    return stone->destroyed || (stone->events_done >= stone->awaited &&
                                (!stone->kind->settle || stone->kind->settle(stone)));
}

/* Events that come later are no concern here, and might never stop. */
static cairn_status await_passing(cairn_stone *stone, double timeout)
{
    uint64_t given =
        stone->events_done + (stone->current || (stone->busy && !stone->kind->produce));

    for (const cairn_event *next = stone->first; next; next = next->next)
        given++;
    stone->awaited = CM_MAX(stone->awaited, given);
    return await(stone, has_passed, timeout);
}

static cairn_status need_no_action(const cairn_stone *stone)
{
    if (stone_acting(stone->node))
        return cm_fail(CAIRN_INVALID, "an action cannot wait for a stone of its node to drain");
    return CAIRN_OK;
}

cairn_status cairn_stone_drain(cairn_stone *stone, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(need_no_action(stone));
    CM_TRY(cm_loop_enter(loop));

    cairn_status status = await_passing(stone_hold(stone), timeout);

    if (status == CAIRN_OK && stone->destroyed)
        status = cm_fault_raise(&stone->fault);
    stone_release(stone);
    return cm_loop_return(loop, status);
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
    cairn_status status = await_passing(old, timeout);

    if (status == CAIRN_OK && (from->destroyed || to->destroyed))
        status = cm_fault_raise(from->destroyed ? &from->fault : &to->fault);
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
    CM_TRY(need_no_action(from));
    CM_TRY(cm_loop_enter(loop));
    stone_hold(to);

    cairn_status status = stone_pause(from, timeout);

    if (status == CAIRN_OK)
        status = relink(from, port, to, timeout);
    stone_resume(from);
    stone_release(to);
    return cm_loop_return(loop, status);
}
