/* The loop's sources of work: descriptors, pollers, timers and tasks. */
#include "cm/turn.h"

#include <sched.h>
#include <sys/epoll.h>

enum {
    TASKS_PER_TURN = 64,
    LARGE_GULP = 16 << 10, /* bytes */
};

/* Sockets that only bring news of connections can wait this long while memory is being polled. */
#define QUIET_SOCKET_INTERVAL (50 * CM_MICROSECOND)
#define SECOND_LOOK (10 * CM_MILLISECOND)
#define LINGER (200 * CM_MICROSECOND)
/* A spinning thread offers its core after this long: the peer may be waiting for that core. */
#define YIELD_AFTER (2 * CM_MICROSECOND)
/* If the offer is taken for this long, sleeping is quicker: a thread that wakes gets its core back.
 */
#define LONG_YIELD (500 * CM_MICROSECOND)
#define CROWDED_SPELL (20 * CM_MILLISECOND)

static bool run_all(cm_list *list)
{
    bool any = !cm_list_empty(list);

    for (cm_list *link; (link = cm_list_pop(list));) {
        cm_task *task = CM_OWNER(link, cm_task, link);

        task->run(task);
    }
    return any;
}

bool cm_loop_run_tasks(cm_loop *loop)
{
    int ran = 0;

    for (cm_list *link; ran < TASKS_PER_TURN && (link = cm_list_pop(&loop->tasks)); ran++) {
        cm_task *task = CM_OWNER(link, cm_task, link);

        task->run(task);
    }
    return ran > 0;
}

static void set_alarm(cm_loop *loop, cm_time due)
{
    if (due < loop->alarm_due) {
        loop->alarm_due = due;
        cm_loop_arm(loop);
    }
}

void cm_timer_start(cm_loop *loop, cm_timer *timer, cm_time due)
{
    cm_list *next = &loop->timers;

    cm_timer_stop(timer);
    timer->due = due;
    while (next->prev != &loop->timers && CM_OWNER(next->prev, cm_timer, link)->due > due)
        next = next->prev;
    cm_list_append(next, &timer->link);
    set_alarm(loop, due);
}

void cm_loop_fire_timers(cm_loop *loop)
{
    loop->now = cm_now();
    loop->alarm_due = CM_FOREVER;
    while (!cm_list_empty(&loop->timers)) {
        cm_timer *timer = CM_OWNER(loop->timers.next, cm_timer, link);

        if (timer->due > loop->now) {
            set_alarm(loop, timer->due);
            break;
        }
        cm_timer_stop(timer);
        timer->fire(timer);
    }
}

void cm_loop_flush(cm_loop *loop)
{
    run_all(&loop->flushes);
}

bool cm_loop_hurry(cm_loop *loop)
{
    return run_all(&loop->lingering);
}

static void end_lingering(cm_timer *timer)
{
    cm_loop_hurry(CM_OWNER(timer, cm_loop, linger_timer));
}

void cm_loop_linger(cm_loop *loop, cm_task *flush)
{
    if (!cm_listed(&flush->link))
        cm_list_append(&loop->lingering, &flush->link);
    if (!cm_listed(&loop->linger_timer.link))
        cm_timer_start(loop, &loop->linger_timer, cm_now() + LINGER);
}

/* Firing has woken someone, who polls. */
static void only_wake(cm_timer *timer)
{
    (void)timer;
}

void cm_loop_look_again(cm_loop *loop)
{
    cm_timer_start(loop, &loop->second_look, loop->now + SECOND_LOOK);
}

void cm_loop_add_poller(cm_loop *loop, cm_poller *poller)
{
    cm_list_append(&loop->pollers, &poller->link);
    loop->stirred = true;
}

bool cm_loop_turn(cm_loop *loop)
{
    uint64_t received = loop->counters.bytes_received;
    bool worked = false;

    loop->now = cm_now();
    cm_list_each (at, &loop->pollers) {
        cm_poller *poller = CM_OWNER(at, cm_poller, link);

        worked |= poller->poll(poller);
    }
    if (worked) {
        loop->streaming = loop->counters.messages_sent == loop->sent_at_news;
        loop->sent_at_news = loop->counters.messages_sent;
    }
    if (loop->busy_sockets || loop->now - loop->sockets_polled >= QUIET_SOCKET_INTERVAL)
        worked |= cm_loop_poll_watches(loop);
    loop->gorged = loop->counters.bytes_received - received >= LARGE_GULP;
    worked |= cm_loop_run_tasks(loop);
    worked |= run_all(&loop->flushes);
    if (worked)
        cm_loop_wake_waiters(loop);
    return worked;
}

bool cm_loop_may_spin(const cm_loop *loop, cm_time idle, cm_time span)
{
    return idle < (loop->now < loop->crowded_until ? CM_MIN(span, YIELD_AFTER) : span);
}

void cm_loop_relax(cm_loop *loop, cm_time idle)
{
    if (idle < YIELD_AFTER && !cm_lock_is_wanted(&loop->lock))
        return;
    cm_lock_let_go(&loop->lock);

    cm_time before = cm_now();

    sched_yield();
    for (int i = 0; i < 100 && cm_lock_is_wanted(&loop->lock); i++)
        sched_yield();

    cm_time after = cm_now();

    cm_loop_lock(loop);
    if (after - before > LONG_YIELD)
        loop->crowded_until = after + CROWDED_SPELL;
}

bool cm_loop_doze(cm_loop *loop, bool asleep)
{
    bool work = !cm_list_empty(&loop->tasks) || !cm_list_empty(&loop->flushes);

    cm_list_each (at, &loop->pollers) {
        cm_poller *poller = CM_OWNER(at, cm_poller, link);

        work |= poller->doze(poller, asleep);
    }
    return work;
}

void cm_loop_sleep(cm_loop *loop, cm_sleeper *sleeper, cm_time until)
{
    cm_time span = until == CM_FOREVER ? CM_FOREVER : CM_MAX(until - loop->now, 0);

    if (!cm_loop_doze(loop, true)) {
        loop->counters.sleeps++;
        sleeper->watching = true;
        cm_lock_let_go(&loop->lock);
        cm_sleeper_sleep(sleeper, loop, span);
        cm_loop_lock(loop);
        sleeper->watching = false;
        cm_sleeper_reset(sleeper);
        loop->sockets_polled = 0;
    } else if (!loop->leader.watching && !loop->keeper.watching) {
        cm_loop_doze(loop, false);
    }
}

void cm_loop_wake_waiters(cm_loop *loop)
{
    if (loop->leader.watching)
        cm_sleeper_ring(&loop->leader);
    cm_condition_broadcast(&loop->followers);
}

static bool keeper_is_needed(const cm_loop *loop)
{
    if (loop->keeper.watching)
        return (loop->stirred || !cm_list_empty(&loop->tasks)) &&
               (loop->threaded || !loop->waiters);
    return loop->parked && !loop->waiters;
}

static inline void hand_over(cm_loop *loop)
{
    run_all(&loop->flushes);
    if (loop->waiters)
        cm_loop_wake_waiters(loop);
    if (keeper_is_needed(loop))
        cm_sleeper_ring(&loop->keeper);
}

void cm_loop_unlock(cm_loop *loop)
{
    hand_over(loop);
    cm_lock_let_go(&loop->lock);
}

void cm_loop_await(cm_loop *loop, cm_condition *condition, cm_time until)
{
    hand_over(loop);
    cm_condition_wait(condition, &loop->lock, until);
}

cairn_status cm_loop_return_failure(cm_loop *loop, cairn_status status)
{
    cm_fault fault = {0};

    cm_fault_keep(&fault, status);
    cm_loop_unlock(loop);
    return cm_fault_hand_over(&fault);
}

/* A caller is doing the work that the bell rang for. It rings again when that caller leaves. */
static void silence(cm_watch *watch, uint32_t events)
{
    (void)events;
    cm_sleeper_reset(&CM_OWNER(watch, cm_loop, keeper_watch)->keeper);
}

static cairn_status start_keeper(cm_loop *loop, bool manual)
{
    if (!manual)
        return cm_progress_start(loop);
    loop->keeper.watching = true;
    loop->keeper_watch = (cm_watch){.ready = silence, .fd = loop->keeper.bell};
    return cm_loop_watch(loop, &loop->keeper_watch, EPOLLIN);
}

cairn_status cm_loop_init(cm_loop *loop, const cm_node_settings *settings)
{
    *loop = (cm_loop){
        .generation = cm_fork_generation,
        .now = cm_now(),
        .spin = settings->spin,
        .alarm_due = CM_FOREVER,
        .linger_timer.fire = end_lingering,
        .second_look.fire = only_wake,
    };
    cm_lock_init(&loop->lock);
    cm_list_init(&loop->flushes);
    cm_list_init(&loop->tasks);
    cm_list_init(&loop->lingering);
    cm_list_init(&loop->pollers);
    cm_list_init(&loop->timers);

    cairn_status status = cm_loop_open_descriptors(loop);

    if (status == CAIRN_OK)
        status = start_keeper(loop, settings->progress == CM_PROGRESS_MANUAL);
    if (status != CAIRN_OK)
        cm_loop_destroy(loop);
    return status;
}
