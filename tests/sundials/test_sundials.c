/* usage: test_sundials cpu|gpu */
#include "integrators.h"

#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_band.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

static SUNContext sundials;
static stria_options options = {.size = sizeof options};

/* A block size that stands for the dense solvers: SUNDIALS' own, and Stria's. */
enum { THEIRS = -1, DENSE = 0 };

typedef struct setting {
    N_Vector y;
    SUNMatrix a;
    SUNLinearSolver solver;
    stria_context *context;
} setting;

static setting open_setting(int n, int block_size)
{
    setting s = {.y = N_VNew_Serial(n, sundials)};

    N_VConst(1, s.y);
    if (block_size > DENSE) {
        s.a = SUNBandMatrixStorage(n, block_size - 1, block_size - 1, block_size - 1, sundials);
        s.solver = stria_sundials_blocks(s.y, s.a, block_size, sundials);
    } else {
        s.a = SUNDenseMatrix(n, n, sundials);
        s.solver =
            (block_size == THEIRS ? SUNLinSol_Dense : stria_sundials_dense)(s.y, s.a, sundials);
    }
    assert_non_null(s.solver);
    s.context = stria_sundials_context(s.solver);
    assert_int_equal(s.context == NULL, block_size == THEIRS);
    if (s.context)
        assert_int_equal(stria_set_options(s.context, &options), STRIA_OK);
    return s;
}

static void close_setting(setting s)
{
    SUNLinSolFree(s.solver);
    SUNMatDestroy(s.a);
    N_VDestroy(s.y);
}

static double *entry(setting s, int i, int j)
{
    return SUNMatGetID(s.a) == SUNMATRIX_BAND ? &SM_ELEMENT_B(s.a, i, j) : &SM_ELEMENT_D(s.a, i, j);
}

static void assert_message(const stria_context *context, const char *part)
{
    if (!strstr(stria_message(context), part))
        fail_msg("\"%s\" lacks \"%s\"", stria_message(context), part);
}

static void assert_near(double got, double wanted, double limit)
{
    if (!(fabs(got - wanted) < limit))
        fail_msg("%.17g is not within %.2g of %.17g", got, limit, wanted);
}

/* A stiff ring that carries its load one way, so that the matrix is far from its transpose. */
static int ring(double t, N_Vector state, N_Vector rates, void *data)
{
    const sunindextype n = NV_LENGTH_S(state);
    const double *y = NV_DATA_S(state);

    (void)t, (void)data;
    for (sunindextype i = 0; i < n; i++)
        NV_Ith_S(rates, i) = 1e3 * (y[(i + 1) % n] - y[i]) - (double)(i + 1) * y[i] * y[i];
    return 0;
}

/* Robertson's reaction in each three elements, with its own first rate constant. */
static int reactions(double t, N_Vector state, N_Vector rates, void *data)
{
    (void)t, (void)data;
    for (sunindextype i = 0; i < NV_LENGTH_S(state); i += 3) {
        const double *y = NV_DATA_S(state) + i;
        double *f = NV_DATA_S(rates) + i;

        f[0] = 1e4 * y[1] * y[2] - (0.04 + 0.001 * (double)i) * y[0];
        f[2] = 3e7 * y[1] * y[1];
        f[1] = -f[0] - f[2];
    }
    return 0;
}

/* A wrong linear solver may still give the right answer, but only after many more steps. */
static void compare_with_theirs(const problem *p, int n, int block_size)
{
    for (integrator which = 0; which < INTEGRATOR_COUNT; which++) {
        const setting ours = open_setting(n, block_size);
        const setting theirs = open_setting(n, THEIRS);

        for (int i = 0; i < n; i++)
            NV_Ith_S(ours.y, i) = NV_Ith_S(theirs.y, i) = i % 3 == 0;

        const course got = integrate(which, p, ours.y, ours.a, ours.solver);
        const course wanted = integrate(which, p, theirs.y, theirs.a, theirs.solver);
        assert_int_equal(wanted.flag, 0);
        assert_int_equal(got.flag, 0);
        assert_in_range(got.steps, 10, wanted.steps + wanted.steps / 4);
        for (int i = 0; i < n; i++)
            assert_near(NV_Ith_S(ours.y, i), NV_Ith_S(theirs.y, i),
                        10 * (p->rtol * fabs(NV_Ith_S(theirs.y, i)) + p->atol));
        close_setting(ours);
        close_setting(theirs);
    }
}

static void dense_gives_the_answers_of_their_dense_solver(void **state)
{
    (void)state;
    compare_with_theirs(&(problem){ring, 1, 1e-7, 1e-10, 0}, 67, DENSE);
}

static void blocks_give_the_answers_of_their_dense_solver(void **state)
{
    (void)state;
    compare_with_theirs(&(problem){reactions, 40, 1e-7, 1e-12, 0}, 3 * 19, 3);
}

static int growth(double t, N_Vector y, N_Vector rates, void *data)
{
    (void)t, (void)data;
    N_VScale(1, y, rates);
    return 0;
}

static struct {
    int (*set_up)(SUNLinearSolver, SUNMatrix);
    int singular;
} watch;

static int watched_set_up(SUNLinearSolver solver, SUNMatrix a)
{
    const int code = watch.set_up(solver, a);

    watch.singular += code == SUNLS_LUFACT_FAIL && SUNLinSolLastFlag(solver) == 1;
    return code;
}

/* For y' = y, the Newton matrix of the first step is (1 - h) I, or (1 - h / 4) I under ARKODE. The
 * differences that form it are exact, as their increments are powers of two. */
static void a_singular_newton_matrix_is_recovered_from(void **state)
{
    (void)state;
    for (int block_size = DENSE; block_size <= 2; block_size++) {
        for (integrator which = 0; which < INTEGRATOR_COUNT; which++) {
            const problem p = {growth, 5, 0x1p-30, 0, which == ARKODE ? 4 : 1};
            const setting s = open_setting(4, block_size);

            watch.singular = 0;
            watch.set_up = s.solver->ops->setup;
            s.solver->ops->setup = watched_set_up;

            const course got = integrate(which, &p, s.y, s.a, s.solver);
            assert_int_equal(got.flag, 0);
            assert_true(watch.singular > 0);
            assert_true(got.failed_solves > 0);
            assert_near(NV_Ith_S(s.y, 3), exp(5), 1e-6 * exp(5));
            close_setting(s);
        }
    }
}

static void a_zero_pivot_names_its_column_and_leaves_nothing_to_solve_with(void **state)
{
    (void)state;
    for (int block_size = DENSE; block_size <= 3; block_size++) {
        const setting s = open_setting(6, block_size);

        for (int i = 0; i < 6; i++)
            *entry(s, i, i) = i != 4;
        assert_int_equal(SUNLinSolSetup(s.solver, s.a), SUNLS_LUFACT_FAIL);
        assert_int_equal(SUNLinSolLastFlag(s.solver), 5);
        assert_true(SUNLinSolSolve(s.solver, s.a, s.y, s.y, 0) < 0);
        assert_message(s.context, "no factors");
        close_setting(s);
    }
}

/* Blocks [0 2; -3 0] k, and b = (1, -4) in each. */
static void a_solve_pivots_and_leaves_b_intact(void **state)
{
    (void)state;
    for (int block_size = DENSE; block_size <= 2; block_size += 2) {
        const setting s = open_setting(6, block_size);
        N_Vector x = N_VClone(s.y);

        for (int i = 0; i < 6; i += 2) {
            *entry(s, i, i + 1) = 2 * (i + 1);
            *entry(s, i + 1, i) = -3 * (i + 1);
            NV_Ith_S(s.y, i + 1) = -4;
        }
        assert_int_equal(SUNLinSolSetup(s.solver, s.a), 0);
        assert_int_equal(SUNLinSolSolve(s.solver, s.a, x, s.y, 0), 0);
        for (int i = 0; i < 6; i += 2) {
            assert_near(NV_Ith_S(x, i), 4.0 / 3 / (i + 1), 1e-15);
            assert_near(NV_Ith_S(x, i + 1), 0.5 / (i + 1), 1e-15);
            assert_true(NV_Ith_S(s.y, i) == 1 && NV_Ith_S(s.y, i + 1) == -4);
        }
        N_VDestroy(x);
        close_setting(s);
    }
}

static void coupled_blocks_are_refused(void **state)
{
    (void)state;
    for (integrator which = 0; which < INTEGRATOR_COUNT; which++) {
        const setting s = open_setting(6, 3);

        assert_true(integrate(which, &(problem){ring, 1, 1e-7, 1e-10, 0}, s.y, s.a, s.solver).flag <
                    0);
        assert_message(s.context, "not block-diagonal: it has an entry at row 3, column 4");
        close_setting(s);
    }
}

static int (*real_solve)(SUNLinearSolver, SUNMatrix, N_Vector, N_Vector, double);

static int solve_without_matrix(SUNLinearSolver solver, SUNMatrix a, N_Vector x, N_Vector b,
                                double tolerance)
{
    (void)a;
    return real_solve(solver, NULL, x, b, tolerance);
}

static void a_solve_that_fails_for_good_stops_the_integrator(void **state)
{
    (void)state;
    for (integrator which = 0; which < INTEGRATOR_COUNT; which++) {
        const setting s = open_setting(5, DENSE);

        real_solve = s.solver->ops->solve;
        s.solver->ops->solve = solve_without_matrix;

        const course got =
            integrate(which, &(problem){ring, 1, 1e-7, 1e-10, 0}, s.y, s.a, s.solver);
        assert_true(got.flag < 0);
        assert_int_equal(got.steps, 0);
        close_setting(s);
    }
}

static void assert_refused(SUNLinearSolver solver, const char *part)
{
    assert_true(SUNLinSolInitialize(solver) < 0);
    assert_message(stria_sundials_context(solver), part);
    SUNLinSolFree(solver);
}

static void arguments_that_do_not_suit_are_named(void **state)
{
    const setting dense = open_setting(5, DENSE);
    const setting band = open_setting(6, 2);

    (void)state;
    assert_null(stria_sundials_dense(dense.y, dense.a, NULL));
    assert_refused(stria_sundials_dense(NULL, dense.a, sundials), "y is not a vector");
    assert_refused(stria_sundials_dense(dense.y, NULL, sundials), "the matrix is NULL");
    assert_refused(stria_sundials_dense(band.y, dense.a, sundials), "5 x 5, but y has 6");
    assert_refused(stria_sundials_dense(band.y, band.a, sundials), "not a SUNDenseMatrix");
    assert_refused(stria_sundials_blocks(dense.y, dense.a, 1, sundials), "not a SUNBandMatrix");
    assert_refused(stria_sundials_blocks(band.y, band.a, 0, sundials), "blocks of 0 do not");
    assert_refused(stria_sundials_blocks(band.y, band.a, 4, sundials), "blocks of 4 do not");
    assert_refused(stria_sundials_blocks(band.y, band.a, 3, sundials), "at least 2");
    assert_true(SUNLinSolSolve(dense.solver, dense.a, dense.y, band.y, 0) < 0);
    assert_message(dense.context, "b has 6 elements");
    close_setting(dense);
    close_setting(band);
}

static N_Vector_ID mpi_plus_x(N_Vector v)
{
    (void)v;
    return SUNDIALS_NVEC_MPIPLUSX;
}

static void a_vector_that_is_spread_over_ranks_is_refused(void **state)
{
    const setting dense = open_setting(5, DENSE);

    (void)state;
    dense.y->ops->nvgetvectorid = mpi_plus_x;
    assert_refused(stria_sundials_dense(dense.y, dense.a, sundials), "one array in host memory");
    close_setting(dense);
}

/* Returns 0, or the status to exit with. */
static int choose_device(const char *name)
{
    const char *required = getenv("STRIA_REQUIRE_GPU");

    options.device = strcmp(name, "gpu") == 0 ? STRIA_DEVICE_GPU : STRIA_DEVICE_CPU;
    if (options.device == STRIA_DEVICE_CPU)
        return strcmp(name, "cpu") == 0 ? 0 : EXIT_USAGE;

    stria_context *context = stria_create();
    const char *gpu = stria_gpu_name(context);
    puts(gpu ? gpu : stria_message(context));
    stria_destroy(context);
    if (gpu)
        return 0;
    return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : EXIT_SKIPPED;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_gives_the_answers_of_their_dense_solver),
        cmocka_unit_test(blocks_give_the_answers_of_their_dense_solver),
        cmocka_unit_test(a_singular_newton_matrix_is_recovered_from),
        cmocka_unit_test(a_zero_pivot_names_its_column_and_leaves_nothing_to_solve_with),
        cmocka_unit_test(a_solve_pivots_and_leaves_b_intact),
        cmocka_unit_test(coupled_blocks_are_refused),
        cmocka_unit_test(a_solve_that_fails_for_good_stops_the_integrator),
        cmocka_unit_test(arguments_that_do_not_suit_are_named),
        cmocka_unit_test(a_vector_that_is_spread_over_ranks_is_refused),
    };
    int status = choose_device(argc == 2 ? argv[1] : "");

    if (status != 0)
        return status;
    if (SUNContext_Create(0, &sundials) != 0)
        return EXIT_FAILURE;
    status = cmocka_run_group_tests_name("SUNDIALS " SUNDIALS_VERSION, tests, NULL, NULL);
    SUNContext_Free(&sundials);
    return status ? EXIT_FAILURE : EXIT_SUCCESS;
}
