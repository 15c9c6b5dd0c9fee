/* Holds a rank's reads to what it declared, and to what the publisher kept. The first comes first,
 * so the answer does not depend on what other ranks or subscribers want. These need no lock. */
#ifndef FLEXPATH_BOUNDS_H
#define FLEXPATH_BOUNDS_H

#include "flexpath/subscribe/select.h"

/* Each fails with CAIRN_NOT_FOUND, and says why. */
cairn_status fp_check_declared(const cairn_subscriber *subscriber, const char *name);
/* For one that is not empty. */
cairn_status fp_check_declared_selection(cairn_subscriber *subscriber,
                                         const fp_selection *selection);
/* Whether the array's blocks are those that were put, and may be read. */
cairn_status fp_check_blocks(const cairn_subscriber *subscriber, const fp_array *array);

static inline bool fp_shows_blocks(const fp_array *array)
{
    return !array->limited && !array->discarded;
}

/* What to add to a sentence that says that no block covers a part of the array. */
const char *fp_discard_hint(const fp_array *array);

#endif
