/* The records of the ffs suite. They are described once, in Cairn's tables, which a peer's driver
 * translates. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include "cases.h"

#include <cairn/types.h>

enum {
    BENCH_MOST_STRUCTURES = 2
};

// clang-format off
#define BENCH_FIELD(structure, member, ...) \
    {.name = #member, .offset = offsetof(structure, member), .kind = __VA_ARGS__}
#define BENCH_STRUCTURE(name, structure, ...) \
    {name, sizeof(structure), (const cairn_field[]){__VA_ARGS__}, \
     sizeof((const cairn_field[]){__VA_ARGS__}) / sizeof(cairn_field)}
// clang-format on

/* The record's own structure, and then any that it refers to. */
typedef cairn_structure bench_layout[BENCH_MOST_STRUCTURES];

size_t bench_structure_count(const bench_layout layout);

typedef struct bench_form {
    bench_layout layout;
    bool (*matches)(const void *record, size_t items); /* whether it holds what `make` gave */
} bench_form;

typedef struct bench_sample {
    void *(*make)(size_t items);
    bench_form sent, converted;
    size_t bytes;                  /* in the record and all that it points to, but for its items */
    size_t sent_item, wanted_item; /* bytes in each item, before and after converting */
    size_t changed;                /* how far into an encoding a decoder may write */
} bench_sample;

extern const bench_sample bench_flat, bench_nested, bench_graph;
extern const bench_sample bench_floats, bench_doubles, bench_int32s, bench_int64s;

/* What the case's receiver asks for. */
const bench_form *bench_wanted(const bench_case *test);
/* Fails unless the record is the sample, in that form. */
void bench_check_record(const bench_case *test, const void *record);

/* The bytes that the case has to read, plus those that it has to write. */
size_t bench_traffic(const bench_case *test);

/* Decoding in place spoils an encoding, so each turn starts by restoring it. */
typedef struct bench_encoding {
    const void *original;
    void *copy;
    size_t size, changed;
} bench_encoding;

bench_encoding bench_copy_encoding(const bench_case *test, const void *original, size_t size);

static inline void *bench_restore(const bench_encoding *encoding)
{
    if (encoding->changed > 0)
        __builtin_memcpy(encoding->copy, encoding->original, encoding->changed);
    return encoding->copy;
}

/* A file holds `items` copies of the nested sample, numbered from 0. */
const void *bench_numbered(size_t number);
void bench_check_numbered(const void *record, size_t number);

#endif
