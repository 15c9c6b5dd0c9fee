/* YAML as people write it, and what becomes of it. */
#include "stones/define/outline.h"
#include "test/ffs/support.h"

#include <cairn/snippets.h>

#include <stdio.h>
#include <string.h>

static cm_arena arena;

static int free_arena(void **state)
{
    (void)state;
    cm_arena_free(&arena);
    return 0;
}

static outline parse_bytes(const char *text, size_t size)
{
    outline root;

    if (outline_parse(text, size, "f.yaml", &arena, &root) != CAIRN_OK)
        fail_msg("%s", cairn_last_error());
    return root;
}

static outline parse(const char *text)
{
    return parse_bytes(text, strlen(text));
}

static void expect_error(cairn_status status, const char *start, const char *part)
{
    assert_int_not_equal(status, CAIRN_OK);
    if (strncmp(cairn_last_error(), start, strlen(start)) != 0 || !strstr(cairn_last_error(), part))
        fail_msg("\"%s\" is not \"%s...%s\"", cairn_last_error(), start, part);
}

static bool same(const char *a, const char *b)
{
    outline first = parse(a), second = parse(b);

    return outline_equal(&first, &second);
}

static void spellings_of_one_outline_are_equal(void **state)
{
    static const char plain[] = "a: {x: 1, y: ''}\nb: [p, q]\n";
    static const char utf16[] = "\xff\xfe"
                                "a\0:\0 \0\xe9\0\r\0\n\0";
    outline wide = parse_bytes(utf16, sizeof utf16 - 1);

    (void)state;
    assert_string_equal(outline_get(&wide, "a")->text, "\xc3\xa9");
    assert_true(same(
        plain,
        "\xef\xbb\xbf---\r\nb:\r\n- p\r\n- \"q\"\r\n\r\na:\r\n  y:\r\n  x: 1 # one\r\n...\r\n"));
    assert_true(same(plain, "{\"a\": {\"x\": 1, \"y\": null}, \"b\": [\"p\", !!str q]}\n---\n"));
    assert_true(same("a: &m {x: 1, y: 2}\nb: {y: 3, <<: [*m, {x: 4, z: 5}]}\nc: *m",
                     "a: {x: 1, y: 2}\nb: {x: 1, y: 3, z: 5}\nc: {x: 1, y: 2}"));
    assert_true(same("", "# nothing\n"));
    assert_false(same(plain, "a: {x: 1, y: ''}\nb: [q, p]\n"));
    assert_false(same(plain, "a: {x: 1, z: ''}\nb: [p, q]\n"));
    assert_false(same("a: null", "a: 'null'"));
}

static void texts_know_their_places(void **state)
{
    static const struct {
        const char *text;
        uint32_t line, column;
        bool folded;
    } cases[] = {
        {"k: v", 1, 4, false},
        {"{\xc3\xa9: 1, k: 'v'}", 1, 12, false},
        {"\r\nk: &name \"v\"", 2, 11, false},
        {"k: | # code\r\n\r\n     v\r\n       w\r\n", 2, 6, false},
        {"k: |2\n     v\n", 2, 3, false},
        {"k: >\n  v\n\nj: 1", 2, 3, false},
        {"k: >\n  v\n  w\n", 2, 3, true},
        {"k:\n  v\n  w\n", 2, 3, true},
    };

    (void)state;
    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        outline root = parse(cases[i].text);
        const outline *item = outline_get(&root, "k");

        assert_int_equal(item->at.line, cases[i].line);
        assert_int_equal(item->at.column, cases[i].column);
        assert_int_equal(item->folded, cases[i].folded);
    }
}

static void slips_get_hints(void **state)
{
    static const char *const cases[][3] = {
        {"a: 1\nb: 2\na: 3",
         "f.yaml:3:1:", "twice; the first is on line 1\n    3 | a: 3\n      | ^"},
        {"a: 1\n---\nb: 2", "f.yaml:2:1:", "second YAML document"},
        {"a: \"x\\0y\"", "f.yaml:1:4:", "NUL"},
        {"a: caf\xe9\n", "f.yaml:1:", "UTF-8"},
        {"a: 1 # \xe2\x80\xa8 b", "f.yaml:1:8:", "line separator"},
        {"router: return x ? 1 : 0;", "f.yaml:1:22:", "\"|\""},
        {"s: {filter: return f(a, b);}", "f.yaml:1:23:", "comma"},
        {"s: {filter: int a, b; return 1;}", "f.yaml:1:20:", "\"|\""},
        {"s: {filter: if (a) { return 1; }}", "f.yaml:1:20:", "\"|\""},
        {"s: {filter: return a[0];}", "f.yaml:1:21:", "\"|\""},
        {"filter: return same(s, \"no #1\");", "f.yaml:1:28:", "comment"},
        {"write_json: run #2.jsonl", "f.yaml:1:17:", "in quotes"},
        {"s: {split:}", "f.yaml:1:10:", "space after the colon"},
        {"a: 1\nb:\xc2\xa0x\n", "f.yaml:2:1:", "no-break space"},
        {"a:\xc2\xa0x\nb: 1\n", "f.yaml:2:2:", "no-break space"},
        {"```yaml\na: 1\n```", "f.yaml:1:1:", "Markdown"},
        {"- [a, b] -> c", "f.yaml:1:10:", "without [ ]"},
        {"s:\n\tfilter: x", "f.yaml:2:1:", "spaces"},
        {"read_json: -\n", "f.yaml:1:12:", "\"-\" in quotes"},
        {"s: {read_json: - }", "f.yaml:1:16:", "\"-\" in quotes"},
        {"filter: !ok", "f.yaml:1:9:", "quotes"},
        {"a: &a [*a]", "f.yaml:1:8:", "no anchor &a"},
        {"a: 1\nb\nc: 2\n", "f.yaml:2:1:", "each key"},
        {"a: 'x\nb: 2\n", "f.yaml:1:4:", "closed"},
        {"a: {<<: b}", "f.yaml:1:5:", "takes a map"},
        {"[a]: 1", "f.yaml:1:1:", "key must be text"},
    };
    outline root;

    (void)state;
    for (size_t i = 0; i < CM_COUNT(cases); i++)
        expect_error(outline_parse(cases[i][0], strlen(cases[i][0]), "f.yaml", &arena, &root),
                     cases[i][1], cases[i][2]);
    expect_error(outline_parse("a: 1\nb: \0", 9, "f.yaml", &arena, &root), "f.yaml:2:4:", "NUL");
}

static void limits_hold(void **state)
{
    char text[2048] = "";
    size_t used = (size_t)sprintf(text, "a0: &a0 [x, x]\n");
    outline root;

    (void)state;
    for (int i = 1; i < 25; i++)
        used += (size_t)sprintf(text + used, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    expect_error(outline_parse(text, used, "f", &arena, &root), "f:", "aliases stand for more");
    used = (size_t)sprintf(text, "a0: &a0 [x]\n");
    for (int i = 1; i < OUTLINE_MAX_DEPTH; i++)
        used += (size_t)sprintf(text + used, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    expect_error(outline_parse(text, used, "f", &arena, &root), "f:32:", "nest more than 32");
    memset(text, '[', sizeof text);
    expect_error(outline_parse(text, sizeof text, "f", &arena, &root),
                 "f:1:33:", "nest more than 32");
}

static void values_have_units_and_choices(void **state)
{
    outline root =
        parse("{a: 9ms, b: 1.5 min, c: 12, d: Yes, e: apend, f: [1], g: 99999999999999999999}");
    double seconds = 7;
    uint64_t count;
    size_t choice;
    bool flag;

    (void)state;
    assert_true(outline_seconds(NULL, &seconds) == CAIRN_OK && seconds == 7);
    assert_true(outline_seconds(outline_get(&root, "a"), &seconds) == CAIRN_OK && seconds == 0.009);
    assert_true(outline_seconds(outline_get(&root, "b"), &seconds) == CAIRN_OK && seconds == 90);
    assert_true(outline_seconds(outline_get(&root, "c"), &seconds) == CAIRN_OK && seconds == 12);
    assert_true(outline_count(outline_get(&root, "c"), &count) == CAIRN_OK && count == 12);
    assert_true(outline_flag(outline_get(&root, "d"), &flag) == CAIRN_OK && flag);
    assert_true(outline_choice(outline_get(&root, "d"), "no|yes", &choice) == CAIRN_OK &&
                choice == 1);
    expect_error(outline_choice(outline_get(&root, "e"), "refuse|append", &choice),
                 "f.yaml:1:40:", "did you mean \"append\"?");
    expect_error(outline_count(outline_get(&root, "a"), &count), "f.yaml:1:5:", "whole number");
    expect_error(outline_count(outline_get(&root, "g"), &count), "f.yaml:", "64 bits");
    expect_error(outline_seconds(outline_get(&root, "f"), &seconds), "f.yaml:", "not a list");
}

static void copies_and_parcels_keep_all_but_the_source(void **state)
{
    outline root = parse("a: &m {x: 1}\nb: *m\nc: >\n  v\n  w\n"), copy, taken;
    parcel sent = {0};

    (void)state;
    outline_add(&root.items[1], "x", &arena)->text = "2";
    assert_string_equal(outline_get(&root.items[0], "x")->text, "1");
    assert_int_equal(outline_copy(&root, &arena, &copy), CAIRN_OK);
    outline_put(&sent, &copy);
    outline_take(&sent, &arena, &taken);
    assert_int_equal(parcel_status(&sent), CAIRN_OK);
    assert_true(outline_equal(&root, &taken));
    assert_true(taken.items[2].folded);
    outline_error(&taken.items[2].at, "no");
    assert_string_equal(cairn_last_error(), "f.yaml:4:3: error: no");
    sent.taken = 0;
    sent.bytes.count--;
    outline_take(&sent, &arena, &taken);
    assert_int_not_equal(parcel_status(&sent), CAIRN_OK);
    parcel_clear(&sent);
}

static void snippets_point_into_their_file(void **state)
{
    cairn_snippet_spec spec = {
        .source = "int n = 0;\nreturn 1 / m;", .name = "f.yaml", .line = 7, .column = 5};
    cairn_snippet *snippet;
    cairn_outcome outcome;

    (void)state;
    expect_error(cairn_snippet_check(&spec), "f.yaml:8:16:", "    8 | return 1 / m;");
    spec.source = "int n = 0;\nreturn 1 / n;";
    assert_int_equal(cairn_snippet_compile(&spec, &snippet), CAIRN_OK);
    expect_error(cairn_snippet_call(snippet, NULL, NULL, &outcome),
                 "f.yaml:8:14:", "division by zero");
    cairn_snippet_free(snippet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_outline_are_equal),
        cmocka_unit_test(texts_know_their_places),
        cmocka_unit_test(slips_get_hints),
        cmocka_unit_test(limits_hold),
        cmocka_unit_test(values_have_units_and_choices),
        cmocka_unit_test(copies_and_parcels_keep_all_but_the_source),
        cmocka_unit_test(snippets_point_into_their_file),
    };

    return cmocka_run_group_tests(tests, NULL, free_arena);
}
