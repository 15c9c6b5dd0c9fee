/* Reads a dataset that is in a subscriber's step. A channel's own gets serve, unless part of the
 * selection was never written, or several ranks wrote one place; then the blocks are pulled. */
#include "flexpath/hdf5/step.h"

#include "ffs/box_tree.h"

#include <string.h>

enum {
    POINTS_AT_ONCE = 1 << 16,
    BOX_FROM = 512, /* fewer elements go with others, as points */
};

/* What the step says of a dataset. Its pointers last as long as the step. */
struct vol_layout {
    cairn_variable variable; /* without blocks, if nothing was written */
    const cairn_type *type;
    size_t element; /* the bytes in one of HDF5's */
    int ranks;
    cairn_block *blocks;
    ffs_box_tree tree;
    bool contested;    /* blocks of different ranks overlap */
    vol_stamp *stamps; /* each block's, from when one of its rank's was needed */
};

void vol_layout_free(vol_layout *layout)
{
    if (!layout)
        return;
    ffs_box_tree_free(&layout->tree);
    free(layout->blocks);
    free(layout->stamps);
    free(layout);
}

/* A tree needs a dimension. */
static ffs_box searchable(ffs_box box)
{
    static const size_t one = 1;

    return box.ndims ? box : (ffs_box){1, ffs_origin, &one};
}

static cairn_status index_blocks(cairn_subscriber *in, const vol_dataset *dataset)
{
    vol_layout *layout = dataset->layout;
    size_t count = layout->variable.block_count;

    if (layout->tree.count)
        return CAIRN_OK;
    if (!layout->blocks && !(layout->blocks = calloc(count, sizeof *layout->blocks)))
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        VOL_CAIRN(cairn_inquire_block(in, dataset->variable, i, &layout->blocks[i]));

    ffs_box *boxes = calloc(count, sizeof *boxes);

    if (!boxes)
        return cm_fail_memory();
    for (size_t i = 0; i < count; i++)
        boxes[i] = searchable(
            (ffs_box){dataset->blocks.ndims, layout->blocks[i].start, layout->blocks[i].count});
    return ffs_box_tree_build(&layout->tree, boxes, count);
}

static cairn_status find_contest(vol_layout *layout)
{
    const ffs_box *boxes = layout->tree.boxes;
    cairn_status status = CAIRN_OK;
    ffs_indexes near = {0};
    ffs_box_space space;
    ffs_box both;

    for (size_t i = 0; i < layout->tree.count && !layout->contested && !status; i++) {
        near.count = 0;
        status = ffs_box_tree_search(&layout->tree, boxes[i], &near);
        for (size_t k = 0; k < near.count; k++)
            layout->contested |= layout->blocks[near.at[k]].rank != layout->blocks[i].rank &&
                                 ffs_box_intersect(boxes[i], boxes[near.at[k]], &space, &both);
    }
    free(near.at);
    return status;
}

static cairn_status inquire(cairn_subscriber *in, const vol_dataset *dataset)
{
    vol_layout *layout = dataset->layout;
    cairn_variable *variable = &layout->variable;
    size_t ndims = dataset->blocks.ndims;
    cairn_step_info step;
    cairn_status status = cairn_inquire(in, dataset->variable, variable);

    if (status != CAIRN_NOT_FOUND)
        VOL_CAIRN(status);
    VOL_CAIRN(cairn_inquire_step(in, &step));
    /* A late subscriber is also given what earlier files had under this name. */
    if (status != CAIRN_OK || variable->step != step.number || variable->block_count == 0) {
        variable->block_count = 0;
        return CAIRN_OK;
    }
    if (variable->form != CAIRN_GLOBAL_ARRAY || variable->ndims - ndims > 1)
        return cm_fail(CAIRN_CORRUPT, "\"%s\" is not as its file lists it", dataset->variable);
    if (variable->kind == CAIRN_RECORD)
        VOL_CAIRN(cairn_inquire_type(in, dataset->variable, &layout->type));
    layout->element =
        layout->type ? cairn_type_size(layout->type) : cairn_kind_size(variable->kind);
    layout->element *= variable->ndims > ndims ? variable->shape[ndims] : 1;
    layout->ranks = step.publisher_ranks;
    if (layout->ranks == 1)
        return CAIRN_OK;
    CM_TRY(index_blocks(in, dataset));
    return find_contest(layout);
}

static cairn_status learn_layout(cairn_subscriber *in, vol_dataset *dataset)
{
    if (dataset->layout)
        return CAIRN_OK;
    if (!(dataset->layout = calloc(1, sizeof *dataset->layout)))
        return cm_fail_memory();

    cairn_status status = inquire(in, dataset);

    if (status != CAIRN_OK) {
        vol_layout_free(dataset->layout);
        dataset->layout = NULL;
    }
    return status;
}

static cairn_selection select_box(const vol_layout *layout, ffs_box box, vol_bounds *bounds)
{
    for (size_t d = 0; d < layout->variable.ndims; d++) {
        bounds->start[d] = d < box.ndims ? box.start[d] : 0;
        bounds->count[d] = d < box.ndims ? box.count[d] : layout->variable.shape[d];
    }
    return (cairn_selection){.kind = layout->type ? 0 : layout->variable.kind,
                             .type = layout->type,
                             .ndims = layout->variable.ndims,
                             .start = bounds->start,
                             .count = bounds->count};
}

/* Learns the stamps of all the blocks from the rank that put block `index`. */
static cairn_status learn_stamps(cairn_subscriber *in, const vol_dataset *dataset, size_t index)
{
    vol_layout *layout = dataset->layout;
    size_t count = layout->variable.block_count, rank = (size_t)layout->blocks[index].rank;
    cairn_block block;
    cairn_view *view;

    if (!layout->stamps && !(layout->stamps = calloc(count, sizeof *layout->stamps)))
        return cm_fail_memory();
    if (layout->stamps[index].time)
        return CAIRN_OK;
    VOL_CAIRN(cairn_inquire_block(in, STEP_STAMPS, rank, &block));
    VOL_CAIRN(cairn_view_block(in, STEP_STAMPS, CAIRN_UINT8, rank, &view));
    while (index > 0 && (size_t)layout->blocks[index - 1].rank == rank)
        index--;

    const vol_block_stamp *stamps = cairn_view_data(view);

    for (size_t i = 0; i < block.elements / sizeof *stamps && index < count; i++)
        if (stamps[i].dataset == dataset->index)
            layout->stamps[index++] = stamps[i].stamp;
    cairn_view_release(view);
    return CAIRN_OK;
}

static cairn_status pull_block(cairn_subscriber *in, const vol_dataset *dataset, size_t index,
                               ffs_box wanted, vol_blocks *blocks)
{
    const vol_layout *layout = dataset->layout;
    const cairn_block *from = &layout->blocks[index];
    ffs_box_space space;
    vol_bounds bounds;
    ffs_box part;
    cairn_view *view;
    vol_block *block;

    if (!ffs_box_intersect((ffs_box){wanted.ndims, from->start, from->count}, wanted, &space,
                           &part))
        return CAIRN_OK;
    if (layout->contested)
        CM_TRY(learn_stamps(in, dataset, index));

    cairn_selection selection = select_box(layout, part, &bounds);

    selection.in_block = true;
    selection.block = index;
    for (size_t d = 0; d < part.ndims; d++)
        bounds.start[d] -= from->start[d];
    VOL_CAIRN(cairn_view_selection(in, dataset->variable, &selection, &view));
    if (vol_block_create(blocks, part, cairn_view_data(view), &block) != CAIRN_OK) {
        cairn_view_release(view);
        return CAIRN_NO_MEMORY;
    }
    block->view = view;
    if (layout->contested)
        block->stamp = layout->stamps[index];
    return vol_blocks_append(blocks, block);
}

cairn_status vol_step_pull(cairn_subscriber *in, vol_dataset *dataset, const ffs_box *box,
                           vol_blocks *blocks)
{
    CM_TRY(learn_layout(in, dataset));

    vol_layout *layout = dataset->layout;
    ffs_box wanted = box ? *box : (ffs_box){blocks->ndims, ffs_origin, layout->variable.shape};
    ffs_indexes near = {0};

    if (layout->variable.block_count == 0)
        return CAIRN_OK;
    CM_TRY(index_blocks(in, dataset));
    if (blocks->element && blocks->element != layout->element)
        return cm_fail(CAIRN_CORRUPT, "\"%s\" is not of its dataset's type", dataset->variable);
    blocks->element = layout->element;

    cairn_status status = ffs_box_tree_search(&layout->tree, searchable(wanted), &near);

    for (size_t i = 0; i < near.count && status == CAIRN_OK; i++)
        status = pull_block(in, dataset, near.at[i], wanted, blocks);
    free(near.at);
    if (layout->contested)
        vol_blocks_sort(blocks);
    return status;
}

typedef struct fetch {
    cairn_subscriber *in;
    vol_dataset *dataset;
    char *data;
    CM_ARRAY(size_t) points;
    size_t before_points;
    vol_blocks pulled;
} fetch;

static cairn_status get(const fetch *self, const cairn_selection *selection, size_t before)
{
    return vol_from_cairn(cairn_get_selection(self->in, self->dataset->variable, selection,
                                              self->data + before * self->dataset->element.size));
}

static cairn_status get_points(fetch *self)
{
    vol_bounds unused;
    cairn_selection selection = select_box(self->dataset->layout, (ffs_box){0}, &unused);

    if (self->points.count == 0 || selection.ndims == 0)
        return CAIRN_OK;
    selection.start = selection.count = NULL;
    selection.points = self->points.at;
    selection.point_count = self->points.count / selection.ndims;
    self->points.count = 0;
    return get(self, &selection, self->before_points);
}

static cairn_status get_box(ffs_box box, size_t before, void *arg)
{
    fetch *self = arg;
    vol_bounds bounds;
    cairn_selection selection = select_box(self->dataset->layout, box, &bounds);
    size_t ndims = selection.ndims, volume;

    ffs_box_bytes((ffs_box){ndims, bounds.start, bounds.count}, 1, &volume);
    if (volume >= BOX_FROM) {
        CM_TRY(get_points(self));
        return get(self, &selection, before);
    }
    if (self->points.count == 0)
        self->before_points = before;
    CM_TRY(CM_RESERVE(&self->points, volume * ndims));
    for (size_t i = 0; i < volume; i++, self->points.count += ndims)
        for (size_t d = ndims, rest = i; d-- > 0; rest /= bounds.count[d])
            self->points.at[self->points.count + d] = bounds.start[d] + rest % bounds.count[d];
    return self->points.count >= POINTS_AT_ONCE * ndims ? get_points(self) : CAIRN_OK;
}

static cairn_status get_selection(fetch *self, const vol_selection *selection)
{
    vol_bounds bounds;
    cairn_selection whole =
        select_box(self->dataset->layout, vol_selection_bounds(selection), &bounds);
    size_t stride[CAIRN_MAX_DIMS + 1];

    if (selection->is_box)
        return get(self, &whole, 0);
    stride[selection->ndims] = 1;
    whole.stride = stride;
    if (vol_selection_is_strided(selection, bounds.count, stride))
        return get(self, &whole, 0);
    CM_TRY(vol_selection_visit(selection, get_box, self));
    return get_points(self);
}

static cairn_status read_pulled(ffs_box box, size_t before, void *arg)
{
    fetch *self = arg;

    return vol_blocks_read(&self->pulled, box, false, self->data + before * self->pulled.element);
}

cairn_status vol_step_fetch(cairn_subscriber *in, vol_dataset *dataset,
                            const vol_selection *selection, void *data)
{
    fetch self = {in, dataset, data,
                  .pulled = {.ndims = selection->ndims,
                             .element = dataset->element.size,
                             .fill = dataset->fill}};
    ffs_box bounds = vol_selection_bounds(selection);
    cairn_status status = CAIRN_NOT_FOUND;

    CM_TRY(learn_layout(in, dataset));

    const vol_layout *layout = dataset->layout;

    if (layout->element == dataset->element.size && !layout->contested)
        status = get_selection(&self, selection);
    free(self.points.at);
    if (status != CAIRN_NOT_FOUND)
        return status;
    status = vol_step_pull(in, dataset, &bounds, &self.pulled);
    if (status == CAIRN_OK)
        status = vol_selection_visit(selection, read_pulled, &self);
    vol_blocks_clear(&self.pulled);
    return status;
}
