/* Plans: the pieces that make up a selection. An array keeps its last one until the layout changes.
 */
#include "flexpath/wants/bounds.h"

#include <inttypes.h>

enum {
    FEW_BLOCKS = 32,
    FEW_PLANS = 16,
};

cairn_status fp_plan_add_key(fp_catalog *catalog, fp_plan *plan, const fp_array *array,
                             const fp_block *block, size_t ndims, const size_t *axes,
                             size_t point_count)
{
    const ffs_stretches *fields = &catalog->desk.fields;
    uint64_t lead[] = {(uint64_t)(block - array->blocks),
                       block->index,
                       ndims,
                       fields->count,
                       point_count,
                       array->bound};

    CM_TRY(fp_append_words(&plan->pieces, lead, CM_COUNT(lead)));
    CM_TRY(fp_append_words(&plan->pieces, axes, 3 * ndims));
    return fp_append_words(&plan->pieces, (const uint64_t *)(void *)fields->at, 2 * fields->count);
}

bool fp_selection_meet(const fp_selection *selection, ffs_box box, size_t *firsts, size_t *counts)
{
    for (size_t d = 0; d < box.ndims; d++) {
        size_t start = selection->start[d], stride = selection->stride[d];
        size_t first = ffs_strides_within(CM_MAX(box.start[d], start) - start, stride);
        size_t end = ffs_strides_within(CM_MAX(ffs_box_end(box, d), start) - start, stride);

        end = CM_MIN(end, selection->count[d]);
        if (first >= end)
            return false;
        firsts[d] = first;
        counts[d] = end - first;
    }
    return true;
}

/* Adds the piece that a block has of a selection without points, if it has any. */
static cairn_status add_piece(fp_catalog *catalog, fp_plan *plan, const fp_selection *selection,
                              const fp_block *block, size_t *covered)
{
    ffs_box box = fp_entry_box(block->entry);
    size_t axes[3 * FFS_MAX_DIMS], firsts[FFS_MAX_DIMS], ndims = box.ndims;
    size_t *counts = axes + ndims, bytes = selection->element;
    bool whole = true;

    box.start = selection->block ? ffs_origin : box.start;
    if (!fp_selection_meet(selection, box, firsts, counts))
        return CAIRN_OK;
    for (size_t d = 0; d < ndims; d++) {
        size_t stride = selection->stride[d];

        axes[d] = selection->start[d] + firsts[d] * stride - box.start[d];
        axes[2 * ndims + d] = counts[d] > 1 ? stride : 1;
        whole &= counts[d] == box.count[d];
        bytes *= counts[d];
    }
    *covered += bytes;
    CM_TRY(fp_plan_add_key(catalog, plan, selection->array, block, whole ? 0 : ndims, axes, 0));
    CM_TRY(fp_append_words(&plan->pieces, firsts, ndims));
    return fp_append_words(&plan->pieces, counts, ndims);
}

cairn_status fp_selection_search(const fp_selection *selection, const ffs_box_tree *tree,
                                 ffs_indexes *found)
{
    size_t extent[FFS_MAX_DIMS];

    for (size_t d = 0; d < selection->ndims; d++)
        extent[d] = (selection->count[d] - 1) * selection->stride[d] + 1;
    return ffs_box_tree_search(tree, (ffs_box){selection->ndims, selection->start, extent}, found);
}

/* Lists blocks of the array, in order, among which are all that meet the selection. Looking at each
 * is quickest, unless there are many and they are searched often. */
static cairn_status find_candidates(const fp_selection *selection, ffs_indexes *found)
{
    fp_array *array = selection->array;

    found->count = 0;
    if (array->count <= FEW_BLOCKS || selection->ndims == 0 || ++array->plans <= FEW_PLANS) {
        CM_TRY(CM_RESERVE(found, array->count));
        for (; found->count < array->count; found->count++)
            found->at[found->count] = found->count;
        return CAIRN_OK;
    }
    CM_TRY(fp_array_plant_tree(array));
    return fp_selection_search(selection, &array->tree, found);
}

/* Reads the piece at `*at`, and moves on to the next. */
static fp_need next_need(const fp_array *array, const fp_plan *plan, size_t ndims, size_t *at)
{
    const uint64_t *place = plan->pieces.at + *at, *key = place + 1;
    size_t words = fp_key_size(key);

    *at += 1 + words + (key[FP_KEY_POINTS] ? key[FP_KEY_POINTS] : 2 * ndims);
    return (fp_need){.block = &array->blocks[*place], .key = key, .where = key + words};
}

static cairn_status check_covered(cairn_subscriber *subscriber, const fp_selection *selection,
                                  const fp_plan *plan)
{
    fp_desk *desk = &subscriber->catalog.desk;
    size_t ndims = selection->ndims;
    ffs_box_space space;
    ffs_box gap;
    char region[192];

    desk->met.count = 0;
    for (size_t at = 0; at < plan->pieces.count;) {
        const size_t *where = next_need(selection->array, plan, ndims, &at).where;

        CM_TRY(CM_PUSH(&desk->met, (ffs_box){ndims, where, where + ndims}));
    }
    if (ffs_box_find_gap((ffs_box){ndims, ffs_origin, selection->count}, desk->met.at,
                         desk->met.count, &space, &gap))
        return cm_fail(CAIRN_NOT_FOUND,
                       "no block of \"%s\" in step %" PRIu64 " covers the region %s%s",
                       fp_selection_name(selection), subscriber->step,
                       fp_region_text(selection, gap, region), fp_discard_hint(selection->array));
    return CAIRN_OK;
}

static cairn_status plan_box(cairn_subscriber *subscriber, const fp_selection *selection,
                             fp_plan *plan)
{
    fp_catalog *catalog = &subscriber->catalog;
    ffs_indexes *candidates = &catalog->desk.candidates;
    size_t covered = 0;

    if (selection->block)
        return add_piece(catalog, plan, selection, selection->block, &covered);
    CM_TRY(find_candidates(selection, candidates));
    for (size_t i = 0; i < candidates->count; i++)
        CM_TRY(add_piece(catalog, plan, selection, &selection->array->blocks[candidates->at[i]],
                         &covered));
    plan->overlapping = covered != selection->bytes;
    return check_covered(subscriber, selection, plan);
}

static uint64_t reading_type(const fp_selection *selection)
{
    return selection->converter ? selection->asked->type->id : 0;
}

static bool is_planned(const fp_plan *plan, const fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const uint64_t *indexes = plan->indexes.at;
    size_t ndims = selection->ndims;

    if (!plan->valid || plan->type != reading_type(selection) ||
        plan->point_count != asked->point_count)
        return false;
    if (asked->points)
        return memcmp(indexes, asked->points, plan->indexes.count * sizeof *indexes) == 0;
    for (size_t d = 0; d < ndims; d++) {
        if (indexes[d] != selection->start[d] || indexes[ndims + d] != selection->count[d] ||
            indexes[2 * ndims + d] != selection->stride[d])
            return false;
    }
    return true;
}

static cairn_status remember(fp_plan *plan, const fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;

    plan->type = reading_type(selection);
    plan->point_count = asked->point_count;
    plan->indexes.count = 0;
    if (asked->points) {
        CM_TRY(fp_append_words(&plan->indexes, asked->points, asked->point_count * asked->ndims));
    } else {
        CM_TRY(fp_append_words(&plan->indexes, selection->start, selection->ndims));
        CM_TRY(fp_append_words(&plan->indexes, selection->count, selection->ndims));
        CM_TRY(fp_append_words(&plan->indexes, selection->stride, selection->ndims));
    }
    plan->valid = true;
    return CAIRN_OK;
}

static cairn_status make_plan(cairn_subscriber *subscriber, const fp_selection *selection,
                              fp_plan *plan)
{
    ffs_stretches *fields = &subscriber->catalog.desk.fields;

    plan->valid = plan->overlapping = false;
    plan->pieces.count = fields->count = 0;
    CM_TRY(fp_check_declared_selection(subscriber, selection));
    if (selection->converter)
        CM_TRY(ffs_project(selection->sent, selection->asked->type, fields));
    CM_TRY((selection->asked->points ? fp_plan_points : plan_box)(subscriber, selection, plan));
    return selection->block ? CAIRN_OK : remember(plan, selection);
}

cairn_status fp_plan_needs(cairn_subscriber *subscriber, fp_selection *selection)
{
    fp_catalog *catalog = &subscriber->catalog;
    fp_plan *plan = selection->block ? &catalog->desk.block_plan : &selection->array->plan;

    if (!is_planned(plan, selection))
        CM_TRY(make_plan(subscriber, selection, plan));
    selection->overlapping = plan->overlapping;
    for (size_t at = 0; at < plan->pieces.count;)
        CM_TRY(
            CM_PUSH(&subscriber->needs, next_need(selection->array, plan, selection->ndims, &at)));
    return CAIRN_OK;
}
