/* The graphs that plans give, and the calls that change plans. */
#include "test/support/scene.h"

#include "stones/overlay/plan.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TYPES "types: struct a { int n; }; struct b { double x; };\n"

static const char chain[] = TYPES "nodes: [edge, hub, far]\n"
                                  "snippets: {big: param int least = 1; return input.n > least;}\n"
                                  "stones:\n"
                                  "  out: {handler: }\n"
                                  "  g: {filter: big}\n"
                                  "  f: {filter: big, node: hub}\n"
                                  "  in: {source: a}\n"
                                  "links: in -> f -> g -> out\n";

static cairn_plan *plan;
static plan_graph *graph;

static int finish(void **state)
{
    cairn_plan_free(plan);
    plan_graph_free(graph);
    plan = NULL;
    graph = NULL;
    return scene_teardown(state);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, scene_setup, finish)

static void resolve(void)
{
    plan_graph_free(graph);
    graph = NULL;
    assert_ok(plan_resolve(plan, NULL, &graph));
}

static void start(const char *text)
{
    assert_ok(cairn_plan_parse(text, "f", &plan));
    resolve();
}

static const plan_stone *stone(const char *name)
{
    const plan_stone *found = cm_map_get_name(&graph->stones_by_name, name);

    assert_non_null(found);
    return found;
}

/* Each stone in order, as "name@node>output,output!errors". */
static const char *picture(void)
{
    static char text[1024];
    char *end = text;

    resolve();
    for (const plan_stone *next = graph->stones; next < graph->stones + graph->stone_count;
         next++) {
        end += sprintf(end, " %s@%s", next->name, next->node->name);
        for (size_t i = 0; i < next->output_count; i++)
            end += sprintf(end, "%c%s", i ? ',' : '>', next->outputs[i]->name);
        if (next->errors)
            end += sprintf(end, "!%s", next->errors->name);
    }
    return text + 1;
}

/* As "name:type", with "?" after one that is optional. */
static const char *inputs_of(const char *name)
{
    static char text[256];
    const recipe *made = stone(name)->recipe;
    char *end = text;

    for (const stone_input *input = made->inputs; input < made->inputs + made->input_count;
         input++) {
        assert_int_equal(input->identity, stone(input->name)->identity);
        end += sprintf(end, " %s:%s%s", input->name,
                       input->type ? cairn_type_name(input->type) : "", input->optional ? "?" : "");
    }
    return text + 1;
}

static const char *code_of(const char *name)
{
    return stone(name)->recipe->main->text;
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static cairn_plan *sent_copy(void)
{
    parcel sent = {0};

    plan_put(&sent, plan);

    cairn_plan *copy = plan_take(&sent);

    assert_ok(parcel_status(&sent));
    parcel_clear(&sent);
    return copy;
}

static void stones_follow_their_first_input(SCENE_STATE)
{
    start(
        TYPES
        "settings: {window: 1MiB}\n"
        "nodes: {edge: , hub: spin=0}\n"
        "stones: {log: {handler: }, s: {split: }, p: {source: a}, q: {source: b, node: hub}, out: "
        "{handler: }}\n"
        "links: |\n  q, p -> s -> out\n  p -> log,  # and\n    out\n  s.errors, p.errors -> log\n");
    assert_string_equal(picture(), "p@edge>s,log,out!log q@hub>s s@hub>out!log log@edge out@hub");
    assert_string_equal(inputs_of("s"), "q:b p:a");
    assert_string_equal(inputs_of("log"), "p: s:");
    assert_string_equal(graph->nodes[0].settings, "window=1MiB");
    assert_string_equal(graph->nodes[1].settings, "window=1MiB,spin=0");
    assert_int_equal(graph->nodes[1].stone_count, 3);
    assert_true(graph->nodes[1].program && !graph->nodes[1].reads_stdin);
}

static void types_go_round_cycles(SCENE_STATE)
{
    start(TYPES "nodes: [edge, hub]\n"
                "stones:\n"
                "  back: {transform: output.n = input.x;, output: a}\n"
                "  half: {transform: output.x = input.n / 2;, output: b}\n"
                "  r: {router: return input.n > 1;}\n"
                "  in: {source: a, node: hub}\n"
                "  out: {terminal: return input.n;}\n"
                "links: [back -> r, in -> r -> out, r -> half -> back]");
    assert_string_equal(picture(), "in@hub>r r@hub>out,half half@hub>back back@hub>r out@hub");
    assert_string_equal(inputs_of("r"), "back:a? in:a");
    assert_string_equal(inputs_of("back"), "half:b?");
    assert_true(stone("r")->cycle && stone("r")->cycle == stone("back")->cycle);
    assert_true(!stone("in")->cycle && !stone("out")->cycle);
}

static void an_endless_timer_is_optional_beside_an_input_that_ends(SCENE_STATE)
{
    start(TYPES "stones: {t: {timer: 1s}, u: {timer: 1s, count: 2}, s: {split: }, p: {handler: }, "
                "q: {handler: }, r: {handler: }}\n"
                "links: [t -> s -> p, t -> p, s -> q, u -> q, t -> q, 't, u -> r']");
    assert_string_equal(inputs_of("r"), "t:tick? u:tick");
    assert_string_equal(inputs_of("p"), "s:tick t:tick");
    assert_string_equal(inputs_of("q"), "s:tick u:tick t:tick?");
}

static void a_plan_travels_with_its_files(SCENE_STATE)
{
    char here[PATH_MAX];

    assert_int_equal(mkdir("d", 0700), 0);
    write_file("d/a.h", "\xef\xbb\xbfstruct a { int n; };");
    write_file("d/f.cod", "int k;\r\nreturn input.n;");
    write_file("d/o.yaml", "types: [{file: a.h}, 'struct b { a inner; };']\n"
                           "stones: {in: {source: a}, f: {actions: [filter: {file: f.cod}]}, out: "
                           "{write_json: o.jsonl}}\n"
                           "links: in -> f -> out");

    cairn_plan *read, *failed;

    assert_ok(cairn_plan_read("d/o.yaml", &read));
    plan_set_basis(plan = read, 7);
    assert_int_equal(unlink("d/f.cod"), 0);
    assert_status(cairn_plan_read("d/o.yaml", &failed), CAIRN_NOT_FOUND);
    assert_error_holds("d/o.yaml:2:56: error: cannot read d/f.cod: No such file");
    plan = sent_copy();
    assert_true(plan_equal(plan, read) && plan_basis(read) == 7 && plan_basis(plan) == 0);
    assert_string_equal(picture(), "in@main>f f@main>out out@main");
    assert_holds(code_of("out"), getcwd(here, sizeof here));
    assert_holds(code_of("out"), "/d/o.jsonl");
    assert_ok(cairn_plan_define(plan, "in", "source: b"));
    assert_false(plan_equal(plan, read));
    assert_status(cairn_plan_check(plan, NULL, NULL, NULL), CAIRN_INVALID);
    assert_error_holds("d/f.cod:2:14: error: ");
    cairn_plan_free(read);
}

static void a_parcel_that_is_cut_short_gives_no_plan(SCENE_STATE)
{
    parcel sent = {0};

    start(chain);
    plan_put(&sent, plan);
    while (sent.bytes.count-- > 0) {
        sent.taken = 0;
        assert_null(plan_take(&sent));
        assert_int_not_equal(cm_fault_hand_over(&sent.fault), CAIRN_OK);
    }
    parcel_clear(&sent);
}

static void only_the_stone_that_is_placed_moves(SCENE_STATE)
{
    start(chain);
    assert_ok(cairn_plan_place(plan, "f", "far"));
    assert_string_equal(picture(), "in@edge>f f@far>g g@hub>out out@hub");
    assert_ok(cairn_plan_define(plan, "f", "split:"));
    assert_ok(cairn_plan_define(plan, "h", "handler:"));
    assert_ok(cairn_plan_link(plan, "g -> h"));
    assert_ok(cairn_plan_define(plan, "g", "{split: , node: edge}"));
    assert_string_equal(picture(), "in@edge>f f@far>g g@edge>out,h out@hub h@hub");
}

static void calls_build_a_plan(SCENE_STATE)
{
    cairn_type *type;
    cairn_report *report;

    assert_ok(cairn_type_parse("struct p { int n; }; struct a { p inner; };", &type));
    assert_ok(cairn_plan_parse("", NULL, &plan));
    assert_ok(cairn_plan_add_type(plan, type));
    cairn_type_release(type);
    assert_ok(cairn_plan_link(plan, "in -> s -> t, out\ns.errors -> out"));
    assert_ok(cairn_plan_define(plan, "in", "source: a"));
    assert_ok(cairn_plan_define(plan, "s", "split:"));
    assert_ok(cairn_plan_define(plan, "t", "{transform: output.n = input.inner.n;, output: p}"));
    assert_ok(cairn_plan_define(plan, "out", "handler:"));
    assert_ok(cairn_plan_add_node(plan, "edge", "spin=0"));
    assert_ok(cairn_plan_link(plan, "t -> out"));
    assert_string_equal(picture(), "in@edge>s s@edge>t,out!out t@edge>out out@edge");
    assert_ok(cairn_report_plan(plan, NULL, &report));
    assert_true(report->node_count == 1 && report->stone_count == 4 && report->link_count == 5);
    assert_string_equal(report->stones[2].kind, "transform");
    assert_true(report->links[2].port == 1 && report->links[3].errors);
    cairn_report_free(report);
    assert_ok(cairn_plan_define(plan, "t", NULL));
    assert_ok(cairn_plan_unlink(plan, "s.errors -> out"));

    cairn_plan *built = plan;

    plan = sent_copy();
    assert_true(plan_equal(plan, built));
    assert_string_equal(picture(), "in@edge>s s@edge>out out@edge");
    cairn_plan_free(built);
}

static void code_and_parameters_change(SCENE_STATE)
{
    start(chain);
    assert_ok(cairn_plan_set_snippet(plan, "g", "return 2;", NULL));
    assert_ok(cairn_plan_set_snippet(plan, "big", "param int most; return most;", NULL));
    assert_ok(cairn_plan_set_param(plan, "f", "most", "3"));
    resolve();
    assert_string_equal(code_of("g"), "return 2;");
    assert_string_equal(code_of("f"), "param int most; return most;");
    assert_string_equal(outline_get(recipe_get(stone("f")->recipe, "params"), "most")->text, "3");
    assert_ok(cairn_plan_set_snippet(plan, "big", "return 1;", NULL));
    resolve();
    assert_null(outline_get(recipe_get(stone("f")->recipe, "params"), "most"));
    assert_ok(cairn_plan_set_snippet(plan, "big", "param int most = 1; return most;", NULL));
    assert_ok(cairn_plan_define(
        plan, "g", "actions: [{filter: big, input: a}, {terminal: int most;, input: b}]"));
    assert_ok(cairn_plan_set_param(plan, "g", "most", "4"));
    resolve();
    assert_non_null(outline_get(outline_at(stone("g")->recipe->main, 0), "params"));
    assert_null(outline_get(outline_at(stone("g")->recipe->main, 1), "params"));
    assert_status(cairn_plan_set_snippet(plan, "g", "return 1;", NULL), CAIRN_INVALID);
    assert_ok(cairn_plan_set_snippet(plan, "f", "\nreturn m;", "new.cod"));
    assert_status(cairn_plan_check(plan, NULL, NULL, NULL), CAIRN_INVALID);
    assert_error_holds("new.cod:2:8: error: ");
}

static void a_change_that_fails_changes_nothing(SCENE_STATE)
{
    start(chain);

    cairn_plan *before = sent_copy();

    assert_status(cairn_plan_place(plan, "f", "hbu"), CAIRN_NOT_FOUND);
    assert_error_holds("did you mean \"hub\"?");
    assert_status(cairn_plan_place(plan, "otu", "hub"), CAIRN_NOT_FOUND);
    assert_status(cairn_plan_link(plan, "in -> g -> "), CAIRN_INVALID);
    assert_status(cairn_plan_unlink(plan, "in -> f -> out"), CAIRN_NOT_FOUND);
    assert_status(cairn_plan_define(plan, "f", "{filter: {file: none}, node: far}"),
                  CAIRN_NOT_FOUND);
    assert_status(cairn_plan_define(plan, "f", "filter"), CAIRN_INVALID);
    assert_status(cairn_plan_define(plan, "a b", "split:"), CAIRN_INVALID);
    assert_status(cairn_plan_define(plan, "none", NULL), CAIRN_NOT_FOUND);
    assert_status(cairn_plan_add_node(plan, "../up", NULL), CAIRN_INVALID);
    assert_status(cairn_plan_add_node(plan, "hub", "window=wide"), CAIRN_INVALID);
    assert_status(cairn_plan_set_snippet(plan, "bgi", "return 1;", NULL), CAIRN_NOT_FOUND);
    assert_error_holds("did you mean \"big\"?");
    assert_status(cairn_plan_set_param(plan, "in", "least", "2"), CAIRN_NOT_FOUND);
    assert_true(plan_equal(plan, before));
    cairn_plan_free(before);
}

static void a_ring_of_ten_thousand_stones_resolves(SCENE_STATE)
{
    enum {
        COUNT = 10000
    };
    char name[16], link[32];

    start(chain);
    for (int i = COUNT - 1; i >= 0; i--) {
        snprintf(name, sizeof name, "s%d", i);
        snprintf(link, sizeof link, "s%d -> s%d", i, (i + 1) % COUNT);
        assert_ok(cairn_plan_define(plan, name, "split:"));
        assert_ok(cairn_plan_link(plan, link));
    }
    assert_ok(cairn_plan_link(plan, "g -> s5000"));
    resolve();
    assert_string_equal(inputs_of("s5000"), "s4999:a? g:a");
    assert_ptr_equal(stone("s4999"), stone("s5000") + COUNT - 1);
    assert_string_equal(stone("s4999")->node->name, "hub");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(stones_follow_their_first_input),
        TEST(types_go_round_cycles),
        TEST(an_endless_timer_is_optional_beside_an_input_that_ends),
        TEST(a_plan_travels_with_its_files),
        TEST(a_parcel_that_is_cut_short_gives_no_plan),
        TEST(only_the_stone_that_is_placed_moves),
        TEST(calls_build_a_plan),
        TEST(code_and_parameters_change),
        TEST(a_change_that_fails_changes_nothing),
        TEST(a_ring_of_ten_thousand_stones_resolves),
    };

    return RUN_SCENES(tests, argc, argv);
}
