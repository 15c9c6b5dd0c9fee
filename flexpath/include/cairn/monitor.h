/* Watching and managing a channel's subscribers, from its publisher or from outside.
 * doc/monitoring.md has more. */
#ifndef CAIRN_MONITOR_H
#define CAIRN_MONITOR_H

#include <cairn/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where ranks differ, the later of these counts. */
typedef enum cairn_subscriber_state {
    CAIRN_SUBSCRIBER_JOINING,
    CAIRN_SUBSCRIBER_READING,
    CAIRN_SUBSCRIBER_CONGESTED, /* the publisher has had to wait for it, and it is still behind */
    CAIRN_SUBSCRIBER_STALLED,   /* it makes no progress, and is no longer waited for */
    CAIRN_SUBSCRIBER_AWAY,      /* a named subscription that nobody is reading */
} cairn_subscriber_state;

/* A word such as "reading". */
CAIRN_API const char *cairn_subscriber_state_name(cairn_subscriber_state state);

/* A worker's state, lag and stall time are those of its group. */
typedef struct cairn_subscriber_status {
    uint64_t id; /* they count from 1 in each run */
    cairn_subscriber_state state;
    int ranks;
    char subscription[64];
    char peer[112]; /* such as "process 123 on node7", for its rank 0 */
    char flow[16];  /* its `flow` or `share` setting, or "look" */
    uint64_t every;
    uint64_t finished, missed; /* steps, since it joined */
    uint64_t lag;              /* steps published since the last that it finished */
    uint64_t queued;           /* steps that it has been told of, and has not finished */
    uint64_t bytes;            /* sent or lent to it */
    double stalled_seconds;    /* for which the publisher has waited for it */
    /* Between the two sides' ranks 0, such as "ofi", and why. Other ranks leave both empty. */
    char transport[16], why[400];
} cairn_subscriber_status;

typedef struct cairn_channel_report {
    char run[32];
    int ranks;
    bool partial;  /* some ranks did not answer in time, and are not counted */
    uint64_t step; /* the next that its slowest rank will publish */
    uint64_t memory_bytes, log_bytes;
    size_t subscriber_count;
    cairn_subscriber_status *subscribers; /* in the order of joining */
} cairn_channel_report;

/* This rank's own figures. It sends no message, and any thread may call it. */
CAIRN_API cairn_status cairn_report_publisher(cairn_publisher *publisher,
                                              cairn_channel_report **report);
/* Those of all the ranks of a live publisher, from any process that can read its contact record.
 * It takes two seconds at most. CAIRN_NOT_FOUND if there is no such publisher. */
CAIRN_API cairn_status cairn_report_channel(const char *name, cairn_channel_report **report);
/* NULL is ignored. */
CAIRN_API void cairn_channel_report_free(cairn_channel_report *report);

typedef enum cairn_subscriber_change {
    CAIRN_JOINED,
    CAIRN_LEFT,      /* it closed, died or was evicted */
    CAIRN_CONGESTED, /* the publisher has begun to wait for it */
    CAIRN_STALLED,   /* and has given that up, after the `patience` setting */
    CAIRN_RELIEVED,  /* its lag has halved since either */
} cairn_subscriber_change;

/* It is called for one change at a time, in order, on Cairn's thread or within one of the
 * publisher's calls. It may report and evict, and must make no other call on the publisher. */
typedef void cairn_subscriber_watcher(cairn_subscriber_change change,
                                      const cairn_subscriber_status *subscriber, void *arg);

/* Sets this rank's one watcher, which first hears of those that have joined already. NULL takes it
 * away. When this or closing returns, the watcher before is no longer running. */
CAIRN_API cairn_status cairn_watch_subscribers(cairn_publisher *publisher,
                                               cairn_subscriber_watcher *watcher, void *arg);

/* Sends a subscriber away; its calls give CAIRN_EVICTED, with `reason` unless that is NULL. A named
 * subscription that is left with nobody loses its place. Any one rank or thread may call this, and
 * it does not wait. CAIRN_NOT_FOUND if there is no such subscriber. */
CAIRN_API cairn_status cairn_evict(cairn_publisher *publisher, uint64_t id, const char *reason);
/* The same from outside. CAIRN_DENIED if the publisher has `control=off`. */
CAIRN_API cairn_status cairn_channel_evict(const char *name, uint64_t id, const char *reason);

#ifdef __cplusplus
}
#endif
#endif
