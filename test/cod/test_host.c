/* The functions and types that a host offers to snippets. */
#include "test/cod/rows.h"

typedef struct point {
    double x, y;
} point;

static cairn_host *host;
static int calls;

#define offer(function, prototype)                                                                 \
    assert_ok(cairn_host_add_function(host, prototype, (cairn_function *)(function)))

static void open_host(void)
{
    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_type(host, sample_type()));
    assert_ok(cairn_host_add_type(host, type_from("struct point { double x, y; };")));
    given.spec.host = host;
}

#define NUMBERS(X)                                                                                 \
    X(bool)                                                                                        \
    X(char)                                                                                        \
    X(int8_t)                                                                                      \
    X(uint8_t)                                                                                     \
    X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t) X(float) X(double)
#define DEFINE_ECHO(type)                                                                          \
    static type echo_##type(type x)                                                                \
    {                                                                                              \
        return x;                                                                                  \
    }
#define OFFER_ECHO(type) offer(echo_##type, #type " echo_" #type "(" #type ")");

NUMBERS(DEFINE_ECHO)

/* More arguments than there are registers for. */
static double weigh(int8_t a, float b, long c, double d, short e, unsigned f, int g, long h,
                    uint8_t i, float j)
{
    return 1.0 * a + 2.0 * b + 3.0 * (double)c + 4.0 * d + 5.0 * e + 6.0 * f + 7.0 * g +
           8.0 * (double)h + 9.0 * i + 10.0 * j;
}

static void numbers_are_converted_as_in_c(void)
{
    static const value_row rows[] = {
        {"return echo_bool(256) + echo_bool(0.5) + echo_bool(0) + echo_char('a');", 99},
        {"return echo_int8_t(200) * 1000 + echo_uint8_t(-1);", -55745},
        {"return echo_int16_t(-2) * 100000 + echo_uint16_t(-2);", -134466},
        {"return echo_int32_t(-2.9) * (long)echo_uint32_t(-1);", -2 * (int64_t)UINT32_MAX},
        {"return echo_int64_t(LONG_MIN) == LONG_MIN && echo_uint64_t(-1) == ULONG_MAX;", 1},
        {"return echo_float(0.1) == 0.1f && echo_double(0.1) == 0.1 && echo_double(3) == 3;", 1},
        {"return weigh(-1, 2, 3, 4, 5, 6, 7, 8, echo_char(9), 10);", 383},
        {"extern double echo_double(double x); return echo_double(4);", 4},
        {"int echo_char(int x) { return -x; } return echo_char(4);", -4},
    };

    open_host();
    NUMBERS(OFFER_ECHO)
    offer(weigh, "double weigh(int8_t, float, long, double, short, unsigned, int, long, uint8_t, "
                 "float);");
    expect_values(rows);
    cairn_host_free(host);
}

static double total(int n, const double *x)
{
    calls++;
    return n ? x[0] + total(n - 1, x + 1) : 0;
}

static void count_up(int *x, size_t n)
{
    calls++;
    for (size_t i = 0; i < n; i++)
        x[i] = (int)i + 1;
}

static int corner(const int (*rows)[3])
{
    calls++;
    return rows[1][2];
}

static const char *shout(const char *text)
{
    static char loud[32];

    calls++;
    snprintf(loud, sizeof loud, "%s!", text);
    return *text ? loud : NULL;
}

static double last_x(const atom *a)
{
    calls++;
    return a->x[a->n - 1];
}

static void turn(point *p)
{
    calls++;
    *p = (point){-p->y, p->x};
}

static void offer_functions_of_pointers(void)
{
    open_host();
    offer(total, "double total(int n, const double x[n])");
    offer(count_up, "void count_up(int x[n], size_t n)");
    offer(corner, "int corner(const int rows[2][3])");
    offer(shout, "const char *shout(const char *text)");
    offer(last_x, "double last_x(const struct atom *a)");
    offer(turn, "void turn(point *p)");
}

static void arrays_strings_and_records_are_passed(void)
{
    static const value_row rows[] = {
        {"return total(4, input.values) + total(2, input.grid[1]) + total(0, NULL);", 55},
        {"output = input; count_up(output.marks, 3); return sum(output.marks) * 10 + "
         "input.marks[0];",
         73},
        {"int x; count_up(&x, 1); return x + corner(input.fixed);", 7},
        {"string a = shout(input.name), b = shout(a); return a == \"roof!\" && b == \"roof!!\" &&"
         "  !shout(\"\");",
         1},
        {"return last_x(&input.first) * 10 + last_x(&input.atoms[1]);", 96},
        {"point p = {1, 2}; turn(&p); return p.x * 10 + p.y;", -19},
    };

    offer_functions_of_pointers();
    expect_values(rows);
    cairn_host_free(host);
}

static void a_bad_argument_never_reaches_the_host(void)
{
    static const error_row faults[] = {
        {"@total(5, input.values);", "needs 5 elements, of an array that has 4"},
        {"@total(-1, input.values);", "a count cannot be -1"},
        {"@total(1, NULL);", "null pointer"},
        {"int x[2]; @count_up(x, -1);", "a count cannot be"},
        {"@count_up(input.marks, 1);", "read-only"},
        {"int one[1][3]; @corner(one);", "needs 2 elements, of an array that has 1"},
        {"@shout(input.none);", "null pointer"},
        {"@shout(input.tag);", "no NUL in its 4 characters"},
        {"@last_x(NULL);", "null pointer"},
        {"@last_x(output.atoms);", "null pointer"},
    };
    static const error_row mistakes[] = {
        {"@total(1);", "'total' takes 2 arguments, and is given 1"},
        {"total(1, input.@marks);", "where 'double *' is needed"},
        {"last_x(@input);", "where 'atom *' is needed"},
        {"@totl(0, NULL);", "did you mean 'total'?"},
        {"float @total(int n, const double x[n]);", "not how 'total' is declared by the host"},
    };

    offer_functions_of_pointers();
    expect_faults(faults);
    expect_mistakes(mistakes);
    assert_int_equal(calls, 0);
    cairn_host_free(host);
}

static void a_prototype_that_cannot_be_checked_is_refused(void)
{
    static const char *const rows[][2] = {
        {"void f(double *x)", "must say how many elements it needs"},
        {"void f(char *buffer)", "must say how many elements it needs"},
        {"void f(double x[])", "an array needs a count"},
        {"void f(double n, double x[n])", "is not an integer"},
        {"void f(void *p)", "'void *'"},
        {"void f(atom *a)", "holds pointers, so parameter 1 must point to const"},
        {"void f(point p)", "cannot take 'point'"},
        {"void f(long double x)", "cannot take 'long double'"},
        {"void f(const struct unknown *u)", "cannot take 'unknown *'"},
        {"void f(attr_list l)", "cannot take 'attr_list'"},
        {"double *f(void)", "cannot return 'double *'"},
        {"point f(void)", "cannot return 'point'"},
        {"int f(const char *format, ...)", "'...'"},
        {"int f(int (*g)(int))", "pointers to functions"},
        {"int f", "not the prototype of a function"},
        {"int f(void) { return 1; }", "not the prototype of a function"},
        {"int f(void); int g(void)", "this text has 2"},
        {"", "this text has 0"},
    };

    open_host();
    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        assert_status(cairn_host_add_function(host, rows[i][0], abort), CAIRN_INVALID);
        assert_error_holds(rows[i][1]);
    }
    offer(abort, "void f(void)");
    assert_status(cairn_host_add_function(host, "void f(void)", abort), CAIRN_IN_USE);
    assert_ok(cairn_host_add_type(host, sample_type()));
    assert_status(cairn_host_add_type(host, type_from("struct point { int x; };")), CAIRN_IN_USE);
    cairn_host_free(host);
}

static void a_library_offers_only_what_is_declared(void)
{
    static const value_row rows[] = {
        {"int e; double m = frexp(48, &e); return m * 100 + e + j0(0);", 82},
    };
    static const error_row mistakes[] = {{"return @j1(0);", "there is no function 'j1'"}};

    open_host();
    assert_status(cairn_host_add_library(host, "./missing.so", "int f(void);"), CAIRN_NOT_FOUND);
    assert_error_holds("missing.so");
    assert_status(cairn_host_add_library(host, "libm.so.6", "int jay(int); double j1(double);"),
                  CAIRN_NOT_FOUND);
    assert_error_holds("libm.so.6 has no function 'jay'");
    assert_ok(cairn_host_add_library(host, "libm.so.6",
                                     "\xef\xbb\xbf"
                                     "double j0(double);\r\ndouble frexp(double, int e[1]); // x"));
    expect_values(rows);
    expect_mistakes(mistakes);
    cairn_host_free(host);
}

static void a_function_with_no_address_can_only_be_checked(void)
{
    cairn_snippet *snippet;

    open_host();
    offer(NULL, "int one(void)");
    assert_ok(cairn_host_add_library(host, NULL, "int two(void)"));

    cairn_snippet_spec spec = spec_of("return two() + one();");

    assert_ok(cairn_snippet_check(&spec));
    assert_status(cairn_snippet_compile(&spec, &snippet), CAIRN_INVALID);
    assert_error_holds("1:8: error: the host has declared 'two', but does not offer it");
    cairn_host_free(host);
}

static cairn_snippet *outer;

/* The snippet that is running refuses; another is compiled, fails, and runs. */
static long enter_again(void)
{
    cairn_snippet *inner = compile("static int n; return 10 / n++;", TINYCC);

    assert_status(try_call(outer), CAIRN_IN_USE);
    assert_status(cairn_snippet_set(outer, "p", "2"), CAIRN_IN_USE);
    assert_status(try_call(inner), CAIRN_FAULT);

    long value = call(inner).value;

    cairn_snippet_free(inner);
    return value;
}

static void a_hosts_function_may_use_snippets(void)
{
    open_host();
    offer(enter_again, "long enter_again(void)");
    for (tier t = TINYCC; t < TIERS; t++) {
        outer = compile("param int p = 1; int a[] = {100}; return a[0] + enter_again() + p;", t);
        assert_int_equal(call(outer).value, 111);
        assert_int_equal(info_of(outer).faults, 0);
        cairn_snippet_free(outer);
    }
    cairn_host_free(host);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(numbers_are_converted_as_in_c),
        SOLO(arrays_strings_and_records_are_passed),
        SOLO(a_bad_argument_never_reaches_the_host),
        SOLO(a_prototype_that_cannot_be_checked_is_refused),
        SOLO(a_library_offers_only_what_is_declared),
        SOLO(a_function_with_no_address_can_only_be_checked),
        SOLO(a_hosts_function_may_use_snippets),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
