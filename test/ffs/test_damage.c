/* Record files that are cut, flipped, forged, or from a later release. */
#include "test/ffs/files.h"

#include "ffs/file/format.h"
#include "ffs/hash.h"

#include <endian.h>
#include <unistd.h>

enum {
    COUNT = 5
};

static entry entries[COUNT];
static size_t ends[COUNT];

/* It has every part of the format: two types, a table, attachments, attributes and an array. */
static ffs_span write_specimen(void)
{
    static const cairn_attributes attributes = {"\4n\0\2", 4, 0};

    entries[0] = bytes_entry(5);
    entries[1] = with_attachment(with_attachment(with_attachment(bytes_entry(0), 20), 0), 7);
    entries[2] = (entry){make_type("flat", 3, NULL, 0), .record = "ab"};
    entries[3] = with_attachment(bytes_entry(16 << 10), 3);
    entries[4] = with_attachment(bytes_entry(1), 9);
    entries[2].attributes = entries[3].attributes = &attributes;
    return write_entries(entries, COUNT, ends);
}

/* The next offset to try: every one, but for a sample from the middle of the large array. */
static size_t after(size_t offset)
{
    return offset + (offset > ends[2] + 200 && offset < ends[3] - 200 ? 101 : 1);
}

static size_t whole_within(size_t size)
{
    size_t count = 0;

    while (count < COUNT && ends[count] <= size)
        count++;
    return count;
}

/* One reader follows the file as it grows, and a fresh one opens it at each size. */
static void a_file_cut_anywhere_has_its_whole_records(void **state UNUSED)
{
    ffs_span file = write_specimen();
    size_t seen = 0;

    assert_int_equal(truncate(PATH, 0), 0);

    cairn_record_reader *follower = open_reader();

    for (size_t size = 0; size <= file.size; size = after(size)) {
        patch_file(0, file.data, size);
        assert_file_holds(entries, whole_within(size));
        if (seen < whole_within(size))
            assert_ok(read_entry(follower, &entries[seen++]));
        assert_int_equal(read_any(follower), CAIRN_END);
    }
    assert_int_equal(seen, COUNT);
    cairn_record_reader_close(follower);
}

static void assert_damaged_at(size_t offset)
{
    cairn_record_reader *reader;
    cairn_status status = cairn_record_reader_open(PATH, &reader);
    size_t good = 0;

    while (status == CAIRN_OK && good < COUNT &&
           (status = read_entry(reader, &entries[good])) == CAIRN_OK)
        good++;
    assert_fails(status, CAIRN_CORRUPT, PATH);
    assert_int_equal(good, whole_within(offset));

    const char *named = strstr(cairn_last_error(), "at offset ");

    assert_non_null(named);
    assert_in_range(strtoull(named + strlen("at offset "), NULL, 10), good ? ends[good - 1] : 0,
                    offset);
    cairn_record_reader_close(reader);
}

static void a_flipped_byte_anywhere_is_reported(void **state UNUSED)
{
    ffs_span file = write_specimen();
    const uint8_t *bytes = file.data;

    for (size_t offset = 0; offset < file.size; offset = after(offset)) {
        uint8_t masks[] = {1, 0x80, (uint8_t)(1 + random_below(255))};

        for (size_t i = 0; i < sizeof masks; i++) {
            patch_file(offset, &(uint8_t){bytes[offset] ^ masks[i]}, 1);
            assert_damaged_at(offset);
        }
        patch_file(offset, &bytes[offset], 1);
    }
}

static void damage_is_reported_again_and_never_skipped(void **state UNUSED)
{
    write_specimen();
    patch_file(ends[0] - 8, "damaged!", 8);

    cairn_record_reader *reader = open_reader();

    for (int i = 0; i < 3; i++)
        assert_fails(read_any(reader), CAIRN_CORRUPT, "a record fails its checksum");
    cairn_record_reader_close(reader);
}

static void a_damaged_attachment_spoils_only_itself(void **state UNUSED)
{
    char bytes[20];

    write_specimen();
    patch_file(ends[1] - 7, "damaged", 7);

    cairn_record_reader *reader = open_reader();

    assert_ok(read_any(reader));
    assert_ok(read_any(reader));
    assert_fails(ffs_file_read_attachment(reader, 2, bytes), CAIRN_CORRUPT, "an attachment fails");
    assert_ok(ffs_file_read_attachment(reader, 0, bytes));
    assert_ok(read_entry(reader, &entries[2]));
    cairn_record_reader_close(reader);
}

static void an_attachment_that_is_cut_under_its_reader_is_damaged(void **state UNUSED)
{
    entry e = with_attachment(bytes_entry(1), 50000);
    ffs_span file = write_entries(&e, 1, NULL);
    cairn_record_reader *reader = open_reader();

    assert_ok(read_any(reader));
    assert_int_equal(truncate(PATH, (off_t)file.size - 1), 0);
    assert_fails(ffs_file_read_attachment(reader, 0, make_memory(50000)), CAIRN_CORRUPT,
                 "cut short");
    cairn_record_reader_close(reader);
}

static void a_newer_version_is_named(void **state UNUSED)
{
    uint8_t header[FFS_FILE_HEADER];
    cairn_record_reader *reader;

    ffs_file_header_pack(header);
    header[8] = 2;
    memcpy(header + 12, &(uint32_t){htole32((uint32_t)ffs_hash(header, 12))}, 4);
    patch_file(0, header, sizeof header);
    assert_fails(cairn_record_reader_open(PATH, &reader), CAIRN_UNSUPPORTED,
                 PATH " is a record file of version 2, and needs a newer Cairn");
}

/* Puts a frame with right checksums between two good records, and reads past the first. */
static cairn_status read_forged(ffs_frame frame, ffs_span body)
{
    uint8_t header[FFS_FRAME_HEADER + FFS_MAX_TABLE];
    ffs_span file = write_specimen();

    frame.type_id = frame.type_id ? frame.type_id : entries[0].type->id;
    frame.body = frame.body.size ? frame.body : ffs_part_of(body);

    size_t size = ffs_frame_pack(&frame, header);

    patch_file(ends[0], header, size);
    patch_file(ends[0] + size, body.data, body.size);
    patch_file(ends[0] + size + body.size, (char *)file.data + ends[0], file.size - ends[0]);

    cairn_record_reader *reader = open_reader();

    assert_ok(read_entry(reader, &entries[0]));

    cairn_status status = read_entry(reader, &entries[1]);

    cairn_record_reader_close(reader);
    return status;
}

static void later_frames_are_passed_over_or_refused(void **state UNUSED)
{
    ffs_span body = {"\77 from a later release", 22};

    assert_ok(read_forged((ffs_frame){.kind = FFS_FRAME_OPTIONAL}, body));
    assert_fails(read_forged((ffs_frame){.kind = 3}, body), CAIRN_UNSUPPORTED, "kind 3");
    assert_fails(read_forged((ffs_frame){FFS_FRAME_RECORD, .flags = 2}, body), CAIRN_UNSUPPORTED,
                 "flags 2 needs a newer Cairn");
    assert_fails(
        read_forged((ffs_frame){FFS_FRAME_TYPE, .type_id = ffs_part_of(body).checksum}, body),
        CAIRN_UNSUPPORTED, PATH ", at offset");
}

static void right_checksums_do_not_make_a_frame_trusted(void **state UNUSED)
{
    ffs_span body = {(uint64_t[]){1000, 0}, 8 + sizeof(void *)};
    ffs_frame record = {.kind = FFS_FRAME_RECORD};

    assert_fails(read_forged(record, body), CAIRN_CORRUPT, "'bytes' runs past the end");
    assert_fails(read_forged((ffs_frame){FFS_FRAME_RECORD, .type_id = 7}, body), CAIRN_CORRUPT,
                 "a type that was not described");
    assert_fails(read_forged((ffs_frame){FFS_FRAME_TYPE, .type_id = 7}, body), CAIRN_CORRUPT,
                 "does not describe that type");
    record.array_count = FFS_MAX_DETACHED + 1;
    assert_fails(read_forged(record, body), CAIRN_CORRUPT, "header fails its check");
    record.array_count = 1;
    record.parts[0].size = UINT64_MAX - 8;
    assert_fails(read_forged(record, body), CAIRN_CORRUPT, "larger than any file");
    /* Nothing is allocated for it: it may be a record that is still being written. */
    record.parts[0].size = UINT64_C(1) << 60;
    assert_int_equal(read_forged(record, body), CAIRN_END);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_file_cut_anywhere_has_its_whole_records),
        FILE_TEST(a_flipped_byte_anywhere_is_reported),
        FILE_TEST(damage_is_reported_again_and_never_skipped),
        FILE_TEST(a_damaged_attachment_spoils_only_itself),
        FILE_TEST(an_attachment_that_is_cut_under_its_reader_is_damaged),
        FILE_TEST(a_newer_version_is_named),
        FILE_TEST(later_frames_are_passed_over_or_refused),
        FILE_TEST(right_checksums_do_not_make_a_frame_trusted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
