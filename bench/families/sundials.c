/* A whole CVODE run with Stria's linear solver, against the same run with the fastest of SUNDIALS'
 * own: its plain solver, or the one that calls LAPACK.
 *
 *   cvode          N unknowns that all act on each other, in a dense matrix
 *   cvode-blocks   4,096 such systems of N unknowns each, in a band matrix
 *
 * In a system, y(i)' = 1000 u(i) (v . y - y(i)) - y(i)^2, where the v(j) sum to 1.
 * From y = 1, every unknown is then 1 / (1 + t), which gives the error. A rate costs O(N) and the
 * Jacobian is exact, so most of the time is the matrix's. */
#include "bench.h"
#include "cvode.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <stria/sundials.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>
#ifdef STRIA_BENCH_FAST_SUNDIALS
#include <sunlinsol/sunlinsol_lapackband.h>
#include <sunlinsol/sunlinsol_lapackdense.h>
#endif

enum { BLOCKS = 4096 };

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
    const timed_work work = {NULL, integrate, &run};

    if (run.solver)
        found.seconds = median_seconds(&cpu_machine, work, c->settings->repeats);
    if (isfinite(found.seconds)) {
        N_VAddConst(run.y, -1 / (1 + end_time), run.y);
        found.error = N_VL1Norm(run.y) / (double)NV_LENGTH_S(run.y);
        add_note(out, "%s: %.4g ms, %ld steps, %ld factorizations", name, 1e3 * found.seconds,
                 run.steps, run.setups);
    } else if (stria_sundials_context(run.solver)) {
        add_note(out, "%s", stria_message(stria_sundials_context(run.solver)));
    }
    found.correct = found.error < 10 * rtol;
    SUNLinSolFree(run.solver);
    SUNMatDestroy(run.a);
    return found;
}

/* A band of half-width size - 1, with `upper` superdiagonals stored. */
static SUNMatrix new_matrix(N_Vector y, sunindextype size, sunindextype upper)
{
    const sunindextype n = NV_LENGTH_S(y);

    return n == size ? SUNDenseMatrix(n, n, y->sunctx)
                     : SUNBandMatrixStorage(n, size - 1, size - 1, upper, y->sunctx);
}

static void measure_stria(const bench_case *c, N_Vector y, result *out)
{
    const sunindextype size = (sunindextype)c->n;
    trial run = {.size = size, .y = y, .a = new_matrix(y, size, size - 1)};
    stria_options options = c->settings->options;

    if (run.a)
        run.solver = NV_LENGTH_S(y) == size ? stria_sundials_dense(y, run.a, y->sunctx)
                                            : stria_sundials_blocks(y, run.a, size, y->sunctx);

    stria_context *context = stria_sundials_context(run.solver);
    options.device = c->device;
    (void)stria_set_options(context, &options);
    if (c->device == STRIA_DEVICE_GPU) /* starting it is not timed */
        (void)stria_gpu_name(context);
    out->ours = measure(c, "Stria", run, out);
}

#ifdef STRIA_BENCH_FAST_SUNDIALS
static void measure_peers(const bench_case *c, N_Vector y, result *out)
{
    static const struct {
        const char *name;
        SUNLinearSolver (*create)(N_Vector y, SUNMatrix a, SUNContext sundials);
        bool is_dense;
        sunindextype largest; /* beyond which it is far from the best, and takes too long */
    } peers[] = {{"CVODE with SUNLinSol_LapackDense", SUNLinSol_LapackDense, true, INT32_MAX},
                 {"CVODE with SUNLinSol_Dense", SUNLinSol_Dense, true, 500},
                 {"CVODE with SUNLinSol_LapackBand", SUNLinSol_LapackBand, false, INT32_MAX},
                 {"CVODE with SUNLinSol_Band", SUNLinSol_Band, false, INT32_MAX}};
    const sunindextype size = (sunindextype)c->n;

    for (int i = 0; i < COUNT_OF(peers); i++) {
        if (peers[i].is_dense != (NV_LENGTH_S(y) == size) || size > peers[i].largest)
            continue;

        trial run = {.size = size, .y = y, .a = new_matrix(y, size, 2 * (size - 1))};
        run.solver = run.a ? peers[i].create(y, run.a, y->sunctx) : NULL;

        const measurement m = measure(c, peers[i].name, run, out);
        if (m.correct && (!out->baseline.name || m.seconds < out->baseline.seconds))
            out->baseline = m;
    }
}
#else
static void measure_peers(const bench_case *c, N_Vector y, result *out)
{
    (void)c, (void)y;
    add_note(out, NO_FAST_SUNDIALS);
}
#endif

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
        measure_stria(c, y, out);
    if (y && !c->settings->no_baseline)
        measure_peers(c, y, out);
    N_VDestroy(y);
    SUNContext_Free(&sundials);
}

static const char *const dense_samples[] = {"cvode/gpu/d/2000", "cvode/cpu/d/2000", NULL};
static const char *const block_samples[] = {"cvode-blocks/cpu/d/16", NULL};

const family cvode_family = {"cvode", run_cvode, .samples = dense_samples};
const family cvode_blocks_family = {"cvode-blocks", run_cvode, .samples = block_samples};
