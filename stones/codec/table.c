/* The table, and the packing of a chunk with one of its rows. */
#include "cm/base/array.h"
#include "stones/codec/codec.h"

#include <cairn/stones.h>

#include <string.h>
#include <xxhash.h>

enum {
    SAMPLE = 4 << 10
};

/* In the order of the `codec` setting's choices. */
static const codec *const table[] = {&lz4_codec, &zstd_codec};

typedef struct workspace {
    void *contexts[CM_COUNT(table)];
    char shuffled[CM_CHUNK];
} workspace;

const codec *codec_at(size_t number)
{
    return number > 0 && number <= CM_COUNT(table) ? table[number - 1] : NULL;
}

bool cairn_codec_at(size_t index, cairn_codec_info *info)
{
    const codec *row = codec_at(index + 1);

    if (row)
        *info = (cairn_codec_info){row->name, row->version(), row->help};
    return row != NULL;
}

static const char *name_of(size_t number)
{
    return codec_at(number)->name;
}

static workspace *provide(void **state)
{
    if (!*state)
        *state = calloc(1, sizeof(workspace));
    return *state;
}

static void release(void *state)
{
    workspace *space = state;

    for (size_t i = 0; space && i < CM_COUNT(table); i++) {
        if (space->contexts[i])
            table[i]->release(space->contexts[i]);
    }
    free(space);
}

static const char *shuffled(workspace *space, const char *raw, size_t size, size_t width)
{
    if (width == 1)
        return raw;
    codec_shuffle(space->shuffled, raw, size, width);
    return space->shuffled;
}

/* A chunk may hold anything, so each width is tried on a sample, with the fastest codec. */
static size_t choose_width(workspace *space, const char *raw, size_t size)
{
    size_t sample = CM_MIN(size, SAMPLE), least = sample, best = 1;
    char out[SAMPLE];

    raw += (size - sample) / 2;
    for (size_t width = 1; width <= sizeof(uint64_t); width *= 2) {
        size_t packed =
            lz4_codec.compress(NULL, shuffled(space, raw, sample, width), sample, out, least - 1);

        if (packed) {
            least = packed;
            best = width;
        }
    }
    return best;
}

static uint32_t check_of(const char *packed, size_t size)
{
    return (uint32_t)XXH3_64bits(packed + sizeof(uint32_t), size - sizeof(uint32_t));
}

static size_t pack(void **state, size_t number, const char *raw, size_t size, char *packed)
{
    workspace *space = size > sizeof(codec_lead) + 1 ? provide(state) : NULL;

    if (!space)
        return 0;

    codec_lead lead = {0, (uint16_t)number, (uint16_t)choose_width(space, raw, size)};
    size_t written = codec_at(number)->compress(&space->contexts[number - 1],
                                                shuffled(space, raw, size, lead.width), size,
                                                packed + sizeof lead, size - sizeof lead - 1);

    if (written == 0)
        return 0;
    memcpy(packed, &lead, sizeof lead);
    lead.check = check_of(packed, sizeof lead + written);
    memcpy(packed, &lead, sizeof lead);
    return sizeof lead + written;
}

static cairn_status unpack(void **state, const char *packed, size_t size, char *raw,
                           size_t raw_size)
{
    workspace *space = provide(state);
    codec_lead lead = {0};

    if (!space)
        return cm_fail_memory();
    memcpy(&lead, packed, CM_MIN(size, sizeof lead));
    if (size <= sizeof lead || lead.check != check_of(packed, size))
        return cm_fail(CAIRN_CORRUPT, "it sent compressed data whose checksum is wrong");

    const codec *row = codec_at(lead.codec);

    if (!row || lead.width > sizeof(uint64_t) || __builtin_popcount(lead.width) != 1)
        return cm_fail(CAIRN_CORRUPT, "it sent data in an unknown form: codec %d, width %d",
                       lead.codec, lead.width);

    const char *why =
        row->expand(&space->contexts[lead.codec - 1], packed + sizeof lead, size - sizeof lead,
                    lead.width > 1 ? space->shuffled : raw, raw_size);

    if (why)
        return cm_fail(CAIRN_CORRUPT, "it sent %s data that does not expand to its %zu bytes: %s",
                       row->name, raw_size, why);
    if (lead.width > 1)
        codec_unshuffle(raw, space->shuffled, raw_size, lead.width);
    return CAIRN_OK;
}

const cm_packer codec_packer = {CM_COUNT(table), name_of, pack, unpack, release};
