/* For a program that must say on which threads its actions run, and when. The progress thread goes
 * on serving peers, and leaves the stones that are given a manner to the program. */
#ifndef CAIRN_SERVING_H
#define CAIRN_SERVING_H

#include <cairn/actions.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* The stone acts only within a submit or cairn_node_serve. A submit to it waits while it is
     * held, and no submit returns while such a stone could act on an event in its queue. */
    CAIRN_BY_CALLERS = 1,
    /* The stone acts only within cairn_node_serve. All such stones get their events in the order
     * that those came, except that one which cannot act holds up no other. */
    CAIRN_BY_SERVER = 2,
    /* While the stone is frozen, it queues up to `budget` bytes and not only a window. */
    CAIRN_HOARDS = 4,
};

/* `manner` is a sum of the above, or 0. A drain waits for such a stone, and does not run it.
 * Closing the node takes every stone's manner away. */
CAIRN_API cairn_status cairn_stone_set_manner(cairn_stone *stone, unsigned manner);

/* A submit leaves events in a CAIRN_BY_CALLERS stone that is held, as it may be if an action has
 * given it several. This waits until there is room for those, and runs them. It costs next to
 * nothing if there are none, and does nothing in an action. */
CAIRN_API cairn_status cairn_node_catch_up(cairn_node *node, double timeout);

/* Does the node's work until a stone with a manner has events, a watched descriptor is readable or
 * cairn_node_wake is called; then runs what is ready, and returns. It waits in silence, and sets no
 * error when it gives CAIRN_TIMED_OUT. An action may call it, and other stones then act. */
CAIRN_API cairn_status cairn_node_serve(cairn_node *node, double timeout);
/* Sleeps until cairn_node_serve would not have to wait, and leaves all work to other threads. So it
 * costs those that submit nothing, and wakes some microseconds later. */
CAIRN_API cairn_status cairn_node_stand_by(cairn_node *node, double timeout);
/* Has a cairn_node_serve return after the event in hand, and keeps the next from waiting. */
CAIRN_API void cairn_node_wake(cairn_node *node);

/* Has cairn_node_serve call `action` whenever `fd` is readable. A node watches one descriptor,
 * which may be an epoll instance, and which must stay open until the node has closed. */
typedef void cairn_watch_action(void *arg);
CAIRN_API cairn_status cairn_node_watch(cairn_node *node, int fd, cairn_watch_action *action,
                                        void *arg);

/* Tells senders which of their events have been dealt with, and sends what is being batched. It is
 * for a process that is about to exit without closing, so that they do not count those as lost. */
CAIRN_API void cairn_node_confirm(cairn_node *node);

/* Whether a submit to the stone would not have to wait now. It does not look at a multiqueue's
 * queues. */
CAIRN_API bool cairn_stone_has_room(cairn_stone *stone);

/* Takes the oldest event out of a frozen stone's queue, as cairn_event_keep would give it.
 * CAIRN_END if there is none. */
CAIRN_API cairn_status cairn_stone_take(cairn_stone *stone, cairn_event **kept);

#ifdef __cplusplus
}
#endif
#endif
