/* A query at the subscriber: a derivation that no listing shows, whose blocks' tallies are merged
 * in the order of the blocks. */
#include "ffs/cast.h"
#include "ffs/hash.h"
#include "flexpath/derive/derived.h"

#include <cairn/query.h>

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct listing {
    size_t place;
    double value;
} listing;

typedef struct asking {
    cairn_subscriber *subscriber;
    const char *name;
    const cairn_query *query;
    cairn_selection slice;
    fp_inquiry inquiry;
    size_t selected; /* elements, if there is a slice */
    bool whole;
    CM_ARRAY(size_t) blocks; /* those that have any of it */

    fp_tally all;
    CM_ARRAY(listing) listed;
} asking;

static cairn_status take(const asking *self, size_t count, void **words)
{
    size_t size = ffs_times(count + 1, sizeof(uint64_t));

    *words = cm_arena_take(&self->subscriber->book.answers, size);
    if (!*words)
        return cm_fail_memory();
    memset(*words, 0, size);
    return CAIRN_OK;
}

/* Only the subscriber knows where joined blocks lie, and which of two that overlap counts. */
static cairn_status find_slice(asking *self, const fp_array *array)
{
    const fp_needs *needs = &self->subscriber->needs;
    fp_inquiry *inquiry = &self->inquiry;
    const cairn_query *query = self->query;
    fp_selection selection;

    self->slice =
        (cairn_selection){.kind = array->first.entry->kind,
                          .ndims = query->ndims ? query->ndims : array->first.entry->ndims,
                          .start = query->start,
                          .count = query->count,
                          .stride = query->stride};
    CM_TRY(fp_select(self->subscriber, self->name, &self->slice, &selection));
    self->selected = selection.bytes / selection.element;
    inquiry->ndims = query->where ? 0 : selection.ndims;
    for (size_t d = 0; d < inquiry->ndims; d++) {
        inquiry->axes[d] = selection.start[d];
        inquiry->axes[inquiry->ndims + d] = selection.count[d];
        inquiry->axes[2 * inquiry->ndims + d] = selection.stride[d];
    }
    if (self->selected == 0)
        return CAIRN_OK;
    self->whole = selection.overlapping;
    if (array->first.entry->flags & FP_JOINED)
        self->whole = query->start || query->count || query->stride;
    for (size_t i = 0; i < (self->whole ? 1 : needs->count); i++)
        CM_TRY(
            CM_PUSH(&self->blocks, self->whole ? 0 : (size_t)(needs->at[i].block - array->blocks)));
    return CAIRN_OK;
}

static cairn_status find_blocks(asking *self, const fp_array *array)
{
    const cairn_query *query = self->query;
    cairn_kind kind = array->first.entry->kind;
    bool slices = query->ndims || query->start || query->count || query->stride;

    if (array->derived)
        return cm_fail(CAIRN_UNSUPPORTED, "it is a derivation; ask about its source");
    if (kind == CAIRN_RECORD || !ffs_can_cast(kind, CAIRN_FLOAT64))
        return cm_fail(CAIRN_WRONG_TYPE, "it holds %s, and not integers or reals",
                       cairn_kind_name(kind));
    if (query->where && (slices || query->compare || query->picture))
        return cm_fail(CAIRN_INVALID, "a filter goes with no slice, comparison or picture");
    if (array->first.entry->form == CAIRN_GLOBAL_ARRAY)
        return find_slice(self, array);
    if (slices || query->picture)
        return cm_fail(CAIRN_WRONG_TYPE, "it is a per-rank array, so it has no slice or picture");
    for (size_t i = 0; i < array->count; i++)
        CM_TRY(CM_PUSH(&self->blocks, i));
    return CAIRN_OK;
}

/* With no dimensions in the inquiry, a block's places follow those of the blocks before it. */
static cairn_status merge(asking *self, const fp_inquiry *inquiry, const fp_tally *more)
{
    fp_tally *all = &self->all;

    if (more->selected == 0)
        return CAIRN_OK;
    if (more->bin_count != inquiry->bins)
        return cm_fail(CAIRN_CORRUPT, "a publisher rank has answered another query");
    for (size_t i = 0; i < more->listed; i++)
        CM_TRY(
            CM_PUSH(&self->listed, (listing){more->places[i] + (inquiry->ndims ? 0 : all->selected),
                                             more->values[i]}));
    for (size_t i = 0; i < inquiry->bins; i++)
        all->bins[i] += more->bins[i];
    fp_moments_add(&all->kept, more->kept);
    all->earlier = all->selected == 0 || all->earlier == more->earlier ? more->earlier : 0;
    all->selected += more->selected;
    all->nans += more->nans;
    all->pairs += more->pairs;
    all->greatest_change = fmax(all->greatest_change, more->greatest_change);
    all->change_squares += more->change_squares;
    return CAIRN_OK;
}

static uint64_t hash_of(const char *text)
{
    return text ? ffs_hash(text, strlen(text)) : 0;
}

static cairn_status inquire(asking *self, fp_inquiry inquiry, bool once)
{
    const fp_entry *first = fp_catalog_array(&self->subscriber->catalog, self->name)->first.entry;
    char function[FP_INQUIRY_TEXT], name[96];
    cairn_derivation does = {self->name,           self->query->with,    self->query->where,
                             .function = function, .whole = self->whole, .by_block = true};
    fp_derived *derived;
    const void *tally;

    inquiry.ndims = first->flags & FP_JOINED && !self->whole ? 0 : inquiry.ndims;
    CM_TRY(fp_inquiry_check(&inquiry));
    self->all = (fp_tally){0};
    self->listed.count = 0;
    CM_TRY(take(self, inquiry.bins, (void **)&self->all.bins));
    if (self->blocks.count == 0)
        return CAIRN_OK;
    fp_inquiry_spell(&inquiry, function);

    uint64_t parts[] = {hash_of(function), hash_of(does.from), hash_of(does.where),
                        hash_of(does.with), does.whole};

    snprintf(name, sizeof name, "query %016" PRIx64, ffs_hash(parts, sizeof parts));
    CM_TRY(fp_book_ask(self->subscriber, name, &does, once, &derived));
    CM_TRY(fp_derived_size_blocks(derived, self->blocks.at[0],
                                  self->blocks.at[self->blocks.count - 1]));
    for (size_t i = 0; i < self->blocks.count; i++) {
        CM_TRY(
            cairn_get_record(self->subscriber, name, self->blocks.at[i], fp_tally_type(), &tally));
        CM_TRY(merge(self, &inquiry, tally));
    }
    return CAIRN_OK;
}

/* Ends that are left out are found first, and are as NumPy would choose them. */
static cairn_status inquire_with_bins(asking *self, cairn_answer *answer)
{
    fp_inquiry inquiry = self->inquiry;
    bool finds_ends = inquiry.bins && inquiry.bins_from == 0 && inquiry.bins_to == 0;
    const fp_moments *kept = &self->all.kept;

    if (finds_ends && inquiry.compare)
        return cm_fail(CAIRN_INVALID, "with compare, a histogram needs its ends");
    if (finds_ends) {
        inquiry.bins = inquiry.most_listed = 0;
        CM_TRY(inquire(self, inquiry, false));
        inquiry = self->inquiry;
        inquiry.bins_from = kept->count ? kept->min - (kept->min == kept->max) * 0.5 : 0;
        inquiry.bins_to = kept->count ? kept->max + (kept->min == kept->max) * 0.5 : 1;
    }
    answer->bins_from = inquiry.bins_from;
    answer->bins_to = inquiry.bins_to;
    return inquire(self, inquiry, finds_ends);
}

static int by_place(const void *a, const void *b)
{
    size_t x = ((const listing *)a)->place, y = ((const listing *)b)->place;

    return (x > y) - (x < y);
}

static cairn_status give_list(asking *self, cairn_answer *answer)
{
    size_t count = CM_MIN(self->listed.count, self->query->most_listed), *places;
    double *values;

    if (count > 0)
        qsort(self->listed.at, self->listed.count, sizeof(listing), by_place);
    CM_TRY(take(self, count, (void **)&places));
    CM_TRY(take(self, count, (void **)&values));
    for (size_t i = 0; i < count; i++) {
        places[i] = self->listed.at[i].place;
        values[i] = self->listed.at[i].value;
    }
    answer->listed = count;
    answer->places = places;
    answer->values = values;
    return CAIRN_OK;
}

static bool filters(const cairn_query *query)
{
    return query->ranged || query->only_changed;
}

/* With nothing to leave out, a picture is what a get gives. */
static cairn_status give_picture(asking *self, cairn_answer *answer)
{
    double *picture;
    void *raw;

    CM_TRY(take(self, self->selected, (void **)&picture));
    answer->picture = picture;
    if (!filters(self->query)) {
        CM_TRY(take(self, self->selected, &raw));
        CM_TRY(cairn_get_selection(self->subscriber, self->name, &self->slice, raw));
        ffs_cast(picture, CAIRN_FLOAT64, (ffs_numbers){self->slice.kind, raw, self->selected});
        return CAIRN_OK;
    }
    for (size_t i = 0; i < self->selected; i++)
        picture[i] = NAN;
    for (const listing *next = self->listed.at; next < self->listed.at + self->listed.count;
         next++) {
        if (next->place >= self->selected)
            return cm_fail(CAIRN_CORRUPT, "a publisher rank has answered another query");
        picture[next->place] = next->value;
    }
    return CAIRN_OK;
}

static void give_figures(const fp_tally *all, cairn_answer *answer)
{
    double count = all->kept.count ? (double)all->kept.count : NAN;
    double pairs = all->earlier && all->pairs ? (double)all->pairs : NAN;

    answer->count = all->kept.count;
    answer->nans = all->nans;
    answer->min = all->kept.count ? all->kept.min : NAN;
    answer->max = all->kept.count ? all->kept.max : NAN;
    answer->sum = all->kept.sum;
    answer->mean = all->kept.sum / count;
    answer->variance = all->kept.squares / count;
    answer->compared = all->earlier > 0;
    answer->earlier = all->earlier - answer->compared;
    answer->greatest_change = isnan(pairs) ? NAN : all->greatest_change;
    answer->rms_change = sqrt(all->change_squares / pairs);
}

static cairn_status ask(asking *self, const fp_array *array, cairn_answer *answer)
{
    const cairn_query *query = self->query;
    size_t *shape;

    self->inquiry = (fp_inquiry){
        .asker = query->compare ? self->subscriber->welcome->subscriber : 0,
        .compare = query->compare,
        .only_changed = query->only_changed,
        .ranged = query->ranged,
        .tolerance = query->tolerance,
        .low = query->low,
        .high = query->high,
        .bins = query->bins,
        .bins_from = query->bins_from,
        .bins_to = query->bins_to,
        .most_listed = query->picture && filters(query) ? UINT64_MAX : query->most_listed};
    CM_TRY(find_blocks(self, array));
    CM_TRY(inquire_with_bins(self, answer));
    give_figures(&self->all, answer);
    answer->bins = query->bins ? self->all.bins : NULL;
    answer->ndims = self->inquiry.ndims;
    if (answer->ndims) {
        CM_TRY(take(self, answer->ndims, (void **)&shape));
        answer->shape =
            memcpy(shape, self->inquiry.axes + answer->ndims, answer->ndims * sizeof *shape);
    }
    CM_TRY(give_list(self, answer));
    return query->picture ? give_picture(self, answer) : CAIRN_OK;
}

cairn_status cairn_ask(cairn_subscriber *subscriber, const char *name, const cairn_query *query,
                       cairn_answer *answer)
{
    static const cairn_query plain;
    asking self = {subscriber, name, .query = query ? query : &plain};
    fenv_t environment;
    fp_array *array;

    CM_NEED(subscriber && name && answer);
    *answer = (cairn_answer){0};
    CM_TRY(fp_find_array(subscriber, name, &array));
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);

    cairn_status status = ask(&self, array, answer);

    fesetenv(&environment);
    free(self.blocks.at);
    free(self.listed.at);
    if (status != CAIRN_OK)
        cm_set_error("cannot answer a query about \"%s\": %s", name, cairn_last_error());
    return status;
}
