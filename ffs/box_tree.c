#include "ffs/box_tree.h"

enum {
    LEAF = 8 /* boxes */
};

typedef struct node {
    size_t index; /* its children are 2 * index + 1 and + 2 */
    size_t first, count;
} node;

typedef struct axis {
    const ffs_box *boxes;
    size_t dimension;
} axis;

static node half_of(node whole, bool upper)
{
    size_t lower = whole.count / 2;

    return upper ? (node){2 * whole.index + 2, whole.first + lower, whole.count - lower}
                 : (node){2 * whole.index + 1, whole.first, lower};
}

static int compare(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_start(const void *a, const void *b, void *arg)
{
    const axis *along = arg;

    return compare(along->boxes[*(const size_t *)a].start[along->dimension],
                   along->boxes[*(const size_t *)b].start[along->dimension]);
}

static int by_value(const void *a, const void *b)
{
    return compare(*(const size_t *)a, *(const size_t *)b);
}

/* A node is split across the dimension in which it is the most boxes wide. */
static void build(ffs_box_tree *tree, node at)
{
    size_t ndims = tree->boxes[0].ndims, *bounds = tree->bounds + 2 * ndims * at.index;
    axis along = {tree->boxes, 0};
    double widest = 0;

    for (size_t d = 0; d < ndims; d++) {
        size_t start = SIZE_MAX, end = 0;
        double sum = 1;

        for (size_t i = at.first; i < at.first + at.count; i++) {
            ffs_box box = tree->boxes[tree->order[i]];

            start = CM_MIN(start, box.start[d]);
            end = CM_MAX(end, ffs_box_end(box, d));
            sum += (double)box.count[d];
        }
        bounds[d] = start;
        bounds[ndims + d] = end - start;
        if ((double)(end - start) / sum > widest) {
            widest = (double)(end - start) / sum;
            along.dimension = d;
        }
    }
    if (at.count <= LEAF)
        return;
    qsort_r(tree->order + at.first, at.count, sizeof *tree->order, by_start, &along);
    build(tree, half_of(at, false));
    build(tree, half_of(at, true));
}

cairn_status ffs_box_tree_build(ffs_box_tree *tree, ffs_box *boxes, size_t count)
{
    size_t nodes = 4 * (count / LEAF + 1);

    *tree = (ffs_box_tree){boxes, count, calloc(count, sizeof *tree->order),
                           calloc(nodes, 2 * boxes[0].ndims * sizeof *tree->bounds)};
    if (!tree->order || !tree->bounds) {
        ffs_box_tree_free(tree);
        return cm_fail_memory();
    }
    for (size_t i = 0; i < count; i++)
        tree->order[i] = i;
    build(tree, (node){0, 0, count});
    return CAIRN_OK;
}

static cairn_status search(const ffs_box_tree *tree, node at, ffs_box wanted, ffs_indexes *found)
{
    const size_t *bounds = tree->bounds + 2 * wanted.ndims * at.index;

    for (size_t d = 0; d < wanted.ndims; d++) {
        if (wanted.start[d] >= bounds[d] + bounds[wanted.ndims + d] ||
            ffs_box_end(wanted, d) <= bounds[d])
            return CAIRN_OK;
    }
    if (at.count > LEAF) {
        CM_TRY(search(tree, half_of(at, false), wanted, found));
        return search(tree, half_of(at, true), wanted, found);
    }
    for (size_t i = at.first; i < at.first + at.count; i++)
        CM_TRY(CM_PUSH(found, tree->order[i]));
    return CAIRN_OK;
}

cairn_status ffs_box_tree_search(const ffs_box_tree *tree, ffs_box wanted, ffs_indexes *found)
{
    found->count = 0;
    CM_TRY(search(tree, (node){0, 0, tree->count}, wanted, found));
    if (found->count)
        qsort(found->at, found->count, sizeof *found->at, by_value);
    return CAIRN_OK;
}

/* One more than the index, or 0. */
static size_t last_holding(const ffs_box_tree *tree, node at, const size_t *point)
{
    size_t ndims = tree->boxes[0].ndims, last = 0;
    const size_t *bounds = tree->bounds + 2 * ndims * at.index;

    if (!ffs_box_holds((ffs_box){ndims, bounds, bounds + ndims}, point))
        return 0;
    if (at.count > LEAF) {
        size_t lower = last_holding(tree, half_of(at, false), point);
        size_t upper = last_holding(tree, half_of(at, true), point);

        return CM_MAX(lower, upper);
    }
    for (size_t i = at.first; i < at.first + at.count; i++) {
        size_t found = ffs_box_holds(tree->boxes[tree->order[i]], point) * (tree->order[i] + 1);

        last = CM_MAX(last, found);
    }
    return last;
}

size_t ffs_box_tree_last_holding(const ffs_box_tree *tree, const size_t *point)
{
    return last_holding(tree, (node){0, 0, tree->count}, point) - 1;
}

void ffs_box_tree_free(ffs_box_tree *tree)
{
    free(tree->boxes);
    free(tree->order);
    free(tree->bounds);
    *tree = (ffs_box_tree){0};
}
