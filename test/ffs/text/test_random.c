/* Random declarations give the types that the C compiler and the field macros give. */
#include "test/ffs/text/texts.h"

static size_t compared;

void compare_with_text(const char *text, cairn_type *types[2])
{
    const cairn_type *found;
    cairn_schema *schema;
    char *wanted;

    assert_ok(cairn_schema_parse(text, NULL, &schema));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(cairn_schema_find(schema, cairn_type_name(types[i]), &found));
        assert_ok(cairn_type_text(types[i], &wanted));
        if (cairn_type_id(found) != cairn_type_id(types[i]))
            fail_msg("%s\nshould give:\n%s", text, wanted);
        assert_round_trip(types[i]);
        cairn_type_release(types[i]);
        free(wanted);
    }
    cairn_schema_free(schema);
    compared++;
}

static void texts_agree_with_the_compiler(void **state UNUSED)
{
    compare_generated();
    assert_true(compared >= 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEXT_TEST(texts_agree_with_the_compiler)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
