#include "flexpath/hdf5/connector.h"

#include "flexpath/hdf5/reader.h"

#include <string.h>

static char passing_through; /* its address is the context of objects that have no vol_file */

static vol_object *wrap(vol_file *file, void *under, H5I_type_t type)
{
    vol_object *object = malloc(sizeof *object);

    if (!object)
        return NULL;
    *object = (vol_object){.under = under, .file = file, .type = type};
    if (file && file->anchoring) {
        cm_list_append(&file->anchors, &object->as_anchor);
    } else if (file) {
        file->handles++;
        file->file_handles += type == H5I_FILE;
    }
    return object;
}

void vol_file_release(vol_file *file)
{
    if (file->handles > 0)
        return;
    cm_list_remove(&file->link);
    if (!cm_list_empty(&file->anchors))
        return;
    vol_version_release(file->version);
    vol_writer_release(file->writer);
    if (file->foreign)
        vol_readers_tidy();
    free(file);
}

static void *unwrap(void *wrapper)
{
    vol_object *object = wrapper;
    vol_file *file = object->file;
    void *under = object->under;

    if (file && !cm_listed(&object->as_anchor)) {
        file->handles--;
        file->file_handles -= object->type == H5I_FILE;
    }
    cm_list_remove(&object->as_anchor);
    free(object);
    if (file)
        vol_file_release(file);
    return under;
}

static herr_t close_under(void *under, H5I_type_t type, hid_t dxpl)
{
    return (type == H5I_FILE      ? vol_native->file_cls.close
            : type == H5I_GROUP   ? vol_native->group_cls.close
            : type == H5I_DATASET ? vol_native->dataset_cls.close
            : type == H5I_ATTR    ? vol_native->attr_cls.close
                                  : vol_native->datatype_cls.close)(under, dxpl, NULL);
}

cairn_status vol_object_identify(const vol_object *object, uint64_t *key, bool *outside)
{
    H5O_info2_t info = {0};
    H5VL_loc_params_t self = {.obj_type = object->type, .type = H5VL_OBJECT_BY_SELF};
    H5VL_object_get_args_t ask = {H5VL_OBJECT_GET_INFO, .args.get_info = {H5O_INFO_BASIC, &info}};

    VOL_HDF5(vol_native->object_cls.get(object->under, &self, &ask, VOL_DXPL, NULL));
    *key = vol_key_of(&info.token);
    *outside = info.fileno != object->file->number;
    return CAIRN_OK;
}

/* The target of an external link is opened with the tree's driver, which would save nothing. */
static cairn_status check_inside(const vol_object *object)
{
    const vol_file *file = object->file;
    bool outside = false;
    uint64_t key;

    if (file && file->writer && !file->real && object->type != H5I_FILE)
        CM_TRY(vol_object_identify(object, &key, &outside));
    return outside ? vol_refuse("following an external link while writing") : CAIRN_OK;
}

vol_object *vol_adopt(vol_file *file, void *under, H5I_type_t type)
{
    vol_object *object = under ? wrap(file, under, type) : NULL;
    cairn_status status = object ? check_inside(object) : under ? cm_fail_memory() : CAIRN_OK;

    if (status == CAIRN_OK)
        return object;
    close_under(under, type, VOL_DXPL);
    if (object)
        unwrap(object);
    vol_report(status);
    return NULL;
}

vol_object *vol_adopt_member(const vol_object *parent, void *under, H5I_type_t type)
{
    cairn_status status = vol_check_link(parent, under, type);

    if (status == CAIRN_OK)
        return vol_adopt(parent->file, under, type);
    if (under)
        close_under(under, type, VOL_DXPL);
    H5Eclear2(H5E_DEFAULT); /* h5py shows only the innermost error */
    vol_report(status);
    return NULL;
}

bool vol_may_change(void *object)
{
    vol_file *file = vol_file_of(object);

    if (file && file->superseded)
        return !vol_report(
            cm_fail(CAIRN_INVALID, "this version of \"%s\" has been replaced", file->name.given));
    if (file && !file->writer)
        return !vol_report(cm_fail(CAIRN_INVALID, "no write intent on \"%s\"%s", file->name.given,
                                   file->foreign ? ", which another program streams" : ""));
    if (file)
        file->unpublished = true;
    return true;
}

void *vol_file_anchor(const vol_file *file)
{
    return cm_list_empty(&file->anchors)
               ? NULL
               : CM_OWNER(file->anchors.next, vol_object, as_anchor)->under;
}

/* It takes the driver's own memory: in HDF5 1.14, H5Fget_file_image spoils a checksum. */
static cairn_status take_image(vol_file *file)
{
    void *anchor = vol_file_anchor(file), *memory = NULL;
    hsize_t size = 0;
    H5VL_file_specific_args_t flush = {H5VL_FILE_FLUSH, .args.flush = {H5I_FILE, H5F_SCOPE_LOCAL}};
    H5VL_native_file_optional_args_t answer = {.get_size = {&size}};
    H5VL_optional_args_t ask = {H5VL_NATIVE_FILE_GET_SIZE, &answer};

    VOL_HDF5(vol_native->file_cls.specific(anchor, &flush, VOL_DXPL, NULL));
    VOL_HDF5(vol_native->file_cls.optional(anchor, &ask, VOL_DXPL, NULL));
    ask.op_type = H5VL_NATIVE_FILE_GET_VFD_HANDLE;
    answer.get_vfd_handle = (H5VL_native_file_get_vfd_handle_t){H5P_DEFAULT, &memory};
    VOL_HDF5(vol_native->file_cls.optional(anchor, &ask, VOL_DXPL, NULL));
    CM_TRY(vol_image_reset(&file->version->image, size));
    if (!memory)
        return cm_fail(CAIRN_UNSUPPORTED, "this HDF5's core driver does not show its memory");
    memcpy(file->version->image.data, *(void **)memory, size);
    return CAIRN_OK;
}

cairn_status vol_file_publish(vol_file *file)
{
    if (!file->unpublished || (!file->real && !vol_file_anchor(file)))
        return CAIRN_OK;
    file->unpublished = false;
    if (!file->real)
        CM_TRY(take_image(file));
    return vol_writer_publish(file->writer, file->version, &file->name, &file->ranks);
}

/* A tree is published before it is closed, so that a failure leaves its id good for a second close.
 * A real file is whole only afterwards, when a failure can only be said. */
herr_t vol_object_close(void *object, hid_t dxpl, void **request)
{
    vol_object *self = object;
    vol_file *file = self->file;
    bool last = file && (file->handles == 1 ||
                         (file->strong && self->type == H5I_FILE && file->file_handles == 1));

    (void)request;
    if (last && !file->real && vol_report(vol_file_publish(file)) < 0)
        return -1;
    if (close_under(self->under, self->type, dxpl) < 0)
        return -1;
    if (file && file->real && file->handles == 1)
        vol_say_failure(vol_file_publish(file), "a file is on disk, but has not been streamed");
    unwrap(self);
    return 0;
}

static void *get_object(const void *object)
{
    return vol_under(object);
}

static herr_t get_context(const void *object, void **context)
{
    *context = vol_file_of(object) ? (void *)vol_file_of(object) : &passing_through;
    return 0;
}

static void *wrap_in_context(void *under, H5I_type_t type, void *context)
{
    return wrap(context == &passing_through ? NULL : context, under, type);
}

static herr_t free_context(void *context)
{
    (void)context;
    return 0;
}

const H5VL_wrap_class_t vol_wrap_class = {get_object, get_context, wrap_in_context, unwrap,
                                          free_context};
