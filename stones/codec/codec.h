/* The table of codecs. Nothing here needs a lock. */
#ifndef STONES_CODEC_H
#define STONES_CODEC_H

#include "cm/press.h"

/* `*context` is NULL at first, and serves one thread. */
typedef struct codec {
    const char *name;
    const char *help;
    const char *(*version)(void); /* of its library */
    /* Returns how much it has written, or 0 if that would be more than `room`. */
    size_t (*compress)(void **context, const char *in, size_t size, char *out, size_t room);
    /* `in` is not trusted. Returns NULL if it holds exactly `out_size` bytes, or else why not. */
    const char *(*expand)(void **context, const char *in, size_t size, char *out, size_t out_size);
    void (*release)(void *context); /* optional */
} codec;

extern const codec lz4_codec, zstd_codec;

/* By the value of the `codec` setting, which is also its number on the wire. NULL for `off`, and
 * past the last. */
const codec *codec_at(size_t number);

/* What starts a packed chunk. */
typedef struct codec_lead {
    uint32_t check; /* the low half of the XXH3 hash of all that follows it */
    uint16_t codec;
    uint16_t width; /* of the numbers whose bytes were shuffled; 1 if they were not */
} codec_lead;

/* Shuffles a chunk if that pays, and compresses it. */
extern const cm_packer codec_packer;

/* shuffle.c */

/* Puts every number's first byte first, then every second byte, and so on. `width` is 2, 4 or 8.
 * Bytes that make no whole number stay at the end. */
void codec_shuffle(char *out, const char *in, size_t size, size_t width);
void codec_unshuffle(char *out, const char *in, size_t size, size_t width);

#endif
