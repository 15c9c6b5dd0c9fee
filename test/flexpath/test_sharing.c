/* Subscriptions that outlive their subscribers, and workers that share one. */
#include "test/flexpath/side.h"

#define NAMED "subscription=csym "
#define IN_TURN "share=round-robin "
#define ON_DEMAND "share=on-demand "

static void a_named_subscriber_resumes_while_another_carries_on(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT "patience=forever subscribers=2");
    side *named = subscriber("heat", 2, NAMED), *other = subscriber("heat", 1, NULL);

    write_steps(pub, 3);
    read_steps(other, 0, 3);
    read_steps(named, 0, 2);
    enter_step(named, 2);
    await_consumed("heat", 2);
    job_kill(job_of(named), EVERY_RANK);
    write_steps(meanwhile(pub), 27);
    read_steps(other, 3, 30);
    named = subscriber("heat", 3, NAMED);
    read_steps(named, 2, 3);
    assert_int_equal(player_of(named, ROOT)->missed, 0);
    read_to_end(meanwhile(other), 30, 30);
    end_together(pub, named, 3, 30);
    settle(other);
    assert_left("");
}

static void each_name_has_its_own_place_in_the_log(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "subscribers=3");
    side *slow = subscriber("heat", 1, NAMED), *quick = subscriber("heat", 1, "subscription=b");
    side *done = subscriber("heat", 1, "subscription=c");

    write_steps(pub, 10);
    read_steps(slow, 0, 2);
    read_steps(quick, 0, 7);
    leave(slow);
    leave(quick);
    end_together(pub, done, 0, 10);
    assert_said("closed with steps 2 to 9 unread", 1);
    done = subscriber("heat", 1, "subscription=c");
    read_until_refused(done, 0.05);
    assert_refused(done, CAIRN_TIMED_OUT, "has been read already");
    leave(done);
    read_to_end(subscriber("heat", 2, "subscription=b"), 7, 10);
    read_to_end(subscriber("heat", 1, NULL), 2, 10);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
    slow = subscriber("heat", 2, NAMED);
    read_steps(slow, 2, 5);
    quick = subscriber("heat", 1, NAMED);
    read_until_refused(quick, CAIRN_WAIT);
    assert_refused(quick, CAIRN_IN_USE, "as the subscription \"csym\"");
    leave(quick);
    leave(slow);
    read_to_end(subscriber("heat", 1, NAMED), 5, 10);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
    assert_ok(clean("heat", false));
    assert_left("");
}

static void a_newcomer_takes_a_name_over_from_one_that_is_stopped(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *old = subscriber("heat", 2, NAMED);

    write_steps(pub, 6);
    read_steps(old, 0, 2);
    await_consumed("heat", 2);
    job_stop(job_of(old), EVERY_RANK);

    side *fresh = subscriber("heat", 1, NAMED);

    end_together(pub, fresh, 2, 6);
    job_continue(job_of(old), EVERY_RANK);
    read_until_refused(old, CAIRN_WAIT);
    assert_refused(old, CAIRN_EVICTED, "has taken over the subscription \"csym\"");
    leave(old);
}

static void start_workers(side **workers, int count, const char *settings)
{
    for (int i = 0; i < count; i++) {
        workers[i] = subscriber("heat", 1 + i % 2, settings);
        await_subscribers("heat", i + 1);
    }
}

/* Between them they finish each of the first `steps` steps once, but for those in `had`. */
static void finish_workers(side **workers, int count, uint64_t had, int steps)
{
    for (int i = 0; i < count; i++)
        read_until_refused(meanwhile(workers[i]), CAIRN_WAIT);
    for (int i = 0; i < count; i++) {
        settle(workers[i]);
        assert_refused(workers[i], CAIRN_END, "has ended");
        assert_unanimous(workers[i]);
        assert_int_equal(had & player_of(workers[i], ROOT)->had, 0);
        assert_int_equal(player_of(workers[i], ROOT)->all_missed, 0);
        had |= player_of(workers[i], ROOT)->had;
        leave(workers[i]);
    }
    assert_int_equal(had, (UINT64_C(1) << steps) - 1);
}

static void round_robin_deals_the_steps_in_turn(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, "subscribers=3 patience=forever"), *workers[3];

    write_steps(pub, 12);
    start_workers(workers, 3, IN_TURN);
    leave(meanwhile(pub));
    finish_workers(workers, 3, 0, 12);
    for (int i = 0; i < 3; i++)
        assert_int_equal(player_of(workers[i], ROOT)->had, 01111 << i);
    settle(pub);
    assert_left("");
}

static void on_demand_gives_a_step_to_whoever_asks(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *workers[2];

    start_workers(workers, 2, ON_DEMAND);
    write_steps(pub, 20);
    read_steps(workers[1], 0, 3);
    read_steps(workers[0], 3, 4);
    read_steps(workers[1], 4, 10);
    leave(meanwhile(pub));
    finish_workers(workers, 2, 0, 20);
    settle(pub);
    assert_left("");
}

/* The survivor goes back a step, and must see the attributes of that step. */
static void a_dead_workers_step_goes_to_another(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *workers[2];

    start_workers(workers, 2, ON_DEMAND);
    write_steps(pub, 10);
    read_steps(workers[0], 0, 1);
    enter_step(workers[0], 1);
    read_steps(workers[1], 2, 10);
    leave(meanwhile(pub));
    job_kill(job_of(workers[0]), EVERY_RANK);
    finish_workers(workers + 1, 1, 1, 10);
    settle(pub);
    assert_said("worker 1 (", 1);
    assert_left("");
}

static void a_stopped_worker_is_passed_over(SCENE_STATE)
{
    side *pub = publisher("heat", 2, HASTY), *workers[2];

    start_workers(workers, 2, IN_TURN);
    job_stop(job_of(workers[0]), EVERY_RANK);
    write_steps(pub, 12);
    read_until_refused(meanwhile(workers[1]), CAIRN_WAIT);
    AWAIT(player_of(workers[1], ROOT)->count == 10);
    job_continue(job_of(workers[0]), EVERY_RANK);
    read_steps(workers[0], 0, 1);
    leave(meanwhile(pub));
    settle(workers[1]);
    finish_workers(workers, 2, 0, 12);
    settle(pub);
}

static void workers_go_on_from_the_log_when_the_publisher_has_closed(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT HASTY), *workers[3];

    start_workers(workers, 2, ON_DEMAND);
    write_steps(pub, 3);
    enter_step(workers[0], 0);
    read_steps(workers[1], 1, 3);
    write_steps(pub, 27);
    leave(pub);
    read_steps(workers[1], 3, 5);
    read_current(workers[0]);
    read_steps(workers[0], 5, 6);
    workers[2] = subscriber("heat", 1, ON_DEMAND);
    read_steps(workers[2], 6, 7);
    finish_workers(workers, 3, 0, 30);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

static void workers_share_a_recording_and_survive_a_death(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "keep=on"), *workers[2], *doomed;

    write_steps(pub, 20);
    leave(pub);
    doomed = subscriber("heat", 1, IN_TURN);
    enter_step(doomed, 0);
    for (int i = 0; i < 2; i++) {
        workers[i] = subscriber("heat", 2, IN_TURN);
        read_steps(workers[i], 1 + (uint64_t)i, 2 + (uint64_t)i);
    }
    job_kill(job_of(doomed), EVERY_RANK);
    finish_workers(workers, 2, 0, 20);
    read_to_end(subscriber("heat", 1, NULL), 0, 20);
}

static void places_survive_a_crash_and_a_restart(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "append=on"), *workers[2];

    start_workers(workers, 2, ON_DEMAND);

    side *named = subscriber("heat", 2, NAMED);

    write_steps(pub, 10);
    read_steps(named, 0, 6);
    read_steps(workers[0], 0, 1);
    enter_step(workers[0], 1);
    read_steps(workers[1], 2, 5);
    leave(named);
    leave(workers[1]);
    await_subscribers("heat", 1);
    job_kill(job_of(pub), EVERY_RANK);
    job_kill(job_of(workers[0]), EVERY_RANK);
    pub = publisher("heat", 2, "append=on");

    named = subscriber("heat", 1, NAMED);
    read_steps(named, 6, 8);
    leave(named);
    workers[0] = subscriber("heat", 1, ON_DEMAND);
    read_steps(workers[0], 1, 2);
    leave(meanwhile(pub));
    finish_workers(workers, 1, 035, 10);
    settle(pub);
    read_to_end(subscriber("heat", 1, NAMED), 8, 10);
}

/* Each first step that a side reads is checked for the mesh. */
static void a_crashed_runs_spill_has_its_places_and_its_mesh(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT), *named = subscriber("heat", 1, NAMED);

    write_steps(pub, 3);
    read_steps(named, 0, 3);
    leave(named);
    await_subscribers("heat", 0);
    write_steps(pub, 20);
    named = subscriber("heat", 1, NAMED);
    read_steps(named, 3, 7);
    leave(named);
    await_consumed("heat", 7);
    job_kill(job_of(pub), EVERY_RANK);
    named = subscriber("heat", 1, NAMED "run=last");
    read_steps(named, 7, 12);
    leave(named);
}

static void seek_four(player *self)
{
    assert_ok(cairn_seek_step(self->subscriber, 4, CAIRN_WAIT));
}

static void a_seek_moves_a_place(SCENE_STATE)
{
    side *pub = publisher("heat", 1, "keep=on"), *named;

    write_steps(pub, 10);
    leave(pub);
    for (int round = 0; round < 2; round++) {
        named = subscriber("heat", 2, NAMED);
        perform(named, seek_four);
        leave(named);
        named = subscriber("heat", 1, NAMED);
        read_steps(named, 4, 8);
        leave(named);
    }
}

static void a_name_is_shared_in_one_way(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL), *worker, *odd;

    start_workers(&worker, 1, ON_DEMAND);
    odd = subscriber("heat", 2, IN_TURN);
    read_until_refused(odd, CAIRN_WAIT);
    assert_refused(odd, CAIRN_IN_USE, "\"workers\" has share=on-demand");
    leave(odd);
    end_together(pub, worker, 0, 0);
}

static void give_up(player *self)
{
    assert_ok(cairn_publisher_abort(self->publisher, "the solver diverged"));
    self->publisher = NULL;
}

static void a_rank_that_gives_up_waits_for_nobody_and_saves_its_steps(SCENE_STATE)
{
    side *pub = publisher("heat", 3, NULL), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 4);
    read_steps(sub, 0, 1);
    await_consumed("heat", 1);
    perform(only(pub, 1), give_up);
    write_until_refused(only(pub, ROOT), CAIRN_WAIT);
    assert_int_equal(player_of(pub, ROOT)->status, CAIRN_PEER_LOST);
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST,
                   "rank 1 of channel \"heat\" has given up (the solver diverged)");
    leave(sub);
    try_to_leave(pub);
    assert_int_equal(player_of(pub, 2)->status, CAIRN_PEER_LOST);
    sub = subscriber("heat", 1, "run=last");
    read_steps(sub, 1, 4);
    leave(sub);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_named_subscriber_resumes_while_another_carries_on),
        SCENE(each_name_has_its_own_place_in_the_log),
        SCENE(a_newcomer_takes_a_name_over_from_one_that_is_stopped),
        SCENES_OVER_BOTH(round_robin_deals_the_steps_in_turn),
        SCENES_OVER_BOTH(on_demand_gives_a_step_to_whoever_asks),
        SCENES_OVER_BOTH(a_dead_workers_step_goes_to_another),
        SCENE(a_stopped_worker_is_passed_over),
        SCENES_OVER_BOTH(workers_go_on_from_the_log_when_the_publisher_has_closed),
        SCENE(workers_share_a_recording_and_survive_a_death),
        SCENE(places_survive_a_crash_and_a_restart),
        SCENE(a_crashed_runs_spill_has_its_places_and_its_mesh),
        SCENE(a_seek_moves_a_place),
        SCENE(a_name_is_shared_in_one_way),
        SCENE(a_rank_that_gives_up_waits_for_nobody_and_saves_its_steps),
    };

    return RUN_SCENES(tests, argc, argv);
}
