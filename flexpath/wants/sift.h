/* Leaving what a subscriber does not want out of its notices. */
#ifndef FLEXPATH_SIFT_H
#define FLEXPATH_SIFT_H

#include "ffs/type.h"
#include "flexpath/wants/interest.h"

/* Whether a value, an attribute or a type's description is for one with this interest. */
static inline bool fp_interest_takes(const fp_interest *interest, const fp_entry *entry)
{
    return entry->form == FP_TYPE || fp_interest_names(interest, fp_entry_name(entry));
}

/* These add the wanted entries of a run that has been checked. In a layout, a gap takes the place
 * of the others, so that each block is still known by its place in the part's own. */
cairn_status fp_sift_values(const fp_interest *interest, ffs_span values, fp_bytes *to);
cairn_status fp_sift_layout(const fp_interest *interest, ffs_span layout, fp_bytes *to);

/* Whether every block of a layout is wanted whole. */
bool fp_interest_holds_layout(const fp_interest *interest, ffs_span layout);

#endif
