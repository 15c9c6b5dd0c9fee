/* Snippets are held against this file, which the build compiles with -O2 and nothing more. The
 * texts keep to what Cairn, EVPath's CoD and C all accept. */
#include "programs.h"

// clang-format off
#define TEN_LINES { \
    int i; \
    double low = input->x[0], high = input->x[0]; \
    for (i = 1; i < input->n; i++) { \
        if (input->x[i] < low) low = input->x[i]; \
        if (input->x[i] > high) high = input->x[i]; \
    } \
    output->level = (low + high) / 2; \
    output->sum = high - low; \
    output->counts[0] = input->n; \
    return output->sum > input->level; \
}

#define SMALL_FILTER { \
    return input->n > 10 && input->level < 0.95; \
}

#define SUM { \
    int i; \
    double sum = 0; \
    for (i = 0; i < input->n; i++) \
        sum += input->x[i]; \
    output->sum = sum; \
    return 1; \
}

#define FILTER { \
    int i, kept = 0; \
    output->n = input->n; \
    for (i = 0; i < input->n; i++) \
        if (input->x[i] > input->level) \
            output->x[kept++] = input->x[i]; \
    output->n = kept; \
    return 1; \
}

#define HISTOGRAM { \
    int i; \
    for (i = 0; i < 64; i++) \
        output->counts[i] = 0; \
    for (i = 0; i < input->n; i++) \
        output->counts[(int)(input->x[i] * 64)] += 1; \
    return 1; \
}

#define TRANSPOSE { \
    int i, j; \
    output->rows = input->columns; \
    output->columns = input->rows; \
    for (i = 0; i < input->rows; i++) \
        for (j = 0; j < input->columns; j++) \
            CELL(output, j, i) = CELL(input, i, j); \
    return 1; \
}

#define STENCIL { \
    int i; \
    output->n = input->n; \
    for (i = 1; i < input->n - 1; i++) \
        output->x[i] = 0.25 * input->x[i - 1] + 0.5 * input->x[i] + 0.25 * input->x[i + 1]; \
    return 1; \
}

#define PROGRAMS(X) \
    X(ten_lines,    TEN_LINES,    .built_in = NULL) \
    X(small_filter, SMALL_FILTER, .filter = true) \
    X(sum,          SUM,          .built_in = "{ output->sum = sum(input->x); }") \
    X(filter,       FILTER,       .built_in = NULL) \
    X(histogram,    HISTOGRAM,    .built_in = "{ histogram(output->counts, input->x, 0, 1); }") \
    X(transpose,    TRANSPOSE,    .built_in = \
        "{ output->rows = input->columns; output->columns = input->rows;" \
        "  transpose(output->m, input->m, input->rows, input->columns); }") \
    X(stencil,      STENCIL,      .built_in = NULL)

/* A C structure cannot point to rows whose length is one of its members. */
#define CELL(grid, i, j) (grid)->m[(i) * (grid)->columns + (j)]
#define AS_FUNCTION(name, body, ...) \
    static int run_##name(const bench_grid *input, __attribute__((unused)) bench_grid *output) body
PROGRAMS(AS_FUNCTION)
#undef CELL

#define CELL(grid, i, j) grid->m[i][j] // NOLINT(bugprone-macro-parentheses): it becomes text
#define QUOTE(...) #__VA_ARGS__
#define AS_PROGRAM(name, body, ...) \
    const bench_program bench_##name = {.function = run_##name, .text = QUOTE(body), __VA_ARGS__};
PROGRAMS(AS_PROGRAM)
// clang-format on
