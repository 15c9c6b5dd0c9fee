/* Attribute lists. A list is kept in its encoding, which doc/record-files.md sets out, so sending
 * one is a copy, and receiving one is a check. */
#ifndef FFS_ATTRIBUTES_H
#define FFS_ATTRIBUTES_H

#include "ffs/type.h"

#include <cairn/attributes.h>

/* Zeroed, it is empty. */
struct cairn_attributes {
    char *bytes;
    size_t size;
    size_t capacity; /* 0 if the bytes are another's, and then it must not be changed */
};

static inline ffs_span ffs_attributes_encoding(const cairn_attributes *attributes)
{
    return attributes ? (ffs_span){attributes->bytes, attributes->size} : (ffs_span){NULL, 0};
}

/* NULL if the list is empty. */
static inline const cairn_attributes *ffs_attributes_if_any(const cairn_attributes *attributes)
{
    return attributes && attributes->size ? attributes : NULL;
}

/* Checks an encoding that is not trusted, and makes `view` show it where it lies. */
cairn_status ffs_attributes_decode(ffs_span encoding, cairn_attributes *view);

#endif
