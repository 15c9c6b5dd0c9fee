#include "flexpath/subscribe/select.h"

#include <inttypes.h>

enum {
    FEW_BLOCKS = 32,
    FEW_PLANS = 16,
};

static const size_t origin[FFS_MAX_DIMS];

/* Fills in a box that was left out, and checks it against the array. */
static cairn_status complete_box(const fp_entry *entry, ffs_box *box)
{
    const char *name = fp_entry_name(entry);
    const size_t *shape = fp_entry_shape(entry);
    char text[192], region[192];

    if (entry->form != CAIRN_GLOBAL_ARRAY)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is %s, which is read by block", name,
                       fp_entry_text(entry, text));
    if (box->ndims != entry->ndims)
        return cm_fail(CAIRN_INVALID, "\"%s\" is %s, and the selection has %zu dimensions", name,
                       fp_entry_text(entry, text), box->ndims);
    if (!box->start != !box->count)
        return cm_fail(CAIRN_INVALID,
                       "a selection of \"%s\" needs both a start and a count, or neither", name);
    if (!box->start)
        *box = (ffs_box){box->ndims, origin, shape};
    for (size_t d = 0; d < box->ndims; d++) {
        if (box->start[d] > shape[d] || box->count[d] > shape[d] - box->start[d])
            return cm_fail(CAIRN_INVALID, "the region %s lies outside \"%s\", %s",
                           ffs_box_text(*box, region, sizeof region), name,
                           fp_entry_text(entry, text));
    }
    return CAIRN_OK;
}

static cairn_status add_piece(fp_words *plan, size_t place, const fp_block *block, ffs_box piece)
{
    bool whole = ffs_box_contains(piece, fp_entry_box(block->entry));
    uint64_t lead[] = {place, block->index, whole ? 0 : piece.ndims};

    CM_TRY(fp_append_words(plan, lead, CM_COUNT(lead)));
    CM_TRY(fp_append_words(plan, piece.start, lead[2]));
    return fp_append_words(plan, piece.count, lead[2]);
}

/* Lists blocks of the array, in order, among which are all that meet the box. Looking at each is
 * quickest, unless there are many and they are searched often. */
static cairn_status find_candidates(const fp_catalog *catalog, fp_array *array, ffs_box box,
                                    ffs_indexes *found)
{
    if (array->count <= FEW_BLOCKS || box.ndims == 0 || ++array->plans <= FEW_PLANS) {
        CM_TRY(CM_RESERVE(found, array->count));
        for (; found->count < array->count; found->count++)
            found->at[found->count] = found->count;
        return CAIRN_OK;
    }
    if (!array->tree.boxes) {
        ffs_box *boxes = calloc(array->count, sizeof *boxes);

        if (!boxes)
            return cm_fail_memory();
        for (size_t i = 0; i < array->count; i++)
            boxes[i] = fp_entry_box(catalog->blocks.at[array->start + i].entry);
        CM_TRY(ffs_box_tree_build(&array->tree, boxes, array->count));
    }
    return ffs_box_tree_search(&array->tree, box, found);
}

typedef struct scratch {
    ffs_indexes candidates;
    CM_ARRAY(ffs_box) met;
} scratch;

static cairn_status plan_pieces(const cairn_subscriber *subscriber, fp_array *array,
                                const fp_selection *selection, scratch *lists)
{
    ffs_box box = selection->box, piece;
    ffs_box_space space;
    size_t covered = 0, bytes;
    char region[192];

    CM_TRY(fp_append_words(&array->selection, box.start, box.ndims));
    CM_TRY(fp_append_words(&array->selection, box.count, box.ndims));
    CM_TRY(find_candidates(&subscriber->catalog, array, box, &lists->candidates));
    for (size_t i = 0; i < lists->candidates.count; i++) {
        size_t place = array->start + lists->candidates.at[i];
        const fp_block *block = &subscriber->catalog.blocks.at[place];

        if (!ffs_box_intersect(box, fp_entry_box(block->entry), &space, &piece))
            continue;
        CM_TRY(add_piece(&array->selection, place, block, piece));
        CM_TRY(CM_PUSH(&lists->met, fp_entry_box(block->entry)));
        ffs_box_bytes(piece, selection->element, &bytes);
        covered += bytes;
    }
    if (ffs_box_find_gap(box, lists->met.at, lists->met.count, &space, &piece))
        return cm_fail(CAIRN_NOT_FOUND,
                       "no block of \"%s\" in step %" PRIu64 " covers the region %s",
                       fp_entry_name(array->first.entry), subscriber->step,
                       ffs_box_text(piece, region, sizeof region));
    array->overlapping = covered != selection->bytes;
    return CAIRN_OK;
}

static bool is_planned(const fp_array *array, ffs_box box)
{
    const uint64_t *planned = array->selection.at;

    for (size_t d = 0; array->selection.count && d < box.ndims; d++) {
        if (planned[d] != box.start[d] || planned[box.ndims + d] != box.count[d])
            return false;
    }
    return array->selection.count > 0;
}

cairn_status fp_select_box(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                           ffs_box box, fp_selection *selection)
{
    fp_array *array;

    CM_TRY(fp_find_array(subscriber, name, &array));
    CM_TRY(fp_check_kind(array->first.entry, kind));
    CM_TRY(complete_box(array->first.entry, &box));
    *selection = (fp_selection){.box = box, .element = cairn_kind_size(kind)};
    if (!ffs_box_bytes(box, selection->element, &selection->bytes))
        return cm_fail(CAIRN_LIMIT, "the selection of \"%s\" is too large for any memory", name);
    subscriber->needs.count = 0;
    if (selection->bytes == 0)
        return CAIRN_OK;
    if (!is_planned(array, box)) {
        scratch lists = {0};

        array->selection.count = 0;

        cairn_status status = plan_pieces(subscriber, array, selection, &lists);

        free(lists.candidates.at);
        free(lists.met.at);
        if (status != CAIRN_OK) {
            array->selection.count = 0;
            return status;
        }
    }
    selection->overlapping = array->overlapping;
    for (size_t at = 2 * box.ndims; at < array->selection.count;) {
        const uint64_t *place = array->selection.at + at;

        CM_TRY(
            CM_PUSH(&subscriber->needs,
                    (fp_need){.block = &subscriber->catalog.blocks.at[*place], .key = place + 1}));
        at += 1 + fp_key_words(place + 1, FP_KEY_MAX);
    }
    return CAIRN_OK;
}

cairn_status fp_select_block(cairn_subscriber *subscriber, const char *name, cairn_kind kind,
                             size_t index, fp_selection *selection)
{
    const fp_block *block;

    CM_TRY(fp_find_block(subscriber, name, index, &block));
    CM_TRY(fp_check_kind(block->entry, kind));
    *selection = (fp_selection){.box = fp_entry_box(block->entry),
                                .element = cairn_kind_size(kind),
                                .bytes = block->entry->bytes,
                                .block_key = {block->index, 0}};
    subscriber->needs.count = 0;
    if (selection->bytes == 0)
        return CAIRN_OK;
    return CM_PUSH(&subscriber->needs, (fp_need){.block = block, .key = selection->block_key});
}
