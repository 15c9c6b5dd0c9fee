/* Keeps the shape of a graph. A target is converted on its own when a pointer first leads to it,
 * since what it lies within may be found only later, or be dropped. At the end, each pointer is
 * turned to the outermost copy of its target. */
#include "ffs/convert/run.h"

typedef struct copy {
    const void *how;
    const char *from;
    char *to;
    struct copy *same_key;
} copy;

static uint64_t key_of(const void *how, const char *from)
{
    return (uintptr_t)from + ((uint64_t)(uintptr_t)how << 24);
}

static char *find_copy(const cairn_converter *c, const void *how, const char *from)
{
    const copy *known = cm_map_get(&c->graph.copies, key_of(how, from));

    while (known && (known->how != how || known->from != from))
        known = known->same_key;
    return known ? known->to : NULL;
}

static cairn_status add_copy(cairn_converter *c, const void *how, const char *from, char *to)
{
    uint64_t key = key_of(how, from);
    copy *added = cm_arena_take(&c->memory, sizeof *added);

    if (!added)
        return cm_fail_memory();
    *added = (copy){how, from, to, cm_map_get(&c->graph.copies, key)};
    return cm_map_put(&c->graph.copies, key, added);
}

cairn_status ffs_first_copy(cairn_converter *c, const void *how, const char *from, char **to)
{
    char *known = find_copy(c, how, from);

    if (!known)
        return add_copy(c, how, from, *to);
    *to = known;
    return CAIRN_OK;
}

/* An array is one layer around its elements. */
static cairn_status postpone(cairn_converter *c, const ffs_step *step, const char *from, char *to,
                             size_t count, size_t layers)
{
    ffs_standing standing = {from ? count * step->rule->from->size : 0, layers};

    return CM_PUSH(&c->graph.waiting,
                   (ffs_batch){step->rule, from, to, count, standing, step->to->element->name});
}

cairn_status ffs_postpone(cairn_converter *c, const ffs_step *step, const char *from, char *to,
                          size_t count)
{
    return postpone(c, step, from, to, count, 1);
}

cairn_status ffs_convert_pointer(cairn_converter *c, const ffs_step *step, const char *from,
                                 char *to)
{
    const ffs_rule *rule = step->rule;
    const char *target = ffs_follow(c, from);

    ffs_put_pointer(to, target);
    if (!target)
        return CAIRN_OK;
    CM_TRY(CM_PUSH(&c->graph.pointers, (ffs_batch){rule, target, .to = to}));
    if (ffs_can_share(rule, target))
        return CAIRN_OK;

    char *converted = find_copy(c, rule, target);

    if (!converted) {
        CM_TRY(ffs_convert_take(c, rule->to->size, 0, &converted));
        CM_TRY(add_copy(c, rule, target, converted));
        CM_TRY(postpone(c, step, target, converted, 1, 0));
    }
    ffs_put_pointer(to, converted);
    return CAIRN_OK;
}

static cairn_status convert_waiting(cairn_converter *c)
{
    while (c->graph.waiting.count) {
        ffs_batch batch = c->graph.waiting.at[--c->graph.waiting.count];

        c->graph.standing = batch.standing;

        cairn_status status =
            ffs_convert_elements(c, batch.rule, batch.from, batch.to, batch.count);

        if (status == CAIRN_OK)
            continue;
        if (batch.standing.layers)
            ffs_blame_element(c, &batch.count, 1);
        ffs_blame(c, "%s", batch.name);
        return status;
    }
    return CAIRN_OK;
}

#define ORDER_BY(first, second)                                                                    \
    do {                                                                                           \
        if ((first) != (second))                                                                   \
            return (first) < (second) ? -1 : 1;                                                    \
    } while (0)

static bool in_root(const ffs_batch *batch)
{
    return batch->standing.block == SIZE_MAX;
}

static uintptr_t end_of(const ffs_batch *batch)
{
    return (uintptr_t)batch->from + batch->count * batch->rule->from->size;
}

/* The record's own members form a group apart, since they outrank any array that it lies in. */
static int compare_groups(const ffs_batch *a, const ffs_batch *b)
{
    ORDER_BY((uintptr_t)a->rule, (uintptr_t)b->rule);
    return in_root(a) - in_root(b);
}

static int compare_placed(const void *first, const void *second)
{
    const ffs_batch *a = first, *b = second;

    ORDER_BY(compare_groups(a, b), 0);
    ORDER_BY((uintptr_t)a->from, (uintptr_t)b->from);
    ORDER_BY(end_of(b), end_of(a));
    ORDER_BY(b->standing.block, a->standing.block);
    ORDER_BY(b->standing.layers, a->standing.layers);
    return 0;
}

/* Leaves, in order, only the copies that reach further than those before them. */
static void keep_outermost(ffs_graph *graph)
{
    ffs_batch *placed = graph->placed.at;
    size_t kept = 1;

    qsort(placed, graph->placed.count, sizeof *placed, compare_placed);
    for (size_t i = 1; i < graph->placed.count; i++) {
        if (compare_groups(&placed[i], &placed[kept - 1]) ||
            end_of(&placed[i]) > end_of(&placed[kept - 1]))
            placed[kept++] = placed[i];
    }
    graph->placed.count = kept;
}

static bool redirect(const ffs_graph *graph, ffs_batch pointer, bool to_root)
{
    size_t low = 0, high = graph->placed.count;

    pointer.standing.block = to_root ? SIZE_MAX : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = compare_groups(&graph->placed.at[middle], &pointer);

        if (order ? order < 0 : (uintptr_t)graph->placed.at[middle].from <= (uintptr_t)pointer.from)
            low = middle + 1;
        else
            high = middle;
    }

    const ffs_batch *home = low ? &graph->placed.at[low - 1] : NULL;

    if (!home || compare_groups(home, &pointer) || (uintptr_t)pointer.from >= end_of(home))
        return false;

    size_t offset = (size_t)(pointer.from - home->from), size = home->rule->from->size;

    if (offset % size == 0)
        ffs_put_pointer(pointer.to, home->to + offset / size * home->rule->to->size);
    return offset % size == 0;
}

cairn_status ffs_convert_graph(cairn_converter *c, const char *record)
{
    ffs_graph *graph = &c->graph;
    const ffs_rule *root = c->rules.root;

    cm_map_recycle(&graph->copies);
    graph->waiting.count = graph->placed.count = graph->pointers.count = 0;
    graph->standing = (ffs_standing){SIZE_MAX, 1};
    if (root->tracked) {
        CM_TRY(add_copy(c, root, record, c->record));
        CM_TRY(CM_PUSH(&graph->placed,
                       (ffs_batch){root, record, c->record, 1, .standing = graph->standing}));
    }
    CM_TRY(ffs_convert_record(c, root, record, c->record));
    CM_TRY(convert_waiting(c));
    if (graph->placed.count == 0)
        return CAIRN_OK;
    keep_outermost(graph);
    for (size_t i = 0; i < graph->pointers.count; i++) {
        if (!redirect(graph, graph->pointers.at[i], true))
            redirect(graph, graph->pointers.at[i], false);
    }
    return CAIRN_OK;
}

void ffs_graph_free(ffs_graph *graph)
{
    free(graph->waiting.at);
    free(graph->placed.at);
    free(graph->pointers.at);
    cm_map_free(&graph->copies);
    *graph = (ffs_graph){0};
}
