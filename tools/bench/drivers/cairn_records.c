/* Cairn in the ffs suite. */
#include "../harness/task.h"
#include "cairn.h"

#include <cairn/codec.h>
#include <cairn/records.h>
#include <unistd.h>

#define PATH "records"

cairn_type *bench_type(const bench_layout layout)
{
    cairn_type *types[BENCH_MOST_STRUCTURES];

    bench_must(cairn_types_create(layout, bench_structure_count(layout), types));
    return types[0];
}

static bench_encoding encoding_of(const bench_case *test, const cairn_type *type,
                                  const void *record)
{
    size_t capacity = bench_traffic(test) + 4096, size;
    void *buffer = bench_allocate(capacity);

    bench_must(cairn_encode(type, record, buffer, capacity, &size));
    return bench_copy_encoding(test, buffer, size);
}

static void encode(bench_task *task, const cairn_type *type)
{
    const void *record = task->test->sample->make(task->test->items);
    size_t capacity = encoding_of(task->test, type, record).size, size = 0;
    void *buffer = bench_allocate(capacity);

    while (bench_again(task))
        bench_must(cairn_encode(type, record, buffer, capacity, &size));
    bench_must(cairn_decode(type, buffer, size));
    bench_check_record(task->test, buffer);
}

static void decode(bench_task *task, const cairn_type *type)
{
    const bench_case *test = task->test;
    bench_encoding encoding = encoding_of(test, type, test->sample->make(test->items));

    while (bench_again(task))
        bench_must(cairn_decode(type, bench_restore(&encoding), encoding.size));
    bench_check_record(test, encoding.copy);
}

static void convert(bench_task *task, const cairn_type *type)
{
    const bench_case *test = task->test;
    bench_encoding encoding = encoding_of(test, type, test->sample->make(test->items));
    cairn_converter *converter;
    const void *record = NULL;

    bench_must(cairn_converter_create(type, bench_type(bench_wanted(test)->layout), &converter));
    while (bench_again(task))
        bench_must(
            cairn_convert_encoded(converter, bench_restore(&encoding), encoding.size, &record));
    bench_check_record(test, record);
}

static void write_file(const bench_case *test, const cairn_type *type)
{
    cairn_record_writer *writer;

    unlink(PATH);
    bench_must(cairn_record_writer_open(PATH, &writer));
    for (size_t number = 0; number < test->items; number++)
        bench_must(cairn_record_write(writer, type, bench_numbered(number)));
    bench_must(cairn_record_writer_close(writer));
}

static void read_record(cairn_record_reader *reader, size_t number)
{
    const cairn_type *type;
    const void *record;

    bench_must(cairn_record_read(reader, &type, &record));
    bench_check_numbered(record, number);
}

static void read_file(const bench_case *test)
{
    cairn_record_reader *reader;

    bench_must(cairn_record_reader_open(PATH, &reader));
    for (size_t number = 0; number < test->items; number++)
        read_record(reader, number);
    cairn_record_reader_close(reader);
}

static void write_files(bench_task *task, const cairn_type *type)
{
    while (bench_again(task))
        write_file(task->test, type);
    read_file(task->test);
}

static void read_files(bench_task *task, const cairn_type *type)
{
    write_file(task->test, type);
    while (bench_again(task))
        read_file(task->test);
}

static void seek(bench_task *task, const cairn_type *type)
{
    cairn_record_reader *reader;

    write_file(task->test, type);
    bench_must(cairn_record_reader_open(PATH, &reader));
    while (bench_again(task)) {
        size_t number = bench_random() % task->test->items;

        bench_must(cairn_record_seek(reader, number));
        read_record(reader, number);
    }
    cairn_record_reader_close(reader);
}

static void work(bench_task *task)
{
    static void (*const jobs[])(bench_task * task, const cairn_type *type) = {
        [BENCH_ENCODE] = encode,     [BENCH_DECODE] = decode,   [BENCH_CONVERT] = convert,
        [BENCH_WRITE] = write_files, [BENCH_READ] = read_files, [BENCH_SEEK] = seek,
    };

    jobs[task->test->job](task, bench_type(task->test->sample->sent.layout));
}

const bench_driver bench_cairn_records = {.work = work};
