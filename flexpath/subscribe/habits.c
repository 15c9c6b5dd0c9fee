#include "flexpath/subscribe/habits.h"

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
static cairn_status intersect(const fp_habits *habits, cm_map *earlier, fp_words *both)
{
    size_t words;

    both->count = 0;
    cm_map_recycle(earlier);
    for (size_t at = 0; at < habits->before.count; at += words)
        CM_TRY(cm_map_put(earlier, next_hash(&habits->before, at, &words), both));
    for (size_t at = 0; at < habits->now.count; at += words) {
        if (cm_map_remove(earlier, next_hash(&habits->now, at, &words)))
            CM_TRY(fp_append_words(both, habits->now.at + at, words));
    }
    return CAIRN_OK;
}

cairn_status fp_habits_turn(fp_habits *habits, bool *changed)
{
    bool repeated = same(&habits->now, &habits->before);
    cairn_status status = CAIRN_OK;

    *changed = false;
    if (!repeated || !habits->steady) {
        status = intersect(habits, &habits->earlier, &habits->both);
        *changed = status == CAIRN_OK && !same(&habits->both, &habits->standing);
        if (*changed)
            swap(&habits->both, &habits->standing);
    }
    habits->steady = repeated;
    swap(&habits->before, &habits->now);
    habits->now.count = 0;
    return status;
}

void fp_habits_free(fp_habits *habits)
{
    free(habits->now.at);
    free(habits->before.at);
    free(habits->standing.at);
    free(habits->both.at);
    cm_map_free(&habits->earlier);
}
