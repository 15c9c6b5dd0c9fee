#include "board.h"

#include <sched.h>

#define STOPPED (UINT64_C(1) << 63)

enum {
    SPINS_BEFORE_YIELD = 64,
};

/* Steps are agreed on a little ahead, so that most of them touch no shared line. */
bool bench_agree_on_step(bench_board *board, uint64_t step, uint64_t *agreed)
{
    if (step < *agreed)
        return true;
    uint64_t further = step + 1 + step / 64;
    uint64_t seen = atomic_load(&board->agreed_steps);
    while (seen <= step)
        if (atomic_compare_exchange_weak(&board->agreed_steps, &seen, further))
            seen = further;
    *agreed = seen & ~STOPPED;
    return step < *agreed;
}

void bench_stop(bench_board *board)
{
    atomic_fetch_or(&board->agreed_steps, STOPPED);
}

uint64_t bench_await(const bench_counter *counter, uint64_t value)
{
    for (unsigned spins = 0;; spins++) {
        uint64_t seen = atomic_load_explicit(counter, memory_order_acquire);
        if (seen >= value)
            return seen;
        if (spins >= SPINS_BEFORE_YIELD)
            sched_yield();
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}
