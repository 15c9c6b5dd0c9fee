/* The makers of filters, transforms, routers, terminals and handlers, alone or several to a stone.
 */
#include "cod/state.h"
#include "ffs/text/tokens.h"
#include "stones/action.h"
#include "stones/define/makers.h"

static cairn_action_kind kind_of(const stone_maker *maker)
{
    if (maker == &terminal_maker || maker == &handler_maker)
        return CAIRN_TERMINAL;
    if (maker == &filter_maker || maker == &router_maker)
        return maker == &filter_maker ? CAIRN_FILTER : CAIRN_ROUTER;
    return maker == &transform_maker ? CAIRN_TRANSFORM : 0;
}

static bool is_true(const ffs_token *token)
{
    return (token->form == FFS_TOKEN_NUMBER && token->kind <= CAIRN_UINT64 && token->integer) ||
           ffs_spells(token, "true");
}

/* Whether it has no choice of value, and does not say so with a last `return`. */
static bool decides_nothing(const char *code)
{
    cm_arena arena = {0};
    ffs_tokens tokens = {0};
    bool decides =
        ffs_tokenize(&(ffs_source){.name = "", .text = code}, &arena, &tokens) != CAIRN_OK;
    int depth = decides ? 0 : -ffs_spells(tokens.at, "{");

    for (const ffs_token *at = tokens.at; !decides && at->form != FFS_TOKEN_END; at++) {
        depth += ffs_spells(at, "{") - ffs_spells(at, "}");
        decides = ffs_spells(at, "return") &&
                  (!is_true(at + 1) || !ffs_spells(at + 2, ";") ||
                   (depth == 0 && (at == tokens.at || !ffs_spells(at - 1, ")"))));
    }
    free(tokens.at);
    cm_arena_free(&arena);
    return !decides;
}

static cairn_status compile(recipe *from, const outline *map, const outline *code,
                            action_table *all, action *made)
{
    cairn_snippet_spec shape = {.input = made->input, .output = made->output};

    made->snippets = all->snippets.at + all->snippets.count;
    for (size_t i = 0; i < (from->checking ? 1 : CM_MAX(all->workers, 1)); i++) {
        CM_TRY(recipe_snippet(from, map, code, shape, &made->snippets[i]));
        all->snippets.count += made->snippets[i] != NULL;
    }
    if (from->told_kind && made->kind == CAIRN_FILTER && decides_nothing(code->text))
        return outline_fail(&code->at,
                            "this filter passes every event, since code that runs to its "
                            "end gives 1; end it with a \"return\"");
    return all->workers > 1 ? recipe_need_no_memory(from, code, shape) : CAIRN_OK;
}

static cairn_status declare(recipe *from, const action *made)
{
    CM_TRY(CM_PUSH(&from->takes, made->input));
    if (made->kind == CAIRN_TRANSFORM)
        return CM_PUSH(&from->gives, made->output);
    return made->kind == CAIRN_TERMINAL ? CAIRN_OK : CM_PUSH(&from->passes, made->input);
}

static cairn_status make_action(recipe *from, const outline *map, action_table *all, action *made)
{
    const stone_maker *maker;

    CM_TRY(maker_of(map, &maker));

    const outline *code = outline_get(map, maker->keys[0].name);

    made->kind = kind_of(maker);
    if (!made->kind)
        return outline_fail(&code->key_at, "an action is a filter, transform, router, terminal or "
                                           "handler");
    CM_TRY(recipe_input_type(from, map, &made->input));
    if (made->kind == CAIRN_TRANSFORM)
        CM_TRY(recipe_need_type(from, map, "output", &made->output));
    bool is_snippet = maker != &handler_maker && code->form != OUTLINE_MAP;

    if (!is_snippet) {
        made->input = recipe_program_type(from, made->input);
        made->output = recipe_program_type(from, made->output);
    }
    CM_TRY(declare(from, made));
    if (is_snippet)
        return compile(from, map, code, all, made);
    if (outline_get(map, "params"))
        return outline_fail(&outline_get(map, "params")->key_at, "only a snippet has parameters");
    return recipe_function(from, code, &made->function, &made->arg);
}

static cairn_status need_distinct(const action_table *all, size_t index, const outline *map)
{
    const cairn_type *type = all->actions[index].input;

    for (size_t i = 0; i < index; i++) {
        const cairn_type *other = all->actions[i].input;

        if (type && other ? type->id == other->id : type == other)
            return outline_fail(
                &map->at, "actions %zu and %zu take the same events, so the second would never run",
                i, index);
    }
    return CAIRN_OK;
}

static cairn_status need_no_stone_keys(const outline *map)
{
    static const char *const keys[] = {"node", "inputs", "workers"};

    for (size_t i = 0; i < CM_COUNT(keys); i++) {
        if (outline_get(map, keys[i]))
            return outline_fail(&outline_get(map, keys[i])->key_at,
                                "\"%s\" is for the stone, and not for one of its actions", keys[i]);
    }
    return CAIRN_OK;
}

static cairn_status add_action(recipe *from, const outline *map, action_table *all)
{
    action *made = &all->actions[all->count++];

    if (map != &from->definition)
        CM_TRY(need_no_stone_keys(map));
    CM_TRY(make_action(from, map, all, made));
    all->passes_on |= made->kind != CAIRN_TERMINAL;
    return need_distinct(all, all->count - 1, map);
}

static cairn_status make(recipe *from, void **body)
{
    const outline *list = from->maker == &actions_maker ? from->main : NULL;
    const outline *asked = recipe_get(from, "workers");
    size_t count = list ? list->count : 1;
    uint64_t workers = 0;

    if (list && (list->form != OUTLINE_LIST || count == 0 || count > MAX_ACTIONS))
        return outline_fail(&list->at, "\"actions\" is a list of from 1 to %d", MAX_ACTIONS);
    CM_TRY(outline_count(asked, &workers));
    if (workers > MAX_WORKERS)
        return outline_fail(&asked->at, "a stone has at most %d workers", MAX_WORKERS);

    action_table *all = *body = calloc(1, sizeof *all);

    if (!all || !(all->actions = calloc(count, sizeof(action))))
        return cm_fail_memory();
    all->workers = (size_t)workers;
    from->kind = workers ? &crew_kind : &action_kind;
    CM_TRY(CM_RESERVE(&all->snippets, count * CM_MAX(all->workers, 1)));
    for (size_t i = 0; i < count; i++)
        CM_TRY(add_action(from, list ? &list->items[i] : &from->definition, all));
    return CAIRN_OK;
}

static void free_table(void *body)
{
    action_table *all = body;

    for (size_t i = 0; i < all->snippets.count; i++)
        cairn_snippet_free(all->snippets.at[i]);
    free(all->snippets.at);
    free(all->actions);
    free(all);
}

#define KEY(name)                                                                                  \
    {                                                                                              \
        name, RECIPE_PLAIN                                                                         \
    }
#define SNIPPET_KEYS KEY("input"), KEY("params"), KEY("settings")
#define MAKER(...)                                                                                 \
    .keys = (const recipe_key[]){__VA_ARGS__, KEY("workers"), {0}}, .make = make,                  \
    .free = free_table, .kind = &action_kind

const stone_maker filter_maker = {MAKER({"filter", RECIPE_CODE}, SNIPPET_KEYS)};
const stone_maker transform_maker = {
    MAKER({"transform", RECIPE_CODE}, KEY("output"), SNIPPET_KEYS)};
const stone_maker router_maker = {MAKER({"router", RECIPE_CODE}, SNIPPET_KEYS)};
const stone_maker terminal_maker = {MAKER({"terminal", RECIPE_CODE}, SNIPPET_KEYS), .sink = true};
const stone_maker handler_maker = {MAKER(KEY("handler"), KEY("input")), .sink = true};
const stone_maker actions_maker = {MAKER({"actions", RECIPE_ACTIONS})};
