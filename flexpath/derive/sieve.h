/* Sieves: a bit for each row of a block, which is set if the row is kept. */
#ifndef FLEXPATH_SIEVE_H
#define FLEXPATH_SIEVE_H

#include <stddef.h>
#include <stdint.h>

static inline size_t fp_sieve_words(size_t rows)
{
    return (rows + 63) / 64;
}

/* `marks` has a byte of 0 or 1 for each row. Returns how many are kept. */
size_t fp_sieve_make(uint64_t *sieve, const uint8_t *marks, size_t rows);
/* Copies the kept rows, of `size` bytes each, end to end. */
void fp_sieve_copy(char *out, const char *in, const uint64_t *sieve, size_t rows, size_t size);

#endif
