/* Reports on subscribers, the watcher of their changes, and eviction. */
#include "test/flexpath/side.h"

#include <cairn/monitor.h>

#include <stdio.h>

enum {
    MOST_ROWS = 4
};

typedef struct snapshot {
    cairn_status status;
    cairn_channel_report report;
    cairn_subscriber_status rows[MOST_ROWS];
} snapshot;

static void take_report(const cairn_group *group, const void *arg)
{
    snapshot *into = (snapshot *)arg;
    cairn_channel_report *report;

    (void)group;
    into->status = cairn_report_channel("heat", &report);
    for (size_t i = 0; report && i < report->subscriber_count && i < MOST_ROWS; i++)
        into->rows[i] = report->subscribers[i];
    if (report)
        into->report = *report;
    cairn_channel_report_free(report);
}

static snapshot *refresh(snapshot *seen)
{
    job_run(1, take_report, seen);
    return seen;
}

static snapshot *look(void)
{
    return refresh(scene_share(sizeof(snapshot)));
}

static void check_own_report(player *self)
{
    cairn_channel_report *report;

    assert_ok(cairn_report_publisher(self->publisher, &report));
    assert_int_equal(report->step, 10);
    assert_int_equal(report->subscriber_count, 3);
    assert_string_equal(report->subscribers[2].subscription, "csym");
    assert_in_range(report->subscribers[0].bytes, 4 * CELLS * 8, 12 * CELLS * 8);
    cairn_channel_report_free(report);
}

static void a_report_has_each_subscribers_figures_from_all_ranks(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, "subscribers=3"), *all = subscriber("heat", 2, NULL);

    await_subscribers("heat", 1);

    side *viewer = subscriber("heat", 1, "flow=latest");

    await_subscribers("heat", 2);

    side *named = subscriber("heat", 1, "subscription=csym");

    write_steps(pub, 10);
    read_steps(all, 0, 4);
    read_steps(viewer, 9, 10);
    read_steps(named, 0, 3);
    leave(named);

    snapshot *seen = look();
    const cairn_subscriber_status *rows = seen->rows;

    AWAIT(refresh(seen)->rows[0].lag == 6 && rows[1].lag == 0 && rows[2].lag == 7 &&
          rows[2].state == CAIRN_SUBSCRIBER_AWAY);
    assert_int_equal(seen->report.subscriber_count, 3);
    assert_int_equal(seen->report.step, 10);
    assert_false(seen->report.partial);
    assert_in_range(seen->report.memory_bytes, 7 * DEEP_TREE * CELLS * 8,
                    14 * DEEP_TREE * CELLS * 8);
    assert_int_equal(rows[0].state, CAIRN_SUBSCRIBER_READING);
    assert_int_equal(rows[0].ranks, 2);
    assert_int_equal(rows[0].finished, 4);
    assert_int_equal(rows[0].queued, 6);
    assert_holds(rows[0].peer, "process ");
    assert_string_equal(rows[1].flow, "latest");
    assert_int_equal(rows[1].finished, 1);
    assert_int_equal(rows[1].missed, 9);
    assert_in_range(rows[1].bytes, DEEP_TREE * (CELLS + 8) * 8, 2 * DEEP_TREE * (CELLS + 8) * 8);
    perform(pub, check_own_report);
    read_to_end(meanwhile(viewer), 10, 10);
    end_together(pub, all, 4, 10);
    settle(viewer);
    assert_int_equal(look()->status, CAIRN_NOT_FOUND);
}

static void a_stopped_rank_makes_a_report_partial(SCENE_STATE)
{
    side *pub = publisher("heat", 3, NULL);

    write_steps(pub, 2);
    job_stop(job_of(pub), 2);

    snapshot *seen = look();

    assert_ok(seen->status);
    assert_true(seen->report.partial);
    job_continue(job_of(pub), 2);
    AWAIT(!refresh(seen)->report.partial);
    assert_int_equal(seen->report.step, 2);
    leave(pub);
}

static void cue_change(cairn_subscriber_change change, const cairn_subscriber_status *who,
                       void *arg)
{
    static const char *const names[] = {"joined", "left", "congested", "stalled", "relieved"};
    char name[32];

    (void)arg;
    snprintf(name, sizeof name, "%s %d", names[change], (int)who->id);
    cue(name);
}

static void watch(player *self)
{
    assert_ok(cairn_watch_subscribers(self->publisher, cue_change, NULL));
}

static void each_ranks_watcher_hears_of_each_change_once(SCENE_STATE)
{
    side *pub = publisher("heat", 2, TIGHT HASTY), *sub = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    perform(pub, watch);
    await_cues("joined 1", 2);
    write_steps(pub, 12);
    await_cues("stalled 1", 2);
    assert_int_equal(cue_count("congested 1"), 2);
    assert_int_equal(cue_count("relieved 1"), 0);

    snapshot *seen = look();

    assert_int_equal(seen->rows[0].state, CAIRN_SUBSCRIBER_STALLED);
    assert_true(seen->rows[0].stalled_seconds >= 0.1);
    assert_true(seen->report.log_bytes > 0);
    read_steps(sub, 0, 12);
    await_cues("relieved 1", 2);
    job_kill(job_of(sub), EVERY_RANK);
    await_cues("left 1", 2);
    leave(pub);
    assert_int_equal(cue_count("joined 1") + cue_count("stalled 1") + cue_count("relieved 1"), 6);
}

static void evict_the_congested(cairn_subscriber_change change, const cairn_subscriber_status *who,
                                void *arg)
{
    if (change == CAIRN_CONGESTED && who->subscription[0])
        assert_ok(cairn_evict(arg, who->id, "too slow"));
}

static void be_strict(player *self)
{
    assert_status(cairn_evict(self->publisher, 99, NULL), CAIRN_NOT_FOUND);
    assert_ok(cairn_watch_subscribers(self->publisher, evict_the_congested, self->publisher));
}

/* Without the eviction the publisher would wait for ever. */
static void a_watcher_on_any_rank_can_evict(SCENE_STATE)
{
    side *pub = publisher("heat", DEEP_TREE, TIGHT "patience=forever");
    side *slow = subscriber("heat", 2, "subscription=slow"), *good = subscriber("heat", 1, NULL);

    await_subscribers("heat", 2);
    perform(only(pub, LEAF), be_strict);
    write_steps(meanwhile(pub), 20);
    end_together(pub, good, 0, 20);
    read_until_refused(slow, CAIRN_WAIT);
    assert_refused(slow, CAIRN_EVICTED, "lost channel \"heat\": it was evicted: too slow");
    leave(slow);
    assert_left("");
}

static void evict_first(const cairn_group *group, const void *arg)
{
    (void)group;
    assert_status(cairn_channel_evict("heat", 1, NULL), *(const cairn_status *)arg);
}

static void a_subscription_that_is_away_can_be_evicted_from_outside(SCENE_STATE)
{
    side *pub = publisher("heat", 2, "subscribers=2"),
         *named = subscriber("heat", 1, "subscription=a");

    await_subscribers("heat", 1);
    leave(named);

    side *other = subscriber("heat", 1, NULL);

    write_steps(pub, 5);
    read_steps(other, 0, 5);
    job_run(1, evict_first, &(cairn_status){CAIRN_OK});
    job_run(1, evict_first, &(cairn_status){CAIRN_NOT_FOUND});
    end_together(pub, other, 5, 5);
    assert_left("");
}

static void control_off_refuses_eviction_from_outside(SCENE_STATE)
{
    side *pub = publisher("heat", 1, "control=off"), *sub = subscriber("heat", 1, NULL);

    await_subscribers("heat", 1);
    job_run(1, evict_first, &(cairn_status){CAIRN_DENIED});
    write_steps(pub, 1);
    end_together(pub, sub, 0, 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENES_OVER_BOTH(a_report_has_each_subscribers_figures_from_all_ranks),
        SCENE(a_stopped_rank_makes_a_report_partial),
        SCENE(each_ranks_watcher_hears_of_each_change_once),
        SCENES_OVER_BOTH(a_watcher_on_any_rank_can_evict),
        SCENE(a_subscription_that_is_away_can_be_evicted_from_outside),
        SCENE(control_off_refuses_eviction_from_outside),
    };

    return RUN_SCENES(tests, argc, argv);
}
