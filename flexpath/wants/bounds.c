#include "flexpath/wants/bounds.h"

#include <inttypes.h>

#define WHEN "that this rank declared when it subscribed"

static const size_t origin[FFS_MAX_DIMS];

cairn_status fp_check_declared(const cairn_subscriber *subscriber, const char *name)
{
    if (fp_interest_names(&subscriber->interest, name))
        return CAIRN_OK;
    return cm_fail(CAIRN_NOT_FOUND, "\"%s\" is not among the wants " WHEN " to channel \"%s\"",
                   name, subscriber->member.name);
}

/* A point that lies outside the array is another mistake, which its plan reports. */
static cairn_status check_points(const fp_interest *own, const fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const char *name = fp_selection_name(selection);
    ffs_box array = {selection->ndims, origin, selection->bounds};

    for (size_t i = 0; i < asked->point_count; i++) {
        ffs_box point = {array.ndims, asked->points + i * array.ndims, fp_adjacent};

        if (ffs_box_holds(array, point.start) && !fp_interest_holds(own, name, point))
            return cm_fail(CAIRN_NOT_FOUND, "point number %zu of \"%s\" is outside the wants " WHEN,
                           i, name);
    }
    return CAIRN_OK;
}

/* Lists the selection's own indexes that each want holds. */
static cairn_status meet_wants(const fp_interest *own, const fp_selection *selection, fp_desk *desk)
{
    fp_match match = {.interest = own, .name = fp_selection_name(selection)};
    size_t ndims = selection->ndims;
    fp_words *numbers = &desk->sorting;
    ffs_box_space met;

    numbers->count = desk->met.count = 0;
    for (const fp_entry *want; (want = fp_next_match(&match));) {
        if (!fp_selection_meet(selection, fp_entry_box(want), met.start, met.count))
            continue;
        CM_TRY(fp_append_words(numbers, met.start, ndims));
        CM_TRY(fp_append_words(numbers, met.count, ndims));
    }
    for (size_t at = 0; at < numbers->count; at += 2 * ndims)
        CM_TRY(CM_PUSH(&desk->met, (ffs_box){ndims, numbers->at + at, numbers->at + at + ndims}));
    numbers->count = 0;
    return CAIRN_OK;
}

cairn_status fp_check_declared_selection(cairn_subscriber *subscriber,
                                         const fp_selection *selection)
{
    fp_desk *desk = &subscriber->catalog.desk;
    ffs_box gap, all = {selection->ndims, origin, selection->count};
    ffs_box_space space;
    char region[192];

    if (!selection->array->limited)
        return CAIRN_OK;
    if (selection->asked->points)
        return check_points(&subscriber->interest, selection);
    CM_TRY(meet_wants(&subscriber->interest, selection, desk));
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
