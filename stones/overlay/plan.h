/* A plan that has been checked, as the nodes of an overlay see it. */
#ifndef STONES_PLAN_H
#define STONES_PLAN_H

#include "stones/define/recipe.h"
#include "stones/report/draft.h"

#include <cairn/overlay.h>

typedef struct plan_node {
    const char *name;
    const char *settings; /* the overlay's, and then its own; never NULL */
    bool program;         /* a user's program runs it */
    bool reads_stdin;
    size_t stone_count;
} plan_node;

typedef struct plan_stone {
    const char *name;
    uint64_t identity; /* a hash of the name, and never 0 */
    const plan_node *node;
    /* It has been checked. Its code is in place and its paths are absolute. Its inputs are the
     * stones that are linked to it, each once, by an output or for errors. An input is optional if
     * it is in the same cycle, or is an endless timer while another input is not endless. */
    recipe *recipe;
    struct plan_stone **outputs; /* by port */
    size_t output_count;
    struct plan_stone *errors;
    size_t cycle; /* the same for stones that can reach each other, and 0 for one in no cycle */
} plan_stone;

typedef struct plan_graph {
    cm_arena arena;
    scope *scope;
    plan_node *nodes;
    size_t node_count;
    plan_stone *stones; /* each follows those that feed it, apart from cycles */
    size_t stone_count;
    cm_map nodes_by_name, stones_by_name;
} plan_graph;

/* `host` may be NULL. The graph does not refer to the plan. It fails at the first mistake. */
cairn_status plan_resolve(const cairn_plan *plan, const cairn_host *host, plan_graph **graph);
/* NULL is ignored. */
void plan_graph_free(plan_graph *graph);

/* The stone of the same name in another graph, which may be NULL; or NULL. */
static inline const plan_stone *plan_namesake(const plan_graph *graph, const plan_stone *stone)
{
    return graph ? cm_map_get_name(&graph->stones_by_name, stone->name) : NULL;
}

static inline bool plan_params_differ(const plan_stone *a, const plan_stone *b)
{
    const outline *x = recipe_get(a->recipe, "params"), *y = recipe_get(b->recipe, "params");

    return x && y ? !outline_equal(x, y) : x != y;
}

/* Adds the stone and its links, with nothing counted. */
void plan_report_stone(const plan_stone *stone, report_draft *draft);

/* A plan travels with the text of every file that it names, and needs none of them afterwards. */
void plan_put(parcel *out, const cairn_plan *plan);
/* NULL if it fails. */
cairn_plan *plan_take(parcel *in);
/* Whether they say the same. */
bool plan_equal(const cairn_plan *a, const cairn_plan *b);
/* Gives `plan`, which has been in force, the snippets and parameters of one that is not trusted.
 * CAIRN_DENIED, with a clause that says how, if they differ in anything else but the directory that
 * their paths start at. After a failure `plan` is fit only to be freed. */
cairn_status plan_graft(cairn_plan *plan, const cairn_plan *offered);

/* The version of the running overlay that it was taken from, or 0. It is not sent or compared. */
uint64_t plan_basis(const cairn_plan *plan);
void plan_set_basis(cairn_plan *plan, uint64_t basis);

#endif
