/* Calls on an open file. A tree in memory answers as the file that the program asked for. */
#include "flexpath/hdf5/connector.h"

#include <stdio.h>

static bool is_tree(const vol_file *file)
{
    return file && !file->real;
}

static herr_t get(void *object, H5VL_file_get_args_t *args, hid_t dxpl, void **request)
{
    const vol_file *file = vol_file_of(object);

    if (is_tree(file) && args->op_type == H5VL_FILE_GET_NAME) {
        H5VL_file_get_name_args_t *ask = &args->args.get_name;

        *ask->file_name_len =
            (size_t)snprintf(ask->buf, ask->buf ? ask->buf_size : 0, "%s", file->name.given);
        return 0;
    }
    if (vol_native->file_cls.get(vol_under(object), args, dxpl, request) < 0)
        return -1;
    if (is_tree(file) && args->op_type == H5VL_FILE_GET_FAPL)
        return vol_report(vol_ranks_set_driver(&file->ranks, args->args.get_fapl.fapl_id));
    return 0;
}

static herr_t specific(void *object, H5VL_file_specific_args_t *args, hid_t dxpl, void **request)
{
    vol_file *file = vol_file_of(object);

    if (args->op_type == H5VL_FILE_IS_ACCESSIBLE || args->op_type == H5VL_FILE_DELETE)
        return vol_file_by_name(args, dxpl);
    if (file && file->writer && args->op_type == H5VL_FILE_FLUSH)
        file->version->epoch++;
    if (vol_native->file_cls.specific(vol_under(object), args, dxpl, request) < 0)
        return -1;
    if (args->op_type != H5VL_FILE_REOPEN)
        return 0;
    *args->args.reopen.file = vol_adopt(file, *args->args.reopen.file, H5I_FILE);
    return *args->args.reopen.file ? 0 : -1;
}

static herr_t optional(void *object, H5VL_optional_args_t *args, hid_t dxpl, void **request)
{
    vol_file *file = vol_file_of(object);

    switch (is_tree(file) ? args->op_type : -1) {
    case H5VL_NATIVE_FILE_GET_FILE_IMAGE:
        return vol_report(vol_refuse("H5Fget_file_image"));
    case H5VL_NATIVE_FILE_GET_VFD_HANDLE:
        return vol_report(vol_refuse("H5Fget_vfd_handle"));
    case H5VL_NATIVE_FILE_START_SWMR_WRITE:
        return vol_report(vol_refuse("SWMR"));
#ifdef H5_HAVE_PARALLEL
    case H5VL_NATIVE_FILE_GET_MPI_ATOMICITY:
        *((H5VL_native_file_optional_args_t *)args->args)->get_mpi_atomicity.flag = file->atomic;
        return 0;
    case H5VL_NATIVE_FILE_SET_MPI_ATOMICITY:
        file->atomic = ((H5VL_native_file_optional_args_t *)args->args)->set_mpi_atomicity.flag;
        return 0;
#endif
    default:
        break;
    }
    if (!file || args->op_type != H5VL_NATIVE_FILE_POST_OPEN)
        return vol_native->file_cls.optional(vol_under(object), args, dxpl, request);
    file->anchoring = true;

    herr_t result = vol_native->file_cls.optional(vol_under(object), args, dxpl, request);

    file->anchoring = false;
    return result;
}

const H5VL_file_class_t vol_file_class = {vol_file_create, vol_file_open, get,
                                          specific,        optional,      vol_object_close};
