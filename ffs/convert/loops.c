/* Without this, a choice between two reals stays a branch. No result depends on it. */
#ifndef __clang__
#pragma GCC optimize("no-trapping-math")
#endif

#include "ffs/convert/loops.h"

#include "ffs/vectors.h"

#include <math.h>
#include <string.h>

/* The numbers in one of the widest vectors. A multiple of that can be vectorised with no remainder.
 */
#define BLOCK(from, to) (64 / narrower(sizeof(from), sizeof(to)))

static FFS_INLINE size_t narrower(size_t a, size_t b)
{
    return a < b ? a : b;
}

#define IS_SIGNED(type) ((type)-1 < 1)
/* The power of two just beyond an integer type, and its least value, as reals. */
#define BEYOND(type, real)                                                                         \
    ((real)((uint64_t)1 << (8 * sizeof(type) - 1)) * (IS_SIGNED(type) ? 1 : 2))
#define LEAST(type, real) (IS_SIGNED(type) ? -BEYOND(type, real) : 0)

/* Each of these makes `y` from `x` without a branch, and leaves `bad` not 0 if it does not fit. */

#define INTEGER_TO_INTEGER(from, to)                                                               \
    y = (to)x;                                                                                     \
    bad |= (bits)((from)y ^ x);                                                                    \
    bad |= IS_SIGNED(from) != IS_SIGNED(to) && (x > 0) != (y > 0)

#define INTEGER_TO_REAL(from, to)                                                                  \
    y = (to)x;                                                                                     \
    if (sizeof(from) >= sizeof(to))                                                                \
    bad |= (bits)((from)(isless(y, BEYOND(from, to)) ? y : 0) ^ x)

#define REAL_TO_INTEGER(from, to)                                                                  \
    y = (to)(isgreaterequal(x, LEAST(to, from)) & isless(x, BEYOND(to, from)) ? x : 0);            \
    bad |= (from)y != x

#define REAL_TO_REAL(from, to)                                                                     \
    y = (to)x;                                                                                     \
    if (sizeof(from) > sizeof(to))                                                                 \
    bad |= (fabs((double)y) == INFINITY) & (fabs((double)x) != INFINITY)

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse,cert-str34-c)
#define DEFINE_LOOP(name, from, width, to, statements)                                             \
    static FFS_INLINE bool name##_run(to *restrict out, const char *restrict in, size_t count)     \
    {                                                                                              \
        typedef uint##width##_t bits;                                                              \
        bits bad = 0;                                                                              \
                                                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            from x;                                                                                \
            to y;                                                                                  \
                                                                                                   \
            memcpy(&x, in + i * sizeof x, sizeof x);                                               \
            statements;                                                                            \
            memcpy(&out[i], &y, sizeof y);                                                         \
        }                                                                                          \
        return bad == 0;                                                                           \
    }                                                                                              \
                                                                                                   \
    FFS_VECTORISED static bool name(void *restrict out, const void *restrict in, size_t count)     \
    {                                                                                              \
        size_t most = count / BLOCK(from, to) * BLOCK(from, to);                                   \
                                                                                                   \
        return name##_run(out, in, most) &&                                                        \
               name##_run((to *)out + most, (const char *)in + most * sizeof(from), count - most); \
    }

/* In the order of cairn_kind. A macro cannot expand itself, so the list is here twice. */
#define EACH_TARGET(X, ...)                                                                        \
    X(__VA_ARGS__, int8_t, INTEGER)                                                                \
    X(__VA_ARGS__, int16_t, INTEGER)                                                               \
    X(__VA_ARGS__, int32_t, INTEGER)                                                               \
    X(__VA_ARGS__, int64_t, INTEGER)                                                               \
    X(__VA_ARGS__, uint8_t, INTEGER)                                                               \
    X(__VA_ARGS__, uint16_t, INTEGER)                                                              \
    X(__VA_ARGS__, uint32_t, INTEGER)                                                              \
    X(__VA_ARGS__, uint64_t, INTEGER)                                                              \
    X(__VA_ARGS__, float, REAL)                                                                    \
    X(__VA_ARGS__, double, REAL)

#define EACH_SOURCE(X)                                                                             \
    X(int8_t, 8, INTEGER)                                                                          \
    X(int16_t, 16, INTEGER)                                                                        \
    X(int32_t, 32, INTEGER)                                                                        \
    X(int64_t, 64, INTEGER)                                                                        \
    X(uint8_t, 8, INTEGER)                                                                         \
    X(uint16_t, 16, INTEGER)                                                                       \
    X(uint32_t, 32, INTEGER)                                                                       \
    X(uint64_t, 64, INTEGER)                                                                       \
    X(float, 32, REAL)                                                                             \
    X(double, 64, REAL)

#define DEFINE_PAIR(from, width, from_class, to, to_class)                                         \
    DEFINE_LOOP(from##_to_##to, from, width, to, from_class##_TO_##to_class(from, to))
#define DEFINE_ROW(...) EACH_TARGET(DEFINE_PAIR, __VA_ARGS__)
#define LIST_PAIR(from, width, from_class, to, to_class) from##_to_##to,
#define LIST_ROW(...) {EACH_TARGET(LIST_PAIR, __VA_ARGS__)},

EACH_SOURCE(DEFINE_ROW)
DEFINE_LOOP(swap16, uint16_t, 16, uint16_t, y = __builtin_bswap16(x))
DEFINE_LOOP(swap32, uint32_t, 32, uint32_t, y = __builtin_bswap32(x))
DEFINE_LOOP(swap64, uint64_t, 64, uint64_t, y = __builtin_bswap64(x))
DEFINE_LOOP(double_to_finite, double, 32, float, y = (float)x; bad |= -(bits)(fabsf(y) == INFINITY))
// NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse,cert-str34-c)

/* Looking only at the floats is quicker, and enough unless one of them is infinite. */
static bool narrow_doubles(void *restrict to, const void *restrict from, size_t count)
{
    return double_to_finite(to, from, count) || double_to_float(to, from, count);
}

ffs_loop *ffs_loop_between(cairn_kind from, cairn_kind to)
{
    static ffs_loop *const loops[CAIRN_FLOAT64][CAIRN_FLOAT64] = {EACH_SOURCE(LIST_ROW)};

    if (from == CAIRN_FLOAT64 && to == CAIRN_FLOAT32)
        return narrow_doubles;
    return from <= CAIRN_FLOAT64 && to <= CAIRN_FLOAT64 ? loops[from - 1][to - 1] : NULL;
}

ffs_loop *ffs_loop_swapping(size_t size)
{
    return size == 2 ? swap16 : size == 4 ? swap32 : swap64;
}
