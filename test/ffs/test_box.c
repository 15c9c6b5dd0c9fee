/* Boxes are compared with a plain array, one element at a time. */
#include "test/ffs/support.h"

#include "ffs/box.h"

#define BOX1(start, count) ((ffs_box){1, (size_t[]){start}, (size_t[]){count}})

static bool out_of_memory;

void *__real_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    return out_of_memory ? NULL : __real_malloc(size);
}

static size_t volume(ffs_box box)
{
    size_t product = 1;

    for (size_t d = 0; d < box.ndims; d++)
        product *= box.count[d];
    return product;
}

/* Where element `index` of `box` lies in an array that holds `other`; SIZE_MAX if outside it. */
static size_t place(ffs_box box, size_t index, ffs_box other)
{
    size_t found = 0, stride = 1;

    for (size_t d = box.ndims; d-- > 0; index /= box.count[d]) {
        size_t at = box.start[d] + index % box.count[d] - other.start[d];

        if (at >= other.count[d])
            return SIZE_MAX;
        found += at * stride;
        stride *= other.count[d];
    }
    return found;
}

static size_t shared_elements(ffs_box a, ffs_box b)
{
    size_t count = 0;

    for (size_t i = 0; i < volume(a); i++)
        count += place(a, i, b) != SIZE_MAX;
    return count;
}

static ffs_box new_box(size_t ndims, size_t **start, size_t **count)
{
    *start = make_memory(ndims * sizeof **start);
    *count = make_memory(ndims * sizeof **count);
    return (ffs_box){ndims, *start, *count};
}

/* Sometimes at the very top of the range of indexes. */
static ffs_box random_world(void)
{
    static const size_t sides[] = {1, 90, 14, 7, 5, 4};
    size_t *start, *count;
    ffs_box box = new_box(random_below(CM_COUNT(sides)), &start, &count);

    for (size_t d = 0; d < box.ndims; d++) {
        count[d] = 1 + random_below(sides[box.ndims]);
        start[d] = random_below(4) ? random_below(9) : SIZE_MAX - count[d];
    }
    return box;
}

/* Often whole in a dimension, and now and then empty. */
static ffs_box random_part(ffs_box world)
{
    size_t *start, *count;
    ffs_box box = new_box(world.ndims, &start, &count);

    for (size_t d = 0; d < box.ndims; d++) {
        count[d] = random_below(2) ? world.count[d] : 1 + random_below(world.count[d]);
        count[d] = random_below(50) ? CM_MIN(count[d], world.count[d]) : 0;
        start[d] = world.start[d] + random_below(world.count[d] - count[d] + 1);
    }
    return box;
}

static void sizes_and_text(void **state UNUSED)
{
    size_t start[] = {0, 10, 0}, huge[] = {SIZE_MAX / 2, 3, 0}, bytes;
    ffs_box box = {2, start, (size_t[]){4, 10}};
    char text[32];

    assert_true(ffs_box_bytes(box, 8, &bytes) && bytes == 320);
    assert_true(ffs_box_bytes((ffs_box){0}, 8, &bytes) && bytes == 8);
    assert_false(ffs_box_bytes((ffs_box){2, start, huge}, 1, &bytes));
    assert_false(ffs_box_bytes((ffs_box){1, start, huge}, 4, &bytes));
    assert_true(ffs_box_bytes((ffs_box){3, start, huge}, 8, &bytes) && bytes == 0);
    assert_string_equal(ffs_box_text((ffs_box){0}, text, sizeof text), "[]");
    assert_string_equal(ffs_box_text(box, text, sizeof text), "[0:4, 10:20]");
    for (size_t size = 1; size <= 13; size++) {
        const char *cut = ffs_box_text(box, make_memory(size), size);

        assert_int_equal(strlen(cut), size - 1);
        assert_memory_equal(cut, text, size - 1);
    }
}

static void intersections_hold_the_shared_elements(void **state)
{
    for (int round = 0; round < 5000; round++) {
        ffs_box world = random_world(), a = random_part(world), b = random_part(world), both;
        size_t shared = shared_elements(a, b);
        ffs_box_space space;

        assert_int_equal(ffs_box_intersect(a, b, &space, &both), shared > 0);
        if (volume(b))
            assert_int_equal(ffs_box_contains(a, b), shared == volume(b));
        if (shared) {
            assert_int_equal(volume(both), shared);
            assert_int_equal(shared_elements(both, a) + shared_elements(both, b), 2 * shared);
        }
        free_kept(state);
    }
}

static void runs_are_consecutive_elements(void **state)
{
    for (int round = 0; round < 5000; round++) {
        ffs_box outer = random_world(), inner = random_part(outer);
        size_t count = volume(inner), wanted = count ? place(inner, 0, outer) : 0, first;
        bool is_run = count == 0 || place(inner, count - 1, outer) == wanted + count - 1;

        assert_int_equal(ffs_box_is_run(outer, inner, &first), is_run);
        if (is_run)
            assert_int_equal(first, wanted);
        free_kept(state);
    }
}

static void copies_move_the_part_and_nothing_else(void **state)
{
    for (int round = 0; round < 6000; round++) {
        ffs_box world = random_world(), source = random_part(world), target = random_part(world);
        size_t element = random_below(4) ? (size_t)1 << random_below(5) : 1 + random_below(70);
        ffs_box_space space;
        ffs_box both;

        if (ffs_box_intersect(source, target, &space, &both)) {
            ffs_box part = random_part(both);
            size_t size = volume(target) * element;
            char *from = make_noise(volume(source) * element), *to = make_noise(size);
            char *wanted = make_copy(to, size);

            for (size_t i = 0; i < volume(part); i++)
                memcpy(wanted + place(part, i, target) * element,
                       from + place(part, i, source) * element, element);
            ffs_box_copy(to, target, from, source, part, element);
            assert_memory_equal(to, wanted, size);
        }
        free_kept(state);
    }
}

static void check_gap(ffs_box wanted, const ffs_box *boxes, size_t count, size_t outcomes[2])
{
    bool missing = false;
    ffs_box_space space;
    ffs_box gap;

    for (size_t i = 0; i < volume(wanted) && !missing; i++) {
        missing = true;
        for (size_t b = 0; b < count && missing; b++)
            missing = place(wanted, i, boxes[b]) == SIZE_MAX;
    }
    out_of_memory = random_below(2);

    bool found = ffs_box_find_gap(wanted, boxes, count, &space, &gap);

    out_of_memory = false;
    assert_int_equal(found, missing);
    outcomes[found]++;
    if (!found)
        return;
    assert_true(volume(gap) > 0 && shared_elements(gap, wanted) == volume(gap));
    for (size_t b = 0; b < count; b++)
        assert_int_equal(shared_elements(gap, boxes[b]), 0);
}

static void gaps_among_overlapping_boxes_are_exact(void **state)
{
    size_t outcomes[2] = {0};

    for (int round = 0; round < 4000; round++) {
        ffs_box world = random_world(), wanted = random_part(world), boxes[100];
        size_t count = random_below(round % 4 ? 12 : CM_COUNT(boxes));

        for (size_t b = 0; b < count; b++) {
            boxes[b] = random_part(world);
            /* One box that holds everything would leave little to test. */
            for (int tries = 0; tries < 5 && ffs_box_contains(boxes[b], wanted); tries++)
                boxes[b] = random_part(random_part(world));
        }
        check_gap(wanted, boxes, count, outcomes);
        free_kept(state);
    }
    assert_true(outcomes[0] > 500 && outcomes[1] > 500);
}

static void a_missing_tile_is_named_whole(void **state UNUSED)
{
    size_t count = 50 * 50 * 40, side[] = {3, 5, 7};
    size_t(*starts)[3] = make_memory(count * sizeof *starts);
    ffs_box *tiles = make_memory(count * sizeof *tiles), gap;
    ffs_box world = {3, (size_t[]){0, 0, 0}, (size_t[]){150, 250, 280}};
    ffs_box_space space;

    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(i + 1);

        memcpy(starts[i], (size_t[]){i / 2000 * 3, i / 40 % 50 * 5, i % 40 * 7}, sizeof *starts);
        tiles[i] = tiles[other];
        tiles[other] = (ffs_box){3, starts[i], side};
    }
    assert_false(ffs_box_find_gap(world, tiles, count, &space, &gap));
    assert_true(ffs_box_find_gap(world, tiles + 1, count - 1, &space, &gap));
    assert_memory_equal(gap.start, tiles[0].start, sizeof side);
    assert_memory_equal(gap.count, side, sizeof side);
}

static void overlaps_do_not_make_up_for_a_gap(void **state UNUSED)
{
    ffs_box boxes[] = {BOX1(0, 4), BOX1(2, 4), BOX1(8, 2)}, gap;
    ffs_box_space space;
    char text[32];

    assert_true(ffs_box_find_gap(BOX1(0, 10), boxes, 3, &space, &gap));
    assert_string_equal(ffs_box_text(gap, text, sizeof text), "[6:8]");
    assert_true(ffs_box_find_gap(BOX1(3, 4), NULL, 0, &space, &gap));
    assert_string_equal(ffs_box_text(gap, text, sizeof text), "[3:7]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sizes_and_text),
        TEST(intersections_hold_the_shared_elements),
        TEST(runs_are_consecutive_elements),
        TEST(copies_move_the_part_and_nothing_else),
        TEST(gaps_among_overlapping_boxes_are_exact),
        TEST(a_missing_tile_is_named_whole),
        TEST(overlaps_do_not_make_up_for_a_gap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
