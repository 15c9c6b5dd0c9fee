#include "test/ffs/support.h"

#include "ffs/attributes.h"

#include <math.h>

static cairn_attributes *new_list(const cairn_attributes *like)
{
    cairn_attributes *list;

    assert_ok(cairn_attributes_create(like, &list));
    return list;
}

static cairn_attribute get(const cairn_attributes *list, const char *name, cairn_kind kind)
{
    cairn_attribute found;

    assert_true(cairn_attributes_find(list, name, &found));
    assert_string_equal(found.name, name);
    assert_int_equal(found.kind, kind);
    return found;
}

static void the_encoding_is_the_documented_one(UNUSED void **state)
{
    static const char expected[] = "\x0a"
                                   "dt\0\0\0\0\0\0\0\xf8\x3f"
                                   "\x04"
                                   "step\0\xd7\x04"
                                   "\x0e"
                                   "unit\0K";
    cairn_attributes *list = new_list(NULL);

    assert_ok(cairn_attributes_set_text(list, "unit", "K"));
    assert_ok(cairn_attributes_set_integer(list, "step", -300));
    assert_ok(cairn_attributes_set_real(list, "dt", 1.5));
    assert_int_equal(list->size, sizeof expected);
    assert_memory_equal(list->bytes, expected, sizeof expected);
    cairn_attributes_free(list);
}

static void extreme_values_are_kept(UNUSED void **state)
{
    cairn_attributes *list = new_list(NULL), view;

    assert_ok(cairn_attributes_set_integer(list, "least", INT64_MIN));
    assert_ok(cairn_attributes_set_integer(list, "most", INT64_MAX));
    assert_ok(cairn_attributes_set_real(list, "nan", NAN));
    assert_ok(cairn_attributes_set_text(list, "température", ""));
    assert_ok(ffs_attributes_decode(ffs_attributes_encoding(list), &view));
    assert_true(get(&view, "least", CAIRN_INT64).integer == INT64_MIN);
    assert_true(get(&view, "most", CAIRN_INT64).integer == INT64_MAX);
    assert_true(isnan(get(&view, "nan", CAIRN_FLOAT64).real));
    assert_string_equal(get(&view, "température", CAIRN_STRING).text, "");
    assert_false(cairn_attributes_find(NULL, "least", NULL));
    assert_false(cairn_attributes_at(NULL, 0, NULL));
    cairn_attributes_free(list);
}

static void a_setter_may_be_given_the_lists_own_texts(UNUSED void **state)
{
    cairn_attributes *list = new_list(NULL);

    assert_ok(cairn_attributes_set_text(list, "m", "a long text"));
    assert_ok(cairn_attributes_set_text(list, "a", get(list, "m", CAIRN_STRING).text));
    assert_ok(cairn_attributes_set_text(list, "a", get(list, "a", CAIRN_STRING).text + 2));
    assert_ok(cairn_attributes_set_integer(list, get(list, "m", CAIRN_STRING).text, 7));
    assert_ok(cairn_attributes_assign(list, list));
    assert_string_equal(get(list, "a", CAIRN_STRING).text, "long text");
    assert_int_equal(get(list, "a long text", CAIRN_INT64).integer, 7);
    assert_true(cairn_attributes_remove(list, get(list, "a", CAIRN_STRING).name));
    assert_string_equal(get(list, "m", CAIRN_STRING).text, "a long text");
    cairn_attributes_free(list);
}

static void limits_are_enforced_and_change_nothing(UNUSED void **state)
{
    char *text = memset(make_memory(CAIRN_MAX_ATTRIBUTE_BYTES), 'x', CAIRN_MAX_ATTRIBUTE_BYTES);
    char *end = text + CAIRN_MAX_ATTRIBUTE_BYTES - 1;
    cairn_attributes *list = new_list(NULL), view;

    *end = 0;
    assert_fails(cairn_attributes_set_integer(list, "", 1), CAIRN_INVALID, "empty");
    assert_fails(cairn_attributes_set_text(list, "a", NULL), CAIRN_INVALID, "NULL");
    assert_fails(cairn_attributes_set_integer(list, end - 256, 1), CAIRN_LIMIT, "255 bytes");
    assert_fails(cairn_attributes_set_text(list, "a", text + 2), CAIRN_LIMIT, "65536 bytes");
    assert_ok(cairn_attributes_set_text(list, "a", text + 3));
    assert_ok(ffs_attributes_decode(ffs_attributes_encoding(list), &view));
    assert_ok(cairn_attributes_set_integer(list, "a", 0));
    for (int length = 1; length <= CAIRN_MAX_ATTRIBUTE_NAME; length++)
        assert_ok(cairn_attributes_set_integer(list, end - length, length));
    assert_fails(cairn_attributes_set_integer(list, "b", 1), CAIRN_LIMIT, "256 attributes");
    assert_ok(cairn_attributes_set_integer(list, "a", 1));
    assert_ok(ffs_attributes_decode(ffs_attributes_encoding(list), &view));
    assert_int_equal(get(&view, end - 255, CAIRN_INT64).integer, 255);
    cairn_attributes_free(list);
}

enum {
    NAMES = 12
};

static const char *const names[NAMES] = {"A", "a", "aa", "ab", "b", "c",
                                         "d", "e", "f",  "g",  "z", "é"};

static void change_at_random(cairn_attributes *list, cairn_attribute model[NAMES])
{
    size_t which = random_below(NAMES);
    int64_t number = *(int64_t *)make_noise(8) / ((int64_t)1 << random_below(63));
    cairn_attribute to = {.name = names[which]};

    switch (random_below(4)) {
    case 0:
        to.kind = CAIRN_INT64;
        assert_ok(cairn_attributes_set_integer(list, to.name, to.integer = number));
        break;
    case 1:
        to.kind = CAIRN_FLOAT64;
        assert_ok(cairn_attributes_set_real(list, to.name, to.real = (double)number / 3));
        break;
    case 2:
        to.kind = CAIRN_STRING;
        to.text = &"the quick brown fox jumps over the lazy dog"[random_below(44)];
        assert_ok(cairn_attributes_set_text(list, to.name, to.text));
        break;
    default:
        assert_int_equal(cairn_attributes_remove(list, to.name), model[which].kind != 0);
    }
    model[which] = to;
}

static void assert_matches(const cairn_attributes *list, const cairn_attribute model[NAMES])
{
    cairn_attribute found;
    size_t index = 0;

    for (size_t i = 0; i < NAMES; i++) {
        assert_int_equal(cairn_attributes_find(list, names[i], NULL), model[i].kind != 0);
        if (!model[i].kind)
            continue;
        assert_true(cairn_attributes_at(list, index++, &found));
        assert_string_equal(found.name, names[i]);
        assert_int_equal(found.kind, model[i].kind);
        assert_true(found.integer == model[i].integer && found.real == model[i].real);
        if (found.kind == CAIRN_STRING)
            assert_string_equal(found.text, model[i].text);
    }
    assert_false(cairn_attributes_at(list, index, &found));
}

/* Whatever the decoder accepts is exactly what the setters would have made. */
static void assert_refused_or_canonical(ffs_span encoding)
{
    cairn_attributes view, *again = new_list(NULL);
    cairn_status status = ffs_attributes_decode(encoding, &view);
    cairn_attribute a;

    for (size_t i = 0; status == CAIRN_OK && cairn_attributes_at(&view, i, &a); i++) {
        assert_ok(a.kind == CAIRN_INT64     ? cairn_attributes_set_integer(again, a.name, a.integer)
                  : a.kind == CAIRN_FLOAT64 ? cairn_attributes_set_real(again, a.name, a.real)
                                            : cairn_attributes_set_text(again, a.name, a.text));
    }
    if (status == CAIRN_OK) {
        assert_int_equal(again->size, encoding.size);
        assert_memory_equal(again->bytes, encoding.data, encoding.size);
    } else {
        assert_fails(status, CAIRN_CORRUPT, "attribute list");
    }
    cairn_attributes_free(again);
}

static void random_changes_match_a_model(void **state)
{
    cairn_attributes *list = new_list(NULL);
    cairn_attribute model[NAMES] = {0};

    for (int round = 0; round < 20000; round++) {
        change_at_random(list, model);

        cairn_attributes *copy = new_list(list);

        assert_matches(copy, model);
        cairn_attributes_free(copy);
        if (list->size) {
            size_t size = round % 2 ? list->size : 1 + random_below(list->size);
            void *damaged = make_copy(list->bytes, size);

            mutate(damaged, size);
            assert_refused_or_canonical((ffs_span){damaged, size});
        }
        free_kept(state);
    }
    cairn_attributes_free(list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_encoding_is_the_documented_one),
        TEST(extreme_values_are_kept),
        TEST(a_setter_may_be_given_the_lists_own_texts),
        TEST(limits_are_enforced_and_change_nothing),
        TEST(random_changes_match_a_model),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
