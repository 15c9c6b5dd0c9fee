/* The entries that a recipe reads, and those of its result, which both sides work out alike. */
#ifndef FLEXPATH_ENTRIES_H
#define FLEXPATH_ENTRIES_H

#include "cm/base/map.h"
#include "flexpath/derive/engine.h"

/* Gives an operand with no data. `types` has those of records, by id. */
cairn_status fp_operand_of(const fp_entry *entry, const cm_map *types, fp_operand *operand);

/* Fails unless one rank has as many blocks of input `index` as of the source. */
cairn_status fp_check_block_count(const fp_recipe *recipe, size_t index, size_t count,
                                  size_t source_count);

/* Adds the entry that a block gives if no row is left out. With a `shape`, which is that of the
 * source's array, it is part of a global array. */
cairn_status fp_result_compose(fp_bytes *entries, const fp_recipe *recipe, const fp_operand *source,
                               const size_t *shape, fp_entry **entry);

/* The dimension of a result along which the source's rows lie. */
static inline size_t fp_result_axis(const fp_recipe *recipe, const fp_entry *result)
{
    return recipe->does.transpose ? result->ndims - 1U : 0;
}

/* Gives such an entry a size from an fp_yield, which need not be trusted, and the place at
 * `*offset`, which it moves on. Returns false if the block cannot have that size. */
bool fp_result_resize(fp_entry *entry, const fp_recipe *recipe, const fp_operand *source,
                      uint64_t size, uint64_t *offset);

#endif
