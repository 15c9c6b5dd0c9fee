/* Types from text: what is accepted, and what is said about the rest. */
#include "test/ffs/text/texts.h"

static void assert_prints(const char *text, const char *wanted)
{
    char *printed;

    assert_ok(cairn_type_text(parse(text), &printed));
    assert_string_equal(printed, wanted);
    assert_round_trip(parse(text));
    free(printed);
}

static void a_pasted_header_is_read(void **state UNUSED)
{
    assert_prints("\xef\xbb\xbf#pragma once\r\n#include <stdint.h>\r\n#define DIMS 3\r\n"
                  "extern \"C\" {\r\n"
                  "enum { NAME = 2 * 4 }; // bytes\r\n"
                  "typedef double real, vector[DIMS];\r\n"
                  "typedef void (*callback)(void *, int);\r\n"
                  "typedef struct body_s {\r\n"
                  "    vector x, v[2];\r\n"
                  "    char name[NAME + sizeof(int)], *note;\r\n"
                  "    struct { real m; } inner;\r\n"
                  "    enum { ON, OFF = -1, } state;\r\n"
                  "} body, *body_ptr;\r\n"
                  "extern int count;\r\nbody *make(const char *name);\r\n"
                  "static inline int twice(int x) { return 2 * x; }\r\n}\r\n",
                  "struct inner {\n    double m;\n};\n\n"
                  "enum state {\n    ON = 0,\n    OFF = -1,\n};\n\n"
                  "struct body {\n    double x[3];\n    double v[2][3];\n    char name[12];\n"
                  "    char *note;\n    struct inner inner;\n    enum state state;\n};\n");
}

static void conditions_choose_lines(void **state UNUSED)
{
    assert_prints("#ifndef S_H /* guard */\r\n#define S_H\n#include \"other.h\"\n#undef SMALL\n"
                  "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
                  "#define MAX(a, b) \\\n    ((a) > (b) ? a##x : b)\n#define WIDE 1\n"
                  "#if 0\nit's @ junk\n/* \n#endif */ \"/*\"\n # if WHATEVER > 2\n#else\n#endif\n"
                  "#elif defined(SMALL)\ntypedef float real;\n"
                  "#elif !WIDE\ntypedef int real;\n#else\ntypedef double real;\n#endif\n"
                  "#if !defined N\n#define N 2\n#endif\n"
                  "struct s { real x[N]; };\n#endif // S_H",
                  "struct s {\n    double x[2];\n};\n");
}

static void conditions_are_computed(void **state UNUSED)
{
    static const struct {
        const char *condition;
        bool holds;
    } cases[] = {
        {"DIM == 3", true},
        {"DIM == 2", false},
        {"defined(DIM) && TWICE > 5", true},
        {"defined NONE && 1 / NONE", false},
        {"!NONE", true},
        {"1 << 40 > 0xffffffff", true},
        {"-1 < 0x80000000", true},
        {"-1 < 0u", false},
    };
    char text[256];

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        snprintf(text, sizeof text,
                 "#define DIM 3\n#define TWICE (2 * DIM)\n#undef NONE\n"
                 "struct s { char a;\n#if %s\nchar b;\n#endif\n};",
                 cases[i].condition);
        assert_int_equal(cairn_type_size(parse(text)), 1 + cases[i].holds);
    }
}

static void a_const_integer_is_a_constant(void **state UNUSED)
{
    assert_prints("static const int N = 3; const size_t M = N * sizeof(short);"
                  "static const int K = ELSEWHERE(1); const double G = 9.8; const bool B = 1;"
                  "struct s { double x[N][M]; int k = N; };",
                  "struct s {\n    double x[3][6];\n    int32_t k = 3;\n};\n");
}

static void links_and_strings_need_no_further_word(void **state UNUSED)
{
    assert_prints("struct node { int value; node *next, *kids[2]; char *name; }",
                  "struct node {\n    int32_t value;\n    struct node *next;\n"
                  "    struct node *kids[2];\n    char *name;\n};\n");
    assert_prints(
        "struct node { int count; single node *next; node *adj[count]; char *words[count]; }",
        "struct node {\n    int32_t count;\n    single struct node *next;\n"
        "    struct node *adj[count];\n    char *words[count];\n};\n");
    assert_round_trip(parse("struct r { int id; int n; double x[n]; char *name; };"));
    assert_prints("typedef char *string; struct s { int size; string name; };",
                  "struct s {\n    int32_t size;\n    string name;\n};\n");
    assert_prints("struct s { single char *c, **text; single double *x; };",
                  "struct s {\n    single char *c;\n    single string *text;\n"
                  "    single double *x;\n};\n");
}

static void the_text_may_define_library_names(void **state UNUSED)
{
    assert_prints("typedef int bool; typedef unsigned uint32_t; typedef float single;"
                  "typedef struct { single re; } complex;"
                  "struct s { bool b; uint32_t u; complex z; int string; };",
                  "struct complex_2 named \"complex\" {\n    float re;\n};\n\n"
                  "struct s {\n    int32_t b;\n    uint32_t u;\n    struct complex_2 z;\n"
                  "    int32_t string_2 named \"string\";\n};\n");
}

static void defaults_become_a_field_tables_text(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"double x = 0.5", "0.5"},
        {"float x = -1e3f", "-1e3"},
        {"double x = -INFINITY", "-inf"},
        {"int x = 1 << 4 | 1", "17"},
        {"long x = -0x10", "-16"},
        {"uint64_t x = ~0ull", "18446744073709551615"},
        {"bool x = true", "true"},
        {"char x = 'a'", "a"},
        {"char *x = \"a\\n\" \"b\"", "a\nb"},
        {"char x[4] = \"abc\"", "abc"},
        {"enum e { A, B } x = B", "B"},
        {"enum e { A = 1, B } x = A | B", "3"},
        {"int x[3] = {1, -2, 1 + 2,}", "{1, -2, 3}"},
        {"double complex x = \"1-2i\"", "1-2i"},
    };
    char text[128];

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        snprintf(text, sizeof text, "struct s { %s; };", cases[i][0]);
        assert_string_equal(cairn_type_field(parse(text), "x")->fallback, cases[i][1]);
        assert_round_trip(parse(text));
    }
    assert_null(cairn_type_field(parse("struct s { char *x = NULL; };"), "x")->fallback);
}

static void a_mistake_is_shown_in_its_line(void **state UNUSED)
{
    cairn_schema *schema;

    assert_fails(cairn_schema_parse("struct a {\n    dobule x;\n};", "a.h", &schema), CAIRN_INVALID,
                 "a.h:2:5: error: there is no type 'dobule'; did you mean 'double'?\n"
                 "    2 |     dobule x;\n      |     ^");
    assert_null(schema);
}

static void each_mistake_names_its_cause(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"", "1:1: error: expected a structure"},
        {"struct s { int count; double *x; };", "Write 'x[count]' in place of '*x'"},
        {"struct s { double *x; };", "'single' before the type"},
        {"struct s { int n; double (*x)[3]; };", "Write 'x[n][3]'"},
        {"struct s { int n; double *x[n]; };", "each of 'x'"},
        {"struct s { double **x; };", "'(*x[rows])[columns]'"},
        {"struct s { int nargs; char **argv; };", "'argv[nargs]'"},
        {"struct a { int i; }; struct s { int n; a *data; };", "'data[n]'"},
        {"struct a { int i; }; struct s { int m; float w[m]; a *p; };", "'p[m]'"},
        {"struct a { a *next; }; struct s { int size; a *pool; };", "'pool[size]'"},
        {"struct s { int degree; s *children; };", "'children[degree]'"},
        {"struct s { int n; double x[]; };", "flexible array"},
        {"struct s { union { int a; } u; };", "1:12: error: a union"},
        {"struct s { int a : 3; };", "bit field"},
        {"struct s { int : 3; };", "bit field"},
        {"struct s { void *p; };", "void pointer"},
        {"struct s { void p; };", "void has no size"},
        {"typedef int (*f)(int); struct s { f g; };", "pointer to a function"},
        {"struct __attribute__((packed)) s { int a; };", "can change a layout"},
        {"struct s { int a; } __attribute__((packed));", "can change a layout"},
        {"struct s { int count; double x[cuont]; };", "did you mean 'count'?"},
        {"struct s { int n; double x[n + 1]; };", "only by itself"},
        {"struct s { float n; double x[n]; };", "no single integer"},
        {"struct s { int x[0]; };", "cannot have 0 elements"},
        {"struct s { int x[2 - 5]; };", "cannot have -3 elements"},
        {"struct s { int x[1 / 0]; };", "divides by zero"},
        {"struct s { int x[1 << 32]; };", "shifted"},
        {"struct s { int x[1L << 40][1L << 40]; };", "larger than any memory"},
        {"struct s { int a; long a; };", "1:24: error: 'a' is declared twice"},
        {"struct s { int a; }; struct s { int a; };", "defined twice"},
        {"struct s { struct s inner; };", "cannot contain itself"},
        {"struct s { struct t inner; }; struct t { int a; };", "not defined yet"},
        {"struct node { single struct nod *next; };", "never defined; did you mean 'node'?"},
        {"typedef struct { node *next; } node;", "write 'struct node'"},
        {"struct s { int a\n int b; };", "1:17: error: expected ';' before 'int'"},
        {"struct s { int a; }\nstruct t { int a; };", "1:20: error: expected ';'"},
        {"struct s { int a;", "expected '}', but the text ends"},
        {"struct s { };", "at least one member"},
        {"struct { int a; };", "needs a tag"},
        {"struct s { struct { int a; }; };", "needs a member's name"},
        {"struct s { long float a; };", "'long float' is not a type"},
        {"#ifdef USE_FLOAT\n#endif", "1:8: error: only your build knows whether 'USE_FLOAT'"},
        {"#if DIM == 3\n#endif", "only your build knows whether 'DIM'"},
        {"#if 1 1\n#endif", "expected the end of the line"},
        {"#if\n#endif", "expected a condition"},
        {"#if defined(\n#endif", "expected a macro's name"},
        {"struct a { double x; }; struct s { double t; struct a *atoms; };", "'atoms[n]'"},
        {"struct a { double x; }; struct s { a *species[2]; };", "each of 'species'"},
        {"struct cell { int nchildren; struct cell *child; };", "'child[nchildren]'"},
        {"struct cell { int k; double w[k]; struct cell *child; };", "'child[k]'"},
        {"struct b { int nbytes; char *data; };",
         "'data[nbytes]' in place of '*data' for an array, or 'string'"},
        {"int N = 3; struct s { double x[N]; };", "neither a member nor a constant"},
        {"const int n = 3; struct s { int n; double x[n]; };", "both a member and a constant"},
        {"struct s { int nx, ny; double x[nx*ny]; };", "write 'x[nx][ny]'"},
        {"struct s { int n; double x[3*n]; };", "write 'x[n][3]'"},
        {"struct s { double x = 2 * 3.14; };", "write the result as one number"},
        {"#if 0\nstruct s { int a; };", "1:2: error: this has no #endif"},
        {"#if 1\n#else\n#else\n#endif", "follows an #else"},
        {"#endif", "has no #if"},
        {"#pragma pack(1)", "the only directives"},
        {"#define F(x) x\nstruct s { int a[F(1)]; };", "2:18: error: a macro that takes"},
        {"enum e { A, A };", "declared twice"},
        {"enum e : uint8_t { A = 255, B };", "'B' does not fit in uint8"},
        {"enum e { A = -1, B = ~0ull };", "no integer holds"},
        {"enum e { A }; struct s { struct e *x; };", "an enum, not a structure"},
        {"typedef int t; typedef long t;", "already another type"},
        {"typedef int row[n];", "only a member can have a length"},
        {"struct s { int a; uint8_t x = 256; };", "1:27: error: "},
        {"struct s { double x = 1.0 / 3; };", "only with integers"},
        {"struct s { int x[2][1] = {{1}, {2}}; };", "one pair of braces"},
    };
    cairn_type *type;

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        assert_fails(cairn_type_parse(cases[i][0], &type), CAIRN_INVALID, cases[i][1]);
        assert_null(type);
    }
}

static void nesting_is_limited(void **state UNUSED)
{
    static const char *const cases[][2] = {
        {"", "struct { "},
        {"struct s { int ", "("},
        {"struct s { int x[", "("},
        {"struct s { int x[", "~"},
        {"struct s { int x[", "1?1:"},
        {"struct s { int x[", "sizeof(int["},
        {"enum e ", ": enum "},
    };
    cairn_type *type;

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        char *text = make_memory(2000000), *end = stpcpy(text, cases[i][0]);

        for (size_t n = 0; n < 100000; n++)
            end = stpcpy(end, cases[i][1]);
        assert_fails(cairn_type_parse(text, &type), CAIRN_LIMIT, "nested more than 64 deep");
    }
    assert_fails(cairn_type_parse("struct s { int x[1][1][1][1][1][1][1][1][1]; };", &type),
                 CAIRN_LIMIT, "1:16: error: ");
}

static void a_schema_has_every_type_by_each_of_its_names(void **state UNUSED)
{
    const cairn_type *type, *same;
    cairn_schema *schema;

    assert_ok(cairn_schema_parse("enum { N = 2 }; enum colour { RED };"
                                 "typedef struct node_s { single struct edge *out; } node;"
                                 "struct edge { single node *to; colour c; }; typedef node vertex;",
                                 NULL, &schema));
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(cairn_type_name(cairn_schema_at(schema, i)),
                            ((const char *[]){"colour", "node", "edge"})[i]);
    assert_null(cairn_schema_at(schema, 3));
    assert_ok(cairn_schema_find(schema, "node_s", &type));
    assert_ok(cairn_schema_find(schema, "vertex", &same));
    assert_ptr_equal(type, same);
    assert_ptr_equal(cairn_type_field(type, "out")->type, cairn_schema_at(schema, 2));
    assert_fails(cairn_schema_find(schema, "egde", &type), CAIRN_NOT_FOUND, "mean \"edge\"?");
    cairn_schema_free(schema);
}

static void a_text_may_have_many_types(void **state UNUSED)
{
    char *text = make_memory(2000000), *end = text;
    cairn_schema *schema;

    for (int i = 0; i < 20000; i++)
        end += sprintf(end, "struct s%d { int id; struct s%d *next; };\n", i, i);
    assert_ok(cairn_schema_parse(text, NULL, &schema));
    assert_string_equal(cairn_type_name(cairn_schema_at(schema, 19999)), "s19999");
    cairn_schema_free(schema);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEXT_TEST(a_pasted_header_is_read),
        TEXT_TEST(conditions_choose_lines),
        TEXT_TEST(conditions_are_computed),
        TEXT_TEST(a_const_integer_is_a_constant),
        TEXT_TEST(links_and_strings_need_no_further_word),
        TEXT_TEST(the_text_may_define_library_names),
        TEXT_TEST(defaults_become_a_field_tables_text),
        TEXT_TEST(a_mistake_is_shown_in_its_line),
        TEXT_TEST(each_mistake_names_its_cause),
        TEXT_TEST(nesting_is_limited),
        TEXT_TEST(a_schema_has_every_type_by_each_of_its_names),
        TEXT_TEST(a_text_may_have_many_types),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
