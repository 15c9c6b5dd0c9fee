/* The system calls behind record files. The linker sends them here, to be counted or to fail. */
#include "test/ffs/files.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

static struct disk {
    size_t most_per_call; /* 0 for no limit */
    off_t capacity;       /* 0 for no limit */
    bool cannot_truncate;
    void (*when_full)(void);
    const void *watched;

    size_t writes, reads, bytes_read;
    bool wrote_from_watched;
} disk;

ssize_t __real_pwritev(int fd, const struct iovec *pieces, int count, off_t offset);
ssize_t __real_pread(int fd, void *out, size_t size, off_t offset);
int __real_ftruncate(int fd, off_t size);

static size_t one_call(size_t size)
{
    return disk.most_per_call ? CM_MIN(size, disk.most_per_call) : size;
}

ssize_t __wrap_pwritev(int fd, const struct iovec *pieces, int count, off_t offset)
{
    size_t room = one_call(disk.capacity ? (size_t)(disk.capacity - offset) : SIZE_MAX);
    struct iovec cut[count];

    if (room == 0) {
        if (disk.when_full)
            disk.when_full();
        errno = ENOSPC;
        return -1;
    }
    if (++disk.writes % 3 == 0 && disk.most_per_call) {
        errno = EINTR;
        return -1;
    }
    for (int i = 0; i < count; i++) {
        cut[i] = (struct iovec){pieces[i].iov_base, CM_MIN(pieces[i].iov_len, room)};
        room -= cut[i].iov_len;
        disk.wrote_from_watched |= cut[i].iov_base == disk.watched;
    }
    return __real_pwritev(fd, cut, count, offset);
}

ssize_t __wrap_pread(int fd, void *out, size_t size, off_t offset)
{
    ssize_t got = __real_pread(fd, out, one_call(size), offset);

    disk.reads++;
    disk.bytes_read += (size_t)got;
    return got;
}

int __wrap_ftruncate(int fd, off_t size)
{
    errno = EIO;
    return disk.cannot_truncate ? -1 : __real_ftruncate(fd, size);
}

static int with_a_sound_disk(void **state)
{
    disk = (struct disk){0};
    return enter_directory(state);
}

#define DISK_TEST(function)                                                                        \
    cmocka_unit_test_setup_teardown(function, with_a_sound_disk, leave_directory)

static void small_records_take_one_write_each_and_few_reads(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer();
    entry e = with_attachment(bytes_entry(8), 8);

    disk.writes = 0;
    for (int i = 0; i < 10000; i++)
        assert_ok(append(writer, &e));
    assert_int_equal(disk.writes, 10000);

    cairn_record_reader *reader = open_reader();

    for (int i = 0; i < 10000; i++)
        assert_ok(read_entry(reader, &e));
    assert_in_range(disk.reads, 1, 100);
    assert_int_equal(disk.bytes_read, ffs_file_size(writer));
    cairn_record_reader_close(reader);
    ffs_file_abandon(writer);
}

static void large_things_are_written_from_where_they_lie(void **state UNUSED)
{
    typedef struct cloud {
        int32_t count;
        void *points;
    } cloud;
    const cairn_type *point = make_type("point", 12, FIELDS({"x", CAIRN_FLOAT32, .count = 3}));
    cloud record = {10000, make_noise(120000)};
    entry entries[] = {
        {make_type("cloud", sizeof(cloud),
                   FIELDS(FIELD(cloud, count, CAIRN_INT32),
                          FIELD(cloud, points, CAIRN_RECORD, .length = "count", .type = point))),
         .record = &record},
        {make_type("flat", 120000, NULL, 0), .record = record.points},
        {point, (char *)record.points + 12, 1, .attachments = {{record.points, 120000}}},
    };

    for (size_t i = 0; i < CM_COUNT(entries); i++) {
        disk = (struct disk){.watched = record.points};
        write_entries(&entries[i], 1, NULL);
        assert_true(disk.wrote_from_watched);
        assert_file_holds(&entries[i], 1);
    }
}

static void skipped_attachments_are_not_read(void **state UNUSED)
{
    entry entries[20] = {with_attachment(bytes_entry(8), 100000)};

    for (size_t i = 1; i < CM_COUNT(entries); i++)
        entries[i] = entries[0];
    write_entries(entries, CM_COUNT(entries), NULL);

    cairn_record_reader *reader = open_reader();

    for (size_t i = 0; i < CM_COUNT(entries); i++)
        assert_ok(read_any(reader));
    assert_in_range(disk.bytes_read, 1, CM_COUNT(entries) * 512);
    cairn_record_reader_close(reader);
}

static void check_tick(cairn_record_reader *reader, uint64_t number)
{
    const cairn_type *type;
    const void *record;

    assert_ok(cairn_record_seek(reader, number));
    assert_ok(cairn_record_read(reader, &type, &record));
    assert_int_equal(*(const uint64_t *)record, number);
}

/* The file has 18 MB. It is looked at while it grows, once it is closed, and after it is cut. */
static void seeking_reads_little_of_a_long_file(void **state UNUSED)
{
    const cairn_type *tick = make_type("tick", 8, NULL, 0);
    cairn_record_writer *writer = open_writer();
    uint64_t written = 0, count;

    for (; written < 400000; written++)
        assert_ok(cairn_record_write(writer, tick, &written));

    uint64_t size = ffs_file_size(writer);

    for (int phase = 0; phase < 3; phase++) {
        if (phase == 1)
            assert_ok(cairn_record_writer_close(writer));
        if (phase == 2)
            assert_int_equal(truncate(PATH, (off_t)size / 2), 0);
        disk.bytes_read = 0;

        cairn_record_reader *reader = open_reader();

        assert_ok(cairn_record_count(reader, &count));
        assert_in_range(count, phase < 2 ? written : written * 49 / 100, written);
        assert_in_range(disk.bytes_read, 1, 100000);
        for (int i = 0; i < 200; i++) {
            disk.bytes_read = 0;
            check_tick(reader, i ? random_below(count) : count - 1);
            assert_in_range(disk.bytes_read, 0, 64000);
        }
        cairn_record_reader_close(reader);
    }
    disk.bytes_read = 0;
    assert_ok(cairn_record_writer_append(PATH, &writer));
    assert_in_range(disk.bytes_read, 1, 100000);
    ffs_file_abandon(writer);
}

static void an_index_that_a_full_disk_took_back_is_written_again(void **state UNUSED)
{
    const cairn_type *tick = make_type("tick", 8, NULL, 0);
    cairn_record_writer *writer = open_writer();
    cairn_record_reader *reader = open_reader();

    for (uint64_t number = 0; number < 600; number++) {
        disk.capacity = (off_t)(ffs_file_size(writer) + (number % 256 || !number ? 39 : 1120));
        assert_fails(cairn_record_write(writer, tick, &number), CAIRN_LIMIT, "No space left");
        disk.capacity = 0;
        assert_ok(cairn_record_write(writer, tick, &number));
        check_tick(reader, number);
        check_tick(reader, number / 2);
    }
    disk.capacity = (off_t)ffs_file_size(writer) + 10;
    assert_ok(cairn_record_writer_close(writer));
    check_tick(reader, 599);
    assert_int_equal(read_any(reader), CAIRN_END);
    assert_int_equal(cairn_record_torn(reader), 0);
    cairn_record_reader_close(reader);
}

/* The kernel does this to every transfer of more than 2 GiB. */
static void short_and_interrupted_transfers_are_continued(void **state UNUSED)
{
    entry entries[] = {with_attachment(bytes_entry(20000), 9000), bytes_entry(3)};

    for (disk.most_per_call = 7; disk.most_per_call < 30000; disk.most_per_call *= 4) {
        write_entries(entries, 2, NULL);
        assert_file_holds(entries, 2);
    }
}

static cairn_record_reader *follower;
static entry first;

/* The follower's window takes in the start of the append that is about to be taken back. */
static void follow(void)
{
    assert_ok(read_entry(follower, &first));
    if (random_below(2))
        assert_int_equal(read_any(follower), CAIRN_END);
}

static void fail_with_room_for(off_t room, const entry *failing, const entry kept[3])
{
    cairn_record_writer *writer = open_writer();

    assert_ok(append(writer, &kept[0]));
    follower = open_reader();

    uint64_t size = ffs_file_size(writer);

    disk = (struct disk){.capacity = (off_t)size + room, .when_full = follow};
    assert_fails(append(writer, failing), CAIRN_LIMIT, "cannot write " PATH ": No space left");
    disk = (struct disk){0};
    assert_int_equal(ffs_file_size(writer), size);
    assert_int_equal(load_file(PATH).size, size);
    for (size_t i = 1; i < 3; i++) {
        assert_ok(append(writer, &kept[i]));
        assert_ok(read_entry(follower, &kept[i]));
    }
    assert_file_holds(kept, 3);
    cairn_record_reader_close(follower);
    ffs_file_abandon(writer);
}

static void a_full_disk_leaves_the_file_as_it_was(void **state UNUSED)
{
    first = (entry){make_type("flat", 2, NULL, 0), .record = "a"};

    entry kept[] = {first, with_attachment(first, 400), bytes_entry(1)};
    entry failing = with_attachment(bytes_entry(10), 50);
    size_t ends[2];

    write_entries((entry[]){first, failing}, 2, ends);
    for (size_t room = 0; room < ends[1] - ends[0]; room++)
        fail_with_room_for((off_t)room, &failing, kept);
}

static void nothing_is_appended_over_a_torn_end(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer();
    entry large = bytes_entry(1000), small = bytes_entry(1);

    disk = (struct disk){.capacity = 500, .cannot_truncate = true};
    assert_fails(append(writer, &large), CAIRN_LIMIT, "No space left");
    assert_fails(append(writer, &small), CAIRN_SYSTEM, "cannot remove a failed write from " PATH);
    assert_file_holds(NULL, 0);
    disk.cannot_truncate = false;
    assert_ok(append(writer, &small));
    assert_ok(cairn_record_writer_close(writer));
    assert_file_holds(&small, 1);
}

static void a_file_that_cannot_be_begun_is_removed(void **state UNUSED)
{
    cairn_record_writer *writer;

    disk.capacity = 5;
    assert_fails(cairn_record_writer_open(PATH, &writer), CAIRN_LIMIT, "No space left");
    assert_int_equal(access(PATH, F_OK), -1);
}

static void the_limit_on_file_size_is_an_error_and_no_signal(void **state UNUSED)
{
    cairn_record_writer *writer = open_writer();
    entry e = bytes_entry(100);
    struct rlimit before;

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, before.rlim_max}), 0);

    cairn_status status = append(writer, &e);

    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_fails(status, CAIRN_LIMIT, "(ulimit -f) is 10");
    assert_ok(append(writer, &e));
    ffs_file_abandon(writer);
    assert_file_holds(&e, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DISK_TEST(small_records_take_one_write_each_and_few_reads),
        DISK_TEST(large_things_are_written_from_where_they_lie),
        DISK_TEST(skipped_attachments_are_not_read),
        DISK_TEST(seeking_reads_little_of_a_long_file),
        DISK_TEST(an_index_that_a_full_disk_took_back_is_written_again),
        DISK_TEST(short_and_interrupted_transfers_are_continued),
        DISK_TEST(a_full_disk_leaves_the_file_as_it_was),
        DISK_TEST(nothing_is_appended_over_a_torn_end),
        DISK_TEST(a_file_that_cannot_be_begun_is_removed),
        DISK_TEST(the_limit_on_file_size_is_an_error_and_no_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
