/* The codec table, and connections that compress. */
#include "cm/tcp/tcp.h"
#include "stones/codec/codec.h"
#include "test/cm/site.h"

#include <cairn/fields.h>

#include <math.h>
#include <stdio.h>
#include <xxhash.h>

static _Alignas(double) char raw[CM_CHUNK], packed[CM_CHUNK], back[CM_CHUNK];

static void fill_smoothly(void *data, size_t size)
{
    for (size_t i = 0; i < size / sizeof(double); i++)
        ((double *)data)[i] = 300 + sin((double)i / 5000);
}

/* Returns the packed size, having checked the way back. */
static size_t pack(size_t number, size_t size)
{
    void *state = NULL;
    cm_load load = {number, .raw = raw, .raw_size = size, .packed = packed};

    if (codec_at(number)->cut)
        load.grain = (cm_grain){.width = sizeof(double), .is_real = true};
    codec_packer.pack(&state, &load);

    size_t written = load.packed_size;

    assert_true(written < size);
    if (written) {
        assert_ok(codec_packer.unpack(&state, packed, written, back, size));
        assert_memory_equal(back, raw, size);
    }
    codec_packer.release(state);
    return written;
}

static codec_lead lead_of(const char *chunk)
{
    codec_lead lead;

    memcpy(&lead, chunk, sizeof lead);
    return lead;
}

static void the_setting_names_every_row(void)
{
    cairn_codec_info info;
    cm_settings settings;
    char text[64];
    size_t count = 0;

    for (; cairn_codec_at(count, &info); count++) {
        snprintf(text, sizeof text, "codec=%s", info.name);
        assert_ok(cm_settings_read(text, &settings));
        assert_string_equal(codec_at(settings.node.codec)->name, info.name);
    }
    assert_in_range(count, 2, 3);
    assert_status(cm_settings_read("codec=zst", &settings), CAIRN_INVALID);
    assert_error_holds("zstd");
}

static void shuffling_lays_bytes_in_planes(void)
{
    const char *noise = pattern(1);

    for (size_t width = 2; width <= 8; width *= 2) {
        for (size_t size = 0; size < 5000; size += 61) {
            size_t count = size / width;

            codec_shuffle(packed, noise, size, width);
            for (size_t i = 0; i < count * width; i++)
                assert_int_equal(packed[i % width * count + i / width], noise[i]);
            codec_unshuffle(back, packed, size, width);
            assert_pattern(back, size, 1);
        }
    }
}

static void numbers_are_shuffled_where_that_pays(void)
{
    static double doubles[CM_CHUNK / sizeof(double)];

    for (size_t number = 1; codec_at(number) && !codec_at(number)->cut; number++) {
        fill_smoothly(doubles, sizeof doubles);
        memcpy(raw + 3, doubles, CM_CHUNK - 3);
        assert_in_range(pack(number, CM_CHUNK - 1), 1, CM_CHUNK * 3 / 4);
        assert_int_equal(lead_of(packed).width, 8);

        for (uint32_t i = 0; i < CM_CHUNK / sizeof i; i++)
            memcpy(raw + i * sizeof i, &(uint32_t){7 * i}, sizeof i);
        assert_in_range(pack(number, CM_CHUNK), 1, CM_CHUNK / 8);
        assert_in_range(lead_of(packed).width, 4, 8);

        for (size_t at = 0; at + 64 < CM_CHUNK;)
            at += (size_t)sprintf(raw + at, "the probe at %d reads nothing; ", pattern(0)[at]);
        assert_in_range(pack(number, CM_CHUNK), 1, CM_CHUNK / 4);
        assert_int_equal(lead_of(packed).width, 1);

        memcpy(raw, pattern(2), CM_CHUNK);
        assert_int_equal(pack(number, CM_CHUNK), 0);
        memset(raw, 0, CM_CHUNK);
        for (size_t size = 1; size < 100; size++)
            pack(number, size);
    }
}

static void seal(char *chunk, size_t size)
{
    uint32_t check = (uint32_t)XXH3_64bits(chunk + sizeof check, size - sizeof check);

    memcpy(chunk, &check, sizeof check);
}

static void damage_stays_inside_the_chunk(void)
{
    enum {
        SIZE = 4000
    };
    static double doubles[SIZE / sizeof(double)];
    char *exact = malloc(SIZE);
    void *state = NULL;

    fill_smoothly(doubles, SIZE);
    memcpy(raw, doubles, SIZE);
    for (size_t number = 1; codec_at(number); number++) {
        size_t size = pack(number, SIZE);

        for (size_t at = 0; at < size; at++) {
            memcpy(back, packed, size);
            back[at] = (char)(back[at] ^ 1 << at % 8);
            assert_status(codec_packer.unpack(&state, back, size, exact, SIZE), CAIRN_CORRUPT);
            assert_status(codec_packer.unpack(&state, packed, at, exact, SIZE), CAIRN_CORRUPT);
            seal(back, size);

            cairn_status status = codec_packer.unpack(&state, back, size, exact, SIZE);

            assert_true(status == CAIRN_OK || status == CAIRN_CORRUPT);
        }
    }
    codec_packer.release(state);
    free(exact);
}

static site *open_with(const char *settings)
{
    site *place = site_open(settings);

    place->manager.press.packer = &codec_packer;
    return place;
}

/* These chunks are too small for the press, whose threads a site's lock would keep out. */
static void a_chunk_that_lies_ends_only_its_connection(void)
{
    static const struct {
        uint32_t raw_size;
        codec_lead lead;
        const char *complaint;
    } lies[] = {
        {UINT32_MAX, {0}, "claim to hold 4294967295"},
        {CM_MAX_CHUNK + 1, {0}, "malformed chunk"},
        {CM_MAX_CHUNK, {.codec = 1, .width = 8}, "unknown form"},
        {1000, {0}, "does not expand to its 1000 bytes"},
        {CM_CHUNK, {0}, "holds less than it claims"},
        {2000, {.check = 1}, "checksum is wrong"},
        {2000, {.codec = 9, .width = 1}, "unknown form: codec 9"},
        {2000, {.codec = 1, .width = 3}, "width 3"},
    };
    site *far = open_with("transport=tcp,codec=lz4"), *liar = open_with(NULL);
    pair honest = join(open_with(NULL), far);

    for (size_t i = 0; i < 2 * CM_COUNT(lies); i++) {
        pair rogue = join(liar, far);
        size_t size = pack(1 + i % 2, 2000), moved;
        tcp_chunk_header header = {(uint32_t)size, lies[i / 2].raw_size};
        struct iovec parts[] = {{&header, sizeof header}, {packed, size}};

        if (lies[i / 2].lead.codec) {
            memcpy(packed, &lies[i / 2].lead, sizeof(codec_lead));
            seal(packed, size);
        }
        packed[0] = (char)(packed[0] ^ (char)lies[i / 2].lead.check);
        assert_ok(cm_socket_write(rogue.near->stream->conn->link->socket, parts, 2, &moved));
        expect_ending(rogue.far, CAIRN_CORRUPT, lies[i / 2].complaint);
        hang_up(rogue.near);
        round_trip(honest);
    }
}

typedef struct field {
    uint64_t count;
    double *values;
} field;

static double sent[3 * MIB / sizeof(double)];
static atomic_size_t arrived;

/* Event `index` is smooth if that is even, and otherwise noise. */
static field field_of(size_t index)
{
    size_t count = index % 7 ? CM_COUNT(sent) >> index % 19 : 0;

    return (field){count, index % 2 ? (double *)(void *)pattern(0) : sent};
}

static void check_field(cairn_event *event, void *arg)
{
    const field *got = cairn_event_record(event), expected = field_of(arrived);

    (void)arg;
    assert_int_equal(got->count, expected.count);
    assert_true(!got->count || memcmp(got->values, expected.values, got->count * 8) == 0);
    arrived++;
}

/* Returns what crossed, as a share of what was sent. */
static double bridge_between(const char *near_settings, const char *far_settings, size_t events)
{
    const cairn_field fields[] = {CAIRN_FIELD(field, count),
                                  CAIRN_DYNAMIC_FIELD(field, values, count)};
    cairn_node *near, *far;
    cairn_stone *bridge, *sink;
    cairn_type *type;
    const char *contact;
    uint64_t bytes = 0;

    arrived = 0;
    assert_ok(cairn_type_create("field", sizeof(field), fields, CM_COUNT(fields), &type));
    assert_ok(cairn_node_open(near_settings, &near));
    assert_ok(cairn_node_open(far_settings, &far));
    assert_ok(cairn_terminal_create(far, "sink", type, check_field, NULL, &sink));
    assert_ok(cairn_node_contact(far, &contact));
    assert_ok(cairn_bridge_create(near, contact, "sink", &bridge));
    for (size_t i = 0; i < events; i++) {
        field next = field_of(i);

        bytes += next.count * sizeof(double);
        assert_ok(cairn_submit(bridge, type, &next, DEADLINE));
    }
    assert_ok(cairn_node_drain(near, DEADLINE));
    assert_int_equal(arrived, events);

    uint64_t before = counter(far, "bytes_before_codec"), after = counter(far, "bytes_after_codec");

    assert_true(before == 0 || (before > bytes && before < bytes + MIB));
    assert_ok(cairn_node_close(near));
    assert_ok(cairn_node_close(far));
    cairn_type_release(type);
    return before ? (double)after / (double)before : 1;
}

static void either_end_of_a_bridge_may_ask(void)
{
    fill_smoothly(sent, sizeof sent);
    assert_true(bridge_between("transport=tcp", NULL, 40) == 1);
    assert_true(bridge_between("codec=lz4", "codec=zstd", 40) == 1);
    assert_true(bridge_between("transport=tcp,codec=lz4", NULL, 40) < 0.95);
    assert_true(bridge_between("transport=tcp", "codec=zstd", 40) < 0.95);
    assert_true(bridge_between("transport=tcp,codec=lz4,encrypt=off,verbose=on",
                               "codec=zstd,encrypt=off", 40) < 0.95);
    assert_said("(zstd), and", 1);
    assert_true(bridge_between("transport=tcp,reduce=auto", "codec=off", 40) == 1);
    assert_true(bridge_between("transport=tcp,reduce=auto", "reduce=off", 40) == 1);
    assert_true(bridge_between("transport=tcp,reduce=auto", NULL, 40) != 1);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(the_setting_names_every_row),
        SOLO(shuffling_lays_bytes_in_planes),
        SOLO(numbers_are_shuffled_where_that_pays),
        SOLO(damage_stays_inside_the_chunk),
        SOLO(a_chunk_that_lies_ends_only_its_connection),
        SOLO(either_end_of_a_bridge_may_ask),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
