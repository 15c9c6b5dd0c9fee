/* Assertions and seeded random numbers for the tests of ffs. */
#ifndef TEST_FFS_SUPPORT_H
#define TEST_FFS_SUPPORT_H

#include "cm/base/status.h"
#include "ffs/type.h"

#include <cairn/codec.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define UNUSED __attribute__((unused))

#define assert_ok(call) check_status(call, CAIRN_OK, NULL, __FILE__, __LINE__)
/* The last error must contain `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(cairn_status got, cairn_status wanted, const char *words, const char *file,
                  int line);

/* Each plain kind of number, with its C type and its least and greatest values. */
#define EACH_KIND(X)                                                                               \
    X(CAIRN_INT8, int8_t, INT8_MIN, INT8_MAX)                                                      \
    X(CAIRN_INT16, int16_t, INT16_MIN, INT16_MAX)                                                  \
    X(CAIRN_INT32, int32_t, INT32_MIN, INT32_MAX)                                                  \
    X(CAIRN_INT64, int64_t, INT64_MIN, INT64_MAX)                                                  \
    X(CAIRN_UINT8, uint8_t, 0, UINT8_MAX)                                                          \
    X(CAIRN_UINT16, uint16_t, 0, UINT16_MAX)                                                       \
    X(CAIRN_UINT32, uint32_t, 0, UINT32_MAX)                                                       \
    X(CAIRN_UINT64, uint64_t, 0, UINT64_MAX)                                                       \
    X(CAIRN_FLOAT32, float, -INFINITY, INFINITY)                                                   \
    X(CAIRN_FLOAT64, double, -INFINITY, INFINITY)

#define FIELD(structure, member, ...)                                                              \
    {                                                                                              \
        .name = #member, .offset = offsetof(structure, member), .kind = __VA_ARGS__                \
    }
#define FIELDS(...) (cairn_field[]){__VA_ARGS__}, CM_COUNT(((cairn_field[]){__VA_ARGS__}))
#define TYPE(structure, ...) make_type(#structure, sizeof(structure), FIELDS(__VA_ARGS__))
#define STRUCTURE(structure, ...)                                                                  \
    ((cairn_structure){#structure, sizeof(structure), FIELDS(__VA_ARGS__)})

/* These last until free_kept, which every test has as its teardown. */
cairn_type *make_type(const char *name, size_t size, const cairn_field *fields, size_t count);
cairn_type **make_types(const cairn_structure *structures, size_t count);
cairn_type *make_enum(const char *name, cairn_kind kind, const cairn_enumerator *enumerators,
                      size_t count);
cairn_type *make_parsed(ffs_span description);
cairn_converter *make_converter(const cairn_type *from, const cairn_type *to);
ffs_span make_encoding(const cairn_type *type, const void *record);
/* The record, encoded and then decoded. */
void *make_decoded(const cairn_type *type, const void *record);
/* Exactly `size` bytes, so that ASan sees an overrun, aligned for the decoder. */
void *make_memory(size_t size);
void *make_copy(const void *data, size_t size);
void *make_noise(size_t size);

int free_kept(void **state);
#define TEST(function) cmocka_unit_test_teardown(function, free_kept)

/* Each program draws the same numbers on every run. */
size_t random_below(size_t bound);

/* Overwrites a few bytes, often with values that lie on a boundary. */
void mutate(void *data, size_t size);

#endif
