/* A publisher's side. An audience is the subscriptions with one pattern and filter. They share a
 * store, in which each has a feed whose mark is at the first event that it may still need. */
#ifndef STONES_TOPICS_AUDIENCE_H
#define STONES_TOPICS_AUDIENCE_H

#include "stones/store/store.h"
#include "stones/topics/member.h"

/* A subscription can report the loss only of a publisher that it has met, so a publisher waits for
 * that; but no longer than this, since one that is stopped must not hold it up. */
#define ANSWER_TIME CM_SECOND

typedef struct feed feed;

typedef struct audience {
    name_item item;
    cairn_topics *member;
    char *key, *pattern;
    cairn_snippet *filter;
    bool unfiltered; /* it cannot run the filter, so its subscriptions do */
    bool complained;
    store *store;
    cm_list feeds;
    size_t feed_count;
    bool has_mortals;
    cm_time last_expiry;
    cm_timer timer;
    cm_task tend;
    CM_ARRAY(feed *) tree; /* after the first `fan_out`, each gets its events from an earlier one */
} audience;

struct feed {
    cairn_stone stone; /* what its bridge's congestion holds */
    audience *audience;
    cm_list in_audience;
    uint64_t id;
    char *contact;
    cairn_stone *bridge;
    cairn_store_reader *mark;
    spool_cursor cursor;
    bool ready; /* its subscription has answered */
    cm_time answer_due;

    bool pulls;
    uint64_t granted; /* the end of the batch that it has asked for, or 0 */

    uint64_t peeked; /* one more than the event that lasts until `peeked_expiry` */
    cm_time peeked_expiry;

    /* relay.c */
    size_t place;        /* one more than its index in the tree, or 0 */
    cairn_stone *orders; /* a bridge to its member, which its events cannot hold up */
    feed *relay;
    uint64_t adoption;
    bool relayed; /* it gets all from its relay, and so is sent nothing */
    uint64_t seen_at;
    cm_time seen_since, no_relay_until;
};

struct cairn_topic {
    name_item item;
    cairn_topics *member;
    cm_time ttl;
    uint64_t published;
    CM_ARRAY(audience *) audiences;
    audience *sole;      /* their place while there is only one, which saves a cache miss */
    bool lacks_audience; /* for want of memory */
    char name[];
};

/* audience.c */

/* Gives it a borrowed event, if its filter lets that pass. There is room. */
cairn_status audience_take(audience *self, cairn_event *event);
/* Whether each subscription has answered, or is overdue. */
bool audience_has_answered(audience *self);
/* Looks after its expiry and its tree in a moment. */
void audience_tend_soon(audience *self);

/* topic.c */

void topics_attach(audience *listeners);
void topics_detach(audience *listeners);

/* relay.c */

void relay_join(feed *self);
void relay_leave(feed *self);
void relay_hear_receipt(feed *self, const note *receipt);
/* Returns whether it should be called again. */
bool relay_tend(audience *self);

#endif
