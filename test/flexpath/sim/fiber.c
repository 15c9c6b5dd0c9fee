#include "test/flexpath/sim/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

enum {
    STACK_SIZE = 256 << 10,
    GUARD_SIZE = 64 << 10,
};

struct fiber {
    ucontext_t context;
    void (*run)(void *arg);
    void *arg;
    char *mapping;
    bool ended;

    /* For sanitizers. */
    const void *stack;
    size_t stack_size;
    void *shadow;
};

static fiber outside;
static fiber *running;

/* It is inline, since TSan must see each call return on the fiber that made it. */
__attribute__((always_inline)) static inline void depart(fiber *from, const fiber *to)
{
#if defined __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(from->ended ? NULL : &from->shadow, to->stack, to->stack_size);
#elif defined __SANITIZE_THREAD__
    from->shadow = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->shadow, 0);
#else
    (void)from, (void)to;
#endif
}

static void arrive(const fiber *at)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(at->shadow, running ? &outside.stack : NULL,
                                    running ? &outside.stack_size : NULL);
#else
    (void)at;
#endif
}

/* It is not swapcontext, since ASan would then forget the bounds of the stack's variables. */
static void pass(fiber *from, fiber *to)
{
    volatile bool is_back = false;

    getcontext(&from->context);
    if (!is_back) {
        is_back = true;
        running = to == &outside ? NULL : to;
        depart(from, to);
        setcontext(&to->context);
    }
    arrive(from);
}

static void start(void)
{
    fiber *self = running;

    arrive(self);
    self->run(self->arg);
    self->ended = true;
    pass(self, &outside);
}

static void prepare(fiber *fresh)
{
    getcontext(&fresh->context);
    fresh->context.uc_stack = (stack_t){.ss_sp = (void *)fresh->stack, .ss_size = STACK_SIZE};
    makecontext(&fresh->context, start, 0);
#ifdef __SANITIZE_THREAD__
    fresh->shadow = __tsan_create_fiber(0);
#endif
}

fiber *fiber_create(void (*run)(void *arg), void *arg)
{
    fiber *made = malloc(sizeof *made);
    char *mapping = made ? mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)
                         : MAP_FAILED;

    if (mapping == MAP_FAILED) {
        free(made);
        return NULL;
    }
    mprotect(mapping, GUARD_SIZE, PROT_NONE);
    *made = (fiber){.run = run,
                    .arg = arg,
                    .mapping = mapping,
                    .stack = mapping + GUARD_SIZE,
                    .stack_size = STACK_SIZE};
    prepare(made);
    return made;
}

void fiber_destroy(fiber *done)
{
#if defined __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(done->stack, done->stack_size);
#elif defined __SANITIZE_THREAD__
    __tsan_destroy_fiber(done->shadow);
#endif
    munmap(done->mapping, GUARD_SIZE + STACK_SIZE);
    free(done);
}

bool fiber_resume(fiber *next)
{
    pass(&outside, next);
    return !next->ended;
}

void fiber_yield(void)
{
    pass(running, &outside);
}

bool fiber_is_running(void)
{
    return running != NULL;
}
