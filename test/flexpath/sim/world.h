/* What the parts of the simulator share.
 *
 * Cairn is linked from its usual archive. The linker takes from it only what is still undefined,
 * so system.c, segments.c, network.c and links.c each take the place of some of its files. */
#ifndef TEST_SIM_WORLD_H
#define TEST_SIM_WORLD_H

#include "cm/base/array.h"
#include "cm/base/map.h"
#include "cm/manager.h"
#include "test/flexpath/sim/fiber.h"
#include "test/flexpath/sim/sim.h"

typedef enum sim_life {
    SIM_ALIVE,
    SIM_DEAD,
    SIM_GHOST,
    SIM_ENDED,
} sim_life;

typedef struct sim_process {
    int id;       /* its place in the world's table */
    sim_job *job; /* NULL for the director */
    cairn_group group;
    int host;
    sim_life life;
    fiber *fiber;

    cm_time clock; /* the world's, or ahead of it by what this process has been busy */
    cm_time wake_at, stopped_until;
    cm_time due; /* when it next has anything to do */
    size_t in_agenda;

    cm_loop *loop;
    bool in_loop; /* it is asleep in a wait, which any news ends */
    cm_manager *listener;
    cm_list ends;  /* of its connections */
    cm_list inbox; /* packets, by the time that they arrive */
    CM_ARRAY(int) descriptors;
    sim_traffic traffic[SIM_ROUTES];

    const void *offer; /* its arguments to a gather or a broadcast */
    void *wish;
} sim_process;

struct sim_job {
    char name[40];
    sim_main *run;
    void *arg;
    int size, running;
    sim_process *waiter;
    int arrived; /* at a gather or a broadcast */
    uint64_t meetings;
    bool broken;
    sim_process ranks[];
};

typedef struct sim_world {
    sim_weather weather;
    uint64_t random;
    cm_time now;
    sim_process *current;
    CM_ARRAY(sim_process *) processes;
    CM_ARRAY(sim_process *) agenda; /* a heap, by `due` */
    cm_map listeners;               /* processes, by the id in their contacts */
    size_t segments;
    cm_map originals; /* one more than each descriptor, by the hash of its bytes */
    uint64_t fingerprint;
    bool failed;
} sim_world;

extern sim_world world;

/* run.c */

/* These end the run if memory has run out. The second gives zeroed memory. */
void sim_must(cairn_status status);
void *sim_alloc(size_t size);

/* scheduler.c */

void sim_admit(sim_process *process, void (*run)(void *arg), void *arg);
/* Something that `due` depends on has changed. */
void sim_reschedule(sim_process *process);
/* Lets others run, until `wake_at` or sim_wake. */
void sim_yield(cm_time wake_at);
void sim_wake(sim_process *process);
/* Runs processes until none has anything to do before `limit`. */
void sim_schedule(cm_time limit);

/* system.c */

/* When the process's loop next has work. */
cm_time sim_news_due(const sim_process *process);
/* Does the work of its progress thread. */
void sim_serve(sim_process *process);
void sim_release_locks(const sim_process *process);

/* segments.c */

/* A reference to all of a segment's memory, which outlives the segment. */
cm_buffer *sim_segment_hold(const cm_segment *segment);
/* Keeps a copy of some bytes until the run ends, and gives its descriptor: the same one for the
 * same bytes. Whoever receives them maps it, so that ranks share the pages until they write. */
int sim_original_of(const void *data, size_t size);
void sim_map_original(int original, void *to, size_t size);
void sim_forget_originals(void);

/* network.c */

cm_time sim_next_arrival(const sim_process *process);
/* Handles the current process's packets that have arrived, and returns whether there were any. */
bool sim_receive(void);
/* It stops listening, and both ends of each of its connections learn that it is lost. */
void sim_cut_off(sim_process *process);

#endif
