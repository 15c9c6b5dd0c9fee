/* The engine applies a recipe to one publisher rank's blocks. It is the same at either place, and
 * needs no lock. An engine is for one thread at a time. */
#ifndef FLEXPATH_ENGINE_H
#define FLEXPATH_ENGINE_H

#include "flexpath/reduce/inquiry.h"

#include <cairn/codec.h>

typedef CM_ARRAY(fp_operand) fp_operands;

typedef struct fp_batch {
    uint64_t step;
    int rank;
    size_t blocks;
    const fp_operand *operands; /* for each block, one for each of the recipe's inputs */
} fp_batch;

/* Where the result goes. Its blocks lie end to end, each rounded up to FP_ALIGNMENT. */
typedef struct fp_yield {
    cairn_node *node; /* whose lock is taken to allocate */
    cm_pool *pool;
    void *into;      /* if not NULL: memory for the elements of the one block, with no padding */
    cm_slice data;   /* the caller releases it, whatever the status */
    fp_words *sizes; /* for each block: its rows, or the bytes of its record */
} fp_yield;

typedef struct fp_engine {
    const fp_recipe *recipe;
    const cm_settings *settings;
    fp_text filter, snippet;
    struct ffs_converters *converters;
    fp_counter counter;
    fp_words sieves;
    fp_bytes records;
    cm_arena scratch; /* of one block */
} fp_engine;

/* All three must outlive the engine. `cancelled` may be NULL. */
void fp_engine_init(fp_engine *engine, const fp_recipe *recipe, const cm_settings *settings,
                    const atomic_bool *cancelled);
void fp_engine_clear(fp_engine *engine);

/* Finds whatever is wrong with applying the recipe to blocks like these, which need no data. */
cairn_status fp_engine_check(const fp_recipe *recipe, const fp_operand *operands);

cairn_status fp_engine_run(fp_engine *engine, const fp_batch *batch, fp_yield *yield);

#endif
