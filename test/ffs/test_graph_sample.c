/* samples/graph.records was written on x86-64, and holds one record of every kind and shape that
 * came after the first release. It never changes. This reads it on any machine. */
#include "test/ffs/support.h"

#include <cairn/records.h>

#include <limits.h>

typedef struct site {
    char label[6];
    bool open;
    int8_t phase;
    int32_t degree;
    struct site **links;
    struct road *road;
} site;

typedef struct road {
    site *ends[2];
    float length;
} road;

typedef struct town {
    int16_t count, width;
    site *sites;
    int32_t corners[2][2];
    double *heights;
    const char ***names;
    double *highest;
} town;

static const cairn_type *town_type(void)
{
    const cairn_type *phase =
        make_enum("phase", CAIRN_INT8, (cairn_enumerator[]){{"planned", -1}, {"built", 5}}, 2);
    cairn_structure structures[] = {
        STRUCTURE(town, FIELD(town, count, CAIRN_INT16), FIELD(town, width, CAIRN_INT16),
                  FIELD(town, sites, CAIRN_RECORD, .length = "count", .type_name = "site"),
                  FIELD(town, corners, CAIRN_INT32, .shape = "[2][2]", .fallback = "{1, 2}"),
                  FIELD(town, heights, CAIRN_FLOAT64, .shape = "[count][width]"),
                  FIELD(town, names, CAIRN_STRING, .shape = "[width]*[1]"),
                  FIELD(town, highest, CAIRN_FLOAT64, .shape = "*")),
        STRUCTURE(site, FIELD(site, label, CAIRN_CHAR, .count = 6), FIELD(site, open, CAIRN_BOOL),
                  FIELD(site, phase, CAIRN_ENUM, .type = phase, .fallback = "built"),
                  FIELD(site, degree, CAIRN_INT32),
                  FIELD(site, links, CAIRN_RECORD, .shape = "[degree]*", .type_name = "site"),
                  FIELD(site, road, CAIRN_RECORD, .shape = "*", .type_name = "road")),
        STRUCTURE(road, FIELD(road, ends, CAIRN_RECORD, .shape = "[2]*", .type_name = "site"),
                  FIELD(road, length, CAIRN_FLOAT32)),
    };

    return make_types(structures, CM_COUNT(structures))[0];
}

static void assert_town(const town *got)
{
    const site *mill = &got->sites[0], *quay = &got->sites[1];

    assert_true(got->count == 2 && got->width == 2);
    assert_string_equal(mill->label, "mill");
    assert_string_equal(quay->label, "quay");
    assert_true(mill->open && !quay->open && mill->phase == 5 && quay->phase == -1);
    assert_true(mill->degree == 2 && mill->links[0] == quay && mill->links[1] == mill);
    assert_true(quay->degree == 1 && quay->links[0] == NULL);
    assert_true(mill->road == quay->road && mill->road->length == 2.5f);
    assert_true(mill->road->ends[0] == mill && mill->road->ends[1] == quay);
    assert_memory_equal(got->corners, ((int32_t[]){1, -2, 3, -4}), sizeof got->corners);
    assert_memory_equal(got->heights, ((double[]){0.5, 1.5, 9.25, 3}), 4 * sizeof(double));
    assert_string_equal(got->names[0][0], "north");
    assert_null(got->names[1][0]);
    assert_ptr_equal(got->highest, &got->heights[2]);
}

static void the_graph_sample_is_read_whole(void **state UNUSED)
{
    const cairn_type *type = town_type(), *stored;
    cairn_record_reader *reader;
    const void *record;
    char path[PATH_MAX];

    /* "make check" sets srcdir. */
    snprintf(path, sizeof path, "%s/test/ffs/samples/graph.records",
             getenv("srcdir") ? getenv("srcdir") : "..");
    assert_ok(cairn_record_reader_open(path, &reader));
    assert_ok(cairn_record_read(reader, &stored, &record));
    assert_int_equal(cairn_type_id(stored), cairn_type_id(type));
    assert_town(record);
    assert_fails(cairn_record_read(reader, &stored, &record), CAIRN_END, NULL);
    cairn_record_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_graph_sample_is_read_whole)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
