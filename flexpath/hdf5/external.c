/* HDF5 opens the targets of external links, and the sources of virtual datasets, behind the
 * connector's back. For a streamed name it would find nothing, or else a stale file. */
#include "flexpath/hdf5/connector.h"

#include <stdio.h>
#include <string.h>

/* It stands in HDF5's error for a target that cannot be opened. */
#define LINK_TARGET "external link file name = '"

static cairn_status check_target(const char *what, const char *path)
{
    vol_name name;

    CM_TRY(vol_name_resolve(path, &name));
    if (name.route != VOL_TO_MEMORY)
        return CAIRN_OK;
    return cm_fail(CAIRN_UNSUPPORTED, "%s cannot lead into the streamed file \"%s\"", what, path);
}

static herr_t note_target(unsigned depth, const H5E_error2_t *error, void *path)
{
    const char *start = error->desc ? strstr(error->desc, LINK_TARGET) : NULL;

    (void)depth;
    if (!start)
        return 0;
    start += strlen(LINK_TARGET);

    const char *end = strrchr(start, '\'');

    snprintf(path, PATH_MAX, "%.*s", end ? (int)(end - start) : 0, start);
    return 0;
}

static cairn_status name_file(void *under, H5I_type_t type, char path[PATH_MAX])
{
    size_t length;
    H5VL_file_get_args_t ask = {H5VL_FILE_GET_NAME,
                                .args.get_name = {type, PATH_MAX, path, &length}};

    return vol_from_hdf5(vol_native->file_cls.get(under, &ask, VOL_DXPL, NULL));
}

cairn_status vol_check_link(const vol_object *parent, void *under, H5I_type_t type)
{
    char from[PATH_MAX], to[PATH_MAX];

    if (!vol_streams_anything())
        return CAIRN_OK;
    from[0] = to[0] = '\0';
    if (under) {
        CM_TRY(name_file(parent->under, parent->type, from));
        CM_TRY(name_file(under, type, to));
    } else {
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_target, to);
    }
    return strcmp(from, to) == 0 ? CAIRN_OK : check_target("an external link", to);
}

cairn_status vol_check_sources(vol_object *dataset)
{
    haddr_t address = HADDR_UNDEF;
    H5VL_native_dataset_optional_args_t offset = {.get_offset = {&address}};
    H5VL_optional_args_t ask = {H5VL_NATIVE_DATASET_GET_OFFSET, &offset};
    H5VL_dataset_get_args_t get = {.op_type = H5VL_DATASET_GET_DCPL};
    size_t count = 0;
    char source[PATH_MAX];

    if (dataset->sources_checked || !vol_streams_anything())
        return CAIRN_OK;
    /* This is a quick way to tell most datasets from a virtual one. */
    VOL_HDF5(vol_native->dataset_cls.optional(dataset->under, &ask, VOL_DXPL, NULL));
    dataset->sources_checked = address != HADDR_UNDEF;
    if (dataset->sources_checked)
        return CAIRN_OK;
    VOL_HDF5(vol_native->dataset_cls.get(dataset->under, &get, VOL_DXPL, NULL));

    hid_t dcpl = get.args.get_dcpl.dcpl_id;
    cairn_status status = CAIRN_OK;

    if (H5Pget_layout(dcpl) == H5D_VIRTUAL)
        H5Pget_virtual_count(dcpl, &count);
    for (size_t i = 0; i < count && status == CAIRN_OK; i++)
        if (H5Pget_virtual_filename(dcpl, i, source, sizeof source) > 0 && strcmp(source, ".") != 0)
            status = check_target("a virtual dataset", source);
    vol_close(dcpl);
    dataset->sources_checked = status == CAIRN_OK;
    return status;
}
