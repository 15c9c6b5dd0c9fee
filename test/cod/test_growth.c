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

#define VECTOR "typedef struct { int n; double x[n]; } V;"

static void an_array_and_its_pointers_agree(void)
{
    static const value_row rows[] = {
        {VECTOR "V v = {2, calloc(2, 8)}; v.x[0] = 9; v.n = 0; v.n++; return v.x[0];", 0},
        {VECTOR "V v = {2, input.values}; v.n++; return v.x[1] + v.x[2];", -2},
        {VECTOR "V v = {2}; double *top = &v.x[1]; *top = 9; v.n--; return *top;", 9},
        {VECTOR "V v = {2}; double *p = v.x; v.n = 1; p[1] = 9; v.n = 2; return v.x[1];", 0},
        {VECTOR "double *p = malloc(8); V v = {1, p}; v.n = 99; p[0] = 3; return v.x[0];", 3},
        {VECTOR
         "double *p = malloc(8); V a = {1, p}, b = {1, p}; a.x[0] = 5; return b.x[0] + p[0];",
         5},
        {VECTOR "double f(double *p) { V a = {2, p}; a.x[a.n++] = 1; return sum(a.x); }"
                "double *p = malloc(16); p[0] = 7; f(p); return f(p);",
         8},
        {VECTOR "V a = {1}, b = {1}; a.x[0] = 1; b.x[0] = 2; double *t = a.x; a.x = b.x; b.x = t;"
                "return a.x[0] * 10 + b.x[0];",
         21},
        {"double a[input.count], b[input.count], *p = a; b[0] = 4; a = b; return p[0];", 4},
        {"output.rows = output.columns = 2; double *row = output.grid[1]; output.columns = 3; "
         "row[0] = 7;"
         "return output.grid[1][0];",
         7},
        {"int m[3][3], k = 0; m[k++][k++] = 5; return m[0][1];", 5},
        {"typedef struct { int n; node all[n]; node *head; } G;"
         "G make(int v) { G g = {2}; g.head = g.all; g.head.value = v; return g; }"
         "G a = make(1), b = make(8); a.all[0].value++; return a.head.value * 10 + b.head.value;",
         28},
    };

    expect_values(rows);
}

static void memory_follows_the_size_of_the_work(void)
{
    static const value_row rows[] = {
        {"struct { int r, c; char m[r][c]; } a = {100}; while (a.c < 1000) a.m[99][a.c++] = 1; "
         "return sum(a.m);",
         1000},
        {VECTOR
         "for (int k = 0; k < 200; k++) { struct { V v[2]; } a; a.v[1].n = 10000; } return 3;",
         3},
        {"atom a = input.first; long s = 0;"
         "int count(atom b) { return length(b.x); } for (int k = 0; k < 99999; k++) s += count(a); "
         "return s;",
         99999},
    };

    given.spec.settings = "snippet_memory=1MiB";
    expect_values(rows);
}

static void a_fault_leaves_the_rows_of_a_static_alone(void)
{
    cairn_snippet *snippet =
        compile("static struct { int r, c; int a[r][c], b[r][c][1000000]; } s;"
                "if (s.r) return s.a[1][0]; s.r = s.c = 2; s.a[1][0] = 7; s.c = 1000;",
                TINYCC);

    assert_int_equal(try_call(snippet), CAIRN_FAULT);
    assert_int_equal(call(snippet).value, 7);
    cairn_snippet_free(snippet);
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

static int root_value(const mesh *whole)
{
    return whole->root->value;
}

static void a_graph_is_copied_whole(void)
{
    cairn_host *host;
    mesh in;
    vertex apart = {9, NULL, &in}, ring[2] = {{1, &ring[1], &in}, {2, &ring[0], &in}};

    apart.next = &ring[0];
    in = (mesh){2, ring, &ring[1], &apart};
    given.spec.input = given.spec.output =
        type_from("struct vertex { int value; single vertex *next; single struct mesh *mesh; };"
                  "struct mesh { int count; vertex vertices[count]; single vertex *root; single "
                  "vertex *apart; };");
    given.input = &in;
    assert_int_equal(cairn_host_create(&host), CAIRN_OK);
    assert_int_equal(cairn_host_add_type(host, given.spec.input), CAIRN_OK);
    assert_int_equal(
        cairn_host_add_function(host, "int root_value(const mesh *)", (cairn_function *)root_value),
        CAIRN_OK);
    given.spec.host = host;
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

    static const value_row rows[] = {
        {"output = input; output.count++; output.vertices[1].value = 7; return "
         "root_value(&output);",
         7},
        {"output = input; mesh before = output; output.root.value = 7; return "
         "before.vertices[1].value;",
         2},
        {"mesh m = {2}; m.root = &m.vertices[1]; output = m; return output.root == "
         "&output.vertices[1];",
         1},
    };

    expect_values(rows);
    cairn_host_free(host);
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
        SOLO(an_array_and_its_pointers_agree),
        SOLO(memory_follows_the_size_of_the_work),
        SOLO(a_fault_leaves_the_rows_of_a_static_alone),
        SOLO(a_graph_is_copied_whole),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
