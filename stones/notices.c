/* Telling programs of congestion and of lost peers, in order and outside the lock. */
#include "stones/remote/session.h"
#include "stones/remote/stand_in.h"

#include <stdio.h>

typedef struct loss {
    char peer[128];
    char why[CM_ERROR_MAX];
} loss;

void stone_set_congested(cairn_stone *stone, bool congested)
{
    cairn_node *node = stone->node;

    /* A stand-in is congested while any of its lanes is. */
    if (stone->congested == congested || (!congested && stand_in_is_congested(stone)))
        return;
    stone->congested = congested;
    if (stone->owner)
        stone_set_congested(stone->owner, congested);
    if (stone->destroyed || cm_listed(&stone->in_changed) ||
        (!stone->on_congestion && cm_list_empty(&node->sessions)))
        return;
    cm_list_append(&node->changed, &stone->in_changed);
    cm_loop_defer(node_loop(node), &node->notify);
}

void node_lose_peer(cairn_node *node, const char *peer)
{
    loss *lost =
        node->on_peer_lost || !cm_list_empty(&node->sessions) ? malloc(sizeof *lost) : NULL;

    if (!lost)
        return;
    snprintf(lost->peer, sizeof lost->peer, "%s", peer);
    snprintf(lost->why, sizeof lost->why, "%s", cairn_last_error());
    if (cm_queue_push(&node->losses, lost) != CAIRN_OK)
        free(lost);
    cm_loop_defer(node_loop(node), &node->notify);
}

static void tell_congestion(cairn_stone *stone)
{
    cairn_congestion_action *action = stone->on_congestion;
    void *arg = stone->congestion_arg;
    bool congested = stone->congested;
    char why[CM_ERROR_MAX] = "";

    if (congested == stone->told_congested)
        return;
    stone->told_congested = congested;
    if (congested)
        stone_describe_delay(stone, why, sizeof why);
    if (stone->name)
        sessions_notify(stone->node,
                        &(cairn_notice){congested ? CAIRN_NOTICE_CONGESTED : CAIRN_NOTICE_CLEAR,
                                        stone->name, why});
    if (!action)
        return;

    /* It acts for no stone, so that what it submits does not hold up the one that is congested. */
    cairn_stone nobody = {.node = stone_hold(stone)->node, .destroyed = true};
    cairn_stone *outer = stone_begin_action(&nobody);

    action(stone, congested, arg);
    stone_end_action(&nobody, outer);
    stone_release(stone);
}

static void tell_loss(cairn_node *node, const loss *lost)
{
    cairn_peer_action *action = node->on_peer_lost;
    void *arg = node->peer_arg;
    cairn_stone nobody = {.node = node, .destroyed = true};

    sessions_notify(node, &(cairn_notice){CAIRN_NOTICE_PEER_LOST, lost->peer, lost->why});
    if (!action)
        return;

    cairn_stone *outer = stone_begin_action(&nobody);

    action(lost->peer, lost->why, arg);
    stone_end_action(&nobody, outer);
}

void node_notify(cm_task *task)
{
    cairn_node *node = CM_OWNER(task, cairn_node, notify);

    if (node->notifying)
        return;
    node->notifying = true;
    while (node->losses.count || !cm_list_empty(&node->changed)) {
        loss *lost = cm_queue_pop(&node->losses);

        if (lost)
            tell_loss(node, lost);
        else
            tell_congestion(CM_OWNER(cm_list_pop(&node->changed), cairn_stone, in_changed));
        free(lost);
    }
    node->notifying = false;
}

void node_clear_notices(cairn_node *node)
{
    node->on_peer_lost = NULL;
    cm_task_cancel(&node->notify);
    while (node->losses.count)
        free(cm_queue_pop(&node->losses));
    cm_queue_free(&node->losses);
}

void cairn_stone_on_congestion(cairn_stone *stone, cairn_congestion_action *action, void *arg)
{
    if (cm_loop_enter(node_loop(stone->node)) != CAIRN_OK)
        return;
    stone->on_congestion = action;
    stone->congestion_arg = arg;
    cm_loop_unlock(node_loop(stone->node));
}

void cairn_node_on_peer_lost(cairn_node *node, cairn_peer_action *action, void *arg)
{
    if (cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return;
    node->on_peer_lost = action;
    node->peer_arg = arg;
    cm_loop_unlock(node_loop(node));
}
