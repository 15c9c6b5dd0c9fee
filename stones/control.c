/* Freezing, draining, flushing, relinking and setting parameters. */
#include "stones/control.h"

#include "cod/stone.h"
#include "stones/remote/move.h"

static void describe(void *stone, char *out, size_t size)
{
    stone_describe_delay(stone, out, size);
}

cairn_status stone_pause(cairn_stone *stone, double timeout)
{
    stone_hold(stone)->pauses++;
    if (!stone_acting(stone->node))
        CM_TRY(node_wait(stone->node, stone_out_of_action, describe, stone, timeout));
    return stone_need_here(stone);
}

void stone_resume(cairn_stone *stone)
{
    stone->pauses--;
    stone_schedule(stone);
    stone_release(stone);
}

void stone_freeze(cairn_stone *stone)
{
    if (stone->frozen || stone->node->closing)
        return;
    stone->frozen = true;
    stone->pauses++;
    if (stone->manner & CAIRN_HOARDS)
        stone_schedule(stone);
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

    if (status == CAIRN_OK)
        stone_freeze(stone);
    stone_resume(stone);
    return cm_loop_return(loop, status);
}

cairn_status cairn_stone_thaw(cairn_stone *stone)
{
    CM_NEED(stone);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    cairn_status status = stone_need_here(stone);

    if (status == CAIRN_OK)
        stone_thaw(stone);
    return cm_loop_return(node_loop(stone->node), status);
}

/* Events that come later are no concern of a drain, and might never stop. */
typedef struct passing {
    cairn_stone *stone;
    cairn_stone *paused; /* a stone that must not hold it up, or NULL */
    uint64_t given;
    uint64_t begun; /* of its tally, when it had taken those; 0 until then */
} passing;

static bool has_passed(void *arg)
{
    passing *wait = arg;
    cairn_stone *stone = wait->stone;

    if (stone->destroyed)
        return true;
    if (wait->paused)
        stone_ease_for(wait->paused, stone);
    if (stone->events_done < wait->given)
        return false;
    if (!stone->kind->settle || stone->kind->settle(stone))
        return true;
    if (!stone->kind->tally)
        return false;

    stone_tally work = stone->kind->tally(stone);

    if (!wait->begun)
        wait->begun = work.begun;
    return work.done >= wait->begun;
}

static void describe_passing(void *arg, char *out, size_t size)
{
    stone_describe_delay(((passing *)arg)->stone, out, size);
}

static cairn_status await_passing(cairn_stone *stone, cairn_stone *paused, double timeout)
{
    passing wait = {stone, paused, .given = stone->events_done + (stone->current != NULL)};

    if (stone_acting(stone->node))
        return cm_fail(CAIRN_INVALID, "an action cannot wait for a stone of its node to drain");
    for (const cairn_event *next = stone->first; next; next = next->next)
        wait.given++;
    return node_wait(stone->node, has_passed, describe_passing, &wait, timeout);
}

cairn_status stone_drain(cairn_stone *stone, double timeout)
{
    cairn_status status = await_passing(stone_hold(stone), NULL, timeout);

    if (status == CAIRN_OK && stone->destroyed)
        status = cm_fault_raise(&stone->fault);
    stone_release(stone);
    return status;
}

cairn_status cairn_stone_drain(cairn_stone *stone, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, stone_drain(stone, timeout));
}

cairn_status cairn_stone_flush(cairn_stone *stone, double timeout)
{
    CM_NEED(stone);

    cm_loop *loop = node_loop(stone->node);
    deadline limit = deadline_in(stone->node, timeout);

    CM_TRY(cm_loop_enter(loop));

    cairn_status status = stone_drain(stone_hold(stone), timeout);

    if (status == CAIRN_OK) {
        status = stone_pause(stone, deadline_left(limit));
        if (status == CAIRN_OK)
            stone_flush(stone);
        stone_resume(stone);
    }
    stone_release(stone);
    return cm_loop_return(loop, status);
}

static cairn_status need_port(const cairn_stone *from, size_t port)
{
    char label[128];

    CM_TRY(stone_need_here(from));
    if (from->kind->max_outputs == 1)
        return cm_fail(CAIRN_INVALID,
                       "%s cannot be relinked; link it to a split stone, and relink that",
                       stone_label(from, label));
    if (port >= from->outputs.count)
        return cm_fail(CAIRN_NOT_FOUND, "%s has no output %zu: it is linked to %zu",
                       stone_label(from, label), port, from->outputs.count);
    return CAIRN_OK;
}

/* If the output moves meanwhile, the events are in another queue, and the wait starts again. */
static cairn_status await_output(cairn_stone *from, size_t port, deadline limit)
{
    for (bool moved = true; moved;) {
        CM_TRY(need_port(from, port));

        cairn_stone *output = stone_hold(from->outputs.at[port]);
        cairn_stone *taker = stone_hold(stone_taker(output, from->identity));

        from->awaited = taker;
        taker->awaiters++;

        cairn_status status = await_passing(taker, from, deadline_left(limit));

        taker->awaiters--;
        from->awaited = NULL;
        if (status == CAIRN_OK)
            status = stone_see_through(output, deadline_left(limit));
        moved = taker != stone_taker(output, from->identity) && !output->destroyed;
        stone_release(taker);
        stone_release(output);
        CM_TRY(status);
    }
    return need_port(from, port);
}

static cairn_status relink(cairn_stone *from, size_t port, cairn_stone *to, deadline limit)
{
    CM_TRY(await_output(from, port, limit));
    if (to->destroyed)
        return cm_fault_raise(&to->fault);
    stone_release(from->outputs.at[port]);
    from->outputs.at[port] = stone_hold(to);
    stone_drop_holds(from);
    return CAIRN_OK;
}

cairn_status cairn_relink(cairn_stone *from, size_t port, cairn_stone *to, double timeout)
{
    CM_NEED(from && to);

    cm_loop *loop = node_loop(from->node);
    deadline limit = deadline_in(from->node, timeout);

    CM_TRY(stone_need_same_node(from, to));
    CM_TRY(cm_loop_enter(loop));
    stone_hold(to);

    cairn_status status = stone_pause(from, timeout);

    if (status == CAIRN_OK)
        status = relink(from, port, to, limit);
    stone_resume(from);
    stone_release(to);
    return cm_loop_return(loop, status);
}

static cairn_snippet *snippet_at(cairn_stone *stone, size_t index)
{
    return stone->kind->snippet ? stone->kind->snippet(stone, index) : NULL;
}

void stone_check_params(cairn_stone *stone)
{
    stone->lacks_value = false;
    for (size_t i = 0; snippet_at(stone, i); i++)
        stone->lacks_value |= cod_snippet_unset(snippet_at(stone, i), 0) != NULL;
}

cairn_status stone_set(cairn_stone *stone, const char *name, const char *value)
{
    char label[128];
    cairn_status status = cm_fail(stone->kind->snippet ? CAIRN_NOT_FOUND : CAIRN_INVALID,
                                  "%s has no snippet", stone_label(stone, label));
    bool found = false;

    for (size_t i = 0; snippet_at(stone, i); i++) {
        status = value ? cod_snippet_try(snippet_at(stone, i), name, value)
                       : cod_snippet_reset(snippet_at(stone, i), name);
        if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
            return status;
        found |= status == CAIRN_OK;
    }
    for (size_t i = 0; found && value && snippet_at(stone, i); i++) {
        if (cairn_snippet_set(snippet_at(stone, i), name, value) == CAIRN_NO_MEMORY)
            return CAIRN_NO_MEMORY;
    }
    stone_check_params(stone);
    return found ? CAIRN_OK : status;
}

cairn_status cairn_stone_set(cairn_stone *stone, const char *name, const char *value)
{
    CM_NEED(stone && name && value);

    cm_loop *loop = node_loop(stone->node);

    CM_TRY(cm_loop_enter(loop));

    cairn_status status = stone_pause(stone, CAIRN_WAIT);

    /* From an action there was no waiting. */
    if (status == CAIRN_OK &&
        (stone->busy || (stone->kind->at_rest && !stone->kind->at_rest(stone))))
        status =
            cm_fail(CAIRN_INVALID, "an action cannot set a parameter of a stone that is acting");
    if (status == CAIRN_OK)
        status = stone_set(stone, name, value);
    stone_resume(stone);
    return cm_loop_return(loop, status);
}
