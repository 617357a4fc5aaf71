/* One implicit Euler step of Robertson's stiff reaction in one cell, for C and for CUDA. */
#ifndef EXAMPLES_REACTIONS_H
#define EXAMPLES_REACTIONS_H

#include <stria/small.h>

#ifdef __CUDACC__
#define CELL_FUNCTION static __device__
#else
#define CELL_FUNCTION static
#endif

enum { SPECIES = 3, STEPS = 400 };

typedef struct cell {
    double rate, dt;
    double y[SPECIES];
} cell;

/* f(y) = y - y_old - dt * reactions(y), and its Jacobian. */
CELL_FUNCTION void implicit_euler(const double *y, double *f, double *jacobian, void *data)
{
    const cell *old = (const cell *)data;
    const double k1 = old->dt * old->rate;
    const double k2 = old->dt * 3e7;
    const double k3 = old->dt * 1e4;

    f[0] = y[0] - old->y[0] + k1 * y[0] - k3 * y[1] * y[2];
    f[1] = y[1] - old->y[1] - k1 * y[0] + k3 * y[1] * y[2] + k2 * y[1] * y[1];
    f[2] = y[2] - old->y[2] - k2 * y[1] * y[1];
    jacobian[0] = 1 + k1;
    jacobian[1] = -k3 * y[2];
    jacobian[2] = -k3 * y[1];
    jacobian[3] = -k1;
    jacobian[4] = 1 + k3 * y[2] + 2 * k2 * y[1];
    jacobian[5] = k3 * y[1];
    jacobian[6] = 0;
    jacobian[7] = -2 * k2 * y[1];
    jacobian[8] = 1;
}

/* What is left of the first species at t = 40, or -1 if a step failed. */
CELL_FUNCTION double react(double rate)
{
    cell now = {rate, 40.0 / STEPS, {1, 0, 0}};
    double y[SPECIES] = {1, 0, 0};
    double work[STRIA_NEWTON_WORK(SPECIES)];

    for (int step = 0; step < STEPS; step++) {
        if (stria_small_newton(SPECIES, implicit_euler, &now, y, work, 0).status !=
            STRIA_NEWTON_CONVERGED)
            return -1;
        for (int i = 0; i < SPECIES; i++)
            now.y[i] = y[i];
    }
    return y[0];
}

#endif
