/* A publisher rank. Its parts go into a store stone. For each subscriber it has a feed: a reader
 * of that store, whose parts become notices that a multiqueue stone joins with those of its
 * children. For each subscriber rank that wants its blocks, a feed has a tap.
 *
 * Everything here is called with the node's lock held. */
#ifndef FLEXPATH_PUBLISHER_H
#define FLEXPATH_PUBLISHER_H

#include "flexpath/member.h"
#include "flexpath/publish/draft.h"
#include "flexpath/publish/heritage.h"
#include "stones/store/store.h"

typedef enum fp_phase {
    FP_PUBLISHING,
    FP_CLOSING, /* this rank has published its last step */
    FP_SAVING,  /* the root has said which steps are unread */
    FP_OVER,
} fp_phase;

/* What a rank has heard of its subtree while closing. */
typedef struct fp_closing {
    unsigned closed, saved; /* a bit for each child that has */
    uint64_t fewest, most;  /* steps that a rank published */
    uint64_t first_unread, end;
    cm_fault outcome;
} fp_closing;

/* How much a rank has written of its heritage to the log. */
typedef struct fp_bequest {
    uint64_t changes; /* the heritage's, when it was last written */
    uint64_t times, bytes;
} fp_bequest;

struct cairn_publisher {
    fp_member member;
    fp_card card;
    cm_pool *pool;
    store *store;
    fp_heritage heritage;
    fp_bequest bequest;
    cm_list feeds;
    uint64_t joined; /* subscribers so far, not counting those that look */
    fp_phase phase;
    fp_closing closing;

    /* The caller's alone. */
    fp_draft draft;
    bool in_step;
    uint64_t idle_at; /* one more than what was consumed, when a pause last saw no progress */
    uint64_t step;

    /* On the root. */
    int claim;
    uint64_t last_subscriber;
    cm_map topics; /* of the remarks that it has made */
};

typedef struct fp_feed {
    cairn_publisher *publisher;
    cm_list in_publisher;
    uint64_t id;
    cairn_stone *subscriber; /* on the root: the bridge from the subscriber's root */
    cairn_store_reader *reader;
    cairn_stone *sink; /* the terminal stone that the reader sends to */
    cairn_stone *join; /* queue 0 has this rank's notices, and the others each child's */
    uint64_t first, limit;
    cairn_event *first_part; /* with the heritage added, until it is finished */
    fp_told told;
    fp_joiner joiner;
    bool own_end, joined_end; /* the end has been noticed here; and passed on */
    cm_task relay;            /* tells the children of its progress */
    cm_list taps;
    uint64_t bytes; /* that its taps have sent or lent */
} fp_feed;

/* coordinator.c */

extern const fp_role fp_publisher_role;
/* Makes the store. */
cairn_status fp_publisher_start(fp_member *member);
/* Says something once, on the root, however many ranks have it to say. `arg` is the publisher. */
void fp_publisher_remark(void *arg, uint64_t topic, const char *text);

/* feed.c */

/* `attach` is an FP_ATTACH signal. */
cairn_status fp_feed_create(cairn_publisher *publisher, const fp_signal *attach, fp_feed **feed);
void fp_feed_destroy(fp_feed *feed);
fp_feed *fp_feed_find(cairn_publisher *publisher, uint64_t id);
cairn_status fp_feed_add_notice(fp_feed *feed, int child, cairn_event *notice);
/* Notices the end of the stream, if the feed has got there. */
cairn_status fp_feed_check_end(fp_feed *feed);
/* Returns false if the subscriber cannot have got that far. */
bool fp_feed_progress(fp_feed *feed, uint64_t finished);
/* The subscriber has finished the turns before the first of these, and has been told of those
 * before the second. */
uint64_t fp_feed_finished(const fp_feed *feed);
uint64_t fp_feed_announced(const fp_feed *feed);
/* The part for a turn between those two, whose `number` is its step; or NULL. */
cairn_event *fp_feed_part(const fp_feed *feed, uint64_t turn);

/* put.c: this needs no lock. */

cairn_status fp_publisher_check_in_step(const cairn_publisher *publisher);

/* tap.c */

cairn_status fp_tap_request(fp_feed *feed, cairn_stone *bridge, const fp_request *request);
/* Pushes what the feed's taps have standing wants for. */
void fp_taps_push(fp_feed *feed);
/* Destroys the bridge, and its tap if it has one. */
void fp_tap_close(cairn_stone *bridge);
void fp_taps_close(fp_feed *feed);

/* keep.c */

/* Brings the log's copy of the heritage up to date. */
cairn_status fp_publisher_save_heritage(cairn_publisher *publisher);
/* With `keep=on`, logs the step that was just stored. After a failure it is still in memory. */
cairn_status fp_publisher_keep_step(cairn_publisher *publisher);

/* close.c */

cairn_status fp_publisher_closing_signal(cairn_publisher *publisher, const fp_signal *signal,
                                         int child);
/* Does this rank's share of closing. It waits. */
cairn_status fp_publisher_finish(cairn_publisher *publisher);

#endif
