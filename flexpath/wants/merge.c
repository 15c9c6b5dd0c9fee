#include "flexpath/wants/merge.h"

typedef CM_ARRAY(fp_entry *) want_list;

void fp_box_widen(size_t *start, size_t *count, ffs_box box)
{
    for (size_t d = 0; d < box.ndims; d++) {
        size_t end = CM_MAX(start[d] + count[d], ffs_box_end(box, d));

        start[d] = CM_MIN(start[d], box.start[d]);
        count[d] = end - start[d];
    }
}

static void widen(fp_entry *want, const fp_entry *other)
{
    size_t ndims = want->ndims;

    fp_box_widen(want->numbers + ndims, want->numbers + 2 * ndims, fp_entry_box(other));
}

static int order(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int compare_variables(const fp_entry *a, const fp_entry *b)
{
    int names = strcmp(fp_entry_name(a), fp_entry_name(b));

    return names ? names : order(a->ndims, b->ndims);
}

/* 0 for wants that differ in nothing but dimension `along`. */
static int compare_across(const fp_entry *a, const fp_entry *b, size_t along)
{
    ffs_box first = fp_entry_box(a), second = fp_entry_box(b);
    int result = compare_variables(a, b);

    for (size_t d = 0; result == 0 && d < first.ndims; d++) {
        if (d != along && (result = order(first.start[d], second.start[d])) == 0)
            result = order(first.count[d], second.count[d]);
    }
    return result;
}

static int compare_along(const void *one, const void *other, void *dimension)
{
    const fp_entry *a = *(fp_entry *const *)one, *b = *(fp_entry *const *)other;
    size_t along = *(const size_t *)dimension;
    int result = compare_across(a, b, along);

    return result || along >= a->ndims
               ? result
               : order(fp_entry_box(a).start[along], fp_entry_box(b).start[along]);
}

static bool continues(const fp_entry *want, const fp_entry *next, size_t along)
{
    if (want->ndims == 0)
        return strcmp(fp_entry_name(want), fp_entry_name(next)) == 0;
    return compare_across(want, next, along) == 0 &&
           (along >= want->ndims ||
            fp_entry_box(next).start[along] <= ffs_box_end(fp_entry_box(want), along));
}

/* Joins boxes that touch end to end. A want with no limit sorts first, and takes in the rest. */
static void join_along(want_list *list, size_t along)
{
    size_t kept = 0;

    qsort_r((void *)list->at, list->count, sizeof *list->at, compare_along, &along);
    for (size_t i = 0; i < list->count; i++) {
        if (kept == 0 || !continues(list->at[kept - 1], list->at[i], along))
            list->at[kept++] = list->at[i];
        else if (list->at[kept - 1]->ndims > 0)
            widen(list->at[kept - 1], list->at[i]);
    }
    list->count = kept;
}

static cairn_status write_at_most(const want_list *list, size_t most_boxes, fp_bytes *merged)
{
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && compare_variables(list->at[first], list->at[end]) == 0)
            end++;

        size_t share = 1 + (end - first - 1) / most_boxes;

        for (size_t i = first; i < end; i += share) {
            for (size_t other = i + 1; other < CM_MIN(i + share, end); other++)
                widen(list->at[i], list->at[other]);
            CM_TRY(fp_append(merged, list->at[i], list->at[i]->size));
        }
    }
    return CAIRN_OK;
}

static cairn_status merge_in_place(fp_bytes *wants, want_list *list, size_t most_boxes,
                                   fp_bytes *merged)
{
    size_t at = 0, ndims = 1;

    for (const fp_entry *want; (want = fp_next_entry(wants->at, wants->count, &at));) {
        CM_TRY(CM_PUSH(list, (fp_entry *)want));
        ndims = CM_MAX(ndims, want->ndims);
    }
    for (size_t along = 0; along < ndims && list->count > 1; along++)
        join_along(list, along);
    return write_at_most(list, most_boxes, merged);
}

cairn_status fp_wants_merge(const fp_bytes *wants, size_t most_boxes, fp_bytes *merged)
{
    fp_bytes copy = {0};
    want_list list = {0};

    CM_TRY(fp_append(&copy, wants->at, wants->count));

    cairn_status status = merge_in_place(&copy, &list, most_boxes, merged);

    free(copy.at);
    free((void *)list.at);
    return status;
}
