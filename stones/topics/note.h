/* What members say to each other, apart from messages. Call these with the node's lock held. */
#ifndef STONES_TOPICS_NOTE_H
#define STONES_TOPICS_NOTE_H

#include "stones/stone.h"

#include <cairn/topics.h>

/* These values cross the wire. Beside each are the members of a note that it uses. */
typedef enum note_kind {
    NOTE_NONE,
    /* To the directory. A question has a `number`, which its answer repeats. */
    NOTE_JOIN,        /* contact; name: who it is; flag: it has joined before */
    NOTE_ADD,         /* name */
    NOTE_REMOVE,      /* name */
    NOTE_SUBSCRIBE,   /* id; name: the pattern; filter; flag: it pulls */
    NOTE_UNSUBSCRIBE, /* id */
    NOTE_RECHECK,     /* id: introduce it again, if it is still there */
    NOTE_COUNT,       /* name: how many members have a topic that matches? */
    NOTE_LIST,        /* name: which topics match? */
    /* From the directory. */
    NOTE_INTRODUCE, /* as NOTE_SUBSCRIBE; contact */
    NOTE_ROW,       /* name; contact: who publishes it; count of subscriptions */
    NOTE_ANSWER,    /* count */
    /* To a subscription. */
    NOTE_HELLO,       /* id: the publisher; number: the first; count: its clock; flag: unfiltered */
    NOTE_RELAY_HELLO, /* id: the publisher; number: the first; count: the adoption */
    NOTE_BATCH_END,   /* it has had all that it asked for */
    NOTE_COMPLAINT,   /* name: why its filter failed */
    NOTE_GOODBYE,     /* it has been sent all that has not expired */
    /* From a subscription to a publisher. */
    NOTE_READY,
    NOTE_ASK,
    NOTE_RECEIVED, /* number: the first that it lacks; count: the adoption that feeds it */
    /* To a relay's member. `id` is the publisher, and `number` the relay's subscription. */
    NOTE_ADOPT,  /* name: the child's stone; contact; count: the adoption */
    NOTE_DISOWN, /* count */
} note_kind;

typedef struct note {
    uint32_t kind;
    bool flag;
    uint64_t id, number, count;
    const char *name, *filter, *contact;
} note;

cairn_status note_type_create(cairn_type **type);
/* A bridge that has ended says so by its hangup, so sending gives no status. NULL is ignored. */
void note_send(const cairn_topics *member, cairn_stone *bridge, note said);
/* Its texts are never NULL. NOTE_NONE for an event that is no note, or came over no bridge. */
note note_of(const cairn_topics *member, const cairn_event *event);

/* Makes a stone that gives notes to `action`, and hangups to `on_hangup`. Both keep the lock. */
cairn_status note_desk_create(cairn_node *node, const char *name, cairn_action *action,
                              cairn_hangup_action *on_hangup, void *arg, cairn_stone **desk);
/* Makes a bridge whose replies and hangup go to `desk`. */
cairn_status note_bridge_create(cairn_stone *desk, const char *contact, const char *target,
                                cairn_stone **bridge);

#endif
