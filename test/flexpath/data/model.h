/* Random arrays, and the plain arrays that they are compared with. All is drawn from seeds, so
 * every rank of both sides works out the same for itself. None of it uses Cairn's own boxes. */
#ifndef TEST_FLEXPATH_DATA_MODEL_H
#define TEST_FLEXPATH_DATA_MODEL_H

#include <cairn/channel.h>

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

typedef struct model {
    cairn_kind kind;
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
/* Returns false if some of the box is not covered. */
bool plain_read(const model *array, plain whole, const region *box, char *data);
void plain_free(plain whole);

#endif
