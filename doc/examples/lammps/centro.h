/* Centro-symmetry: how far an atom's nearest neighbours are from lying in opposite pairs. */
#ifndef DEMO_CENTRO_H
#define DEMO_CENTRO_H

#include "atoms.h"

enum {
    MAX_NEIGHBOURS = 32
};

/* Sets `centro` and `lopsided` for each atom that is no ghost, and then drops the ghosts. As in
 * LAMMPS, an atom with fewer than `neighbours` within `cutoff` gets 0. */
void measure_centro(slab *mine, int neighbours, double cutoff);

#endif
