/* Seeded runs of a channel in the simulator.
 *
 * SIM_SEEDS=FIRST-LAST runs those seeds in place of the usual ones. SIM_SEEDS=N runs one, and
 * tells what happens in it. */
#include "test/flexpath/sim/plot.h"
#include "test/support/sizes.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define USUAL_SEEDS BY_BUILD("1-300", "1-100", "1-10")

static uint64_t playing;

/* This runs after a crash too. */
static int name_unfinished_seed(void **state)
{
    (void)state;
    if (playing)
        print_error("It happened with SIM_SEEDS=%" PRIu64 "\n", playing);
    return 0;
}

static void every_run_keeps_to_the_model(void **state)
{
    const char *seeds = getenv("SIM_SEEDS");
    char *rest;
    uint64_t first = strtoull(seeds ? seeds : USUAL_SEEDS, &rest, 10);
    uint64_t last = *rest == '-' ? strtoull(rest + 1, NULL, 10) : first;
    int failures = 0;

    (void)state;
    for (playing = first; playing <= last; playing++) {
        const char *failure = plot_play(playing, first == last).failure;

        if (failure)
            print_error("SIM_SEEDS=%" PRIu64 ": %s\n", playing, failure);
        failures += failure != NULL;
    }
    playing = 0;
    assert_int_equal(failures, 0);
}

static void a_run_depends_on_its_seed_alone(void **state)
{
    uint64_t fingerprints[4];

    (void)state;
    for (size_t seed = 0; seed < CM_COUNT(fingerprints); seed++)
        fingerprints[seed] = plot_play(seed, false).fingerprint;
    for (size_t seed = CM_COUNT(fingerprints); seed-- > 0;)
        assert_int_equal(plot_play(seed, false).fingerprint, fingerprints[seed]);
    assert_int_not_equal(fingerprints[0], fingerprints[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_depends_on_its_seed_alone),
        cmocka_unit_test_teardown(every_run_keeps_to_the_model, name_unfinished_seed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
