/* Error bounds, queries and their places, between processes. test/python compares more with NumPy.
 */
#include "test/support/ranks.h"

#include <cairn/arrays.h>
#include <cairn/derive.h>
#include <cairn/query.h>

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    RANKS = 2,
    SIDE = 40,
    BLOCK = SIDE * SIDE * SIDE,
    STEPS = 5,
};

static const size_t shape[] = {(size_t)RANKS * SIDE, SIDE, SIDE};
static double field[RANKS * BLOCK];

static double value_at(size_t step, size_t i)
{
    size_t row = i / SIDE;

    return i % 1013 == 7 ? NAN : sin((double)(i % SIDE + step) / 9) + cos((double)(row % SIDE) / 7);
}

/* Where it has run. */
static struct {
    atomic_int on_main, on_others;
    atomic_bool publisher_is_busy;
} * seen;
static bool is_publisher;
static pthread_t main_thread;

static const char *note_place(const cairn_input *input, void *output, void *arg)
{
    (void)arg;
    memcpy(output, input->data, input->count * sizeof(double));
    if (!is_publisher)
        return NULL;
    *(pthread_equal(pthread_self(), main_thread) ? &seen->on_main : &seen->on_others) += 1;
    if (seen->publisher_is_busy)
        nanosleep(&(struct timespec){.tv_nsec = 120 * 1000 * 1000}, NULL);
    return NULL;
}

static void offer_function(void)
{
    main_thread = pthread_self();
    assert_ok(cairn_register_derivation("note",
                                        &(cairn_deriver){note_place, .input_kind = CAIRN_FLOAT64}));
}

/* With `arg` it takes turns with its subscriber, until the cue "enough". */
static void publish(const cairn_group *group, const void *arg)
{
    const size_t start[] = {(size_t)group->rank * SIDE, 0, 0}, count[] = {SIDE, SIDE, SIDE};
    cairn_publisher *out;

    is_publisher = true;
    offer_function();
    assert_ok(cairn_publish("c", group, "verbose=on", &out));
    for (int step = 0; arg ? !cue_count("enough") : step < STEPS; step++) {
        for (size_t i = 0; i < BLOCK; i++)
            field[i] = value_at((size_t)step, (size_t)group->rank * BLOCK + i);
        assert_ok(cairn_begin_step(out, DEADLINE));
        assert_ok(cairn_put(out, "T", CAIRN_FLOAT64, 3, shape, start, count, field));
        assert_ok(cairn_put(out, "exact", CAIRN_FLOAT64, 3, shape, start, count, field));
        assert_ok(cairn_end_step(out));
        if (arg)
            await_cues("read", step + 1);
    }
    assert_ok(cairn_publisher_close(out));
}

static void hand_back(cairn_subscriber *in, bool is_last)
{
    assert_ok(cairn_finish_step(in));
    if (is_last)
        cue("enough");
    cue("read");
}

static double worst_error(cairn_subscriber *in, const char *name, size_t step, size_t stride)
{
    const size_t strides[] = {1, 1, stride};
    double worst = 0;

    assert_ok(cairn_get_selection(
        in, name, &(cairn_selection){CAIRN_FLOAT64, .ndims = 3, .stride = strides}, field));
    for (size_t i = 0; i < (size_t)RANKS * BLOCK / stride; i++) {
        double sent = value_at(step, i * stride);

        assert_int_equal(isnan(field[i]) != 0, isnan(sent) != 0);
        worst = fmax(worst, fabs(field[i] - sent));
    }
    return worst;
}

#ifndef WITHOUT_ZFP
static void read_with_a_bound(const cairn_group *group, const void *arg)
{
    cairn_subscriber *in;

    (void)arg;
    assert_ok(cairn_subscribe("c", group, "transport=tcp codec=zfp error_bound=T:0.1%", &in));
    assert_ok(cairn_derive(in, "copy", &(cairn_derivation){"T", .place = CAIRN_AT_SUBSCRIBER}));
    for (size_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        for (size_t stride = 1; stride <= 2; stride++) {
            double worst = worst_error(in, "T", step, stride);

            assert_true(worst > 0 && worst <= 0.004);
        }
        assert_true(worst_error(in, "exact", step, 1) == 0);
        assert_true(worst_error(in, "copy", step, 1) == 0);
        hand_back(in, step + 1 == STEPS);
    }
    assert_ok(cairn_subscriber_close(in));
}

static void only_what_has_a_bound_is_lossy(SCENE_STATE)
{
    job *writer = job_start(RANKS, publish, "");

    job_run(1, read_with_a_bound, NULL);
    job_finish(writer);
}

#endif

typedef struct errand {
    const char *settings;
    double *figures;
    bool runs_here;
} errand;

enum {
    FIGURES = 6
};

static void ask(const cairn_group *group, const void *arg)
{
    const errand *self = arg;
    cairn_query query = {3,
                         (size_t[]){1, 0, 2},
                         (size_t[]){26, SIDE, 19},
                         (size_t[]){3, 1, 2},
                         .compare = true,
                         .ranged = true,
                         .low = -1,
                         .high = 1.5,
                         .bins = 8,
                         .bins_from = -2,
                         .bins_to = 2,
                         .most_listed = 3000};
    cairn_subscriber *in;
    cairn_answer answer;

    offer_function();
    assert_ok(cairn_subscribe("c", group, self->settings, &in));
    assert_ok(cairn_derive(in, "noted", &(cairn_derivation){"T", .function = "note"}));
    for (size_t step = 0; step < STEPS; step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        assert_ok(cairn_ask(in, "T", &query, &answer));
        assert_int_equal(answer.compared, step > 0);
        assert_true(answer.nans > 0 && answer.min >= -1 && answer.listed == 3000);
        memcpy(self->figures + step * FIGURES,
               (double[]){(double)answer.count, answer.mean, answer.variance, answer.rms_change,
                          (double)answer.bins[3], answer.values[2999]},
               FIGURES * sizeof(double));
        assert_true(worst_error(in, "noted", step, 1) == 0);
        hand_back(in, step + 1 == STEPS);
    }
    assert_int_equal(cairn_subscriber_derivations(in), self->runs_here ? 2 * RANKS * STEPS : 0);
    assert_ok(cairn_subscriber_close(in));
}

static double *ask_with(const char *settings, bool runs_here, bool takes_turns)
{
    errand self = {settings, scene_share(sizeof(double) * STEPS * FIGURES), runs_here};

    seen = scene_share(sizeof *seen);

    job *reader = job_start(1, ask, &self);

    job_run(RANKS, publish, takes_turns ? "" : NULL);
    job_finish(reader);
    return self.figures;
}

static void agrees_with_offline(const char *settings, bool runs_here)
{
    double *figures = ask_with(settings, runs_here, true);
    __typeof__(seen) live = seen;

    assert_memory_equal(figures, ask_with("placement=offline", true, false),
                        sizeof(double) * STEPS * FIGURES);
    assert_int_equal(seen->on_main + seen->on_others, 0);
    seen = live;
}

static void inline_is_on_the_publishing_thread(SCENE_STATE)
{
    agrees_with_offline("placement=inline", false);
    assert_int_equal(seen->on_main, RANKS * (STEPS - 1));
}

static void a_helper_is_another_thread(SCENE_STATE)
{
    agrees_with_offline("placement=helper", false);
    assert_int_equal(seen->on_main, 0);
    assert_int_equal(seen->on_others, RANKS * STEPS);
}

static void on_a_stager_the_publisher_runs_nothing(SCENE_STATE)
{
    agrees_with_offline("placement=stager", true);
    assert_int_equal(seen->on_main + seen->on_others, 0);
}

static void read_until_it_moves(const cairn_group *group, const void *arg)
{
    cairn_subscriber *in;

    (void)arg;
    offer_function();
    assert_ok(cairn_subscribe("c", group, "placement=auto verbose=on", &in));
    assert_ok(cairn_derive(in, "noted", &(cairn_derivation){"T", .function = "note"}));
    for (size_t step = 0; !cue_count("enough"); step++) {
        assert_ok(cairn_next_step(in, DEADLINE));
        assert_true(worst_error(in, "noted", step, 1) == 0 && step < 200);
        hand_back(in, cairn_subscriber_derivations(in) > 0);
    }
    assert_ok(cairn_subscriber_close(in));
}

static void auto_leaves_a_busy_publisher(SCENE_STATE)
{
    seen = scene_share(sizeof *seen);
    seen->publisher_is_busy = true;

    job *writer = job_start(RANKS, publish, "");

    job_run(1, read_until_it_moves, NULL);
    job_finish(writer);
    assert_said("\"noted\" moves to the subscriber", 1);
#ifndef WITHOUT_HWLOC
    assert_true(said("as its helper core") > 0);
#endif
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
#ifndef WITHOUT_ZFP
        SCENE(only_what_has_a_bound_is_lossy),
#endif
        SCENES_OVER_BOTH(inline_is_on_the_publishing_thread),
        SCENE_OVER(shm, a_helper_is_another_thread),
        SCENE_OVER(tcp, on_a_stager_the_publisher_runs_nothing),
        SCENES_OVER_BOTH(auto_leaves_a_busy_publisher),
    };

    return RUN_SCENES(tests, argc, argv);
}
