/* Arrays of records, whose fields come and go; and single records that are graphs. */
#include "test/flexpath/data/story.h"

#include <cairn/codec.h>
#include <cairn/schema.h>

enum {
    ATOMS = 2000, /* on each rank */
    NOTICE = 1024,
};

#define DECLARE(name, ...)                                                                         \
    typedef struct name name;                                                                      \
    struct name __VA_ARGS__;                                                                       \
    static const char name##_text[] = "struct " #name " " #__VA_ARGS__ ";"

/* These two are words of type text. */
typedef const char *string;
#define single

/* clang-format off */
DECLARE(atom, { int32_t id; bool fixed; double x[3]; struct motion { float speed; float spin; } motion; });
DECLARE(charged, { float charge; double x[3]; int32_t id; });
DECLARE(spun, { struct turning { double spin; } motion; bool fixed; int16_t id; });
DECLARE(tag, { int32_t id; });
DECLARE(tiny, { int8_t id; });
DECLARE(odd, { char letters[3]; });
DECLARE(alien, { int32_t wings; });
DECLARE(vertex, { int32_t id; int32_t degree; string label; single struct vertex *next; });
/* clang-format on */

/* A process keeps its types until it exits. */
static const cairn_type *type_from(const char *text)
{
    static struct {
        const char *text;
        cairn_type *type;
    } known[16];
    size_t i = 0;

    while (known[i].text && known[i].text != text)
        i++;
    if (!known[i].text)
        assert_ok(cairn_type_parse(known[i].text = text, &known[i].type));
    return known[i].type;
}

#define TYPE(name) type_from(name##_text)

static void put_rows(cairn_publisher *out, const char *name, const cairn_type *type, size_t rows,
                     const void *data)
{
    cairn_array array = {.type = type, .ndims = 1, .count = &rows, .joined = true};

    assert_ok(cairn_put_array(out, name, &array, data));
}

static void write_atoms(cairn_publisher *out, turn now)
{
    static atom atoms[ATOMS];

    for (int i = 0; i < ATOMS; i++) {
        int id = now.rank * ATOMS + i;

        atoms[i] = (atom){id, false, {id, (double)now.step, -id}, {1, (float)id / 2}};
        memset(&atoms[i].fixed, id % 3, 1); /* not every sender's bools are 0 or 1 */
    }
    put_rows(out, "atoms", TYPE(atom), ATOMS, atoms);
}

static void check_spun(const spun *found, size_t id)
{
    assert_int_equal(found->id, id);
    assert_int_equal(*(const char *)&found->fixed, id % 3 != 0);
    assert_true(found->motion.spin == (double)id / 2);
}

static void read_atoms(cairn_subscriber *in, turn now)
{
    static atom atoms[2 * ATOMS];
    static spun some[ATOMS];
    cairn_selection all = {.ndims = 1};
    cairn_selection listed = {
        .type = TYPE(spun), .ndims = 1, .points = SIZES(3999, 2, 2001), .point_count = 3};

    assert_int_equal(variable_of(in, "atoms").kind, CAIRN_RECORD);
    assert_int_equal(variable_count(in), 1);
    assert_ok(cairn_inquire_type(in, "atoms", &all.type));
    assert_int_equal(cairn_type_id(all.type), cairn_type_id(TYPE(atom)));
    assert_ok(cairn_get_selection(in, "atoms", &all, atoms));
    for (int id = 0; id < 2 * ATOMS; id++) {
        assert_true(atoms[id].id == id && atoms[id].x[1] == (double)now.step &&
                    atoms[id].x[2] == -id);
        assert_int_equal(*(const char *)&atoms[id].fixed, id % 3 != 0);
    }
    all.type = TYPE(spun);
    all.stride = SIZES(2);
    assert_ok(cairn_get_selection(in, "atoms", &all, some));
    for (size_t i = 0; i < ATOMS; i++)
        check_spun(&some[i], 2 * i);
    assert_ok(cairn_get_selection(in, "atoms", &listed, some));
    for (size_t i = 0; i < 3; i++)
        check_spun(&some[i], listed.points[i]);
}

static void records_are_read_by_field_name(void **state)
{
    play(*state, (story){2, 1, 4, write_atoms, .read = read_atoms});
}

static bool has_charge(uint64_t step)
{
    return step == 3 || step == 4 || step == 7;
}

static void write_changing(cairn_publisher *out, turn now)
{
    static charged ions[ATOMS];

    for (int i = 0; i < ATOMS; i++)
        ions[i] = (charged){.charge = (float)i, .id = now.rank * ATOMS + i};
    if (has_charge(now.step))
        put_rows(out, "atoms", TYPE(charged), ATOMS, ions);
    else
        write_atoms(out, now);
}

static void read_changing(cairn_subscriber *in, turn now)
{
    static struct {
        int64_t id;
        double charge;
    } ions[2 * ATOMS];
    cairn_selection all = {.type = type_from("struct ion { int64_t id; double charge = -7; };"),
                           .ndims = 1};
    const cairn_type *sent;

    assert_ok(cairn_inquire_type(in, "atoms", &sent));
    assert_int_equal(cairn_type_field(sent, "charge") != NULL, has_charge(now.step));
    assert_ok(cairn_get_selection(in, "atoms", &all, ions));
    for (int id = 0; id < 2 * ATOMS; id++)
        assert_true(ions[id].id == id &&
                    ions[id].charge == (has_charge(now.step) ? id % ATOMS : -7));
}

static void fields_appear_and_vanish(void **state)
{
    play(*state, (story){2, 2, 9, write_changing, .read = read_changing});
}

/* clang-format off */
DECLARE(sent, { uint8_t phase; char name[8]; struct arm { int16_t k; double w[2]; } arms[3]; int64_t n; });
/* clang-format on */

static void write_rich(cairn_publisher *out, turn now)
{
    static sent rows[ATOMS];

    (void)now;
    for (int i = 0; i < ATOMS; i++)
        rows[i] = (sent){(uint8_t)(i % 2),
                         {'a', (char)('a' + i % 26)},
                         {{1, {i, 2}}, {(int16_t)i, {3, 4}}, {5, {6, -i}}},
                         -i};
    put_rows(out, "rich", TYPE(sent), ATOMS, rows);
    assert_ok(cairn_put(out, "bytes", CAIRN_UINT8, 1, SIZES(sizeof rows), NULL, NULL, rows));
}

static void read_rich(cairn_subscriber *in, turn now)
{
    static const char *const texts[] = {
        "struct a { struct limb { float w[2]; int8_t z = 3; } arms[3]; int32_t n; bool phase; };",
        "struct b { char name[4]; struct limb { int64_t k; double w[3]; } arms[4]; };",
        "struct c { double n; struct extra { int32_t u = 4; double v[2] = {1, 2}; } more[2]; };",
    };
    static sent rows[ATOMS];
    cairn_converter *converter;
    const void *wanted;
    cairn_view *view;

    (void)now;
    assert_ok(cairn_get(in, "bytes", CAIRN_UINT8, 1, NULL, NULL, rows));
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++) {
        cairn_selection all = {.type = type_from(texts[t]), .ndims = 1};
        size_t size = cairn_type_size(all.type);

        assert_ok(cairn_converter_create(TYPE(sent), all.type, &converter));
        assert_ok(cairn_view_selection(in, "rich", &all, &view));
        for (size_t i = 0; i < ATOMS; i++) {
            assert_ok(cairn_convert(converter, &rows[i], &wanted));
            assert_memory_equal((const char *)cairn_view_data(view) + i * size, wanted, size);
        }
        cairn_view_release(view);
        cairn_converter_free(converter);
    }
}

static void an_array_converts_as_each_of_its_records_would(void **state)
{
    play(*state, (story){1, 1, 1, write_rich, .read = read_rich});
}

SOLO(only_named_fields_cross_and_the_type_does_once)
{
    static const atom atoms[ATOMS + 10];
    static tag tags[ATOMS + 10];
    char text[8192];
    cairn_type *wordy;
    pair ends = pair_open(how, "traffic", NULL);
    cairn_selection all = {.type = TYPE(tag), .ndims = 1};
    char *end = stpcpy(text, "struct wordy {");

    for (int i = 0; i < 100; i++)
        end += sprintf(end, "char a_field_with_a_long_name_%d;", i);
    stpcpy(end, "};");
    assert_ok(cairn_type_parse(text, &wordy));
    for (size_t step = 0; step < 6; step++) {
        uint64_t before = bytes_out(ends.out);
        size_t rows = ATOMS + step;

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_rows(ends.out, "atoms", TYPE(atom), rows, atoms);
        put_rows(ends.out, "wordy", wordy, step, atoms);
        pair_hand_over(ends);
        assert_int_equal(messages_to_select(ends.in, "atoms", &all, tags) > 0, step < 2);
        if (step > 0)
            assert_in_range(bytes_out(ends.out) - before, rows * sizeof(tag),
                            rows * sizeof(tag) + NOTICE);
    }
    cairn_type_release(wordy);
    pair_close(ends);
}

SOLO(records_that_need_no_converting_are_viewed_in_place)
{
    pair ends = pair_open(how, "views", NULL);
    cairn_selection all = {.type = TYPE(tag), .ndims = 1};
    cairn_view *first, *second, *widened;
    static const tag tags[ATOMS] = {{5}, {6}};

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_rows(ends.out, "tags", TYPE(tag), ATOMS, tags);
    pair_hand_over(ends);
    assert_ok(cairn_view_selection(ends.in, "tags", &all, &first));
    assert_ok(cairn_view_selection(ends.in, "tags", &all, &second));
    all.type = TYPE(charged);
    assert_ok(cairn_view_selection(ends.in, "tags", &all, &widened));
    pair_close(ends);
    assert_ptr_equal(cairn_view_data(first), cairn_view_data(second));
    assert_memory_equal(cairn_view_data(first), tags, sizeof tags);
    assert_int_equal(((const charged *)cairn_view_data(widened))[1].id, 6);
    cairn_view_release(first);
    cairn_view_release(second);
    cairn_view_release(widened);
}

static int ring_size(turn now)
{
    return 3 + now.rank + (now.step % 2 ? 20000 : 0);
}

static void put_ring(cairn_publisher *out, const char *name, int size)
{
    vertex *ring = calloc((size_t)size, sizeof *ring);

    for (int i = 0; i < size; i++)
        ring[i] = (vertex){i, size, i % 2 ? "odd" : "even", &ring[(i + 1) % size]};
    assert_ok(cairn_put_record(out, name, TYPE(vertex), ring));
    free(ring);
}

static void check_ring(const vertex *first, int size)
{
    const vertex *at = first;

    for (int i = 0; i < size; i++, at = at->next)
        assert_true(at->id == i && at->degree == size &&
                    !strcmp(at->label, i % 2 ? "odd" : "even"));
    assert_ptr_equal(at, first);
}

static void write_graphs(cairn_publisher *out, turn now)
{
    put_ring(out, "ring", ring_size(now));
    assert_ok(cairn_put_record(out, "word", TYPE(odd), &(odd){{'a', 'b', 'c'}}));
}

static void read_graphs(cairn_subscriber *in, turn now)
{
    typedef struct link {
        const struct link *next;
        int64_t degree;
    } link;
    const cairn_type *slim =
        type_from("struct link { single struct link *next; int64_t degree; };");
    const void *rings[2], *links[2], *again;

    assert_int_equal(variable_of(in, "ring").form, CAIRN_RANK_ARRAY);
    assert_int_equal(variable_of(in, "ring").block_count, 2);
    for (size_t block = 0; block < 2; block++) {
        assert_ok(cairn_get_record(in, "ring", block, NULL, &rings[block]));
        assert_ok(cairn_get_record(in, "ring", block, slim, &links[block]));
    }
    for (now.rank = 0; now.rank < 2; now.rank++) {
        const link *at = links[now.rank];

        check_ring(rings[now.rank], ring_size(now));
        for (int i = 0; i < ring_size(now); i++, at = at->next)
            assert_true(at->degree == ring_size(now));
        assert_ptr_equal(at, links[now.rank]);
    }
    assert_ok(cairn_get_record(in, "ring", 1, TYPE(vertex), &again));
    assert_ptr_equal(again, rings[1]);
    assert_ok(cairn_get_record(in, "word", 1, NULL, &again));
    assert_memory_equal(again, "abc", 3);
}

static void a_graph_keeps_its_cycles(void **state)
{
    play(*state, (story){2, 1, 4, write_graphs, .read = read_graphs});
}

SOLO(a_graph_that_is_not_read_does_not_cross)
{
    pair ends = pair_open(how, "traffic", NULL);

    for (int step = 0; step < 3; step++) {
        uint64_t before = bytes_out(ends.out);

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_ring(ends.out, "ring", 10000 + step);
        pair_hand_over(ends);
        if (step > 0)
            assert_in_range(bytes_out(ends.out) - before, 1, NOTICE);
    }
    pair_close(ends);
}

static void check_heritage(cairn_subscriber *in)
{
    cairn_selection all = {.type = TYPE(tiny), .ndims = 1};
    const void *ring;
    tiny found[3];

    assert_int_equal(variable_of(in, "tags").step, 0);
    assert_ok(cairn_get_selection(in, "tags", &all, found));
    assert_memory_equal(found, ((tiny[]){{4}, {5}, {6}}), sizeof found);
    assert_ok(cairn_get_record(in, "ring", 0, NULL, &ring));
    check_ring(ring, 500);
}

SOLO(a_late_subscriber_inherits_records_and_their_types)
{
    pair ends = pair_open(how == &way_log ? &way_shm : how, "late", NULL);
    cairn_step_info info;

    for (size_t step = 0; step < 5; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_rows(ends.out, "atoms", TYPE(atom), step, (atom[5]){0});
        if (step == 0) {
            put_rows(ends.out, "tags", TYPE(tag), 1, &(tag){4});
            put_rows(ends.out, "tags", TYPE(tag), 2, (tag[]){{5}, {6}});
        }
        if (step == 1)
            put_ring(ends.out, "ring", 500);
        pair_hand_over(ends);
    }
    assert_ok(cairn_subscriber_close(ends.in));
    if (how == &way_log)
        assert_ok(cairn_publisher_close(ends.out));
    assert_ok(cairn_subscribe("late", NULL, how->settings, &ends.in));
    assert_ok(cairn_next_step(ends.in, DEADLINE));
    assert_ok(cairn_inquire_step(ends.in, &info));
    assert_int_equal(info.number, 4);
    check_heritage(ends.in);
    if (how == &way_log)
        assert_ok(cairn_subscriber_close(ends.in));
    else
        pair_close(ends);
}

#define get_as(in, name, as)                                                                       \
    cairn_get_selection(in, name, &(cairn_selection){.type = (as), .in_block = true},              \
                        (vertex[2]){0})

SOLO(wrong_types_are_named)
{
    pair ends = pair_open(how, "bad", NULL);
    cairn_array array = {.type = TYPE(vertex), .ndims = 1, .count = SIZES(1), .joined = true};
    cairn_subscriber *in = ends.in;
    const void *record;

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    assert_fails(cairn_put_array(ends.out, "a", &array, &(vertex){0}), CAIRN_WRONG_TYPE,
                 "use cairn_put_record");
    put_rows(ends.out, "tags", TYPE(tag), 2, (tag[]){{1}, {300}});
    array.type = TYPE(alien);
    assert_fails(cairn_put_array(ends.out, "tags", &array, &(alien){0}), CAIRN_INVALID,
                 "cannot also be");
    array.kind = CAIRN_INT32;
    assert_fails(cairn_put_array(ends.out, "a", &array, &(alien){0}), CAIRN_INVALID, "not both");
    put_ring(ends.out, "ring", 2);
    put_ramp(ends.out, "ramp", 1, 0, 1, 0);
    pair_hand_over(ends);
    assert_fails(get_as(in, "tags", TYPE(tiny)), CAIRN_WRONG_TYPE, "field 'id'");
    assert_error_holds("300");
    assert_fails(get_as(in, "tags", TYPE(alien)), CAIRN_WRONG_TYPE, "no field in common");
    assert_fails(get_as(in, "ramp", TYPE(tag)), CAIRN_WRONG_TYPE, "cannot be read as record");
    assert_fails(get_as(in, "ring", TYPE(tag)), CAIRN_WRONG_TYPE, "use cairn_get_record");
    assert_fails(cairn_get_block(in, "tags", CAIRN_RECORD, 0, (tag[2]){0}), CAIRN_WRONG_TYPE,
                 "read with a type");
    assert_fails(cairn_get_record(in, "tags", 0, NULL, &record), CAIRN_WRONG_TYPE, "an array");
    assert_fails(cairn_get_record(in, "ring", 1, NULL, &record), CAIRN_NOT_FOUND, "no block 1");
    pair_close(ends);
}

SOLO(a_run_has_a_limit_of_types)
{
    pair ends = pair_open(how, "many", NULL);
    cairn_field field = {.name = "id", .kind = CAIRN_INT32};
    const void *record;
    cairn_type *type;

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    for (size_t i = 0; i <= CAIRN_MAX_CHANNEL_TYPES; i++) {
        assert_ok(cairn_type_create(numbered("t", i), sizeof(tag), &field, 1, &type));
        assert_status(cairn_put_record(ends.out, numbered("v", i), type, &(tag){(int32_t)i}),
                      i < CAIRN_MAX_CHANNEL_TYPES ? CAIRN_OK : CAIRN_LIMIT);
        cairn_type_release(type);
    }
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), CAIRN_MAX_CHANNEL_TYPES);
    assert_ok(cairn_get_record(ends.in, "v1000", 0, TYPE(tag), &record));
    assert_int_equal(((const tag *)record)->id, 1000);
    pair_close(ends);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EVERY_WAY(records_are_read_by_field_name),
        OVER_BOTH(an_array_converts_as_each_of_its_records_would),
        EVERY_WAY(fields_appear_and_vanish),
        REMOTELY(fields_appear_and_vanish),
        OVER(tcp, only_named_fields_cross_and_the_type_does_once),
        OVER(shm, records_that_need_no_converting_are_viewed_in_place),
        EVERY_WAY(a_graph_keeps_its_cycles),
        REMOTELY(a_graph_keeps_its_cycles),
        OVER(tcp, a_graph_that_is_not_read_does_not_cross),
        EVERY_WAY(a_late_subscriber_inherits_records_and_their_types),
        OVER_BOTH(wrong_types_are_named),
        OVER(shm, a_run_has_a_limit_of_types),
    };

    return RUN_SCENES(tests, argc, argv);
}
