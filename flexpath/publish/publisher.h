/* A publisher rank. Its parts go into a store stone, in which each subscription has a mark. Each
 * subscriber has a feed, whose parts become notices that a multiqueue stone joins with those of its
 * children. For each subscriber rank that wants its blocks, a feed has a tap.
 *
 * A feed that gets every step has a reader of the store. Any other is dealt its steps: the root
 * offers them, one at a time.
 *
 * Everything here is called with the node's lock held. */
#ifndef FLEXPATH_PUBLISHER_H
#define FLEXPATH_PUBLISHER_H

#include "flexpath/log.h"
#include "flexpath/member.h"
#include "flexpath/place.h"
#include "flexpath/publish/draft.h"
#include "flexpath/publish/heritage.h"
#include "flexpath/publish/monitor.h"
#include "flexpath/stage/herald.h"
#include "flexpath/terms.h"
#include "flexpath/wants/audience.h"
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
    uint64_t floor;         /* every rank holds the steps from this on */
    uint64_t first_unread, end;
    bool leaves_log;
    uint64_t readers; /* on the root: those that the log is for */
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
    bool logging;    /* the log has steps, as of the last that was begun */
    char *log_name;  /* what log.h calls the channel, for this run's own files */
    fp_log *earlier; /* if it appends: the log, with this run as its last */
    cm_list marks, feeds;
    cm_map feeds_by_id;
    uint64_t marks_version;       /* grows when a mark comes or goes, or has other wants */
    uint64_t joined;              /* subscribers so far, not counting those that look */
    struct fp_workshop *workshop; /* NULL until a subscriber asks for a derivation */
    fp_phase phase;
    fp_closing closing;
    cm_fault ending; /* in a gateway: why its source gave no more steps, unless that ended well */
    fp_monitor monitor;

    /* The caller's alone. */
    fp_draft draft;
    fp_audience audience;
    bool in_step;
    uint64_t step;

    /* On the root. */
    int claim;
    bool claiming; /* it can be found, but its kept log cannot yet */
    uint64_t last_subscriber;
    cm_list deployments;
    bool has_deployed; /* ever */
    cm_map topics;     /* of the remarks that it has made */
};

/* On the root: the steps of a subscription that workers share. */
typedef struct fp_deck {
    uint64_t first;  /* the first that is not finished */
    cm_queue states; /* an fp_step_state for each from there on that has been dealt */
    size_t returned; /* how many of those are free again */
    uint64_t end;    /* a rank closed before this step */
    uint64_t last_worker;
    cm_timer timer; /* runs while it waits for more workers, or for the one whose turn it is */
    bool mustered;  /* it waits for no more workers */
} fp_deck;

/* A subscription. One with a name outlives its feeds, and workers' feeds share one. */
typedef struct fp_mark {
    cairn_publisher *publisher;
    cm_list in_publisher;
    uint64_t id; /* that of its first subscriber */
    fp_terms terms;
    fp_bytes wants;
    cairn_store_reader *place; /* NULL while its feed's reader holds its place */
    size_t feeds;
    bool started;      /* its ranks have agreed on its place */
    bool uncontrolled; /* as its last subscriber was */
    fp_deck deck;
    cm_task deal;
    fp_place ledger; /* on the root: its place in the log */
} fp_mark;

/* What a feed that is dealt its steps has in place of a reader. */
typedef struct fp_hand {
    uint64_t finished; /* the turns before this */
    cm_queue parts;    /* for each later turn; NULL where this rank had dropped the step */
    spool_cursor cursor;
    uint64_t step, since;           /* of the last offer */
    bool awaited;                   /* this rank has yet to publish that step */
    bool missed;                    /* it had dropped it */
    uint64_t offers, skipped, done; /* counts of steps, for reports */
    uint64_t reached;               /* one more than the last step that it finished */

    /* On the root. */
    bool offering;            /* the offer's notice has not come up the tree */
    bool passed_over;         /* it is a worker whose turn is no longer waited for */
    uint64_t given, demanded; /* counts of steps */
    uint64_t from;            /* no earlier step is to be offered */
    uint64_t seen;            /* one more than the latest step that it was given */
    size_t cost;              /* of a turn, to judge by the last */
} fp_hand;

typedef struct fp_feed {
    cairn_publisher *publisher;
    cm_list in_publisher;
    uint64_t id;
    fp_mark *mark;
    char peer[112]; /* its root's process and host */
    uint32_t ranks;
    bool uncontrolled; /* it takes no deployment */
    bool staged;
    fp_herald herald;
    cairn_stone *subscriber; /* on the root: the bridge from the subscriber's root */

    /* Until it starts. */
    unsigned held; /* a bit for each child that has said where it can start */
    uint64_t sought;
    bool look_next;
    bool started;

    cairn_store_reader *reader;
    cairn_stone *sink; /* the terminal stone that the reader sends to */
    uint64_t first, limit;
    cairn_event *first_part; /* with the heritage added, until it is finished */
    bool heirless;           /* it has had the heritage */
    uint64_t news_from;      /* it has had the notices before this turn */
    uint64_t last_step;      /* that it was told of */
    fp_hand hand;

    cairn_stone *join; /* queue 0 has this rank's notices, and the others each child's */
    fp_told told;
    fp_joiner joiner;
    bool own_end, joined_end; /* the end has been noticed here; and passed on */
    cm_task relay;            /* tells the children of its progress */
    cm_fault unreadable;      /* why a kept step cannot be given to it */
    cm_task eviction;
    cm_list taps;
    uint64_t beyond;    /* the `count` of its last FP_PROGRESS */
    uint64_t bytes;     /* that its taps have sent or lent */
    uint64_t congested; /* its lag when the publisher had to wait for it, until it is relieved */
} fp_feed;

static inline fp_mark *fp_mark_at(cm_list *link)
{
    return CM_OWNER(link, fp_mark, in_publisher);
}

static inline fp_feed *fp_feed_at(cm_list *link)
{
    return CM_OWNER(link, fp_feed, in_publisher);
}

/* What holds its steps in the store. */
static inline cairn_store_reader *fp_feed_place(const fp_feed *feed)
{
    return feed->reader ? feed->reader : feed->mark->place;
}

/* publisher.c */

/* For a gateway, without the lock: one rank that claims no name and listens nowhere, and whose
 * owner makes its feeds and its parts. `path` is for its log. Destroying it saves nothing. */
cairn_status fp_publisher_open_private(const char *path, const char *settings,
                                       cairn_publisher **publisher);
void fp_publisher_destroy(cairn_publisher *publisher);
/* For an owner that makes its parts: what cairn_begin_step and cairn_end_step do besides. The
 * second takes the part. */
cairn_status fp_publisher_await_room(cairn_publisher *publisher, double timeout);
cairn_status fp_publisher_add(cairn_publisher *publisher, cairn_event *part);
/* Notes what is written only once in a part, and stores it. */
cairn_status fp_publisher_store(cairn_publisher *publisher, cairn_event *part);

/* coordinator.c */

extern const fp_role fp_publisher_role;
/* Makes the store. */
cairn_status fp_publisher_start(fp_member *member);
/* Sets the log that a publisher with no steps yet will write, and the number of its first. */
cairn_status fp_publisher_aim(cairn_publisher *publisher, const char *log_name,
                              uint64_t first_step);
/* Says something once, on the root, however many ranks have it to say. `arg` is the publisher. */
void fp_publisher_remark(void *arg, uint64_t topic, const char *text);

/* join.c */

fp_welcome fp_publisher_welcome(const cairn_publisher *publisher);
/* A join from a subscriber, or from the parent. */
cairn_status fp_join_take(cairn_publisher *publisher, const fp_join *join, cairn_stone *from);
cairn_status fp_join_held(fp_feed *feed, int child, uint64_t step);
cairn_status fp_join_start(fp_feed *feed, uint64_t first, uint64_t limit);
/* These two do the same on the ranks below. */
cairn_status fp_detach(fp_feed *feed);
cairn_status fp_forget(fp_mark *mark);
/* Tells a subscriber of `status`, with this thread's last error. */
cairn_status fp_dismiss(cairn_stone *subscriber, cairn_status status);
/* From any rank. A subscriber or a mark that is not there is ignored. */
cairn_status fp_evict(cairn_publisher *publisher, uint64_t id, const char *reason);

/* mark.c */

fp_mark *fp_mark_find(cairn_publisher *publisher, uint64_t id);
fp_mark *fp_mark_named(cairn_publisher *publisher, const char *name);
/* Gives the join's mark, which is made if it is new, for one more feed. */
cairn_status fp_mark_enter(cairn_publisher *publisher, const fp_join *join, fp_mark **entered);
/* Its workers have finished the steps before `step`. */
void fp_mark_move(fp_mark *mark, uint64_t step);
/* A feed is about to go. A mark with no name goes too. */
cairn_status fp_mark_leave(fp_feed *feed);
void fp_mark_destroy(fp_mark *mark);
/* Names a reader or a mark of the store for messages. */
void fp_feed_label(const fp_feed *feed, cairn_store_reader *place);

/* deal.c: on the root */

/* For a group that has just started: takes up what it finished in earlier runs. */
cairn_status fp_deal_resume(fp_mark *mark);
/* Offers whatever can be offered now to the mark's feeds, soon. */
void fp_deal_soon(fp_mark *mark);
/* These take account of the joined notice of an offer; of a step that a worker has finished; and of
 * one that it never will. */
void fp_deal_answered(fp_feed *feed, const fp_notice *notice);
cairn_status fp_deal_finished(fp_mark *mark, uint64_t step);
void fp_deal_returned(fp_mark *mark, uint64_t step);

/* hand.c */

/* Takes an offer, and passes it down. */
cairn_status fp_hand_offer(fp_feed *feed, uint64_t step, uint64_t since);
/* This rank has published a step, or its last. */
cairn_status fp_hand_advance(fp_feed *feed);
cairn_status fp_hand_finish(fp_feed *feed, uint64_t finished);
void fp_hand_free(fp_feed *feed);

/* feed.c */

cairn_status fp_feed_create(cairn_publisher *publisher, const fp_join *join, fp_feed **feed);
/* For one that gets every step. */
cairn_status fp_feed_attach(fp_feed *feed);
/* It returns the status of keeping its subscription's place. */
cairn_status fp_feed_destroy(fp_feed *feed);
fp_feed *fp_feed_find(cairn_publisher *publisher, uint64_t id);
cairn_status fp_feed_add_notice(fp_feed *feed, int child, cairn_event *notice);
/* Gives the part with what was written only once from `since` on, or NULL if that is nothing. */
cairn_status fp_feed_inherit(fp_feed *feed, cairn_event *part, uint64_t since,
                             cairn_event **merged);
/* Takes the failure to read a step back for a feed. If steps are kept, that costs only the feed,
 * and the result is CAIRN_OK. */
cairn_status fp_feed_fail(fp_feed *feed, cairn_status status);
/* Tells of this rank's part for a turn, which the feed has; or says what `notice` says. */
cairn_status fp_feed_announce(fp_feed *feed, fp_notice notice);
/* For a feed with a reader, whose subscriber has lost the notices from `turn` on. */
cairn_status fp_feed_repeat(fp_feed *feed, uint64_t turn);
/* Notices the end of the stream, if the feed has got there. */
cairn_status fp_feed_check_end(fp_feed *feed);
/* This rank has published a step, or its last. */
cairn_status fp_feeds_advance(cairn_publisher *publisher);
/* CAIRN_CORRUPT if the subscriber cannot have got that far. */
/* Of the long links between this rank and its subscriber; 0 if there are none. */
cm_time fp_feed_round_trip(const fp_feed *feed);
cairn_status fp_feed_progress(fp_feed *feed, uint64_t finished);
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
/* Makes the bridge a tap for the order's derivation, or tells it why not and fails. */
cairn_status fp_tap_derive(fp_feed *feed, cairn_stone *bridge, const fp_order *order);
/* The feed has finished more turns, whose derivations it no longer needs. */
void fp_taps_progress(fp_feed *feed);
/* Pushes what the feed's taps have standing wants for. */
void fp_taps_push(fp_feed *feed);
void fp_taps_tell(fp_feed *feed, fp_signal signal);
/* Destroys the bridge, and its tap if it has one. */
void fp_tap_close(cairn_stone *bridge);
void fp_taps_close(fp_feed *feed);

/* keep.c */

/* Brings the log's copy of the heritage up to date. */
cairn_status fp_publisher_save_heritage(cairn_publisher *publisher);
/* After steps have spilled: does that too, if it is cheap enough, in case the run never closes. */
void fp_publisher_follow_log(cairn_publisher *publisher);
/* With `keep=on`, logs the step that was just stored. After a failure it is still in memory. */
cairn_status fp_publisher_keep_step(cairn_publisher *publisher);

/* append.c: the first two are called without the lock. */

/* Collective, before the name is claimed. It sets `earlier` if there are steps to go on from. */
cairn_status fp_append_prepare(cairn_publisher *publisher, const cairn_group *group);
/* On the root, once it has the name. */
cairn_status fp_append_begin(cairn_publisher *publisher, const fp_card *card);
/* This rank's part of an earlier run's step, with what was written only once from `since` on. */
cairn_status fp_publisher_recall(cairn_publisher *publisher, uint64_t step, uint64_t since,
                                 cairn_event **part);
/* Where a subscription had got to among earlier runs' steps, or 0. */
uint64_t fp_append_place(const cairn_publisher *publisher, const char *subscription);

/* unread.c */

/* On the root, once every rank has closed: waits for subscribers, and settles in `closing` what the
 * log must have. */
cairn_status fp_await_subscribers_done(cairn_publisher *publisher);
/* Logs the steps that feeds still have in hand, and that the store has dropped. */
cairn_status fp_save_hands(cairn_publisher *publisher);

/* ledger.c: all but the first do nothing for a mark with no name, or away from the root. */

/* The first step that its subscription has not finished. */
uint64_t fp_mark_position(const fp_mark *mark);
/* Writes its place afresh, if the log has steps. */
void fp_ledger_open(fp_mark *mark);
/* The log may have gained its first step, or lost its last. */
void fp_ledgers_follow_log(cairn_publisher *publisher);
/* The steps from `first` up to `end` are finished. */
void fp_ledger_note(const fp_mark *mark, uint64_t first, uint64_t end);
void fp_ledger_remove(const fp_mark *mark);
/* Writes every place for the last time, and syncs it. */
cairn_status fp_ledgers_seal(cairn_publisher *publisher);

/* close.c */

cairn_status fp_publisher_closing_signal(cairn_publisher *publisher, const fp_signal *signal,
                                         int child);
/* Does this rank's share of closing. It waits. */
cairn_status fp_publisher_finish(cairn_publisher *publisher);
/* Saves what this rank holds, and breaks the side. It waits for no other rank. */
cairn_status fp_publisher_give_up(cairn_publisher *publisher, const char *reason);

#endif
