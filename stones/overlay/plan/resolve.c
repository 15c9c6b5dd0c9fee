/* The steps from a plan to its graph. */
#include "stones/overlay/plan/checker.h"

#include "ffs/hash.h"
#include "stones/define/makers.h"

#include <string.h>

/* The memory is zeroed. */
static void *take(plan_graph *graph, size_t count, size_t size)
{
    void *memory = cm_arena_take(&graph->arena, count * size + 1);

    return memory ? memset(memory, 0, count * size) : NULL;
}

static cairn_status enter_name(plan_graph *graph, cm_map *map, const char *name, const char **kept,
                               void *owner)
{
    *kept = cm_arena_text(&graph->arena, name, strlen(name));
    return *kept ? cm_map_put_name(map, *kept, owner) : cm_fail_memory();
}

static cairn_status add_nodes(checker *c)
{
    const outline *nodes = plan_nodes(c->plan);
    plan_graph *graph = c->graph;
    const char *common;

    if (!(graph->nodes = take(graph, nodes->count, sizeof(plan_node))))
        return cm_fail_memory();
    graph->node_count = nodes->count;
    CM_TRY(checker_note(c, outline_settings(&c->plan->settings, "", &graph->arena, &common)));
    for (size_t i = 0; i < nodes->count; i++) {
        const outline *written = &nodes->items[i];
        plan_node *node = &graph->nodes[i];

        CM_TRY(enter_name(graph, &graph->nodes_by_name, written->key, &node->name, node));
        CM_TRY(checker_note(c, plan_check_name("node", written->key, &written->key_at)));
        CM_TRY(checker_note(c, outline_settings(written, common, &graph->arena, &node->settings)));
    }
    return CAIRN_OK;
}

static cairn_status check_named_node(const checker *c, const outline *definition)
{
    const outline *node = outline_get(definition, "node");
    const char *name = "";

    CM_TRY(outline_text(node, &name));
    if (!name[0] || cm_map_get_name(&c->graph->nodes_by_name, name))
        return CAIRN_OK;
    plan_missing(plan_nodes(c->plan), "node", name, &node->at);
    return CAIRN_INVALID;
}

static cairn_status add_stone(checker *c, const vertex *written)
{
    const outline *definition = written->definition;
    plan_stone *stone = stone_of(c, written);
    finding *found = finding_of(c, written);
    const char *name = name_of(written);
    cairn_status named = plan_check_name("stone", name, &definition->key_at);

    CM_TRY(checker_note(c, named));
    CM_TRY(checker_note(c, check_named_node(c, definition)));
    CM_TRY(enter_name(c->graph, &c->graph->stones_by_name, name, &stone->name, stone));
    stone->identity = CM_MAX(ffs_hash(name, strlen(name)), 1);
    stone->node = cm_map_get_name(&c->graph->nodes_by_name, written->node);
    stone->cycle = written->cycle;

    cairn_status expanded = maker_of(definition, &found->maker);

    if (expanded == CAIRN_OK)
        expanded = plan_expand(c->plan, definition, &c->arena, &found->definition);
    found->expanded = expanded == CAIRN_OK;
    found->loose = named != CAIRN_OK || c->plan->lacks_links;
    return checker_note(c, expanded);
}

static cairn_status add_stones(checker *c)
{
    size_t count = c->wiring.count;

    c->findings = calloc(count, sizeof(finding));
    c->graph->stones = take(c->graph, count, sizeof(plan_stone));
    if (!c->findings || !c->graph->stones)
        return cm_fail_memory();
    c->graph->stone_count = count;
    for (size_t i = 0; i < count; i++)
        CM_TRY(add_stone(c, &c->wiring.vertices[i]));
    return CAIRN_OK;
}

/* For a stone of a plan that has no mistakes. */
static cairn_status complete(checker *c, const vertex *written)
{
    plan_stone *stone = stone_of(c, written);
    plan_node *node = &c->graph->nodes[stone->node - c->graph->nodes];
    size_t count = 0;

    node->stone_count++;
    node->program |= stone->recipe->needs_program;
    node->reads_stdin |= stone->recipe->uses_stdin;
    for (const edge *link = written->outputs; link; link = link->next_output)
        count++;
    if (!(stone->outputs = take(c->graph, count, sizeof(plan_stone *))))
        return cm_fail_memory();
    for (const edge *link = written->outputs; link; link = link->next_output)
        *(link->link->errors ? &stone->errors : &stone->outputs[stone->output_count++]) =
            stone_of(c, link->to);
    return CAIRN_OK;
}

static cairn_status check(checker *c, const cairn_host *host)
{
    const cairn_plan *plan = c->plan;

    for (size_t i = 0; i < plan->slips.count; i++)
        CM_TRY(checker_note(c, cm_fail(CAIRN_INVALID, "%s", plan->slips.items[i].text)));
    CM_TRY(check_declarations(c, host));
    CM_TRY(add_nodes(c));
    if (plan->stones.map.count == 0)
        return checker_blame(c, &(outline_place){.file = plan->name},
                             "there are no stones; list them under \"stones:\"");
    CM_TRY(wiring_make(plan, &c->wiring));
    CM_TRY(add_stones(c));
    CM_TRY(check_link_ends(c));
    if (c->graph->scope)
        CM_TRY(check_recipes(c));
    CM_TRY(check_shape(c));
    CM_TRY(check_outside(c));
    CM_TRY(check_excused(c));
    for (size_t i = 0; c->mistakes.first.status == CAIRN_OK && i < c->wiring.count; i++)
        CM_TRY(complete(c, c->wiring.order[i]));
    return CAIRN_OK;
}

static void clear_checker(checker *c)
{
    size_t cursor = 0;

    for (size_t i = 0; c->findings && i < c->wiring.count; i++) {
        free(c->findings[i].arriving.at);
        free(c->findings[i].given.at);
        cm_fault_clear(&c->findings[i].fault);
    }
    for (cairn_type *type; (type = cm_map_next(&c->types, &cursor));)
        cairn_type_release(type);
    free(c->findings);
    cm_map_free(&c->types);
    cm_map_free(&c->missing);
    cm_arena_free(&c->arena);
    wiring_clear(&c->wiring);
}

static cairn_status resolve(const cairn_plan *plan, const cairn_host *host,
                            cairn_mistake_visitor *found, void *arg, plan_graph **graph)
{
    checker c = {plan, .graph = calloc(1, sizeof(plan_graph)),
                 .mistakes = {plan, found, .arg = arg}};
    cairn_status status =
        mistakes_finish(&c.mistakes, c.graph ? check(&c, host) : cm_fail_memory());

    clear_checker(&c);
    *graph = status == CAIRN_OK ? c.graph : NULL;
    if (status != CAIRN_OK)
        plan_graph_free(c.graph);
    return status;
}

cairn_status plan_resolve(const cairn_plan *plan, const cairn_host *host, plan_graph **graph)
{
    return resolve(plan, host, NULL, NULL, graph);
}

void plan_graph_free(plan_graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph->stone_count; i++)
        recipe_free(graph->stones[i].recipe);
    scope_release(graph->scope);
    cm_map_free(&graph->nodes_by_name);
    cm_map_free(&graph->stones_by_name);
    cm_arena_free(&graph->arena);
    free(graph);
}

cairn_status cairn_plan_check(const cairn_plan *plan, const cairn_host *host,
                              cairn_mistake_visitor *found, void *arg)
{
    plan_graph *graph;

    CM_NEED(plan);
    CM_TRY(resolve(plan, host, found, arg, &graph));
    plan_graph_free(graph);
    return CAIRN_OK;
}
