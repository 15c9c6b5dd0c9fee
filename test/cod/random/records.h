/* What random snippets read and write. */
#ifndef TEST_COD_RANDOM_RECORDS_H
#define TEST_COD_RANDOM_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#define LONGEST 9001 /* elements: more than two stretches of a counted loop */
#define COLUMNS 7

#define NUMBERS(X)                                                                                 \
    X(bool, b)                                                                                     \
    X(char, c)                                                                                     \
    X(int8_t, i8)                                                                                  \
    X(uint8_t, u8)                                                                                 \
    X(int16_t, i16)                                                                                \
    X(uint16_t, u16)                                                                               \
    X(int32_t, i32)                                                                                \
    X(uint32_t, u32) X(int64_t, i64) X(uint64_t, u64) X(float, f) X(double, d) X(long double, ld)
#define MEMBER(type, name) type name;

/* C and Cairn spell arrays whose length is a member in different ways. */
#define RECORDS(array, matrix)                                                                     \
    typedef struct numbers {                                                                       \
        NUMBERS(MEMBER)                                                                            \
    } numbers;                                                                                     \
    typedef struct remark {                                                                        \
        int mark;                                                                                  \
        long integer;                                                                              \
        long double real;                                                                          \
    } remark;                                                                                      \
    typedef struct sample {                                                                        \
        bool report; /* asks only for the static variables */                                      \
        numbers v;                                                                                 \
        const char *name;                                                                          \
        int n, rows, columns;                                                                      \
        double array(x, n);                                                                        \
        int array(k, n); /* each is below n */                                                     \
        double matrix(grid);                                                                       \
    } sample;                                                                                      \
    typedef struct result {                                                                        \
        numbers v, locals[4];                                                                      \
        const char *name, *text;                                                                   \
        int n, rows, columns, remark_count;                                                        \
        double array(y, n);                                                                        \
        double matrix(grid);                                                                       \
        remark array(remarks, remark_count);                                                       \
    } result;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define C_ARRAY(name, length) *name
#define C_MATRIX(name) (*name)[COLUMNS]
#define CAIRN_ARRAY(name, length) name[length]
#define CAIRN_MATRIX(name) name[rows][columns]
/* NOLINTEND(bugprone-macro-parentheses) */

RECORDS(C_ARRAY, C_MATRIX)

#define QUOTED(...) #__VA_ARGS__
#define TEXT_OF(...) QUOTED(__VA_ARGS__)
#define RECORDS_TEXT TEXT_OF(RECORDS(CAIRN_ARRAY, CAIRN_MATRIX))

#endif
