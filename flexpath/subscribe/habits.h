/* Habits: what a subscriber rank has read from one publisher rank. A piece that is read in two
 * steps running is asked for ahead, until a step goes by without it. Zeroed, there are none. */
#ifndef FLEXPATH_HABITS_H
#define FLEXPATH_HABITS_H

#include "cm/base/map.h"
#include "flexpath/piece.h"

typedef struct fp_habits {
    fp_words now, before; /* keys, of this step and the last */
    fp_words standing;
    fp_words both; /* these two are kept only for their memory */
    cm_map earlier;
    bool steady; /* the last two steps wanted the same */
} fp_habits;

static inline cairn_status fp_habits_note(fp_habits *habits, const uint64_t *key)
{
    return fp_append_words(&habits->now, key, fp_key_size(key));
}

/* Ends a step. `*changed` says that the standing keys must be sent again. */
cairn_status fp_habits_turn(fp_habits *habits, bool *changed);
void fp_habits_free(fp_habits *habits);

#endif
