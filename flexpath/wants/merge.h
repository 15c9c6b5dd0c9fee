/* Making few wants of many: the boxes of ranks that share out an array become one again. */
#ifndef FLEXPATH_WANTS_MERGE_H
#define FLEXPATH_WANTS_MERGE_H

#include "flexpath/layout.h"

/* Adds to `merged` wants that cover the same, in order of their names; or more than the same, to
 * leave a name no more than `most_boxes` of any one number of dimensions. */
cairn_status fp_wants_merge(const fp_bytes *wants, size_t most_boxes, fp_bytes *merged);

/* Grows the box at `start` and `count` until it holds `box` too. */
void fp_box_widen(size_t *start, size_t *count, ffs_box box);

#endif
