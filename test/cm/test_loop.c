/* The event loop: timers, waits, and who does the work. */
#include "cm/loop.h"
#include "test/cm/solo.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

static cm_loop loop;

typedef struct reminder {
    cm_timer timer;
    int rank; /* among those that have fired, from 1 */
} reminder;

static int fired;

static void open_loop(const char *text)
{
    cm_settings settings;

    assert_ok(cm_settings_read(text, &settings));
    assert_ok(cm_loop_init(&loop, &settings.node));
    cm_loop_lock(&loop);
}

static void close_loop(void)
{
    cm_loop_unlock(&loop);
    cm_loop_stop(&loop);
    cm_loop_destroy(&loop);
}

static void ring(cm_timer *timer)
{
    assert_true(cm_now() >= timer->due);
    CM_OWNER(timer, reminder, timer)->rank = ++fired;
}

static void set(reminder *clock, cm_time due)
{
    clock->timer.fire = ring;
    cm_timer_start(&loop, &clock->timer, due);
}

static bool has_fired(void *arg)
{
    return ((reminder *)arg)->rank > 0;
}

static void describe(void *arg, char *out, size_t size)
{
    (void)arg;
    snprintf(out, size, "the alarm");
}

static cairn_status await_alarm(reminder *clock, cm_time timeout, cm_time patience)
{
    return cm_loop_wait(&loop, &(cm_wait){.done = has_fired,
                                          .describe = describe,
                                          .arg = clock,
                                          .timeout = timeout,
                                          .patience = patience});
}

/* Looks at the loop's state, from a thread that does none of its work. */
static bool with_lock_let_go(bool (*holds)(void *arg), void *arg)
{
    cm_loop_unlock(&loop);
    scene_pause(scene_now(), "");
    cm_loop_lock(&loop);
    return holds(arg);
}

static void timers_fire_in_order_and_never_early(void)
{
    static const int delays[] = {9, 3, 12, 1, 6};
    reminder clocks[5] = {0};

    open_loop(NULL);

    cm_time start = cm_now();

    for (size_t i = 0; i < 5; i++)
        set(&clocks[i], start + delays[i] * CM_MILLISECOND);
    cm_timer_stop(&clocks[4].timer);
    set(&clocks[3], start + 10 * CM_MILLISECOND);
    assert_ok(await_alarm(&clocks[2], CM_FOREVER, CM_FOREVER));
    assert_int_equal(clocks[1].rank, 1);
    assert_int_equal(clocks[0].rank, 2);
    assert_int_equal(clocks[3].rank, 3);
    assert_int_equal(fired, 4);
    close_loop();
}

static void a_wait_times_out_no_sooner_than_asked(void)
{
    reminder never = {0};

    open_loop(NULL);
    assert_status(await_alarm(&never, 0, CM_FOREVER), CAIRN_TIMED_OUT);

    cm_time start = cm_now();

    assert_status(await_alarm(&never, 30 * CM_MILLISECOND, 5 * CM_SECOND), CAIRN_TIMED_OUT);
    assert_true(cm_now() - start >= 30 * CM_MILLISECOND);
    assert_string_equal(cairn_last_error(), "timed out after 0.03 s of waiting for the alarm");
    assert_said("", 0);
    close_loop();
}

static void *wait_impatiently(void *arg)
{
    cm_loop_lock(&loop);
    assert_ok(await_alarm(arg, CM_FOREVER, 50 * CM_MILLISECOND));
    cm_loop_unlock(&loop);
    return NULL;
}

static void a_wait_speaks_when_its_patience_runs_out(void)
{
    reminder clock = {0};
    cm_time start = cm_now();
    pthread_t waiter;

    open_loop(NULL);
    cm_loop_unlock(&loop);
    assert_int_equal(pthread_create(&waiter, NULL, wait_impatiently, &clock), 0);
    await_said("so far for the alarm");
    assert_true(cm_now() - start >= 50 * CM_MILLISECOND);
    cm_loop_lock(&loop);
    set(&clock, 0);
    cm_loop_unlock(&loop);
    pthread_join(waiter, NULL);
    cm_loop_lock(&loop);
    close_loop();
}

enum {
    RUNNERS = 5,
    LAPS = 100
};

static reminder batons[RUNNERS * LAPS + 1];

/* Waits for each of its batons, and passes on the next: by a timer, or directly. */
static void *run_laps(void *first)
{
    cm_loop_lock(&loop);
    for (reminder *baton = first; baton < batons + CM_COUNT(batons) - 1; baton += RUNNERS) {
        assert_ok(await_alarm(baton, CM_FOREVER, CM_FOREVER));
        if (baton->rank % 3) {
            set(baton + 1, cm_now() + 100 * CM_MICROSECOND);
        } else {
            baton[1].rank = ++fired;
            cm_loop_unlock(&loop);
            cm_loop_lock(&loop);
        }
    }
    cm_loop_unlock(&loop);
    return NULL;
}

static void several_threads_wait_at_once(void)
{
    pthread_t runners[RUNNERS];

    open_loop("spin=0");
    for (size_t i = 0; i < RUNNERS; i++)
        assert_int_equal(pthread_create(&runners[i], NULL, run_laps, &batons[i]), 0);
    set(&batons[0], 0);
    assert_ok(await_alarm(&batons[CM_COUNT(batons) - 1], CM_FOREVER, CM_FOREVER));
    for (size_t i = 0; i < CM_COUNT(batons); i++)
        assert_int_equal(batons[i].rank, i + 1);
    cm_loop_unlock(&loop);
    for (size_t i = 0; i < RUNNERS; i++)
        pthread_join(runners[i], NULL);
    cm_loop_lock(&loop);
    close_loop();
}

static void the_progress_thread_takes_over_when_a_caller_leaves(void)
{
    open_loop(NULL);
    for (int i = 0; i < 10; i++) {
        reminder mine = {0}, its = {0};

        set(&mine, cm_now() + i * 300 * CM_MICROSECOND);
        assert_ok(await_alarm(&mine, CM_FOREVER, CM_FOREVER));
        set(&its, cm_now() + CM_MILLISECOND);
        AWAIT(with_lock_let_go(has_fired, &its));
    }
    close_loop();
}

static bool is_readable(int milliseconds)
{
    cm_loop_unlock(&loop);

    bool readable = poll(&(struct pollfd){loop.epoll, POLLIN, 0}, 1, milliseconds) == 1;

    cm_loop_lock(&loop);
    return readable;
}

static void count_run(cm_task *task)
{
    (void)task;
    fired++;
}

static void a_manual_loop_works_only_when_polled(void)
{
    cm_task task = {.run = count_run};
    reminder clock = {0};

    open_loop("progress=manual");
    cm_loop_attend_manually(&loop);
    assert_false(is_readable(0));
    cm_loop_defer(&loop, &task);
    cm_loop_defer(&loop, &task);
    assert_true(is_readable(0));
    assert_int_equal(fired, 0);
    cm_loop_attend_manually(&loop);
    assert_int_equal(fired, 1);
    assert_false(is_readable(0));

    set(&clock, cm_now() + CM_MILLISECOND);
    assert_true(is_readable(-1));
    assert_false(has_fired(&clock));
    cm_loop_attend_manually(&loop);
    assert_true(has_fired(&clock));
    assert_false(is_readable(0));
    close_loop();
}

static void a_wait_on_a_manual_loop_sleeps(void)
{
    cm_task task = {.run = count_run};

    open_loop("progress=manual spin=0");
    cm_loop_defer(&loop, &task);
    assert_true(is_readable(0));
    for (int tries = 0; loop.counters.sleeps == 0; tries++) {
        assert_true(tries < 100);
        assert_status(await_alarm(&(reminder){0}, 10 * CM_MILLISECOND, CM_FOREVER),
                      CAIRN_TIMED_OUT);
    }
    assert_in_range(loop.counters.sleeps, 1, 3);
    close_loop();
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(timers_fire_in_order_and_never_early),
        SOLO(a_wait_times_out_no_sooner_than_asked),
        SOLO(a_wait_speaks_when_its_patience_runs_out),
        SOLO(several_threads_wait_at_once),
        SOLO(the_progress_thread_takes_over_when_a_caller_leaves),
        SOLO(a_manual_loop_works_only_when_polled),
        SOLO(a_wait_on_a_manual_loop_sleeps),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
