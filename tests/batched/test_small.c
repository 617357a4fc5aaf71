/* <stria/small.h> as C sees it. On a GPU, the smallest items of the other suites go through it. */
#include "stria/small.h"
#include "support/support.h"

/* Calls the function for the type of `a`. */
#define FOR_TYPE(a, call)                                                                          \
    ((a).type == STRIA_FLOAT           ? call(float)                                               \
     : (a).type == STRIA_DOUBLE        ? call(double)                                              \
     : (a).type == STRIA_COMPLEX_FLOAT ? call(float _Complex)                                      \
                                       : call(double _Complex))

static view by_rows(view a)
{
    return transposed(duplicate(transposed(a)));
}

static int solve(view a, view b)
{
#define SOLVE(T) stria_small_solve((int)a.rows, (T *)a.data, (T *)b.data)
    return FOR_TYPE(a, SOLVE);
}

static int factor(view a, int *pivots)
{
#define FACTOR(T) stria_small_factor((int)a.rows, (T *)a.data, pivots)
    return FOR_TYPE(a, FACTOR);
}

static void substitute(view a, const int *pivots, view b)
{
#define SUBSTITUTE(T) stria_small_substitute((int)a.rows, (T *)a.data, pivots, (T *)b.data)
    FOR_TYPE(a, SUBSTITUTE);
}

static int invert(view a, int *work)
{
#define INVERT(T) stria_small_inverse((int)a.rows, (T *)a.data, work)
    return FOR_TYPE(a, INVERT);
}

static void check_size(stria_type type, int64_t n)
{
    const view a = random_matrix(type, n, n);
    const view b = random_matrix(type, n, 1);
    const factored got = {by_rows(a), zeros(STRIA_INT64, n, 1), 0};
    int *pivots = case_memory(n * (int64_t)sizeof(int));
    view x = duplicate(b);

    expect(solve(by_rows(a), x) == 0 && factor(got.lu, pivots) == 0, "a good matrix failed");
    expect_solution_of(a, x, b);
    for (int64_t k = 0; k < n; k++)
        put(got.pivots, k, 0, pivots[k]);
    expect_factors_of(a, got);
    expect_lapack_pivots(got, lapack_factor(a));
    substitute(got.lu, pivots, x = duplicate(b));
    expect_solution_of(a, x, b);

    /* LAPACK's measure of an inverse. */
    expect(invert(x = by_rows(a), pivots) == 0, "a good matrix has no inverse");
    expect_below("|I - A X|",
                 norm_one(residual(a, x, identity(type, n))) /
                     ((double)n * norm_one(a) * norm_one(x) * roundoff(type)),
                 RESIDUAL_LIMIT);

    const view dominant = dominant_matrix(type, n, n);
    const view lu = by_rows(dominant);
    expect(factor(lu, NULL) == 0, "a dominant matrix failed");
    substitute(lu, NULL, x = duplicate(b));
    expect_solution_of(dominant, x, b);

    scale_by(column(a, n / 2), 0);
    expect(solve(by_rows(a), x) == n / 2 + 1 && invert(by_rows(a), pivots) == n / 2 + 1,
           "the zero pivot is missed");
    put(a, random_below(n), random_below(n), INFINITY);
    expect(factor(by_rows(a), pivots) == STRIA_SMALL_NON_FINITE, "Inf is missed");
    put(b, n - 1, 0, NAN);
    expect(solve(by_rows(dominant), b) == STRIA_SMALL_NON_FINITE, "NaN in b is missed");
}

static void every_size_and_type_agrees_with_lapack(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= 70; n++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_case("%s, n = %" PRId64, type_name(type), n);
            check_size(type, n);
        }
}

static void a_zero_or_subnormal_corner_is_no_obstacle(void **state)
{
    double a[] = {0, 2, -3, 0};
    double b[] = {1, -4};
    double tiny[] = {0x2p-1030, 0x1p-1030, 0x1p-1030, 0x3p-1030};
    int pivots[2];

    (void)state;
    expect(stria_small_solve(2, a, b) == 0 && b[0] == 4.0 / 3 && b[1] == 0.5, "x is (%g, %g)", b[0],
           b[1]);
    expect(stria_small_factor(2, tiny, pivots) == 0 && tiny[2] == 0.5, "l21 is %g", tiny[2]);
}

typedef enum equation { ARCTANGENT, LOGARITHM, NO_ROOT, CUBE } equation;

static void evaluate(const double *x, double *f, double *slope, void *which)
{
    const double values[][2] = {[ARCTANGENT] = {atan(*x - 1), 1 / (1 + (*x - 1) * (*x - 1))},
                                [LOGARITHM] = {log(*x), 1 / *x},
                                [NO_ROOT] = {*x * *x + 1, 2 * *x},
                                [CUBE] = {*x * *x * *x - 1, 3 * *x * *x}};

    *f = values[*(equation *)which][0];
    *slope = values[*(equation *)which][1];
}

static void newton_is_damped_bounded_and_honest(void **state)
{
    const double two = 2;
    struct {
        double start, end;
        stria_newton_options options;
        equation which;
        stria_newton_status status;
    } cases[] = {
        {20, 1, {0}, ARCTANGENT, STRIA_NEWTON_CONVERGED}, /* full steps diverge */
        {50, 1, {0}, LOGARITHM, STRIA_NEWTON_CONVERGED},  /* a full step gives NaN */
        {-1, -1, {0}, LOGARITHM, STRIA_NEWTON_NON_FINITE},
        {0, 0, {0}, NO_ROOT, STRIA_NEWTON_SINGULAR},
        {5, 2, {.lower = &two}, CUBE, STRIA_NEWTON_STALLED},
        {2, 17.0 / 12, {.max_iterations = 1}, CUBE, STRIA_NEWTON_ITERATION_LIMIT},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double x[] = {cases[i].start};
        double work[STRIA_NEWTON_WORK(1)];
        const stria_newton_result got =
            stria_small_newton(1, evaluate, &cases[i].which, x, work, &cases[i].options);

        expect(got.status == cases[i].status && fabs(*x - cases[i].end) < 1e-14,
               "case %d ends at %.17g with status %d", i, *x, got.status);
    }
}

/* The root is (1, e^-2). */
static void unit_and_logarithm(const double *x, double *f, double *jacobian, void *data)
{
    (void)data;
    f[0] = x[0] - 1;
    f[1] = log(x[1]) + 2;
    memcpy(jacobian, (double[]){1, 0, 0, 1 / x[1]}, 4 * sizeof(double));
}

static void a_steep_slope_is_not_taken_for_a_root(void **state)
{
    const double starts[] = {1e-25, 100}; /* from the second, a step ends on the bound */
    const stria_newton_options options = {.lower = (double[]){0, 1e-30}};

    (void)state;
    for (int i = 0; i < COUNT_OF(starts); i++) {
        double x[] = {1, starts[i]};
        double work[STRIA_NEWTON_WORK(2)];
        const stria_newton_result got =
            stria_small_newton(2, unit_and_logarithm, NULL, x, work, &options);

        expect(got.status == STRIA_NEWTON_CONVERGED && fabs(x[1] - exp(-2)) < 1e-14,
               "case %d ends at %.17g with status %d", i, x[1], got.status);
    }
}

static void circle_and_line(const float *x, float *f, float *jacobian, void *data)
{
    (void)data;
    f[0] = x[1] - 0.75F * x[0];
    f[1] = x[0] * x[0] + x[1] * x[1] - 25;
    memcpy(jacobian, (float[]){-0.75F, 1, 2 * x[0], 2 * x[1]}, 4 * sizeof(float));
}

static void newton_solves_a_system_in_single_precision(void **state)
{
    float x[] = {1, 7};
    float work[STRIA_NEWTON_WORK(2)];

    (void)state;
    expect(stria_small_newton(2, circle_and_line, NULL, x, work, NULL).status ==
               STRIA_NEWTON_CONVERGED,
           "it failed");
    expect_below("the error", fabsf(x[0] - 4) + fabsf(x[1] - 3), 2e-6);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_and_type_agrees_with_lapack),
        cmocka_unit_test(a_zero_or_subnormal_corner_is_no_obstacle),
        cmocka_unit_test(newton_is_damped_bounded_and_honest),
        cmocka_unit_test(a_steep_slope_is_not_taken_for_a_root),
        cmocka_unit_test(newton_solves_a_system_in_single_precision),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
