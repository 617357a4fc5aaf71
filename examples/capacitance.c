/* The capacitance of a unit square plate, by the boundary-element method.
 *
 *   capacitance write A.npy b.npy     then     stria solve A.npy b.npy -o x.npy
 *   capacitance check x.npy
 *
 * The plate is cut into rectangles, and rectangle j carries the charge x(j), evenly spread. A(i, j)
 * is the potential that a unit charge on j causes at the centre of i. With the potential b = 1
 * everywhere, the total charge is the capacitance, in Gaussian units. */
#include <stria/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 56, N = SIDE * SIDE };

static const double published = 0.3667874;
static const double tolerance = 5e-5;

/* Cut k of a side. The charge density is infinite at the rim, so the cuts crowd towards it. */
static double cut(int k)
{
    const double t = (double)k / SIDE;
    return pow(t, 3) / (pow(t, 3) + pow(1 - t, 3));
}

/* The integral of 1 / r over the rectangle between the origin and (x, y), with the sign of x y. */
static double integral_to(double x, double y)
{
    return x * asinh(y / fabs(x)) + y * asinh(x / fabs(y));
}

/* The potentials at (x, y) of a unit charge on each rectangle. */
static void fill_row(double *row, const double *cuts, double x, double y)
{
    double corner[SIDE + 1][SIDE + 1];

    for (int p = 0; p <= SIDE; p++)
        for (int q = 0; q <= SIDE; q++)
            corner[p][q] = integral_to(cuts[p] - x, cuts[q] - y);
    for (int p = 0; p < SIDE; p++)
        for (int q = 0; q < SIDE; q++)
            *row++ = (corner[p + 1][q + 1] - corner[p][q + 1] - corner[p + 1][q] + corner[p][q]) /
                     ((cuts[p + 1] - cuts[p]) * (cuts[q + 1] - cuts[q]));
}

static stria_status write_problem(stria_context *context, const char *a_path, const char *b_path)
{
    static double a[N][N];
    static double b[N];
    double cuts[SIDE + 1];

    for (int k = 0; k <= SIDE; k++)
        cuts[k] = cut(k);
    for (int i = 0; i < N; i++) {
        const int p = i / SIDE;
        const int q = i % SIDE;

        fill_row(a[i], cuts, (cuts[p] + cuts[p + 1]) / 2, (cuts[q] + cuts[q + 1]) / 2);
        b[i] = 1;
    }

    const stria_status status = stria_write_matrix(context, a_path, stria_row_major(a[0], N, N, N));
    return status == STRIA_OK ? stria_write_matrix(context, b_path, stria_vector(b, N)) : status;
}

static stria_status check_answer(stria_context *context, const char *x_path)
{
    stria_matrix x;
    double charge = 0;

    const stria_status status = stria_read_matrix(context, x_path, STRIA_DOUBLE, &x);
    if (status != STRIA_OK)
        return status;
    for (int64_t j = 0; j < x.rows * x.cols; j++)
        charge += ((const double *)x.data)[j];
    free(x.data);

    const double error = fabs(charge / published - 1);
    printf("capacitance of the unit square plate: %.7f (published: %.7f, relative error %.1e)\n",
           charge, published, error);
    return error < tolerance
               ? STRIA_OK
               : stria_fail(context, STRIA_INACCURATE, "the error is not below %g", tolerance);
}

int main(int argc, char **argv)
{
    stria_context *context = stria_create();
    stria_status status = STRIA_OK;

    if (argc == 4 && strcmp(argv[1], "write") == 0)
        status = write_problem(context, argv[2], argv[3]);
    else if (argc == 3 && strcmp(argv[1], "check") == 0)
        status = check_answer(context, argv[2]);
    else
        status = stria_fail(context, STRIA_BAD_ARGUMENT, "give 'write A B' or 'check X'");
    if (status != STRIA_OK)
        (void)fprintf(stderr, "capacitance: %s\n", stria_message(context));
    stria_destroy(context);
    return stria_status_kind_of(status);
}
