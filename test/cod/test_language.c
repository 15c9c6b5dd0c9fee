/* The snippet language, but for its arithmetic and its records. */
#include "test/cod/rows.h"

static void statements_are_those_of_c(void)
{
    static const value_row rows[] = {
        {"int unused;", 1},
        {"{ return; }", 1},
        {"return LONG_MIN;", INT64_MIN},
        {"#include <math.h>\n#define N (1 + 2)\nint a[N]; return length(a) * N;", 9},
        {"int s = 0; for (int i = 0; i < 9; i++) switch (i % 4) { case 0: continue; case 1: s++;"
         "  default: s += 10; break; case 3: s += 100; } return s;",
         242},
        {"int n = 0; again: if (++n < 5) goto again; do n *= 2; while (n < 30); return n;", 40},
        {"int odd(int); int even(int n) { return !n || odd(n - 1); }"
         "int odd(int n) { return n && even(n - 1); } return even(100) * 10 + odd(100);",
         10},
        {"param int p = 1; static int s = 20; const int c = 300; enum { E = 4000 };"
         "int all(void) { return p + s + c + E + input.id * 10000 + output.id; } return all();",
         74321},
        {"typedef struct { uint8_t a; int64_t b; } pair; typedef pair two[2];"
         "return sizeof(two) + sizeof(size_t) + sizeof(bool) + (char)255;",
         40},
        {"int x = 1; { int x = 2; x++; } for (int x = 5; x < 6; x++); return x;", 1},
        {"return isnan(NAN) && isinf(INFINITY) && DBL_MAX > INT_MAX && (int)M_PI == 3 && !false;",
         1},
    };

    expect_values(rows);
}

static void what_c_leaves_open_is_settled(void)
{
    static const value_row rows[] = {
        {"int big = INT_MAX - 7 + input.id; return big + 1 < big;", 1},
        {"double zero = output.id; return 1 / zero == INFINITY && isnan(zero / zero);", 1},
        {"int i = 1; return i++ * 100 + i++ * 10 + i;", 123},
        {"int f(int a, int b, int c) { return a * 100 + b * 10 + c; } int i = 1;"
         "return f(i, ++i, i++);",
         122},
        {"int a[3], i = 0; a[i++] = i + 5; a[i] = i++ + 7; return a[0] * 100 + a[1] * 10 + a[2];",
         508},
        {"int s = 0; for (int i = 3; i < 6; i++) { static int first = i * input.id; s += first; }"
         "return s;",
         63},
    };

    expect_values(rows);
}

static void initial_values_fill_as_in_c(void)
{
    static const value_row rows[] = {
        {"int a[5] = {1, 2,}, b[] = {[3] = 4, 5, [0] = 1}, c = {6}, d[2] = {};"
         "return sum(a) * 1000 + sum(b) * 10 + length(b) + c + sum(d);",
         3111},
        {"int m[2][3] = {{1}, {4, 5}}, f[2][2] = {1, 2, 3}, g[][2] = {{1, 2}, {3}, {5}};"
         "return m[1][1] * 100 + f[1][0] * 10 + length(g);",
         536},
        {"struct { int a; struct { int b, c; } in; int d; } s = {1, 2, 3, .d = input.id};"
         "return s.in.c * 10 + s.d;",
         37},
        {"atom a[] = {input.first, {.element = \"N\", .id = 7}}; return length(a) + a[0].x[0];",
         11},
        {"double x[] = {2, 3}; atom a = {1, \"He\", 2, x}; return sum(a.x);", 5},
        {"char s[] = \"abc\", t[8] = \"de\", u[2][3] = {\"f\", \"ghi\"}; char *w[] = {s, \"j\"};"
         "return sizeof s == 4 && t[7] == 0 && u[1] == \"ghi\" && w[0] == \"abc\";",
         1},
        {"char s[] = {\"abc\"}, t[2][4] = {{\"de\"}}; return sizeof s * 10 + strlen(t[0]);", 42},
        {"const int n = 2 * 3; static const int table[n] = {1, 2, 3}; return sum(table) + n;", 12},
    };

    expect_values(rows);
}

static void strings_are_values(void)
{
    static const value_row comparisons[] = {
        {"char b[9] = \"roof\"; string s = b; return s == input.name && !(b != \"roof\");", 1},
        {"return \"a\" < \"b\" && \"b\" <= \"b\" && \"ba\" > \"b\" && input.none < \"\";", 1},
        {"return input.none == NULL && input.none != \"\" && input.name != 0;", 1},
        {"char *s = input.on ? \"yes\" : input.name; int n = 0; while (s[n]) n++; return n;", 3},
        {"string w[] = {\"a\", \"bb\", \"ccc\", \"\", \"eeeee\", \"f\"}; int n;"
         "for (int k = 0; k < 12; k++) for (int i = 0; w[k % 6][i]; i++) n++; return n;",
         24},
    };
    static const output_row copies[] = {
        {"char b[8] = \"kept\"; output.name = b; b[0] = 'w';", "name", "kept"},
        {"output.name = input.tag;", "name", "full"},
        {"output.name = &input.name[2];", "name", "of"},
        {"char b[8]; for (int i = 0; i < 3; i++) { sprintf(b, \"w%d\", i);"
         "  output.words[output.word_count++] = b; }",
         "words[1]", "w1"},
    };

    expect_values(comparisons);
    expect_outputs(copies);
}

static void the_users_text_stays_text(void)
{
    static const output_row strings[] = {
        {"output.name = \"\\\"); abort(); /* */ \\\\\";", "name", "\"); abort(); /* */ \\"},
        {"output.name = \"%s%n\\n#define x\" \"\\x41\\101\\t\xc3\xa9\";", "name",
         "%s%n\n#define xAA\t\xc3\xa9"},
        {"/* \" */ output.name = \"// ?\?/\"; // \"", "name", "// ?\?/"},
    };
    static const value_row names[] = {
        {"int c = 1, fuel = 2, frame = 3, v1 = 4, t1 = 5, result = 6, RARE = 7;"
         "int f1(int state) { return state; } int memset(int snippet) { return snippet; }"
         "goto l1; l1: return f1(c + fuel + frame) + memset(v1 + t1 + result + RARE);",
         28},
        {"output = input; output.x[0]++; return output.x[0] + output.x[1];", 4},
    };
    static const error_row faults[] = {
        {"output = input; return output.x@[2];", "which has 2 elements"},
    };
    struct odd {
        int n;
        int *x;
    } record = {2, (int[]){1, 2}};
    cairn_field fields[] = {{"*/ \"%n\\", CAIRN_INT32, .offset = offsetof(struct odd, n)},
                            {"x", CAIRN_INT32, offsetof(struct odd, x), .length = "*/ \"%n\\"}};
    cairn_type *type;

    expect_outputs(strings);
    assert_ok(cairn_type_create("\"; */ %s \\", sizeof record, fields, 2, &type));
    given = (setup){{.input = type, .output = type, .name = "snippet"}, .input = &record};
    expect_values(names);
    expect_faults(faults);
    cairn_type_release(type);
}

static void types_variables_and_fields_may_share_a_name(void)
{
    static const value_row rows[] = {
        {"return input.mass.mass + input.histogram.string;", 5},
        {"mass mass = input.mass; return mass.mass;", 2},
        {"double mass = 3; struct mass a = {mass}; mass b = a; mass *p = &b; return p.mass * mass;",
         9},
        {"double v = 2, mass = 8; return sqrt(mass * v) + fmax(1, mass * v) + (mass * v);", 36},
        {"double v, mass; mass = v = 2; double all[] = {mass * v, mass * v}; return sum(all);", 8},
        {"int v, mass[2], histogram, w; mass[1] = 4; return mass[1] + histogram;", 4},
        {"struct { int x; } mass; mass.x = 3; return mass.x;", 3},
        {"int mass; double f(mass *a, mass *b) { return a.mass + b.mass; }"
         "for (mass *m = &input.mass;;) return f(m, m) + sizeof(mass *);",
         12},
        {"double mass(mass *m) { return m.mass; } return mass(&input.mass);", 2},
        {"histogram h; histogram(h.bins, input.histogram.bins, 0, 2); return h.bins[0];", 2},
        {"int sum = sum(input.histogram.bins) + 1, max = max(sum, 4), param = 2;"
         "return sum + max * param;",
         9},
        {"int string = 2, size_t = 3; mass: return string * size_t;", 6},
    };
    const struct {
        double mass;
        int string, bins[2];
    } record = {2, 3, {0, 0}};

    given.spec.input = type_from("struct mass { double mass; };"
                                 "struct histogram { int string; int bins[2]; };"
                                 "struct event { mass mass; histogram histogram; };");
    given.input = &record;
    given.first_tier_only = true;
    expect_values(rows);
}

/* Braces around it all, declarations first, a dot for an arrow, and prototypes of what is used. */
static void the_dialect_of_evpath_is_accepted(void)
{
    static const value_row rows[] = {
        {"{int odd = input.id % 2;return odd;}", 1},
        {"#include <string.h>\n{\n    return strcmp(input.name, \"roof\");\n}", 0},
        {"{ int i; double total = 0.0; for (i = 0; i < input.count; i = i + 1) {"
         "  total = total + input.values[i]; } return total; /* cut */ }",
         12},
        {"{ static int seen = 0; seen++; output.id = input->id; return (seen % 3) == 0; }", 0},
        {"{ atom *a; string s; a = &(input.atoms[1]); s = a.element; return s == \"O\"; }", 1},
        {"{ typedef struct list { int size; int items[size]; } list; static list kept;"
         "  kept.size = 2; kept.items[1] = 8; return kept.items[1]; }",
         8},
        {"{ sample *in = input; output.first = in.first; return (*output).first.id; }", 6},
        {"{ int hops; hops = attr_ivalue(event_attrs, \"hops\"); hops++;"
         "  set_int_attr(event_attrs, \"hops\", hops); return attr_set(event_attrs, \"hops\"); }",
         1},
        {"{ output.id = (int) lrand48() % 100; output.wide = drand48(); return output.wide < 1; }",
         1},
    };

    given.first_tier_only = true;
    expect_values(rows);
}

static void each_snippet_keeps_its_own_statics(void)
{
    static const char source[] = "static int calls = 10; static double last[2];"
                                 "int next(void) { static int n; return n += 100; }"
                                 "last[calls % 2]++; return calls++ + next() + last[0] * 1000;";

    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *a = compile(source, t), *b = compile(source, t);

        assert_int_equal(call(a).value, 1110);
        assert_int_equal(call(a).value, 1211);
        assert_int_equal(call(b).value, 1110);
        assert_int_equal(call(a).value, 2312);
        cairn_snippet_free(a);
        cairn_snippet_free(b);
    }
}

static void statics_keep_strings_and_arrays_in_flat_memory(void)
{
    static const char source[] =
        "static atom last, window[5]; static string names[3];"
        "static struct { int n; atom all[n]; } batch;"
        "output = last; last = window[input.id % 5] = input; names[input.id % 3] = input.element;"
        "if (batch.n == 50) batch.n = 0;"
        "batch.all[batch.n++] = input; batch.all[batch.n - 1].x[0]++;"
        "if (input.id % 7 == 6) return 1 / (input.id - input.id);"
        "return atoi(input.id ? names[(input.id + 2) % 3] : \"0\") +"
        "    sum(window[(input.id + 1) % 5].x) + batch.all[0].x[0] + atoi(batch.all[0].element);";

    given.spec.input = given.spec.output = cairn_type_field(sample_type(), "first")->type;
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet = compile(source, t);
        size_t heap = heap_in_use();

        for (int i = 0; i < 20000; i++) {
            double x[64] = {i};
            char name[16];

            snprintf(name, sizeof name, "%d", i);
            given.input = &(atom){i, name, 1 + i % 64, x};
            if (i % 7 == 6) {
                assert_status(try_call(snippet), CAIRN_FAULT);
                continue;
            }

            cairn_outcome outcome = call(snippet);
            const atom *before = outcome.output;

            assert_int_equal(outcome.value, CM_MAX(i - 1, 0) + CM_MAX(i - 4, 0) + i / 50 * 100 + 1);
            assert_true(!i ||
                        (before->x[0] == i - 1 && strtol(before->element, NULL, 10) == i - 1));
        }
        assert_true(heap_in_use() < heap + MIB);
        cairn_snippet_free(snippet);
    }
}

static void parameters_are_set_from_text(void)
{
    static const char *const refused[][3] = {
        {"n", "128", "does not fit"},        {"n", "2.5", "does not fit"},
        {"u", "-1", "does not fit"},         {"x", "1e39", "does not fit"},
        {"on", "2", "does not fit"},         {"x", "", "not a number"},
        {"x", "2,5", "not a number"},        {"x", "1; 2", "not a number"},
        {"x", "\"1\"", "not a number"},      {"x", "ten", "'ten'"},
        {"x", "1/2", "drops the remainder"},
    };

    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet =
            compile("param int8_t n; param float x = -0.5; param unsigned u = 1; param bool on = 0;"
                    "param string label = \"a\"; output.name = label; return n * x * u + on;",
                    t);

        assert_status(try_call(snippet), CAIRN_INVALID);
        assert_error_holds("'n' of snippet has no default");
        assert_ok(cairn_snippet_set(snippet, "n", "-128"));
        assert_string_equal(((const sample *)call(snippet).output)->name, "a");
        for (size_t i = 0; i < CM_COUNT(refused); i++) {
            assert_status(cairn_snippet_set(snippet, refused[i][0], refused[i][1]), CAIRN_INVALID);
            assert_error_holds(refused[i][2]);
        }
        assert_int_equal(call(snippet).value, 64);
        assert_status(cairn_snippet_set(snippet, "lable", "b"), CAIRN_NOT_FOUND);
        assert_error_holds("did you mean \"label\"?");
        assert_ok(cairn_snippet_set(snippet, "x", "\xef\xbb\xbf 2.5e-1\r\n"));
        assert_ok(cairn_snippet_set(snippet, "u", "0x10"));
        assert_ok(cairn_snippet_set(snippet, "on", "true"));
        assert_ok(cairn_snippet_set(snippet, "label", "\"; */ \\n"));
        assert_int_equal(call(snippet).value, -511);
        assert_string_equal(((const sample *)call(snippet).output)->name, "\"; */ \\n");
        cairn_snippet_free(snippet);
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(statements_are_those_of_c),
        SOLO(what_c_leaves_open_is_settled),
        SOLO(initial_values_fill_as_in_c),
        SOLO(strings_are_values),
        SOLO(the_users_text_stays_text),
        SOLO(types_variables_and_fields_may_share_a_name),
        SOLO(the_dialect_of_evpath_is_accepted),
        SOLO(each_snippet_keeps_its_own_statics),
        SOLO(statics_keep_strings_and_arrays_in_flat_memory),
        SOLO(parameters_are_set_from_text),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
