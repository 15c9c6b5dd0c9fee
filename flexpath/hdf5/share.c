/* Lets the ranks of a producer read back what others of them wrote. */
#include "flexpath/hdf5/step.h"

#include <string.h>

/* Its bounds and its elements follow, up to a multiple of 8 bytes. */
typedef struct header {
    uint64_t key, rank;
    vol_stamp stamp;
} header;

typedef struct sharing {
    vol_version *version;
    vol_dataset *only;
    const vol_ranks *ranks;
} sharing;

static vol_dataset *next_dataset(const sharing *self, size_t *cursor)
{
    if (!self->only)
        return cm_map_next(&self->version->datasets, cursor);
    return (*cursor)++ ? NULL : self->only;
}

static size_t packed_size(const vol_blocks *blocks, ffs_box box)
{
    return sizeof(header) + 2 * box.ndims * sizeof(size_t) +
           cm_round_up(vol_blocks_bytes(blocks, box), 8);
}

/* Packs the blocks that have not been shared, unless `to` is NULL, and gives their size. */
static size_t pack(const sharing *self, char *to)
{
    size_t size = 0, cursor = 0;

    for (vol_dataset *dataset; (dataset = next_dataset(self, &cursor));) {
        const vol_blocks *blocks = &dataset->blocks;
        size_t bounds = 2 * blocks->ndims * sizeof(size_t);

        for (size_t i = 0; i < blocks->list.count; i++) {
            vol_block *block = blocks->list.at[i];
            ffs_box box = vol_block_box(blocks, block);
            header head = {dataset->key, (uint64_t)self->ranks->rank, block->stamp};

            if (block->shared)
                continue;
            if (to) {
                memcpy(mempcpy(mempcpy(to + size, &head, sizeof head), block->bounds, bounds),
                       block->data, vol_blocks_bytes(blocks, box));
                block->shared = true;
            }
            size += packed_size(blocks, box);
        }
    }
    return size;
}

static cairn_status unpack(const sharing *self, const char *at, const char *end)
{
    while (at < end) {
        const header *head = (const void *)at;
        const size_t *bounds = (const void *)(head + 1);
        vol_dataset *dataset = cm_map_get(&self->version->datasets, head->key);
        vol_block *block;

        if (!dataset)
            return cm_fail(CAIRN_INVALID, "the ranks did not all create the same datasets");

        vol_blocks *blocks = &dataset->blocks;
        ffs_box box = {blocks->ndims, bounds, bounds + blocks->ndims};

        at += packed_size(blocks, box);
        if (head->rank == (uint64_t)self->ranks->rank)
            continue;
        CM_TRY(vol_block_create(blocks, box, NULL, &block));
        memcpy(block->data, bounds + 2 * box.ndims, vol_blocks_bytes(blocks, box));
        block->stamp = head->stamp;
        block->foreign = block->shared = true;
        CM_TRY(vol_blocks_append(blocks, block));
    }
    return CAIRN_OK;
}

cairn_status vol_share(vol_version *version, vol_dataset *only, const vol_ranks *ranks)
{
    sharing self = {version, only, ranks};
    size_t size = pack(&self, NULL), held = 0, total, cursor = 0;

    for (const vol_dataset *dataset; (dataset = next_dataset(&self, &cursor));)
        held += dataset->blocks.cost;
    /* What was shared before counts too, so that a file that grows does not fill every rank. */
    if (vol_ranks_sum(ranks, size + (held - CM_MIN(held, size)) / (size_t)ranks->size) >
        VOL_MOST_SHARED)
        return CAIRN_OK;

    char *mine = calloc(1, size + 1), *all = NULL;
    cairn_status status = vol_ranks_sum(ranks, !mine) ? cm_fail_memory() : CAIRN_OK;

    if (status == CAIRN_OK)
        status = vol_ranks_gather(ranks, mine, pack(&self, mine), &all, &total);
    if (status == CAIRN_OK)
        status = unpack(&self, all, all + total);
    free(mine);
    free(all);
    CM_TRY(status);
    cursor = 0;
    for (vol_dataset *dataset; (dataset = next_dataset(&self, &cursor));) {
        vol_blocks_sort(&dataset->blocks);
        dataset->shared_epoch = version->epoch;
    }
    return CAIRN_OK;
}
