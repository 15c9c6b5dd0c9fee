/* The progress thread, which serves peers while the application computes.
 *
 * Waking it costs the peer a system call and the caller its lock and its core. So while callers
 * do the loop's work often, it stands back and only checks, each tick, that they still do. */
#include "cm/base/thread.h"
#include "cm/turn.h"

#include <errno.h>
#include <poll.h>

#define TICK CM_MILLISECOND

enum {
    BUSY_VISITS_PER_TICK = 3,
    STEADY_TICKS =
        10, /* of standing back or being parked, after which the stream is taken to be a long one */
    SPIN_SHARE = 10, /* it spins for this fraction of what a waiting caller does */
};

typedef struct tally {
    unsigned visits;
    cm_time since;
} tally;

static bool callers_are_busy(cm_loop *loop, tally *seen)
{
    tally now = {atomic_load_explicit(&loop->visits, memory_order_relaxed), cm_now()};
    cm_time ticks = (now.since - seen->since) / TICK;
    bool busy = now.visits - seen->visits >= BUSY_VISITS_PER_TICK * CM_MAX(ticks, 1);

    if (busy || ticks > 0)
        *seen = now;
    return busy;
}

static bool await_bell(cm_loop *loop, const struct timespec *span)
{
    return ppoll(&(struct pollfd){loop->keeper.bell, POLLIN, 0}, 1, span, NULL) > 0;
}

static void stand_back(cm_loop *loop, tally *seen)
{
    struct timespec tick = cm_timespec(TICK);

    cm_lock_let_go(&loop->lock);
    for (unsigned ticks = 1;; ticks++) {
        await_bell(loop, &tick);
        if (atomic_load(&loop->stopping) || !callers_are_busy(loop, seen))
            break;
        if (ticks == STEADY_TICKS)
            cm_lock_allow_favour(&loop->lock);
    }
    cm_loop_lock(loop);
}

/* A caller is waiting, and will ring when it leaves. */
static void park(cm_loop *loop)
{
    struct timespec steady = cm_timespec(STEADY_TICKS * TICK);

    loop->parked = true;
    cm_lock_let_go(&loop->lock);
    if (!loop->lock.may_favour && !await_bell(loop, &steady))
        cm_lock_allow_favour(&loop->lock);
    await_bell(loop, NULL);
    cm_loop_lock(loop);
    loop->parked = false;
    cm_sleeper_reset(&loop->keeper);
}

static void *serve(void *arg)
{
    cm_loop *loop = arg;
    tally seen = {0, cm_now()};
    cm_time last_work = 0;

    cm_loop_lock(loop);
    while (!atomic_load(&loop->stopping)) {
        if (callers_are_busy(loop, &seen)) {
            stand_back(loop, &seen);
        } else if (loop->waiters) {
            park(loop);
        } else if (cm_loop_turn(loop)) {
            last_work = loop->now;
            cm_loop_relax(loop, 0);
        } else if (cm_loop_may_spin(loop, loop->now - last_work, loop->spin / SPIN_SHARE)) {
            cm_loop_relax(loop, loop->now - last_work);
        } else {
            loop->stirred = false;
            cm_loop_sleep(loop, &loop->keeper, CM_FOREVER);
        }
    }
    cm_lock_let_go(&loop->lock);
    return NULL;
}

cairn_status cm_progress_start(cm_loop *loop)
{
    loop->threaded = cm_thread_start(&loop->thread, serve, loop);
    if (!loop->threaded)
        return cm_fail_errno("cannot start the progress thread");
    return CAIRN_OK;
}

void cm_loop_stop(cm_loop *loop)
{
    /* A second join could be of another thread, which has been given the first one's id. */
    if (!loop->threaded || atomic_load(&loop->stopping))
        return;
    cm_loop_lock(loop);
    atomic_store(&loop->stopping, true);
    cm_sleeper_ring(&loop->keeper);
    cm_lock_let_go(&loop->lock);
    pthread_join(loop->thread, NULL);
}
