#include "ffs/hash.h"

#include <xxhash.h>

/* Uses the widest vectors that the processor has. Only some builds of libxxhash export it. */
extern XXH64_hash_t XXH3_64bits_dispatch(const void *data, size_t size) __attribute__((weak));

uint64_t ffs_hash(const void *data, size_t size)
{
    return XXH3_64bits_dispatch ? XXH3_64bits_dispatch(data, size) : XXH3_64bits(data, size);
}
