/* What a publisher rank's subscribers want between them, and with `unwatched=discard` the cropping
 * of its blocks to that. It is the caller's alone; calls that need the node's lock say so. */
#ifndef FLEXPATH_AUDIENCE_H
#define FLEXPATH_AUDIENCE_H

#include "cm/base/arena.h"
#include "flexpath/memory.h"
#include "flexpath/publish/draft.h"
#include "flexpath/wants/interest.h"

/* The copying of one piece out of a block. */
typedef struct fp_cut {
    void *to;
    const void *from;
    ffs_grid grid;
    size_t element, bytes;
} fp_cut;

typedef struct fp_audience {
    fp_interest interest; /* as it was when the step began */
    uint64_t version;     /* one more than that of the marks that it was made from */
    bool cropping;

    fp_words pieces;       /* of the block in hand: each one's start and count */
    cm_arena lent;         /* borrowed blocks that are not kept whole, */
    CM_ARRAY(fp_cut) cuts; /* and what is to be copied from them when the step ends */
} fp_audience;

/* audience.c */

/* With the lock: takes account of subscribers that have come or gone. */
cairn_status fp_audience_refresh(cairn_publisher *publisher);
void fp_audience_free(fp_audience *audience);

/* crop.c */

bool fp_audience_wants_whole(const fp_audience *audience, const fp_description *block);

static inline bool fp_is_cropped(const fp_audience *audience, const fp_description *block)
{
    return audience->cropping && !fp_audience_wants_whole(audience, block);
}

/* Sets `pieces` to what is wanted of a block. `*room` is enough for them in a part. */
cairn_status fp_crop_find_pieces(fp_audience *audience, const fp_description *block, size_t *room);

/* These add a block that is cropped: its description, and then any pieces that are wanted. */
cairn_status fp_crop_put(fp_audience *audience, fp_draft *draft, const fp_description *block,
                         const cairn_memory *memory, const void *data);
cairn_status fp_crop_borrow(fp_audience *audience, fp_draft *draft, const fp_description *block,
                            void **data);
/* Copies the pieces of borrowed blocks, once they have been filled. */
void fp_crop_end_step(fp_audience *audience);

#endif
