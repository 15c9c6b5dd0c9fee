/* A block that is not wanted whole leaves only its description in the step. Each piece of it that
 * is wanted follows as a block of its own. */
#include "cm/base/copy.h"
#include "flexpath/wants/audience.h"
#include "flexpath/wants/merge.h"

static ffs_box box_of(const fp_description *block)
{
    return (ffs_box){block->ndims, block->start ? block->start : ffs_origin, block->count};
}

/* A rank does not know where its block of a joined array will lie, so no box can limit that. */
static bool has_place(const fp_description *block)
{
    return block->form == CAIRN_GLOBAL_ARRAY && !(block->flags & FP_JOINED);
}

bool fp_audience_wants_whole(const fp_audience *audience, const fp_description *block)
{
    return ffs_box_is_empty(box_of(block)) ||
           fp_interest_holds(&audience->interest, block->name,
                             has_place(block) ? box_of(block) : (ffs_box){0});
}

static ffs_box piece_at(const fp_audience *audience, size_t at, size_t ndims)
{
    return (ffs_box){ndims, audience->pieces.at + at, audience->pieces.at + at + ndims};
}

static size_t bytes_of(ffs_box box, const fp_description *block)
{
    size_t bytes;

    return ffs_box_bytes(box, block->element, &bytes) ? bytes : SIZE_MAX;
}

static cairn_status add_piece(fp_audience *audience, ffs_box piece)
{
    CM_TRY(fp_append_words(&audience->pieces, piece.start, piece.ndims));
    return fp_append_words(&audience->pieces, piece.count, piece.ndims);
}

/* Subscribers' boxes may overlap, so the one box around their pieces is taken if it is no larger.
 */
cairn_status fp_crop_find_pieces(fp_audience *audience, const fp_description *block, size_t *room)
{
    fp_match match = {.interest = &audience->interest, .name = block->name};
    ffs_box_space space, around;
    ffs_box piece, hull = {block->ndims, around.start, around.count};
    size_t total = 0;

    audience->pieces.count = *room = 0;
    if (bytes_of(box_of(block), block) > CM_MAX_BUFFER)
        return cm_fail(CAIRN_LIMIT, "a block of \"%s\" is over the limit of 1 TiB", block->name);
    for (const fp_entry *want; (want = fp_next_match(&match));) {
        if (!ffs_box_intersect(fp_entry_box(want), box_of(block), &space, &piece))
            continue;
        if (total == 0)
            around = space;
        fp_box_widen(around.start, around.count, piece);
        total += cm_round_up(bytes_of(piece, block), FP_ALIGNMENT);
        CM_TRY(add_piece(audience, piece));
    }
    if (total == 0)
        return CAIRN_OK;
    *room = CM_MIN(total, cm_round_up(bytes_of(hull, block), FP_ALIGNMENT));
    if (*room < cm_round_up(bytes_of(hull, block), FP_ALIGNMENT))
        return CAIRN_OK;
    audience->pieces.count = 0;
    return add_piece(audience, hull);
}

static cairn_status plan_cut(fp_draft *draft, const fp_description *block, ffs_box piece,
                             const char *data, const fp_placement *placement, fp_cut *cut)
{
    fp_description kept = *block;
    size_t packed[FFS_MAX_DIMS], offset = placement->offset;

    kept.start = piece.start;
    kept.count = piece.count;
    CM_TRY(fp_draft_add_block(draft, &kept, &cut->to, &cut->bytes));
    for (size_t d = 0; d < piece.ndims; d++)
        offset += (piece.start[d] - box_of(block).start[d]) * placement->pitches[d];
    ffs_pitches(piece.ndims, piece.count, block->element, false, packed);
    ffs_grid_between(&cut->grid, piece.ndims, piece.count, packed, placement->pitches);
    cut->from = data + offset;
    cut->element = block->element;
    return CAIRN_OK;
}

static void make_cuts(fp_audience *audience, size_t first)
{
    for (size_t i = first; i < audience->cuts.count; i++) {
        fp_cut *cut = &audience->cuts.at[i];

        if (ffs_grid_is_run(&cut->grid, cut->element))
            cm_copy_out(cut->to, cut->from, cut->bytes);
        else
            ffs_grid_copy(cut->to, cut->from, &cut->grid, cut->element);
    }
    audience->cuts.count = first;
}

/* All the memory is found first, so that a failure leaves no piece in the step. */
static cairn_status plan_cuts(fp_audience *audience, fp_draft *draft, const fp_description *block,
                              const cairn_memory *memory, const void *data)
{
    size_t room, words = 2 * block->ndims;
    fp_placement placement;

    CM_TRY(fp_memory_place(memory, block->name, block->ndims, block->count, block->element,
                           &placement));
    CM_TRY(fp_crop_find_pieces(audience, block, &room));

    size_t count = room ? audience->pieces.count / words : 0;

    CM_TRY(CM_RESERVE(&audience->cuts, count));
    CM_TRY(fp_draft_add_discarded(draft, block, count, room));
    for (size_t i = 0; i < count; i++, audience->cuts.count++)
        CM_TRY(plan_cut(draft, block, piece_at(audience, i * words, block->ndims), data, &placement,
                        &audience->cuts.at[audience->cuts.count]));
    return CAIRN_OK;
}

cairn_status fp_crop_put(fp_audience *audience, fp_draft *draft, const fp_description *block,
                         const cairn_memory *memory, const void *data)
{
    size_t borrowed = audience->cuts.count;
    cairn_status status = plan_cuts(audience, draft, block, memory, data);

    make_cuts(audience, borrowed);
    return status;
}

cairn_status fp_crop_borrow(fp_audience *audience, fp_draft *draft, const fp_description *block,
                            void **data)
{
    size_t bytes = bytes_of(box_of(block), block);
    void *lent = bytes <= CM_MAX_BUFFER ? cm_arena_take(&audience->lent, bytes) : NULL;

    if (!lent && bytes <= CM_MAX_BUFFER)
        return cm_fail_memory();
    CM_TRY(plan_cuts(audience, draft, block, &(cairn_memory){0}, lent));
    *data = lent;
    return CAIRN_OK;
}

void fp_crop_end_step(fp_audience *audience)
{
    make_cuts(audience, 0);
    cm_arena_reset(&audience->lent);
}
