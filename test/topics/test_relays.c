/* Subscribers in a tree with two branches at each node. Where seven join in order, 0 and 1 get
 * their events from the publisher, 2 and 3 from 0, 4 and 5 from 1, and 6 from 2. */
#include "test/topics/stream.h"

#include <stdlib.h>
#include <unistd.h>

#define SMALL "window=64KiB budget=512KiB fan_out=2 patience=300ms "

enum {
    SUBSCRIBERS = 7,
    WARM_UP = 50,
    EVENTS = 600
};

typedef struct tally {
    atomic_ulong heard[SUBSCRIBERS], sent, relayed;
} tally;

static tally *shared;

RANK(subscribe)
{
    cairn_topics *in = join(SMALL "directory=off");
    ear listener = {0};

    listen_to(in, "t", CAIRN_PUSH, NULL, &listener);
    cue("listening");
    for (size_t count = 1; count <= WARM_UP + EVENTS; count++) {
        hear(in, &listener, count);
        shared->heard[*(const int *)arg] = listener.count;
    }
    assert_true(listener.last == WARM_UP + EVENTS - 1 && counts_of(in).missed == 0);
    shared->relayed += counts_of(in).relayed;
    await_cue("done");
    assert_ok(cairn_topics_close(in));
}

static bool all_have_heard(size_t count, int except)
{
    for (int i = 0; i < SUBSCRIBERS; i++) {
        if (i != except && shared->heard[i] < count)
            return false;
    }
    return true;
}

/* The tree forms while the first events go out one by one. */
RANK(publish_to_the_tree)
{
    cairn_topics *out = join(SMALL);
    cairn_topic *topic = add(out, "t", 0);

    cue("added");
    await_cues("listening", SUBSCRIBERS);
    for (size_t i = 0; i < WARM_UP; i++) {
        publish(topic, i, i + 1, 500);
        AWAIT(all_have_heard(i + 1, -1));
    }

    uint64_t before = counts_of(out).sent;

    cue("warm");
    await_cue("go");
    publish(topic, WARM_UP, WARM_UP + EVENTS, 500);
    await_cue("done");
    shared->sent = counts_of(out).sent - before;
    assert_ok(cairn_topics_close(out));
}

/* The victim is stopped, with events on their way to it; and then killed or let go on. */
static void run_tree(int victim, bool dies)
{
    job *subscribers[SUBSCRIBERS];

    shared = scene_share(sizeof *shared);

    job *publisher = job_start(1, publish_to_the_tree, NULL);

    await_cue("added");
    for (int i = 0; i < SUBSCRIBERS; i++) {
        subscribers[i] = job_start(1, subscribe, &i);
        await_cues("listening", i + 1);
    }
    await_cue("warm");
    if (victim >= 0)
        job_stop(subscribers[victim], EVERY_RANK);
    cue("go");
    if (dies) {
        usleep(50000);
        job_kill(subscribers[victim], EVERY_RANK);
    }
    AWAIT(all_have_heard(WARM_UP + EVENTS, victim));
    if (victim >= 0 && !dies)
        job_continue(subscribers[victim], EVERY_RANK);
    AWAIT(all_have_heard(WARM_UP + EVENTS, dies ? victim : -1));
    cue("done");
    for (int i = 0; i < SUBSCRIBERS; i++)
        job_finish(subscribers[i]);
    job_finish(publisher);
}

/* A machine that stands still for a second makes the publisher take some over. */
static void the_publisher_sends_only_to_its_branches(SCENE_STATE)
{
    run_tree(-1, false);
    assert_in_range(shared->sent, 2 * EVENTS, (SUBSCRIBERS - 1) * EVENTS);
    assert_true(shared->sent + shared->relayed >= SUBSCRIBERS * EVENTS);
}

static void a_relay_that_dies_loses_its_subtree_nothing(SCENE_STATE)
{
    run_tree(0, true);
}

static void a_stopped_relay_holds_up_only_itself(SCENE_STATE)
{
    run_tree(0, false);
}

static void a_stopped_leaf_holds_up_only_itself(SCENE_STATE)
{
    run_tree(6, false);
}

/* Whenever it joins, it has every event from then to the last. */
RANK(listen_to_the_end)
{
    int way = *(const int *)arg;
    cairn_topics *in = join(SMALL);
    ear listener = {0};

    listen_to(in, "t", way % 4 == 3 ? CAIRN_PULL : CAIRN_PUSH, way % 5 ? NULL : "return 1;",
              &listener);
    cue("listening");
    while (!shared->sent || listener.last + 1 < shared->sent)
        (void)cairn_topics_process(in, 0.02);
    assert_int_equal(counts_of(in).missed, 0);
    assert_ok(cairn_topics_close(in));
}

RANK(publish_until_done)
{
    cairn_topics *out = join(SMALL "directory=off");
    cairn_topic *topic = add(out, "t", 0);
    uint64_t next = 0;

    for (bool is_last = false; !is_last; next += 10) {
        is_last = cue_count("done");
        publish(topic, next, next + 10, next % 70 ? 200 : 9000);
        usleep(2000);
    }
    shared->sent = next;
    assert_ok(cairn_topics_close(out));
}

/* TEST_SEED gives another story. The directory dies too, since a subscriber holds it. */
static void subscribers_come_stop_and_die_at_random(SCENE_STATE)
{
    const char *given = getenv("TEST_SEED");
    unsigned seed = given ? (unsigned)strtoul(given, NULL, 10) : 1;
    job *subscribers[10];
    int started = 0;

    shared = scene_share(sizeof *shared);

    job *publisher = job_start(1, publish_until_done, NULL);

    for (; started < 10; started++)
        subscribers[started] = job_start(1, listen_to_the_end, &started);
    for (int turn = 0; turn < 8; turn++) {
        job **victim = &subscribers[rand_r(&seed) % 10];

        await_cues("listening", started);
        job_stop(*victim, EVERY_RANK);
        usleep((unsigned)rand_r(&seed) % 50000);
        if (rand_r(&seed) % 3 == 0) {
            job_continue(*victim, EVERY_RANK);
            continue;
        }
        job_kill(*victim, EVERY_RANK);
        job_finish(*victim);
        *victim = job_start(1, listen_to_the_end, &started);
        started++;
    }
    await_cues("listening", started);
    cue("done");
    job_finish(publisher);
    for (int i = 0; i < 10; i++)
        job_finish(subscribers[i]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE_OVER(tcp, the_publisher_sends_only_to_its_branches),
        SCENE_OVER(tcp, a_relay_that_dies_loses_its_subtree_nothing),
        SCENE_OVER(tcp, a_stopped_relay_holds_up_only_itself),
        SCENE_OVER(tcp, a_stopped_leaf_holds_up_only_itself),
        SCENE_OVER(tcp, subscribers_come_stop_and_die_at_random),
    };

    return RUN_SCENES(tests, argc, argv);
}
