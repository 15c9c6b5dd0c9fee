#include "flexpath/hdf5/blocks.h"

#include "cm/base/copy.h"

enum {
    PARCEL_FROM = 64 << 10,
    BLOCK_COST = 256, /* a block is as much trouble as so many bytes */
    LOOK_COST = 32,   /* and so is a look at one */
    NEAR = 8,         /* a write looks at so many of the latest blocks */
    SPREAD = 8,       /* a scattered write may take so many times its size */
};

size_t vol_blocks_bytes(const vol_blocks *blocks, ffs_box box)
{
    size_t bytes;

    return ffs_box_bytes(box, blocks->element, &bytes) ? bytes : SIZE_MAX;
}

static ffs_box hull_of(const vol_blocks *blocks)
{
    return (ffs_box){blocks->ndims, blocks->hull.start, blocks->hull.count};
}

static size_t head_size(const vol_blocks *blocks)
{
    return cm_round_up(sizeof(vol_block) + 2 * blocks->ndims * sizeof(size_t), 16);
}

cairn_status vol_block_create(const vol_blocks *blocks, ffs_box box, const void *lent,
                              vol_block **block)
{
    size_t bytes = vol_blocks_bytes(blocks, box);
    cairn_parcel *parcel = NULL;

    if (bytes > SIZE_MAX / 2)
        return cm_fail_memory();
    if (!lent && blocks->publisher && bytes >= PARCEL_FROM)
        VOL_CAIRN(cairn_parcel_create(blocks->publisher, bytes, &parcel));

    vol_block *made = malloc(head_size(blocks) + (lent || parcel ? 0 : bytes));

    if (!made) {
        cairn_parcel_release(parcel);
        return cm_fail_memory();
    }
    *made = (vol_block){.data = lent     ? (char *)lent
                                : parcel ? cairn_parcel_data(parcel)
                                         : (char *)made + head_size(blocks),
                        .parcel = parcel,
                        .frozen = lent};
    for (size_t d = 0; d < box.ndims; d++) {
        made->bounds[d] = box.start[d];
        made->bounds[box.ndims + d] = box.count[d];
    }
    *block = made;
    return CAIRN_OK;
}

void vol_block_free(vol_block *block)
{
    cairn_parcel_release(block->parcel);
    cairn_view_release(block->view);
    free(block);
}

void vol_blocks_clear(vol_blocks *blocks)
{
    while (blocks->list.count)
        vol_block_free(blocks->list.at[--blocks->list.count]);
    free(blocks->list.at);
    memset(&blocks->list, 0, sizeof blocks->list);
    blocks->cost = 0;
}

cairn_status vol_blocks_append(vol_blocks *blocks, vol_block *block)
{
    ffs_box box = vol_block_box(blocks, block);

    if (CM_PUSH(&blocks->list, block) != CAIRN_OK) {
        vol_block_free(block);
        return CAIRN_NO_MEMORY;
    }
    for (size_t d = 0; d < box.ndims; d++) {
        ffs_box hull = blocks->list.count > 1 ? hull_of(blocks) : box;
        size_t end = CM_MAX(ffs_box_end(hull, d), ffs_box_end(box, d));

        blocks->hull.start[d] = CM_MIN(hull.start[d], box.start[d]);
        blocks->hull.count[d] = end - blocks->hull.start[d];
    }
    blocks->cost += vol_blocks_bytes(blocks, box) + BLOCK_COST;
    return CAIRN_OK;
}

static void fill(const vol_blocks *blocks, char *data, size_t bytes)
{
    if (!blocks->fill) {
        memset(data, 0, bytes);
        return;
    }
    memcpy(data, blocks->fill, blocks->element);
    for (size_t done = blocks->element; done < bytes; done *= 2)
        memcpy(data + done, data, CM_MIN(done, bytes - done));
}

typedef CM_ARRAY(ffs_box) box_list;

/* Finds the blocks that show in `box`: none before `*first` does. */
static cairn_status find_gap(const vol_blocks *blocks, ffs_box box, bool own, size_t *first,
                             bool *gap)
{
    box_list meeting = {0};
    cairn_status status = CAIRN_OK;
    ffs_box_space space;
    ffs_box part;

    *gap = true;
    *first = blocks->list.count;
    for (size_t i = blocks->list.count; i-- > 0 && *gap && status == CAIRN_OK;) {
        ffs_box held = vol_block_box(blocks, blocks->list.at[i]);

        if ((own && blocks->list.at[i]->foreign) || !ffs_box_intersect(held, box, &space, &part))
            continue;
        *first = i;
        *gap = !ffs_box_contains(held, box);
        if (*gap)
            status = CM_PUSH(&meeting, held);
    }
    if (*gap && own)
        *gap = ffs_box_find_gap(box, meeting.at, meeting.count, &space, &part);
    free(meeting.at);
    return status;
}

static cairn_status assemble(const vol_blocks *blocks, ffs_box box, bool own, void *data)
{
    ffs_box_space space;
    ffs_box part;
    size_t first;
    bool gap;

    CM_TRY(find_gap(blocks, box, own, &first, &gap));
    if (gap && own)
        return CAIRN_NOT_FOUND;
    if (gap)
        fill(blocks, data, vol_blocks_bytes(blocks, box));
    for (size_t i = first; i < blocks->list.count; i++) {
        const vol_block *block = blocks->list.at[i];
        ffs_box held = vol_block_box(blocks, block);

        if (!(own && block->foreign) && ffs_box_intersect(held, box, &space, &part))
            ffs_box_copy(data, box, block->data, held, part, blocks->element);
    }
    return CAIRN_OK;
}

static cairn_status create_assembled(const vol_blocks *blocks, ffs_box box, vol_block **block)
{
    CM_TRY(vol_block_create(blocks, box, NULL, block));

    cairn_status status = assemble(blocks, box, false, (*block)->data);

    if (status != CAIRN_OK)
        vol_block_free(*block);
    return status;
}

/* Once the blocks have cost twice what one block around them all would, they become that one. So
 * time and memory stay in proportion to the job, however small or scattered its calls are. */
cairn_status vol_blocks_charge(vol_blocks *blocks, size_t per_block)
{
    vol_block *whole;

    blocks->cost += per_block * blocks->list.count;
    if (blocks->partial || blocks->list.count <= NEAR ||
        blocks->cost / 2 < vol_blocks_bytes(blocks, hull_of(blocks)))
        return CAIRN_OK;
    CM_TRY(create_assembled(blocks, hull_of(blocks), &whole));
    while (blocks->list.count)
        vol_block_free(blocks->list.at[--blocks->list.count]);
    blocks->cost = 0;
    return vol_blocks_append(blocks, whole);
}

cairn_status vol_blocks_add(vol_blocks *blocks, vol_block *block)
{
    size_t kept = blocks->list.count - CM_MIN(blocks->list.count, (size_t)NEAR);

    for (size_t i = kept; i < blocks->list.count; i++) {
        vol_block *old = blocks->list.at[i];
        ffs_box box = vol_block_box(blocks, old);

        if (ffs_box_contains(vol_block_box(blocks, block), box)) {
            blocks->cost -= vol_blocks_bytes(blocks, box) + BLOCK_COST;
            vol_block_free(old);
        } else {
            blocks->list.at[kept++] = old;
        }
    }
    blocks->list.count = kept;
    CM_TRY(vol_blocks_append(blocks, block));
    return vol_blocks_charge(blocks, 0);
}

static int compare_stamps(const void *left, const void *right)
{
    const vol_block *a = *(vol_block *const *)left, *b = *(vol_block *const *)right;

    if (a->stamp.epoch != b->stamp.epoch)
        return a->stamp.epoch < b->stamp.epoch ? -1 : 1;
    if (a->stamp.time != b->stamp.time)
        return a->stamp.time < b->stamp.time ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

void vol_blocks_sort(vol_blocks *blocks)
{
    for (size_t i = 0; i < blocks->list.count; i++)
        blocks->list.at[i]->place = i;
    if (blocks->list.count > 1)
        qsort(blocks->list.at, blocks->list.count, sizeof(vol_block *), compare_stamps);
}

/* A block that can take the write as it is. One stamp must stand for all of a partial block. */
static vol_block *find_home(const vol_blocks *blocks, ffs_box box)
{
    ffs_box_space space;
    ffs_box part;

    for (size_t back = 1; !blocks->partial && back <= CM_MIN(blocks->list.count, NEAR); back++) {
        vol_block *block = blocks->list.at[blocks->list.count - back];
        ffs_box held = vol_block_box(blocks, block);

        if (ffs_box_intersect(held, box, &space, &part))
            return !block->frozen && ffs_box_contains(held, box) ? block : NULL;
    }
    return NULL;
}

cairn_status vol_blocks_expect(vol_blocks *blocks, ffs_box box, size_t elements)
{
    vol_block *home;

    if (blocks->partial || vol_blocks_bytes(blocks, box) / SPREAD > elements * blocks->element ||
        find_home(blocks, box))
        return CAIRN_OK;
    CM_TRY(create_assembled(blocks, box, &home));
    return vol_blocks_add(blocks, home);
}

cairn_status vol_blocks_write(vol_blocks *blocks, ffs_box box, const void *data, vol_stamp stamp)
{
    vol_block *block = find_home(blocks, box);

    if (block) {
        ffs_box_copy(block->data, vol_block_box(blocks, block), data, box, box, blocks->element);
        return CAIRN_OK;
    }
    CM_TRY(vol_block_create(blocks, box, NULL, &block));
    block->stamp = stamp;
    cm_copy_to_buffer(block->data, data, vol_blocks_bytes(blocks, box));
    return vol_blocks_add(blocks, block);
}

cairn_status vol_blocks_read(vol_blocks *blocks, ffs_box box, bool own, void *data)
{
    CM_TRY(vol_blocks_charge(blocks, LOOK_COST));
    return assemble(blocks, box, own, data);
}

static bool is_lent(const vol_blocks *blocks, const vol_block *block)
{
    return !block->parcel && !block->view && block->data != (const char *)block + head_size(blocks);
}

/* Replaces a block by a copy of what lies in `limits`, which is NULL if nothing does. */
static cairn_status cut(const vol_blocks *blocks, ffs_box limits, vol_block **block)
{
    vol_block *old = *block, *made = NULL;
    ffs_box held = vol_block_box(blocks, old), part;
    ffs_box_space space;

    if (ffs_box_contains(limits, held) && !is_lent(blocks, old))
        return CAIRN_OK;
    if (ffs_box_intersect(held, limits, &space, &part)) {
        CM_TRY(vol_block_create(blocks, part, NULL, &made));
        ffs_box_copy(made->data, part, old->data, held, part, blocks->element);
        made->stamp = old->stamp;
        made->foreign = old->foreign;
        made->shared = old->shared;
    }
    vol_block_free(old);
    *block = made;
    return CAIRN_OK;
}

cairn_status vol_blocks_fit(vol_blocks *blocks, const size_t *shape)
{
    size_t count = blocks->list.count, spent = blocks->cost;
    cairn_status status = CAIRN_OK;

    blocks->list.count = blocks->cost = 0;
    for (size_t i = 0; i < count; i++) {
        vol_block *block = blocks->list.at[i];

        if (status == CAIRN_OK)
            status = cut(blocks, (ffs_box){blocks->ndims, ffs_origin, shape}, &block);
        if (block)
            (void)vol_blocks_append(blocks, block); /* it has room */
    }
    blocks->cost = CM_MAX(blocks->cost, spent);
    return status;
}
