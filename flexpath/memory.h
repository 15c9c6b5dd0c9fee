/* Where the elements of a block or a selection lie in a caller's memory. */
#ifndef FLEXPATH_MEMORY_H
#define FLEXPATH_MEMORY_H

#include "ffs/grid.h"

#include <cairn/arrays.h>

typedef struct fp_placement {
    size_t offset; /* of the first element */
    size_t pitches[FFS_MAX_DIMS];
} fp_placement;

static inline bool fp_memory_is_plain(const cairn_memory *memory)
{
    return !memory->shape && !memory->start && !memory->column_major;
}

/* Checks that `memory` has room for `count` elements of the variable `name`, and places them. */
cairn_status fp_memory_place(const cairn_memory *memory, const char *name, size_t ndims,
                             const size_t *count, size_t element, fp_placement *placement);

#endif
