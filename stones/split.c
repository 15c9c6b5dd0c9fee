/* The split stone, which passes each event to all its outputs; and an overlay's source, which does
 * so with what a program submits. */
#include "stones/define/makers.h"

static cairn_status take(cairn_stone *stone, cairn_event *event)
{
    ffs_extent unused;

    /* A bad record is its submitter's error, not one for each output. */
    if (!event->body && !event->type->flat)
        CM_TRY(ffs_measure(event->type, event->record, SIZE_MAX, &unused));
    stone_emit(stone, event);
    return CAIRN_OK;
}

/* Events wait for the first link, so that a peer that is quick to connect loses none. */
static cairn_status ready(cairn_stone *stone)
{
    return stone->outputs.count ? CAIRN_OK : CAIRN_TIMED_OUT;
}

static void no_state(cairn_stone *stone, parcel *state)
{
    (void)stone;
    (void)state;
}

static const stone_kind kind = {
    .name = "split",
    .size = sizeof(cairn_stone),
    .max_outputs = SIZE_MAX,
    .take = take,
    .ready = ready,
    .describe_delay = stone_describe_passing,
    .save = no_state,
    .load = no_state,
};

cairn_status cairn_split_create(cairn_node *node, const char *name, cairn_stone **stone)
{
    CM_NEED(node && stone);
    CM_TRY(cm_loop_enter(node_loop(node)));
    return cm_loop_return(node_loop(node), stone_create(node, &kind, name, stone));
}

static cairn_status make_split(recipe *from, void **body)
{
    (void)body;
    if (from->main->form != OUTLINE_TEXT || from->main->text[0])
        return outline_fail(&from->main->at, "\"split\" takes no value; its outputs are its links");
    return CM_PUSH(&from->passes, NULL);
}

const stone_maker split_maker = {
    .keys = (const recipe_key[]){{"split", RECIPE_PLAIN}, {0}},
    .make = make_split,
    .kind = &kind,
};

static cairn_status take_submitted(cairn_stone *stone, cairn_event *event)
{
    const cairn_type *type = stone->recipe->gives.at[0];

    if (event->type->id != type->id && !ffs_types_are_akin(type, event->type))
        return cm_fail(CAIRN_WRONG_TYPE, "the source \"%s\" gives the type \"%s\", not \"%s\"",
                       stone->name, type->name, event->type->name);
    return take(stone, event);
}

static void seal(cairn_stone *stone)
{
    if (!stone->sealed)
        stone_send_end(stone, stone->identity);
    stone->sealed = true;
}

/* It buffers, so that a handler that submits to it does not keep a deployment from draining. */
static const stone_kind source_kind = {
    .name = "source",
    .max_outputs = SIZE_MAX,
    .buffers = true,
    .take = take_submitted,
    .ready = ready,
    .describe_delay = stone_describe_passing,
    .stop = seal,
};

static cairn_status make_source(recipe *from, void **body)
{
    const cairn_type *type;

    (void)body;
    from->needs_program = true;
    CM_TRY(recipe_need_type(from, &from->definition, "source", &type));
    return CM_PUSH(&from->gives, recipe_program_type(from, type));
}

const stone_maker source_maker = {
    .keys = (const recipe_key[]){{"source", RECIPE_PLAIN}, {0}},
    .source = true,
    .outside = true,
    .make = make_source,
    .kind = &source_kind,
};
