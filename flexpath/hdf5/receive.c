/* Makes a version of a subscriber's step. */
#include "flexpath/hdf5/step.h"

#include <string.h>

static cairn_status receive_image(cairn_subscriber *in, vol_image *image)
{
    cairn_variable whole;
    cairn_block range;

    VOL_CAIRN(cairn_inquire(in, STEP_IMAGE, &whole));
    if (whole.form != CAIRN_GLOBAL_ARRAY || whole.ndims != 1)
        return cm_fail(CAIRN_CORRUPT, "a step's image of its file is malformed");
    CM_TRY(vol_image_reset(image, whole.shape[0]));
    for (size_t i = 0; i < whole.block_count; i++) {
        VOL_CAIRN(cairn_inquire_block(in, STEP_IMAGE, i, &range));
        VOL_CAIRN(cairn_get_block(in, STEP_IMAGE, CAIRN_UINT8, i, image->data + range.start[0]));
    }
    return CAIRN_OK;
}

static cairn_status note_listings(vol_version *version, const char *listings, size_t size)
{
    uint64_t index = 0;
    size_t at = 0;

    for (const vol_listing *next; (next = vol_next_listing(listings, size, &at)); index++) {
        vol_dataset *dataset;

        CM_TRY(vol_version_add(version, next->key, &dataset));
        dataset->route = next->on_disk ? VOL_TO_DISK : VOL_TO_MEMORY;
        dataset->index = index;
        dataset->blocks.ndims = next->ndims;
        if (!next->on_disk && !(dataset->variable = strdup(next->name)))
            return cm_fail_memory();
    }
    return at == size ? CAIRN_OK : cm_fail(CAIRN_CORRUPT, "a step's list of datasets is malformed");
}

static cairn_status receive_listings(cairn_subscriber *in, vol_version *version)
{
    cairn_block block;
    cairn_view *view;

    VOL_CAIRN(cairn_inquire_block(in, STEP_LISTINGS, 0, &block));
    if (block.elements == 0)
        return CAIRN_OK;
    VOL_CAIRN(cairn_view_block(in, STEP_LISTINGS, CAIRN_UINT8, 0, &view));

    cairn_status status = note_listings(version, cairn_view_data(view), block.elements);

    cairn_view_release(view);
    return status;
}

static cairn_status receive_parts(cairn_subscriber *in, vol_version *version)
{
    cairn_block real;

    CM_TRY(receive_image(in, &version->image));
    if (cairn_inquire_block(in, STEP_REAL, 0, &real) == CAIRN_OK &&
        real.elements == sizeof version->real)
        VOL_CAIRN(cairn_get_block(in, STEP_REAL, CAIRN_UINT8, 0, &version->real));
    return receive_listings(in, version);
}

cairn_status vol_step_receive(cairn_subscriber *in, const char *channel, vol_version **version)
{
    const char *name;
    uint32_t format;

    if (cairn_get_value(in, STEP_FORMAT, CAIRN_UINT32, &format) != CAIRN_OK)
        return cm_fail(CAIRN_WRONG_TYPE, "channel \"%s\" is not from an HDF5 program", channel);
    if (format != STEP_FORMAT_VERSION)
        return cm_fail(CAIRN_UNSUPPORTED,
                       "channel \"%s\" holds files in format %u, which needs a later Cairn",
                       channel, format);
    VOL_CAIRN(cairn_get_string(in, STEP_FILE, &name));
    CM_TRY(vol_version_create(name, version));
    (*version)->in = in;

    cairn_status status = receive_parts(in, *version);

    if (status != CAIRN_OK) {
        vol_version_release(*version);
        *version = NULL;
    }
    return status;
}

cairn_status vol_step_detach(vol_version *version)
{
    cairn_subscriber *in = version->in;
    size_t cursor = 0;

    version->in = NULL;
    for (vol_dataset *dataset; (dataset = cm_map_next(&version->datasets, &cursor));) {
        if (!dataset->variable)
            continue;
        CM_TRY(vol_step_pull(in, dataset, NULL, &dataset->blocks));
        free(dataset->variable);
        dataset->variable = NULL;
    }
    return CAIRN_OK;
}

size_t vol_step_bytes(const vol_version *version)
{
    size_t cursor = 0, bytes = version->real.size ? 0 : version->image.size;

    for (const vol_dataset *dataset; (dataset = cm_map_next(&version->datasets, &cursor));) {
        cairn_variable variable;
        const cairn_type *type = NULL;
        cairn_block block;

        if (!dataset->variable || cairn_inquire(version->in, dataset->variable, &variable))
            continue;
        if (variable.kind == CAIRN_RECORD)
            cairn_inquire_type(version->in, dataset->variable, &type);
        for (size_t i = 0; i < variable.block_count; i++)
            if (cairn_inquire_block(version->in, dataset->variable, i, &block) == CAIRN_OK)
                bytes += block.elements *
                         (type ? cairn_type_size(type) : cairn_kind_size(variable.kind));
    }
    return bytes;
}
