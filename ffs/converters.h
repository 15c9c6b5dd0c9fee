/* Converters for the pairs of types that were met most lately. */
#ifndef FFS_CONVERTERS_H
#define FFS_CONVERTERS_H

#include "ffs/convert.h"

#include <string.h>

/* NULL is an empty set. */
typedef struct ffs_converters ffs_converters;

/* Types with one name are versions of each other, and only they are converted unasked. */
static inline bool ffs_types_are_akin(const cairn_type *a, const cairn_type *b)
{
    return strcmp(a->name, b->name) == 0;
}

/* The converter is valid until the next call. CAIRN_WRONG_TYPE unless the types are akin. */
cairn_status ffs_converters_get(ffs_converters **set, const cairn_type *from, const cairn_type *to,
                                cairn_converter **converter);
/* The same, whatever the types' names. */
cairn_status ffs_converters_get_any(ffs_converters **set, const cairn_type *from,
                                    const cairn_type *to, cairn_converter **converter);
void ffs_converters_free(ffs_converters *set);

#endif
