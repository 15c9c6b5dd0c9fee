/* A job is a parallel program: forked ranks with a group over shared memory. Jobs belong to a
 * scene, and no rank outlives its test, even if the test's process is killed. */
#ifndef TEST_SUPPORT_RANKS_H
#define TEST_SUPPORT_RANKS_H

#include "test/support/scene.h"

#include <cairn/channel.h>

#include <sys/types.h>

enum {
    MAX_RANKS = 64
};

typedef struct job job;

/* A rank passes by returning. A failed assertion, a crash or a sanitizer's report fails the test.
 * `arg` points into the rank's copy of the test's memory; scene_share() brings results back. */
typedef void rank_main(const cairn_group *group, const void *arg);

job *job_start(int size, rank_main *run, const void *arg);
/* Waits until every rank that was not killed has passed. */
void job_finish(job *ranks);
/* Starts and finishes. */
void job_run(int size, rank_main *run, const void *arg);

pid_t job_pid(const job *ranks, int rank);

/* These take a rank or EVERY_RANK, and return once the signal has had its effect. */
enum {
    EVERY_RANK = -1
};
void job_kill(job *ranks, int rank);
void job_stop(job *ranks, int rank);
void job_continue(job *ranks, int rank);

/* In a rank: waits until all ranks of its job have called this. */
void job_barrier(const cairn_group *group);

/* For scene.c. The first fails the test if a rank has failed. The second kills the ranks that are
 * left, and returns whether there were none. */
void jobs_check_all(void);
bool jobs_end_all(void);

#endif
