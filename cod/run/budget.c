/* The time, stack and memory that one call may use. */
#include "cod/run/machine.h"
#include "cod/stack.h"

#include <inttypes.h>

enum {
    STACK_MARGIN = 48 << 10 /* for the machine and the host's functions, below the deepest frame */
};

/* The thread's own time, so that a job that is suspended or crowded loses no event by it. */
/* Most calls end before the first look at the clock, so that is when timing starts. */
void cod_check_time(cod_machine *m)
{
    cm_time now = cm_processor_time();

    if (m->cancelled && atomic_load(m->cancelled))
        cod_fault(m, "the call was stopped, since nobody waits for it");
    m->work = COD_FUEL;
    if (!m->timed)
        m->started = now;
    m->timed = true;
    if (CM_MAX(now - m->started, m->waited) > m->settings.snippet_time)
        cod_fault(m, "the call has run for more than snippet_time, %g s; is this loop endless?",
                  cm_seconds(m->settings.snippet_time));
}

/* One long wait is no endless loop, and may be a suspension. */
void cod_count_waiting(cod_machine *m, cm_time taken)
{
    m->waited += CM_MIN(taken, m->settings.snippet_time / 4);
    cod_check_time(m);
}

void cod_run_tick(cod_machine *m, const cod_site *site)
{
    (void)site;
    m->context.fuel = COD_FUEL;
    m->ticks++;
    m->on_tick(m);
    cod_check_time(m);
}

void cod_limit_stack(cod_machine *m)
{
    char *here = __builtin_frame_address(0);
    size_t left = cod_stack_left();
    size_t margin = STACK_MARGIN + m->program->frames;

    if (left < margin)
        cod_fault(m, "the snippet needs %zu KiB of stack, and this thread has %zu KiB left",
                  margin >> 10, left >> 10);
    m->context.floor = here - CM_MIN(left - margin, m->settings.snippet_stack);
}

void cod_need_room(cod_machine *m, size_t count, size_t size)
{
    uint64_t budget = m->settings.snippet_memory, used = m->arena.used + m->other_memory;
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || used > budget || bytes > budget - used)
        cod_fault(m, "%.0f more bytes would take the call past snippet_memory, %" PRIu64 " bytes",
                  (double)count * (double)size, budget);
}

void cod_count_memory(cod_machine *m, size_t bytes)
{
    cod_need_room(m, 1, bytes);
    m->other_memory += bytes;
}

void *cod_take(cod_machine *m, size_t count, size_t size)
{
    cod_need_room(m, count, size);

    void *memory = cm_arena_take(&m->arena, count * size);

    if (!memory)
        cod_fault(m, "there is no memory for %zu more bytes", count * size);
    cod_spend_bytes(m, count * size);
    return memory;
}
