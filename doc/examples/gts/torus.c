#include "torus.h"

#include <math.h>

#define TURN (2 * M_PI)
#define TIMESTEP 0.25
#define MAJOR_RADIUS 3.0
#define INNER_EDGE 0.1
#define OUTER_EDGE 0.9
#define GYRORADIUS 0.01
/* Of the equilibrium, per minor radius. */
#define DENSITY_GRADIENT 0.7
#define TEMPERATURE_GRADIENT 2.3

/* The wave's crests lie along the field lines at the radius where these wind as they do. */
#define POLOIDAL_MODE 5
#define TOROIDAL_MODE 3
#define FREQUENCY 0.1
#define AMPLITUDE 0.3
#define GROWTH_RATE 0.2
#define ONSET 20.0

const char *const moment_names[MOMENTS] = {"density", "flow", "pressure"};

/* The SplitMix64 generator, as a number between 0 and 1 and never either. */
static double uniform(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;

    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return ((double)((bits ^ bits >> 31) >> 12) + 0.5) * 0x1p-52;
}

static double field_strength(const ion *one)
{
    return 1 / (1 + one->radius / MAJOR_RADIUS * cos(one->theta));
}

static double energy(const ion *one)
{
    return one->speed * one->speed / 2 + one->mu * field_strength(one);
}

/* Evenly over the section, with Maxwellian velocities. */
ion load_ion(int64_t id)
{
    const double inner = INNER_EDGE * INNER_EDGE, outer = OUTER_EDGE * OUTER_EDGE;
    uint64_t state = (uint64_t)id;
    ion one = {.id = id};

    one.radius = sqrt(inner + (outer - inner) * uniform(&state));
    one.theta = TURN * uniform(&state);
    one.zeta = TURN * uniform(&state);
    one.speed = sqrt(-2 * log(uniform(&state)));
    one.speed *= cos(TURN * uniform(&state));
    one.mu = -log(uniform(&state)) / field_strength(&one);
    return one;
}

/* An ion streams along the field, is mirrored where that is strong, and drifts across it: downwards
 * because the field bends, and along the contours of the wave's potential. */
static ion rates(const ion *one, double time)
{
    double r = one->radius, sine = sin(one->theta), field = field_strength(one);
    double winding = field / ((1 + 2 * r * r) * MAJOR_RADIUS);
    double fall = GYRORADIUS * (one->speed * one->speed + one->mu * field) / MAJOR_RADIUS;

    double height = GYRORADIUS * AMPLITUDE / (1 + exp(GROWTH_RATE * (ONSET - time)));
    double phase = POLOIDAL_MODE * one->theta - TOROIDAL_MODE * one->zeta - FREQUENCY * time;
    double k = M_PI / (OUTER_EDGE - INNER_EDGE), across = k * (r - INNER_EDGE);
    double outwards = height * sin(across) * POLOIDAL_MODE * sin(phase) / r;
    double around = height * k * cos(across) * cos(phase);

    return (ion){
        .radius = outwards - fall * sine,
        .theta = one->speed * winding + (around - fall * cos(one->theta)) / r,
        .zeta = one->speed * field / MAJOR_RADIUS,
        .speed = -one->mu * winding * field * field * r * sine / MAJOR_RADIUS,
        .weight = outwards * (DENSITY_GRADIENT + TEMPERATURE_GRADIENT * (energy(one) - 1.5)),
    };
}

static double wrap(double angle)
{
    return angle - TURN * floor(angle / TURN);
}

static ion advance(ion one, const ion *rate, double time)
{
    one.radius = fmin(fmax(one.radius + rate->radius * time, INNER_EDGE), OUTER_EDGE);
    one.theta = wrap(one.theta + rate->theta * time);
    one.zeta = wrap(one.zeta + rate->zeta * time);
    one.speed += rate->speed * time;
    one.weight += rate->weight * time;
    return one;
}

/* By the midpoint rule. */
void push_ion(ion *one, int64_t timestep)
{
    double time = TIMESTEP * (double)timestep;
    ion rate = rates(one, time), half = advance(*one, &rate, TIMESTEP / 2);

    rate = rates(&half, time + TIMESTEP / 2);
    *one = advance(*one, &rate, TIMESTEP);
}

/* Which of `cells` a fraction from 0 to 1 is in, and how far into it. */
static int locate(double fraction, int cells, double *into)
{
    int cell = (int)fmin(fraction * cells, cells - 1);

    *into = fraction * cells - cell;
    return cell;
}

int plane_of(const ion *one)
{
    return locate(one->zeta / TURN, PLANES, &(double){0});
}

void deposit_ion(const ion *one, moment kind, plane between[2])
{
    const double carried[MOMENTS] = {1, one->speed, 2 * energy(one) / 3};
    double along, around, out, value = one->weight * carried[kind];
    int ring = locate((one->radius - INNER_EDGE) / (OUTER_EDGE - INNER_EDGE), RINGS, &out);
    int point = locate(one->theta / TURN, POINTS, &around);

    locate(one->zeta / TURN, PLANES, &along);
    for (int side = 0; side < 2; side++) {
        double part = value * (side ? along : 1 - along);

        between[side][ring][point] += part * (1 - around);
        between[side][ring][point + 1] += part * around;
    }
}

void fold_column(plane values)
{
    for (int ring = 0; ring < RINGS; ring++)
        values[ring][0] += values[ring][POINTS];
}
