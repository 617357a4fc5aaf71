/* Least-squares answers and their reports, against LAPACK's SVD and extended precision. */
#include "least_squares/fitting.h"

#include <float.h>
#include <string.h>

static const int64_t shapes[][2] = {{1, 1}, {7, 1}, {1, 7}, {60, 23}, {23, 60}, {31, 31}};

static view times(view a, view b)
{
    return converted(product(a, b), a.type);
}

static bool ran(const fit *f, const char *method)
{
    return expect(strstr(f->report.method, method), "the method is '%s' (%s)", f->report.method,
                  f->report.fallback);
}

static void expect_within_bound(const fit *f, view wanted)
{
    expect_status(f->status, STRIA_OK);
    expect_below("the error", relative_error(f->x, wanted), f->report.forward_error + DBL_MIN);
}

static span nonzero_columns(view a)
{
    span used = between(0, a.cols);

    while (length(used) > 0 && two_norm(column(a, used.end - 1)) == 0)
        used.end--;
    while (length(used) > 0 && two_norm(column(a, used.begin)) == 0)
        used.begin++;
    return used;
}

static void check_kind(stria_type type, matrix_kind kind, const int64_t shape[2],
                       stria_lstsq_method method)
{
    const view a = lapack_matrix(kind, type, shape[0], shape[1]);
    const view b = times(a, random_matrix(type, a.cols, 3));
    const fit f = fit_by(a, b, method);
    const view r = residual(a, f.x, b);

    /* LAPACK's test of a consistent system. */
    expect_status(f.status, STRIA_OK);
    expect_below("the residual", norm_one(r),
                 RESIDUAL_LIMIT * (double)greatest(a.rows, a.cols) * roundoff(type) * norm_one(a) *
                         norm_one(f.x) +
                     DBL_TRUE_MIN);
    if (kind == KIND_NEARLY_SINGULAR)
        return;

    /* Without its zero columns, A has full rank. */
    const span used = nonzero_columns(a);
    const view wanted = zeros(STRIA_COMPLEX_DOUBLE, a.cols, b.cols);
    if (length(used) > 0)
        assign(rows(wanted, used), exact_answer(columns(a, used), b));
    expect_within_bound(&f, wanted);
    expect_below("the distance from LAPACK's answer",
                 relative_error(f.x, svd_answer(a, b, 10 * roundoff(type), NULL)),
                 RESIDUAL_LIMIT * f.report.forward_error + DBL_MIN);
    assert_int_equal(f.report.rank, least(a.rows, length(used)));
}

static void every_kind_of_matrix_gets_lapacks_answer(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (matrix_kind kind = 0; kind < KIND_COUNT; kind++)
            for (int s = 0; s < 2 * COUNT_OF(shapes); s++) {
                begin_case("type %d, kind %d, case %d", type, kind, s);
                check_kind(type, kind, shapes[s / 2], s % 2 ? STRIA_LSTSQ_QR : STRIA_LSTSQ_AUTO);
            }
}

static void check_conditioned(stria_type type, bool wide, double condition, bool consistent)
{
    const view a = conditioned_matrix(type, wide ? 12 : 50, wide ? 50 : 12, condition);
    const view b =
        consistent ? times(a, random_matrix(type, a.cols, 2)) : random_matrix(type, a.rows, 2);
    const view exact = exact_answer(a, b);
    const fit f = fit_by(a, b, STRIA_LSTSQ_AUTO);

    expect_within_bound(&f, exact);
    expect_below("the error", relative_error(f.x, exact), 100 * condition * roundoff(type));
    expect_below("the condition's error", fabs(log2(f.report.rcond * condition)), 1);
    if (wide)
        expect_below("the residual", two_norm(residual(a, f.x, b)),
                     RESIDUAL_LIMIT * roundoff(type) * two_norm(f.x));
    if (condition < 20)
        ran(&f, "normal equations");
    if (condition * condition * roundoff(type) > 1 && ran(&f, "Householder"))
        assert_non_null(strstr(f.report.fallback, "normal equations"));
}

/* On both sides of the point where the normal equations are given up. */
static void the_error_grows_with_the_condition_and_not_with_its_square(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int digits = 0; digits <= (is_single(type) ? 8 : 26); digits++)
            for (int c = 0; c < 4; c++) {
                begin_case("type %d, condition 10^(%d / 2), case %d", type, digits, c);
                check_conditioned(type, c % 2, pow(10, digits / 2.0), c / 2);
            }
}

/* Long enough for several stacks of QR on a CPU, and for a GPU to cut its products in slices. */
static void both_methods_agree_on_a_very_tall_or_wide_matrix(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < (rig.real_gpu ? 6 : 1); c++) {
            begin_case("type %d, case %d", type, c);
            const int64_t n = c % 3 ? 70 : 9;
            const view a = c % 2 ? random_matrix(type, n, 5003) : random_matrix(type, 17011, n);
            const view b = random_matrix(type, a.rows, 1 + c % 3);
            const fit fast = fit_by(a, b, STRIA_LSTSQ_AUTO);
            const fit stable = fit_by(a, b, STRIA_LSTSQ_QR);

            ran(&fast, "normal equations");
            expect_within_bound(&fast, stable.x);
        }
}

static void dependent_columns_and_rows_give_the_rank_and_the_least_norm(void **state)
{
    static const int64_t cases[][3] = {{3, 2, 1},    {2, 3, 1},    {40, 40, 39},   {200, 9, 8},
                                       {90, 50, 17}, {50, 90, 33}, {310, 280, 150}};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < COUNT_OF(cases); c++) {
            const int64_t *size = cases[c];

            begin_case("type %d, case %d", type, c);
            if (size[0] > 300 && (is_complex(type) || rig.checker || rig.sanitized))
                continue;

            const view a = times(random_matrix(type, size[0], size[2]),
                                 conditioned_matrix(type, size[2], size[1], 3));
            const view b = random_matrix(type, a.rows, 2);
            const fit f = fit_by(a, b, STRIA_LSTSQ_AUTO);

            expect(f.report.rank == size[2], "the rank is %" PRId64, f.report.rank);
            expect_within_bound(&f, svd_answer(a, b, 100 * roundoff(type), NULL));
            expect_below("the bound", f.report.forward_error, 1e6 * roundoff(type));
        }
}

/* Equal terms round alike, so their errors add up instead of cancelling. */
static void a_constant_beside_all_its_indicators_is_found_dependent(void **state)
{
    (void)state;
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++)
        for (int64_t m = 5; m < 100000; m = 3 * m + 1) {
            begin_case("type %d, %" PRId64 " rows", type, m);
            const view a = zeros(type, m, 4);

            for (int64_t i = 0; i < m; i++) {
                put(a, i, 0, 0.1);
                put(a, i, 1 + i % 3, 0.7);
            }

            const fit f = fit_by(a, random_matrix(type, m, 1), STRIA_LSTSQ_AUTO);
            expect(f.report.rank == 3, "the rank is %" PRId64, f.report.rank);
        }
}

static void the_units_of_the_columns_change_neither_rank_nor_digits(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < 8; c++) {
            begin_case("type %d, case %d", type, c);
            const int reach = (is_single(type) ? 20 : 200) * (1 + c / 2);
            const view a = random_matrix(type, 40, 5);
            const view b = random_matrix(type, 40, 1);
            const view exact = exact_answer(a, b);

            for (int j = 0; j < 5; j++)
                scale_by(column(a, j), ldexp(1, reach * (j - 2) / 2));

            const fit f = fit_by(a, b, c % 2 ? STRIA_LSTSQ_QR : STRIA_LSTSQ_AUTO);
            for (int j = 0; j < 5; j++)
                scale_by(rows(f.x, between(j, j + 1)), ldexp(1, reach * (j - 2) / 2));
            expect_status(f.status, STRIA_OK);
            assert_int_equal(f.report.rank, 5);
            expect_below("the error", relative_error(f.x, exact), 100 * roundoff(type));
        }
}

/* With columns u, v and t v, the weight y of v is shared as y (1, t) / (1 + t^2). */
static void the_least_norm_is_that_of_the_unscaled_unknowns(void **state)
{
    (void)state;
    for (int exponent = -40; exponent <= 40; exponent += 10) {
        begin_case("a factor of 2^%d", exponent);
        const double t = ldexp(1, exponent);
        const view a = random_matrix(STRIA_DOUBLE, 30, 3);
        const view b = random_matrix(STRIA_DOUBLE, 30, 1);
        const view y = exact_answer(columns(a, between(0, 2)), b);
        const scalar wanted[] = {get(y, 0, 0), get(y, 1, 0) / (1 + t * t),
                                 get(y, 1, 0) * t / (1 + t * t)};

        assign(column(a, 2), column(a, 1));
        scale_by(column(a, 2), t);

        const fit f = fit_by(a, b, STRIA_LSTSQ_AUTO);
        assert_int_equal(f.report.rank, 2);
        for (int i = 0; i < 3; i++)
            expect_below("an unknown's error", modulus(get(f.x, i, 0) / wanted[i] - 1), 1e-12);
    }
}

static void a_given_tolerance_cuts_the_singular_values_of_a_itself(void **state)
{
    static const double values[] = {1, 0, 0, 0, 1e-3, 0, 0, 0, 1e-9, 0, 0, 0};

    (void)state;
    for (int c = 0; c < 6; c++) {
        begin_case("case %d", c);
        const double tolerance = pow(1e-5, c % 3) / 10;
        const view tall = from_rows(STRIA_DOUBLE, 4, 3, values);
        const view a = c / 3 ? duplicate(transposed(tall)) : tall;
        const view b = random_matrix(STRIA_DOUBLE, a.rows, 1);
        const fit f = fit_with(a, b, (stria_lstsq_options){.rank_tolerance = tolerance});

        expect_status(f.status, STRIA_OK);
        assert_int_equal(f.report.rank, 1 + c % 3);
        expect_below("the error", relative_error(f.x, svd_answer(a, b, tolerance, NULL)), 1e-14);
    }
}

/* No 40 of these columns are nearly as well conditioned as all of them together. */
static void a_tolerance_just_below_a_gap_keeps_all_above_it(void **state)
{
    enum { RANK = 40, SIZE = 2 * RANK };

    (void)state;
    for (int c = 0; c < 4; c++) {
        begin_case("case %d", c);
        const stria_type type = c % 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
        const view tall = times(random_matrix(type, 200, RANK), random_matrix(type, RANK, SIZE));
        const view a = c / 2 ? duplicate(transposed(tall)) : tall;
        const view b = random_matrix(type, a.rows, 1);
        double values[SIZE];
        const view wanted = svd_answer(a, b, 1e-8, values);
        const double tolerance = values[RANK - 1] / values[0] / 2;
        const fit f = fit_with(a, b, (stria_lstsq_options){.rank_tolerance = tolerance});

        expect_status(f.status, STRIA_OK);
        assert_int_equal(f.report.rank, RANK);
        expect_below("the error", relative_error(f.x, wanted), 1e-12);
    }
}

static view powers_of_integers(int64_t count, int64_t terms, double step)
{
    const view a = zeros(STRIA_DOUBLE, count, terms);

    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < terms; j++)
            put(a, i, j, pow(step * (double)i, (double)j));
    return a;
}

static void many_rows_do_not_cost_a_fit_in_single_precision_its_rank(void **state)
{
    enum { M = 100000, N = 7 };

    (void)state;
    const view a = converted(powers_of_integers(M, N, 1.0 / M), STRIA_FLOAT);
    const view x = random_matrix(STRIA_FLOAT, N, 1);
    const fit f = fit_by(a, times(a, x), STRIA_LSTSQ_AUTO);

    assert_int_equal(f.report.rank, N);
    expect_within_bound(&f, x);
}

static void an_answer_that_the_data_do_not_determine_is_flagged(void **state)
{
    (void)state;
    const view a = powers_of_integers(30, 5, 1e5);
    const view ones = from_rows(STRIA_DOUBLE, 5, 1, (double[]){1, 1, 1, 1, 1});

    const fit f = fit_by(a, times(a, ones), STRIA_LSTSQ_AUTO);

    expect_status(f.status, STRIA_ILL_CONDITIONED);
    assert_non_null(strstr(f.message, "not determined"));
}

static void a_small_polynomial_fit_gains_digits_from_extended_precision(void **state)
{
    (void)state;
    for (int c = 0; c < 2; c++) {
        begin_case("case %d", c);
        const view a = powers_of_integers(80, c ? 13 : 7, 0.025);
        const view b = random_matrix(STRIA_DOUBLE, 80, 2);
        const fit f = fit_by(a, b, STRIA_LSTSQ_AUTO);

        ran(&f, c ? "Householder" : "normal equations");
        expect_below("the error", relative_error(f.x, exact_answer(a, b)),
                     roundoff(STRIA_DOUBLE) / f.report.rcond_equilibrated / 100);
    }
}

static void a_right_hand_side_orthogonal_to_the_columns_is_no_alarm(void **state)
{
    (void)state;
    const view a = from_rows(STRIA_DOUBLE, 2, 1, (double[]){3, 3});
    const fit f = fit_by(a, from_rows(STRIA_DOUBLE, 2, 2, (double[]){1, 0, -1, 0}), STRIA_LSTSQ_QR);

    expect_status(f.status, STRIA_OK);
    expect_near("x", f.x, zeros(STRIA_DOUBLE, 1, 2), 1e-15);
    expect_below("the residual's error", fabs(f.report.residual_norm - sqrt(2)), 1e-15);
}

static void check_outputs(stria_type type, bool wide, double condition)
{
    enum { N = 9, K = 5 };
    const view a = conditioned_matrix(type, wide ? N : 25, wide ? 25 : N, condition);
    const view b = random_matrix(type, a.rows, K);
    const array r = make_array("r", random_matrix(type, N, N), random_layout());
    double norms[K];
    double wanted[N];
    double got[N];

    scale_by(a, 1e12);
    scale_by(column(b, 1), 1e-12);

    const fit f =
        fit_with(a, b, (stria_lstsq_options){.residual_norms = norms, .triangle = r.given});
    const view residuals = residual(a, f.x, b);
    expect_status(f.status, STRIA_OK);
    for (int j = 0; j < K; j++)
        expect_below("a residual's error", fabs(norms[j] - two_norm(column(residuals, j))),
                     RESIDUAL_LIMIT * condition * roundoff(type) * two_norm(column(b, j)));
    svd_answer(a, b, 0, wanted);
    svd_answer(read_back(&r), zeros(type, N, 1), 0, got);
    for (int j = 0; j < N; j++)
        expect_below("a singular value's error", fabs(got[j] - wanted[j]),
                     RESIDUAL_LIMIT * N * roundoff(type) * wanted[0]);
}

static void each_residual_norm_and_the_triangle_are_given_on_request(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < 4; c++) {
            begin_case("type %d, case %d", type, c);
            check_outputs(type, c % 2, c / 2 ? 1e4 : 2);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_matrix_gets_lapacks_answer),
        cmocka_unit_test(the_error_grows_with_the_condition_and_not_with_its_square),
        cmocka_unit_test(both_methods_agree_on_a_very_tall_or_wide_matrix),
        cmocka_unit_test(dependent_columns_and_rows_give_the_rank_and_the_least_norm),
        cmocka_unit_test(a_constant_beside_all_its_indicators_is_found_dependent),
        cmocka_unit_test(the_units_of_the_columns_change_neither_rank_nor_digits),
        cmocka_unit_test(the_least_norm_is_that_of_the_unscaled_unknowns),
        cmocka_unit_test(a_given_tolerance_cuts_the_singular_values_of_a_itself),
        cmocka_unit_test(a_tolerance_just_below_a_gap_keeps_all_above_it),
        cmocka_unit_test(many_rows_do_not_cost_a_fit_in_single_precision_its_rank),
        cmocka_unit_test(an_answer_that_the_data_do_not_determine_is_flagged),
        cmocka_unit_test(a_small_polynomial_fit_gains_digits_from_extended_precision),
        cmocka_unit_test(a_right_hand_side_orthogonal_to_the_columns_is_no_alarm),
        cmocka_unit_test(each_residual_norm_and_the_triangle_are_given_on_request),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
