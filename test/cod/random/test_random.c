/* Random snippets give the same results in both tiers, and as C under gcc. For a longer run:
 *
 *   RANDOM_SEED    the seed of the first snippet; each next one has one more
 *   RANDOM_COUNT   how many each test makes
 *   RANDOM_STRIDE  those whose seed is a multiple of this are optimised too, which takes most time
 *
 * An argument is a pattern for the names of the tests to run. */
#include "test/cod/random/contest.h"
#include "test/cod/random/grammar.h"
#include "test/ffs/support.h"
#include "test/support/sizes.h"

enum {
    BATCH = 50 /* snippets for each run of gcc */
};

#define PREAMBLE "#define LONGEST " TEXT_OF(LONGEST) "\n"

static uint64_t from_environment(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);

    return text ? strtoull(text, NULL, 10) : otherwise;
}

static grammar *read_rules(void)
{
    grammar *g = grammar_create();

    grammar_read(g, source_path("snippets.grammar"));
    grammar_read(g, source_path("values.grammar"));
    grammar_read(g, source_path("loops.grammar"));
    return g;
}

/* Risky snippets are not C, and are compared with their twins if they have any. */
static void compare(const char *pattern, const char *twin_pattern, bool risky)
{
    uint64_t first = from_environment("RANDOM_SEED", 1),
             end = first + from_environment("RANDOM_COUNT", BY_BUILD(50, 30, 30));
    uint64_t stride = CM_MAX(from_environment("RANDOM_STRIDE", 10), 1);
    grammar *g = read_rules();
    size_t failures = 0;
    tally counts = {0};

    for (; first < end; first += BATCH) {
        size_t count = CM_MIN(BATCH, end - first);
        char *texts[BATCH];

        for (size_t i = 0; i < count; i++)
            texts[i] = grammar_expand(g, pattern, first + i, risky);

        reference *const *compiled = risky ? NULL : compile_references(texts, count);

        for (size_t i = 0; i < count; i++) {
            uint64_t seed = first + i;
            char *twin = twin_pattern ? grammar_expand(g, twin_pattern, seed, risky) : NULL;
            contest c = {texts[i], seed % stride == 0, twin, compiled ? compiled[i] : NULL, seed};

            failures += !all_agree(&c, &counts);
            free(texts[i]);
            free(twin);
        }
    }
    grammar_free(g);
    print_message("%zu calls, of which %zu faulted\n", counts.calls, counts.faults);
    assert_int_equal(failures, 0);
    if (risky && counts.calls >= 200)
        assert_in_range(counts.faults, counts.calls / 20, counts.calls * 3 / 4);
}

static void snippets_do_what_c_does(void **state UNUSED)
{
    compare(PREAMBLE "$snippet", NULL, false);
}

static void counted_loops_do_what_c_does(void **state UNUSED)
{
    compare(PREAMBLE "$loops", NULL, false);
}

static void snippets_fault_alike_in_both_tiers(void **state UNUSED)
{
    compare(PREAMBLE "$snippet", NULL, true);
}

/* The twin's loops are not taken for counted ones, so they keep all of their checks. */
static void counted_loops_fault_as_while_loops_do(void **state UNUSED)
{
    compare(PREAMBLE "$loops", PREAMBLE "$loops_with_while", true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(snippets_do_what_c_does),
        cmocka_unit_test(counted_loops_do_what_c_does),
        cmocka_unit_test(snippets_fault_alike_in_both_tiers),
        cmocka_unit_test(counted_loops_fault_as_while_loops_do),
    };

    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests(tests, contests_setup, contests_teardown);
}
