#include "test/ffs/files.h"

#include "ffs/codec.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void random_records_of_many_types_round_trip(void **state UNUSED)
{
    enum {
        COUNT = 1500
    };
    entry *entries = make_memory(COUNT * sizeof *entries);

    for (size_t i = 0; i < COUNT; i++) {
        const cairn_type *type = i % 5 ? entries[random_below(i)].type : random_type(2);

        entries[i] = (entry){type, .record = random_record(type)};
        while (random_below(4) == 0)
            entries[i] = with_attachment(entries[i], random_below((size_t)1 << random_below(17)));
    }
    write_entries(entries, COUNT, NULL);
    assert_file_holds(entries, COUNT);
}

static void records_of_every_size_round_trip(void **state UNUSED)
{
    entry entries[44];

    for (size_t i = 0; i < CM_COUNT(entries); i++)
        entries[i] = bytes_entry(i % 2 ? i : ((size_t)1 << i / 2) + random_below(3) - 1);
    write_entries(entries, CM_COUNT(entries), NULL);
    assert_file_holds(entries, CM_COUNT(entries));
}

static void a_record_may_have_many_large_arrays_and_attachments(void **state UNUSED)
{
    enum {
        COUNT = FFS_MAX_DETACHED + 2
    };
    const cairn_type *blob = bytes_entry(0).type;
    char *blobs = make_memory(COUNT * blob->size);
    entry e = {make_type("blobs", COUNT * blob->size,
                         FIELDS({"all", CAIRN_RECORD, .count = COUNT, .type = blob})),
               .record = blobs};

    for (size_t i = 0; i < COUNT; i++)
        memcpy(blobs + i * blob->size, bytes_entry(20000 + i).record, blob->size);
    for (size_t i = 0; i < FFS_MAX_ATTACHMENTS; i++)
        e = with_attachment(e, i);
    write_entries(&e, 1, NULL);
    assert_file_holds(&e, 1);
}

static void a_type_is_described_once_and_lasts_with_the_reader(void **state UNUSED)
{
    entry entries[] = {bytes_entry(8), bytes_entry(8), {random_type(0), .record = NULL}};
    const cairn_type *types[3];
    const void *record;

    entries[2].record = random_record(entries[2].type);

    ffs_span file = write_entries(entries, 3, NULL);
    const char *name = memmem(file.data, file.size, "blob", 4);
    cairn_record_reader *reader = open_reader();

    assert_non_null(name);
    assert_null(memmem(name + 1, file.size - (size_t)(name + 1 - (char *)file.data), "blob", 4));
    for (size_t i = 0; i < 3; i++)
        assert_ok(cairn_record_read(reader, &types[i], &record));
    assert_ptr_equal(types[0], types[1]);
    assert_string_equal(cairn_type_name(types[0]), "blob");
    cairn_record_reader_close(reader);
}

static void a_file_is_private_and_never_overwritten(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer(), *second;
    entry e = bytes_entry(3);
    struct stat info;

    assert_ok(cairn_record_write(writer, e.type, e.record));
    assert_fails(cairn_record_writer_open(PATH, &second), CAIRN_IN_USE, PATH);
    assert_null(second);
    assert_int_equal(stat(PATH, &info), 0);
    assert_int_equal(info.st_mode & 077, 0);
    assert_int_equal(info.st_size, ffs_file_size(writer));
    assert_ok(cairn_record_writer_close(writer));
    assert_file_holds(&e, 1);
}

static void what_is_no_record_file_is_named(void **state UNUSED)
{
    cairn_record_reader *reader;
    cairn_record_writer *writer;

    assert_fails(cairn_record_reader_open(PATH, &reader), CAIRN_NOT_FOUND, PATH);
    assert_null(reader);
    assert_fails(cairn_record_writer_open("no/such", &writer), CAIRN_NOT_FOUND, "no/such");
    assert_fails(cairn_record_reader_open(".", &reader), CAIRN_INVALID, ". is a directory");
    assert_int_equal(mkfifo(PATH, 0600), 0);
    assert_fails(cairn_record_reader_open(PATH, &reader), CAIRN_INVALID, "is a pipe");
    unlink(PATH);
    patch_file(0, "hi", 2);
    assert_fails(cairn_record_reader_open(PATH, &reader), CAIRN_CORRUPT, "is not a record file");
    patch_file(2, ", this is some longer text", 26);
    assert_fails(cairn_record_reader_open(PATH, &reader), CAIRN_CORRUPT, "is not a record file");
}

static void wrong_calls_change_nothing(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer(), *other;
    cairn_record_reader *reader = open_reader();
    entry e = with_attachment(bytes_entry(5), 5);
    uint64_t null_array[2] = {5, 0};

    assert_fails(cairn_record_writer_open(NULL, &other), CAIRN_INVALID, "NULL");
    assert_fails(cairn_record_write(writer, NULL, e.record), CAIRN_INVALID, "NULL");
    assert_fails(cairn_record_write(writer, e.type, NULL), CAIRN_INVALID, "NULL");
    assert_fails(cairn_record_write(writer, e.type, null_array), CAIRN_INVALID, "'bytes' is NULL");
    assert_fails(ffs_file_append(writer, e.type, e.record, NULL, &(ffs_span){NULL, 1}, 1),
                 CAIRN_INVALID, "attachment 0 is NULL");
    assert_fails(
        ffs_file_append(writer, e.type, e.record, NULL, e.attachments, FFS_MAX_ATTACHMENTS + 1),
        CAIRN_INVALID, "the limit is 64");
    assert_ok(append(writer, &e));
    assert_fails(cairn_record_read(reader, NULL, NULL), CAIRN_INVALID, "places");
    assert_ok(read_entry(reader, &e));
    assert_fails(ffs_file_read_attachment(reader, 1, NULL), CAIRN_INVALID, "no attachment 1");
    assert_ok(cairn_record_writer_close(writer));
    assert_ok(cairn_record_writer_close(NULL));
    cairn_record_reader_close(reader);
    cairn_record_reader_close(NULL);
}

static void a_path_may_be_relative_to_a_directory(void **state UNUSED)
{
    entry e = bytes_entry(1);
    int dir = open(".", O_DIRECTORY | O_CLOEXEC);
    cairn_record_reader *reader;

    write_entries(&e, 1, NULL);
    assert_int_equal(chdir("/"), 0);
    assert_ok(ffs_file_open_at(dir, PATH, &reader));
    assert_int_equal(fchdir(dir), 0);
    assert_ok(read_entry(reader, &e));
    cairn_record_reader_close(reader);
    close(dir);
}

typedef struct feed {
    cairn_record_writer *writer;
    entry entries[7];
    size_t count;
    cairn_status status;
    atomic_bool done;
} feed;

static void *write_feed(void *arg)
{
    feed *f = arg;

    for (size_t i = 0; i < f->count && f->status == CAIRN_OK; i++)
        f->status = append(f->writer, &f->entries[i % CM_COUNT(f->entries)]);
    f->done = true;
    return NULL;
}

static void a_reader_follows_a_live_writer(void **state UNUSED)
{
    static feed f = {.count = 3000};
    pthread_t thread;
    size_t seen = 0;

    f.writer = open_writer();
    for (size_t i = 0; i < CM_COUNT(f.entries); i++)
        f.entries[i] = with_attachment(bytes_entry(i * i * 100), i == 3 ? 30000 : i);

    cairn_record_reader *reader = open_reader();

    assert_int_equal(pthread_create(&thread, NULL, write_feed, &f), 0);
    for (bool finished = false; !finished;) {
        bool was_done = f.done;
        cairn_status status = read_entry(reader, &f.entries[seen % CM_COUNT(f.entries)]);

        assert_true(status == CAIRN_OK || status == CAIRN_END);
        seen += status == CAIRN_OK;
        finished = was_done && status == CAIRN_END;
    }
    pthread_join(thread, NULL);
    assert_int_equal(seen, f.count);
    ffs_file_abandon(f.writer);
    cairn_record_reader_close(reader);
}

static void a_forked_child_cannot_use_its_parents_file(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer();
    entry e = bytes_entry(1);
    pid_t child = fork();
    int status;

    if (child == 0) {
        /* This takes the number that the writer's descriptor had. */
        cairn_record_reader *reader = open_reader();
        bool refused = append(writer, &e) == CAIRN_INVALID && strstr(cairn_last_error(), "fork");

        ffs_file_abandon(writer);
        _exit(refused && read_any(reader) == CAIRN_END ? 0 : 1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(append(writer, &e));
    ffs_file_abandon(writer);
    assert_file_holds(&e, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(random_records_of_many_types_round_trip),
        FILE_TEST(records_of_every_size_round_trip),
        FILE_TEST(a_record_may_have_many_large_arrays_and_attachments),
        FILE_TEST(a_type_is_described_once_and_lasts_with_the_reader),
        FILE_TEST(a_file_is_private_and_never_overwritten),
        FILE_TEST(what_is_no_record_file_is_named),
        FILE_TEST(wrong_calls_change_nothing),
        FILE_TEST(a_path_may_be_relative_to_a_directory),
        FILE_TEST(a_reader_follows_a_live_writer),
        FILE_TEST(a_forked_child_cannot_use_its_parents_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
