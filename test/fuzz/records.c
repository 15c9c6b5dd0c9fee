/* Record files: reading, counting, seeking and appending. The input's first byte has options, and
 * the rest is the file. Its checksums are usually repaired first, so that changes get past them. */
#include "test/fuzz/fuzz.h"

#include "ffs/file/format.h"
#include "ffs/hash.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    KEEP_CHECKSUMS = 1,
    ADD_ZEROS = 2,
    SEEK_FIRST = 4,
    LARGEST = 1 << 20,
};

typedef struct note {
    int32_t count;
    char *text;
    double *values;
} note;

static int fd;
static char path[32];
static cairn_type *note_type;

static void ignore(const char *message, void *arg)
{
    (void)message;
    (void)arg;
}

static void make_file(const void *bytes, size_t size)
{
    const cairn_field fields[] = {
        {"count", CAIRN_INT32, .offset = offsetof(note, count)},
        {"text", CAIRN_STRING, .offset = offsetof(note, text)},
        {"values", CAIRN_FLOAT64, offsetof(note, values), .length = "count"},
    };

    if (!note_type) {
        fd = memfd_create("records", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        cairn_set_log_handler(ignore, NULL);
        FUZZ_CHECK(cairn_type_create("note", sizeof(note), fields, 3, &note_type) == CAIRN_OK);
    }
    FUZZ_CHECK(ftruncate(fd, 0) == 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
}

/* Gives a part its checksum, and moves past it. False if the file ends first. */
static bool repair_part(const uint8_t *file, size_t size, size_t *at, ffs_part *part)
{
    if (part->size > size - *at)
        return false;
    part->checksum = ffs_hash(file + *at, part->size);
    *at += part->size;
    return true;
}

/* A type's id changes with its description, so its records follow it to the new one. */
static void repair(uint8_t *file, size_t size)
{
    uint64_t old_id = 0, new_id = 0;
    bool whole = true;

    for (size_t at = FFS_FILE_HEADER; whole && at + FFS_FRAME_HEADER <= size;) {
        uint8_t *header = file + at;
        ffs_frame frame;

        ffs_frame_unpack_header(header, &frame);
        at += FFS_FRAME_HEADER + ffs_frame_table_size(&frame);
        if (ffs_frame_part_count(&frame) > FFS_MAX_PARTS || at > size)
            return;
        if (ffs_frame_part_count(&frame))
            ffs_frame_unpack_table(header + FFS_FRAME_HEADER, &frame);
        whole = repair_part(file, size, &at, &frame.body);
        for (size_t i = 0; whole && i < ffs_frame_part_count(&frame); i++)
            whole = repair_part(file, size, &at, &frame.parts[i]);
        if (frame.kind == FFS_FRAME_TYPE && frame.type_id != frame.body.checksum) {
            old_id = frame.type_id;
            new_id = frame.body.checksum;
        }
        if (frame.type_id == old_id)
            frame.type_id = new_id;
        ffs_frame_pack(&frame, header);
    }
}

/* Reads a record, and all that it has. Measuring it follows each of its pointers. */
static cairn_status read_one(cairn_record_reader *reader)
{
    static char attachment[LARGEST];
    const cairn_type *type;
    const void *record;
    cairn_attribute attribute;
    ffs_extent extent;
    cairn_status status = cairn_record_read(reader, &type, &record);

    if (status != CAIRN_OK)
        return status;
    FUZZ_CHECK(ffs_measure(type, record, SIZE_MAX, &extent) == CAIRN_OK);
    for (size_t i = 0; cairn_attributes_at(cairn_record_attributes(reader), i, &attribute); i++)
        FUZZ_CHECK(cairn_attributes_find(cairn_record_attributes(reader), attribute.name, NULL));
    for (size_t i = 0; i < ffs_file_attachment_count(reader); i++)
        (void)ffs_file_read_attachment(reader, i, attachment);
    return CAIRN_OK;
}

/* Reads straight through, and returns how many records that gave. */
static uint64_t read_through(cairn_record_reader *reader)
{
    while (read_one(reader) == CAIRN_OK)
        continue;
    return cairn_record_position(reader);
}

static void seek_about(cairn_record_reader *reader)
{
    uint64_t count, before = cairn_record_position(reader);

    (void)cairn_record_count(reader, &count);
    FUZZ_CHECK(cairn_record_position(reader) == before);
    for (uint64_t number = count + 1;; number = number * 2 / 3) {
        before = cairn_record_position(reader);
        if (cairn_record_seek(reader, number) == CAIRN_OK) {
            FUZZ_CHECK(cairn_record_position(reader) == number);
            (void)read_one(reader);
            (void)cairn_record_read_as(reader, note_type, &(const void *){NULL});
        } else {
            FUZZ_CHECK(cairn_record_position(reader) == before);
        }
        if (number == 0)
            return;
    }
}

static void check_last(cairn_record_reader *reader)
{
    const cairn_type *type;
    const note *got;
    uint64_t count;

    FUZZ_CHECK(cairn_record_count(reader, &count) == CAIRN_OK && count > 0);
    FUZZ_CHECK(cairn_record_torn(reader) == 0);
    FUZZ_CHECK(cairn_record_seek(reader, count - 1) == CAIRN_OK);
    FUZZ_CHECK(cairn_record_read(reader, &type, (const void **)&got) == CAIRN_OK);
    FUZZ_CHECK(type->id == note_type->id && strcmp(got->text, "last") == 0);
}

/* An append that is refused changes nothing. One that is not costs no record, and its own can be
 * found, unless a repaired checksum has made a frame lie across others. */
static void check_append(const uint8_t *file, size_t size, uint64_t readable, bool repaired)
{
    static uint8_t after[LARGEST];
    cairn_record_writer *writer;
    cairn_record_reader *reader;

    if (cairn_record_writer_append(path, &writer) != CAIRN_OK) {
        FUZZ_CHECK(pread(fd, after, LARGEST, 0) == (ssize_t)size && !memcmp(after, file, size));
        return;
    }
    FUZZ_CHECK(cairn_record_write(writer, note_type, &(note){.text = "last"}) == CAIRN_OK);
    FUZZ_CHECK(cairn_record_writer_close(writer) == CAIRN_OK);
    FUZZ_CHECK(cairn_record_reader_open(path, &reader) == CAIRN_OK);
    /* A record whose attachment was zeroed can be read, but is torn. */
    FUZZ_CHECK(read_through(reader) + 1 >= readable);
    if (!repaired || (read_one(reader) == CAIRN_END && cairn_record_torn(reader) == 0))
        check_last(reader);
    cairn_record_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t file[LARGEST];
    cairn_record_reader *reader;
    uint64_t readable = 0;

    if (size == 0 || size > LARGEST / 2)
        return 0;

    size_t zeros = data[0] & ADD_ZEROS ? data[0] : 0;

    memset(mempcpy(file, data + 1, --size), 0, zeros);
    if (!(data[0] & KEEP_CHECKSUMS))
        repair(file, size);
    make_file(file, size + zeros);
    if (cairn_record_reader_open(path, &reader) == CAIRN_OK) {
        if (!(data[0] & SEEK_FIRST))
            readable = read_through(reader);
        seek_about(reader);
        cairn_record_reader_close(reader);
    }
    check_append(file, size + zeros, readable, !(data[0] & KEEP_CHECKSUMS));
    return 0;
}

/* Each session ends with an index. `types` is how many flat types the records take turns at. */
static void write_session(size_t records, size_t types, int32_t values)
{
    static double numbers[2048] = {1.5};
    cairn_record_writer *writer;
    cairn_attributes *list;

    FUZZ_CHECK(cairn_attributes_create(NULL, &list) == CAIRN_OK);
    FUZZ_CHECK(cairn_attributes_set_text(list, "unit", "K") == CAIRN_OK);
    FUZZ_CHECK(cairn_attributes_set_integer(list, "step", 300) == CAIRN_OK);
    FUZZ_CHECK(cairn_record_writer_append(path, &writer) == CAIRN_OK);
    FUZZ_CHECK(ffs_file_append(writer, note_type, &(note){values, "text", numbers}, list,
                               &(ffs_span){"attached", 8}, 1) == CAIRN_OK);
    for (size_t i = 0; i < records; i++) {
        cairn_type *flat;

        FUZZ_CHECK(cairn_type_create("note", 2 + i % types * 2,
                                     &(cairn_field){.name = "count", .kind = CAIRN_UINT16}, 1,
                                     &flat) == CAIRN_OK);
        FUZZ_CHECK(cairn_record_write(writer, flat, numbers) == CAIRN_OK);
        cairn_type_release(flat);
    }
    FUZZ_CHECK(cairn_record_writer_close(writer) == CAIRN_OK);
    cairn_attributes_free(list);
}

static void make_seeds(size_t sessions, size_t records, size_t types, int32_t values)
{
    static uint8_t input[LARGEST];

    make_file("", 0);
    while (sessions-- > 0)
        write_session(records, types, values);

    size_t size = 1 + (size_t)pread(fd, input + 1, LARGEST - 1, 0);

    for (input[0] = 0; input[0] < 8; input[0]++)
        fuzz_seed(input, input[0] & ADD_ZEROS ? size - size / 5 : size);
}

void fuzz_make_seeds(void)
{
    make_seeds(1, 0, 1, 2);
    make_seeds(5, 2, 2, 1);
    make_seeds(1, 20, 20, 0);
    make_seeds(2, 140, 1, 0);
    make_seeds(1, 0, 1, 2048);
}
