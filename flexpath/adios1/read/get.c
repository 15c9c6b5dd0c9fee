/* Reading one selection of a variable at one time. */
#include "flexpath/adios1/read/file.h"

#include <stdio.h>

/* The block or the global array that a selection lies in. */
typedef struct region {
    a1_source source;
    cairn_selection selection; /* of all of it */
    const size_t *shape;
    size_t elements;
} region;

size_t a1_element_size(const a1_entry *entry)
{
    return entry->head.kind == CAIRN_STRING ? 1 : cairn_kind_size(entry->head.kind);
}

static const ADIOS_SELECTION *outermost(const ADIOS_SELECTION *selection)
{
    return selection->type == ADIOS_SELECTION_POINTS ? selection->u.points.container_selection
                                                     : selection;
}

/* As in ADIOS, what has no global shape is its first block, unless another is named. */
static int find_region(a1_file *file, const a1_entry *entry, const a1_span *span,
                       const ADIOS_SELECTION *selection, region *found)
{
    const ADIOS_SELECTION *outer = outermost(selection);
    bool names_block = outer && outer->type == ADIOS_SELECTION_WRITEBLOCK;
    int index = names_block ? outer->u.block.index : 0;
    const a1_part *part = &entry->parts[span->first];
    a1_source *source = &found->source;
    cairn_block block;

    if (names_block && (index < 0 || index >= span->blocks))
        return a1_fail(err_out_of_bound, "\"%s\" has %d blocks in step %d, so no block %d",
                       entry->name, span->blocks, span->time, index);
    for (; names_block && index >= part->blocks; part++)
        index -= part->blocks;
    A1_READ_TRY(a1_visit(file, entry, part, source));
    if (!names_block)
        source->blocks = source->variable;

    const cairn_variable *blocks = &source->blocks;

    found->selection = (cairn_selection){.kind = blocks->kind, .ndims = blocks->ndims};
    found->shape = blocks->shape;
    if (!names_block && blocks->form == CAIRN_GLOBAL_ARRAY && blocks->ndims > 0)
        return 0;
    A1_READ_TRY(a1_block(file, source, (size_t)index, &block));
    found->selection.in_block = true;
    found->selection.block = (size_t)index;
    found->shape = block.count;
    found->elements = block.elements;
    return 0;
}

static int check_box(const a1_entry *entry, const a1_span *span, const region *within,
                     const ADIOS_SELECTION_BOUNDINGBOX_STRUCT *box)
{
    if (box->ndim != entry->head.ndim)
        return a1_fail(err_invalid_selection, "\"%s\" has %d dimensions, but its selection has %d",
                       entry->name, entry->head.ndim, box->ndim);
    for (int i = 0; i < box->ndim; i++) {
        if (box->start[i] > within->shape[i] || box->count[i] > within->shape[i] - box->start[i])
            return a1_fail(err_out_of_bound,
                           "\"%s\" has %zu elements in dimension %d in step %d, so not %zu from "
                           "index %zu",
                           entry->name, within->shape[i], i, span->time, box->count[i],
                           box->start[i]);
    }
    return 0;
}

/* Finds the region, and checks that the selection is in it. */
static int prepare(a1_file *file, const a1_entry *entry, const a1_span *span,
                   const ADIOS_SELECTION *selection, region *within)
{
    const ADIOS_SELECTION *outer = outermost(selection);
    const ADIOS_SELECTION_WRITEBLOCK_STRUCT *run = &selection->u.block;

    *within = (region){0};
    A1_READ_TRY(find_region(file, entry, span, selection, within));
    if (entry->head.ndim == 0)
        return 0;
    if (outer && outer->type == ADIOS_SELECTION_BOUNDINGBOX)
        return check_box(entry, span, within, &outer->u.bb);
    if (selection->type == ADIOS_SELECTION_WRITEBLOCK && run->is_sub_pg_selection &&
        (run->element_offset > within->elements ||
         run->nelements > within->elements - run->element_offset))
        return a1_fail(err_out_of_bound,
                       "block %d of \"%s\" has %zu elements in step %d, so not %zu from %zu",
                       run->index, entry->name, within->elements, span->time, run->nelements,
                       run->element_offset);
    return 0;
}

int a1_size_of(a1_file *file, const a1_entry *entry, const a1_span *span,
               const ADIOS_SELECTION *selection, size_t *size)
{
    region within;

    A1_READ_TRY(prepare(file, entry, span, selection, &within));

    size_t elements = within.elements;

    if (selection->type == ADIOS_SELECTION_POINTS)
        elements = selection->u.points.npoints;
    else if (entry->head.ndim > 0 && selection->type == ADIOS_SELECTION_BOUNDINGBOX)
        elements = a1_volume((size_t)selection->u.bb.ndim, selection->u.bb.count);
    else if (entry->head.ndim > 0 && selection->u.block.is_sub_pg_selection)
        elements = selection->u.block.nelements;
    if (__builtin_mul_overflow(elements, a1_element_size(entry), size))
        return a1_fail(err_out_of_bound, "a selection of \"%s\" is larger than memory",
                       entry->name);
    return 0;
}

static int get(a1_file *file, const a1_source *source, const cairn_selection *selection, void *data)
{
    cairn_status status = cairn_get_selection(file->in, source->blocks.name, selection, data);

    return status == CAIRN_OK ? 0 : a1_fail_reading(file, status);
}

/* A selection of a global array that is put together block by block. */
typedef struct mosaic {
    const cairn_selection *wanted;
    char *data;
    size_t covered; /* elements, counted once for each block that has them */
} mosaic;

static bool intersect(size_t ndim, const size_t *start, const size_t *count,
                      const cairn_block *block, a1_box *in_block, size_t *in_box)
{
    for (size_t i = 0; i < ndim; i++) {
        size_t low = MAX(start[i], block->start[i]);
        size_t high = MIN(start[i] + (count ? count[i] : 1), block->start[i] + block->count[i]);

        if (low >= high)
            return false;
        in_block->start[i] = low - block->start[i];
        in_block->count[i] = high - low;
        in_box[i] = low - start[i];
    }
    return true;
}

/* A point is a box of one element. */
static int add_block(a1_file *file, const a1_source *source, size_t index, const cairn_block *block,
                     void *arg)
{
    mosaic *whole = arg;
    const cairn_selection *wanted = whole->wanted;
    size_t ndim = wanted->ndims, in_box[CAIRN_MAX_DIMS];
    a1_box shared;
    cairn_selection piece = {wanted->kind,          .ndims = ndim,    .start = shared.start,
                             .count = shared.count, .in_block = true, .block = index};

    if (!wanted->points)
        piece.memory = (cairn_memory){wanted->count, .start = in_box};
    for (size_t i = 0; i < (wanted->points ? wanted->point_count : 1); i++) {
        const size_t *start = wanted->points ? wanted->points + i * ndim : wanted->start;

        if (!intersect(ndim, start, wanted->count, block, &shared, in_box))
            continue;
        A1_READ_TRY(get(file, source, &piece, whole->data + i * cairn_kind_size(wanted->kind)));
        whole->covered += a1_volume(ndim, shared.count);
    }
    return 0;
}

/* A channel's get takes one step, and gives nothing if there is a hole. ADIOS gives what there is.
 */
static int get_elements(a1_file *file, const a1_entry *entry, const a1_span *span,
                        const region *within, void *data)
{
    const cairn_selection *wanted = &within->selection;
    mosaic whole = {wanted, .data = data};
    char hole[512];

    hole[0] = '\0';
    if (wanted->in_block)
        return get(file, &within->source, wanted, data);
    if (span->count == 1) {
        cairn_status status = cairn_get_selection(file->in, entry->name, wanted, data);

        if (status != CAIRN_NOT_FOUND)
            return status == CAIRN_OK ? 0 : a1_fail_reading(file, status);
        snprintf(hole, sizeof hole, ": %s", cairn_last_error());
    }
    A1_READ_TRY(a1_each_block(file, entry, span, add_block, &whole));
    if (!hole[0] && whole.covered >= (wanted->points ? wanted->point_count
                                                     : a1_volume(wanted->ndims, wanted->count)))
        return 0;
    return a1_fail(err_out_of_bound,
                   "some of what was selected of \"%s\" in step %d was never written, so that part "
                   "of the buffer is as it was%s",
                   entry->name, span->time, hole);
}

static int get_points(a1_file *file, const a1_entry *entry, const a1_span *span, region *within,
                      const ADIOS_SELECTION_POINTS_STRUCT *points, void *data)
{
    const ADIOS_SELECTION *container = points->container_selection;
    bool in_box = container && container->type == ADIOS_SELECTION_BOUNDINGBOX;
    size_t ndim = within->selection.ndims;

    if (points->npoints == 0)
        return 0;

    size_t *indexes = reallocarray(NULL, points->npoints, ndim * sizeof *indexes);
    int code = indexes ? a1_place_points(points, ndim, in_box ? container->u.bb.start : NULL,
                                         in_box ? container->u.bb.count : within->shape, indexes)
                       : a1_fail_memory();

    within->selection.points = indexes;
    within->selection.point_count = points->npoints;
    if (!code)
        code = get_elements(file, entry, span, within, data);
    free(indexes);
    return code;
}

/* Consecutive elements of a block are a few boxes. */
static int get_run(a1_file *file, const region *within, size_t offset, size_t count, char *data)
{
    cairn_selection piece = within->selection;
    a1_box slab;

    piece.start = slab.start;
    piece.count = slab.count;
    for (size_t done = 0; done < count;) {
        size_t taken = a1_slab(piece.ndims, within->shape, offset + done, count - done, &slab);

        A1_READ_TRY(get(file, &within->source, &piece, data + done * cairn_kind_size(piece.kind)));
        done += taken;
    }
    return 0;
}

int a1_get(a1_file *file, const a1_entry *entry, const a1_span *span,
           const ADIOS_SELECTION *selection, void *data)
{
    const ADIOS_SELECTION_WRITEBLOCK_STRUCT *block = &selection->u.block;
    region within;

    A1_READ_TRY(prepare(file, entry, span, selection, &within));
    if (within.source.blocks.value) {
        memcpy(data, within.source.blocks.value, within.elements * a1_element_size(entry));
        return 0;
    }
    if (entry->head.ndim == 0)
        return get(file, &within.source, &within.selection, data);
    if (selection->type == ADIOS_SELECTION_POINTS)
        return get_points(file, entry, span, &within, &selection->u.points, data);
    if (selection->type == ADIOS_SELECTION_BOUNDINGBOX) {
        within.selection.start = selection->u.bb.start;
        within.selection.count = selection->u.bb.count;
    } else if (block->is_sub_pg_selection) {
        return get_run(file, &within, block->element_offset, block->nelements, data);
    }
    return get_elements(file, entry, span, &within, data);
}
