/* Subscribers that ask to lose steps rather than slow their publisher. */
#include "test/flexpath/side.h"

/* A publisher that waited for such a subscriber would never get through these tests. */
#define STUBBORN TIGHT "patience=forever "

static void expect(side *sub, uint64_t step, uint64_t missed)
{
    read_steps(sub, step, step + 1);
    assert_int_equal(player_of(sub, ROOT)->missed, missed);
}

static void latest_gives_the_newest_step_and_counts_the_rest(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, STUBBORN), *sub = subscriber("heat", 2, "flow=latest");

    await_subscribers("heat", 1);
    write_steps(pub, 30);
    expect(sub, 29, 29);
    write_steps(pub, 1);
    expect(sub, 30, 0);
    write_steps(pub, 10);
    assert_left("heat.cairn");
    end_together(pub, sub, 40, 41);
    assert_int_equal(player_of(sub, ROOT)->missed, 9);
    assert_left("");
}

static void drop_oldest_loses_nothing_until_the_budget_is_full(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "budget=2MiB patience=forever window=64KiB");
    side *sub = subscriber("heat", 3, "flow=drop-oldest");

    await_subscribers("heat", 1);
    write_steps(pub, 40);
    read_steps(sub, 0, 40);
    assert_int_equal(player_of(sub, ROOT)->all_missed, 0);
    write_steps(pub, 400);
    assert_left("heat.cairn");
    leave(meanwhile(pub));
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_END, "has ended");
    assert_unanimous(sub);

    const player *reader = player_of(sub, ROOT);

    assert_int_equal(reader->next, 440);
    assert_int_equal(reader->count + reader->all_missed, 440);
    assert_in_range(reader->count, 40 + 64, 40 + 140);
    leave(sub);
    settle(pub);
}

static void every_gives_multiples_with_their_own_numbers(SCENE_STATE)
{
    side *pub = publisher("heat", 3, NULL), *sub = subscriber("heat", 2, "every=7");

    await_subscribers("heat", 1);
    write_steps(pub, 20);
    expect(sub, 0, 0);
    expect(sub, 7, 6);
    end_together(pub, sub, 14, 15);
    assert_int_equal(player_of(sub, ROOT)->missed, 6);
    assert_left("");
}

static void a_stopped_viewer_holds_up_nobody_and_finishes_from_the_log(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT HASTY "subscribers=2");
    side *viewer = subscriber("heat", 2, "flow=latest"), *analysis = subscriber("heat", 1, NULL);

    await_subscribers("heat", 2);
    write_steps(pub, 1);
    enter_step(viewer, 0);
    job_stop(job_of(viewer), EVERY_RANK);
    write_steps(meanwhile(pub), 39);
    read_steps(analysis, 0, 40);
    end_together(pub, analysis, 40, 40);
    job_continue(job_of(viewer), EVERY_RANK);
    read_current(viewer);
    read_to_end(viewer, 39, 40);
    assert_int_equal(player_of(viewer, ROOT)->missed, 38);
}

static void a_log_that_only_a_viewer_needs_counts_as_read(SCENE_STATE)
{
    side *pub = publisher("heat", 1, TIGHT HASTY), *viewer = subscriber("heat", 1, "flow=latest");

    await_subscribers("heat", 1);
    write_steps(pub, 20);
    leave(pub);
    assert_said("unread", 0);
    assert_said("no progress", 0);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
    read_to_end(viewer, 19, 20);
}

static void skipping_through_a_log_does_not_use_it_up(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT), *sampler;

    write_steps(pub, 12);
    leave(pub);
    read_to_end(subscriber("heat", 2, "flow=latest"), 11, 12);
    sampler = subscriber("heat", 1, "every=5");
    expect(sampler, 0, 0);
    expect(sampler, 5, 4);
    read_to_end(sampler, 10, 11);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
    read_to_end(subscriber("heat", 1, NULL), 0, 12);
}

/* Rank 1 has run so far ahead that it has dropped all that rank 0 has. */
static void ranks_that_drift_apart_settle_on_a_whole_step(SCENE_STATE)
{
    side *pub = publisher("heat", 2, STUBBORN), *viewer = subscriber("heat", 2, "flow=latest"),
         *late;

    await_subscribers("heat", 1);
    write_steps(only(pub, 0), 5);
    write_steps(only(pub, 1), 30);
    read_until_refused(viewer, 0.05);
    assert_refused(viewer, CAIRN_TIMED_OUT, "step");
    late = subscriber("heat", 1, NULL);
    await_subscribers("heat", 2);
    write_steps(only(pub, 0), 25);
    leave(meanwhile(pub));
    read_until_refused(meanwhile(viewer), CAIRN_WAIT);
    read_until_refused(late, CAIRN_WAIT);
    settle(viewer);
    assert_refused(viewer, CAIRN_END, "has ended");
    assert_refused(late, CAIRN_END, "has ended");
    assert_unanimous(viewer);
    assert_int_equal(player_of(viewer, ROOT)->next, 30);
    assert_int_equal(player_of(viewer, ROOT)->count + player_of(viewer, ROOT)->all_missed, 30);
    assert_in_range(player_of(late, ROOT)->first, 30 - HELD - 1, 28);
    assert_int_equal(player_of(late, ROOT)->count, 30 - player_of(late, ROOT)->first);
    leave(viewer);
    leave(late);
    settle(pub);
}

static void a_death_names_the_last_step_that_it_was_given(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *sub = subscriber("heat", 2, "every=4");

    await_subscribers("heat", 1);
    write_steps(pub, 10);
    expect(sub, 0, 0);
    expect(sub, 4, 3);
    expect(sub, 8, 3);
    job_kill(job_of(pub), 1);
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, "the last whole step was 8");
    assert_unanimous(sub);
    leave(sub);
    try_to_leave(pub);
}

static void refuse_terms(const cairn_group *group, const void *arg)
{
    static const char *const cases[][2] = {
        {"every=0", "counts from 1"},
        {"flow=latest subscription=a", "a named subscription loses no step"},
        {"every=2 share=on-demand", "a group of workers loses no step"},
        {"look=on flow=latest", "look=on"},
        {"subscription=../up", "not \"../up\""},
        {"flow=lattest", "latest"},
    };
    cairn_subscriber *in;

    (void)arg;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_status(cairn_subscribe("heat", group, cases[i][0], &in), CAIRN_INVALID);
        assert_error_holds(cases[i][1]);
    }
    assert_status(cairn_subscribe("heat", group, group->rank ? "every=2" : NULL, &in),
                  CAIRN_INVALID);
    assert_error_holds("ranks 0 and 1 of channel \"heat\" differ");
    assert_ok(cairn_subscribe("heat", group, "flow=latest", &in));
    assert_status(cairn_seek_step(in, 0, 0), CAIRN_INVALID);
    assert_error_holds("cannot seek");
    assert_ok(cairn_subscriber_close(in));
}

static void terms_that_make_no_sense_are_refused(SCENE_STATE)
{
    job_run(2, refuse_terms, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(latest_gives_the_newest_step_and_counts_the_rest),
        SCENES_OVER_BOTH(drop_oldest_loses_nothing_until_the_budget_is_full),
        SCENES_OVER_BOTH(every_gives_multiples_with_their_own_numbers),
        SCENES_OVER_BOTH(a_stopped_viewer_holds_up_nobody_and_finishes_from_the_log),
        SCENE(a_log_that_only_a_viewer_needs_counts_as_read),
        SCENE(skipping_through_a_log_does_not_use_it_up),
        SCENES_OVER_BOTH(ranks_that_drift_apart_settle_on_a_whole_step),
        SCENE(a_death_names_the_last_step_that_it_was_given),
        SCENE(terms_that_make_no_sense_are_refused),
    };

    return RUN_SCENES(tests, argc, argv);
}
