/* The order of a publisher's ranks in one step: by an attribute that each gives, or by number. */
#include "cm/base/log.h"
#include "ffs/cast.h"
#include "flexpath/stage/lane.h"
#include "flexpath/subscribe/select.h"

#include <inttypes.h>
#include <math.h>

typedef struct standing {
    uint32_t rank;
    const fp_entry *entry; /* its first block of the array, if it has one that is not empty */
    double value;
} standing;

static int compare_starts(const fp_entry *a, const fp_entry *b)
{
    ffs_box x = fp_entry_box(a), y = fp_entry_box(b);

    for (size_t d = 0; d < x.ndims; d++) {
        if (x.start[d] != y.start[d])
            return x.start[d] < y.start[d] ? -1 : 1;
    }
    return 0;
}

/* Ranks that do not give the attribute come last. */
static int compare(const void *first, const void *second)
{
    const standing *a = first, *b = second;
    int by_start =
        a->entry && b->entry ? compare_starts(a->entry, b->entry) : !a->entry - !b->entry;

    if (by_start)
        return by_start;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->rank < b->rank ? -1 : 1;
}

static cairn_status read_value(fp_lane *lane, const fp_entry *entry, size_t block, double *value)
{
    cairn_selection first = {.kind = entry->kind,
                             .ndims = entry->ndims,
                             .start = ffs_origin,
                             .count = fp_adjacent,
                             .in_block = true,
                             .block = block};
    uint64_t element;

    if (entry->kind == CAIRN_RECORD || !ffs_can_cast(entry->kind, CAIRN_FLOAT64))
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" holds %s, which has no order",
                       fp_entry_name(entry), cairn_kind_name(entry->kind));
    CM_TRY(cairn_get_selection(lane->source, fp_entry_name(entry), &first, &element));
    ffs_cast(value, CAIRN_FLOAT64, (ffs_numbers){entry->kind, &element, 1});
    *value = isnan(*value) ? INFINITY : *value;
    return CAIRN_OK;
}

static cairn_status read_attribute(fp_lane *lane, const char *name, standing *ranks)
{
    fp_array *array;

    CM_TRY(fp_find_array(lane->source, name, &array));
    for (size_t i = 0; i < array->count; i++) {
        const fp_entry *entry = array->blocks[i].entry;
        standing *own = &ranks[array->blocks[i].rank];

        if (own->entry || entry->bytes == 0)
            continue;
        own->entry = entry;
        if (entry->form == CAIRN_RANK_ARRAY)
            CM_TRY(read_value(lane, entry, i, &own->value));
    }
    return CAIRN_OK;
}

/* A step that lacks the attribute keeps the order that there is. */
cairn_status fp_lane_order(fp_lane *lane)
{
    const char *name = lane->stager->staging->order_by;
    uint32_t count = lane->source->welcome->ranks;
    bool is_given = name && fp_catalog_array(&lane->source->catalog, name);
    char hint[96];

    if (lane->places.count && !is_given)
        return CAIRN_OK;
    if (name && !is_given && lane->crew.group.rank == 0)
        cm_say("step %" PRIu64 " of channel \"%s\" has no array \"%s\"%s; until one has, ranks are "
               "in the order of their numbers",
               lane->source->step, lane->channel->from, name,
               fp_catalog_hint(&lane->source->catalog, name, hint));
    lane->places.count = 0;
    CM_TRY(CM_RESERVE(&lane->places, count));

    standing *ranks = calloc(count, sizeof *ranks);
    cairn_status status = !ranks     ? cm_fail_memory()
                          : is_given ? read_attribute(lane, name, ranks)
                                     : CAIRN_OK;

    if (status == CAIRN_OK) {
        for (uint32_t rank = 0; rank < count; rank++)
            ranks[rank].rank = rank;
        qsort(ranks, count, sizeof *ranks, compare);
        for (; lane->places.count < count; lane->places.count++)
            lane->places.at[ranks[lane->places.count].rank] = (uint32_t)lane->places.count;
    }
    free(ranks);
    if (status != CAIRN_OK)
        cm_set_error("cannot order the ranks: %s", cairn_last_error());
    return status;
}
