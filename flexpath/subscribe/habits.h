/* Habits: what a subscriber rank has read from one publisher rank. A piece that is read in two
 * steps running is asked for ahead, until a step goes by without it. Zeroed, there are none.
 *
 * On a long link, steps may go by: as many as it takes for the piece, pushed in vain, to cost what
 * a round trip does. */
#ifndef FLEXPATH_HABITS_H
#define FLEXPATH_HABITS_H

#include "cm/base/map.h"
#include "flexpath/piece.h"

typedef struct fp_habit {
    uint64_t hash;
    size_t bytes;
    uint64_t last; /* the step that last read it */
    bool standing;
    uint64_t key[];
} fp_habit;

typedef struct fp_habits {
    fp_words now, before; /* keys, of this step and the last */
    fp_words standing;
    fp_words both; /* these two are kept only for their memory */
    cm_map earlier;
    bool steady; /* the last two steps wanted the same */

    /* On a long link, these take the place of all but `standing`. */
    size_t worth; /* of a round trip, in bytes */
    uint64_t step;
    CM_ARRAY(fp_habit *) recent; /* in the order of their first reading */
    cm_map by_hash;
    bool stirred;
} fp_habits;

/* `bytes` is the piece's size, which counts only on a long link. */
cairn_status fp_habits_note(fp_habits *habits, const uint64_t *key, size_t bytes);

/* Ends a step. `*changed` says that the standing keys must be sent again. */
cairn_status fp_habits_turn(fp_habits *habits, bool *changed);
void fp_habits_free(fp_habits *habits);

#endif
