/* A view keeps its contents for as long as it is held, and holds nobody up. */
#include "test/flexpath/data/story.h"

#include <pthread.h>

enum {
    STEPS = 12,
    PER_STEP = 3
};

/* Elements in a block: it travels in its message, is pushed after it, or is lent. */
static const size_t lengths[] = {8, 4000, 40000, 600000};

typedef struct held {
    cairn_view *view;
    size_t count;
    uint64_t first;
} held;

static uint64_t base_of(uint64_t step)
{
    return step << 32;
}

static size_t length_of(uint64_t step)
{
    return lengths[step * (sizeof lengths / sizeof *lengths) / STEPS];
}

static void write_halves(cairn_publisher *out, turn now)
{
    size_t length = length_of(now.step);

    for (size_t half = 0; half < 2; half++)
        put_ramp(out, "a", 2 * length, half * length, length, base_of(now.step));
}

/* A block, a run within one, and a box that must be put together from two. */
static void take_views(cairn_subscriber *in, uint64_t step, held views[PER_STEP])
{
    size_t length = length_of(step), starts[] = {length, 1, length - 2};

    views[0].count = length;
    views[1].count = length - 2;
    views[2].count = 4;
    assert_ok(cairn_view_block(in, "a", CAIRN_INT64, 1, &views[0].view));
    for (size_t i = 1; i < PER_STEP; i++)
        assert_ok(
            cairn_view_box(in, "a", CAIRN_INT64, 1, &starts[i], &views[i].count, &views[i].view));
    for (size_t i = 0; i < PER_STEP; i++)
        views[i].first = base_of(step) + starts[i];
}

static void *check_and_release(void *arg)
{
    const held *views = arg;

    for (size_t i = 0; i < (size_t)STEPS * PER_STEP; i++) {
        check_ramp(cairn_view_data(views[i].view), views[i].count, views[i].first);
        cairn_view_release(views[i].view);
    }
    return NULL;
}

/* The budget is two steps, so the publisher would reuse their memory if it could, and would wait
 * or spill if views counted against it. */
static void publish_halves(const cairn_group *group, const void *arg)
{
    const way *how = arg;
    char settings[128];
    cairn_publisher *out;

    snprintf(settings, sizeof settings, "budget=1 patience=forever %s", how->settings);
    assert_ok(cairn_publish("views", group, settings, &out));
    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        write_halves(out, (turn){.step = step});
        assert_ok(cairn_end_step(out));
        if (how != &way_log)
            await_cue("attached");
    }
    if (how != &way_log)
        assert_int_equal(counter(cairn_publisher_node(out), "events_spilled"), 0);
    assert_ok(cairn_publisher_close(out));
}

static void hoard_views(const cairn_group *group, const void *arg)
{
    const way *how = arg;
    held views[STEPS * PER_STEP];
    cairn_subscriber *in;
    pthread_t other;

    assert_ok(cairn_subscribe("views", group, how->settings, &in));
    for (uint64_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        cue("attached");
        take_views(in, step, views + step * PER_STEP);
    }
    assert_status(cairn_next_step(in, DEADLINE), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
    await_cue("the publisher has exited");
    assert_int_equal(pthread_create(&other, NULL, check_and_release, views), 0);
    assert_int_equal(pthread_join(other, NULL), 0);
}

static void views_outlive_their_step_subscriber_and_publisher(void **state)
{
    job *publisher = job_start(1, publish_halves, *state);

    if (*state == &way_log)
        job_finish(publisher);

    job *subscriber = job_start(1, hoard_views, *state);

    job_finish(publisher);
    cue("the publisher has exited");
    job_finish(subscriber);
}

static void run_steps(pair ends, uint64_t from, uint64_t to)
{
    for (uint64_t step = from; step < to; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_ramp(ends.out, "a", 100000, 0, 100000, base_of(step));
        pair_hand_over(ends);
    }
}

SOLO(a_view_survives_a_publisher_that_goes_on_without_its_subscriber)
{
    pair ends = pair_open(how, "views", "budget=1");
    cairn_view *view;

    run_steps(ends, 0, 3);
    assert_ok(cairn_view_block(ends.in, "a", CAIRN_INT64, 0, &view));
    assert_ok(cairn_finish_step(ends.in));
    assert_ok(cairn_subscriber_close(ends.in));
    for (uint64_t step = 3; step < STEPS; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        put_ramp(ends.out, "a", 100000, 0, 100000, base_of(step));
        assert_ok(cairn_end_step(ends.out));
    }
    check_ramp(cairn_view_data(view), 100000, base_of(2));
    cairn_view_release(view);
    assert_ok(cairn_publisher_close(ends.out));
}

SOLO(a_run_within_a_block_is_not_copied)
{
    pair ends = pair_open(how, "views", NULL);
    cairn_view *block, *run;

    run_steps(ends, 0, 1);
    assert_ok(cairn_view_block(ends.in, "a", CAIRN_INT64, 0, &block));
    assert_ok(cairn_view_box(ends.in, "a", CAIRN_INT64, 1, SIZES(500), SIZES(9000), &run));
    assert_ptr_equal(cairn_view_data(run), (const int64_t *)cairn_view_data(block) + 500);
    assert_in_range(counter(cairn_publisher_node(ends.out), "bytes_sent"), 0, 20000);
    cairn_view_release(block);
    check_ramp(cairn_view_data(run), 9000, 500);
    cairn_view_release(run);
    pair_close(ends);
}

/* More than are adopted, with small blocks between them, in two steps. */
static void parcels_are_put_again_and_outlive_their_publisher(void **state)
{
    enum {
        PARCELS = 40,
        LENGTH = 3001,
        STRIDE = LENGTH + 1,
        ALL = PARCELS * STRIDE
    };
    static int64_t got[ALL];
    pair ends = pair_open(*state, "parcels", NULL);
    cairn_parcel *parcels[PARCELS];
    size_t start, count = LENGTH;
    cairn_array array = {CAIRN_INT64, .ndims = 1, .shape = SIZES(ALL), &start, &count};

    for (size_t i = 0; i < PARCELS; i++) {
        assert_ok(cairn_parcel_create(ends.out, LENGTH * sizeof *got, &parcels[i]));
        for (size_t k = 0; k < LENGTH; k++)
            ((int64_t *)cairn_parcel_data(parcels[i]))[k] = (int64_t)(i * STRIDE + k);
    }
    for (int step = 0; step < 2; step++) {
        assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
        for (size_t i = 0; i < PARCELS; i++) {
            start = i * STRIDE;
            assert_ok(cairn_put_parcel(ends.out, "a", &array, parcels[i]));
            put_ramp(ends.out, "a", ALL, start + LENGTH, 1, 0);
        }
        count--;
        assert_fails(cairn_put_parcel(ends.out, "a", &array, parcels[0]), CAIRN_INVALID, "parcel");
        count++;
        assert_ok(cairn_end_step(ends.out));
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        assert_ok(cairn_get(ends.in, "a", CAIRN_INT64, 1, NULL, NULL, got));
        check_ramp(got, ALL, 0);
    }
    pair_close(ends);
    for (size_t i = 0; i < PARCELS; i++) {
        check_ramp(cairn_parcel_data(parcels[i]), LENGTH, i * STRIDE);
        cairn_parcel_release(parcels[i]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        EVERY_WAY(views_outlive_their_step_subscriber_and_publisher),
        OVER_BOTH(a_view_survives_a_publisher_that_goes_on_without_its_subscriber),
        OVER_BOTH(parcels_are_put_again_and_outlive_their_publisher),
        OVER(shm, a_run_within_a_block_is_not_copied),
    };

    return RUN_SCENES(tests, argc, argv);
}
