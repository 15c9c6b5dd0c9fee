/* A simulated cluster in one thread. Each rank is a process with a stack of its own, which calls
 * Cairn as a program would; only the clock, the network and the scheduler are not real. Files are.
 * A run depends on nothing but its seed. */
#ifndef TEST_SIM_H
#define TEST_SIM_H

#include "cm/base/clock.h"
#include "cm/base/status.h"

#include <cairn/channel.h>

typedef struct sim_weather {
    uint64_t seed;
    cm_time latency;      /* the slowest link's; now and then a packet takes a hundred times that */
    size_t link_capacity; /* bytes on their way, after which a sender must wait */
    bool preempt;         /* a rank may lose its core whenever it lets go of a lock */
    bool trace;           /* notes, and what Cairn says, go to stderr */
} sim_weather;

typedef struct sim_outcome {
    const char *failure;  /* NULL if there was none */
    uint64_t fingerprint; /* of every packet's ends, size and time */
} sim_outcome;

/* Runs `direct` in an empty working directory. It starts jobs, and sees them all end or die. The
 * run fails if it hangs, or leaves a connection, a descriptor or shared memory behind. */
sim_outcome sim_run(const sim_weather *weather, void (*direct)(void *arg), void *arg);

/* The rest are for the director and the ranks. */

/* Ends the run. */
_Noreturn void sim_fail(const char *format, ...) CM_PRINTF(1, 2);
void sim_note(const char *format, ...) CM_PRINTF(1, 2);

/* Less than `bound`, which is not 0. */
uint64_t sim_random(uint64_t bound);
/* Up to `most`, and as likely to be of one magnitude as of another. */
cm_time sim_random_span(cm_time most);

static inline bool sim_one_in(uint64_t times)
{
    return sim_random(times) == 0;
}

/* The clock that Cairn reads. */
cm_time sim_now(void);
/* Meanwhile the rank's progress thread serves its peers. */
void sim_sleep(cm_time span);

/* Ranks on one host map each other's memory, as over shm. Others push, or lend and get, as over
 * TCP. Rank r is on the host `first + r / ranks_each`. */
typedef struct sim_hosts {
    int first, ranks_each;
} sim_hosts;

typedef struct sim_job sim_job;
typedef void sim_main(const cairn_group *group, void *arg);

sim_job *sim_start(const char *name, int size, sim_hosts hosts, sim_main *run, void *arg);
/* Whether every rank has returned or died. */
bool sim_has_ended(const sim_job *job);
void sim_finish(sim_job *job);

/* As SIGSTOP, with SIGCONT after `span`. */
void sim_stop(sim_job *job, int rank, cm_time span);
/* As SIGKILL, after which its group fails. Returns false if the rank had ended already. */
bool sim_kill(sim_job *job, int rank);
/* When the director has returned, the dead go on alone, so that they free what they hold. */
bool sim_is_ghost(void);

/* What a rank has sent and received, together. Credit and other bookkeeping count too. */
typedef struct sim_traffic {
    uint64_t messages, bytes, connections;
} sim_traffic;

typedef enum sim_route {
    SIM_WITHIN, /* its own job */
    SIM_ACROSS, /* to other jobs */
    SIM_GROUP,  /* gathers and broadcasts */
    SIM_ROUTES,
} sim_route;

sim_traffic sim_traffic_of(const sim_job *job, int rank, sim_route route);

#endif
