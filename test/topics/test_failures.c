/* Subscribers, publishers and directories that die or stop. */
#include "test/topics/stream.h"

#include <glob.h>
#include <unistd.h>

#define GUEST "directory=off "
#define TIGHT GUEST "budget=256KiB window=64KiB "

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;

    globfree(&found);
    return count;
}

RANK(hold_directory)
{
    cairn_topics *member = join(NULL);

    AWAIT(counts_of(member).has_directory);
    cue("holding");
    await_cue("done");
    assert_ok(cairn_topics_close(member));
}

static job *start_directory(void)
{
    int before = cue_count("holding");
    job *holder = job_start(1, hold_directory, NULL);

    await_cues("holding", before + 1);
    return holder;
}

static void end_job(job *victim)
{
    job_kill(victim, EVERY_RANK);
    job_finish(victim);
}

RANK(hear_a_thousand)
{
    cairn_topics *in = join(TIGHT);
    ear listener = {0};

    listen_to(in, "t", CAIRN_PUSH, NULL, &listener);
    cue("listening");
    hear(in, &listener, 1000);
    assert_int_equal(listener.last, 999);
    assert_ok(cairn_topics_close(in));
}

RANK(publish_a_thousand)
{
    cairn_topics *out = join(arg);
    cairn_topic *topic = add(out, "t", 0);

    cue("added");
    await_cue("go");
    publish(topic, 0, 1000, 500);
    cue("published");
    assert_ok(cairn_topics_close(out));
}

typedef struct cast {
    job *holder, *steady, *victim, *publisher;
} cast;

/* The victim is stopped before the first event. */
static cast start_with_a_stopped_subscriber(const char *settings)
{
    cast all = {start_directory(), job_start(1, hear_a_thousand, NULL),
                .victim = job_start(1, hear_a_thousand, NULL)};

    await_cues("listening", 2);
    all.publisher = job_start(1, publish_a_thousand, settings);
    await_cue("added");
    job_stop(all.victim, EVERY_RANK);
    cue("go");
    return all;
}

static void a_dead_subscriber_frees_its_publisher(SCENE_STATE)
{
    cast all = start_with_a_stopped_subscriber(TIGHT "patience=60s");

    usleep(100000);
    assert_int_equal(cue_count("published"), 0);
    end_job(all.victim);
    job_finish(all.publisher);
    job_finish(all.steady);
    assert_said("gets no more events", 1);
    cue("done");
    job_finish(all.holder);
    assert_int_equal(count_files("*"), 0);
}

static void a_stopped_subscriber_holds_nobody_up_and_loses_nothing(SCENE_STATE)
{
    cast all = start_with_a_stopped_subscriber(TIGHT "patience=200ms");

    job_finish(all.steady);
    await_said("to process the events for \"t\"");
    assert_true(said("has made no progress") >= 1 && count_files("service.topics.*") > 0);
    job_continue(all.victim, EVERY_RANK);
    job_finish(all.victim);
    job_finish(all.publisher);
    cue("done");
    job_finish(all.holder);
    assert_int_equal(count_files("*"), 0);
}

RANK(come_and_go)
{
    assert_ok(cairn_topics_close(join(GUEST)));
}

static void what_a_killed_publisher_spilled_is_cleared(SCENE_STATE)
{
    cast all = start_with_a_stopped_subscriber(TIGHT "patience=200ms");

    job_finish(all.steady);
    job_run(1, come_and_go, NULL);
    assert_true(count_files("service.topics.*") > 0);
    end_job(all.publisher);
    job_run(1, come_and_go, NULL);
    assert_int_equal(count_files("service.topics.*"), 0);
    end_job(all.victim);
    end_job(all.holder);
}

RANK(close_before_a_stopped_subscriber)
{
    cairn_topics *mortal = join(GUEST), *hurried = join(GUEST "timeout=100ms");

    publish(add(mortal, "t", 0.1), 0, 5, 10);
    publish(add(hurried, "t", 0), 0, 5, 10);
    assert_ok(cairn_topics_close(mortal));
    assert_status(cairn_topics_close(hurried), CAIRN_TIMED_OUT);
    assert_error_holds("to process the events for \"t\"");
}

static void closing_waits_no_longer_than_events_live_or_its_timeout(SCENE_STATE)
{
    job *holder = start_directory(), *victim = job_start(1, hear_a_thousand, NULL);

    await_cue("listening");
    job_stop(victim, EVERY_RANK);
    job_run(1, close_before_a_stopped_subscriber, NULL);
    end_job(victim);
    end_job(holder);
}

RANK(publish_and_linger)
{
    cairn_topics *out = join(GUEST);

    publish(add(out, "t", 0), 0, 10, 5000);
    pause();
}

RANK(outlive_a_publisher)
{
    cairn_topics *in = join(NULL);
    ear listener = {0};

    listen_to(in, "t", CAIRN_PUSH, NULL, &listener);
    cue("listening");
    hear(in, &listener, 10);
    cue("heard");
    AWAIT(counts_of(in).publishers_lost == 1);
    AWAIT(strcmp(listed(in, "**"), "") == 0);
    cue("go");
    hear(in, &listener, 1010);
    assert_ok(cairn_topics_close(in));
}

RANK(publish_when_told)
{
    await_cue("go");
    publish_a_thousand(group, GUEST);
}

static void a_dead_publisher_is_named_and_unlisted_and_others_go_on(SCENE_STATE)
{
    job *subscriber = job_start(1, outlive_a_publisher, NULL);

    await_cue("listening");

    job *victim = job_start(1, publish_and_linger, NULL);

    await_cue("heard");
    end_job(victim);
    job_run(1, publish_when_told, NULL);
    job_finish(subscriber);
    assert_said("has lost a publisher", 1);
}

RANK(publish_and_vanish)
{
    publish(add(join(GUEST), "t", 0), 0, 10, 1);
    _exit(0);
}

RANK(publish_and_give_up)
{
    cairn_topics *out = join(GUEST "timeout=300ms");

    publish(add(out, "t", 0), 0, 10, 1);
    assert_status(cairn_topics_close(out), CAIRN_TIMED_OUT);
}

RANK(miss_six_publishers)
{
    cairn_topics *in = join(NULL);
    ear listener = {0};

    listen_to(in, "t", CAIRN_PULL, NULL, &listener);
    cue("listening");
    AWAIT(counts_of(in).publishers_lost == 6);
    assert_ok(cairn_topics_close(in));
}

static void a_publisher_that_leaves_at_once_with_its_events_is_missed(SCENE_STATE)
{
    job *subscriber = job_start(1, miss_six_publishers, NULL);

    await_cue("listening");
    job_run(1, publish_and_give_up, NULL);
    job_run(5, publish_and_vanish, NULL);
    job_finish(subscriber);
    assert_said("has lost a publisher", 6);
    assert_said("it has closed without waiting", 1);
}

RANK(stream_through_two_directories)
{
    cairn_topics *out = join(GUEST), *in = join(GUEST), *late = join(GUEST);
    cairn_topic *topic = add(out, "a.early", 0), *other;
    ear listener = {0}, newcomer = {0};

    listen_to(in, "a.*", CAIRN_PUSH, NULL, &listener);
    cue("listening");
    await_cue("killed");
    publish(topic, 0, 100, 100);
    hear(in, &listener, 100);
    AWAIT(cairn_topic_add(late, "a.late", 0, 0.02, &other) == CAIRN_TIMED_OUT &&
          strstr(cairn_last_error(), "no member holds it"));
    cue("streamed");

    publish(add(late, "a.late", 0), 0, 1, 1);
    hear(in, &listener, 101);
    assert_string_equal(listed(late, "**"), "a.early:1 a.late:1 ");
    listen_to(late, "a.early", CAIRN_PUSH, NULL, &newcomer);
    publish(topic, 100, 101, 1);
    hear(late, &newcomer, 1);
    hear(in, &listener, 102);
    assert_ok(cairn_topics_close(in));
    assert_ok(cairn_topics_close(late));
    assert_ok(cairn_topics_close(out));
}

static void streams_outlive_the_directory_which_is_then_rebuilt(SCENE_STATE)
{
    job *holder = start_directory(), *members = job_start(1, stream_through_two_directories, NULL);

    await_cue("listening");
    end_job(holder);
    cue("killed");
    await_cue("streamed");
    holder = start_directory();
    job_finish(members);
    cue("done");
    job_finish(holder);
}

RANK(elect_a_successor)
{
    cairn_topics *member = join(NULL);
    ear listener = {0};

    listen_to(member, "t", CAIRN_PUSH, NULL, &listener);
    cue("listening");
    await_cue("killed");
    publish(add(member, "t", 0), 0, 5, 1);
    if (counts_of(member).has_directory)
        cue("elected");
    hear(member, &listener, 5 * (size_t)group->size);
    job_barrier(group);
    assert_ok(cairn_topics_close(member));
}

static void one_member_takes_the_place_of_a_dead_directory(SCENE_STATE)
{
    job *holder = start_directory(), *members = job_start(4, elect_a_successor, NULL);

    await_cues("listening", 4);
    end_job(holder);
    cue("killed");
    job_finish(members);
    assert_int_equal(cue_count("elected"), 1);
}

RANK(take_over_and_add)
{
    cairn_topics *member = join(NULL);
    cairn_topic *topic = add(member, "t", 0);

    cue("added");
    assert_ok(cairn_topic_await(topic, 1, CAIRN_WAIT));
    publish(topic, 0, 1000, 1);
    assert_ok(cairn_topics_close(member));
}

static void a_member_that_sleeps_through_a_move_of_the_directory_is_named(SCENE_STATE)
{
    job *holder = start_directory(), *sleeper = job_start(1, hear_a_thousand, NULL);

    await_cue("listening");
    job_stop(sleeper, EVERY_RANK);
    end_job(holder);
    holder = job_start(1, take_over_and_add, NULL);
    await_cue("added");
    job_continue(sleeper, EVERY_RANK);
    job_finish(sleeper);
    job_finish(holder);
    assert_said("has been out of touch", 1);
}

ALONE(members_meet_again_when_their_file_is_removed)
{
    cairn_topics *early = join(NULL), *late;
    ear listener = {0};

    listen_to(early, "t", CAIRN_PUSH, NULL, &listener);
    assert_int_equal(unlink("service.topics"), 0);

    cairn_topic *topic = add(late = join(NULL), "t", 0);

    assert_ok(cairn_topic_await(topic, 1, CAIRN_WAIT));
    publish(topic, 0, 1, 1);
    hear(early, &listener, 1);
    assert_ok(cairn_topics_close(late));
    assert_ok(cairn_topics_close(early));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_dead_subscriber_frees_its_publisher),
        SCENES_OVER_BOTH(a_stopped_subscriber_holds_nobody_up_and_loses_nothing),
        SCENE(what_a_killed_publisher_spilled_is_cleared),
        SCENE(closing_waits_no_longer_than_events_live_or_its_timeout),
        SCENES_OVER_BOTH(a_dead_publisher_is_named_and_unlisted_and_others_go_on),
        SCENES_OVER_BOTH(a_publisher_that_leaves_at_once_with_its_events_is_missed),
        SCENE(a_member_that_sleeps_through_a_move_of_the_directory_is_named),
        SCENE(members_meet_again_when_their_file_is_removed),
        SCENE(streams_outlive_the_directory_which_is_then_rebuilt),
        SCENE(one_member_takes_the_place_of_a_dead_directory),
    };

    return RUN_SCENES(tests, argc, argv);
}
