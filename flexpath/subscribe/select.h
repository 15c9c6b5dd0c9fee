/* Selections: which pieces of which blocks make up what a call asks for, and how they get to the
 * caller's memory. These need no lock. */
#ifndef FLEXPATH_SELECT_H
#define FLEXPATH_SELECT_H

#include "flexpath/memory.h"
#include "flexpath/subscribe/subscriber.h"

/* A cairn_selection that has been checked and completed. Its pieces are the subscriber's `needs`,
 * in the order that they are to be copied. */
typedef struct fp_selection {
    const cairn_selection *asked;
    fp_array *array;
    const fp_block *block; /* the one that it is within, or NULL */
    size_t ndims;
    const size_t *bounds;                 /* the array's shape, or that block's count */
    const size_t *start, *count, *stride; /* unless it has points */
    size_t counted[FFS_MAX_DIMS];         /* a count that was left out */

    const cairn_type *sent;     /* the publisher's, for records */
    cairn_converter *converter; /* NULL if they can be copied */
    size_t element, bytes;      /* as the caller gets them */
    fp_placement placement;
    bool overlapping;
    uint64_t
        only[FP_KEY_LEAD + 2 * FFS_MAX_DIMS]; /* the key and `where`, if it is one whole block */
} fp_selection;

static inline const char *fp_selection_name(const fp_selection *selection)
{
    return fp_entry_name(selection->array->first.entry);
}

/* select.c */

extern const size_t fp_adjacent[FFS_MAX_DIMS]; /* all ones */

/* Every read of an array starts here. `asked` must outlive the selection. */
cairn_status fp_select(cairn_subscriber *subscriber, const char *name, const cairn_selection *asked,
                       fp_selection *selection);
/* Selects a block's bytes, whatever they hold. */
cairn_status fp_select_bytes(cairn_subscriber *subscriber, fp_array *array, const fp_block *block,
                             fp_selection *selection);
/* Writes text such as "[0:4, 10:20:2]", for indexes that count in the selection. */
const char *fp_region_text(const fp_selection *selection, ffs_box indexes, char out[192]);
/* Fails for `what`, "region" or "point", at `where`, which is beyond the selection's bounds. */
cairn_status fp_fail_outside(const fp_selection *selection, const char *what, const char *where);

/* plan.c */

/* Whether a box holds any of a selection without points. If so, it gives the selection's own
 * indexes that it holds. */
bool fp_selection_meet(const fp_selection *selection, ffs_box box, size_t *firsts, size_t *counts);
/* As ffs_box_tree_search, for a selection that is not empty and has no points. */
cairn_status fp_selection_search(const fp_selection *selection, const ffs_box_tree *tree,
                                 ffs_indexes *found);
/* Sets the subscriber's needs, for a selection that is not empty. */
cairn_status fp_plan_needs(cairn_subscriber *subscriber, fp_selection *selection);
/* Starts a piece in a plan: its place, and its key up to the points. `axes` has `ndims` starts,
 * counts and strides. */
cairn_status fp_plan_add_key(fp_catalog *catalog, fp_plan *plan, const fp_array *array,
                             const fp_block *block, size_t ndims, const size_t *axes,
                             size_t point_count);

/* points.c */

cairn_status fp_plan_points(cairn_subscriber *subscriber, const fp_selection *selection,
                            fp_plan *plan);

/* deliver.c: `out` is the caller's memory. */

/* Whether what a need holds has its piece just as the caller wants it, and where that is in each.
 */
bool fp_need_is_run(const fp_selection *selection, const fp_need *need, size_t *in_out,
                    size_t *in_held);
cairn_status fp_need_deliver(cairn_subscriber *subscriber, const fp_selection *selection,
                             const fp_need *need, char *out);

/* read.c */

/* Copies what has been selected. It waits. */
cairn_status fp_read(cairn_subscriber *subscriber, const fp_selection *selection, void *data);

#endif
