#include "flexpath/hdf5/version.h"

#include "flexpath/hdf5/step.h"

#include <string.h>

cairn_status vol_version_create(const char *name, vol_version **version)
{
    vol_version *made = calloc(1, sizeof *made);

    if (!made || !(made->name = strdup(name))) {
        free(made);
        return cm_fail_memory();
    }
    *version = vol_version_hold(made);
    return CAIRN_OK;
}

vol_version *vol_version_hold(vol_version *version)
{
    version->references++;
    return version;
}

static void free_dataset(vol_dataset *dataset)
{
    if (!dataset)
        return;
    vol_layout_free(dataset->layout);
    vol_blocks_clear(&dataset->blocks);
    vol_element_free(&dataset->element);
    free(dataset->fill);
    free(dataset->variable);
    free(dataset);
}

void vol_version_release(vol_version *version)
{
    size_t cursor = 0;

    if (!version || --version->references > 0)
        return;
    for (vol_dataset *dataset; (dataset = cm_map_next(&version->datasets, &cursor));)
        free_dataset(dataset);
    cm_map_free(&version->datasets);
    vol_image_free(&version->image);
    free(version->name);
    free(version);
}

size_t vol_version_bytes(const vol_version *version)
{
    size_t cursor = 0, bytes = version->real.size ? 0 : version->image.size;

    for (const vol_dataset *dataset; (dataset = cm_map_next(&version->datasets, &cursor));)
        bytes += sizeof *dataset + dataset->blocks.cost;
    return bytes;
}

uint64_t vol_key_of(const H5O_token_t *token)
{
    uint64_t key;

    memcpy(&key, token, sizeof key);
    return key;
}

H5O_token_t vol_token_of(uint64_t key)
{
    H5O_token_t token = {0};

    memcpy(&token, &key, sizeof key);
    return token;
}

void vol_version_forget(vol_version *version, uint64_t key)
{
    free_dataset(cm_map_remove(&version->datasets, key));
}

cairn_status vol_version_add(vol_version *version, uint64_t key, vol_dataset **dataset)
{
    vol_dataset *made = calloc(1, sizeof *made);

    vol_version_forget(version, key);
    if (!made || cm_map_put(&version->datasets, key, made) != CAIRN_OK) {
        free(made);
        return cm_fail_memory();
    }
    made->key = key;
    made->route = VOL_TO_MEMORY;
    *dataset = made;
    return CAIRN_OK;
}
