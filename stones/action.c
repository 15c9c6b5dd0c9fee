/* The stone whose actions filter, transform and route, each for the events of one type. */
#include "cod/stone.h"
#include "stones/control.h"

#include <cairn/actions.h>

#include <stdio.h>

enum {
    MAX_ACTIONS = 1024
};

typedef struct action {
    cairn_action_kind kind;
    cairn_type *input, *output;
    cairn_event_function *function;
    void *arg;
    cairn_snippet *snippet;
} action;

/* An action may replace the table that it is in, so the event in hand has a reference too. */
typedef struct table {
    size_t references;
    bool passes_on;
    bool lacks_value; /* for a parameter */
    size_t count;
    action actions[];
} table;

typedef struct actor {
    cairn_stone stone;
    table *table;
} actor;

static void release_table(table *all)
{
    if (!all || --all->references > 0)
        return;
    for (size_t i = 0; i < all->count; i++) {
        cairn_snippet_free(all->actions[i].snippet);
        cairn_type_release(all->actions[i].input);
        cairn_type_release(all->actions[i].output);
    }
    free(all);
}

static cairn_status check_spec(const cairn_action_spec *spec)
{
    if (spec->kind < CAIRN_FILTER || spec->kind > CAIRN_TERMINAL)
        return cm_fail(CAIRN_INVALID, "an action needs a kind, such as CAIRN_FILTER");
    if (!spec->function == !spec->source)
        return cm_fail(CAIRN_INVALID, "an action has either a function or a snippet's source");
    if ((spec->kind == CAIRN_TRANSFORM) != (spec->output != NULL))
        return cm_fail(CAIRN_INVALID, "a transform has an output type, and no other action does");
    return CAIRN_OK;
}

static cairn_status make_action(const cairn_action_spec *spec, const char *stone_name, action *made)
{
    CM_TRY(check_spec(spec));
    *made = (action){spec->kind, spec->input ? ffs_type_hold(spec->input) : NULL,
                     spec->output ? ffs_type_hold(spec->output) : NULL, spec->function,
                     .arg = spec->arg};
    if (!spec->source)
        return CAIRN_OK;

    cairn_snippet_spec snippet = {spec->source,       spec->name ? spec->name : stone_name,
                                  spec->input,        spec->output,
                                  .host = spec->host, .settings = spec->settings};

    return cairn_snippet_compile(&snippet, &made->snippet);
}

static cairn_status need_distinct(const table *all, size_t index)
{
    const cairn_type *type = all->actions[index].input;

    for (size_t i = 0; i < index; i++) {
        const cairn_type *other = all->actions[i].input;

        if (type && other ? type->id == other->id : type == other)
            return cm_fail(
                CAIRN_INVALID,
                "actions %zu and %zu take the same events, so the second would never run", i,
                index);
    }
    return CAIRN_OK;
}

static void note_unset(table *all)
{
    all->lacks_value = false;
    for (size_t i = 0; i < all->count; i++)
        all->lacks_value |=
            all->actions[i].snippet && cod_snippet_lacks_value(all->actions[i].snippet);
}

/* It compiles, so it is called without the lock. */
static cairn_status make_table(const cairn_action_spec *specs, size_t count, const char *stone_name,
                               table **made)
{
    if (count == 0 || count > MAX_ACTIONS)
        return cm_fail(CAIRN_INVALID, "a stone has from 1 to %d actions", MAX_ACTIONS);

    table *all = calloc(1, sizeof *all + count * sizeof(action));
    cairn_status status = CAIRN_OK;

    if (!all)
        return cm_fail_memory();
    all->references = 1;
    all->count = count;
    for (size_t i = 0; i < count && status == CAIRN_OK; i++) {
        status = make_action(&specs[i], stone_name, &all->actions[i]);
        if (status == CAIRN_OK)
            status = need_distinct(all, i);
        all->passes_on |= specs[i].kind != CAIRN_TERMINAL;
    }
    note_unset(all);
    if (status == CAIRN_OK)
        *made = all;
    else
        release_table(all);
    return status;
}

static const action *match(const table *all, const cairn_type *type)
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

static cairn_status call(cairn_stone *stone, const action *chosen, cairn_event *event,
                         cairn_outcome *outcome)
{
    cairn_stone *outer = stone_begin_action(stone);
    cairn_status status;

    *outcome = (cairn_outcome){1, .attributes = event->attributes};
    if (chosen->snippet)
        status = cairn_snippet_call(chosen->snippet, event->record, event->attributes, outcome);
    else
        status = chosen->function(event, outcome, chosen->arg);
    stone_end_action(stone, outer);
    if (status == CAIRN_OK)
        return CAIRN_OK;

    char label[128];

    if (chosen->snippet)
        return stone_snippet_failed(stone, status);
    return cm_fail(status, "the function of %s failed: %s", stone_label(stone, label),
                   cairn_status_text(status));
}

static cairn_status pass_on(cairn_stone *stone, const action *chosen, const cairn_event *event,
                            const cairn_outcome *outcome)
{
    cairn_status status = CAIRN_OK;
    cairn_event next;
    ffs_extent unused;

    if (chosen->kind == CAIRN_TERMINAL || stone->destroyed ||
        (chosen->kind == CAIRN_ROUTER ? outcome->value < 0 : outcome->value == 0))
        return CAIRN_OK;
    if (chosen->output) {
        CM_TRY(ffs_measure(chosen->output, outcome->output, SIZE_MAX, &unused));
        event_init(&next, stone->node, chosen->output, outcome->output, NULL);
        /* Large arrays that the output shares with the event are then not copied. */
        event_set_slices(&next, event->slices, event->array_count, event->array_count);
        next.number = event->number;
        next.origin = event->origin;
    } else {
        next = event_borrow(event);
    }
    next.attributes = ffs_attributes_if_any(outcome->attributes);
    if (chosen->kind == CAIRN_ROUTER)
        status = stone_emit_to(stone, (size_t)outcome->value, &next);
    else
        stone_emit(stone, &next);
    event_return(&next);
    return status;
}

/* What goes wrong here is not the sender's doing, so it is reported the same way whether or not the
 * event came straight from a submit. */
static void act_on(cairn_stone *stone, const action *chosen, cairn_event *event)
{
    cairn_outcome outcome;
    cairn_status status = call(stone, chosen, event, &outcome);

    if (status == CAIRN_OK)
        status = pass_on(stone, chosen, event, &outcome);
    if (status != CAIRN_OK && !stone_divert(stone, event))
        stone_undeliverable(stone, status, 1);
}

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    table *all = ((actor *)stone)->table;
    const action *chosen = match(all, event->type);
    cairn_status status = CAIRN_OK;
    cairn_event converted;
    ffs_extent unused;
    char label[128];

    if (!chosen)
        return cm_fail(CAIRN_WRONG_TYPE, "no action of %s takes the type \"%s\"",
                       stone_label(stone, label), event->type->name);
    if (!event->body && !event->type->flat)
        CM_TRY(ffs_measure(event->type, event->record, SIZE_MAX, &unused));
    all->references++;
    if (!chosen->input || chosen->input->id == event->type->id) {
        act_on(stone, chosen, event);
    } else if ((status = stone_convert(stone, event, chosen->input, &converted)) == CAIRN_OK) {
        act_on(stone, chosen, &converted);
        event_return(&converted);
    }
    release_table(all);
    return status;
}

/* Events wait for the first link, as they do at a split stone, and for parameters. */
static cairn_status ready(cairn_stone *stone)
{
    const table *all = ((actor *)stone)->table;

    if (all && (all->lacks_value || (all->passes_on && !stone->outputs.count)))
        return CAIRN_TIMED_OUT;
    return CAIRN_OK;
}

static void describe_delay(cairn_stone *stone, char *out, size_t size)
{
    const table *all = ((actor *)stone)->table;
    char label[128];

    if (all && all->lacks_value)
        snprintf(out, size, "a parameter of %s, which has no default, to be set",
                 stone_label(stone, label));
    else
        stone_describe_passing(stone, out, size);
}

static cairn_status close_actions(cairn_stone *stone)
{
    release_table(((actor *)stone)->table);
    ((actor *)stone)->table = NULL;
    return CAIRN_OK;
}

static const stone_kind kind = {
    .name = "action",
    .size = sizeof(actor),
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take,
    .ready = ready,
    .describe_delay = describe_delay,
    .close = close_actions,
};

cairn_status cairn_stone_create(cairn_node *node, const char *name,
                                const cairn_action_spec *actions, size_t count, cairn_stone **stone)
{
    table *all;

    CM_NEED(node && actions && stone);
    CM_TRY(cm_loop_check_owner(node_loop(node)));
    CM_TRY(make_table(actions, count, name, &all));
    cm_loop_lock(node_loop(node));

    cairn_status status = stone_create(node, &kind, name, stone);

    if (status == CAIRN_OK)
        ((actor *)*stone)->table = all;
    else
        release_table(all);
    return cm_loop_return(node_loop(node), status);
}

static cairn_status need_actions(const cairn_stone *stone)
{
    char label[128];

    if (stone->kind != &kind)
        return cm_fail(CAIRN_INVALID, "%s was not made by cairn_stone_create",
                       stone_label(stone, label));
    return cm_loop_check_owner(node_loop(stone->node));
}

cairn_status cairn_stone_replace(cairn_stone *stone, const cairn_action_spec *actions, size_t count)
{
    table *all;

    CM_NEED(stone && actions);
    CM_TRY(need_actions(stone));
    CM_TRY(make_table(actions, count, stone->name, &all));
    cm_loop_lock(node_loop(stone->node));

    cairn_node *node = stone->node;
    cairn_status status = stone_pause(stone, CAIRN_WAIT);

    if (status == CAIRN_OK) {
        table *old = ((actor *)stone)->table;

        ((actor *)stone)->table = all;
        all = old;
    }
    release_table(all);
    stone_resume(stone);
    return cm_loop_return(node_loop(node), status);
}

/* Every snippet that has the parameter takes the value, or none does. */
static cairn_status set_in_all(table *all, const char *name, const char *value)
{
    cairn_status status = cm_fail(CAIRN_NOT_FOUND, "the stone has no snippet");
    bool found = false;

    for (size_t i = 0; i < all->count; i++) {
        if (all->actions[i].snippet)
            status = cod_snippet_try(all->actions[i].snippet, name, value);
        if (status != CAIRN_OK && status != CAIRN_NOT_FOUND)
            return status;
        found |= status == CAIRN_OK;
    }
    for (size_t i = 0; found && i < all->count; i++) {
        if (all->actions[i].snippet &&
            cairn_snippet_set(all->actions[i].snippet, name, value) == CAIRN_NO_MEMORY)
            return CAIRN_NO_MEMORY;
    }
    note_unset(all);
    return found ? CAIRN_OK : status;
}

cairn_status cairn_stone_set(cairn_stone *stone, const char *name, const char *value)
{
    CM_NEED(stone && name && value);
    CM_TRY(need_actions(stone));
    if (stone_acting(stone->node))
        return cm_fail(CAIRN_INVALID, "an action cannot set a parameter of a stone of its node");
    cm_loop_lock(node_loop(stone->node));

    cairn_node *node = stone->node;
    cairn_status status = stone_pause(stone, CAIRN_WAIT);

    if (status == CAIRN_OK)
        status = set_in_all(((actor *)stone)->table, name, value);
    stone_resume(stone);
    return cm_loop_return(node_loop(node), status);
}
