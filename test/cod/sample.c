#include "test/cod/sample.h"

#include "cm/base/array.h"
#include "test/cm/solo.h"

#include <cairn/codec.h>
#include <cairn/schema.h>

#include <sys/mman.h>

static const char declarations[] =
    "enum phase { SOLID, LIQUID = 5, GAS };"
    "struct atom { int id; char *element; int n; double x[n]; };"
    "struct node { int value; single node *next; int degree; node *adjacent[degree]; };"
    "struct sample {"
    "    int id; unsigned char small; bool on; enum phase phase; long double wide;"
    "    double complex z; char tag[4]; char *name, *none;"
    "    int count; double values[count]; int marks[count]; int fixed[2][3];"
    "    int rows, columns; double grid[rows][columns]; int (*apart[rows])[columns];"
    "    unsigned char word_count; char *words[word_count];"
    "    size_t atom_count; atom atoms[atom_count]; atom first;"
    "    single node *graph; single double *scale; int letter_count; char letters[letter_count];"
    "};";

static node ring[3] = {{10, &ring[1], 2, (node *[]){&ring[1], &ring[2]}},
                       {20, &ring[2], 1, (node *[]){NULL}},
                       {30, &ring[0], 0, NULL}};

static const sample contents = {
    .id = 7,
    .small = 200,
    .on = true,
    .phase = 5,
    .wide = 2.5L,
    .z = 3 + 4 * I,
    .tag = {'f', 'u', 'l', 'l'},
    .name = "roof",
    .count = 4,
    .values = (double[]){1.5, -2, 8, 4.5},
    .marks = (int[]){3, 1, 4, 1},
    .fixed = {{1, 2, 3}, {4, 5, 6}},
    .rows = 2,
    .columns = 3,
    .grid = (double[]){11, 12, 13, 21, 22, 23},
    .apart = (int *[]){(int[]){1, 2, 3}, (int[]){40, 50, 60}},
    .word_count = 3,
    .words = (const char *[]){"one", NULL, "three"},
    .atom_count = 2,
    .atoms = (atom[]){{1, "H", 2, (double[]){0.5, 1}}, {8, "O", 3, (double[]){2, 4, 6}}},
    .first = {6, "C", 1, (double[]){9}},
    .graph = ring,
    .scale = &(double){100},
    .letter_count = 3,
    .letters = "abcdef",
};

const cairn_type *type_from(const char *text)
{
    static cairn_type *kept[64];
    static size_t count;

    assert_true(count < CM_COUNT(kept));
    assert_ok(cairn_type_parse(text, &kept[count]));
    return kept[count++];
}

const cairn_type *sample_type(void)
{
    static const cairn_type *type;

    if (!type)
        type = type_from(declarations);
    assert_int_equal(cairn_type_size(type), sizeof(sample));
    return type;
}

const sample *the_sample(void)
{
    static void *pages;
    size_t room = 64 * KIB, size;

    if (pages)
        return pages;
    pages = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_ok(cairn_encode(sample_type(), &contents, pages, room, &size));
    assert_ok(cairn_decode(sample_type(), pages, size));
    assert_int_equal(mprotect(pages, room, PROT_READ), 0);
    return pages;
}
