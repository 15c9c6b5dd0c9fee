/* A node, as the stones and the layer above see it. Its loop's lock guards all that is on it. */
#ifndef STONES_NODE_H
#define STONES_NODE_H

#include "cm/base/array.h"
#include "cm/base/map.h"
#include "cm/stream.h"
#include "ffs/type.h"

#include <cairn/serving.h>

/* What waits for the program's threads: serving.c. */
typedef struct node_serving {
    bool used, woken, readable;
    cm_list callers, servers; /* of stones */
    cm_list held;             /* those that are left to callers, and wait for room with a queue */
    atomic_bool behind;       /* there may be some of those */
    cm_queue tickets;         /* a stone, which it holds, for each event that awaits the server */
    cm_condition standing_by;
    cm_watch watch;
    cairn_watch_action *action;
    void *arg;
} node_serving;

struct cairn_node {
    cm_manager manager;
    cm_settings settings;
    size_t references; /* its owner's, and one for each event or view that a user keeps */
    bool closing;
    bool deaf;  /* it accepts no sessions */
    bool quiet; /* the layer above deals with undeliverable events */

    cm_list stones;
    cm_map names, identities;
    cm_map types; /* by id; they live as long as the node, so events need not count references */
    const cairn_type *last_type;
    cm_map user_buffers; /* by address */

    uint64_t actions; /* counts calls of users' code */
    uint64_t searches;
    uint64_t collections;   /* from stones that have left it, which found that they had been busy */
    uint64_t last_identity; /* they start at a random number, so no two nodes have the same */
    unsigned submits;
    unsigned drainers; /* while there are any, timers give no ticks */
    unsigned depth;    /* of the events that are passing straight through stones, on any thread */
    cm_fault trouble;  /* for the next drain */
    bool broken;       /* a source or a sink has */
    bool loosened; /* sources are paused, so stones take what is on its way past their budgets */
    const cairn_host *_Atomic host;
    unsigned threads;                /* from node_spawn */
    CM_ARRAY(cairn_stone *) retired; /* destroyed at closing, while those might still use them */

    cm_list sessions; /* of peers that control it */
    cm_list changed;  /* stones whose congestion has yet to be told */
    cm_queue losses;  /* of peers, likewise */
    cm_task notify;
    bool notifying;
    cairn_peer_action *on_peer_lost;
    void *peer_arg;

    const struct node_keeper *keeper; /* NULL unless it is part of an overlay */
    uint64_t version;  /* of its overlay's plan; it takes no lane from a node with a later one */
    cm_condition news; /* for that: a stone has ended, or a lane is in trouble */
    bool has_news;

    node_serving serving;
};

static inline cm_loop *node_loop(cairn_node *node)
{
    return &node->manager.loop;
}

static inline const cairn_host *node_host(cairn_node *node)
{
    return atomic_load(&node->host);
}

static inline void node_stir(cairn_node *node)
{
    node->has_news = true;
    cm_condition_broadcast(&node->news);
}

/* These are called without the lock. Closing does not drain. */
cairn_status node_open(const cm_settings *settings, cairn_node **node);
cairn_status node_close(cairn_node *node);

/* Lets go of the lock and of one reference. The last frees the node. */
void node_unlock_and_release(cairn_node *node);

/* Starts a thread, which has no lock when it starts or returns. Closing destroys the stones, and
 * then waits for such threads. One that lets go of the lock to sleep calls cm_loop_await. */
cairn_status node_spawn(cairn_node *node, void (*run)(void *arg), void *arg);

/* Waits for `timeout`, as users give it, and speaks as the node's settings say. */
cairn_status node_wait(cairn_node *node, bool (*done)(void *arg),
                       void (*describe)(void *arg, char *out, size_t size), void *arg,
                       double timeout);
/* Whether every event has been dealt with, as a drain asks. */
bool node_is_drained(void *node);
void node_describe_drain(void *node, char *out, size_t size);

/* serving.c */

/* Runs tasks, and the stones that are left to callers, until there are none. */
void node_catch_up(cairn_node *node);
void node_clear_tickets(cairn_node *node);

/* notices.c */

/* A bridge has lost its peer, for the reason in this thread's last error. */
void node_lose_peer(cairn_node *node, const char *peer);
void node_notify(cm_task *task);
void node_clear_notices(cairn_node *node);

/* Gives the node's own type with the same id. */
cairn_status node_intern(cairn_node *node, const cairn_type *type, const cairn_type **interned);

/* NULL if the node has not met it. */
static inline const cairn_type *node_find_type(cairn_node *node, uint64_t id)
{
    if (!node->last_type || node->last_type->id != id)
        node->last_type = cm_map_get(&node->types, id);
    return node->last_type;
}

#endif
