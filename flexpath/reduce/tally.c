/* Answering an inquiry for one block. It is read once, a tile at a time, and always in the same
 * order, so the tally is the same to the last bit wherever it is made. */
#include "ffs/cast.h"
#include "ffs/hash.h"
#include "ffs/vectors.h"
#include "flexpath/reduce/inquiry.h"
#include "flexpath/subscribe/select.h"

#include <math.h>

enum {
    TILE = 2048,
    LANES = 16,
};

typedef struct past {
    uint64_t step;
    uint64_t shape; /* a hash of which elements these are */
    size_t count;
    double values[];
} past;

typedef struct pass {
    fp_counter *counter;
    const fp_inquiry *inquiry;
    fp_tally *tally;
    size_t firsts[FFS_MAX_DIMS], counts[FFS_MAX_DIMS]; /* the block's part of the selection */
    const char *next;                                  /* tile, or the same if that is short */
    size_t element;
    double *past; /* NULL unless it compares */
} pass;

void fp_moments_add(fp_moments *all, fp_moments more)
{
    if (all->count == 0 || more.count == 0) {
        *all = more.count ? more : *all;
        return;
    }

    double before = (double)all->count, added = (double)more.count;
    double apart = more.origin - all->origin;
    double shift = apart + (more.rest / added - all->rest / before);

    all->squares += more.squares + shift * shift * (before * added / (before + added));
    all->rest += more.rest + added * apart;
    all->count += more.count;
    all->sum += more.sum;
    all->min = fmin(all->min, more.min);
    all->max = fmax(all->max, more.max);
}

/* A mean is rounded, and the rest corrects for that. Meanwhile the next tile is fetched. */
FFS_VECTORISED static void measure_spread(fp_moments *tile, const double *values, const char *next,
                                          size_t element)
{
    double origin = tile->sum / (double)tile->count, rest = 0, squares = 0;
    double rests[LANES] = {0}, lanes[LANES] = {0};
    size_t done = 0, count = tile->count;

    for (; done + LANES <= count; done += LANES) {
        __builtin_prefetch(next + done * element);
        __builtin_prefetch(next + (done + LANES / 2) * element);
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++) {
            rests[i] += values[done + i] - origin;
            lanes[i] += (values[done + i] - origin) * (values[done + i] - origin);
        }
    }
    for (; done < count; done++) {
        rest += values[done] - origin;
        squares += (values[done] - origin) * (values[done] - origin);
    }
    for (size_t i = 0; i < LANES; i++) {
        rest += rests[i];
        squares += lanes[i];
    }
    tile->origin = origin;
    tile->rest = rest;
    tile->squares = squares - rest * (rest / (double)count);
}

static double edge_of(const fp_inquiry *inquiry, double width, int64_t bin)
{
    return (double)bin * width + inquiry->bins_from;
}

/* A value within rounding of an edge goes where numpy.histogram puts it, as a snippet's need not.
 */
static void add_to_bins(const fp_inquiry *inquiry, const double *values, size_t count,
                        uint64_t *bins)
{
    double from = inquiry->bins_from, to = inquiry->bins_to, last = (double)inquiry->bins - 1;
    double width = (to - from) / (double)inquiry->bins;

    for (size_t i = 0; i < count; i++) {
        if (values[i] < from || values[i] > to)
            continue;

        double guess = (values[i] - from) / width;
        int64_t bin = (int64_t)(guess < last ? guess : last);

        bin -= bin > 0 && values[i] < edge_of(inquiry, width, bin);
        bin += (double)bin < last && values[i] >= edge_of(inquiry, width, bin + 1);
        bins[bin]++;
    }
}

static void add_kept(const pass *self, ffs_numbers kept, double sum)
{
    const fp_inquiry *inquiry = self->inquiry;
    fp_moments more = {kept.count, .sum = sum};

    if (kept.count == 0)
        return;
    ffs_extrema(kept, &more.min, &more.max);
    measure_spread(&more, kept.data, self->next, self->element);
    fp_moments_add(&self->tally->kept, more);
    if (inquiry->bins)
        add_to_bins(inquiry, kept.data, kept.count, self->counter->bins.at);
}

static void measure_change(fp_tally *tally, const double *values, const double *before,
                           size_t count)
{
    double greatest = tally->greatest_change, squares = 0;
    size_t pairs = 0;

    for (size_t i = 0; i < count; i++) {
        double change = fabs(values[i] - before[i]);

        pairs += !isnan(change);
        change = isnan(change) ? 0 : change;
        greatest = change > greatest ? change : greatest;
        squares += change * change;
    }
    tally->pairs += pairs;
    tally->greatest_change = greatest;
    tally->change_squares += squares;
}

/* The place in the selection of the block's `index`th selected element. */
static size_t place_of(const pass *self, size_t index)
{
    size_t ndims = self->inquiry->ndims, place = ndims ? 0 : index, pitch = 1;

    for (size_t d = ndims; d-- > 0; pitch *= self->inquiry->axes[ndims + d]) {
        place += pitch * (self->firsts[d] + index % self->counts[d]);
        index /= self->counts[d];
    }
    return place;
}

/* Copies the values that are kept, and lists as many of them as are still wanted. */
static cairn_status sift(const pass *self, size_t first, const double *values, size_t *count,
                         double *kept)
{
    const fp_inquiry *inquiry = self->inquiry;
    const double *before =
        inquiry->only_changed && self->tally->earlier ? self->past + first : NULL;
    double low = inquiry->ranged ? inquiry->low : -INFINITY;
    double high = inquiry->ranged ? inquiry->high : INFINITY;
    fp_counter *counter = self->counter;
    uint16_t indexes[TILE];
    size_t found = 0, nans = 0;

    for (size_t i = 0; i < *count; i++) {
        double value = values[i];
        bool is_close =
            before && (value == before[i] || fabs(value - before[i]) <= inquiry->tolerance);

        kept[found] = value;
        indexes[found] = (uint16_t)i;
        found += (value >= low) & (value <= high) & !is_close;
        nans += isnan(value) != 0;
    }
    self->tally->nans += nans;
    *count = found;
    for (size_t i = 0; i < found && counter->places.count < inquiry->most_listed; i++) {
        CM_TRY(CM_PUSH(&counter->places, place_of(self, first + indexes[i])));
        CM_TRY(CM_PUSH(&counter->values, kept[i]));
    }
    return CAIRN_OK;
}

/* A sum that is no NaN shows that none of its terms is. */
static cairn_status count_tile(const pass *self, size_t first, const double *values, size_t count)
{
    const fp_inquiry *inquiry = self->inquiry;
    bool sifts = inquiry->ranged || inquiry->only_changed ||
                 self->counter->places.count < inquiry->most_listed;
    ffs_numbers kept = {CAIRN_FLOAT64, values, count};
    double sum = sifts ? NAN : ffs_sum_real(kept), sifted[TILE];

    if (isnan(sum)) {
        CM_TRY(sift(self, first, values, &kept.count, sifted));
        kept.data = sifted;
        sum = ffs_sum_real(kept);
    }
    add_kept(self, kept, sum);
    if (self->tally->earlier)
        measure_change(self->tally, values, self->past + first, count);
    if (self->past)
        memcpy(self->past + first, values, count * sizeof *values);
    return CAIRN_OK;
}

/* Gives the block's selected elements side by side. */
static cairn_status select_elements(pass *self, const cairn_input *input, ffs_numbers *selected)
{
    size_t ndims = self->inquiry->ndims, element = cairn_kind_size(selected->kind), offset = 0;
    const size_t *axes = self->inquiry->axes;
    fp_selection wanted = {.start = axes, .count = axes + ndims, .stride = axes + 2 * ndims};
    size_t to[FFS_MAX_DIMS], from[FFS_MAX_DIMS];
    ffs_grid grid;

    if (ndims == 0)
        return CAIRN_OK;
    if (ndims != input->ndims)
        return cm_fail(CAIRN_INVALID, "the query has %zu dimensions, and the array %zu", ndims,
                       input->ndims);
    selected->count = fp_selection_meet(&wanted, (ffs_box){ndims, input->start, input->extent},
                                        self->firsts, self->counts);
    if (selected->count == 0)
        return CAIRN_OK;
    ffs_pitches(ndims, self->counts, element, false, to);
    ffs_pitches(ndims, input->extent, element, false, from);
    for (size_t d = 0; d < ndims; d++) {
        offset += from[d] * (axes[d] + self->firsts[d] * wanted.stride[d] - input->start[d]);
        from[d] *= wanted.stride[d];
        selected->count *= self->counts[d];
    }
    ffs_grid_between(&grid, ndims, self->counts, to, from);
    selected->data = (const char *)input->data + offset;
    if (ffs_grid_is_run(&grid, element))
        return CAIRN_OK;
    CM_TRY(CM_RESERVE(&self->counter->packed, selected->count * element));
    ffs_grid_copy(self->counter->packed.at, selected->data, &grid, element);
    selected->data = self->counter->packed.at;
    return CAIRN_OK;
}

static cairn_status recall(pass *self, const cairn_input *input, size_t block, size_t count)
{
    size_t size = input->ndims * sizeof(size_t);
    uint64_t shape = 3 * ffs_hash(input->start, size) + ffs_hash(input->extent, size);
    uint64_t key = (uint64_t)input->rank << 32 | block;
    past *known = cm_map_get(&self->counter->past, key);

    if (known && known->shape == shape && known->count == count) {
        self->tally->earlier = known->step < input->step ? known->step + 1 : 0;
    } else {
        past *made = malloc(sizeof *made + count * sizeof(double));

        if (!made || cm_map_put(&self->counter->past, key, made) != CAIRN_OK) {
            free(made);
            return cm_fail_memory();
        }
        free(known);
        known = made;
    }
    *known = (past){input->step, shape, count};
    self->past = known->values;
    return CAIRN_OK;
}

cairn_status fp_count_block(fp_counter *counter, const fp_inquiry *inquiry,
                            const cairn_input *input, cairn_kind kind, size_t block,
                            fp_tally *tally)
{
    pass self = {counter, inquiry, .tally = tally, .element = cairn_kind_size(kind)};
    ffs_numbers all = {kind, input->data, input->count};
    double tile[TILE];

    CM_TRY(select_elements(&self, input, &all));
    *tally = (fp_tally){.selected = all.count};
    if (all.count == 0)
        return CAIRN_OK;
    if (inquiry->compare)
        CM_TRY(recall(&self, input, block, all.count));
    CM_TRY(CM_RESERVE(&counter->bins, inquiry->bins + 1));
    memset(counter->bins.at, 0, inquiry->bins * sizeof(uint64_t));
    counter->places.count = counter->values.count = 0;
    for (size_t first = 0; first < all.count; first += TILE) {
        ffs_numbers some = {kind, (const char *)all.data + first * self.element,
                            CM_MIN(all.count - first, TILE)};

        self.next = (const char *)some.data +
                    (all.count - first >= 2 * (size_t)TILE ? TILE * self.element : 0);
        if (kind != CAIRN_FLOAT64)
            ffs_cast(tile, CAIRN_FLOAT64, some);
        CM_TRY(count_tile(&self, first, kind == CAIRN_FLOAT64 ? some.data : tile, some.count));
    }
    tally->bin_count = inquiry->bins;
    tally->bins = counter->bins.at;
    tally->listed = counter->places.count;
    tally->places = counter->places.at;
    tally->values = counter->values.at;
    return CAIRN_OK;
}

void fp_counter_free(fp_counter *counter)
{
    size_t cursor = 0;

    for (past *known; (known = cm_map_next(&counter->past, &cursor));)
        free(known);
    cm_map_free(&counter->past);
    free(counter->packed.at);
    free(counter->bins.at);
    free(counter->places.at);
    free(counter->values.at);
}
