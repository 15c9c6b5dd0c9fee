/* Queries: questions about an array that each publisher rank answers for its own blocks, so that
 * only the answers cross. doc/reduction.md describes them. */
#ifndef CAIRN_QUERY_H
#define CAIRN_QUERY_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CAIRN_MAX_BINS (1 << 20)

/* Every field may be left out. They apply in this order, and values count as doubles. */
typedef struct cairn_query {
    /* A slice or a subsample of a global array, as in a cairn_selection; */
    size_t ndims;
    const size_t *start, *count, *stride;
    /* or else the rows that a filter keeps, as in a cairn_derivation. */
    const char *where, *with;

    /* Measures how much those values have changed since the last step. */
    bool compare;
    /* With `compare`: keeps only the values that have changed by more than `tolerance`. */
    bool only_changed;
    double tolerance;

    /* Keeps only the values from `low` to `high`, both included. */
    bool ranged;
    double low, high;

    /* A histogram of what is kept. With both ends 0, it runs from the least to the greatest. */
    size_t bins;
    double bins_from, bins_to;

    size_t most_listed; /* the first so many that are kept, with their places */
    bool picture;       /* the slice, with NaN for each value that is not kept */
} cairn_query;

/* Its arrays are valid until the step is finished. */
typedef struct cairn_answer {
    size_t count;                         /* of the values that are kept, which no NaN is */
    size_t nans;                          /* among those selected */
    double min, max, sum, mean, variance; /* all but the sum are NaN if nothing is kept */

    const uint64_t *bins;
    double bins_from, bins_to;

    /* False at first, and whenever some block has changed its shape or where it is queried. */
    bool compared;
    uint64_t earlier;                   /* the step that it was compared with */
    double greatest_change, rms_change; /* passing over NaNs */

    size_t listed;
    const size_t *places; /* rising, in the row order of what is selected */
    const double *values;

    size_t ndims; /* these two are those of the slice, or 0 and NULL if there can be none */
    const size_t *shape;
    const double *picture;
} cairn_answer;

/* Answers a query about an array of the current step, which holds integers or reals. It concerns
 * this rank alone, and waits as a get does. A query that is repeated in every step is answered
 * ahead. It runs where the setting `placement` says, with the same answer. */
CAIRN_API cairn_status cairn_ask(cairn_subscriber *subscriber, const char *name,
                                 const cairn_query *query, cairn_answer *answer);

#ifdef __cplusplus
}
#endif
#endif
