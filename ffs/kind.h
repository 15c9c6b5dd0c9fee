/* What each kind of element is on this machine. */
#ifndef FFS_KIND_H
#define FFS_KIND_H

#include <cairn/types.h>

/* The largest value of an integer kind, or 0 for any other kind. */
uint64_t ffs_kind_maximum(cairn_kind kind);

static inline bool ffs_kind_is_signed(cairn_kind kind)
{
    return kind <= CAIRN_INT64;
}

static inline bool ffs_kind_is_complex(cairn_kind kind)
{
    return kind == CAIRN_COMPLEX64 || kind == CAIRN_COMPLEX128;
}

/* Of any kind but a record or an enum. */
size_t ffs_kind_bytes(cairn_kind kind);

/* Of one element of a field, whose kind is known and whose type is set if it needs one. */
size_t ffs_element_size(const cairn_field *field);
size_t ffs_element_alignment(const cairn_field *field);

#endif
