/* What fits, what does not, and what the receiver is told. */
#include "ffs/convert.h"
#include "ffs/type/description.h"
#include "test/ffs/support.h"

#include <float.h>
#include <math.h>

/* Most tests change the one field `v`. A receiver may call the lengths by other names. */
typedef struct box {
    int32_t n, m;
    int64_t unused;
    union {
        char bytes[64];
        void *pointer;
        const char *text;
        int32_t ints[16], *some, **rows, *pair[2];
        int64_t longs[8], *many, **long_rows;
        double reals[8];
        long double wide;
    } v;
} box;

static const cairn_type *box_type(const char *first, const char *second, cairn_field field)
{
    field.name = "v";
    field.offset = offsetof(box, v);
    return make_type("box", sizeof(box),
                     (cairn_field[]){{first, CAIRN_INT32, .offset = 0},
                                     {second, CAIRN_INT32, .offset = 4},
                                     field},
                     field.kind ? 3 : 2);
}

#define V(...) box_type("n", "m", (cairn_field){.kind = __VA_ARGS__})
#define RENAMED(...) box_type("count", "width", (cairn_field){.kind = __VA_ARGS__})
#define NO_V V(0)
#define BOX(...) (&(box){__VA_ARGS__, .unused = 0})

static cairn_status try_convert(const cairn_type *from, const cairn_type *to, const void *record)
{
    const void *converted = record;
    cairn_status status = cairn_convert(make_converter(from, to), record, &converted);

    assert_int_equal(converted != NULL, status == CAIRN_OK);
    return status;
}

static const box *convert(const cairn_type *from, const cairn_type *to, const void *record)
{
    const void *converted;

    assert_ok(cairn_convert(make_converter(from, to), record, &converted));
    return converted;
}

#define assert_misfit(words, from, to, ...)                                                        \
    assert_fails(try_convert(from, to, BOX(__VA_ARGS__)), CAIRN_WRONG_TYPE, words)
#define assert_senseless(words, from, to)                                                          \
    assert_fails(cairn_converter_create(from, to, &(cairn_converter *){0}), CAIRN_WRONG_TYPE, words)
#define assert_holds(got, type, ...)                                                               \
    assert_memory_equal(got, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

/* Casts as C does, and gives the result. False if C leaves that undefined. */
static bool cast(cairn_kind kind, long double x, void *at, long double *result)
{
#define CAST(name, type, least, most)                                                              \
    if (kind == (name) && ((x >= (least) && x <= (most)) || (isnan(x) && kind >= CAIRN_FLOAT32)))  \
        return *result = *(type *)at = (type)x, true;
    EACH_KIND(CAST)
    return false;
}

static void check_number(cairn_converter *converter, cairn_kind from, cairn_kind to, long double x)
{
    size_t count = 200, at = random_below(count), size = cairn_kind_size(to);
    char *sent = make_memory(count * sizeof(double));
    const void *got;
    long double y;
    double wanted;

    if (!cast(from, x, sent + at * cairn_kind_size(from), &x))
        return;

    bool rounds = from >= CAIRN_FLOAT32 && to >= CAIRN_FLOAT32;
    bool fits = cast(to, x, &wanted, &y) && (rounds ? !isinf(y) || isinf(x) : y == x);
    cairn_status status = cairn_convert(converter, BOX(200, .v.pointer = sent), &got);
    char path[32];

    sprintf(path, "field 'v[%zu]' is ", at);
    assert_fails(status, fits ? CAIRN_OK : CAIRN_WRONG_TYPE, fits ? NULL : path);
    if (fits)
        assert_memory_equal((char *)((const box *)got)->v.pointer + at * size, &wanted, size);
}

static void every_pair_of_kinds_is_exact_at_its_edges(void **state)
{
    static const int powers[] = {0, 7, 8, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64, 127, 128};
    static const long double odd[] = {
        0.1L, 1e-60L, FLT_MAX, 0x1.ffffffp127L, 0x1.fffffefffffffp127L, DBL_MAX, INFINITY, NAN};

    if (LDBL_MANT_DIG < 64)
        skip();
    for (int pair = 0; pair < 100; pair++, free_kept(state)) {
        cairn_kind from = CAIRN_INT8 + pair / 10, to = CAIRN_INT8 + pair % 10;
        cairn_converter *converter = make_converter(V(from, .length = "n"), V(to, .length = "n"));

        for (int sign = -1; sign <= 1; sign += 2) {
            for (size_t i = 0; i < CM_COUNT(odd); i++)
                check_number(converter, from, to, sign * odd[i]);
            for (size_t i = 0; i < CM_COUNT(powers); i++) {
                for (int halves = -2; halves <= 2; halves++)
                    check_number(converter, from, to, sign * ldexpl(1, powers[i]) + halves / 2.0L);
            }
        }
    }
}

static void a_misfit_names_its_field_and_value(void **state UNUSED)
{
    const cairn_type *inner = make_type("in", 16, FIELDS({"x", CAIRN_INT32, .shape = "[2][2]"}));
    const cairn_type *small = make_type("in", 4, FIELDS({"x", CAIRN_UINT8, .shape = "[2][2]"}));

    assert_misfit(
        "type 'box' cannot be converted: field 'v[1].x[1][0]' is -3, which does not fit in uint8",
        V(CAIRN_RECORD, .count = 2, .type = inner), V(CAIRN_RECORD, .count = 2, .type = small),
        .v.ints = {[6] = -3});
    assert_misfit("'v' is 2.5, which does not fit in int64", V(CAIRN_FLOAT64), V(CAIRN_INT64),
                  .v.reals = {2.5});
    assert_misfit("is 16777217, which cannot be held exactly in float32", V(CAIRN_INT32),
                  V(CAIRN_FLOAT32), .v.ints = {16777217});
    assert_misfit("is 2, which does not fit in bool", V(CAIRN_INT32), V(CAIRN_BOOL), .v.ints = {2});
    assert_misfit("is 1-2i, which does not fit in float64", V(CAIRN_COMPLEX128), V(CAIRN_FLOAT64),
                  .v.reals = {1, -2});
    assert_misfit("does not fit in complex64", V(CAIRN_COMPLEX128), V(CAIRN_COMPLEX64),
                  .v.reals = {1, 1e300});
    assert_misfit("'v[1][0]' is 300", V(CAIRN_INT32, .shape = "[n]*[m]"),
                  V(CAIRN_INT8, .shape = "[n][m]"), 2, 1,
                  .v.rows = (int32_t *[]){(int32_t[]){1}, (int32_t[]){300}});
}

static void other_kinds_of_number_convert(void **state UNUSED)
{
    assert_holds(&convert(V(CAIRN_COMPLEX128), V(CAIRN_INT32), BOX(.v.reals = {-4, 0}))->v, int32_t,
                 -4);
    assert_holds(&convert(V(CAIRN_INT32), V(CAIRN_COMPLEX128), BOX(.v.ints = {3}))->v, double, 3,
                 0);
    assert_holds(&convert(V(CAIRN_FLOAT64), V(CAIRN_BOOL), BOX(.v.reals = {1}))->v, bool, true);
    assert_holds(&convert(V(CAIRN_BOOL), V(CAIRN_FLOAT64), BOX(.v.bytes = {1}))->v, double, 1);
    assert_holds(&convert(V(CAIRN_LONG_DOUBLE), V(CAIRN_FLOAT64), BOX(.v.wide = 0.1L))->v, double,
                 0.1);
    assert_holds(&convert(V(CAIRN_UINT8), V(CAIRN_CHAR), BOX(.v.bytes = "\xe9"))->v, uint8_t, 0xe9);
}

#define ENUM(stored, ...)                                                                          \
    V(CAIRN_ENUM, .type = make_enum("phase", stored, (cairn_enumerator[]){__VA_ARGS__},            \
                                    CM_COUNT(((cairn_enumerator[]){__VA_ARGS__}))))

static void enums_convert_by_name(void **state UNUSED)
{
    const cairn_type *old = ENUM(CAIRN_INT32, {"ice", 1}, {"water", 2}, {"fog", 4}, {"liquid", 2});
    const cairn_type *moved = ENUM(CAIRN_INT64, {"water", -9}, {"ice", 2});
    const cairn_type *grown = ENUM(CAIRN_INT64, {"ice", 1}, {"water", 2}, {"plasma", 8});

    assert_int_equal(convert(old, moved, BOX(.v.ints = {2}))->v.longs[0], -9);
    assert_int_equal(convert(old, moved, BOX(.v.ints = {0}))->v.longs[0], 0);
    assert_misfit("'v' is fog, which is no value of phase", old, moved, .v.ints = {4});
    assert_misfit("is 3, which has no name", old, moved, .v.ints = {3});
    assert_int_equal(convert(old, grown, BOX(.v.ints = {3}))->v.longs[0], 3);
    assert_misfit("is 8, which has no name", old, grown, .v.ints = {8});
    assert_int_equal(convert(moved, V(CAIRN_INT32), BOX(.v.longs = {-9}))->v.ints[0], -9);
    assert_int_equal(convert(V(CAIRN_FLOAT64), moved, BOX(.v.reals = {-9}))->v.longs[0], -9);
    assert_misfit("is 7, which is no value of phase", V(CAIRN_INT32), moved, .v.ints = {7});
    assert_misfit("is 18446744073709551607", V(CAIRN_UINT64), moved, .v.longs = {-9});
    assert_senseless("no enumerator in common", old, ENUM(CAIRN_INT32, {"red", 1}));
}

static void strings_and_chars_convert_as_text(void **state UNUSED)
{
    const cairn_type *string = V(CAIRN_STRING), *four = V(CAIRN_CHAR, .count = 4),
                     *counted = RENAMED(CAIRN_CHAR, .length = "count");
    const box *got = convert(string, counted, BOX(.v.text = "hello"));

    assert_int_equal(got->n, 5);
    assert_memory_equal(got->v.text, "hello", 5);
    assert_string_equal(convert(counted, string, BOX(3, .v.text = "hello"))->v.text, "hel");
    assert_string_equal(convert(counted, string, BOX(0))->v.text, "");
    assert_string_equal(convert(four, string, BOX(.v.bytes = "fullest"))->v.text, "full");
    assert_memory_equal(&convert(string, four, BOX(.v.text = "a"))->v, "a\0\0", 4);
    assert_memory_equal(&convert(string, four, BOX(.v.text = NULL))->v, "\0\0\0", 4);
    assert_memory_equal(&convert(V(CAIRN_CHAR, .count = 9), four, BOX(.v.bytes = "ab\0junk"))->v,
                        "ab\0", 4);
    assert_memory_equal(convert(V(CAIRN_STRING, .length = "n"), V(CAIRN_CHAR, .shape = "[n][3]"),
                                BOX(2, .v.pointer = (char *[]){"a", "bc"}))
                            ->v.text,
                        "a\0\0bc", 6);
    assert_misfit("'v' is \"four\", whose 4 characters and NUL do not fit in 4", string, four,
                  .v.text = "four");
    assert_misfit("'v' is \"abcde\",", V(CAIRN_CHAR, .count = 5), four, .v.bytes = "abcdefg");
    assert_misfit("has 2 characters, but its length 'n' is 9", string, V(CAIRN_CHAR, .length = "n"),
                  9, .v.text = "ab");
}

static void fixed_and_dynamic_arrays_convert(void **state UNUSED)
{
    const cairn_type *three = V(CAIRN_INT32, .count = 3), *some = V(CAIRN_INT32, .length = "n");
    const box *got =
        convert(V(CAIRN_INT32, .shape = "[2][3]"), RENAMED(CAIRN_INT64, .shape = "[count]*[width]"),
                BOX(.v.ints = {1, 2, 3, 4, 5, 6}));

    assert_holds(got, int32_t, 2, 3);
    assert_holds(got->v.long_rows[1], int64_t, 4, 5, 6);
    assert_holds(&convert(some, three, BOX(2, .v.some = (int32_t[]){7, 8, 9}))->v, int32_t, 7, 8,
                 0);
    assert_holds(&convert(V(CAIRN_INT32, .shape = "[2][1]"), V(CAIRN_INT64, .shape = "[2][2]"),
                          BOX(.v.ints = {7, 8}))
                      ->v,
                 int64_t, 7, 0, 8, 0);
    assert_holds(&convert(V(CAIRN_INT32, .count = 4), V(CAIRN_INT32, .shape = "[2][2]"),
                          BOX(.v.ints = {1, 2, 3, 4}))
                      ->v,
                 int32_t, 1, 2, 3, 4);
    assert_holds(convert(three, some, BOX(2, .v.ints = {7, 8}))->v.some, int32_t, 7, 8);
    assert_holds(convert(V(CAIRN_INT32, .shape = "[n][m]"), V(CAIRN_INT32, .shape = "[2]*[m]"),
                         BOX(1, 2, .v.some = (int32_t[]){7, 8}))
                     ->v.pair[1],
                 int32_t, 0, 0);
    assert_misfit("'v' has 4 elements, which do not fit in 3", some, three, 4,
                  .v.some = (int32_t[4]){0});
    assert_misfit("has 3 elements, but its length 'n' is 2", three, some, 2, .v.ints = {7, 8, 9});
    assert_misfit("has 3 elements, but its length 'n' is 4", three, some, 4);
    assert_misfit("has 1 elements, but its length 'm' is 2", some, V(CAIRN_INT32, .length = "m"), 1,
                  2, .v.some = (int32_t[]){7});
    assert_misfit(
        "'k' would be 200, the length of 'v', which does not fit in int8", some,
        make_type("t", 16, FIELDS({"k", .kind = CAIRN_INT8}, {"v", CAIRN_INT32, 8, .length = "k"})),
        200, .v.some = make_memory(800));
    assert_fails(try_convert(some, three, BOX(-1)), CAIRN_INVALID, "negative");
    assert_fails(try_convert(some, three, BOX(1)), CAIRN_INVALID,
                 "'v' is NULL, but its length is 1");
}

static void unchanged_arrays_and_strings_are_shared(void **state UNUSED)
{
    box sent = {2, .v.some = (int32_t[]){1, 2}};
    const box *got =
        convert(V(CAIRN_INT32, .length = "n"), RENAMED(CAIRN_INT32, .length = "count"), &sent);

    assert_int_equal(got->n, 2);
    assert_ptr_equal(got->v.some, sent.v.some);
    assert_ptr_equal(convert(V(CAIRN_STRING), RENAMED(CAIRN_STRING), &sent)->v.some, sent.v.some);
    assert_ptr_equal(convert(V(CAIRN_STRING), V(CAIRN_STRING), &sent), &sent);
}

static void added_fields_take_their_fallbacks(void **state UNUSED)
{
    const cairn_type *level = make_enum("level", CAIRN_INT32, (cairn_enumerator[]){{"low", -2}}, 1);
    const cairn_type *inner =
        make_type("in", 8, FIELDS({"y", CAIRN_INT32, 4, .fallback = " -0x10 "}));
    const box *sent = BOX(2, 1, .v.ints = {5, 5, 5, 5});

    assert_holds(&convert(NO_V, V(CAIRN_FLOAT64, .count = 2, .fallback = "0.1"), sent)->v, double,
                 0.1, 0.1);
    assert_holds(&convert(NO_V, V(CAIRN_INT32, .count = 3, .fallback = "{1, 2}"), sent)->v, int32_t,
                 1, 2, 0);
    assert_holds(&convert(NO_V, V(CAIRN_COMPLEX64, .count = 2, .fallback = "{1-2i, 3i}"), sent)->v,
                 float, 1, -2, 0, 3);
    assert_holds(&convert(NO_V, V(CAIRN_INT64, .fallback = "-9223372036854775808"), sent)->v,
                 int64_t, INT64_MIN);
    assert_holds(&convert(NO_V, V(CAIRN_BOOL, .fallback = "true"), sent)->v, bool, true);
    assert_holds(&convert(NO_V, V(CAIRN_ENUM, .type = level, .fallback = "low"), sent)->v, int32_t,
                 -2);
    assert_holds(&convert(NO_V, V(CAIRN_CHAR, .count = 4, .fallback = "K"), sent)->v, char, 'K', 0,
                 0, 0);
    assert_holds(convert(NO_V, V(CAIRN_RECORD, .length = "n", .type = inner), sent)->v.some,
                 int32_t, 0, -16, 0, -16);
    assert_string_equal(convert(NO_V, V(CAIRN_STRING, .fallback = "none"), sent)->v.text, "none");
    assert_null(convert(NO_V, V(CAIRN_STRING), sent)->v.text);
}

static void a_length_alone_cannot_take_much_memory(void **state UNUSED)
{
    enum {
        MANY = 9 << 20
    };
    const cairn_type *added = V(CAIRN_INT64, .length = "n", .fallback = "3");
    const cairn_type *beside = make_type(
        "t", sizeof(box),
        FIELDS({"n", .kind = CAIRN_INT32}, {"w", CAIRN_INT8, offsetof(box, v), .length = "n"}));
    const cairn_type *endless =
        make_type("t", 16,
                  FIELDS({"m", .kind = CAIRN_INT32}, {"k", CAIRN_INT32, 4, .fallback = "1000"},
                         {"kids", CAIRN_RECORD, 8, .length = "k", .type_name = "t"}));

    assert_fails(try_convert(NO_V, added, BOX(MANY)), CAIRN_LIMIT,
                 "9437184 elements that were not sent");
    assert_int_equal(
        convert(beside, added, BOX(MANY, .v.pointer = make_memory(MANY)))->v.many[MANY - 1], 3);
    assert_fails(try_convert(V(CAIRN_INT8, .shape = "[n][m]"), V(CAIRN_INT8, .shape = "[n]*[m]"),
                             BOX(INT32_MAX)),
                 CAIRN_LIMIT, "not sent");
    assert_fails(try_convert(NO_V, endless, BOX(0)), CAIRN_LIMIT, "not sent");
    assert_misfit("'v' would have a negative length", NO_V, added, -1);
}

static void padding_is_zero_whatever_the_sender_had(void **state UNUSED)
{
    const cairn_type *inner = make_type(
        "in", 32, FIELDS({"a", .kind = CAIRN_INT8}, {"b", CAIRN_LONG_DOUBLE, .offset = 16}));
    box *sent = memset(make_memory(sizeof *sent), 0xee, sizeof *sent), wanted;
    size_t used = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double);

    memset(&wanted, 0, sizeof wanted);
    memset(wanted.v.bytes + 16, 0xee, used);
    wanted.v.bytes[0] = sent->v.bytes[0];
    assert_memory_equal(
        convert(V(CAIRN_RECORD, .type = inner), RENAMED(CAIRN_RECORD, .type = inner), sent),
        &wanted, sizeof wanted);
}

static void senseless_pairs_are_refused(void **state UNUSED)
{
    const cairn_type *a = make_type("a", 4, FIELDS({"x", .kind = CAIRN_INT32})),
                     *b = make_type("b", 4, FIELDS({"y", .kind = CAIRN_INT32}));

    assert_senseless("type 'a' cannot be converted to 'b': the two have no field in common; 'a' "
                     "has 'x', and 'b' has 'y'",
                     a, b);
    assert_senseless("in field 'v', of type 'b', the two have no", V(CAIRN_RECORD, .type = a),
                     V(CAIRN_RECORD, .type = b));
    assert_senseless("field 'v' holds string, which cannot become int64", V(CAIRN_STRING),
                     V(CAIRN_INT64));
    assert_senseless("holds int32, which cannot become a", V(CAIRN_INT32),
                     V(CAIRN_RECORD, .type = a));
    assert_senseless("holds char, which cannot become float32", V(CAIRN_CHAR), V(CAIRN_FLOAT32));
    assert_senseless("has 0 dimensions, which cannot become 1", V(CAIRN_INT8),
                     V(CAIRN_INT8, .count = 1));
    assert_senseless("has 3 elements, which never fit in 2", V(CAIRN_INT8, .count = 3),
                     V(CAIRN_INT8, .count = 2));
    assert_senseless("is a pointer", V(CAIRN_INT8, .shape = "*"), V(CAIRN_INT8));
    assert_senseless("cannot share the one length 'n'", V(CAIRN_STRING, .count = 2),
                     V(CAIRN_CHAR, .shape = "[2][n]"));
}

/* Other machines */

#define DESCRIBED(...)                                                                             \
    make_parsed((ffs_span){(uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

static cairn_status try_quadruple(cairn_kind kind, uint64_t high, uint64_t low, const box **got)
{
    const cairn_type *from = DESCRIBED(1, FFS_OTHER_ORDER, 8, 't', 0, 16, 0, 1, 'v', 0, 0,
                                       CAIRN_LONG_DOUBLE, 16, 113, 0);
    uint64_t *halves = make_memory(16);

    halves[FFS_OTHER_ORDER != FFS_BIG_ENDIAN] = __builtin_bswap64(high);
    halves[FFS_OTHER_ORDER == FFS_BIG_ENDIAN] = __builtin_bswap64(low);
    return cairn_convert_encoded(make_converter(from, V(kind)), halves, 16, (const void **)got);
}

static void a_longer_long_double_is_rounded_but_never_truncated(void **state UNUSED)
{
    const box *got;

    assert_ok(try_quadruple(CAIRN_FLOAT64, 0xc000800000000000, 1, &got));
    assert_holds(&got->v, double, -3);
    assert_ok(try_quadruple(CAIRN_INT32, 0xc000800000000000, 0, &got));
    assert_int_equal(got->v.ints[0], -3);
    assert_ok(try_quadruple(CAIRN_FLOAT64, 0x7fff000000000000, 1, &got));
    assert_true(isnan(got->v.reals[0]));
    assert_ok(try_quadruple(CAIRN_FLOAT64, 0xffff000000000000, 0, &got));
    assert_holds(&got->v, double, -INFINITY);
    assert_fails(try_quadruple(CAIRN_INT32, 0xc000800000000000, 1, &got), CAIRN_WRONG_TYPE,
                 "int32");
    assert_fails(try_quadruple(CAIRN_FLOAT64, 0x7ffeffffffffffff, UINT64_MAX, &got),
                 CAIRN_WRONG_TYPE, "float64");
}

/* Large enough to be written past the cache. */
static void foreign_detached_arrays_are_read_but_not_written(void **state UNUSED)
{
    enum {
        COUNT = (2 << 20) + 3
    };
    const cairn_type *from = DESCRIBED(1, FFS_OTHER_ORDER, 4, 't', 0, 8, 0, 2, 'n', 0, 0,
                                       CAIRN_INT32, 0, 'v', 0, 4, CAIRN_INT32, 2, 'n', 0);
    uint32_t record[] = {__builtin_bswap32(COUNT), __builtin_bswap32(1)},
             *array = make_memory(COUNT * sizeof *array);
    ffs_span detached = {array, COUNT * sizeof *array};
    cairn_converter *converter = make_converter(from, V(CAIRN_INT64, .length = "n"));
    const box *got;
    size_t wrong = 0, size;

    for (uint32_t i = 0; i < COUNT; i++)
        array[i] = __builtin_bswap32(-i);
    assert_ok(ffs_convert_decoding(converter, make_copy(record, 8), 8, &detached, 1,
                                   (const void **)&got));
    for (uint32_t i = 0; i < COUNT; i++)
        wrong += got->v.many[i] != -(int64_t)i || array[i] != __builtin_bswap32(-i);
    assert_int_equal(wrong, 0);
    assert_fails(cairn_encode(from, record, NULL, 0, &size), CAIRN_UNSUPPORTED,
                 "another kind of machine");
    assert_fails(cairn_decode(from, make_copy(record, 8), 8), CAIRN_UNSUPPORTED, "another kind");
    assert_fails(cairn_convert(converter, record, (const void **)&got), CAIRN_UNSUPPORTED,
                 "another kind");
    assert_fails(cairn_converter_create(NO_V, from, &converter), CAIRN_UNSUPPORTED, "another kind");
    assert_int_equal(ffs_type_native(from)->id,
                     make_type("t", 2 * sizeof(void *),
                               FIELDS({"n", .kind = CAIRN_INT32},
                                      {"v", CAIRN_INT32, sizeof(void *), .length = "n"}))
                         ->id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_pair_of_kinds_is_exact_at_its_edges),
        TEST(a_misfit_names_its_field_and_value),
        TEST(other_kinds_of_number_convert),
        TEST(enums_convert_by_name),
        TEST(strings_and_chars_convert_as_text),
        TEST(fixed_and_dynamic_arrays_convert),
        TEST(unchanged_arrays_and_strings_are_shared),
        TEST(added_fields_take_their_fallbacks),
        TEST(a_length_alone_cannot_take_much_memory),
        TEST(padding_is_zero_whatever_the_sender_had),
        TEST(senseless_pairs_are_refused),
        TEST(a_longer_long_double_is_rounded_but_never_truncated),
        TEST(foreign_detached_arrays_are_read_but_not_written),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
