/* Any text either is refused with its place, or gives types whose own text gives them again. */
#include "test/fuzz/fuzz.h"

#include <cairn/schema.h>

#include <inttypes.h>
#include <string.h>

static void seed(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void fuzz_make_seeds(void)
{
    seed("#define D 2\n#if defined(D) && D == 2\nstatic const int M = D + 1;\n#endif\nstruct m { "
         "int x[M]; };");
    seed("#define N 3\ntypedef double vec[N]; typedef struct a_s { vec x, y[2]; } a, *p;");
    seed("struct node { unsigned long n, k; single node *next, *adj[n]; float (*g[n])[k], h[n][3]; "
         "};");
    seed("enum e : uint8_t { A = 1 << 2, B named \"b c\", C = A > B ? sizeof(int) : ~0u % 7 };"
         "struct s { enum e x = B; char t[4] = \"ab\", c = 'x', *u; int v[2] = {1, (short)-2}; };");
    seed("struct b; struct a { single struct b *p; }; struct b named \"a b\" { a x; bool f = true;"
         " struct { double complex z = \"1+2i\"; long double w = -1.5e3L; } in; }; struct a;");
    seed("#ifndef H\n#define H\n#undef U\n#if defined(U)\n'\n#elif !0\n#else\n#endif\n#endif\n");
    seed("extern \"C\" { static inline int f(int x) { return x; } void g(void (*)(int)); }");
}

static void check_text_of(const cairn_schema *schema)
{
    const cairn_type *type, *same;
    cairn_schema *again;
    char *text, id[17];

    FUZZ_CHECK(cairn_schema_text(schema, &text) == CAIRN_OK);
    FUZZ_CHECK(cairn_schema_parse(text, NULL, &again) == CAIRN_OK);
    for (size_t i = 0; (type = cairn_schema_at(schema, i)); i++) {
        snprintf(id, sizeof id, "%016" PRIx64, cairn_type_id(type));
        FUZZ_CHECK(cairn_schema_find(again, id, &same) == CAIRN_OK);
    }
    cairn_schema_free(again);
    free(text);
}

static void check_last_structure(const char *source)
{
    cairn_type *type, *again;
    char *text;

    if (cairn_type_parse(source, &type) != CAIRN_OK)
        return;
    FUZZ_CHECK(cairn_type_text(type, &text) == CAIRN_OK);
    FUZZ_CHECK(cairn_type_parse(text, &again) == CAIRN_OK);
    FUZZ_CHECK(cairn_type_id(again) == cairn_type_id(type));
    cairn_type_release(again);
    cairn_type_release(type);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    cairn_schema *schema;

    if (cairn_schema_parse(text, "input", &schema) == CAIRN_OK) {
        check_text_of(schema);
        check_last_structure(text);
    } else {
        FUZZ_CHECK(strncmp(cairn_last_error(), "input", 5) == 0);
    }
    cairn_schema_free(schema);
    free(text);
    return 0;
}
