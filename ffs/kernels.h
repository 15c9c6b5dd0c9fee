/* Common work on arrays of numbers, vectorised for the processor that runs it. `kind` is any
 * integer kind, CAIRN_FLOAT32 or CAIRN_FLOAT64. Results do not depend on the processor. */
#ifndef FFS_KERNELS_H
#define FFS_KERNELS_H

#include <cairn/types.h>

typedef struct ffs_numbers {
    cairn_kind kind;
    const void *data;
    size_t count;
} ffs_numbers;

/* Adds in double precision, in a fixed order that is not the order of the elements. */
double ffs_sum_real(ffs_numbers numbers);
/* For integer kinds. The sum wraps. */
uint64_t ffs_sum_integer(ffs_numbers numbers);

/* Writes the least and the greatest, as elements of the kind, of one number or more. NaNs are
 * passed over, unless there is nothing else. */
void ffs_extrema(ffs_numbers numbers, void *least, void *greatest);

/* Adds to `bins` counters of equal width from `low` to `high`, which are finite and in order. The
 * last bin includes `high`. Numbers outside the range, and NaNs, are not counted. `counts` is of a
 * 32-bit or 64-bit integer kind, `count_size` bytes each. */
void ffs_histogram(ffs_numbers numbers, double low, double high, void *counts, size_t count_size,
                   size_t bins);

/* `in` has `rows` rows of `columns` elements of `size` bytes. The two do not overlap. */
void ffs_transpose(void *out, const void *in, size_t rows, size_t columns, size_t size);

#endif
