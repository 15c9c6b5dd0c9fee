/* Random arrays, and the plain arrays that they are compared with. All is drawn from seeds, so
 * every rank of both sides works out the same for itself. None of it uses Cairn's own boxes. */
#ifndef TEST_FLEXPATH_DATA_MODEL_H
#define TEST_FLEXPATH_DATA_MODEL_H

#include <cairn/arrays.h>

enum {
    MODEL_DIMS = 5,
    MODEL_BLOCKS = 256
};

typedef struct dice {
    uint64_t state;
} dice;

dice dice_for(uint64_t seed, uint64_t purpose);
/* Dice that fall the same way for a few steps running, and then differently. */
dice dice_for_a_while(uint64_t seed, uint64_t purpose, uint64_t step);
size_t roll(dice *cup, size_t bound);

typedef struct region {
    size_t start[MODEL_DIMS], count[MODEL_DIMS];
} region;

/* What an array of CAIRN_RECORD holds, and what some of its readers want of that. */
typedef struct full_record {
    int64_t a;
    int32_t b;
    int16_t c[2];
    uint64_t d[2];
} full_record;

typedef struct slim_record {
    uint64_t d[2];
    int64_t b, added; /* that has a default of 9 */
} slim_record;

typedef struct model {
    cairn_kind kind;
    bool joined;
    size_t ndims, element;
    region whole;
    size_t block_count;
    struct {
        int rank;
        region box;
    } blocks[MODEL_BLOCKS]; /* by rank; they may be empty, overlap, and leave holes */
    uint64_t contents;      /* the seed of the blocks' bytes */
} model;

/* The array has about `bytes` bytes, in at most `blocks` blocks. Its shape and its blocks change
 * now and then. */
model model_draw(uint64_t seed, uint64_t step, int ranks, size_t bytes, size_t blocks);
region model_draw_region(const model *array, dice *cup);

size_t model_elements(const model *array, const region *box);
void model_fill_block(const model *array, size_t index, void *data);

/* The whole array as its blocks leave it, and for each element whether any block has it. */
typedef struct plain {
    char *data, *covered;
} plain;

plain plain_make(const model *array);
/* The same for one block, as if it were an array of its own. */
plain plain_of_block(const model *array, size_t index);
void plain_free(plain whole);

/* An array in memory, in which some box lies from `start` on. */
typedef struct frame {
    size_t ndims, shape[MODEL_DIMS], start[MODEL_DIMS];
    bool padded, column_major;
} frame;

frame frame_draw(size_t ndims, const size_t *count, bool may_pad, dice *cup);
cairn_memory frame_memory(const frame *around);
size_t frame_elements(const frame *around);
/* Where the element of a box of `count` lies whose row-major number is `index`. */
size_t frame_place(const frame *around, const size_t *count, const size_t *stride, size_t index);

#endif
