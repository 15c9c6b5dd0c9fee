/* Snippets on records: fields of every shape, sizing, copies and pointers. */
#include "test/cod/rows.h"

static void every_shape_is_read(void)
{
    static const value_row rows[] = {
        {"return input.id * 1000 + input->small;", 7200},
        {"return input.on == true && input.phase == LIQUID && GAS == 6;", 1},
        {"enum phase p = input.phase; phase q = GAS; switch (p) { case LIQUID: return q; }", 6},
        {"return input.wide * 2 + hypot(input.z.re, input.z.im);", 10},
        {"return input.tag == \"full\" && strlen(input.tag) == 4 && input.tag[3] == 'l';", 1},
        {"return input.name == \"roof\" && input.name[4] == 0 && !input.none;", 1},
        {"return input.letters == \"abc\" && length(input.letters) == 3;", 1},
        {"return input.values[2] * 10 + input.marks[input.count - 1];", 81},
        {"return input.fixed[1][0] * 100 + input.grid[1][2];", 423},
        {"int s = 0; for (int i = 0; i < input.rows; i++) for (int j = 0; j < input.columns; j++)"
         "  s += input.apart[i][j]; return s;",
         156},
        {"return input.words[0] < input.words[2] && input.words[1] == NULL;", 1},
        {"return input.atoms[1].x[2] * 10 + input.first.x[0] + (input.atoms[0].element == \"H\");",
         70},
        {"return input.graph.next->next.value + input.graph->adjacent[0].value + *input.scale;",
         150},
        {"int s = 0; node *n = input.graph; do s += n.value; while ((n = n.next) != input.graph);"
         "return s;",
         60},
        {"return sizeof(sample) == sizeof input && sizeof(struct atom) == 32 && "
         "sizeof input.fixed[0] == 12;",
         1},
    };

    expect_values(rows);
}

static void every_shape_is_written(void)
{
    static const output_row rows[] = {
        {"return 1;", "name", "NULL"},
        {"output.small = input.small + 100;", "small", "44"},
        {"output.on = 256;", "on", "1"},
        {"output.phase = GAS;", "phase", "6"},
        {"output.wide = input.wide / 2;", "wide", "1.25"},
        {"output.z = input.z; output.z.re += output.z.im; output.z.im = 0;", "z", "7"},
        {"output.tag = \"four\"; output.tag = \"ab\";", "tag", "ab"},
        {"output.fixed = input.fixed; output.fixed[1][2]++;", "fixed[1][2]", "7"},
        {"output.rows = 3; output.columns = 2; output.grid[2][1] = 5;", "grid[2][1]", "5"},
        {"output.columns = 2; output.rows = 3; output.apart[2][1] = 5;", "apart[2][1]", "5"},
        {"output.rows = 1; output.columns = 3; output.apart[0] = input.apart[1];", "apart[0][2]",
         "60"},
        {"output.word_count = 2; output.words[1] = input.name;", "words[1]", "roof"},
        {"output.atom_count = 2; output.atoms[1].n = 4; output.atoms[1].x[3] = 2.5;",
         "atoms[1].x[3]", "2.5"},
        {"output.graph = input.graph.next;", "graph.next.value", "30"},
        {"node n = {4}; n.next = &n; n.adjacent[n.degree++] = input.graph; output.graph = &n;",
         "graph.next.adjacent[0].value", "10"},
        {"output.scale = malloc(sizeof(double)); *output.scale = 3;", "scale", "3"},
        {"output.letter_count = 2; output.letters = input.letters;", "letters", "ab"},
    };

    expect_outputs(rows);
}

static void a_length_sizes_its_arrays(void)
{
    static const value_row rows[] = {
        {"output.count = 9; return length(output.values) + length(output.marks) + "
         "sum(output.values);",
         18},
        {"for (int i = 0; i < 20000; i++) output.marks[output.count++] = i;"
         "return sum(output.marks) + sum(output.values);",
         199990000},
        {"output.count = 1; output.values[0] = 5; output.count += 9999;"
         "return sum(output.values);",
         5},
        {"output = input; output.count = 2; return sum(output.marks);", 4},
        {"output = input; output.count = 6; return sum(output.marks) * 10 + output.marks[5];", 90},
        {"output = input; output.columns = 2000; output.rows = 4;"
         "return sum(output.apart[1]) + sum(output.apart[3]);",
         150},
        {"output.rows = 3; output.columns = 1; output.rows = 1; output.columns = 5000;"
         "output.rows = 3; return ++output.apart[2][4999];",
         1},
        {"output.columns = 2; for (int i = 0; i < 900; i++) output.apart[output.rows++][1] = i;"
         "return output.apart[7][1] + output.apart[899][1];",
         906},
        {"for (int i = 0; i < 300; i++) { atom a = {i}; a.x[a.n++] = i;"
         "  output.atoms[output.atom_count++] = a; }"
         "return output.atoms[17].x[0] + output.atoms[299].x[0];",
         316},
        {"struct { int n; double x[n]; } v; v.n = 3; v.x[2] = 4; return length(v.x) + v.x[2];", 7},
        {"struct { int n, m; int x[n][m], y[n][2]; } v = {2, 3}; v.x[1][2] = v.y[1][1] = 2;"
         "return length(v.x) * 100 + length(v.y) * 10 + sum(v.x) + sum(v.y);",
         644},
        {"void add(sample *s, double x) { s.values[s.count++] = x; }"
         "add(&output, 2); add(output, 3); return sum(output.values);",
         5},
        {"double x[input.count]; x[3] = 2; return length(x) + sum(x);", 6},
        {"int n = 0; int x[n]; return length(x);", 0},
    };

    expect_values(rows);
}

static void a_copy_has_its_own_arrays(void)
{
    static const value_row rows[] = {
        {"output = input; output.values[0] = 9; return output.values[0] * input.values[2];", 72},
        {"output = input; double *p = output.grid[1]; p[0]++; return output.grid[1][0];", 22},
        {"output = input; output.apart[1][1] = 0; return input.apart[1][1] + sum(output.apart[1]);",
         150},
        {"output = input; output.atoms[1].x[0] = 3; output.first.x[0] = 0;"
         "return sum(output.atoms[1].x) + input.first.x[0];",
         22},
        {"output = input; output.words[1] = \"two\"; return !input.words[1];", 1},
        {"output = input; memset(output.marks, 0, 8); return sum(output.marks);", 5},
        {"output = input; atom *a = output.atoms; a[1].n = 9; return sum(output.atoms[1].x);", 12},
        {"atom a = input.first, b = a; a.x[0] = 1; return b.x[0];", 9},
        {"double spoil(atom a) { return a.x[0] = 1; } atom a = input.first;"
         "return spoil(a) + a.x[0];",
         10},
        {"atom make(int n) { atom a; a.n = n; a.x[0] = n; return a; }"
         "atom a = make(2), b = make(3); return a.x[0] * 10 + b.x[0];",
         23},
        {"output = input; output = output; output.first = output.atoms[1];"
         "output.atoms[1].x[0] = 0; return sum(output.first.x);",
         12},
        {"double x[] = {1, 2, 3}; output.count = 2; output.values = x; x[0] = 9;"
         "return sum(output.values);",
         3},
        {"output.values = input.values; output.count = input.count; output.values[0] = 0.5;"
         "return sum(output.values);",
         11},
        {"sample s = input; return s.graph == input.graph;", 1},
        {"output = input; node n = *input.graph; n.value = 1; n.adjacent[0] = &n;"
         "return n.adjacent[0].value + input.graph.adjacent[0].value;",
         21},
    };

    expect_values(rows);
}

static void arrays_that_never_change_are_shared(void)
{
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet =
            compile("output.first = input.first; output.first.id = sum(output.first.x);", t);
        const sample *output = call(snippet).output;

        assert_ptr_equal(output->first.x, the_sample()->first.x);
        assert_int_equal(output->first.id, 9);
        cairn_snippet_free(snippet);
    }
}

static void a_pointer_knows_its_reach(void)
{
    static const value_row rows[] = {
        {"double *p = input.values, *q = &input.values[1], *r = &q[2];"
         "return length(p) * 100 + length(q) * 10 + length(r);",
         431},
        {"int x = 1, *p = &x; *p += 4; return x * 10 + length(p);", 51},
        {"int (*row)[3] = input.fixed; int *all = input.fixed; return row[1][1] * all[5];", 30},
        {"void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }"
         "int v[] = {1, 2}; swap(&v[0], &v[1]); return v[0];",
         2},
        {"int *later(void) { int v[3] = {1, 2, 3}, *p = &v[1]; return p; } return sum(later());",
         5},
        {"long *p = malloc(10 * sizeof *p); int *q = calloc(3, sizeof(int)); p[9] = 5; free(p);"
         "return length(p) * 100 + length(q) * 10 + sum(p) + sum(q);",
         1035},
        {"double *p = (double *)malloc(16); output.values = p; output.count = 2; p[1] = 6;"
         "return output.values[1];",
         6},
        {"double *p = malloc(24); output.values = &p[1]; output.count = 2; p[1] = 6;"
         "return output.values[0];",
         0},
        {"struct { int n; int x[n]; } a = {1}, b = {1}; int *p = malloc(4), *q = malloc(4);"
         "int *r = malloc(4); a.x = p; b.x = r; *p = 1; *r = 2; int s = a.x[0] + b.x[0];"
         "a.x = q; *q = 40; return s + a.x[0];",
         43},
        {"struct link { int v; struct link *next; } *head = NULL;"
         "for (int i = 1; i <= 100; i++) { struct link *l = malloc(sizeof *l);"
         "  l->v = i; l->next = head; head = l; }"
         "int s = 0; for (; head; head = head->next) s += head->v++; return s;",
         5050},
        {"double *p = input.on ? malloc(24) : input.values; return length(p);", 3},
        {"long all(int *a, int n) { return n ? a[0] + all(&a[1], n - 1) : length(a); }"
         "return all(input.marks, 4) + length(&output.values[0]);",
         9},
        {"double *p = input.on ? input.values : NULL; return p && p == &input.values[0];", 1},
    };

    expect_values(rows);
}

static void a_broken_array_of_the_host_is_not_followed(void)
{
    static const error_row rows[] = {
        {"return input.values@[0];", "which has 0 elements"},
        {"return input.grid@[0][0];", "which has 0 elements"},
        {"sample s; s @= input; return s.values[0];", "an array is NULL, but its length is not 0"},
        {"atom a = input.@first; return a.x[5];", "the length 'n' cannot be -1"},
    };
    sample broken = {.count = 3, .rows = -2, .grid = &(double){1}, .first = {.n = -1}};

    given = (setup){{.input = sample_type(), .output = sample_type()}, .input = &broken};
    expect_faults(rows);
}

static void a_call_needs_its_input(void)
{
    cairn_snippet *snippet = compile("output = input;", TINYCC);

    given.input = call(snippet).output;
    assert_status(try_call(snippet), CAIRN_INVALID);
    assert_error_holds("cannot take its own output");
    given.input = NULL;
    assert_status(try_call(snippet), CAIRN_INVALID);
    assert_error_holds("needs an input of type 'sample'");
    assert_int_equal(info_of(snippet).faults, 0);
    cairn_snippet_free(snippet);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(every_shape_is_read),
        SOLO(every_shape_is_written),
        SOLO(a_length_sizes_its_arrays),
        SOLO(a_copy_has_its_own_arrays),
        SOLO(arrays_that_never_change_are_shared),
        SOLO(a_pointer_knows_its_reach),
        SOLO(a_broken_array_of_the_host_is_not_followed),
        SOLO(a_call_needs_its_input),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
