/* Fibers: stacks that take turns on one thread, in a way that sanitizers can follow. */
#ifndef TEST_SIM_FIBER_H
#define TEST_SIM_FIBER_H

#include <stdbool.h>

typedef struct fiber fiber;

/* It starts when it is first resumed. NULL if there is no memory. */
fiber *fiber_create(void (*run)(void *arg), void *arg);
void fiber_destroy(fiber *done);

/* Called outside all fibers. Runs one until it yields, and returns false if it has ended. */
bool fiber_resume(fiber *next);
void fiber_yield(void);
bool fiber_is_running(void);

#endif
