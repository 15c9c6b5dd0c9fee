/* The lock that every call takes, and a condition to wait for under it. Zeroed, each is ready.
 *
 * Letting go is a plain store. A mutex uses a fenced instruction there, which waits for the cache
 * lines that were just written for a peer, and doubles the cost of a small event. Without the
 * fence a wake-up can in principle be missed, so a contender never sleeps for long. */
#ifndef CM_LOCK_H
#define CM_LOCK_H

#include "cm/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct cm_lock {
    atomic_uint held;
    atomic_uint contenders;
    atomic_uint sleeping; /* some of them may be, in the kernel */
} cm_lock;

typedef struct cm_condition {
    atomic_uint changes;
    unsigned waiters;
} cm_condition;

void cm_lock_contend(cm_lock *lock);
void cm_lock_wake(cm_lock *lock);

static inline void cm_lock_take(cm_lock *lock)
{
    if (atomic_exchange_explicit(&lock->held, 1, memory_order_acquire))
        cm_lock_contend(lock);
}

static inline bool cm_lock_is_wanted(cm_lock *lock)
{
    return atomic_load_explicit(&lock->contenders, memory_order_relaxed) > 0;
}

/* The lock is not touched after the store, since whoever takes it next may free it. */
static inline void cm_lock_let_go(cm_lock *lock)
{
    if (atomic_load_explicit(&lock->sleeping, memory_order_relaxed))
        cm_lock_wake(lock);
    else
        atomic_store_explicit(&lock->held, 0, memory_order_release);
}

/* Both are called with the lock held. */
void cm_condition_wait(cm_condition *condition, cm_lock *lock, cm_time until);
void cm_condition_broadcast(cm_condition *condition);

#endif
