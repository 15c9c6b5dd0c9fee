/* Making one part of all that a subscriber can see in a step, so that one rank can stand for the
 * whole publisher. Call it with the node's lock held. */
#ifndef FLEXPATH_COPY_H
#define FLEXPATH_COPY_H

#include "flexpath/subscribe/subscriber.h"
#include "flexpath/wants/audience.h"

/* Zeroed but for the first two, it is ready. */
typedef struct fp_copier {
    cairn_subscriber *from;
    cm_pool *pool;

    /* A stager's rank copies the blocks of some of the publisher's, and puts anew what was put
     * once. */
    bool is_stager;
    size_t first_rank, end_rank;
    int rank;

    fp_audience audience;
    bool has_audience;
    cm_slice layout, attributes;
    uint64_t layout_version, attributes_version;
    uint64_t changes, step; /* of the catalog, when the attributes were last copied */

    /* Of the part in the making. */
    bool own;
    uint64_t since, size;
    fp_bytes entries, values;
    CM_ARRAY(fp_block) blocks;
    fp_words keys;
    fp_needs needs;
    CM_ARRAY(cm_slice) chunks;
} fp_copier;

/* The part has the step's own variables if `own` is set, and those that were written only once
 * from the step `since` on. Blocks that are in this process, or lent to it, are not copied. It
 * waits for the others. `turn` must be greater than the last time. */
cairn_status fp_copy_step(fp_copier *self, uint64_t turn, bool own, uint64_t since,
                          cairn_event **part);
/* The same in two halves, for an owner that reads `blocks` itself. It lays them end to end, each
 * rounded up to FP_ALIGNMENT, in chunks of `size` bytes in all. */
cairn_status fp_copy_plan(fp_copier *self, uint64_t turn, bool own, uint64_t since);
cairn_status fp_copy_seal(fp_copier *self, const cm_slice *chunks, size_t count,
                          cairn_event **part);
void fp_copier_free(fp_copier *self);

#endif
