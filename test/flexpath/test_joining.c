/* Subscribers that join late, and those that only look. Reading a side's first step checks the mesh
 * and the attributes too. */
#include "test/flexpath/side.h"

static void consume(side *pub, uint64_t steps)
{
    side *sub = subscriber("heat", 1, NULL);

    write_steps(meanwhile(pub), steps);
    read_steps(sub, 0, steps);
    leave(sub);
    await_subscribers("heat", 0);
}

static void put_a_value_once(player *self)
{
    assert_ok(cairn_begin_step(self->publisher, CAIRN_WAIT));
    assert_ok(cairn_put_string(self->publisher, "solver", "multigrid"));
    assert_ok(cairn_end_step(self->publisher));
    self->next++;
}

static void skip_a_step(player *self)
{
    assert_ok(cairn_next_step(self->subscriber, CAIRN_WAIT));
    assert_ok(cairn_finish_step(self->subscriber));
    self->next++;
}

static void check_the_value_put_once(player *self)
{
    cairn_variable solver;

    assert_ok(cairn_inquire(self->subscriber, "solver", &solver));
    assert_string_equal(solver.value, "multigrid");
    assert_int_equal(solver.step, 4);
}

static void a_late_subscriber_gets_what_was_written_once(bool from_log)
{
    side *pub = publisher("heat", DEEP_TREE, NULL), *early = subscriber("heat", 1, NULL);

    write_steps(pub, 4);
    perform(pub, put_a_value_once);
    write_steps(pub, 9);
    read_steps(early, 0, 4);
    perform(early, skip_a_step);
    read_steps(early, 5, 11);
    leave(early);
    await_subscribers("heat", 0);
    if (from_log)
        leave(pub);

    side *late = subscriber("heat", DEEP_TREE, NULL);

    enter_step(late, 11);
    read_current(late);
    perform(late, check_the_value_put_once);
    assert_int_equal(player_of(late, LEAF)->missed, 11);
    if (from_log)
        read_to_end(late, 12, 14);
    else
        end_together(pub, late, 12, 14);
}

static void a_late_subscriber_gets_what_was_written_once_live(SCENE_STATE)
{
    a_late_subscriber_gets_what_was_written_once(false);
}

static void a_late_subscriber_gets_what_was_written_once_from_a_log(SCENE_STATE)
{
    a_late_subscriber_gets_what_was_written_once(true);
}

static void a_subscriber_that_joins_at_step_500_gets_the_mesh(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT), *early = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    write_steps(meanwhile(pub), 500);
    read_steps(early, 0, 500);
    await_consumed("heat", 500);

    side *late = subscriber("heat", 3, NULL);

    await_subscribers("heat", 2);
    write_steps(meanwhile(pub), 10);
    read_to_end(meanwhile(early), 500, 510);
    end_together(pub, late, 500, 510);
    settle(early);
    assert_int_equal(player_of(late, 2)->missed, 500);
    assert_left("");
}

static void steps_are_kept_until_the_expected_subscribers_have_joined(SCENE_STATE)
{
    side *pub = publisher("heat", 3, TIGHT "subscribers=2");

    consume(pub, 20);

    side *second = subscriber("heat", 2, NULL);

    read_steps(second, 0, 20);
    await_consumed("heat", 20);

    side *third = subscriber("heat", 1, NULL);

    await_subscribers("heat", 2);
    write_steps(pub, 1);
    read_to_end(meanwhile(second), 20, 21);
    end_together(pub, third, 20, 21);
    settle(second);
    assert_int_equal(player_of(third, 0)->missed, 20);
    assert_left("");
}

static void a_log_is_unread_until_the_expected_subscribers_have_read_it(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "subscribers=3");

    consume(pub, 6);
    leave(pub);
    for (int reader = 2; reader <= 3; reader++) {
        assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
        read_to_end(subscriber("heat", 2, NULL), 0, 6);
    }
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

static void looking_at_a_live_channel_consumes_nothing(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT);

    write_steps(pub, 10);
    for (int ranks = 1; ranks <= 2; ranks++)
        read_to_end(subscriber("heat", ranks, "look=on"), 0, 10);

    cairn_channel_info info = inspect("heat");

    assert_int_equal(info.state, CAIRN_CHANNEL_LIVE);
    assert_int_equal(info.pid, job_pid(job_of(pub), ROOT));
    assert_int_equal(info.subscribers, 0);
    assert_int_equal(info.first_step, 0);
    assert_int_equal(info.end_step, 10);

    side *sub = subscriber("heat", 2, NULL);

    read_steps(sub, 0, 10);
    end_together(pub, sub, 10, 10);
    assert_left("");
}

static void looking_at_a_log_consumes_nothing(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL);

    write_steps(pub, 5);
    leave(pub);
    read_to_end(subscriber("heat", 2, "look=on"), 0, 5);
    assert_string_equal(listing("heat.cairnlog"), "0.0 0.once 1.0 1.once run");
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
    read_to_end(subscriber("heat", 1, NULL), 0, 5);
}

static void looking_at_nothing_does_not_wait(SCENE_STATE)
{
    side *looker = subscriber("heat", 2, "look=on");

    read_until_refused(looker, CAIRN_WAIT);
    assert_refused(looker, CAIRN_NOT_FOUND, "no live publisher, and no log");
    try_to_leave(looker);
    assert_left("");
}

/* With endless patience, a publisher that waited for the looker would never get to its end. */
static void a_stopped_looker_slows_nobody(SCENE_STATE)
{
    side *pub = publisher("heat", 3, TIGHT "patience=forever");

    write_steps(pub, 2);

    side *looker = subscriber("heat", 1, "look=on");

    enter_step(looker, 0);
    read_current(looker);
    job_stop(job_of(looker), EVERY_RANK);

    side *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    write_steps(meanwhile(pub), 58);
    read_steps(sub, 0, 60);
    end_together(pub, sub, 60, 60);
    assert_said("", 0);
    assert_left("");
    job_continue(job_of(looker), EVERY_RANK);
    read_until_refused(looker, CAIRN_WAIT);
    /* The second step may have reached it before it was stopped. */
    if (player_of(looker, 0)->next == 2)
        assert_refused(looker, CAIRN_END, "has ended");
    else
        assert_holds(player_of(looker, 0)->error, "step 1 of channel \"heat\" is no longer held");
    leave(looker);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_late_subscriber_gets_what_was_written_once_live),
        SCENE(a_late_subscriber_gets_what_was_written_once_from_a_log),
        SCENES_OVER_BOTH(a_subscriber_that_joins_at_step_500_gets_the_mesh),
        SCENES_OVER_BOTH(steps_are_kept_until_the_expected_subscribers_have_joined),
        SCENE(a_log_is_unread_until_the_expected_subscribers_have_read_it),
        SCENES_OVER_BOTH(looking_at_a_live_channel_consumes_nothing),
        SCENE(looking_at_a_log_consumes_nothing),
        SCENE(looking_at_nothing_does_not_wait),
        SCENES_OVER_BOTH(a_stopped_looker_slows_nobody),
    };

    return RUN_SCENES(tests, argc, argv);
}
