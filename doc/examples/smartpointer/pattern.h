/* Common neighbour analysis, after Honeycutt and Andersen: the crystal structure around an atom. */
#ifndef SMARTPOINTER_PATTERN_H
#define SMARTPOINTER_PATTERN_H

#include "../lammps/atoms.h"

/* Numbered as by LAMMPS's compute cna/atom. */
typedef enum pattern {
    FCC = 1,
    HCP,
    BCC,
    ICOSAHEDRAL,
    OTHER,
} pattern;

/* `around` has the atoms that are nearer to one than `cutoff`. */
pattern classify(const neighbour *around, size_t count, double cutoff);

#endif
