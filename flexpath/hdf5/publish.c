/* Puts a version into a step. Every rank has the same tree, so rank 0's stands for all. */
#include "flexpath/hdf5/step.h"

#include <string.h>

enum {
    PUT_COST = 128, /* as vol_blocks_charge counts */
};

typedef struct putter {
    cairn_publisher *out;
    const vol_ranks *ranks;
    CM_ARRAY(vol_block_stamp) stamps;
} putter;

static cairn_status put_block(cairn_publisher *out, const char *name, const vol_dataset *dataset,
                              const vol_element *element, const vol_block *block)
{
    size_t ndims = dataset->blocks.ndims;
    vol_bounds bounds;

    for (size_t d = 0; d < ndims; d++) {
        bounds.shape[d] = dataset->shape[d];
        bounds.start[d] = block ? block->bounds[d] : 0;
        bounds.count[d] = block ? block->bounds[ndims + d] : 0;
    }

    cairn_array array = vol_element_array(element, ndims, &bounds);

    if (block && block->parcel)
        return cairn_put_parcel(out, name, &array, block->parcel);
    return cairn_put_array(out, name, &array, block ? block->data : NULL);
}

static cairn_status put_dataset(putter *self, const char *name, vol_dataset *dataset,
                                uint64_t index)
{
    vol_element bytes = {.kind = CAIRN_UINT8, .parts = dataset->element.size};
    vol_blocks *blocks = &dataset->blocks;

    blocks->publisher = self->out;
    CM_TRY(vol_blocks_fit(blocks, dataset->shape));
    CM_TRY(vol_blocks_charge(blocks, PUT_COST));
    /* An empty block tells the shape, which only subscribers other than HDF5 need. */
    if (blocks->list.count == 0 && blocks->ndims > 0 && self->ranks->rank == 0)
        (void)put_block(self->out, name, dataset, &dataset->element, NULL);
    for (size_t i = 0; i < blocks->list.count; i++) {
        vol_block *block = blocks->list.at[i];

        if (block->foreign)
            continue;

        cairn_status status = put_block(self->out, name, dataset, &dataset->element, block);

        /* A run has room for only so many types. */
        if (status == CAIRN_LIMIT && dataset->element.type)
            status = put_block(self->out, name, dataset, &bytes, block);
        VOL_CAIRN(status);
        block->frozen |= block->parcel != NULL;
        if (self->ranks->size > 1)
            CM_TRY(CM_PUSH(&self->stamps, (vol_block_stamp){index, block->stamp}));
    }
    return CAIRN_OK;
}

static cairn_status put_bytes(cairn_publisher *out, const char *name, const void *data, size_t size)
{
    return vol_from_cairn(cairn_put(out, name, CAIRN_UINT8, 1, NULL, NULL, &size, data));
}

static cairn_status put_datasets(putter *self, vol_version *version, const vol_survey *survey)
{
    uint64_t index = 0;
    size_t at = 0;

    for (const vol_listing *next;
         (next = vol_next_listing(survey->listings.at, survey->listings.count, &at)); index++) {
        vol_dataset *dataset = cm_map_get(&version->datasets, next->key);

        if (dataset && !next->on_disk)
            CM_TRY(put_dataset(self, next->name, dataset, index));
        if (!dataset && next->on_disk) {
            CM_TRY(vol_version_add(version, next->key, &dataset));
            dataset->route = VOL_TO_DISK;
        }
    }
    if (self->ranks->size == 1)
        return CAIRN_OK;
    return put_bytes(self->out, STEP_STAMPS, self->stamps.at,
                     self->stamps.count * sizeof(vol_block_stamp));
}

static cairn_status put_tree(cairn_publisher *out, const vol_version *version,
                             const vol_survey *survey)
{
    uint32_t format = STEP_FORMAT_VERSION;

    VOL_CAIRN(cairn_put_value(out, STEP_FORMAT, CAIRN_UINT32, &format));
    VOL_CAIRN(cairn_put_string(out, STEP_FILE, version->name));
    CM_TRY(put_bytes(out, STEP_LISTINGS, survey->listings.at, survey->listings.count));
    for (size_t i = 0; i < survey->ranges.count; i++) {
        const vol_range *range = &survey->ranges.at[i];

        VOL_CAIRN(cairn_put(out, STEP_IMAGE, CAIRN_UINT8, 1, &version->image.size, &range->start,
                            &range->count, version->image.data + range->start));
    }
    return CAIRN_OK;
}

/* Only rank 0 reads a real file back. `status` is how that went. */
static cairn_status pass_listings_on(vol_survey *survey, const vol_ranks *ranks,
                                     cairn_status status)
{
    size_t size = status == CAIRN_OK ? survey->listings.count : 0;

    vol_ranks_broadcast(ranks, &size, sizeof size);
    if (ranks->rank > 0)
        status = CM_RESERVE(&survey->listings, size);
    if (vol_ranks_sum(ranks, status != CAIRN_OK) > 0)
        return status ? status : cm_fail(CAIRN_PEER_LOST, "another rank could not survey the file");
    vol_ranks_broadcast(ranks, survey->listings.at, size);
    survey->listings.count = size;
    return CAIRN_OK;
}

static cairn_status put_what_is_shared(cairn_publisher *out, vol_version *version,
                                       const vol_name *name, vol_survey *survey)
{
    CM_TRY(put_tree(out, version, survey));
    vol_step_show(out, survey);
    if (name->route != VOL_TO_BOTH)
        return CAIRN_OK;
    CM_TRY(vol_survey_prune(survey, version, name));
    version->real = vol_identity_of(name->path);
    return put_bytes(out, STEP_REAL, &version->real, sizeof version->real);
}

cairn_status vol_step_put(cairn_publisher *out, vol_version *version, const vol_name *name,
                          const vol_ranks *ranks)
{
    putter self = {out, ranks, {0}};
    vol_survey survey = {0};
    bool real = name->route == VOL_TO_BOTH;
    cairn_status status =
        real && ranks->rank > 0 ? CAIRN_OK : vol_survey_take(&survey, version, name);

    if (real && ranks->size > 1)
        status = pass_listings_on(&survey, ranks, status);
    if (status == CAIRN_OK)
        status = put_datasets(&self, version, &survey);
    if (status == CAIRN_OK && ranks->rank == 0)
        status = put_what_is_shared(out, version, name, &survey);
    free(self.stamps.at);
    vol_survey_free(&survey);
    return status;
}
