/* Writes C in which each case has a random enum and two random structures, three times over: for
 * the compiler, as text for the parser, and as field tables. `generate N` writes N cases. */
#include "test/ffs/support.h"

#define PICK(array) (array)[random_below(CM_COUNT(array))]

enum {
    CASES = 100,
    MOST_MEMBERS = 8,
};

static FILE *c, *text, *tables;

#define BOTH(...) (fprintf(c, __VA_ARGS__), fprintf(text, __VA_ARGS__))

static void put_both(const char *words)
{
    BOTH("%s", words);
}

static void put_expression(size_t depth, size_t enumerators)
{
    static const char *const atoms[] = {
        "0",  "1",   "7",   "3u",   "0x7fffffff", "0xffffffff",
        "2L", "'a'", "017", "5ull", "4294967296", "sizeof(long double)"};
    static const char *const prefixes[] = {
        "- ", "~", "!", "+ ", "(short)", "(unsigned char)", "(unsigned)"};
    static const char *const infixes[] = {" + ", " - ",  " * ",  " & ",  " | ",  " ^ ",  " < ",
                                          " > ", " <= ", " >= ", " == ", " != ", " && ", " || "};
    static const char *const endings[] = {") / 3",  ") % 5",  ") / -2",
                                          ") % 7u", ") >> 3", ") * 1ull << 2"};
    size_t form = depth == 0 ? random_below(2) : random_below(8),
           earlier = random_below(enumerators + 1);

    if (form == 0 && earlier < enumerators) {
        BOTH("E%zu", earlier);
    } else if (form <= 1) {
        put_both(PICK(atoms));
    } else if (form == 2) {
        put_both(PICK(prefixes));
        put_expression(depth - 1, enumerators);
    } else if (form == 3) {
        put_both("((");
        put_expression(depth - 1, enumerators);
        put_both(PICK(endings));
        put_both(")");
    } else {
        put_expression(depth - 1, enumerators);
        if (form == 4) {
            put_both(" ? ");
            put_expression(depth - 1, enumerators);
        }
        put_both(form == 4 ? " : " : PICK(infixes));
        put_expression(depth - 1, enumerators);
    }
}

static void put_enum(void)
{
    static const char *const casts[] = {"(int)(", "(unsigned)(", "(long)(", "(uint8_t)("};

    put_both("typedef enum { E0, E1");
    fputs("const cairn_enumerator names[] = {CAIRN_ENUMERATOR(E0), CAIRN_ENUMERATOR(E1)", tables);
    for (size_t i = 2, count = 2 + random_below(6); i < count; i++) {
        BOTH(", E%zu = ", i);
        put_both(PICK(casts));
        put_expression(3, i);
        put_both(")");
        fprintf(tables, ", CAIRN_ENUMERATOR(E%zu)", i);
    }
    put_both(" } mode; ");
    fputs("};\nassert_ok(CAIRN_ENUM_CREATE(mode, names, &mode_type));\n", tables);
}

typedef struct form {
    const char *c[2], *text[2]; /* before and after the name */
    const char *shape, *subscripts;
} form;

static const form forms[] = {
    {{"", ""}, {"", ""}, "", ""},
    {{"", ""}, {"(", ")"}, "", ""},
    {{"", "[3]"}, {"", "[THREE]"}, "[3]", "[0]"},
    {{"", "[2][5]"}, {"", "[E1 + 1][5]"}, "[2][5]", "[0][0]"},
    {{"*", ""}, {"", "[n]"}, "[n]", "[0]"},
    {{"*", ""}, {"", "[n][k]"}, "[n][k]", "[0]"},
    {{"(*", ")[3]"}, {"", "[k][3]"}, "[k][3]", "[0][0]"},
    {{"*", ""}, {"", "[3][k]"}, "[3][k]", "[0]"},
    {{"**", ""}, {"(*", "[n])[k]"}, "[n]*[k]", "[0][0]"},
    {{"*", "[2]"}, {"(*", "[2])[k]"}, "[2]*[k]", "[0][0]"},
    {{"*", ""}, {"*const ", ""}, "*", "[0]"},
    {{"*", "[2]"}, {"*", "[2]"}, "[2]*", "[0][0]"},
    {{"**", ""}, {"*", "[n]"}, "[n]*", "[0][0]"},
};

static void put_member(const char *structure, size_t index)
{
    static const char *const elements[] = {"char",
                                           "signed char",
                                           "char unsigned",
                                           "short",
                                           "unsigned short int",
                                           "int",
                                           "signed",
                                           "unsigned",
                                           "long",
                                           "long unsigned int",
                                           "long long",
                                           "int long unsigned long",
                                           "int8_t",
                                           "uint16_t",
                                           "int_fast16_t",
                                           "uint_least32_t",
                                           "int64_t",
                                           "size_t",
                                           "ptrdiff_t",
                                           "float",
                                           "const double",
                                           "long double",
                                           "float complex",
                                           "_Complex double",
                                           "bool",
                                           "_Bool",
                                           "label",
                                           "mode",
                                           "mode",
                                           "first",
                                           "first",
                                           "first",
                                           "second",
                                           "second"};
    const char *element = PICK(elements);
    bool is_structure = !strcmp(element, "first") || !strcmp(element, "second");
    bool is_complete = !is_structure || strcmp(element, structure) < 0;
    const form *f = &PICK(forms);

    while (!is_complete && !*f->c[0])
        f = &PICK(forms);
    /* C has no pointer to an array of a structure that is not complete. */
    fprintf(c, "%s %sm%zu%s; ", element, is_complete || *f->c[0] != '(' ? f->c[0] : "**", index,
            is_complete || *f->c[0] != '(' ? f->c[1] : "");
    fprintf(text, "%s%s %sm%zu%s; ",
            *f->shape && f->shape[strlen(f->shape) - 1] == '*' ? "single " : "", element,
            f->text[0], index, f->text[1]);
    fprintf(tables, "CAIRN_SHAPED_FIELD(%s, m%zu, \"%s\", %s", structure, index, f->shape,
            f->subscripts);
    if (is_structure)
        fprintf(tables, ", \"%s\"", element);
    fputs(strcmp(element, "mode") == 0 ? ", mode_type),\n" : "),\n", tables);
}

static void put_structure(const char *name)
{
    size_t count = 1 + random_below(MOST_MEMBERS), lengths = random_below(count);

    BOTH("struct %s_tag { ", name);
    fprintf(tables, "const cairn_field %s_fields[] = {\n", name);
    for (size_t i = 0; i < count; i++) {
        put_member(name, i);
        if (i == lengths) {
            put_both(random_below(2) ? "uint8_t n, k; " : "long n; short k; ");
            fprintf(tables, "CAIRN_FIELD(%s, n), CAIRN_FIELD(%s, k),\n", name, name);
        }
    }
    put_both("}; ");
    fputs("};\n", tables);
}

static void put_case(size_t number)
{
    char *written[2];
    size_t sizes[2];

    text = open_memstream(&written[0], &sizes[0]);
    tables = open_memstream(&written[1], &sizes[1]);
    printf("static void case_%zu(void)\n{\ncairn_type *mode_type, *types[2];\n", number);
    put_both("typedef struct first_tag first; typedef struct second_tag second; ");
    fputs("typedef const char *label; ", c);
    fputs("typedef string label; ", text);
    put_enum();
    put_structure("first");
    put_structure("second");
    fclose(text);
    fclose(tables);
    printf("\n%sconst cairn_structure both[] = {CAIRN_STRUCTURE(first, first_fields),\n"
           "CAIRN_STRUCTURE(second, second_fields)};\n"
           "assert_ok(cairn_types_create(both, 2, types));\n"
           "compare_with_text(\"#define THREE 3\\n%s\", types);\n"
           "cairn_type_release(mode_type);\n}\n\n",
           written[1], written[0]);
    free(written[0]);
    free(written[1]);
}

int main(int argc, char **argv)
{
    size_t cases = argc > 1 ? strtoul(argv[1], NULL, 10) : CASES;

    c = stdout;
    /* Each case runs once, and optimising them takes ten times as long as compiling them. */
    puts("#pragma GCC optimize(\"O0\")");
    puts("#include \"test/ffs/text/texts.h\"\n#include <complex.h>\n");
    for (size_t i = 0; i < cases; i++)
        put_case(i);
    puts("void compare_generated(void)\n{");
    for (size_t i = 0; i < cases; i++)
        printf("case_%zu();\n", i);
    puts("}");
    return fflush(stdout) != 0;
}
