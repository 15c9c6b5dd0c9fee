/* The lock that every call takes, and a condition to wait for under it.
 *
 * A fenced instruction waits for the cache lines that were just written for a peer, and the two in
 * a mutex are a third of the cost of a small event. So letting go is a plain store; a wake-up can
 * then in principle be missed, and a contender never sleeps for long. And once the thread that made
 * the lock has taken it many times running, it is favoured: it takes it with plain stores too,
 * until another thread comes, and has the kernel run the fence for it. */
#ifndef CM_LOCK_H
#define CM_LOCK_H

#include "cm/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct cm_lock {
    atomic_uint held;
    atomic_uint contenders;
    atomic_uint sleeping; /* some of them may be, in the kernel */

    const void *maker;
    atomic_bool may_favour, favoured;
    atomic_bool maker_inside;
    /* These belong to whoever holds it. */
    bool by_favour;
    unsigned streak;
} cm_lock;

typedef struct cm_condition {
    atomic_uint changes;
    unsigned waiters;
} cm_condition;

void cm_lock_init(cm_lock *lock);
/* Allows the maker to be favoured, where the kernel can. The first call may take milliseconds. */
void cm_lock_allow_favour(cm_lock *lock);

void cm_lock_take_fairly(cm_lock *lock);
void cm_lock_wake(cm_lock *lock);

static inline void cm_lock_take(cm_lock *lock)
{
    if (lock->maker == __builtin_thread_pointer() &&
        atomic_load_explicit(&lock->favoured, memory_order_relaxed)) {
        atomic_store_explicit(&lock->maker_inside, true, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        if (atomic_load_explicit(&lock->favoured, memory_order_acquire)) {
            lock->by_favour = true;
            return;
        }
        atomic_store_explicit(&lock->maker_inside, false, memory_order_release);
    }
    cm_lock_take_fairly(lock);
}

static inline bool cm_lock_is_wanted(cm_lock *lock)
{
    return atomic_load_explicit(&lock->contenders, memory_order_relaxed) > 0;
}

/* The lock is not touched after the store, since whoever takes it next may free it. */
static inline void cm_lock_let_go(cm_lock *lock)
{
    if (lock->by_favour) {
        lock->by_favour = false;
        atomic_store_explicit(&lock->maker_inside, false, memory_order_release);
    } else if (atomic_load_explicit(&lock->sleeping, memory_order_relaxed)) {
        cm_lock_wake(lock);
    } else {
        atomic_store_explicit(&lock->held, 0, memory_order_release);
    }
}

/* Both are called with the lock held. */
void cm_condition_wait(cm_condition *condition, cm_lock *lock, cm_time until);
void cm_condition_broadcast(cm_condition *condition);

#endif
