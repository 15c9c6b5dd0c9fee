/* Reading records that were encoded for another type, or on another kind of machine. */
#ifndef FFS_CONVERT_H
#define FFS_CONVERT_H

#include "ffs/grid.h"
#include "ffs/type.h"

#include <cairn/codec.h>

/* The codec refuses a foreign type. Its encodings are read with a converter. */
static inline bool ffs_type_is_foreign(const cairn_type *type)
{
    return type->foreign;
}

/* The same fields laid out for this machine, valid as long as `type` is; itself if it is native. */
static inline const cairn_type *ffs_type_native(const cairn_type *type)
{
    return type->native;
}

/* cairn_convert_encoded for an encoding with detached arrays, under the rules of ffs_decode, except
 * that these may be read. `*converted` may point into `encoded` and into them. */
cairn_status ffs_convert_decoding(cairn_converter *converter, void *encoded, size_t size,
                                  const ffs_span *detached, size_t count, const void **converted);

/* Converts a row of sound records between flat types of this machine, into the caller's memory. It
 * goes over the row once for each field, so the row should fit in the cache. */
cairn_status ffs_convert_flat(cairn_converter *converter, char *to, const char *from, ffs_axis row);

#endif
