/* Arrays that grow and shrink, and the pointers that lead into them. */
#include "test/cod/rows.h"

static void elements_keep_their_indexes(void)
{
    static const value_row rows[] = {
        {"output = input; output.columns = 4;"
         "return output.grid[1][0] * 100 + output.grid[0][3] + output.grid[1][3] + "
         "output.apart[1][2];",
         2160},
        {"output = input; output.columns = 1; output.columns = 3; return output.grid[1][0] + "
         "sum(output.grid);",
         53},
        {"struct { int n; int a[n][n]; } m; for (int i = 0; i < 5; i++) { m.n++; m.a[i][0] = i; "
         "m.a[0][i] += 10; }"
         "return m.a[3][0] * 100 + m.a[0][3];",
         310},
        {"struct { int n; int a[2][n][2]; } m; m.n = 1; m.a[1][0][1] = 7; m.n = 3; return "
         "m.a[1][0][1] + sum(m.a);",
         14},
    };

    expect_values(rows);
}

static void what_was_dropped_comes_back_as_zeros(void)
{
    static const value_row rows[] = {
        {"output.count = 3; output.values[2] = 5; output.count = 0; output.count = 3; return "
         "sum(output.values);",
         0},
        {"struct { int n; int x[n]; } v; v.n = 5000; for (int i = 0; i < v.n; i++) v.x[i] = 1;"
         "v.n = 10; v.n++; v.n = 5000; return sum(v.x);",
         10},
        {"struct { int n; int x[n]; } v; v.x[v.n++] = 4; v.n--; v.n++; return v.x[0];", 0},
        {"output = input; output.rows = 1; output.rows = 2; return sum(output.apart[1]) + "
         "output.apart[0][2];",
         3},
    };

    expect_values(rows);
}

static void pointers_follow_an_array_that_grows(void)
{
    static const value_row rows[] = {
        {"output.count = 1; double *p = output.values; output.count = 9999; p[0] = 7; return "
         "output.values[0];",
         7},
        {"output.atom_count = 2; atom *a = &output.atoms[1]; for (int i = 0; i < 999; i++) "
         "output.atom_count++;"
         "output.atoms[1].id = 40; a.id += 2; return output.atoms[1].id + (a == &output.atoms[1]);",
         43},
        {"void fill(double *p) { output.count = 5000; for (int i = 0; i < 2; i++) p[i] = 3; }"
         "output.count = 2; double *p = output.values; fill(p); p[1]++; return sum(output.values);",
         7},
        {"void drop(int i) { if (i == 2) output.count = 2; } output.count = 9; int i;"
         "for (i = 0; i < output.count; i++) { output.values[i] = input.values[i]; drop(i); } "
         "return i;",
         3},
        {"output.count = 4; double *p = output.values; for (int i = 0; i < input.count; i++) {"
         "output.count *= 9; p[i] = input.marks[i]; } return sum(output.values);",
         9},
        {"struct { int n; node all[n]; node *best; } g; g.n = 1; g.best = g.all; g.n = 500;"
         "g.best.value = 6; return g.all[0].value + (g.best == &g.all[0]);",
         7},
    };

    expect_values(rows);
}

static void a_local_variable_reuses_its_arrays(void)
{
    static const value_row rows[] = {
        {"struct v { int n; double x[n]; }; long s = 0; for (int i = 0; i < 2000; i++) {"
         "struct v t; t.n = 200; s += sum(t.x); t.x[i % 200] = 1; } return s;",
         0},
        {"int f(int r, int c) { int t[r][c] = {0}; t[r - 1][c - 1]++; return sum(t) + length(t); }"
         "long s = 0; for (int i = 0; i < 2000; i++) s += f(10, 20 + i % 2); return s;",
         412000},
    };

    given.spec.settings = "snippet_memory=64KiB";
    expect_values(rows);
}

static void arrays_are_ready_before_they_are_reached(void)
{
    static const value_row rows[] = {
        {"switch (1) { static int t[] = {4, 5}; case 1: return t[0]; }", 4},
        {"int f(void); int r = f(); static char t[] = \"ab\"; int f(void) { return t[1]; } return "
         "r;",
         'b'},
        {"return output.letters == \"\" && strlen(output.letters) == 0;", 1},
    };
    static const error_row twice[] = {
        {"{ param int a = 1; } { param int @a = 2; }", "already a parameter"}};

    expect_values(rows);
    expect_mistakes(twice);
}

static void a_pointer_to_a_local_is_not_returned(void)
{
    static const error_row rows[] = {
        {"char *f(void) { char b[9]; return @b; } f();", "ends with the function"},
        {"int *f(int x) { return @&x; } f(1);", "points into 'x'"},
        {"int n = 2; int (*@p)[n];", "plain variable"},
    };

    expect_mistakes(rows);
}

typedef struct vertex {
    int value;
    struct vertex *next;
    struct mesh *mesh;
} vertex;

typedef struct mesh {
    int count;
    vertex *vertices, *root, *apart;
} mesh;

static void a_graph_is_copied_whole(void)
{
    mesh in;
    vertex apart = {9, NULL, &in}, ring[2] = {{1, &ring[1], &in}, {2, &ring[0], &in}};

    apart.next = &ring[0];
    in = (mesh){2, ring, &ring[1], &apart};
    given.spec.input = given.spec.output =
        type_from("struct vertex { int value; single vertex *next; single struct mesh *mesh; };"
                  "struct mesh { int count; vertex vertices[count]; single vertex *root; single "
                  "vertex *apart; };");
    given.input = &in;
    for (tier which = 0; which < TIERS; which++) {
        cairn_snippet *snippet = compile(
            "output = input; output.vertices[1].value = 20; output.apart.value++;"
            "while (output.count < 300) { vertex *v = &output.vertices[output.count++]; v.next = "
            "output.root; }"
            "output.root.next.value += 100; return output.root.value + output.root.mesh.count;",
            which);

        for (int round = 0; round < 2; round++) {
            cairn_outcome outcome = call(snippet);
            const mesh *out = outcome.output;

            assert_int_equal(outcome.value, 320);
            assert_int_equal(out->vertices[0].value, 101);
            assert_int_equal(out->apart->value, 10);
            assert_ptr_equal(out->root, &out->vertices[1]);
            assert_ptr_equal(out->vertices[299].next, out->root);
            assert_ptr_equal(out->apart->next, out->vertices);
            assert_ptr_equal(out->vertices[0].mesh, out);
            assert_int_equal(ring[0].value + ring[1].value + apart.value, 12);
        }
        cairn_snippet_free(snippet);
    }
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(elements_keep_their_indexes),
        SOLO(what_was_dropped_comes_back_as_zeros),
        SOLO(pointers_follow_an_array_that_grows),
        SOLO(a_local_variable_reuses_its_arrays),
        SOLO(a_pointer_to_a_local_is_not_returned),
        SOLO(arrays_are_ready_before_they_are_reached),
        SOLO(a_graph_is_copied_whole),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
