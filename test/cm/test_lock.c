/* The loop's lock excludes, whether or not its maker is favoured. */
#include "cm/base/lock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>

enum {
    VISITORS = 2,
    VISITS = 100,
};

typedef struct guarded {
    cm_lock lock;
    volatile uint64_t first, second; /* equal whenever the lock is free */
    atomic_uint left;
} guarded;

static void add_one(guarded *shared)
{
    cm_lock_take(&shared->lock);
    shared->first = shared->second + 1;
    shared->second = shared->first;
    cm_lock_let_go(&shared->lock);
}

/* Each visit is to a favoured maker, where the kernel allows one. */
static void *visit(void *arg)
{
    guarded *shared = arg;

    for (int i = 0; i < VISITS; i++) {
        while (shared->lock.may_favour && !shared->lock.favoured)
            sched_yield();
        add_one(shared);
    }
    shared->left--;
    return NULL;
}

static void no_update_is_lost_when_a_favour_ends(void **state)
{
    guarded shared = {.left = VISITORS};
    pthread_t visitors[VISITORS];
    uint64_t own = 0;

    (void)state;
    cm_lock_init(&shared.lock);
    cm_lock_allow_favour(&shared.lock);
    for (int i = 0; i < VISITORS; i++)
        assert_int_equal(pthread_create(&visitors[i], NULL, visit, &shared), 0);
    for (; shared.left > 0; own++)
        add_one(&shared);
    for (int i = 0; i < VISITORS; i++)
        pthread_join(visitors[i], NULL);
    assert_int_equal(shared.second, own + VISITORS * VISITS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_update_is_lost_when_a_favour_ends)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
