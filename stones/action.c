/* The stone that runs its actions on whichever thread brings it an event. */
#include "stones/action.h"

static const action *match(const action_table *all, const cairn_type *type)
{
    const action *end = all->actions + all->count, *any = NULL;

    for (const action *next = all->actions; next < end; next++) {
        if (next->input && next->input->id == type->id)
            return next;
    }
    for (const action *next = all->actions; next < end; next++) {
        if (!next->input)
            any = next;
        else if (ffs_types_are_akin(next->input, type))
            return next;
    }
    return any;
}

static __attribute__((cold)) cairn_status refuse(const cairn_stone *stone, const cairn_type *type)
{
    char label[128];

    return cm_fail(CAIRN_WRONG_TYPE, "no action of %s takes the type \"%s\"",
                   stone_label(stone, label), type->name);
}

static cairn_status check_record(const cairn_type *type, const void *record)
{
    ffs_extent unused;

    return ffs_measure(type, record, SIZE_MAX, &unused);
}

inline cairn_status action_choose(cairn_stone *stone, const cairn_event *event,
                                  const action **chosen)
{
    *chosen = match(stone->body, event->type);
    if (!*chosen)
        return refuse(stone, event->type);
    return event->body || event->type->flat ? CAIRN_OK : check_record(event->type, event->record);
}

/* An outcome has this as its output if the thread's last error is the function's own reason. */
static const char explained;

cairn_status cairn_outcome_fail(cairn_outcome *outcome, const char *reason)
{
    CM_NEED(outcome && reason);
    outcome->output = &explained;
    return cm_fail(CAIRN_FAULT, "%s", reason);
}

static __attribute__((cold)) cairn_status blame(cairn_stone *stone, const action *chosen,
                                                const cairn_outcome *outcome, cairn_status status)
{
    char label[128];

    if (chosen->snippets)
        return stone_snippet_failed(stone, status);
    return cm_fail(status, "the function of %s failed: %s", stone_label(stone, label),
                   outcome->output == &explained ? cairn_last_error() : cairn_status_text(status));
}

inline cairn_status action_call(cairn_stone *stone, const action *chosen, size_t worker,
                                cairn_event *event, cairn_outcome *outcome)
{
    cairn_stone *outer = stone_begin_action(stone);
    cairn_status status;

    *outcome = (cairn_outcome){1, .attributes = event->attributes};
    if (chosen->snippets)
        status =
            cairn_snippet_call(chosen->snippets[worker], event->record, event->attributes, outcome);
    else
        status = chosen->function(event, outcome, chosen->arg);
    stone_end_action(stone, outer);
    return status == CAIRN_OK ? CAIRN_OK : blame(stone, chosen, outcome, status);
}

inline cairn_status action_result(const action *chosen, const cairn_event *event,
                                  const cairn_outcome *outcome, cairn_event *result)
{
    if (chosen->output) {
        if (!chosen->output->flat || !outcome->output)
            CM_TRY(check_record(chosen->output, outcome->output));
        event_init(result, event->node, chosen->output, outcome->output, NULL);
        /* Large arrays that the output shares with the event are then not copied. */
        event_set_slices(result, event->slices, event->array_count, event->array_count);
        result->number = event->number;
        result->origin = event->origin;
    } else {
        *result = event_borrow(event);
    }
    result->claim = event->claim;
    result->attributes = ffs_attributes_if_any(outcome->attributes);
    return CAIRN_OK;
}

inline cairn_status action_emit(cairn_stone *stone, const action *chosen, int64_t value,
                                cairn_event *result)
{
    if (chosen->kind == CAIRN_ROUTER)
        return stone_emit_to(stone, (size_t)value, result);
    stone_emit(stone, result);
    return CAIRN_OK;
}

/* What goes wrong here is not the sender's doing, so it is reported the same way whether or not the
 * event came straight from a submit. */
static inline void act_on(cairn_stone *stone, const action *chosen, cairn_event *event)
{
    cairn_outcome outcome;
    cairn_event result;
    cairn_status status = action_call(stone, chosen, 0, event, &outcome);

    if (status == CAIRN_OK && !action_gives(chosen, outcome.value)) {
        action_drop(chosen, event);
    } else if (status == CAIRN_OK && !stone->destroyed &&
               (status = action_result(chosen, event, &outcome, &result)) == CAIRN_OK) {
        status = action_emit(stone, chosen, outcome.value, &result);
        event_return(&result);
    }
    if (status != CAIRN_OK)
        stone_reject(stone, event, status);
}

static __attribute__((noinline)) cairn_status
act_on_converted(cairn_stone *stone, const action *chosen, cairn_event *event)
{
    cairn_event converted;

    CM_TRY(stone_convert(stone, event, chosen->input, &converted));
    act_on(stone, chosen, &converted);
    event_return(&converted);
    return CAIRN_OK;
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    const action *chosen;

    CM_TRY(action_choose(stone, event, &chosen));
    if (chosen->input && chosen->input->id != event->type->id)
        return act_on_converted(stone, chosen, event);
    act_on(stone, chosen, event);
    return CAIRN_OK;
}

/* Events wait for the first link, as they do at a split stone. */
cairn_status action_ready(cairn_stone *stone)
{
    const action_table *all = stone->body;

    return stone->outputs.count || !all || !all->passes_on ? CAIRN_OK : CAIRN_TIMED_OUT;
}

cairn_snippet *action_snippet(cairn_stone *stone, size_t index)
{
    const action_table *all = stone->body;

    return index < all->snippets.count ? all->snippets.at[index] : NULL;
}

void action_save(cairn_stone *stone, parcel *out)
{
    for (size_t i = 0; action_snippet(stone, i); i++)
        parcel_put_snippet(out, action_snippet(stone, i));
}

void action_load(cairn_stone *stone, parcel *in)
{
    for (size_t i = 0; action_snippet(stone, i); i++)
        parcel_take_snippet(in, action_snippet(stone, i));
}

const stone_kind action_kind = {
    .name = "action",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .ready = action_ready,
    .describe_delay = stone_describe_passing,
    .save = action_save,
    .load = action_load,
    .snippet = action_snippet,
};
