/* Getting a derived array's sizes and pieces from wherever it is cheapest. Whatever a publisher
 * rank does not give, because it has gone or will not run the recipe, is made here. */
#include "cm/base/log.h"
#include "flexpath/derive/derived.h"

#include <inttypes.h>

cairn_status fp_fail_deriving(const fp_derived *derived, const fp_share *share, cairn_status status)
{
    uint64_t step = derived->subscriber->step;

    if (derived->author == FP_ASKED)
        return status;
    if (!share || derived->recipe->does.whole)
        return cm_fail(status, "cannot derive \"%s\" in step %" PRIu64 ": %s",
                       derived->recipe->name, step, cairn_last_error());
    return cm_fail(status, "cannot derive \"%s\" in step %" PRIu64 " from publisher rank %d: %s",
                   derived->recipe->name, step, share->rank, cairn_last_error());
}

static int compare_ranks(const void *rank, const void *share)
{
    return *(const int *)rank - ((const fp_share *)share)->rank;
}

fp_share *fp_share_of(const fp_derived *derived, const fp_block *block)
{
    return bsearch(&block->rank, derived->shares.at, derived->shares.count, sizeof(fp_share),
                   compare_ranks);
}

static bool can_map(const char *name)
{
    const cm_transport *transport;

    for (size_t i = 0; name && (transport = cm_transport_at(i)); i++) {
        if (strcmp(transport->name, name) == 0)
            return transport->capabilities & CM_MAPS;
    }
    return false;
}

/* Code runs where the data is, and where subscribers can share it. Changing the order or the type
 * there saves something only if fewer bytes then have to be copied across. */
static bool runs_at_publisher(const fp_derived *derived)
{
    const fp_recipe *recipe = derived->recipe;
    const fp_welcome *welcome = derived->subscriber->welcome;
    fp_element source = derived->operands.at->element;
    uint64_t placement = derived->subscriber->member.settings.placement;

    if (recipe->does.whole || !welcome->contacts)
        return false;
    if (recipe->does.place != CAIRN_CHEAPEST)
        return recipe->does.place == CAIRN_AT_PUBLISHER;
    if (placement == CM_PLACEMENT_INLINE || placement == CM_PLACEMENT_HELPER)
        return true;
    if (placement == CM_PLACEMENT_STAGER || derived->scale.is_here)
        return false;
    return !fp_recipe_is_plain(recipe) ||
           (!can_map(welcome->transport) &&
            fp_element_size(fp_derived_element(derived)) < fp_element_size(source));
}

static cairn_status ask_publisher(fp_derived *derived, fp_need *needs, size_t count)
{
    cairn_subscriber *subscriber = derived->subscriber;
    fp_order order = fp_order_of(FP_ORDER_TAP, derived->recipe->name, derived->recipe);
    uint64_t placement = subscriber->member.settings.placement;

    order.subscriber = subscriber->welcome->subscriber;
    if (placement == CM_PLACEMENT_INLINE)
        order.flags |= FP_ORDER_INLINE;
    if (placement == CM_PLACEMENT_HELPER || placement == CM_PLACEMENT_AUTO)
        order.flags |= FP_ORDER_HELPER;
    if (!derived->sources)
        derived->sources = calloc(subscriber->welcome->ranks, sizeof(fp_source *));
    if (!derived->sources)
        return cm_fail_memory();
    return fp_sources_gather_from(subscriber, derived->sources, &order, needs, count);
}

static void note_costs(fp_derived *derived, fp_share *share, const fp_result *result)
{
    fp_costs *costs = &derived->costs;
    double worked = cm_seconds((cm_time)result->worked);

    if (share->timed_at == derived->subscriber->taken)
        return;
    share->timed_at = derived->subscriber->taken;
    costs->slowest = CM_MAX(costs->slowest, cm_seconds((cm_time)result->took));
    costs->longest_work = CM_MAX(costs->longest_work, worked);
    costs->work += worked;
    costs->bytes += fp_share_input_bytes(derived, share);
}

/* One that compares steps would forget the last by moving. */
bool fp_derived_weigh(fp_derived *derived)
{
    const fp_member *member = &derived->subscriber->member;
    const fp_recipe *recipe = derived->recipe;
    fp_scale *scale = &derived->scale;
    fp_costs costs = derived->costs;

    derived->costs = (fp_costs){0};
    if (member->settings.placement != CM_PLACEMENT_AUTO || recipe->does.place != CAIRN_CHEAPEST ||
        (scale->is_here ? costs.running : costs.work) == 0 || !fp_recipe_can_run(recipe) ||
        (recipe->inquiry && recipe->inquiry->compare))
        return false;
    costs.bytes = can_map(derived->subscriber->welcome->transport) ? 0 : costs.bytes;
    if (!fp_scale_weigh(scale, &costs))
        return false;
    if (member->settings.node.verbose)
        cm_say("channel \"%s\": \"%s\" moves to the %s after step %" PRIu64 "; a step takes "
               "%.3g ms here, and %.3g ms at the publisher, or %.3g ms if that is not busy",
               member->name, recipe->inquiry ? recipe->does.from : recipe->name,
               scale->is_here ? "subscriber" : "publisher", derived->subscriber->step,
               scale->here * 1e3, scale->there * 1e3, scale->there_alone * 1e3);
    return true;
}

static cairn_status take_result(fp_derived *derived, fp_share *share, const fp_result *result)
{
    CM_TRY(fp_raise(&(fp_signal){.status = (uint32_t)result->status, .text = result->text}));
    note_costs(derived, share, result);
    if (share->sized_at == derived->subscriber->taken ||
        (result->size_count == 0 && !fp_recipe_resizes(derived->recipe)))
        return CAIRN_OK;
    return fp_derived_resize(derived, share, result->sizes, result->size_count);
}

/* Between sites, that may cost far more than was meant. */
static void remark_on_refusal(fp_derived *derived, const fp_source *source)
{
    cairn_subscriber *subscriber = derived->subscriber;

    if (!subscriber->member.gateway || subscriber->book.has_remarked ||
        fp_source_refusal(source) == CAIRN_OK)
        return;
    subscriber->book.has_remarked = true;
    if (subscriber->member.rank == 0)
        cm_say("channel \"%s\": \"%s\" is derived here, so all of its source crosses: %s",
               subscriber->member.name, derived->recipe->name, cairn_last_error());
}

/* A rank that refuses what cannot run here is asked afresh the next time. */
static cairn_status take_refusal(fp_derived *derived, fp_source **source)
{
    cm_fault refusal = {0};

    if (derived->recipe->does.place == CAIRN_CHEAPEST && fp_recipe_can_run(derived->recipe)) {
        remark_on_refusal(derived, *source);
        return CAIRN_OK;
    }
    cm_fault_keep(&refusal, fp_source_refusal(*source));
    if (refusal.status != CAIRN_OK) {
        fp_source_close(*source);
        *source = NULL;
    }
    return cm_fault_hand_over(&refusal);
}

/* Heeds what the share's publisher rank has said of this step, if it has been asked. */
static cairn_status hear(fp_derived *derived, fp_share *share)
{
    if (!derived->sources || !derived->sources[share->rank])
        return CAIRN_OK;

    const fp_result *result = fp_source_result(derived->sources[share->rank]);
    cairn_status status = result ? take_result(derived, share, result)
                                 : take_refusal(derived, &derived->sources[share->rank]);

    return status == CAIRN_OK ? status : fp_fail_deriving(derived, share, status);
}

static cairn_status size_shares(fp_derived *derived, fp_share *shares, size_t count)
{
    uint64_t now = derived->subscriber->taken;
    fp_needs *needs = &derived->needs;

    needs->count = 0;
    for (fp_share *share = shares; runs_at_publisher(derived) && share < shares + count; share++) {
        if (share->sized_at != now)
            CM_TRY(
                CM_PUSH(needs, (fp_need){&derived->blocks.at[share->first], .key = fp_no_piece}));
    }
    if (needs->count)
        CM_TRY(ask_publisher(derived, needs->at, needs->count));
    for (fp_share *share = shares; share < shares + count; share++) {
        CM_TRY(hear(derived, share));
        if (share->sized_at != now)
            CM_TRY(fp_share_make(derived, share));
    }
    return CAIRN_OK;
}

static cairn_status size_with_lock(fp_derived *derived, fp_share *shares, size_t count)
{
    cm_loop *loop = fp_loop(&derived->subscriber->member);

    CM_TRY(cm_loop_enter(loop));
    return cm_loop_return(loop, size_shares(derived, shares, count));
}

cairn_status fp_derived_array(fp_derived *derived, fp_array **array)
{
    cairn_subscriber *subscriber = derived->subscriber;

    *array = &derived->array;
    if (!derived->laid_out) {
        CM_TRY(fp_check_deployed_inputs(derived));

        const char *missing = fp_missing_input(&subscriber->catalog, derived->recipe);
        cairn_status status = missing ? fp_fail_not_found(subscriber, missing, "an array")
                                      : fp_derived_lay_out(derived, &subscriber->catalog);

        if (status != CAIRN_OK)
            return fp_fail_deriving(derived, NULL, status);
    }
    if (!fp_recipe_joins(derived->recipe) || derived->joined_at == subscriber->taken)
        return CAIRN_OK;
    CM_TRY(size_with_lock(derived, derived->shares.at, derived->shares.count));
    fp_derived_join(derived);
    derived->joined_at = subscriber->taken;
    return CAIRN_OK;
}

cairn_status fp_derived_size_block(fp_derived *derived, const fp_block *block)
{
    fp_share *share = fp_share_of(derived, block);

    if (!fp_recipe_resizes(derived->recipe) || share->sized_at == derived->subscriber->taken)
        return CAIRN_OK;
    return size_with_lock(derived, share, 1);
}

cairn_status fp_derived_size_blocks(fp_derived *derived, size_t first, size_t last)
{
    fp_array *array;

    CM_TRY(fp_derived_array(derived, &array));

    fp_share *share = fp_share_of(derived, &array->blocks[first]);

    return size_with_lock(derived, share,
                          (size_t)(fp_share_of(derived, &array->blocks[last]) - share) + 1);
}

cairn_status fp_derived_gather(fp_derived *derived, const fp_selection *selection, char *out)
{
    fp_needs *needs = &derived->subscriber->needs;

    if (runs_at_publisher(derived))
        CM_TRY(ask_publisher(derived, needs->at, needs->count));
    else if (fp_can_make_pieces(derived, needs))
        return fp_make_pieces(derived, selection, out);
    for (size_t i = 0; i < needs->count; i++) {
        fp_need *need = &needs->at[i];
        const fp_entry *entry = need->block->entry;
        fp_share *share = fp_share_of(derived, need->block);

        CM_TRY(hear(derived, share));
        if (need->data.buffer)
            continue;
        CM_TRY(fp_share_make(derived, share));
        need->data = (cm_slice){cm_buffer_hold(share->made.buffer),
                                share->made.offset + entry->offset, entry->bytes};
        need->whole = true;
    }
    return CAIRN_OK;
}
