/* Finds the neighbours of atoms with cell lists, in time that is linear in their number. */
#ifndef DEMO_CELLS_H
#define DEMO_CELLS_H

#include "atoms.h"

/* `around` is in no order, and lasts until the visitor returns. */
typedef void atom_visitor(atom *self, const neighbour *around, size_t count, void *arg);

/* Gives `visit` each atom that is no ghost, with all that are nearer to it than `cutoff`. */
void visit_atoms(const slab *mine, double cutoff, atom_visitor *visit, void *arg);

#endif
