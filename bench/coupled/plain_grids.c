#include "coupled/plain.h"
#include "coupled/vectorized.h"
#include "coupled/waves.h"

#include <string.h>

static void exchange(plain_run *run)
{
    void *old = run->states;

    run->states = run->spare;
    run->spare = old;
}

VECTORIZED void step_advection(plain_run *run)
{
    const int64_t n = run->cells;
    const double from_left = (1 + run->step / run->spacing[0]) / 2;
    const double from_right = 1 - from_left;
    const double *restrict u = run->states;
    double *restrict next = run->spare;

    next[0] = from_left * u[n - 1] + from_right * u[1 % n];
    for (int64_t i = 1; i < n - 1; i++)
        next[i] = from_left * u[i - 1] + from_right * u[i + 1];
    next[n - 1] = from_left * u[(2 * n - 2) % n] + from_right * u[0];
    exchange(run);
}

/* A row's velocities and then its pressures, in place: they need new velocities only from behind,
 * and old pressures only from ahead. */
static void sound_row(const plain_run *run, int64_t i, int64_t j)
{
    const int64_t n = run->shape[2];
    const int64_t plane = run->shape[1] * n;
    const int64_t ahead_x = i + 1 < run->shape[0] ? plane : 0;
    const int64_t ahead_y = j + 1 < run->shape[1] ? n : 0;
    const int64_t behind_x = i > 0 ? -plane : 0;
    const int64_t behind_y = j > 0 ? -n : 0;
    const double hx = run->step / run->spacing[0];
    const double hy = run->step / run->spacing[1];
    const double hz = run->step / run->spacing[2];
    const double hx_behind = i > 0 ? hx : 0;
    const double hy_behind = j > 0 ? hy : 0;
    double *row = (double *)run->states + i * plane + j * n;
    double *restrict p = row;
    double *restrict u = row + run->cells;
    double *restrict v = row + 2 * run->cells;
    double *restrict w = row + 3 * run->cells;

    for (int64_t k = 0; k < n; k++)
        u[k] -= hx * (p[k + ahead_x] - p[k]);
    for (int64_t k = 0; k < n; k++)
        v[k] -= hy * (p[k + ahead_y] - p[k]);
    for (int64_t k = 0; k < n - 1; k++)
        w[k] -= hz * (p[k + 1] - p[k]);
    for (int64_t k = 0; k < n; k++)
        p[k] -= hx * u[k] - hx_behind * u[k + behind_x] + hy * v[k] - hy_behind * v[k + behind_y] +
                hz * w[k];
    for (int64_t k = 1; k < n; k++)
        p[k] += hz * w[k - 1];
}

VECTORIZED void step_acoustic(plain_run *run)
{
    for (int64_t i = 0; i < run->shape[0]; i++)
        for (int64_t j = 0; j < run->shape[1]; j++)
            sound_row(run, i, j);
}

/* Gaussian elimination with partial pivoting, on [A | b]. */
static void solve_waves(double a[WAVES][WAVES + 1], double x[WAVES])
{
    double held[WAVES + 1];

#pragma GCC unroll 10
    for (int k = 0; k < WAVES; k++) {
        int pivot = k;

        for (int i = k + 1; i < WAVES; i++)
            pivot = fabs(a[i][k]) > fabs(a[pivot][k]) ? i : pivot;
        if (pivot != k) {
            memcpy(held, a[k], sizeof held);
            memcpy(a[k], a[pivot], sizeof held);
            memcpy(a[pivot], held, sizeof held);
        }
        a[k][k] = 1 / a[k][k];
#pragma GCC unroll 10
        for (int i = k + 1; i < WAVES; i++) {
            const double factor = a[i][k] * a[k][k];

            for (int j = k + 1; j <= WAVES; j++)
                a[i][j] -= factor * a[k][j];
        }
    }
#pragma GCC unroll 10
    for (int k = WAVES - 1; k >= 0; k--) {
        x[k] = a[k][WAVES];
        for (int j = k + 1; j < WAVES; j++)
            x[k] -= a[k][j] * x[j];
        x[k] *= a[k][k];
    }
}

/* The spare array starts as a copy, for the cells outside the mask. */
VECTORIZED void step_waves(plain_run *run)
{
    if (run->steps++ == 0)
        memcpy(run->spare, run->states, (size_t)run->cells * WAVE_STATES * sizeof(double));
    for (int64_t cell = 0; cell < run->cells; cell++) {
        double a[WAVES][WAVES + 1];
        double v[WAVES];

        if (run->mask[cell] == 0)
            continue;
        wave_right_side(run, cell, v);

        const double g = wave_stiffness(run, cell);
#pragma GCC unroll 10
        for (int k = 0; k < WAVES; k++) {
            for (int l = 0; l < WAVES; l++)
                a[k][l] = wave_matrix(run->step, g, k, l);
            a[k][WAVES] = v[k];
        }
        solve_waves(a, v);
        wave_finish(run, cell, v, run->spare);
    }
    exchange(run);
}

/* Newton's iteration for y = known + h f(y), with f the Brusselator's reaction, from the y given.
 * The 3 x 3 systems are solved by Cramer's rule. */
static void react(const double known[3], double h, double y[3])
{
    const double a = 1;
    const double b = 3.4;
    const double speed = 1 / 5e-6;
    bool is_done = false;

    for (int round = 0; round < 100 && !is_done; round++) {
        const double u = y[0];
        const double v = y[1];
        const double w = y[2];
        const double r[] = {known[0] + h * (a - (w + 1) * u + u * u * v) - u,
                            known[1] + h * (w * u - u * u * v) - v,
                            known[2] + h * ((b - w) * speed - w * u) - w};
        const double m[3][3] = {{1 + h * (w + 1 - 2 * u * v), -h * u * u, h * u},
                                {h * (2 * u * v - w), 1 + h * u * u, -h * u},
                                {h * w, 0, 1 + h * (speed + u)}};
        double cofactor[3][3];

        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                cofactor[i][j] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                                 m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];

        const double scale =
            1 / (m[0][0] * cofactor[0][0] + m[0][1] * cofactor[0][1] + m[0][2] * cofactor[0][2]);
        is_done = true;
        for (int j = 0; j < 3; j++) {
            const double change =
                scale * (cofactor[0][j] * r[0] + cofactor[1][j] * r[1] + cofactor[2][j] * r[2]);

            y[j] += change;
            is_done &= fabs(change) <= 1e-10 + 1e-6 * fabs(y[j]);
        }
    }
}

static double diffusion(const plain_run *run, const double *f, int64_t i, int64_t j)
{
    const int64_t n = run->shape[1];
    const double along_x = f[i > 0 ? -n : 0] - 2 * *f + f[i + 1 < run->shape[0] ? n : 0];
    const double along_y = f[j > 0 ? -1 : 0] - 2 * *f + f[j + 1 < n ? 1 : 0];

    return 0.002 * (along_x / (run->spacing[0] * run->spacing[0]) +
                    along_y / (run->spacing[1] * run->spacing[1]));
}

/* With E the diffusion and I the reaction:
 *     Y  = y + h gamma (E(y) + I(Y))
 *     y+ = y + h (delta E(y) + (1 - gamma) I(Y)) + h (1 - delta) E(Y) + h gamma I(y+)
 * The first stage leaves Y, and the first two terms of y+ in `partial`. */
static void brusselator_stage(const plain_run *run, bool is_first)
{
    const double gamma = 1 - sqrt(0.5);
    const double delta = 1 - 1 / (2 * gamma);
    const double h = run->step;
    const int64_t n = run->cells;
    const double *from = is_first ? run->states : run->spare;
    double *to = is_first ? run->spare : run->states;
    double *partial = (double *)run->spare + 3 * n;

    for (int64_t i = 0, cell = 0; i < run->shape[0]; i++) {
        for (int64_t j = 0; j < run->shape[1]; j++, cell++) {
            const double e[] = {diffusion(run, from + cell, i, j),
                                diffusion(run, from + n + cell, i, j), 0};
            double known[3];
            double y[3];

            for (int k = 0; k < 3; k++) {
                y[k] = from[k * n + cell];
                known[k] = is_first ? y[k] + h * gamma * e[k]
                                    : partial[k * n + cell] + h * (1 - delta) * e[k];
            }
            react(known, h * gamma, y);
            for (int k = 0; k < 3; k++)
                to[k * n + cell] = y[k];
            for (int k = 0; is_first && k < 3; k++)
                partial[k * n + cell] =
                    from[k * n + cell] + h * delta * e[k] + (1 - gamma) / gamma * (y[k] - known[k]);
        }
    }
}

VECTORIZED void step_brusselator(plain_run *run)
{
    brusselator_stage(run, true);
    brusselator_stage(run, false);
}
