/* Numbers go a batch at a time through the widest kind of their family, so that there is a loop
 * for each kind and family and not for each pair of kinds. */
#include "ffs/cast.h"

#include "cm/base/status.h"
#include "ffs/kind.h"
#include "ffs/number.h"
#include "ffs/vectors.h"

#include <float.h>
#include <math.h>

enum {
    BATCH = 256
};

typedef enum family {
    SIGNED,
    UNSIGNED,
    REAL,
    FAMILIES,
} family;

typedef int64_t wide_SIGNED;
typedef uint64_t wide_UNSIGNED;
typedef double wide_REAL;

typedef union batch {
    _Alignas(64) int64_t as_signed[BATCH];
    uint64_t as_unsigned[BATCH];
    double as_real[BATCH];
} batch;

#define KINDS(X)                                                                                   \
    X(INT8, int8_t, SIGNED)                                                                        \
    X(INT16, int16_t, SIGNED)                                                                      \
    X(INT32, int32_t, SIGNED)                                                                      \
    X(INT64, int64_t, SIGNED)                                                                      \
    X(UINT8, uint8_t, UNSIGNED)                                                                    \
    X(UINT16, uint16_t, UNSIGNED)                                                                  \
    X(UINT32, uint32_t, UNSIGNED)                                                                  \
    X(UINT64, uint64_t, UNSIGNED)                                                                  \
    X(FLOAT32, float, REAL)                                                                        \
    X(FLOAT64, double, REAL)

/* Converts one batch, all of which fits. */
typedef void batch_loop(void *restrict out, const void *restrict in);

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-signed-char-misuse): types, and int8 as numbers
#define DEFINE_LOOP(name, to, from)                                                                \
    FFS_VECTORISED static void name(void *restrict out, const void *restrict in)                   \
    {                                                                                              \
        for (size_t i = 0; i < BATCH; i++)                                                         \
            ((to *)out)[i] = (to)((const from *)in)[i];                                            \
    }

#define DEFINE_LOOPS(KIND, type, FAMILY)                                                           \
    DEFINE_LOOP(widen_##KIND, wide_##FAMILY, type)                                                 \
    DEFINE_LOOP(signed_to_##KIND, type, wide_SIGNED)                                               \
    DEFINE_LOOP(unsigned_to_##KIND, type, wide_UNSIGNED)                                           \
    DEFINE_LOOP(real_to_##KIND, type, wide_REAL)

KINDS(DEFINE_LOOPS)
// NOLINTEND(bugprone-macro-parentheses,bugprone-signed-char-misuse)

#define ROW(KIND, type, FAMILY)                                                                    \
    [CAIRN_##KIND] = {FAMILY, widen_##KIND, {signed_to_##KIND, unsigned_to_##KIND, real_to_##KIND}},

static const struct {
    family family;
    batch_loop *widen, *narrow[FAMILIES];
} loops[] = {KINDS(ROW)};

/* What an integer kind takes. The real bounds are the nearest numbers that do not fit. */
typedef struct range {
    int64_t least;
    uint64_t most;
    double below, above;
} range;

static range range_of(cairn_kind kind)
{
    uint64_t most = ffs_kind_maximum(kind);
    int64_t least = ffs_kind_is_signed(kind) ? -(int64_t)most - 1 : 0;

    return (range){least, most,
                   kind == CAIRN_INT64 ? nextafter((double)least, -INFINITY) : (double)least - 1,
                   (double)most + 1};
}

FFS_VECTORISED static bool all_fit(const void *wide, family of, range in)
{
    const int64_t *integers = wide, most = (int64_t)CM_MIN(in.most, INT64_MAX);
    const uint64_t *naturals = wide;
    const double *reals = wide;
    uint64_t fitting = 0;

    if (of == SIGNED)
        for (size_t i = 0; i < BATCH; i++)
            fitting += (integers[i] >= in.least) & (integers[i] <= most);
    else if (of == UNSIGNED)
        for (size_t i = 0; i < BATCH; i++)
            fitting += naturals[i] <= in.most;
    else
        for (size_t i = 0; i < BATCH; i++)
            fitting += (reals[i] > in.below) & (reals[i] < in.above);
    return fitting == BATCH;
}

/* Casts whole batches for as long as they fit, and returns how many numbers that is. */
static size_t cast_batches(char *out, cairn_kind to, ffs_numbers in)
{
    size_t in_size = cairn_kind_size(in.kind), out_size = cairn_kind_size(to), done = 0;
    bool checked = ffs_cast_may_fail(in.kind, to);
    family of = loops[in.kind].family;
    bool is_widened = out_size == sizeof(double) && loops[to].family == of;
    range bounds = checked ? range_of(to) : (range){0};
    batch spare;

    for (; in.count - done >= BATCH; done += BATCH) {
        const void *wide = (const char *)in.data + done * in_size;

        if (is_widened) {
            loops[in.kind].widen(out + done * out_size, wide);
            continue;
        }
        if (in_size < sizeof(double)) {
            loops[in.kind].widen(&spare, wide);
            wide = &spare;
        }
        if (checked && !all_fit(wide, of, bounds))
            break;
        loops[to].narrow[of](out + done * out_size, wide);
    }
    return done;
}

/* A long double holds every number of every kind exactly, so this rounds once too. */
static bool cast_one(void *out, cairn_kind to, const void *in, cairn_kind from)
{
    ffs_cell cell = {.kind = from, .size = cairn_kind_size(from), .digits = LDBL_MANT_DIG};
    ffs_number number = ffs_load_number(&cell, in, false);

    number.real = ffs_kind_maximum(to) ? truncl(number.real) : number.real;
    return ffs_store_number(to, number, out) || !ffs_kind_maximum(to);
}

size_t ffs_cast(void *out, cairn_kind to, ffs_numbers in)
{
    size_t in_size = cairn_kind_size(in.kind), out_size = cairn_kind_size(to);
    size_t done = CM_MAX(in.kind, to) <= CAIRN_FLOAT64 ? cast_batches(out, to, in) : 0;

    while (done < in.count && cast_one((char *)out + done * out_size, to,
                                       (const char *)in.data + done * in_size, in.kind))
        done++;
    return done;
}

bool ffs_can_cast(cairn_kind from, cairn_kind to)
{
    return cairn_kind_size(from) && cairn_kind_size(to) &&
           (!ffs_kind_is_complex(from) || ffs_kind_is_complex(to));
}

bool ffs_cast_may_fail(cairn_kind from, cairn_kind to)
{
    uint64_t most = ffs_kind_maximum(from), room = ffs_kind_maximum(to);

    return room && (!most || most > room || (ffs_kind_is_signed(from) && !ffs_kind_is_signed(to)));
}
