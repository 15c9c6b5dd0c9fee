/* Every field macro, as C and as C++. macros.sh builds it, also with a WRONG field that must not
 * compile. The tables that the macros fill must equal those written out here. */
#include <cairn/fields.h>

#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
typedef std::complex<double> pair;
#else
typedef double _Complex pair;
#endif

#define ROWS 2

typedef enum colour {
    RED,
    BLUE = -3
} colour;

typedef struct part {
    int id;
} part;

typedef struct all {
    unsigned long long n;
    double dt, m[ROWS][3], *x, (*xyz)[3], *one;
    const char *name, *words[2];
    char code[4], *bytes;
    bool on;
    pair z;
    colour c;
    enum {
        OFF,
        ON
    } modes[2];
    unsigned plain;
    part inner, parts[2];
    struct all *next, **adj;
    void *opaque;
} all;

static const cairn_enumerator colours[] = {CAIRN_ENUMERATOR(RED), CAIRN_ENUMERATOR(BLUE)};
static const cairn_field constant[] = {CAIRN_FIELD(all, dt, "1"),
                                       CAIRN_POINTER_FIELD(all, next, "all")};
static const cairn_structure whole = CAIRN_STRUCTURE(all, constant);
static const cairn_structure tagged = CAIRN_STRUCTURE(struct all, constant);

static bool same(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool equal(const cairn_field *a, const cairn_field *b)
{
    return same(a->name, b->name) && a->kind == b->kind && a->offset == b->offset &&
           a->count == b->count && same(a->length, b->length) && a->type == b->type &&
           same(a->shape, b->shape) && same(a->type_name, b->type_name) &&
           same(a->fallback, b->fallback);
}

#define IS(member, kind, ...)                                                                      \
    {                                                                                              \
#member, kind, offsetof(all, member), __VA_ARGS__                                          \
    }

int main(void)
{
    static max_align_t stand_in;
    cairn_type *t = (cairn_type *)&stand_in;
    const cairn_field pairs[][2] = {
        {CAIRN_FIELD(all, n), IS(n, CAIRN_UINT64, 0, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_FIELD(all, dt, "0.5"), IS(dt, CAIRN_FLOAT64, 0, NULL, NULL, NULL, NULL, "0.5")},
        {CAIRN_FIELD(all, plain), IS(plain, CAIRN_UINT32, 0, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_FIELD(all, name), IS(name, CAIRN_STRING, 0, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_FIELD(all, on), IS(on, CAIRN_BOOL, 0, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_FIELD(all, z), IS(z, CAIRN_COMPLEX128, 0, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_FIELD(all, c, t, "RED"), IS(c, CAIRN_ENUM, 0, NULL, t, NULL, NULL, "RED")},
        {CAIRN_FIELD(all, inner, t), IS(inner, CAIRN_RECORD, 0, NULL, t, NULL, NULL, NULL)},
        {CAIRN_ARRAY_FIELD(all, code), IS(code, CAIRN_CHAR, 4, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_ARRAY_FIELD(all, words), IS(words, CAIRN_STRING, 2, NULL, NULL, NULL, NULL, NULL)},
        {CAIRN_ARRAY_FIELD(all, parts, t), IS(parts, CAIRN_RECORD, 2, NULL, t, NULL, NULL, NULL)},
        {CAIRN_MATRIX_FIELD(all, m, ROWS, 3),
         IS(m, CAIRN_FLOAT64, 0, NULL, NULL, "[2][3]", NULL, NULL)},
        {CAIRN_DYNAMIC_FIELD(all, x, n), IS(x, CAIRN_FLOAT64, 0, "n", NULL, NULL, NULL, NULL)},
        {CAIRN_DYNAMIC_FIELD(all, bytes, n), IS(bytes, CAIRN_CHAR, 0, "n", NULL, NULL, NULL, NULL)},
        {CAIRN_POINTER_FIELD(all, one), IS(one, CAIRN_FLOAT64, 0, NULL, NULL, "*", NULL, NULL)},
        {constant[1], IS(next, CAIRN_RECORD, 0, NULL, NULL, "*", "all", NULL)},
        {CAIRN_POINTERS_FIELD(all, adj, n, "all"),
         IS(adj, CAIRN_RECORD, 0, NULL, NULL, "[n]*", "all", NULL)},
        {CAIRN_SHAPED_FIELD(all, xyz, "[n][3]", [0][0]),
         IS(xyz, CAIRN_FLOAT64, 0, NULL, NULL, "[n][3]", NULL, NULL)},
#ifdef WRONG
        {WRONG, CAIRN_FIELD(all, n)},
#endif
    };

    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (!equal(&pairs[i][0], &pairs[i][1]))
            return printf("%s differs\n", pairs[i][1].name) != 0;
    }
    return !(same(colours[1].name, "BLUE") && colours[1].value == -3 && same(whole.name, "all") &&
             same(tagged.name, "all") && whole.size == sizeof(all) && whole.field_count == 2 &&
             CAIRN_KIND_OF(colour) == CAIRN_INT32);
}
