/* What a subscriber rank has wanted of one publisher rank. A piece that is wanted in two steps
 * running is asked for ahead, until a step goes by without it. Zeroed, there are no wants. */
#ifndef FLEXPATH_WANTS_H
#define FLEXPATH_WANTS_H

#include "cm/base/map.h"
#include "flexpath/piece.h"

typedef struct fp_wants {
    fp_words now, before; /* keys, of this step and the last */
    fp_words standing;
    fp_words both; /* these two are kept only for their memory */
    cm_map earlier;
    bool steady; /* the last two steps wanted the same */
} fp_wants;

static inline cairn_status fp_wants_note(fp_wants *wants, const uint64_t *key)
{
    return fp_append_words(&wants->now, key, fp_key_size(key));
}

/* Ends a step. `*changed` says that the standing keys must be sent again. */
cairn_status fp_wants_turn(fp_wants *wants, bool *changed);
void fp_wants_free(fp_wants *wants);

#endif
