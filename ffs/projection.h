/* Rows of flat records, cut down to the fields that a reader has, and converted to its type. */
#ifndef FFS_PROJECTION_H
#define FFS_PROJECTION_H

#include "cm/base/array.h"
#include "ffs/convert.h"
#include "ffs/grid.h"

/* Some of a record's bytes. */
typedef struct ffs_stretch {
    uint64_t offset, size;
} ffs_stretch;

/* Stretches that rise and do not overlap. Packed, a record is just these, end to end. With none, it
 * is the whole record. */
typedef struct ffs_projection {
    const ffs_stretch *stretches;
    size_t count;
} ffs_projection;

typedef CM_ARRAY(ffs_stretch) ffs_stretches;

/* Lists the stretches of `from` that a converter to `to` reads; none if that is all of it. */
cairn_status ffs_project(const cairn_type *from, const cairn_type *to, ffs_stretches *stretches);

/* The bytes in a packed record, or 0 if the projection is not one of records of `size` bytes. */
size_t ffs_projected_size(ffs_projection projection, size_t size);

/* An ffs_row_visitor that packs records. `projection` is an ffs_projection that has stretches. */
cairn_status ffs_pack_row(void *projection, char *to, const char *from, ffs_axis row);

typedef struct ffs_row_conversion {
    cairn_converter *converter; /* between flat types of this machine */
    ffs_projection packed;      /* how the records to be converted are packed */
    char *scratch;              /* of ffs_conversion_scratch bytes */
} ffs_row_conversion;

size_t ffs_conversion_scratch(const cairn_type *from);

/* An ffs_row_visitor that converts records, which need not be trusted. It writes all their bytes.
 */
cairn_status ffs_convert_row(void *conversion, char *to, const char *from, ffs_axis row);

#endif
