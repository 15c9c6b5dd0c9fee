#include "test/cod/random/contest.h"

#include "test/cod/random/grammar.h"
#include "test/ffs/support.h"

#include <cairn/schema.h>
#include <cairn/snippets.h>

#include <dlfcn.h>
#include <float.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_REMARKS = 1 << 17
};

static struct {
    char folder[PATH_MAX];
    cairn_schema *schema;
    const cairn_type *input, *output;
    void *library;
} shared;

int contests_setup(void **state UNUSED)
{
    const char *parent = getenv("TMPDIR");

    snprintf(shared.folder, sizeof shared.folder, "%s/cairn-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(shared.folder));
    assert_ok(cairn_schema_parse(RECORDS_TEXT, "records", &shared.schema));
    assert_ok(cairn_schema_find(shared.schema, "sample", &shared.input));
    assert_ok(cairn_schema_find(shared.schema, "result", &shared.output));
    return setenv("TMPDIR", shared.folder, 1);
}

static int remove_entry(const char *path, const struct stat *about UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

int contests_teardown(void **state UNUSED)
{
    cairn_schema_free(shared.schema);
    return nftw(shared.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *source_path(const char *name)
{
    static char path[PATH_MAX];

    /* "make check" sets srcdir. */
    snprintf(path, sizeof path, "%s/test/cod/random/%s", getenv("srcdir") ? getenv("srcdir") : "..",
             name);
    return path;
}

static void write_references(const char *path, char *const *texts, size_t count)
{
    static const char *const headers[] = {"float", "limits", "math", "stdio", "stdlib", "string"};
    FILE *file = fopen(path, "we");

    assert_non_null(file);
    for (size_t i = 0; i < CM_COUNT(headers); i++)
        fprintf(file, "#include <%s.h>\n", headers[i]);
    fprintf(file, "static char copy[64];\n#define strdup(text) strcpy(copy, text)\n");
    for (size_t i = 0; i < count; i++)
        fprintf(file, "static long f%zu(const sample *input, result *output) {\n%s\nreturn 1; }\n",
                i, texts[i]);
    fprintf(file, "long (*references[])(const sample *, result *) = {");
    for (size_t i = 0; i < count; i++)
        fprintf(file, "f%zu, ", i);
    fprintf(file, "};\n");
    assert_int_equal(fclose(file), 0);
}

/* It must be gcc, since a snippet's functions lie within the function that it becomes.
 * Without -frounding-math, gcc 12 takes 0.0 - i for -(double)i. */
reference *const *compile_references(char *const *texts, size_t count)
{
    char source[PATH_MAX + 16], library[PATH_MAX + 16];
    const char *arguments[] = {"gcc",
                               "-shared",
                               "-fPIC",
                               "-pipe",
                               "-w",
                               "-fwrapv",
                               "-ffp-contract=off",
                               "-fno-builtin",
                               "-frounding-math",
                               "-fsigned-char",
                               "-include",
                               source_path("records.h"),
                               "-o",
                               library,
                               source,
                               "-lm",
                               NULL};
    pid_t child;
    int status;

    snprintf(source, sizeof source, "%s/references.c", shared.folder);
    snprintf(library, sizeof library, "%s/references.so", shared.folder);
    if (shared.library)
        dlclose(shared.library);
    shared.library = NULL;
    write_references(source, texts, count);
    if (posix_spawnp(&child, "gcc", NULL, NULL, (char **)arguments, environ) != 0)
        skip();
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    shared.library = dlopen(library, RTLD_NOW);
    assert_non_null(shared.library);
    return dlsym(shared.library, "references");
}

/* Mostly small, or beside a power of two. */
static uint64_t draw_integer(uint64_t *state)
{
    static const int powers[] = {0, 1, 2, 7, 8, 15, 16, 31, 32, 53, 63};
    uint64_t bits = draw(state),
             near = (UINT64_C(1) << powers[bits % CM_COUNT(powers)]) + draw(state) % 3 - 1;

    return bits >> 62 == 0 ? draw(state) : bits >> 62 == 1 ? -near : near;
}

static long double draw_real(uint64_t *state, unsigned rarity)
{
    static const long double edges[] = {0.0,     -0.0,    NAN,         INFINITY, -INFINITY,
                                        FLT_MAX, DBL_MAX, DBL_MIN / 8, -0.75,    0.5};

    if (draw(state) % rarity != 0)
        return (long double)(draw(state) % 2001) / 300 - 3;
    return draw(state) % 2 ? edges[draw(state) % CM_COUNT(edges)]
                           : (long double)draw_integer(state) - 0.5L;
}

static sample draw_sample(uint64_t *state, int n)
{
    static double x[LONGEST], grid[LONGEST / COLUMNS][COLUMNS];
    static int k[LONGEST];
    sample made = {.name = n % 2 ? "about 12" : "", n, n / COLUMNS, COLUMNS, x, k, grid};

#define DRAW(type, name)                                                                           \
    made.v.name = _Generic(made.v.name, bool                                                       \
                           : draw(state) % 2, float                                                \
                           : draw_real(state, 2), double                                           \
                           : draw_real(state, 2), long double                                      \
                           : draw_real(state, 2), default                                          \
                           : (type)draw_integer(state));
    NUMBERS(DRAW)
    for (int i = 0; i < n; i++) {
        x[i] = (double)draw_real(state, 1000);
        k[i] = (int)(draw(state) % (unsigned)n);
    }
    for (int i = 0; i < made.rows * COLUMNS; i++)
        grid[i / COLUMNS][i % COLUMNS] = (double)draw_real(state, 1000);
    return made;
}

/* What one call gave. */
typedef struct answer {
    cairn_status status;
    char error[1024];
    long value;
    const result *output;
} answer;

static answer call_snippet(cairn_snippet *snippet, const sample *input)
{
    cairn_outcome outcome;
    answer a = {.status = cairn_snippet_call(snippet, input, NULL, &outcome)};

    if (a.status != CAIRN_OK)
        snprintf(a.error, sizeof a.error, "%s", cairn_last_error());
    a.value = outcome.value;
    a.output = outcome.output;
    return a;
}

/* Assigning to a length does nothing in C, so the arrays are there from the start. */
static answer call_reference(reference *compiled, const sample *input)
{
    static double y[LONGEST], grid[LONGEST / COLUMNS][COLUMNS];
    static remark remarks[MAX_REMARKS];
    static result output;

    output = (result){.y = memset(y, 0, sizeof y), memset(grid, 0, sizeof grid), remarks};
    return (answer){.value = compiled(input, &output), &output};
}

/* A long double holds every number exactly. All NaNs count as one. */
static bool same_number(const char *name, int index, long double a, long double b)
{
    if ((a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b)))
        return true;
    print_error("%s (%d) is %.21Lg, against %.21Lg\n", name, index, a, b);
    return false;
}

static bool same_text(const char *a, const char *b)
{
    if (a && b ? strcmp(a, b) == 0 : a == b)
        return true;
    print_error("\"%s\", against \"%s\"\n", a ? a : "NULL", b ? b : "NULL");
    return false;
}

#define SAME(member, index) same_number(#member, index, a->member, b->member)
#define AND_SAME(type, name) &&SAME(name, index)

static bool same_numbers(const numbers *a, const numbers *b, int index)
{
    return true NUMBERS(AND_SAME);
}

static bool same_result(const result *a, const result *b)
{
    bool same = true;

    for (int i = 0; same && i < a->remark_count && i < b->remark_count; i++) {
        int mark = a->remarks[i].mark;

        same = SAME(remarks[i].mark, i) && SAME(remarks[i].integer, mark) &&
               SAME(remarks[i].real, mark);
    }
    same = same && SAME(remark_count, 0) && SAME(n, 0) && SAME(rows, 0) && SAME(columns, 0);
    for (int i = 0; same && i < (int)CM_COUNT(a->locals); i++)
        same = same_numbers(&a->locals[i], &b->locals[i], i);
    for (int i = 0; same && i < a->n; i++)
        same = SAME(y[i], i);
    for (int i = 0; same && i < a->rows * a->columns; i++)
        same = SAME(grid[i / COLUMNS][i % COLUMNS], i);
    return same && same_numbers(&a->v, &b->v, -1) && same_text(a->name, b->name) &&
           same_text(a->text, b->text);
}

static bool same_answer(const answer *a, answer other, const char *who)
{
    const answer *b = &other;

    if (same_text(a->error, b->error) && SAME(status, 0) &&
        (a->status != CAIRN_OK || (same_result(a->output, b->output) && SAME(value, 0))))
        return true;
    print_error("That is TinyCC's, against %s.\n", who);
    return false;
}

static bool compile(const char *text, bool optimised, cairn_snippet **snippet)
{
    cairn_snippet_spec spec = {text, .input = shared.input, .output = shared.output,
                               .settings = optimised ? "optimise=now" : "optimise=off"};
    cairn_snippet_info info;

    if (cairn_snippet_compile(&spec, snippet) != CAIRN_OK) {
        print_error("%s\n", cairn_last_error());
        return false;
    }
    cairn_snippet_inspect(*snippet, &info);
    if (info.optimised != optimised)
        print_error("It is in the wrong tier: %s\n", info.detail);
    return info.optimised == optimised;
}

bool all_agree(const contest *c, tally *counts)
{
    static const int lengths[] = {5, 0, 40, 4097, 1, 23, LONGEST, 4096, 8, 64};
    cairn_snippet *first = NULL, *optimised = NULL, *twin = NULL;
    uint64_t state = c->seed;
    bool agree = compile(c->text, false, &first) &&
                 (!c->optimised || compile(c->text, true, &optimised)) &&
                 (!c->twin || compile(c->twin, false, &twin));

    for (size_t call = 0; agree && call < 2 * CM_COUNT(lengths); call++) {
        sample input = call % 2 ? (sample){.report = true, .name = ""}
                                : draw_sample(&state, lengths[call / 2]);
        answer a = call_snippet(first, &input);

        agree =
            (!c->compiled || same_answer(&a, call_reference(c->compiled, &input), "gcc's")) &&
            (!optimised || same_answer(&a, call_snippet(optimised, &input), "the optimiser's")) &&
            (!twin || same_answer(&a, call_snippet(twin, &input), "its twin's"));
        if (!agree)
            print_error("It is call %zu, with n = %d.\n", call, input.n);
        counts->calls += !input.report;
        counts->faults += a.status == CAIRN_FAULT;
    }
    if (!agree)
        fprintf(stderr, "The snippet, of seed %ju, is:\n%s\n\n", (uintmax_t)c->seed, c->text);
    cairn_snippet_free(first);
    cairn_snippet_free(optimised);
    cairn_snippet_free(twin);
    return agree;
}
