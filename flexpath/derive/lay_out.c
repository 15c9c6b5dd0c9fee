/* A derived array's entries, as far as they follow from those of its inputs. */
#include "ffs/hash.h"
#include "flexpath/derive/derived.h"
#include "flexpath/wants/bounds.h"

const char *fp_missing_input(const fp_catalog *catalog, const fp_recipe *recipe)
{
    for (size_t i = 0; i < recipe->input_count; i++) {
        if (!fp_catalog_array(catalog, recipe->inputs[i]))
            return recipe->inputs[i];
    }
    return NULL;
}

static bool same_columns(ffs_box a, ffs_box b)
{
    return memcmp(a.count + 1, b.count + 1, (a.ndims - 1) * sizeof *a.count) == 0;
}

/* The shape of a per-rank array's blocks, end to end. One with no rows has no say in it. */
static cairn_status stack(const fp_array *array, const char *remedy, size_t *shape)
{
    const fp_entry *model = array->first.entry;
    size_t rows = 0;

    if (model->ndims == 0)
        return cm_fail(CAIRN_INVALID, "\"%s\" has no dimensions, so no rows to join",
                       fp_entry_name(model));
    for (size_t i = 0; i < array->count; i++) {
        const fp_entry *entry = array->blocks[i].entry;

        if (fp_entry_box(entry).count[0] == 0)
            continue;
        model = rows ? model : entry;
        if (!same_columns(fp_entry_box(entry), fp_entry_box(model)) ||
            __builtin_add_overflow(rows, fp_entry_box(entry).count[0], &rows))
            return cm_fail(CAIRN_INVALID,
                           "the rows of \"%s\" differ in length, so cannot be joined%s",
                           fp_entry_name(model), remedy);
    }
    memcpy(shape, fp_entry_box(model).count, model->ndims * sizeof *shape);
    shape[0] = rows;
    return CAIRN_OK;
}

static cairn_status add_whole_operand(fp_derived *derived, const fp_catalog *catalog, size_t input)
{
    const fp_entry *first = derived->inputs[input]->first.entry;
    size_t *shape = derived->whole_counts[input], bytes;
    fp_operand operand;

    CM_TRY(fp_operand_of(first, &catalog->types, &operand));
    if (first->form == CAIRN_GLOBAL_ARRAY)
        memcpy(shape, fp_entry_shape(first), first->ndims * sizeof *shape);
    else
        CM_TRY(stack(derived->inputs[input], "", shape));
    operand.shape = shape;
    operand.box = (ffs_box){first->ndims, ffs_origin, shape};
    if (!ffs_box_bytes(operand.box, fp_element_size(operand.element), &bytes) ||
        bytes > CM_MAX_BUFFER)
        return cm_fail(CAIRN_LIMIT, "\"%s\" is too large to be joined", fp_entry_name(first));
    return CM_PUSH(&derived->operands, operand);
}

static cairn_status add_operands(fp_derived *derived, const fp_catalog *catalog, size_t block)
{
    int rank = derived->inputs[0]->blocks[block].rank;
    fp_operand operand;

    for (size_t i = 0; i < derived->recipe->input_count; i++) {
        const fp_array *input = derived->inputs[i];

        CM_TRY(fp_check_block_count(derived->recipe, i, input->count, derived->inputs[0]->count));
        if (input->blocks[block].rank != rank)
            return cm_fail(CAIRN_INVALID,
                           "different ranks put block %zu of \"%s\" and of \"%s\", so `whole` must "
                           "be set",
                           block, derived->recipe->inputs[0], derived->recipe->inputs[i]);
        CM_TRY(fp_operand_of(input->blocks[block].entry, &catalog->types, &operand));
        CM_TRY(CM_PUSH(&derived->operands, operand));
    }
    return CAIRN_OK;
}

static cairn_status find_operands(fp_derived *derived, const fp_catalog *catalog)
{
    const fp_recipe *recipe = derived->recipe;

    derived->operands.count = 0;
    for (size_t i = 0; i < recipe->input_count; i++) {
        derived->inputs[i] = fp_catalog_array(catalog, recipe->inputs[i]);
        CM_TRY(fp_check_agreed(derived->inputs[i]));
        if (!fp_shows_blocks(derived->inputs[i]))
            return cm_fail(CAIRN_NOT_FOUND, "it needs all of \"%s\"%s", recipe->inputs[i],
                           derived->inputs[i]->limited
                               ? ", and this rank has declared only boxes of it"
                               : fp_discard_hint(derived->inputs[i]));
        if (recipe->does.whole)
            CM_TRY(add_whole_operand(derived, catalog, i));
    }
    for (size_t i = 0; !recipe->does.whole && i < derived->inputs[0]->count; i++)
        CM_TRY(add_operands(derived, catalog, i));
    return CAIRN_OK;
}

/* A layout may change in every step, and the types seldom do. */
static cairn_status check(fp_derived *derived)
{
    const fp_operand *operands = derived->operands.at;
    uint64_t words[3 * FP_MAX_INPUTS];
    size_t count = 0;

    for (size_t i = 0; i < derived->recipe->input_count; i++) {
        words[count++] = fp_element_id(operands[i].element);
        words[count++] = operands[i].box.ndims;
        words[count++] = fp_box_columns(operands[i].box);
    }

    uint64_t hash = ffs_hash(words, count * sizeof *words);

    if (hash != derived->checked)
        CM_TRY(fp_engine_check(derived->recipe, operands));
    derived->checked = hash;
    return CAIRN_OK;
}

static int by_first_row(const void *a, const void *b, void *derived)
{
    size_t x = fp_derived_operands(derived, *(const size_t *)a)->box.start[0];
    size_t y = fp_derived_operands(derived, *(const size_t *)b)->box.start[0];

    return x != y ? (x > y) - (x < y) : *(const size_t *)a < *(const size_t *)b ? -1 : 1;
}

/* The rows that are kept of a global array stay in its order, however it was shared out. */
static cairn_status order_rows(fp_derived *derived, size_t blocks)
{
    size_t end = 0;

    derived->order.count = 0;
    for (size_t i = 0; i < blocks; i++)
        CM_TRY(CM_PUSH(&derived->order, i));
    if (!derived->operands.at->shape)
        return CAIRN_OK;
    qsort_r(derived->order.at, blocks, sizeof(size_t), by_first_row, derived);
    for (size_t i = 0; i < blocks; i++) {
        const fp_operand *source = fp_derived_operands(derived, derived->order.at[i]);
        ffs_box box = source->box;

        if (ffs_box_is_empty(box))
            continue;
        if (box.start[0] < end ||
            !same_columns(box, (ffs_box){box.ndims, ffs_origin, source->shape}))
            return cm_fail(CAIRN_INVALID,
                           "the blocks of \"%s\" %s, so a filter needs `whole` to be set",
                           derived->recipe->does.from,
                           same_columns(box, (ffs_box){box.ndims, ffs_origin, source->shape})
                               ? "overlap"
                               : "hold parts of rows");
        end = ffs_box_end(box, 0);
    }
    return CAIRN_OK;
}

/* Gives the shape of the source if the result is a global array, and otherwise NULL. */
static cairn_status find_shape(fp_derived *derived, size_t *room, const size_t **shape)
{
    const fp_recipe *recipe = derived->recipe;
    const fp_entry *first = derived->inputs[0]->first.entry;

    *shape = recipe->does.whole                  ? derived->whole_counts[0]
             : first->form == CAIRN_GLOBAL_ARRAY ? fp_entry_shape(first)
                                                 : NULL;
    if (fp_recipe_resizes(recipe) && !fp_recipe_joins(recipe)) {
        *shape = NULL;
    } else if (fp_recipe_joins(recipe) && !*shape) {
        CM_TRY(stack(derived->inputs[0], "; set `by_block`", room));
        *shape = room;
    }
    return CAIRN_OK;
}

static cairn_status add_block(fp_derived *derived, size_t index, const size_t *shape)
{
    const fp_block *source = &derived->inputs[0]->blocks[index];
    int rank = derived->recipe->does.whole ? 0 : source->rank;
    fp_entry *entry;

    if (index == 0 || derived->shares.at[derived->shares.count - 1].rank != rank)
        CM_TRY(CM_PUSH(&derived->shares, (fp_share){.rank = rank, .first = index}));

    fp_share *share = &derived->shares.at[derived->shares.count - 1];

    CM_TRY(fp_result_compose(&derived->entries, derived->recipe,
                             fp_derived_operands(derived, index), shape, &entry));
    entry->written = source->entry->written;
    return CM_PUSH(&derived->blocks,
                   (fp_block){.rank = rank,
                              .writer = derived->recipe->does.whole ? 0 : source->writer,
                              .index = (uint32_t)share->count++});
}

static void forget_plan(fp_array *array)
{
    ffs_box_tree_free(&array->tree);
    array->tree = (ffs_box_tree){0};
    array->plan.valid = false;
    array->plans = 0;
}

/* The entries no longer move. A block has the place that the engine would give it. */
static void index_blocks(fp_derived *derived)
{
    uint64_t offset = 0;
    size_t at = 0;

    for (fp_block *block = derived->blocks.at; at < derived->entries.count; block++) {
        fp_entry *entry =
            (fp_entry *)fp_next_entry(derived->entries.at, derived->entries.count, &at);

        entry->offset = block->index ? offset : 0;
        offset = entry->offset + cm_round_up(entry->bytes, FP_ALIGNMENT);
        block->entry = entry;
    }
    forget_plan(&derived->array);
    derived->array.first = derived->blocks.at[0];
    derived->array.blocks = derived->blocks.at;
    derived->array.count = derived->blocks.count;
    derived->array.derived = derived;
}

cairn_status fp_derived_lay_out(fp_derived *derived, const fp_catalog *catalog)
{
    const fp_recipe *recipe = derived->recipe;
    size_t room[FFS_MAX_DIMS];
    const size_t *shape;

    CM_TRY(find_operands(derived, catalog));
    CM_TRY(check(derived));
    CM_TRY(find_shape(derived, room, &shape));

    size_t blocks = derived->operands.count / recipe->input_count;

    if (recipe->does.where)
        CM_TRY(order_rows(derived, blocks));
    derived->entries.count = derived->blocks.count = derived->shares.count = 0;
    for (size_t i = 0; i < blocks; i++)
        CM_TRY(add_block(derived, i, shape));
    index_blocks(derived);
    derived->laid_out = true;
    return CAIRN_OK;
}

cairn_status fp_derived_resize(fp_derived *derived, fp_share *share, const uint64_t *sizes,
                               size_t count)
{
    bool fits = count == share->count;
    uint64_t offset = 0;

    for (size_t i = 0; fits && i < count; i++)
        fits = fp_result_resize((fp_entry *)derived->blocks.at[share->first + i].entry,
                                derived->recipe, fp_derived_operands(derived, share->first + i),
                                sizes[i], &offset);
    if (!fits)
        return cm_fail(CAIRN_CORRUPT, "its result does not match the blocks that were announced");
    share->sized_at = derived->subscriber->taken;
    return CAIRN_OK;
}

void fp_derived_join(fp_derived *derived)
{
    size_t axis = fp_result_axis(derived->recipe, derived->array.first.entry), rows = 0;

    for (size_t i = 0; i < derived->order.count; i++) {
        const fp_entry *entry = derived->blocks.at[derived->order.at[i]].entry;
        ffs_box box = fp_entry_box(entry);

        /* A block that was put with no rows may have said anything of their length. */
        if (fp_box_rows(fp_derived_operands(derived, derived->order.at[i])->box) == 0) {
            memcpy((size_t *)box.count, fp_entry_shape(entry), box.ndims * sizeof *box.count);
            ((size_t *)box.count)[axis] = 0;
        }
        memset((size_t *)box.start, 0, box.ndims * sizeof *box.start);
        ((size_t *)box.start)[axis] = rows;
        rows += box.count[axis];
    }
    for (size_t i = 0; i < derived->blocks.count; i++)
        ((size_t *)fp_entry_shape(derived->blocks.at[i].entry))[axis] = rows;
    forget_plan(&derived->array);
}

void fp_derived_free_layout(fp_derived *derived)
{
    forget_plan(&derived->array);
    fp_plan_free(&derived->array.plan);
    free(derived->operands.at);
    free(derived->entries.at);
    free(derived->blocks.at);
    free(derived->shares.at);
    free(derived->order.at);
}
