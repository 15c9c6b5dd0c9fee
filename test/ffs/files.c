#include "test/ffs/files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[PATH_MAX], directory[PATH_MAX];

int enter_directory(void **state UNUSED)
{
    snprintf(directory, sizeof directory, "%s/cairn-ffs-XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return getcwd(home, sizeof home) && mkdtemp(directory) ? chdir(directory) : -1;
}

int leave_directory(void **state)
{
    free_kept(state);
    remove(PATH);
    return chdir(home) || rmdir(directory);
}

entry bytes_entry(size_t size)
{
    typedef struct blob {
        uint64_t size;
        uint8_t *bytes;
    } blob;
    blob *record = make_memory(sizeof *record);

    record->size = size;
    record->bytes = make_noise(size);
    return (entry){make_type("blob", sizeof(blob),
                             FIELDS(FIELD(blob, size, CAIRN_UINT64),
                                    FIELD(blob, bytes, CAIRN_UINT8, .length = "size"))),
                   .record = record};
}

entry with_attachment(entry e, size_t size)
{
    e.attachments[e.attachment_count++] = (ffs_span){size ? make_noise(size) : NULL, size};
    return e;
}

cairn_record_writer *open_writer(void)
{
    cairn_record_writer *writer;

    unlink(PATH);
    assert_ok(cairn_record_writer_open(PATH, &writer));
    return writer;
}

cairn_record_reader *open_reader(void)
{
    cairn_record_reader *reader;

    assert_ok(cairn_record_reader_open(PATH, &reader));
    return reader;
}

cairn_status append(cairn_record_writer *writer, const entry *e)
{
    return ffs_file_append(writer, e->type, e->record, e->attributes, e->attachments,
                           e->attachment_count);
}

ffs_span write_entries(const entry *entries, size_t count, size_t *ends)
{
    cairn_record_writer *writer = open_writer();

    for (size_t i = 0; i < count; i++) {
        assert_ok(append(writer, &entries[i]));
        if (ends)
            ends[i] = ffs_file_size(writer);
    }
    ffs_file_abandon(writer);
    return load_file(PATH);
}

static void assert_same_attributes(const cairn_attributes *got, const cairn_attributes *wanted)
{
    assert_int_equal(got ? got->size : 0, wanted ? wanted->size : 0);
    if (got && wanted)
        assert_memory_equal(got->bytes, wanted->bytes, wanted->size);
}

cairn_status read_entry(cairn_record_reader *reader, const entry *e)
{
    const cairn_type *type;
    const void *record;

    CM_TRY(cairn_record_read(reader, &type, &record));
    assert_int_equal(cairn_type_id(type), cairn_type_id(e->type));
    assert_same_attributes(cairn_record_attributes(reader), e->attributes);
    assert_int_equal(ffs_file_attachment_count(reader), e->attachment_count);
    for (size_t i = e->attachment_count; i-- > 0;) {
        void *bytes = make_memory(e->attachments[i].size);

        assert_int_equal(ffs_file_attachment_size(reader, i), e->attachments[i].size);
        CM_TRY(ffs_file_read_attachment(reader, i, bytes));
        assert_memory_equal(bytes, e->attachments[i].data, e->attachments[i].size);
    }
    assert_same_record(type, record, e->record);
    return CAIRN_OK;
}

cairn_status read_any(cairn_record_reader *reader)
{
    const cairn_type *type;
    const void *record;

    return cairn_record_read(reader, &type, &record);
}

void assert_file_holds(const entry *entries, size_t count)
{
    cairn_record_reader *reader = open_reader();

    for (size_t i = 0; i < count; i++)
        assert_ok(read_entry(reader, &entries[i]));
    assert_fails(read_any(reader), CAIRN_END, PATH);
    assert_int_equal(ffs_file_attachment_count(reader), 0);
    cairn_record_reader_close(reader);
}

ffs_span load_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;

    assert_int_equal(fstat(fd, &info), 0);

    void *bytes = make_memory((size_t)info.st_size);

    assert_int_equal(read(fd, bytes, (size_t)info.st_size), info.st_size);
    close(fd);
    return (ffs_span){bytes, (size_t)info.st_size};
}

void patch_file(size_t offset, const void *data, size_t size)
{
    int fd = open(PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    assert_int_equal(pwrite(fd, data, size, (off_t)offset), size);
    close(fd);
}
