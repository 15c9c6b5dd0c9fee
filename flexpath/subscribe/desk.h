/* The memory that reading works in. It is kept from step to step, so that a steady stream allocates
 * nothing. Zeroed, these are empty. */
#ifndef FLEXPATH_DESK_H
#define FLEXPATH_DESK_H

#include "cm/base/map.h"
#include "ffs/box_tree.h"
#include "ffs/converters.h"
#include "flexpath/piece.h"

typedef struct fp_plan {
    /* For each piece: its block's place in the array, its key, and an fp_need's `where`. */
    fp_words pieces;
    bool overlapping;

    bool valid;       /* it is the plan for these: */
    uint64_t type;    /* the id of what records are converted to, or 0 */
    fp_words indexes; /* the points; or else the start, count and stride */
    size_t point_count;
} fp_plan;

typedef struct fp_desk {
    fp_plan block_plan; /* for a selection within a block */
    ffs_stretches fields;
    ffs_indexes candidates;
    CM_ARRAY(ffs_box) met;
    fp_words sorting;
    ffs_converters *converters;
    fp_bytes scratch;

    CM_ARRAY(fp_bytes) records; /* that cairn_get_record has given in this step */
    cm_map given;               /* the same, by a hash of the block and the type */
} fp_desk;

void fp_plan_free(fp_plan *plan);
/* The step is over. */
void fp_desk_clear(fp_desk *desk);
void fp_desk_free(fp_desk *desk);

#endif
