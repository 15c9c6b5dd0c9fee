/* Records as lines of JSON, and back. */
#include "stones/ends/json.h"
#include "test/ffs/model.h"
#include "test/ffs/values.h"

#include <cairn/schema.h>
#include <cairn/values.h>

#include <float.h>
#include <math.h>

static cm_arena arena;
static line_bytes out;

static int clean_up(void **state)
{
    cm_arena_free(&arena);
    free(out.at);
    out = (line_bytes){0};
    return free_kept(state);
}

static const cairn_type *type_from(const char *text)
{
    cairn_type *type, *kept;

    assert_ok(cairn_type_parse(text, &type));
    kept = make_parsed(type->description);
    cairn_type_release(type);
    return kept;
}

/* Tests write ' for ". */
static const char *quoted(const char *text)
{
    char *copy = make_copy(text, strlen(text) + 1);

    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}

static const char *line_of(const cairn_type *type, const void *record,
                           const cairn_attributes *attributes)
{
    out.count = 0;
    assert_ok(line_from_record(type, record, attributes, &out));
    assert_int_equal(out.at[out.count - 1], '\n');
    out.at[out.count - 1] = '\0';
    return make_copy(out.at, out.count);
}

static cairn_status try_line(const cairn_type *type, bool lenient, const char *line,
                             const char **again)
{
    line_reader reader = {type, lenient, &arena};
    const cairn_attributes *attributes;
    const void *record;

    CM_TRY(line_to_record(&reader, line, strlen(line), &record, &attributes));
    *again = line_of(type, make_decoded(type, record), attributes);
    return CAIRN_OK;
}

/* `gives` is the line as it is written again, or a part of the error, or NULL for the same line. */
typedef struct row {
    const char *fields, *line, *gives;
} row;

static void check_rows(const row *rows, size_t count, bool lenient)
{
    for (const row *r = rows; r < rows + count; r++) {
        const char *gives = quoted(r->gives ? r->gives : r->line), *again = "";
        char text[400];

        snprintf(text, sizeof text,
                 "enum phase { SOLID, LIQUID = 5 }; struct pair { int a; int b = 2; };"
                 "struct s { %s };",
                 r->fields);

        cairn_status status = try_line(type_from(text), lenient, quoted(r->line), &again);

        if (*gives == '{' ? status != CAIRN_OK || strcmp(again, gives) != 0
                          : status != CAIRN_WRONG_TYPE || !strstr(cairn_last_error(), gives))
            fail_msg("%s gave %s, and not %s", r->line, status ? cairn_last_error() : again, gives);
    }
}

#define CHECK_ROWS(rows) check_rows(rows, CM_COUNT(rows), false)

static void numbers_are_exact_or_refused(void **state UNUSED)
{
    const row rows[] = {
        {"int64_t x, y;", "{'x': -9223372036854775808, 'y': 9223372036854775807}", NULL},
        {"uint64_t x;", "{'x': '18446744073709551615'}", NULL},
        {"uint64_t x;", "{'x': 18446744073709551615}", "{'x': '18446744073709551615'}"},
        {"uint64_t x;", "{'x': 18446744073709551616}",
         "field 'x' is 18446744073709551616, which does not fit in uint64"},
        {"int64_t x;", "{'x': -9223372036854775809}", "does not fit in int64"},
        {"int64_t x;", "{'x': 9007199254740993.0}", "may have been rounded"},
        {"uint8_t x;", "{'x': 300}", "field 'x' is 300, which does not fit in uint8"},
        {"uint8_t x;", "{'x': -1}", "is -1, which does not fit"},
        {"int x;", "{'x': 1.1}", "is 1.1, which does not fit in int32"},
        {"int x, y, z;", "{'x': 2.0, 'y': 1e3, 'z': '-7'}", "{'x': 2, 'y': 1000, 'z': -7}"},
        {"int x;", "{'x': '1,5'}", "is '1,5', and not a number"},
        {"int x;", "{'x': ''}", "not a number"},
        {"int x;", "{'x': true}", "not a number"},
        {"int x;", "{'x': NaN}", "is NaN, which does not fit"},
        {"double x[4];", "{'x': [0.1, -0.0, 5e-324, 1.7976931348623157e+308]}",
         "{'x': [0.1, -0.0, 4.94065645841247e-324, 1.7976931348623157e+308]}"},
        {"double x[3];", "{'x': [NaN, Infinity, '-Infinity']}",
         "{'x': ['NaN', 'Infinity', '-Infinity']}"},
        {"double x, y;", "{'x': 100000000000000000000, 'y': 3}", "{'x': 1e+20, 'y': 3.0}"},
        {"double x;", "{'x': 1e999}", "field 'x' is 1e999, which does not fit in float64"},
        {"float x;", "{'x': 1e39}", "does not fit in float32"},
        {"float x, y;", "{'x': 0.1, 'y': 3.4028235e+38}", NULL},
        {"double complex z, w;", "{'z': [1, -2], 'w': 3}", "{'z': [1.0, -2.0], 'w': [3.0, 0.0]}"},
        {"double complex z;", "{'z': [1, 2, 3]}", "not a number or a pair"},
        {"bool a, b;", "{'a': true, 'b': 0}", "{'a': true, 'b': false}"},
        {"bool a;", "{'a': 2}", "does not fit in bool"},
        {"phase p[3];", "{'p': ['LIQUID', 0, 7]}", "{'p': ['LIQUID', 'SOLID', 7]}"},
        {"phase p;", "{'p': 'liquid'}", "is no name in phase; did you mean 'LIQUID'?"},
    };

    CHECK_ROWS(rows);
}

static void texts_keep_every_byte(void **state UNUSED)
{
    const row rows[] = {
        {"char *a, *b, *c;", "{'a': '', 'b': null, 'c': 'Z\xc3\xbcrich \\'\\\\\\n\\u001B'}", NULL},
        {"char *a;", "{'a': 'C:\\\\xfer'}", NULL},
        {"char *a, *b;", "{'a': '\xc3\xa9\\\\xff', 'b': 'C:\\\\x5cxfer', '$escaped': true}", NULL},
        {"char *a;", "{'a': 'x\\u0000y'}", "not a string with no NUL"},
        {"char *a;", "{'a': 'caf\xe9'}", "not UTF-8"},
        {"char *a;", "{'a': 12}", "is 12, and not a string"},
        {"char *a;", "{'a': NaN}", "is NaN, and not a string"},
        {"char *a; float x;", "{'a': '\\'NaN 1e999', 'x': NaN}",
         "{'a': '\\'NaN 1e999', 'x': 'NaN'}"},
        {"char c, d, t[2][3];", "{'c': 'x', 'd': '', 't': ['abc', 'd']}", NULL},
        {"char t[3];", "{'t': 'abcd'}", "is 'abcd', which does not fit in char[3]"},
        {"int n; char t[n];", "{'t': 'a\\u0000b'}", "{'n': 3, 't': 'a\\\\x00b', '$escaped': true}"},
        {"int n; char t[n];", "{'n': 4, 't': 'ab'}", NULL},
        {"int n; char t[n];", "{'n': 1, 't': 'ab'}", "does not fit in char[1]"},
    };
    const char *bytes = "\xff\\xff";

    CHECK_ROWS(rows);
    assert_string_equal(line_of(type_from("struct s { char *a; };"), &bytes, NULL),
                        quoted("{'a': '\\\\xff\\\\x5cxff', '$escaped': true}"));
}

static void lengths_are_filled_in_or_checked(void **state UNUSED)
{
    const row rows[] = {
        {"int n; int x[n];", "{'x': [1, 2]}", "{'n': 2, 'x': [1, 2]}"},
        {"int n; int x[n];", "{'x': [1, 2], 'n': 3}", "field 'x' has 2 elements, but 'n' is 3"},
        {"int n; int x[n];", "{'x': [], 'n': -1}", "field 'n' is negative"},
        {"int n; int x[n];", "{'x': null}", "{'n': 0, 'x': []}"},
        {"int n; int x[n];", "{'x': 1}", "is 1, and not a list"},
        {"int n; int x[n], y[n];", "{'x': [1], 'y': []}", "'y' has 0 elements, but 'n' is 1"},
        {"int r, c; int x[r][c];", "{'x': [[1, 2], [3]]}", "'x[1]' has 1 element, but 'c' is 2"},
        {"int r, c; int x[r][c];", "{'x': []}", "{'r': 0, 'c': 0, 'x': []}"},
        {"int r, c; int x[r][c];", "{'r': 2, 'c': 0, 'x': [[], []]}", NULL},
        {"int x[3];", "{'x': [1, 2]}", "has 2 elements, and takes 3"},
        {"int x[2];", "{'x': {'elements': 2, 'values': [1, 2]}}", "{'x': [1, 2]}"},
        {"int n; pair p[n];", "{'p': [{'a': 1}, {'a': 'x'}]}", "field 'p[1].a' is 'x'"},
        {"long n; char t[n];", "{'n': 1000000000000, 't': ''}", "over the limit of 1024 MiB"},
    };

    CHECK_ROWS(rows);
}

static void a_misspelt_key_is_never_a_zero(void **state UNUSED)
{
    const row strict[] = {
        {"int x, y;", "{'x': 1}", "field 'y' is missing, and has no default"},
        {"int x;", "{'x': null}", "is null, and not a number"},
        {"int x = 4; char *t = \"K\"; int v[3] = {1, 2};", "{'x': null}",
         "{'x': 4, 't': 'K', 'v': [1, 2, 0]}"},
        {"int n = 2; int v[n] = 7; single pair *p;", "{}", "{'n': 2, 'v': [7, 7], 'p': null}"},
        {"int n; int v[n];", "{}", "field 'v' is missing"},
        {"pair p;", "{}", "field 'p.a' is missing"},
        {"pair p;", "{'p': 3}", "is 3, and not an object"},
        {"int value = 0;", "{'valeu': 1}", "has the key 'valeu', which is no field of s; did you"},
        {"pair p;", "{'p': {'a': 1, 'extra': 2}}", "field 'p' has the key 'extra'"},
        {"int x;", "{'x': 1, 'x': 2}", "duplicate"},
        {"int x;", "{'x': 1} {'x': 2}", "not JSON at column 10"},
        {"int x;", "{'x': 1}\r{'x': 2}", "not in CR alone"},
        {"int x;", "{'x': NaN, }", "no comma before a closing bracket"},
        {"int x;", "// x", "no comments"},
        {"int x;", "{'x': 1", "one object on one line"},
        {"int x;", "[{'x': 1}]", "not one JSON object"},
    };
    const row lenient[] = {
        {"int x;", "{'x': 1, 'X': 2, 'other': [NaN]}", "{'x': 1}"},
        {"int value = 0;", "{'Value': 1}", "did you mean 'value'?"},
    };

    CHECK_ROWS(strict);
    check_rows(lenient, CM_COUNT(lenient), true);
}

static void attributes_keep_their_kinds(void **state UNUSED)
{
    const row rows[] = {
        {"int x;",
         "{'x': 1, '$attributes': {'a': 1, 'b': 1.0, 'c': 'NaN', 'd': {'$number': 'NaN'}}}", NULL},
        {"int x;", "{'x': 1, '$attributes': {}}", "{'x': 1}"},
        {"int x;", "{'x': 1, '$attributes': {'a': []}}", "field '$attributes' is []"},
    };

    CHECK_ROWS(rows);
}

static void what_json_cannot_hold_is_refused(void **state UNUSED)
{
    const cairn_type *list = type_from("struct link { link *next; };");
    const void *links[LINE_MOST_DEPTH + 1] = {0};
    const char *again;

    for (int i = 0; i < LINE_MOST_DEPTH; i++)
        links[i] = &links[i + 1];
    assert_ok(try_line(list, false, line_of(list, &links[1], NULL), &again));
    out.count = 0;
    assert_fails(line_from_record(list, links, NULL, &out), CAIRN_WRONG_TYPE, "1000 levels");
    links[1] = links;
    assert_fails(line_from_record(list, links, NULL, &out), CAIRN_WRONG_TYPE, "has a cycle");
    assert_int_equal(out.count, 0);
}

/* What the C library finds, starting from `least` digits. */
static double shortest_by_trial(double number, int least, char text[40])
{
    for (int digits = least;; digits++) {
        snprintf(text, 40, "%.*g", digits, number);
        if (least == FLT_DIG ? strtof(text, NULL) == number : strtod(text, NULL) == number)
            return strtod(text, NULL);
    }
}

static void reals_have_the_fewest_digits_that_read_back(void **state UNUSED)
{
    for (int i = 0; i < 30000; i++) {
        double digits = (double)random_below((size_t)1 << (1 + i % 53));
        double wide = i % 3 == 0   ? digits / pow(10, (double)random_below(20))
                      : i % 3 == 1 ? ldexp(digits, (int)random_below(80) - 70)
                                   : nextafter(pow(i % 2 ? 10 : 2, (double)random_below(70) - 15),
                                               (double[]){0, INFINITY}[random_below(2)]);
        float narrow = (float)fmin(wide, FLT_MAX);
        char got[CAIRN_NUMBER_JSON], wanted[48];

        shortest_by_trial(wide, DBL_DIG, wanted);
        stpcpy(wanted + strlen(wanted), strpbrk(wanted, ".e") ? "" : ".0");
        assert_int_equal(cairn_number_json(CAIRN_FLOAT64, &wide, got), strlen(wanted));
        assert_string_equal(got, wanted);
        cairn_number_json(CAIRN_FLOAT32, &narrow, got);
        assert_true(strtod(got, NULL) == shortest_by_trial(narrow, FLT_DIG, wanted));
    }
}

static bool is_absent(const cairn_value *v)
{
    return !v->address || (v->kind == CAIRN_STRING && !*(char *const *)v->address);
}

static void assert_same_number(const cairn_value *a, const cairn_value *b)
{
    size_t size = a->type ? a->type->size : a->kind == CAIRN_BOOL ? 1 : cairn_kind_size(a->kind);
    long double x[2] = {0}, y[2] = {0};
    double parts[2][2];

    if (a->kind < CAIRN_FLOAT32 || a->kind > CAIRN_COMPLEX128) {
        assert_memory_equal(a->address, b->address, size);
    } else if (a->kind == CAIRN_LONG_DOUBLE) {
        memcpy(x, a->address, size);
        memcpy(y, b->address, size);
    } else {
        assert_ok(cairn_value_complex(a, NULL, parts[0]));
        assert_ok(cairn_value_complex(b, NULL, parts[1]));
        x[0] = parts[0][0], x[1] = parts[0][1], y[0] = parts[1][0], y[1] = parts[1][1];
    }
    for (int i = 0; i < 2; i++)
        assert_true(isnan(x[i]) ? isnan(y[i]) : x[i] == y[i] && !signbit(x[i]) == !signbit(y[i]));
}

/* Through the public cursor, which shares no logic with the lines'. */
static void assert_alike(const cairn_value *a, const cairn_value *b)
{
    const char *texts[2];
    size_t sizes[2];
    cairn_value x, y;

    if (a->rank > (a->kind == CAIRN_CHAR && !a->pointer)) {
        assert_int_equal(cairn_value_extent(a, 0), cairn_value_extent(b, 0));
        for (size_t i = 0; cairn_value_element(a, i, &x) == CAIRN_OK; i++) {
            assert_ok(cairn_value_element(b, i, &y));
            assert_alike(&x, &y);
        }
    } else if (a->rank == 0 && (is_absent(a) || is_absent(b))) {
        assert_true(is_absent(a) && is_absent(b));
    } else if (a->kind == CAIRN_STRING || a->kind == CAIRN_CHAR) {
        assert_ok(cairn_value_text(a, NULL, &texts[0], &sizes[0]));
        assert_ok(cairn_value_text(b, NULL, &texts[1], &sizes[1]));
        assert_int_equal(sizes[0], sizes[1]);
        assert_memory_equal(texts[0], texts[1], sizes[0]);
    } else if (a->kind == CAIRN_RECORD) {
        for (size_t i = 0; cairn_value_field(a, i, &x) == CAIRN_OK; i++) {
            assert_ok(cairn_value_field(b, i, &y));
            assert_alike(&x, &y);
        }
    } else {
        assert_same_number(a, b);
    }
}

/* Returns false if the record has a cycle. */
static bool survives(const cairn_type *type, const void *record)
{
    line_reader reader = {type, false, &arena};
    const cairn_attributes *attributes;
    const void *again;

    if (line_from_record(type, record, NULL, &out) != CAIRN_OK) {
        assert_non_null(strstr(cairn_last_error(), "has a cycle"));
        return false;
    }
    assert_ptr_equal(memchr(out.at, '\n', out.count), out.at + out.count - 1);
    assert_ok(line_to_record(&reader, out.at, out.count, &again, &attributes));

    cairn_value sent = cairn_value_of(type, record), got = cairn_value_of(type, again);

    assert_alike(&sent, &got);
    return true;
}

static void random_records_survive(void **state)
{
    int graphs = 0;

    for (int round = 0; round < 400; round++, clean_up(state)) {
        const cairn_type *type = random_type(2);

        assert_true(survives(type, make_decoded(type, random_record(type))));
    }
    for (int round = 0; round < 400; round++, clean_up(state)) {
        const model *m = random_model();
        const layout *l = random_layout(m, this_machine(), true, NULL);
        const cairn_type *type = type_of(l);

        graphs += survives(type, make_decoded(type, record_of(l, random_value(m)))) && type->graph;
    }
    assert_true(graphs > 50);
}

#define CASE(function) cmocka_unit_test_teardown(function, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(numbers_are_exact_or_refused),
        CASE(texts_keep_every_byte),
        CASE(lengths_are_filled_in_or_checked),
        CASE(a_misspelt_key_is_never_a_zero),
        CASE(attributes_keep_their_kinds),
        CASE(what_json_cannot_hold_is_refused),
        CASE(reals_have_the_fewest_digits_that_read_back),
        CASE(random_records_survive),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
