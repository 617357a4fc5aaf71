/* What one cell of waves10.model does in a step. C and CUDA share this.
 *
 * With L the springs' matrix, the new velocities solve (I + h^2 g L) v+ = v + h (c^2 lap u - g L
 * u). Then u+ = u + h v+, and the strain solves s + s^3 = (sum of u+)^2. */
#ifndef STRIA_BENCH_COUPLED_WAVES_H
#define STRIA_BENCH_COUPLED_WAVES_H

#include "coupled/plain.h"
#include "entries.h"

/* The states are the heights, the velocities and the strain. */
enum { WAVES = 10, STRAIN = 2 * WAVES, WAVE_STATES = STRAIN + 1 };

SHARED double *wave_state(const plain_run *run, int k, int64_t cell)
{
    return (double *)run->states + k * run->cells + cell;
}

SHARED double wave_stiffness(const plain_run *run, int64_t cell)
{
    const double s = *wave_state(run, STRAIN, cell);

    return 1e6 * (s < 1 ? 1 + s : 2);
}

SHARED double wave_spring(int k, int l)
{
    if (k == l)
        return k == 0 || k == WAVES - 1 ? 1.9 : 2.9;
    return k - l == 1 || l - k == 1 ? -1.1 : -0.1;
}

SHARED double wave_matrix(double step, double stiffness, int k, int l)
{
    return (k == l ? 1 : 0) + step * step * stiffness * wave_spring(k, l);
}

/* The way to a neighbour; or 0, the way to the cell itself, at a wall. */
SHARED int64_t wave_link(const plain_run *run, int64_t cell, bool exists, int64_t way)
{
    return exists && run->mask[cell + way] != 0 ? way : 0;
}

SHARED void wave_right_side(const plain_run *run, int64_t cell, double b[WAVES])
{
    const int64_t n = run->shape[1];
    const int64_t west = wave_link(run, cell, cell >= n, -n);
    const int64_t east = wave_link(run, cell, cell + n < run->cells, n);
    const int64_t south = wave_link(run, cell, cell % n > 0, -1);
    const int64_t north = wave_link(run, cell, cell % n < n - 1, 1);
    const double over_dx2 = 1 / (run->spacing[0] * run->spacing[0]);
    const double over_dy2 = 1 / (run->spacing[1] * run->spacing[1]);
    const double g = wave_stiffness(run, cell);
    double sum = 0;

    for (int k = 0; k < WAVES; k++)
        sum += *wave_state(run, k, cell);
    for (int k = 0; k < WAVES; k++) {
        const double *u = wave_state(run, k, cell);
        const double below = k > 0 ? u[-run->cells] : *u;
        const double above = k < WAVES - 1 ? u[run->cells] : *u;
        const double laplacian =
            (u[west] - 2 * *u + u[east]) * over_dx2 + (u[south] - 2 * *u + u[north]) * over_dy2;

        b[k] = *wave_state(run, WAVES + k, cell) +
               run->step * (0.1 * (k + 1) * laplacian + g * (below + above + 0.1 * sum - 3 * *u));
    }
}

/* Newton's iteration, to the stepper's default tolerance. */
SHARED double wave_strain(double s, double load)
{
    for (int round = 0; round < 100; round++) {
        const double change = (s + s * s * s - load) / (1 + 3 * s * s);

        s -= change;
        if (fabs(change) <= 1e-10 + 1e-6 * fabs(s))
            break;
    }
    return s;
}

/* Given the new velocities, writes the cell's new states to `next`, which may be the old array. */
SHARED void wave_finish(const plain_run *run, int64_t cell, const double v[WAVES], double *next)
{
    double sum = 0;

    for (int k = 0; k < WAVES; k++) {
        const double u = *wave_state(run, k, cell) + run->step * v[k];

        next[k * run->cells + cell] = u;
        next[(WAVES + k) * run->cells + cell] = v[k];
        sum += u;
    }
    next[STRAIN * run->cells + cell] = wave_strain(*wave_state(run, STRAIN, cell), sum * sum);
}

#endif
