/* `cairn dump`, on records of every kind and shape. */
#include "test/tools/support.h"

#include <cairn/records.h>
#include <cairn/schema.h>

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

/* Appends to the file "f", and returns the id of the type as text. */
static const char *append(const char *text, const void *record, const cairn_attributes *attributes)
{
    static char id[17];
    cairn_record_writer *writer;
    cairn_type *type;

    assert_ok(cairn_type_parse(text, &type));
    assert_ok(cairn_record_writer_append("f", &writer));
    assert_ok(cairn_record_write_with(writer, type, record, attributes));
    assert_ok(cairn_record_writer_close(writer));
    snprintf(id, sizeof id, "%016" PRIx64, cairn_type_id(type));
    cairn_type_release(type);
    return id;
}

static void every_kind_and_shape_is_shown(void **state UNUSED)
{
    struct {
        bool on;
        unsigned mode[2];
        char names[2][3];
        int16_t rows;
        float *grid;
        struct {
            double complex z;
            uint64_t big;
        } in;
        double odd[3], *none;
    } record = {true,
                {1, 7},
                {{'a', 'b', 'c'}, "d"},
                2,
                (float[]){0.1F, 2, 3, 4},
                {1 - 2 * I, UINT64_MAX},
                {NAN, -0.0, 0.1 + 0.2},
                NULL};

    append("struct s { bool on; enum mode { A, B } mode[2]; char names[2][3]; short rows;"
           "  float grid[rows][2]; struct { double complex z; uint64_t big; } in;"
           "  double odd[3]; single double *none; };",
           &record, NULL);
    CAIRN(0, "dump", "f");
    assert_string_equal(out, "record 0 of type s\n  on: true\n  mode: [B, 7]\n"
                             "  names: [\"abc\", \"d\"]\n  rows: 2\n  grid: [[0.1, 2], [3, 4]]\n"
                             "  in: {z = [1, -2], big = 18446744073709551615}\n"
                             "  odd: [NaN, -0, 0.30000000000000004]\n  none: null\n");
    CAIRN(0, "dump", "--json", "f");
    assert_json("0/fields",
                "{'on': true, 'mode': {'elements': 2, 'values': ['B', 7]},"
                " 'names': {'elements': 2, 'values': ['abc', 'd']}, 'rows': 2,"
                " 'grid': {'elements': 4, 'shape': [2, 2], 'values': [[0.1, 2.0], [3.0, 4.0]]},"
                " 'in': {'z': [1.0, -2.0], 'big': '18446744073709551615'}, 'none': null,"
                " 'odd': {'elements': 3, 'values': ['NaN', -0.0, 0.30000000000000004]}}");
    CAIRN(0, "dump", "--csv", "f");
    assert_string_equal(
        out,
        "\"_record\",\"on\",\"mode[0]\",\"mode[1]\",\"names[0]\",\"names[1]\",\"rows\",\"grid\","
        "\"in.z.real\",\"in.z.imaginary\",\"in.big\",\"odd[0]\",\"odd[1]\",\"odd[2]\","
        "\"none\",\"_targets\"\n"
        "0,true,\"B\",7,\"abc\",\"d\",2,\"[[0.1, 2.0], [3.0, 4.0]]\",1,-2,"
        "18446744073709551615,NaN,-0,0.30000000000000004,,\n");
    CAIRN(0, "dump", "--list", "--var", "grid", "--var", "mode", "f");
    assert_string_equal(out, "record 0 of type s\n  mode: mode[2]\n  grid: float32[rows][2]\n");
}

static void text_stays_text(void **state UNUSED)
{
    const char *texts[] = {"a\", b\\\n", "=1+1", " @x", "-2", "\x1b\xff\xc3\xa9", "", NULL};

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        append("struct s { char *t named \"+a: \\\"b\\\"\"; };", &texts[i], NULL);
    CAIRN(0, "dump", "f");
    assert_contains(out, "\n  \"+a: \\\"b\\\"\": \"a\\\", b\\\\\\x0a\"\n");
    assert_contains(out, ": \"\\x1b\\xff\xc3\xa9\"\n");
    CAIRN(0, "dump", "--json", "f");
    assert_string_equal(json_string_value(out_at("0/fields/+a: \"b\"")), texts[0]);
    assert_string_equal(json_string_value(out_at("4/fields/+a: \"b\"")), "\x1b\\xff\xc3\xa9");
    CAIRN(0, "dump", "--csv", "f");
    assert_string_equal(out, "\"_record\",\"'+a: \"\"b\"\"\"\n0,\"a\"\", b\\\n\"\n1,\"'=1+1\"\n"
                             "2,\"' @x\"\n3,\"'-2\"\n4,\"\\x1b\\xff\xc3\xa9\"\n5,\"\"\n6,\n");
}

typedef struct node {
    int id;
    struct node *next;
} node;

#define NODE "struct node { int id; node *next; };"

static void shared_targets_are_shown_once(void **state UNUSED)
{
    node nodes[3] = {{0, &nodes[1]}, {1, &nodes[1]}, {2, NULL}}, ring = {8, NULL},
         other = {9, &ring};
    double shared = 1.5, own = 2.5;
    struct {
        int n;
        node *nodes;
        double *x[3];
    } graph = {3, nodes, {&shared, &own, &shared}};

    ring.next = &other;
    append(NODE "struct graph { int n; node nodes[n]; single double *x[3]; };", &graph, NULL);
    append(NODE, &ring, NULL);
    CAIRN(0, "dump", "f");
    assert_string_equal(out,
                        "record 0 of type graph\n  n: 3\n"
                        "  nodes: [{id = 0, next = #1}, #1, {id = 2, next = null}]\n"
                        "  x: [#2, 2.5, #2]\n  #1: {id = 1, next = #1}\n  #2: 1.5\n"
                        "record 1 of type node\n  id: 8\n  next: #1\n  #1: {id = 9, next = #0}\n");
    CAIRN(0, "dump", "--json", "f");
    assert_json("0/targets", "{'1': {'id': 1, 'next': {'$ref': 1}}, '2': 1.5}");
    CAIRN(0, "dump", "--csv", "--type", "node", "f");
    assert_string_equal(out, "\"_record\",\"id\",\"next\",\"_targets\"\n1,8,\"{\"\"$ref\"\": 1}\","
                             "\"{\"\"1\"\": {\"\"id\"\": 9, \"\"next\"\": {\"\"$ref\"\": 0}}}\"\n");
}

static void a_chain_of_any_length_is_shown(void **state UNUSED)
{
    const int length = 200000;
    node *list = calloc(length, sizeof *list);

    for (int i = 0; i < length; i++)
        list[i] = (node){i, i + 1 < length ? &list[i + 1] : NULL};
    append(NODE, list, NULL);
    for (int i = 0; i < length; i++)
        list[i].id = i + 1 < length;
    append("struct tree { int n; tree kids[n]; };", list, NULL);
    free(list);

    CAIRN(0, "dump", "--all", "--step", "0", "f");
    assert_contains(out, "\n  #199999: {id = 199999, next = null}\n");
    CAIRN(0, "dump", "--all", "--json", "--step", "1", "f");
    assert_non_null(out_at("0/targets/1/kids"));
    assert_contains(out, "{\"n\": 0, ");
    CAIRN(0, "dump", "f");
    assert_contains(out, "\n  #8: {id = 8, next = #9}\n  ... more targets\n");
    CAIRN(0, "dump", "--json", "f");
    assert_json("0/targets/more", "true");
}

static void an_empty_array_costs_nothing_whatever_its_shape(void **state UNUSED)
{
    struct {
        int64_t rows, columns;
        double *grid;
    } record = {2, 0, NULL};
    const char *text = "struct s { long rows, columns; double grid[rows][columns]; };";

    append(text, &record, NULL);
    record.rows = 1000000000000;
    append(text, &record, NULL);
    CAIRN(0, "dump", "--all", "f");
    assert_contains(out, "  grid: [[], []]\n");
    assert_contains(out, "  grid: [... 1000000000000 more]\n");
}

static void a_table_has_one_type(void **state UNUSED)
{
    append("struct frame { int count; };", &(int){1}, NULL);
    append("struct note { char *title; };", &(const char *){"hi"}, NULL);
    const char *id = append("struct frame { int count, more; };", (int[]){2, 3}, NULL);

    CAIRN(1, "dump", "--csv", "f");
    assert_string_equal(out, "");
    assert_contains(err, "records of 3 types");
    CAIRN(1, "dump", "--csv", "--type", "frame", "f");
    assert_contains(err, id);
    CAIRN(0, "dump", "--csv", "--type", id, "f");
    assert_string_equal(out, "\"_record\",\"count\",\"more\"\n2,2,3\n");
    CAIRN(0, "dump", "--csv", "--step", "1", "f");
    assert_string_equal(out, "\"_record\",\"title\"\n1,\"hi\"\n");

    CAIRN(1, "dump", "--type", "fraem", "f");
    assert_contains(err, "has the type \"fraem\"; did you mean \"frame\"?");
    CAIRN(1, "dump", "--var", "cuont", "f");
    assert_string_equal(out, "");
    assert_string_equal(err, "cairn: no record that was read from f has \"cuont\"; "
                             "did you mean \"count\"?\n");
    CAIRN(1, "dump", "--step", "7-", "f");
    assert_contains(err, "f holds no record 7-");
}

static void the_types_of_a_file_parse_back(void **state UNUSED)
{
    const cairn_type *type;
    cairn_schema *schema;

    append("struct frame { int count; };", &(int){1}, NULL);
    const char *id = append(NODE "struct frame { node first; };", &(node){0}, NULL);

    CAIRN(0, "dump", "--types", "f");
    assert_ok(cairn_schema_parse(out, NULL, &schema));
    assert_ok(cairn_schema_find(schema, id, &type));
    assert_non_null(cairn_type_field(type, "first"));
    cairn_schema_free(schema);
    CAIRN(0, "dump", "--types", "--json", "--step", "0", "f");
    assert_json("types/0/name", "'frame'");
    assert_json("text", "'struct frame {\\n    int32_t count;\\n};\\n'");
}

static void attributes_are_shown(void **state UNUSED)
{
    cairn_attributes *attributes;

    assert_ok(cairn_attributes_create(NULL, &attributes));
    assert_ok(cairn_attributes_set_integer(attributes, "rank", 3));
    assert_ok(cairn_attributes_set_text(attributes, "site", "a"));
    append("struct s { int n; };", &(int){1}, NULL);
    append("struct s { int n; };", &(int){2}, attributes);
    cairn_attributes_free(attributes);

    CAIRN(0, "dump", "f");
    assert_contains(out, "record 1 of type s, attributes {rank = 3, site = \"a\"}\n");
    CAIRN(0, "dump", "--json", "f");
    assert_json("1/attributes", "{'rank': 3, 'site': 'a'}");
    CAIRN(0, "dump", "--csv", "f");
    assert_string_equal(out, "\"_record\",\"n\",\"_attributes\"\n0,1,\n"
                             "1,2,\"{\"\"rank\"\": 3, \"\"site\"\": \"\"a\"\"}\"\n");
}

static void a_torn_end_is_mentioned(void **state UNUSED)
{
    static const char large[4096];
    struct stat file;

    append("struct s { int n; };", &(int){1}, NULL);
    append("struct t { char text[4096]; };", large, NULL);
    assert_int_equal(stat("f", &file), 0);
    assert_int_equal(truncate("f", file.st_size - 2000), 0);
    CAIRN(0, "dump", "--csv", "f");
    assert_string_equal(out, "\"_record\",\"n\"\n0,1\n");
    assert_contains(err, "bytes of an unfinished record");
}

static void append_particles(void)
{
    struct {
        float mass, pos[2];
    } p[] = {{1, {2, 3}}, {4, {5, 6}}};

    for (int n = 0; n < 3; n++) {
        struct {
            double complex psi;
            int n;
            void *p;
        } frame = {n - 2 * I, n, p};

        append("struct particle { float mass, pos[2]; };"
               "struct frame { double complex psi; int n; particle p[n]; };",
               &frame, NULL);
    }
}

static void a_path_picks_part_of_a_record(void **state UNUSED)
{
    append_particles();
    CAIRN(0, "dump", "--var", "p[1].pos", "f");
    assert_string_equal(out, "record 2 of type frame\n  \"p[1].pos\": [5, 6]\n");
    CAIRN(0, "dump", "--json", "--var", "psi.im", "--var", "psi.im", "f");
    assert_json("0/fields", "{'psi.im': -2.0}");
    CAIRN(0, "dump", "--list", "--var", "p[1].pos", "f");
    assert_contains(out, ": float32[]\n");
    CAIRN(0, "dump", "--csv", "--var", "p[1].pos", "--var", "n", "f");
    assert_string_equal(
        out, "\"_record\",\"n\",\"p[1].pos[0]\",\"p[1].pos[1]\"\n0,0,,\n1,1,,\n2,2,5,6\n");
    CAIRN(1, "dump", "--var", "p.mass", "f");
    assert_contains(
        err, "frame.p is an array of particle, not a structure; give an index, or use --rows");
}

static void an_array_gives_a_row_for_each_element(void **state UNUSED)
{
    node nodes[2] = {{7, &nodes[1]}, {8, NULL}};

    append_particles();
    CAIRN(0, "dump", "--rows", "p", "f");
    assert_string_equal(out, "\"_record\",\"_index\",\"p.mass\",\"p.pos[0]\",\"p.pos[1]\"\n"
                             "1,0,1,2,3\n2,0,1,2,3\n2,1,4,5,6\n");
    CAIRN(0, "dump", "--rows", "p", "--var", "p.mass", "--var", "n", "f");
    assert_string_equal(out,
                        "\"_record\",\"_index\",\"n\",\"p.mass\"\n1,0,1,1\n2,0,2,1\n2,1,2,4\n");
    CAIRN(0, "dump", "--rows", "p", "--step", "0", "f");
    assert_string_equal(out, "\"_record\",\"_index\"\n");
    CAIRN(1, "dump", "--rows", "p", "--var", "p.mas", "f");
    assert_contains(err, "did you mean \"mass\"?");
    CAIRN(1, "dump", "--rows", "n", "f");
    assert_contains(err, "has an array \"n\"");
    CAIRN(2, "dump", "--rows", "p", "--json", "f");

    append(NODE "struct graph { node all[2]; };", nodes, NULL);
    CAIRN(0, "dump", "--rows", "all", "f");
    assert_contains(out, "\n3,0,7,\"{\"\"$ref\"\": 1}\",\n3,1,8,,\"{\"\"1\"\": {\"\"id\"\": 8,");
}

static void records_after_a_damaged_one_are_shown(void **state UNUSED)
{
    char bytes[4096];

    append("struct s { char t[8]; };", "first..", NULL);
    append("struct s { char t[8]; };", "second.", NULL);
    append("struct s { char t[8]; };", "third..", NULL);

    FILE *file = fopen("f", "r+e");

    assert_non_null(file);

    char *second = memmem(bytes, fread(bytes, 1, sizeof bytes, file), "second", 6);

    assert_non_null(second);
    assert_int_equal(pwrite(fileno(file), "S", 1, second - bytes), 1);
    fclose(file);
    CAIRN(1, "dump", "--csv", "f");
    assert_string_equal(out, "\"_record\",\"t\"\n0,\"first..\"\n2,\"third..\"\n");
    assert_contains(err, "at record 1: ");
    assert_string_equal(strchr(err, '\n'), "\n");
    CAIRN(1, "dump", "--json", "f");
    assert_json("1/record", "2");
}

static void a_missing_file_is_called_a_file(void **state UNUSED)
{
    CAIRN(1, "dump", "missing.rec");
    assert_contains(
        err, "the file \"missing.rec\" (No such file or directory), and there is no channel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_kind_and_shape_is_shown),
        TEST(text_stays_text),
        TEST(shared_targets_are_shown_once),
        TEST(a_chain_of_any_length_is_shown),
        TEST(an_empty_array_costs_nothing_whatever_its_shape),
        TEST(a_table_has_one_type),
        TEST(the_types_of_a_file_parse_back),
        TEST(attributes_are_shown),
        TEST(a_torn_end_is_mentioned),
        TEST(a_path_picks_part_of_a_record),
        TEST(an_array_gives_a_row_for_each_element),
        TEST(records_after_a_damaged_one_are_shown),
        TEST(a_missing_file_is_called_a_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
