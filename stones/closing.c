/* Getting the last events out of a node that closes. */
#include "stones/control.h"
#include "stones/remote/move.h"

typedef CM_ARRAY(cairn_stone *) stone_list;

static bool holds_back(const cairn_stone *stone)
{
    return stone->kind->finish && !stone->ended && stone->flushed_at != stone->events_in;
}

static bool may_owe(const cairn_stone *stone)
{
    return holds_back(stone) || stand_in_may_owe(stone);
}

static void mark(cairn_stone *stone, cairn_stone **pending)
{
    if (!stone || stone->searched == stone->node->searches)
        return;
    stone->searched = stone->node->searches;
    stone->next_to_search = *pending;
    *pending = stone;
}

static void mark_outputs(const cairn_stone *stone, cairn_stone **pending)
{
    for (size_t i = 0; i < stone->outputs.count; i++)
        mark(stone->outputs.at[i], pending);
    mark(stone->errors, pending);
}

/* Holds those that may have more to give, and that no other such stone leads to. In a cycle there
 * are none, and then it takes them all. */
static cairn_status list_foremost(cairn_node *node, stone_list *found)
{
    cairn_stone *pending = NULL;

    node->searches++;
    cm_list_each (at, &node->stones) {
        if (may_owe(CM_OWNER(at, cairn_stone, in_node)))
            mark_outputs(CM_OWNER(at, cairn_stone, in_node), &pending);
    }
    while (pending) {
        const cairn_stone *stone = pending;

        pending = stone->next_to_search;
        mark_outputs(stone, &pending);
    }
    for (int all = 0; all < 2 && !found->count; all++) {
        cm_list_each (at, &node->stones) {
            cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

            if (may_owe(stone) && (all || stone->searched != node->searches)) {
                CM_TRY(CM_PUSH(found, stone));
                stone_hold(stone);
            }
        }
    }
    return CAIRN_OK;
}

static cairn_status wring(cairn_stone *stone, deadline limit)
{
    if (stone->destroyed)
        return CAIRN_OK;
    if (stone->kind->delegate)
        return stand_in_collect(stone, deadline_left(limit), &(uint64_t){0});

    cairn_status status = stone_pause(stone, deadline_left(limit));

    if (status == CAIRN_OK)
        stone_flush(stone);
    stone_resume(stone);
    return status;
}

/* No path without a cycle is longer than there are stones, which bounds the rounds. */
cairn_status node_run_dry(cairn_node *node)
{
    deadline limit = deadline_in(node, CAIRN_WAIT);

    for (size_t round = 0;; round++) {
        stone_list found = {0};

        CM_TRY(node_wait(node, node_is_drained, node_describe_drain, node, deadline_left(limit)));

        cairn_status status =
            round <= node->identities.count ? list_foremost(node, &found) : CAIRN_OK;

        for (size_t i = 0; i < found.count; i++) {
            if (status == CAIRN_OK)
                status = wring(found.at[i], limit);
            stone_release(found.at[i]);
        }
        free(found.at);
        if (status != CAIRN_OK || !found.count)
            return status;
    }
}
