/* Subscribers that are stopped, and continued before or after their publisher has gone. */
#include "test/flexpath/side.h"

static void a_stopped_subscriber_is_named_once_and_catches_up(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT HASTY), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 2);
    read_steps(sub, 0, 2);
    await_consumed("heat", 2);
    job_stop(job_of(sub), EVERY_RANK);
    write_steps(pub, 28);
    await_said("channel \"heat\": subscriber 1 (");
    assert_left("heat.cairn heat.cairnlog");
    job_continue(job_of(sub), EVERY_RANK);
    read_steps(sub, 2, 30);
    await_consumed("heat", 30);
    end_together(pub, sub, 30, 30);
    assert_said("has made no progress for 0.1 s, at step 2; the writer goes on, and spills to /",
                1);
    assert_left("");
}

static void a_subscriber_stopped_mid_step_goes_on_where_it_was(SCENE_STATE)
{
    static const int stopped[] = {ROOT, INTERIOR, LEAF};
    side *pub = publisher("heat", 2, TIGHT HASTY), *sub = subscriber("heat", DEEP_TREE, NULL);
    uint64_t step = 0;

    for (size_t i = 0; i < sizeof stopped / sizeof *stopped; i++, step += 12) {
        write_steps(pub, 1);
        enter_step(sub, step);
        job_stop(job_of(sub), stopped[i]);
        write_steps(pub, 11);
        job_continue(job_of(sub), stopped[i]);
        read_current(sub);
        read_steps(sub, step + 1, step + 12);
    }
    await_consumed("heat", step);
    end_together(pub, sub, step, step);
    assert_left("");
}

static void a_stopped_subscriber_does_not_hold_up_another(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT HASTY);
    side *stopped = subscriber("heat", 1, NULL), *lively = subscriber("heat", 2, NULL);

    await_subscribers("heat", 2);
    job_stop(job_of(stopped), EVERY_RANK);
    write_steps(meanwhile(pub), 40);
    read_steps(lively, 0, 40);
    end_together(pub, lively, 40, 40);
    job_continue(job_of(stopped), EVERY_RANK);
    read_to_end(stopped, 0, 40);
}

static void resume_after_the_publisher_has_exited(int publishers, int subscribers, bool mid_step)
{
    side *pub = publisher("heat", publishers, TIGHT HASTY);
    side *sub = subscriber("heat", subscribers, NULL);

    write_steps(pub, 3);
    read_steps(sub, 0, 2);
    if (mid_step)
        enter_step(sub, 2);
    await_consumed("heat", 2);
    job_stop(job_of(sub), EVERY_RANK);
    write_steps(pub, 17);
    leave(pub);
    assert_said("has closed with steps 2 to 19 unread", 1);
    assert_left("heat.cairnlog");
    job_continue(job_of(sub), EVERY_RANK);
    if (mid_step)
        read_current(sub);
    read_to_end(sub, 2 + mid_step, 20);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

static void a_stopped_subscriber_resumes_after_the_publisher_has_exited(SCENE_STATE)
{
    resume_after_the_publisher_has_exited(1, 1, false);
}

static void one_stopped_mid_step_resumes_after_the_publisher_has_exited(SCENE_STATE)
{
    resume_after_the_publisher_has_exited(1, 1, true);
}

static void a_parallel_one_resumes_mid_step_after_the_publisher_has_exited(SCENE_STATE)
{
    resume_after_the_publisher_has_exited(DEEP_TREE, DEEP_TREE + 1, true);
}

static void one_that_has_fetched_nothing_reads_all_after_the_publisher_has_exited(SCENE_STATE)
{
    side *pub = publisher("heat", 3, HASTY), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 5);
    enter_step(sub, 0);
    leave(pub);
    assert_said(
        "has made no progress for 0.1 s, at step 0; the publisher closes, and leaves the rest in",
        1);
    read_current(sub);
    read_to_end(sub, 1, 5);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

static void a_stopped_subscriber_finishes_its_own_run_when_the_name_has_a_new_one(SCENE_STATE)
{
    side *old = publisher("heat", 2, TIGHT HASTY), *sub = subscriber("heat", 2, NULL);

    write_steps(old, 1);
    read_steps(sub, 0, 1);
    job_stop(job_of(sub), EVERY_RANK);
    write_steps(old, 9);
    leave(old);

    side *new = publisher("heat", 2, NULL);

    write_steps(new, 12);
    leave(new);
    job_continue(job_of(sub), EVERY_RANK);
    read_to_end(sub, 1, 10);
    assert_int_equal(player_of(sub, 1)->author, player_of(old, 0)->author);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
}

static void a_closing_publisher_lets_its_subscribers_finish(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, "patience=forever");
    side *quick = subscriber("heat", 1, NULL), *slow = subscriber("heat", 2, NULL);

    await_subscribers("heat", 2);
    write_steps(pub, 6);
    leave(meanwhile(pub));
    read_to_end(quick, 0, 6);
    read_steps(slow, 0, 5);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_LIVE);
    assert_left("heat.cairn");
    read_to_end(slow, 5, 6);
    settle(pub);
    assert_said("", 0);
    assert_left("");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_stopped_subscriber_is_named_once_and_catches_up),
        SCENES_OVER_BOTH(a_subscriber_stopped_mid_step_goes_on_where_it_was),
        SCENES_OVER_BOTH(a_stopped_subscriber_does_not_hold_up_another),
        SCENES_OVER_BOTH(a_stopped_subscriber_resumes_after_the_publisher_has_exited),
        SCENES_OVER_BOTH(one_stopped_mid_step_resumes_after_the_publisher_has_exited),
        SCENES_OVER_BOTH(a_parallel_one_resumes_mid_step_after_the_publisher_has_exited),
        SCENES_OVER_BOTH(one_that_has_fetched_nothing_reads_all_after_the_publisher_has_exited),
        SCENES_OVER_BOTH(a_stopped_subscriber_finishes_its_own_run_when_the_name_has_a_new_one),
        SCENES_OVER_BOTH(a_closing_publisher_lets_its_subscribers_finish),
    };

    return RUN_SCENES(tests, argc, argv);
}
