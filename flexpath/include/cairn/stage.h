/* Staging: processes on nodes of their own drain a simulation's channels, when schedulers allow, to
 * storage or to further channels. doc/staging.md describes it. */
#ifndef CAIRN_STAGE_H
#define CAIRN_STAGE_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In the simulation */

typedef enum cairn_phase {
    CAIRN_COMPUTING,     /* from now on, this process does not use the network */
    CAIRN_COMMUNICATING, /* from now on, it does */
    CAIRN_ITERATED,      /* its main loop has come round */
} cairn_phase;

/* Tells stagers of this process's phases, for all its channels. `site` tells its computing phases
 * apart; NULL stands for the place of this call. It never waits, and any thread may call it. */
CAIRN_API void cairn_hint(cairn_phase phase, const void *site);

/* Schedulers. Times are in seconds. */

/* The next read from one publisher rank. */
typedef struct cairn_read {
    size_t channel; /* its index in the staging */
    uint64_t step;
    const char *name;
    int rank;
    size_t size;      /* the bytes that are left of the block */
    bool is_in_order; /* everything that comes before it in its step has been asked for */
    int priority;     /* its channel's */
    double calm;     /* for how long the rank will go on computing; INFINITY if it gives no hints */
    double restless; /* how long it is since it last said that it would */
} cairn_read;

/* Of this stager rank, over all its channels. */
typedef struct cairn_traffic {
    double now;
    size_t reads, bytes; /* that are on their way */
    double rate;         /* in bytes a second, while there are any; 0 until it is known */
} cairn_traffic;

/* Every function may be NULL. They are called one at a time, and often; they must not wait, or call
 * Cairn. A read for which a publisher is waiting is made without asking them. */
typedef struct cairn_scheduler {
    const char *name; /* for messages */
    /* How many bytes may be read now. After 0, it is asked again when a read ends or a hint comes,
     * and at the time `*retry`, if it lowers that. */
    size_t (*allow)(void *arg, const cairn_read *read, const cairn_traffic *traffic, double *retry);
    /* Of the reads that all allow, the one with the greatest sum of these goes first. */
    double (*priority)(void *arg, const cairn_read *read);
    /* A read that it allowed has started, with the size that it has here. */
    void (*started)(void *arg, const cairn_read *read, const cairn_traffic *traffic);
    void *arg;
} cairn_scheduler;

/* The stager */

typedef enum cairn_output {
    CAIRN_KEPT_CHANNEL, /* its log has every step */
    CAIRN_LIVE_CHANNEL, /* its log has only the steps that its subscribers are slow to read */
    CAIRN_SNAPSHOTS,    /* a folder with a plain file and an index for each step */
} cairn_output;

typedef struct cairn_staged_channel {
    const char *from, *to;
    cairn_output output;
    int priority; /* a greater one is read first */

    /* What this rank has done, filled in by cairn_stage. */
    uint64_t first_step, steps, bytes;
    uint64_t reads, urgent_reads; /* all of them; and those for which a publisher was waiting */
    uint64_t seeks;               /* in snapshots */
} cairn_staged_channel;

/* With no scheduler, it drains continuously. */
typedef struct cairn_staging {
    cairn_staged_channel *channels;
    size_t channel_count;
    int rank, size; /* among the stager's processes, which find each other; a size of 0 is 1 */

    bool phase_aware;
    bool in_order;
    const char *order_by; /* an array that orders the publisher's ranks, or NULL */
    size_t most_reads;    /* at once; 0 for no limit */
    double most_rate;     /* in bytes a second; 0 for no limit */
    const cairn_scheduler *schedulers;
    size_t scheduler_count;
} cairn_staging;

/* Stages the channels until they have all ended or failed, and returns the first failure. Each has
 * a thread. The setting `budget` is for them all; `subscription` is "stage" unless it is set. */
CAIRN_API cairn_status cairn_stage(const cairn_staging *staging, const char *settings);

#ifdef __cplusplus
}
#endif
#endif
