/* Makes a plan of an overlay file. */
#include "stones/overlay/plan/parts.h"

#include "cm/base/path.h"

#include <string.h>

/* Keeps the last error, if `status` is CAIRN_INVALID, for the plan's check to report. */
static cairn_status defer(cairn_plan *plan, cairn_status status)
{
    const char *error = cairn_last_error();

    if (status != CAIRN_INVALID)
        return status;
    if (plan->slips.count > PLAN_MAX_MISTAKES)
        return CAIRN_OK;

    outline slip = {.text = plan_keep_text(plan, error, strlen(error))};

    return slip.text ? plan_append(plan, &plan->slips, &slip) : CAIRN_NO_MEMORY;
}

static cairn_status read_texts(cairn_plan *plan, const outline *texts, outline *list)
{
    for (size_t i = 0; i < outline_length(texts); i++) {
        outline text = *outline_at(texts, i);

        CM_TRY(plan_include(plan, &text));
        CM_TRY(plan_append(plan, list, &text));
    }
    return CAIRN_OK;
}

static cairn_status read_types(cairn_plan *plan, const outline *types)
{
    return read_texts(plan, types, &plan->types);
}

static cairn_status read_functions(cairn_plan *plan, const outline *functions)
{
    return read_texts(plan, functions, &plan->functions);
}

static cairn_status read_settings(cairn_plan *plan, const outline *settings)
{
    plan->settings = *settings;
    return CAIRN_OK;
}

static cairn_status add_node(cairn_plan *plan, const outline *node)
{
    if (plan_table_get(&plan->nodes, node->key))
        return outline_fail(&node->key_at, "the node \"%.63s\" is here twice", node->key);
    return plan_table_put(plan, &plan->nodes, node);
}

/* An entry is a name, or a map from names to settings. */
static cairn_status read_nodes(cairn_plan *plan, const outline *nodes)
{
    for (size_t i = 0; i < outline_length(nodes); i++) {
        const outline *entry = outline_at(nodes, i);
        outline named = {.key = entry->text, .text = "", .key_at = entry->at};

        if (entry->form == OUTLINE_LIST || strchr(entry->text, ','))
            return outline_fail(&entry->at, "\"nodes\" is a list of names, such as [edge, hub]");
        if (entry->form == OUTLINE_TEXT)
            CM_TRY(defer(plan, add_node(plan, &named)));
        for (size_t j = 0; j < entry->count; j++)
            CM_TRY(defer(plan, add_node(plan, &entry->items[j])));
    }
    return CAIRN_OK;
}

static cairn_status need_map(const outline *part, const char *example)
{
    if (part->form == OUTLINE_MAP || outline_length(part) == 0)
        return CAIRN_OK;
    return outline_fail(
        &part->at, "\"%s\" is a map, with a line such as \"%s\" for each, and no \"-\" before it",
        part->key, example);
}

static cairn_status read_snippets(cairn_plan *plan, const outline *snippets)
{
    CM_TRY(need_map(snippets, "NAME: CODE"));
    for (size_t i = 0; i < snippets->count; i++) {
        outline code = snippets->items[i];

        CM_TRY(plan_include(plan, &code));
        CM_TRY(plan_table_put(plan, &plan->snippets, &code));
    }
    return CAIRN_OK;
}

static cairn_status read_stones(cairn_plan *plan, const outline *stones)
{
    CM_TRY(need_map(stones, "NAME: {filter: CODE}"));
    for (size_t i = 0; i < stones->count; i++) {
        outline definition = stones->items[i];

        CM_TRY(plan_adopt(plan, &definition));
        CM_TRY(plan_table_put(plan, &plan->stones, &definition));
    }
    return CAIRN_OK;
}

static cairn_status read_links(cairn_plan *plan, const outline *links)
{
    for (size_t i = 0; i < outline_length(links); i++) {
        cairn_status status = plan_parse_links(plan, outline_at(links, i), &plan->links);

        plan->lacks_links |= status != CAIRN_OK;
        CM_TRY(defer(plan, status));
    }
    return CAIRN_OK;
}

static cairn_status read_part(cairn_plan *plan, const outline *root, const outline *part)
{
    static const struct {
        const char *key;
        cairn_status (*read)(cairn_plan *plan, const outline *part);
    } readers[] = {
        {"types", read_types}, {"functions", read_functions}, {"settings", read_settings},
        {"nodes", read_nodes}, {"snippets", read_snippets},   {"stones", read_stones},
        {"links", read_links},
    };
    cm_guess guess = {.typed = part->key};

    for (size_t i = 0; i < CM_COUNT(readers); i++)
        cm_guess_consider(&guess, readers[i].key, strlen(readers[i].key));
    if (!guess.best[0] || strcmp(part->key, guess.best) != 0) {
        const char *hint =
            guess.best[0]
                ? cm_guess_hint(&guess, guess.hint)
                : "; its keys are types, functions, settings, nodes, snippets, stones and links";

        CM_TRY(defer(plan, outline_fail(&part->key_at, "an overlay has no key \"%.63s\"%s",
                                        part->key, hint)));
        if (plan->slips.count > PLAN_MAX_MISTAKES || outline_get(root, guess.best))
            return CAIRN_OK;
    }
    /* A misspelt part is read too, so that its absence causes no further mistakes. */
    for (size_t i = 0; i < CM_COUNT(readers); i++) {
        if (strcmp(guess.best, readers[i].key) == 0)
            return readers[i].read(plan, part);
    }
    return CAIRN_OK;
}

static cairn_status read_plan(cairn_plan *plan, const char *text, size_t size)
{
    outline root;

    CM_TRY(outline_parse(text, size, plan->name, &plan->arena, &root));
    CM_TRY(plan_keep_source(plan, &root.at));
    if (root.form != OUTLINE_MAP && outline_length(&root) > 0)
        return outline_fail(&root.at,
                            "an overlay is a map, with keys such as \"stones:\" and \"links:\"");
    for (size_t i = 0; i < root.count; i++) {
        /* Keys that start so are a place for anchors. */
        if (strncmp(root.items[i].key, "x-", 2) != 0)
            CM_TRY(read_part(plan, &root, &root.items[i]));
    }
    /* Its stones stay on "main" if a node is added. */
    if (plan->stones.map.count && !plan->nodes.map.count)
        return plan_table_put(plan, &plan->nodes, plan_nodes(plan)->items);
    return CAIRN_OK;
}

/* Paths start at the directory of `beside`. */
static cairn_status make_plan(const char *text, size_t size, const char *name, const char *beside,
                              cairn_plan **plan)
{
    char *absolute, directory[PATH_MAX];

    CM_TRY(cm_path_absolute(beside, &absolute));
    cm_path_parent(absolute, directory);
    free(absolute);
    CM_TRY(plan_create(name, directory, plan));

    cairn_status status = read_plan(*plan, text, size);

    if (status != CAIRN_OK) {
        cairn_plan_free(*plan);
        *plan = NULL;
    }
    return status;
}

cairn_status cairn_plan_read(const char *path, cairn_plan **plan)
{
    char *text;
    size_t size;

    CM_NEED(path && plan);
    *plan = NULL;
    CM_TRY(plan_read_file(path, OUTLINE_MAX_SIZE, &text, &size));

    cairn_status status = make_plan(text, size, path, path, plan);

    free(text);
    return status;
}

cairn_status cairn_plan_parse(const char *text, const char *name, cairn_plan **plan)
{
    CM_NEED(text && plan);
    *plan = NULL;
    return make_plan(text, strlen(text), name ? name : "overlay", "here", plan);
}
