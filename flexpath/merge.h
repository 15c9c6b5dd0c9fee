/* Making one part of those of several ranks. Call it with the node's lock held. */
#ifndef FLEXPATH_MERGE_H
#define FLEXPATH_MERGE_H

#include "flexpath/part.h"

/* A part in the making. Set `lead.step`, and zero the rest. */
typedef struct fp_merger {
    fp_part lead;
    bool unversioned; /* one of the parts has a layout that is like no other */
    CM_ARRAY(cairn_event *) parts;
} fp_merger;

/* Takes over a part whose entries have been checked, whatever the status. Add them in rank order.
 */
cairn_status fp_merger_add(fp_merger *merger, cairn_event *part);
/* Gives a part that has their blocks in order, and of their values and attributes those that
 * count. Its layout's version is the sum of theirs and the lead's. Without `blocks` it has no
 * chunks.
 */
cairn_status fp_merger_finish(fp_merger *merger, bool blocks, cairn_node *node, cm_pool *pool,
                              cairn_event **merged);
void fp_merger_free(fp_merger *merger);

#endif
