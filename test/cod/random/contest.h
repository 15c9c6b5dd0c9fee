/* Runs one text in several ways on the same inputs, and compares all that they give. */
#ifndef TEST_COD_RANDOM_CONTEST_H
#define TEST_COD_RANDOM_CONTEST_H

#include "test/cod/random/records.h"

#include <stddef.h>

typedef long reference(const sample *input, result *output);

typedef struct contest {
    const char *text;    /* runs under TinyCC, against each of these that is given: */
    bool optimised;      /* the same text in the other tier */
    const char *twin;    /* another snippet under TinyCC */
    reference *compiled; /* a C function; then no call may fault */
    uint64_t seed;       /* of the inputs */
} contest;

typedef struct tally {
    size_t calls, faults;
} tally;

/* For a group of tests. Between the two, TMPDIR is a folder of their own. */
int contests_setup(void **state);
int contests_teardown(void **state);

/* The path of a file beside this one; valid until the next call. */
const char *source_path(const char *name);

/* Has gcc compile each text as the body of a function. They last until the next call. */
reference *const *compile_references(char *const *texts, size_t count);

/* False if they disagree, and then it has printed the text and the first difference. */
bool all_agree(const contest *c, tally *counts);

#endif
