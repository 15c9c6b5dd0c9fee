#include "stones/ready/ready.h"

cairn_status outlet_open(outlet *self, recipe *from)
{
    CM_TRY(recipe_need_type(from, &from->definition, "output", &self->type));
    CM_TRY(CM_PUSH(&from->gives, self->type));
    self->record = calloc(1, self->type->size);
    return self->record ? CAIRN_OK : cm_fail_memory();
}

cairn_status outlet_compile(outlet *self, recipe *from, const cairn_type *input)
{
    return recipe_snippet(from, &from->definition, recipe_get(from, "snippet"),
                          (cairn_snippet_spec){.input = input, .output = self->type},
                          &self->snippet);
}

cairn_status outlet_refuse_params(const recipe *from)
{
    const outline *item = recipe_get(from, "params");

    item = item ? item : recipe_get(from, "settings");
    return item ? outline_fail(&item->key_at, "\"%s\" is for a stone with a snippet", item->key)
                : CAIRN_OK;
}

void outlet_clear(outlet *self)
{
    cairn_snippet_free(self->snippet);
    free(self->record);
}

static cairn_status call(const outlet *self, const void *input, cairn_outcome *outcome)
{
    cairn_stone *stone = self->stone;
    cairn_stone *outer = stone_begin_action(stone);
    cairn_status status = cairn_snippet_call(self->snippet, input, outcome->attributes, outcome);
    ffs_extent unused;

    stone_end_action(stone, outer);
    if (status != CAIRN_OK)
        return stone_snippet_failed(stone, status);
    if (self->type->flat || outcome->value == 0)
        return CAIRN_OK;
    return ffs_measure(self->type, outcome->output, SIZE_MAX, &unused);
}

cairn_status outlet_give(const outlet *self, const void *input, const cairn_event *like)
{
    cairn_stone *stone = self->stone;
    cairn_outcome outcome = {1, self->record, like ? like->attributes : NULL};
    cairn_event event;

    if (self->snippet && !stone->destroyed)
        CM_TRY(call(self, input, &outcome));
    if (outcome.value == 0 || stone->destroyed)
        return CAIRN_OK;
    event_init(&event, stone->node, self->type, outcome.output,
               ffs_attributes_if_any(outcome.attributes));
    if (like)
        event_set_slices(&event, like->slices, like->array_count, like->array_count);
    stone_emit(stone, &event);
    event_return(&event);
    return CAIRN_OK;
}

cairn_status outlet_ready(cairn_stone *stone)
{
    return stone->outputs.count ? CAIRN_OK : CAIRN_TIMED_OUT;
}

cairn_snippet *outlet_snippet(cairn_stone *stone, size_t index)
{
    return index == 0 ? ((outlet *)stone->body)->snippet : NULL;
}

cairn_status ready_take(cairn_stone *stone, cairn_event *event, const cairn_type *type,
                        ready_action *action, size_t input)
{
    void *body = stone->body;
    cairn_event converted;
    ffs_extent unused;

    if (!event->body && !event->type->flat)
        CM_TRY(ffs_measure(event->type, event->record, SIZE_MAX, &unused));
    if (event->type->id == type->id)
        return action(body, event, input);
    CM_TRY(stone_convert(stone, event, type, &converted));

    cairn_status status = action(body, &converted, input);

    event_return(&converted);
    return status;
}

cairn_status ready_reject(cairn_stone *stone, const cairn_event *event, cairn_status status)
{
    char label[128];

    cm_set_error("%s: %s", stone_label(stone, label), cairn_last_error());
    stone_reject(stone, event, status);
    return CAIRN_OK;
}

bool ready_insist(parcel *in, bool holds)
{
    return parcel_keep(in, holds ? CAIRN_OK
                                 : cm_fail(CAIRN_CORRUPT, "the state of a stone is malformed"));
}
