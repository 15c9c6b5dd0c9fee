/* Graphs that are large, tangled or forged. test_model.c has the ordinary ones. */
#include "ffs/codec.h"
#include "test/ffs/support.h"
#include "test/support/sizes.h"

#include <pthread.h>

typedef struct node {
    int32_t id, count;
    struct node *next, *kids;
} node;

typedef struct wide_node {
    struct wide_node *kids, *next;
    int64_t id, kid_count;
} wide_node;

static const cairn_type *node_type(void)
{
    return TYPE(node, FIELD(node, id, CAIRN_INT32), FIELD(node, count, CAIRN_INT32),
                FIELD(node, next, CAIRN_RECORD, .type_name = "node", .shape = "*"),
                FIELD(node, kids, CAIRN_RECORD, .type_name = "node", .length = "count"));
}

static const cairn_type *wide_type(void)
{
    return TYPE(
        wide_node, FIELD(wide_node, id, CAIRN_INT64), FIELD(wide_node, kid_count, CAIRN_INT64),
        FIELD(wide_node, next, CAIRN_RECORD, .type_name = "wide_node", .shape = "*"),
        FIELD(wide_node, kids, CAIRN_RECORD, .type_name = "wide_node", .shape = "[kid_count]"));
}

static const wide_node *widen(const node *root)
{
    const void *converted;

    assert_ok(cairn_convert(make_converter(node_type(), wide_type()), root, &converted));
    return converted;
}

enum {
    MANY = BY_BUILD(500000, 500000, 50000)
};

static void a_long_ring_takes_no_stack(void **state UNUSED)
{
    node *nodes = make_memory(MANY * sizeof *nodes);

    for (int32_t i = 0; i < MANY; i++)
        nodes[i] = (node){i, .next = &nodes[(i + 1) % MANY]};

    const wide_node *first = widen(make_decoded(node_type(), nodes)), *at = first;

    for (int32_t i = 0; i < MANY; i++, at = at->next)
        assert_int_equal(at->id, i);
    assert_ptr_equal(at, first);
}

/* Each level is an array of one, which points back to the level above. */
static void a_deep_tree_takes_no_stack(void **state UNUSED)
{
    node *nodes = make_memory(MANY * sizeof *nodes);

    for (int32_t i = 0; i < MANY; i++)
        nodes[i] = (node){i, i + 1 < MANY, i ? &nodes[i - 1] : NULL, &nodes[i + 1]};

    const wide_node *at = widen(make_decoded(node_type(), nodes)), *above = NULL;

    for (int32_t i = 0; i < MANY; i++, above = at, at = at->kids) {
        assert_int_equal(at->id, i);
        assert_ptr_equal(at->next, above);
    }
    assert_null(at);
}

/* The array is found only through one of its own elements. */
static void a_pointer_finds_an_array_that_is_met_later(void **state UNUSED)
{
    node kids[3] = {{.id = 10}, {.id = 11}, {.id = 12}}, owner = {2, 3, .kids = kids};
    node root = {1, .next = &kids[1]};

    kids[1].next = &owner;

    const node *got = make_decoded(node_type(), &root);
    const wide_node *wide = widen(&root);

    assert_ptr_equal(got->next, &got->next->next->kids[1]);
    assert_int_equal(got->next[1].id, 12);
    assert_ptr_equal(wide->next, &wide->next->next->kids[1]);
    assert_int_equal(wide->next[1].id, 12);
}

static void a_record_may_lie_in_its_parents_array(void **state UNUSED)
{
    node kids[2], parent = {1, 2, .kids = kids};

    kids[0] = (node){10, .next = &parent};
    kids[1] = (node){11, .next = &kids[0]};

    const node *got = make_decoded(node_type(), kids);
    const wide_node *wide = widen(kids);

    assert_ptr_equal(got->next->kids[1].next, got);
    assert_ptr_equal(got->next->kids[0].next, got->next);
    assert_ptr_equal(wide->next->kids[1].next, wide);
}

static void arrays_that_hold_themselves_are_refused(void **state UNUSED)
{
    node pair[2] = {{1, 2, .kids = pair}, {2, 2, .kids = pair}}, outside = {.next = &pair[1]};
    size_t size;

    assert_fails(cairn_encode(node_type(), pair, NULL, 0, &size), CAIRN_INVALID,
                 "array 'kids' holds itself");
    assert_fails(cairn_encode(node_type(), &outside, NULL, 0, &size), CAIRN_INVALID,
                 "holds itself");
    assert_int_equal(widen(pair)->kids[1].kids[0].kids[1].id, 2);
}

static void shared_arrays_are_copied_within_a_limit(void **state UNUSED)
{
    node levels[41][2] = {0};
    size_t size;

    for (int32_t i = 0; i < 40; i++)
        levels[i][0] = levels[i][1] = (node){i, 2, .kids = levels[i + 1]};

    const node *got = make_decoded(node_type(), levels[35]);

    assert_int_equal(got->kids[1].kids[1].id, 37);
    assert_ptr_not_equal(got->kids[0].kids, got->kids[1].kids);
    assert_fails(cairn_encode(node_type(), levels, NULL, 0, &size), CAIRN_INVALID,
                 "shared too many");
}

/* The record, the table, a pool of one node and an array of two. Only their starts will do. */
static void a_forged_pointer_leads_only_to_its_own_type(void **state UNUSED)
{
    const cairn_type *type = node_type();
    node other = {0}, root = {1, 2, &other, (node[2]){{0}}};
    ffs_span whole = make_encoding(type, &root);
    size_t accepted = 0;

    for (uintptr_t mark = 1; mark < whole.size + 40; mark++) {
        node *forged = make_copy(whole.data, whole.size);

        memcpy(&forged->next, &mark, sizeof mark);

        cairn_status status = cairn_decode(type, forged, whole.size);

        if (status != CAIRN_OK) {
            assert_fails(status, CAIRN_CORRUPT, "field 'next' points");
            continue;
        }
        assert_true(forged->next == forged || (size_t)(forged->next - (forged->kids - 1)) < 3);
        accepted++;
    }
    assert_int_equal(accepted, 4);
    for (size_t size = 0; size < whole.size; size++)
        assert_fails(cairn_decode(type, make_copy(whole.data, size), size), CAIRN_CORRUPT,
                     "malformed");
}

static void an_array_that_is_pointed_into_is_not_detached(void **state UNUSED)
{
    typedef struct best {
        int32_t n;
        double *scores, *weights, *top;
    } best;
    const cairn_type *type =
        TYPE(best, FIELD(best, n, CAIRN_INT32), FIELD(best, scores, CAIRN_FLOAT64, .length = "n"),
             FIELD(best, weights, CAIRN_FLOAT64, .length = "n"),
             FIELD(best, top, CAIRN_FLOAT64, .shape = "*"));
    best sent = {100, make_memory(800), .weights = make_memory(800)};
    ffs_extent extent, other;

    sent.top = &sent.scores[42];
    assert_ok(ffs_measure(type, &sent, 1, &extent));
    assert_int_equal(extent.detached_count, 1);

    /* Measuring another graph meanwhile does no harm. */
    best *got = make_memory(extent.size);

    assert_ok(ffs_measure(node_type(), &(node){0}, 1, &other));
    assert_ok(ffs_encode(type, &sent, &extent, got));
    assert_ok(ffs_decode(type, got, extent.size, extent.detached, 1));
    assert_ptr_equal(got->top, &got->scores[42]);
    assert_ptr_equal(got->weights, sent.weights);
}

/* The target's size is a multiple of 16, and its address is not. */
static void a_pointer_into_an_unchanged_array_stays_in_it(void **state UNUSED)
{
    typedef struct cell {
        double weight, phase[2];
    } cell;
    typedef struct lattice {
        int64_t n;
        cell *cells;
        double *chosen;
    } lattice;
    const cairn_type *inner =
        TYPE(cell, FIELD(cell, weight, CAIRN_FLOAT64), FIELD(cell, phase, CAIRN_COMPLEX128));
    const cairn_type *from = TYPE(lattice, FIELD(lattice, n, CAIRN_INT64),
                                  FIELD(lattice, cells, CAIRN_RECORD, .length = "n", .type = inner),
                                  FIELD(lattice, chosen, CAIRN_COMPLEX128, .shape = "*"));
    cell *cells = make_memory(sizeof *cells);
    const lattice *got;

    assert_ok(cairn_convert(make_converter(from, make_type("other", from->size, from->fields, 3)),
                            &(lattice){1, cells, cells->phase}, (const void **)&got));
    assert_ptr_equal(got->cells, cells);
    assert_ptr_equal(got->chosen, cells->phase);
}

static void bools_arrive_as_0_or_1(void **state UNUSED)
{
    typedef struct flags {
        uint8_t one, three[3], n, *some;
    } flags;
    cairn_field fields[] = {
        FIELD(flags, one, CAIRN_BOOL), FIELD(flags, three, CAIRN_BOOL, .count = 3),
        FIELD(flags, n, CAIRN_UINT8), FIELD(flags, some, CAIRN_BOOL, .length = "n")};
    flags sent = {255, {0, 2, 1}, 2, (uint8_t[]){0, 128}};

    assert_memory_equal(make_decoded(make_type("flat", 5, fields, 3), &sent), "\1\0\1\1\2", 5);
    for (int general = 0; general < 2; general++) {
        const cairn_type *type = make_type("flags", sizeof sent, fields, 4);
        const flags *got = make_decoded(type, &sent);
        ffs_extent extent;

        assert_memory_equal(got, "\1\0\1\1\2", 5);
        assert_memory_equal(got->some, "\0\1", 2);
        assert_ok(ffs_measure_detaching_records(type, &sent, 1, &extent));
        assert_int_equal(extent.detached_count, 0);
        fields[3] = (cairn_field)FIELD(flags, some, CAIRN_BOOL, .shape = "[n][1]");
    }
}

static void bad_lengths_of_matrices_are_refused(void **state UNUSED)
{
    typedef struct matrix {
        int64_t rows, columns;
        float *cells;
    } matrix;
    const cairn_type *type =
        TYPE(matrix, FIELD(matrix, rows, CAIRN_INT64), FIELD(matrix, columns, CAIRN_INT64),
             FIELD(matrix, cells, CAIRN_FLOAT32, .shape = "[rows][columns]"));
    matrix wraps = {INT64_C(1) << 32, INT64_C(1) << 32, NULL};
    size_t size;

    assert_fails(cairn_encode(type, &(matrix){-2, -3, NULL}, NULL, 0, &size), CAIRN_INVALID,
                 "'cells' has the negative length -2");
    assert_fails(cairn_encode(type, &(matrix){2, 3, NULL}, NULL, 0, &size), CAIRN_INVALID,
                 "is NULL, but its length is 6");
    assert_fails(cairn_encode(type, &wraps, NULL, 0, &size), CAIRN_INVALID, "more than memory");
    assert_fails(cairn_decode(type, make_copy(&wraps, sizeof wraps), sizeof wraps), CAIRN_CORRUPT,
                 "too large");
}

/* Allocation fails once, when this reaches 0. */
static _Thread_local long allocations_left = -1;

#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return allocations_left-- == 0 ? NULL : __real_##name arguments;                           \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))

typedef struct trial {
    ffs_span from, to;
    const node *root;
    long failing;
    bool failed;
    cairn_status status;
    int64_t id;
} trial;

/* On a thread of its own, so that the codec's tables start empty. */
static void *go_all_the_way(void *argument)
{
    _Alignas(16) char buffer[2048];
    trial *t = argument;
    cairn_type *from = NULL, *to = NULL;
    cairn_converter *converter = NULL;
    const void *got = NULL;
    size_t size = 0;

    allocations_left = t->failing;
    t->status = cairn_type_from_description(t->from.data, t->from.size, &from);
    if (t->status == CAIRN_OK)
        t->status = cairn_type_from_description(t->to.data, t->to.size, &to);
    if (t->status == CAIRN_OK)
        t->status = cairn_converter_create(from, to, &converter);
    if (t->status == CAIRN_OK)
        t->status = cairn_encode(from, t->root, buffer, sizeof buffer, &size);
    if (t->status == CAIRN_OK)
        t->status = cairn_convert_encoded(converter, buffer, size, &got);
    t->id = got ? ((const wide_node *)got)->next->kids->id : 0;
    t->failed = allocations_left < 0;
    cairn_converter_free(converter);
    cairn_type_release(from);
    cairn_type_release(to);
    return NULL;
}

static void running_out_of_memory_is_an_error(void **state UNUSED)
{
    node nodes[40];
    trial t = {node_type()->description, wide_type()->description, .root = nodes};
    pthread_t thread;

    for (int32_t i = 0; i < 40; i++)
        nodes[i] = (node){i, i < 39, &nodes[20], &nodes[i + 1]};
    do {
        assert_int_equal(pthread_create(&thread, NULL, go_all_the_way, &t), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        assert_int_equal(t.status, t.failed ? CAIRN_NO_MEMORY : CAIRN_OK);
        t.failing++;
    } while (t.failed);
    assert_int_equal(t.id, 21);
    assert_true(t.failing > 50);
}

static void a_stream_of_graphs_allocates_nothing(void **state UNUSED)
{
    node kids[2] = {{.id = 5}}, other = {.next = kids}, root = {1, 2, &other, kids};
    const cairn_type *type = node_type();
    cairn_converter *converter = make_converter(type, wide_type());
    void *buffer = make_memory(1024);
    const void *got;
    size_t size;

    for (int round = 0; round < 100; round++) {
        if (round == 3)
            allocations_left = 1000;
        assert_ok(cairn_encode(type, &root, buffer, 1024, &size));
        assert_ok(cairn_convert_encoded(converter, buffer, size, &got));
        assert_int_equal(((const wide_node *)got)->next->next->id, 5);
    }
    assert_int_equal(allocations_left, 1000);
    allocations_left = -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_long_ring_takes_no_stack),
        TEST(a_deep_tree_takes_no_stack),
        TEST(a_pointer_finds_an_array_that_is_met_later),
        TEST(a_record_may_lie_in_its_parents_array),
        TEST(arrays_that_hold_themselves_are_refused),
        TEST(shared_arrays_are_copied_within_a_limit),
        TEST(a_forged_pointer_leads_only_to_its_own_type),
        TEST(an_array_that_is_pointed_into_is_not_detached),
        TEST(a_pointer_into_an_unchanged_array_stays_in_it),
        TEST(bools_arrive_as_0_or_1),
        TEST(bad_lengths_of_matrices_are_refused),
        TEST(running_out_of_memory_is_an_error),
        TEST(a_stream_of_graphs_allocates_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
