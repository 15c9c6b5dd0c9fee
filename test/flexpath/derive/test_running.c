/* What derivations do while a channel runs: sharing, changing, failing, and what travels. */
#include "test/flexpath/data/story.h"

#include <cairn/derive.h>
#include <cairn/schema.h>
#include <cairn/wants.h>

enum {
    LENGTH = 20000,
    NOTICES = 2048, /* bytes; more than a step's own messages take */
};

#define DOUBLED "for (long i = 0; i < input.count; i++) output.data[i] = 2 * input.data[i];"
#define ENDLESS "for (;;) output.data[0]++;"

static int64_t got[LENGTH];

/* It has a node of its own. */
static cairn_subscriber *another(const way *how, const char *more)
{
    char settings[256];
    cairn_subscriber *in;

    snprintf(settings, sizeof settings, "timeout=60s spin=1us %s %s", how->settings, more);
    assert_ok(cairn_subscribe("ramp", NULL, settings, &in));
    return in;
}

static void publish(cairn_publisher *out, uint64_t base)
{
    assert_ok(cairn_begin_step(out, DEADLINE));
    put_ramp(out, "v", LENGTH, 0, LENGTH, base);
    assert_ok(cairn_end_step(out));
}

static void step(pair ends, uint64_t base)
{
    publish(ends.out, base);
    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
}

static cairn_status get(cairn_subscriber *in, const char *name)
{
    return cairn_get(in, name, CAIRN_INT64, 1, NULL, NULL, got);
}

static void expect_doubled(cairn_subscriber *in, const char *name, int64_t base)
{
    assert_ok(get(in, name));
    for (int64_t i = 0; i < LENGTH; i++)
        assert_int_equal(got[i], 2 * (base + i));
}

SOLO(subscribers_that_ask_for_the_same_share_one_run)
{
    pair ends = pair_open(how, "ramp", "subscribers=3");
    cairn_subscriber *second = another(how, ""), *late = another(how, "");
    cairn_derivation twice = {"v", .snippet = DOUBLED};

    assert_ok(cairn_derive(ends.in, "twice", &twice));
    assert_ok(cairn_derive(second, "v", &twice));
    for (int64_t i = 0; i < 5; i++) {
        step(ends, (uint64_t)i);
        assert_ok(cairn_next_step(second, CAIRN_WAIT));
        expect_doubled(ends.in, "twice", i);
        expect_doubled(second, "v", i);
        expect_ramp(ends.in, "v", 0, LENGTH, (uint64_t)i);
        assert_int_equal(cairn_publisher_derivations(ends.out), i + 1);
    }
    /* Results last as long as their steps, even with nobody asking for them. */
    assert_ok(cairn_subscriber_close(second));
    assert_ok(cairn_derive(ends.in, "twice", NULL));
    assert_ok(cairn_derive(late, "also", &twice));
    for (int64_t i = 0; i < 5; i++) {
        assert_ok(cairn_next_step(late, CAIRN_WAIT));
        expect_doubled(late, "also", i);
    }
    assert_int_equal(cairn_publisher_derivations(ends.out), 5);
    assert_int_equal(cairn_subscriber_derivations(late), 0);
    assert_ok(cairn_subscriber_close(late));
    pair_close(ends);
}

SOLO(only_a_steady_stream_is_derived_ahead)
{
    pair ends = pair_open(how, "ramp", NULL);

    assert_ok(cairn_derive(ends.in, "twice", &(cairn_derivation){"v", .snippet = DOUBLED}));
    for (uint64_t i = 0; i < 12; i++)
        publish(ends.out, i);
    for (int64_t i = 0; i < 12; i++) {
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        if (i % 3 == 0 || i > 6)
            expect_doubled(ends.in, "twice", i);
        if (i == 6)
            assert_int_equal(cairn_publisher_derivations(ends.out), 3);
        if (i == 9)
            AWAIT(cairn_publisher_derivations(ends.out) == 8);
    }
    assert_int_equal(cairn_publisher_derivations(ends.out), 8);
    pair_close(ends);
}

SOLO(results_that_pass_the_budget_are_made_again)
{
    pair ends = pair_open(how, "ramp", "subscribers=2 budget=1MiB");
    cairn_subscriber *late = another(how, "");
    cairn_derivation wide = {"v", .kind = CAIRN_COMPLEX128, .place = CAIRN_AT_PUBLISHER};
    double value[2];

    for (int pass = 0; pass < 2; pass++) {
        cairn_subscriber *in = pass ? late : ends.in;

        assert_ok(cairn_derive(in, "wide", &wide));
        for (uint64_t i = 0; i < 5; i++) {
            if (pass == 0)
                publish(ends.out, i);
            assert_ok(cairn_next_step(in, CAIRN_WAIT));
            assert_ok(cairn_get(in, "wide", CAIRN_COMPLEX128, 1, SIZES(7), SIZES(1), value));
            assert_true(value[0] == (double)i + 7 && value[1] == 0);
        }
    }
    assert_in_range(cairn_publisher_derivations(ends.out), 7, 10);
    assert_ok(cairn_subscriber_close(late));
    pair_close(ends);
}

SOLO(a_derivation_changes_between_steps_and_within_one)
{
    pair ends = pair_open(how, "ramp", NULL);
    char where[32];

    for (size_t i = 0; i < 40; i++) {
        snprintf(where, sizeof where, "v >= %zu", LENGTH - i);
        assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.where = where}));
        step(ends, 0);
        assert_int_equal(variable_of(ends.in, "v").shape[0], i);
        expect_ramp(ends.in, "v", 0, i, LENGTH - i);
    }

    cairn_variable before = variable_of(ends.in, "v");

    assert_ok(cairn_derive(ends.in, "v", &(cairn_derivation){.snippet = DOUBLED}));
    expect_doubled(ends.in, "v", 0);
    assert_ok(cairn_derive(ends.in, "v", NULL));
    expect_ramp(ends.in, "v", 0, LENGTH, 0);
    assert_int_equal(before.shape[0], 39);
    pair_close(ends);
}

SOLO(it_follows_its_source_as_that_comes_goes_and_changes_type)
{
    pair ends = pair_open(how, "ramp", NULL);
    cairn_variable variable;
    float halves[2];

    assert_ok(cairn_derive(ends.in, "twice", &(cairn_derivation){"v", .snippet = DOUBLED}));
    step(ends, 1);
    assert_ok(cairn_inquire_at(ends.in, 1, &variable));
    assert_string_equal(variable.name, "twice");
    expect_doubled(ends.in, "twice", 1);

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    pair_hand_over(ends);
    assert_int_equal(variable_count(ends.in), 0);
    assert_fails(get(ends.in, "twice"), CAIRN_NOT_FOUND, "has no variable \"v\"");

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    assert_ok(cairn_put(ends.out, "v", CAIRN_FLOAT32, 1, SIZES(2), NULL, NULL, (float[]){.5F, 4}));
    pair_hand_over(ends);
    assert_ok(cairn_get(ends.in, "twice", CAIRN_FLOAT32, 1, NULL, NULL, halves));
    assert_true(halves[0] == 1 && halves[1] == 8);
    pair_close(ends);
}

SOLO(a_fault_is_one_step_of_one_subscriber)
{
    pair ends = pair_open(how, "ramp", "subscribers=2");
    cairn_subscriber *healthy = another(how, "");
    const char *text = DOUBLED "\nif (input.step % 2)\n  output.data[input.count] = 1;";
    char there[512];

    assert_ok(cairn_derive(healthy, "v", &(cairn_derivation){.snippet = DOUBLED}));
    assert_ok(cairn_derive(ends.in, "odd", &(cairn_derivation){"v", .snippet = text, "odd.cod"}));
    for (int64_t i = 0; i < 5; i++) {
        step(ends, (uint64_t)i);
        assert_ok(cairn_next_step(healthy, CAIRN_WAIT));
        if (i % 2)
            assert_fails(get(ends.in, "odd"), CAIRN_FAULT, "rank 0: odd.cod:3:");
        else
            expect_doubled(ends.in, "odd", i);
        expect_ramp(ends.in, "v", 0, 10, (uint64_t)i);
        expect_doubled(healthy, "v", i);
    }
    assert_ok(cairn_subscriber_close(healthy));

    /* One number that does not fit fails the rank's part alike at both places. */
    cairn_derivation small = {"v", .kind = CAIRN_INT8, .place = CAIRN_AT_PUBLISHER};

    assert_ok(cairn_derive(ends.in, "small", &small));
    assert_fails(cairn_get(ends.in, "small", CAIRN_INT8, 1, SIZES(0), SIZES(1), got), CAIRN_FAULT,
                 "element 124 of a block is 128, which does not fit int8");
    snprintf(there, sizeof there, "%s", cairn_last_error());
    small.place = CAIRN_AT_SUBSCRIBER;
    assert_ok(cairn_derive(ends.in, "small", &small));
    assert_fails(cairn_get(ends.in, "small", CAIRN_INT8, 1, SIZES(0), SIZES(1), got), CAIRN_FAULT,
                 there);
    pair_close(ends);
}

/* With no limit on its time, only its subscriber's leaving stops it, so closing shows that too. */
SOLO(an_endless_snippet_delays_nobody_else)
{
    pair ends = pair_open(how, "ramp", "subscribers=2 snippet_time=forever optimise=off");
    cairn_subscriber *stuck = another(how, "timeout=20ms");

    assert_ok(cairn_derive(ends.in, "twice", &(cairn_derivation){"v", .snippet = DOUBLED}));
    assert_ok(cairn_derive(stuck, "never", &(cairn_derivation){"v", .snippet = ENDLESS}));
    publish(ends.out, 0);
    assert_ok(cairn_next_step(stuck, DEADLINE));
    assert_fails(get(stuck, "never"), CAIRN_TIMED_OUT, "\"never\" of step 0");
    for (int64_t i = 0; i < 4; i++) {
        publish(ends.out, (uint64_t)i + 1);
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        expect_doubled(ends.in, "twice", i);
    }
    assert_ok(cairn_subscriber_close(stuck));
    assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
    pair_close(ends);
}

SOLO(an_endless_snippet_runs_out_of_time_and_the_publisher_stops_waiting)
{
    pair ends =
        pair_open(how, "ramp", "snippet_time=20ms optimise=off budget=512KiB patience=forever");

    assert_ok(cairn_derive(ends.in, "never", &(cairn_derivation){"v", .snippet = ENDLESS}));
    step(ends, 0);
    assert_fails(get(ends.in, "never"), CAIRN_FAULT, "is this loop endless?");
    assert_ok(cairn_finish_step(ends.in));
    for (uint64_t i = 1; i < 12; i++)
        publish(ends.out, i);
    for (uint64_t i = 1; i < 12; i++) {
        assert_ok(cairn_next_step(ends.in, CAIRN_WAIT));
        expect_ramp(ends.in, "v", 0, 10, i);
    }
    pair_close(ends);
}

static const char *negate(const cairn_input *input, void *output, void *arg)
{
    (void)arg;
    for (size_t i = 0; i < input->count; i++)
        ((int64_t *)output)[i] = -((const int64_t *)input->data)[i];
    return input->step == 1 ? "it is step 1" : NULL;
}

static void write_ramp(cairn_publisher *out, turn now)
{
    put_ramp(out, "v", LENGTH, 0, LENGTH, now.step);
}

static void read_negated(cairn_subscriber *in, turn now)
{
    cairn_derivation does = {"v", .function = "negate"};

    if (now.step == 0) {
        assert_ok(cairn_derive(in, "minus", &does));
        assert_fails(get(in, "minus"), CAIRN_NOT_FOUND, "has not registered a function \"negate\"");
        assert_ok(cairn_register_derivation("negate",
                                            &(cairn_deriver){negate, .input_kind = CAIRN_INT64}));
        assert_status(
            cairn_register_derivation("negate", &(cairn_deriver){negate, .input_kind = CAIRN_INT8}),
            CAIRN_IN_USE);
        does.kind = CAIRN_FLOAT64;
        assert_fails(cairn_derive(in, "minus", &does), CAIRN_WRONG_TYPE, "gives elements of int64");
    }
    if (now.step == 1) {
        assert_fails(get(in, "minus"), CAIRN_FAULT, "\"negate\" failed: it is step 1");
        return;
    }
    assert_ok(get(in, "minus"));
    assert_int_equal(got[5], -5 - (int64_t)now.step);
    assert_int_equal(cairn_subscriber_derivations(in), now.step + 1);
}

static void a_function_that_only_the_subscriber_has_runs_there(void **state)
{
    play(*state, (story){1, 1, 3, write_ramp, .read = read_negated});
}

SOLO(what_the_publisher_refuses_runs_at_the_subscriber_if_it_may)
{
    pair ends = pair_open(how, "ramp", "control=off");
    cairn_derivation twice = {"v", .snippet = DOUBLED};

    assert_ok(cairn_derive(ends.in, "cheap", &twice));
    twice.place = CAIRN_AT_PUBLISHER;
    assert_ok(cairn_derive(ends.in, "there", &twice));
    for (int64_t i = 0; i < 3; i++) {
        step(ends, (uint64_t)i);
        expect_doubled(ends.in, "cheap", i);
        assert_fails(get(ends.in, "there"), CAIRN_DENIED, "control=off");
    }
    assert_int_equal(cairn_publisher_derivations(ends.out), 0);
    assert_fails(cairn_channel_deploy("ramp", NULL, "v", &twice, NULL), CAIRN_DENIED,
                 "control=off");
    pair_close(ends);
}

SOLO(a_publisher_has_only_so_many_workers)
{
    pair ends = pair_open(how, "ramp", NULL);

    step(ends, 0);
    for (size_t i = 0; i < 34; i++) {
        char where[32];

        snprintf(where, sizeof where, "row < %zu", i);
        assert_ok(
            cairn_derive(ends.in, numbered("few", i), &(cairn_derivation){"v", .where = where}));
        assert_int_equal(variable_of(ends.in, numbered("few", i)).shape[0], i);
    }
    assert_int_equal(cairn_publisher_derivations(ends.out), 32);
    assert_int_equal(cairn_subscriber_derivations(ends.in), 2);
    pair_close(ends);
}

SOLO(steps_that_the_publisher_leaves_in_the_log_are_derived_at_the_subscriber)
{
    pair ends = pair_open(how, "ramp", "patience=50ms");

    assert_ok(
        cairn_derive(ends.in, "last",
                     &(cairn_derivation){"v", .where = "row >= 100", .place = CAIRN_AT_PUBLISHER}));
    step(ends, 0);
    assert_int_equal(variable_of(ends.in, "last").shape[0], LENGTH - 100);
    publish(ends.out, 1);
    publish(ends.out, 2);
    assert_ok(cairn_publisher_close(ends.out));
    for (size_t i = 0; i < 3; i++) {
        expect_ramp(ends.in, "last", 0, LENGTH - 100 + i, 100);
        assert_status(cairn_next_step(ends.in, CAIRN_WAIT), i < 2 ? CAIRN_OK : CAIRN_END);
    }
    assert_in_range(cairn_subscriber_derivations(ends.in), 2, 3);
    assert_ok(cairn_subscriber_close(ends.in));
}

static void write_until_killed(const cairn_group *group, const void *arg)
{
    cairn_publisher *out;

    assert_ok(cairn_publish("ramp", group, ((const way *)arg)->settings, &out));
    publish(out, 0);
    publish(out, 1);
    await_cue("never");
}

static void read_until_lost(const cairn_group *group, const void *arg)
{
    cairn_subscriber *in = another(arg, "");

    (void)group;
    assert_ok(cairn_derive(in, "twice", &(cairn_derivation){"v", .snippet = DOUBLED}));
    assert_ok(cairn_next_step(in, CAIRN_WAIT));
    expect_doubled(in, "twice", 0);
    cue("read");
    await_cue("killed");

    cairn_status status = cairn_next_step(in, CAIRN_WAIT);

    /* Over shm the step itself may have been lent, and then it can be derived here. */
    if (status == CAIRN_OK && (status = get(in, "twice")) == CAIRN_OK) {
        expect_doubled(in, "twice", 1);
        status = cairn_next_step(in, CAIRN_WAIT);
    }
    assert_fails(status, CAIRN_PEER_LOST, "publisher rank 0");
    assert_ok(cairn_subscriber_close(in));
}

static void a_publishers_death_is_told_as_it_is_without_a_derivation(void **state)
{
    job *writer = job_start(1, write_until_killed, *state);
    job *reader = job_start(1, read_until_lost, *state);

    await_cue("read");
    job_kill(writer, EVERY_RANK);
    cue("killed");
    job_finish(reader);
    job_finish(writer);
}

/* Returns the most bytes that a step took. */
static uint64_t traffic(pair ends, cairn_derivation does, cairn_kind kind, size_t count)
{
    uint64_t most = 0;

    assert_ok(cairn_derive(ends.in, "d", &does));
    for (int i = 0; i < 4; i++) {
        uint64_t before = bytes_out(ends.out);

        step(ends, 0);
        assert_ok(cairn_get(ends.in, "d", kind, 1, SIZES(0), &count, got));
        most = bytes_out(ends.out) - before > most ? bytes_out(ends.out) - before : most;
    }
    /* Two steps without it end whatever was standing. */
    step(ends, 0);
    step(ends, 0);
    return most;
}

SOLO(only_what_is_asked_for_of_a_result_travels)
{
    pair ends = pair_open(how, "ramp", NULL);

    assert_in_range(
        traffic(ends, (cairn_derivation){"v", .where = "row % 10 == 0"}, CAIRN_INT64, 2000), 16000,
        16000 + NOTICES);
    assert_in_range(traffic(ends, (cairn_derivation){"v", .snippet = DOUBLED}, CAIRN_INT64, 500),
                    4000, 4000 + NOTICES);
    assert_in_range(
        traffic(ends, (cairn_derivation){"v", .kind = CAIRN_INT16}, CAIRN_INT16, LENGTH),
        2 * LENGTH, 2 * LENGTH + NOTICES);
    assert_int_equal(cairn_subscriber_derivations(ends.in), 0);
    assert_in_range(
        traffic(ends, (cairn_derivation){"v", .kind = CAIRN_COMPLEX128}, CAIRN_COMPLEX128, 500),
        4000, 4000 + NOTICES);
    assert_int_equal(cairn_subscriber_derivations(ends.in), 4);
    step(ends, 0);
    pair_close(ends);
}

SOLO(a_subscriber_that_skips_steps_or_declares_wants_derives_too)
{
    pair ends = pair_open(how, "ramp", "subscribers=3");
    cairn_subscriber *third = another(how, "every=3"), *boxed;
    cairn_derivation twice = {"v", .snippet = DOUBLED};

    assert_ok(cairn_subscribe_to("ramp", NULL, &(cairn_want){"v", 1, SIZES(0), .count = SIZES(9)},
                                 1, how->settings, &boxed));
    assert_ok(cairn_derive(third, "twice", &twice));
    assert_ok(cairn_derive(boxed, "twice", &twice));
    assert_ok(cairn_await_subscribers(ends.out, 3, DEADLINE));
    for (int64_t i = 0; i < 10; i++) {
        step(ends, (uint64_t)i);
        if (i % 3 == 0) {
            assert_ok(cairn_next_step(third, CAIRN_WAIT));
            expect_doubled(third, "twice", i);
        }
    }
    assert_int_equal(cairn_publisher_derivations(ends.out), 4);
    assert_ok(cairn_next_step(boxed, DEADLINE));
    assert_fails(get(boxed, "twice"), CAIRN_NOT_FOUND, "declared only boxes");
    assert_ok(cairn_subscriber_close(boxed));
    assert_ok(cairn_subscriber_close(third));
    pair_close(ends);
}

SOLO(a_derived_variable_fills_a_field)
{
    pair ends = pair_open(how, "ramp", NULL);
    struct {
        int32_t n;
        int64_t *few;
    } record;
    cairn_type *type;

    assert_ok(cairn_type_parse("struct some { int n; long few[n]; };", &type));
    assert_ok(cairn_derive(ends.in, "few",
                           &(cairn_derivation){"v", .where = "row < 8", .by_block = true}));
    step(ends, 5);
    assert_ok(cairn_get_fields(ends.in, type, &record));
    assert_int_equal(record.n, 3);
    check_ramp(record.few, 3, 5);
    cairn_type_release(type);
    pair_close(ends);
}

SOLO(a_late_subscriber_derives_what_was_written_once_and_a_seek_keeps_it)
{
    pair ends = pair_open(how, "ramp", "keep=on");

    assert_ok(cairn_begin_step(ends.out, CAIRN_WAIT));
    put_ramp(ends.out, "mesh", LENGTH, 0, LENGTH, 9);
    pair_hand_over(ends);
    for (uint64_t i = 1; i < 4; i++)
        step(ends, i);
    assert_ok(cairn_derive(ends.in, "twice", &(cairn_derivation){"v", .snippet = DOUBLED}));
    assert_ok(cairn_derive(ends.in, "wider", &(cairn_derivation){"mesh", .snippet = DOUBLED}));
    expect_doubled(ends.in, "twice", 3);
    for (int64_t i = 2; i <= 3; i++) {
        assert_ok(cairn_seek_step(ends.in, (uint64_t)i, CAIRN_WAIT));
        expect_doubled(ends.in, "twice", i);
        expect_doubled(ends.in, "wider", 9);
        assert_int_equal(variable_of(ends.in, "wider").step, 0);
    }
    pair_close(ends);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER_BOTH(subscribers_that_ask_for_the_same_share_one_run),
        OVER_BOTH(only_a_steady_stream_is_derived_ahead),
        OVER_BOTH(results_that_pass_the_budget_are_made_again),
        OVER_BOTH(a_derivation_changes_between_steps_and_within_one),
        OVER_BOTH(it_follows_its_source_as_that_comes_goes_and_changes_type),
        OVER_BOTH(a_fault_is_one_step_of_one_subscriber),
        OVER_BOTH(an_endless_snippet_delays_nobody_else),
        OVER(shm, an_endless_snippet_runs_out_of_time_and_the_publisher_stops_waiting),
        OVER_BOTH(a_function_that_only_the_subscriber_has_runs_there),
        OVER_BOTH(what_the_publisher_refuses_runs_at_the_subscriber_if_it_may),
        OVER(shm, a_publisher_has_only_so_many_workers),
        OVER_BOTH(steps_that_the_publisher_leaves_in_the_log_are_derived_at_the_subscriber),
        OVER_BOTH(a_publishers_death_is_told_as_it_is_without_a_derivation),
        OVER(plain_tcp, only_what_is_asked_for_of_a_result_travels),
        OVER_BOTH(a_subscriber_that_skips_steps_or_declares_wants_derives_too),
        OVER(shm, a_derived_variable_fills_a_field),
        OVER_BOTH(a_late_subscriber_derives_what_was_written_once_and_a_seek_keeps_it),
    };

    return RUN_SCENES(tests, argc, argv);
}
