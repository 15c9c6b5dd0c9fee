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
        cmocka_unit_test(a_counter_wraps_within_a_stretch),
    };

    return cmocka_run_group_tests(tests, contests_setup, contests_teardown);
}
