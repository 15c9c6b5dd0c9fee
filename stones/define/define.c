/* Making stones from recipes, and giving them others while they run. */
#include "stones/action.h"
#include "stones/control.h"

cairn_status draft_make(recipe *from, stone_draft *draft)
{
    *draft = (stone_draft){from, NULL};

    cairn_status status = recipe_make(from, &draft->body);

    if (status != CAIRN_OK)
        draft_clear(draft);
    return status;
}

void draft_clear(stone_draft *draft)
{
    if (draft->body)
        draft->recipe->maker->free(draft->body);
    recipe_free(draft->recipe);
    *draft = (stone_draft){0};
}

cairn_status stone_install(cairn_stone *stone, stone_draft *draft)
{
    recipe *from = stone->recipe = draft->recipe;

    stone->kind = from->kind;
    stone->body = draft->body;
    stone->free_body = from->maker->free;
    *draft = (stone_draft){0};
    stone_check_params(stone);
    stone_schedule(stone);

    cairn_status status = stone_set_inputs(stone, from->inputs, from->input_count);

    return status == CAIRN_OK && stone->kind->start ? stone->kind->start(stone) : status;
}

cairn_status stone_define(cairn_node *node, stone_draft *draft, cairn_stone **stone)
{
    cm_fault outcome = {0};
    cairn_stone *made = NULL;

    cm_fault_keep(&outcome, stone_create(node, draft->recipe->kind, draft->recipe->name, &made));
    if (made) {
        made->by_peer = draft->recipe->by_peer;
        cm_fault_keep(&outcome, stone_install(made, draft));
    }
    if (outcome.status == CAIRN_OK)
        *stone = made;
    else
        stone_destroy(made);
    draft_clear(draft);
    return cm_fault_hand_over(&outcome);
}

/* Its new body is told of the inputs that had ended, behind whatever the old one gave back. */
static void recall_ends(cairn_stone *stone)
{
    for (size_t i = 0; i < stone->inputs.count; i++) {
        if (stone->inputs.at[i].ended)
            stone_send_end(stone, stone->inputs.at[i].identity);
    }
}

cairn_status stone_redefine(cairn_stone *stone, stone_draft *draft)
{
    const stone_kind *old = stone->kind;
    cm_fault outcome = {0};

    if (old->retire) {
        stone_begin_change(stone);
        old->retire(stone, old == draft->recipe->kind ? draft->body : NULL);
        stone_end_change(stone);
    }
    if (stone->destroyed) {
        draft_clear(draft);
        return cm_fault_raise(&stone->fault);
    }
    if (old->close)
        cm_fault_keep(&outcome, old->close(stone));
    stone_drop_body(stone);
    recall_ends(stone);
    cm_fault_keep(&outcome, stone_install(stone, draft));
    stone->flushed_at = UINT64_MAX;
    stone->complained = stone->diverted = false;
    return cm_fault_hand_over(&outcome);
}

cairn_status recipe_parse(const char *name, const char *text, const cairn_host *host, recipe **made)
{
    cm_arena arena = {0};
    scope *within = NULL;
    outline definition;
    cairn_status status =
        outline_parse(text, strlen(text), name ? name : "definition", &arena, &definition);

    if (status == CAIRN_OK)
        status = scope_create(NULL, host, &within);
    if (status == CAIRN_OK)
        status = recipe_create(name, &definition, within, NULL, 0, made);
    scope_release(within);
    cm_arena_free(&arena);
    return status;
}

/* An input that is named for a stone of the node is that stone. Any other is known by its type. */
static cairn_status bind_inputs(cairn_node *node, recipe *from)
{
    stone_input *inputs = from->inputs;

    cm_loop_lock(node_loop(node));
    for (size_t i = 0; i < from->input_count; i++) {
        const cairn_stone *input = cm_map_get_name(&node->names, inputs[i].name);

        inputs[i].identity = input ? input->identity : 0;
    }
    cm_loop_unlock(node_loop(node));
    for (size_t i = 0; i < from->input_count; i++) {
        for (size_t k = 0; k < i && !inputs[i].identity; k++) {
            if (!inputs[k].identity && (!inputs[i].type || !inputs[k].type ||
                                        ffs_types_are_akin(inputs[i].type, inputs[k].type)))
                return outline_fail(
                    &recipe_get(from, "inputs")->at,
                    "\"%s\" and \"%s\" cannot be told apart by their types, so first "
                    "make stones with those names",
                    inputs[k].name, inputs[i].name);
        }
    }
    return CAIRN_OK;
}

static cairn_status make_here(cairn_node *node, recipe *from, stone_draft *draft)
{
    const outline *misplaced = from->maker->outside ? from->main : recipe_get(from, "node");
    cairn_status status =
        misplaced ? outline_fail(&misplaced->key_at, "\"%s\" is only for overlays", misplaced->key)
                  : bind_inputs(node, from);

    if (status == CAIRN_OK)
        return draft_make(from, draft);
    recipe_free(from);
    return status;
}

cairn_status recipe_define(cairn_node *node, recipe *from, cairn_stone **stone)
{
    stone_draft draft;

    CM_TRY(make_here(node, from, &draft));
    cm_loop_lock(node_loop(node));
    return cm_loop_return(node_loop(node), stone_define(node, &draft, stone));
}

static cairn_status need_redefinable(const cairn_stone *stone, const recipe *next)
{
    char label[128];

    stone_label(stone, label);
    if (!stone->recipe)
        return cm_fail(CAIRN_INVALID, "%s was not made by cairn_stone_create or cairn_stone_define",
                       label);
    if (stone->busy && (stone->kind != &action_kind || next->kind != &action_kind))
        return cm_fail(CAIRN_INVALID, "an action cannot redefine %s while that is acting", label);
    if (stone->kind->at_rest && !stone->kind->at_rest((cairn_stone *)stone))
        return cm_fail(CAIRN_INVALID, "an action cannot redefine %s while it has work in hand",
                       label);
    if (stone->first && next->maker->source)
        return cm_fail(CAIRN_INVALID, "%s has events queued, which a source would not take", label);
    return CAIRN_OK;
}

cairn_status recipe_redefine(cairn_stone *stone, recipe *from)
{
    cm_loop *loop = node_loop(stone->node);
    stone_draft draft;

    CM_TRY(make_here(stone->node, from, &draft));
    cm_loop_lock(loop);

    cairn_status status = stone_pause(stone, CAIRN_WAIT);

    if (status == CAIRN_OK)
        status = need_redefinable(stone, from);
    if (status == CAIRN_OK)
        status = stone_redefine(stone, &draft);
    draft_clear(&draft);
    stone_resume(stone);
    return cm_loop_return(loop, status);
}

cairn_status cairn_stone_create(cairn_node *node, const char *name,
                                const cairn_action_spec *actions, size_t count, cairn_stone **stone)
{
    recipe *from;

    CM_NEED(node && actions && stone);
    CM_TRY(cm_loop_check_owner(node_loop(node)));
    CM_TRY(recipe_from_specs(name, actions, count, &from));
    return recipe_define(node, from, stone);
}

cairn_status cairn_stone_replace(cairn_stone *stone, const cairn_action_spec *actions, size_t count)
{
    recipe *from;

    CM_NEED(stone && actions);
    CM_TRY(cm_loop_check_owner(node_loop(stone->node)));
    CM_TRY(recipe_from_specs(stone->name, actions, count, &from));
    return recipe_redefine(stone, from);
}

cairn_status cairn_stone_define(cairn_node *node, const char *name, const char *definition,
                                const cairn_host *host, cairn_stone **stone)
{
    recipe *from;

    CM_NEED(node && definition && stone);
    CM_TRY(cm_loop_check_owner(node_loop(node)));
    CM_TRY(recipe_parse(name, definition, host ? host : node_host(node), &from));
    return recipe_define(node, from, stone);
}

cairn_status cairn_stone_redefine(cairn_stone *stone, const char *definition,
                                  const cairn_host *host)
{
    recipe *from;

    CM_NEED(stone && definition);
    CM_TRY(cm_loop_check_owner(node_loop(stone->node)));
    CM_TRY(recipe_parse(stone->name, definition, host ? host : node_host(stone->node), &from));
    return recipe_redefine(stone, from);
}
