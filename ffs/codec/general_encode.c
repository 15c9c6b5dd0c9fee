/* One walk both measures and writes: without `out`, it only gives each piece its place. Nothing is
 * read back from `out`, since it may be shared with the receiver. */
#include "cm/base/copy.h"
#include "ffs/codec/general.h"
#include "ffs/codec/workspace.h"
#include "ffs/type/targets.h"

/* An array travels once for each field that leads to it. Where a type can lead to itself, that may
 * never end, so the repeats are limited to so many bytes, and so many times the graph's own. */
enum {
    FREE_REPEATS = 1 << 20,
    REPEATS_PER_BYTE = 16,
};

typedef struct encoder {
    const cairn_type *type;
    const char *record;
    ffs_extent extent; /* as far as the walk has come */
    char *out;
    ffs_survey *survey; /* NULL unless it is a graph */
    size_t repeated;
    ffs_walk walk;
} encoder;

/* Gives the next piece its place, and writes the zeros around it. */
static cairn_status place(encoder *e, size_t bytes, size_t wide, size_t *position)
{
    size_t gap = e->extent.size & wide;

    if (bytes > FFS_MAX_SIZE || e->extent.size + gap + ffs_padded(bytes) > FFS_MAX_SIZE)
        return cm_fail(CAIRN_INVALID, "its arrays add up to more than memory can hold");
    *position = e->extent.size + gap;
    e->extent.size = *position + ffs_padded(bytes);
    if (e->out) {
        memset(e->out + *position - gap, 0, gap);
        memset(e->out + e->extent.size - FFS_WORD, 0, FFS_WORD);
    }
    return CAIRN_OK;
}

static void put_bytes(const encoder *e, size_t position, const void *data, size_t bytes)
{
    if (e->out)
        cm_copy_out(e->out + position, data, bytes);
}

static void put_mark(const encoder *e, size_t position, uintptr_t mark)
{
    put_bytes(e, position, &mark, sizeof mark);
}

static cairn_status put_piece(encoder *e, const void *data, size_t bytes, size_t wide,
                              size_t *position)
{
    CM_TRY(place(e, bytes, wide, position));
    put_bytes(e, *position, data, bytes);
    return CAIRN_OK;
}

static cairn_status put_string(encoder *e, const ffs_row *site)
{
    const char *text = ffs_pointer_at(site->at);
    size_t bytes = text ? strlen(text) + 1 : 0, position;

    put_mark(e, site->position, bytes);
    return text ? put_piece(e, text, bytes, 0, &position) : CAIRN_OK;
}

static void put_pointer(const encoder *e, const ffs_row *site)
{
    const char *target = ffs_pointer_at(site->at);
    const ffs_region *region =
        target ? ffs_survey_find(e->survey, target, site->cell->inner, 0) : NULL;
    const ffs_region *home = region ? &e->survey->regions.at[region->home] : NULL;

    put_mark(e, site->position, home ? home->position + (size_t)(target - home->start) + 1 : 0);
}

static cairn_status refuse_loop(const ffs_cell *cell)
{
    return cm_fail(CAIRN_INVALID,
                   "array '%s' holds itself, or is shared too many times; only pointers of the "
                   "shape \"*\" or \"[n]*\" may form cycles",
                   cell->name);
}

/* Pointers lead into the first copy of an array. */
static cairn_status count_copy(encoder *e, ffs_region *region, const ffs_row *cells)
{
    if (!region->position)
        region->position = cells->position;
    else if (cells->cell->type && cells->cell->type->cyclic)
        e->repeated += cells->count * cells->cell->size;
    if (e->repeated > FREE_REPEATS && e->repeated / REPEATS_PER_BYTE > e->survey->bytes)
        return refuse_loop(cells->cell);
    return CAIRN_OK;
}

static cairn_status put_array(encoder *e, const ffs_row *site)
{
    ffs_row cells;

    CM_TRY(ffs_follow_array(site, &cells));
    put_mark(e, site->position, FFS_ARRAY_FOLLOWS);
    if (cells.count == 0)
        return CAIRN_OK;

    const ffs_cell *cell = cells.cell;
    size_t bytes = cells.count * cell->size;
    ffs_region *region = e->survey ? ffs_survey_find(e->survey, cells.at, cell, cells.count) : NULL;

    if (cell->inert && !(region && region->has_guests) &&
        ffs_detaches(&e->extent, e->extent.detached_count, cell->form == FFS_NUMBER, bytes)) {
        e->extent.detached[e->extent.detached_count++] = (ffs_span){cells.at, bytes};
        put_mark(e, site->position, FFS_ARRAY_DETACHED);
        return CAIRN_OK;
    }
    CM_TRY(put_piece(e, cells.at, bytes, ffs_wide(cell->size), &cells.position));
    if (region && !e->out)
        CM_TRY(count_copy(e, region, &cells));
    if (!ffs_cell_is_flat(cell))
        ffs_walk_enter(&e->walk, cells);
    return CAIRN_OK;
}

/* Copies the record or a node to its place, and adds the pieces that it owns. */
static cairn_status put_value(encoder *e, const ffs_cell *cell, const char *at, size_t position)
{
    ffs_row site;

    put_bytes(e, position, at, cell->size);
    ffs_walk_enter(&e->walk, (ffs_row){cell, (char *)at, 1, .position = position});
    while (ffs_walk_next(&e->walk, &site)) {
        if (site.cell->form == FFS_STRING)
            CM_TRY(put_string(e, &site));
        else if (site.cell->form == FFS_ARRAY)
            CM_TRY(put_array(e, &site));
        else if (site.cell->form == FFS_POINTER && e->out && e->survey)
            put_pointer(e, &site);
    }
    return CAIRN_OK;
}

static cairn_status place_pools(encoder *e)
{
    ffs_region *regions = e->survey->regions.at;
    size_t table, position;

    CM_TRY(place(e, e->type->target_count * sizeof(uintptr_t), 0, &table));
    for (size_t i = 0; i < e->type->target_count; i++) {
        const ffs_pool *pool = &e->survey->pools.at[i];
        size_t size = e->type->targets[i].cell->size;

        put_mark(e, table + i * sizeof(uintptr_t), pool->count);
        if (pool->count == 0)
            continue;
        CM_TRY(place(e, ffs_times(pool->count, size), ffs_wide(size), &position));
        for (size_t n = pool->first; n && !e->out; n = regions[n].next_node, position += size)
            regions[n].position = position;
    }
    return CAIRN_OK;
}

static cairn_status put_all(encoder *e)
{
    ffs_cell root = ffs_record_cell(e->type);
    size_t pools = e->survey ? e->type->target_count : 0, position;

    CM_TRY(place(e, root.size, 0, &position));
    if (pools)
        CM_TRY(place_pools(e));
    CM_TRY(put_value(e, &root, e->record, position));
    for (size_t i = 0; i < pools; i++) {
        const ffs_region *regions = e->survey->regions.at;
        const ffs_cell *cell = e->type->targets[i].cell;

        if (!e->out && cell->form == FFS_RECORD && !cell->type->owns)
            continue;
        for (size_t n = e->survey->pools.at[i].first; n; n = regions[n].next_node)
            CM_TRY(put_value(e, regions[n].cell, regions[n].start, regions[n].position));
    }
    return CAIRN_OK;
}

static cairn_status run(encoder *e, char *out)
{
    e->out = out;
    e->extent.size = e->extent.detached_count = e->repeated = 0;
    ffs_walk_start(&e->walk);
    return ffs_walk_end(&e->walk, put_all(e));
}

static cairn_status measure(encoder *e)
{
    static _Atomic uint64_t tickets;
    ffs_survey *survey = e->survey;

    if (!survey)
        return run(e, NULL);
    CM_TRY(ffs_survey_graph(survey, e->type, e->record));
    CM_TRY(run(e, NULL));

    /* An array gets no place if its only owner lies within it. */
    for (size_t i = 1; i < survey->regions.count; i++) {
        if (survey->regions.at[i].has_guests && !survey->regions.at[i].position)
            return refuse_loop(survey->regions.at[i].cell);
    }
    e->extent.ticket = survey->ticket = ++tickets;
    return CAIRN_OK;
}

static cairn_status prepare(encoder *e, const cairn_type *type, const void *record,
                            const ffs_extent *extent, ffs_workspace **workspace)
{
    e->type = type;
    e->record = record;
    e->extent.detach_from = extent->detach_from;
    e->extent.detach_records = extent->detach_records;
    e->extent.ticket = 0;
    *workspace = NULL;
    if (type->graph)
        CM_TRY(ffs_workspace_get(workspace));
    e->survey = *workspace ? &(*workspace)->survey : NULL;
    return CAIRN_OK;
}

cairn_status ffs_general_measure(const cairn_type *type, const void *record, ffs_extent *extent)
{
    ffs_workspace *workspace;
    encoder e;

    CM_TRY(prepare(&e, type, record, extent, &workspace));
    CM_TRY(measure(&e));
    extent->size = e.extent.size;
    extent->ticket = e.extent.ticket;
    extent->detached_count = e.extent.detached_count;
    memcpy(extent->detached, e.extent.detached, e.extent.detached_count * sizeof(ffs_span));
    return CAIRN_OK;
}

cairn_status ffs_general_encode(const cairn_type *type, const void *record,
                                const ffs_extent *extent, void *out)
{
    ffs_workspace *workspace;
    encoder e;
    cairn_status status = prepare(&e, type, record, extent, &workspace);

    /* The survey is made again if this thread has gone on to another graph. */
    if (status == CAIRN_OK && workspace && workspace->survey.ticket != extent->ticket) {
        status = measure(&e);
        if (status == CAIRN_OK && e.extent.size != extent->size)
            status = cm_fail(CAIRN_INVALID, "a record of type '%s' changed while it was encoded",
                             type->name);
    }
    if (status == CAIRN_OK)
        status = run(&e, out);
    if (workspace)
        ffs_workspace_trim(workspace);
    if (status != CAIRN_OK)
        memset(out, 0xff, extent->size);
    return status;
}
