#include "flexpath/subscribe/wants.h"

static bool same(const fp_words *a, const fp_words *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->at, b->at, a->count * sizeof *a->at) == 0);
}

static void swap(fp_words *a, fp_words *b)
{
    fp_words first = *a;

    *a = *b;
    *b = first;
}

static uint64_t next_hash(const fp_words *keys, size_t at, size_t *words)
{
    *words = fp_key_size(keys->at + at);
    return fp_digest_of(keys->at + at, *words).low;
}

/* The keys of `now`, in its order and once each, that are in `before` too. */
static cairn_status intersect(const fp_wants *wants, cm_map *earlier, fp_words *both)
{
    size_t words;

    both->count = 0;
    cm_map_recycle(earlier);
    for (size_t at = 0; at < wants->before.count; at += words)
        CM_TRY(cm_map_put(earlier, next_hash(&wants->before, at, &words), both));
    for (size_t at = 0; at < wants->now.count; at += words) {
        if (cm_map_remove(earlier, next_hash(&wants->now, at, &words)))
            CM_TRY(fp_append_words(both, wants->now.at + at, words));
    }
    return CAIRN_OK;
}

cairn_status fp_wants_turn(fp_wants *wants, bool *changed)
{
    bool repeated = same(&wants->now, &wants->before);
    cairn_status status = CAIRN_OK;

    *changed = false;
    if (!repeated || !wants->steady) {
        status = intersect(wants, &wants->earlier, &wants->both);
        *changed = status == CAIRN_OK && !same(&wants->both, &wants->standing);
        if (*changed)
            swap(&wants->both, &wants->standing);
    }
    wants->steady = repeated;
    swap(&wants->before, &wants->now);
    wants->now.count = 0;
    return status;
}

void fp_wants_free(fp_wants *wants)
{
    free(wants->now.at);
    free(wants->before.at);
    free(wants->standing.at);
    free(wants->both.at);
    cm_map_free(&wants->earlier);
}
