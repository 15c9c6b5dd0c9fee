/* What every rank of a publisher or a subscriber has: a node, a coordinator stone on it, and a
 * place in its side's tree.
 *
 * A rank leads a range of ranks that starts with itself, and its children share out the rest in
 * order. So whatever is joined on the way up is in rank order. */
#ifndef FLEXPATH_MEMBER_H
#define FLEXPATH_MEMBER_H

#include "flexpath/layout.h"
#include "flexpath/wire.h"
#include "stones/bridge.h"

enum {
    FP_FANOUT = 4,
    FP_NO_CHILD = -1,
};

/* A subscriber that is waiting for a run looks for it at least this often. */
#define FP_LONGEST_PAUSE (100 * CM_MILLISECOND)

typedef struct fp_member fp_member;

/* What a side does. These keep the node's lock, and never block. */
typedef struct fp_role {
    const char *name; /* "publisher" or "subscriber" */
    /* A failure breaks the side. */
    cairn_status (*signal)(fp_member *member, const fp_signal *signal, cairn_stone *from);
    cairn_status (*event)(fp_member *member, cairn_event *event);
    /* A bridge that is not in the tree has ended. The reason is this thread's last error. */
    void (*hangup)(fp_member *member, cairn_stone *bridge, cairn_status status);
    /* The side has broken, for the reason in its fault. */
    void (*broken)(fp_member *member);
    bool may_be_remote;
} fp_role;

typedef struct fp_child {
    int rank;
    cairn_stone *bridge;
    bool answered;  /* it and the ranks that it leads are in the tree */
    bool may_leave; /* its hangup is no longer a death */
} fp_child;

struct fp_member {
    const fp_role *role;
    cm_settings settings;
    char *name;    /* as the user gave it */
    char *path;    /* the same, absolute; or its name at the gateway */
    char *gateway; /* a contact; NULL unless the channel is at another site */
    cairn_node *node;
    cairn_stone *coordinator;
    char stone[32]; /* with ".RANK" after it, the name of each rank's coordinator */

    int rank, size;
    int parent_rank;
    cairn_stone *parent;
    bool parent_may_leave;
    fp_child children[FP_FANOUT];
    int child_count;
    fp_bytes contacts; /* a line for each rank, on the root */

    cm_fault fault; /* why the side can go no further */
    int lost_rank;

    cm_watch bell;
    bool interrupted; /* the bell has rung, so no wait goes on */
};

/* These are collective, are called without the lock, and give every rank the same status.
 * After opening, whatever the status, the member must be closed. `start`, unless NULL, is called
 * with the lock before any event comes. */
cairn_status fp_member_open(fp_member *member, const fp_role *role, const char *name,
                            const cairn_group *group, const char *settings, bool listen,
                            cairn_status (*start)(fp_member *member));
cairn_status fp_agree(const cairn_group *group, cairn_status status);
cairn_status fp_broadcast(const cairn_group *group, void *data, size_t size);

/* For a subscriber that has just opened: its channel is `name` at that gateway. */
cairn_status fp_member_aim(fp_member *member, const char *gateway, const char *name);

/* Called without the lock. Once `bell` is readable, the member's waits give CAIRN_END. -1 undoes
 * that, as must be done before it closes. */
cairn_status fp_member_heed(fp_member *member, int bell);

/* Called with the lock if the member has a node, and lets go of it. */
void fp_member_close(fp_member *member);

static inline cm_loop *fp_loop(const fp_member *member)
{
    return node_loop(member->node);
}

/* The rest are called with the lock held. */

/* A bridge, which the caller holds, from this coordinator to that of `rank` of a side. */
cairn_status fp_member_dial(fp_member *member, const char *contact, const char *stone, int rank,
                            cairn_stone **bridge);
/* The same to the member's gateway, for some `purpose` of the subscriber with that ticket. */
cairn_status fp_member_dial_gateway(fp_member *member, const char *purpose, const char *ticket,
                                    cairn_stone **bridge);
/* Destroys a bridge that the caller holds, and forgets it. It may be NULL already. */
void fp_drop(cairn_stone **stone);

/* A bridge that has ended takes everything: its hangup is what tells of that. */
cairn_status fp_send(cairn_stone *bridge, const cairn_type *type, const void *record,
                     const cm_slice *attachments, size_t count);

/* The bytes that a modest link, of 200 Mbit/s, carries in the bridge's round trip. 0 if the link is
 * short, or the bridge has ended. */
static inline size_t fp_round_trip_worth(const cairn_stone *bridge)
{
    const cm_stream *stream = bridge_stream(bridge);

    return stream ? cm_per(25 * 1000 * 1000, CM_SECOND, cm_stream_round_trip(stream)) : 0;
}

static inline cairn_status fp_signal_to(cairn_stone *bridge, fp_signal signal)
{
    return fp_send(bridge, fp_types.signal, &signal, NULL, 0);
}

cairn_status fp_send_down(fp_member *member, const cairn_type *type, const void *record);

static inline cairn_status fp_signal_down(fp_member *member, fp_signal signal)
{
    return fp_send_down(member, fp_types.signal, &signal);
}

/* The index of the child at the end of a bridge, or FP_NO_CHILD. */
int fp_child_at(const fp_member *member, const cairn_stone *bridge);

/* Makes a signal's status and text this thread's last error. */
cairn_status fp_raise(const fp_signal *signal);

/* Ends the side on every rank, for the reason in this thread's last error. CAIRN_OK does nothing.
 */
void fp_member_break(fp_member *member, cairn_status status);
/* The same for a sentence that says all, so that the rank's name is not put before it. */
void fp_member_fail(fp_member *member, cairn_status status);

/* Waits as the member's settings say. `timeout` is a user's. */
cairn_status fp_member_wait(fp_member *member, bool (*done)(void *arg),
                            void (*describe)(void *arg, char *out, size_t size), void *arg,
                            double timeout);

/* nodes.c: channels that one thread opens with the same node settings share a node, and so its
 * connections and its progress thread. Other threads' channels share no lock with them. */
cairn_status fp_node_acquire(const cm_settings *settings, cairn_node **node);
void fp_node_release(cairn_node *node);
/* From now on, this thread's channels are all on that node, which must outlive them. */
void fp_node_impose(cairn_node *node);
/* A node for channels, which nobody shares. */
cairn_status fp_node_open(const cm_settings *settings, cairn_node **node);

#endif
