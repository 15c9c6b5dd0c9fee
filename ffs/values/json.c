/* Numbers as JSON, in the same way in every locale. */
#include "cm/base/status.h"
#include "ffs/kind.h"
#include "ffs/number.h"

#include <cairn/values.h>

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REAL_TEXT = 48,
    FLOAT_STEP = DBL_MANT_DIG - FLT_MANT_DIG, /* the bits by which floats lie further apart */
};

/* These return the end of what they have written. */

/* Writes `number` / 10^`decimals`. */
static char *put_decimal(char *out, uint64_t number, int decimals)
{
    char digits[24];
    int count = 0;

    for (; number || count <= decimals; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count > 0) {
        if (count == decimals)
            *out++ = '.';
        *out++ = digits[--count];
    }
    return out;
}

/* Many readers of JSON refuse or round an integer from 2^63, so it is a string. */
static char *put_integer(char *out, ffs_number number)
{
    const char *quote = !number.negative && number.magnitude > INT64_MAX ? "\"" : "";

    out = stpcpy(out, number.negative ? "-" : quote);
    return stpcpy(put_decimal(out, number.magnitude, 0), quote);
}

static char *put_fraction(char *out, uint64_t number, int decimals)
{
    for (; decimals >= 4 && number % 10000 == 0; decimals -= 4)
        number /= 10000;
    for (; decimals > 0 && number % 10 == 0; decimals--)
        number /= 10;
    return stpcpy(put_decimal(out, number, decimals), decimals ? "" : ".0");
}

/* Does what put_by_trial does, many times faster, for a positive number that needs no exponent:
 * there the number times a power of ten is exact in 128 bits. NULL if it cannot. */
static char *put_exactly(char *out, double size, bool narrow)
{
#ifdef __SIZEOF_INT128__
    typedef unsigned __int128 wide;
    static const double decades[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4, 1e5,
                                     1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14};
    int fewest = narrow ? FLT_DIG : DBL_DIG, most = narrow ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    int decimals = 0, exponent;
    wide scale = 1;

    if (size < decades[0] || size >= 10 * decades[fewest + 3])
        return NULL;
    for (; size < decades[fewest + 3 - decimals]; decimals++)
        scale *= 10;

    uint64_t significand = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = DBL_MANT_DIG - exponent;

    for (int digits = fewest; digits <= most; digits++, decimals++, scale *= 10) {
        wide exact = significand * scale;
        wide rounded = (exact + ((wide)1 << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift;
        bool below = rounded << shift < exact;
        wide error = below ? exact - (rounded << shift) : (rounded << shift) - exact;
        /* To the next number, less what reading a float by way of a double may add. */
        wide step = narrow ? (scale << FLOAT_STEP) - scale : scale;

        if (error * (below && significand == 1ULL << (DBL_MANT_DIG - 1) ? 4 : 2) < step)
            return put_fraction(out, (uint64_t)rounded, decimals);
    }
#else
    (void)out, (void)size, (void)narrow;
#endif
    return NULL;
}

/* With no more digits than it takes to read back the same number. */
static char *put_by_trial(char *out, double number, bool narrow)
{
    for (int digits = narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out, REAL_TEXT, "%.*g", digits, number);

        double read = strtod(out, NULL);

        if (narrow && strtof(out, NULL) == number && (float)read == number)
            return put_by_trial(out, read, false);
        if (!narrow && read == number)
            break;
    }
    return stpcpy(out + strlen(out), strpbrk(out, ".e") ? "" : ".0");
}

static char *put_slowly(char *out, long double number, bool narrow)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), hosts = uselocale(plain);

    if (fabsl(number) > DBL_MAX || (double)number != number)
        out += snprintf(out, REAL_TEXT, "\"%.*Lg\"", LDBL_DECIMAL_DIG, number);
    else
        out = put_by_trial(out, (double)number, narrow);
    uselocale(hosts);
    if (plain)
        freelocale(plain);
    return out;
}

/* It has a point or an exponent, without which -0 would be read as 0. */
static char *put_real(char *out, long double number, bool narrow)
{
    long double size = fabsl(number);

    if (isnan(number))
        return stpcpy(out, "\"NaN\"");
    if (isinf(number))
        return stpcpy(out, number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    if (signbit(number))
        *out++ = '-';
    if (size == 0)
        return stpcpy(out, "0.0");

    char *end =
        size <= DBL_MAX && (double)size == size ? put_exactly(out, (double)size, narrow) : NULL;

    return end ? end : put_slowly(out - (number < 0), number, narrow);
}

static char *put_number(char *out, cairn_kind kind, const void *at)
{
    ffs_cell cell = {FFS_NUMBER, kind, .digits = LDBL_MANT_DIG, .size = ffs_kind_bytes(kind)};
    bool narrow = kind == CAIRN_FLOAT32 || kind == CAIRN_COMPLEX64;
    ffs_number number = ffs_load_number(&cell, at, false);

    if (kind == CAIRN_BOOL)
        return stpcpy(out, number.magnitude ? "true" : "false");
    if (number.integer)
        return put_integer(out, number);
    if (!ffs_kind_is_complex(kind))
        return put_real(out, number.real, narrow);
    out = put_real(stpcpy(out, "["), number.real, narrow);
    return stpcpy(put_real(stpcpy(out, ", "), number.imaginary, narrow), "]");
}

size_t cairn_number_json(cairn_kind kind, const void *number, char text[CAIRN_NUMBER_JSON])
{
    bool is_number = number && (kind == CAIRN_BOOL || cairn_kind_size(kind) > 0);

    return (size_t)((is_number ? put_number(text, kind, number) : stpcpy(text, "null")) - text);
}
