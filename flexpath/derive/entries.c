#include "flexpath/derive/entries.h"

cairn_status fp_operand_of(const fp_entry *entry, const cm_map *types, fp_operand *operand)
{
    const char *name = fp_entry_name(entry);
    const cairn_type *type = NULL;

    /* Only subscribers know where a joined block lies, so neither side may tell. */
    bool is_placed = entry->form == CAIRN_GLOBAL_ARRAY && !(entry->flags & FP_JOINED);

    if (entry->kind == CAIRN_RECORD) {
        type = cm_map_get(types, fp_entry_typing(entry)->id);
        if (type && !type->flat)
            return cm_fail(CAIRN_WRONG_TYPE,
                           "\"%s\" holds records with strings or pointers, and is no array", name);
        if (!type || type->foreign || type->size != fp_entry_element(entry))
            return cm_fail(CAIRN_CORRUPT, "\"%s\" has come without a type that fits it", name);
    }
    *operand =
        (fp_operand){.element = {entry->kind, type, fp_entry_kind_as_put(entry) == CAIRN_BOOL},
                     .shape = is_placed ? fp_entry_shape(entry) : NULL,
                     .box = fp_entry_box(entry),
                     .writer = fp_entry_writer(entry, 0)};
    return CAIRN_OK;
}

cairn_status fp_check_block_count(const fp_recipe *recipe, size_t index, size_t count,
                                  size_t source_count)
{
    if (count == source_count)
        return CAIRN_OK;
    return cm_fail(CAIRN_INVALID,
                   "\"%s\" has %zu blocks and \"%s\" has %zu; each rank must put them alike, "
                   "unless `whole` is set",
                   recipe->inputs[index], count, recipe->inputs[0], source_count);
}

cairn_status fp_result_compose(fp_bytes *entries, const fp_recipe *recipe, const fp_operand *source,
                               const size_t *shape, fp_entry **entry)
{
    fp_element element = fp_recipe_result(recipe, source->element);
    bool bools = element.bools && !recipe->does.snippet && !recipe->does.function;
    size_t ndims = recipe->does.output ? 0 : source->box.ndims, bytes;
    size_t whole[FFS_MAX_DIMS], start[FFS_MAX_DIMS], count[FFS_MAX_DIMS];

    for (size_t d = 0; d < ndims; d++) {
        size_t to = recipe->does.transpose ? ndims - 1 - d : d;

        whole[to] = shape ? shape[d] : 0;
        start[to] = shape ? source->box.start[d] : 0;
        count[to] = source->box.count[d];
    }
    if (!ffs_box_bytes((ffs_box){ndims, start, count}, fp_element_size(element), &bytes))
        return cm_fail(CAIRN_LIMIT, "a block of \"%s\" is too large for any memory", recipe->name);
    CM_TRY(fp_entry_compose(entries,
                            &(fp_description){.name = recipe->name,
                                              .form = shape ? CAIRN_GLOBAL_ARRAY : CAIRN_RANK_ARRAY,
                                              .kind = bools ? CAIRN_BOOL : element.kind,
                                              .ndims = ndims,
                                              .shape = whole,
                                              .start = start,
                                              .count = count,
                                              .type = element.type,
                                              .element = fp_element_size(element)},
                            NULL, 0, entry));
    (*entry)->bytes = bytes;
    entries->count += (*entry)->size;
    return CAIRN_OK;
}

bool fp_result_resize(fp_entry *entry, const fp_recipe *recipe, const fp_operand *source,
                      uint64_t size, uint64_t *offset)
{
    const cairn_type *record = recipe->does.output;
    size_t rows = fp_box_rows(source->box);

    if (record ? size < record->size || size > CM_MAX_BUFFER
               : size > rows || (size < rows && !recipe->does.where))
        return false;
    if (record && !record->flat) {
        entry->bytes = ((fp_typing *)fp_entry_typing(entry))->element = size;
    } else if (!record && recipe->does.where) {
        ((size_t *)fp_entry_box(entry).count)[fp_result_axis(recipe, entry)] = size;
        entry->bytes = size * fp_box_columns(source->box) * fp_entry_element(entry);
    }
    entry->offset = *offset;
    *offset += cm_round_up(record ? size : entry->bytes, FP_ALIGNMENT);
    return true;
}
