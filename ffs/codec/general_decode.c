/* Pieces are taken one after another, so they cannot overlap, and each is walked once. Only then
 * are pointers to single values resolved, each to a place where a piece has a value of its type. */
#include "ffs/codec/general.h"
#include "ffs/codec/workspace.h"
#include "ffs/number.h"
#include "ffs/type/targets.h"

typedef struct decoder {
    const cairn_type *type;
    ffs_cell root;
    char *base, *at, *end;
    const ffs_span *detached;
    size_t detached_count, detached_left;
    ffs_workspace *tables; /* NULL unless the type has targets */
    ffs_walk walk;
} decoder;

static cairn_status refuse(const decoder *d, const ffs_cell *cell, const char *problem)
{
    return ffs_malformed(d->type, "field '%s' %s", cell->name, problem);
}

static uint64_t mark_at(const decoder *d, const char *at)
{
    return ffs_load_bits(at, d->type->machine.word, d->type->machine.swapped);
}

/* `target` is NULL or lies in the encoding. */
static void point(const decoder *d, char *at, const char *target)
{
    if (d->type->foreign)
        ffs_store_bits(at, d->type->machine.word,
                       target ? (uint64_t)(target - d->base) + FFS_FIRST_OFFSET : 0);
    else
        ffs_put_pointer(at, target);
}

/* NULL if it runs past the end. */
static char *take_bytes(decoder *d, uint64_t bytes, size_t wide)
{
    size_t gap = (uintptr_t)d->at & wide, left = (size_t)(d->end - d->at);

    if (gap > left || bytes > left - gap)
        return NULL;

    char *piece = d->at + gap;

    d->at = piece + ffs_padded((size_t)bytes);
    return piece;
}

static cairn_status take_cells(decoder *d, const ffs_cell *cell, size_t count, char **first)
{
    *first = take_bytes(d, ffs_times(count, cell->size), ffs_wide(cell->size));
    if (!*first)
        return refuse(d, cell, "runs past the end");
    return d->tables ? CM_PUSH(&d->tables->pieces, (ffs_piece){*first, cell, count}) : CAIRN_OK;
}

static cairn_status take_string(decoder *d, const ffs_row *site)
{
    uint64_t bytes = mark_at(d, site->at);
    const char *text = bytes ? take_bytes(d, bytes, 0) : NULL;

    if (bytes && !text)
        return refuse(d, site->cell, "has a string that runs past the end");
    if (text && text[bytes - 1] != '\0')
        return refuse(d, site->cell, "has a string with no NUL");
    point(d, site->at, text);
    return CAIRN_OK;
}

static cairn_status take_detached(decoder *d, const ffs_row *site, size_t count)
{
    const ffs_cell *cell = site->cell->inner;
    const char *problem = ffs_detached_problem(d->detached, d->detached_left, count * cell->size);

    if (mark_at(d, site->at) != FFS_ARRAY_DETACHED || !cell->inert || count == 0)
        return refuse(d, cell, "has a wrong mark in place of its pointer");
    if (problem)
        return refuse(d, cell, problem);
    d->detached_left--;
    if (d->type->foreign)
        ffs_store_bits(site->at, d->type->machine.word, d->detached_count - d->detached_left);
    else
        ffs_put_pointer(site->at, d->detached->data);
    d->detached++;
    return CAIRN_OK;
}

static cairn_status take_array(decoder *d, const ffs_row *site)
{
    ffs_row cells = {site->cell->inner, .owner = site->owner};

    cells.count = ffs_array_count(site, d->type->machine.swapped);
    if (cells.count == SIZE_MAX)
        return refuse(d, site->cell, "has a length that is negative or too large");
    if (mark_at(d, site->at) != FFS_ARRAY_FOLLOWS)
        return take_detached(d, site, cells.count);
    if (cells.count)
        CM_TRY(take_cells(d, cells.cell, cells.count, &cells.at));
    point(d, site->at, cells.at);
    ffs_walk_enter(&d->walk, cells);
    return CAIRN_OK;
}

static cairn_status take_owned(decoder *d, ffs_piece piece)
{
    ffs_row site;

    ffs_walk_enter(&d->walk, (ffs_row){piece.cell, piece.start, .count = piece.count});
    while (ffs_walk_next(&d->walk, &site)) {
        if (site.cell->form == FFS_STRING)
            CM_TRY(take_string(d, &site));
        else if (site.cell->form == FFS_ARRAY)
            CM_TRY(take_array(d, &site));
        else if (site.cell->form == FFS_BOOL)
            ffs_tidy_bools(site.at, site.count);
        else if (mark_at(d, site.at) && d->tables)
            CM_TRY(CM_PUSH(&d->tables->pointers, (ffs_piece){site.at, site.cell->inner, 1}));
    }
    return d->walk.out_of_memory ? CAIRN_NO_MEMORY : CAIRN_OK;
}

/* The piece that starts at `offset` or last before it. The record is the first. */
static const ffs_piece *piece_at(const decoder *d, size_t offset)
{
    size_t low = 1, high = d->tables->pieces.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if ((size_t)(d->tables->pieces.at[middle].start - d->base) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &d->tables->pieces.at[low - 1];
}

static cairn_status resolve(const decoder *d, const ffs_piece *pointer)
{
    uint64_t offset = mark_at(d, pointer->start) - 1;

    if (offset >= (size_t)(d->end - d->base))
        return refuse(d, pointer->cell, "points outside the record");

    const ffs_piece *piece = piece_at(d, (size_t)offset);
    size_t within = (size_t)(d->base + offset - piece->start);

    if (within >= piece->count * piece->cell->size ||
        !ffs_cell_holds(piece->cell, within, pointer->cell))
        return refuse(d, pointer->cell, "points to something that is not of its type");
    point(d, pointer->start, d->base + offset);
    return CAIRN_OK;
}

static cairn_status take_graph(decoder *d, ffs_piece record)
{
    ffs_workspace *tables = d->tables;
    size_t word = d->type->machine.word;
    const char *counts = take_bytes(d, d->type->target_count * word, 0);
    char *pool;

    if (!counts)
        return ffs_malformed(d->type, "its table of %zu pools is missing", d->type->target_count);
    tables->pieces.count = tables->pointers.count = 0;
    CM_TRY(CM_PUSH(&tables->pieces, record));
    for (size_t i = 0; i < d->type->target_count; i++) {
        uint64_t count = mark_at(d, counts + i * word);

        if (count)
            CM_TRY(take_cells(d, d->type->targets[i].cell, (size_t)CM_MIN(count, SIZE_MAX), &pool));
    }
    for (size_t i = 0, owners = tables->pieces.count; i < owners; i++)
        CM_TRY(take_owned(d, tables->pieces.at[i]));
    for (size_t i = 0; i < tables->pointers.count; i++)
        CM_TRY(resolve(d, &tables->pointers.at[i]));
    return CAIRN_OK;
}

static cairn_status take_all(decoder *d)
{
    ffs_piece record = {d->base, &d->root, 1};

    d->at = d->type->flat ? d->end : d->base + ffs_padded(d->type->size);
    CM_TRY(d->tables ? take_graph(d, record) : take_owned(d, record));
    return ffs_check_leftovers(d->type, (size_t)(d->end - d->at), d->detached_left);
}

cairn_status ffs_general_decode(const cairn_type *type, void *encoded, size_t size,
                                const ffs_span *detached, size_t detached_count)
{
    decoder d;

    CM_TRY(ffs_check_encoding(type, encoded, size, type->flat));
    if (detached_count > FFS_MAX_DETACHED ||
        (type->machine.word == 4 && size > UINT32_MAX - FFS_FIRST_OFFSET))
        return ffs_malformed(type, "no sender gives %zu bytes and %zu detached arrays", size,
                             detached_count);
    d.type = type;
    d.root = ffs_record_cell(type);
    d.base = encoded;
    d.end = d.base + size;
    d.detached = detached;
    d.detached_count = detached_count;
    d.detached_left = detached_count;
    d.tables = NULL;
    if (type->target_count)
        CM_TRY(ffs_workspace_get(&d.tables));
    ffs_walk_start(&d.walk);

    cairn_status status = ffs_walk_end(&d.walk, take_all(&d));

    if (d.tables)
        ffs_workspace_trim(d.tables);
    return status;
}
