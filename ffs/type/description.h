/* The canonical description of a type; doc/encoding.md has the format. A type has exactly one, for
 * ever, since its id is the hash of it: what later releases add takes new codes. */
#ifndef FFS_TYPE_DESCRIPTION_H
#define FFS_TYPE_DESCRIPTION_H

#include "ffs/type.h"

enum {
    FFS_DESCRIBES_STRUCTURE = 1,
    FFS_DESCRIBES_ENUM = 2,
};

enum {
    FFS_LITTLE_ENDIAN = 1,
    FFS_BIG_ENDIAN = 2,
    FFS_BYTE_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? FFS_BIG_ENDIAN : FFS_LITTLE_ENDIAN,
    FFS_OTHER_ORDER = FFS_LITTLE_ENDIAN + FFS_BIG_ENDIAN - FFS_BYTE_ORDER,
};

enum {
    FFS_KIND_RELATIVE = 64, /* in place of CAIRN_RECORD, for a structure of the same family */
};

enum {
    FFS_SINGLE,
    FFS_FIXED,
    FFS_DYNAMIC,
    FFS_SHAPED,
    FFS_WITH_FALLBACK, /* is added to any of those */
};

/* Gives each type of a family its description and id. */
cairn_status ffs_describe(struct ffs_family *family);

bool ffs_same_description(ffs_span a, ffs_span b);

/* For two types with one id. */
cairn_status ffs_check_same_type(const cairn_type *a, const cairn_type *b);

#endif
