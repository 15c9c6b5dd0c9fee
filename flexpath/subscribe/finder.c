#include "flexpath/subscribe/finder.h"

/* The words in the key of the piece at `at`, or 0 if no whole piece is there. */
static size_t key_words_at(const fp_parcel *parcel, size_t at)
{
    return at < parcel->piece_words
               ? fp_key_words(parcel->pieces + at, parcel->piece_words - at - 1)
               : 0;
}

static bool is_at(const fp_parcel *parcel, size_t at, const uint64_t *key, size_t words)
{
    return key_words_at(parcel, at) == words &&
           memcmp(parcel->pieces + at, key, words * sizeof *key) == 0;
}

/* A piece that is left out for want of memory is asked for again. */
static void index_pieces(fp_finder *finder, const fp_parcel *parcel)
{
    for (size_t at = 0, words; (words = key_words_at(parcel, at)); at += words + 1)
        (void)cm_map_put(&finder->places, fp_key_hash(parcel->pieces + at, words),
                         CM_AS_POINTER(at + 1));
}

bool fp_finder_find(fp_finder *finder, const fp_parcel *parcel, const uint64_t *key,
                    uint64_t *offset)
{
    size_t words = fp_key_words(key, FP_KEY_MAX), at = finder->next;

    if (!is_at(parcel, at, key, words)) {
        if (!finder->places.count)
            index_pieces(finder, parcel);
        at = (uintptr_t)cm_map_get(&finder->places, fp_key_hash(key, words)) - 1;
        if (!is_at(parcel, at, key, words))
            return false;
    }
    *offset = parcel->pieces[at + words];
    finder->next = at + words + 1;
    return true;
}
