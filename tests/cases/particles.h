/* The input of the histogram cases. */
#pragma once
#include "case.h"

enum { PARTICLES = 200000, BINS = 32 };
static double velocity[PARTICLES][3];

static inline void scatter_particles(void) {
    for (int i = 0; i < PARTICLES; i++)
        for (int axis = 0; axis < 3; axis++)
            velocity[i][axis] = drand48();
}

static inline int energy_bin(long particle) {
    const double *v = velocity[particle];
    return (int)((v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 3 * (BINS - 1));
}
