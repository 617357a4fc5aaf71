/* One large, dense, stiff system: nonlocal diffusion on a ring of n cells,
 *
 *     u_i' = sum_j w(i - j) (u_j - u_i) - u_i^3,
 *
 * whose weights fall as the square of the distance. Usage: example_nonlocal [N] */
#include <stria/stria.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ring {
    long n;
    double *weights; /* by distance; the first is minus the sum of the others */
} ring;

static int rates(void *data, double t, const double *u, const double *p, double *result)
{
    const ring *r = data;

    (void)t, (void)p;
    for (long i = 0; i < r->n; i++) {
        double sum = -u[i] * u[i] * u[i];
        for (long j = 0; j < r->n; j++)
            sum += r->weights[labs(i - j)] * u[j];
        result[i] = sum;
    }
    return 0;
}

static int jacobian(void *data, double t, const double *u, const double *p, double *result)
{
    const ring *r = data;

    (void)t, (void)p;
    for (long i = 0; i < r->n; i++) {
        for (long j = 0; j < r->n; j++)
            result[i * r->n + j] = r->weights[labs(i - j)];
        result[i * r->n + i] -= 3 * u[i] * u[i];
    }
    return 0;
}

static stria_status integrate(stria_context *context, ring *r, double *u, stria_ode_report *report)
{
    const stria_model_callbacks callbacks = {.size = sizeof callbacks,
                                             .states = r->n,
                                             .data = r,
                                             .rates = rates,
                                             .jacobian = jacobian,
                                             .autonomous = 1};
    const stria_ode_options options = {
        .size = sizeof options, .method = STRIA_ODE_BACKWARD_EULER, .step = 0.02};
    stria_model *model = NULL;
    stria_ode *ode = NULL;

    stria_status status = stria_model_from_callbacks(context, &callbacks, &model);
    if (status == STRIA_OK)
        status = stria_ode_create(context, model, 1, &options, &ode);
    if (status == STRIA_OK)
        status = stria_ode_advance(ode, stria_row_major(u, 1, r->n, r->n), (stria_matrix){0}, 1,
                                   NULL, report);
    stria_ode_destroy(ode);
    stria_model_destroy(model);
    return status;
}

int main(int argc, char **argv)
{
    ring r = {.n = argc > 1 ? strtol(argv[1], NULL, 10) : 2000};
    double *u = r.n > 1 ? calloc((size_t)r.n, 2 * sizeof *u) : NULL;
    stria_ode_report report = {.size = sizeof report};

    if (!u) {
        (void)fputs("usage: example_nonlocal [N], with N from 2 to what memory allows\n", stderr);
        return 2;
    }
    r.weights = u + r.n;
    for (long j = 1; j < r.n; j++) {
        const double chord = sin(M_PI * (double)j / (double)r.n);
        r.weights[j] = 0.1 / ((double)r.n * chord * chord);
        r.weights[0] -= r.weights[j];
        u[j] = j > r.n / 2;
    }

    stria_context *context = stria_create();
    const stria_status status = integrate(context, &r, u, &report);
    if (status == STRIA_OK)
        printf("u(3/4) = %.3f after %lld steps, with %lld factorization(s) on the %s\n",
               u[3 * r.n / 4], (long long)report.steps, (long long)report.factorizations,
               report.device == STRIA_DEVICE_GPU ? "GPU" : "CPU");
    else
        (void)fprintf(stderr, "%s\n", stria_message(context));
    stria_destroy(context);
    free(u);
    return status != STRIA_OK;
}
