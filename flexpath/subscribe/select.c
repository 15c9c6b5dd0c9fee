/* Checks what a call asks for against the array, and fills in what it leaves out. */
#include "flexpath/subscribe/select.h"

#include <stdio.h>

#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1

const size_t fp_adjacent[FFS_MAX_DIMS] = {EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES};

const char *fp_region_text(const fp_selection *selection, ffs_box indexes, char out[192])
{
    size_t used = (size_t)snprintf(out, 192, "[");

    for (size_t d = 0; d < indexes.ndims && used < 120; d++) {
        size_t stride = selection->stride[d], count = indexes.count[d];
        size_t start = selection->start[d] + indexes.start[d] * stride;

        used += (size_t)snprintf(out + used, 192 - used, "%s%zu:%zu", d ? ", " : "", start,
                                 count ? start + (count - 1) * stride + 1 : start);
        if (stride > 1)
            used += (size_t)snprintf(out + used, 192 - used, ":%zu", stride);
    }
    snprintf(out + used, 192 - used, "]");
    return out;
}

cairn_status fp_fail_outside(const fp_selection *selection, const char *what, const char *where)
{
    const char *name = fp_selection_name(selection);
    char text[192];

    if (selection->block)
        return cm_fail(CAIRN_INVALID, "the %s %s lies outside block %zu of \"%s\", which holds %s",
                       what, where, selection->asked->block, name,
                       ffs_box_text((ffs_box){selection->ndims, ffs_origin, selection->bounds},
                                    text, sizeof text));
    return cm_fail(CAIRN_INVALID, "the %s %s lies outside \"%s\", %s", what, where, name,
                   fp_entry_text(selection->array->first.entry, text));
}

static cairn_status choose_converter(cairn_subscriber *subscriber, fp_selection *selection)
{
    const cairn_type *type = selection->asked->type;
    const char *name = fp_selection_name(selection);

    CM_TRY(fp_find_type(subscriber, selection->array, selection->array->first.entry,
                        &selection->sent));
    if (!selection->sent->flat || !type->flat)
        return cm_fail(
            CAIRN_WRONG_TYPE,
            "the type '%s' has strings or pointers, so \"%s\" cannot be read as an array "
            "of it; use cairn_get_record",
            (type->flat ? selection->sent : type)->name, name);
    selection->element = type->size;
    if (type->id == selection->sent->id && type->inert)
        return CAIRN_OK;
    return fp_find_converter(subscriber, name, selection->sent, type, &selection->converter);
}

static cairn_status choose_element(cairn_subscriber *subscriber, fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const fp_entry *entry = selection->array->first.entry;

    selection->sent = NULL;
    selection->converter = NULL;
    if (asked->type && asked->kind && asked->kind != CAIRN_RECORD)
        return cm_fail(CAIRN_INVALID, "a selection of \"%s\" takes a kind or a type, not both",
                       fp_entry_name(entry));
    if (asked->type)
        return choose_converter(subscriber, selection);
    if (entry->kind == CAIRN_RECORD)
        return cm_fail(CAIRN_WRONG_TYPE,
                       "\"%s\" holds records, so it is read with a type, by cairn_get_selection or "
                       "cairn_get_record",
                       fp_entry_name(entry));
    selection->element = cairn_kind_size(asked->kind);
    return fp_check_kind(entry, asked->kind);
}

static cairn_status choose_bounds(cairn_subscriber *subscriber, fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const fp_entry *entry = selection->array->first.entry;
    bool has_indexes =
        asked->start || asked->count || asked->stride || asked->points || asked->memory.shape;
    char text[192];

    selection->block = NULL;
    selection->ndims = entry->ndims;
    selection->bounds = fp_entry_shape(entry);
    if (asked->in_block) {
        CM_TRY(fp_block_at(subscriber, selection->array, asked->block, &selection->block));
        selection->bounds = fp_entry_box(selection->block->entry).count;
        if (selection->sent) /* single records need not agree in size */
            CM_TRY(fp_find_type(subscriber, selection->array, selection->block->entry,
                                &selection->sent));
    } else if (entry->form != CAIRN_GLOBAL_ARRAY) {
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" is %s, which is read by block",
                       fp_entry_name(entry), fp_entry_text(entry, text));
    }
    if (asked->ndims != entry->ndims && (asked->ndims || has_indexes || !asked->in_block))
        return cm_fail(CAIRN_INVALID, "\"%s\" is %s, and the selection has %zu dimensions",
                       fp_entry_name(entry), fp_entry_text(entry, text), asked->ndims);
    return CAIRN_OK;
}

static cairn_status complete_box(fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const size_t *bounds = selection->bounds;
    char region[192];

    if (!asked->start != !asked->count)
        return cm_fail(CAIRN_INVALID,
                       "a selection of \"%s\" needs both a start and a count, or neither",
                       fp_selection_name(selection));
    selection->start = asked->start ? asked->start : ffs_origin;
    selection->count = asked->count ? asked->count : asked->stride ? selection->counted : bounds;
    selection->stride = asked->stride ? asked->stride : fp_adjacent;
    for (size_t d = 0; asked->stride && d < selection->ndims; d++) {
        if (asked->stride[d] == 0)
            return cm_fail(CAIRN_INVALID,
                           "a selection of \"%s\" has a stride of 0 in dimension %zu",
                           fp_selection_name(selection), d);
        selection->counted[d] = ffs_strides_within(bounds[d], asked->stride[d]);
    }
    for (size_t d = 0; asked->start && d < selection->ndims; d++) {
        if (!ffs_strides_fit(asked->start[d], asked->count[d], selection->stride[d], bounds[d]))
            return fp_fail_outside(
                selection, "region",
                fp_region_text(selection, (ffs_box){selection->ndims, ffs_origin, asked->count},
                               region));
    }
    return CAIRN_OK;
}

static cairn_status check_points(const fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;

    if (asked->start || asked->count || asked->stride || asked->memory.shape || !asked->points ||
        selection->ndims == 0)
        return cm_fail(CAIRN_INVALID,
                       "a selection of points of \"%s\" needs their indexes, and takes no start, "
                       "count, stride or shape of memory",
                       fp_selection_name(selection));
    return CAIRN_OK;
}

/* The block that a selection is all of, if that is plain to see. */
static const fp_block *whole_block(const fp_selection *selection)
{
    const fp_array *array = selection->array;
    const fp_block *block = selection->block ? selection->block : array->blocks;

    if (selection->converter || selection->asked->points || array->limited || array->discarded ||
        (!selection->block && array->count != 1) || block->entry->bytes != selection->bytes)
        return NULL;
    /* With as many elements as it has, a selection within a block is that block. */
    for (size_t d = 0; !selection->block && d < selection->ndims; d++) {
        if (fp_entry_box(block->entry).count[d] != selection->bounds[d])
            return NULL;
    }
    return block;
}

/* Most gets are of one whole block, and need no plan. */
static cairn_status need_whole(cairn_subscriber *subscriber, fp_selection *selection,
                               const fp_block *block)
{
    uint64_t *key = selection->only, *where = key + FP_KEY_LEAD;

    key[FP_KEY_BLOCK] = block->index;
    key[FP_KEY_NDIMS] = key[FP_KEY_STRETCHES] = key[FP_KEY_POINTS] = 0;
    key[FP_KEY_BOUND] = selection->array->bound;
    for (size_t d = 0; d < selection->ndims; d++) {
        where[d] = 0;
        where[selection->ndims + d] = selection->count[d];
    }
    selection->overlapping = false;
    return CM_PUSH(&subscriber->needs, (fp_need){.block = block, .key = key, .where = where});
}

/* A derivation gives the same wherever it runs, so it is exact. */
static void find_bound(const cairn_subscriber *subscriber, fp_array *array)
{
    double bound = array->derived ? 0
                                  : cm_bound_for(subscriber->member.settings.error_bound,
                                                 fp_entry_name(array->first.entry));

    memcpy(&array->bound, &bound, sizeof bound);
    array->has_bound = true;
}

static cairn_status place_and_plan(cairn_subscriber *subscriber, fp_selection *selection)
{
    const cairn_selection *asked = selection->asked;
    const char *name = fp_selection_name(selection);
    ffs_box out = {1, NULL, &asked->point_count};

    if (asked->points || asked->point_count) {
        CM_TRY(check_points(selection));
    } else {
        CM_TRY(complete_box(selection));
        out = (ffs_box){selection->ndims, NULL, selection->count};
    }
    if (!ffs_box_bytes(out, selection->element, &selection->bytes))
        return cm_fail(CAIRN_LIMIT, "the selection of \"%s\" is too large for any memory", name);
    CM_TRY(fp_memory_place(&asked->memory, name, out.ndims, out.count, selection->element,
                           &selection->placement));
    subscriber->needs.count = 0;
    if (selection->bytes == 0)
        return CAIRN_OK;
    if (subscriber->member.settings.error_bound[0] && !selection->array->has_bound)
        find_bound(subscriber, selection->array);

    const fp_block *block = whole_block(selection);

    return block ? need_whole(subscriber, selection, block) : fp_plan_needs(subscriber, selection);
}

cairn_status fp_select(cairn_subscriber *subscriber, const char *name, const cairn_selection *asked,
                       fp_selection *selection)
{
    selection->asked = asked;
    CM_TRY(fp_find_array(subscriber, name, &selection->array));
    CM_TRY(choose_element(subscriber, selection));
    CM_TRY(choose_bounds(subscriber, selection));
    return place_and_plan(subscriber, selection);
}

cairn_status fp_select_bytes(cairn_subscriber *subscriber, fp_array *array, const fp_block *block,
                             fp_selection *selection)
{
    static const cairn_selection all;

    *selection = (fp_selection){.asked = &all,
                                .array = array,
                                .block = block,
                                .ndims = block->entry->ndims,
                                .bounds = fp_entry_box(block->entry).count,
                                .element = fp_entry_element(block->entry)};
    return place_and_plan(subscriber, selection);
}
