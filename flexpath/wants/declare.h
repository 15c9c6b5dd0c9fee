/* Declaring: checks each rank's wants, and gathers them for the join. It needs no lock. */
#ifndef FLEXPATH_DECLARE_H
#define FLEXPATH_DECLARE_H

#include "flexpath/wants/interest.h"

#include <cairn/wants.h>

/* Collective: gives each rank its `own` interest, and the root what is `declared` by them all. */
cairn_status fp_declare(const cairn_group *group, const cairn_want *wants, size_t count,
                        fp_interest *own, fp_bytes *declared);

#endif
