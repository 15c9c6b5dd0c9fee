/* Changing the kind of an array's numbers, as C's casts do, but with none of their undefined
 * results. */
#ifndef FFS_CAST_H
#define FFS_CAST_H

#include "ffs/kernels.h"

/* Any kind of number becomes any other, except that a complex one stays complex. */
bool ffs_can_cast(cairn_kind from, cairn_kind to);
/* Whether some number of the one kind does not fit the other. */
bool ffs_cast_may_fail(cairn_kind from, cairn_kind to);

/* A real kind takes the nearest value, which may be an infinity. An integer kind drops the
 * fraction, and does not take a NaN or a number outside its range. Returns the index of the first
 * that does not fit, or else the count. The arrays do not overlap. */
size_t ffs_cast(void *out, cairn_kind to, ffs_numbers in);

#endif
