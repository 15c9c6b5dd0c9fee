/* A snippet as the action of a multiqueue stone. */
#include "cod/stone.h"
#include "ffs/attributes.h"
#include "stones/multiqueue.h"

static size_t length(void *stone, size_t queue)
{
    return cairn_queue_length(stone, queue);
}

static cod_event peek(void *stone, size_t queue, size_t position)
{
    const cairn_event *event = multiqueue_peek(stone, queue, position);

    return (cod_event){event->record, event->attributes,
                       multiqueue_arrival(stone, queue, position)};
}

/* The queue of the event that has just come. */
static size_t newest_queue(cairn_stone *stone, size_t count)
{
    size_t newest = 0;
    uint64_t latest = 0;

    for (size_t queue = 0; queue < count; queue++) {
        size_t events = length(stone, queue);

        if (events && peek(stone, queue, events - 1).arrival >= latest) {
            latest = peek(stone, queue, events - 1).arrival;
            newest = queue;
        }
    }
    return newest;
}

static void carry_out(cairn_stone *stone, const cod_effect *effect)
{
    if (effect->kind == COD_DISCARD) {
        multiqueue_discard(stone, effect->queue, effect->position);
        return;
    }

    cairn_event event;

    if (effect->kind == COD_FORWARD)
        event = event_borrow(multiqueue_peek(stone, effect->queue, effect->position));
    else
        event_init(&event, stone->node, effect->type, effect->record,
                   ffs_attributes_if_any(effect->attributes));
    stone_emit_to(stone, effect->port, &event);
    event_return(&event);
}

/* The event that makes the snippet fail is taken out, or it might do so for ever. */
static void act(cairn_stone *stone, void *snippet)
{
    cm_loop *loop = node_loop(stone->node);
    size_t queue = newest_queue(stone, cod_snippet_queue_count(snippet));
    size_t position = length(stone, queue) - 1;
    cod_stone shown = {stone, .length = length, .peek = peek};
    cod_call call = {.attributes = peek(stone, queue, position).attributes, .stone = &shown};
    const cod_effect *effects = NULL;
    cairn_outcome outcome;

    cm_loop_lock(loop);
    shown.ports = stone->outputs.count;
    cm_loop_unlock(loop);

    cairn_status status = cod_snippet_run(snippet, &call, &outcome, &effects);

    cm_loop_lock(loop);
    if (status != CAIRN_OK) {
        stone_snippet_failed(stone, status);
        if (!stone_divert(stone, multiqueue_peek(stone, queue, position)))
            stone_undeliverable(stone, status, 1);
        multiqueue_discard(stone, queue, position);
    }
    for (; effects && !stone->destroyed; effects = effects->next)
        carry_out(stone, effects);
    cm_loop_unlock(loop);
}

cairn_status cairn_multiqueue_create_snippet(cairn_node *node, const char *name,
                                             cairn_snippet *snippet, const cairn_stone *const *from,
                                             cairn_stone **stone)
{
    CM_NEED(node && snippet && stone);

    size_t count = cod_snippet_queue_count(snippet);

    if (count == 0 || cod_snippet_transforms(snippet))
        return cm_fail(CAIRN_INVALID, "a multiqueue's snippet has queues, and no input or output");

    cairn_queue_spec *queues = calloc(count, sizeof *queues);

    if (!queues)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        queues[i] = (cairn_queue_spec){cod_snippet_queue_type(snippet, i), from ? from[i] : NULL};

    cairn_status status = cairn_multiqueue_create(node, name, queues, count, act, snippet, stone);

    free(queues);
    return status;
}
