/* The atoms of one step, as one rank of an analysis holds them. */
#ifndef DEMO_ATOMS_H
#define DEMO_ATOMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An even share of the rows that the simulation published, from anywhere in its box. */
typedef struct share {
    int64_t timestep;
    int32_t dimension;
    int32_t periodic[3];
    double box[3][3]; /* the low corner, the high corner, and the tilts xy, xz and yz */
    size_t total, first, count;
    int64_t *id;
    double (*position)[3];
} share;

typedef struct atom {
    int64_t id;
    double position[3];
    double centro;
    bool ghost;    /* another rank's atom, or a periodic image: here only as a neighbour */
    bool lopsided; /* its neighbours lie to one side of it */
} atom;

/* The atoms in one slice of space, and the ghosts around them. */
typedef struct slab {
    int64_t timestep;
    size_t count;
    atom *atoms;
} slab;

/* An atom, or a periodic image of it, as another sees it. */
typedef struct neighbour {
    int64_t id;
    double offset[3];
} neighbour;

static inline double squared_length(const double a[3])
{
    return a[0] * a[0] + a[1] * a[1] + a[2] * a[2];
}

static inline double squared_distance(const double a[3], const double b[3])
{
    return squared_length((double[]){a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

#endif
