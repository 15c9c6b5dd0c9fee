/* Counting, seeking and appending, in files that are whole, torn, damaged or old. */
#include "test/ffs/files.h"
#include "test/support/sizes.h"

#include "ffs/file/index.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    KINDS = 40, /* more types than two indexes list */
    MOST = 20000,
    SALT_END = FFS_FILE_HEADER + FFS_FRAME_HEADER,
};

/* What PATH should hold: each record is one of `kinds`. */
static struct {
    entry kinds[KINDS];
    size_t count;
    uint8_t kind[MOST];
    uint64_t end[MOST];
} model;

static char said[CM_ERROR_MAX];

static void remember(const char *message, void *arg UNUSED)
{
    snprintf(said, sizeof said, "%s", message);
}

static void start_model(void)
{
    static const cairn_attributes attributes = {"\4n\0\2", 4, 0};

    model.count = 0;
    for (size_t i = 0; i < KINDS; i++) {
        model.kinds[i] = (entry){make_type("flat", 1 + i, NULL, 0), .record = make_noise(1 + i)};
        model.kinds[i].attributes = i % 4 == 1 ? &attributes : NULL;
    }
    model.kinds[2] = bytes_entry(3);
    model.kinds[3] = bytes_entry(0);
    model.kinds[KINDS - 1] = bytes_entry(100000);
    unlink(PATH);
}

static void add(cairn_record_writer *writer, size_t kind)
{
    assert_ok(append(writer, &model.kinds[kind]));
    model.kind[model.count] = (uint8_t)kind;
    model.end[model.count++] = ffs_file_size(writer);
}

static cairn_record_writer *reopen(void)
{
    cairn_record_writer *writer;

    said[0] = 0;
    assert_ok(cairn_record_writer_append(PATH, &writer));
    return writer;
}

/* One writer's life. It adds records of the first `kinds` kinds. */
static void write_more(size_t count, size_t kinds, bool close)
{
    cairn_record_writer *writer = reopen();

    while (count-- > 0)
        add(writer, random_below(kinds));
    if (close)
        assert_ok(cairn_record_writer_close(writer));
    else
        ffs_file_abandon(writer);
}

static cairn_status read_at(cairn_record_reader *reader, size_t number)
{
    CM_TRY(cairn_record_seek(reader, number));
    assert_int_equal(cairn_record_position(reader), number);
    return read_entry(reader, &model.kinds[model.kind[number]]);
}

static uint64_t count_of(cairn_record_reader *reader)
{
    uint64_t count;

    assert_ok(cairn_record_count(reader, &count));
    return count;
}

static void check_by_seeking(cairn_record_reader *reader, size_t seeks)
{
    for (; model.count && seeks > 0; seeks--) {
        size_t number = random_below(model.count);

        assert_ok(read_at(reader, number));
        if (number + 1 < model.count)
            assert_ok(read_entry(reader, &model.kinds[model.kind[number + 1]]));
    }
    assert_int_equal(count_of(reader), model.count);
    assert_ok(cairn_record_seek(reader, model.count));
    assert_fails(cairn_record_seek(reader, model.count + 1), CAIRN_END, "has no record");
    assert_int_equal(cairn_record_position(reader), model.count);
    assert_int_equal(read_any(reader), CAIRN_END);
}

/* Returns the size of the torn end, on which reading and counting must agree. */
static uint64_t check_file(size_t seeks)
{
    cairn_record_reader *reader = open_reader(), *seeker = open_reader();

    for (size_t i = 0; i < model.count; i++)
        assert_ok(read_entry(reader, &model.kinds[model.kind[i]]));
    assert_int_equal(read_any(reader), CAIRN_END);

    uint64_t torn = cairn_record_torn(reader);

    check_by_seeking(seeker, seeks);
    assert_int_equal(count_of(seeker), model.count);
    assert_int_equal(cairn_record_torn(seeker), torn);
    cairn_record_reader_close(reader);
    cairn_record_reader_close(seeker);
    return torn;
}

/* Cuts the file at `at`, and adds zeros. A record that ended in zeros may still be whole. */
static void tear(ffs_span file, size_t at, size_t zeros)
{
    size_t intact = at;

    assert_int_equal(truncate(PATH, (off_t)at), 0);
    assert_int_equal(truncate(PATH, (off_t)(at + zeros)), 0);
    while (intact < CM_MIN(file.size, at + zeros) && ((const char *)file.data)[intact] == 0)
        intact++;
    while (model.count && model.end[model.count - 1] > intact)
        model.count--;
}

static void random_writes_tears_and_appends_match_a_model(void **state)
{
    for (int round = 0; round < 25; round++) {
        start_model();
        write_more(0, 1, false);

        cairn_record_reader *follower = open_reader();

        for (int life = 0; life < 8; life++) {
            write_more(random_below((size_t)2 << random_below(11)),
                       1 + random_below(KINDS + 5) % KINDS, random_below(2));
            if (random_below(2)) {
                ffs_span file = load_file(PATH);
                size_t lost = random_below((size_t)1 << random_below(18)) % (file.size + 1);

                tear(file, file.size - lost, random_below(2) ? 0 : 16 + random_below(lost + 600));
                cairn_record_reader_close(follower);
                follower = open_reader();
            }
            check_file(20);
            check_by_seeking(follower, 5);
        }
        cairn_record_reader_close(follower);
        free_kept(state);
    }
}

static void a_file_torn_at_any_byte_opens_and_goes_on(void **state UNUSED)
{
    start_model();
    write_more(5, 4, true);
    write_more(4, 6, true);

    ffs_span file = load_file(PATH);
    __typeof__(model) *whole = make_copy(&model, sizeof model);

    for (size_t at = 0; at <= file.size; at++) {
        for (size_t zeros = 0; zeros <= 600; zeros += 600) {
            model = *whole;
            patch_file(0, file.data, file.size);
            tear(file, at, zeros);

            uint64_t torn = check_file(3), last = model.count ? model.end[model.count - 1] : 0;

            assert_in_range(torn, zeros ? 1 : 0, at + zeros - last);
            write_more(2, 8, false);
            assert_int_equal(strstr(said, "of an unfinished write") != NULL, torn > 0);
            assert_int_equal(check_file(3), 0);
        }
    }
}

static void a_torn_record_is_measured_and_its_removal_is_reported(void **state UNUSED)
{
    start_model();
    write_more(3, 1, false);
    tear(load_file(PATH), model.end[1] + 20, 0);
    assert_int_equal(check_file(3), 20);
    write_more(0, 1, false);
    assert_string_equal(said, PATH " ended in 20 bytes of an unfinished write, which are now "
                                   "removed; it has 2 whole records");
    assert_int_equal(load_file(PATH).size, model.end[1]);
}

static void a_file_has_one_writer_at_a_time(void **state UNUSED)
{
    cairn_record_writer *first = open_writer(), *second;

    for (int i = 0; i < 2; i++) {
        assert_fails(cairn_record_writer_append(PATH, &second), CAIRN_IN_USE, "open for writing");
        assert_null(second);
        assert_ok(cairn_record_writer_sync(first));
        assert_ok(cairn_record_writer_close(first));
        first = reopen();
    }
    ffs_file_abandon(first);
}

static void assert_append_refused(const char *words)
{
    ffs_span before = load_file(PATH);
    cairn_record_writer *writer;

    assert_fails(cairn_record_writer_append(PATH, &writer), CAIRN_CORRUPT, words);
    assert_int_equal(load_file(PATH).size, before.size);
    assert_memory_equal(load_file(PATH).data, before.data, before.size);
}

static void appending_never_discards_what_follows_damage(void **state UNUSED)
{
    cairn_record_reader *reader;
    uint64_t count;

    patch_file(0, "notes\n", 6);
    assert_append_refused("is not a record file");
    start_model();
    write_more(10, 1, false);
    patch_file(model.end[4] - 1, &(char){(char)~*(const char *)model.kinds[0].record}, 1);
    assert_append_refused("fails its checksum");
    patch_file(model.end[2], (char[66]){0}, 66);
    assert_append_refused("header fails its check");
    reader = open_reader();
    assert_fails(cairn_record_count(reader, &count), CAIRN_CORRUPT, "header fails its check");
    assert_int_equal(count, 3);
    assert_ok(read_at(reader, 2));
    assert_fails(cairn_record_seek(reader, 7), CAIRN_CORRUPT, "header fails its check");
    cairn_record_reader_close(reader);
}

static void a_damaged_last_record_is_not_taken_for_a_torn_one(void **state UNUSED)
{
    entry e = bytes_entry(1);
    ffs_span file = write_entries(&e, 1, NULL);

    assert_int_equal(((const char *)file.data)[file.size - 1], 0);
    patch_file(file.size - 12, "?", 1);

    cairn_record_reader *reader = open_reader();

    assert_fails(read_any(reader), CAIRN_CORRUPT, "a record fails its checksum");
    cairn_record_reader_close(reader);
    assert_append_refused("fails its checksum");
}

static void a_zeroed_attachment_tears_its_record(void **state UNUSED)
{
    entry e = with_attachment(bytes_entry(1), 3000);
    ffs_span file = write_entries((entry[]){e, e}, 2, NULL);

    patch_file(file.size - 1000, (char[1000]){0}, 1000);

    cairn_record_reader *reader = open_reader();

    assert_int_equal(count_of(reader), 1);
    assert_ok(read_entry(reader, &e));
    assert_fails(read_entry(reader, &e), CAIRN_END, "ends in zeros");
    cairn_record_reader_close(reader);
}

/* Damage to one byte past the types costs one record at most, and none if it is in an index. */
static void records_around_damage_are_reached_by_seeking(void **state)
{
    start_model();

    cairn_record_writer *writer = reopen();

    for (size_t i = 0; i < 1400; i++)
        add(writer, i < 20 ? i : random_below(20));
    assert_ok(cairn_record_writer_close(writer));

    ffs_span file = load_file(PATH);
    const uint8_t *bytes = file.data;

    for (size_t round = 0; round < BY_BUILD(120, 60, 8); round++) {
        /* An index is written early, when it has 16 types, and then after each stretch. */
        size_t stretch = 16 + FFS_STRETCH_RECORDS * (1 + random_below(5));
        size_t victim = round % 2 ? 0 : 20 + random_below(1380),
               before = victim ? victim - 1 : stretch;
        size_t at = victim ? model.end[victim] - 1 - random_below(33)
                           : model.end[before] + random_below(64);

        patch_file(at, &(uint8_t){bytes[at] ^ 0x10}, 1);

        cairn_record_reader *reader = open_reader();

        assert_int_equal(count_of(reader), model.count);
        for (size_t i = model.count; i-- > 0;)
            assert_int_equal(read_at(reader, i), victim && i == victim ? CAIRN_CORRUPT : CAIRN_OK);
        cairn_record_reader_close(reader);
        patch_file(at, &bytes[at], 1);
    }
    patch_file(model.end[1300], "damage", 6);
    write_more(1, 1, true);
    assert_memory_equal((char *)load_file(PATH).data + model.end[1301], bytes + model.end[1301],
                        file.size - model.end[1301]);
    free_kept(state);
}

static void write_bytes(cairn_record_writer *writer, const void *bytes, size_t size)
{
    model.kinds[model.count] = (entry){make_type("bytes", size, NULL, 0), .record = bytes};
    add(writer, model.count);
}

static void records_that_hold_indexes_are_only_records(void **state UNUSED)
{
    start_model();
    write_more(2000, 1, true);

    ffs_span other = load_file(PATH);

    /* Another file's indexes, at the very offsets that they name. */
    start_model();

    cairn_record_writer *writer = reopen();
    size_t at =
        SALT_END + 2 * FFS_FRAME_HEADER + make_type("bytes", other.size, NULL, 0)->description.size;

    write_bytes(writer, (const char *)other.data + at, other.size - at);
    assert_int_equal(model.end[0], other.size);
    assert_ok(cairn_record_writer_close(writer));

    /* This file's own, with its salt. */
    ffs_span own = load_file(PATH);

    writer = reopen();
    write_bytes(writer, own.data, own.size);
    ffs_file_abandon(writer);

    /* A torn end is what makes a reader search. */
    patch_file(model.end[1], "torn", 4);
    assert_int_equal(check_file(5), 4);
    tear(load_file(PATH), model.end[1] - 1, 0);
    check_file(5);
    tear(load_file(PATH), model.end[0] - 1, 0);
    check_file(5);
}

/* Takes the salt out of a file that has one record and no index, as files once were. */
static void make_old_file(void)
{
    start_model();
    write_more(1, 1, false);

    ffs_span file = load_file(PATH);

    patch_file(FFS_FILE_HEADER, (const char *)file.data + SALT_END, file.size - SALT_END);
    assert_int_equal(truncate(PATH, (off_t)(model.end[0] -= FFS_FRAME_HEADER)), 0);
}

static void a_file_with_no_index_can_be_sought_in_and_appended_to(void **state UNUSED)
{
    make_old_file();
    for (int life = 0; life < 3; life++) {
        write_more(700, KINDS - 1, true);
        assert_int_equal(load_file(PATH).size, model.end[model.count - 1]);
        assert_int_equal(check_file(300), 0);
        tear(load_file(PATH), model.end[model.count - 1] - 5, 0);
    }
}

static void write_until_killed(volatile size_t *written)
{
    cairn_record_writer *writer = reopen();

    for (;; ++*written) {
        if (*written == MOST)
            pause();
        if (append(writer, &model.kinds[*written % KINDS]) != CAIRN_OK)
            _exit(1);
    }
}

static void a_killed_writer_loses_nothing_that_it_had_written(void **state UNUSED)
{
    volatile size_t *written =
        mmap(NULL, sizeof *written, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cairn_record_writer *second;
    int status;

    start_model();
    for (size_t i = 0; i < MOST; i++)
        model.kind[i] = i % KINDS;
    for (int life = 0; life < 10 && model.count < MOST - 500; life++) {
        size_t goal = model.count + 1 + random_below(400);
        pid_t child = fork();

        if (child == 0)
            write_until_killed(written);
        while (*written < goal)
            assert_int_equal(waitpid(child, &status, WNOHANG), 0);

        cairn_status refusal = cairn_record_writer_append(PATH, &second);

        kill(child, SIGKILL);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(refusal, CAIRN_IN_USE);

        cairn_record_reader *reader = open_reader();

        model.count = count_of(reader);
        cairn_record_reader_close(reader);
        assert_in_range(model.count, *written, *written + 1);
        *written = model.count;
        check_file(20);
    }
    munmap((void *)written, sizeof *written);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(random_writes_tears_and_appends_match_a_model),
        FILE_TEST(a_file_torn_at_any_byte_opens_and_goes_on),
        FILE_TEST(a_torn_record_is_measured_and_its_removal_is_reported),
        FILE_TEST(a_file_has_one_writer_at_a_time),
        FILE_TEST(appending_never_discards_what_follows_damage),
        FILE_TEST(a_damaged_last_record_is_not_taken_for_a_torn_one),
        FILE_TEST(a_zeroed_attachment_tears_its_record),
        FILE_TEST(records_around_damage_are_reached_by_seeking),
        FILE_TEST(records_that_hold_indexes_are_only_records),
        FILE_TEST(a_file_with_no_index_can_be_sought_in_and_appended_to),
        FILE_TEST(a_killed_writer_loses_nothing_that_it_had_written),
    };

    cairn_set_log_handler(remember, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
