/* An interest is a set of wants: one rank's, one subscriber's, or those of all a publisher's
 * subscribers. Zeroed, it is an interest in everything.
 *
 * Each want is an entry in the form of a value, whose name may be a pattern and whose box, unless
 * it has no dimensions, is a limit. A run of them is what travels with a join. */
#ifndef FLEXPATH_INTEREST_H
#define FLEXPATH_INTEREST_H

#include "cm/base/map.h"
#include "flexpath/layout.h"

enum {
    FP_MAX_WANTS_SIZE = 4 << 20, /* bytes of entries */
    FP_MOST_BOXES = 256,         /* for one name, in what travels */
};

typedef struct fp_interest {
    bool limited;
    fp_bytes wants;                      /* merged, and in order of their names */
    cm_map names;                        /* the first want of each plain name */
    CM_ARRAY(const fp_entry *) patterns; /* and of each pattern */
} fp_interest;

/* These two add to a run of wants. The second takes a run from a peer, where none means all. */
cairn_status fp_wants_add(fp_bytes *wants, const char *name, ffs_box box);
cairn_status fp_wants_add_declared(fp_bytes *wants, const char *declared, size_t size);

/* Makes a run of wants the interest, in place of what it was; or fails, and leaves it alone. If a
 * name has over `most_boxes` once they are merged, neighbours give way to the box around them. */
cairn_status fp_interest_set(fp_interest *interest, const fp_bytes *wants, size_t most_boxes);
/* The same from what a subscriber has declared; and the other way. */
cairn_status fp_interest_read(fp_interest *interest, const char *declared, size_t size);
cairn_status fp_interest_write(const fp_interest *interest, fp_bytes *declared);
void fp_interest_free(fp_interest *interest);

/* Walks the wants of a limited interest that match a name. Start with the rest zeroed. */
typedef struct fp_match {
    const fp_interest *interest;
    const char *name;
    size_t tried; /* the plain name, and then each pattern */
    const fp_entry *want;
} fp_match;

const fp_entry *fp_next_match(fp_match *match);

/* Whether a want limits a variable. `ndims` is 0 for any but a global array. */
static inline bool fp_want_limits(const fp_entry *want, size_t ndims)
{
    return ndims > 0 && want->ndims == ndims;
}

static inline size_t fp_global_ndims(const fp_entry *entry)
{
    return entry->form == CAIRN_GLOBAL_ARRAY ? entry->ndims : 0;
}

static inline bool fp_interest_names(const fp_interest *interest, const char *name)
{
    return !interest->limited || fp_next_match(&(fp_match){.interest = interest, .name = name});
}

/* Whether a variable is wanted with no limit; whether any of a box is; and whether one want holds
 * all of a box. For all but global arrays, the box has no dimensions. */
bool fp_interest_is_whole(const fp_interest *interest, const char *name, size_t ndims);
bool fp_interest_meets(const fp_interest *interest, const char *name, ffs_box box);
bool fp_interest_holds(const fp_interest *interest, const char *name, ffs_box box);

#endif
