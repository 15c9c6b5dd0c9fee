/* Who waits for whom, what is said meanwhile, and how waits end. */
#include "test/flexpath/side.h"

#include <stdlib.h>

static void a_subscriber_that_starts_first_waits_and_says_for_what(SCENE_STATE)
{
    side *sub = subscriber("heat", 2, HASTY);

    read_steps(meanwhile(only(sub, ROOT)), 0, 3);
    await_said("for a publisher of channel \"heat\" to write /");
    assert_true(said("/heat.cairn"));
    assert_left("");

    side *pub = publisher("heat", 3, NULL);

    write_steps(pub, 3);
    read_steps(only(sub, 1), 0, 3);
    end_together(pub, sub, 3, 3);
    assert_string_equal(player_of(sub, 1)->transport, getenv("CAIRN_TRANSPORT"));
    assert_left("");
}

static void the_default_patience_is_five_seconds(SCENE_STATE)
{
    side *early = subscriber("absent", 1, NULL);
    side *pub = publisher("heat", 1, TIGHT), *idle = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);

    double start = scene_now();

    read_steps(meanwhile(early), 0, 1);
    write_steps(meanwhile(pub), 2 * HELD);
    await_said("");
    assert_true(scene_now() - start >= 5);
    settle(pub);
    assert_said("has made no progress for 5 s, at step 0", 1);
    await_said("so far for a publisher of channel \"absent\"");
    assert_said("so far for a publisher of channel \"absent\"", 1);
    job_kill(job_of(early), EVERY_RANK);
    read_steps(idle, 0, 2 * HELD);
    end_together(pub, idle, 0, 0);
}

static void three_steps_and_a_close_at_once_all_arrive(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, NULL), *sub = subscriber("heat", DEEP_TREE, NULL);

    await_subscribers("heat", 1);
    write_steps(meanwhile(pub), 3);
    end_together(pub, sub, 0, 3);
    assert_said("", 0);
    assert_left("");
}

/* The subscriber may attach, be turned away by a closing publisher, or find only the log. */
static void three_steps_arrive_however_the_close_races_the_subscriber(SCENE_STATE)
{
    for (int round = 0; round < 8; round++) {
        side *sub = subscriber("heat", 1 + round % 2, NULL);
        side *pub = publisher("heat", 1 + round / 4, NULL);

        write_steps(meanwhile(pub), 3);
        end_together(pub, sub, 0, 3);
        assert_int_equal(player_of(sub, 0)->author, player_of(pub, 0)->author);
    }
    assert_said("set aside", 0);
}

static void a_stream_of_no_steps_just_ends(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    end_together(pub, sub, 0, 0);
    assert_left("");
}

static void assert_timed_out(side *ranks, double timeout, const char *words)
{
    assert_refused(ranks, CAIRN_TIMED_OUT, words);
    assert_true(player_of(ranks, 0)->took >= timeout);
}

static void a_wait_for_a_step_times_out_and_can_be_repeated(SCENE_STATE)
{
    side *sub = subscriber("heat", 1, "timeout=30ms");

    read_until_refused(sub, 0);
    assert_timed_out(sub, 0, "a publisher of channel \"heat\"");
    read_until_refused(sub, 0.05);
    assert_timed_out(sub, 0.05, "after 0.05 s");
    read_until_refused(sub, CAIRN_WAIT);
    assert_timed_out(sub, 0.03, "after 0.03 s");
    leave(sub);

    side *pub = publisher("heat", 1, NULL);

    sub = subscriber("heat", 1, NULL);
    for (uint64_t step = 0; step < 3; step++) {
        write_steps(pub, 1);
        read_steps(sub, step, step + 1);
        read_until_refused(sub, 0.02);
        assert_timed_out(sub, 0.02, "waiting for step");
    }
    end_together(pub, sub, 3, 3);
}

static void a_publisher_waits_for_a_slow_subscriber_and_spills_nothing(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT "patience=forever"), *sub = subscriber("heat", 3, NULL);

    await_subscribers("heat", 1);
    write_steps(pub, 1);
    enter_step(sub, 0);
    for (int again = 0; again < 2; again++) {
        write_until_refused(pub, 0.03);
        assert_timed_out(pub, 0.03, "room in channel \"heat\", until subscriber 1");
        assert_in_range(player_of(pub, 0)->next, 2, HELD);
    }
    write_steps(meanwhile(pub), 40 - player_of(pub, 0)->next);
    read_current(sub);
    for (uint64_t step = 1; step < 40; step++) {
        read_steps(sub, step, step + 1);
        assert_left("heat.cairn");
    }
    end_together(pub, sub, 40, 40);
    assert_said("", 0);
}

static void get_while_the_publisher_is_stopped(player *self)
{
    uint64_t last;

    assert_status(cairn_get(self->subscriber, "field", CAIRN_UINT64, 1, &(size_t){2 * CELLS - 1},
                            &(size_t){1}, &last),
                  CAIRN_TIMED_OUT);
    assert_error_holds("publisher rank 1 of channel \"heat\" to send \"field\" of step 0");
}

static void enter_first_step(player *self)
{
    assert_ok(cairn_next_step(self->subscriber, DEADLINE));
}

static void check_in_time(player *self)
{
    AWAIT(play_check(self) == CAIRN_OK);
}

static void a_get_times_out_and_can_be_repeated(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *sub = subscriber("heat", 1, "timeout=50ms");

    write_steps(pub, 1);
    perform(sub, enter_first_step);
    job_stop(job_of(pub), 1);
    perform(sub, get_while_the_publisher_is_stopped);
    job_continue(job_of(pub), 1);
    perform(sub, check_in_time);
    leave(sub);
    leave(pub);
}

typedef struct coupling {
    bool publishes_first[2];
    const char *settings;
    uint64_t lead; /* steps that each writes before it reads any */
} coupling;

typedef struct partner {
    const coupling *plan;
    int index;
} partner;

static void couple(const cairn_group *group, const void *arg)
{
    static const char *const names[] = {"ocean", "air"};
    const partner *self = arg;
    const coupling *plan = self->plan;
    bool first = plan->publishes_first[self->index];
    player out = {.group = group, .author = 1 + (uint64_t)self->index}, in = {.group = group};

    if (first)
        assert_ok(cairn_publish(names[self->index], group, plan->settings, &out.publisher));
    assert_ok(cairn_subscribe(names[!self->index], group, NULL, &in.subscriber));
    if (!first)
        assert_ok(cairn_publish(names[self->index], group, plan->settings, &out.publisher));
    for (int round = 0; round < 3; round++) {
        for (uint64_t i = 0; i < plan->lead; i++)
            assert_ok(play_write(&out, CAIRN_WAIT));
        while (in.next < out.next)
            assert_ok(play_read(&in, CAIRN_WAIT));
    }
    assert_int_equal(in.author, 1 + !self->index);
    assert_int_equal(in.first, 0);
    assert_ok(cairn_publisher_close(out.publisher));
    assert_status(cairn_next_step(in.subscriber, CAIRN_WAIT), CAIRN_END);
    assert_ok(cairn_subscriber_close(in.subscriber));
}

static void run_coupled(coupling plan)
{
    job *ocean = job_start(2, couple, &(partner){&plan, 0});

    job_run(3, couple, &(partner){&plan, 1});
    job_finish(ocean);
}

static void two_programs_that_publish_to_each_other_open_in_any_order(SCENE_STATE)
{
    for (int orders = 0; orders < 4; orders++)
        run_coupled((coupling){{orders & 1, orders & 2}, NULL, 1});
    assert_said("", 0);
    assert_left("");
}

static void two_programs_that_both_run_ahead_do_not_freeze(SCENE_STATE)
{
    run_coupled((coupling){{true, false}, TIGHT HASTY, 3 * HELD});
    assert_true(said("has made no progress"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_subscriber_that_starts_first_waits_and_says_for_what),
        SCENE(the_default_patience_is_five_seconds),
        SCENES_OVER_BOTH(three_steps_and_a_close_at_once_all_arrive),
        SCENES_OVER_BOTH(three_steps_arrive_however_the_close_races_the_subscriber),
        SCENES_OVER_BOTH(a_stream_of_no_steps_just_ends),
        SCENES_OVER_BOTH(a_wait_for_a_step_times_out_and_can_be_repeated),
        SCENES_OVER_BOTH(a_publisher_waits_for_a_slow_subscriber_and_spills_nothing),
        SCENES_OVER_BOTH(a_get_times_out_and_can_be_repeated),
        SCENES_OVER_BOTH(two_programs_that_publish_to_each_other_open_in_any_order),
        SCENES_OVER_BOTH(two_programs_that_both_run_ahead_do_not_freeze),
    };

    return RUN_SCENES(tests, argc, argv);
}
