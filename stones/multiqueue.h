/* The multiqueue stone, for the layer above. Call these with the node's lock held. */
#ifndef STONES_MULTIQUEUE_H
#define STONES_MULTIQUEUE_H

#include "stones/stone.h"

typedef struct multiqueue_queue {
    const cairn_type *type;
    uint64_t from;
    cm_queue events;
    size_t bytes;
} multiqueue_queue;

typedef struct multiqueue {
    cairn_stone *stone;
    multiqueue_queue *queues;
    size_t count;
    uint64_t arrivals;
    cairn_multiqueue_action *action;
    void *arg;
    cairn_snippet *snippet; /* in place of those */
    bool owns_snippet;
} multiqueue;

extern const stone_kind multiqueue_kind;

/* These two are for its body, and need no lock. `*made` is to be freed even if that fails. */
cairn_status multiqueue_make(size_t count, multiqueue **made);
void multiqueue_free(void *body);

/* With no `specs`, every queue matches everything. */
cairn_status multiqueue_create(cairn_node *node, const char *name, const cairn_queue_spec *specs,
                               size_t count, cairn_multiqueue_action *action, void *arg,
                               cairn_stone **stone);

/* Gives a trusted stone a borrowed event for one queue, whatever that matches. */
cairn_status multiqueue_add(cairn_stone *stone, size_t index, cairn_event *event);

/* `index` is the queue's. Peeking gives NULL if there is no such event. */
cairn_event *multiqueue_peek(cairn_stone *stone, size_t index, size_t position);
/* How many events the stone had queued, in any queue, before this one. UINT64_MAX if there is no
 * such event. */
uint64_t multiqueue_arrival(cairn_stone *stone, size_t index, size_t position);
void multiqueue_discard(cairn_stone *stone, size_t index, size_t position);

/* snippet.c */

/* An event has come to the end of `queue`. */
void multiqueue_run_snippet(cairn_stone *stone, cairn_snippet *snippet, size_t queue);

#endif
