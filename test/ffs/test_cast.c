/* Casts between every pair of kinds, where the batches must agree with single numbers. */
#include "ffs/cast.h"
#include "ffs/kind.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum {
    COUNT = 600, /* two batches and some */
    PLACE = 300,
};

static const long double edges[] = {
    0,           -0.0L,       0.99L,       -0.99L,   -1,       127,
    127.5L,      128,         -128,        -128.5L,  -129,     255,
    255.5L,      256,         32767,       32768,    -32769,   65535,
    65536,       0x1p24L + 1, 0x1p31L - 1, 0x1p31L,  -0x1p31L, -0x1p31L - 1,
    0x1p32L - 1, 0x1p32L,     0x1p63L - 1, 0x1p63L,  -0x1p63L, -0x1p63L - 2048,
    0x1p64L - 1, 0x1p64L,     1e300L,      INFINITY, NAN};

static long double value_of(cairn_kind kind, const void *at)
{
    long double value;

    assert_int_equal(ffs_cast(&value, CAIRN_LONG_DOUBLE, (ffs_numbers){kind, at, 1}), 1);
    return value;
}

static void check(cairn_kind from, cairn_kind to, const void *number)
{
    static _Alignas(16) char in[COUNT * 16], out[COUNT * 16];
    size_t in_size = cairn_kind_size(from), out_size = cairn_kind_size(to);
    long double value = value_of(from, number), most = (long double)ffs_kind_maximum(to);
    long double wanted = most                  ? truncl(value)
                         : to == CAIRN_FLOAT32 ? (float)value
                         : to == CAIRN_FLOAT64 ? (double)value
                                               : value;
    bool fits = !most || (wanted <= most && wanted >= (ffs_kind_is_signed(to) ? -most - 1 : 0));

    memset(in, 0, sizeof in);
    memcpy(in + PLACE * in_size, number, in_size);
    memcpy(in + (COUNT - 1) * in_size, number, in_size);
    assert_int_equal(ffs_cast(out, to, (ffs_numbers){from, in, COUNT}), fits ? COUNT : PLACE);
    assert_true(fits || ffs_cast_may_fail(from, to));
    if (!fits)
        return;
    assert_true(value_of(to, out + PLACE * out_size) == wanted || isnan(wanted));
    assert_memory_equal(out + PLACE * out_size, out + (COUNT - 1) * out_size, out_size);
}

static void a_number_is_rounded_truncated_or_refused(void **state)
{
    (void)state;
    for (cairn_kind from = CAIRN_INT8; from <= CAIRN_LONG_DOUBLE; from++) {
        for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
            _Alignas(16) char number[16];

            if (!ffs_cast(number, from, (ffs_numbers){CAIRN_LONG_DOUBLE, &edges[i], 1}))
                continue;
            for (cairn_kind to = CAIRN_INT8; to <= CAIRN_LONG_DOUBLE; to++)
                check(from, to, number);
        }
    }
}

static void a_complex_number_stays_complex(void **state)
{
    float out[2];

    (void)state;
    assert_false(ffs_can_cast(CAIRN_COMPLEX64, CAIRN_FLOAT64));
    assert_false(ffs_can_cast(CAIRN_INT8, CAIRN_STRING));
    ffs_cast(out, CAIRN_COMPLEX64, (ffs_numbers){CAIRN_COMPLEX128, (double[]){0.1, -1e300}, 1});
    assert_true(out[0] == 0.1F && out[1] == -INFINITY);
    ffs_cast(out, CAIRN_COMPLEX64, (ffs_numbers){CAIRN_INT16, (int16_t[]){-3}, 1});
    assert_true(out[0] == -3 && out[1] == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_number_is_rounded_truncated_or_refused),
                                       cmocka_unit_test(a_complex_number_stays_complex)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
