/* Tables of snippets and what each must give. A table's wrong rows are all shown before it fails.
 * The compiler's files go in the test's own directory. */
#ifndef TEST_COD_ROWS_H
#define TEST_COD_ROWS_H

#include "cm/base/array.h"
#include "test/cm/solo.h"
#include "test/cod/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What the snippets of this test are compiled with and given. Unless the test sets an input type,
 * the input and the output are samples. */
typedef struct setup {
    cairn_snippet_spec spec;
    const void *input;
    const cairn_attributes *attributes;
    bool first_tier_only; /* for work that the machine does, whichever tier asks for it */
} setup;

extern setup given;

typedef struct value_row {
    const char *source;
    int64_t value;
} value_row;

/* A field of the output as text, with numbers as %g shows them. */
typedef struct output_row {
    const char *source, *path, *text;
} output_row;

/* The error holds `words`, and points to where the source has an @, which is not part of it. */
typedef struct error_row {
    const char *source, *words;
} error_row;

#define expect_values(rows) check_values(rows, CM_COUNT(rows))
#define expect_outputs(rows) check_outputs(rows, CM_COUNT(rows))
#define expect_mistakes(rows) check_mistakes(rows, CM_COUNT(rows))
/* Each fault must also be counted, leave no output, and leave the snippet fit to be called. */
#define expect_faults(rows) check_faults(rows, CM_COUNT(rows))

void check_values(const value_row *rows, size_t count);
void check_outputs(const output_row *rows, size_t count);
void check_mistakes(const error_row *rows, size_t count);
void check_faults(const error_row *rows, size_t count);

typedef enum tier {
    TINYCC,
    OPTIMISED,
    TIERS
} tier;

cairn_snippet_spec spec_of(const char *source);
/* These must succeed. */
cairn_snippet *compile(const char *source, tier wanted);
cairn_outcome call(cairn_snippet *snippet);
cairn_status try_call(cairn_snippet *snippet);
cairn_snippet_info info_of(cairn_snippet *snippet);

/* `before`, `count` times `opening`, `middle`, `count` times `closing`. A # in `opening` is its
 * number. The text is valid until the next call. */
const char *repeated(const char *before, size_t count, const char *opening, const char *middle,
                     const char *closing);

void write_file(const char *path, const char *text);
/* Runs `work` on a thread with this much stack. */
void run_with_stack(size_t size, void (*work)(void));

/* What malloc has given out and not had back. */
size_t heap_in_use(void);

#endif
