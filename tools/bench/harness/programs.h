/* The programs of the cod suite. Each is one text, which is both a snippet and a C function. */
#ifndef BENCH_PROGRAMS_H
#define BENCH_PROGRAMS_H

#include "samples.h"

enum {
    BENCH_BINS = 64
};

/* The type of both `input` and `output`. In the input, `x` and `m` are the same numbers. */
typedef struct bench_grid {
    int n, rows, columns;
    double level, sum;
    double *x; /* [n] */
    double *m; /* [rows][columns] */
    int counts[BENCH_BINS];
} bench_grid;

extern const bench_layout bench_grid_layout;

typedef struct bench_program {
    int (*function)(const bench_grid *input, bench_grid *output);
    const char *text;
    const char *built_in; /* the same work through one of Cairn's array functions, or NULL */
    bool filter;          /* it has no output */
} bench_program;

extern const bench_program bench_ten_lines, bench_small_filter;
extern const bench_program bench_sum, bench_filter, bench_histogram, bench_transpose, bench_stencil;

/* A square of `items` rows, of random numbers from 0 up to 1. */
bench_grid bench_make_input(const bench_case *test);
/* Has the memory that the C function needs. */
bench_grid bench_make_output(const bench_grid *input);
/* Fails unless the C function gives the same. */
void bench_check_outcome(const bench_case *test, const bench_grid *input, int64_t value,
                         const bench_grid *output);

#endif
