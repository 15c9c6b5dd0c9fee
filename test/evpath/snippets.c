/* Action specs, and what their code may do. */
#include "test/evpath/support.h"

#define ATOM attr_atom_from_string

static EVstone new_filter(CManager cm, char *code, tally *seen)
{
    return new_stone(cm, create_filter_action_spec(brief_format, code), new_sink(cm, seen));
}

WITH_MANAGER(a_filter_sees_the_events_own_fields_and_both_lists)
{
    tally seen = {0};
    EVstone stone =
        new_filter(cm,
                   "{ set_int_attr(event_attrs, \"hops\", attr_ivalue(event_attrs, \"hops\") + 1);"
                   "  set_int_attr(stone_attrs, \"sum\", attr_ivalue(stone_attrs, \"sum\") + 1);"
                   "  return input.values[1] > 2; }",
                   &seen);
    EVsource source = EVcreate_submit_handle(cm, stone, sample_format);
    attr_list attrs = create_attr_list();
    int sum;

    set_int_attr(attrs, ATOM("hops"), 4);
    set_int_attr(EVextract_attr_list(cm, stone), ATOM("sum"), 10);
    for (int i = 0; i < 4; i++)
        submit_sample(source, i, 2, attrs);
    assert_numbers(seen, 2, 3);
    assert_int_equal(seen.hops, 5);
    assert_true(get_int_attr(EVextract_attr_list(cm, stone), ATOM("sum"), &sum) && sum == 14);
    free_attr_list(attrs);
    EVfree_source(source);
}

WITH_MANAGER(a_router_knows_its_ports)
{
    tally even = {0}, odd = {0};
    EVstone stone =
        new_stone(cm,
                  create_router_action_spec(
                      NULL, "static int n; if (input.number == 4) return 7;"
                            "return EVtarget_stone_on_port(1) < 0 ? -1 : n++ % EVmax_output();"),
                  new_sink(cm, &even));

    submit_samples(cm, stone, 0, 1, 0);
    EVaction_set_output(cm, stone, 0, 1, new_sink(cm, &odd));
    submit_samples(cm, stone, 1, 6, 0);
    assert_numbers(even, 1, 3);
    assert_numbers(odd, 2, 5);
    assert_said("its port 7 has no output", 1);
}

static int length_of(const char *text, int more)
{
    return (int)strlen(text) + more;
}

WITH_MANAGER(a_transform_uses_the_programs_routines_and_structures)
{
    tally seen = {0};
    cod_extern_entry routines[] = {
        {"length_of", (void *)length_of}, {"bad", (void *)length_of}, {0}};
    char *code = "total extra; extra.number = -1; EVsubmit(0, extra);"
                 "output.number = length_of(input.label, input.number) + (hw_cpus() < 1);"
                 "set_int_attr(output_attrs, \"hops\", 3);";

    EVadd_standard_routines(cm, "int length_of(string text, int more); /* ; */ void bad(void *p);",
                            routines);
    assert_said("snippets cannot call bad", 1);
    EVadd_standard_structs(cm, (FMStructDescList[]){total_format, NULL});
    submit_samples(cm,
                   new_stone(cm, create_transform_action_spec(sample_format, total_format, code),
                             new_sink(cm, &seen)),
                   10, 11, 0);
    assert_numbers(seen, -1, 15);
    assert_int_equal(seen.hops, 3);
}

WITH_MANAGER(a_multityped_action_joins_and_delays)
{
    FMStructDescRec anonymous[] = {{"anonymous", NULL, 0, NULL}, {0}};
    char *code =
        "if (EVcount_anonymous() == 2) {"
        "    total *sum = EVdata_total(0); timeval delay = {0, 1000};"
        "    sum.number += EVcount_full();"
        "    EVsubmit_delayed(0, sum, (void *)0, &delay);"
        "    EVdiscard_total(0);"
        "    EVdiscard_and_submit_anonymous(0, 1); EVdiscard_and_submit_anonymous(0, 0); }";
    tally seen = {0};
    EVstone stone = new_stone(
        cm,
        create_multityped_action_spec((FMStructDescList[]){anonymous, total_format, NULL}, code),
        new_sink(cm, &seen));
    EVsource totals = EVcreate_submit_handle(cm, stone, total_format);

    submit_samples(cm, stone, 0, 2, 1);
    assert_said("there is no event 0", 1);
    EVsubmit(totals, &(brief){100}, NULL);
    submit_samples(cm, stone, 2, 3, 1);
    assert_numbers(seen, 2, 0);
    SERVE_UNTIL(cm, seen.count == 3);
    assert_numbers(seen, 2, 0, 103);
    EVfree_source(totals);
}

WITH_MANAGER(a_queued_record_with_pointers_lets_only_its_plain_numbers_change)
{
    char *code = "sample *s = EVdata_sample(0);"
                 "for (int i = 0; i < 3; i++) s->number += 10;"
                 "if (s->number == 31) s->count = 5;"
                 "if (s->number == 32) s->label = \"mine\";"
                 "EVdiscard_and_submit_sample(0, 0);";
    char *spec = create_multityped_action_spec((FMStructDescList[]){sample_format, NULL}, code);
    tally seen = {0};

    submit_samples(cm, new_stone(cm, spec, new_sink(cm, &seen)), 0, 4, 0);
    assert_numbers(seen, 30, 33);
    assert_said("read-only", 1);
}

WITH_MANAGER(a_change_to_a_queued_events_attributes_stays_with_it)
{
    char *code =
        "attr_list first = EVget_attrs_sample(0);"
        "if (EVcount_sample() == 3) EVsubmit_sample(0, 0);"
        "set_int_attr(EVget_attrs_sample(0), \"hops\", attr_ivalue(first, \"hops\") + 1);"
        "if (EVcount_sample() == 4) {"
        "    EVdiscard_and_submit_sample(0, 0); EVdiscard_sample(0); EVdiscard_sample(0); }";
    char *spec = create_multityped_action_spec((FMStructDescList[]){sample_format, NULL}, code);
    tally seen = {0};
    EVstone stone = new_stone(cm, spec, new_sink(cm, &seen));

    submit_samples(cm, stone, 0, 3, 1);
    assert_int_equal(seen.hops, 2);
    submit_samples(cm, stone, 3, 4, 1);
    assert_int_equal(seen.hops, 4);
    submit_samples(cm, stone, 4, 6, 1);
    assert_int_equal(seen.hops, 1);
    assert_numbers(seen, 0, 0, 3);
}

WITH_MANAGER(an_auto_stone_reads_a_named_stone)
{
    static tally seen;
    EVstone sink = new_sink(cm, &seen);
    attr_list attrs = create_attr_list();
    char *spec =
        create_transform_action_spec(NULL, total_format,
                                     "static int n; attr_list far = EVget_stone_attrs(\"end\");"
                                     "output.number = attr_ivalue(far, \"base\") + "
                                     "strlen(attr_svalue(far, \"EVP_STONE_NAME\")) + n;"
                                     "return n++ < 2;");

    set_string_attr(attrs, ATOM("EVP_STONE_NAME"), strdup("end"));
    set_int_attr(attrs, ATOM("base"), 20);
    EVset_attr_list(cm, sink, attrs);
    EVcreate_auto_stone(cm, 0, 100, spec, sink);
    SERVE_UNTIL(cm, seen.count == 2);
    assert_numbers(seen, 23, 24);
    free_attr_list(attrs);
    free(spec);
}

WITH_MANAGER(bad_snippets_harm_nobody_and_say_where)
{
    tally seen = {0};

    submit_samples(cm,
                   new_filter(cm, "{\n double *p = input.values;\n return *(p + 1) > 0; }", &seen),
                   0, 2, 2);
    assert_said("a snippet is refused", 1);
    assert_said("stone 1:3:", 1);
    assert_said("pointer", 1);
    submit_samples(cm, new_filter(cm, "return input.values[input.number] / (1 / 1) >= 0;", &seen),
                   1, 4, 2);
    assert_said("undeliverable at stone 3: stone 3:1:", 1);
    submit_samples(cm, new_filter(cm, "return 6 / input.number;", &seen), 0, 1, 0);
    assert_said("undeliverable at stone 5", 1);
    submit_samples(cm, new_filter(cm, "dll:./none.la:f", &seen), 0, 2, 0);
    assert_said("cannot find the function \"dll:./none.la:f\"", 1);
    assert_numbers(seen, 1);
    assert_int_equal(EVcreate_stone_action(cm, "Filter Action"), -1);
    assert_int_equal(EVcreate_stone_action(cm, "cairn-action-1 f AAAA\nreturn 1;"), -1);
    assert_int_equal(EVcreate_stone_action(cm, "cairn-action-1 t -\nreturn 1;"), -1);
    assert_said("this is no spec", 3);
}

int exported_filter(sample *input, attr_list attrs);
int exported_transform(brief *input, sample *output, attr_list attrs, attr_list output_attrs);

int exported_filter(sample *input, attr_list attrs)
{
    return !attrs && input->number != 1;
}

int exported_transform(brief *input, sample *output, attr_list attrs, attr_list output_attrs)
{
    (void)attrs;
    *output = (sample){(int)input->number * 10, .label = strdup("label")};
    return set_int_attr(output_attrs, ATOM("hops"), 1) && input->number != 2;
}

/* An empty path is the program itself. */
WITH_MANAGER(functions_come_from_libraries)
{
    tally seen = {0};
    EVstone last = new_stone(
        cm, create_transform_action_spec(brief_format, sample_format, "dll::exported_transform"),
        new_sink(cm, &seen));

    submit_samples(
        cm, new_stone(cm, create_filter_action_spec(sample_format, "dll::exported_filter"), last),
        0, 4, 0);
    assert_numbers(seen, 0, 30);
    assert_int_equal(seen.hops, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_filter_sees_the_events_own_fields_and_both_lists),
        SCENE(a_router_knows_its_ports),
        SCENE(a_transform_uses_the_programs_routines_and_structures),
        SCENE(a_multityped_action_joins_and_delays),
        SCENE(a_queued_record_with_pointers_lets_only_its_plain_numbers_change),
        SCENE(a_change_to_a_queued_events_attributes_stays_with_it),
        SCENE(an_auto_stone_reads_a_named_stone),
        SCENE(bad_snippets_harm_nobody_and_say_where),
        SCENE(functions_come_from_libraries),
    };

    return RUN_SCENES(tests, argc, argv);
}
