#include "ffs/number.h"

#include "ffs/kind.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The binary digits that tell the formats of long double apart. */
enum {
    PLAIN_DOUBLE = 53,
    X87 = 64,
    DOUBLE_DOUBLE = 106,
    QUADRUPLE = 113,
};

enum {
    EXPONENT_BIAS = 16383, /* of the x87 and quadruple formats */
    EXPONENT_MASK = 0x7fff,
    LONG_DOUBLE_BYTES = LDBL_MANT_DIG == X87 ? 10 : sizeof(long double), /* without padding */
};

static bool is_little_endian(bool swapped)
{
    return (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != swapped;
}

ffs_number ffs_integer(cairn_kind kind, uint64_t bits)
{
    bool negative = ffs_kind_is_signed(kind) && bits >> 63;

    return (ffs_number){
        .integer = true, .negative = negative, .magnitude = negative ? -bits : bits};
}

ffs_number ffs_load_integer(cairn_kind kind, const void *at, bool swapped)
{
    uint64_t bits = ffs_load_bits(at, ffs_kind_bytes(kind), swapped);

    if (ffs_kind_is_signed(kind) && bits > ffs_kind_maximum(kind))
        bits |= ~ffs_kind_maximum(kind);
    return ffs_integer(kind, bits);
}

static long double load_real(const char *at, size_t size, bool swapped)
{
    uint64_t bits = ffs_load_bits(at, size, swapped);
    double wide;
    float narrow;

    if (size == sizeof wide)
        return memcpy(&wide, &bits, size), wide;
    return memcpy(&narrow, &(uint32_t){(uint32_t)bits}, size), narrow;
}

/* A number of the x87 or quadruple format. `top` has the sign and the exponent; the significand
 * is `high`, whose first bit is the unit, and then `low`. */
static ffs_number assemble(uint64_t top, uint64_t high, uint64_t low)
{
    int exponent = (int)(top & EXPONENT_MASK);
    long double head = ldexpl((long double)high, -63), tail = ldexpl((long double)low, -127);
    long double significand = head + tail;
    ffs_number number = {.rounded = significand - head != tail};

    if (exponent == EXPONENT_MASK) {
        number.real = high << 1 || low ? NAN : INFINITY;
    } else {
        number.real = ldexpl(significand, (exponent ? exponent : 1) - EXPONENT_BIAS);
        number.too_large = isinf(number.real);
        number.rounded |= number.real == 0 && significand != 0;
    }
    number.real = top > EXPONENT_MASK ? -number.real : number.real;
    return number;
}

static ffs_number load_long_double(const ffs_cell *cell, const char *at, bool swapped)
{
    ffs_number own = {0};

    if (!swapped && cell->digits == LDBL_MANT_DIG)
        return memcpy(&own.real, at, LONG_DOUBLE_BYTES), own;
    if (cell->digits == PLAIN_DOUBLE)
        return (ffs_number){.real = load_real(at, 8, swapped)};
    if (cell->digits == X87)
        return assemble(ffs_load_bits(at + 8, 2, swapped), ffs_load_bits(at, 8, swapped), 0);
    if (cell->digits == DOUBLE_DOUBLE) {
        long double head = load_real(at, 8, swapped), tail = load_real(at + 8, 8, swapped);
        long double sum = tail == 0 || !isfinite(head) ? head : head + tail;

        return (ffs_number){.real = sum, .rounded = isfinite(head) && sum - head != tail};
    }

    size_t upper = is_little_endian(swapped) ? 8 : 0;
    uint64_t high = ffs_load_bits(at + upper, 8, swapped);
    uint64_t low = ffs_load_bits(at + 8 - upper, 8, swapped);
    uint64_t top = high >> 48, unit = (uint64_t)((top & EXPONENT_MASK) != 0) << 63;

    return assemble(top, unit | high << 16 >> 1 | low >> 49, low << 15);
}

bool ffs_can_load_long_double(ffs_machine machine)
{
    size_t size = machine.long_double_size, digits = machine.long_double_digits;

    if (digits == X87)
        return (size == 12 || size == 16) && is_little_endian(machine.swapped);
    if (digits == PLAIN_DOUBLE)
        return size == 8;
    return size == 16 && (digits == DOUBLE_DOUBLE || digits == QUADRUPLE);
}

ffs_number ffs_load_number(const ffs_cell *cell, const void *at, bool swapped)
{
    cairn_kind kind = ffs_stored_kind(cell);
    size_t half = cell->size / 2;

    if (kind == CAIRN_FLOAT32 || kind == CAIRN_FLOAT64)
        return (ffs_number){.real = load_real(at, cell->size, swapped)};
    if (ffs_kind_is_complex(kind))
        return (ffs_number){.real = load_real(at, half, swapped),
                            .imaginary = load_real((const char *)at + half, half, swapped)};
    if (kind == CAIRN_LONG_DOUBLE)
        return load_long_double(cell, at, swapped);
    if (kind == CAIRN_BOOL)
        return ffs_integer(CAIRN_UINT8, *(const uint8_t *)at != 0);
    return ffs_load_integer(kind, at, swapped);
}

bool ffs_make_integer(ffs_number *number)
{
    if (number->integer)
        return true;

    long double size = fabsl(number->real);

    if (!(size < 0x1p64L) || number->imaginary != 0 || number->rounded)
        return false;

    uint64_t magnitude = (uint64_t)size;

    if ((long double)magnitude != size)
        return false;
    *number = (ffs_number){.integer = true, .negative = number->real < 0, .magnitude = magnitude};
    return true;
}

static bool store_integer(cairn_kind kind, ffs_number number, void *at)
{
    uint64_t most = kind == CAIRN_BOOL ? 1 : ffs_kind_maximum(kind);

    if (!ffs_make_integer(&number) || (number.negative && !ffs_kind_is_signed(kind)) ||
        number.magnitude - number.negative > most)
        return false;
    ffs_store_bits(at, ffs_kind_bytes(kind), ffs_integer_bits(number));
    return true;
}

/* Returns what was stored. */
static long double store_real(cairn_kind kind, long double value, void *at)
{
    if (kind == CAIRN_LONG_DOUBLE) {
        memcpy(memset(at, 0, sizeof value), &value, LONG_DOUBLE_BYTES);
        return value;
    }
    if (kind == CAIRN_FLOAT32 || kind == CAIRN_COMPLEX64) {
        float narrow = (float)value;

        memcpy(at, &narrow, sizeof narrow);
        return narrow;
    }

    double wide = (double)value;

    memcpy(at, &wide, sizeof wide);
    return wide;
}

bool ffs_store_number(cairn_kind kind, ffs_number number, void *at)
{
    if (kind == CAIRN_BOOL || ffs_kind_maximum(kind))
        return store_integer(kind, number, at);
    if (number.integer)
        number.real = number.negative ? -(long double)number.magnitude : number.magnitude;

    ffs_number stored = {.real = store_real(kind, number.real, at)};

    if (ffs_kind_is_complex(kind))
        stored.imaginary =
            store_real(kind, number.imaginary, (char *)at + ffs_kind_bytes(kind) / 2);
    else if (number.imaginary != 0)
        return false;
    if (number.integer)
        return ffs_make_integer(&stored) && stored.magnitude == number.magnitude;
    return !number.too_large && !isinf(stored.real) == !isinf(number.real) &&
           !isinf(stored.imaginary) == !isinf(number.imaginary);
}

const char *ffs_read_real(cairn_kind kind, const char *text, long double *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end;

    if (!plain)
        return NULL;
    errno = 0;
    if (kind == CAIRN_FLOAT32 || kind == CAIRN_COMPLEX64)
        *value = strtof_l(text, &end, plain);
    else if (kind == CAIRN_LONG_DOUBLE)
        *value = strtold_l(text, &end, plain);
    else
        *value = strtod_l(text, &end, plain);

    bool overflows = errno == ERANGE && isinf(*value);

    freelocale(plain);
    return end == text || overflows ? NULL : end;
}

const char *ffs_number_text(cairn_kind kind, ffs_number number, char text[FFS_NUMBER_TEXT])
{
    bool narrow = kind == CAIRN_FLOAT32 || kind == CAIRN_COMPLEX64;
    int digits = narrow                      ? FLT_DECIMAL_DIG
                 : kind == CAIRN_LONG_DOUBLE ? LDBL_DECIMAL_DIG
                                             : DBL_DECIMAL_DIG;

    if (number.integer)
        snprintf(text, FFS_NUMBER_TEXT, "%s%" PRIu64, number.negative ? "-" : "", number.magnitude);
    else if (number.too_large)
        snprintf(text, FFS_NUMBER_TEXT, "beyond %Lg", copysignl(LDBL_MAX, number.real));
    else if (ffs_kind_is_complex(kind))
        snprintf(text, FFS_NUMBER_TEXT, "%.*Lg%+.*Lgi", digits, number.real, digits,
                 number.imaginary);
    else
        snprintf(text, FFS_NUMBER_TEXT, "%s%.*Lg", number.rounded ? "about " : "", digits,
                 number.real);
    return text;
}
