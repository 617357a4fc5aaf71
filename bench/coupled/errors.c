/* The error of one step, as a part of the largest change that the step should make. A step that
 * did nothing has an error of 1. */
#include "coupled/trial.h"

#include <stdlib.h>

enum { CHECKED_BODIES = 64 };

typedef struct tally {
    double error, change;
} tally;

static void compare(tally *sum, double before, double after, double wanted)
{
    sum->error = worse(sum->error, fabs(after - wanted));
    sum->change = fmax(sum->change, fabs(wanted - before));
}

/* Where the part is cut from a larger grid, the loop has wrong neighbours for two planes at each
 * end. */
double error_against_plain(trial *t, const double *after)
{
    const int64_t cells = t->part.cells;
    const int64_t margin = cells < t->whole.cells ? 2 * (cells / t->part.shape[0]) : 0;
    tally sum = {NAN, 0};
    plain_run run;

    if (begin_plain_run(t, STRIA_DOUBLE, &run)) {
        sum.error = 0;
        t->example->plain(&run);
        for (int64_t k = 0; k < t->local.cols; k++)
            for (int64_t at = k * cells + margin; at < (k + 1) * cells - margin; at++)
                compare(&sum, t->start[at], after[at], ((double *)run.states)[at]);
    }
    free(run.states);
    free(run.spare);
    return sum.error / sum.change;
}

/* Either form of Verlet's method is the midpoint rule, to third order in the step. */
double error_of_bodies(trial *t, const double *after)
{
    const int64_t n = t->part.cells;
    const double h = t->part.step;
    const double *before = t->start;
    tally sum = {0, 0};

    for (int64_t sample = 0; sample < CHECKED_BODIES; sample++) {
        const int64_t i = sample * (n - 1) / (CHECKED_BODIES - 1);
        double force[3] = {0};

        for (int64_t j = 0; j < n; j++) {
            double d[3];

            for (int k = 0; k < 3; k++)
                d[k] =
                    (before[k * n + j] - before[k * n + i] + after[k * n + j] - after[k * n + i]) /
                    2;

            const double square = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.0025;
            for (int k = 0; k < 3; k++)
                force[k] += d[k] / (square * sqrt(square) * (double)n);
        }
        for (int k = 0; k < 3; k++) {
            const int64_t x = k * n + i;
            const int64_t v = x + 3 * n;

            compare(&sum, before[x], after[x], before[x] + h * (before[v] + after[v]) / 2);
            compare(&sum, before[v], after[v], before[v] + h * force[k]);
        }
    }
    return sum.error / sum.change;
}
