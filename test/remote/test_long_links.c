/* On a long link, what a subscriber will read is sent ahead. Each test takes the link down, and
 * then reads steps that it could no longer ask for. */
#include "test/remote/sites.h"

#include <cairn/derive.h>

enum {
    STEPS = 300,
    CELLS = 512,
    BYTES = CELLS * sizeof(double),
    LESSON = 120, /* steps, in which the gateway learns what to send */
    ALONE = 40,
};

static site *there;
static cairn_publisher *out;
static cairn_subscriber *in;
static size_t next_step;

static double cell(size_t step, char name, size_t index)
{
    return (double)(step * 1000000 + (size_t)name * 1000 + index);
}

static void open_both(const char *settings)
{
    double data[CELLS];

    assert_ok(cairn_publish("heat", NULL, NULL, &out));
    for (size_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_begin_step(out, DEADLINE));
        for (char name[] = "a"; *name <= 'd'; ++*name) {
            for (size_t i = 0; i < CELLS; i++)
                data[i] = cell(step, *name, i);
            assert_ok(cairn_put(out, name, CAIRN_FLOAT64, 1, (size_t[]){CELLS}, NULL, NULL, data));
        }
        assert_ok(cairn_end_step(out));
    }
    assert_ok(cairn_subscribe(site_url(there), NULL, settings, &in));
}

/* "twice" is derived from "a". */
static void expect(const char *name)
{
    bool derived = name[1];
    double data[CELLS];

    assert_ok(cairn_get(in, name, CAIRN_FLOAT64, 1, NULL, NULL, data));
    for (size_t i = 0; i < CELLS; i++)
        assert_true(data[i] == (derived ? 2 * cell(next_step, 'a', i) : cell(next_step, *name, i)));
}

/* The names take turns. */
static void read_steps(size_t count, const char *even, const char *odd)
{
    for (; count > 0; count--, next_step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        expect(next_step % 2 ? odd : even);
        assert_ok(cairn_finish_step(in));
    }
}

static void go_on_alone(const char *even, const char *odd)
{
    site_set_down(there, true);
    read_steps(ALONE, even, odd);
    site_set_down(there, false);
    read_steps(STEPS - next_step, even, odd);
    assert_ok(cairn_subscriber_close(in));
    assert_ok(cairn_publisher_close(out));
}

static void play(void (*body)(const cairn_group *group, const void *arg), const char *odd)
{
    there = site_open(NULL);
    site_lengthen(there);
    job_run(1, body, odd);
    site_close(there);
}

static void change_habits(const cairn_group *group, const void *odd)
{
    (void)group;
    open_both("timeout=60s");
    read_steps(10, "a", "a");
    AWAIT(site_bytes(there) >= (size_t)(LESSON + 2 * ALONE) * BYTES);
    read_steps(LESSON, "b", odd);
    /* The answer to a request comes behind all that has been pushed. */
    read_steps(1, "c", "c");
    go_on_alone("b", odd);
}

static void a_changed_selection_is_pushed_again(SCENE_STATE)
{
    play(change_habits, "b");
}

static void an_array_of_every_other_step_is_pushed(SCENE_STATE)
{
    play(change_habits, "a");
}

static void derive(const cairn_group *group, const void *name)
{
    cairn_derivation twice = {
        .from = "a",
        .snippet = "for (int i = 0; i < input.count; i++) output.data[i] = 2 * input.data[i];",
        .place = CAIRN_AT_PUBLISHER};

    (void)group;
    open_both("timeout=60s key=deployer.key");
    assert_ok(cairn_derive(in, name, &twice));
    read_steps(LESSON, name, name);
    AWAIT(site_bytes(there) >= (size_t)(2 * LESSON) * BYTES);
    go_on_alone(name, name);
}

static void derivations_run_far_ahead(SCENE_STATE)
{
    play(derive, "twice");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_changed_selection_is_pushed_again),
        SCENE(an_array_of_every_other_step_is_pushed),
        SCENE(derivations_run_far_ahead),
    };

    return RUN_SCENES(tests, argc, argv);
}
