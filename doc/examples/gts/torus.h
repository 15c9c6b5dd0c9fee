/* The physics: ions in a tokamak of circular section, stirred by a wave that is given, not solved
 * for. Lengths are in minor radii, and speeds in thermal speeds. */
#ifndef GTS_TORUS_H
#define GTS_TORUS_H

#include <stddef.h>
#include <stdint.h>

/* The guiding centre of an ion. Theta goes the short way round the torus, and zeta the long way. */
typedef struct ion {
    int64_t id;
    double radius, theta, zeta;
    double speed;  /* along the magnetic field */
    double mu;     /* the magnetic moment, which never changes */
    double weight; /* how far the wave has moved the distribution from its equilibrium here */
} ion;

/* The grid has planes along zeta, each with rings of points along theta. */
enum {
    PLANES = 16,
    RINGS = 8,
    POINTS = 32
};

/* Its last column is a ghost of its first. */
typedef double plane[RINGS][POINTS + 1];

typedef enum moment {
    DENSITY,
    FLOW,
    PRESSURE,
    MOMENTS
} moment;

extern const char *const moment_names[MOMENTS];

/* It depends on `id` alone, so a run is the same on any number of ranks. */
ion load_ion(int64_t id);
/* Moves it from `timestep` to the next. */
void push_ion(ion *one, int64_t timestep);
/* It lies between this plane and the next. */
int plane_of(const ion *one);

/* Adds an ion to the two planes that it lies between. */
void deposit_ion(const ion *one, moment kind, plane between[2]);
/* Adds what was deposited in the ghost column to the first. */
void fold_column(plane values);

#endif
