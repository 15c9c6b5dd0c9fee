/* Where the events go that a stone could not deal with. */
#include "cm/base/log.h"
#include "stones/stone.h"

#include <cairn/actions.h>

#include <stdio.h>

static void keep_error(cairn_stone *stone)
{
    free(stone->last_error);
    stone->last_error = strdup(cairn_last_error());
}

void stone_undeliverable(cairn_stone *stone, cairn_status status, uint64_t events)
{
    cairn_node *node = stone->node;

    node_loop(node)->counters.events_undeliverable += events;
    if (node->quiet)
        return;
    stone = stone->owner ? stone->owner : stone;
    keep_error(stone);
    cm_fault_keep(&node->trouble, status);
    if (!stone->complained)
        cm_say("events are undeliverable: %s", cairn_last_error());
    stone->complained = true;
}

cairn_status stone_snippet_failed(cairn_stone *stone, cairn_status status)
{
    node_loop(stone->node)->counters.snippet_faults++;

    /* A message is one line, so the source line is left out. */
    return cm_fail(status, "%.*s", (int)strcspn(cairn_last_error(), "\n"), cairn_last_error());
}

static cairn_status send_with_reason(cairn_stone *stone, const cairn_event *event,
                                     cairn_attributes *attributes)
{
    cairn_stone *errors = stone_hold(stone->errors);
    cairn_event next = event_borrow(event);

    next.attributes = attributes;

    cairn_status status = stone_deliver(errors, &next, stone);

    event_return(&next);
    stone_release(errors);
    return status;
}

bool stone_divert(cairn_stone *stone, const cairn_event *event)
{
    cairn_attributes *attributes = NULL;
    char reason[CM_ERROR_MAX];

    stone->events_failed++;
    keep_error(stone);

    /* Stones that are each other's error outputs would pass an event round for ever. */
    if (!stone->errors ||
        cairn_attributes_find(event->attributes, "cairn.error", &(cairn_attribute){0}))
        return false;
    snprintf(reason, sizeof reason, "%s", cairn_last_error());

    bool sent = cairn_attributes_create(event->attributes, &attributes) == CAIRN_OK &&
                cairn_attributes_set_text(attributes, "cairn.error", reason) == CAIRN_OK &&
                send_with_reason(stone, event, attributes) == CAIRN_OK;

    cairn_attributes_free(attributes);
    if (sent && !stone->diverted)
        cm_say("events go to an error output: %s", reason);
    stone->diverted |= sent;
    if (sent)
        event_waive(event);
    cm_set_error("%s", reason);
    return sent;
}

void stone_reject(cairn_stone *stone, const cairn_event *event, cairn_status status)
{
    if (stone_divert(stone, event))
        return;
    stone_undeliverable(stone, status, 1);
    event_waive(event);
}

void stone_break(cairn_stone *stone, cairn_status status)
{
    cairn_node *node = stone->node;

    keep_error(stone);
    cm_fault_keep(&node->trouble, status);
    cm_say("%s", cairn_last_error());
    stone->complained = node->broken = true;
    node_stir(node);
}

void stone_link_errors(cairn_stone *stone, cairn_stone *to)
{
    cairn_stone *old = stone->errors;

    stone->errors = to ? stone_hold(to) : NULL;
    stone_release(old);
}

cairn_status cairn_link_errors(cairn_stone *stone, cairn_stone *to)
{
    CM_NEED(stone);
    if (to)
        CM_TRY(stone_need_same_node(stone, to));
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    cairn_status status = stone_need_here(stone);

    if (status == CAIRN_OK)
        stone_link_errors(stone, to);
    return cm_loop_return(node_loop(stone->node), status);
}
