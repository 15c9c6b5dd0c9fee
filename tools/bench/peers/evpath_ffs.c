/* EVPath's FFS, in a local context, which needs no format server. Its one word says how it decodes:
 * "in-place" or "to-buffer". Its vectored encoding copies nothing, which is not the same work. */
#include "../harness/task.h"
#include "evpath_formats.h"
#include "peer.h"

#include <fcntl.h>
#include <ffs.h>
#include <string.h>
#include <unistd.h>

#define PATH "records"

static void must(bool ok, const char *what)
{
    if (!ok)
        bench_fail("FFS could not %s", what);
}

static const void *decode(bench_task *task, FFSContext context, char *encoded, size_t size)
{
    void *record = NULL;

    if (strcmp(*(char *const *)task->tuning, "in-place") == 0) {
        bench_encoding encoding = bench_copy_encoding(task->test, encoded, size);

        while (bench_again(task))
            must(FFSdecode_in_place(context, bench_restore(&encoding), &record), "decode");
    } else {
        record = bench_allocate(FFS_est_decode_length(context, encoded, size));
        while (bench_again(task))
            must(FFSdecode_to_buffer(context, encoded, record), "decode");
    }
    return record;
}

static void work_in_memory(bench_task *task)
{
    const bench_case *test = task->test;
    FMContext formats = create_local_FMcontext();
    FMFormat format = register_data_format(formats, bench_formats(test->sample->sent.layout));
    FFSContext context = create_FFSContext_FM(formats);
    FFSBuffer buffer = create_FFSBuffer();
    void *record = test->sample->make(test->items), *decoded = NULL;
    char *encoded = NULL;
    size_t size = 0;

    if (test->job == BENCH_ENCODE)
        while (bench_again(task))
            encoded = FFSencode(buffer, format, record, &size);
    else
        encoded = FFSencode(buffer, format, record, &size);
    must(encoded, "encode");
    establish_conversion(context, FFSTypeHandle_from_encode(context, encoded),
                         bench_formats(bench_wanted(test)->layout));
    if (test->job == BENCH_ENCODE)
        must(FFSdecode_in_place(context, encoded, &decoded), "decode");
    bench_check_record(test, decoded ? decoded : decode(task, context, encoded, size));
}

/* With an index, and synced, as Cairn's files are. */
static void write_file(const bench_case *test, FMStructDescList formats)
{
    unlink(PATH);
    FFSFile file = open_FFSfile(PATH, "wi");
    must(file, "create a file");
    FMFormat format = register_data_format(FMContext_of_file(file), formats);

    for (size_t number = 0; number < test->items; number++)
        must(write_FFSfile(file, format, (void *)bench_numbered(number)), "write");
    close_FFSfile(file);
    free_FFSfile(file);

    int fd = open(PATH, O_WRONLY);
    bench_require(fd >= 0 && fdatasync(fd) == 0 && close(fd) == 0, "sync a file");
}

static FFSFile open_file(FMStructDescList formats)
{
    FFSFile file = open_FFSfile(PATH, "r");

    must(file, "open a file");
    FFSset_fixed_target(FFSContext_of_file(file), formats);
    return file;
}

static void read_record(FFSFile file, size_t number)
{
    static max_align_t record[64];

    must(FFSread(file, record), "read");
    bench_check_numbered(record, number);
}

static void read_file(const bench_case *test, FMStructDescList formats)
{
    FFSFile file = open_file(formats);

    for (size_t number = 0; number < test->items; number++)
        read_record(file, number);
    close_FFSfile(file);
    free_FFSfile(file);
}

static void seek(bench_task *task, FMStructDescList formats)
{
    FFSFile file = open_file(formats);

    read_record(file, 0);
    while (bench_again(task)) {
        size_t number = bench_random() % task->test->items;

        FFSseek(file, (int)number);
        read_record(file, number);
    }
}

static void work_on_files(bench_task *task)
{
    const bench_case *test = task->test;
    FMStructDescList formats = bench_formats(test->sample->sent.layout);

    write_file(test, formats);
    if (test->job == BENCH_SEEK)
        seek(task, formats);
    else
        while (bench_again(task))
            (test->job == BENCH_WRITE ? write_file : read_file)(test, formats);
    read_file(test, formats);
}

static void work(bench_task *task)
{
    (bench_uses_files(task->test) ? work_on_files : work_in_memory)(task);
}

const bench_driver bench_peer = {.work = work};
