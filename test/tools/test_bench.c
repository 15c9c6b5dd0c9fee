/* The benchmarks check their own results, so a brief run of each kind of case is a test. */
#include "support.h"

#define BRIEFLY "--json", "--seconds=0.001", "--rounds=1"

static void assert_figures(size_t rows, const char *role)
{
    size_t index;
    json_t *row;

    assert_int_equal(json_array_size(out_json()), rows);
    json_array_foreach (out_json(), index, row)
        assert_true(json_real_value(json_object_get(row, role)) > 0);
    assert_string_equal(err, "");
}

static void records_are_measured_beside_memcpy(void **state UNUSED)
{
    CAIRN(0, "bench", "ffs", BRIEFLY, "--case=*-encode", "--case=*-convert", "--case=*-32K",
          "--case=*-1K");
    assert_figures(10, "cairn");
    assert_figures(10, "limit");
    assert_json("0/target_basis", "'peer'");
    assert_json("4/target_basis", "'limit'");

    CAIRN(0, "bench", "ffs", BRIEFLY, "--case=*-decode", "--case=file-*");
    assert_figures(5, "cairn");
}

static void snippets_are_measured_beside_c(void **state UNUSED)
{
    CAIRN(0, "bench", "cod", BRIEFLY, "--case=compile");
    assert_figures(1, "cairn");

    CAIRN(0, "bench", "cod", BRIEFLY, "--case=call", "--case=*-*");
    assert_figures(14, "cairn");
    assert_figures(14, "limit");
}

static void streams_are_measured_beside_a_bare_ring(void **state UNUSED)
{
    CAIRN(0, "bench", BRIEFLY, "--case=shm-4KB");
    assert_figures(2, "cairn");
    assert_figures(2, "limit");
}

static void stones_are_measured_beside_smaller_graphs(void **state UNUSED)
{
    CAIRN(0, "bench", "stones", BRIEFLY);
    assert_figures(9, "cairn");
    assert_json("4/processes", "5");

    CAIRN(0, "bench", "stones", BRIEFLY, "--case=chain-100", "--case=*-idle");
    assert_figures(2, "baseline");
}

static void subscriptions_are_measured_beside_their_baselines(void **state UNUSED)
{
    CAIRN(0, "bench", "flexpath", BRIEFLY, "--case=discard-*", "--case=unwatched-*",
          "--only=cairn");
    assert_figures(2, "cairn");
    assert_json("1/processes", "1");

    CAIRN(0, "bench", "flexpath", BRIEFLY, "--case=eight-1MB");
    assert_figures(1, "cairn");
    assert_figures(1, "baseline");
    assert_json("0/processes", "9");
}

static void an_unknown_suite_is_a_wrong_call(void **state UNUSED)
{
    CAIRN(2, "bench", "snippets");
    assert_contains(
        err, "channel, events, ffs, cod, stones, topics, evpath, flexpath, adios, fabric and wan");
}

static void wan_runs_only_between_its_own_sites(void **state UNUSED)
{
    CAIRN(1, "bench", "wan", "--case", "open-1MB", "--rounds", "1");
    assert_contains(err, "tools/quickstart bench wan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(records_are_measured_beside_memcpy),
        TEST(snippets_are_measured_beside_c),
        TEST(streams_are_measured_beside_a_bare_ring),
        TEST(stones_are_measured_beside_smaller_graphs),
        TEST(subscriptions_are_measured_beside_their_baselines),
        TEST(an_unknown_suite_is_a_wrong_call),
        TEST(wan_runs_only_between_its_own_sites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
