/* Each mistake in a plan is reported once, at its place, and causes no others. */
#include "test/support/scene.h"

#include "cm/base/status.h"

#include <cairn/overlay.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The stones of a case start on line 4. */
#define HEAD                                                                                       \
    "types: struct a { int n; }; struct b { double x; }; struct old named \"a\" { char *n; };\n"   \
    "nodes: [edge, hub]\n"                                                                         \
    "stones:\n"
#define IN "  in: {source: a}\n"
#define OUT "  out: {handler: }\n"

typedef struct found {
    size_t count;
    char text[1 << 15];
} found;

static void gather(const char *mistake, void *arg)
{
    found *all = arg;
    size_t used = strlen(all->text);

    all->count++;
    snprintf(all->text + used, sizeof all->text - used, "%s\n", mistake);
}

static const found *check(const char *text)
{
    static found all;
    cairn_plan *plan;

    all.count = 0;
    all.text[0] = '\0';
    assert_ok(cairn_plan_parse(text, "f", &plan));

    cairn_status status = cairn_plan_check(plan, NULL, gather, &all);

    assert_int_equal(status, all.count ? CAIRN_INVALID : CAIRN_OK);
    if (all.count)
        assert_memory_equal(all.text, cairn_last_error(), strlen(cairn_last_error()));
    assert_int_equal(cairn_plan_check(plan, NULL, NULL, NULL), status);
    cairn_plan_free(plan);
    return &all;
}

typedef struct mistake {
    const char *text, *place, *words;
} mistake;

static void expect_each(const mistake *cases, size_t count)
{
    for (const mistake *next = cases; next < cases + count; next++) {
        const found *all = check(next->text);

        if (all->count != 1 || strncmp(all->text, next->place, strlen(next->place)) != 0 ||
            !strstr(all->text, next->words) || !strstr(all->text, "^\n"))
            fail_msg("%s\nshould give only \"%s...%s\", but gave:\n%s", next->text, next->place,
                     next->words, all->text);
    }
}

static void names_and_keys(SCENE_STATE)
{
    static const mistake cases[] = {
        {HEAD IN OUT "link: in -> out", "f:6:1:", "did you mean \"links\"?"},
        {HEAD IN OUT "links: in -> otu", "f:6:14:", "no stone \"otu\"; did you mean \"out\"?"},
        {HEAD IN "  out: {handler: , node: hbu}\nlinks: in -> out",
         "f:5:26:", "did you mean \"hub\"?"},
        {HEAD IN "  out: {handler: , inptu: a}\nlinks: in -> out",
         "f:5:20:", "did you mean \"input\"?"},
        {HEAD IN "  out: {hanlder: }\nlinks: in -> out", "f:5:", "did you mean \"handler\"?"},
        {HEAD IN "  out: split\nlinks: in -> out", "f:5:8:", "a stone is a map"},
        {HEAD IN "  out: {terminal: prnt}\nlinks: in -> out\nsnippets: {print: return 1;}",
         "f:5:19:", "did you mean \"print\"?"},
        {HEAD IN "  out: {terminal: out.cod}\nlinks: in -> out", "f:5:19:", "{file: out.cod}"},
        {HEAD IN OUT "  2nd: {handler: }\nlinks: in -> out", "f:6:3:", "start with a letter"},
        {"nodes: [a/b]\nstones: {t: {timer: 1}, h: {handler: }}\nlinks: t -> h",
         "f:1:9:", "cannot name a node"},
        {"nodes: [a, a]\nstones: {t: {timer: 1}, h: {handler: }}\nlinks: t -> h",
         "f:1:12:", "twice"},
        {HEAD IN OUT "links: in -> out\nsettings: windwo=1M",
         "f:7:11:", "did you mean \"window\"?"},
        {HEAD IN OUT "links: in -> out\nsettings: {spin: 0, window: big}",
         "f:7:21:", "takes a size"},
        {HEAD IN OUT "links: in -> out\nsettings: {interface: 'lo, port=1'}",
         "f:7:12:", "name: value"},
    };

    expect_each(cases, CM_COUNT(cases));
}

static void code_and_types(SCENE_STATE)
{
    static const mistake cases[] = {
        {HEAD IN OUT "  f: {filter: input.n > 1;}\nlinks: in -> f -> out",
         "f:6:15:", "passes every event"},
        {HEAD IN OUT "  f: {filter: if (input.n) return 1;}\nlinks: in -> f -> out",
         "f:6:15:", "passes every event"},
        {HEAD IN OUT "  f: {filter: param int p; return p;, params: {p: x}}\nlinks: in -> f -> out",
         "f:6:51:", "'p' of \"f\" cannot be \"x\""},
        {HEAD IN "  out:\n    terminal: |\n      int k;\n\n      k = input.m;\nlinks: in -> out",
         "f:9:17:", "k = input.m;"},
        {HEAD IN "  out:\n    terminal: int k; // k\n      k = 1;\nlinks: in -> out",
         "f:6:15:", "write \"|\""},
        {HEAD IN "  out: {terminal: \"int k;\\nk = m;\"}\nlinks: in -> out",
         "f (the text on line 5):2:5:", "k = m;"},
        {HEAD IN "  out:\n    terminal: #define N 1\nlinks: in -> out", "f:6:5:", "has no code"},
        {HEAD IN
         "  p: {terminal: s}\n  q: {terminal: s}\nlinks: in -> p, q\nsnippets: {s: return m;}",
         "f:8:22:", "'m'"},
        {"types:\n- struct a { int n; };\n- |\n  struct b {\n    a x; itn y; };\nstones:\n" IN OUT
         "links: in -> out",
         "f:5:10:", "'int'"},
        {HEAD IN OUT "links: in -> out\nfunctions: |\n  int f(int);\n  int g(itn x);\n",
         "f:9:9:", "itn"},
        {HEAD "  in: {source: c}\n  f: {filter: return input.n;}\n  out: {terminal: return "
              "input.n;}\nlinks: in -> f -> out",
         "f:4:16:", "\"c\""},
        {HEAD IN "  in2: {source: b}\n  out: {terminal: return input.n;}\nlinks: in, in2 -> out",
         "f:6:26:", "several types reach it; give the stone \"input: TYPE\""},
        {HEAD IN
         "  s: {actions: [{terminal: ';'}, {filter: 'return 1;', input: b}]}\n  out: {terminal: "
         "return input.n;}\nlinks: in -> s -> out",
         "f:6:26:", "is not known"},
        {HEAD IN "  s: {split: }\n  out: {handler: , input: b}\nlinks: in -> s -> out",
         "f:7:19:", "\"s\" gives the type \"a\", but \"out\" takes \"b\""},
        {HEAD IN "  t: {transform: ';', output: b}\n  out: {handler: , input: b}\nlinks: ['in -> t "
                 "-> out', t.errors -> out]",
         "f:7:39:", "\"t.errors\" gives the type \"a\""},
        {HEAD IN "  out: {handler: , input: old}\nlinks: in -> out",
         "f:6:14:", "a version of \"a\""},
        {HEAD IN "  f: {filter: return 1;, input: a}\n  t: {transform: ';', output: b}\nlinks: in "
                 "-> f -> t -> f",
         "f:7:24:", "\"t\" gives the type \"b\""},
    };

    expect_each(cases, CM_COUNT(cases));
}

static void links(SCENE_STATE)
{
    static const mistake cases[] = {
        {HEAD IN OUT "links: in => out", "f:6:11:", "\"->\""},
        {HEAD IN OUT "links: in ->", "f:6:13:", "name of a stone is missing"},
        {HEAD IN OUT "links: in.0 -> out", "f:6:10:", "only \".errors\""},
        {HEAD IN OUT "links: in -> out.errors", "f:6:14:", "a link of its own"},
        {HEAD IN OUT "links: [in -> out, out]", "f:6:20:", "needs quotes"},
        {HEAD IN OUT "links: {in: out}", "f:6:8:", "a link is text"},
        {HEAD IN OUT "links: |\n  in -> out\n  in -> out\n", "f:8:9:", "already linked"},
        {HEAD IN OUT "  t: {timer: 1s}\nlinks: t -> in -> out", "f:7:13:", "is a source"},
        {HEAD IN OUT "  h: {handler: }\nlinks: in -> out -> h", "f:7:14:", "gives no events"},
        {HEAD IN "  f: {filter: return 1;}\nlinks: in -> f", "f:5:3:", "linked to nothing"},
        {HEAD IN OUT "  f: {filter: return input.n;}\nlinks: in, f -> out",
         "f:6:3:", "has no input"},
        {HEAD IN OUT "  p: {split: }\n  q: {split: }\nlinks: |\n  in -> out\n  p -> q -> p, out",
         "f:7:3:", "no source reaches"},
        {HEAD IN OUT "  h: {handler: }\nlinks: |\n  in -> out\n  in.errors -> out, h",
         "f:9:21:", "one error output"},
        {HEAD IN "  w: {window: 3, input: a, output: a, compute: {n: count}}\nlinks: in -> w -> w",
         "f:5:3:", "cannot be in a cycle"},
    };

    expect_each(cases, CM_COUNT(cases));
}

static void files_and_standard_streams(SCENE_STATE)
{
    static const mistake cases[] = {
        {HEAD OUT
         "  p: {read_json: '-', output: a}\n  q: {read_json: '-', output: a}\nlinks: p, q -> out",
         "f:6:19:", "reads standard input, as \"p\""},
        {HEAD IN "  p: {write_json: '-'}\n  q: {write_json: '-', node: hub}\nlinks: in -> p, q",
         "f:6:20:", "on one node"},
        {HEAD IN "  p: {write_json: x}\n  q: {write_records: ./x}\nlinks: in -> p, q",
         "f:6:22:", "\"q\" writes what \"p\" writes"},
        {HEAD "  p: {read_json: x, output: a}\n  q: {write_json: here/x}\nlinks: p -> q",
         "f:5:19:", "\"q\" writes what \"p\" reads"},
    };

    assert_int_equal(symlink(".", "here"), 0);
    expect_each(cases, CM_COUNT(cases));
}

static void these_are_no_mistakes(SCENE_STATE)
{
    static const char *const cases[] = {
        HEAD IN OUT "  f: {filter: if (input.n) return 1; else return 0;}\nlinks: in -> f -> out",
        HEAD IN OUT "  f: {filter: return (0 < input.n) < 1;}\nlinks: in -> f -> out",
        HEAD IN OUT "  r: {router: return 1;}\nlinks: in -> r -> out, out",
        HEAD IN "  p: {write_json: /dev/null}\n  q: {write_json: /dev/null}\nlinks: in -> [p, q]",
        HEAD IN "  p: {write_json: '-'}\n  q: {write_json: '-'}\nlinks: in->p,q",
        HEAD IN OUT "  log: {handler: , input: b}\nlinks: [in -> out, in.errors -> log]",
        HEAD IN "  in2: {source: b}\n  r: {router: return 0;}\n  p: {handler: , input: a}\n  q: "
                "{handler: , input: b}\nlinks: in, in2 -> r -> p, q",
        "x-edge: &edge {node: edge}\n" HEAD IN
        "  out: {<<: *edge, terminal: return f(input.n);}\nlinks: in -> out\nfunctions: int f(int "
        "n)",
    };

    for (size_t i = 0; i < CM_COUNT(cases); i++)
        assert_string_equal(check(cases[i])->text, "");
}

static void independent_mistakes_are_all_reported(SCENE_STATE)
{
    const found *all = check(HEAD IN "  f: {filter: return input.m;}\n"
                                     "  t: {transform: output.y = 1;, output: b, node: hbu}\n"
                                     "  out: {terminal: return input.n;}\n"
                                     "  idle: {handler: }\n"
                                     "links: in -> f -> t -> out");
    static const char *const places[] = {"f:5:28:", "f:6:25:", "f:6:50:", "f:7:32:", "f:8:3:"};

    for (size_t i = 0; i < CM_COUNT(places); i++)
        assert_holds(all->text, places[i]);
    assert_int_equal(all->count, CM_COUNT(places));
    assert_holds(all->text, "    8 |   idle: {handler: }\n      |   ^\n");
    assert_string_equal(check("")->text,
                        "f: error: there are no stones; list them under \"stones:\"\n");
}

static void a_flood_of_mistakes_is_cut_short(SCENE_STATE)
{
    char text[8192] = HEAD;

    for (int i = 0; i < 200; i++)
        sprintf(text + strlen(text), "  s%d: {handler: }\n", i);

    const found *all = check(text);

    assert_int_equal(all->count, 101);
    assert_holds(all->text, "stops after 100 mistakes");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(names_and_keys),
        SCENE(code_and_types),
        SCENE(links),
        SCENE(files_and_standard_streams),
        SCENE(these_are_no_mistakes),
        SCENE(independent_mistakes_are_all_reported),
        SCENE(a_flood_of_mistakes_is_cut_short),
    };

    return RUN_SCENES(tests, argc, argv);
}
