/* Records that were written with another version of a type, or on another kind of machine. */
#include "test/ffs/files.h"

#include "ffs/file/format.h"
#include "test/ffs/reading.h"

typedef struct narrow {
    double scale;
    int8_t count;
} narrow;

static const cairn_type *narrow_type(void)
{
    return make_type("reading", sizeof(narrow),
                     FIELDS(FIELD(narrow, scale, CAIRN_FLOAT64, .fallback = "2.5"),
                            FIELD(narrow, count, CAIRN_INT8)));
}

static void assert_next(cairn_record_reader *reader, int count, double scale)
{
    const narrow *got;

    assert_ok(cairn_record_read_as(reader, narrow_type(), (const void **)&got));
    assert_int_equal(got->count, count);
    assert_true(got->scale == scale);
}

static void a_misfit_is_an_error_for_that_record_alone(void **state UNUSED)
{
    static const cairn_attributes attributes = {"\4n\0\2", 4, 0};
    const cairn_type *wide = make_type("reading", 4, FIELDS({"count", CAIRN_INT32, .offset = 0}));
    entry entries[] = {
        {wide, &(int32_t){-100}, .attributes = &attributes},
        {wide, .record = &(int32_t){300}},
        {make_type("other", 4, FIELDS({"count", CAIRN_INT32, .offset = 0})), .record = "\0\0\0"},
        {make_type("reading", 8, FIELDS({"count", CAIRN_STRING, .offset = 0})),
         .record = &(char *){"seven"}},
        {narrow_type(), .record = &(narrow){0.5, 7}},
    };
    const void *record;

    write_entries(entries, CM_COUNT(entries), NULL);

    cairn_record_reader *reader = open_reader();

    for (int pass = 0; pass < 2; pass++) {
        assert_next(reader, -100, 2.5);
        assert_true(cairn_attributes_find(cairn_record_attributes(reader), "n", NULL));
        assert_fails(cairn_record_read_as(reader, narrow_type(), &record), CAIRN_WRONG_TYPE, "300");
        assert_non_null(strstr(cairn_last_error(), PATH ", record 1: "));
        assert_non_null(strstr(cairn_last_error(), "count"));
        assert_null(record);
        assert_fails(cairn_record_read_as(reader, narrow_type(), &record), CAIRN_WRONG_TYPE,
                     "its type is \"other\", not \"reading\"");
        assert_fails(cairn_record_read_as(reader, narrow_type(), &record), CAIRN_WRONG_TYPE,
                     "count");
        assert_next(reader, 7, 0.5);
        assert_int_equal(cairn_record_read_as(reader, narrow_type(), &record), CAIRN_END);
        assert_ok(cairn_record_seek(reader, 0));
    }
    cairn_record_reader_close(reader);
}

static void add_frame(uint8_t kind, ffs_span description, ffs_span body)
{
    ffs_frame frame = {kind, .type_id = ffs_part_of(description).checksum,
                       .body = ffs_part_of(body)};
    uint8_t header[FFS_FRAME_HEADER];

    patch_file(load_file(PATH).size, header, ffs_frame_pack(&frame, header));
    patch_file(load_file(PATH).size, body.data, body.size);
}

static void records_from_other_machines_arrive_as_native_ones(void **state UNUSED)
{
    entry own = bytes_entry(3);
    cairn_record_writer *writer;
    const cairn_type *type;
    const void *record;

    write_entries(NULL, 0, NULL);
    add_frame(FFS_FRAME_TYPE, LITTLE_DESCRIPTION, LITTLE_DESCRIPTION);
    add_frame(FFS_FRAME_RECORD, LITTLE_DESCRIPTION, LITTLE_READING);
    add_frame(FFS_FRAME_TYPE, BIG_DESCRIPTION, BIG_DESCRIPTION);
    add_frame(FFS_FRAME_RECORD, BIG_DESCRIPTION, BIG_READING);
    assert_ok(cairn_record_writer_append(PATH, &writer));
    assert_ok(append(writer, &own));
    assert_ok(cairn_record_writer_close(writer));

    cairn_record_reader *reader = open_reader();

    for (uint64_t number = 0; number < 2; number++) {
        assert_ok(cairn_record_read(reader, &type, &record));
        assert_true(is_the_reading(type, record));
        assert_ok(cairn_record_seek(reader, number));
        assert_ok(cairn_record_read_as(reader, type, &record));
        assert_true(is_the_reading(type, record));
        assert_ok(cairn_record_seek(reader, number));
        assert_next(reader, 2, 2.5);
    }
    assert_true(ffs_file_is_foreign(reader));
    assert_ok(read_entry(reader, &own));
    assert_false(ffs_file_is_foreign(reader));
    cairn_record_reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_misfit_is_an_error_for_that_record_alone),
        FILE_TEST(records_from_other_machines_arrive_as_native_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
