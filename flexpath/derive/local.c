/* Running a recipe at the subscriber. The derivation's own needs are those of its inputs. */
#include "ffs/cast.h"
#include "flexpath/derive/derived.h"

static fp_yield yield_of(fp_derived *derived)
{
    cairn_node *node = derived->subscriber->member.node;

    return (fp_yield){node, node->manager.pool, .sizes = &derived->sizes};
}

static void count_run(fp_derived *derived, fp_share *share)
{
    derived->subscriber->book.runs += share->run_at != derived->subscriber->taken;
    share->run_at = derived->subscriber->taken;
}

/* Memory for keys and for whole arrays, until the run is over. */
static cairn_status take(cm_arena *arena, size_t size, void **memory)
{
    *memory = cm_arena_take(arena, CM_MAX(size, 1));
    return *memory ? CAIRN_OK : cm_fail_memory();
}

/* With a NULL `axes`, it is the whole block. */
static cairn_status add_need(fp_derived *derived, const fp_block *block, size_t ndims,
                             uint64_t **axes)
{
    void *memory;

    CM_TRY(take(&derived->arena, (FP_KEY_LEAD + 3 * ndims) * sizeof(uint64_t), &memory));

    uint64_t *key = memset(memory, 0, FP_KEY_LEAD * sizeof *key);

    key[FP_KEY_BLOCK] = block->index;
    key[FP_KEY_NDIMS] = ndims;
    if (axes)
        *axes = key + FP_KEY_LEAD;
    return CM_PUSH(&derived->needs, (fp_need){.block = block, .key = key});
}

static void begin(fp_derived *derived)
{
    derived->needs.count = 0;
    cm_arena_reset(&derived->arena);
}

/* Whole shares */

static size_t input_blocks(const fp_derived *derived, const fp_share *share, size_t input)
{
    return derived->recipe->does.whole ? derived->inputs[input]->count : share->count;
}

size_t fp_share_input_bytes(const fp_derived *derived, const fp_share *share)
{
    size_t bytes = 0;

    for (size_t input = 0; input < derived->recipe->input_count; input++) {
        for (size_t i = 0; i < input_blocks(derived, share, input); i++)
            bytes += derived->inputs[input]->blocks[share->first + i].entry->bytes;
    }
    return bytes;
}

static cairn_status fetch_inputs(fp_derived *derived, const fp_share *share)
{
    for (size_t input = 0; input < derived->recipe->input_count; input++) {
        const fp_block *blocks = derived->inputs[input]->blocks + share->first;

        for (size_t i = 0; i < input_blocks(derived, share, input); i++) {
            if (blocks[i].entry->bytes)
                CM_TRY(add_need(derived, &blocks[i], 0, NULL));
        }
    }
    return fp_fetch_needs(derived->subscriber, &derived->needs);
}

static cairn_status check_covered(fp_derived *derived, const fp_array *array, ffs_box whole)
{
    ffs_box_space space;
    ffs_box gap, *boxes;
    char region[192];
    void *memory;

    CM_TRY(take(&derived->arena, array->count * sizeof *boxes, &memory));
    boxes = memory;
    for (size_t i = 0; i < array->count; i++)
        boxes[i] = fp_entry_box(array->blocks[i].entry);
    if (ffs_box_find_gap(whole, boxes, array->count, &space, &gap))
        return cm_fail(CAIRN_NOT_FOUND, "no block of \"%s\" covers the region %s",
                       fp_entry_name(array->first.entry), ffs_box_text(gap, region, sizeof region));
    return CAIRN_OK;
}

/* Joins an input's blocks, whose needs start at `*next`. */
static cairn_status show_whole(fp_derived *derived, size_t input, const fp_need **next)
{
    const fp_array *array = derived->inputs[input];
    fp_operand *operand = &derived->operands.at[input];
    bool is_global = array->first.entry->form == CAIRN_GLOBAL_ARRAY;
    size_t element = fp_element_size(operand->element), bytes, stacked = 0;
    void *joined;

    ffs_box_bytes(operand->box, element, &bytes);
    if (is_global && bytes)
        CM_TRY(check_covered(derived, array, operand->box));
    if (array->count == 1) {
        operand->data = bytes ? cm_slice_data((*next)++->data) : NULL;
        return CAIRN_OK;
    }
    CM_TRY(take(&derived->arena, bytes, &joined));
    operand->data = joined;
    for (size_t i = 0; i < array->count; i++) {
        const fp_entry *entry = array->blocks[i].entry;
        ffs_box box = fp_entry_box(entry);

        if (entry->bytes && is_global)
            ffs_box_copy(joined, operand->box, cm_slice_data((*next)++->data), box, box, element);
        else if (entry->bytes)
            memcpy((char *)joined + stacked, cm_slice_data((*next)++->data), entry->bytes);
        stacked += entry->bytes;
    }
    return CAIRN_OK;
}

static cairn_status run_share(fp_derived *derived, const fp_share *share, fp_yield *yield)
{
    const fp_need *next = derived->needs.at;
    fp_batch batch = {derived->subscriber->step, share->rank, share->count,
                      fp_derived_operands(derived, share->first)};

    for (size_t input = 0; input < derived->recipe->input_count; input++) {
        if (derived->recipe->does.whole) {
            CM_TRY(show_whole(derived, input, &next));
            continue;
        }
        for (size_t i = share->first; i < share->first + share->count; i++)
            fp_derived_operands(derived, i)[input].data =
                derived->inputs[input]->blocks[i].entry->bytes ? cm_slice_data(next++->data) : NULL;
    }
    return fp_engine_run(&derived->engine, &batch, yield);
}

/* Sizes that the publisher gave before it went have been used already, and must stand. */
static cairn_status take_sizes(fp_derived *derived, fp_share *share, const fp_yield *yield)
{
    const fp_entry *last = derived->blocks.at[share->first + share->count - 1].entry;

    if (share->sized_at != derived->subscriber->taken)
        return fp_derived_resize(derived, share, derived->sizes.at, derived->sizes.count);
    if (last->offset + cm_round_up(last->bytes, FP_ALIGNMENT) != yield->data.size)
        return cm_fail(CAIRN_FAULT, "it has given another result here than at the publisher");
    return CAIRN_OK;
}

/* Not getting the inputs is no answer for the step, so only what comes after that is kept. */
static cairn_status make_share(fp_derived *derived, fp_share *share)
{
    cm_loop *loop = fp_loop(&derived->subscriber->member);
    fp_yield yield = yield_of(derived);
    cm_time asked = cm_now();

    CM_TRY(fetch_inputs(derived, share));
    count_run(derived, share);
    cm_loop_unlock(loop);

    cm_time fetched = cm_now();
    cairn_status status = run_share(derived, share, &yield);

    derived->costs.fetching += cm_seconds(fetched - asked);
    derived->costs.running += cm_seconds(cm_now() - fetched);
    derived->costs.bytes += fp_share_input_bytes(derived, share);
    if (status == CAIRN_OK)
        status = take_sizes(derived, share, &yield);
    if (status != CAIRN_OK)
        cm_fault_keep(&share->failure, fp_fail_deriving(derived, share, status));
    cm_loop_lock(loop);
    share->made = yield.data;
    derived->holds = true;
    return CAIRN_OK;
}

static cairn_status end(fp_derived *derived, cairn_status status)
{
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, status);
    fp_drop_needs(&derived->needs);
    return cm_fault_hand_over(&outcome);
}

cairn_status fp_share_make(fp_derived *derived, fp_share *share)
{
    if (!share->made.buffer && share->failure.status == CAIRN_OK) {
        begin(derived);
        CM_TRY(end(derived, make_share(derived, share)));
    }
    return cm_fault_raise(&share->failure);
}

/* Pieces */

/* A conversion that may fail must fail for the whole share, as it would at the publisher. */
bool fp_can_make_pieces(const fp_derived *derived, const fp_needs *needs)
{
    const fp_recipe *recipe = derived->recipe;
    fp_element from = derived->operands.at->element, to = fp_recipe_result(recipe, from);

    for (size_t i = 0; i < needs->count; i++) {
        if (needs->at[i].key[FP_KEY_POINTS] || needs->at[i].key[FP_KEY_STRETCHES])
            return false;
    }
    return fp_recipe_is_plain(recipe) && !recipe->does.whole &&
           (fp_element_id(from) == fp_element_id(to) ||
            (!from.type && !ffs_cast_may_fail(from.kind, to.kind)));
}

static cairn_status add_source_piece(fp_derived *derived, const fp_need *need)
{
    const fp_block *source = &derived->inputs[0]->blocks[need->block - derived->blocks.at];
    size_t ndims = need->key[FP_KEY_NDIMS];
    uint64_t *axes;

    CM_TRY(add_need(derived, source, ndims, &axes));
    for (size_t i = 0; i < 3 * ndims; i++) {
        size_t d = derived->recipe->does.transpose ? ndims - 1 - i % ndims : i % ndims;

        axes[i] = need->key[FP_KEY_LEAD + i - i % ndims + d];
    }
    return CAIRN_OK;
}

static cairn_status run_piece(fp_derived *derived, const fp_need *source, fp_yield *yield)
{
    fp_piece piece = fp_piece_of(source->key, source->block->entry);
    const char *data = cm_slice_data(source->data);
    size_t first = 0;

    if (source->whole && !fp_piece_is_run(&piece, &first)) {
        void *packed;

        CM_TRY(take(&derived->arena, fp_piece_bytes(&piece), &packed));
        fp_piece_pack(&piece, data, packed);
        data = packed;
        first = 0;
    }

    fp_operand operand = {.element = derived->operands.at->element,
                          .box = {piece.block->ndims, ffs_origin, piece.count},
                          .data = data + first};

    return fp_engine_run(&derived->engine, &(fp_batch){.blocks = 1, .operands = &operand}, yield);
}

static cairn_status make_pieces(fp_derived *derived, const fp_selection *selection, char *out)
{
    fp_needs *needs = &derived->subscriber->needs;
    cm_loop *loop = fp_loop(&derived->subscriber->member);
    cairn_status status = CAIRN_OK;
    size_t in_out, in_held;

    for (size_t i = 0; i < needs->count; i++)
        CM_TRY(add_source_piece(derived, &needs->at[i]));
    CM_TRY(fp_fetch_needs(derived->subscriber, &derived->needs));
    cm_loop_unlock(loop);
    for (size_t i = 0; status == CAIRN_OK && i < needs->count; i++) {
        fp_need *need = &needs->at[i];
        fp_yield yield = yield_of(derived);

        if (out && !selection->overlapping && fp_need_is_run(selection, need, &in_out, &in_held))
            yield.into = out + in_out;
        count_run(derived, fp_share_of(derived, need->block));
        status = run_piece(derived, &derived->needs.at[i], &yield);
        need->data = yield.data;
    }
    cm_loop_lock(loop);
    return status;
}

cairn_status fp_make_pieces(fp_derived *derived, const fp_selection *selection, char *out)
{
    begin(derived);
    return end(derived, make_pieces(derived, selection, out));
}
