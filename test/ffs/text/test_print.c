/* The text of types that came from field tables, whatever their names and layouts. */
#include "test/ffs/text/texts.h"

#include <inttypes.h>

static void any_name_survives(void **state UNUSED)
{
    static const char *const names[] = {"T (K)", "T__K_",  "int", "2d", "a\"b\\", "\xc3\xa9\xff",
                                        "named", "size_t", "*/",  "A",  "x]"};
    cairn_type *levels;

    for (size_t i = 0; i < CM_COUNT(names); i++) {
        assert_ok(cairn_enum_create(names[i], CAIRN_INT64,
                                    (cairn_enumerator[]){{names[i], INT64_MIN}, {"z", INT64_MAX}},
                                    2, &levels));
        assert_round_trip(
            make_type(names[i], 24,
                      FIELDS({names[i], CAIRN_INT32, .offset = 0},
                             {"data", CAIRN_FLOAT64, 8, .length = names[i]},
                             {"level", CAIRN_ENUM, 16, .type = levels, .fallback = names[i]})));
        cairn_type_release(levels);
    }
}

static void types_may_share_a_name(void **state UNUSED)
{
    const cairn_type *versions[] = {make_type("v", 4, FIELDS({"x", CAIRN_INT32, .offset = 0})),
                                    make_type("v", 4, FIELDS({"x", CAIRN_FLOAT32, .offset = 0}))};
    const cairn_type *found;
    cairn_schema *schema;
    char id[17];

    assert_round_trip(make_type("v", 8,
                                FIELDS({"old", CAIRN_RECORD, 0, .type = versions[0]},
                                       {"new", CAIRN_RECORD, 4, .type = versions[1]})));
    snprintf(id, sizeof id, "%016" PRIx64, cairn_type_id(versions[1]));
    assert_ok(cairn_schema_create(versions, 2, &schema));
    assert_fails(cairn_schema_find(schema, "v", &found), CAIRN_INVALID, id);
    assert_ok(cairn_schema_find(schema, id, &found));
    assert_ptr_equal(found, versions[1]);
    cairn_schema_free(schema);
}

static void a_structure_may_lie_in_what_it_points_to(void **state UNUSED)
{
    const cairn_type *inner = parse("struct in { single struct out *owner; };"
                                    "struct out { int id; struct in part; }; struct in;");

    assert_string_equal(cairn_type_name(inner), "in");
    assert_round_trip(inner);
    assert_round_trip(cairn_type_field(inner, "owner")->type);
}

static void an_enums_storage_is_kept(void **state UNUSED)
{
    assert_int_equal(cairn_type_size(parse("struct s { enum e : uint8_t { A } x; };")), 1);
    assert_round_trip(parse("struct s { enum e : int { A } x; enum f { B = ~0ull, C = 1 } y; };"));
}

static void a_layout_that_c_would_not_choose_is_noted(void **state UNUSED)
{
    char *text;

    assert_ok(cairn_type_text(
        make_type("s", 32,
                  FIELDS({"a", CAIRN_INT8, .offset = 0}, {"b", CAIRN_INT32, .offset = 12})),
        &text));
    assert_string_equal(text, "struct s {\n    int8_t a;\n    int32_t b; /* at offset 12 */\n"
                              "}; /* of 32 bytes */\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEXT_TEST(any_name_survives),
        TEXT_TEST(types_may_share_a_name),
        TEXT_TEST(a_structure_may_lie_in_what_it_points_to),
        TEXT_TEST(an_enums_storage_is_kept),
        TEXT_TEST(a_layout_that_c_would_not_choose_is_noted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
