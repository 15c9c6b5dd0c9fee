/* What a step holds, who has which part, and how it is written and checked.
 *
 * Every word has a value that follows from its place. A few words, the stamps, also carry the
 * step's number: a row's first and last, and one every 32 KB. In a zero-copy case all of them do.
 */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "cases.h"

enum {
    BENCH_ROW,
    BENCH_COLUMN,
};

typedef struct bench_box {
    size_t start[2];
    size_t count[2];
} bench_box;

/* What a publisher writes, what a subscriber reads, and what passes between the two. */
bench_box bench_block(const bench_shape *shape, int publisher);
bench_box bench_selection(const bench_shape *shape, int subscriber);
bench_box bench_piece(const bench_shape *shape, int publisher, int subscriber);

static inline size_t bench_words(const bench_box *box)
{
    return box->count[BENCH_ROW] * box->count[BENCH_COLUMN];
}

static inline size_t bench_bytes(const bench_box *box)
{
    return bench_words(box) * sizeof(uint64_t);
}

/* The index of the first word of `inner`, in memory that holds `outer`. */
static inline size_t bench_offset(const bench_box *inner, const bench_box *outer)
{
    return (inner->start[BENCH_ROW] - outer->start[BENCH_ROW]) * outer->count[BENCH_COLUMN] +
           inner->start[BENCH_COLUMN] - outer->start[BENCH_COLUMN];
}

/* A box as an array library sees it: `variables` arrays of `words` words, one after another. */
typedef struct bench_arrays {
    size_t variables;
    size_t words;
    size_t ndims;
    size_t shape[2];
    size_t start[2];
    size_t count[2];
    char names[BENCH_MAX_VARIABLES][8];
} bench_arrays;

void bench_describe(const bench_shape *shape, const bench_box *box, bench_arrays *arrays);

/* Writes every word of step 0. */
void bench_prepare(const bench_case *test, const bench_box *box, uint64_t *data);
/* Writes the words that carry the step's number. Unless that is all, `data` must be prepared. */
void bench_write(const bench_case *test, uint64_t step, const bench_box *box, uint64_t *data);

/* These two check a box whose rows lie `pitch` words apart. The second reads every byte. */
bool bench_stamps_match(const bench_case *test, uint64_t step, const bench_box *box,
                        const uint64_t *data, size_t pitch);
bool bench_sums_match(const bench_case *test, uint64_t step, const bench_box *box,
                      const uint64_t *data, size_t pitch);

#endif
