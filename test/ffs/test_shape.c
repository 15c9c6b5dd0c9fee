/* Describing shapes, sets of structures, enums and fallbacks. */
#include "test/ffs/support.h"

static cairn_status try_set(const cairn_structure *structures, size_t count)
{
    cairn_type **types = make_noise(count * sizeof *types);
    cairn_status status = cairn_types_create(structures, count, types);

    for (size_t i = 0; i < count; i++) {
        assert_int_equal(types[i] != NULL, status == CAIRN_OK);
        cairn_type_release(types[i]);
    }
    return status;
}

/* A structure of 256 bytes, in which `field` comes after the lengths n and m. */
static cairn_structure around(cairn_field field)
{
    cairn_field fields[] = {
        {"n", CAIRN_INT32, .offset = 0}, {"m", CAIRN_UINT8, .offset = 4}, field};

    fields[2].name = "v";
    fields[2].offset = 16;
    return (cairn_structure){"t", 256, make_copy(fields, sizeof fields), CM_COUNT(fields)};
}

static const cairn_type *type_with(cairn_field field)
{
    return make_types((cairn_structure[]){around(field)}, 1)[0];
}

#define WITH(...) type_with((cairn_field){.kind = __VA_ARGS__})
#define assert_refused(status, words, ...)                                                         \
    assert_fails(try_set((cairn_structure[]){around((cairn_field){.kind = __VA_ARGS__})}, 1),      \
                 status, words)

/* `wanted` has a > before each indirect dimension, and a * for a pointer. */
static void assert_shape(const char *given, const char *wanted, const char *spelling)
{
    const cairn_type *type = WITH(CAIRN_FLOAT32, .shape = given);
    const cairn_field *field = cairn_type_field(type, "v");
    const cairn_shape *shape = cairn_field_shape(type, field);
    char got[80], *at = got;

    for (const cairn_dimension *d = shape->dimensions; d != shape->dimensions + shape->rank; d++) {
        at += sprintf(at, "%s", d->indirect ? ">" : "");
        at += d->length ? sprintf(at, "%s", d->length->name) : sprintf(at, "%zu", d->count);
        assert_true(!d->length || d->length == cairn_type_field(type, d->length->name));
    }
    sprintf(at, "%s", shape->pointer ? "*" : "");
    assert_string_equal(got, wanted);
    assert_string_equal(field->shape ? field->shape : "", spelling);
    assert_int_equal(make_parsed(type->description)->id, type->id);
    assert_int_equal(make_type("t", 256, type->fields, type->field_count)->id, type->id);
}

static void shapes_read_like_declarators(void **state UNUSED)
{
    assert_shape("[2][3]", "23", "[2][3]");
    assert_shape(" [ n ]\t[m] ", ">nm", "[n][m]");
    assert_shape("[3][n]", ">3n", "[3][n]");
    assert_shape("*[n][03]", ">n3", "[n][3]");
    assert_shape("[n]*[m]", ">n>m", "[n]*[m]");
    assert_shape("[n]*[3]", ">n>3", "[n]*[3]");
    assert_shape("[2]*[n]", "2>n", "[2]*[n]");
    assert_shape("*", "*", "*");
    assert_shape("[2]*", "2*", "[2]*");
    assert_shape("[n]*", ">n*", "[n]*");
    assert_shape("[1][1][1][1][1][1][1][2]", "11111112", "[1][1][1][1][1][1][1][2]");
    assert_shape("[n]", ">n", "");
}

static void a_shape_that_a_count_or_length_can_give_has_their_id(void **state UNUSED)
{
    assert_int_equal(WITH(CAIRN_INT8, .shape = "[4]")->id, WITH(CAIRN_INT8, .count = 4)->id);
    assert_int_equal(WITH(CAIRN_INT8, .shape = "*[n]")->id, WITH(CAIRN_INT8, .length = "n")->id);
    assert_int_equal(WITH(CAIRN_INT8, .shape = "")->id, WITH(CAIRN_INT8)->id);
    assert_int_not_equal(WITH(CAIRN_INT8, .shape = "[2][2]")->id, WITH(CAIRN_INT8, .count = 4)->id);
}

static void bad_shapes_are_refused(void **state UNUSED)
{
    assert_refused(CAIRN_INVALID, "\"*[3]\", but a pointer to an array", CAIRN_INT8,
                   .shape = "*[3]");
    assert_refused(CAIRN_INVALID, "needs a length field", CAIRN_INT8, .shape = "[2]*[3]*[n]");
    assert_refused(CAIRN_INVALID, "which is not like", CAIRN_INT8, .shape = "**");
    assert_refused(CAIRN_INVALID, "which is not like", CAIRN_INT8, .shape = "[3");
    assert_refused(CAIRN_INVALID, "each [] needs", CAIRN_INT8, .shape = "[ ]");
    assert_refused(CAIRN_INVALID, "cannot have 0 elements", CAIRN_INT8, .shape = "[0]");
    assert_refused(CAIRN_INVALID, "cannot have 9999", CAIRN_INT8,
                   .shape = "[99999999999999999999]");
    assert_refused(CAIRN_INVALID, "does not fit", CAIRN_INT8,
                   .shape = "[65536][65536][65536][65536]");
    assert_refused(CAIRN_INVALID, "from 'k', but there is no such", CAIRN_INT8, .shape = "[n][k]");
    assert_refused(CAIRN_INVALID, "'v', which is not a single", CAIRN_INT8, .shape = "[n][v]");
    assert_refused(CAIRN_INVALID, "both a shape and", CAIRN_INT8, .count = 2, .shape = "[2]");
    assert_refused(CAIRN_LIMIT, "more than 8 dimensions", CAIRN_INT8,
                   .shape = "[1][1][1][1][1][1][1][1][1]");
}

#define LINK(name, at, to)                                                                         \
    {                                                                                              \
        name, CAIRN_RECORD, at, .shape = "*", .type_name = (to)                                    \
    }

static void ids_do_not_depend_on_how_a_set_is_given(void **state UNUSED)
{
    cairn_structure leaf = {"leaf", 8, FIELDS({"x", .kind = CAIRN_INT64})};
    cairn_structure a = {"a", 16,
                         FIELDS(LINK("b", 0, "b"), {"l", CAIRN_RECORD, 8, .type_name = "leaf"})};
    cairn_structure b = {"b", 16, FIELDS(LINK("a", 0, "a"), LINK("b", 8, "b"))};
    cairn_structure user = {"user", 8, FIELDS(LINK("a", 0, "a"))};
    cairn_type **first = make_types((cairn_structure[]){a, b, leaf}, 3);
    cairn_type **second = make_types((cairn_structure[]){leaf, user, b, a}, 4);
    cairn_structure given = {"a", 16,
                             FIELDS(LINK("b", 0, "b"), {"l", CAIRN_RECORD, 8, .type = first[2]})};

    assert_int_equal(first[0]->id, second[3]->id);
    assert_int_equal(first[1]->id, second[2]->id);
    assert_int_not_equal(first[0]->id, first[1]->id);
    assert_int_equal(make_types((cairn_structure[]){b, given}, 2)[1]->id, first[0]->id);
    assert_int_equal(make_type("leaf", 8, leaf.fields, 1)->id, first[2]->id);
    assert_int_equal(
        make_type("user", 8, FIELDS({"a", CAIRN_RECORD, .type = first[0], .shape = "*"}))->id,
        second[1]->id);
    assert_int_equal(make_parsed(first[1]->description)->fields[0].type->id, first[0]->id);
}

static void one_type_keeps_its_whole_cycle_alive(void **state UNUSED)
{
    cairn_structure both[] = {{"a", 8, FIELDS(LINK("b", 0, "b"))},
                              {"b", 8, FIELDS(LINK("a", 0, "a"))}};
    cairn_type *types[2];

    assert_ok(cairn_types_create(both, 2, types));
    cairn_type_release(types[0]);
    assert_string_equal(cairn_type_name(types[1]->fields[0].type), "a");
    assert_ptr_equal(types[1]->fields[0].type->fields[0].type, types[1]);
    cairn_type_release(types[1]);
}

static void bad_sets_are_refused(void **state UNUSED)
{
    cairn_structure good = {"good", 8, NULL, 0};

    assert_fails(try_set((cairn_structure[]){good, good}, 2), CAIRN_INVALID,
                 "'good' is described twice");
    assert_fails(try_set((cairn_structure[]){good, {"a", 8, FIELDS(LINK("p", 0, "b"))}}, 2),
                 CAIRN_INVALID, "type 'a': field 'p' names the type 'b', which this call does not");
    assert_refused(CAIRN_INVALID, "would put 't' within itself", CAIRN_RECORD, .type_name = "t");
    assert_refused(CAIRN_INVALID, "both a type and a type name", CAIRN_RECORD,
                   .type = WITH(CAIRN_INT8), .type_name = "t");
}

/* Each structure points to the next, and the last to the one at `back`. */
static cairn_status try_chain(size_t count, size_t back)
{
    cairn_structure *structures = make_memory(count * sizeof *structures);
    cairn_field *fields = make_memory(count * sizeof *fields);
    char(*names)[24] = make_memory(count * sizeof *names);

    for (size_t i = 0; i < count; i++) {
        sprintf(names[i], "s%zu", i);
        fields[i] = (cairn_field)LINK("next", 0, names[i + 1 < count ? i + 1 : back]);
        structures[i] = (cairn_structure){names[i], 8, &fields[i], 1};
    }
    return try_set(structures, count);
}

static void sets_reach_their_limits(void **state UNUSED)
{
    assert_ok(try_chain(FFS_MAX_FAMILY, 0));
    assert_fails(try_chain(FFS_MAX_FAMILY + 1, 0), CAIRN_LIMIT, "257 that lead to each other");
    assert_ok(try_chain(FFS_MAX_DEPTH, FFS_MAX_DEPTH - 1));
    assert_fails(try_chain(FFS_MAX_STRUCTURES, FFS_MAX_STRUCTURES - 1), CAIRN_LIMIT, "32 deep");
    assert_fails(try_chain(FFS_MAX_STRUCTURES + 1, 0), CAIRN_LIMIT, "the limit is 4096");
}

static void enums_are_described_and_checked(void **state UNUSED)
{
    cairn_enumerator values[] = {{"low", -128}, {"high", 127}, {"top", 127}, {"low", 128}};
    const cairn_type *made = make_enum("level", CAIRN_INT8, values, 3);
    const cairn_field *field =
        cairn_type_field(make_parsed(WITH(CAIRN_ENUM, .type = made)->description), "v");
    cairn_type *refused;
    size_t count;

    assert_int_equal(cairn_type_kind(field->type), CAIRN_INT8);
    assert_int_equal(cairn_element_size(field), 1);
    assert_int_equal(cairn_type_enumerators(field->type, &count)[0].value, -128);
    assert_int_equal(count, 3);
    assert_fails(cairn_enum_create("e", CAIRN_INT8, values, 4, &refused), CAIRN_INVALID,
                 "'low' is 128, which does not fit in int8");
    assert_fails(cairn_enum_create("e", CAIRN_UINT8, values, 1, &refused), CAIRN_INVALID, "-128");
    assert_fails(cairn_enum_create("e", CAIRN_INT16, values, 4, &refused), CAIRN_INVALID, "twice");
    assert_fails(cairn_enum_create("e", CAIRN_BOOL, values, 1, &refused), CAIRN_INVALID, "integer");
    assert_refused(CAIRN_INVALID, "is a record, but its type 'level' is not", CAIRN_RECORD,
                   .type = made);
    assert_refused(CAIRN_INVALID, "is an enum, but has no type", CAIRN_ENUM);
    assert_fails(cairn_encode(made, values, NULL, 0, &count), CAIRN_INVALID, "is an enum");
}

static void fallbacks_are_checked_and_part_of_the_id(void **state UNUSED)
{
    const cairn_type *text = WITH(CAIRN_STRING, .fallback = "two\nlines");

    assert_string_equal(make_parsed(text->description)->fields[2].fallback, "two\nlines");
    assert_int_not_equal(WITH(CAIRN_INT8, .fallback = "1")->id, WITH(CAIRN_INT8)->id);
    assert_int_not_equal(WITH(CAIRN_INT8, .fallback = "1")->id,
                         WITH(CAIRN_INT8, .fallback = "2")->id);
    assert_refused(CAIRN_INVALID, "\"128\", which is not a value of int8", CAIRN_INT8,
                   .fallback = "128");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_UINT64, .fallback = "-1");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_UINT64, .fallback = "18446744073709551616");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_INT32, .fallback = "1.5");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_INT32, .fallback = "");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_FLOAT32, .fallback = "1e39");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_FLOAT64, .fallback = "1+2i");
    assert_refused(CAIRN_INVALID, "not a value", CAIRN_BOOL, .fallback = "2");
    assert_refused(CAIRN_INVALID, "not a list", CAIRN_INT8, .count = 2, .fallback = "{1, 2");
    assert_refused(CAIRN_INVALID, "needs 3 elements", CAIRN_INT8, .count = 2,
                   .fallback = "{1,2,3}");
    assert_refused(CAIRN_INVALID, "needs 3 elements", CAIRN_CHAR, .count = 2, .fallback = "ab");
    assert_refused(CAIRN_INVALID, "only a fixed array", CAIRN_INT8, .length = "n",
                   .fallback = "{1}");
    assert_refused(CAIRN_INVALID, "falls back to NULL", CAIRN_INT8, .shape = "*", .fallback = "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shapes_read_like_declarators),
        TEST(a_shape_that_a_count_or_length_can_give_has_their_id),
        TEST(bad_shapes_are_refused),
        TEST(ids_do_not_depend_on_how_a_set_is_given),
        TEST(one_type_keeps_its_whole_cycle_alive),
        TEST(bad_sets_are_refused),
        TEST(sets_reach_their_limits),
        TEST(enums_are_described_and_checked),
        TEST(fallbacks_are_checked_and_part_of_the_id),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
