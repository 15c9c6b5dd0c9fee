/* A copy is planned as one run of bytes inside the fewest nested loops. Where the two arrays run
 * different ways, the two innermost loops go tile by tile. */
#include "ffs/grid.h"

#include "cm/base/copy.h"
#include "ffs/vectors.h"

#include <string.h>

enum {
    CACHE_LINE = 64,
    TILE_ROWS = 8,
    TILE_COLUMNS = 32,
    TILES_AHEAD = 2,
};

/* Copies each run as two moves of `move` bytes, which overlap unless the run is twice as long.
 * `move` is a constant, so they are single instructions. */
static FFS_INLINE void copy_short_runs(char *to, const char *from, ffs_axis row, size_t run,
                                       size_t move)
{
    if (run == move) {
#pragma GCC unroll 4
        for (size_t i = 0; i < row.count; i++)
            memcpy(to + i * row.to, from + i * row.from, move);
        return;
    }
    for (size_t i = 0; i < row.count; i++) {
        char *target = to + i * row.to;
        const char *source = from + i * row.from;

        memcpy(target, source, move);
        memcpy(target + run - move, source + run - move, move);
    }
}

void ffs_row_copy(char *to, const char *from, ffs_axis row, size_t element)
{
    if (element > 64) {
        for (size_t i = 0; i < row.count; i++)
            memcpy(to + i * row.to, from + i * row.from, element);
    } else if (element >= 32) {
        copy_short_runs(to, from, row, element, 32);
    } else if (element >= 16) {
        copy_short_runs(to, from, row, element, 16);
    } else if (element >= 8) {
        copy_short_runs(to, from, row, element, 8);
    } else if (element >= 4) {
        copy_short_runs(to, from, row, element, 4);
    } else if (element >= 2) {
        copy_short_runs(to, from, row, element, 2);
    } else if (element == 1) {
        copy_short_runs(to, from, row, element, 1);
    }
}

/* The source's rows lie `across`, and the target's lie `down`. */
typedef struct plane {
    ffs_axis down, across;
    size_t element;
} plane;

/* A tile touches so few cache lines that they fit even where rows are a power of two apart. */
static FFS_INLINE void copy_tile(char *restrict to, const char *from, plane p, size_t top,
                                 size_t left)
{
    size_t height = CM_MIN(p.down.count - top, TILE_ROWS);
    size_t right = CM_MIN(left + TILE_COLUMNS, p.across.count);
    size_t ahead = CM_MIN(p.down.count - top - 1, TILES_AHEAD * TILE_ROWS);

    for (size_t column = left; column < right; column++) {
        char *target = to + column * p.across.to + top * p.down.to;
        const char *source = from + column * p.across.from + top * p.down.from;

        __builtin_prefetch(target + ahead * p.down.to, 1);
#pragma GCC unroll 8
        for (size_t row = 0; row < height; row++)
            memcpy(target + row * p.down.to, source + row * p.down.from, p.element);
    }
}

static FFS_INLINE void copy_each_tile(char *restrict to, const char *from, plane p)
{
    for (size_t left = 0; left < p.across.count; left += TILE_COLUMNS)
        for (size_t top = 0; top < p.down.count; top += TILE_ROWS)
            copy_tile(to, from, p, top, left);
}

/* Without strides, the pitches along both sorts of row are the same constant as the size. */
static FFS_INLINE void copy_tiles(char *restrict to, const char *from, plane p, size_t element)
{
    ffs_axis down = {p.down.count, element, p.down.from};
    ffs_axis across = {p.across.count, p.across.to, element};

    if (p.down.to == element && p.across.from == element)
        copy_each_tile(to, from, (plane){down, across, element});
    else
        copy_each_tile(to, from, (plane){p.down, p.across, element});
}

/* Where the size is a constant, moving an element is one instruction and not a call. */
static void copy_plane(char *to, const char *from, plane p)
{
    if (p.element == 1)
        copy_tiles(to, from, p, 1);
    else if (p.element == 2)
        copy_tiles(to, from, p, 2);
    else if (p.element == 4)
        copy_tiles(to, from, p, 4);
    else if (p.element == 8)
        copy_tiles(to, from, p, 8);
    else if (p.element == 16)
        copy_tiles(to, from, p, 16);
    else
        copy_tiles(to, from, p, p.element);
}

static void copy_loops(char *to, const char *from, const ffs_axis *axes, size_t depth, size_t run,
                       bool tiled)
{
    ffs_axis outer = axes[depth - 1];

    if (depth == 1) {
        ffs_row_copy(to, from, outer, run);
    } else if (depth == 2 && tiled) {
        copy_plane(to, from, (plane){axes[0], outer, run});
    } else {
        for (size_t i = 0; i < outer.count; i++)
            copy_loops(to + i * outer.to, from + i * outer.from, axes, depth - 1, run, tiled);
    }
}

/* Whether each turn of `outer` begins, in both arrays, where one more of `inner` would. */
static bool continues(ffs_axis inner, ffs_axis outer)
{
    return inner.count * inner.to == outer.to && inner.count * inner.from == outer.from;
}

static void merge_axes(ffs_grid *grid)
{
    size_t kept = CM_MIN(grid->ndims, 1);

    for (size_t d = 1; d < grid->ndims; d++) {
        if (continues(grid->axes[kept - 1], grid->axes[d]))
            grid->axes[kept - 1].count *= grid->axes[d].count;
        else
            grid->axes[kept++] = grid->axes[d];
    }
    grid->ndims = kept;
}

/* Makes the source's innermost axis the second, unless it is the first. */
static bool pair_for_tiles(ffs_axis *axes, size_t depth)
{
    size_t nearest = 0;

    for (size_t d = 1; d < depth; d++)
        nearest = axes[d].from < axes[nearest].from ? d : nearest;
    if (nearest == 0)
        return false;

    ffs_axis across = axes[nearest];

    memmove(axes + 2, axes + 1, (nearest - 1) * sizeof *axes);
    axes[1] = across;
    return true;
}

bool ffs_grid_is_run(const ffs_grid *grid, size_t element)
{
    for (size_t d = 0; d < grid->ndims; element *= grid->axes[d++].count) {
        if (grid->axes[d].to != element || grid->axes[d].from != element)
            return false;
    }
    return true;
}

void ffs_grid_copy(void *to, const void *from, ffs_grid *grid, size_t element)
{
    merge_axes(grid);

    size_t depth = grid->ndims, run = element;
    ffs_axis *axes = grid->axes;

    if (depth > 0 && axes->to == run && axes->from == run) {
        run *= axes++->count;
        depth--;
    }
    if (depth == 0)
        cm_copy_in(to, from, run);
    else
        copy_loops(to, from, axes, depth, run, run < CACHE_LINE && pair_for_tiles(axes, depth));
}

static cairn_status visit_loops(char *to, const char *from, const ffs_axis *axes, size_t depth,
                                ffs_row_visitor *visit, void *arg)
{
    ffs_axis outer = axes[depth - 1];

    if (depth == 1)
        return visit(arg, to, from, outer);
    for (size_t i = 0; i < outer.count; i++)
        CM_TRY(visit_loops(to + i * outer.to, from + i * outer.from, axes, depth - 1, visit, arg));
    return CAIRN_OK;
}

cairn_status ffs_grid_visit(void *to, const void *from, ffs_grid *grid, ffs_row_visitor *visit,
                            void *arg)
{
    merge_axes(grid);
    if (grid->ndims == 0)
        return visit(arg, to, from, (ffs_axis){.count = 1});
    return visit_loops(to, from, grid->axes, grid->ndims, visit, arg);
}

static FFS_INLINE void copy_listed(char *to, const size_t *to_indexes, const char *from,
                                   const size_t *from_indexes, ffs_axis row, size_t element)
{
    for (size_t i = 0; i < row.count; i++)
        memcpy(to + (to_indexes ? to_indexes[i] : i) * row.to,
               from + (from_indexes ? from_indexes[i] : i) * row.from, element);
}

void ffs_scattered_copy(char *to, const size_t *to_indexes, const char *from,
                        const size_t *from_indexes, ffs_axis row, size_t element)
{
    if (element == 4)
        copy_listed(to, to_indexes, from, from_indexes, row, 4);
    else if (element == 8)
        copy_listed(to, to_indexes, from, from_indexes, row, 8);
    else
        copy_listed(to, to_indexes, from, from_indexes, row, element);
}

void ffs_box_copy(void *to, ffs_box to_box, const void *from, ffs_box from_box, ffs_box part,
                  size_t element)
{
    ffs_axis next = {0, element, element};
    size_t to_offset = 0, from_offset = 0;
    ffs_grid grid;

    grid.ndims = 0;
    for (size_t d = part.ndims; d-- > 0;) {
        next.count = part.count[d];
        if (next.count == 0)
            return;
        to_offset += (part.start[d] - to_box.start[d]) * next.to;
        from_offset += (part.start[d] - from_box.start[d]) * next.from;
        ffs_grid_add(&grid, next);
        next.to *= to_box.count[d];
        next.from *= from_box.count[d];
    }
    ffs_grid_copy((char *)to + to_offset, (const char *)from + from_offset, &grid, element);
}
