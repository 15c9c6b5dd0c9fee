/* What the programs read and write. */
#include "programs.h"
#include "task.h"

#include <string.h>

const bench_layout bench_grid_layout = {BENCH_STRUCTURE(
    "grid", bench_grid, BENCH_FIELD(bench_grid, n, CAIRN_INT32),
    BENCH_FIELD(bench_grid, rows, CAIRN_INT32), BENCH_FIELD(bench_grid, columns, CAIRN_INT32),
    BENCH_FIELD(bench_grid, level, CAIRN_FLOAT64), BENCH_FIELD(bench_grid, sum, CAIRN_FLOAT64),
    BENCH_FIELD(bench_grid, x, CAIRN_FLOAT64, .shape = "[n]"),
    BENCH_FIELD(bench_grid, m, CAIRN_FLOAT64, .shape = "[rows][columns]"),
    BENCH_FIELD(bench_grid, counts, CAIRN_INT32, .shape = "[64]"))};

/* The numbers have so few digits that every sum is exact, in whatever order it is taken. */
bench_grid bench_make_input(const bench_case *test)
{
    int side = (int)test->items;
    bench_grid input = {.n = side * side, .rows = side, .columns = side, .level = 0.9};

    input.x = input.m = bench_allocate((size_t)input.n * sizeof(double));
    for (int i = 0; i < input.n; i++)
        input.x[i] = (bench_random() >> 8) * 0x1p-24;
    return input;
}

bench_grid bench_make_output(const bench_grid *input)
{
    double *numbers = bench_allocate((size_t)input->n * sizeof(double));

    return (bench_grid){.x = numbers, .m = numbers};
}

static bool same_numbers(const double *a, const double *b, int count)
{
    return count == 0 || memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

static bool same_grid(const bench_grid *a, const bench_grid *b)
{
    return a->n == b->n && a->rows == b->rows && a->columns == b->columns && a->level == b->level &&
           a->sum == b->sum && memcmp(a->counts, b->counts, sizeof a->counts) == 0 &&
           same_numbers(a->x, b->x, a->n) && same_numbers(a->m, b->m, a->rows * a->columns);
}

void bench_check_outcome(const bench_case *test, const bench_grid *input, int64_t value,
                         const bench_grid *output)
{
    bench_grid wanted = bench_make_output(input);

    if (test->program->function(input, &wanted) != value ||
        (!test->program->filter && !same_grid(output, &wanted)))
        bench_fail("%s: the result is wrong", test->name);
}
