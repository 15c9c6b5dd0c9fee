/* Files that were written on x86-64. Every later release must read them, so a sample is never
 * written again: what the format gains gets a sample of its own. */
#include "test/ffs/files.h"

#include <complex.h>
#include <limits.h>

typedef struct numbers {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    float f32;
    int64_t i64;
    uint64_t u64;
    double f64[2];
    float complex c64;
    double complex c128;
} numbers;

typedef struct probe {
    char *label;
    int16_t *samples;
    uint8_t count;
} probe;

typedef struct survey {
    char *title;
    char *units[3];
    probe reference;
    int32_t count;
    probe *probes;
    char **notes;
    double complex *spectrum;
    uint64_t cells;
    uint16_t *grid;
} survey;

static const cairn_type *numbers_type(void)
{
    return make_type(
        "numbers", sizeof(numbers),
        FIELDS(FIELD(numbers, i8, CAIRN_INT8), FIELD(numbers, u8, CAIRN_UINT8),
               FIELD(numbers, i16, CAIRN_INT16), FIELD(numbers, u16, CAIRN_UINT16),
               FIELD(numbers, i32, CAIRN_INT32), FIELD(numbers, u32, CAIRN_UINT32),
               FIELD(numbers, f32, CAIRN_FLOAT32), FIELD(numbers, i64, CAIRN_INT64),
               FIELD(numbers, u64, CAIRN_UINT64), FIELD(numbers, f64, CAIRN_FLOAT64, .count = 2),
               FIELD(numbers, c64, CAIRN_COMPLEX64), FIELD(numbers, c128, CAIRN_COMPLEX128)));
}

static const cairn_type *survey_type(void)
{
    const cairn_type *inner =
        make_type("probe", sizeof(probe),
                  FIELDS(FIELD(probe, label, CAIRN_STRING),
                         FIELD(probe, samples, CAIRN_INT16, .length = "count"),
                         FIELD(probe, count, CAIRN_UINT8)));

    return make_type("survey", sizeof(survey),
                     FIELDS(FIELD(survey, title, CAIRN_STRING),
                            FIELD(survey, units, CAIRN_STRING, .count = 3),
                            FIELD(survey, reference, CAIRN_RECORD, .type = inner),
                            FIELD(survey, count, CAIRN_INT32),
                            FIELD(survey, probes, CAIRN_RECORD, .length = "count", .type = inner),
                            FIELD(survey, notes, CAIRN_STRING, .length = "count"),
                            FIELD(survey, spectrum, CAIRN_COMPLEX128, .length = "count"),
                            FIELD(survey, cells, CAIRN_UINT64),
                            FIELD(survey, grid, CAIRN_UINT16, .length = "cells")));
}

static uint16_t grid[8192];
static const numbers extremes = {INT8_MIN,   UINT8_MAX,      INT16_MIN, UINT16_MAX,
                                 INT32_MIN,  UINT32_MAX,     1.5f,      INT64_MIN,
                                 UINT64_MAX, {-0.25, 1e300}, 1 + 2 * I, 3 - 4 * I};
static const survey empty;
static const survey full = {
    .title = "Température",
    .units = {"K", NULL, ""},
    .reference = {"zero", (int16_t[]){7}, 1},
    .count = 2,
    .probes = (probe[]){{"north", (int16_t[]){-1, 2, -3}, 3}, {NULL, NULL, 0}},
    .notes = (char *[]){"calm", "a note of more than a word"},
    .spectrum = (double complex[]){I, 2},
    .cells = CM_COUNT(grid),
    .grid = grid,
};

static ffs_span sample;

static void the_version_1_sample_is_read_whole(void **state UNUSED)
{
    if (sizeof(void *) != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        skip();

    entry entries[] = {
        {numbers_type(), .record = &extremes},
        {survey_type(), &full, 3, .attachments = {{"first", 5}, {NULL, 0}, {"third", 5}}},
        {survey_type(), .record = &empty},
        {numbers_type(), &extremes, 1, .attachments = {{"last", 4}}},
    };

    for (size_t i = 0; i < CM_COUNT(grid); i++)
        grid[i] = (uint16_t)(i % 64);
    patch_file(0, sample.data, sample.size);
    assert_file_holds(entries, CM_COUNT(entries));
}

/* Four writers in turn each added three ticks and an index. The odd ticks have attributes. */
static void the_indexed_sample_is_read_by_its_index(void **state UNUSED)
{
    static const cairn_attributes attributes = {
        "\12dt\0\0\0\0\0\0\0\370\77\4step\0\327\4\16unit\0K", 28, 0};
    const cairn_type *tick = make_type("tick", 4, FIELDS({"n", CAIRN_UINT32, .offset = 0}));
    uint32_t ticks[12];
    entry entries[12];
    uint64_t count;

    if (sizeof(void *) != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        skip();
    for (uint32_t i = 0; i < 12; i++) {
        ticks[i] = i;
        entries[i] = (entry){tick, &ticks[i], .attributes = i % 2 ? &attributes : NULL};
    }
    patch_file(0, sample.data, sample.size);
    assert_file_holds(entries, 12);

    /* With the first record's header gone, only the indexes lead to the others. */
    patch_file(16 + 32 + 32 + tick->description.size, "damage", 6);

    cairn_record_reader *reader = open_reader();

    assert_ok(cairn_record_count(reader, &count));
    assert_int_equal(count, 12);
    while (count-- > 0) {
        assert_ok(cairn_record_seek(reader, count));
        assert_int_equal(read_entry(reader, &entries[count]), count ? CAIRN_OK : CAIRN_CORRUPT);
    }
    cairn_record_reader_close(reader);
}

static int load_sample(void **state)
{
    char path[PATH_MAX];

    /* "make check" sets srcdir. */
    snprintf(path, sizeof path, "%s/test/ffs/samples/%s",
             getenv("srcdir") ? getenv("srcdir") : "..", (const char *)*state);
    sample = load_file(path);
    return enter_directory(state);
}

#define SAMPLE_TEST(function, name)                                                                \
    cmocka_unit_test_prestate_setup_teardown(function, load_sample, leave_directory, name)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_TEST(the_version_1_sample_is_read_whole, "version-1.records"),
        SAMPLE_TEST(the_indexed_sample_is_read_by_its_index, "indexed.records"),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
