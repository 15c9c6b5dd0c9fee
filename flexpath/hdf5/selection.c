#include "flexpath/hdf5/selection.h"

#include <string.h>

enum {
    RUNS_AT_ONCE = 512
};

cairn_status vol_space_shape(hid_t space, size_t *ndims, size_t *shape)
{
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);

    VOL_HDF5(rank);
    *ndims = (size_t)rank;
    for (int d = 0; d < rank; d++)
        shape[d] = dims[d];
    return CAIRN_OK;
}

void vol_selection_of_all(size_t ndims, const size_t *shape, vol_selection *selection)
{
    selection->space = H5S_ALL;
    selection->ndims = ndims;
    selection->elements = 1;
    selection->is_box = true;
    for (size_t d = 0; d < ndims; d++) {
        selection->bounds.start[d] = 0;
        selection->bounds.count[d] = selection->shape[d] = shape[d];
        selection->elements *= shape[d];
    }
}

cairn_status vol_selection_of(hid_t space, vol_selection *selection)
{
    hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK];
    hssize_t elements = H5Sget_select_npoints(space);
    size_t volume;

    VOL_HDF5(elements);
    CM_TRY(vol_space_shape(space, &selection->ndims, selection->shape));
    selection->space = space;
    selection->elements = (size_t)elements;
    selection->is_box = true;
    if (elements == 0 || selection->ndims == 0)
        return CAIRN_OK;
    if (H5Sselect_valid(space) <= 0)
        return cm_fail(CAIRN_INVALID, "a selection is not within its dataspace's extent");
    VOL_HDF5(H5Sget_select_bounds(space, low, high));
    for (size_t d = 0; d < selection->ndims; d++) {
        selection->bounds.start[d] = low[d];
        selection->bounds.count[d] = high[d] - low[d] + 1;
    }
    selection->is_box = ffs_box_bytes(vol_selection_bounds(selection), 1, &volume) &&
                        volume == selection->elements &&
                        (volume == 1 || H5Sget_select_type(space) != H5S_SEL_POINTS);
    return CAIRN_OK;
}

bool vol_selection_is_strided(const vol_selection *selection, size_t *count, size_t *stride)
{
    hsize_t starts[H5S_MAX_RANK], strides[H5S_MAX_RANK], counts[H5S_MAX_RANK], blocks[H5S_MAX_RANK];

    if (H5Sget_select_type(selection->space) != H5S_SEL_HYPERSLABS ||
        H5Sis_regular_hyperslab(selection->space) <= 0 ||
        H5Sget_regular_hyperslab(selection->space, starts, strides, counts, blocks) < 0)
        return false;
    for (size_t d = 0; d < selection->ndims; d++) {
        count[d] = counts[d] * blocks[d];
        stride[d] = count[d] == selection->bounds.count[d] ? 1 : strides[d];
        if (stride[d] > 1 && blocks[d] > 1)
            return false;
    }
    return true;
}

typedef struct walk {
    const vol_selection *selection;
    vol_box_visitor *visit;
    void *arg;
    size_t before;
} walk;

/* Cuts a run of elements, which starts so far into the whole array, into the fewest boxes. */
static cairn_status visit_run(walk *self, size_t offset, size_t length)
{
    const size_t *shape = self->selection->shape, ndims = self->selection->ndims;
    ffs_box_space box;

    while (length > 0) {
        size_t volume = 1;
        bool growing = true;

        for (size_t d = ndims, rest = offset; d-- > 0; rest /= shape[d]) {
            box.start[d] = rest % shape[d];
            box.count[d] = growing ? CM_MIN(shape[d] - box.start[d], length / volume) : 1;
            volume *= box.count[d];
            growing = growing && box.count[d] == shape[d] && volume <= length;
        }
        CM_TRY(self->visit((ffs_box){ndims, box.start, box.count}, self->before, self->arg));
        self->before += volume;
        offset += volume;
        length -= volume;
    }
    return CAIRN_OK;
}

static cairn_status visit_runs(walk *self, hid_t iterator)
{
    hsize_t offsets[RUNS_AT_ONCE];
    size_t lengths[RUNS_AT_ONCE], runs = 1, elements;

    while (runs > 0 && self->before < self->selection->elements) {
        VOL_HDF5(H5Ssel_iter_get_seq_list(iterator, RUNS_AT_ONCE, SIZE_MAX, &runs, &elements,
                                          offsets, lengths));
        for (size_t i = 0; i < runs; i++)
            CM_TRY(visit_run(self, offsets[i], lengths[i]));
    }
    return CAIRN_OK;
}

cairn_status vol_selection_visit(const vol_selection *selection, vol_box_visitor *visit, void *arg)
{
    if (selection->is_box)
        return visit(vol_selection_bounds(selection), 0, arg);

    hid_t iterator = H5Ssel_iter_create(selection->space, 1, H5S_SEL_ITER_SHARE_WITH_DATASPACE);

    VOL_HDF5(iterator);

    cairn_status status = visit_runs(&(walk){selection, visit, arg, 0}, iterator);

    vol_close(iterator);
    return status;
}

cairn_status vol_space_of_box(const size_t *shape, ffs_box box, hid_t *space)
{
    hsize_t dims[H5S_MAX_RANK] = {0}, start[H5S_MAX_RANK], count[H5S_MAX_RANK];

    for (size_t d = 0; d < box.ndims; d++) {
        dims[d] = shape[d];
        start[d] = box.start[d];
        count[d] = box.count[d];
    }
    VOL_HDF5(*space = H5Screate_simple((int)box.ndims, dims, NULL));
    return box.ndims ? vol_from_hdf5(
                           H5Sselect_hyperslab(*space, H5S_SELECT_SET, start, NULL, count, NULL))
                     : CAIRN_OK;
}
