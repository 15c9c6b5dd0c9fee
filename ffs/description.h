/* The canonical description of a type; doc/record-files.md has the format. A type has exactly one,
 * for ever, since its id is the hash of it: what later releases add takes new kinds and shapes. */
#ifndef FFS_DESCRIPTION_H
#define FFS_DESCRIPTION_H

#include "ffs/type.h"

#include <float.h>

enum {
    FFS_DESCRIPTION_VERSION = 1,
    FFS_LITTLE_ENDIAN = 1,
    FFS_BIG_ENDIAN = 2,
    FFS_BYTE_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? FFS_BIG_ENDIAN : FFS_LITTLE_ENDIAN,
};

typedef enum ffs_shape {
    FFS_SINGLE,
    FFS_FIXED,
    FFS_DYNAMIC,
} ffs_shape;

/* Describes a checked layout. The caller frees description->data. */
cairn_status ffs_describe(const ffs_layout *layout, ffs_span *description);

bool ffs_same_description(ffs_span a, ffs_span b);

#endif
