/* Particles come and go, and graphs grow, so some blocks change their size in most steps. If
 * nothing else in a layout has changed, a notice has only those sizes: for each joined or per-rank
 * block its rows, and for each single record its bytes. */
#ifndef FLEXPATH_RESIZE_H
#define FLEXPATH_RESIZE_H

#include "flexpath/layout.h"

/* In the rank of an fp_layout_lead, this says that sizes follow, and not a layout. */
#define FP_RESIZED ((uint64_t)1 << 63)

/* `layouts` ends with a lead at `start`, and its layout. `*outline` is a hash of all but the sizes
 * in the layout that the subscriber has, or 0. If it is this one's too, leaves only the sizes. */
cairn_status fp_layout_abridge(fp_bytes *layouts, size_t start, uint64_t *outline,
                               fp_bytes *scratch);

/* Gives a checked layout new sizes, which need not be trusted or aligned. Check it again after. */
cairn_status fp_layout_resize(fp_bytes *layout, const char *sizes, size_t bytes);

#endif
