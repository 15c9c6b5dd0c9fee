/* Where a definition has code, and what that stands for. */
#include "stones/overlay/plan/parts.h"

#include "stones/define/makers.h"

#include <string.h>

cairn_status plan_each_value(outline *definition, recipe_value sort, plan_visitor *visit, void *arg)
{
    const stone_maker *maker;

    /* What is wrong with it is for the check to say. */
    (void)maker_of(definition, &maker);
    for (const recipe_key *key = maker ? maker->keys : NULL; key && key->name; key++) {
        outline *value = (outline *)outline_get(definition, key->name);

        if (value && key->value == sort)
            CM_TRY(visit(definition, value, arg));
        for (size_t i = 0; key->value == RECIPE_ACTIONS && i < outline_length(value); i++)
            CM_TRY(plan_each_value((outline *)outline_at(value, i), sort, visit, arg));
    }
    return CAIRN_OK;
}

/* No code is one word. */
static bool is_name(const outline *code)
{
    return code->text[0] && !strpbrk(code->text, " \t\r\n;(){}[]<>=/");
}

const outline *plan_code_of(const cairn_plan *plan, const outline *code)
{
    const outline *named = is_name(code) ? plan_table_get(&plan->snippets, code->text) : NULL;

    return named ? named : code;
}

cairn_status plan_need_lines(const outline *text)
{
    if (!text->folded)
        return CAIRN_OK;
    return outline_fail(&text->at,
                        "YAML joins these lines into one, which changes the meaning of C; write "
                        "\"|\" after the key, and the text on indented lines below it");
}

static cairn_status refuse_form(const outline *code)
{
    const char *key = code->form == OUTLINE_MAP && code->count == 1 ? code->items[0].key : "";
    cm_guess guess = {.typed = key};

    cm_guess_consider(&guess, "file", strlen("file"));
    cm_guess_consider(&guess, "function", strlen("function"));
    return outline_fail(
        &code->at, "code is C text, a name under \"snippets\", {file: PATH} or {function: NAME}%s",
        cm_guess_hint(&guess, guess.hint));
}

static cairn_status put_in_place(outline *owner, outline *code, void *arg)
{
    const cairn_plan *plan = arg;
    outline meant = *plan_code_of(plan, code);

    (void)owner;
    if (is_name(&meant) && strchr(meant.text, '.'))
        return outline_fail(&meant.at, "to take code from a file, write {file: %.100s}",
                            meant.text);
    if (is_name(code) && plan_code_of(plan, code) == code) {
        plan_missing(&plan->snippets.map, "snippet", code->text, &code->at);
        return CAIRN_INVALID;
    }
    if (meant.form != OUTLINE_TEXT && !(meant.count == 1 && outline_get(&meant, "function")))
        return refuse_form(&meant);
    if (meant.form == OUTLINE_TEXT && !meant.text[0])
        return outline_fail(
            &meant.key_at, "\"%s\" has no code; if it starts with \"#\", write it in a \"|\" block",
            meant.key);
    meant.key = code->key;
    meant.key_at = code->key_at;
    *code = meant;
    return plan_need_lines(code);
}

cairn_status plan_expand(const cairn_plan *plan, const outline *definition, cm_arena *arena,
                         outline *expanded)
{
    CM_TRY(outline_copy(definition, arena, expanded));

    outline *node = (outline *)outline_get(expanded, "node");

    if (node)
        memmove(node, node + 1,
                (size_t)(expanded->items + --expanded->count - node) * sizeof *node);
    return plan_each_value(expanded, RECIPE_CODE, put_in_place, (void *)plan);
}
