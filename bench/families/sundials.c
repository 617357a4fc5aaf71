/* A whole CVODE run with Stria's linear solver, against the same run with SUNDIALS' own.
 *
 *   cvode          N unknowns that all act on each other, against SUNLinSol_Dense
 *   cvode-blocks   4,096 such systems of N unknowns each, against SUNLinSol_Band
 *
 * In a system, y(i)' = 1000 u(i) (v . y - y(i)) - y(i)^2, where the v(j) sum to 1.
 * From y = 1, every unknown is then 1 / (1 + t), which gives the error. A rate costs O(N) and the
 * Jacobian is exact, so most of the time is the matrix's. */
#include "bench.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <stria/sundials.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>

enum { BLOCKS = 4096 };
enum { SLOW_SIZE = 1000 }; /* from which the peer runs once, as it takes many seconds */

static const double stiffness = 1000, end_time = 1, rtol = 1e-6;

typedef struct trial {
    sunindextype size;
    N_Vector y;
    SUNMatrix a;
    SUNLinearSolver solver;
    long steps, setups;
} trial;

static double u(sunindextype i)
{
    return 0.5 + 0.05 * (double)(i % 7);
}

/* These sum to 1. */
static double v(sunindextype j, sunindextype size)
{
    return 2 * (double)(j + 1) / ((double)size * (double)(size + 1));
}

static int rates(double t, N_Vector state, N_Vector result, void *data)
{
    const sunindextype size = ((const trial *)data)->size;

    (void)t;
    for (sunindextype first = 0; first < NV_LENGTH_S(state); first += size) {
        const double *y = NV_DATA_S(state) + first;
        double mean = 0;

        for (sunindextype j = 0; j < size; j++)
            mean += v(j, size) * y[j];
        for (sunindextype i = 0; i < size; i++)
            NV_Ith_S(result, first + i) = stiffness * u(i) * (mean - y[i]) - y[i] * y[i];
    }
    return 0;
}

static int jacobian(double t, N_Vector y, N_Vector f, SUNMatrix a, void *data, N_Vector spare1,
                    N_Vector spare2, N_Vector spare3)
{
    const sunindextype size = ((const trial *)data)->size;

    (void)t, (void)f, (void)spare1, (void)spare2, (void)spare3;
    for (sunindextype k = 0; k < NV_LENGTH_S(y); k++) {
        const sunindextype j = k % size;
        double *column =
            SUNMatGetID(a) == SUNMATRIX_BAND ? SM_COLUMN_B(a, k) - j : SM_COLUMN_D(a, k);
        const double weight = stiffness * v(j, size);

        for (sunindextype i = 0; i < size; i++)
            column[i] = u(i) * weight;
        column[j] -= stiffness * u(j) + 2 * NV_Ith_S(y, k);
    }
    return 0;
}

static bool integrate(void *data)
{
    trial *run = data;
    void *cvode = CVodeCreate(CV_BDF, run->y->sunctx);
    double t = 0;

    N_VConst(1, run->y);

    const bool good =
        !CVodeInit(cvode, rates, 0, run->y) && !CVodeSetUserData(cvode, run) &&
        !CVodeSStolerances(cvode, rtol, 1e-10) &&
        !CVodeSetLinearSolver(cvode, run->solver, run->a) && !CVodeSetJacFn(cvode, jacobian) &&
        !CVode(cvode, end_time, run->y, &t, CV_NORMAL) && !CVodeGetNumSteps(cvode, &run->steps) &&
        !CVodeGetNumLinSolvSetups(cvode, &run->setups);
    CVodeFree(&cvode);
    return good;
}

/* Frees the trial's matrix and solver. */
static measurement measure(const bench_case *c, const char *name, trial run, result *out)
{
    measurement found = {.name = name, .seconds = NAN, .error = NAN};
    const bool takes_long = !stria_sundials_context(run.solver) && run.size >= SLOW_SIZE;
    const int64_t repeats = c->settings->repeats || !takes_long ? c->settings->repeats : 1;

    if (run.solver)
        found.seconds = median_seconds(&cpu_machine, (timed_work){NULL, integrate, &run}, repeats);
    if (isfinite(found.seconds)) {
        N_VAddConst(run.y, -1 / (1 + end_time), run.y);
        found.error = N_VL1Norm(run.y) / (double)NV_LENGTH_S(run.y);
        add_note(out, "%s: %ld steps, %ld factorizations", name, run.steps, run.setups);
    } else if (stria_sundials_context(run.solver)) {
        add_note(out, "%s", stria_message(stria_sundials_context(run.solver)));
    }
    found.correct = found.error < 10 * rtol;
    SUNLinSolFree(run.solver);
    SUNMatDestroy(run.a);
    return found;
}

static trial new_trial(N_Vector y, sunindextype size, bool is_ours)
{
    SUNContext sundials = y->sunctx;
    const sunindextype n = NV_LENGTH_S(y);
    trial run = {.size = size, .y = y};

    if (n == size)
        run.a = SUNDenseMatrix(n, n, sundials);
    else
        run.a =
            SUNBandMatrixStorage(n, size - 1, size - 1, (is_ours ? 1 : 2) * (size - 1), sundials);
    if (run.a && n == size)
        run.solver = (is_ours ? stria_sundials_dense : SUNLinSol_Dense)(y, run.a, sundials);
    else if (run.a)
        run.solver = is_ours ? stria_sundials_blocks(y, run.a, size, sundials)
                             : SUNLinSol_Band(y, run.a, sundials);
    return run;
}

static void run_both(const bench_case *c, N_Vector y, result *out)
{
    const sunindextype size = (sunindextype)c->n;
    const trial ours = new_trial(y, size, true);
    stria_context *context = stria_sundials_context(ours.solver);
    stria_options options = c->settings->options;

    options.device = c->device;
    (void)stria_set_options(context, &options);
    if (c->device == STRIA_DEVICE_GPU) /* starting it is not timed */
        (void)stria_gpu_name(context);
    out->ours = measure(c, "Stria", ours, out);
    if (!c->settings->no_baseline)
        out->baseline = measure(c, NV_LENGTH_S(y) == size ? "SUNLinSol_Dense" : "SUNLinSol_Band",
                                new_trial(y, size, false), out);
}

static void run_cvode(const bench_case *c, result *out)
{
    const int64_t n = c->n * (c->family == &cvode_blocks_family ? BLOCKS : 1);
    SUNContext sundials = NULL;

    if (c->type != STRIA_DOUBLE || n * c->n > INT32_MAX / 3) {
        add_note(out, "SUNDIALS takes only doubles, and matrices of a size that it can index");
        return;
    }
    if (SUNContext_Create(0, &sundials))
        return;

    N_Vector y = N_VNew_Serial((sunindextype)n, sundials);
    if (y)
        run_both(c, y, out);
    N_VDestroy(y);
    SUNContext_Free(&sundials);
}

static const char *const dense_samples[] = {"cvode/gpu/d/2000", "cvode/cpu/d/2000", NULL};
static const char *const block_samples[] = {"cvode-blocks/cpu/d/16", NULL};

const family cvode_family = {"cvode", run_cvode, .samples = dense_samples};
const family cvode_blocks_family = {"cvode-blocks", run_cvode, .samples = block_samples};
