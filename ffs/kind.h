/* What each kind of element is on this machine. */
#ifndef FFS_KIND_H
#define FFS_KIND_H

#include <cairn/types.h>

/* The largest value of an integer kind, or 0 for any other kind. */
uint64_t ffs_kind_maximum(cairn_kind kind);

/* Of one element of a field, whose kind is known and whose type is set if it needs one. */
size_t ffs_element_size(const cairn_field *field);
size_t ffs_element_alignment(const cairn_field *field);

#endif
