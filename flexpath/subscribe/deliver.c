/* Copies a piece to the caller's memory, from its whole block or from its packed form. */
#include "flexpath/subscribe/select.h"

#include "cm/base/copy.h"

/* For a piece without points. Gives the offsets of its first element too. */
static void find_grid(const fp_selection *selection, const fp_need *need, const fp_piece *piece,
                      ffs_grid *grid, size_t *in_out, size_t *in_held)
{
    const fp_placement *out = &selection->placement;
    size_t packed[FFS_MAX_DIMS];

    *in_out = out->offset;
    for (size_t d = 0; d < selection->ndims; d++)
        *in_out += need->where[d] * out->pitches[d];
    if (need->whole) {
        *in_held = fp_piece_grid(piece, out->pitches, grid);
        return;
    }
    *in_held = 0;
    ffs_pitches(selection->ndims, piece->count, fp_piece_element(piece), false, packed);
    ffs_grid_between(grid, selection->ndims, piece->count, out->pitches, packed);
}

bool fp_need_is_run(const fp_selection *selection, const fp_need *need, size_t *in_out,
                    size_t *in_held)
{
    fp_piece piece = fp_piece_of(need->key, need->block->entry);
    ffs_grid grid;

    if (selection->converter || piece.point_count)
        return false;
    find_grid(selection, need, &piece, &grid, in_out, in_held);
    return ffs_grid_is_run(&grid, selection->element);
}

/* `conversion` is NULL for a copy, here and below. */
static cairn_status deliver_points(const fp_selection *selection, const fp_need *need,
                                   const fp_piece *piece, ffs_row_conversion *conversion, char *out)
{
    const char *held = cm_slice_data(need->data);
    const size_t *places = need->whole ? piece->points : NULL;
    ffs_axis row = {piece->point_count, selection->element,
                    need->whole ? fp_entry_element(piece->block) : fp_piece_element(piece)};

    if (!conversion)
        ffs_scattered_copy(out, need->where, held, places, row, selection->element);
    for (size_t i = 0; conversion && i < row.count; i++)
        CM_TRY(ffs_convert_row(conversion, out + need->where[i] * row.to,
                               held + (places ? places[i] : i) * row.from,
                               (ffs_axis){1, row.to, row.from}));
    return CAIRN_OK;
}

static cairn_status deliver(const fp_selection *selection, const fp_need *need,
                            const fp_piece *piece, ffs_row_conversion *conversion, char *out)
{
    size_t in_out, in_held;
    ffs_grid grid;

    if (piece->point_count)
        return deliver_points(selection, need, piece, conversion, out);
    find_grid(selection, need, piece, &grid, &in_out, &in_held);

    const char *first = cm_slice_data(need->data) + in_held;

    if (conversion)
        return ffs_grid_visit(out + in_out, first, &grid, ffs_convert_row, conversion);
    ffs_grid_copy(out + in_out, first, &grid, selection->element);
    return CAIRN_OK;
}

static bool is_all_as_it_lies(const fp_selection *selection, const fp_need *need)
{
    return need->block->entry->bytes == selection->bytes && fp_key_size(need->key) == FP_KEY_LEAD &&
           !selection->converter && fp_memory_is_plain(&selection->asked->memory);
}

cairn_status fp_need_deliver(cairn_subscriber *subscriber, const fp_selection *selection,
                             const fp_need *need, char *out)
{
    if (is_all_as_it_lies(selection, need)) {
        cm_copy_in(out, cm_slice_data(need->data), selection->bytes);
        return CAIRN_OK;
    }

    fp_piece piece = fp_piece_of(need->key, need->block->entry);
    fp_bytes *scratch = &subscriber->catalog.desk.scratch;

    if (!selection->converter)
        return deliver(selection, need, &piece, NULL, out);
    CM_TRY(CM_RESERVE(scratch, ffs_conversion_scratch(selection->sent)));

    ffs_row_conversion conversion = {selection->converter,
                                     need->whole ? (ffs_projection){0} : piece.fields, scratch->at};
    cairn_status status = deliver(selection, need, &piece, &conversion, out);

    return status == CAIRN_OK ? status : fp_fail_reading(status, fp_selection_name(selection));
}
