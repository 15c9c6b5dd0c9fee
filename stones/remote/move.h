/* Moving a stone to another node. Unless they say so, call these with the node's lock held. */
#ifndef STONES_MOVE_H
#define STONES_MOVE_H

#include "stones/remote/session.h"
#include "stones/remote/stand_in.h"

/* What comes ahead of each part of a queue that travels. */
enum {
    PACKED_NOTHING,
    PACKED_EVENT,
    PACKED_END
};

/* As cairn_stone_move. */
cairn_status stone_move(cairn_stone *stone, const char *contact, double timeout);
/* Fails unless it is of a kind that can. */
cairn_status stone_need_movable(const cairn_stone *stone);
/* A paused stone gives up its body and links, and becomes a stand-in. */
cairn_status stone_leave(cairn_stone *stone, const whereabouts *where);
/* The far end of a move. It is called without the lock. */
cairn_status stone_arrive(request *asked);

/* Waits until what the stone has given is in the queues of the stones that it is for. */
cairn_status stone_await_delivery(cairn_stone *stone, double timeout);
/* The same for a stone that may be acting, or elsewhere. It fails only by timing out. */
cairn_status stone_see_through(cairn_stone *stone, double timeout);
/* Thaws the stone, wherever it is now. */
cairn_status stand_in_thaw(cairn_stone *stone, double timeout);
/* Has a stone that has left this node give all that it holds, and waits for that to come. */
cairn_status stand_in_collect(cairn_stone *stone, double timeout, uint64_t *far_events);

#endif
