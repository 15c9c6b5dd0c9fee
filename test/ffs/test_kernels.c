/* Each kernel is compared with a loop over one element at a time, in long double. */
#include "test/ffs/support.h"

#include "ffs/kernels.h"

#include <float.h>
#include <math.h>

#define DOUBLES(...)                                                                               \
    ((ffs_numbers){CAIRN_FLOAT64, (double[]){__VA_ARGS__}, CM_COUNT(((double[]){__VA_ARGS__}))})

#define ENDS(kind, type, least, greatest) [kind] = {least, greatest},
static const long double ends[][2] = {EACH_KIND(ENDS)};

static const size_t counts[] = {1, 2, 31, 32, 33, 63, 255, 256, 257, 1000, 4099};

static long double get(cairn_kind of, const void *data, size_t i)
{
#define GET(kind, type, ...) of == (kind) ? (long double)((const type *)data)[i]:
    return EACH_KIND(GET) 0.0L;
}

static void set(ffs_numbers numbers, size_t i, long double value)
{
#define SET(each, type, ...)                                                                       \
    if (numbers.kind == (each))                                                                    \
        ((type *)numbers.data)[i] = (type)value;
    EACH_KIND(SET)
}

/* Whole numbers from 1 to 120, which every kind holds and every order of addition sums exactly.
 * They start one element into their memory, so they are not aligned for vectors. */
static ffs_numbers make_numbers(cairn_kind kind, size_t count)
{
    size_t size = cairn_kind_size(kind);
    ffs_numbers numbers = {kind, (char *)make_memory((count + 1) * size) + size, count};

    for (size_t i = 0; i < count; i++)
        set(numbers, i, 1 + random_below(120));
    return numbers;
}

static void for_each_array(void (*check)(ffs_numbers numbers))
{
    for (cairn_kind kind = CAIRN_INT8; kind <= CAIRN_FLOAT64; kind++)
        for (size_t i = 0; i < CM_COUNT(counts); i++) {
            check(make_numbers(kind, counts[i]));
            free_kept(NULL);
        }
}

static void check_sums(ffs_numbers numbers)
{
    long double sum = 0;
    uint64_t wrapped = 0;

    if (ends[numbers.kind][0] < 0)
        set(numbers, random_below(numbers.count), -128);
    for (size_t i = 0; i < numbers.count; i++)
        sum += get(numbers.kind, numbers.data, i);
    assert_true(ffs_sum_real(numbers) == sum);
    if (numbers.kind >= CAIRN_FLOAT32)
        return;

    for (size_t i = 0; i < numbers.count; i++) {
        long double end = ends[numbers.kind][random_below(2)];

        set(numbers, i, end);
        wrapped += end < 0 ? (uint64_t)(int64_t)end : (uint64_t)end;
    }
    assert_int_equal(ffs_sum_integer(numbers), wrapped);
    numbers.count = 1;
    assert_true(ffs_sum_real(numbers) == (double)get(numbers.kind, numbers.data, 0));
}

static void sums_are_right_for_every_kind_and_length(UNUSED void **state)
{
    for_each_array(check_sums);
    assert_true(ffs_sum_real((ffs_numbers){CAIRN_FLOAT64, NULL, 0}) == 0);
    assert_int_equal(ffs_sum_integer((ffs_numbers){CAIRN_INT8, NULL, 0}), 0);
}

static void real_sums_follow_the_rules_of_double(UNUSED void **state)
{
    float large[] = {FLT_MAX, FLT_MAX};

    assert_true(ffs_sum_real((ffs_numbers){CAIRN_FLOAT32, large, 2}) == 2.0 * FLT_MAX);
    assert_true(ffs_sum_real(DOUBLES(1, INFINITY, 2)) == INFINITY);
    assert_true(isnan(ffs_sum_real(DOUBLES(1, INFINITY, -INFINITY))));
    assert_true(isnan(ffs_sum_real(DOUBLES(1, NAN))));
}

static void every_processor_rounds_a_sum_alike(UNUSED void **state)
{
    static double terms[10007];

    for (size_t i = 0; i < CM_COUNT(terms); i++)
        terms[i] = (i % 2 ? -1e9 : 1e9) + 1 / (double)(i + 1);
    assert_true(ffs_sum_real((ffs_numbers){CAIRN_FLOAT64, terms, CM_COUNT(terms)}) ==
                0x1.dcd6504e72000p+29);
}

static void assert_extrema(ffs_numbers numbers)
{
    size_t size = cairn_kind_size(numbers.kind);
    void *least = make_memory(size), *greatest = make_memory(size);
    long double low = INFINITY, high = -INFINITY;

    for (size_t i = 0; i < numbers.count; i++) {
        low = fminl(low, get(numbers.kind, numbers.data, i));
        high = fmaxl(high, get(numbers.kind, numbers.data, i));
    }
    ffs_extrema(numbers, least, greatest);
    assert_true(get(numbers.kind, least, 0) == low);
    assert_true(get(numbers.kind, greatest, 0) == high);
}

static void check_extrema(ffs_numbers numbers)
{
    assert_extrema(numbers);
    for (size_t i = 0; numbers.kind >= CAIRN_FLOAT32 && i < numbers.count - 1; i++)
        if (i < 40 || random_below(2))
            set(numbers, i, NAN);
    assert_extrema(numbers);
    set(numbers, numbers.count - 1, ends[numbers.kind][0]);
    assert_extrema(numbers);
    set(numbers, random_below(numbers.count), ends[numbers.kind][1]);
    assert_extrema(numbers);
}

static void extrema_pass_over_nans_unless_there_is_nothing_else(UNUSED void **state)
{
    double least = 0, greatest = 0;

    for_each_array(check_extrema);
    ffs_extrema(DOUBLES(NAN, NAN, NAN), &least, &greatest);
    assert_true(isnan(least) && isnan(greatest));
}

/* Many of the numbers lie on an edge, and the width of a bin has no exact inverse. */
static void check_histogram(ffs_numbers numbers)
{
    enum {
        LOW = 10,
        WIDTH = 49,
        BINS = 2,
        HIGH = LOW + BINS * WIDTH
    };
    uint64_t wanted[BINS] = {7, 9}, wide[BINS] = {7, 9};
    uint32_t narrow[BINS] = {7, 9};

    set(numbers, random_below(numbers.count), ends[numbers.kind][0]);
    set(numbers, random_below(numbers.count), ends[numbers.kind][1]);
    for (size_t i = 0; i < numbers.count; i++) {
        long double value = get(numbers.kind, numbers.data, i);

        if (value >= LOW && value <= HIGH)
            wanted[CM_MIN(((int)value - LOW) / WIDTH, BINS - 1)]++;
    }
    ffs_histogram(numbers, LOW, HIGH, wide, sizeof *wide, BINS);
    ffs_histogram(numbers, LOW, HIGH, narrow, sizeof *narrow, BINS);
    for (size_t bin = 0; bin < BINS; bin++) {
        assert_int_equal(wide[bin], wanted[bin]);
        assert_int_equal(narrow[bin], wanted[bin]);
    }
}

static void histograms_add_to_counters_of_either_size(UNUSED void **state)
{
    for_each_array(check_histogram);
    ffs_histogram(DOUBLES(0.5), 0, 1, NULL, 4, 0);
}

static void whole_numbers_fill_whole_bins_evenly(UNUSED void **state)
{
    ffs_numbers numbers = make_numbers(CAIRN_INT32, 10000);

    for (size_t i = 0; i < numbers.count; i++)
        set(numbers, i, i);
    for (size_t width = 1; width < 100; width++) {
        uint32_t found[97] = {0};

        ffs_histogram(numbers, 3, (double)(3 + 97 * width), found, sizeof *found, 97);
        for (size_t bin = 0; bin < 97; bin++)
            assert_int_equal(found[bin], width + (bin == 96));
    }
}

/* `wanted` has a digit for each bin. */
static void assert_bins(ffs_numbers numbers, double low, double high, const char *wanted)
{
    size_t bins = strlen(wanted);
    uint32_t *found = memset(make_memory(bins * sizeof *found), 0, bins * sizeof *found);

    ffs_histogram(numbers, low, high, found, sizeof *found, bins);
    for (size_t bin = 0; bin < bins; bin++)
        assert_int_equal(found[bin], wanted[bin] - '0');
}

static void histograms_are_right_at_the_ends_of_any_range(UNUSED void **state)
{
    const double tiny = DBL_TRUE_MIN;

    assert_bins(DOUBLES(0, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1), 0, 1, "1111111112");
    assert_bins(DOUBLES(NAN, INFINITY, -INFINITY, -tiny, 1 + DBL_EPSILON), 0, 1, "000");
    assert_bins(DOUBLES(-0.0, nextafter(0.5, 0), 0.5, nextafter(1, 0)), 0, 1, "22");
    assert_bins(DOUBLES(-DBL_MAX, -1e307, 0, 1e308, DBL_MAX, INFINITY), -DBL_MAX, DBL_MAX, "1112");
    assert_bins(DOUBLES(-tiny, 0, DBL_MAX / 2, DBL_MAX), 0, DBL_MAX, "1011");
    assert_bins(DOUBLES(0, tiny, 2 * tiny, 3 * tiny, 4 * tiny, 5 * tiny), 0, 4 * tiny, "1112");
    assert_bins(DOUBLES(1, 2, 2, 3), 2, 2, "002");
}

static void check_transpose(size_t rows, size_t columns, size_t size)
{
    char *in = make_noise(rows * columns * size), *out = make_memory(rows * columns * size);

    ffs_transpose(out, in, rows, columns, size);
    for (size_t i = 0; i < rows * columns; i++)
        assert_memory_equal(out + (i % columns * rows + i / columns) * size, in + i * size, size);
    free_kept(NULL);
}

static void transposes_move_elements_of_any_size(UNUSED void **state)
{
    static const size_t sides[] = {1, 3, 8, 9, 31, 32, 33, 101}, sizes[] = {1, 2, 3, 4, 8, 16, 40};

    for (size_t s = 0; s < CM_COUNT(sizes); s++)
        for (size_t r = 0; r < CM_COUNT(sides); r++)
            for (size_t c = 0; c < CM_COUNT(sides); c++)
                check_transpose(sides[r], sides[c], sizes[s]);
    ffs_transpose(NULL, NULL, 0, SIZE_MAX, 8);
    ffs_transpose(NULL, NULL, SIZE_MAX, 0, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sums_are_right_for_every_kind_and_length),
        TEST(real_sums_follow_the_rules_of_double),
        TEST(every_processor_rounds_a_sum_alike),
        TEST(extrema_pass_over_nans_unless_there_is_nothing_else),
        TEST(histograms_add_to_counters_of_either_size),
        TEST(whole_numbers_fill_whole_bins_evenly),
        TEST(histograms_are_right_at_the_ends_of_any_range),
        TEST(transposes_move_elements_of_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
