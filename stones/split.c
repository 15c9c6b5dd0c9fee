/* The split stone, which passes each event to all its outputs. */
#include "stones/stone.h"

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    ffs_extent unused;

    /* A bad record is its submitter's error, not one for each output. */
    if (!event->body)
        CM_TRY(ffs_measure(event->type, event->record, SIZE_MAX, &unused));
    stone_emit(stone, event);
    return CAIRN_OK;
}

/* Events wait for the first link, so that a peer that is quick to connect loses none. */
static cairn_status ready(cairn_stone *stone)
{
    return stone->outputs.count ? CAIRN_OK : CAIRN_TIMED_OUT;
}

static const stone_kind kind = {
    .name = "split",
    .size = sizeof(cairn_stone),
    .max_outputs = SIZE_MAX,
    .take = take,
    .ready = ready,
    .describe_delay = stone_describe_passing,
};

cairn_status cairn_split_create(cairn_node *node, const char *name, cairn_stone **stone)
{
    CM_NEED(node && stone);
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node), stone_create(node, &kind, name, stone));
}
