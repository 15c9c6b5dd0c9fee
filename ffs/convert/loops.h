/* Vectorised loops over arrays of integers, floats and doubles. */
#ifndef FFS_CONVERT_LOOPS_H
#define FFS_CONVERT_LOOPS_H

#include <cairn/types.h>

/* False if a number did not fit, by the rules of ffs_store_number. `from` may be misaligned. */
typedef bool ffs_loop(void *restrict to, const void *restrict from, size_t count);

/* NULL unless both kinds are integers, float32 or float64. */
ffs_loop *ffs_loop_between(cairn_kind from, cairn_kind to);

/* Reverses the bytes of each number, of 2, 4 or 8 bytes. */
ffs_loop *ffs_loop_swapping(size_t size);

#endif
