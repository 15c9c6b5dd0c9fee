#include "test/ffs/values.h"

#include "ffs/type/description.h"

#define HEADING FFS_DESCRIBES_STRUCTURE, FFS_BYTE_ORDER, sizeof(void *)
#define BYTES(...) ((ffs_span){(uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

static cairn_status try_parse(ffs_span description)
{
    cairn_type *type;
    cairn_status status = ffs_type_parse(description, &type);

    if (status == CAIRN_OK)
        assert_true(ffs_same_description(type->description, description));
    else
        assert_null(type);
    cairn_type_release(type);
    return status;
}

static void a_description_has_the_documented_bytes(void **state UNUSED)
{
    const cairn_type *inner = make_type("i", 2, FIELDS({"x", CAIRN_UINT8, 0, .count = 2}));
    const cairn_type *type = make_type("t", 200,
                                       FIELDS({"v", CAIRN_RECORD, 8, .length = "n", .type = inner},
                                              {"n", CAIRN_INT32, .offset = 128}));
    // clang-format off
    ffs_span wanted = BYTES(HEADING, 't', 0, 0xc8, 1,
                            1, 14, HEADING, 'i', 0, 2, 0, 1, 'x', 0, 0, 5, 1, 2,
                            2, 'v', 0, 8, 15, 0, 2, 'n', 0,
                               'n', 0, 0x80, 1, 3, 0);
    // clang-format on

    assert_int_equal(type->description.size, wanted.size);
    assert_memory_equal(type->description.data, wanted.data, wanted.size);
}

static void assert_same_type(const cairn_type *a, const cairn_type *b)
{
    assert_int_equal(a->id, b->id);
    assert_string_equal(a->name, b->name);
    assert_int_equal(a->size, b->size);
    assert_int_equal(a->flat, b->flat);
    assert_int_equal(a->field_count, b->field_count);
    for (size_t i = 0; i < a->field_count; i++) {
        const cairn_field *x = &a->fields[i], *y = &b->fields[i];

        assert_string_equal(x->name, y->name);
        assert_int_equal(x->kind, y->kind);
        assert_int_equal(x->offset, y->offset);
        assert_int_equal(x->count, y->count);
        assert_string_equal(x->length ? x->length : "", y->length ? y->length : "");
        if (x->type)
            assert_same_type(x->type, y->type);
    }
}

static void random_types_survive_their_descriptions(void **state)
{
    for (int round = 0; round < 2000; round++) {
        const cairn_type *type = random_type(3);
        cairn_type *parsed;

        assert_ok(ffs_type_parse(type->description, &parsed));
        assert_same_type(type, parsed);
        cairn_type_release(parsed);
        free_kept(state);
    }
}

static void unknown_machines_and_releases_are_unsupported(void **state UNUSED)
{
    assert_ok(try_parse(BYTES(HEADING, 't', 0, 8, 0, 0)));
    assert_fails(try_parse(BYTES(1, FFS_BYTE_ORDER, 2, 't', 0, 8, 0, 0)), CAIRN_UNSUPPORTED,
                 "type 't' is from a machine with a word size of 2");
    assert_fails(try_parse(BYTES(3, 0, 0)), CAIRN_UNSUPPORTED, "form 3, which needs a newer");
    assert_fails(try_parse(BYTES(HEADING, 't', 0, 8, 0, 1, 'a', 0, 0, 99, 0)), CAIRN_UNSUPPORTED,
                 "field 'a' has the kind 99");
    assert_fails(try_parse(BYTES(HEADING, 't', 0, 8, 0, 1, 'a', 0, 0, 1, 9)), CAIRN_UNSUPPORTED,
                 "field 'a' has the shape 9");
    assert_fails(
        try_parse(BYTES(HEADING, 't', 0, 16, 0, 1, 'a', 0, 0, CAIRN_LONG_DOUBLE, 16, 7, 0)),
        CAIRN_UNSUPPORTED, "'a' is a long double of 7 binary digits");
}

#define EMPTY_TYPE 8, HEADING, 'e', 0, 1, 0, 0
#define assert_malformed(words, ...)                                                               \
    assert_fails(try_parse(BYTES(HEADING, 't', 0, __VA_ARGS__)), CAIRN_CORRUPT, words)

static void malformed_descriptions_are_refused(void **state UNUSED)
{
    assert_fails(try_parse((ffs_span){NULL, 0}), CAIRN_CORRUPT, "it has 0 bytes");
    assert_fails(try_parse((ffs_span){"", FFS_MAX_DESCRIPTION + 1}), CAIRN_CORRUPT, "must have");
    assert_malformed("canonical", 8, 0, 0, 0);
    assert_malformed("canonical", 0x88, 0, 0, 0);
    assert_malformed("canonical", 8, 1, EMPTY_TYPE, 0);
    assert_malformed("out of order", 8, 2, EMPTY_TYPE, EMPTY_TYPE, 0);
    assert_malformed("'a' is missing", 8, 1, EMPTY_TYPE, 1, 'a', 0, 0, CAIRN_RECORD, 1, 0);
    assert_malformed("ends early", 8, 0xff, 0xff, 0xff, 0xff, 0x7f, 0);
    assert_malformed("ends early", 8, 0, 0xff, 0xff, 0xff, 0xff, 0x7f);
    assert_malformed("overlaps", 8, 0, 2, 'a', 0, 0, CAIRN_STRING, 0, 'b', 0, 0, CAIRN_INT8, 0);
}

static void endless_nesting_is_refused(void **state UNUSED)
{
    static const uint8_t level[] = {HEADING, 't', 0, 1, 1};
    size_t step = sizeof level + 3, size = 100000 * step;
    uint8_t *bytes = make_memory(size);

    for (size_t at = 0; at < size; at += step) {
        size_t rest = size - at - step;

        memcpy(bytes + at, level, sizeof level);
        memcpy(bytes + at + sizeof level, (uint8_t[]){rest | 0x80, rest >> 7 | 0x80, rest >> 14},
               3);
    }
    assert_fails(try_parse((ffs_span){bytes, size}), CAIRN_CORRUPT, "more than 32 deep");
}

static void cut_descriptions_are_refused(void **state UNUSED)
{
    for (int round = 0; round < 30; round++) {
        ffs_span whole = random_type(2)->description;

        for (size_t size = 0; size < whole.size; size++)
            assert_fails(try_parse((ffs_span){whole.data, size}), CAIRN_CORRUPT, "malformed");
    }
}

static void mutated_descriptions_are_refused_or_canonical(void **state)
{
    size_t outcomes[CAIRN_UNSUPPORTED + 1] = {0};

    for (int round = 0; round < 500; round++) {
        ffs_span whole = random_type(2)->description;

        for (int attempt = 0; attempt < 60; attempt++) {
            void *bytes = make_copy(whole.data, whole.size);

            mutate(bytes, whole.size);
            outcomes[try_parse((ffs_span){bytes, whole.size})]++;
        }
        free_kept(state);
    }
    assert_true(outcomes[CAIRN_OK] && outcomes[CAIRN_CORRUPT] && outcomes[CAIRN_UNSUPPORTED]);
    assert_int_equal(outcomes[CAIRN_OK] + outcomes[CAIRN_CORRUPT] + outcomes[CAIRN_UNSUPPORTED],
                     500 * 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_description_has_the_documented_bytes),
        TEST(random_types_survive_their_descriptions),
        TEST(unknown_machines_and_releases_are_unsupported),
        TEST(malformed_descriptions_are_refused),
        TEST(endless_nesting_is_refused),
        TEST(cut_descriptions_are_refused),
        TEST(mutated_descriptions_are_refused_or_canonical),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
