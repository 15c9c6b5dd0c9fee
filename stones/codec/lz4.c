#include "stones/codec/codec.h"

#include <lz4.h>

static size_t compress(void **context, const cm_grain *grain, const char *in, size_t size,
                       char *out, size_t room)
{
    (void)context, (void)grain;
    return (size_t)LZ4_compress_default(in, out, (int)size, (int)room);
}

static const char *expand(void **context, const char *in, size_t size, char *out, size_t out_size)
{
    int given = LZ4_decompress_safe(in, out, (int)size, (int)out_size);

    (void)context;
    if (given < 0)
        return "it is malformed, or holds more than it claims";
    return (size_t)given == out_size ? NULL : "it holds less than it claims";
}

const codec lz4_codec = {
    .name = "lz4",
    .help = "Fast, for links of several Gbit/s.",
    .version = LZ4_versionString,
    .compress = compress,
    .expand = expand,
};
