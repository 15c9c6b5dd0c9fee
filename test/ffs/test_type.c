#include "test/ffs/support.h"

#include <complex.h>

static cairn_status try_type(const char *name, size_t size, const cairn_field *fields, size_t count)
{
    cairn_type *type = (cairn_type *)1;
    cairn_status status = cairn_type_create(name, size, fields, count, &type);

    assert_int_equal(type != NULL, status == CAIRN_OK);
    cairn_type_release(type);
    return status;
}

#define assert_refused(words, size, ...)                                                           \
    assert_fails(try_type("t", size, FIELDS(__VA_ARGS__)), CAIRN_INVALID, words)

static void kinds_have_names_and_sizes(void **state UNUSED)
{
    assert_string_equal(cairn_kind_name(CAIRN_FLOAT64), "float64");
    assert_string_equal(cairn_kind_name(CAIRN_RECORD), "record");
    assert_null(cairn_kind_name(0));
    assert_null(cairn_kind_name(CAIRN_ENUM + 1));
    assert_null(cairn_kind_name((cairn_kind)-1));
    assert_int_equal(cairn_kind_size(CAIRN_UINT16), 2);
    assert_int_equal(cairn_kind_size(CAIRN_LONG_DOUBLE), sizeof(long double));
    assert_int_equal(cairn_kind_size(CAIRN_COMPLEX128), sizeof(double complex));
    assert_int_equal(cairn_kind_size(CAIRN_STRING), 0);
    assert_int_equal(cairn_kind_size(CAIRN_RECORD), 0);
    assert_int_equal(cairn_kind_size(99), 0);
}

static void a_type_outlives_what_it_was_made_from(void **state UNUSED)
{
    char name[] = "outer", length[] = "n";
    cairn_type *inner;
    size_t count;

    assert_ok(cairn_type_create("inner", 4, FIELDS({"x", CAIRN_FLOAT32, .offset = 0}), &inner));

    const cairn_type *outer =
        make_type(name, 16,
                  FIELDS({"items", CAIRN_RECORD, .offset = 8, .length = length, .type = inner},
                         {length, CAIRN_INT16, .offset = 2}));
    const cairn_field *fields = cairn_type_fields(outer, &count);

    name[0] = length[0] = '?';
    cairn_type_release(inner);
    assert_string_equal(cairn_type_name(outer), "outer");
    assert_int_equal(cairn_type_size(outer), 16);
    assert_int_equal(count, 2);
    assert_string_equal(fields[0].length, "n");
    assert_string_equal(fields[1].name, "n");
    assert_int_equal(fields[1].offset, 2);
    assert_string_equal(cairn_type_name(fields[0].type), "inner");
    assert_true(fields[0].type->flat);
    assert_false(outer->flat);
}

static void ids_follow_descriptions(void **state UNUSED)
{
    const cairn_type *types[] = {
        make_type("t", 16, FIELDS({"a", CAIRN_INT32, .offset = 0})),
        make_type("u", 16, FIELDS({"a", CAIRN_INT32, .offset = 0})),
        make_type("t", 12, FIELDS({"a", CAIRN_INT32, .offset = 0})),
        make_type("t", 16, FIELDS({"b", CAIRN_INT32, .offset = 0})),
        make_type("t", 16, FIELDS({"a", CAIRN_UINT32, .offset = 0})),
        make_type("t", 16, FIELDS({"a", CAIRN_INT32, .offset = 4})),
        make_type("t", 16, FIELDS({"a", CAIRN_INT32, .count = 1})),
        make_type("t", 16, NULL, 0),
    };
    const cairn_type *twin = make_type("t", 16, FIELDS({"a", CAIRN_INT32, .offset = 0}));
    const cairn_type *seconds[] = {types[0], twin, types[1]};
    uint64_t pairs[3];

    for (size_t i = 0; i < CM_COUNT(types); i++) {
        for (size_t j = 0; j < i; j++)
            assert_int_not_equal(cairn_type_id(types[i]), cairn_type_id(types[j]));
    }
    for (size_t i = 0; i < 3; i++)
        pairs[i] = cairn_type_id(make_type("pair", 32,
                                           FIELDS({"x", CAIRN_RECORD, 0, .type = types[0]},
                                                  {"y", CAIRN_RECORD, 16, .type = seconds[i]})));
    assert_int_equal(cairn_type_id(twin), cairn_type_id(types[0]));
    assert_int_equal(pairs[0], pairs[1]);
    assert_int_not_equal(pairs[0], pairs[2]);
}

static void bad_names_are_refused(void **state UNUSED)
{
    assert_fails(try_type(NULL, 4, NULL, 0), CAIRN_INVALID, "a type has no name");
    assert_fails(try_type("", 4, NULL, 0), CAIRN_INVALID, "a type has no name");
    assert_refused("type 't': the field at index 0 has no name", 4, {"", .kind = CAIRN_INT32});
    assert_refused("index 1 has no name", 8, {"a", .kind = CAIRN_INT8}, {.kind = CAIRN_INT8});
    assert_refused("control character", 4, {"a\nb", .kind = CAIRN_INT32});
    assert_refused("'a' is declared twice", 8, {"a", CAIRN_INT8, .offset = 0},
                   {"b", CAIRN_INT8, .offset = 1}, {"a", CAIRN_INT8, .offset = 2});
}

static void bad_places_are_refused(void **state UNUSED)
{
    assert_fails(try_type("t", 0, NULL, 0), CAIRN_INVALID, "size of 0");
    assert_fails(try_type("t", SIZE_MAX, NULL, 0), CAIRN_INVALID, "cannot have a size");
    assert_fails(try_type("t", 8, NULL, 2), CAIRN_INVALID, "is NULL");
    assert_refused("'a' (4 bytes at offset 8) does not fit", 8, {"a", CAIRN_INT32, .offset = 8});
    assert_refused("does not fit", 8, {"a", CAIRN_INT32, .offset = SIZE_MAX - 3});
    assert_refused("does not fit", 8, {"a", CAIRN_INT32, .count = 3});
    assert_refused("does not fit", 8, {"a", CAIRN_INT32, .count = SIZE_MAX / 4 + 2});
    assert_refused("'a' is at offset 2, but must be aligned", 8, {"a", CAIRN_INT32, .offset = 2});
    assert_refused("'a' is at offset 1", 16, {"n", CAIRN_INT8, .offset = 0},
                   {"a", CAIRN_INT8, 1, .length = "n"});
    assert_refused("size cannot be 6", 6, {"a", CAIRN_INT32, .offset = 0});
    assert_refused("'b' at offset 8 overlaps field 'a'", 16, {"b", CAIRN_INT8, .offset = 8},
                   {"a", CAIRN_INT32, .count = 3});
}

static void bad_kinds_and_lengths_are_refused(void **state UNUSED)
{
    const cairn_type *other = make_type("other", 8, NULL, 0);
    cairn_field array = {"v", CAIRN_INT8, .length = "n"};

    assert_refused("'a' has the unknown kind 0", 8, {.name = "a"});
    assert_refused("'a' is a record, but has no type", 8, {"a", .kind = CAIRN_RECORD});
    assert_refused("'a' has a type, but", 8, {"a", CAIRN_INT64, .type = other});
    assert_refused("'v' has both", 8, {"v", CAIRN_INT8, .count = 2, .length = "n"});
    assert_refused("'v' takes its length from 'n', but there is no such", 8, array);
    assert_refused("not a single integer", 16, array, {"n", CAIRN_FLOAT32, .offset = 8});
    assert_refused("not a single integer", 16, array, {"n", CAIRN_INT8, 8, .count = 2});
    assert_refused("not a single integer", 8, {"n", CAIRN_INT8, .length = "n"});
}

static void assert_parses(const cairn_type *type)
{
    cairn_type *parsed;

    assert_ok(ffs_type_parse(type->description, &parsed));
    assert_int_equal(parsed->id, type->id);
    cairn_type_release(parsed);
}

static void names_and_nesting_reach_their_limits(void **state UNUSED)
{
    char *name = memset(make_memory(FFS_MAX_NAME + 2), 'x', FFS_MAX_NAME + 1);
    const cairn_type *type = make_type(name + 1, 1, FIELDS({name + 1, .kind = CAIRN_INT8}));

    assert_fails(try_type(name, 1, NULL, 0), CAIRN_LIMIT, "more than 255 bytes");
    assert_fails(try_type("t", 1, FIELDS({name, .kind = CAIRN_INT8})), CAIRN_LIMIT, "255");
    for (int depth = 1; depth < FFS_MAX_DEPTH; depth++)
        type = make_type("t", 1, FIELDS({"in", CAIRN_RECORD, .type = type}));
    assert_parses(type);
    assert_fails(try_type("t", 1, FIELDS({"in", CAIRN_RECORD, .type = type})), CAIRN_LIMIT,
                 "'in' nests types more than 32 deep");
}

static void fields_and_descriptions_reach_their_limits(void **state UNUSED)
{
    size_t count = FFS_MAX_FIELDS + 1, size = 8 * count;
    cairn_field *fields = make_memory(count * sizeof *fields);
    char(*names)[80] = make_memory(count * sizeof *names);

    for (size_t i = 0; i < count; i++) {
        snprintf(names[i], sizeof *names, "field%zu", i);
        fields[i] = (cairn_field){names[i], CAIRN_INT8, 8 * i, .length = i ? names[0] : NULL};
    }
    assert_parses(make_type("t", size, fields, FFS_MAX_FIELDS));
    assert_fails(try_type("t", size, fields, count), CAIRN_LIMIT, "the limit is 65536");
    for (size_t i = 0; i < count; i++)
        snprintf(names[i], sizeof *names, "%070zu", i);
    assert_fails(try_type("t", size, fields, FFS_MAX_FIELDS), CAIRN_LIMIT, "its description takes");
}

static void a_type_used_twice_is_described_once(void **state UNUSED)
{
    const cairn_type *type = make_type("leaf", sizeof(char *), FIELDS({"s", .kind = CAIRN_STRING}));

    for (int depth = 1; depth < 28; depth++)
        type = make_type("fork", 2 * type->size,
                         FIELDS({"left", CAIRN_RECORD, 0, .type = type},
                                {"right", CAIRN_RECORD, type->size, .type = type}));
    assert_in_range(type->description.size, 1, 2000);
    assert_parses(type);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kinds_have_names_and_sizes),
        TEST(a_type_outlives_what_it_was_made_from),
        TEST(ids_follow_descriptions),
        TEST(bad_names_are_refused),
        TEST(bad_places_are_refused),
        TEST(bad_kinds_and_lengths_are_refused),
        TEST(names_and_nesting_reach_their_limits),
        TEST(fields_and_descriptions_reach_their_limits),
        TEST(a_type_used_twice_is_described_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
