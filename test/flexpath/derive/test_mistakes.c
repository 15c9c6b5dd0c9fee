/* Derivations that are wrong are refused as early as can be, and say where. */
#include "test/flexpath/data/story.h"

#include <cairn/derive.h>
#include <cairn/schema.h>

typedef struct mistake {
    cairn_derivation does;
    const char *words;
} mistake;

#define EACH(table)                                                                                \
    for (const mistake *m = table; m < (table) + sizeof(table) / sizeof *(table); m++)

static const mistake at_once[] = {
    {{.where = "row >"}, "where:1:6: error: "},
    {{.where = ""}, "where:1:1: error: the expression is empty"},
    {{.where = "1); output.data[0] = (0"}, "where:1:2: error: ')' was not expected"},
    {{.where = "row > 0;"}, "where:1:8: error: ';' was not expected"},
    {{.where = "(row > 0"}, "where:1:9: error: a bracket is still open"},
    {{.where = "row /* > 0"}, "where:1:5: error: "},
    {{.where = "row > 0 &&\r\n drand48() < 0.5"}, "where:2:2: error: 'drand48' keeps state"},
    {{.snippet = "\xef\xbb\xbflong n = 0\nn++;", "sum.cod"}, "sum.cod:1:11: error: expected ';'"},
    {{.snippet = "\nstatic long calls;"}, "snippet:2:1: error: 'static' keeps state"},
    {{.snippet = "static long (calls);"}, "'static' keeps state"},
    {{.snippet = "set_int_attr(stone_attrs, \"n\", 1);"}, "'stone_attrs' keeps state"},
    {{.snippet = "// nothing"}, "the snippet is empty"},
    {{.snippet = ";", .function = "f"}, "and not both"},
    {{.with = "w"}, "only a filter, a snippet or a function"},
    {{.with = "w,,x", .where = "1"}, "a name is missing"},
    {{.with = "ions/w", .where = "1"}, "as in \"other=ions/w\""},
    {{.with = "w, w", .where = "1"}, "\"w\" is no name"},
    {{.with = "count", .snippet = ";"}, "\"count\" is no name"},
    {{.kind = CAIRN_STRING}, "elements are numbers"},
    {{.whole = true, .place = CAIRN_AT_PUBLISHER}, "no publisher rank has the whole"},
    {{.from = ""}, "cannot be empty"},
};

static const mistake once_the_types_are_known[] = {
    {{"grid", .where = "row[0] > limit"}, "where:1:10: error: "},
    {{"grid", .where = "row[0] += 1"}, "where:1:"},
    {{"v", .where = "row.x > 0"}, "where:1:"},
    {{"v", .snippet = "long i = 0;\n  output.data[i] = input.dta[i];"}, "did you mean 'data'"},
    {{"v", "short", .where = "1"}, "does not match"},
    {{"v", "halves", .where = "1"}, "\"halves\" has 2 blocks and \"v\" has 1"},
    {{"halves", .where = "1"}, "hold parts of rows"},
    {{"ghosts", .where = "1"}, "overlap"},
    {{"ragged", .where = "1"}, "set `by_block`"},
    {{"waves", .kind = CAIRN_FLOAT64}, "which only a snippet can make into float64"},
    {{"label", .transpose = true}, "strings or pointers"},
};

static void publish(pair ends)
{
    static const double numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    cairn_type *label;

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_ramp(ends.out, "v", 4, 0, 4, 0);
    put_ramp(ends.out, "short", 3, 0, 3, 0);
    put_ramp(ends.out, "holed", 4, 0, 3, 0);
    put_number(ends.out, "number", 1);
    assert_ok(cairn_put(ends.out, "grid", CAIRN_FLOAT64, 2, SIZES(4, 2), NULL, NULL, numbers));
    assert_ok(cairn_put(ends.out, "waves", CAIRN_COMPLEX128, 1, SIZES(4), NULL, NULL, numbers));
    for (size_t i = 0; i < 2; i++) {
        put_ramp(ends.out, "ghosts", 4, i, 3, 0);
        assert_ok(cairn_put(ends.out, "halves", CAIRN_FLOAT64, 2, SIZES(4, 2), SIZES(0, i),
                            SIZES(4, 1), numbers + 4 * i));
        assert_ok(
            cairn_put(ends.out, "ragged", CAIRN_FLOAT64, 2, NULL, NULL, SIZES(2, 2 + i), numbers));
    }
    assert_ok(cairn_type_parse("struct label { string text; };", &label));
    assert_ok(cairn_put_record(ends.out, "label", label, &(const char *){"text"}));
    cairn_type_release(label);
    pair_hand_over(ends);
}

SOLO(a_mistake_that_no_type_excuses_is_refused_before_any_step)
{
    pair ends = pair_open(how, "wrong", NULL);

    assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.where = "row > 1"}));
    EACH(at_once)
    assert_fails(cairn_derive(ends.in, "v", &m->does), CAIRN_INVALID, m->words);
    assert_fails(cairn_derive(ends.in, "v", &(cairn_derivation){.function = "f", .whole = true}),
                 CAIRN_NOT_FOUND, "no function \"f\"");
    publish(ends);
    expect_ramp(ends.in, "v", 0, 2, 2);
    pair_close(ends);
}

SOLO(any_other_is_refused_as_soon_as_there_is_a_source)
{
    pair ends = pair_open(how, "wrong", NULL);
    cairn_variable variable;

    EACH(once_the_types_are_known)
    {
        assert_ok(cairn_derive(ends.in, "early", &m->does));
        publish(ends);
        assert_int_not_equal(cairn_inquire(ends.in, "early", &variable), CAIRN_OK);
        assert_error_holds(m->words);
        assert_int_not_equal(cairn_derive(ends.in, "late", &m->does), CAIRN_OK);
        assert_error_holds(m->words);
        assert_status(cairn_inquire(ends.in, "late", &variable), CAIRN_NOT_FOUND);
        assert_ok(cairn_finish_step(ends.in));
    }
    publish(ends);
    assert_int_equal(cairn_publisher_derivations(ends.out), 0);
    pair_close(ends);
}

SOLO(some_show_only_when_it_runs)
{
    const mistake faults[] = {
        {{"grid", .where = "row[input.rows] > 0"}, "where:1:"},
        {{"v", .where = "1 / row"}, "where:1:3: "},
        {{"v", .snippet = "output.count = 2;"}, "left output.count at 2, and the block has 4"},
        {{"holed", .transpose = true, .whole = true}, "covers the region [3:4]"},
        {{"number", .transpose = true}, "\"number\" is an int64 value, not an array"},
        {{"grdi", .transpose = true}, "did you mean \"grid\""},
    };
    pair ends = pair_open(how, "wrong", NULL);
    cairn_variable variable;
    double data[8];

    publish(ends);
    EACH(faults)
    {
        assert_ok(cairn_derive(ends.in, "d", &m->does));
        if (cairn_inquire(ends.in, "d", &variable) == CAIRN_OK)
            assert_int_not_equal(
                cairn_get(ends.in, "d", variable.kind, variable.ndims, NULL, NULL, data), CAIRN_OK);
        assert_error_holds(m->words);
    }
    pair_close(ends);
}

SOLO(what_only_looks_wrong_is_taken)
{
    const char *text =
        "#define input_rows 1\n"
        "{ static double half(double x) { return x / 2; }\n"
        "  struct { int rand; } s = {2};\n"
        "  double *copy = (double *)malloc(input.count * sizeof(double));\n"
        "  for (long i = 0; i < length(input.v); i++) copy[i] = input.v[i] * s.rand;\n"
        "  for (long i = 0; i < input.count; i++)\n"
        "      output.data[i] = half(input.data[i]) + copy[i / 2]; }";
    pair ends = pair_open(how, "wrong", NULL);
    double data[4][2];

    assert_ok(
        cairn_derive(ends.in, "d",
                     &(cairn_derivation){"halves", "v", "#define LOW 6\nsum(row) > LOW // sum",
                                         text, .whole = true}));
    publish(ends);
    assert_ok(cairn_get(ends.in, "d", CAIRN_FLOAT64, 2, NULL, NULL, data));
    assert_int_equal(variable_of(ends.in, "d").shape[0], 3);
    assert_memory_equal(data, ((double[]){3, 5, 5.5, 7.5, 8, 10}), 6 * sizeof(double));
    pair_close(ends);
}

SOLO(a_snippet_may_move_its_output_if_it_leaves_the_count)
{
    static const char *const texts[] = {
        "output.data = input.data;",
        "output.count = 0; while (output.count < 4) { long n = output.count; "
        "output.data[output.count++] = n; }",
        "void fill(void) { output.data = input.data; } if (input.rows) fill();",
        "cairn_result r; r.count = 4; r.data = input.data; cairn_result *p = &output; *p = r;",
        "long twice[input.count]; transpose(twice, input.data, 1, 4); transpose(output.data, "
        "twice, 4, 1);",
        "memcpy(output.data, input.data, input.count * sizeof(long));",
    };
    pair ends = pair_open(how, "wrong", NULL);

    publish(ends);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.snippet = texts[i]}));
        expect_ramp(ends.in, "v", 0, 4, 0);
    }
    pair_close(ends);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER(shm, a_mistake_that_no_type_excuses_is_refused_before_any_step),
        OVER(shm, any_other_is_refused_as_soon_as_there_is_a_source),
        OVER_BOTH(some_show_only_when_it_runs),
        OVER_BOTH(what_only_looks_wrong_is_taken),
        OVER(shm, a_snippet_may_move_its_output_if_it_leaves_the_count),
    };

    return RUN_SCENES(tests, argc, argv);
}
