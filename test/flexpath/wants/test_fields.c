/* A step as a record. */
#include "test/flexpath/wants/plate.h"

#include <cairn/schema.h>

typedef struct frame {
    struct {
        double time;
        const char *phase;
    } about;
    int32_t n;
    const float *x;
    const double *unread;
} frame;

typedef struct digest {
    uint64_t step;
    struct {
        float time;
    } about;
    int32_t n;
    const double *x;
    double mass;
} digest;

static cairn_type *parse(const char *text)
{
    cairn_type *type;

    assert_ok(cairn_type_parse(text, &type));
    return type;
}

static cairn_type *digest_type(void)
{
    return parse("struct about { float time; }; struct digest { uint64_t step; struct about about; "
                 "int32_t n; double x[n]; double mass = 2.5; };");
}

/* The field "mass" appears in step 1, and step 2 has a time that does not fit a float. */
static void write_frame(cairn_publisher *out, uint64_t step)
{
    cairn_type *type = parse("struct about { double time; char *phase; }; struct frame { struct "
                             "about about; int32_t n; float x[n]; double unread[n]; };");
    frame record = {
        {step == 2 ? 1e300 : 0.5, "melt"}, 3, (float[]){1, 2, (float)step}, (double[3]){0}};

    assert_ok(cairn_put_fields(out, type, &record));
    if (step > 0)
        put_number(out, "mass", 7);
    cairn_type_release(type);
}

SOLO(a_type_names_the_variables_and_a_step_fills_its_fields)
{
    cairn_type *type = digest_type();
    pair ends = written_for(how, WANTS({.type = type}), write_frame, 3);
    digest got, again;

    for (uint64_t step = 0; step < 2; step++) {
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        assert_int_equal(variable_count(ends.in), 3 + step);
        assert_ok(cairn_get_fields(ends.in, type, &got));
        assert_ok(cairn_get_fields(ends.in, type, &again));
        assert_int_equal(got.step, step);
        assert_int_equal(got.n, 3);
        assert_true(got.about.time == 0.5f && got.mass == (step ? 7 : 2.5));
        assert_memory_equal(got.x, ((double[]){1, 2, (double)step}), sizeof(double[3]));
    }
    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    assert_fails(cairn_get_fields(ends.in, type, &got), CAIRN_WRONG_TYPE, "\"about.time\"");
    assert_int_equal(got.step, 1);
    close_written(ends);
    cairn_type_release(type);
}

SOLO(a_default_does_not_stand_in_for_an_undeclared_variable)
{
    cairn_type *type = digest_type();
    pair ends = written_for(how, WANTS(ALL_OF("step"), ALL_OF("about.*"), ALL_OF("n"), ALL_OF("x")),
                            write_frame, 1);
    digest got;

    assert_fails(cairn_get_fields(ends.in, type, &got), CAIRN_INVALID, "no current step");
    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    assert_fails(cairn_get_fields(ends.in, type, &got), CAIRN_WRONG_TYPE,
                 "\"mass\" is not among the wants");
    close_written(ends);
    cairn_type_release(type);
}

SOLO(an_array_of_the_same_kind_lasts_until_the_step_is_finished)
{
    cairn_type *type = parse("struct few { int32_t n; float x[n]; };");
    pair ends = written_for(how, WANTS({.type = type}), write_frame, 2);
    struct {
        int32_t n;
        const float *x;
    } got;

    for (int step = 0; step < 2; step++) {
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        assert_ok(cairn_get_fields(ends.in, type, &got));
        assert_memory_equal(got.x, ((float[]){1, 2, (float)step}), sizeof(float[3]));
    }
    close_written(ends);
    cairn_type_release(type);
}

typedef struct bead {
    int32_t id;
    const struct bead *next;
} bead;

static void write_crystal(cairn_publisher *out, uint64_t step)
{
    cairn_type *type =
        parse("struct atom { int32_t id; float x[3]; float mass; }; struct bead { int32_t id; "
              "bead *next; }; struct crystal { int32_t n; atom atoms[n]; single bead *ring; };");
    struct atom {
        int32_t id;
        float x[3], mass;
    } atoms[] = {{1, {0}, 12}, {2, {0}, 16}};
    bead ring[] = {{7, &ring[1]}, {8, &ring[0]}};
    struct {
        int32_t n;
        struct atom *atoms;
        bead *ring;
    } crystal = {2 - (int32_t)step * 2, atoms, step ? NULL : ring};

    assert_ok(cairn_put_fields(out, type, &crystal));
    cairn_type_release(type);
}

SOLO(fields_may_be_arrays_of_records_and_graphs)
{
    cairn_type *type =
        parse("struct atom { double mass; }; struct bead { int32_t id; bead *next; }; "
              "struct masses { int64_t n; atom atoms[n]; single bead *ring; };");
    cairn_type *numbers = parse("struct wrong { int64_t n; double atoms[n]; };");
    pair ends = written_for(how, WANTS({.type = type}), write_crystal, 2);
    struct {
        int64_t n;
        const double *masses;
        const bead *ring;
    } got;

    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    assert_ok(cairn_get_fields(ends.in, type, &got));
    assert_int_equal(got.n, 2);
    assert_memory_equal(got.masses, ((double[]){12, 16}), sizeof(double[2]));
    assert_int_equal(got.ring->next->id, 8);
    assert_ptr_equal(got.ring->next->next, got.ring);
    assert_fails(cairn_get_fields(ends.in, numbers, &got), CAIRN_WRONG_TYPE,
                 "\"atoms\" is of kind float64");

    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    assert_ok(cairn_get_fields(ends.in, type, &got));
    assert_int_equal(got.n, 0);
    assert_null(got.ring);
    close_written(ends);
    cairn_type_release(type);
    cairn_type_release(numbers);
}

SOLO(a_type_that_no_step_can_carry_is_refused)
{
    cairn_type *type = parse("struct names { int a; char *all[2]; };");
    pair ends = pair_open(how, "plates", NULL);
    cairn_subscriber *other;
    uint64_t record[3] = {0};

    assert_fails(cairn_subscribe_to("plates", NULL, WANTS({.type = type}), NULL, &other),
                 CAIRN_WRONG_TYPE, "\"all\" is an array of texts");
    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    assert_fails(cairn_put_fields(ends.out, type, record), CAIRN_WRONG_TYPE, "array of texts");
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), 0);
    pair_close(ends);
    cairn_type_release(type);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        THREE_WAYS(a_type_names_the_variables_and_a_step_fills_its_fields),
        THREE_WAYS(an_array_of_the_same_kind_lasts_until_the_step_is_finished),
        THREE_WAYS(fields_may_be_arrays_of_records_and_graphs),
        OVER(shm, a_default_does_not_stand_in_for_an_undeclared_variable),
        OVER(shm, a_type_that_no_step_can_carry_is_refused),
    };

    return RUN_SCENES(tests, argc, argv);
}
