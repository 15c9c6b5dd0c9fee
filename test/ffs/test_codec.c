#include "test/ffs/values.h"

#include "ffs/codec.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct series {
    char *name;
    int64_t count;
    double *values;
} series;

static const cairn_type *series_type(void)
{
    return make_type("series", sizeof(series),
                     FIELDS(FIELD(series, name, CAIRN_STRING), FIELD(series, count, CAIRN_INT64),
                            FIELD(series, values, CAIRN_FLOAT64, .length = "count")));
}

/* A record as its receiver has it, sharing no memory with the sender's. */
typedef struct message {
    const cairn_type *type;
    void *bytes;
    ffs_extent extent;
} message;

static message transmit(const cairn_type *type, const void *record, size_t detach_from)
{
    message m = {.type = type};

    assert_ok(ffs_measure(type, record, detach_from, &m.extent));
    m.bytes = make_noise(m.extent.size);
    ffs_encode(type, record, &m.extent, m.bytes);
    for (size_t i = 0; i < m.extent.detached_count; i++)
        m.extent.detached[i].data = make_copy(m.extent.detached[i].data, m.extent.detached[i].size);
    return m;
}

static cairn_status receive(const message *m)
{
    return ffs_decode(m->type, m->bytes, m->extent.size, m->extent.detached,
                      m->extent.detached_count);
}

static size_t random_threshold(void)
{
    return random_below(2) ? SIZE_MAX : random_below(24);
}

static void random_records_round_trip(void **state)
{
    size_t flat = 0, with_most_detached = 0;

    for (int round = 0; round < 4000; round++) {
        const cairn_type *type = random_type(3);
        void *record = random_record(type);
        message m = transmit(type, record, random_threshold());

        assert_ok(receive(&m));
        assert_same_record(type, record, m.bytes);
        flat += type->flat;
        with_most_detached += m.extent.detached_count == FFS_MAX_DETACHED;
        free_kept(state);
    }
    assert_true(flat > 0 && with_most_detached > 0);
}

/* The decoded record lies elsewhere, and is encoded over other noise at another alignment. */
static void an_encoding_holds_no_address_and_no_stale_byte(void **state)
{
    for (int round = 0; round < 1000; round++) {
        const cairn_type *type = random_type(2);
        message m = transmit(type, random_record(type), random_threshold());
        void *first = make_copy(m.bytes, m.extent.size);
        char *second = (char *)make_noise(m.extent.size + 8) + 8;

        assert_ok(receive(&m));
        ffs_encode(type, m.bytes, &m.extent, second);
        assert_memory_equal(first, second, m.extent.size);
        free_kept(state);
    }
}

static void null_and_empty_stay_apart(void **state UNUSED)
{
    message null = transmit(series_type(), &(series){NULL, 0, (double *)8}, 0);
    message empty = transmit(series_type(), &(series){"", 0, NULL}, 0);

    assert_int_equal(null.extent.detached_count, 0);
    assert_ok(receive(&null));
    assert_ok(receive(&empty));
    assert_null(((series *)null.bytes)->name);
    assert_null(((series *)null.bytes)->values);
    assert_string_equal(((series *)empty.bytes)->name, "");
}

static void arrays_detach_from_the_threshold(void **state UNUSED)
{
    series record = {NULL, 4, (double[]){1, 2, 3, 4}};
    const cairn_type *type = series_type();
    ffs_extent extent;

    assert_ok(ffs_measure(type, &record, 33, &extent));
    assert_int_equal(extent.detached_count, 0);
    assert_int_equal(extent.size, sizeof record + 32);
    assert_ok(ffs_measure(type, &record, 32, &extent));
    assert_int_equal(extent.detached_count, 1);
    assert_int_equal(extent.size, sizeof record);
    assert_ptr_equal(extent.detached[0].data, record.values);
    assert_int_equal(extent.detached[0].size, 32);
}

static void flat_records_detach_only_when_asked(void **state UNUSED)
{
    const cairn_type *cell = make_type("cell", 8, NULL, 0);
    const cairn_type *type =
        make_type("cells", sizeof(series),
                  FIELDS(FIELD(series, count, CAIRN_INT64),
                         FIELD(series, values, CAIRN_RECORD, .length = "count", .type = cell)));
    series record = {NULL, 1, (double[]){1}};
    ffs_extent extent;

    assert_ok(ffs_measure(type, &record, 0, &extent));
    assert_int_equal(extent.detached_count, 0);
    assert_ok(ffs_measure_detaching_records(type, &record, 0, &extent));
    assert_int_equal(extent.detached_count, 1);
}

static void bad_records_are_not_measured(void **state UNUSED)
{
    const cairn_type *type = series_type();
    double one = 1;
    series halves[3] = {{.count = FFS_MAX_SIZE / 16, .values = &one}};
    const cairn_type *three = make_type("three", sizeof halves,
                                        FIELDS({"all", CAIRN_RECORD, 0, .count = 3, .type = type}));
    ffs_extent extent;

    assert_fails(ffs_measure(type, NULL, 0, &extent), CAIRN_INVALID, "is NULL");
    assert_fails(ffs_measure(type, &(series){NULL, 3, NULL}, 0, &extent), CAIRN_INVALID,
                 "'series' cannot be encoded: array 'values' is NULL, but its length is 3");
    assert_fails(ffs_measure(type, &(series){NULL, INT64_MAX, &one}, 0, &extent), CAIRN_INVALID,
                 "more than memory can hold");
    halves[1] = halves[2] = halves[0];
    assert_fails(ffs_measure(three, halves, SIZE_MAX, &extent), CAIRN_INVALID, "add up to more");
}

static void lengths_have_the_sign_of_their_kind(void **state UNUSED)
{
    struct {
        int64_t length;
        char *bytes;
    } record = {-1, "x"};
    ffs_extent extent;

    for (cairn_kind kind = CAIRN_INT8; kind <= CAIRN_UINT16; kind++) {
        const cairn_type *type =
            make_type("t", sizeof record,
                      FIELDS({"n", kind, .offset = 0}, {"v", CAIRN_UINT8, 8, .length = "n"}));
        cairn_status status = ffs_measure(type, &record, 0, &extent);

        if (kind <= CAIRN_INT64) {
            assert_fails(status, CAIRN_INVALID, "array 'v' has the negative length -1");
        } else {
            assert_ok(status);
            assert_int_equal(extent.detached[0].size, kind == CAIRN_UINT8 ? 255 : 65535);
        }
    }
}

#define assert_malformed(detach_from, change, words)                                               \
    do {                                                                                           \
        message m = transmit(series_type(), &(series){"abc", 2, (double[]){1, 2}}, detach_from);   \
        series *encoded UNUSED = m.bytes;                                                          \
                                                                                                   \
        change;                                                                                    \
        assert_fails(receive(&m), CAIRN_CORRUPT, words);                                           \
    } while (0)

static void malformed_encodings_are_refused(void **state UNUSED)
{
    assert_malformed(SIZE_MAX, m.extent.size = 8, "is never encoded in 8");
    assert_malformed(SIZE_MAX, m.extent.size -= 1, "is never encoded in");
    assert_malformed(SIZE_MAX, m.extent.size -= 8, "'values' runs past the end");
    assert_malformed(SIZE_MAX, encoded->count = 1, "8 bytes at its end belong to no field");
    assert_malformed(SIZE_MAX, encoded->count = -1, "'values' has a length that is negative");
    assert_malformed(SIZE_MAX, encoded->count = (INT64_C(1) << 61) + 2, "too large");
    assert_malformed(SIZE_MAX, encoded->values = (double *)16, "'values' has a wrong mark");
    assert_malformed(SIZE_MAX, encoded->name = (char *)3, "'name' has a string with no NUL");
    assert_malformed(SIZE_MAX, encoded->name = (char *)-1, "string that runs past the end");
}

static void detached_arrays_must_match(void **state UNUSED)
{
    assert_malformed(0, m.extent.detached_count = 0, "did not come with the record");
    assert_malformed(0, m.extent.detached_count = 2, "1 of its detached arrays belong to no");
    assert_malformed(0, m.extent.detached[0].size = 8, "not that of its detached array");
    assert_malformed(0, m.extent.detached[0].size = 24, "not that of its detached array");
    assert_malformed(0, m.extent.detached[0].data = (void *)8, "not aligned");
    assert_malformed(0, m.extent.detached[0].data = NULL, "not aligned");
}

static void pointers_never_come_from_a_detached_array(void **state UNUSED)
{
    const cairn_type *type =
        make_type("names", sizeof(series),
                  FIELDS(FIELD(series, count, CAIRN_INT64),
                         FIELD(series, values, CAIRN_STRING, .length = "count")));
    series *forged = make_copy(&(series){NULL, 1, (double *)FFS_ARRAY_DETACHED}, sizeof *forged);
    ffs_span pointers = {make_noise(sizeof(char *)), sizeof(char *)};

    assert_fails(ffs_decode(type, forged, sizeof *forged, &pointers, 1), CAIRN_CORRUPT, "mark");
}

static void flat_encodings_are_checked_too(void **state UNUSED)
{
    const cairn_type *type = make_type("flat", 3, FIELDS({"a", CAIRN_INT8, .count = 3}));
    char *bytes = make_memory(16);

    assert_ok(ffs_decode(type, bytes, 3, NULL, 0));
    assert_fails(ffs_decode(type, bytes, 2, NULL, 0), CAIRN_CORRUPT, "never encoded in 2");
    assert_fails(ffs_decode(type, bytes, 8, NULL, 0), CAIRN_CORRUPT, "never encoded in 8");
    assert_fails(ffs_decode(type, bytes, 3, &(ffs_span){bytes, 8}, 1), CAIRN_CORRUPT, "detached");
    assert_fails(ffs_decode(type, bytes + 8, 3, NULL, 0), CAIRN_INVALID, "not aligned");
}

/* Whatever the decoder accepts must be a record that can be walked and sent on. */
static void mutated_encodings_are_refused_or_sound(void **state)
{
    size_t accepted = 0, refused = 0;

    for (int round = 0; round < 1000; round++) {
        const cairn_type *type = random_type(2);
        message good = transmit(type, random_record(type), random_threshold());

        for (int attempt = 0; attempt < 30; attempt++) {
            message m = good;

            m.extent.size -= random_below(8) ? 0 : random_below(m.extent.size / 8) * 8;
            m.bytes = make_copy(good.bytes, m.extent.size);
            mutate(m.bytes, m.extent.size);

            cairn_status status = receive(&m);

            if (status != CAIRN_OK) {
                assert_fails(status, CAIRN_CORRUPT, "'random' is malformed");
                assert_null(strstr(cairn_last_error(), "(null)"));
                refused++;
                continue;
            }

            message again = transmit(type, m.bytes, SIZE_MAX);

            assert_ok(receive(&again));
            assert_same_record(type, m.bytes, again.bytes);
            accepted++;
        }
        free_kept(state);
    }
    assert_true(accepted > 1000 && refused > 1000);
}

enum {
    TILE = 4 << 20
};

/* Address space whose first and last tiles are memory of their own. Those between share one. */
static char *map_thinly(size_t size)
{
    int protection = PROT_READ | PROT_WRITE, fd = memfd_create("tile", MFD_CLOEXEC);
    char *base = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    assert_true(base != MAP_FAILED && ftruncate(fd, TILE) == 0);
    for (char *at = base + TILE; at < base + size - TILE; at += TILE)
        assert_ptr_equal(mmap(at, TILE, protection, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, 0),
                         at);
    close(fd);
    return base;
}

static void an_array_beyond_4_gib_round_trips(void **state UNUSED)
{
#ifdef __SANITIZE_THREAD__
    skip(); /* its shadow would take 16 GiB */
#endif
    if (sizeof(size_t) < 8)
        skip();

    size_t room = (size_t)((UINT64_C(4) << 30) + TILE), count = (room - TILE / 2) / sizeof(double);
    series record = {"large", (int64_t)count, (double *)map_thinly(room)};
    series *out = (series *)map_thinly(room);
    const cairn_type *type = series_type();
    size_t thresholds[] = {SIZE_MAX, count * sizeof(double)};
    ffs_extent extent;

    record.values[0] = 1;
    record.values[count - 1] = 2;
    for (size_t detached = 0; detached < 2; detached++) {
        assert_ok(ffs_measure(type, &record, thresholds[detached], &extent));
        assert_int_equal(extent.size, sizeof record + 8 + (detached ? 0 : count * sizeof(double)));
        ffs_encode(type, &record, &extent, out);
        assert_ok(ffs_decode(type, out, extent.size, extent.detached, detached));
        assert_int_equal(out->count, count);
        assert_true(out->values[0] == 1 && out->values[count - 1] == 2);
    }
    munmap(record.values, room);
    munmap(out, room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(random_records_round_trip),
        TEST(an_encoding_holds_no_address_and_no_stale_byte),
        TEST(null_and_empty_stay_apart),
        TEST(arrays_detach_from_the_threshold),
        TEST(flat_records_detach_only_when_asked),
        TEST(bad_records_are_not_measured),
        TEST(lengths_have_the_sign_of_their_kind),
        TEST(malformed_encodings_are_refused),
        TEST(detached_arrays_must_match),
        TEST(pointers_never_come_from_a_detached_array),
        TEST(flat_encodings_are_checked_too),
        TEST(mutated_encodings_are_refused_or_sound),
        TEST(an_array_beyond_4_gib_round_trips),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
