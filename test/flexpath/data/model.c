#include "test/flexpath/data/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    FOR_SHAPE,
    FOR_BLOCKS,
    FOR_CONTENTS,
    USUAL_WHILE = 6, /* steps */
    MOST_EMPTY = 3,
};

dice dice_for(uint64_t seed, uint64_t purpose)
{
    return (dice){XXH3_64bits_withSeed(&purpose, sizeof purpose, seed)};
}

size_t roll(dice *cup, size_t bound)
{
    *cup = dice_for(cup->state, 0);
    return cup->state % bound;
}

dice dice_for_a_while(uint64_t seed, uint64_t purpose, uint64_t step)
{
    for (;; step--) {
        dice cup = dice_for(dice_for(seed, purpose).state, step);

        if (step == 0 || roll(&cup, USUAL_WHILE) == 0)
            return cup;
    }
}

static void draw_shape(model *array, dice cup, size_t bytes)
{
    array->kind = CAIRN_INT8 + roll(&cup, CAIRN_COMPLEX128 - CAIRN_INT8 + 1);
    array->kind = roll(&cup, 4) ? array->kind : CAIRN_RECORD;
    array->element =
        array->kind == CAIRN_RECORD ? sizeof(full_record) : cairn_kind_size(array->kind);
    array->ndims = 1 + roll(&cup, MODEL_DIMS);

    size_t left = bytes / array->element + 1;

    for (size_t d = 0; d < array->ndims; d++) {
        size_t even = (size_t)pow((double)left, 1.0 / (double)(array->ndims - d));

        array->whole.count[d] = d + 1 == array->ndims ? left : 1 + roll(&cup, 2 * even);
        left = (left + array->whole.count[d] - 1) / array->whole.count[d];
    }
}

static void cut_a_block(model *array, dice *cup, bool in_slabs)
{
    region *old = &array->blocks[roll(cup, array->block_count)].box;
    region *rest = &array->blocks[array->block_count++].box;
    size_t d = in_slabs ? 0 : roll(cup, array->ndims), cut = roll(cup, old->count[d] + 1);

    *rest = *old;
    old->count[d] = cut;
    rest->start[d] += cut;
    rest->count[d] -= cut;
}

static void add_ghost_cells(const model *array, region *box)
{
    for (size_t d = 0; d < array->ndims; d++) {
        size_t before = box->start[d] > 0;
        size_t after = box->start[d] + box->count[d] < array->whole.count[d];

        box->start[d] -= before;
        box->count[d] += before + after;
    }
}

static int by_rank(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Slabs that rise with their ranks. */
static void draw_joined_blocks(model *array, dice cup, int ranks)
{
    size_t rows = array->whole.count[0], row = 0;
    int rank = 0;

    array->joined = true;
    array->block_count = 1 + roll(&cup, 12);
    for (size_t i = 0; i < array->block_count; i++) {
        region *box = &array->blocks[i].box;

        *box = array->whole;
        box->start[0] = row;
        box->count[0] = i + 1 < array->block_count ? roll(&cup, (rows - row) / 2 + 1) : rows - row;
        row += box->count[0];
        rank += rank + 1 < ranks && roll(&cup, 2);
        array->blocks[i].rank = rank;
    }
}

static void draw_blocks(model *array, dice cup, int ranks, size_t most)
{
    if (roll(&cup, 5) == 0) {
        draw_joined_blocks(array, cup, ranks);
        return;
    }

    size_t cuts = roll(&cup, roll(&cup, 2) ? 4 : most - MOST_EMPTY - 2);
    bool in_slabs = roll(&cup, 3) == 0, ghosts = roll(&cup, 5) == 0;

    array->blocks[array->block_count++].box = array->whole;
    while (cuts--)
        cut_a_block(array, &cup, in_slabs);
    for (size_t i = 0; ghosts && i < array->block_count; i++)
        add_ghost_cells(array, &array->blocks[i].box);
    if (roll(&cup, 8) == 0) /* a hole */
        array->blocks[0].box = model_draw_region(array, &cup);
    if (roll(&cup, 4) == 0) /* a patch over others */
        array->blocks[array->block_count++].box = model_draw_region(array, &cup);
    array->block_count += roll(&cup, MOST_EMPTY + 1);
    for (size_t i = 0; i < array->block_count; i++)
        array->blocks[i].rank = (int)roll(&cup, (size_t)ranks);
    qsort(array->blocks, array->block_count, sizeof *array->blocks, by_rank);
}

model model_draw(uint64_t seed, uint64_t step, int ranks, size_t bytes, size_t blocks)
{
    model array = {.contents = dice_for(seed, FOR_CONTENTS + step).state};

    draw_shape(&array, dice_for_a_while(seed, FOR_SHAPE, step / 2), bytes);
    draw_blocks(&array, dice_for_a_while(seed, FOR_BLOCKS, step), ranks, blocks);
    return array;
}

/* Whole dimensions are common, since they make the runs of memory that take the fast paths. */
region model_draw_region(const model *array, dice *cup)
{
    region box = array->whole;

    for (size_t d = 0; d < array->ndims; d++) {
        size_t extent = box.count[d];

        if (roll(cup, 2) || extent == 0)
            continue;
        box.start[d] = roll(cup, extent);
        box.count[d] = roll(cup, 20) ? 1 + roll(cup, extent - box.start[d]) : 0;
    }
    return box;
}

size_t model_elements(const model *array, const region *box)
{
    size_t elements = 1;

    for (size_t d = 0; d < array->ndims; d++)
        elements *= box->count[d];
    return elements;
}

void model_fill_block(const model *array, size_t index, void *data)
{
    size_t bytes = model_elements(array, &array->blocks[index].box) * array->element, at = 0;
    uint64_t word = dice_for(array->contents, index).state, stride = word | 1;

    for (; at + sizeof word <= bytes; at += sizeof word, word += stride)
        memcpy((char *)data + at, &word, sizeof word);
    if (at < bytes)
        memcpy((char *)data + at, &word, bytes - at);
}

/* Where a box's element `index` lies in the whole array. */
static size_t place_of(const model *array, const region *box, size_t index)
{
    size_t place = 0, stride = 1;

    for (size_t d = array->ndims; d-- > 0;) {
        place += (box->start[d] + index % box->count[d]) * stride;
        index /= box->count[d];
        stride *= array->whole.count[d];
    }
    return place;
}

plain plain_make(const model *array)
{
    size_t total = model_elements(array, &array->whole), element = array->element;
    plain whole = {calloc(total, element), calloc(total, 1)};
    char *block = malloc(total * element);

    for (size_t i = 0; i < array->block_count; i++) {
        const region *box = &array->blocks[i].box;
        size_t row = box->count[array->ndims - 1], elements = model_elements(array, box);

        model_fill_block(array, i, block);
        for (size_t at = 0; at < elements; at += row) {
            size_t place = place_of(array, box, at);

            memcpy(whole.data + place * element, block + at * element, row * element);
            memset(whole.covered + place, true, row);
        }
    }
    free(block);
    return whole;
}

plain plain_of_block(const model *array, size_t index)
{
    size_t total = model_elements(array, &array->blocks[index].box);
    plain block = {malloc(total * array->element + 1), malloc(total + 1)};

    model_fill_block(array, index, block.data);
    memset(block.covered, true, total);
    return block;
}

void plain_free(plain whole)
{
    free(whole.data);
    free(whole.covered);
}

frame frame_draw(size_t ndims, const size_t *count, bool may_pad, dice *cup)
{
    frame around = {.ndims = ndims, .padded = may_pad && roll(cup, 3) == 0};

    around.column_major = roll(cup, 4) == 0;
    for (size_t d = 0; d < ndims; d++) {
        around.start[d] = around.padded ? roll(cup, 2) : 0;
        around.shape[d] = around.start[d] + count[d] + (around.padded ? roll(cup, 2) : 0);
    }
    return around;
}

cairn_memory frame_memory(const frame *around)
{
    return (cairn_memory){around->padded ? around->shape : NULL,
                          around->padded ? around->start : NULL, around->column_major};
}

size_t frame_elements(const frame *around)
{
    size_t elements = 1;

    for (size_t d = 0; d < around->ndims; d++)
        elements *= around->shape[d];
    return elements;
}

size_t frame_place(const frame *around, const size_t *count, const size_t *stride, size_t index)
{
    size_t indexes[MODEL_DIMS], place = 0;

    for (size_t d = around->ndims; d-- > 0;) {
        indexes[d] = around->start[d] + index % count[d] * (stride ? stride[d] : 1);
        index /= count[d];
    }
    for (size_t i = 0; i < around->ndims; i++) {
        size_t d = around->column_major ? around->ndims - 1 - i : i;

        place = place * around->shape[d] + indexes[d];
    }
    return place;
}
