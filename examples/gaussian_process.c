/* Gaussian-process regression of noisy samples of sin x: the likelihood of three length scales, and
 * a prediction with its uncertainty. Stria finds that the kernel matrix is positive definite, and
 * factors it by Cholesky. */
#include <math.h>
#include <stdio.h>
#include <stria/stria.h>

enum { N = 300 };

static const double noise = 0.1;
static double x[N], y[N], k[N][N];

static double kernel(double a, double b, double scale)
{
    return exp(-(a - b) * (a - b) / (2 * scale * scale));
}

static double dot(const double *a, const double *b)
{
    double sum = 0;

    for (int i = 0; i < N; i++)
        sum += a[i] * b[i];
    return sum;
}

static stria_status fit(stria_context *context, double scale, double at)
{
    stria_report report = {.size = sizeof report};
    stria_factors *factors = NULL;
    double given[2][N]; /* y, and the covariances with the new point */
    double solved[2][N];

    for (int i = 0; i < N; i++) {
        for (int j = 0; j < N; j++)
            k[i][j] = kernel(x[i], x[j], scale) + (i == j ? noise * noise : 0);
        given[0][i] = y[i];
        given[1][i] = kernel(x[i], at, scale);
    }

    stria_status status =
        stria_factorize(context, stria_row_major(&k[0][0], N, N, N), &factors, &report);
    if (status == STRIA_OK)
        status = stria_factors_solve(factors, STRIA_PLAIN, stria_col_major(given[0], N, 2, N),
                                     stria_col_major(solved[0], N, 2, N), &report);
    if (status == STRIA_OK)
        printf("scale %.1f: log likelihood %.1f, f(%g) = %.2f +- %.2f, by %s\n", scale,
               -(dot(y, solved[0]) + report.log_abs_det + N * log(2 * acos(-1))) / 2, at,
               dot(given[1], solved[0]), sqrt(1 - dot(given[1], solved[1])), report.method);
    stria_factors_destroy(factors);
    return status;
}

int main(void)
{
    static const double scales[] = {0.2, 2, 20};
    stria_context *context = stria_create();
    stria_status status = STRIA_OK;

    for (int i = 0; i < N; i++) {
        x[i] = 10.0 * i / N;
        y[i] =
            sin(x[i]) + noise * sqrt(2) * sin((double)i * i); /* the second sine stands for noise */
    }
    for (int s = 0; s < 3 && status == STRIA_OK; s++)
        status = fit(context, scales[s], 1.5);
    if (status != STRIA_OK)
        (void)fprintf(stderr, "%s\n", stria_message(context));
    stria_destroy(context);
    return stria_status_kind_of(status);
}
