/* The table of codecs. Nothing here needs a lock. */
#ifndef STONES_CODEC_H
#define STONES_CODEC_H

#include "cm/press.h"

/* `*context` is NULL at first, and serves one thread. */
typedef struct codec {
    const char *name;
    const char *help;
    const char *(*version)(void); /* of its library; NULL if that cannot be had */
    /* A codec for reals has this, which says how many of `size` bytes make its next chunk. Any
     * other takes bytes, which are shuffled for it. */
    size_t (*cut)(const cm_grain *grain, size_t size);
    /* Returns how much it has written, or 0 if that would be more than `room`. */
    size_t (*compress)(void **context, const cm_grain *grain, const char *in, size_t size,
                       char *out, size_t room);
    /* `in` is not trusted. Returns NULL if it holds exactly `out_size` bytes, or else why not. */
    const char *(*expand)(void **context, const char *in, size_t size, char *out, size_t out_size);
    void (*release)(void *context); /* optional */
} codec;

extern const codec lz4_codec, zstd_codec, zfp_codec;

/* By the value of the `codec` setting, which is also its number on the wire. NULL for `auto`, and
 * past the last. */
const codec *codec_at(size_t number);

static inline bool codec_takes(const codec *row, const cm_grain *grain)
{
    return !row->cut || grain->is_real;
}

/* What starts a packed chunk. */
typedef struct codec_lead {
    uint32_t check; /* the low half of the XXH3 hash of all that follows it */
    uint16_t codec;
    uint16_t width; /* of the numbers whose bytes were shuffled; 1 if they were not */
} codec_lead;

extern const cm_packer codec_packer;

/* chooser.c */

/* The seconds until the outlook's bytes have arrived and been expanded, in chunks of `chunk` bytes.
 * With a NULL `assay` they go as they are. */
double codec_latency(const cm_outlook *outlook, const cm_assay *assay, size_t chunk);
cm_choice codec_choose(void **state, const cm_outlook *outlook);
void codec_learn(void *state, const cm_load *load);

/* sample.c */

enum {
    CODEC_SAMPLE = 64 << 10
};

/* Copies a small part of the load that is like the whole, and returns its size. */
size_t codec_sample(const cm_load *load, char out[CODEC_SAMPLE], cm_grain *grain);

/* shuffle.c */

/* Puts every number's first byte first, then every second byte, and so on. `width` is 2, 4 or 8.
 * Bytes that make no whole number stay at the end. */
void codec_shuffle(char *out, const char *in, size_t size, size_t width);
void codec_unshuffle(char *out, const char *in, size_t size, size_t width);

#endif
