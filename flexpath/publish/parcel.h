/* Parcels: blocks that are filled before they are put. */
#ifndef FLEXPATH_PARCEL_H
#define FLEXPATH_PARCEL_H

#include "flexpath/part.h"

#include <cairn/arrays.h>

struct cairn_parcel {
    cairn_node *node;
    const cm_pool *pool; /* which its memory keeps alive */
    cm_slice memory;     /* with zeros after `size`, up to a multiple of FP_ALIGNMENT */
    size_t size;
};

#endif
