/* A CVODE program whose one line of Stria is its linear solver.
 *
 * Every unknown relaxes quickly towards the mean of all, which decays as exp(-t). */
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <stria/sundials.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <math.h>
#include <stdio.h>

enum { N = 200 };

static int rates(double t, N_Vector y, N_Vector f, void *data)
{
    double mean = 0;

    (void)t, (void)data;
    for (int i = 0; i < N; i++)
        mean += NV_Ith_S(y, i) / N;
    for (int i = 0; i < N; i++)
        NV_Ith_S(f, i) = 1e4 * (mean - NV_Ith_S(y, i)) - mean;
    return 0;
}

int main(void)
{
    SUNContext sundials = NULL;
    double t = 0;

    if (SUNContext_Create(0, &sundials))
        return 1;

    N_Vector y = N_VNew_Serial(N, sundials);
    N_VConst(0, y);
    NV_Ith_S(y, 0) = N;

    SUNMatrix a = SUNDenseMatrix(N, N, sundials);
    SUNLinearSolver solver = stria_sundials_dense(y, a, sundials); /* was SUNLinSol_Dense */
    void *cvode = CVodeCreate(CV_BDF, sundials);
    const int failed = CVodeInit(cvode, rates, 0, y) || CVodeSStolerances(cvode, 1e-7, 1e-9) ||
                       CVodeSetLinearSolver(cvode, solver, a) || CVode(cvode, 1, y, &t, CV_NORMAL);
    const double error = fabs(NV_Ith_S(y, 0) - exp(-1));

    if (failed)
        (void)fprintf(stderr, "%s\n", stria_message(stria_sundials_context(solver)));
    printf("y(%g) = %.5f, with an error of %.1e\n", t, NV_Ith_S(y, 0), error);
    CVodeFree(&cvode);
    SUNLinSolFree(solver);
    SUNMatDestroy(a);
    N_VDestroy(y);
    SUNContext_Free(&sundials);
    return failed || !(error < 1e-5);
}
