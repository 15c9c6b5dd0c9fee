/* The calls that change a plan. Each prepares aside, and changes the plan with its last step. */
#include "stones/overlay/plan/wiring.h"

#include "ffs/text/tokens.h"
#include "ffs/type.h"

#include <stdio.h>

static cairn_status keep(cairn_plan *plan, const char **text)
{
    *text = plan_keep_text(plan, *text, strlen(*text));
    return *text ? CAIRN_OK : CAIRN_NO_MEMORY;
}

static cairn_status need_item(const outline *map, const outline *item, const char *what,
                              const char *name)
{
    if (item)
        return CAIRN_OK;
    plan_missing(map, what, name, NULL);
    return CAIRN_NOT_FOUND;
}

static cairn_status find_stone(const cairn_plan *plan, const char *name, outline **stone)
{
    *stone = plan_table_get(&plan->stones, name);
    CM_TRY(need_item(&plan->stones.map, *stone, "stone", name));
    if ((*stone)->form != OUTLINE_MAP)
        return outline_fail(&(*stone)->key_at, "the definition of \"%s\" is not a map", name);
    return CAIRN_OK;
}

/* `text` is the plan's. */
static cairn_status set_key(cairn_plan *plan, outline *map, const char *key, const char *text)
{
    outline *item = outline_add(map, key, &plan->arena);

    if (!item)
        return CAIRN_NO_MEMORY;
    item->text = text;
    item->key_at = item->at = (outline_place){.file = plan->name};
    return CAIRN_OK;
}

cairn_status cairn_plan_add_type(cairn_plan *plan, const cairn_type *type)
{
    CM_NEED(plan && type);
    for (size_t i = 0; i < plan->added_types.count; i++) {
        if (plan->added_types.at[i]->id == type->id)
            return CAIRN_OK;
        if (strcmp(plan->added_types.at[i]->name, type->name) == 0)
            return cm_fail(CAIRN_IN_USE, "the plan already has another type \"%s\"", type->name);
    }
    CM_TRY(CM_RESERVE(&plan->added_types, 1));
    return CM_PUSH(&plan->added_types, ffs_type_hold(type));
}

cairn_status cairn_plan_add_node(cairn_plan *plan, const char *node, const char *settings)
{
    outline added = {.key = node, .text = ""};

    CM_NEED(plan && node);
    CM_TRY(plan_check_name("node", node, NULL));
    CM_TRY(outline_settings(&(outline){.text = settings ? settings : ""}, "", &plan->arena,
                            &added.text));
    CM_TRY(keep(plan, &added.key));
    return plan_table_put(plan, &plan->nodes, &added);
}

/* Has each stone that follows an input name the node that it is on. */
static cairn_status pin_followers(cairn_plan *plan)
{
    wiring wires;

    if (plan->pinned)
        return CAIRN_OK;

    cairn_status status = wiring_make(plan, &wires);

    for (size_t i = 0; status == CAIRN_OK && i < wires.count; i++) {
        outline *stone = &plan->stones.map.items[i];

        if (wires.vertices[i].inputs && stone->form == OUTLINE_MAP && !named_node(stone))
            status = set_key(plan, stone, "node", wires.vertices[i].node);
    }
    wiring_clear(&wires);
    plan->pinned = status == CAIRN_OK;
    return status;
}

cairn_status cairn_plan_place(cairn_plan *plan, const char *stone, const char *node)
{
    CM_NEED(plan && stone && node);

    const outline *nodes = plan_nodes(plan);
    const outline *target =
        plan->nodes.map.count ? plan_table_get(&plan->nodes, node) : outline_get(nodes, node);
    outline *moved;

    CM_TRY(find_stone(plan, stone, &moved));
    CM_TRY(need_item(nodes, target, "node", node));
    CM_TRY(pin_followers(plan));
    return set_key(plan, moved, "node", target->key);
}

static cairn_status remove_stone(cairn_plan *plan, const char *name)
{
    outline *stone = plan_table_get(&plan->stones, name);
    size_t kept = 0;

    CM_TRY(need_item(&plan->stones.map, stone, "stone", name));
    plan_table_remove(&plan->stones, stone);
    for (size_t i = 0; i < plan->links.count; i++) {
        if (strcmp(plan->links.at[i].from, name) != 0 && strcmp(plan->links.at[i].to, name) != 0)
            plan->links.at[kept++] = plan->links.at[i];
    }
    plan->links.count = kept;
    return CAIRN_OK;
}

/* A stone that is defined anew stays where it is unless it says otherwise, and moves alone. */
static cairn_status settle_node(cairn_plan *plan, outline *definition)
{
    const outline *old = plan_table_get(&plan->stones, definition->key);
    const char *was = named_node(old), *wanted = named_node(definition);

    if (!old)
        plan->pinned = false;
    if (was && !wanted)
        return set_key(plan, definition, "node", was);
    return old && wanted ? pin_followers(plan) : CAIRN_OK;
}

cairn_status cairn_plan_define(cairn_plan *plan, const char *stone, const char *definition)
{
    char name[PLAN_MAX_NAME + 32];
    outline defined;

    CM_NEED(plan && stone);
    if (!definition)
        return remove_stone(plan, stone);
    CM_TRY(plan_check_name("stone", stone, NULL));
    snprintf(name, sizeof name, "definition of %s", stone);
    CM_TRY(outline_parse(definition, strlen(definition), name, &plan->arena, &defined));
    if (defined.form != OUTLINE_MAP)
        return outline_fail(&defined.at, "a definition is a map, such as \"filter: return 1;\"");

    outline_place source = defined.at;

    defined.key = stone;
    defined.key_at = source;
    CM_TRY(plan_adopt(plan, &defined));
    CM_TRY(settle_node(plan, &defined));
    CM_TRY(plan_keep_source(plan, &source));
    return plan_table_put(plan, &plan->stones, &defined);
}

static cairn_status parse_links(cairn_plan *plan, const char *text, plan_links *links)
{
    size_t before = links->count;

    CM_TRY(keep(plan, &text));
    CM_TRY(plan_parse_links(plan, &(outline){.text = text, .at = {"links", 1, 1, text}}, links));
    if (links->count == before)
        return cm_fail(CAIRN_INVALID, "a link is text such as \"a -> b\", and this is empty");
    return CAIRN_OK;
}

cairn_status cairn_plan_link(cairn_plan *plan, const char *links)
{
    CM_NEED(plan && links);
    plan->pinned = false;
    return parse_links(plan, links, &plan->links);
}

/* Of two that are the same it takes the later, so that fewer ports change. */
static cairn_status remove_link(plan_links *links, const plan_link *unwanted)
{
    for (size_t i = links->count; i-- > 0;) {
        if (plan_link_equal(&links->at[i], unwanted)) {
            memmove(&links->at[i], &links->at[i + 1], (--links->count - i) * sizeof *unwanted);
            return CAIRN_OK;
        }
    }
    return cm_fail(CAIRN_NOT_FOUND, "there is no link \"%s%s -> %s\"", unwanted->from,
                   unwanted->errors ? ".errors" : "", unwanted->to);
}

cairn_status cairn_plan_unlink(cairn_plan *plan, const char *links)
{
    plan_links unwanted = {0}, left = {0};

    CM_NEED(plan && links);

    cairn_status status = parse_links(plan, links, &unwanted);

    for (size_t i = 0; status == CAIRN_OK && i < plan->links.count; i++)
        status = CM_PUSH(&left, plan->links.at[i]);
    for (size_t i = 0; status == CAIRN_OK && i < unwanted.count; i++)
        status = remove_link(&left, &unwanted.at[i]);
    free(unwanted.at);
    free(status == CAIRN_OK ? plan->links.at : left.at);
    if (status == CAIRN_OK)
        plan->links = left;
    return status;
}

typedef struct code_search {
    outline *last;
    size_t count;
} code_search;

static cairn_status count_code(outline *owner, outline *code, void *arg)
{
    code_search *found = arg;

    (void)owner;
    found->last = code;
    found->count++;
    return CAIRN_OK;
}

/* A name that both have is the stone's, unless that uses the snippet or has no one piece of code.
 */
static cairn_status find_code(const cairn_plan *plan, const char *name, outline **code)
{
    outline *stone = plan_table_get(&plan->stones, name);
    code_search found = {0};

    *code = plan_table_get(&plan->snippets, name);
    if (stone)
        CM_TRY(plan_each_value(stone, RECIPE_CODE, count_code, &found));
    if (found.count == 1 && plan_code_of(plan, found.last) != *code)
        *code = found.last;
    if (*code)
        return CAIRN_OK;
    if (stone)
        return cm_fail(CAIRN_INVALID,
                       "the stone \"%s\" has %zu snippets, not one; define it anew instead", name,
                       found.count);
    if (!plan_missing(&plan->snippets.map, "snippet", name, NULL).best[0])
        plan_missing(&plan->stones.map, "stone", name, NULL);
    return CAIRN_NOT_FOUND;
}

/* Code that cannot be read is taken to, and is left for the check to refuse. */
static bool declares_param(const char *code, const char *name)
{
    cm_arena arena = {0};
    ffs_tokens tokens = {0};
    bool read = ffs_tokenize(&(ffs_source){.name = "", .text = code}, &arena, &tokens) == CAIRN_OK;
    bool in_param = false, in_default = false, found = false;

    for (const ffs_token *token = tokens.at; read && token->form != FFS_TOKEN_END; token++) {
        in_param = ffs_spells(token, "param") || (in_param && !ffs_spells(token, ";"));
        in_default =
            in_param && (ffs_spells(token, "=") || (in_default && !ffs_spells(token, ",")));
        found |= in_param && !in_default && ffs_spells(token, name);
    }
    free(tokens.at);
    cm_arena_free(&arena);
    return found || !read;
}

typedef struct code_change {
    const cairn_plan *plan;
    const outline *old;
    const char *source;
} code_change;

static cairn_status drop_params(outline *owner, outline *code, void *arg)
{
    const code_change *change = arg;
    outline *params = (outline *)outline_get(owner, "params");
    size_t kept = 0;

    if (!params || params->form != OUTLINE_MAP ||
        (code != change->old && plan_code_of(change->plan, code) != change->old))
        return CAIRN_OK;
    for (size_t i = 0; i < params->count; i++) {
        if (declares_param(change->source, params->items[i].key))
            params->items[kept++] = params->items[i];
    }
    params->count = kept;
    return CAIRN_OK;
}

cairn_status cairn_plan_set_snippet(cairn_plan *plan, const char *name, const char *source,
                                    const char *file)
{
    outline *code;

    CM_NEED(plan && name && source);
    file = file ? file : name;
    CM_TRY(find_code(plan, name, &code));
    CM_TRY(keep(plan, &source));
    CM_TRY(keep(plan, &file));
    for (size_t i = 0; i < plan->stones.map.count; i++)
        plan_each_value(&plan->stones.map.items[i], RECIPE_CODE, drop_params,
                        &(code_change){plan, code, source});
    *code = (outline){
        .key = code->key, .text = source, .key_at = code->key_at, .at = {file, 1, 1, NULL}};
    return CAIRN_OK;
}

typedef struct param_change {
    cairn_plan *plan;
    const char *name, *value;
    const outline *stone;
    bool made;
} param_change;

/* A stone's own code is left for the check to refuse, since that suggests a spelling. */
static cairn_status set_param(outline *owner, outline *code, void *arg)
{
    param_change *change = arg;
    outline *params = (outline *)outline_get(owner, "params");

    if (owner != change->stone &&
        !declares_param(plan_code_of(change->plan, code)->text, change->name))
        return CAIRN_OK;
    if (!params && !(params = outline_add(owner, "params", &change->plan->arena)))
        return CAIRN_NO_MEMORY;
    if (params->form != OUTLINE_MAP && outline_length(params) > 0)
        return outline_fail(&params->at, "\"params\" must be a map");
    params->form = OUTLINE_MAP;
    change->made = true;
    return set_key(change->plan, params, change->name, change->value);
}

cairn_status cairn_plan_set_param(cairn_plan *plan, const char *stone, const char *name,
                                  const char *value)
{
    outline *old, changed;

    CM_NEED(plan && stone && name && value);
    CM_TRY(find_stone(plan, stone, &old));
    CM_TRY(keep(plan, &value));
    CM_TRY(outline_copy(old, &plan->arena, &changed));

    param_change change = {plan, name, value, &changed, false};

    CM_TRY(plan_each_value(&changed, RECIPE_CODE, set_param, &change));
    if (!change.made)
        return cm_fail(CAIRN_NOT_FOUND, "the stone \"%s\" has no snippet with a parameter \"%s\"",
                       stone, name);
    *old = changed;
    return CAIRN_OK;
}
