#include "coupled/plain.h"
#include "coupled/vectorized.h"
#include "entries.h"

#include <stdlib.h>

enum { LAYERS = 5, V = 0, W, R, S, LAYER_STATES };

bool make_edges(int64_t nodes, stria_edges *edges)
{
    const int64_t count = DEGREE * nodes;
    int64_t *receivers = malloc((size_t)count * sizeof *receivers);
    int64_t *senders = malloc((size_t)count * sizeof *senders);
    double *weights = malloc((size_t)count * sizeof *weights);

    *edges = (stria_edges){.size = sizeof *edges,
                           .count = count,
                           .receivers = receivers,
                           .senders = senders,
                           .weights = weights};
    if (!receivers || !senders || !weights)
        return false;
    for (int64_t e = 0; e < count; e++) {
        receivers[e] = e / DEGREE;
        senders[e] = (int64_t)((1 + uniform(2 * (uint64_t)e)) / 2 * (double)nodes) % nodes;
        weights[e] = (1 + uniform(2 * (uint64_t)e + 1) / 2) / DEGREE;
    }
    return true;
}

void free_edges(stria_edges *edges)
{
    free((void *)edges->receivers);
    free((void *)edges->senders);
    free((void *)edges->weights);
}

/* Box and Muller's transform. */
static double normal(uint64_t counter)
{
    return sqrt(-2 * log((1 - uniform(2 * counter)) / 2)) * cos(M_PI * uniform(2 * counter + 1));
}

/* One layer of every column. `input` holds the drive of each, and `kick` its noise. The equation of
 * w is linear, so Newton's iteration is for v alone. */
static void step_layer(const plain_run *run, double *y, const double *input, const double *kick)
{
    const int64_t n = run->cells;
    const double h = run->step;
    const double fast = h / 0.05;
    const double slow = h / 0.5;
    const double w_scale = 1 / (1 + 0.8 * h);

    for (int64_t i = 0; i < n; i++) {
        const double known = y[V * n + i] + kick[i];
        const double w_known = y[W * n + i] + 0.7 * h;
        double v = y[V * n + i];

        for (int round = 0; round < 100; round++) {
            const double rate = v - v * v * v / 3 - (w_known + h * v) * w_scale + 0.3 + input[i];
            const double change =
                (known + fast * rate - v) / (1 - fast * (1 - v * v - h * w_scale));

            v += change;
            if (fabs(change) <= 1e-10 + 1e-6 * fabs(v))
                break;
        }
        y[V * n + i] = v;
        y[W * n + i] = (w_known + h * v) * w_scale;
        y[R * n + i] = (y[R * n + i] + slow * fmax(v, 0)) / (1 + slow);
        y[S * n + i] = (y[S * n + i] + slow * y[R * n + i]) / (1 + slow);
    }
}

VECTORIZED void step_columns(plain_run *run)
{
    const int64_t n = run->cells;
    const double *last = (double *)run->states + ((LAYERS - 1) * LAYER_STATES + S) * n;
    const double size = run->sigma * sqrt(run->step);
    double *sums = run->spare;
    double *kick = sums + n;

    for (int64_t i = 0; i < n; i++) {
        double sum = 0;

        for (int64_t e = DEGREE * i; e < DEGREE * (i + 1); e++)
            sum += run->edges.weights[e] * last[run->edges.senders[e]];
        sums[i] = sum;
    }
    for (int64_t layer = 0; layer < LAYERS; layer++) {
        double *y = (double *)run->states + layer * LAYER_STATES * n;
        const uint64_t first = (uint64_t)((run->steps * LAYERS + layer) * n);

        for (int64_t i = 0; i < n; i++)
            kick[i] = size * normal(first + (uint64_t)i);
        step_layer(run, y, layer == 0 ? sums : y + (S - LAYER_STATES) * n, kick);
    }
    run->steps++;
}

static void drift(const plain_run *run)
{
    float *position = run->states;
    const float *velocity = position + 3 * run->cells;

    for (int64_t i = 0; i < 3 * run->cells; i++)
        position[i] += (float)(run->step / 2) * velocity[i];
}

/* A body's pull on itself is zero. */
VECTORIZED void step_bodies(plain_run *run)
{
    const int64_t n = run->cells;
    const float *x = run->states;
    const float *y = x + n;
    const float *z = y + n;
    float *velocity = (float *)run->states + 3 * n;

    drift(run);
    for (int64_t i = 0; i < n; i++) {
        float force[3] = {0};

        for (int64_t j = 0; j < n; j++) {
            const float d[] = {x[j] - x[i], y[j] - y[i], z[j] - z[i]};
            const float inverse = 1 / sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.0025F);

            for (int k = 0; k < 3; k++)
                force[k] += inverse * inverse * inverse * d[k];
        }
        for (int k = 0; k < 3; k++)
            velocity[k * n + i] += (float)(run->step / (double)n) * force[k];
    }
    drift(run);
}
