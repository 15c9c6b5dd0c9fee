/* Links to stones on other nodes, which hold wherever those stones move. Call these with the node's
 * lock held.
 *
 * A stand-in takes the place of a stone that is elsewhere, and has its identity. For each sender it
 * has a lane, which ends in an inlet of the real stone. So that stone can tell its senders apart,
 * and stop one without the others. A lane sends only between GO and HOLD from its inlet, and is
 * told where to go if the stone has moved. */
#ifndef STONES_STAND_IN_H
#define STONES_STAND_IN_H

#include "stones/wire.h"

/* The stone's identity, the sender's, and the version of the sender's node follow, in hexadecimal.
 */
#define LANE_TARGET "\1lane "

/* Where a stone is, as of its move of this number. */
typedef struct whereabouts {
    uint64_t moves;
    char contact[CM_CONTACT_MAX]; /* empty if that is not known */
} whereabouts;

typedef struct stand_in {
    whereabouts where;
    char *label;  /* the stone's name, which another may have here */
    cm_map lanes; /* by sender */
    cm_fault given_up;
    /* For a stone that has left this node. */
    CM_ARRAY(uint64_t) fed; /* the identities of its outputs, as they were then */
    bool feeds_here;        /* its events come back here; closing works that out */
    uint64_t collected_at;  /* stand_in_activity, when what it gave was last known to have come */
    uint64_t far_events;    /* that it had taken by then */
} stand_in;

/* NULL for any other stone. */
static inline stand_in *stand_in_of(const cairn_stone *stone)
{
    return stone->kind->delegate ? stone->body : NULL;
}

/* Whether it is this program's own stone, and is away. An overlay looks after its stones itself. */
static inline bool stone_is_on_loan(const cairn_stone *stone)
{
    return !stone->destroyed && stand_in_of(stone) && !stone->by_peer && !stone->node->keeper;
}

/* stand_in.c */

/* Of a stone that is neither one thing nor the other, for want of memory. */
extern const stone_kind stone_blank_kind;

/* Gives the stone of that identity, which is a new stand-in unless the node had it. */
cairn_status stand_in_find(cairn_node *node, uint64_t identity, const char *label,
                           cairn_stone **stone);
/* A stone that has no body becomes a stand-in, and its queue goes to its lanes. */
cairn_status stand_in_begin(cairn_stone *stone, const char *label);
/* A stand-in stops being one, and what its lanes hold goes to its queue. */
void stand_in_end(cairn_stone *stone);

/* Lanes that have no stream dial it. */
void stand_in_point(cairn_stone *stone, const whereabouts *where);
/* Opens a lane for each link to a stand-in, and for each stone on loan. With one, however idle,
 * this node hears of every later move, and does not need the nodes that the stone has left. */
void stand_ins_keep_in_touch(cairn_node *node);
/* From now on its events are undeliverable, for this thread's last error. */
void stand_in_give_up(cairn_stone *stone, cairn_status status);
/* Its lane goes once it has dealt with its events. */
void stand_in_forget_sender(cairn_stone *stone, uint64_t sender);
/* The same at each of a sender's outputs. */
void stand_ins_forget_sender(const cairn_stone *sender);
/* NULL if there is none. */
cairn_stone *stand_in_lane(const cairn_stone *stone, uint64_t sender);
/* False for any other stone. */
bool stand_in_is_congested(const cairn_stone *stone);
/* Whether its stone may have events for this node. */
bool stand_in_may_owe(const cairn_stone *stone);
/* A count that grows when its stone may have been given an event. */
uint64_t stand_in_activity(const cairn_stone *stone);

/* lane.c */

cairn_status lane_create(cairn_stone *owner, uint64_t sender, cairn_stone **stone);
void lane_dial(cairn_stone *stone);
/* Whether all its events are in the queue of the real stone, or beyond. If not, it hurries them. */
bool lane_has_delivered(cairn_stone *stone);
void lane_retire(cairn_stone *stone);
/* Whether it knows that its sender has. */
bool lane_has_ended(const cairn_stone *stone);
/* Whether the node that it has dialled has yet to accept it. */
bool lane_is_dialling(const cairn_stone *stone);
/* Whether it has events, or an end, that no node has taken. */
bool lane_is_waiting(const cairn_stone *stone);

/* inlet.c */

cairn_status inlet_accept(cairn_node *node, cm_stream *stream, const char *target);
/* Each tells every lane to the stone to stop, to go on, or where it now is. */
void inlets_hold(cairn_stone *stone);
void inlets_go(cairn_stone *stone);
void inlets_redirect(cairn_stone *stone);
/* One whose lane has yet to say that it has stopped, or NULL. */
const wire *inlets_find_unheld(const cairn_stone *stone);
/* Whether a lane from this sender is connected to the stone. */
bool inlets_have(const cairn_stone *stone, uint64_t sender);
/* Whether the stone is a lane or an inlet, which users do not see. */
bool stone_is_plumbing(const cairn_stone *stone);

#endif
