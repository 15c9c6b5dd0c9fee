/* A file that version 1 of the format wrote on x86-64. Every later release must read it, so the
 * sample is never written again: a new version adds a sample of its own. */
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

static int load_sample(void **state)
{
    char path[PATH_MAX];

    /* "make check" sets srcdir. */
    snprintf(path, sizeof path, "%s/test/ffs/samples/version-1.records",
             getenv("srcdir") ? getenv("srcdir") : "..");
    sample = load_file(path);
    return enter_directory(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_version_1_sample_is_read_whole, load_sample,
                                        leave_directory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
