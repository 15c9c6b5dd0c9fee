/* Neighbouring numbers tend to share their high bytes, which a codec finds only side by side. */
#include "ffs/vectors.h"
#include "stones/codec/codec.h"

#include <string.h>

enum {
    TILE = 256, /* numbers; loops of a constant length are vectorised */
    WIDEST = 8,
};

static FFS_INLINE void split(char *restrict out, const char *restrict in, size_t count,
                             size_t width)
{
    char planes[WIDEST][TILE];
    size_t done = 0;

    for (; done + TILE <= count; done += TILE, in += TILE * width) {
        for (size_t i = 0; i < TILE; i++) {
#pragma GCC unroll 8
            for (size_t byte = 0; byte < width; byte++)
                planes[byte][i] = in[i * width + byte];
        }
        for (size_t byte = 0; byte < width; byte++)
            memcpy(out + byte * count + done, planes[byte], TILE);
    }
    for (; done < count; done++) {
        for (size_t byte = 0; byte < width; byte++)
            out[byte * count + done] = *in++;
    }
}

static FFS_INLINE void merge(char *restrict out, const char *restrict in, size_t count,
                             size_t width)
{
    size_t done = 0;

    for (; done + TILE <= count; done += TILE, out += TILE * width) {
        for (size_t i = 0; i < TILE; i++) {
#pragma GCC unroll 8
            for (size_t byte = 0; byte < width; byte++)
                out[i * width + byte] = in[byte * count + done + i];
        }
    }
    for (; done < count; done++) {
        for (size_t byte = 0; byte < width; byte++)
            *out++ = in[byte * count + done];
    }
}

FFS_VECTORISED static void shuffle(char *restrict out, const char *restrict in, size_t count,
                                   size_t width)
{
    if (width == 2)
        split(out, in, count, 2);
    else if (width == 4)
        split(out, in, count, 4);
    else
        split(out, in, count, WIDEST);
}

FFS_VECTORISED static void unshuffle(char *restrict out, const char *restrict in, size_t count,
                                     size_t width)
{
    if (width == 2)
        merge(out, in, count, 2);
    else if (width == 4)
        merge(out, in, count, 4);
    else
        merge(out, in, count, WIDEST);
}

static void copy_rest(char *out, const char *in, size_t size, size_t width)
{
    size_t rest = size % width;

    memcpy(out + size - rest, in + size - rest, rest);
}

void codec_shuffle(char *out, const char *in, size_t size, size_t width)
{
    shuffle(out, in, size / width, width);
    copy_rest(out, in, size, width);
}

void codec_unshuffle(char *out, const char *in, size_t size, size_t width)
{
    unshuffle(out, in, size / width, width);
    copy_rest(out, in, size, width);
}
