/* Jobs: their ranks, their groups, and what can befall them. */
#include "test/flexpath/sim/world.h"

#include <stdio.h>
#include <string.h>

typedef void meeting_deed(sim_job *job, size_t size);

static void wake_arrivals(sim_job *job)
{
    for (sim_process *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (rank->offer)
            sim_wake(rank);
    }
}

/* The last rank to arrive does the copying for all. */
static int meet(sim_process *self, const void *offer, void *wish, size_t size, meeting_deed *deed)
{
    sim_job *job = self->job;
    uint64_t meeting = job->meetings;

    self->offer = offer;
    self->wish = wish;
    if (!job->broken && ++job->arrived == job->size) {
        deed(job, size);
        job->arrived = 0;
        job->meetings++;
        wake_arrivals(job);
    }
    while (job->meetings == meeting && !job->broken)
        sim_yield(CM_FOREVER);
    self->offer = NULL;
    self->traffic[SIM_GROUP].messages++;
    self->traffic[SIM_GROUP].bytes += size;
    sim_sleep(sim_random_span(world.weather.latency));
    return job->meetings == meeting ? -1 : 0;
}

static void collect(sim_job *job, size_t size)
{
    for (int rank = 0; rank < job->size; rank++)
        memcpy((char *)job->ranks[0].wish + (size_t)rank * size, job->ranks[rank].offer, size);
    job->ranks[0].traffic[SIM_GROUP].bytes += (size_t)(job->size - 1) * size;
}

static void spread(sim_job *job, size_t size)
{
    for (int rank = 1; rank < job->size; rank++)
        memcpy(job->ranks[rank].wish, job->ranks[0].offer, size);
}

static int gather(void *context, const void *mine, size_t size, void *all)
{
    return meet(context, mine, all, size, collect);
}

static int broadcast(void *context, void *data, size_t size)
{
    return meet(context, data, data, size, spread);
}

static void count_out(sim_job *job)
{
    if (--job->running == 0 && job->waiter)
        sim_wake(job->waiter);
}

static void run_rank(void *arg)
{
    sim_process *self = arg;

    sim_sleep(sim_random_span(world.weather.latency));
    self->job->run(&self->group, self->job->arg);
    if (self->life == SIM_ALIVE)
        count_out(self->job);
}

sim_job *sim_start(const char *name, int size, sim_hosts hosts, sim_main *run, void *arg)
{
    sim_job *job = sim_alloc(sizeof *job + (size_t)size * sizeof job->ranks[0]);

    *job = (sim_job){.run = run, .arg = arg, .size = size, .running = size};
    snprintf(job->name, sizeof job->name, "%s", name);
    for (int rank = 0; rank < size; rank++) {
        sim_process *process = &job->ranks[rank];

        *process = (sim_process){.job = job,
                                 .group = {rank, size, gather, broadcast, process},
                                 .host = hosts.first + rank / hosts.ranks_each};
        sim_admit(process, run_rank, process);
    }
    return job;
}

bool sim_has_ended(const sim_job *job)
{
    return job->running == 0;
}

void sim_finish(sim_job *job)
{
    job->waiter = world.current;
    while (!sim_has_ended(job))
        sim_yield(CM_FOREVER);
    job->waiter = NULL;
}

void sim_stop(sim_job *job, int rank, cm_time span)
{
    sim_process *process = &job->ranks[rank];

    sim_note("%s rank %d stops for %.6f s", job->name, rank, cm_seconds(span));
    process->stopped_until = CM_MAX(process->stopped_until, sim_now() + span);
    sim_reschedule(process);
}

bool sim_kill(sim_job *job, int rank)
{
    sim_process *process = &job->ranks[rank];

    if (process->life != SIM_ALIVE)
        return false;
    sim_note("%s rank %d is killed", job->name, rank);
    process->life = SIM_DEAD;
    sim_release_locks(process);
    sim_cut_off(process);
    sim_reschedule(process);
    job->broken = true;
    wake_arrivals(job);
    count_out(job);
    return true;
}

bool sim_is_ghost(void)
{
    return world.current->life == SIM_GHOST;
}

sim_traffic sim_traffic_of(const sim_job *job, int rank, sim_route route)
{
    return job->ranks[rank].traffic[route];
}
