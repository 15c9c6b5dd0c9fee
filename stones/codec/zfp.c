/* zfp, for arrays of reals: to within their bound if they have one, and otherwise bit for bit.
 *
 * zfp keeps a bound only for finite values that are not too large beside it. Any other value is an
 * exception: zfp is given its neighbour, and it crosses exactly, in a second array that is zero
 * elsewhere. The library is loaded when it is first needed, since it may bring OpenMP with it. */
#include "cm/base/array.h"
#include "ffs/vectors.h"
#include "stones/codec/codec.h"

#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <zfp.h>

enum {
    SIDE = 4 /* of zfp's blocks */
};

/* As many layers of blocks as make a usual chunk: of planes if they fit, or else of rows. */
static size_t cut(const cm_grain *grain, size_t size)
{
    size_t row = grain->row * grain->width;
    const size_t units[] = {row * grain->rows, row, grain->width};

    for (size_t i = 0; i < CM_COUNT(units); i++) {
        size_t layer = SIDE * units[i];

        if (layer && layer <= CM_MAX_CHUNK && 2 * units[i] <= size)
            return CM_MIN(CM_MAX(CM_CHUNK / layer, 1) * layer, size - size % units[i]);
    }
    return size;
}

#define ZFP_CALLS(X)                                                                               \
    X(stream_open)                                                                                 \
    X(stream_close)                                                                                \
    X(zfp_stream_set_accuracy)                                                                     \
    X(zfp_stream_set_reversible)                                                                   \
    X(zfp_stream_maximum_size)                                                                     \
    X(zfp_compress)                                                                                \
    X(zfp_decompress)

enum {
    TILE = 256,
    SLACK = 4096, /* bytes past a stream's greatest size, which a decoder reads a word at a time */
};

typedef struct lead {
    uint16_t width;
    int16_t exponent;     /* of the bound, which is a power of two; or EXACT */
    uint32_t row, rows;   /* 0 for a dimension that it lacks */
    uint32_t stream_size; /* the exceptions, under zstd, take the rest */
} lead;

#define EXACT INT16_MIN

typedef CM_ARRAY(char) bytes;

typedef struct workspace {
    bytes stream, values, exceptions;
    void *zstd;
} workspace;

static struct {
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    ZFP_CALLS(DECLARE)
#undef DECLARE
    const char *version;
} zfp;

/* OpenMP may pin the thread that loads it. */
static void load(void)
{
    cpu_set_t cpus;
    bool known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
    void *library = dlopen("libzfp.so.1", RTLD_NOW | RTLD_LOCAL);
    bool found = library != NULL;

    if (known)
        sched_setaffinity(0, sizeof cpus, &cpus);
#define FIND(name) found = found && (zfp.name = (__typeof__(zfp.name))dlsym(library, #name));
    ZFP_CALLS(FIND)
#undef FIND
    zfp.version = found ? ZFP_VERSION_STRING : NULL;
}

static const char *version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return zfp.version;
}

static workspace *provide(void **context)
{
    if (!*context && version())
        *context = calloc(1, sizeof(workspace));
    return *context;
}

static bool reserve(bytes *some, size_t size)
{
    return CM_RESERVE(some, size) == CAIRN_OK;
}

/* Bounds and values. Within these exponents nothing overflows, or is subnormal beside the bound. */

static int widest_exponent(size_t width)
{
    return width == sizeof(float) ? 100 : 950;
}

static int16_t exponent_of(const cm_grain *grain)
{
    int widest = widest_exponent(grain->width);
    int exponent = grain->bound > 0 ? ilogb(grain->bound) : EXACT;

    return (int16_t)(exponent < -widest ? EXACT : CM_MIN(exponent, widest));
}

static FFS_INLINE uint64_t bits_at(const char *values, size_t index, size_t width)
{
    uint64_t wide;
    uint32_t narrow;

    if (width == sizeof wide)
        return memcpy(&wide, values + index * width, width), wide;
    return memcpy(&narrow, values + index * width, width), narrow;
}

/* Without their signs, reals are in the order of their bits, and NaNs come last. */
static FFS_INLINE uint64_t magnitude_at(const char *values, size_t index, size_t width)
{
    return bits_at(values, index, width) & (UINT64_MAX >> (65 - 8 * width));
}

static uint64_t magnitude_of(double value, size_t width)
{
    return width == sizeof value ? bits_at((char *)&value, 0, width)
                                 : bits_at((char *)&(float){(float)value}, 0, width);
}

/* zfp's integers have 30 or 62 bits, of which its transform and the final rounding take some. */
static uint64_t greatest_magnitude(const lead *form)
{
    return magnitude_of(ldexp(1, form->exponent + (form->width == sizeof(float) ? 19 : 48)),
                        form->width);
}

static FFS_INLINE size_t count_in(const char *values, size_t count, size_t width, uint64_t above)
{
    size_t found = 0, done = 0;

    for (; done + TILE <= count; done += TILE) {
        for (size_t i = 0; i < TILE; i++)
            found += (int64_t)magnitude_at(values, done + i, width) > (int64_t)above;
    }
    for (; done < count; done++)
        found += magnitude_at(values, done, width) > above;
    return found;
}

FFS_VECTORISED static size_t count_above(const char *values, size_t size, size_t width,
                                         uint64_t above)
{
    return width == sizeof(float) ? count_in(values, size / sizeof(float), sizeof(float), above)
                                  : count_in(values, size / sizeof(double), sizeof(double), above);
}

static void set_exceptions_apart(workspace *space, const lead *form, const char *in, size_t size)
{
    static const char zero[sizeof(double)];
    uint64_t greatest = greatest_magnitude(form);
    size_t width = form->width;
    const char *neighbour = zero;

    memset(space->exceptions.at, 0, size);
    for (size_t at = 0; at < size; at += width) {
        if (magnitude_at(in + at, 0, width) > greatest)
            memcpy(space->exceptions.at + at, in + at, width);
        else
            neighbour = in + at;
        memcpy(space->values.at + at, neighbour, width);
    }
}

/* The library */

static lead form_of(const cm_grain *grain, size_t size)
{
    size_t row = grain->row * grain->width, plane = row * grain->rows;
    bool has_rows = row && size % row == 0 && size > row;

    return (lead){(uint16_t)grain->width, exponent_of(grain), has_rows ? (uint32_t)grain->row : 0,
                  has_rows && grain->rows > 1 && size % plane == 0 && size > plane
                      ? (uint32_t)grain->rows
                      : 0,
                  0};
}

static zfp_field field_of(const lead *form, const char *values, size_t size)
{
    size_t count = size / form->width;
    zfp_field field = {form->width == sizeof(float) ? zfp_type_float : zfp_type_double,
                       .nx = form->row ? form->row : count, .data = (void *)values};

    if (form->row)
        field.ny = form->rows ? form->rows : count / form->row;
    if (form->rows)
        field.nz = count / form->row / form->rows;
    return field;
}

/* Compresses the field to the workspace's stream; or, given `packed`, expands it from a copy there,
 * since zfp does not heed a stream's end. Returns the stream's size, or 0. */
static size_t run(workspace *space, const lead *form, zfp_field field, const char *packed)
{
    zfp_stream coder = {0};
    fenv_t environment;
    size_t size = 0;

    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    if (form->exponent == EXACT)
        zfp.zfp_stream_set_reversible(&coder);
    else
        zfp.zfp_stream_set_accuracy(&coder, ldexp(1, form->exponent));

    size_t most = zfp.zfp_stream_maximum_size(&coder, &field);

    most += most / 16 + SLACK;
    if (form->stream_size <= most && reserve(&space->stream, most))
        coder.stream = zfp.stream_open(space->stream.at, most);
    if (coder.stream && packed)
        memcpy(space->stream.at, packed, form->stream_size);
    if (coder.stream) {
        size = packed ? zfp.zfp_decompress(&coder, &field) : zfp.zfp_compress(&coder, &field);
        zfp.stream_close(coder.stream);
    }
    fesetenv(&environment);
    return size;
}

/* Where the bound is too fine for most of the values, they all go exactly. */
static size_t count_exceptions(lead *form, const char *in, size_t size)
{
    size_t width = form->width;
    size_t count =
        form->exponent == EXACT ? 0 : count_above(in, size, width, greatest_magnitude(form));

    if (count && count - count_above(in, size, width, magnitude_of(INFINITY, width) - 1) >
                     size / width / 4 * 3) {
        form->exponent = EXACT;
        return 0;
    }
    return count;
}

static size_t compress(void **context, const cm_grain *grain, const char *in, size_t size,
                       char *out, size_t room)
{
    workspace *space = provide(context);
    lead form = form_of(grain, size);

    if (!space || ((uintptr_t)in | size) % form.width)
        return 0;

    bool has_exceptions = count_exceptions(&form, in, size) > 0;

    if (has_exceptions && !(reserve(&space->values, size) && reserve(&space->exceptions, size)))
        return 0;
    if (has_exceptions)
        set_exceptions_apart(space, &form, in, size);

    size_t stream =
        run(space, &form, field_of(&form, has_exceptions ? space->values.at : in, size), NULL);
    size_t used = sizeof form + stream, more = 0;

    if (stream == 0 || used >= room)
        return 0;
    form.stream_size = (uint32_t)stream;
    memcpy(out, &form, sizeof form);
    memcpy(out + sizeof form, space->stream.at, stream);
    if (has_exceptions)
        more = zstd_codec.compress(&space->zstd, NULL, space->exceptions.at, size, out + used,
                                   room - used);
    return has_exceptions && more == 0 ? 0 : used + more;
}

/* Thin blocks are padded, so a shape that no array has could make a stream's size absurd. */
static bool fits(const lead *form, size_t size, size_t out_size)
{
    size_t plane = (size_t)CM_MAX(form->row, 1) * CM_MAX(form->rows, 1);

    return (form->width == sizeof(float) || form->width == sizeof(double)) &&
           (form->exponent == EXACT || abs(form->exponent) <= widest_exponent(form->width)) &&
           form->row != 1 && form->rows != 1 && (form->row || !form->rows) && plane <= out_size &&
           out_size % (plane * form->width) == 0 && form->stream_size <= size - sizeof *form;
}

static const char *restore_exceptions(workspace *space, const char *in, size_t size, size_t width,
                                      char *out, size_t out_size)
{
    const char *why =
        reserve(&space->exceptions, out_size)
            ? zstd_codec.expand(&space->zstd, in, size, space->exceptions.at, out_size)
            : "out of memory";

    for (size_t at = 0; !why && at < out_size; at += width) {
        if (bits_at(space->exceptions.at + at, 0, width))
            memcpy(out + at, space->exceptions.at + at, width);
    }
    return why;
}

static const char *expand(void **context, const char *in, size_t size, char *out, size_t out_size)
{
    workspace *space = provide(context);
    lead form = {0};

    if (!space)
        return version() ? "out of memory" : "libzfp.so.1 cannot be loaded here";
    memcpy(&form, in, CM_MIN(size, sizeof form));
    if (size < sizeof form || !fits(&form, size, out_size))
        return "its shape is malformed";

    bool is_aligned = (uintptr_t)out % form.width == 0;
    size_t used = sizeof form + form.stream_size;

    if (!is_aligned && !reserve(&space->values, out_size))
        return "out of memory";
    if (form.stream_size == 0 ||
        run(space, &form, field_of(&form, is_aligned ? out : space->values.at, out_size),
            in + sizeof form) != form.stream_size)
        return "it holds more or less than it claims";
    if (!is_aligned)
        memcpy(out, space->values.at, out_size);
    return used == size
               ? NULL
               : restore_exceptions(space, in + used, size - used, form.width, out, out_size);
}

static void release(void *context)
{
    workspace *space = context;

    if (space->zstd)
        zstd_codec.release(space->zstd);
    free(space->stream.at);
    free(space->values.at);
    free(space->exceptions.at);
    free(space);
}

const codec zfp_codec = {
    .name = "zfp",
    .help = "Smallest and slowest, for reals: exact, or to within an error_bound.",
    .cut = cut,
    .version = version,
    .compress = compress,
    .expand = expand,
    .release = release,
};
