#include "flexpath/wants/bounds.h"

#include <inttypes.h>

#define WHEN "that this rank declared when it subscribed"

enum {
    FEW_BOXES = 16
};

cairn_status fp_check_declared(const cairn_subscriber *subscriber, const char *name)
{
    if (fp_interest_names(&subscriber->interest, name))
        return CAIRN_OK;
    return cm_fail(CAIRN_NOT_FOUND, "\"%s\" is not among the wants " WHEN " to channel \"%s\"",
                   name, subscriber->member.name);
}

static size_t count_boxes(fp_match match)
{
    size_t count = 0;

    while (fp_next_match(&match))
        count++;
    return count;
}

static cairn_status plant_tree(fp_match match, ffs_box_tree *tree)
{
    size_t count = tree->boxes ? 0 : count_boxes(match);

    if (count <= FEW_BOXES)
        return CAIRN_OK;

    ffs_box *boxes = calloc(count, sizeof *boxes);

    if (!boxes)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        boxes[i] = fp_entry_box(fp_next_match(&match));
    return ffs_box_tree_build(tree, boxes, count);
}

/* A point that lies outside the array is another mistake, which its plan reports. */
static cairn_status check_points(const fp_interest *own, const fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const ffs_box_tree *tree = &selection->array->wanted;
    const char *name = fp_selection_name(selection);
    ffs_box array = {selection->ndims, ffs_origin, selection->bounds};

    for (size_t i = 0; i < asked->point_count; i++) {
        ffs_box point = {array.ndims, asked->points + i * array.ndims, fp_adjacent};

        if (ffs_box_holds(array, point.start) &&
            (tree->boxes ? ffs_box_tree_last_holding(tree, point.start) == SIZE_MAX
                         : !fp_interest_holds(own, name, point)))
            return cm_fail(CAIRN_NOT_FOUND, "point number %zu of \"%s\" is outside the wants " WHEN,
                           i, name);
    }
    return CAIRN_OK;
}

static cairn_status meet_want(const fp_selection *selection, ffs_box want, fp_words *numbers)
{
    ffs_box_space met;

    if (!fp_selection_meet(selection, want, met.start, met.count))
        return CAIRN_OK;
    CM_TRY(fp_append_words(numbers, met.start, want.ndims));
    return fp_append_words(numbers, met.count, want.ndims);
}

/* Lists the selection's own indexes that each want holds. */
static cairn_status meet_wants(fp_match match, const fp_selection *selection, fp_desk *desk)
{
    const ffs_box_tree *tree = &selection->array->wanted;
    size_t ndims = selection->ndims;
    fp_words *numbers = &desk->sorting;

    numbers->count = desk->met.count = desk->candidates.count = 0;
    if (tree->boxes)
        CM_TRY(fp_selection_search(selection, tree, &desk->candidates));
    for (size_t i = 0; i < desk->candidates.count; i++)
        CM_TRY(meet_want(selection, tree->boxes[desk->candidates.at[i]], numbers));
    for (const fp_entry *want; !tree->boxes && (want = fp_next_match(&match));)
        CM_TRY(meet_want(selection, fp_entry_box(want), numbers));
    for (size_t at = 0; at < numbers->count; at += 2 * ndims)
        CM_TRY(CM_PUSH(&desk->met, (ffs_box){ndims, numbers->at + at, numbers->at + at + ndims}));
    numbers->count = 0;
    return CAIRN_OK;
}

cairn_status fp_check_declared_selection(cairn_subscriber *subscriber,
                                         const fp_selection *selection)
{
    fp_desk *desk = &subscriber->catalog.desk;
    fp_match match = {.interest = &subscriber->interest, .name = fp_selection_name(selection)};
    ffs_box gap, all = {selection->ndims, ffs_origin, selection->count};
    ffs_box_space space;
    char region[192];

    if (!selection->array->limited)
        return CAIRN_OK;
    CM_TRY(plant_tree(match, &selection->array->wanted));
    if (selection->asked->points)
        return check_points(&subscriber->interest, selection);
    CM_TRY(meet_wants(match, selection, desk));
    if (ffs_box_find_gap(all, desk->met.at, desk->met.count, &space, &gap))
        return cm_fail(CAIRN_NOT_FOUND, "the region %s of \"%s\" is outside the wants " WHEN,
                       fp_region_text(selection, gap, region), fp_selection_name(selection));
    return CAIRN_OK;
}

const char *fp_discard_hint(const fp_array *array)
{
    return array->discarded
               ? "; its publisher has unwatched=discard, and kept only what was wanted "
                 "when it was put"
               : "";
}

cairn_status fp_check_blocks(const cairn_subscriber *subscriber, const fp_array *array)
{
    const char *name = fp_entry_name(array->first.entry);

    if (array->limited)
        return cm_fail(CAIRN_NOT_FOUND,
                       "the wants " WHEN " have only boxes of \"%s\", so it is read by box and not "
                       "by block",
                       name);
    if (array->discarded)
        return cm_fail(CAIRN_NOT_FOUND, "step %" PRIu64 " lacks blocks of \"%s\"%s",
                       subscriber->step, name, fp_discard_hint(array));
    return CAIRN_OK;
}
