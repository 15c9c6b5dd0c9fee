/* Callers that do the loop's work: for a moment, or until what they wait for has happened. */
#include "cm/base/log.h"
#include "cm/turn.h"

/* Each look at a ring takes a cache line from the peer that is writing it, and stalls that peer. So
 * a stream is read in gulps, this far apart; only a caller that may await a reply looks at once. */
#define GULP_INTERVAL (3 * CM_MICROSECOND)
#define ATTEND_INTERVAL (20 * CM_MICROSECOND)

#define VISITS_PER_NUDGE 1024

/* One that stands by is woken by the loop's turns, but not by callers that only pass through. */
#define SHORTEST_NAP (100 * CM_MICROSECOND)
#define LONGEST_NAP (20 * CM_MILLISECOND)

#define CHECK_INTERVAL (100 * CM_MILLISECOND)

static _Thread_local const bool *standing_by;
static _Thread_local cairn_interrupt_check *interrupt_check;
static _Thread_local void *interrupt_arg;

void cairn_set_interrupt_check(cairn_interrupt_check *check, void *arg)
{
    interrupt_check = check;
    interrupt_arg = arg;
}

static cm_time check_due(const cm_wait *wait)
{
    return wait->start + wait->checked + CHECK_INTERVAL;
}

cm_time cm_wait_next_check(const cm_wait *wait)
{
    return wait->interruptible && interrupt_check ? check_due(wait) : CM_FOREVER;
}

void cm_wait_check(cm_loop *loop, cm_wait *wait)
{
    wait->checked = cm_now() - wait->start;
    if (cm_wait_next_check(wait) == CM_FOREVER)
        return;
    cm_loop_unlock(loop);
    wait->interrupted |= interrupt_check(interrupt_arg);
    cm_loop_lock(loop);
}

const bool *cm_loop_stand_by(const bool *given_up)
{
    const bool *before = standing_by;

    standing_by = given_up;
    return before;
}

bool cm_loop_stands_by(void)
{
    return standing_by != NULL;
}

static void count_visit(cm_loop *loop)
{
    unsigned visits = atomic_load_explicit(&loop->visits, memory_order_relaxed);

    atomic_store_explicit(&loop->visits, visits + 1, memory_order_relaxed);
}

void cm_loop_attend(cm_loop *loop)
{
    count_visit(loop);
    /* Only the progress thread allows the lock's favour, and no peer may come to wake it. */
    if (loop->threaded && !loop->lock.may_favour && loop->visits % VISITS_PER_NUDGE == 0)
        loop->stirred = true;
    if (cm_now() - loop->now >= ATTEND_INTERVAL)
        cm_loop_turn(loop);
}

void cm_loop_attend_manually(cm_loop *loop)
{
    loop->sockets_polled = 0;
    if (loop->threaded) {
        count_visit(loop);
        cm_loop_turn(loop);
        return;
    }
    cm_sleeper_reset(&loop->keeper);
    cm_loop_turn(loop);
    cm_loop_hurry(loop);
    loop->stirred = cm_loop_doze(loop, true);
}

/* A wait speaks when its patience runs out, and then ever more rarely. */
static cm_time next_remark(const cm_wait *wait)
{
    return cm_after(wait->quiet_since, wait->said ? 12 * wait->said : CM_MAX(wait->patience, 1));
}

static void remark(cm_loop *loop, cm_wait *wait)
{
    char what[CM_ERROR_MAX];

    wait->said = loop->now - wait->quiet_since;
    wait->describe(wait->arg, what, sizeof what);
    cm_say("waiting %.3g s so far for %s", cm_seconds(wait->said), what);
}

static cairn_status time_out(const cm_wait *wait)
{
    char what[CM_ERROR_MAX];

    if (!wait->describe)
        return CAIRN_TIMED_OUT;
    wait->describe(wait->arg, what, sizeof what);
    if (wait->interrupted)
        return cm_fail(CAIRN_TIMED_OUT, "interrupted while waiting for %s", what);
    return cm_fail(CAIRN_TIMED_OUT, "timed out after %.3g s of waiting for %s",
                   cm_seconds(wait->timeout), what);
}

static void sleep_until(cm_loop *loop, cm_time until)
{
    if (!loop->leader.watching) {
        cm_loop_sleep(loop, &loop->leader, until);
        return;
    }
    if (!cm_list_empty(&loop->flushes) || !cm_list_empty(&loop->tasks))
        return;
    cm_condition_wait(&loop->followers, &loop->lock, until);
}

static bool is_only_listening(const cm_loop *loop)
{
    return loop->streaming && loop->counters.messages_sent == loop->sent_at_news;
}

static void let_input_gather(cm_loop *loop)
{
    while (cm_now() - loop->now < GULP_INTERVAL && !cm_lock_is_wanted(&loop->lock))
        continue;
}

static cairn_status work_until_done(cm_loop *loop, cm_wait *wait)
{
    cm_time last_work = 0;

    for (;;) {
        if (wait->timeout > 0 && !loop->gorged && (wait->unhurried || is_only_listening(loop)))
            let_input_gather(loop);

        bool worked = cm_loop_turn(loop);

        if (!wait->start)
            wait->start = wait->quiet_since = loop->now;
        if (wait->done(wait->arg))
            return CAIRN_OK;
        worked = worked || cm_loop_hurry(loop);
        if (worked || !last_work)
            last_work = loop->now;

        cm_time deadline = cm_after(wait->start, wait->timeout);

        if (loop->now >= deadline || wait->interrupted)
            return time_out(wait);
        if (loop->now >= next_remark(wait))
            remark(loop, wait);
        if (loop->now >= check_due(wait))
            cm_wait_check(loop, wait);
        else if (worked || cm_loop_may_spin(loop, loop->now - last_work, loop->spin))
            cm_loop_relax(loop, loop->now - last_work);
        else
            sleep_until(loop,
                        CM_MIN(CM_MIN(deadline, next_remark(wait)), cm_wait_next_check(wait)));
    }
}

static cairn_status look_on(cm_loop *loop, cm_wait *wait)
{
    loop->now = cm_now();
    if (!wait->start)
        wait->start = wait->quiet_since = loop->now;

    cm_time deadline = cm_after(wait->start, wait->timeout);

    for (cm_time nap = SHORTEST_NAP; !wait->done(wait->arg); nap = CM_MIN(2 * nap, LONGEST_NAP)) {
        if (*standing_by)
            return cm_fail(CAIRN_PEER_LOST, "whoever asked for this has gone");
        if (loop->now >= deadline || wait->interrupted)
            return time_out(wait);
        if (loop->now >= next_remark(wait))
            remark(loop, wait);
        cm_loop_hurry(loop);
        cm_loop_await(loop, &loop->followers, CM_MIN(deadline, loop->now + nap));
        loop->now = cm_now();
        if (loop->now >= check_due(wait))
            cm_wait_check(loop, wait);
    }
    return CAIRN_OK;
}

/* A wait that goes on from an earlier one may find something done every time. */
static bool has_run_out(cm_loop *loop, cm_wait *wait)
{
    if (loop->now >= check_due(wait))
        cm_wait_check(loop, wait);
    return loop->now >= cm_after(wait->start, wait->timeout) || wait->interrupted;
}

cairn_status cm_loop_wait(cm_loop *loop, cm_wait *wait)
{
    if (standing_by && loop->has_onlookers)
        return look_on(loop, wait);
    if (wait->start && has_run_out(loop, wait))
        return time_out(wait);
    if (wait->done(wait->arg))
        return CAIRN_OK;
    count_visit(loop);
    cm_loop_flush(loop);
    if (wait->done(wait->arg))
        return CAIRN_OK;
    if (wait->timeout == 0)
        loop->sockets_polled = 0;
    loop->waiters++;

    cairn_status status = work_until_done(loop, wait);

    loop->waiters--;
    return status;
}

bool cm_loop_pause(cm_loop *loop, bool (*done)(void *arg), void *arg, cm_time span)
{
    cm_wait wait = {
        .done = done, .arg = arg, .timeout = span, .patience = CM_FOREVER, .unhurried = true};

    return cm_loop_wait(loop, &wait) == CAIRN_OK;
}
