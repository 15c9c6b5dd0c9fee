/* Walking set bits costs one branch that cannot be predicted for 64 rows, where testing each row
 * costs one for each. */
#include "flexpath/derive/sieve.h"

#include "ffs/vectors.h"

#include <endian.h>
#include <string.h>

/* The product gathers the low bit of each byte in its top byte. */
static FFS_INLINE uint64_t bits_of(const uint8_t marks[64])
{
    uint64_t bits = 0, eight;

    for (size_t i = 0; i < 64; i += 8) {
        memcpy(&eight, marks + i, sizeof eight);
        bits |= (le64toh(eight) & 0x0101010101010101) * 0x0102040810204080 >> 56 << i;
    }
    return bits;
}

FFS_VECTORISED size_t fp_sieve_make(uint64_t *sieve, const uint8_t *marks, size_t rows)
{
    uint8_t last[64] = {0};
    size_t kept = 0;

    for (size_t i = 0; i < fp_sieve_words(rows); i++, marks += 64) {
        sieve[i] = bits_of(i < rows / 64 ? marks : memcpy(last, marks, rows % 64));
        kept += (size_t)__builtin_popcountll(sieve[i]);
    }
    return kept;
}

static FFS_INLINE void copy_rows(char *restrict out, const char *restrict in, const uint64_t *sieve,
                                 size_t rows, size_t size)
{
    for (size_t i = 0; i < fp_sieve_words(rows); i++) {
        for (uint64_t bits = sieve[i]; bits; bits &= bits - 1, out += size)
            memcpy(out, in + (64 * i + (size_t)__builtin_ctzll(bits)) * size, size);
    }
}

void fp_sieve_copy(char *out, const char *in, const uint64_t *sieve, size_t rows, size_t size)
{
    /* Where the size is a constant, moving a row is an instruction or two and not a call. */
    if (size == 4)
        copy_rows(out, in, sieve, rows, 4);
    else if (size == 8)
        copy_rows(out, in, sieve, rows, 8);
    else if (size == 12)
        copy_rows(out, in, sieve, rows, 12);
    else if (size == 16)
        copy_rows(out, in, sieve, rows, 16);
    else if (size == 24)
        copy_rows(out, in, sieve, rows, 24);
    else if (size > 0)
        copy_rows(out, in, sieve, rows, size);
}
