/* Finding pieces in one parcel's listing. Zeroed or reset, a finder is ready for another parcel. */
#ifndef FLEXPATH_FINDER_H
#define FLEXPATH_FINDER_H

#include "cm/base/map.h"
#include "flexpath/piece.h"
#include "flexpath/wire.h"

typedef struct fp_finder {
    size_t next;   /* pieces are usually wanted in the order that they came */
    cm_map places; /* for when they are not: by half of a digest, one more than its place */
} fp_finder;

/* Gives the piece's offset in the parcel's attachments. */
bool fp_finder_find(fp_finder *finder, const fp_parcel *parcel, const uint64_t *key,
                    uint64_t *offset);

static inline void fp_finder_reset(fp_finder *finder)
{
    if (finder->places.entries)
        cm_map_free(&finder->places);
    finder->next = 0;
}

#endif
