/* Who runs next: always the process that is due first, with the clock moved on to then. */
#include "test/flexpath/sim/world.h"

#include <errno.h>
#include <string.h>

static void place(sim_process *process, size_t at)
{
    world.agenda.at[at] = process;
    process->in_agenda = at;
}

static void settle(sim_process *process)
{
    sim_process **heap = world.agenda.at;
    size_t at = process->in_agenda;

    for (; at > 0 && heap[(at - 1) / 2]->due > process->due; at = (at - 1) / 2)
        place(heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < world.agenda.count; at = child) {
        child += child + 1 < world.agenda.count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due >= process->due)
            break;
        place(heap[child], at);
    }
    place(process, at);
}

void sim_reschedule(sim_process *process)
{
    bool can_run = process->life == SIM_ALIVE || process->life == SIM_GHOST;
    cm_time news = can_run ? sim_news_due(process) : CM_FOREVER;
    cm_time earliest = CM_MAX(process->clock, process->stopped_until);

    process->due = can_run ? CM_MAX(CM_MIN(process->wake_at, news), earliest) : CM_FOREVER;
    settle(process);
}

void sim_admit(sim_process *process, void (*run)(void *arg), void *arg)
{
    process->id = (int)world.processes.count;
    process->in_agenda = world.agenda.count;
    process->fiber = fiber_create(run, arg);
    cm_list_init(&process->ends);
    cm_list_init(&process->inbox);
    sim_must(process->fiber ? CM_PUSH(&world.processes, process) : CAIRN_NO_MEMORY);
    sim_must(CM_PUSH(&world.agenda, process));
    sim_wake(process);
}

/* All processes share the thread's last error and errno, so each takes its own along. */
void sim_yield(cm_time wake_at)
{
    char last_error[CM_ERROR_MAX];
    int error = errno;

    memcpy(last_error, cairn_last_error(), strlen(cairn_last_error()) + 1);
    world.current->wake_at = wake_at;
    fiber_yield();
    cm_set_error("%s", last_error);
    errno = error;
}

void sim_wake(sim_process *process)
{
    process->wake_at = sim_now();
    sim_reschedule(process);
}

cm_time sim_now(void)
{
    return world.current ? world.current->clock : world.now;
}

void sim_sleep(cm_time span)
{
    sim_yield(cm_after(sim_now(), span));
}

static void give_turn(sim_process *process)
{
    world.now = CM_MAX(world.now, process->due);
    world.current = process;
    process->clock = world.now;
    if (!process->in_loop && process->wake_at > world.now) {
        sim_serve(process);
    } else if (!fiber_resume(process->fiber)) {
        process->life = SIM_ENDED;
        fiber_destroy(process->fiber);
    }
    world.current = NULL;
    sim_reschedule(process);
}

void sim_schedule(cm_time limit)
{
    while (!world.failed && world.agenda.at[0]->due < limit)
        give_turn(world.agenda.at[0]);
}
