#include "flexpath/hdf5/transfer.h"

#include "flexpath/hdf5/members.h"
#include "flexpath/hdf5/step.h"

#include <string.h>
#include <time.h>

typedef struct transfer {
    vol_version *version;
    vol_dataset *dataset;
    const vol_request *request;
    vol_selection file, memory;
    size_t size; /* of an element in the program's memory */
    char *run;   /* where its elements are, if they lie side by side */
    bool converts;
    char *packed; /* the elements in the selection's order, while boxes are visited */
    char *work, *background;
    vol_stamp stamp;
} transfer;

static cairn_status check_transform(hid_t dxpl)
{
    ssize_t length = -1;

    if (dxpl != H5P_DATASET_XFER_DEFAULT) {
        H5E_BEGIN_TRY
        {
            length = H5Pget_data_transform(dxpl, NULL, 0);
        }
        H5E_END_TRY
    }
    return length > 0 ? vol_refuse("H5Pset_data_transform") : CAIRN_OK;
}

static cairn_status select_in_file(transfer *self)
{
    const vol_dataset *dataset = self->dataset;
    ffs_box whole = {dataset->blocks.ndims, ffs_origin, dataset->shape};
    hid_t space = self->request->file_space;

    if (space == H5S_PLIST)
        return vol_refuse("H5S_PLIST");
    if (space == H5S_ALL)
        vol_selection_of_all(whole.ndims, whole.count, &self->file);
    else
        CM_TRY(vol_selection_of(space, &self->file));
    if (self->file.elements > 0 && (self->file.ndims != whole.ndims ||
                                    !ffs_box_contains(whole, vol_selection_bounds(&self->file))))
        return cm_fail(CAIRN_INVALID, "the file selection is not within the dataset's extent");
    return CAIRN_OK;
}

static cairn_status prepare(transfer *self)
{
    const vol_request *request = self->request;
    const vol_selection *memory = &self->memory;
    size_t first = 0;

    CM_TRY(check_transform(request->dxpl));
    CM_TRY(select_in_file(self));
    if (request->memory_space == H5S_ALL)
        self->memory = self->file;
    else if (request->memory_space == H5S_BLOCK)
        vol_selection_of_all(1, &self->file.elements, &self->memory);
    else
        CM_TRY(vol_selection_of(request->memory_space, &self->memory));
    if (memory->elements != self->file.elements)
        return cm_fail(CAIRN_INVALID, "%zu elements are selected in memory, but %zu in the file",
                       memory->elements, self->file.elements);
    if (memory->elements == 0)
        return CAIRN_OK;
    if (!request->buffer)
        return cm_fail(CAIRN_INVALID, "there is no buffer");

    htri_t same = H5Tequal(request->type, self->dataset->element.stored);

    VOL_HDF5(same);
    self->converts = !same;
    self->size = H5Tget_size(request->type);
    if (memory->is_box && ffs_box_is_run((ffs_box){memory->ndims, ffs_origin, memory->shape},
                                         vol_selection_bounds(memory), &first))
        self->run = (char *)request->buffer + first * self->size;
    return CAIRN_OK;
}

static cairn_status allocate(const transfer *self, bool cleared, char **memory)
{
    size_t size = CM_MAX(self->size, self->dataset->element.size);

    *memory =
        cleared ? calloc(self->file.elements, size) : reallocarray(NULL, self->file.elements, size);
    return *memory ? CAIRN_OK : cm_fail_memory();
}

static cairn_status gather(const transfer *self, void *to)
{
    size_t bytes = self->file.elements * self->size;

    if (!self->run)
        return vol_from_hdf5(H5Dgather(self->memory.space, self->request->buffer,
                                       self->request->type, bytes, to, NULL, NULL));
    memcpy(to, self->run, bytes);
    return CAIRN_OK;
}

static herr_t give_work(const void **data, size_t *bytes, void *arg)
{
    const transfer *self = arg;

    *data = self->work;
    *bytes = self->file.elements * self->size;
    return 0;
}

static cairn_status scatter(transfer *self)
{
    if (!self->run)
        return vol_from_hdf5(H5Dscatter(give_work, self, self->request->type, self->memory.space,
                                        self->request->buffer));
    memcpy(self->run, self->work, self->file.elements * self->size);
    return CAIRN_OK;
}

/* Members that the source of a conversion lacks keep the values that they had. */
static bool keeps_members(hid_t from, hid_t to)
{
    if (H5Tget_class(from) != H5T_COMPOUND || H5Tget_class(to) != H5T_COMPOUND)
        return H5Tdetect_class(to, H5T_COMPOUND) > 0;

    hid_t have = H5Tcopy(from), want = H5Tcopy(to);
    bool same = H5Tpack(have) >= 0 && H5Tpack(want) >= 0 && H5Tequal(have, want) > 0;

    vol_close(have);
    vol_close(want);
    return !same;
}

static cairn_status prepare_work(transfer *self)
{
    H5T_class_t class = H5Tget_class(self->request->type);

    CM_TRY(allocate(self, false, &self->work));
    if (self->converts && class != H5T_INTEGER && class != H5T_FLOAT)
        CM_TRY(allocate(self, true, &self->background));
    return CAIRN_OK;
}

static cairn_status convert(const transfer *self, hid_t from, hid_t to, void *data)
{
    return vol_from_hdf5(
        H5Tconvert(from, to, self->file.elements, data, self->background, self->request->dxpl));
}

static cairn_status read_box(ffs_box box, size_t before, void *arg)
{
    transfer *self = arg;
    vol_blocks *blocks = &self->dataset->blocks;
    bool own = blocks->partial && self->dataset->shared_epoch != self->version->epoch;
    cairn_status status =
        vol_blocks_read(blocks, box, own, self->packed + before * blocks->element);
    char text[192];

    if (status != CAIRN_NOT_FOUND)
        return status;
    return cm_fail(CAIRN_UNSUPPORTED,
                   "this rank did not write all of %s. In a streamed file of up to %d MiB, it can "
                   "read what others wrote by a collective read, or after all reopen the file",
                   ffs_box_text(box, text, sizeof text), VOL_MOST_SHARED >> 20);
}

static cairn_status load(transfer *self, char *packed)
{
    vol_dataset *dataset = self->dataset;

    if (dataset->variable && !self->version->in)
        return cm_fail(CAIRN_PEER_LOST, "\"%s\" was lost with its producer", dataset->variable);
    if (dataset->variable)
        return vol_step_fetch(self->version->in, dataset, &self->file, packed);
    self->packed = packed;
    return vol_selection_visit(&self->file, read_box, self);
}

static cairn_status read_prepared(transfer *self)
{
    hid_t stored = self->dataset->element.stored, wanted = self->request->type;

    if (self->run && !self->converts)
        return load(self, self->run);
    CM_TRY(prepare_work(self));
    CM_TRY(load(self, self->work));
    if (self->run && vol_members_move(wanted, self->run, stored, self->work, self->file.elements))
        return CAIRN_OK;
    if (self->background && keeps_members(stored, wanted))
        CM_TRY(gather(self, self->background));
    if (self->converts)
        CM_TRY(convert(self, stored, wanted, self->work));
    return scatter(self);
}

static cairn_status write_box(ffs_box box, size_t before, void *arg)
{
    transfer *self = arg;
    vol_blocks *blocks = &self->dataset->blocks;

    return vol_blocks_write(blocks, box, self->packed + before * blocks->element, self->stamp);
}

/* Makes the selection one block, with the program's own memory or with a gathered copy. */
static cairn_status write_block(transfer *self)
{
    vol_blocks *blocks = &self->dataset->blocks;
    vol_block *block;

    CM_TRY(vol_block_create(blocks, vol_selection_bounds(&self->file), self->run, &block));
    block->stamp = self->stamp;

    cairn_status status = self->run ? CAIRN_OK : gather(self, block->data);

    if (status == CAIRN_OK)
        return vol_blocks_add(blocks, block);
    vol_block_free(block);
    return status;
}

/* Leaves the program's elements in `work`, as they are stored. Padding goes to other processes, so
 * it comes from the background, which is cleared. */
static cairn_status pack(transfer *self)
{
    hid_t stored = self->dataset->element.stored, given = self->request->type;

    CM_TRY(prepare_work(self));
    if (self->run && self->background &&
        vol_members_move(stored, self->background, given, self->run, self->file.elements)) {
        free(self->work);
        self->work = self->background;
        self->background = NULL;
        return CAIRN_OK;
    }
    CM_TRY(gather(self, self->work));
    if (self->background && keeps_members(given, stored))
        CM_TRY(load(self, self->background));
    return self->converts ? convert(self, given, stored, self->work) : CAIRN_OK;
}

static cairn_status write_prepared(transfer *self)
{
    ffs_box bounds = vol_selection_bounds(&self->file);

    if (!self->converts && self->file.is_box && (!self->run || self->dataset->shallow))
        return write_block(self);
    if (self->converts || !self->run)
        CM_TRY(pack(self));
    self->packed = self->work ? self->work : self->run;
    if (!self->file.is_box)
        CM_TRY(vol_blocks_expect(&self->dataset->blocks, bounds, self->file.elements));
    return vol_selection_visit(&self->file, write_box, self);
}

static cairn_status run(vol_version *version, vol_dataset *dataset, const vol_request *request,
                        cairn_status (*prepared)(transfer *))
{
    transfer self; /* its selections are large, and are set before they are used */
    struct timespec now = {0};

    if (dataset->blocks.partial)
        clock_gettime(CLOCK_REALTIME, &now);
    self.version = version;
    self.dataset = dataset;
    self.request = request;
    self.run = self.work = self.background = NULL;
    self.stamp =
        (vol_stamp){version->epoch, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};

    cairn_status status = prepare(&self);

    if (status == CAIRN_OK && self.file.elements > 0)
        status = prepared(&self);
    free(self.work);
    free(self.background);
    return status;
}

cairn_status vol_transfer_read(vol_version *version, vol_dataset *dataset,
                               const vol_request *request)
{
    return run(version, dataset, request, read_prepared);
}

cairn_status vol_transfer_write(vol_version *version, vol_dataset *dataset,
                                const vol_request *request)
{
    cairn_status status = run(version, dataset, request, write_prepared);

    dataset->shared_epoch = 0;
    return status;
}
