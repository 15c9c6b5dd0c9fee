#include "flexpath/subscribe/finder.h"

static bool is_same(fp_digest a, fp_digest b)
{
    return a.low == b.low && a.high == b.high;
}

bool fp_finder_find(fp_finder *finder, const fp_parcel *parcel, const uint64_t *key,
                    uint64_t *offset)
{
    const fp_listed *pieces = (const fp_listed *)(const void *)parcel->pieces;
    size_t count = parcel->piece_words * sizeof *parcel->pieces / sizeof *pieces, at = finder->next;
    fp_digest digest = fp_digest_of(key, fp_key_size(key));

    if (at >= count || !is_same(pieces[at].digest, digest)) {
        /* A piece that is left out for want of memory is asked for again. */
        for (size_t i = finder->places.count ? count : 0; i < count; i++)
            (void)cm_map_put(&finder->places, pieces[i].digest.low, CM_AS_POINTER(i + 1));
        at = (uintptr_t)cm_map_get(&finder->places, digest.low) - 1;
        if (at >= count || !is_same(pieces[at].digest, digest))
            return false;
    }
    *offset = pieces[at].offset;
    finder->next = at + 1;
    return true;
}
