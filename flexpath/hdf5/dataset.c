/* Calls on datasets. The tree has each one's type, shape and properties; this decides where its
 * elements go. */
#include "flexpath/hdf5/connector.h"

#include "flexpath/hdf5/transfer.h"

#include <string.h>

typedef struct properties {
    hid_t type, space, dcpl;
} properties;

static cairn_status get_properties(const vol_object *object, properties *all)
{
    H5VL_dataset_get_args_t type = {.op_type = H5VL_DATASET_GET_TYPE};
    H5VL_dataset_get_args_t space = {.op_type = H5VL_DATASET_GET_SPACE};
    H5VL_dataset_get_args_t dcpl = {.op_type = H5VL_DATASET_GET_DCPL};

    VOL_HDF5(vol_native->dataset_cls.get(object->under, &type, VOL_DXPL, NULL));
    all->type = type.args.get_type.type_id;
    VOL_HDF5(vol_native->dataset_cls.get(object->under, &space, VOL_DXPL, NULL));
    all->space = space.args.get_space.space_id;
    VOL_HDF5(vol_native->dataset_cls.get(object->under, &dcpl, VOL_DXPL, NULL));
    all->dcpl = dcpl.args.get_dcpl.dcpl_id;
    return CAIRN_OK;
}

static void close_properties(const properties *all)
{
    vol_close(all->type);
    vol_close(all->space);
    vol_close(all->dcpl);
}

static cairn_status describe_from(const properties *all, vol_dataset *dataset)
{
    vol_blocks *blocks = &dataset->blocks;
    H5D_fill_value_t fill;
    H5D_fill_time_t when;
    size_t ndims;

    CM_TRY(vol_element_describe(all->type, &dataset->element));
    CM_TRY(vol_space_shape(all->space, &ndims, dataset->shape));
    if ((dataset->variable || blocks->list.count) &&
        (ndims != blocks->ndims || (blocks->element && blocks->element != dataset->element.size)))
        return cm_fail(CAIRN_CORRUPT, "a dataset is not as its step lists it");
    blocks->ndims = ndims;
    blocks->element = dataset->element.size;
    VOL_HDF5(H5Pfill_value_defined(all->dcpl, &fill));
    VOL_HDF5(H5Pget_fill_time(all->dcpl, &when));
    if (fill != H5D_FILL_VALUE_USER_DEFINED || when == H5D_FILL_TIME_NEVER)
        return CAIRN_OK;
    if (!dataset->fill && !(blocks->fill = dataset->fill = calloc(1, blocks->element)))
        return cm_fail_memory();
    return vol_from_hdf5(H5Pget_fill_value(all->dcpl, dataset->element.stored, dataset->fill));
}

static cairn_status describe(const vol_object *object, vol_dataset *dataset)
{
    properties all = {0};
    cairn_status status = get_properties(object, &all);

    if (status == CAIRN_OK)
        status = describe_from(&all, dataset);
    if (status != CAIRN_OK)
        vol_element_free(&dataset->element);
    close_properties(&all);
    return status;
}

cairn_status vol_dataset_resolve(vol_object *object, vol_dataset **dataset)
{
    const vol_file *file = object->file;
    uint64_t key;
    bool outside;

    if (file && !object->resolved) {
        CM_TRY(vol_object_identify(object, &key, &outside));
        object->dataset = outside ? NULL : cm_map_get(&file->version->datasets, key);
        object->resolved = true;
    }
    *dataset = file ? object->dataset : NULL;
    if (*dataset && (*dataset)->route == VOL_TO_DISK && file->real)
        *dataset = NULL;
    if (!*dataset || (*dataset)->route == VOL_TO_DISK)
        return CAIRN_OK;
    (*dataset)->blocks.publisher = file->writer ? file->writer->out : NULL;
    return (*dataset)->element.stored ? CAIRN_OK : describe(object, *dataset);
}

/* The patterns are tried on its path. */
static cairn_status choose_route(const vol_object *object, vol_dataset *dataset)
{
    const vol_name *name = &object->file->name;
    char path[PATH_MAX] = "";
    size_t length;
    H5VL_loc_params_t self = {.obj_type = H5I_DATASET, .type = H5VL_OBJECT_BY_SELF};
    H5VL_object_get_args_t ask = {H5VL_OBJECT_GET_NAME,
                                  .args.get_name = {sizeof path, path, &length}};

    if (vol_datasets_differ(name))
        VOL_HDF5(vol_native->object_cls.get(object->under, &self, &ask, VOL_DXPL, NULL));
    dataset->route = vol_dataset_route(name, path);
    dataset->shallow = dataset->route == VOL_TO_MEMORY && vol_dataset_is_shallow(name, path);
    dataset->undecided = false;
    return CAIRN_OK;
}

static bool can_be_apart(const properties *all)
{
    return H5Sget_simple_extent_type(all->space) != H5S_NULL &&
           H5Sget_simple_extent_ndims(all->space) < CAIRN_MAX_DIMS && vol_type_is_flat(all->type) &&
           H5Pget_layout(all->dcpl) != H5D_VIRTUAL && H5Pget_external_count(all->dcpl) == 0;
}

static cairn_status enter(vol_object *object, const properties *all, bool named)
{
    vol_file *file = object->file;
    vol_dataset *dataset;
    uint64_t key;
    bool outside;

    CM_TRY(vol_object_identify(object, &key, &outside));
    if (outside)
        return CAIRN_OK;
    vol_version_forget(file->version, key);
    if (!can_be_apart(all))
        return CAIRN_OK;
    CM_TRY(vol_version_add(file->version, key, &dataset));
    object->dataset = dataset;
    object->resolved = true;
    dataset->blocks.partial = file->ranks.size > 1;
    dataset->undecided = !named && vol_datasets_differ(&file->name);
    if (!dataset->undecided)
        CM_TRY(choose_route(object, dataset));
    return describe_from(all, dataset);
}

cairn_status vol_dataset_enter(vol_object *object, bool named)
{
    properties all = {0};
    cairn_status status = get_properties(object, &all);

    if (status == CAIRN_OK)
        status = enter(object, &all, named);
    close_properties(&all);
    return status;
}

static cairn_status write_to_disk(const vol_object *object, const vol_dataset *dataset,
                                  const vol_block *block)
{
    hid_t type = dataset->element.stored, memory = H5S_BLOCK, space = 0;
    const void *data = block->data;
    void *under = object->under;
    cairn_status status =
        vol_space_of_box(dataset->shape, vol_block_box(&dataset->blocks, block), &space);

    if (status == CAIRN_OK)
        status = vol_from_hdf5(vol_native->dataset_cls.write(1, &under, &type, &memory, &space,
                                                             VOL_DXPL, &data, NULL));
    vol_close(space);
    return status;
}

/* h5py fills a dataset before it names it. */
cairn_status vol_dataset_named(vol_object *object)
{
    vol_dataset *dataset = NULL;

    if (object->type == H5I_DATASET)
        CM_TRY(vol_dataset_resolve(object, &dataset));
    if (!dataset || !dataset->undecided)
        return CAIRN_OK;
    CM_TRY(choose_route(object, dataset));
    for (size_t i = 0; dataset->route != VOL_TO_MEMORY && i < dataset->blocks.list.count; i++)
        CM_TRY(write_to_disk(object, dataset, dataset->blocks.list.at[i]));
    if (dataset->route == VOL_TO_DISK)
        vol_blocks_clear(&dataset->blocks);
    return CAIRN_OK;
}

/* A tree must not make room for elements that it will never hold. */
static cairn_status adapt_to_tree(hid_t dcpl, hid_t *adapted)
{
    H5D_layout_t layout = H5Pget_layout(dcpl);
    H5D_alloc_time_t when;

    if (layout == H5D_VIRTUAL)
        return vol_refuse("a virtual dataset");
    VOL_HDF5(H5Pget_alloc_time(dcpl, &when));
    if (when != H5D_ALLOC_TIME_EARLY || layout == H5D_COMPACT)
        return CAIRN_OK;
    VOL_HDF5(*adapted = H5Pcopy(dcpl));
    return vol_from_hdf5(H5Pset_alloc_time(*adapted, H5D_ALLOC_TIME_DEFAULT));
}

static void *create(void *parent, const H5VL_loc_params_t *place, const char *name, hid_t lcpl,
                    hid_t type, hid_t space, hid_t dcpl, hid_t dapl, hid_t dxpl, void **request)
{
    vol_file *file = vol_file_of(parent);
    hid_t adapted = 0;

    if (!vol_may_change(parent) ||
        (file && !file->real && vol_report(adapt_to_tree(dcpl, &adapted)) < 0))
        return NULL;

    vol_object *object = vol_adopt_member(
        parent,
        vol_native->dataset_cls.create(vol_under(parent), place, name, lcpl, type, space,
                                       adapted ? adapted : dcpl, dapl, dxpl, request),
        H5I_DATASET);

    if (!file)
        return object;

    cairn_status status = object ? vol_dataset_enter(object, name) : vol_from_hdf5(-1);

    vol_close(adapted);
    if (status != CAIRN_OK && object)
        vol_object_close(object, dxpl, NULL);
    return vol_report(status) < 0 ? NULL : object;
}

static void *open_dataset(void *parent, const H5VL_loc_params_t *place, const char *name,
                          hid_t dapl, hid_t dxpl, void **request)
{
    return vol_adopt_member(
        parent, vol_native->dataset_cls.open(vol_under(parent), place, name, dapl, dxpl, request),
        H5I_DATASET);
}

static cairn_status read_from_disk(const vol_file *file, const vol_dataset *dataset,
                                   const vol_request *ask, hid_t dxpl)
{
    const char *path = file->name.path;
    hid_t real = 0, id = 0;
    cairn_status status = CAIRN_NOT_FOUND;

    if (vol_identity_holds(&file->version->real, path))
        status = vol_real_open(path, H5F_ACC_RDONLY, &real);
    if (status == CAIRN_OK)
        status = vol_from_hdf5(id = H5Oopen_by_token(real, vol_token_of(dataset->key)));
    if (status == CAIRN_OK)
        status = vol_from_hdf5(
            H5Dread(id, ask->type, ask->memory_space, ask->file_space, dxpl, ask->buffer));
    vol_close(id);
    vol_close(real);
    if (!vol_identity_holds(&file->version->real, path))
        return cm_fail(CAIRN_NOT_FOUND,
                       "this dataset is not streamed, and \"%s\" on disk has changed or gone since "
                       "this version of it was closed",
                       file->name.given);
    return status;
}

/* HDF5 takes a collective transfer only for a file that its MPI-IO driver has. */
static hid_t dxpl_for(const vol_file *file, hid_t dxpl)
{
    return !file->real && vol_transfer_is_collective(dxpl) ? VOL_DXPL : dxpl;
}

static cairn_status read_one(vol_object *object, vol_request ask)
{
    vol_file *file = object->file;
    hid_t dxpl = file ? dxpl_for(file, ask.dxpl) : ask.dxpl;
    vol_dataset *dataset;

    CM_TRY(vol_dataset_resolve(object, &dataset));
    if (!file || !dataset || (dataset->route == VOL_TO_BOTH && file->real))
        return vol_from_hdf5(vol_native->dataset_cls.read(1, &object->under, &ask.type,
                                                          &ask.memory_space, &ask.file_space, dxpl,
                                                          &ask.buffer, NULL));
    if (dataset->route == VOL_TO_DISK)
        return read_from_disk(file, dataset, &ask, dxpl);
    if (file->writer && file->ranks.size > 1 && vol_transfer_is_collective(ask.dxpl))
        CM_TRY(vol_share(file->version, dataset, &file->ranks));
    return vol_transfer_read(file->version, dataset, &ask);
}

static cairn_status write_one(vol_object *object, vol_request ask)
{
    vol_file *file = object->file;
    const void *data = ask.buffer;
    vol_dataset *dataset;

    CM_TRY(vol_dataset_resolve(object, &dataset));
    if (!dataset && file && !file->real && file->ranks.size > 1)
        return vol_refuse("a parallel write of variable lengths, references or external storage");
    if (!dataset || dataset->route == VOL_TO_BOTH)
        VOL_HDF5(vol_native->dataset_cls.write(
            1, &object->under, &ask.type, &ask.memory_space, &ask.file_space,
            file ? dxpl_for(file, ask.dxpl) : ask.dxpl, &data, NULL));
    if (!dataset || !file)
        return CAIRN_OK;
    file->version->epoch += vol_transfer_is_collective(ask.dxpl);
    return vol_transfer_write(file->version, dataset, &ask);
}

/* The usual call has one dataset, which needs no list of its own. NULL if any is streamed. */
static void **list_unders(size_t count, void *objects[])
{
    for (size_t i = 0; i < count; i++)
        if (vol_file_of(objects[i]))
            return NULL;

    void **unders = count <= 1 ? &((vol_object *)objects[0])->under : calloc(count, sizeof *unders);

    for (size_t i = 0; unders && i < count; i++)
        unders[i] = vol_under(objects[i]);
    return unders;
}

static herr_t read_many(size_t count, void *objects[], hid_t types[], hid_t memory[], hid_t file[],
                        hid_t dxpl, void *buffers[], void **request)
{
    for (size_t i = 0; i < count; i++)
        if ((!vol_file_of(objects[i]) || vol_file_of(objects[i])->real) &&
            vol_report(vol_check_sources(objects[i])) < 0)
            return -1;

    void **unders = list_unders(count, objects);
    herr_t result = 0;

    if (unders)
        result = vol_native->dataset_cls.read(count, unders, types, memory, file, dxpl, buffers,
                                              request);
    for (size_t i = 0; !unders && i < count && result == 0; i++)
        result = vol_report(
            read_one(objects[i], (vol_request){types[i], memory[i], file[i], dxpl, buffers[i]}));
    if (count > 1)
        free(unders);
    return result;
}

static herr_t write_many(size_t count, void *objects[], hid_t types[], hid_t memory[], hid_t file[],
                         hid_t dxpl, const void *buffers[], void **request)
{
    void **unders = list_unders(count, objects);
    herr_t result = 0;

    if (unders)
        result = vol_native->dataset_cls.write(count, unders, types, memory, file, dxpl, buffers,
                                               request);
    for (size_t i = 0; !unders && i < count && result == 0; i++) {
        vol_request ask = {types[i], memory[i], file[i], dxpl, (void *)buffers[i]};

        result = vol_may_change(objects[i]) ? vol_report(write_one(objects[i], ask)) : -1;
    }
    if (count > 1)
        free(unders);
    return result;
}

/* Gives the dataset if the file under it knows nothing of its storage. */
static cairn_status resolve_unstored(vol_object *object, vol_dataset **dataset)
{
    CM_TRY(vol_dataset_resolve(object, dataset));
    if (*dataset && ((*dataset)->route == VOL_TO_DISK ||
                     ((*dataset)->route == VOL_TO_BOTH && object->file->real)))
        *dataset = NULL;
    return CAIRN_OK;
}

/* A dataset counts as stored, and whole, once some of it may have been written. */
static herr_t get(void *object, H5VL_dataset_get_args_t *args, hid_t dxpl, void **request)
{
    bool size = args->op_type == H5VL_DATASET_GET_STORAGE_SIZE;
    vol_dataset *dataset = NULL;

    if ((size || args->op_type == H5VL_DATASET_GET_SPACE_STATUS) &&
        vol_report(resolve_unstored(object, &dataset)) < 0)
        return -1;
    if (!dataset)
        return vol_native->dataset_cls.get(vol_under(object), args, dxpl, request);

    const vol_blocks *blocks = &dataset->blocks;
    bool stored = blocks->list.count > 0 || blocks->partial || dataset->variable;
    size_t bytes = vol_blocks_bytes(blocks, (ffs_box){blocks->ndims, ffs_origin, dataset->shape});

    if (size)
        *args->args.get_storage_size.storage_size = stored ? bytes : 0;
    else
        *args->args.get_space_status.status =
            stored && bytes ? H5D_SPACE_STATUS_ALLOCATED : H5D_SPACE_STATUS_NOT_ALLOCATED;
    return 0;
}

static cairn_status resize(vol_object *object, H5VL_dataset_specific_args_t *args, hid_t dxpl)
{
    vol_dataset *dataset;
    bool shrinks = false;

    CM_TRY(vol_dataset_resolve(object, &dataset));
    VOL_HDF5(vol_native->dataset_cls.specific(object->under, args, dxpl, NULL));
    for (size_t d = 0; dataset && d < dataset->blocks.ndims; d++) {
        shrinks |= args->args.set_extent.size[d] < dataset->shape[d];
        dataset->shape[d] = args->args.set_extent.size[d];
    }
    return shrinks ? vol_blocks_fit(&dataset->blocks, dataset->shape) : CAIRN_OK;
}

static herr_t specific(void *object, H5VL_dataset_specific_args_t *args, hid_t dxpl, void **request)
{
    const vol_file *file = vol_file_of(object);

    if (file && args->op_type == H5VL_DATASET_SET_EXTENT)
        return vol_may_change(object) ? vol_report(resize(object, args, dxpl)) : -1;
    if (file && !file->real)
        return 0; /* there is nothing to flush to, or to refresh from */
    return vol_native->dataset_cls.specific(vol_under(object), args, dxpl, request);
}

static const char *chunk_call(int option)
{
    switch (option) {
    case H5VL_NATIVE_DATASET_CHUNK_READ:
        return "H5Dread_chunk";
    case H5VL_NATIVE_DATASET_CHUNK_WRITE:
        return "H5Dwrite_chunk";
    case H5VL_NATIVE_DATASET_CHUNK_ITER:
        return "H5Dchunk_iter";
    case H5VL_NATIVE_DATASET_GET_CHUNK_STORAGE_SIZE:
        return "H5Dget_chunk_storage_size";
    case H5VL_NATIVE_DATASET_GET_NUM_CHUNKS:
        return "H5Dget_num_chunks";
    case H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_IDX:
    case H5VL_NATIVE_DATASET_GET_CHUNK_INFO_BY_COORD:
        return "H5Dget_chunk_info";
    default:
        return NULL;
    }
}

static herr_t optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    const vol_file *file = vol_file_of(object);
    const char *call = chunk_call(args->op_type);
    vol_dataset *dataset = NULL;

    if (call && vol_report(vol_dataset_resolve(object, &dataset)) < 0)
        return -1;
    if (dataset && (dataset->route != VOL_TO_BOTH || !file->real))
        return vol_report(vol_refuse(call));
    /* From now on only the real file has all of it, and the image takes it from there. */
    if (dataset && args->op_type == H5VL_NATIVE_DATASET_CHUNK_WRITE) {
        dataset->route = VOL_TO_DISK;
        vol_blocks_clear(&dataset->blocks);
    }
    return vol_native->dataset_cls.optional(vol_under(object), args, dxpl, request);
}

const H5VL_dataset_class_t vol_dataset_class = {create, open_dataset, read_many, write_many,
                                                get,    specific,     optional,  vol_object_close};
