/* A snippet as the action of a multiqueue stone. */
#include "cod/stone.h"
#include "ffs/attributes.h"
#include "stones/define/makers.h"
#include "stones/multiqueue.h"

static size_t length(void *stone, size_t queue)
{
    return cairn_queue_length(stone, queue);
}

static cairn_queued_event peek(void *stone, size_t queue, size_t position)
{
    const cairn_event *event = multiqueue_peek(stone, queue, position);

    return (cairn_queued_event){event->record, event->attributes, event->arrival};
}

static void carry_out(cairn_stone *stone, const cairn_effect *effect)
{
    if (effect->kind == CAIRN_EFFECT_DISCARD) {
        multiqueue_discard(stone, effect->queue, effect->position);
        return;
    }

    cairn_event event;

    if (effect->kind == CAIRN_EFFECT_FORWARD)
        event = event_borrow(multiqueue_peek(stone, effect->queue, effect->position));
    else
        event_init(&event, stone->node, effect->type, effect->record,
                   ffs_attributes_if_any(effect->attributes));
    stone_emit_to(stone, effect->port, &event);
    event_return(&event);
}

/* The event that makes the snippet fail is taken out, or it might do so for ever. */
void multiqueue_run_snippet(cairn_stone *stone, cairn_snippet *snippet, size_t queue)
{
    size_t position = length(stone, queue) - 1;
    cairn_surroundings shown = {stone, stone->outputs.count, length, .peek = peek};
    cod_call call = {.attributes = multiqueue_peek(stone, queue, position)->attributes,
                     .stone = &shown};
    const cairn_effect *effects = NULL;
    cairn_outcome outcome;
    cairn_stone *outer = stone_begin_action(stone);
    cairn_status status = cod_snippet_run(snippet, &call, &outcome, &effects);

    stone_end_action(stone, outer);
    if (status != CAIRN_OK && !stone->destroyed) {
        stone_reject(stone, multiqueue_peek(stone, queue, position),
                     stone_snippet_failed(stone, status));
        multiqueue_discard(stone, queue, position);
    }
    for (; effects && !stone->destroyed; effects = effects->next)
        carry_out(stone, effects);
}

cairn_status cairn_multiqueue_create_snippet(cairn_node *node, const char *name,
                                             cairn_snippet *snippet, const cairn_stone *const *from,
                                             cairn_stone **stone)
{
    CM_NEED(node && snippet && stone);
    CM_TRY(cm_loop_check_owner(node_loop(node)));

    size_t count = cod_snippet_queue_count(snippet);
    multiqueue *self;

    if (count == 0 || cod_snippet_transforms(snippet))
        return cm_fail(CAIRN_INVALID, "a multiqueue's snippet has queues, and no input or output");

    cairn_status status = multiqueue_make(count, &self);

    if (status != CAIRN_OK) {
        free(self);
        return status;
    }
    for (size_t i = 0; i < count; i++)
        self->queues[i] = (multiqueue_queue){cod_snippet_queue_type(snippet, i),
                                             .from = from && from[i] ? from[i]->identity : 0};
    self->snippet = snippet;
    cm_loop_lock(node_loop(node));
    return cm_loop_return(node_loop(node), stone_create_with(node, &multiqueue_kind, name, self,
                                                             multiqueue_free, stone));
}

/* `item` names an input or a type. With none, the queue is for the input of the same number. */
static cairn_status make_queue(recipe *from, const outline *item, size_t index,
                               multiqueue_queue *queue)
{
    const char *name = NULL;

    CM_TRY(outline_text(item, &name));
    for (size_t i = 0; i < from->input_count; i++) {
        if (name ? strcmp(name, from->inputs[i].name) == 0 : i == index) {
            *queue = (multiqueue_queue){from->inputs[i].type, .from = from->inputs[i].identity};
            return CAIRN_OK;
        }
    }
    return recipe_type(from, item, &queue->type);
}

static cairn_status make(recipe *from, void **body)
{
    const outline *queues = recipe_get(from, "queues");
    size_t count = queues ? outline_length(queues) : from->input_count;
    const cairn_type *output;

    if (count == 0)
        return outline_fail(&from->main->key_at, "a multiqueue needs \"queues\", a list of types");
    CM_TRY(multiqueue_make(count, (multiqueue **)body));

    multiqueue *self = *body;

    for (size_t i = 0; i < count; i++) {
        CM_TRY(make_queue(from, queues ? outline_at(queues, i) : NULL, i, &self->queues[i]));
        CM_TRY(CM_PUSH(&from->takes, self->queues[i].type));
    }
    CM_TRY(recipe_type(from, recipe_get(from, "output"), &output));
    CM_TRY(CM_PUSH(&from->gives, output));
    self->owns_snippet = true;
    return recipe_snippet(from, &from->definition, from->main,
                          (cairn_snippet_spec){.queues = from->takes.at, .queue_count = count},
                          &self->snippet);
}

const stone_maker multiqueue_maker = {
    .keys = (const recipe_key[]){{"multiqueue", RECIPE_CODE},
                                 {"queues", RECIPE_PLAIN},
                                 {"output", RECIPE_PLAIN},
                                 {"params", RECIPE_PLAIN},
                                 {"settings", RECIPE_PLAIN},
                                 {0}},
    .by_input = true,
    .make = make,
    .free = multiqueue_free,
    .kind = &multiqueue_kind,
};
