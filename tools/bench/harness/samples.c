#include "samples.h"

#include "task.h"

#include <string.h>

/* A flat record. The other layout has another order, and two wider fields. */

typedef struct atom {
    int64_t id;
    int32_t species, cell;
    double position[3], velocity[3];
    double mass, charge, energy;
    float radius;
    int32_t flags;
    int64_t step;
} atom;

typedef struct other_atom {
    int64_t step, id;
    double mass, charge, energy;
    float radius;
    int32_t flags;
    double velocity[3], position[3];
    int64_t cell, species;
} other_atom;

static atom the_atom = {9001,  29, -7,  {1.5, 2.5, 3.5}, {-1, -2, -3}, 63.5, 2, -3.49,
                        1.25F, 5,  1200};

static void *make_atom(size_t items)
{
    (void)items;
    return &the_atom;
}

#define SAME(member) (got->member == sent->member)
#define SAME_AT(member, i) (got->member[i] == sent->member[i])
#define SAME_VECTOR(member) (SAME_AT(member, 0) && SAME_AT(member, 1) && SAME_AT(member, 2))

#define DEFINE_ATOM_MATCHES(type)                                                                  \
    static bool type##_matches(const void *record, size_t items)                                   \
    {                                                                                              \
        const type *got = record;                                                                  \
        const atom *sent = make_atom(items);                                                       \
                                                                                                   \
        return SAME(id) && SAME(species) && SAME(cell) && SAME_VECTOR(position) &&                 \
               SAME_VECTOR(velocity) && SAME(mass) && SAME(charge) && SAME(energy) &&              \
               SAME(radius) && SAME(flags) && SAME(step);                                          \
    }
DEFINE_ATOM_MATCHES(atom)
DEFINE_ATOM_MATCHES(other_atom)

// clang-format off
#define ATOM(type, integer_kind) \
    {{BENCH_STRUCTURE("atom", type, \
        BENCH_FIELD(type, id, CAIRN_INT64), \
        BENCH_FIELD(type, species, integer_kind), \
        BENCH_FIELD(type, cell, integer_kind), \
        BENCH_FIELD(type, position, CAIRN_FLOAT64, .shape = "[3]"), \
        BENCH_FIELD(type, velocity, CAIRN_FLOAT64, .shape = "[3]"), \
        BENCH_FIELD(type, mass, CAIRN_FLOAT64), \
        BENCH_FIELD(type, charge, CAIRN_FLOAT64), \
        BENCH_FIELD(type, energy, CAIRN_FLOAT64), \
        BENCH_FIELD(type, radius, CAIRN_FLOAT32), \
        BENCH_FIELD(type, flags, CAIRN_INT32), \
        BENCH_FIELD(type, step, CAIRN_INT64))}, \
     type##_matches}
// clang-format on

const bench_sample bench_flat = {
    .make = make_atom,
    .sent = ATOM(atom, CAIRN_INT32),
    .converted = ATOM(other_atom, CAIRN_INT64),
    .bytes = sizeof(atom),
};

/* A nested record. The other layout has another order at both levels, and a wider field. */

typedef struct probe {
    const char *name;
    double position[3];
    int32_t rank;
} probe;

typedef struct reading {
    int64_t number;
    const char *unit;
    probe source;
    int32_t count;
    double *values;
} reading;

typedef struct other_probe {
    int64_t rank;
    double position[3];
    const char *name;
} other_probe;

typedef struct other_reading {
    other_probe source;
    int32_t count;
    double *values;
    const char *unit;
    int64_t number;
} other_reading;

#define UNIT "kelvin"
#define PROBE "inlet temperature"

static double the_values[16] = {1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597};
static reading the_reading = {77, UNIT, {PROBE, {0.5, 1.5, 2.5}, 12}, 16, the_values};

static void *make_reading(size_t items)
{
    (void)items;
    return &the_reading;
}

#define SAME_TEXT(member) (strcmp(got->member, sent->member) == 0)

#define DEFINE_READING_MATCHES(type)                                                               \
    static bool type##_matches(const void *record, size_t items)                                   \
    {                                                                                              \
        const type *got = record;                                                                  \
        const reading *sent = make_reading(items);                                                 \
        bool same = SAME(number) && SAME_TEXT(unit) && SAME_TEXT(source.name) &&                   \
                    SAME_VECTOR(source.position) && SAME(source.rank) && SAME(count);              \
                                                                                                   \
        for (int32_t i = 0; same && i < sent->count; i++)                                          \
            same = SAME_AT(values, i);                                                             \
        return same;                                                                               \
    }
DEFINE_READING_MATCHES(reading)
DEFINE_READING_MATCHES(other_reading)

// clang-format off
#define READING(type, inner, rank_kind) \
    {{BENCH_STRUCTURE("reading", type, \
        BENCH_FIELD(type, number, CAIRN_INT64), \
        BENCH_FIELD(type, unit, CAIRN_STRING), \
        BENCH_FIELD(type, source, CAIRN_RECORD, .type_name = "probe"), \
        BENCH_FIELD(type, count, CAIRN_INT32), \
        BENCH_FIELD(type, values, CAIRN_FLOAT64, .shape = "[count]")), \
      BENCH_STRUCTURE("probe", inner, \
        BENCH_FIELD(inner, name, CAIRN_STRING), \
        BENCH_FIELD(inner, position, CAIRN_FLOAT64, .shape = "[3]"), \
        BENCH_FIELD(inner, rank, rank_kind))}, \
     type##_matches}
// clang-format on

const bench_sample bench_nested = {
    .make = make_reading,
    .sent = READING(reading, probe, CAIRN_INT32),
    .converted = READING(other_reading, other_probe, CAIRN_INT64),
    .bytes = sizeof(reading) + sizeof UNIT + sizeof PROBE + sizeof the_values,
    .changed = SIZE_MAX,
};

const void *bench_numbered(size_t number)
{
    the_reading.number = (int64_t)number;
    return &the_reading;
}

void bench_check_numbered(const void *record, size_t number)
{
    bench_numbered(number);
    if (!reading_matches(record, 0))
        bench_fail("record %zu of the file has wrong data", number);
}

/* A graph: a binary tree in which each node also points back to its parent. */

typedef struct node {
    int64_t id;
    struct node *left, *right, *parent;
} node;

typedef struct tree {
    node *root;
} tree;

static node *grow(node *nodes, size_t count, size_t id, node *parent)
{
    if (id >= count)
        return NULL;
    nodes[id] = (node){(int64_t)id, grow(nodes, count, 2 * id + 1, &nodes[id]),
                       grow(nodes, count, 2 * id + 2, &nodes[id]), parent};
    return &nodes[id];
}

static void *make_tree(size_t items)
{
    static tree made;

    made.root = grow(bench_allocate(items * sizeof(node)), items, 0, NULL);
    return &made;
}

static bool branch_matches(const node *got, size_t count, size_t id, const node *parent)
{
    if (id >= count)
        return !got;
    return got && got->id == (int64_t)id && got->parent == parent &&
           branch_matches(got->left, count, 2 * id + 1, got) &&
           branch_matches(got->right, count, 2 * id + 2, got);
}

static bool tree_matches(const void *record, size_t items)
{
    return branch_matches(((const tree *)record)->root, items, 0, NULL);
}

#define LINK(type, member)                                                                         \
    BENCH_FIELD(type, member, CAIRN_RECORD, .type_name = "node", .shape = "*")

const bench_sample bench_graph = {
    .make = make_tree,
    .sent = {{BENCH_STRUCTURE("tree", tree, LINK(tree, root)),
              BENCH_STRUCTURE("node", node, BENCH_FIELD(node, id, CAIRN_INT64), LINK(node, left),
                              LINK(node, right), LINK(node, parent))},
             tree_matches},
    .sent_item = sizeof(node),
    .wanted_item = sizeof(node),
    .changed = SIZE_MAX,
};

/* Large arrays, of numbers that each of the four kinds holds exactly. */

typedef struct array {
    int64_t count;
    void *items;
} array;

/* More than any header and the `array` after it. A decoder has no reason to write to the items. */
enum {
    ARRAY_HEAD = 64
};

static int32_t item_at(size_t index)
{
    return (int32_t)(index * 7919 % 1000003) - 500000;
}

#define DEFINE_ARRAY(type)                                                                         \
    static void *make_##type(size_t items)                                                         \
    {                                                                                              \
        static array made;                                                                         \
                                                                                                   \
        made = (array){(int64_t)items, bench_allocate(items * sizeof(type))};                      \
        for (size_t i = 0; i < items; i++)                                                         \
            ((type *)made.items)[i] = (type)item_at(i);                                            \
        return &made;                                                                              \
    }                                                                                              \
                                                                                                   \
    static bool type##_matches(const void *record, size_t items)                                   \
    {                                                                                              \
        const array *got = record;                                                                 \
        bool same = got->count == (int64_t)items;                                                  \
                                                                                                   \
        for (size_t i = 0; same && i < items; i++)                                                 \
            same = ((const type *)got->items)[i] == (type)item_at(i);                              \
        return same;                                                                               \
    }
DEFINE_ARRAY(float)
DEFINE_ARRAY(double)
DEFINE_ARRAY(int32_t)
DEFINE_ARRAY(int64_t)

// clang-format off
#define ARRAY(type, kind) \
    {{BENCH_STRUCTURE("array", array, \
        BENCH_FIELD(array, count, CAIRN_INT64), \
        BENCH_FIELD(array, items, kind, .shape = "[count]"))}, \
     type##_matches}
#define CONVERSION(from, from_kind, to, to_kind) \
    {make_##from, ARRAY(from, from_kind), ARRAY(to, to_kind), \
     .sent_item = sizeof(from), .wanted_item = sizeof(to), .changed = ARRAY_HEAD}
// clang-format on

const bench_sample bench_floats = CONVERSION(float, CAIRN_FLOAT32, double, CAIRN_FLOAT64);
const bench_sample bench_doubles = CONVERSION(double, CAIRN_FLOAT64, float, CAIRN_FLOAT32);
const bench_sample bench_int32s = CONVERSION(int32_t, CAIRN_INT32, int64_t, CAIRN_INT64);
const bench_sample bench_int64s = CONVERSION(int64_t, CAIRN_INT64, int32_t, CAIRN_INT32);

/* For every sample */

size_t bench_structure_count(const bench_layout layout)
{
    size_t count = 0;

    while (count < BENCH_MOST_STRUCTURES && layout[count].name)
        count++;
    return count;
}

const bench_form *bench_wanted(const bench_case *test)
{
    return test->job == BENCH_CONVERT ? &test->sample->converted : &test->sample->sent;
}

void bench_check_record(const bench_case *test, const void *record)
{
    if (!record || !bench_wanted(test)->matches(record, test->items))
        bench_fail("%s: the record has wrong data", test->name);
}

size_t bench_traffic(const bench_case *test)
{
    const bench_sample *sample = test->sample;

    return 2 * sample->bytes + test->items * (sample->sent_item + sample->wanted_item);
}

bench_encoding bench_copy_encoding(const bench_case *test, const void *original, size_t size)
{
    size_t changed = test->sample->changed;

    return (bench_encoding){original, memcpy(bench_allocate(size), original, size), size,
                            changed < size ? changed : size};
}
