/* The event loop. One lock guards a loop and everything built on it, so callbacks need no other.
 *
 * Whoever is here does the work: a caller that waits or attends, or else the progress thread,
 * which keeps out of the way while callers come often. */
#ifndef CM_LOOP_H
#define CM_LOOP_H

#include "cm/base/clock.h"
#include "cm/base/counters.h"
#include "cm/base/fd.h"
#include "cm/base/list.h"
#include "cm/base/lock.h"
#include "cm/base/settings.h"
#include "cm/base/status.h"

#include <pthread.h>
#include <stdatomic.h>

/* A descriptor to watch. The callback may end any watch; it must not let go of the lock. */
typedef struct cm_watch {
    void (*ready)(struct cm_watch *watch, uint32_t events);
    int fd;
    uint32_t events; /* EPOLLIN, EPOLLOUT; 0 while it is not watched */
} cm_watch;

/* Work that is put off. Asking again before it has run changes nothing. */
typedef struct cm_task {
    void (*run)(struct cm_task *task);
    cm_list link;
} cm_task;

typedef struct cm_timer {
    void (*fire)(struct cm_timer *timer);
    cm_time due;
    cm_list link;
} cm_timer;

/* Memory that a peer writes to, which is polled where a descriptor would be watched. */
typedef struct cm_poller {
    /* Returns whether it did anything. It may remove itself, and no other poller. */
    bool (*poll)(struct cm_poller *poller);
    /* Tells the peer whether it must wake us. Returns whether there is work already. */
    bool (*doze)(struct cm_poller *poller, bool asleep);
    cm_list link;
} cm_poller;

/* A thread that sleeps in the kernel, and the eventfd that wakes it alone. */
typedef struct cm_sleeper {
    int bell;
    bool watching; /* it is asleep, and the loop's descriptors wake it */
    bool rung;

} cm_sleeper;

typedef struct cm_loop {
    cm_lock lock;
    atomic_uint visits; /* counts the times that callers have done the loop's work */
    unsigned generation;

    cm_list flushes, tasks, lingering, pollers, timers;
    cm_time now; /* as of the last poll */
    cm_time spin;
    cm_time crowded_until; /* other threads want this core, so there is no spinning before then */
    cm_time sockets_polled;
    unsigned busy_sockets; /* how many watches carry data, and so are polled on every turn */
    uint64_t sent_at_news; /* the count of messages sent, when some last came */
    bool gorged;           /* the last turn took in so much that more is likely to be there */
    bool streaming;        /* they came twice running with none sent between */
    bool stirred;          /* peers may no longer know that the progress thread is asleep */

    int epoll;
    struct epoll_event *batch; /* the events being handed out */
    int batch_count;
    cm_watch alarm; /* a timerfd */
    cm_time alarm_due;
    cm_timer linger_timer, second_look;

    unsigned waiters; /* they sleep as the one leader, or else as followers */
    cm_sleeper leader;
    cm_condition followers;

    bool has_onlookers; /* on any other loop, threads that stand by wait as all do */
    bool threaded, parked;
    atomic_bool stopping;
    cm_sleeper keeper; /* the progress thread, or the program that polls in its place */
    cm_watch keeper_watch;
    pthread_t thread;

    cm_counters counters;
} cm_loop;

/* Something to wait for. Both functions are called with the lock held. */
typedef struct cm_wait {
    bool (*done)(void *arg);
    /* Completes the sentence "waiting for ...". */
    void (*describe)(void *arg, char *out, size_t size);
    void *arg;
    cm_time timeout;
    cm_time patience;   /* how long it stays silent */
    bool unhurried;     /* throughput matters more to it than a microsecond of latency */
    bool interruptible; /* the thread's interrupt check may end it */
    /* These are 0, unless it goes on from an earlier wait. */
    cm_time start;
    cm_time quiet_since; /* when its patience began to run */
    cm_time said;        /* when it last spoke, counted from then */
    cm_time checked;     /* when it last ran the interrupt check, counted from its start */
    bool interrupted;
} cm_wait;

/* These three are called without the lock. After a stop, only callers do the loop's work. */
cairn_status cm_loop_init(cm_loop *loop, const cm_node_settings *settings);
void cm_loop_stop(cm_loop *loop);
void cm_loop_destroy(cm_loop *loop);

static inline void cm_loop_lock(cm_loop *loop)
{
    cm_lock_take(&loop->lock);
}

/* Fails in a forked child, which must touch nothing of its parent's. */
static inline cairn_status cm_loop_check_owner(const cm_loop *loop)
{
    if (loop->generation != cm_fork_generation)
        return cm_fail(CAIRN_INVALID, "this handle belongs to the parent of this forked process");
    return CAIRN_OK;
}

/* Takes the lock for a user's call. */
static inline cairn_status cm_loop_enter(cm_loop *loop)
{
    CM_TRY(cm_loop_check_owner(loop));
    cm_loop_lock(loop);
    return CAIRN_OK;
}

/* Runs flushes, wakes whoever must know of changes, and lets go of the lock. */
void cm_loop_unlock(cm_loop *loop);

/* Ends a user's call: unlocks, and keeps the sentence for `status` from what that may overwrite. */
cairn_status cm_loop_return_failure(cm_loop *loop, cairn_status status);

static inline cairn_status cm_loop_return(cm_loop *loop, cairn_status status)
{
    if (status != CAIRN_OK)
        return cm_loop_return_failure(loop, status);
    cm_loop_unlock(loop);
    return CAIRN_OK;
}

/* The rest are called with the lock held. These five run tasks, and so may let go of it. */

/* Returns whether there were any. */
bool cm_loop_run_tasks(cm_loop *loop);
/* Does the work that is ready, unless that was done a moment ago. */
void cm_loop_attend(cm_loop *loop);
/* The same for a program that polls the loop's descriptor, which it leaves ready to be polled. */
void cm_loop_attend_manually(cm_loop *loop);
/* Passes a moment between turns, `idle` after the last one that had work. */
void cm_loop_relax(cm_loop *loop, cm_time idle);
/* Does the loop's work until the wait is done, or CAIRN_TIMED_OUT. */
cairn_status cm_loop_wait(cm_loop *loop, cm_wait *wait);

/* For a wait that sleeps by other means: it must call the second no later than the first says.
 * That may let go of the lock. */
cm_time cm_wait_next_check(const cm_wait *wait);
void cm_wait_check(cm_loop *loop, cm_wait *wait);

/* From now on this thread's waits leave the loop's work to others, so that it runs none of users'
 * actions and takes nothing from the thread that does. They fail once `*given_up` is true, which
 * the lock guards. NULL undoes it. Returns what was given before. */
const bool *cm_loop_stand_by(const bool *given_up);
bool cm_loop_stands_by(void);

/* The same as cm_loop_wait, unhurried and in silence, for a wait that need not succeed. Returns
 * whether it did. */
bool cm_loop_pause(cm_loop *loop, bool (*done)(void *arg), void *arg, cm_time span);

/* For a thread that does none of the loop's work: lets go of the lock as cm_loop_unlock does, and
 * sleeps until the condition is broadcast or the time has come. */
void cm_loop_await(cm_loop *loop, cm_condition *condition, cm_time until);

/* For a poller that has just told its peer that we sleep. The peer does not fence between leaving
 * work and looking at that, so each could miss the other; this makes sure of one more poll. */
void cm_loop_look_again(cm_loop *loop);

/* Starts, changes or (with no events) ends a watch. */
cairn_status cm_loop_watch(cm_loop *loop, cm_watch *watch, uint32_t events);
void cm_loop_add_poller(cm_loop *loop, cm_poller *poller);

/* A task runs outside every callback, and may let go of the lock. */
static inline void cm_loop_defer(cm_loop *loop, cm_task *task)
{
    if (!cm_listed(&task->link))
        cm_list_append(&loop->tasks, &task->link);
}

/* A flush runs before the lock is next let go, and keeps the lock. */
static inline void cm_loop_flush_soon(cm_loop *loop, cm_task *flush)
{
    if (!cm_listed(&flush->link))
        cm_list_append(&loop->flushes, &flush->link);
}

/* A flush that waits a moment for more to join it, unless a waiter has nothing else to do. */
void cm_loop_linger(cm_loop *loop, cm_task *flush);

static inline void cm_task_cancel(cm_task *task)
{
    cm_list_remove(&task->link);
}

/* Starts or moves a timer. Its callback keeps the lock. */
void cm_timer_start(cm_loop *loop, cm_timer *timer, cm_time due);

static inline void cm_timer_stop(cm_timer *timer)
{
    cm_list_remove(&timer->link);
}

#endif
