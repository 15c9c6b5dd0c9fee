/* Plans for points. Each is given to the last block that holds it, and then they are dealt out to
 * their blocks' pieces, as a counting sort would. */
#include "flexpath/wants/bounds.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEW = 8 /* blocks or points: looking at every block is then quicker than a tree */
};

typedef struct sorting {
    const fp_selection *selection;
    const fp_block *blocks;
    size_t block_count;
    const ffs_box_tree *tree; /* or NULL */
    size_t *owners;           /* for each point, its block */
    size_t *tallies;          /* for each block, its points */
    size_t *cursors;          /* for each block, where in the plan its next point goes */
} sorting;

static const char *point_text(const sorting *all, size_t index, char out[192])
{
    size_t ndims = all->selection->ndims, used = 0;
    const size_t *point = all->selection->asked->points + index * ndims;

    for (size_t d = 0; d < ndims && used < 128; d++)
        used += (size_t)snprintf(out + used, 192 - used, "%s%zu", d ? ", " : "[", point[d]);
    snprintf(out + used, 192 - used, "] (number %zu)", index);
    return out;
}

/* SIZE_MAX if it has none. */
static size_t owner_of(const sorting *all, const size_t *point)
{
    size_t block = all->block_count;

    if (all->selection->block)
        return 0;
    if (all->tree)
        return ffs_box_tree_last_holding(all->tree, point);
    while (block-- > 0 && !ffs_box_holds(fp_entry_box(all->blocks[block].entry), point))
        continue;
    return block;
}

static cairn_status find_owners(const sorting *all, uint64_t step)
{
    const fp_selection *selection = all->selection;
    const size_t *point = selection->asked->points;
    char text[192];

    for (size_t i = 0; i < selection->asked->point_count; i++, point += selection->ndims) {
        for (size_t d = 0; d < selection->ndims; d++) {
            if (point[d] >= selection->bounds[d])
                return fp_fail_outside(selection, "point", point_text(all, i, text));
        }
        all->owners[i] = owner_of(all, point);
        if (all->owners[i] == SIZE_MAX)
            return cm_fail(CAIRN_NOT_FOUND,
                           "no block of \"%s\" in step %" PRIu64 " covers the point %s%s",
                           fp_selection_name(selection), step, point_text(all, i, text),
                           fp_discard_hint(selection->array));
        all->tallies[all->owners[i]]++;
    }
    return CAIRN_OK;
}

static void deal(const sorting *all, uint64_t *pieces)
{
    const fp_selection *selection = all->selection;
    const size_t *point = selection->asked->points;

    for (size_t i = 0; i < selection->asked->point_count; i++, point += selection->ndims) {
        size_t owner = all->owners[i], place = 0, at = all->cursors[owner]++;
        ffs_box box = fp_entry_box(all->blocks[owner].entry);

        for (size_t d = 0; d < box.ndims; d++)
            place = place * box.count[d] + point[d] - (selection->block ? 0 : box.start[d]);
        pieces[at] = place;
        pieces[at + all->tallies[owner]] = i;
    }
}

cairn_status fp_plan_points(cairn_subscriber *subscriber, const fp_selection *selection,
                            fp_plan *plan)
{
    fp_catalog *catalog = &subscriber->catalog;
    fp_array *array = selection->array;
    fp_words *room = &catalog->desk.sorting;
    size_t points = selection->asked->point_count, blocks = selection->block ? 1 : array->count;
    bool searched = blocks > FEW && points > FEW;

    CM_TRY(CM_RESERVE(room, points + 2 * blocks));
    if (searched)
        CM_TRY(fp_array_plant_tree(array));

    sorting all = {.selection = selection,
                   .blocks = selection->block ? selection->block : array->blocks,
                   .block_count = blocks,
                   .tree = searched ? &array->tree : NULL,
                   .owners = room->at,
                   .tallies = room->at + points,
                   .cursors = room->at + points + blocks};

    memset(all.tallies, 0, blocks * sizeof *all.tallies);
    CM_TRY(find_owners(&all, subscriber->step));
    for (size_t i = 0; i < blocks; i++) {
        if (all.tallies[i] == 0)
            continue;
        CM_TRY(fp_plan_add_key(catalog, plan, array, &all.blocks[i], 0, NULL, all.tallies[i]));
        CM_TRY(CM_RESERVE(&plan->pieces, 2 * all.tallies[i]));
        all.cursors[i] = plan->pieces.count;
        plan->pieces.count += 2 * all.tallies[i];
    }
    deal(&all, plan->pieces.at);
    return CAIRN_OK;
}
