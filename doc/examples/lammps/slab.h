/* Divides space among the ranks. Every rank makes each call. */
#ifndef DEMO_SLAB_H
#define DEMO_SLAB_H

#include "atoms.h"

/* The typical distance from an atom to its nearest neighbour, or 0 if there is none. */
double typical_spacing(const share *rows);

/* Cuts the box, across its longest way, into one slab for each rank. Returns this rank's, with
 * ghosts up to `reach` around it. The caller frees its atoms. */
slab slab_collect(const share *rows, double reach);

#endif
