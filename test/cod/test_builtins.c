/* The functions that every snippet has. */
#include "test/cod/rows.h"

#include <math.h>

#define OF_ONE(name)                                                                               \
    {#name "(x)", name(x)},                                                                        \
    {                                                                                              \
#name "f(x)", name##f((float)x)                                                            \
    }
#define OF_TWO(name)                                                                               \
    {#name "(x, y)", name(x, y)},                                                                  \
    {                                                                                              \
#name "f(x, y)", name##f((float)x, (float)y)                                               \
    }

/* The arguments are volatile so that the library, and not this file's compiler, works them out. */
static void math_functions_are_those_of_c(void)
{
    volatile double x = 0.7, y = 1.9;
    const struct {
        const char *call;
        double value;
    } rows[] = {
        OF_ONE(sqrt),
        OF_ONE(cbrt),
        OF_ONE(exp),
        OF_ONE(exp2),
        OF_ONE(expm1),
        OF_ONE(log),
        OF_ONE(log2),
        OF_ONE(log10),
        OF_ONE(log1p),
        OF_ONE(sin),
        OF_ONE(cos),
        OF_ONE(tan),
        OF_ONE(asin),
        OF_ONE(acos),
        OF_ONE(atan),
        OF_ONE(sinh),
        OF_ONE(cosh),
        OF_ONE(tanh),
        OF_ONE(asinh),
        OF_ONE(atanh),
        OF_ONE(erf),
        OF_ONE(erfc),
        OF_ONE(tgamma),
        OF_ONE(fabs),
        OF_ONE(floor),
        OF_ONE(ceil),
        OF_ONE(trunc),
        OF_ONE(round),
        OF_ONE(rint),
        OF_TWO(pow),
        OF_TWO(hypot),
        OF_TWO(atan2),
        OF_TWO(fmod),
        OF_TWO(remainder),
        OF_TWO(fmin),
        OF_TWO(fmax),
        OF_TWO(fdim),
        OF_TWO(copysign),
        OF_TWO(nextafter),
        {"acosh(y)", acosh(y)},
        {"acoshf(y)", acoshf((float)y)},
        {"ldexp(x, 3)", ldexp(x, 3)},
        {"fma(x, y, x)", fma(x, y, x)},
        {"lround(-y)", -2},
        {"abs(-input.id)", 7},
        {"labs(-(1L << 40))", 0x1p40},
        {"min(x, 1)", x},
        {"max(x, 1)", 1},
        {"min(NAN, y)", y},
        {"max(x, NAN)", x},
        {"isnan(x) + 2 * isnan(sqrt(-x))", 2},
        {"isinf(x) + 2 * isinf(-x / 0)", 2},
        {"isfinite(x / 0) + isfinite(NAN) + 4 * isfinite(x)", 4},
    };
    char source[8192] = "param double x = 0.7, y = 1.9;";

    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        size_t used = strlen(source);

        snprintf(source + used, sizeof source - used, "output.values[output.count++] = %s;",
                 rows[i].call);
    }
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet = compile(source, t);
        const sample *output = call(snippet).output;

        assert_int_equal(output->count, CM_COUNT(rows));
        for (size_t i = 0; i < CM_COUNT(rows); i++) {
            if (output->values[i] != rows[i].value)
                fail_msg("%s is %a, not %a", rows[i].call, output->values[i], rows[i].value);
        }
        cairn_snippet_free(snippet);
    }
}

static void each_snippet_has_its_own_random_numbers(void)
{
    static const char source[] = "param int seed = 0; if (seed) srand(seed), srand48(seed + 1);"
                                 "output.id = rand(); output.wide = drand48(); return lrand48();";
    cairn_snippet *snippets[] = {compile(source, TINYCC), compile(source, OPTIMISED)};

    srand48(0);
    for (int round = 0; round < 4; round++) {
        if (round == 3)
            srand48(6);

        long first = lrand48();
        double second = drand48();
        long third = lrand48();

        for (tier t = TINYCC; t < TIERS; t++) {
            assert_ok(cairn_snippet_set(snippets[t], "seed", round == 3 ? "5" : "0"));

            cairn_outcome outcome = call(snippets[t]);
            const sample *output = outcome.output;

            assert_true(output->id == first && output->wide == second && outcome.value == third);
        }
    }
    cairn_snippet_free(snippets[TINYCC]);
    cairn_snippet_free(snippets[OPTIMISED]);
}

static void array_functions_take_any_dimensions(void)
{
    static const value_row rows[] = {
        {"return length(input.grid) * 100 + length(input.grid[1]) * 10 + length(input.atoms);",
         632},
        {"return sum(input.values) * 100 + mean(input.values);", 1203},
        {"return min(input.values) * 10 + max(input.values);", -12},
        {"return sum(input.grid) + sum(input.fixed[1]) + max(input.fixed);", 123},
        {"return sum(input.marks, 3) * 100 + mean(input.marks, 2) * 10 + max(input.marks, 2);",
         823},
        {"return sum(input.values, 0) + sum(output.marks) + min(&input.values[2], 1);", 8},
        {"float x[] = {NAN, 2, -1, NAN}; return min(x) * 10 + max(x);", -8},
        {"double x[] = {NAN}; return isnan(min(x)) && isnan(max(x));", 1},
        {"int x[] = {INT_MAX, INT_MAX}; return sum(x);", 2 * (int64_t)INT32_MAX},
        {"uint8_t x[] = {255, 200}; char y[] = {-3, 4}; return sum(x) + min(x) + min(y);", 652},
        {"bool x[] = {1, 0, 7}; uint64_t y[] = {1, -1}; return sum(x) + (max(y) > 1);", 3},
        {"int h[2] = {10}; double x[] = {0, 0.9, 1, 2, 2.1, -0.1, NAN}; histogram(h, x, 0, 2);"
         "return h[0] * 10 + h[1];",
         122},
        {"long h[3]; histogram(h, input.fixed, 1, 7); return h[0] * 100 + h[1] * 10 + h[2];", 222},
        {"int h[2]; histogram(h, input.values, -DBL_MAX, DBL_MAX); return sum(h);", 4},
        {"output.rows = 3; output.columns = 2; transpose(output.grid, input.grid, 2, 3);"
         "return output.grid[2][0] * 100 + output.grid[0][1];",
         1321},
        {"int x[6]; memcpy(x, input.fixed, sizeof x); memmove(&x[1], x, 2 * sizeof(int));"
         "memset(&x[4], 0, 8); return x[2] * 100 + sum(x);",
         208},
        {"output = input; memset(&output, 0, sizeof output); return output.count + !output.name;",
         1},
    };
    static const error_row faults[] = {
        {"return @mean(output.values);", "an empty array has no mean"},
        {"return @min(input.values, 0);", "an empty array has no min"},
        {"return @sum(input.values, 5);", "needs 5 elements, of an array that has 4"},
        {"return @sum(input.values, -1);", "a count cannot be -1"},
        {"@histogram(output.marks, input.values, 0, 1);", "one bin or more"},
        {"int h[2]; @histogram(h, input.values, 1, 1);", "cannot go from 1 to 1"},
        {"int h[2]; @histogram(h, h, 0, 1);", "cannot write to the array that it reads"},
        {"int *h = input.marks; @histogram(h, input.values, 0, 1);", "read-only"},
        {"double t[5]; @transpose(t, input.grid, 2, 3);", "needs 6 elements"},
        {"double t[4]; @transpose(t, t, 2, 2);", "cannot write to the array that it reads"},
        {"double t[4]; @transpose(t, input.grid, 1L << 32, 1L << 32);", "cannot have 4294967296"},
        {"@memcpy(output.values, input.values, 32);", "needs 32 bytes, of an array that has 0"},
        {"double x[9]; @memcpy(x, input.values, sizeof x);", "of an array that has 32"},
        {"char b[4]; @memset(b, 0, -1);", "of an array that has 4"},
        {"@memset(&output, 1, sizeof output);", "can only be set to zero, and whole"},
        {"output = input; @memset(&output.first, 0, 20);", "can only be set to zero, and whole"},
    };

    given.first_tier_only = true;
    expect_values(rows);
    expect_faults(faults);
}

static void string_functions_stay_in_their_buffers(void)
{
    static const value_row values[] = {
        {"return strlen(input.name) + strlen(input.letters) + strlen(\"a\\0b\");", 8},
        {"return strcmp(\"a\", \"b\") < 0 && strcmp(input.tag, \"f\") > 0 && "
         "!strncmp(input.name, \"room\", 3);",
         1},
        {"return !strchr(input.name, 'x') && !strstr(input.tag, \"lll\");", 1},
        {"return atoi(\" -12x\") + atol(\"5000000000\") + atof(\"2.5e1\") + atoi(\"x\");",
         5000000013},
        {"return snprintf(NULL, 0, \"%d\", 12345);", 5},
        {"char b[2000]; return sprintf(b, \"%900d%900d\", 1, 2) + strlen(b) + b[1799] - '0';",
         3602},
    };
    static const output_row texts[] = {
        {"output.name = strchr(input.name, 'o');", "name", "oof"},
        {"output.name = strrchr(input.name, 'o');", "name", "of"},
        {"output.name = strstr(input.tag, \"ll\");", "name", "ll"},
        {"char b[9]; output.name = strcat(strcpy(b, input.name), b);", "name", "roofroof"},
        {"strncpy(output.tag, \"longer\", sizeof output.tag);", "tag", "long"},
        {"char *s = strdup(input.name); *strchr(s, 'f') = 't'; output.name = s;", "name", "root"},
        {"snprintf(output.tag, 4, \"%s\", input.name);", "tag", "roo"},
        {"char b[9] = \"ab\"; sprintf(b, \"<%s%s>\", b, b); output.name = b;", "name", "<abab>"},
    };
    static const error_row faults[] = {
        {"@strcpy(output.tag, input.name);", "needs 5 elements, of an array that has 4"},
        {"char b[6] = \"ab\"; @strcat(b, input.name);", "needs 7 elements"},
        {"char b[2] = \"ab\"; @strcat(b, \"\");", "no NUL in its 2 characters"},
        {"char b[4]; @strncpy(b, \"a\", 5);", "needs 5 elements"},
        {"char b[4]; @sprintf(b, \"%d\", 1000);", "needs 5 elements"},
        {"char b[4]; @snprintf(b, 99, \"%d\", 1000);", "needs 5 elements"},
        {"char *s = input.name; @strcpy(s, \"a\");", "read-only"},
        {"return @strlen(input.none);", "null pointer"},
        {"output.tag @= \"large\";", "5 characters does not fit in 4"},
    };

    given.first_tier_only = true;
    expect_values(values);
    expect_outputs(texts);
    expect_faults(faults);
}

#define FORMATTED(arguments, text)                                                                 \
    {                                                                                              \
        "char b[99]; sprintf(b, " arguments "); output.name = b;", "name", text                    \
    }

static void formats_are_those_of_c(void)
{
    static const output_row rows[] = {
        FORMATTED("\"%5d|%-4d|%+03i|%%\", 12, 3, 4", "   12|3   |+04|%"),
        FORMATTED("\"%x %u %X %#o\", -1, -input.id, input.small, 8", "ffffffff 4294967289 C8 010"),
        FORMATTED("\"%ld %zu %hhd %hu\", LONG_MIN, sizeof(int), 255, -1",
                  "-9223372036854775808 4 -1 65535"),
        FORMATTED("\"%d %d\", (long)(input.id * 0x1p40f), (long)(input.wide * -200)",
                  "7696581394432 -500"),
        FORMATTED("\"%.2f %g %e %Lg %f\", M_PI, 1e-5, 1.0f, input.wide, 3",
                  "3.14 1e-05 1.000000e+00 2.5 3.000000"),
        FORMATTED("\"%c%s %.2s %5s %s\", 'a', input.tag, input.name, input.letters, input.none",
                  "afull ro   abc (null)"),
    };

    given.first_tier_only = true;
    expect_outputs(rows);
}

static void printf_makes_one_of_cairns_messages(void)
{
    static const value_row rows[] = {
        {"return printf(\"%s is %d%%\\n\", input.name, input.id);", 11},
        {"return printf(\"%510dxy\", 5);", 512},
    };

    given.spec.name = "watch";
    expect_values(rows);
    assert_said("watch: roof is 7%", 2);
    assert_said("5x", 2);
    assert_said("5xy", 0);
    assert_said("\n", 0);
}

static cairn_attributes *some_attributes(void)
{
    cairn_attributes *list;

    assert_ok(cairn_attributes_create(NULL, &list));
    assert_ok(cairn_attributes_set_integer(list, "hops", 3));
    assert_ok(cairn_attributes_set_integer(list, "big", (int64_t)1 << 40));
    assert_ok(cairn_attributes_set_real(list, "time", 2.5));
    assert_ok(cairn_attributes_set_text(list, "site", "north"));
    given.attributes = list;
    return list;
}

static void attributes_are_read_and_set(void)
{
    static const value_row rows[] = {
        {"return attr_set(event_attrs, \"hops\") * 10 + attr_set(event_attrs, \"hop\");", 10},
        {"attr_list l = event_attrs; return attr_ivalue(l, \"hops\") + attr_lvalue(l, \"big\");",
         ((int64_t)1 << 40) + 3},
        {"return attr_dvalue(event_attrs, \"time\") * 2 + attr_fvalue(event_attrs, \"hops\");", 8},
        {"attr_list l; return attr_ivalue(l, \"a\") + attr_dvalue(stone_attrs, \"a\") +"
         "  !attr_svalue(event_attrs, \"a\");",
         1},
        {"string s = attr_svalue(event_attrs, \"site\"); set_string_attr(event_attrs, \"site\", "
         "input.tag); return s == \"north\" && attr_svalue(event_attrs, \"site\") == \"full\";",
         1},
        {"attr_list a = create_attr_list(); set_long_attr(a, \"x\", 1);"
         "attr_list b = copy_attr_list(a); set_float_attr(a, \"x\", 20); free_attr_list(a);"
         "return attr_ivalue(b, \"x\") + attr_fvalue(a, \"x\");",
         21},
        {"void mark(attr_list l) { set_double_attr(l, \"time\", 9); }"
         "attr_list c = copy_attr_list(event_attrs); mark(c);"
         "return attr_dvalue(c, \"time\") * attr_dvalue(event_attrs, \"time\") * 2;",
         45},
    };
    static const error_row faults[] = {
        {"return @attr_ivalue(event_attrs, \"time\");", "'time' is a double"},
        {"return @attr_dvalue(event_attrs, \"site\");", "'site' is a string"},
        {"@attr_svalue(event_attrs, \"hops\");", "'hops' is an integer"},
        {"return @attr_ivalue(event_attrs, \"big\");", "needs attr_lvalue()"},
        {"attr_list l; @set_int_attr(l, \"a\", 1);", "the attr_list is NULL"},
        {"@set_string_attr(event_attrs, \"a\", input.none);", "null pointer"},
        {"char b[9]; for (int i = 0;; i++) { sprintf(b, \"%d\", i); @set_int_attr(stone_attrs, b, "
         "1); }",
         "256"},
    };
    cairn_attributes *list = some_attributes();

    given.first_tier_only = true;
    expect_values(rows);
    expect_faults(faults);
    cairn_attributes_free(list);
}

static int64_t integer_in(const cairn_attributes *list, const char *name)
{
    cairn_attribute found;

    assert_true(cairn_attributes_find(list, name, &found));
    return found.integer;
}

static void the_host_sees_changed_attributes(void)
{
    cairn_attributes *list = some_attributes();

    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet = compile(
            "int step = attr_ivalue(stone_attrs, \"step\");"
            "set_int_attr(stone_attrs, \"step\", step - 1);"
            "set_int_attr(event_attrs, \"hops\", attr_ivalue(event_attrs, \"hops\") + step);"
            "return 1 / step;",
            t);

        assert_ok(cairn_attributes_set_integer(cairn_snippet_attributes(snippet), "step", 2));
        assert_int_equal(integer_in(call(snippet).attributes, "hops"), 5);
        assert_int_equal(integer_in(call(snippet).attributes, "hops"), 4);
        assert_status(try_call(snippet), CAIRN_FAULT);
        assert_int_equal(integer_in(cairn_snippet_attributes(snippet), "step"), -1);
        assert_int_equal(integer_in(call(snippet).attributes, "big"), (int64_t)1 << 40);
        assert_int_equal(integer_in(list, "hops"), 3);
        cairn_snippet_free(snippet);
    }
    cairn_attributes_free(list);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(math_functions_are_those_of_c),
        SOLO(each_snippet_has_its_own_random_numbers),
        SOLO(array_functions_take_any_dimensions),
        SOLO(string_functions_stay_in_their_buffers),
        SOLO(formats_are_those_of_c),
        SOLO(printf_makes_one_of_cairns_messages),
        SOLO(attributes_are_read_and_set),
        SOLO(the_host_sees_changed_attributes),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
