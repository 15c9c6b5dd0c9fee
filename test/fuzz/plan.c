/* Any text either is refused with a message, or gives a plan that means the same after a journey.
 * One with no mistakes gives a graph that is in order. */
#include "test/fuzz/fuzz.h"

#include "stones/overlay/plan.h"

#include <string.h>

static void seed(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void fuzz_make_seeds(void)
{
    seed("types: |\n  struct a { int n; double t; };\n  struct b { long n; };\n"
         "functions: double f(double x);\nsettings: {window: 8MiB}\nnodes: [p, q: spin=0]\n"
         "snippets:\n  ok: param int k = 1; return f(input.n) > k;\nstones:\n"
         "  in: {read_json: \"-\", output: a}\n  g: {filter: ok, params: {k: 2}, node: q}\n"
         "  w:\n    window: 10s\n    time: t\n    output: b\n    compute: {n: count}\n"
         "  out: {write_json: o}\nlinks:\n  - in -> g -> w -> out\n  - in.errors, g.errors -> "
         "out\n");
    seed("types: [struct a { int n; };]\nx-m: &m {input: a}\nstones:\n  s: {source: a}\n"
         "  r: {<<: *m, router: 'return input.n > 1;'}\n  h: {handler: ~}\n  t:\n    actions:\n"
         "    - transform: |\n        output.n = input.n / 2;\n      output: a\n"
         "links: |\n  s -> r -> [h, t] # round\n  t -> r\n");
    seed("\xef\xbb\xbf---\r\nstones: {t: {timer: 1s, count: 2}, u: {timer: 5ms}, s: {split: },\r\n"
         "  m: {multiqueue: \"int k;\\nk++;\", queues: [t, any]}, e: {terminal: {function: e}}}\r\n"
         "links: ['t, u -> m -> s -> e']\r\n");
}

static void check_mistake(const char *mistake, void *count)
{
    FUZZ_CHECK(mistake[0]);
    ++*(size_t *)count;
}

static void check_order(const plan_graph *graph)
{
    for (const plan_stone *stone = graph->stones; stone < graph->stones + graph->stone_count;
         stone++) {
        FUZZ_CHECK(stone->node && recipe_check(stone->recipe) == CAIRN_OK);
        FUZZ_CHECK(stone->recipe->maker->source == (stone->recipe->input_count == 0));
        for (size_t i = 0; i < stone->output_count; i++)
            FUZZ_CHECK(stone->outputs[i] > stone ||
                       (stone->cycle && stone->outputs[i]->cycle == stone->cycle));
    }
}

static void check_plan(const cairn_plan *plan)
{
    parcel sent = {0};
    plan_graph *graph;
    size_t mistakes = 0;
    cairn_status status = cairn_plan_check(plan, NULL, check_mistake, &mistakes);

    FUZZ_CHECK((status == CAIRN_OK) == (mistakes == 0));
    plan_put(&sent, plan);

    cairn_plan *copy = plan_take(&sent);

    FUZZ_CHECK(copy && plan_equal(plan, copy));
    FUZZ_CHECK(plan_resolve(copy, NULL, &graph) == status);
    cairn_plan_free(copy);
    if (graph)
        check_order(graph);
    plan_graph_free(graph);
    parcel_clear(&sent);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    cm_arena arena = {0};
    cairn_plan *plan = NULL;
    outline root;

    /* Only an outline can be made of bytes with NULs. {file: PATH} would read the machine's files.
     */
    if (strlen(text) < size || strstr(text, "file"))
        (void)outline_parse((const char *)data, size, "input", &arena, &root);
    else if (cairn_plan_parse(text, "input", &plan) == CAIRN_OK)
        check_plan(plan);
    else
        FUZZ_CHECK(strncmp(cairn_last_error(), "input", 5) == 0);
    cairn_plan_free(plan);
    cm_arena_free(&arena);
    free(text);
    return 0;
}
