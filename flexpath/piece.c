#include "flexpath/piece.h"

#include <xxhash.h>

size_t fp_key_words(const uint64_t *key, size_t left)
{
    if (left < FP_KEY_LEAD || key[FP_KEY_NDIMS] > FFS_MAX_DIMS || key[FP_KEY_STRETCHES] > left ||
        key[FP_KEY_POINTS] > left)
        return 0;
    return fp_key_size(key) <= left ? fp_key_size(key) : 0;
}

fp_digest fp_digest_of(const uint64_t *words, size_t count)
{
    XXH128_hash_t hash = XXH3_128bits(words, count * sizeof *words);

    return (fp_digest){hash.low64, hash.high64};
}

bool fp_key_fits(const uint64_t *key, const fp_entry *block)
{
    size_t ndims = key[FP_KEY_NDIMS], last = 0;
    fp_piece piece = fp_piece_of(key, block);

    if (!fp_entry_is_block(block) || block->bytes == 0 || fp_piece_element(&piece) == 0 ||
        (ndims && (ndims != block->ndims || piece.point_count)))
        return false;
    for (size_t d = 0; d < ndims; d++) {
        if (piece.count[d] == 0 || piece.stride[d] == 0 ||
            !ffs_strides_fit(piece.start[d], piece.count[d], piece.stride[d],
                             fp_entry_box(block).count[d]))
            return false;
    }
    for (size_t i = 0; i < piece.point_count; i++)
        last = CM_MAX(last, piece.points[i]);
    return last == 0 || last < block->bytes / fp_entry_element(block);
}

size_t fp_piece_element(const fp_piece *piece)
{
    return ffs_projected_size(piece->fields, fp_entry_element(piece->block));
}

size_t fp_piece_bytes(const fp_piece *piece)
{
    size_t bytes = fp_piece_element(piece);

    if (piece->point_count)
        return ffs_times(bytes, piece->point_count);
    for (size_t d = 0; d < piece->block->ndims; d++)
        bytes *= piece->count[d];
    return bytes;
}

size_t fp_piece_grid(const fp_piece *piece, const size_t *to, ffs_grid *grid)
{
    ffs_box box = fp_entry_box(piece->block);
    size_t pitch = fp_entry_element(piece->block), offset = 0;

    grid->ndims = 0;
    for (size_t d = box.ndims; d-- > 0; pitch *= box.count[d]) {
        ffs_grid_add(grid, (ffs_axis){piece->count[d], to[d],
                                      piece->stride ? pitch * piece->stride[d] : pitch});
        offset += piece->start ? pitch * piece->start[d] : 0;
    }
    return offset;
}

static size_t packing_grid(const fp_piece *piece, ffs_grid *grid)
{
    size_t pitches[FFS_MAX_DIMS];

    ffs_pitches(piece->block->ndims, piece->count, fp_piece_element(piece), false, pitches);
    return fp_piece_grid(piece, pitches, grid);
}

bool fp_piece_is_run(const fp_piece *piece, size_t *offset)
{
    ffs_grid grid;

    if (piece->point_count || piece->fields.count)
        return false;
    *offset = packing_grid(piece, &grid);
    return ffs_grid_is_run(&grid, fp_entry_element(piece->block));
}

static void pack_points(const fp_piece *piece, const char *from, char *to)
{
    ffs_axis row = {piece->point_count, fp_piece_element(piece), fp_entry_element(piece->block)};
    const ffs_stretch *fields = piece->fields.stretches;

    if (piece->fields.count == 0)
        ffs_scattered_copy(to, NULL, from, piece->points, row, row.from);
    for (size_t i = 0; i < piece->fields.count; to += fields[i++].size)
        ffs_scattered_copy(to, NULL, from + fields[i].offset, piece->points, row, fields[i].size);
}

void fp_piece_pack(const fp_piece *piece, const char *block_data, char *to)
{
    ffs_projection fields = piece->fields;
    ffs_grid grid;

    if (piece->point_count) {
        pack_points(piece, block_data, to);
        return;
    }

    const char *first = block_data + packing_grid(piece, &grid);

    if (fields.count)
        (void)ffs_grid_visit(to, first, &grid, ffs_pack_row, &fields);
    else
        ffs_grid_copy(to, first, &grid, fp_entry_element(piece->block));
}
