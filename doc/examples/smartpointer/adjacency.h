/* Reads the pairs that Bonds publishes as an adjacency list, through a registered derivation. */
#ifndef SMARTPOINTER_ADJACENCY_H
#define SMARTPOINTER_ADJACENCY_H

#include "../lammps/atoms.h"

#include <cairn/channel.h>

typedef struct vertex {
    int64_t id;
    size_t degree;
    neighbour *around; /* in the order of their ids */
} vertex;

typedef struct adjacency {
    size_t count;
    vertex *vertices; /* the atoms that have a bond, in the order of their ids */
} adjacency;

/* A step of Bonds's channel. What it points to lasts until the step is finished. */
typedef struct structure {
    int64_t timestep;
    int32_t dimension;
    double cutoff;
    size_t atoms;
    const int64_t *id;
    const adjacency *graph;
} structure;

/* Subscribes in a serial program, which may do so once. CSym and CNA take turns in one named
 * subscription, so the second starts at the step that the first did not finish. */
cairn_subscriber *subscribe_to_bonds(const char *channel);
structure read_structure(cairn_subscriber *in);

/* An atom that is not in the graph has no neighbours. */
vertex find_vertex(const adjacency *graph, int64_t id);

/* A copy that outlasts its step. */
adjacency copy_adjacency(const adjacency *graph);
void free_adjacency(adjacency *copy);

#endif
