/* Centro-symmetry: how far an atom's nearest neighbours are from lying in opposite pairs. */
#ifndef DEMO_CENTRO_H
#define DEMO_CENTRO_H

#include "../job/options.h"
#include "atoms.h"

enum {
    MAX_NEIGHBOURS = 32
};

/* Pairs up the nearest `neighbours` of the `count` atoms around one. As in LAMMPS, an atom with
 * fewer than that gets 0. */
double centro_symmetry(const neighbour *around, size_t count, int neighbours);

/* The option --neighbours, a check of its value, and the default: that of close packing. */
job_option neighbours_option(int *neighbours);
void require_even(int neighbours);
int usual_neighbours(int dimension);

/* Sets `centro` and `lopsided` for each atom that is no ghost, and then drops the ghosts. */
void measure_centro(slab *mine, int neighbours, double cutoff);

#endif
