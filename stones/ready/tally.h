/* Tallies: what `compute` needs to know of some events, in memory that does not grow with them. */
#ifndef STONES_TALLY_H
#define STONES_TALLY_H

#include "stones/ready/field.h"

__extension__ typedef __int128 wide_integer;

typedef enum measure_kind {
    MEASURE_SUM,
    MEASURE_MEAN,
    MEASURE_MIN,
    MEASURE_MAX,
    MEASURE_FIRST,
    MEASURE_LAST,
    MEASURE_STDDEV,
} measure_kind;

typedef struct measure {
    measure_kind kind;
    field of;
} measure;

typedef CM_ARRAY(measure) measure_list;

typedef union partial {
    long double real;
    wide_integer whole; /* a sum of integers */
    char *text;         /* which the tally owns */
    struct {
        long double mean, squares; /* of the distances from the mean */
    };
} partial;

/* Zeroed, it is of no events. */
typedef struct tally {
    uint64_t count;
    int64_t earliest, latest;
    partial *of; /* one for each measure */
} tally;

/* Of events with the same time, the first is the one that was added first. */
cairn_status tally_add(tally *self, const measure_list *measures, const void *record, int64_t time);
/* Counts in another's events, for all but the first and the last: those stay each tally's own. */
void tally_merge(tally *self, const measure_list *measures, const tally *other);
void tally_clear(tally *self, const measure_list *measures);
/* Gives a field the value of one measure. A string then points into the tally. */
cairn_status tally_store(const tally *self, const measure_list *measures, size_t index,
                         const field *to, void *record);

void tally_put(parcel *out, const tally *self, const measure_list *measures);
void tally_take(parcel *in, tally *self, const measure_list *measures);

#endif
