#include "stones/ready/tally.h"

#include <float.h>
#include <math.h>

static bool sums_integers(const measure *which)
{
    return which->kind <= MEASURE_MEAN && !field_is_real(&which->of);
}

static bool is_an_end(const measure *which)
{
    return which->kind == MEASURE_FIRST || which->kind == MEASURE_LAST;
}

/* Unlike a sum of squares, this keeps its digits when the mean is far from zero. */
static void merge_spread(partial *into, uint64_t had, const partial *other, uint64_t more)
{
    long double gap = other->mean - into->mean, shift = gap * more / (had + more);

    into->squares += other->squares + gap * shift * had;
    into->mean += shift;
}

static inline void merge(const measure *which, partial *into, uint64_t had, const partial *other,
                         uint64_t more)
{
    if (had == 0)
        *into = *other;
    else if (sums_integers(which))
        __builtin_add_overflow(into->whole, other->whole, &into->whole);
    else if (which->kind <= MEASURE_MEAN)
        into->real += other->real;
    else if (which->kind == MEASURE_STDDEV)
        merge_spread(into, had, other, more);
    else if (isnan(into->real) || (which->kind == MEASURE_MIN ? isless(other->real, into->real)
                                                              : isgreater(other->real, into->real)))
        into->real = other->real;
}

static void add_number(const measure *which, partial *into, uint64_t had, const void *record)
{
    partial one;

    if (sums_integers(which)) {
        ffs_number number = field_number(&which->of, record);

        one.whole = number.negative ? -(wide_integer)number.magnitude : number.magnitude;
    } else {
        one.real = field_real(&which->of, record);
    }
    one.squares = which->kind == MEASURE_STDDEV && !isfinite(one.real) ? NAN : 0;
    merge(which, into, had, &one, 1);
}

static cairn_status keep_text(char **kept, ffs_span text)
{
    char *copy = text.data ? strndup(text.data, text.size) : NULL;

    if (text.data && !copy)
        return cm_fail_memory();
    free(*kept);
    *kept = copy;
    return CAIRN_OK;
}

cairn_status tally_add(tally *self, const measure_list *measures, const void *record, int64_t time)
{
    bool is_first = !self->count || time < self->earliest;
    bool is_last = !self->count || time >= self->latest;
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; i < measures->count; i++) {
        const measure *which = &measures->at[i];

        if (!is_an_end(which))
            add_number(which, &self->of[i], self->count, record);
        else if (!(which->kind == MEASURE_FIRST ? is_first : is_last))
            continue;
        else if (!field_is_text(&which->of))
            self->of[i].real = field_real(&which->of, record);
        else if (keep_text(&self->of[i].text, field_text(&which->of, record)) != CAIRN_OK)
            status = CAIRN_NO_MEMORY;
    }
    self->earliest = is_first ? time : self->earliest;
    self->latest = is_last ? time : self->latest;
    self->count++;
    return status;
}

void tally_merge(tally *self, const measure_list *measures, const tally *other)
{
    for (size_t i = 0; other->count && i < measures->count; i++) {
        if (!is_an_end(&measures->at[i]))
            merge(&measures->at[i], &self->of[i], self->count, &other->of[i], other->count);
    }
    self->count += other->count;
}

void tally_clear(tally *self, const measure_list *measures)
{
    for (size_t i = 0; i < measures->count; i++) {
        if (field_is_text(&measures->at[i].of))
            free(self->of[i].text);
    }
}

static cairn_status store_sum(wide_integer sum, const field *to, void *record)
{
    ffs_number number = {.integer = true, .negative = sum < 0};

    if (sum < -(wide_integer)UINT64_MAX || sum > UINT64_MAX)
        return cm_fail(CAIRN_WRONG_TYPE, "a sum of integers, about %Lg, does not fit in 64 bits",
                       (long double)sum);
    number.magnitude = (uint64_t)(sum < 0 ? -sum : sum);
    return field_set_number(to, record, number);
}

cairn_status tally_store(const tally *self, const measure_list *measures, size_t index,
                         const field *to, void *record)
{
    const measure *which = &measures->at[index];
    const partial *value = &self->of[index];

    if (field_is_text(to))
        return field_set_text(to, record, value->text);
    if (which->kind == MEASURE_SUM && sums_integers(which))
        return store_sum(value->whole, to, record);

    ffs_number number = {.real = sums_integers(which) ? (long double)value->whole : value->real};

    if (which->kind == MEASURE_MEAN)
        number.real /= self->count;
    else if (which->kind == MEASURE_STDDEV)
        number.real = sqrtl(value->squares / self->count);
    else if (!field_is_real(&which->of))
        ffs_make_integer(&number);
    return field_set_number(to, record, number);
}

void tally_put(parcel *out, const tally *self, const measure_list *measures)
{
    parcel_put_number(out, LDBL_MANT_DIG);
    parcel_put_number(out, self->count);
    parcel_put_number(out, (uint64_t)self->earliest);
    parcel_put_number(out, (uint64_t)self->latest);
    for (size_t i = 0; i < measures->count; i++) {
        if (field_is_text(&measures->at[i].of))
            parcel_put_text(out, self->of[i].text);
        else
            parcel_put_bytes(out, &self->of[i], sizeof(partial));
    }
}

void tally_take(parcel *in, tally *self, const measure_list *measures)
{
    if (parcel_take_number(in) != LDBL_MANT_DIG)
        parcel_keep(in, cm_fail(CAIRN_UNSUPPORTED, "the other node has another long double"));
    self->count = parcel_take_number(in);
    self->earliest = (int64_t)parcel_take_number(in);
    self->latest = (int64_t)parcel_take_number(in);
    for (size_t i = 0; i < measures->count; i++) {
        if (field_is_text(&measures->at[i].of)) {
            const char *text = parcel_take_text(in);

            parcel_keep(in,
                        keep_text(&self->of[i].text, (ffs_span){text, text ? strlen(text) : 0}));
        } else {
            parcel_take_exactly(in, &self->of[i], sizeof(partial));
        }
    }
}
