/* Random types and records. They are made and compared from the public table of fields alone, so
 * they share no logic with the codec. Everything lasts until free_kept. */
#ifndef TEST_FFS_VALUES_H
#define TEST_FFS_VALUES_H

#include "test/ffs/support.h"

/* A type that nests others up to `depth` levels below it. */
cairn_type *random_type(int depth);
void *random_record(const cairn_type *type);

/* Reads every byte that either record can reach, and checks that each array is aligned. */
void assert_same_record(const cairn_type *type, const void *a, const void *b);

#endif
