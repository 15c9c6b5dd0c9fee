/* A stager rank has a lane, with a thread, for each channel. All are on one node, whose lock guards
 * the dispatcher that they share.
 *
 *     channel --> source, a subscriber that is lent every part --> reads --> sink
 *
 * A step is finished, and so released by its publisher, only when the sink has made it safe.
 * Everything here is called with the node's lock held, unless it says otherwise. */
#ifndef FLEXPATH_STAGE_LANE_H
#define FLEXPATH_STAGE_LANE_H

#include "flexpath/stage/crew.h"
#include "flexpath/stage/dispatch.h"
#include "flexpath/subscribe/subscriber.h"

typedef struct fp_stager {
    const cairn_staging *staging;
    cm_settings settings;
    const char *settings_text;
    cairn_node *node;
    size_t share; /* of the budget, for each lane */
    fp_dispatcher dispatcher;
    cm_timer retry;
    cm_task wake;
    const fp_well *called; /* the last that was granted a read */
} fp_stager;

/* A block to be read. */
typedef struct fp_haul {
    fp_block block;
    uint64_t offset; /* in the sink's step */
    uint64_t order;  /* blocks are in the order of this, and then of their offsets */
    uint64_t key[FP_KEY_LEAD];
} fp_haul;

typedef struct fp_lane fp_lane;

/* Where steps go. `open` and `close` are called without the lock, and the rest may let go of it. */
typedef struct fp_sink {
    /* The source has found a run. It is closed whatever the status. */
    cairn_status (*open)(fp_lane *lane);
    /* Lists this rank's hauls of the current step, and may set the lane's `memory`. */
    cairn_status (*begin)(fp_lane *lane);
    /* Without the lock: some bytes have come; if the lane has `memory`, they are in their place
     * there. */
    cairn_status (*take)(fp_lane *lane, uint64_t offset, const char *data, size_t size);
    /* Returns when the step would survive this process, and its host. */
    cairn_status (*end)(fp_lane *lane);
    /* `failure` is NULL if the stream has ended well. */
    cairn_status (*close)(fp_lane *lane, const char *failure);
} fp_sink;

extern const fp_sink fp_onward_sink, fp_snapshot_sink;

struct fp_lane {
    fp_stager *stager;
    cairn_staged_channel *channel;
    pthread_t thread;
    cm_fault outcome;

    fp_crew crew;
    cairn_subscriber *source;
    const fp_sink *sink;
    bool continues;        /* the sink has what an earlier stager took */
    void *state;           /* the sink's */
    cm_time waiting_since; /* it has had a step to drain ever since */

    /* Of the current step. */
    CM_ARRAY(uint32_t) places; /* by publisher rank: its place in their order */
    CM_ARRAY(fp_haul) hauls;
    cm_slice memory;
};

static inline cm_loop *fp_lane_loop(const fp_lane *lane)
{
    return node_loop(lane->stager->node);
}

static inline bool fp_lane_is_replacement(const fp_lane *lane)
{
    return lane->source->welcome->resumed && lane->source->welcome->first > 0;
}

/* The stager's ranks share the places out in order. This gives the first of this rank's; or, with
 * `next` set, of the next one's. */
static inline size_t fp_lane_first_place(const fp_lane *lane, bool next)
{
    const cairn_group *group = &lane->crew.group;
    size_t places = lane->source->welcome->ranks, size = (size_t)group->size;

    return ((size_t)(group->rank + next) * places + size - 1) / size;
}

static inline cairn_status fp_lane_add(fp_lane *lane, fp_block block, uint64_t offset,
                                       uint64_t order)
{
    return CM_PUSH(&lane->hauls, (fp_haul){block, offset, order, {[FP_KEY_BLOCK] = block.index}});
}

/* order.c, without the lock: fills in `places`. */
cairn_status fp_lane_order(fp_lane *lane);

/* drain.c: reads the hauls, and gives them to the sink. */
cairn_status fp_lane_drain(fp_lane *lane);

#endif
