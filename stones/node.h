/* A node, as the stones and the layer above see it. Its loop's lock guards all that is on it. */
#ifndef STONES_NODE_H
#define STONES_NODE_H

#include "cm/base/map.h"
#include "cm/stream.h"
#include "ffs/type.h"

#include <cairn/stones.h>

struct cairn_node {
    cm_manager manager;
    cm_settings settings;
    size_t references; /* its owner's, and one for each event or view that a user keeps */
    bool closing;
    bool quiet; /* the layer above deals with undeliverable events */

    cm_list stones;
    cm_map names;
    cm_map types; /* by id; they live as long as the node, so events need not count references */
    const cairn_type *last_type;
    cm_map user_buffers; /* by address */

    uint64_t actions; /* counts calls of users' code */
    uint64_t searches;
    uint64_t last_identity; /* they start at a random number, so no two nodes have the same */
    unsigned submits;
    unsigned drainers; /* while there are any, timers give no ticks */
    unsigned depth;    /* of the events that are passing straight through stones, on any thread */
    cm_fault trouble;  /* for the next drain */
};

static inline cm_loop *node_loop(cairn_node *node)
{
    return &node->manager.loop;
}

/* These are called without the lock. Closing does not drain. */
cairn_status node_open(const cm_settings *settings, cairn_node **node);
cairn_status node_close(cairn_node *node);

/* Lets go of the lock and of one reference. The last frees the node. */
void node_unlock_and_release(cairn_node *node);

/* Starts a thread, which has no lock when it starts or returns. Closing destroys the stones, and
 * then waits for such threads. One that lets go of the lock to sleep calls cm_loop_await. */
cairn_status node_spawn(cairn_node *node, void (*run)(void *arg), void *arg);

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
