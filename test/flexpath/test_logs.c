/* What is kept for subscribers that are not there yet, and what becomes of it. */
#include "test/flexpath/side.h"

#include "flexpath/log.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static side *leave_a_log(int ranks, uint64_t steps)
{
    side *pub = publisher("heat", ranks, TIGHT);

    write_steps(pub, steps);
    leave(pub);
    return pub;
}

static void check_silence(player *self)
{
    static const char *const counters[] = {"connections_made", "messages_sent", "messages_received",
                                           "bytes_sent"};

    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        assert_int_equal(counter(cairn_publisher_node(self->publisher), counters[i]), 0);
}

static void write_without_waiting(player *self)
{
    for (int i = 0; i < 50; i++)
        assert_ok(play_write(self, 0));
}

static void with_no_subscriber_nothing_is_sent_and_nothing_waits(SCENE_STATE)
{
    side *pub = publisher("heat", 1, TIGHT);

    write_steps(pub, 2);
    assert_left("heat.cairn");
    assert_said("", 0);
    perform(pub, write_without_waiting);
    perform(pub, check_silence);
    assert_left("heat.cairn heat.cairnlog");
    leave(pub);
}

static void with_no_subscriber_steps_spill_and_that_is_said_once(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT);

    perform(pub, write_without_waiting);

    side *sub = subscriber("heat", 2, NULL);

    read_steps(sub, 0, 50);
    assert_int_equal(player_of(sub, 0)->missed, 0);
    end_together(pub, sub, 50, 50);
    assert_said("is full of steps that wait to be read, so it keeps the oldest in /", 1);
    assert_said("", 1);
    assert_left("");
}

static void a_publisher_with_no_subscriber_runs_to_its_end(SCENE_STATE)
{
    leave_a_log(DEEP_TREE, 30);
    assert_said("has closed with steps 0 to 29 unread; they are in /", 1);
    assert_left("heat.cairnlog");
    assert_true(entry_count("heat.cairnlog") <= 1 + 2 * DEEP_TREE);

    cairn_channel_info info = inspect("heat");

    assert_int_equal(info.state, CAIRN_CHANNEL_UNREAD);
    assert_int_equal(info.ranks, DEEP_TREE);
    assert_int_equal(info.first_step, 0);
    assert_int_equal(info.end_step, 30);
}

static void a_publisher_of_no_steps_leaves_nothing(SCENE_STATE)
{
    leave_a_log(3, 0);
    assert_said("", 0);
    assert_left("");
}

static void the_contact_record_and_the_log_are_private(SCENE_STATE)
{
    mode_t usual = umask(0);
    side *pub = publisher("heat", 2, TIGHT);
    char path[64];

    assert_int_equal(mode_of("heat.cairn"), 0600);
    write_steps(pub, 10);
    leave(pub);
    read_to_end(subscriber("heat", 1, NULL), 0, 10);
    umask(usual);
    assert_int_equal(mode_of("heat.cairnlog"), 0700);
    assert_string_equal(listing("heat.cairnlog"), "0.0 0.once 1.0 1.once position read.1 run");
    for (const char *name = listing("heat.cairnlog"); *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");

        snprintf(path, sizeof path, "heat.cairnlog/%.*s", length, name);
        assert_int_equal(mode_of(path), 0600);
        name += length;
    }
}

static void an_unread_log_is_read_through_the_same_calls(SCENE_STATE)
{
    leave_a_log(3, 12);

    cairn_channel_info info = inspect("heat");
    side *sub = subscriber("heat", DEEP_TREE, NULL);

    read_to_end(sub, 0, 12);
    assert_string_equal(player_of(sub, LEAF)->transport, "log");
    assert_string_equal(player_of(sub, LEAF)->run, info.run);
    assert_said(info.run, 1);
    assert_said("has no live publisher, so this reads the log of run", 1);
    assert_int_equal(inspect("heat").state, CAIRN_CHANNEL_READ);
    assert_left("heat.cairnlog");
}

/* A waiting subscriber may have the old log open just as the next run removes it. */
static void a_log_that_is_being_replaced_does_not_seem_unread(SCENE_STATE)
{
    fp_log *log;

    leave_a_log(2, 3);
    read_to_end(subscriber("heat", 1, NULL), 0, 3);
    assert_ok(fp_log_open("heat", NULL, &log));

    side *pub = publisher("heat", 1, NULL);

    assert_left("heat.cairn");
    assert_true(fp_log_is_read(log));
    fp_log_close(log);
    leave(pub);
}

static void run_next_passes_over_a_log_that_was_there_already(SCENE_STATE)
{
    leave_a_log(2, 3);

    side *sub = subscriber("heat", 1, HASTY "run=next");

    read_steps(meanwhile(sub), 0, 5);
    await_said("had finished already");

    side *pub = publisher("heat", 2, NULL);

    write_steps(pub, 5);
    end_together(pub, sub, 5, 5);
    assert_int_equal(player_of(sub, 0)->author, player_of(pub, 0)->author);
}

static void a_log_that_was_read_is_passed_over_unless_asked_for(SCENE_STATE)
{
    leave_a_log(2, 5);
    read_to_end(subscriber("heat", 1, NULL), 0, 5);

    side *sub = subscriber("heat", 1, HASTY);

    read_steps(meanwhile(sub), 0, 1);
    await_said("has been read already, and the setting run=last reads its log");
    for (int again = 0; again < 2; again++)
        read_to_end(subscriber("heat", 2, "run=last"), 0, 5);

    side *pub = publisher("heat", 2, NULL);

    assert_left("heat.cairn");
    write_steps(pub, 2);
    end_together(pub, sub, 1, 2);
    assert_int_equal(player_of(sub, 0)->author, player_of(pub, 0)->author);
    assert_said("set aside", 0);
}

static void an_unread_log_is_set_aside_by_the_next_run(SCENE_STATE)
{
    side *old = leave_a_log(2, 7), *sub = subscriber("heat", 1, NULL);
    char aside[64], names[128];

    read_steps(sub, 0, 3);
    leave(sub);
    snprintf(aside, sizeof aside, "heat.%s", player_of(sub, 0)->run);

    side *new = leave_a_log(3, 4);

    assert_said("has not been read, so it is set aside as the channel", 1);
    snprintf(names, sizeof names, "%s.cairnlog heat.cairnlog", aside);
    assert_left(names);
    sub = subscriber(aside, 2, NULL);
    read_to_end(sub, 3, 7);
    assert_int_equal(player_of(sub, 0)->author, player_of(old, 0)->author);
    sub = subscriber("heat", 2, NULL);
    read_to_end(sub, 0, 4);
    assert_int_equal(player_of(sub, 0)->author, player_of(new, 0)->author);
}

static void the_log_of_a_run_that_died_is_read_only_on_request(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT);

    write_steps(pub, 20);
    job_kill(job_of(pub), EVERY_RANK);

    cairn_channel_info info = inspect("heat");
    side *sub = subscriber("heat", 1, HASTY);

    assert_int_equal(info.state, CAIRN_CHANNEL_CRASHED);
    assert_in_range(info.end_step, 20 - HELD, 19);
    read_steps(meanwhile(sub), 0, 1);
    await_said("died, and the setting run=last reads its log");
    job_kill(job_of(sub), EVERY_RANK);
    sub = subscriber("heat", 3, "run=last");
    read_until_refused(sub, CAIRN_WAIT);
    assert_refused(sub, CAIRN_PEER_LOST, "the last whole step was");
    assert_unanimous(sub);
    assert_int_equal(player_of(sub, 0)->next, info.end_step);
    leave(sub);
    leave_a_log(1, 0);
    assert_said("set aside", 1);
    assert_holds(listing("."), info.run);
}

static void cleaning_removes_only_what_nobody_needs(SCENE_STATE)
{
    side *pub = publisher("heat", 1, TIGHT);

    write_steps(pub, 10);
    assert_int_equal(clean("heat", true), CAIRN_IN_USE);
    leave(pub);
    assert_int_equal(clean("heat", false), CAIRN_IN_USE);
    read_to_end(subscriber("heat", 1, NULL), 0, 10);
    assert_int_equal(clean("heat", false), CAIRN_OK);
    assert_left("");
    assert_int_equal(clean("heat", false), CAIRN_NOT_FOUND);
    leave_a_log(2, 3);
    assert_int_equal(clean("heat", true), CAIRN_OK);
    job_kill(job_of(publisher("heat", 1, NULL)), EVERY_RANK);
    assert_int_equal(clean("heat", false), CAIRN_OK);
    assert_left("");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(with_no_subscriber_nothing_is_sent_and_nothing_waits),
        SCENES_OVER_BOTH(with_no_subscriber_steps_spill_and_that_is_said_once),
        SCENES_OVER_BOTH(a_publisher_with_no_subscriber_runs_to_its_end),
        SCENE(a_publisher_of_no_steps_leaves_nothing),
        SCENE(the_contact_record_and_the_log_are_private),
        SCENE(an_unread_log_is_read_through_the_same_calls),
        SCENE(a_log_that_is_being_replaced_does_not_seem_unread),
        SCENE(run_next_passes_over_a_log_that_was_there_already),
        SCENE(a_log_that_was_read_is_passed_over_unless_asked_for),
        SCENE(an_unread_log_is_set_aside_by_the_next_run),
        SCENE(the_log_of_a_run_that_died_is_read_only_on_request),
        SCENE(cleaning_removes_only_what_nobody_needs),
    };

    return RUN_SCENES(tests, argc, argv);
}
