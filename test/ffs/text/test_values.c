/* Reading a record by its type alone. */
#include "test/ffs/text/texts.h"

#include <cairn/values.h>

#include <complex.h>

typedef struct atom {
    float position[3];
    const char *element;
    struct atom *bond;
} atom;

typedef struct frame {
    int16_t rows, columns;
    atom *atoms;
    double *grid, **ragged;
    uint64_t big;
    enum {
        SOLID = -1,
        LIQUID
    } phase[2];
    char code[4], *bytes;
    bool done;
    float complex z;
    long double wide;
    int *best, odd;
} frame;

static atom atoms[2] = {{{1, 2, 3}, "Fe", &atoms[1]}, {{4, 5.5F, 6}, NULL, NULL}};
static double grid[] = {0, 1, 2, 10, 11, 12};
static frame sample;

static cairn_value make_frame(void)
{
    static double *ragged[] = {grid + 3, grid};

    sample = (frame){
        2,     3,    atoms,     grid,   ragged,      UINT64_MAX, {SOLID, 7}, {'a', 'b', 'c', 'd'},
        "\0z", true, 1 - 2 * I, 1e400L, &sample.odd, -4};
    return cairn_value_of(
        parse("struct atom { float position[3]; char *element; atom *bond; };"
              "struct frame { short rows, columns; atom atoms[rows];"
              "  double grid[rows][columns], (*ragged[rows])[columns]; uint64_t big;"
              "  enum phase { SOLID = -1, LIQUID } phase[2]; char code[4], bytes[columns];"
              "  bool done; float complex z; long double wide; single int *best;"
              "  int odd named \"a.b[0]\"; };"),
        &sample);
}

static void paths_reach_every_number(void **state UNUSED)
{
    static const struct {
        const char *path;
        double value;
    } cases[] = {
        {"rows", 2},
        {"atoms[1].position[1]", 5.5},
        {"atoms[0].bond.position[2]", 6},
        {"grid[1][2]", 12},
        {"ragged[0][1]", 11},
        {"atoms[0].bond->position[0]", 4},
        {"phase[0]", -1},
        {"code[1]", 'b'},
        {"done", 1},
        {"z.re", 1},
        {"z.im", -2},
        {"best", -4},
        {"a.b[0]", -4},
    };
    cairn_value root = make_frame();
    double real, parts[2];
    uint64_t big;
    int64_t integer;

    for (size_t i = 0; i < CM_COUNT(cases); i++) {
        assert_ok(cairn_value_real(&root, cases[i].path, &real));
        assert_true(real == cases[i].value);
    }
    assert_ok(cairn_value_unsigned(&root, "big", &big));
    assert_true(big == UINT64_MAX);
    assert_ok(cairn_value_integer(&root, "grid[1][0]", &integer));
    assert_int_equal(integer, 10);
    assert_ok(cairn_value_complex(&root, "z", parts));
    assert_true(parts[0] == 1 && parts[1] == -2);
}

static void a_cursor_moves_step_by_step(void **state UNUSED)
{
    cairn_value root = make_frame(), at;
    size_t length;

    assert_ok(cairn_value_field(&root, 2, &at));
    assert_ok(cairn_value_length(&at, NULL, &length));
    assert_int_equal(length, 2);
    assert_ok(cairn_value_element(&at, 0, &at));
    assert_ok(cairn_value_find(&at, "bond", &at));
    assert_true(at.pointer && at.kind == CAIRN_RECORD);
    assert_ok(cairn_value_follow(&at, &at));
    assert_true(!at.pointer && at.address == &atoms[1]);

    assert_ok(cairn_value_find(&root, "grid", &at));
    assert_true(at.rank == 2 && cairn_value_extent(&at, 1) == 3 && at.address == grid);
    assert_ok(cairn_value_find(&at, "[1]", &at));
    assert_true(at.rank == 1 && at.address == grid + 3);

    sample.columns = 0;
    sample.grid = NULL;
    assert_ok(cairn_value_length(&root, "grid[1]", &length));
    assert_int_equal(length, 0);
}

static void texts_and_enumerators_are_read(void **state UNUSED)
{
    cairn_value root = make_frame();
    const char *text;
    size_t size;

    assert_ok(cairn_value_text(&root, "atoms[0].element", &text, &size));
    assert_true(size == 2 && text == atoms[0].element);
    assert_ok(cairn_value_text(&root, "atoms[1].element", &text, &size));
    assert_true(size == 0 && !text);
    assert_ok(cairn_value_text(&root, "code", &text, &size));
    assert_true(size == 4 && text == sample.code);
    assert_ok(cairn_value_text(&root, "bytes", &text, &size));
    assert_true(size == 2 && text[1] == 'z');
    assert_ok(cairn_value_enumerator(&root, "phase[0]", &text));
    assert_string_equal(text, "SOLID");
    assert_fails(cairn_value_enumerator(&root, "phase[1]", &text), CAIRN_NOT_FOUND,
                 "frame.phase[1] is 7, which has no name in phase");
    assert_fails(cairn_value_text(&root, "rows", &text, &size), CAIRN_WRONG_TYPE, "not text");
}

static void errors_name_the_path(void **state UNUSED)
{
    static const struct {
        const char *path;
        cairn_status status;
        const char *error;
    } cases[] = {
        {"atoms[1].positon", CAIRN_NOT_FOUND,
         "frame.atoms[1] has no field \"positon\"; did you mean \"position\"?"},
        {"atoms[2]", CAIRN_NOT_FOUND, "frame.atoms has no element 2; its length is 2"},
        {"atoms[99999999999999999999999]", CAIRN_NOT_FOUND, "its length is 2"},
        {"atoms[1].bond.element", CAIRN_NOT_FOUND, "frame.atoms[1].bond is NULL"},
        {"atoms.element", CAIRN_WRONG_TYPE, "is an array of atom, not a structure"},
        {"rows[0]", CAIRN_WRONG_TYPE, "frame.rows is int16, not an array"},
        {"grid[0]", CAIRN_WRONG_TYPE, "not a number"},
        {"big", CAIRN_WRONG_TYPE, "frame.big is 18446744073709551615, which does not fit in int64"},
        {"atoms[1].position[1]", CAIRN_WRONG_TYPE, "is 5.5, which"},
        {"z", CAIRN_WRONG_TYPE, "does not fit"},
        {"atoms[-1]", CAIRN_INVALID, "not by an index"},
        {"atoms[0]element", CAIRN_INVALID, "no dot"},
    };
    cairn_value root = make_frame();
    int64_t integer;

    for (size_t i = 0; i < CM_COUNT(cases); i++)
        assert_fails(cairn_value_integer(&root, cases[i].path, &integer), cases[i].status,
                     cases[i].error);
    assert_fails(cairn_value_unsigned(&root, "best", &(uint64_t){0}), CAIRN_WRONG_TYPE, "is -4");
    assert_fails(cairn_value_real(&root, "big", &(double){0}), CAIRN_WRONG_TYPE, "float64");
    assert_fails(cairn_value_real(&root, "wide", &(double){0}), CAIRN_WRONG_TYPE, "float64");

    atoms[1].bond = atoms;
    assert_fails(cairn_value_integer(
                     &root, "atoms[0].bond.bond.bond.bond.bond.bond.bond.position[3]", &integer),
                 CAIRN_NOT_FOUND,
                 "...bond.bond.bond.bond.bond.bond.bond.position has no element 3");
    atoms[1].bond = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEXT_TEST(paths_reach_every_number),
        TEXT_TEST(a_cursor_moves_step_by_step),
        TEXT_TEST(texts_and_enumerators_are_read),
        TEXT_TEST(errors_name_the_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
