/* Small snippets that the obvious translation gets wrong. Each must do in both tiers what it does
 * as C under gcc. */
#include "test/cod/random/contest.h"
#include "test/ffs/support.h"

static void assert_as_in_c(char *text)
{
    contest c = {text, .optimised = true, .compiled = compile_references(&text, 1)[0]};

    assert_true(all_agree(&c, &(tally){0}));
}

static void long_doubles_nest_in_an_expression(void **state UNUSED)
{
    assert_as_in_c("double a = 3, b = 8; long double c = 2, zero = 0; float f = 0; bool t = 0;"
                   "output->v.ld = a - (-b) / (-c);"
                   "output->v.d = a * (b + -((a / c) * b));"
                   "t *= f - zero * 1;"
                   "return t + 2 * !(a >= zero / zero / b);");
}

static void a_long_double_becomes_an_integer_without_rounding(void **state UNUSED)
{
    assert_as_in_c(
        "long double big = LONG_MAX, least = LONG_MIN, below = 128 - 1e-16L;"
        "output->v.i64 = big; output->locals[0].i64 = least; output->locals[1].i64 = -big;"
        "output->v.i8 = below; output->v.i32 = -below; output->v.u32 = below - 128.5;");
}

static void a_negative_char_becomes_an_unsigned_short(void **state UNUSED)
{
    assert_as_in_c("char c = -1; int8_t a[1] = {-128}; int i = 255; uint16_t u;"
                   "output->v.i32 = (uint16_t)c; output->v.u32 = (uint16_t)a[0];"
                   "output->v.d = (uint16_t)(char)i; return u = c;");
}

static void zero_less_zero_is_not_negative(void **state UNUSED)
{
    assert_as_in_c(
        "int i = input->n; double zero = 0, x = i;"
        "output->v.d = 0.0 - i; output->v.f = 0 - fabsf(x); output->v.ld = 0.0L - (x > 0);"
        "output->locals[0].d = zero - i; output->locals[1].d = zero - fabs(x);"
        "output->locals[2].d = -(double)i + 0.0; output->locals[3].d = 0.0 + -fabs(x);"
        "output->locals[0].f = zero; output->locals[0].f -= i;");
}

/* Each quotient rounds one way at once, and the other way through a long double. */
static void constants_that_the_checker_leaves_are_rounded_once(void **state UNUSED)
{
    assert_as_in_c("int i; output->v.d = (i = 1) / 2731.0; output->locals[0].d = (i, 1.0) / 2731;"
                   "output->n = input->n;"
                   "for (i = 0; i < input->n; i++)"
                   "    for (int j = 0; j < 2; j++) output->y[i] = j / 2731.0;");
}

/* A stretch of these steps is just the whole range of an int. */
static void a_counter_wraps_within_a_stretch(void **state UNUSED)
{
    assert_as_in_c("long turns = 0; for (int i = 0; i < 1ul << 40; i += 1 << 20) turns++;"
                   "return turns;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_doubles_nest_in_an_expression),
        cmocka_unit_test(a_long_double_becomes_an_integer_without_rounding),
        cmocka_unit_test(a_negative_char_becomes_an_unsigned_short),
        cmocka_unit_test(zero_less_zero_is_not_negative),
        cmocka_unit_test(constants_that_the_checker_leaves_are_rounded_once),
        cmocka_unit_test(a_counter_wraps_within_a_stretch),
    };

    return cmocka_run_group_tests(tests, contests_setup, contests_teardown);
}
