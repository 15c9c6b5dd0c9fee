/* Many variables, many blocks, many channels and many threads. */
#include "test/flexpath/data/story.h"

#include <pthread.h>
#include <sys/resource.h>

enum {
    VARIABLES = 10000,
    TINY_BLOCKS = 3000,
    CHANNELS = 200,
    THREADS = 4,
    LONG_RAMP = 20000, /* too long to travel inside a message */
};

static void write_variables(cairn_publisher *out, turn now)
{
    for (size_t i = 0; i < VARIABLES; i++) {
        if (i % 2)
            put_number(out, numbered("v", i), (int64_t)(i + now.step) + now.rank);
        else
            put_ramp(out, numbered("v", i), 6, 3 * (size_t)now.rank, 3, i + now.step);
    }
}

/* The last step reads in the other order. */
static void read_variables(cairn_subscriber *in, turn now)
{
    assert_int_equal(variable_count(in), VARIABLES);
    for (size_t n = 0; n < VARIABLES; n++) {
        size_t i = now.step == 3 ? VARIABLES - 1 - n : n;

        if (i % 2)
            assert_int_equal(number_of(in, numbered("v", i)), i + now.step);
        else
            expect_ramp(in, numbered("v", i), 1, 4, i + now.step);
    }
}

static void a_step_holds_10000_variables(void **state)
{
    play(*state, (story){2, 1, 4, write_variables, .read = read_variables});
}

static void write_tiny_blocks(cairn_publisher *out, turn now)
{
    for (size_t i = (size_t)now.rank; i < TINY_BLOCKS; i += (size_t)now.ranks)
        put_ramp(out, "a", (size_t)2 * TINY_BLOCKS, 2 * i, 2, now.step);
}

static void read_tiny_blocks(cairn_subscriber *in, turn now)
{
    size_t start = now.step < 3 ? 1 : now.step * 101;

    expect_ramp(in, "a", start, (size_t)2 * TINY_BLOCKS - start, now.step);
}

static void a_box_spans_thousands_of_blocks(void **state)
{
    play(*state, (story){3, 1, 5, write_tiny_blocks, .read = read_tiny_blocks});
}

/* There are more long runs than one message can carry apart. */
static void write_long_runs(cairn_publisher *out, turn now)
{
    for (size_t i = 0; i < 150; i++)
        put_ramp(out, "a", (size_t)150 * 4100, i * 4100, 4100, now.step);
}

static void read_long_runs(cairn_subscriber *in, turn now)
{
    expect_ramp(in, "a", 1, (size_t)150 * 4100 - 2, now.step);
}

static void a_box_spans_many_long_runs(void **state)
{
    play(*state, (story){1, 1, 4, write_long_runs, .read = read_long_runs});
}

#define HUGE_COUNT (((size_t)1 << 29) + 4096) /* int64s, so just over 4 GiB */
#define MARK_STRIDE ((size_t)1 << 20)

/* Memory is touched only at the marks, unless the block is copied. */
static void write_marks(cairn_publisher *out, turn now)
{
    void *data;

    (void)now;
    assert_ok(cairn_borrow(out, "huge", CAIRN_INT64, 1, SIZES(HUGE_COUNT), NULL, NULL, &data));
    for (size_t i = 0; i < HUGE_COUNT; i += MARK_STRIDE)
        ((int64_t *)data)[i] = (int64_t)(i / MARK_STRIDE);
    ((int64_t *)data)[HUGE_COUNT - 1] = -1;
    put_ramp(out, "after", 10, 0, 10, 7);
}

static void read_marks(cairn_subscriber *in, turn now)
{
    cairn_selection marks = {.kind = CAIRN_INT64, .ndims = 1, .stride = SIZES(MARK_STRIDE)};
    int64_t found[HUGE_COUNT / MARK_STRIDE + 1];
    cairn_view *view;

    (void)now;
    assert_ok(cairn_get_selection(in, "huge", &marks, found));
    check_ramp(found, sizeof found / sizeof *found, 0);
    expect_ramp(in, "after", 0, 10, 7);
    assert_ok(cairn_view_block(in, "huge", CAIRN_INT64, 0, &view));

    const int64_t *whole = cairn_view_data(view);

    for (size_t i = 0; i < HUGE_COUNT; i += MARK_STRIDE)
        assert_int_equal(whole[i], i / MARK_STRIDE);
    assert_int_equal(whole[HUGE_COUNT - 1], -1);
    cairn_view_release(view);
}

__attribute__((unused)) static void a_block_beyond_4_gib_arrives_whole(void **state)
{
    play(*state, (story){1, 1, 1, write_marks, .read = read_marks});
}

static void limit_descriptors(void)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024}), 0);
}

static void publish_channels(const cairn_group *group, const void *arg)
{
    const way *how = arg;
    cairn_publisher *outs[CHANNELS];

    limit_descriptors();
    for (size_t i = 0; i < CHANNELS; i++)
        assert_ok(cairn_publish(numbered("c", i), group, how->settings, &outs[i]));
    for (size_t step = 0; step < 6; step++) {
        for (size_t i = 0; i < CHANNELS; i++) {
            assert_ok(cairn_begin_step(outs[i], DEADLINE));
            put_ramp(outs[i], "a", LONG_RAMP, 0, LONG_RAMP, i * step);
            assert_ok(cairn_end_step(outs[i]));
        }
    }
    await_cue("read");
    for (size_t i = 0; i < CHANNELS; i++)
        assert_ok(cairn_publisher_close(outs[i]));
}

static void subscribe_to_channels(const cairn_group *group, const void *arg)
{
    const way *how = arg;
    cairn_subscriber *ins[CHANNELS];

    limit_descriptors();
    for (size_t i = 0; i < CHANNELS; i++)
        assert_ok(cairn_subscribe(numbered("c", i), group, how->settings, &ins[i]));
    for (size_t step = 0; step < 6; step++) {
        for (size_t i = 0; i < CHANNELS; i++) {
            assert_ok(cairn_next_step(ins[i], DEADLINE));
            expect_ramp(ins[i], "a", 0, LONG_RAMP, i * step);
            assert_ok(cairn_finish_step(ins[i]));
        }
    }
    cue("read");
    for (size_t i = 0; i < CHANNELS; i++) {
        assert_status(cairn_next_step(ins[i], DEADLINE), CAIRN_END);
        assert_ok(cairn_subscriber_close(ins[i]));
    }
}

static void a_process_has_200_channels_within_1024_descriptors(void **state)
{
    job *subscriber = job_start(1, subscribe_to_channels, *state);

    job_run(1, publish_channels, *state);
    job_finish(subscriber);
}

enum {
    THREAD_STEPS = 100
};

static void *publish_on_thread(void *arg)
{
    cairn_publisher *out = arg;

    for (uint64_t step = 0; step < THREAD_STEPS; step++) {
        assert_ok(cairn_begin_step(out, CAIRN_WAIT));
        put_ramp(out, "a", LONG_RAMP, 0, LONG_RAMP, step);
        assert_ok(cairn_end_step(out));
    }
    assert_ok(cairn_publisher_close(out));
    return NULL;
}

static void *subscribe_on_thread(void *arg)
{
    cairn_subscriber *in = arg;
    cairn_view *view;

    for (uint64_t step = 0; step < THREAD_STEPS; step++) {
        assert_ok(cairn_next_step(in, CAIRN_WAIT));
        expect_ramp(in, "a", step / 10, LONG_RAMP / 2, step);
        assert_ok(cairn_view_block(in, "a", CAIRN_INT64, 0, &view));
        check_ramp(cairn_view_data(view), LONG_RAMP, step);
        cairn_view_release(view);
    }
    assert_status(cairn_next_step(in, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in));
    return NULL;
}

static pthread_t start_thread(void *(*run)(void *), void *arg)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, run, arg), 0);
    return thread;
}

static void join_threads(const pthread_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

/* One thread opens them all, so they share nodes. */
SOLO(channels_are_handed_to_threads)
{
    pthread_t publishers[THREADS], subscribers[THREADS];

    for (size_t i = 0; i < THREADS; i++) {
        pair ends = pair_open(how, numbered("c", i), "budget=1MiB");

        subscribers[i] = start_thread(subscribe_on_thread, ends.in);
        publishers[i] = start_thread(publish_on_thread, ends.out);
    }
    join_threads(publishers, THREADS);
    join_threads(subscribers, THREADS);
}

typedef struct errand {
    const way *how;
    size_t number;
} errand;

/* The two ends have the same settings, and so one node. */
static void *open_on_thread(void *arg)
{
    const errand *own = arg;
    pair ends;

    assert_ok(cairn_publish(numbered("c", own->number), NULL, own->how->settings, &ends.out));
    assert_ok(cairn_subscribe(numbered("c", own->number), NULL, own->how->settings, &ends.in));
    assert_ptr_equal(cairn_publisher_node(ends.out), cairn_subscriber_node(ends.in));

    pthread_t subscriber = start_thread(subscribe_on_thread, ends.in);

    publish_on_thread(ends.out);
    join_threads(&subscriber, 1);
    return NULL;
}

SOLO(threads_open_channels_of_their_own)
{
    pthread_t threads[THREADS];
    errand errands[THREADS];

    for (size_t i = 0; i < THREADS; i++) {
        errands[i] = (errand){how, i};
        threads[i] = start_thread(open_on_thread, &errands[i]);
    }
    join_threads(threads, THREADS);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(a_step_holds_10000_variables),
        OVER(log, a_step_holds_10000_variables),
        EVERY_WAY(a_box_spans_thousands_of_blocks),
        EVERY_WAY(a_box_spans_many_long_runs),
        COMPRESSED(a_box_spans_many_long_runs),
#if BY_BUILD(1, 0, 0) /* a sanitizer's shadow of it is too large */
        OVER(plain_tcp, a_block_beyond_4_gib_arrives_whole),
        OVER(lz4, a_block_beyond_4_gib_arrives_whole),
#endif
        OVER_BOTH(a_process_has_200_channels_within_1024_descriptors),
        OVER_BOTH(channels_are_handed_to_threads),
        OVER_BOTH(threads_open_channels_of_their_own),
    };

    return RUN_SCENES(tests, argc, argv);
}
