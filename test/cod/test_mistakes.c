/* What is said about a snippet that is wrong or too large. */
#include "test/cod/rows.h"

static cairn_status check(const char *source)
{
    cairn_snippet_spec spec = spec_of(source);

    return cairn_snippet_check(&spec);
}

static void a_mistake_is_shown_in_its_line(void)
{
    static const char *const rows[][2] = {
        {"int n;\nif (input.valeus[0] > 1)\n    n++;\n",
         "hot.cod:2:11: error: 'sample' has no field 'valeus'; did you mean 'values'?\n"
         "    2 | if (input.valeus[0] > 1)\n"
         "      |           ^"},
        {"\xef\xbb\xbfreturn x;",
         "hot.cod:1:8: error: 'x' is not declared\n    1 | return x;\n      |        ^"},
        {"int n;\r\n\r\n// a note\r\nn = 1\r\nreturn n;\r\n",
         "hot.cod:4:6: error: expected ';' before 'return'\n    4 | n = 1\n      |      ^"},
        {"/* two\rlines */\r\tif (1)\t{ x; }", "hot.cod:3:11: error: 'x' is not declared\n    3 | "
                                               "\tif (1)\t{ x; }\n      | \t      \t  ^"},
        {"/* \xc3\xa9\xe2\x82\xac */ x;",
         "hot.cod:1:10: error: 'x' is not declared\n    1 | /* \xc3\xa9\xe2\x82\xac */ x;\n"
         "      |          ^"},
        {"#define BAD (1 + \\\n  x)\nreturn BAD;",
         "hot.cod:3:8: error: 'x' is not declared\n    3 | return BAD;\n      |        ^"},
    };

    given.spec.name = "hot.cod";
    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        assert_status(check(rows[i][0]), CAIRN_INVALID);
        assert_string_equal(cairn_last_error(), rows[i][1]);
    }
}

static void a_fault_is_shown_in_its_line(void)
{
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet = compile("\xef\xbb\xbfint at(int i) {\r\n"
                                         "\treturn input.marks[i];\r\n}\r\nreturn at(3) + at(4);",
                                         t);

        assert_status(try_call(snippet), CAIRN_FAULT);
        assert_string_equal(
            cairn_last_error(),
            "snippet:2:20: error: index 4 is outside 'marks', which has 4 elements\n"
            "    2 | \treturn input.marks[i];\n"
            "      | \t                  ^");
        cairn_snippet_free(snippet);
    }
}

static void a_long_line_is_shown_around_the_mistake(void)
{
    assert_status(check(repeated("", 5000, "1;", "oops;", "2;")), CAIRN_INVALID);
    assert_error_holds("snippet:1:10001: error: 'oops' is not declared");

    const char *line = strchr(cairn_last_error(), '\n'), *caret = strchr(line + 1, '\n');

    assert_in_range(caret - line, 40, 140);
    assert_int_equal(strstr(line, "oops") - line, strchr(caret, '^') - caret);
}

static void a_misspelling_gets_a_suggestion(void)
{
    static const error_row rows[] = {
        {"return input.atoms[0].@elemnt;", "did you mean 'element'?"},
        {"return input.first.@weight;", "it has id, element, n, x"},
        {"atom a = {.@elment = 0};", "did you mean 'element'?"},
        {"return @id;", "did you mean 'input.id'?"},
        {"int total; return @totl;", "did you mean 'total'?"},
        {"return @inptu.id;", "did you mean 'input'?"},
        {"return @LIQIUD;", "did you mean 'LIQUID'?"},
        {"return @sqtr(2);", "did you mean 'sqrt'?"},
        {"int twice(int x) { return 2 * x; } return @twise(1);", "did you mean 'twice'?"},
        {"@doubel x;", "did you mean 'double'?"},
        {"@smaple s;", "did you mean 'sample'?"},
        {"int x; @retrun x;", "did you mean 'return'?"},
        {"struct pair { int a; }; @pair p;", "did you mean 'struct pair'?"},
        {"@smaple *s = &input;", "did you mean 'sample'?"},
        {"int f(int n, @smaple *s);", "did you mean 'sample'?"},
    };

    expect_mistakes(rows);
}

static void bad_syntax_is_named(void)
{
    static const error_row rows[] = {
        {"@", "the snippet is empty"},
        {"@ /* nothing */ ", "the snippet is empty"},
        {"int @main(void) { return 1; }", "nothing calls this function"},
        {"int x = 1@ return x;", "expected ';' before 'return'"},
        {"return (1 + 2@;", "expected ')' before ';'"},
        {"return input.values[0@;", "expected ']' before ';'"},
        {"if@ input.on return 1;", "expected '(' before 'input'"},
        {"if (1) { return 1;@", "is a '}' missing?"},
        {"return 1; @}", "'}' was not expected here"},
        {"return 1 + @;", "';' was not expected here"},
        {"return input.@[0];", "expected a name before '['"},
        {"output.name = @\"open;", "the closing \" is missing"},
        {"return 1; @/* open", "comment"},
        {"int f(void) { int @g(void) { return 1; } }", "cannot be defined inside another"},
        {"@break;", "'break' is not inside a loop"},
        {"switch (1) { case 1: @continue; }", "'continue' is not inside a loop"},
        {"@case 1: ;", "not inside a switch"},
        {"switch (1) { case 1: @case 2 - 1: ; }", "already has this case"},
        {"switch (1) { case input.@id: ; }", "must be a constant"},
        {"goto @out;", "there is no label 'out'"},
        {"a: @a: ;", "already a label 'a'"},
        {"int x; double @x;", "'x' is already declared"},
    };

    expect_mistakes(rows);
}

static void what_snippets_lack_is_refused(void)
{
    static const error_row rows[] = {
        {"int x = 2; return 0 < x @<= 1;", "write a < x && x < b"},
        {"double x = 2; return abs(@x);", "use 'fabs'"},
        {"return *(input.values @+ 1);", "no pointer arithmetic"},
        {"double *p = input.values; p@++;", "no pointer arithmetic"},
        {"int *p = (int *)input.@values;", "where 'int *' is needed"},
        {"return (long)input.@name;", "where 'long' is needed"},
        {"int *p = @8;", "where 'int *' is needed"},
        {"void *@p;", "needs the type of what it points to"},
        {"@union { int a; } u;", "snippets do not have 'union'"},
        {"struct { int a@ : 3; } s;", "expected ';' before ':'"},
        {"int (*@f)(int);", "pointers to functions"},
        {"output.first = (atom)@{1};", "'{' was not expected here"},
        {"#define TWICE(x) (2 * x)\nreturn TWICE(1);", "a macro that takes arguments"},
        {"extern int @errno;", "cannot reach the host's variables"},
        {"@system(\"true\");", "there is no function 'system'"},
        {"int @fork(void); return fork();", "never defined, and the host does not offer it"},
        {"static double *@p;", "can hold no pointer"},
        {"static sample @last;", "can hold no pointer"},
        {"static attr_list @l;", "plain local variable"},
        {"struct { double *@x; } s;", "'int n; double x[n];'"},
        {"int x; int f(void) { return @x; } return f();", "cannot see the variable 'x'"},
        {"@later(); int later(void) { return 1; }", "no function 'later' above this"},
        {"int *n = @&output.count;", "the length of an array has no address"},
        {"return @sizeof input.values;", "length() gives its elements"},
        {"return sum(input.@apart);", "lie apart"},
    };

    expect_mistakes(rows);
}

static void types_must_agree(void)
{
    static const error_row rows[] = {
        {"input.@id = 1;", "'input' is read-only"},
        {"input.atoms[0].x@[0]++;", "'input' is read-only"},
        {"output.name@[0] = 'a';", "read-only"},
        {"strcpy(output.@name, \"a\");", "read-only; fill an array of char"},
        {"param int p = 1; @p++;", "only the host sets"},
        {"const double c = 1; @c = 2;", "'c' is a constant"},
        {"param int @p[2];", "a number or a string"},
        {"param int p = input.@id;", "must be a constant"},
        {"output.id = input.@name;", "this is 'char *', where 'int' is needed"},
        {"output.first = @input;", "this is 'sample', where 'atom' is needed"},
        {"output.values = input.@marks;", "where 'double *' is needed"},
        {"return input.atoms.@id;", "is an index missing?"},
        {"return input.id@[0];", "neither an array nor a pointer"},
        {"return input.values[@1.0];", "an index must be an integer"},
        {"return input.values[0] @% 2;", "'%' takes integers"},
        {"if (input.@first) return 1;", "neither true nor false"},
        {"return input.first @== output.first;", "cannot compare 'atom'"},
        {"return @pow(2);", "'pow' takes 2 arguments, and is given 1"},
        {"return sum(input.@words);", "an array of integers, floats or doubles"},
        {"histogram(output.@values, input.values, 0, 1);", "counts are ints or longs"},
        {"memcpy(output.values, input.@marks, 4);", "arrays of one type"},
        {"memcpy(output.@atoms, input.atoms, 4);", "copy it by assignment"},
        {"return @memset(output.tag, 0, 1);", "this gives no value"},
        {"int f(int); double @f(int x) { return x; }", "not how 'f' is declared above"},
        {"int f(void) { @return; } f();", "returns a value, and this gives none"},
        {"int a[2] = {1, 2, @3};", "no room for this value"},
        {"int x, a[][2] = {@x, x, x, x};", "each element needs braces of its own"},
        {"int a[@0];", "must be positive"},
        {"printf(input.@name);", "a format must be a string in quotes"},
        {"printf(\"%d\", @1.5);", "the argument of '%d' must be an integer"},
        {"printf(\"%s\", @1);", "where 'char *' is needed"},
        {"printf(@\"%d %d\", 1);", "'%d' has no argument"},
        {"printf(\"%d\", 1, @2);", "no conversion for this"},
        {"printf(@\"%n\", 1);", "'%n'"},
        {"printf(@\"%p\", 1);", "'%p'"},
        {"printf(@\"%*d\", 1, 2);", "'%*d'"},
    };

    expect_mistakes(rows);
}

static void a_wrong_spec_is_refused(void)
{
    const cairn_type *phase = cairn_type_field(sample_type(), "phase")->type;
    cairn_snippet *snippet;

    assert_status(cairn_snippet_check(&(cairn_snippet_spec){.source = "output.x = 1;"}),
                  CAIRN_INVALID);
    assert_error_holds("no type for its output");
    assert_status(cairn_snippet_check(&(cairn_snippet_spec){";", .input = phase}), CAIRN_INVALID);
    assert_error_holds("'phase' is an enum");
    assert_status(cairn_snippet_check(&(cairn_snippet_spec){";", .queue_count = 1}), CAIRN_INVALID);
    assert_status(cairn_snippet_compile(&(cairn_snippet_spec){0}, &snippet), CAIRN_INVALID);
    assert_status(
        cairn_snippet_compile(&(cairn_snippet_spec){";", .settings = "optimize=off"}, &snippet),
        CAIRN_INVALID);
    assert_error_holds("\"optimise\"");
}

static void expect_result(const char *source, int64_t value)
{
    cairn_snippet *snippet = compile(source, TINYCC);

    assert_int_equal(call(snippet).value, value);
    cairn_snippet_free(snippet);
}

static void expect_refusal(const char *source, cairn_status status, const char *words)
{
    assert_status(check(source), status);
    assert_error_holds(words);
}

static void text_is_limited(void)
{
    size_t most = 4 * MIB - strlen("return 5;");

    expect_result(repeated("return 5;", most, " ", "", ""), 5);
    expect_refusal(repeated("return 5;", most + 1, " ", "", ""), CAIRN_LIMIT, "longer than 4 MiB");
    expect_result(repeated("", MIB / 4 - 1, "(1);", "", ""), 1);
    expect_refusal(repeated("", MIB / 4, "(1);", "", ""), CAIRN_LIMIT, "1048576 tokens");
}

static void check_nesting(void)
{
    static const struct {
        const char *before, *opening, *middle, *closing;
        int64_t value;
    } forms[] = {
        {"", "{", "return 3;", "}", 3},
        {"", "if (input.on) ", "return 3;", "", 3},
        {"", "if (input.id == 1#) return 0; else ", "return 3;", "", 3},
        {"", "for (int i = 0; i < input.id; i++) ", "return 3;", "", 3},
        {"int x = input.id; return x", " + x", ";", "", 491 * 7},
        {"int x = input.id; return ", "- ", "x;", "", 7},
        {"int x; return ", "x = ", "3;", "", 3},
        {"int x; return ", "x ? 0 : ", "3;", "", 3},
    };

    for (size_t i = 0; i < CM_COUNT(forms); i++) {
        for (size_t depth = 501; depth < 100000; depth *= 10) {
            expect_refusal(repeated(forms[i].before, depth, forms[i].opening, forms[i].middle,
                                    forms[i].closing),
                           CAIRN_LIMIT, "nest more than 500 deep");
        }
        expect_result(
            repeated(forms[i].before, 490, forms[i].opening, forms[i].middle, forms[i].closing),
            forms[i].value);
    }
}

static void nesting_is_limited(void)
{
    check_nesting();
    expect_result(repeated("", 500, "{", "", "}"), 1);
    expect_refusal(repeated("", 501, "{", "", "}"), CAIRN_LIMIT, "nest more than 500 deep");
    expect_refusal(repeated("", 100000, "(", "1", ")"), CAIRN_LIMIT, "nest more than 500 deep");
}

static void nest_ever_deeper(void)
{
    static const char *const forms[][2] = {{"x + (", ")"}, {"x || (", ")"}, {"(x = ", ")"},
                                           {"abs(", ")"},  {"f(", ")"},     {"a[", "]"}};

    for (size_t i = 0; i < CM_COUNT(forms); i++) {
        cairn_snippet *snippet;
        char source[8192];
        size_t depth = 0;

        do {
            snprintf(source, sizeof source, "int f(int x) { return x; } int x, a[1]; return %s;",
                     repeated("", depth += 4, forms[i][0], "x", forms[i][1]));
            snippet = NULL;
            cairn_snippet_compile(&(cairn_snippet_spec){.source = source}, &snippet);
            cairn_snippet_free(snippet);
        } while (snippet);
        assert_error_holds("expressions and statements nest more than");
        assert_true(depth > 4);
    }
}

static void a_small_stack_lowers_the_limit(void)
{
    run_with_stack(128 * KIB, nest_ever_deeper);
    run_with_stack(512 * KIB, nest_ever_deeper);
}

static void arguments_members_and_queues_are_limited(void)
{
    static const cairn_type *queues[1025];
    char function[1024];

    snprintf(function, sizeof function, "%s",
             repeated("int f(", 31, "int a#, ", "int z) { return a30 + z; } return f(", ""));
    expect_result(repeated(function, 31, "#, ", "100);", ""), 130);
    expect_refusal(repeated(function, 32, "#, ", "1);", ""), CAIRN_INVALID, "at most 32 arguments");
    expect_refusal(repeated("int f(", 32, "int a#, ", "int z);", ""), CAIRN_INVALID,
                   "at most 32 parameters");
    expect_result(repeated("struct {", 4096, "char m#;", "} s; return sizeof s;", ""), 4096);
    expect_refusal(repeated("struct {", 4097, "char m#;", "} s;", ""), CAIRN_INVALID,
                   "from 1 to 4096 members");
    expect_refusal("char a[1L << 30][1L << 40];", CAIRN_INVALID, "too large");
    given.spec.queues = queues;
    given.spec.queue_count = 1024;
    expect_result("return EVcount(1023) + EVcount_full();", 0);
    given.spec.queue_count = 1025;
    expect_refusal(";", CAIRN_LIMIT, "at most 1024 queues");
}

static void the_depth_of_a_copy_is_limited(void)
{
    struct tree {
        int n;
        struct tree *kids;
    } chain[101] = {0};

    for (size_t i = 0; i + 1 < CM_COUNT(chain); i++)
        chain[i] = (struct tree){1, &chain[i + 1]};
    given.spec.input = type_from("struct tree { int n; tree kids[n]; };");

    cairn_snippet *snippet = compile("tree copy = input; copy.kids[0].n = 2;", TINYCC);

    given.input = &chain[1];
    call(snippet);
    given.input = &chain[0];
    assert_status(try_call(snippet), CAIRN_FAULT);
    assert_error_holds("records nest more than 100 deep");
    cairn_snippet_free(snippet);
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(a_mistake_is_shown_in_its_line),
        SOLO(a_fault_is_shown_in_its_line),
        SOLO(a_long_line_is_shown_around_the_mistake),
        SOLO(a_misspelling_gets_a_suggestion),
        SOLO(bad_syntax_is_named),
        SOLO(what_snippets_lack_is_refused),
        SOLO(types_must_agree),
        SOLO(a_wrong_spec_is_refused),
        SOLO(text_is_limited),
        SOLO(nesting_is_limited),
        SOLO(a_small_stack_lowers_the_limit),
        SOLO(arguments_members_and_queues_are_limited),
        SOLO(the_depth_of_a_copy_is_limited),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
