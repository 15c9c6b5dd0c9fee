/* Ranks of either side that are killed, or that leave before the others. */
#include "test/flexpath/side.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void a_dead_subscriber_is_succeeded_at_its_first_unfinished_step(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT), *sub = subscriber("heat", 1, NULL);

    write_steps(pub, 4);
    read_steps(sub, 0, 3);
    enter_step(sub, 3);
    read_current(sub);
    job_kill(job_of(sub), EVERY_RANK);
    await_said("has gone, at step 3; the publisher carries on");
    write_steps(pub, 16);
    sub = subscriber("heat", 2, NULL);
    read_steps(sub, 3, 20);
    end_together(pub, sub, 20, 20);
    assert_said("has gone", 1);
    assert_left("");
}

static void lose_subscriber_rank(int victim, const char *words)
{
    side *pub = publisher("heat", 2, NULL), *sub = subscriber("heat", DEEP_TREE, NULL);

    write_steps(pub, 3);
    read_steps(sub, 0, 2);
    enter_step(sub, 2);
    await_consumed("heat", 2);
    job_kill(job_of(sub), victim);
    await_subscribers("heat", 0);
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, words);
    try_to_leave(sub);
    write_steps(pub, 3);
    sub = subscriber("heat", 3, NULL);
    read_steps(sub, 2, 6);
    end_together(pub, sub, 6, 6);
    assert_left("");
}

static void the_death_of_any_subscriber_rank_frees_the_publisher_for_a_successor(SCENE_STATE)
{
    lose_subscriber_rank(ROOT, "subscriber rank 0 of channel \"heat\" has died");
    lose_subscriber_rank(INTERIOR, "subscriber rank 1 of channel \"heat\" has died");
    lose_subscriber_rank(LEAF, "subscriber rank 4 of channel \"heat\" has died");
}

static void no_step_is_skipped_when_subscribers_die_at_full_speed(SCENE_STATE)
{
    side *pub = publisher("heat", 3, TIGHT);
    uint64_t reached = 0;

    write_steps(meanwhile(pub), 400);
    for (int life = 0; life < 4 && reached < 300; life++) {
        side *sub = subscriber("heat", 1, NULL);
        const player *reader = player_of(sub, 0);

        read_until_refused(meanwhile(sub), CAIRN_WAIT);
        AWAIT(reader->next >= reached + 10);
        job_kill(job_of(sub), EVERY_RANK);
        await_subscribers("heat", 0);
        /* The last step that it read may or may not have been finished. */
        assert_in_range(reader->first + 1, reached, reached + 1);
        reached = reader->next;
    }
    write_steps(pub, 1);

    uint64_t rest = inspect("heat").first_step;

    assert_in_range(rest + 1, reached, reached + 1);
    end_together(pub, subscriber("heat", 1, NULL), rest, 401);
}

static void other_subscribers_carry_on_when_one_dies(SCENE_STATE)
{
    side *pub = publisher("heat", 3, TIGHT "patience=forever");
    side *doomed = subscriber("heat", 2, NULL), *other = subscriber("heat", 2, NULL);

    await_subscribers("heat", 2);
    write_steps(meanwhile(pub), 30);
    read_steps(other, 0, 2);
    enter_step(doomed, 0);
    job_kill(job_of(doomed), EVERY_RANK);
    end_together(pub, other, 2, 30);
    assert_said("has gone, at step 0", 1);
    assert_left("");
}

static void a_subscriber_that_dies_while_the_publisher_closes_leaves_a_log(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "patience=forever"), *sub = subscriber("heat", 1, NULL);

    write_steps(pub, 6);
    read_steps(sub, 0, 1);
    leave(meanwhile(pub));
    read_steps(sub, 1, 4);
    job_kill(job_of(sub), EVERY_RANK);
    settle(pub);
    assert_said("has closed with steps 4 to 5 unread", 1);
    read_to_end(subscriber("heat", 1, NULL), 4, 6);
}

static void a_dead_reader_of_a_log_is_succeeded_at_its_first_unfinished_step(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL);

    write_steps(pub, 9);
    leave(pub);
    for (uint64_t step = 0; step < 6; step += 3) {
        side *sub = subscriber("heat", 1, NULL);

        read_steps(sub, step, step + 3);
        enter_step(sub, step + 3);
        job_kill(job_of(sub), EVERY_RANK);
        assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_UNREAD);
    }
    read_to_end(subscriber("heat", 3, NULL), 6, 9);
    assert_said("from step 6", 1);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
}

/* Every rank has the same error, which names the victim and the last step that they all read. */
/* A card drops what a killed rank had on its way, so there one rank may have read further than
 * another can. */
static void assert_loss(side *sub, int ranks, int victim)
{
    uint64_t least = UINT64_MAX;
    char words[96];

    for (int rank = 0; rank < ranks; rank++) {
        least = player_of(sub, rank)->next < least ? player_of(sub, rank)->next : least;
        assert_string_equal(player_of(sub, rank)->error, player_of(sub, 0)->error);
    }
    snprintf(words, sizeof words, "publisher rank %d of channel \"heat\" has died", victim);
    assert_refused(sub, CAIRN_PEER_LOST, words);
    snprintf(words, sizeof words, "the last whole step was %" PRIu64 ",", least - 1);
    assert_refused(sub, CAIRN_PEER_LOST, words);
    assert_refused(sub, CAIRN_PEER_LOST, "only in its memory are gone");
    if (!getenv("TEST_FABRIC"))
        assert_unanimous(sub);
}

static void lose_publisher_rank(int victim)
{
    side *pub = publisher("heat", DEEP_TREE, NULL), *sub = subscriber("heat", DEEP_TREE, NULL);

    write_steps(pub, 3);
    read_steps(sub, 0, 3);
    job_kill(job_of(pub), victim);
    for (int again = 0; again < 2; again++) {
        read_until_refused(sub, CAIRN_WAIT);
        assert_loss(sub, DEEP_TREE, victim);
        assert_int_equal(player_of(sub, 0)->next, 3);
    }
    leave(sub);
    try_to_leave(pub);
    assert_refused(pub, CAIRN_PEER_LOST, "has died");
}

static void every_subscriber_rank_hears_of_a_dead_publisher_root(SCENE_STATE)
{
    lose_publisher_rank(ROOT);
}

static void every_subscriber_rank_hears_of_a_dead_interior_publisher_rank(SCENE_STATE)
{
    lose_publisher_rank(INTERIOR);
}

static void every_subscriber_rank_hears_of_a_dead_publisher_leaf(SCENE_STATE)
{
    lose_publisher_rank(LEAF);
}

static void subscriber_ranks_agree_on_the_last_step_when_a_rank_dies_with_steps_unread(SCENE_STATE)
{
    for (int victim = 0; victim < DEEP_TREE; victim += 2) {
        side *pub = publisher("heat", DEEP_TREE, NULL), *sub = subscriber("heat", 3, NULL);

        write_steps(pub, 12);
        read_steps(sub, 0, 4);
        job_kill(job_of(pub), victim);
        try_to_leave(pub);
        read_until_refused(sub, CAIRN_WAIT);
        assert_loss(sub, 3, victim);
        leave(sub);
    }
}

static void write_until_broken(player *self)
{
    cairn_status status;

    while ((status = play_write(self, CAIRN_WAIT)) == CAIRN_OK)
        ;
    assert_status(status, CAIRN_PEER_LOST);
}

/* Ranks that were in different steps at that moment must still name the same last whole one. */
static void subscriber_ranks_agree_when_a_publisher_rank_dies_at_full_speed(SCENE_STATE)
{
    for (int victim = 0; victim < 3; victim++) {
        side *pub = publisher("heat", DEEP_TREE, TIGHT), *sub = subscriber("heat", DEEP_TREE, NULL);

        await_subscribers("heat", 1);
        perform(meanwhile(pub), write_until_broken);
        read_until_refused(meanwhile(sub), CAIRN_WAIT);
        AWAIT(player_of(sub, LEAF)->next >= 10);
        job_kill(job_of(pub), victim);
        settle(sub);
        assert_loss(sub, DEEP_TREE, victim);
        leave(sub);
        try_to_leave(pub);
    }
}

static void a_publisher_that_dies_before_its_first_step_is_no_end_of_stream(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL), *sub = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);
    job_kill(job_of(pub), EVERY_RANK);
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, "no step was whole");
    leave(sub);
}

static void what_a_dead_publisher_had_spilled_is_still_read(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT HASTY), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 1);
    read_steps(sub, 0, 1);
    job_stop(job_of(sub), EVERY_RANK);
    write_steps(pub, 19);
    job_stop(job_of(pub), EVERY_RANK);
    job_kill(job_of(pub), EVERY_RANK);
    job_continue(job_of(sub), EVERY_RANK);
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, "the last whole step was");
    assert_unanimous(sub);
    assert_in_range(player_of(sub, 0)->next, 20 - HELD, 20);
    leave(sub);
}

static void ranks_that_close_after_different_steps_are_an_error_on_both_sides(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, NULL), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 3);
    read_steps(sub, 0, 1);
    for (int rank = 0; rank < DEEP_TREE; rank++)
        write_steps(only(pub, rank), rank == LEAF ? 0 : 2);
    try_to_leave(meanwhile(pub));
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, "rank 4 of channel \"heat\" closed after 3 steps");
    assert_unanimous(sub);
    assert_int_equal(player_of(sub, 0)->next, 3);
    leave(sub);
    settle(pub);
    assert_refused(pub, CAIRN_INVALID, "published from 3 to 5 steps");
    assert_left("");
}

static void only_the_steps_of_every_rank_are_in_an_uneven_log(SCENE_STATE)
{
    side *pub = publisher("heat", 3, NULL);

    write_steps(pub, 3);
    write_steps(only(pub, 1), 2);
    try_to_leave(pub);
    assert_refused(pub, CAIRN_INVALID, "published from 3 to 5 steps");
    read_to_end(subscriber("heat", 2, NULL), 0, 3);
}

static void fork_a_child_that_closes(player *self)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        cairn_publisher_close(self->publisher);
        cairn_subscriber_close(self->subscriber);
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_forked_child_cleans_up_nothing(SCENE_STATE)
{
    side *pub = publisher("heat", 2, NULL), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 3);
    read_steps(sub, 0, 1);
    perform(pub, fork_a_child_that_closes);
    perform(sub, fork_a_child_that_closes);
    assert_left("heat.cairn");
    assert_int_equal(inspect("heat").subscribers, 1);
    write_steps(pub, 3);
    end_together(pub, sub, 1, 6);
    assert_said("", 0);
}

/* The child lives until the test, and the ranks that it started, have closed this pipe. */
static int lifeline[2];

static void fork_a_child_that_lingers(player *self)
{
    char byte;

    (void)self;
    if (fork() == 0) {
        close(lifeline[1]);
        cue("forked");
        _exit((int)read(lifeline[0], &byte, 1));
    }
}

static void a_forked_child_does_not_hide_the_death_of_its_parent(SCENE_STATE)
{
    int status;

    assert_int_equal(pipe(lifeline), 0);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);

    side *pub = publisher("heat", 1, NULL), *sub = subscriber("heat", 1, NULL);

    write_steps(pub, 2);
    read_steps(sub, 0, 2);
    perform(pub, fork_a_child_that_lingers);
    await_cue("forked");
    job_kill(job_of(pub), EVERY_RANK);
    read_until_refused(sub, CAIRN_WAIT);
    assert_loss(sub, 1, ROOT);
    leave(sub);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_STALE);
    leave(publisher("heat", 1, NULL));
    assert_int_equal(waitpid(-1, &status, WNOHANG), 0);
    close(lifeline[0]);
    close(lifeline[1]);
    assert_true(wait(&status) > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_dead_subscriber_is_succeeded_at_its_first_unfinished_step),
        SCENES_OVER_BOTH(the_death_of_any_subscriber_rank_frees_the_publisher_for_a_successor),
        SCENES_OVER_BOTH(no_step_is_skipped_when_subscribers_die_at_full_speed),
        SCENES_OVER_BOTH(other_subscribers_carry_on_when_one_dies),
        SCENES_OVER_BOTH(a_subscriber_that_dies_while_the_publisher_closes_leaves_a_log),
        SCENE(a_dead_reader_of_a_log_is_succeeded_at_its_first_unfinished_step),
        SCENES_OVER_BOTH(every_subscriber_rank_hears_of_a_dead_publisher_root),
        SCENES_OVER_BOTH(every_subscriber_rank_hears_of_a_dead_interior_publisher_rank),
        SCENES_OVER_BOTH(every_subscriber_rank_hears_of_a_dead_publisher_leaf),
        SCENES_OVER_BOTH(
            subscriber_ranks_agree_on_the_last_step_when_a_rank_dies_with_steps_unread),
        SCENES_OVER_BOTH(subscriber_ranks_agree_when_a_publisher_rank_dies_at_full_speed),
        SCENES_OVER_BOTH(a_publisher_that_dies_before_its_first_step_is_no_end_of_stream),
        SCENES_OVER_BOTH(what_a_dead_publisher_had_spilled_is_still_read),
        SCENES_OVER_BOTH(ranks_that_close_after_different_steps_are_an_error_on_both_sides),
        SCENE(only_the_steps_of_every_rank_are_in_an_uneven_log),
        SCENES_OVER_BOTH(a_forked_child_cleans_up_nothing),
        SCENES_OVER_BOTH(a_forked_child_does_not_hide_the_death_of_its_parent),
    };

    return RUN_SCENES(tests, argc, argv);
}
