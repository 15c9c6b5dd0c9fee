/* What a channel costs its busiest rank does not grow with its size. scale.c goes much further. */
#include "test/flexpath/sim/census.h"
#include "test/support/sizes.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A fiber costs TSan a megabyte. */
#define MANY_RANKS BY_BUILD(1024, 1024, 128)

static census few = {.publishers = 32, .subscribers = 8};
static census many = {.publishers = MANY_RANKS, .subscribers = 8};

static int take_both(void **state)
{
    const char *failure = census_take(&few);

    (void)state;
    failure = failure ? failure : census_take(&many);
    if (failure)
        print_error("%s\n", failure);
    return failure != NULL;
}

#define assert_logarithmic(count)                                                                  \
    assert_in_range(many.count, 1, few.count *log(many.publishers) / log(few.publishers))

static void a_step_costs_no_more_than_log_m(void **state)
{
    (void)state;
    assert_logarithmic(step.messages);
    assert_logarithmic(step.bytes);
    assert_logarithmic(step.connections);
}

static void a_block_costs_one_message_and_little_more_than_its_size(void **state)
{
    (void)state;
    assert_int_equal(many.block.messages, 1);
    assert_int_equal(many.block.connections, 1);
    assert_in_range(many.block.bytes, many.block_size, many.block_size + 160);
}

/* The root must hear of every rank, and every subscriber rank of every block. */
static void opening_is_linear_at_the_busiest_rank_and_cheap_at_most(void **state)
{
    double growth = (double)many.publishers / few.publishers;

    (void)state;
    assert_logarithmic(opening.messages);
    assert_logarithmic(opening.connections);
    assert_logarithmic(median_opening_bytes);
    assert_in_range(many.opening.bytes, 1, few.opening.bytes * growth);
    assert_in_range(many.first_step.bytes, 1, 1.25 * few.first_step.bytes * growth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_costs_no_more_than_log_m),
        cmocka_unit_test(a_block_costs_one_message_and_little_more_than_its_size),
        cmocka_unit_test(opening_is_linear_at_the_busiest_rank_and_cheap_at_most),
    };

    return cmocka_run_group_tests(tests, take_both, NULL);
}
