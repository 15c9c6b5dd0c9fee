/* Requests from one node to another. A caller sends them down a stream of their own, and at the far
 * end a session serves them in order, on a thread that may wait. Call these with the node's lock
 * held.
 */
#ifndef STONES_SESSION_H
#define STONES_SESSION_H

#include "stones/define/parcel.h"
#include "stones/node.h"

#include <cairn/remote.h>

#define SESSION_TARGET "\2session"

typedef enum verb {
    VERB_REPORT,
    VERB_SEE_THROUGH,
    VERB_WATCH,
    VERB_KEEPER, /* for the overlay that the node is part of */
    VERB_FREEZE,
    VERB_THAW,
    VERB_DRAIN,
    VERB_FLUSH,
    VERB_ARRIVE,
    /* An overlay's nodes refuse the rest, since its plan would no longer be true. */
    VERB_ROUSE, /* these two follow a stone that has moved, for a home that is closing */
    VERB_COLLECT,
    VERB_MOVE,
    VERB_SET,
    VERB_DEFINE,
    VERB_REDEFINE,
    VERB_BRIDGE,
    VERB_DESTROY,
    VERB_LINK,
    VERB_LINK_ERRORS,
    VERB_RELINK,
    VERB_COUNT
} verb;

/* What starts each message. A parcel follows; in a reply that is a failure, it has the error. */
typedef struct heading {
    uint64_t serial; /* of the request; 0 for a notice */
    uint64_t what;   /* a verb, a status, or a cairn_notice_kind */
    double timeout;
} heading;

typedef struct session session;

typedef struct request {
    cairn_node *node;
    session *session;
    heading heading;
    parcel in, out;
    uint64_t cost;
} request;

/* What an overlay adds to its node. It is called without the lock, on a session's thread. */
typedef struct node_keeper {
    const char *name; /* of the node */
    cairn_status (*serve)(const struct node_keeper *keeper, request *asked);
    void (*part)(const struct node_keeper *keeper, const session *ended);
} node_keeper;

/* session.c */

cairn_status message_send(cm_stream *stream, heading lead, const parcel *body);
/* The caller clears the parcel, whatever the status. */
cairn_status message_read(const cm_message *message, heading *lead, parcel *body);

cairn_status session_accept(cairn_node *node, cm_stream *stream);
void session_watch(session *self);
void sessions_notify(cairn_node *node, const cairn_notice *notice);
/* Waits for what they are doing, which gives up where it can. The node is then deaf. */
void sessions_end(cairn_node *node);

/* verbs.c. It is called without the lock. */

cairn_status verb_serve(request *asked);

/* caller.c */

typedef struct caller caller;

cairn_status caller_open(cairn_node *node, const char *contact, caller **made);
/* NULL is ignored. */
void caller_close(caller *self);
cairn_status caller_await_connection(caller *self, double timeout);
/* Takes the parcel, which may be NULL, and sends it as soon as it can. The timeout is the far
 * node's. */
cairn_status caller_send(caller *self, verb what, parcel *body, double timeout);
/* Gives the status of the last request. The caller clears `answer`, which may be NULL. */
cairn_status caller_await(caller *self, parcel *answer, double timeout);
/* Both, with a little longer for the answer than the far node has. */
cairn_status caller_ask(caller *self, verb what, parcel *body, parcel *answer, double timeout);
/* The same on a stream of its own. */
cairn_status caller_ask_once(cairn_node *node, const char *contact, verb what, parcel *body,
                             parcel *answer, double timeout);
cairn_status caller_next_notice(caller *self, cairn_notice *notice, double timeout);

/* How a request names a stone: by its name or else by its identity. */
void request_put_stone(parcel *out, const char *name, uint64_t identity);

/* remote.c */

/* A node that only makes requests. It is called without a lock. */
cairn_status node_open_for_calls(const char *settings, cairn_node **node);
cairn_status caller_await_report(caller *self, cairn_report **report, double timeout);

#endif
