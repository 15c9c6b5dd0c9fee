/* What a rank has written only once, such as a mesh. A subscriber that joins later gets it with its
 * first step. Call these with the node's lock held; zeroed, a heritage is empty. */
#ifndef FLEXPATH_HERITAGE_H
#define FLEXPATH_HERITAGE_H

#include "flexpath/part.h"

typedef struct fp_heritage {
    cm_map variables;   /* every name that has been put */
    cm_list kept;       /* of those, the ones that are copied here, oldest first */
    cm_list repeated;   /* the others, least recently put first */
    size_t later_bytes; /* what is kept from after the first step */
    uint64_t first_step;
    uint64_t layout_version;
    cairn_event *newest; /* the last part, if it had new names; the next tells which to copy */
    uint64_t changes;    /* grows whenever what is kept changes */
    bool overflowed;
} fp_heritage;

void fp_heritage_init(fp_heritage *heritage);

/* Starts from what an earlier run had written only once. `last` is that run's last part, with its
 * own heritage added, and `before` is the part before it, or NULL. A variable that this run puts
 * takes the place of one that was adopted, and is as new. */
cairn_status fp_heritage_adopt(fp_heritage *heritage, const cairn_event *last,
                               const cairn_event *before);

/* Notes each part, in order. What the first step holds is always kept. Of what comes later, the
 * oldest goes once there is more than `limit`, which sets `overflowed`. */
cairn_status fp_heritage_note(fp_heritage *heritage, cairn_event *part, size_t limit);

/* Gives what was written from the step `since` up to `step` as a part, or NULL if that is nothing.
 */
cairn_status fp_heritage_part(const fp_heritage *heritage, uint64_t since, uint64_t step,
                              cairn_node *node, cm_pool *pool, cairn_event **part);

void fp_heritage_free(fp_heritage *heritage);

#endif
