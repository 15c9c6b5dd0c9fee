/* For the tests of types as text. */
#ifndef TEST_FFS_TEXTS_H
#define TEST_FFS_TEXTS_H

#include "test/ffs/support.h"

#include <cairn/fields.h>
#include <cairn/schema.h>

/* The type lasts until the next call, or until forget_parsed. */
const cairn_type *parse(const char *text);
int forget_parsed(void **state);
#define TEXT_TEST(function) cmocka_unit_test_teardown(function, forget_parsed)

/* The type's text must parse back to the same type. */
void assert_round_trip(const cairn_type *type);

/* generate.c writes a function that calls compare_with_text for each of its cases, with the types
 * of two structures from field tables. It releases them. */
void compare_generated(void);
void compare_with_text(const char *text, cairn_type *types[2]);

#endif
