/* `cairn check`. */
#include "test/tools/support.h"

#include <cairn/records.h>
#include <cairn/schema.h>

#define TYPES "struct in { int count; double x[count]; };\nstruct out { double sum; };\n"
static void snippets_are_checked_and_never_run(void **state UNUSED)
{
    WRITE("types", TYPES);
    WRITE("good", "for (;;) output.sum += input.x[input.count];\n");
    WRITE("a:1", "output.sum = 0;\nreturn input.cuont;\n");

    CAIRN(0, "check", "--types", "types", "--input", "in", "--output", "out", "good");
    assert_string_equal(out, "types: ok\ngood: ok\n");
    assert_string_equal(err, "");
    CAIRN(1, "check", "--types", "types", "--input", "in", "--output", "out", "a:1", "good");
    assert_contains(out, "good: ok\n");
    assert_ptr_equal(strstr(err, "a:1:2:14: error: "), err);
    assert_contains(err, "'count'?\n    2 | return input.cuont;\n");
    CAIRN(1, "check", "--json", "--types", "types", "--input", "in", "--output", "out", "a:1",
          "no");
    assert_json("0", "{'file': 'types', 'ok': true}");
    assert_json("1/line", "2");
    assert_json("1/column", "14");
    assert_json("2", "{'file': 'no', 'ok': false, 'message': 'No such file or directory'}");
}

static void types_are_checked_alone(void **state UNUSED)
{
    WRITE("types", "struct a {\n  itn x;\n};");
    CAIRN(1, "check", "--types", "types");
    assert_contains(err, "types:2:3: error: there is no type 'itn'; did you mean 'int'?\n");
    WRITE("types", TYPES);
    CAIRN(1, "check", "--types", "types", "--output", "otu");
    assert_contains(err, "did you mean \"out\"?");
    assert_non_null(freopen("types", "r", stdin));
    CAIRN(0, "check", "--types", "-");
    assert_string_equal(out, "<stdin>: ok\n");
}

static void types_may_come_from_a_record_file(void **state UNUSED)
{
    cairn_record_writer *writer;
    cairn_type *type;

    assert_ok(cairn_type_parse(TYPES, &type));
    assert_ok(cairn_record_writer_open("records", &writer));
    assert_ok(cairn_record_write(writer, type, &(double){1}));
    assert_ok(cairn_record_writer_close(writer));
    cairn_type_release(type);
    WRITE("snippet", "return input.sum > 0;");
    CAIRN(0, "check", "--types", "records", "--input", "out", "snippet");
}

static void a_snippet_calls_only_what_is_declared(void **state UNUSED)
{
    WRITE("snippet", "return damp(2.0) > 1;");
    WRITE("host", "double damp(double x);");
    CAIRN(1, "check", "snippet");
    assert_contains(err, "damp");
    CAIRN(0, "check", "--declare", "host", "snippet");
    WRITE("host", "\ndouble damp(dobule x);");
    CAIRN(1, "check", "--declare", "host", "snippet");
    assert_contains(err, "host:2:");
}

static void files_are_read_as_people_save_them(void **state UNUSED)
{
    WRITE("snippet", "\xef\xbb\xbf\r\nint n = 1;\r\nreturn n;\r\n");
    CAIRN(0, "check", "snippet");
    WRITE("snippet", "\xff\xfer\0e\0t\0");
    CAIRN(1, "check", "snippet");
    assert_contains(err, "UTF-16");
    WRITE("types", TYPES "\0struct");
    CAIRN(1, "check", "--types", "types");
    assert_contains(err, "NUL bytes");
    CAIRN(1, "check", ".");
    assert_contains(err, "Is a directory");
}

static void overlay_files_are_checked_whole(void **state UNUSED)
{
    WRITE("good.YML", "stones: {t: {timer: 1s}, h: {handler: }}\nlinks: t -> h\n");
    WRITE("bad.yaml", "stones: {t: {timer: 1s}, h: {terminal: {file: h.cod}}}\nlinks: t -> h, g\n");
    WRITE("h.cod", "\nreturn input.nubmer;\n");
    WRITE("empty.yaml", "");

    CAIRN(1, "check", "bad.yaml", "good.YML");
    assert_string_equal(out, "good.YML: ok (1 node, 2 stones, 1 link)\n");
    assert_ptr_equal(strstr(err, "bad.yaml:2:16: error: there is no stone \"g\""), err);
    assert_contains(err, "^\nh.cod:2:14: error: ");
    CAIRN(1, "check", "--json", "good.YML", "bad.yaml", "empty.yaml", "none.yaml");
    assert_json("0", "{'file': 'good.YML', 'ok': true, 'nodes': 1, 'stones': 2, 'links': 1}");
    assert_json("1/column", "16");
    assert_json("2/file", "'h.cod'");
    assert_json("3/file", "'empty.yaml'");
    assert_json("4/file", "'none.yaml'");
    assert_json("4/ok", "false");
}

static void a_wrong_call_is_refused(void **state UNUSED)
{
    CAIRN(2, "check");
    CAIRN(2, "check", "--input", "in", "snippet");
    assert_contains(err, "--types FILE");
    CAIRN(2, "check", "--types", "-", "-");
    CAIRN(2, "check", "--types", "a", "--types", "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(snippets_are_checked_and_never_run),
        TEST(types_are_checked_alone),
        TEST(types_may_come_from_a_record_file),
        TEST(a_snippet_calls_only_what_is_declared),
        TEST(files_are_read_as_people_save_them),
        TEST(overlay_files_are_checked_whole),
        TEST(a_wrong_call_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
