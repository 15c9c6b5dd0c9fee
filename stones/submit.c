/* Users' ways of giving events to stones. */
#include "stones/stone.h"

enum {
    /* A stream of small submits looks for credit and replies this often. */
    SUBMITS_PER_VISIT = 64
};

typedef struct admission {
    cairn_stone *stone;
    const cairn_type *type;
    cairn_status status;
} admission;

static bool decided(void *arg)
{
    admission *ask = arg;

    ask->status = stone_admits(ask->stone, 0, ask->type);
    return ask->status != CAIRN_TIMED_OUT;
}

static void describe(void *arg, char *out, size_t size)
{
    const admission *ask = arg;

    stone_describe_delay(stone_taker(ask->stone, 0), out, size);
}

static cairn_status await_room(cairn_stone *stone, const cairn_type *type, double timeout)
{
    admission ask = {stone, type, CAIRN_OK};

    if (decided(&ask))
        return ask.status;
    CM_TRY(node_intern(stone->node, type, &stone->awaited_type));
    stone_set_congested(stone_taker(stone, 0), true);

    cairn_status status = node_wait(stone->node, decided, describe, &ask, timeout);

    return status == CAIRN_OK ? ask.status : status;
}

/* Gives a borrowed event to the stone, and ends it. */
static cairn_status submit(cairn_stone *stone, cairn_event *event, double timeout)
{
    cairn_node *node = stone->node;
    cairn_stone *acting = stone_acting(node);
    cm_loop *loop = node_loop(node);

    stone_hold(stone);

    cairn_status status = acting ? CAIRN_OK : await_room(stone, event->type, timeout);

    if (status == CAIRN_OK)
        status = stone_deliver(stone, event, acting);

    bool large = event->body && event->body->array_count > 0;

    event_return(event);
    stone_release(stone);
    if (acting || status != CAIRN_OK)
        return cm_loop_return(loop, status);
    if (large || ++node->submits % SUBMITS_PER_VISIT == 0)
        cm_loop_attend(loop);
    else if (!cm_list_empty(&loop->tasks))
        cm_loop_run_tasks(loop);
    if (node->serving.used)
        node_catch_up(node);
    cm_loop_unlock(loop);
    return CAIRN_OK;
}

static void prepare(cairn_event *event, cairn_stone *stone, const cairn_type *type,
                    const void *record, const cairn_attributes *attributes)
{
    event_init(event, stone->node, type, record, ffs_attributes_if_any(attributes));
    event->may_unlock = true;
}

cairn_status cairn_submit_with(cairn_stone *stone, const cairn_type *type, const void *record,
                               const cairn_attributes *attributes, double timeout)
{
    CM_NEED(stone && type && record);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    cairn_event event;

    prepare(&event, stone, type, record, attributes);
    return submit(stone, &event, timeout);
}

cairn_status cairn_submit(cairn_stone *stone, const cairn_type *type, const void *record,
                          double timeout)
{
    CM_NEED(stone && type && record);
    return cairn_submit_with(stone, type, record, NULL, timeout);
}

cairn_status cairn_forward_with(cairn_stone *stone, cairn_event *event,
                                const cairn_attributes *attributes, double timeout)
{
    CM_NEED(stone && event);
    event = cairn_event_original(event);
    if (event->node != stone->node)
        return cairn_submit_with(stone, event->type, event->record, attributes, timeout);
    CM_TRY(cm_loop_enter(node_loop(stone->node)));

    /* The event may be a kept one that other threads are forwarding too. */
    cairn_event borrowed = event_borrow(event);

    borrowed.attributes = ffs_attributes_if_any(attributes);
    return submit(stone, &borrowed, timeout);
}

cairn_status cairn_forward(cairn_stone *stone, cairn_event *event, double timeout)
{
    CM_NEED(stone && event);
    return cairn_forward_with(stone, event, cairn_event_original(event)->attributes, timeout);
}

cairn_status cairn_emit_with(cairn_stone *stone, const cairn_type *type, const void *record,
                             const cairn_attributes *attributes)
{
    CM_NEED(stone && type && record);

    cairn_event event;
    ffs_extent unused;

    if (stone_acting(stone->node) != stone)
        return cm_fail(CAIRN_INVALID, "cairn_emit is for a stone's own action");
    CM_TRY(ffs_measure(type, record, SIZE_MAX, &unused));
    CM_TRY(cm_loop_enter(node_loop(stone->node)));
    prepare(&event, stone, type, record, attributes);
    stone_emit(stone, &event);
    event_return(&event);
    return cm_loop_return(node_loop(stone->node), CAIRN_OK);
}

cairn_status cairn_emit(cairn_stone *stone, const cairn_type *type, const void *record)
{
    CM_NEED(stone && type && record);
    return cairn_emit_with(stone, type, record, NULL);
}
