/* What a publisher rank tells of its subscribers. Call these with the node's lock held. Zeroed, a
 * monitor is idle. */
#ifndef FLEXPATH_MONITOR_H
#define FLEXPATH_MONITOR_H

#include "flexpath/census.h"
#include "stones/store/store.h"

struct fp_feed;

/* The census that a rank is gathering from its children. */
typedef struct fp_count {
    bool running;
    unsigned answered; /* a bit for each child */
    fp_census total;
    fp_statuses rows;
    cm_timer limit;  /* these two are the root's */
    cm_queue askers; /* bridges, which it holds */
} fp_count;

typedef struct fp_monitor {
    cairn_subscriber_watcher *watcher;
    void *arg;
    cm_queue changes; /* that the watcher has yet to hear of */
    cm_task tell;
    bool telling;
    pthread_t teller;
    fp_count count;
} fp_monitor;

/* status.c */

cairn_subscriber_status fp_feed_status(const struct fp_feed *feed);
/* This rank's figures, with `rows` as its rows. */
cairn_status fp_own_census(cairn_publisher *publisher, fp_statuses *rows, fp_census *census);
/* CAIRN_NOT_FOUND unless a report would have this id. */
cairn_status fp_check_subscriber(cairn_publisher *publisher, uint64_t id);

/* watch.c */

void fp_watch_note(struct fp_feed *feed, cairn_subscriber_change kind);
/* The store's hook; `arg` is the publisher. */
void fp_watch_waiting(void *arg, cairn_store_reader *place);
/* The feed has finished some steps. */
void fp_watch_progress(struct fp_feed *feed);
/* Waits until the watcher is not running, and forgets it. */
void fp_watch_stop(cairn_publisher *publisher);

/* count.c */

/* Starts a census for the parent or, on the root, for `asker`. */
cairn_status fp_count_start(cairn_publisher *publisher, uint64_t number, cairn_stone *asker);
cairn_status fp_count_add(cairn_publisher *publisher, int child, const fp_census *census);
void fp_count_free(fp_count *count);

#endif
