/* The table, and the packing of a chunk with one of its rows. */
#include "cm/base/array.h"
#include "stones/codec/codec.h"
#include "stones/node.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum {
    SAMPLE = 4 << 10
};

/* In the order of the `codec` setting's choices. */
static const codec *const table[] = {
    &lz4_codec,
    &zstd_codec,
#ifndef WITHOUT_ZFP
    &zfp_codec,
#endif
};

_Static_assert(CM_COUNT(table) <= CM_MAX_CODECS, "a load has an assay for each");

typedef struct workspace {
    void *contexts[CM_COUNT(table)];
    bool is_warm;
    char shuffled[CM_CHUNK];
    _Alignas(double) char sample[CODEC_SAMPLE], packed[CODEC_SAMPLE], expanded[CODEC_SAMPLE];
} workspace;

const codec *codec_at(size_t number)
{
    return number > 0 && number <= CM_COUNT(table) ? table[number - 1] : NULL;
}

bool cairn_codec_at(size_t index, cairn_codec_info *info)
{
    const codec *row = codec_at(index + 1);

    if (row)
        *info =
            (cairn_codec_info){row->name, row->version() ? row->version() : "absent", row->help};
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
        size_t packed = lz4_codec.compress(NULL, NULL, shuffled(space, raw, sample, width), sample,
                                           out, least - 1);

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

static size_t compress(workspace *space, const cm_load *load)
{
    const codec *row = codec_at(load->codec);
    size_t size = load->raw_size;

    if (size <= sizeof(codec_lead) + 1)
        return 0;

    codec_lead lead = {0, (uint16_t)load->codec,
                       (uint16_t)(row->cut ? 1 : choose_width(space, load->raw, size))};
    size_t written = row->compress(&space->contexts[load->codec - 1], &load->grain,
                                   shuffled(space, load->raw, size, lead.width), size,
                                   load->packed + sizeof lead, size - sizeof lead - 1);

    if (written == 0)
        return 0;
    memcpy(load->packed, &lead, sizeof lead);
    lead.check = check_of(load->packed, sizeof lead + written);
    memcpy(load->packed, &lead, sizeof lead);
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

    if (!row || lead.width > sizeof(uint64_t) || __builtin_popcount(lead.width) != 1 ||
        (lead.width > 1 && raw_size > CM_CHUNK))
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

static cm_assay try_codec(workspace *space, const cm_load *sample)
{
    double size = (double)sample->raw_size;
    cm_time start = cm_processor_time();
    size_t packed = compress(space, sample);
    cm_time between = cm_processor_time();
    void *state = space;

    if (packed && unpack(&state, sample->packed, packed, space->expanded, sample->raw_size))
        packed = 0;
    return (cm_assay){packed ? (double)packed / size : 1, cm_seconds(between - start) / size,
                      cm_seconds(cm_processor_time() - between) / size};
}

/* A thread's first assays only load libraries and touch memory. */
static void try_codecs(workspace *space, cm_load *load)
{
    cm_load sample = {.raw = space->sample, .packed = space->packed};

    sample.raw_size = codec_sample(load, space->sample, &sample.grain);
    for (sample.codec = 1; codec_at(sample.codec); sample.codec++) {
        if (!(load->allowed >> sample.codec & 1) ||
            !codec_takes(codec_at(sample.codec), &load->grain))
            continue;
        if (!space->is_warm)
            (void)try_codec(space, &sample);
        load->assays[sample.codec] = try_codec(space, &sample);
    }
    space->is_warm |= load->grain.is_real;
}

static void pack(void **state, cm_load *load)
{
    workspace *space = provide(state);

    if (space && load->codec)
        load->packed_size = compress(space, load);
    else if (space)
        try_codecs(space, load);
}

const cm_packer codec_packer = {
    .codecs = (2U << CM_COUNT(table)) - 2,
    .name = name_of,
    .choose = codec_choose,
    .learn = codec_learn,
    .pack = pack,
    .unpack = unpack,
    .release = release,
};

size_t cairn_explain_reduction(cairn_node *node, char *text, size_t size)
{
    const cm_press *press = node ? &node->manager.press : NULL;
    size_t used = 0;

    if (text && size)
        *text = '\0';
    if (!press || !text || cm_loop_enter(node_loop(node)) != CAIRN_OK)
        return 0;
    for (size_t i = press->remark_count - CM_MIN(press->remark_count, CM_REMARKS);
         i < press->remark_count && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s\n", press->remarks[i % CM_REMARKS]);

    size_t count = press->remark_count;

    cm_loop_unlock(node_loop(node));
    return count;
}
