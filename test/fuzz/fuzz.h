/* What a fuzz target, test/fuzz/NAME.c, defines and may call. test/fuzz/run builds and runs it. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <cairn/base.h>

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A target that defines this calls fuzz_seed from it, with each input that fuzzing starts from.
 * Files in test/fuzz/seeds/NAME/ are seeds too, and test/fuzz/NAME.dict is its dictionary. */
void fuzz_make_seeds(void);
void fuzz_seed(const void *data, size_t size);

/* Reports the input as a failure, unless the condition holds. */
#define FUZZ_CHECK(condition)                                                                      \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s is false; the last error is: %s\n", __FILE__,       \
                            __LINE__, #condition, cairn_last_error()),                             \
                    abort()))

#endif
