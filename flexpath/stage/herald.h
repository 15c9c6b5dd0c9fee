/* What a publisher rank tells a stager: when its process is calm, and when it is waiting. Call
 * these with the node's lock held. */
#ifndef FLEXPATH_STAGE_HERALD_H
#define FLEXPATH_STAGE_HERALD_H

#include "cm/loop.h"

struct fp_feed;

/* A feed's. Zeroed, it is idle. It listens for hints only while the stager has steps to drain. */
typedef struct fp_herald {
    cm_watch bell;
    cm_timer timer;
    bool has_spoken;
    cm_time promised; /* the end of the calm that it last told of, or 0 */
    uint64_t urged;   /* the stager has been told to hurry with the steps before this */
} fp_herald;

/* There may be something new to tell. With `afresh`, a tap has heard nothing yet. */
void fp_herald_look(struct fp_feed *feed, bool afresh);
/* Some rank cannot go on until the steps before `end` are drained. */
cairn_status fp_herald_urge(struct fp_feed *feed, uint64_t end);
void fp_herald_stop(struct fp_feed *feed);

#endif
