/* A recipe's filter and snippet: how they are shown a block, compiled for it, and called. */
#ifndef FLEXPATH_TEXT_H
#define FLEXPATH_TEXT_H

#include "cod/frame.h"
#include "ffs/box.h"
#include "flexpath/derive/recipe.h"

/* One block of one of a recipe's inputs. */
typedef struct fp_operand {
    fp_element element;
    const size_t *shape; /* of its array; NULL if the block has no place in one */
    ffs_box box;
    const void *data;
    int writer; /* the rank that put it, if that is not the rank that has it; or else 0 */
} fp_operand;

static inline size_t fp_box_rows(ffs_box box)
{
    return box.ndims ? box.count[0] : 1;
}

static inline size_t fp_box_columns(ffs_box box)
{
    size_t columns = 1;

    for (size_t d = 1; d < box.ndims; d++)
        columns *= box.count[d];
    return columns;
}

/* One of the two texts. It is compiled again whenever the inputs' types change. */
typedef struct fp_text {
    const fp_recipe *recipe;
    const cm_settings *settings;
    const atomic_bool *cancelled; /* or NULL */
    bool is_filter;

    uint64_t signature[2 * FP_MAX_INPUTS];
    cairn_snippet *snippet;
    bool writes_in_place;
} fp_text;

/* Finds the mistakes in both texts. With NULL `operands`, only those that no type could excuse. */
cairn_status fp_texts_check(const fp_recipe *recipe, const fp_operand *operands);

/* In these, `input` shows the same block as `operands`. */

/* Fills `out`: for a filter, with a byte for each row, which is 1 to keep it. It is not empty. */
cairn_status fp_text_elements(fp_text *text, const fp_operand *operands, const cairn_input *input,
                              void *out, size_t bytes);
/* Gives a snippet's output record, which is valid until the next call. */
cairn_status fp_text_record(fp_text *text, const fp_operand *operands, const cairn_input *input,
                            const void **record);
void fp_text_clear(fp_text *text);

#endif
