/* Publishers that log every step. */
#include "test/flexpath/side.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEP "keep=on "

static void keep_steps(int ranks, uint64_t steps)
{
    side *pub = publisher("heat", ranks, KEEP);

    write_steps(pub, steps);
    leave(pub);
}

static void a_kept_log_is_read_again_and_again_and_never_changes(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP), *live = subscriber("heat", 3, NULL);

    await_subscribers("heat", 1);
    write_steps(pub, 9);
    end_together(pub, live, 0, 9);
    assert_said("", 0);

    side *quitter = subscriber("heat", 1, NULL), *other = subscriber("heat", 2, NULL);

    read_steps(quitter, 0, 4);
    read_to_end(other, 0, 9);
    leave(quitter);
    read_to_end(subscriber("heat", DEEP_TREE, NULL), 0, 9);
    assert_string_equal(listing("heat.cairnlog"), "0.0 0.once 1.0 1.once run");
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_KEPT);
    assert_int_equal(inspect("heat").end_step, 9);
}

static void a_late_subscriber_starts_at_the_first_step_and_none_is_waited_for(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP TIGHT "patience=forever");
    side *early = subscriber("heat", 1, NULL);

    write_steps(pub, 5);
    read_steps(early, 0, 5);
    write_steps(pub, 30);

    side *late = subscriber("heat", 3, NULL);

    read_steps(late, 0, 35);
    leave(late);
    end_together(pub, early, 5, 35);
}

static void one_who_looks_sees_every_step_though_the_run_closes(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP "window=64KiB");

    write_steps(pub, 30);

    side *sub = subscriber("heat", 2, "look=on");

    read_steps(sub, 0, 1);
    write_steps(pub, 3);
    leave(pub);
    read_to_end(sub, 1, 30);
}

static void a_crashed_run_is_read_as_far_as_it_is_whole(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP);
    struct stat file;

    write_steps(pub, 6);
    write_steps(only(pub, 0), 2);
    job_kill(job_of(pub), EVERY_RANK);
    for (uint64_t whole = 6; whole >= 5; whole--) {
        side *sub = subscriber("heat", 3, NULL);

        assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_CRASHED);
        assert_int_equal(inspect("heat").end_step, whole);
        read_until_refused(sub, DEADLINE);
        assert_refused(sub, CAIRN_PEER_LOST, whole == 6 ? "whole step was 5" : "whole step was 4");
        assert_unanimous(sub);
        assert_int_equal(player_of(sub, 0)->first, 0);
        assert_int_equal(player_of(sub, 0)->next, whole);
        leave(sub);
        assert_int_equal(stat("heat.cairnlog/1.0", &file), 0);
        assert_int_equal(truncate("heat.cairnlog/1.0", file.st_size - CELLS), 0);
    }
}

static void find_five_whole_steps(player *self)
{
    uint64_t first, end;

    assert_ok(cairn_kept_steps(self->subscriber, DEADLINE, &first, &end));
    assert_int_equal(first, 0);
    assert_int_equal(end, 5);
    assert_status(cairn_seek_step(self->subscriber, 5, DEADLINE), CAIRN_NOT_FOUND);
    assert_error_holds("steps 0 to 4, so no step 5; a file of its log is missing or cut short");
}

static void seek_past_the_damage(player *self)
{
    assert_ok(cairn_seek_step(self->subscriber, 8, DEADLINE));
    self->next = 0;
    assert_ok(play_check(self));
}

static void steps_that_are_cut_short_are_not_claimed(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP "log_limit=1500KiB");
    struct stat file;

    write_steps(pub, 10);
    leave(pub);
    assert_string_equal(listing("heat.cairnlog"), "0.0 0.6 0.once 1.0 1.6 1.once run");
    assert_int_equal(stat("heat.cairnlog/1.0", &file), 0);
    assert_int_equal(truncate("heat.cairnlog/1.0", file.st_size - CELLS), 0);
    assert_int_equal(inspect("heat").end_step, 5);

    side *sub = subscriber("heat", 2, NULL);

    perform(sub, find_five_whole_steps);
    read_until_refused(sub, DEADLINE);
    assert_refused(sub, CAIRN_CORRUPT, "the last whole step was 4");
    perform(sub, seek_past_the_damage);
    read_to_end(sub, 9, 10);

    assert_int_equal(unlink("heat.cairnlog/1.0"), 0);
    assert_int_equal(inspect("heat").end_step, 0);
    assert_int_equal(clean("heat", false), CAIRN_IN_USE);
}

static void the_name_of_a_channels_file_gets_a_hint(SCENE_STATE)
{
    keep_steps(1, 1);
    for (int i = 0; i < 4; i++) {
        side *sub = subscriber(i % 2 ? "heat.cairn" : "heat.cairnlog", 1, i < 2 ? "look=on" : NULL);

        read_until_refused(sub, 0);
        assert_refused(sub, i < 2 ? CAIRN_NOT_FOUND : CAIRN_TIMED_OUT, "without the suffix");
        leave(sub);
    }
}

static void run_next_passes_over_a_crashed_runs_kept_log(SCENE_STATE)
{
    side *pub = publisher("heat", 1, KEEP);

    write_steps(pub, 2);
    job_kill(job_of(pub), EVERY_RANK);

    side *sub = subscriber("heat", 1, "run=next");

    read_until_refused(sub, 0.05);
    assert_refused(sub, CAIRN_TIMED_OUT, "run=last");
    pub = publisher("heat", 1, NULL);
    write_steps(pub, 4);
    end_together(pub, sub, 0, 4);
}

static void a_new_run_sets_kept_steps_aside_and_only_force_cleans_them(SCENE_STATE)
{
    char *aside = scene_share(64);

    keep_steps(1, 3);
    read_to_end(subscriber("heat", 1, NULL), 0, 3);
    snprintf(aside, 64, "heat.%s", inspect("heat").run);
    leave(publisher("heat", 1, "subscribers=0"));
    assert_said("has kept steps, so it is set aside", 1);
    assert_int_equal(clean(aside, false), CAIRN_IN_USE);
    read_to_end(subscriber(aside, 2, NULL), 0, 3);
    assert_int_equal(clean(aside, true), CAIRN_OK);
    assert_left("");
}

static void a_kept_run_with_no_steps_just_ends(SCENE_STATE)
{
    keep_steps(2, 0);
    read_to_end(subscriber("heat", 2, NULL), 0, 0);
}

static void the_log_limit_is_an_error_even_with_a_subscriber(SCENE_STATE)
{
    side *pub = publisher("heat", 2, KEEP "log_limit=256KiB"), *sub = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    write_until_refused(pub, CAIRN_WAIT);
    assert_refused(pub, CAIRN_LIMIT, "has reached log_limit");

    uint64_t steps = player_of(pub, 0)->next;

    assert_in_range(steps, 12, 16);
    end_together(pub, sub, 0, steps);
    read_to_end(subscriber("heat", 1, NULL), 0, steps);
}

/* A limit on the size of files fails a write as a full disk does. */
static void write_through_a_failure(player *self)
{
    struct rlimit usual;

    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){CELLS, usual.rlim_max}), 0);
    assert_status(play_write(self, 0), CAIRN_LIMIT);
    assert_error_holds("step 3 of channel \"heat\" is published but only in memory");
    self->next++;
    assert_status(play_write(self, 0), CAIRN_LIMIT);
    assert_error_holds("has no room to keep another step");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
}

static void a_step_that_cannot_be_written_is_logged_later(SCENE_STATE)
{
    side *pub = publisher("heat", 1, KEEP);

    write_steps(pub, 3);
    perform(pub, write_through_a_failure);
    write_steps(pub, 2);
    leave(pub);
    read_to_end(subscriber("heat", 1, NULL), 0, 6);
}

static void count_from_seven(player *self)
{
    uint64_t phase = 2;

    assert_ok(cairn_put_attribute(self->publisher, "units", CAIRN_STRING, 1, "kelvin"));
    assert_ok(cairn_put_attribute(self->publisher, "phase", CAIRN_UINT64, 1, &phase));
    self->next = 7;
}

/* These steps have no mesh, which a player looks for unless it has read before. */
static void expect_seven(player *self)
{
    cairn_step_info step;

    assert_ok(cairn_next_step(self->subscriber, DEADLINE));
    assert_ok(cairn_inquire_step(self->subscriber, &step));
    assert_int_equal(step.number, 7);
    assert_int_equal(step.missed, 7);
    self->next = 8;
}

static void steps_are_numbered_from_first_step_kept_or_not(SCENE_STATE)
{
    static const char *const settings[] = {"first_step=7 " TIGHT, "first_step=7 " KEEP};

    for (int i = 0; i < 2; i++) {
        side *pub = publisher("heat", 2, settings[i]);

        perform(pub, count_from_seven);
        write_steps(pub, 10);

        side *live = subscriber("heat", 2, "look=on");

        perform(live, expect_seven);
        read_to_end(live, 8, 17);
        leave(pub);

        side *later = subscriber("heat", 3, NULL);

        perform(later, expect_seven);
        read_to_end(later, 8, 17);
    }
}

static void publish_unlike(const cairn_group *group, const void *settings)
{
    cairn_publisher *pub;

    assert_status(cairn_publish("heat", group, group->rank == 1 ? settings : NULL, &pub),
                  CAIRN_INVALID);
    assert_error_holds("ranks 0 and 1 of channel \"heat\" differ");
}

static void ranks_must_agree_on_what_they_log(SCENE_STATE)
{
    job_run(3, publish_unlike, KEEP);
    job_run(2, publish_unlike, "first_step=1");
    assert_left("");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_kept_log_is_read_again_and_again_and_never_changes),
        SCENES_OVER_BOTH(a_late_subscriber_starts_at_the_first_step_and_none_is_waited_for),
        SCENE(one_who_looks_sees_every_step_though_the_run_closes),
        SCENE(a_crashed_run_is_read_as_far_as_it_is_whole),
        SCENE(steps_that_are_cut_short_are_not_claimed),
        SCENE(the_name_of_a_channels_file_gets_a_hint),
        SCENE(run_next_passes_over_a_crashed_runs_kept_log),
        SCENE(a_new_run_sets_kept_steps_aside_and_only_force_cleans_them),
        SCENE(a_kept_run_with_no_steps_just_ends),
        SCENE(the_log_limit_is_an_error_even_with_a_subscriber),
        SCENE(a_step_that_cannot_be_written_is_logged_later),
        SCENE(steps_are_numbered_from_first_step_kept_or_not),
        SCENE(ranks_must_agree_on_what_they_log),
    };

    return RUN_SCENES(tests, argc, argv);
}
