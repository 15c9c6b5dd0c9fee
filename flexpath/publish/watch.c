/* Telling the program of its subscribers' coming, going and congestion. */
#include "flexpath/publish/publisher.h"

#include <stdio.h>

typedef struct change {
    cairn_subscriber_change kind;
    cairn_subscriber_status subscriber;
} change;

static void tell(cm_task *task)
{
    cairn_publisher *publisher = CM_OWNER(task, cairn_publisher, monitor.tell);
    fp_monitor *monitor = &publisher->monitor;
    cm_loop *loop = fp_loop(&publisher->member);

    if (monitor->telling)
        return;
    monitor->telling = true;
    monitor->teller = pthread_self();
    for (change *next; (next = cm_queue_pop(&monitor->changes)); free(next)) {
        cairn_subscriber_watcher *watcher = monitor->watcher;
        void *arg = monitor->arg;

        cm_loop_unlock(loop);
        watcher(next->kind, &next->subscriber, arg);
        cm_loop_lock(loop);
    }
    monitor->telling = false;
}

void fp_watch_note(fp_feed *feed, cairn_subscriber_change kind)
{
    fp_member *member = &feed->publisher->member;
    fp_monitor *monitor = &feed->publisher->monitor;

    if (!monitor->watcher || !feed->started || feed->mark->terms.look)
        return;

    change *noted = malloc(sizeof *noted);

    if (!noted || cm_queue_push(&monitor->changes, noted) != CAIRN_OK) {
        free(noted);
        fp_publisher_remark(feed->publisher, UINT64_MAX,
                            "memory has run out, so a watcher of subscribers has missed a change");
        return;
    }
    *noted = (change){kind, fp_feed_status(feed)};
    monitor->tell.run = tell;
    cm_loop_defer(fp_loop(member), &monitor->tell);
}

static uint64_t lag_of(const fp_feed *feed)
{
    uint64_t end = feed->publisher->store->next;

    return end - CM_MIN(end, fp_feed_place(feed)->acked);
}

/* A slow subscriber is waited for in every step, and that is one spell of congestion. */
void fp_watch_waiting(void *arg, cairn_store_reader *place)
{
    cairn_publisher *publisher = arg;

    cm_list_each (at, &publisher->feeds) {
        fp_feed *feed = fp_feed_at(at);
        bool begins = place->awaited_since && !feed->congested && publisher->phase == FP_PUBLISHING;

        if (!feed->mark || fp_feed_place(feed) != place)
            continue;
        if (place->awaited_since)
            (void)fp_herald_urge(feed, place->acked + 1);
        if (!begins && !place->stalled)
            continue;
        if (!feed->congested)
            feed->congested = CM_MAX(lag_of(feed), 1);
        fp_watch_note(feed, begins ? CAIRN_CONGESTED : CAIRN_STALLED);
    }
}

/* With room for only two steps, being one behind is no relief. */
void fp_watch_progress(fp_feed *feed)
{
    if (!feed->congested || lag_of(feed) > (feed->congested - 1) / 2)
        return;
    feed->congested = 0;
    fp_watch_note(feed, CAIRN_RELIEVED);
}

static bool is_quiet(void *arg)
{
    const fp_monitor *monitor = arg;

    return !monitor->telling || pthread_equal(monitor->teller, pthread_self());
}

static void describe_watcher(void *arg, char *out, size_t size)
{
    const cairn_publisher *publisher = CM_OWNER(arg, cairn_publisher, monitor);

    snprintf(out, size, "the watcher of the subscribers of channel \"%s\" to return",
             publisher->member.name);
}

void fp_watch_stop(cairn_publisher *publisher)
{
    fp_monitor *monitor = &publisher->monitor;
    cm_wait wait = {.done = is_quiet,
                    .describe = describe_watcher,
                    .arg = monitor,
                    .timeout = CM_FOREVER,
                    .patience = publisher->member.settings.patience};

    monitor->watcher = NULL;
    while (monitor->changes.count)
        free(cm_queue_pop(&monitor->changes));
    cm_queue_free(&monitor->changes);
    monitor->changes = (cm_queue){0};
    cm_task_cancel(&monitor->tell);
    if (!is_quiet(monitor))
        (void)cm_loop_wait(fp_loop(&publisher->member), &wait);
}

cairn_status cairn_watch_subscribers(cairn_publisher *publisher, cairn_subscriber_watcher *watcher,
                                     void *arg)
{
    CM_NEED(publisher);
    CM_TRY(cm_loop_enter(fp_loop(&publisher->member)));
    fp_watch_stop(publisher);
    publisher->monitor.watcher = watcher;
    publisher->monitor.arg = arg;
    cm_list_each (at, &publisher->feeds)
        fp_watch_note(fp_feed_at(at), CAIRN_JOINED);
    cm_loop_run_tasks(fp_loop(&publisher->member));
    return cm_loop_return(fp_loop(&publisher->member), CAIRN_OK);
}
