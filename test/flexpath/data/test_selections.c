/* Ghost cells, column-major memory, strides, points, and joined arrays. */
#include "flexpath/piece.h"
#include "test/flexpath/data/story.h"

#define I64 CAIRN_INT64

enum {
    ROWS = 40, /* of each rank's slab */
    COLUMNS = 50,
    GHOST = -1,
    NOTICE = 1024, /* bytes; more than a step's own messages take */
};

static int64_t cell(uint64_t step, size_t row, size_t column)
{
    return (int64_t)(1000000 * step + 1000 * row + column);
}

/* Even ranks are in C, with two layers of ghost cells. Odd ranks are in Fortran, with one. */
static void write_slabs(cairn_publisher *out, turn now)
{
    static int64_t c[ROWS + 4][COLUMNS + 4], fortran[COLUMNS + 2][ROWS + 2];
    size_t top = (size_t)now.rank * ROWS;
    cairn_memory in_c = {SIZES(ROWS + 4, COLUMNS + 4), SIZES(2, 2), false};
    cairn_memory in_fortran = {SIZES(ROWS + 2, COLUMNS + 2), SIZES(1, 1), true};
    cairn_array slab = {.kind = I64,
                        .ndims = 2,
                        .shape = SIZES((size_t)now.ranks * ROWS, COLUMNS),
                        .start = SIZES(top, 0),
                        .count = SIZES(ROWS, COLUMNS),
                        .memory = now.rank % 2 ? in_fortran : in_c};

    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < COLUMNS; j++)
            c[i + 2][j + 2] = fortran[j + 1][i + 1] = cell(now.step, top + i, j);
    }
    assert_ok(cairn_put_array(out, "T", &slab, now.rank % 2 ? (void *)fortran : (void *)c));
    slab.shape = slab.start = NULL;
    assert_ok(cairn_put_array(out, "own", &slab, now.rank % 2 ? (void *)fortran : (void *)c));
}

static void read_with_ghosts(cairn_subscriber *in, turn now)
{
    int64_t halo[32][12];
    cairn_selection box = {.kind = I64,
                           .ndims = 2,
                           .start = SIZES(25, 7),
                           .count = SIZES(30, 9),
                           .memory = {SIZES(32, 12), SIZES(1, 2), false}};

    memset(halo, GHOST, sizeof halo);
    assert_ok(cairn_get_selection(in, "T", &box, halo));
    for (size_t i = 0; i < 32; i++) {
        for (size_t j = 0; j < 12; j++) {
            bool inside = i >= 1 && i < 31 && j >= 2 && j < 11;

            assert_int_equal(halo[i][j], inside ? cell(now.step, 24 + i, 5 + j) : GHOST);
        }
    }
}

static void ghost_cells_are_neither_put_nor_overwritten(void **state)
{
    play(*state, (story){2, 1, 4, write_slabs, .read = read_with_ghosts});
}

static void read_in_both_orders(cairn_subscriber *in, turn now)
{
    static int64_t c[2 * ROWS][COLUMNS], fortran[COLUMNS][2 * ROWS];
    cairn_selection all = {.kind = I64, .ndims = 2, .memory.column_major = true};
    cairn_view *view;

    assert_ok(cairn_get(in, "T", I64, 2, NULL, NULL, c));
    assert_ok(cairn_get_selection(in, "T", &all, fortran));
    for (size_t i = 0; i < (size_t)2 * ROWS; i++) {
        for (size_t j = 0; j < COLUMNS; j++) {
            assert_int_equal(c[i][j], cell(now.step, i, j));
            assert_int_equal(fortran[j][i], cell(now.step, i, j));
        }
    }
    assert_ok(cairn_view_selection(in, "T", &all, &view));
    assert_memory_equal(cairn_view_data(view), fortran, sizeof fortran);
    cairn_view_release(view);
}

static void indexes_mean_the_same_in_c_and_fortran(void **state)
{
    play(*state, (story){2, 1, 4, write_slabs, .read = read_in_both_orders});
}

static void read_here_and_there(cairn_subscriber *in, turn now)
{
    const size_t points[][2] = {{79, 49}, {0, 0}, {40, 3}, {39, 3}, {0, 0}};
    cairn_selection thinned = {.kind = I64, .ndims = 2, .stride = SIZES(7, 20)};
    cairn_selection listed = {.kind = I64, .ndims = 2, .points = *points, .point_count = 5};
    int64_t grid[12][3], values[5];

    assert_ok(cairn_get_selection(in, "T", &thinned, grid));
    for (size_t i = 0; i < 36; i++)
        assert_int_equal(grid[i / 3][i % 3], cell(now.step, i / 3 * 7, i % 3 * 20));
    assert_ok(cairn_get_selection(in, "T", &listed, values));
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(values[i], cell(now.step, points[i][0], points[i][1]));

    thinned.start = SIZES(3, 4);
    thinned.count = SIZES(2, 3);
    thinned.in_block = true;
    thinned.block = 1;
    assert_ok(cairn_get_selection(in, "own", &thinned, grid));
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(grid[i / 3][i % 3], cell(now.step, ROWS + 3 + i / 3 * 7, 4 + i % 3 * 20));
}

static void strides_and_points_select_in_arrays_and_blocks(void **state)
{
    play(*state, (story){2, 2, 4, write_slabs, .read = read_here_and_there});
}

#define assert_refused(in, status, words, ...)                                                     \
    do {                                                                                           \
        int64_t data[64] = {GHOST};                                                                \
        cairn_selection selection = {.kind = I64, .ndims = 1, __VA_ARGS__};                        \
        assert_fails(cairn_get_selection(in, "a", &selection, data), status, words);               \
        assert_int_equal(data[0], GHOST);                                                          \
    } while (0)

SOLO(bad_selections_are_named)
{
    pair ends = pair_open(how, "bad", NULL);
    cairn_subscriber *in = ends.in;
    cairn_selection over_hole = {.kind = I64, .ndims = 1, .stride = SIZES(20)};
    int64_t values[2];

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_ramp(ends.out, "a", 30, 0, 10, 0);
    put_ramp(ends.out, "a", 30, 20, 10, 0);
    pair_hand_over(ends);
    assert_ok(cairn_get_selection(in, "a", &over_hole, values));
    assert_int_equal(values[1], 20);
    assert_refused(in, CAIRN_NOT_FOUND, "region [12:19:3]", .stride = SIZES(3));
    assert_refused(in, CAIRN_NOT_FOUND, "point [15] (number 1)", .points = SIZES(2, 15),
                   .point_count = 2);
    assert_refused(in, CAIRN_INVALID, "point [30] (number 1) lies outside", .points = SIZES(2, 30),
                   .point_count = 2);
    assert_refused(in, CAIRN_INVALID, "[20:31:5] lies outside", .start = SIZES(20),
                   .count = SIZES(3), .stride = SIZES(5));
    assert_refused(in, CAIRN_INVALID, "lies outside", .start = SIZES(1), .count = SIZES(3),
                   .stride = SIZES(SIZE_MAX / 2 + 1));
    assert_refused(in, CAIRN_INVALID, "outside block 1 of \"a\", which holds [0:10]",
                   .points = SIZES(20), .point_count = 1, .in_block = true, .block = 1);
    assert_refused(in, CAIRN_NOT_FOUND, "no block 2", .in_block = true, .block = 2);
    assert_refused(in, CAIRN_INVALID, "stride of 0", .stride = SIZES(0));
    assert_refused(in, CAIRN_INVALID, "needs their indexes", .point_count = 1);
    assert_refused(in, CAIRN_INVALID, "takes no start", .points = SIZES(1), .point_count = 1,
                   .stride = SIZES(1));
    assert_refused(in, CAIRN_INVALID, "too small", .in_block = true,
                   .memory = {SIZES(10), SIZES(1), false});
    assert_refused(in, CAIRN_INVALID, "needs a shape", .in_block = true, .memory.start = SIZES(1));
    pair_close(ends);
}

SOLO(bad_puts_change_nothing)
{
    pair ends = pair_open(how, "bad", NULL);
    cairn_array rows = {.kind = I64, .ndims = 2, .count = SIZES(1, 3), .joined = true}, bad = rows;
    const int64_t data[4] = {0};
    void *place;

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    assert_ok(cairn_put_array(ends.out, "a", &rows, data));
    bad.count = SIZES(1, 4);
    assert_fails(cairn_put_array(ends.out, "a", &bad, data), CAIRN_INVALID,
                 "joined to shape [1, 4]");
    assert_fails(cairn_put(ends.out, "a", I64, 2, rows.count, NULL, NULL, data), CAIRN_INVALID,
                 "cannot also be");
    bad.shape = bad.count;
    assert_fails(cairn_put_array(ends.out, "b", &bad, data), CAIRN_INVALID, "a count alone");
    rows.memory = (cairn_memory){SIZES(1, 3), SIZES(0, SIZE_MAX), false};
    assert_fails(cairn_put_array(ends.out, "b", &rows, data), CAIRN_INVALID, "in dimension 1");
    rows.memory = (cairn_memory){SIZES(SIZE_MAX, 3), NULL, false};
    assert_fails(cairn_put_array(ends.out, "b", &rows, data), CAIRN_INVALID, "larger than any");
    assert_fails(cairn_borrow_array(ends.out, "b", &rows, &place), CAIRN_INVALID, "row-major");
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), 1);
    assert_int_equal(variable_of(ends.in, "a").block_count, 1);
    pair_close(ends);
}

/* Rank 1 keeps its count, so its layout stays while its place moves. Rank 2 is often empty. */
static size_t rows_of(int rank, uint64_t step)
{
    return rank == 1 ? 700 : rank == 2 ? step % 2 * 5 : 900 + 37 * step;
}

static size_t rows_before(int rank, uint64_t step)
{
    return rank == 0 ? 0 : rows_before(rank - 1, step) + rows_of(rank - 1, step);
}

static void write_joined(cairn_publisher *out, turn now)
{
    size_t rows = rows_of(now.rank, now.step), first = 3 * rows_before(now.rank, now.step);
    cairn_array mine = {.kind = I64, .ndims = 2, .count = SIZES(rows, 3), .joined = true};
    void *data;

    assert_ok(cairn_borrow_array(out, "x", &mine, &data));
    for (size_t i = 0; i < 3 * rows; i++)
        ((int64_t *)data)[i] = (int64_t)(now.step + first + i);
}

static void read_joined(cairn_subscriber *in, turn now)
{
    static int64_t data[3 * 4000];
    cairn_variable x = variable_of(in, "x");
    size_t total = rows_before(4, now.step), first = total * (size_t)now.rank / (size_t)now.ranks;
    size_t rows = total * (size_t)(now.rank + 1) / (size_t)now.ranks - first;
    cairn_block block;

    assert_int_equal(x.form, CAIRN_GLOBAL_ARRAY);
    assert_memory_equal(x.shape, SIZES(total, 3), 2 * sizeof(size_t));
    for (int rank = 0; rank < 4; rank++) {
        assert_ok(cairn_inquire_block(in, "x", (size_t)rank, &block));
        assert_int_equal(block.start[0], rows_before(rank, now.step));
    }
    assert_ok(cairn_get(in, "x", I64, 2, SIZES(first, 0), SIZES(rows, 3), data));
    check_ramp(data, 3 * rows, now.step + 3 * first);
}

static void a_joined_array_has_its_blocks_end_to_end(void **state)
{
    play(*state, (story){4, 3, 6, write_joined, .read = read_joined});
}

SOLO(only_sizes_travel_when_only_sizes_change)
{
    pair ends = pair_open(how, "traffic", NULL);

    for (size_t step = 0; step < 5; step++) {
        cairn_array some = {.kind = I64, .ndims = 1, .count = SIZES(step * 7 % 5), .joined = true};
        uint64_t before = counter(cairn_publisher_node(ends.out), "bytes_sent");
        const int64_t ramp[] = {0, 1, 2, 3};

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        assert_ok(cairn_put_array(ends.out, "joined", &some, ramp));
        assert_ok(cairn_put(ends.out, "own", I64, 1, NULL, NULL, &step, ramp));
        for (size_t i = 0; i < 500; i++)
            put_ramp(ends.out, numbered("v", i), 10, 0, 10, i + step);
        pair_hand_over(ends);
        if (step > 0)
            assert_in_range(counter(cairn_publisher_node(ends.out), "bytes_sent") - before, 1,
                            2 * NOTICE);
        assert_int_equal(variable_of(ends.in, "joined").shape[0], *some.count);
        expect_ramp(ends.in, "joined", 0, *some.count, 0);
        expect_ramp(ends.in, "v499", 0, 10, 499 + step);
    }
    pair_close(ends);
}

static void write_uneven(cairn_publisher *out, turn now)
{
    cairn_array mine = {
        .kind = I64, .ndims = 2, .count = SIZES(1, 2 + (size_t)now.rank), .joined = true};

    assert_ok(cairn_put_array(out, "x", &mine, (int64_t[3]){0}));
}

static void read_uneven(cairn_subscriber *in, turn now)
{
    (void)now;
    assert_fails(cairn_inquire(in, "x", &(cairn_variable){0}), CAIRN_INVALID,
                 "rank 1 as an int64 array joined to shape [1, 3]");
}

static void rows_of_different_widths_do_not_join(void **state)
{
    play(*state, (story){2, 1, 1, write_uneven, .read = read_uneven});
}

enum {
    MANY_POINTS = BY_BUILD(1000000, 200000, 50000),
    MANY_BLOCKS = 2000,
    BLOCK = 50,
};

static void write_many_blocks(cairn_publisher *out, turn now)
{
    for (size_t i = (size_t)now.rank; i < MANY_BLOCKS; i += (size_t)now.ranks)
        put_ramp(out, "a", (size_t)MANY_BLOCKS * BLOCK, i * BLOCK, BLOCK, now.step);
}

static void read_many_points(cairn_subscriber *in, turn now)
{
    size_t *points = malloc(MANY_POINTS * sizeof *points);
    int64_t *values = malloc(MANY_POINTS * sizeof *values);
    cairn_selection listed = {
        .kind = I64, .ndims = 1, .points = points, .point_count = MANY_POINTS};

    for (size_t i = 0; i < MANY_POINTS; i++)
        points[i] = i * 7919 % ((size_t)MANY_BLOCKS * BLOCK);
    assert_ok(cairn_get_selection(in, "a", &listed, values));
    for (size_t i = 0; i < MANY_POINTS; i++)
        assert_true((uint64_t)values[i] == now.step + points[i]);
    free(points);
    free(values);
}

static void a_million_points_come_from_thousands_of_blocks(void **state)
{
    play(*state, (story){2, 1, 4, write_many_blocks, .read = read_many_points});
}

/* Reads a selection of 1,000 elements in several steps. The array's rows change if it is joined. */
static void check_traffic(pair ends, cairn_selection selection, bool joined)
{
    static int64_t data[100100];

    for (size_t step = 0; step < 6; step++) {
        cairn_array array = {
            .kind = I64, .ndims = 1, .count = SIZES(100000 + step * joined), .joined = true};
        uint64_t before = bytes_out(ends.out);

        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        assert_ok(cairn_put_array(ends.out, "a", &array, data));
        pair_hand_over(ends);

        uint64_t messages = messages_to_select(ends.in, "a", &selection, data);

        assert_int_equal(messages > 0, step < 2);
        if (step >= 3)
            assert_in_range(bytes_out(ends.out) - before, 8000, 8000 + NOTICE);
    }
}

SOLO(only_strides_and_points_cross_and_are_pushed_ahead)
{
    pair ends = pair_open(how, "traffic", NULL);
    size_t points[1000];

    for (size_t i = 0; i < 1000; i++)
        points[i] = i * 7919 % 100000;
    check_traffic(ends, (cairn_selection){.kind = I64, .ndims = 1, .stride = SIZES(100)}, false);
    check_traffic(ends,
                  (cairn_selection){.kind = I64, .ndims = 1, .points = points, .point_count = 1000},
                  true);
    pair_close(ends);
}

#define KEY(ndims, stretches, points, ...)                                                         \
    ((const uint64_t[]){0, ndims, stretches, points, 0, __VA_ARGS__})

static void a_key_cannot_reach_outside_its_block(SCENE_STATE)
{
    fp_description described = {
        .name = "a", .form = CAIRN_RANK_ARRAY, .kind = I64, .ndims = 1, .count = SIZES(10)};
    fp_bytes layout = {0};
    fp_entry *block;

    assert_ok(fp_entry_compose(&layout, &described, NULL, 0, &block));
    block->bytes = 80;
    assert_true(fp_key_fits(KEY(1, 1, 0, 1, 3, 4, 4, 4), block));
    assert_true(fp_key_fits(KEY(0, 0, 2, 9, 0), block));
    assert_false(fp_key_fits(KEY(0, 0, 2, 10, 0), block));
    assert_false(fp_key_fits(KEY(1, 0, 0, 2, 3, 4), block));
    assert_false(fp_key_fits(KEY(1, 0, 0, 1, 3, 1ULL << 63), block));
    assert_false(fp_key_fits(KEY(1, 0, 0, 1, 3, 0), block));
    assert_false(fp_key_fits(KEY(2, 0, 0, 0, 0, 1, 1, 1, 1), block));
    assert_false(fp_key_fits(KEY(0, 1, 0, 4, 5), block));
    assert_false(fp_key_fits(KEY(0, 1, 0, 4, UINT64_MAX), block));
    assert_false(fp_key_fits(KEY(0, 2, 0, 0, 8, 0, 8), block));
    assert_int_equal(fp_key_words(KEY(0, 0, 2, 9, 0), 7), 7);
    assert_int_equal(fp_key_words(KEY(0, 0, 2, 9), 6), 0);
    assert_int_equal(fp_key_words(KEY(0, 1ULL << 63, 0, 0), 5), 0);
    free(layout.at);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EVERY_WAY(ghost_cells_are_neither_put_nor_overwritten),
        EVERY_WAY(indexes_mean_the_same_in_c_and_fortran),
        EVERY_WAY(strides_and_points_select_in_arrays_and_blocks),
        REMOTELY(strides_and_points_select_in_arrays_and_blocks),
        OVER_BOTH(bad_selections_are_named),
        OVER(shm, bad_puts_change_nothing),
        EVERY_WAY(a_joined_array_has_its_blocks_end_to_end),
        REMOTELY(a_joined_array_has_its_blocks_end_to_end),
        OVER_BOTH(only_sizes_travel_when_only_sizes_change),
        OVER(shm, rows_of_different_widths_do_not_join),
        OVER_BOTH(a_million_points_come_from_thousands_of_blocks),
        OVER(tcp, only_strides_and_points_cross_and_are_pushed_ahead),
        SCENE(a_key_cannot_reach_outside_its_block),
    };

    return RUN_SCENES(tests, argc, argv);
}
