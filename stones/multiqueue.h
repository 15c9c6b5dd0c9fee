/* The multiqueue stone, for the layer above. Call these with the node's lock held. */
#ifndef STONES_MULTIQUEUE_H
#define STONES_MULTIQUEUE_H

#include "stones/stone.h"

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

#endif
