/* Going to and fro among kept steps. */
#include "test/flexpath/side.h"

enum {
    STEPS = 40
};

/* The log has several files for each rank. */
static side *keep_steps(int ranks)
{
    side *pub = publisher("heat", ranks, "keep=on log_limit=2MiB");

    write_steps(pub, STEPS);
    return pub;
}

/* A player that has read nothing checks the mesh too. */
static void check_arrival(player *self, uint64_t step)
{
    self->next = 0;
    assert_ok(play_check(self));
    assert_int_equal(self->first, step);
    assert_int_equal(self->missed, 0);
}

static void seek(player *self, uint64_t step)
{
    assert_ok(cairn_seek_step(self->subscriber, step, DEADLINE));
    check_arrival(self, step);
}

static void wander(player *self)
{
    static const uint64_t stops[] = {30, 1, STEPS - 2, 0, 17, 17, 5};
    uint64_t first, end;

    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        seek(self, stops[i]);
        assert_ok(play_read(self, DEADLINE));
    }
    assert_ok(cairn_kept_steps(self->subscriber, DEADLINE, &first, &end));
    assert_int_equal(first, 0);
    assert_int_equal(end, STEPS);
}

static void a_finished_run_is_sought_in_even_after_its_end(SCENE_STATE)
{
    leave(keep_steps(2));

    side *sub = subscriber("heat", DEEP_TREE, NULL);

    perform(sub, wander);
    read_until_refused(sub, DEADLINE);
    assert_refused(sub, CAIRN_END, "has ended");
    perform(sub, wander);
    read_to_end(sub, 7, STEPS);
    assert_said("", 1);
}

static void a_live_run_is_sought_in_and_then_followed(SCENE_STATE)
{
    side *pub = keep_steps(3), *sub = subscriber("heat", 2, NULL);

    perform(sub, wander);
    write_steps(pub, 5);
    end_together(pub, sub, 7, STEPS + 5);
    assert_said("", 0);
}

static void seeks_stay_in_their_run_when_it_closes_and_another_starts(SCENE_STATE)
{
    side *pub = keep_steps(2), *sub = subscriber("heat", 2, NULL);

    read_steps(sub, 0, 1);
    leave(meanwhile(pub));
    perform(sub, wander);
    settle(pub);

    side *next = publisher("heat", 1, "keep=on");

    perform(sub, wander);
    assert_int_equal(player_of(sub, 0)->author, player_of(pub, 0)->author);
    read_to_end(sub, 7, STEPS);
    leave(next);
}

static void a_crashed_run_is_sought_in_and_has_its_mesh(SCENE_STATE)
{
    side *pub = keep_steps(2), *sub = subscriber("heat", DEEP_TREE, NULL);

    read_steps(sub, 0, 3);
    job_kill(job_of(pub), EVERY_RANK);
    for (int again = 0; again < 2; again++) {
        read_until_refused(sub, DEADLINE);
        assert_refused(sub, CAIRN_PEER_LOST, "the last whole step was 39");
        perform(sub, wander);
    }
    leave(sub);
}

static void seek_wrongly(player *self)
{
    assert_status(cairn_seek_step(self->subscriber, STEPS, DEADLINE), CAIRN_NOT_FOUND);
    assert_error_holds("has kept steps 0 to 39, so no step 40");
    assert_status(cairn_seek_step(self->subscriber, self->group->rank == LEAF ? 9 : 8, DEADLINE),
                  CAIRN_INVALID);
    assert_error_holds("not both 8 and 9");
}

static void a_refused_seek_moves_no_rank(SCENE_STATE)
{
    leave(keep_steps(1));

    side *sub = subscriber("heat", DEEP_TREE, NULL);

    read_steps(sub, 0, 2);
    perform(sub, seek_wrongly);
    read_to_end(sub, 2, STEPS);
}

static void seek_in_vain(player *self)
{
    uint64_t first, end;

    assert_status(cairn_seek_step(self->subscriber, 1, DEADLINE), CAIRN_NOT_FOUND);
    assert_error_holds("needs keep=on");
    assert_status(cairn_kept_steps(self->subscriber, 0, &first, &end), CAIRN_NOT_FOUND);
}

static void a_run_that_keeps_nothing_refuses(SCENE_STATE)
{
    side *pub = publisher("heat", 1, NULL), *sub = subscriber("heat", 2, NULL);

    write_steps(pub, 3);
    perform(sub, seek_in_vain);
    end_together(pub, sub, 0, 3);
}

static void seek_before_the_others(player *self)
{
    assert_status(cairn_seek_step(self->subscriber, 20, 0.01), CAIRN_TIMED_OUT);
    assert_status(cairn_seek_step(self->subscriber, 21, 0), CAIRN_INVALID);
}

static void seek_with_the_others(player *self)
{
    assert_ok(self->group->rank == ROOT ? cairn_next_step(self->subscriber, DEADLINE)
                                        : cairn_seek_step(self->subscriber, 20, DEADLINE));
    check_arrival(self, 20);
}

static void a_seek_that_timed_out_is_completed_later(SCENE_STATE)
{
    leave(keep_steps(1));

    side *sub = subscriber("heat", DEEP_TREE, NULL);

    perform(only(sub, ROOT), seek_before_the_others);
    perform(only(sub, INTERIOR), seek_before_the_others);
    read_steps(only(sub, INTERIOR + 1), 0, 3);
    perform(sub, seek_with_the_others);
    read_to_end(sub, 21, STEPS);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_finished_run_is_sought_in_even_after_its_end),
        SCENES_OVER_BOTH(a_live_run_is_sought_in_and_then_followed),
        SCENE(seeks_stay_in_their_run_when_it_closes_and_another_starts),
        SCENE(a_crashed_run_is_sought_in_and_has_its_mesh),
        SCENE(a_refused_seek_moves_no_rank),
        SCENE(a_run_that_keeps_nothing_refuses),
        SCENE(a_seek_that_timed_out_is_completed_later),
    };

    return RUN_SCENES(tests, argc, argv);
}
