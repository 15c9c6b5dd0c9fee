/* Getting the last events out of a node that closes. */
#include "stones/control.h"
#include "stones/remote/move.h"

#define RETRY_INTERVAL (5 * CM_MILLISECOND)

typedef CM_ARRAY(cairn_stone *) stone_list;

static bool holds_back(const cairn_stone *stone)
{
    return stone->kind->finish && stone->flushed_at != stone->events_in;
}

static bool may_owe(const cairn_stone *stone)
{
    return holds_back(stone) || stand_in_may_owe(stone);
}

static void mark_outputs(const cairn_stone *stone, cairn_stone **pending)
{
    const stand_in *away = stand_in_of(stone);

    stone_mark_outputs(stone, pending);
    for (size_t i = 0; away && i < away->fed.count; i++)
        stone_mark(cm_map_get(&stone->node->identities, away->fed.at[i]), pending);
}

/* What one guest gives another is for their home to collect. */
static bool leads_here(const cairn_stone *stone, const stand_in *away)
{
    for (size_t i = 0; i < away->fed.count; i++) {
        const cairn_stone *output = cm_map_get(&stone->node->identities, away->fed.at[i]);

        if (output && (stand_in_of(output) ? stand_in_of(output)->feeds_here
                                           : !stone->by_peer || !output->by_peer || !output->moves))
            return true;
    }
    return false;
}

static void find_those_that_feed_here(cairn_node *node)
{
    for (bool found = true; found;) {
        found = false;
        cm_list_each (at, &node->stones) {
            const cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);
            stand_in *away = stand_in_of(stone);

            if (away && !away->feeds_here && leads_here(stone, away))
                found = away->feeds_here = true;
        }
    }
}

/* Holds those that may have more to give, and that no other such stone leads to. In a cycle there
 * are none, and then it takes them all. */
static cairn_status list_foremost(cairn_node *node, stone_list *found)
{
    cairn_stone *pending = NULL;

    find_those_that_feed_here(node);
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

static bool has_gone(void *stone)
{
    return !stone_is_on_loan(stone) || stand_in_of(stone)->given_up.status;
}

/* A node that is closing too may not answer, but flushes the stone itself. Its lane then ends, and
 * says whether anything was lost. Nor is it a failure if another program's stone has gone. */
static cairn_status collect(cairn_stone *stone, deadline limit)
{
    for (;;) {
        cairn_status status = stand_in_collect(stone, deadline_left(limit), &(uint64_t){0});

        if (status != CAIRN_PEER_LOST && status != CAIRN_UNREACHABLE && status != CAIRN_NOT_FOUND)
            return status;
        if (status == CAIRN_NOT_FOUND || has_gone(stone))
            return CAIRN_OK;
        if (deadline_left(limit) == 0)
            return status;
        if (cm_loop_pause(node_loop(stone->node), has_gone, stone, RETRY_INTERVAL))
            return CAIRN_OK;
    }
}

static cairn_status wring(cairn_stone *stone, deadline limit)
{
    if (stone->destroyed)
        return CAIRN_OK;
    if (stone->kind->delegate)
        return collect(stone, limit);

    cairn_status status = stone_pause(stone, deadline_left(limit));

    if (status == CAIRN_OK)
        stone_flush(stone);
    stone_resume(stone);
    return status;
}

/* Whatever keeps one that is away from thawing shows when it is drained. */
static void thaw_all(cairn_node *node, deadline limit)
{
    stone_list away = {0};

    cm_list_each (at, &node->stones) {
        cairn_stone *stone = CM_OWNER(at, cairn_stone, in_node);

        stone_thaw(stone);
        stone_set_manner(stone, 0);
        if (stone_is_on_loan(stone) && CM_PUSH(&away, stone) == CAIRN_OK)
            stone_hold(stone);
    }
    for (size_t i = 0; i < away.count; i++) {
        if (stone_is_on_loan(away.at[i]))
            stand_in_thaw(away.at[i], deadline_left(limit));
        stone_release(away.at[i]);
    }
    free(away.at);
}

/* No path without a cycle is longer than there are stones, which bounds the rounds. */
cairn_status node_run_dry(cairn_node *node)
{
    deadline limit = deadline_in(node, CAIRN_WAIT);

    thaw_all(node, limit);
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
