#include "cvode.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <string.h>

/* Species count from 1, and 0 is none. The first reaction's constant is the parameter. */
typedef struct reaction {
    double constant;
    int takes[2], gives[3];
} reaction;

static const reaction robertson[] = {
    {0.04, {1, 0}, {2}}, {1e4, {2, 3}, {1, 3}}, {3e7, {2, 2}, {2, 3}}};

static const reaction pollution[] = {
    {0.35, {1, 0}, {2, 3}},       {26.6, {2, 4}, {1}},       {1.23e4, {2, 5}, {1, 6}},
    {8.6e-4, {7, 0}, {5, 5, 8}},  {8.2e-4, {7, 0}, {8}},     {1.5e4, {6, 7}, {5, 8}},
    {1.3e-4, {9, 0}, {5, 8, 10}}, {2.4e4, {6, 9}, {11}},     {1.65e4, {2, 11}, {1, 10, 12}},
    {9e3, {1, 11}, {13}},         {0.022, {13, 0}, {1, 11}}, {1.2e4, {2, 10}, {1, 14}},
    {1.88, {14, 0}, {5, 7}},      {1.63e4, {1, 6}, {15}},    {4.8e6, {3, 0}, {4}},
    {3.5e-4, {4, 0}, {16}},       {0.0175, {4, 0}, {3}},     {1e8, {16, 0}, {6, 6}},
    {4.44e11, {16, 0}, {3}},      {1240, {6, 17}, {5, 18}},  {2.1, {19, 0}, {2}},
    {5.78, {19, 0}, {1, 3}},      {0.0474, {1, 4}, {19}},    {1780, {1, 19}, {20}},
    {3.12, {20, 0}, {1, 19}}};

/* These are inlined and unrolled over a constant table, which leaves the code that one would write
 * by hand. */
#define FOLDED static inline __attribute__((always_inline))

FOLDED void add_flux(const reaction *r, double flux, double *f)
{
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        if (i < 2 && r->takes[i])
            f[r->takes[i] - 1] -= flux;
        if (r->gives[i])
            f[r->gives[i] - 1] += flux;
    }
}

FOLDED int find_rates(const reaction *table, int count, int n, N_Vector state, N_Vector result,
                      const double *k1)
{
    const double *restrict y = NV_DATA_S(state);
    double *restrict f = memset(NV_DATA_S(result), 0, (size_t)n * sizeof *f);

#pragma GCC unroll 25
    for (int i = 0; i < count; i++) {
        const reaction *r = &table[i];
        const double second = r->takes[1] ? y[r->takes[1] - 1] : 1;
        add_flux(r, (i ? r->constant : *k1) * y[r->takes[0] - 1] * second, f);
    }
    return 0;
}

/* CVODE has zeroed the matrix. */
FOLDED int find_jacobian(const reaction *table, int count, N_Vector state, SUNMatrix j,
                         const double *k1)
{
    const double *y = NV_DATA_S(state);

#pragma GCC unroll 25
    for (int i = 0; i < count; i++) {
        const reaction *r = &table[i];
        const double k = i ? r->constant : *k1;

        add_flux(r, r->takes[1] ? k * y[r->takes[1] - 1] : k, SM_COLUMN_D(j, r->takes[0] - 1));
        if (r->takes[1])
            add_flux(r, k * y[r->takes[0] - 1], SM_COLUMN_D(j, r->takes[1] - 1));
    }
    return 0;
}

static int rates(double t, N_Vector y, N_Vector f, void *k1)
{
    (void)t;
    return NV_LENGTH_S(y) == 3 ? find_rates(robertson, 3, 3, y, f, k1)
                               : find_rates(pollution, 25, 20, y, f, k1);
}

static int jacobian(double t, N_Vector y, N_Vector f, SUNMatrix j, void *k1, N_Vector spare1,
                    N_Vector spare2, N_Vector spare3)
{
    (void)t, (void)f, (void)spare1, (void)spare2, (void)spare3;
    return NV_LENGTH_S(y) == 3 ? find_jacobian(robertson, 3, y, j, k1)
                               : find_jacobian(pollution, 25, y, j, k1);
}

bool cvode_advance(stria_matrix states, const double *k1, double to, double rtol, double atol)
{
    SUNContext context = NULL;

    if (SUNContext_Create(0, &context))
        return false;

    N_Vector y = N_VMake_Serial(states.cols, states.data, context);
    SUNMatrix a = SUNDenseMatrix(states.cols, states.cols, context);
    SUNLinearSolver solver = SUNLinSol_Dense(y, a, context);
    void *cvode = CVodeCreate(CV_BDF, context);
    bool good = !CVodeInit(cvode, rates, 0, y) && !CVodeSStolerances(cvode, rtol, atol) &&
                !CVodeSetLinearSolver(cvode, solver, a) && !CVodeSetJacFn(cvode, jacobian) &&
                !CVodeSetMaxNumSteps(cvode, 100000);

    for (int64_t i = 0; good && i < states.rows; i++) {
        double reached = 0;

        N_VSetArrayPointer((double *)states.data + i * states.row_stride, y);
        good = !CVodeReInit(cvode, 0, y) && !CVodeSetUserData(cvode, (void *)&k1[i]) &&
               !CVode(cvode, to, y, &reached, CV_NORMAL);
    }
    CVodeFree(&cvode);
    SUNLinSolFree(solver);
    SUNMatDestroy(a);
    N_VDestroy(y);
    SUNContext_Free(&context);
    return good;
}
