#include "workload.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Words count up from the bits of 1.0, so that each is also an ordinary double. */
#define FIRST_WORD UINT64_C(0x3ff0000000000000)
#define PER_STEP (UINT64_C(1) << 24)

/* 32 KB and one cache line, so that stamps do not all fall in one set of the cache. */
#define STAMP_SPACING 4104

/* A slow loop here would hide the differences that we are looking for. ThreadSanitizer cannot run
 * the resolver that picks a clone. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

bench_box bench_block(const bench_shape *shape, int publisher)
{
    size_t rows = shape->rows / (size_t)shape->ranks;
    return (bench_box){{rows * (size_t)publisher, 0}, {rows, shape->columns}};
}

bench_box bench_selection(const bench_shape *shape, int subscriber)
{
    if (shape->fan_out)
        return bench_block(shape, 0);
    if (shape->one_percent)
        return (bench_box){{0, shape->columns / 2}, {shape->rows, shape->columns / 100}};
    size_t columns = shape->columns / (size_t)shape->ranks;
    return (bench_box){{0, columns * (size_t)subscriber}, {shape->rows, columns}};
}

bench_box bench_piece(const bench_shape *shape, int publisher, int subscriber)
{
    bench_box block = bench_block(shape, publisher);
    bench_box piece = bench_selection(shape, subscriber);
    piece.start[BENCH_ROW] = block.start[BENCH_ROW];
    piece.count[BENCH_ROW] = block.count[BENCH_ROW];
    return piece;
}

void bench_describe(const bench_shape *shape, const bench_box *box, bench_arrays *arrays)
{
    const size_t whole[2] = {shape->rows, shape->columns};
    size_t first = shape->rows == 1 || shape->row_per_name ? BENCH_COLUMN : BENCH_ROW;

    arrays->variables = shape->row_per_name ? shape->rows : 1;
    arrays->words = bench_words(box) / arrays->variables;
    arrays->ndims = 2 - first;
    for (size_t d = first; d < 2; d++) {
        arrays->shape[d - first] = whole[d];
        arrays->start[d - first] = box->start[d];
        arrays->count[d - first] = box->count[d];
    }
    for (size_t v = 0; v < arrays->variables; v++)
        snprintf(arrays->names[v], sizeof arrays->names[v], "v%u", (unsigned char)v);
}

WIDEST_VECTORS static void count_up(uint64_t *data, size_t count, uint64_t value)
{
    for (size_t i = 0; i < count; i++)
        data[i] = value++;
}

WIDEST_VECTORS static uint64_t sum(const uint64_t *data, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += data[i];
    return total;
}

/* The value of the first word in a row of the box, if that word carries the number `step`. */
static uint64_t row_value(const bench_case *test, uint64_t step, const bench_box *box, size_t row)
{
    return FIRST_WORD + step * PER_STEP + (box->start[BENCH_ROW] + row) * test->shape.columns +
           box->start[BENCH_COLUMN];
}

/* The first stamp at or after word `from` of a row of the box. It may lie past the box's end. */
static size_t next_stamp(const bench_case *test, const bench_box *box, size_t from)
{
    size_t column = box->start[BENCH_COLUMN] + from;
    size_t last = test->shape.columns - 1;
    size_t stamp = (column + STAMP_SPACING - 1) / STAMP_SPACING * STAMP_SPACING;
    return (stamp > last && column <= last ? last : stamp) - box->start[BENCH_COLUMN];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here
#define for_each_stamp(i, test, box)                                                               \
    for (size_t i = next_stamp(test, box, 0); i < (box)->count[BENCH_COLUMN];                      \
         i = next_stamp(test, box, i + 1))
// NOLINTEND(bugprone-macro-parentheses)

static void write_all(const bench_case *test, uint64_t step, const bench_box *box, uint64_t *data)
{
    size_t columns = box->count[BENCH_COLUMN];
    for (size_t row = 0; row < box->count[BENCH_ROW]; row++)
        count_up(data + row * columns, columns, row_value(test, step, box, row));
}

/* A smooth case has one row, which holds a field that is 512 cells wide. */
static uint64_t smooth_word(size_t column)
{
    size_t x = column % 512, y = column / 512;
    double value = 300 + 20 * sin((double)x / 97) * cos((double)y / 61);
    uint64_t word;

    memcpy(&word, &value, sizeof word);
    return word;
}

static bool smooth_words_match(const bench_case *test, const bench_box *box, const uint64_t *data)
{
    for (size_t i = 0; i < box->count[BENCH_COLUMN]; i++)
        if (next_stamp(test, box, i) != i && data[i] != smooth_word(i))
            return false;
    return true;
}

void bench_prepare(const bench_case *test, const bench_box *box, uint64_t *data)
{
    write_all(test, 0, box, data);
    for (size_t i = 0; test->smooth && i < box->count[BENCH_COLUMN]; i++)
        data[i] = smooth_word(i);
}

void bench_write(const bench_case *test, uint64_t step, const bench_box *box, uint64_t *data)
{
    if (test->zero_copy) {
        write_all(test, step, box, data);
        return;
    }
    for (size_t row = 0; row < box->count[BENCH_ROW]; row++, data += box->count[BENCH_COLUMN]) {
        uint64_t value = row_value(test, step, box, row);
        for_each_stamp(i, test, box) data[i] = value + i;
    }
}

bool bench_stamps_match(const bench_case *test, uint64_t step, const bench_box *box,
                        const uint64_t *data, size_t pitch)
{
    uint64_t wrong = 0;
    for (size_t row = 0; row < box->count[BENCH_ROW]; row++, data += pitch) {
        uint64_t value = row_value(test, step, box, row);
        for_each_stamp(i, test, box) wrong |= data[i] ^ (value + i);
    }
    return wrong == 0;
}

bool bench_sums_match(const bench_case *test, uint64_t step, const bench_box *box,
                      const uint64_t *data, size_t pitch)
{
    if (test->smooth)
        return smooth_words_match(test, box, data);

    uint64_t columns = box->count[BENCH_COLUMN];
    uint64_t numbered = test->zero_copy ? columns : 0;
    if (!test->zero_copy)
        for_each_stamp(i, test, box) numbered++;

    uint64_t rise = columns * (columns - 1) / 2 + numbered * step * PER_STEP;
    for (size_t row = 0; row < box->count[BENCH_ROW]; row++, data += pitch)
        if (sum(data, columns) != columns * row_value(test, 0, box, row) + rise)
            return false;
    return true;
}
