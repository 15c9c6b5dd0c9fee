#include "stones/codec/codec.h"

#include <stdlib.h>
#include <zstd.h>

enum {
    LEVEL = 1
};

typedef struct contexts {
    ZSTD_CCtx *compressing;
    ZSTD_DCtx *expanding;
} contexts;

static contexts *provide(void **context)
{
    if (!*context)
        *context = calloc(1, sizeof(contexts));
    return *context;
}

static size_t compress(void **context, const cm_grain *grain, const char *in, size_t size,
                       char *out, size_t room)
{
    contexts *own = provide(context);

    (void)grain;
    if (!own || (!own->compressing && !(own->compressing = ZSTD_createCCtx())))
        return 0;

    size_t written = ZSTD_compressCCtx(own->compressing, out, room, in, size, LEVEL);

    return ZSTD_isError(written) ? 0 : written;
}

/* In one call the output is the window, so no memory is allocated for what a frame claims. */
static const char *expand(void **context, const char *in, size_t size, char *out, size_t out_size)
{
    contexts *own = provide(context);

    if (!own || (!own->expanding && !(own->expanding = ZSTD_createDCtx())))
        return "out of memory";

    size_t given = ZSTD_decompressDCtx(own->expanding, out, out_size, in, size);

    if (ZSTD_isError(given))
        return ZSTD_getErrorName(given);
    return given == out_size ? NULL : "it holds less than it claims";
}

static void release(void *context)
{
    contexts *own = context;

    ZSTD_freeCCtx(own->compressing);
    ZSTD_freeDCtx(own->expanding);
    free(own);
}

const codec zstd_codec = {
    .name = "zstd",
    .help = "Smaller and slower, at level 1.",
    .version = ZSTD_versionString,
    .compress = compress,
    .expand = expand,
    .release = release,
};
