#include "flexpath/subscribe/habits.h"

enum {
    LEAST_BYTES = 1 << 10 /* that a piece is taken to cost, which bounds how long it is recalled */
};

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

cairn_status fp_habits_note(fp_habits *habits, const uint64_t *key, size_t bytes)
{
    size_t words = fp_key_size(key);

    if (!habits->worth)
        return fp_append_words(&habits->now, key, words);

    uint64_t hash = fp_digest_of(key, words).low;
    fp_habit *habit = cm_map_get(&habits->by_hash, hash);

    if (habit) {
        habits->stirred |= !habit->standing && habit->last != habits->step;
        habit->standing |= habit->last != habits->step;
    } else {
        CM_TRY(CM_RESERVE(&habits->recent, 1));
        habit = calloc(1, sizeof *habit + words * sizeof *key);
        if (!habit || cm_map_put(&habits->by_hash, hash, habit) != CAIRN_OK) {
            free(habit);
            return cm_fail_memory();
        }
        habit->hash = hash;
        memcpy(habit->key, key, words * sizeof *key);
        habits->recent.at[habits->recent.count++] = habit;
    }
    habit->bytes = CM_MAX(bytes, LEAST_BYTES);
    habit->last = habits->step;
    return CAIRN_OK;
}

static void forget_stale(fp_habits *habits)
{
    size_t kept = 0;

    for (size_t i = 0; i < habits->recent.count; i++) {
        fp_habit *habit = habits->recent.at[i];

        if (habits->step - habit->last <= habits->worth / habit->bytes) {
            habits->recent.at[kept++] = habit;
            continue;
        }
        habits->stirred |= habit->standing;
        cm_map_remove(&habits->by_hash, habit->hash);
        free(habit);
    }
    habits->recent.count = kept;
}

static cairn_status turn_on_long_link(fp_habits *habits, bool *changed)
{
    forget_stale(habits);
    *changed = habits->stirred;
    habits->stirred = false;
    habits->step++;
    if (*changed)
        habits->standing.count = 0;
    for (size_t i = 0; *changed && i < habits->recent.count; i++) {
        const fp_habit *habit = habits->recent.at[i];

        if (habit->standing)
            CM_TRY(fp_append_words(&habits->standing, habit->key, fp_key_size(habit->key)));
    }
    return CAIRN_OK;
}

cairn_status fp_habits_turn(fp_habits *habits, bool *changed)
{
    if (habits->worth)
        return turn_on_long_link(habits, changed);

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
    for (size_t i = 0; i < habits->recent.count; i++)
        free(habits->recent.at[i]);
    free((void *)habits->recent.at);
    cm_map_free(&habits->by_hash);
}
