/* A remote subscriber, through cuts of its link and deaths on either side. */
#include "test/flexpath/side.h"
#include "test/remote/sites.h"

#define STEP_BYTES (CELLS * sizeof(double))

static void steps_cross_and_nothing_is_left(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *in = subscriber(site_url(there), 3, NULL);
    side *out = publisher("heat", DEEP_TREE, NULL);

    write_steps(out, 12);
    read_steps(in, 0, 5);
    assert_string_equal(player_of(in, 2)->transport, "tcp");
    end_together(out, in, 5, 12);
    AWAIT(site_entries(there) == 0);
    site_close(there);
    assert_left("deployer.key reader.key state");
}

static void a_subscriber_may_start_before_its_gateway(SCENE_STATE)
{
    site *there = site_open(NULL);

    site_stop(there);

    side *in = subscriber(site_url(there), 1, HASTY);
    side *out = publisher("heat", 1, NULL);

    write_steps(out, 3);
    read_to_end(meanwhile(in), 0, 3);
    await_said("which is being dialled again");
    site_start(there);
    await_consumed("heat", 3);
    leave(out);
    settle(in);
    site_close(there);
}

static void a_finished_run_is_read_from_its_log(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, NULL);

    write_steps(out, 40);
    leave(out);

    side *in = subscriber(site_url(there), 2, NULL);

    read_steps(in, 0, 7);
    site_kill(there);
    site_start(there);
    read_steps(in, 7, 20);
    leave(in);
    read_to_end(subscriber(site_url(there), 1, NULL), 20, 40);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
    site_close(there);
}

static void cuts_lose_and_repeat_nothing(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *in = subscriber(site_url(there), DEEP_TREE, NULL);
    side *out = publisher("heat", 2, NULL);

    for (uint64_t step = 0; step < 40; step += 4) {
        write_steps(out, 3);
        enter_step(in, step);
        site_cut(there);
        read_current(in);
        read_steps(meanwhile(in), step + 1, step + 4);
        site_cut(there);
        write_steps(out, 1);
        settle(in);
    }
    site_cut(there);
    end_together(out, in, 40, 40);
    site_close(there);
}

static void restarts_lose_and_repeat_nothing(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, "subscribers=2");
    side *local = subscriber("heat", 1, NULL), *in = subscriber(site_url(there), 3, NULL);

    await_subscribers("heat", 2);
    for (uint64_t round = 0, step = 0; round < 8; round++, step += 6) {
        write_steps(out, 4);
        read_steps(local, step, step + 4);
        read_steps(in, step, step + 1);
        enter_step(in, step + 1);
        if (round & 1)
            await_consumed("heat", step + 4);
        (round & 2 ? site_stop : site_kill)(there);
        write_steps(out, 2);
        read_steps(local, step + 4, step + 6);
        site_start(there);
        read_current(in);
        read_steps(in, step + 2, step + 6);
    }
    read_to_end(meanwhile(local), 48, 48);
    end_together(out, in, 48, 48);
    settle(local);
    site_close(there);
}

static void the_end_survives_a_restart(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 1, NULL);

    write_steps(out, 3);
    read_steps(in, 0, 3);
    await_consumed("heat", 3);
    site_kill(there);
    leave(out);
    site_start(there);
    read_to_end(in, 3, 3);
    site_close(there);
}

static void a_slow_subscriber_is_buffered_and_outlasts_the_run(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 1, TIGHT "patience=60s"),
         *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 1);
    read_steps(in, 0, 1);
    job_stop(job_of(in), EVERY_RANK);
    write_steps(out, 99);
    leave(out);
    assert_left("deployer.key reader.key state");
    assert_true(site_logged(there) >= 99 * STEP_BYTES);
    site_kill(there);
    site_start(there);
    job_continue(job_of(in), EVERY_RANK);
    read_to_end(in, 1, 100);
    AWAIT(site_entries(there) == 0);
    site_close(there);
}

static void a_full_log_holds_the_publisher_back(SCENE_STATE)
{
    site *there = site_open("log_limit=512KiB");
    side *out = publisher("heat", 1, TIGHT "patience=60s"),
         *in = subscriber(site_url(there), 1, NULL);

    write_steps(out, 1);
    read_steps(in, 0, 1);
    write_steps(meanwhile(out), 99);
    await_said("now waits for its remote subscriber");
    assert_in_range(site_logged(there), 400 << 10, 512 << 10);
    assert_in_range(player_of(out, 0)->next, 25, 40);
    read_steps(in, 1, 100);
    end_together(out, in, 100, 100);
    site_close(there);
}

static void a_successor_starts_at_the_first_unfinished_step(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, NULL), *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 30);
    read_steps(in, 0, 5);
    enter_step(in, 5);
    await_consumed("heat", 30);
    leave(in);
    await_subscribers("heat", 0);

    in = subscriber(site_url(there), 3, NULL);
    read_steps(in, 5, 12);
    assert_int_equal(player_of(in, 0)->missed, 5);

    /* Coming back shows what rank 0 has heard from the others so far. */
    int cuts = 0;

    while (!said("is back, at step 12")) {
        assert_in_range(++cuts, 1, 100);
        site_cut(there);
        AWAIT(said("is back") == cuts);
    }
    job_kill(job_of(in), EVERY_RANK);
    AWAIT(said("is cut off or has died") == cuts + 1);
    write_steps(out, 5);
    await_consumed("heat", 35);
    leave(out);
    site_kill(there);
    site_start(there);
    read_to_end(subscriber(site_url(there), 1, NULL), 12, 35);
    site_close(there);
}

static void a_successor_goes_to_the_new_run(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 1, NULL);

    write_steps(out, 9);
    read_steps(in, 0, 2);
    await_consumed("heat", 9);
    leave(in);
    await_subscribers("heat", 0);
    leave(out);

    out = publisher("heat", 1, NULL);
    write_steps(out, 3);
    in = subscriber(site_url(there), 1, NULL);
    read_steps(in, 0, 1);
    end_together(out, in, 1, 3);
    assert_said("left unread are set aside", 1);
    assert_true(site_logged(there) >= 7 * STEP_BYTES);
    site_close(there);
}

static void one_that_is_away_too_long_is_given_up(SCENE_STATE)
{
    site *there = site_open("linger=100ms");
    side *out = publisher("heat", 1, "subscribers=2");
    side *local = subscriber("heat", 1, NULL), *in = subscriber(site_url(there), 1, NULL);

    await_subscribers("heat", 2);
    write_steps(out, 2);
    read_steps(in, 0, 2);
    site_set_down(there, true);
    await_subscribers("heat", 1);
    write_steps(out, 4);
    read_steps(local, 0, 6);
    await_consumed("heat", 6);
    site_set_down(there, false);
    read_until_refused(in, CAIRN_WAIT);
    assert_refused(in, CAIRN_EVICTED, "no longer has steps 2 to 5");
    try_to_leave(in);
    end_together(out, local, 6, 6);
    site_close(there);
}

static void one_that_was_given_up_goes_on_if_nothing_is_gone(SCENE_STATE)
{
    site *there = site_open("linger=100ms");
    side *out = publisher("heat", 1, NULL), *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 5);
    read_steps(in, 0, 2);
    site_set_down(there, true);
    await_subscribers("heat", 0);
    write_steps(out, 4);
    site_set_down(there, false);
    read_steps(in, 2, 8);
    end_together(out, in, 8, 9);
    site_close(there);
}

static void a_name_keeps_its_place_and_is_taken_over(SCENE_STATE)
{
    site *there = site_open("linger=1ms");
    side *out = publisher("heat", 1, "subscribers=2"), *local = subscriber("heat", 1, NULL);
    side *in = subscriber(site_url(there), 2, "subscription=study");

    await_subscribers("heat", 2);
    write_steps(out, 4);
    read_steps(in, 0, 3);
    leave(in);
    write_steps(out, 6);
    read_steps(local, 0, 10);
    await_consumed("heat", 10);
    site_kill(there);
    site_start(there);

    in = subscriber(site_url(there), 1, "subscription=study");
    enter_step(in, 3);

    side *next = subscriber(site_url(there), 3, "subscription=study");

    read_steps(next, 3, 10);
    assert_int_equal(player_of(next, 0)->missed, 0);
    read_until_refused(in, CAIRN_WAIT);
    assert_refused(in, CAIRN_EVICTED, "has taken over the subscription \"study\"");
    try_to_leave(in);
    read_to_end(meanwhile(local), 10, 10);
    end_together(out, next, 10, 10);
    settle(local);
    site_close(there);
}

static void a_dead_publisher_is_an_error_after_the_buffered_steps(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 3, NULL), *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 8);
    read_steps(in, 0, 1);
    await_consumed("heat", 8);
    job_kill(job_of(out), 2);
    read_until_refused(in, CAIRN_WAIT);
    assert_refused(in, CAIRN_PEER_LOST, "publisher rank 2");
    assert_refused(in, CAIRN_PEER_LOST, "the last whole step was 7");
    assert_int_equal(player_of(in, 1)->next, 8);
    try_to_leave(in);
    try_to_leave(out);
    site_close(there);
}

static void a_viewer_skips_steps_through_cuts_and_a_restart(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, NULL), *in = subscriber(site_url(there), 2, "flow=latest");

    write_steps(out, 5);
    read_steps(in, 4, 5);
    write_steps(out, 5);
    site_cut(there);
    read_steps(in, 9, 10);
    assert_int_equal(player_of(in, 0)->missed, 4);
    site_kill(there);
    write_steps(out, 5);
    site_start(there);
    read_steps(in, 14, 15);
    assert_int_equal(site_entries(there), 0);
    end_together(out, in, 15, 15);
    site_close(there);
}

static void remote_workers_share_the_steps(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, "subscribers=2");
    side *workers[] = {subscriber(site_url(there), 1, "share=round-robin"),
                       subscriber(site_url(there), 2, "share=round-robin")};

    await_subscribers("heat", 2);
    for (int i = 0; i < 2; i++)
        read_until_refused(meanwhile(workers[i]), CAIRN_WAIT);
    write_steps(out, 10);
    site_cut(there);
    write_steps(out, 10);
    await_consumed("heat", 20);
    leave(out);
    for (int i = 0; i < 2; i++) {
        settle(workers[i]);
        assert_refused(workers[i], CAIRN_END, "");
        assert_int_equal(player_of(workers[i], 0)->count, 10);
    }
    assert_int_equal(player_of(workers[0], 0)->had | player_of(workers[1], 0)->had, (1 << 20) - 1);
    leave(workers[0]);
    leave(workers[1]);
    site_close(there);
}

static void looking_consumes_nothing(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, NULL);

    write_steps(out, 6);
    read_to_end(subscriber(site_url(there), 1, "look=on"), 0, 6);

    side *local = subscriber("heat", 1, NULL);

    read_steps(local, 0, 1);
    end_together(out, local, 1, 6);
    site_close(there);
}

static void a_kept_run_is_read_again_and_is_not_copied(SCENE_STATE)
{
    site *there = site_open(NULL);
    side *out = publisher("heat", 2, "keep=on"), *in = subscriber(site_url(there), 2, NULL);

    write_steps(out, 9);
    read_steps(in, 0, 3);
    enter_step(in, 3);
    assert_int_equal(site_entries(there), 0);
    site_kill(there);
    site_start(there);
    read_current(in);
    end_together(out, in, 4, 9);
    read_to_end(subscriber(site_url(there), 1, NULL), 0, 9);
    site_close(there);
}

static void each_step_crosses_once_for_a_far_site(SCENE_STATE)
{
    site *there = site_open(NULL), *here = site_open_far(there, "subscribers=3");
    side *out = publisher("heat", 4, NULL), *in[3];

    write_steps(out, 30);
    for (int i = 0; i < 3; i++)
        in[i] = subscriber(site_url(here), 1 + i, NULL);
    for (int i = 0; i < 3; i++)
        read_steps(in[i], 0, 10 * (uint64_t)i + 10);
    assert_in_range(site_bytes(there), STEP_BYTES * 4 * 30, STEP_BYTES * 4 * 33);

    site_kill(here);
    write_steps(out, 5);
    site_start(here);
    read_steps(in[2], 30, 35);
    site_kill(there);
    write_steps(out, 5);
    site_start(there);
    for (int i = 0; i < 3; i++)
        read_to_end(meanwhile(in[i]), i == 2 ? 35 : 10 * (uint64_t)i + 10, 40);
    await_consumed("heat", 40);
    leave(out);
    for (int i = 0; i < 3; i++)
        settle(in[i]);
    AWAIT(site_entries(here) + site_entries(there) == 0);
    site_close(here);
    site_close(there);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(steps_cross_and_nothing_is_left),
        SCENE(a_subscriber_may_start_before_its_gateway),
        SCENE(a_finished_run_is_read_from_its_log),
        SCENE(cuts_lose_and_repeat_nothing),
        SCENE(restarts_lose_and_repeat_nothing),
        SCENE(the_end_survives_a_restart),
        SCENE(a_slow_subscriber_is_buffered_and_outlasts_the_run),
        SCENE(a_full_log_holds_the_publisher_back),
        SCENE(a_successor_starts_at_the_first_unfinished_step),
        SCENE(a_successor_goes_to_the_new_run),
        SCENE(one_that_is_away_too_long_is_given_up),
        SCENE(one_that_was_given_up_goes_on_if_nothing_is_gone),
        SCENE(a_name_keeps_its_place_and_is_taken_over),
        SCENE(a_dead_publisher_is_an_error_after_the_buffered_steps),
        SCENE(a_viewer_skips_steps_through_cuts_and_a_restart),
        SCENE(remote_workers_share_the_steps),
        SCENE(looking_consumes_nothing),
        SCENE(a_kept_run_is_read_again_and_is_not_copied),
        SCENE(each_step_crosses_once_for_a_far_site),
    };

    return RUN_SCENES(tests, argc, argv);
}
