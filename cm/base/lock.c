#include "cm/base/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SPIN (2 * CM_MICROSECOND)
#define NAP (20 * CM_MICROSECOND)
#define LONGEST_SLEEP CM_MILLISECOND

enum {
    FAVOUR_STREAK = 4096 /* saves more than ending the favour will cost */
};

static void sleep_while(atomic_uint *word, unsigned value, cm_time until)
{
    struct timespec when = cm_timespec(until);

    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, &when, NULL, FUTEX_BITSET_MATCH_ANY);
}

static void wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void cm_lock_init(cm_lock *lock)
{
    *lock = (cm_lock){.maker = __builtin_thread_pointer()};
}

void cm_lock_allow_favour(cm_lock *lock)
{
    if (!atomic_load(&lock->may_favour) &&
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0)
        atomic_store(&lock->may_favour, true);
}

static void contend(cm_lock *lock)
{
    cm_time start = cm_now();

    atomic_fetch_add(&lock->contenders, 1);
    while (atomic_load_explicit(&lock->held, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->held, 1, memory_order_acquire)) {
        cm_time now = cm_now();

        if (now - start < SPIN)
            continue;
        atomic_store(&lock->sleeping, 1);
        /* By the next look, a holder that missed the flag has had time to be seen letting go. */
        while (cm_now() - now < SPIN / 4)
            continue;
        sleep_while(&lock->held, 1, now + LONGEST_SLEEP);
        start = cm_now();
    }
    atomic_fetch_sub(&lock->contenders, 1);
}

/* After the barrier, the maker has either been seen to go in, or will see that it may not. */
static void end_favour(cm_lock *lock)
{
    struct timespec nap = cm_timespec(NAP);
    cm_time start = cm_now();

    atomic_fetch_add(&lock->contenders, 1);
    atomic_store(&lock->favoured, false);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (atomic_load(&lock->maker_inside)) {
        if (cm_now() - start > SPIN)
            nanosleep(&nap, NULL);
    }
    atomic_fetch_sub(&lock->contenders, 1);
}

void cm_lock_take_fairly(cm_lock *lock)
{
    if (atomic_exchange_explicit(&lock->held, 1, memory_order_acquire))
        contend(lock);
    if (lock->maker != __builtin_thread_pointer()) {
        if (atomic_load_explicit(&lock->favoured, memory_order_relaxed))
            end_favour(lock);
        lock->streak = 0;
    } else if (++lock->streak >= FAVOUR_STREAK &&
               atomic_load_explicit(&lock->may_favour, memory_order_relaxed)) {
        atomic_store(&lock->favoured, true);
    }
}

void cm_lock_wake(cm_lock *lock)
{
    atomic_store(&lock->sleeping, 0);
    atomic_store(&lock->held, 0);
    wake_all(&lock->held);
}

void cm_condition_wait(cm_condition *condition, cm_lock *lock, cm_time until)
{
    unsigned seen = atomic_load(&condition->changes);

    condition->waiters++;
    cm_lock_let_go(lock);
    sleep_while(&condition->changes, seen, until);
    cm_lock_take(lock);
}

void cm_condition_broadcast(cm_condition *condition)
{
    if (!condition->waiters)
        return;
    condition->waiters = 0;
    atomic_fetch_add(&condition->changes, 1);
    wake_all(&condition->changes);
}
