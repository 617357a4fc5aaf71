/* A plane wave scattered by a conducting cylinder, with a matrix that is never stored.
 *
 *   cylinder [N [MEBIBYTES]]     N unknowns, within that much memory
 *
 * N line sources on a circle inside the cylinder radiate the scattered field. Their strengths x
 * make it cancel the incident wave exp(i k r cos t) at N points of the surface r = 1:
 *
 *     A(i, j) = H0(k |point i - source j|),    b(i) = -exp(i k cos t(i)).
 *
 * The far field is then compared with the series solution. */
#include <stria/source.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS_PER_WAVELENGTH = 10, DIRECTIONS = 36 };

static const double tolerance = 1e-6;

typedef struct cylinder {
    int64_t n;
    double k;     /* the wave number */
    double inner; /* the radius of the sources' circle */
} cylinder;

static double complex hankel(int order, double x)
{
    return jn(order, x) + I * yn(order, x);
}

static double angle(int64_t i, int64_t count)
{
    return 2 * M_PI * (double)i / (double)count;
}

/* Stria asks for each block when it needs it. */
static stria_status fill(void *data, int64_t row, int64_t col, stria_matrix block)
{
    const cylinder *c = data;
    double complex *a = block.data;

    for (int64_t j = 0; j < block.cols; j++)
        for (int64_t i = 0; i < block.rows; i++) {
            const double distance = cabs(1 - c->inner * cexp(I * angle(row + i - col - j, c->n)));
            a[i + j * block.col_stride] = hankel(0, c->k * distance);
        }
    return STRIA_OK;
}

/* Far away, the scattered field in direction t is these times H0(k r). */
static double complex far_field(const cylinder *c, const double complex *x, double t)
{
    double complex sum = 0;

    for (int64_t j = 0; j < c->n; j++)
        sum += x[j] * cexp(-I * c->k * c->inner * cos(t - angle(j, c->n)));
    return sum;
}

static double complex series(const cylinder *c, double t)
{
    double complex sum = 0;

    for (int m = 0; m < c->k + 10 * cbrt(c->k) + 10; m++)
        sum -= (m ? 2 : 1) * cos(m * t) * jn(m, c->k) / hankel(m, c->k);
    return sum;
}

static stria_status scatter(stria_context *context, cylinder *c, double complex *x)
{
    const stria_source a = {
        .size = sizeof a, .type = STRIA_COMPLEX_DOUBLE, .n = c->n, .fill = fill, .fill_data = c};
    const stria_matrix b = stria_view(x, a.type, c->n, 1, 1, c->n);
    stria_report report = {.size = sizeof report};
    double squares = 0;

    for (int64_t i = 0; i < c->n; i++)
        x[i] = -cexp(I * c->k * cos(angle(i, c->n)));

    const stria_status status = stria_solve_source(context, STRIA_PLAIN, &a, b, b, &report);
    if (status != STRIA_OK)
        return status;
    for (int d = 0; d < DIRECTIONS; d++) {
        const double t = angle(d, DIRECTIONS);
        squares += pow(cabs(far_field(c, x, t) / series(c, t) - 1), 2);
    }

    const double error = sqrt(squares / DIRECTIONS);
    printf("%s: backward error %.1e, %.1f MB written\n", report.method, report.backward_error,
           1e-6 * (double)report.traffic.written);
    printf("the far field differs from the series by %.1e\n", error);
    return error < tolerance
               ? STRIA_OK
               : stria_fail(context, STRIA_INACCURATE, "the error is not below %g", tolerance);
}

int main(int argc, char **argv)
{
    const int64_t n = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000;
    const int64_t mebibytes = argc > 2 ? strtoll(argv[2], NULL, 10) : 4;

    if (argc > 3 || n < 100 || n > 1 << 24 || mebibytes < 0 || mebibytes > 1 << 30) {
        (void)fputs("usage: cylinder [N [MEBIBYTES]], with N from 100\n", stderr);
        return EXIT_FAILURE;
    }

    /* Deeper sources give more digits, and a worse condition. */
    cylinder c = {n, (double)n / POINTS_PER_WAVELENGTH, .inner = 1 - 3 * angle(1, n)};
    const stria_options options = {.size = sizeof options, .memory = mebibytes << 20};
    stria_context *context = stria_create();
    double complex *x = malloc((size_t)n * sizeof *x);
    stria_status status = context && x ? stria_set_options(context, &options) : STRIA_OUT_OF_MEMORY;

    if (status == STRIA_OK)
        status = scatter(context, &c, x);
    if (status != STRIA_OK)
        (void)fprintf(stderr, "cylinder: %s: %s\n", stria_status_name(status),
                      context ? stria_message(context) : "");
    free(x);
    stria_destroy(context);
    return stria_status_kind_of(status);
}
