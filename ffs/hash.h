/* The hash behind type ids and checksums. Its values are stored in files and never change. */
#ifndef FFS_HASH_H
#define FFS_HASH_H

#include <stddef.h>
#include <stdint.h>

/* XXH3, 64 bits, with no seed. */
uint64_t ffs_hash(const void *data, size_t size);

#endif
