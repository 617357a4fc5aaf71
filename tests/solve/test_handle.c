/* The factorization handle. */
#include "solve/solving.h"

/* Factors a copy of `values`, and then spoils the copy, as a caller may. */
static stria_factors *factorize(view values, stria_status wanted)
{
    const array a = make_array("a", values, random_layout());
    stria_report report = {.size = sizeof report};
    stria_factors *factors = NULL;

    expect_status(stria_factorize(rig.context, a.given, &factors, &report), wanted);
    assert_int_equal(report.status, wanted);
    assert_true(isnan(report.backward_error));
    expect_holds(&a, values);
    if (a.device_block.data) {
        set_zero(begin_operations(), a.given);
        end_operations();
    }
    scale_by(a.host, NAN);
    return factors;
}

static void check_operations(view a, double rcond)
{
    stria_factors *factors = factorize(a, STRIA_OK);

    for (stria_operation operation = STRIA_PLAIN; operation <= STRIA_CONJUGATE_TRANSPOSE;
         operation++) {
        const view system = operated(a, operation);
        const view b = right_sides_for(system, 1 + random_below(3));
        const outcome got = solve_with(factors, operation, b);

        if (!expect_outcome(&got, STRIA_OK))
            continue;
        expect_bounded(system, b, &got);
        expect_ratio("rcond", got.report.rcond, rcond, 3);
    }
    stria_factors_destroy(factors);
}

static void one_factorization_serves_every_operation(void **state)
{
    const int64_t n = rig.small ? 9 : 53;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (unsigned variant = 0; variant < (is_single(type) ? 2 : 4); variant++) {
            begin_case("%s, variant %u", type_name(type), variant);
            use_precision(variant & 2U ? STRIA_PRECISION_MIXED : STRIA_PRECISION_AUTO);
            const view a = conditioned_matrix(type, n, n, 30);

            if (variant & 1U) {
                scale_rows(a, is_single(type) ? 4 : 12);
                scale_rows(transposed(a), is_single(type) ? 3 : 12);
            }
            check_operations(a, 1 / (norm_one(a) * norm_one(exact_solution(a, identity(type, n)))));
        }
}

static void the_inverse_and_the_determinant_are_right(void **state)
{
    const int64_t n = rig.small ? 9 : 67;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int variant = 0; variant < 3; variant++) {
            begin_case("%s, variant %d", type_name(type), variant);
            use_precision(variant == 2 ? STRIA_PRECISION_MIXED : STRIA_PRECISION_AUTO);
            const view a = conditioned_matrix(type, n, n, 30);

            scale_rows(a, variant == 1 ? 10 : 0);
            stria_factors *factors = factorize(a, STRIA_OK);
            const array inverse = make_array("inverse", random_matrix(type, n, n), random_layout());
            const lapack_figures wanted = figures_of(a);
            outcome got = {.report.size = sizeof got.report};
            stria_report determinant = {0};

            expect_status(stria_factors_inverse(factors, inverse.given, &got.report), STRIA_OK);
            got.x = read_back(&inverse);
            expect_bounded(a, identity(type, n), &got);
            expect_status(
                stria_factors_determinant(factors, determinant.det_sign, &determinant.log_abs_det),
                STRIA_OK);
            expect_determinant(&determinant, wanted.det_sign, wanted.log_abs_det,
                               1e4 * roundoff(type));
            stria_factors_destroy(factors);
        }
}

/* Nearly diagonal, with columns in very different units. Scaling its rows then gives weight to
 * tiny entries, and a residual that is small only in norm leaves few digits of the inverse. */
static view graded_matrix(stria_type type, int64_t n)
{
    const view a = random_matrix(type, n, n);

    scale_by(a, roundoff(type));
    for (int64_t i = 0; i < n; i++)
        put(a, i, i, 1 + get(a, i, i) / roundoff(type) / 2);
    scale_rows(transposed(a), is_single(type) ? 20 : 44);
    return a;
}

static void the_inverse_of_a_graded_matrix_keeps_its_digits(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int variant = 0; variant < (rig.small ? 2 : 42); variant++) {
            begin_case("%s, variant %d", type_name(type), variant);
            const int64_t n = variant < 40 ? 3 + variant % 8 : 131;
            const view a = graded_matrix(type, n);
            stria_factors *factors = factorize(a, STRIA_OK);
            const array inverse = make_array("inverse", zeros(type, n, n), random_layout());

            expect_status(stria_factors_inverse(factors, inverse.given, NULL), STRIA_OK);
            expect_below(
                "the forward error",
                true_forward_error(read_back(&inverse), exact_solution(a, identity(type, n))),
                4 * sqrt(roundoff(type)));
            stria_factors_destroy(factors);
        }
}

/* A large inverse is checked with random vectors, which estimate its backward error. */
static void a_large_inverse_is_right_and_its_report_true(void **state)
{
    const int64_t n = 131;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int variant = 0; variant < 3; variant++) {
            begin_case("%s, variant %d", type_name(type), variant);
            const view a = conditioned_matrix(type, n, n, 30);

            scale_rows(variant == 1 ? a : transposed(a), variant ? 10 : 0);
            stria_factors *factors = factorize(a, STRIA_OK);
            const array inverse = make_array("inverse", zeros(type, n, n), random_layout());
            outcome got = {.report.size = sizeof got.report};

            expect_status(stria_factors_inverse(factors, inverse.given, &got.report), STRIA_OK);
            got.x = read_back(&inverse);
            const int64_t first = random_below(n - 12);
            const span sample = between(first, first + 12);

            got.x = columns(got.x, sample);
            expect_bounded(a, columns(identity(type, n), sample), &got);
            stria_factors_destroy(factors);
        }
}

/* Its norms alone would give a bound near 1. */
static void the_bound_of_a_graded_inverse_is_sharp(void **state)
{
    const int64_t n = 130;
    const view a = identity(STRIA_FLOAT, n);
    stria_report report = {.size = sizeof report};

    (void)state;
    for (int64_t k = 1; k < n; k++)
        put(a, k - 1, k, -1.06);
    put(a, n - 1, 0, 0x1p-40); /* so that it is not triangular */

    stria_factors *factors = factorize(a, STRIA_OK);
    expect_status(stria_factors_inverse(factors, zeros(a.type, n, n), &report), STRIA_OK);
    expect_below("the bound", report.forward_error, 0.05);
    stria_factors_destroy(factors);
}

/* It is indefinite by less than a float can tell. */
static void a_mixed_handle_gives_the_determinant_of_full_factors(void **state)
{
    const double small = -0x1p-30;
    const double third = 1.0 / 3;
    const view a =
        from_rows(STRIA_DOUBLE, 2, 2, (double[]){1, third, third, third * third + small});
    stria_options options = rig.options;
    stria_report found = {0};

    (void)state;
    options.precision = STRIA_PRECISION_MIXED;
    options.skip_condition = 1;
    use_options(options);

    stria_factors *factors = factorize(a, STRIA_OK);
    expect_status(stria_factors_determinant(factors, found.det_sign, &found.log_abs_det), STRIA_OK);
    expect_determinant(&found, -1, log(-small), 1e-6);

    stria_report now = {.size = sizeof now};
    expect_status(stria_factors_report(factors, &now), STRIA_OK);
    assert_int_equal(now.precision, STRIA_PRECISION_FULL);
    expect_determinant(&now, -1, log(-small), 1e-6);
    stria_factors_destroy(factors);
}

static void a_singular_handle_has_a_determinant_but_solves_nothing(void **state)
{
    (void)state;
    stria_factors *factors =
        factorize(from_rows(STRIA_DOUBLE, 2, 2, (double[]){1, 2, 2, 4}), STRIA_SINGULAR);
    const outcome got = solve_with(factors, STRIA_PLAIN, random_matrix(STRIA_DOUBLE, 2, 1));
    double sign[2] = {1, 1};
    double log_abs = 0;

    expect_outcome(&got, STRIA_SINGULAR);
    expect_outcome_message(&got, "column 2");
    expect_status(stria_factors_inverse(factors, zeros(STRIA_DOUBLE, 2, 2), NULL), STRIA_SINGULAR);
    expect_status(stria_factors_determinant(factors, sign, &log_abs), STRIA_OK);
    assert_true(sign[0] == 0 && sign[1] == 0 && log_abs == -INFINITY);
    stria_factors_destroy(factors);
}

static void an_ill_conditioned_handle_warns_with_every_answer(void **state)
{
    (void)state;
    const view a = from_rows(STRIA_DOUBLE, 2, 2, (double[]){1, 1, 1, 1 + 0x1p-52});
    stria_factors *factors = factorize(a, STRIA_ILL_CONDITIONED);
    const view b = random_matrix(STRIA_DOUBLE, 2, 1);
    const outcome got = solve_with(factors, STRIA_TRANSPOSE, b);

    expect_outcome(&got, STRIA_ILL_CONDITIONED);
    expect_stable(transposed(a), b, &got);
    stria_factors_destroy(factors);
}

static void expect_solves(stria_factors *factors, view a)
{
    const view b = right_sides_for(a, 2);
    const outcome got = solve_with(factors, STRIA_PLAIN, b);

    if (expect_outcome(&got, STRIA_OK))
        expect_bounded(a, b, &got);
}

static void a_handle_takes_new_matrices_of_any_size_and_type(void **state)
{
    static const int64_t sizes[] = {20, 20, 7, 45, 0, 30};

    (void)state;
    stria_factors *factors = factorize(identity(STRIA_DOUBLE, 20), STRIA_OK);
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        begin_case("matrix %d", s);
        const view a = dominant_matrix(FIRST_TYPE + (s + 1) % 4, sizes[s], sizes[s]);

        scale_rows(a, s % 2 ? 0 : 10);
        expect_status(stria_refactorize(factors, make_array("a", a, random_layout()).given, NULL),
                      STRIA_OK);
        expect_solves(factors, a);
    }
    stria_factors_destroy(factors);
}

static void a_failed_handle_refuses_until_it_has_another_matrix(void **state)
{
    (void)state;
    const view a = random_matrix(STRIA_DOUBLE, 10, 10);
    const view bad = duplicate(a);
    stria_factors *factors = factorize(a, STRIA_OK);
    double sign[2];
    double log_abs = 0;

    put(bad, 3, 4, NAN);
    assert_null(factorize(bad, STRIA_NON_FINITE));
    expect_status(stria_refactorize(factors, bad, NULL), STRIA_NON_FINITE);
    const outcome got = solve_with(factors, STRIA_PLAIN, right_sides_for(a, 1));
    expect_outcome(&got, STRIA_BAD_ARGUMENT);
    expect_outcome_message(&got, "row 4, column 5");
    expect_status(stria_factors_determinant(factors, sign, &log_abs), STRIA_BAD_ARGUMENT);

    expect_status(stria_refactorize(factors, a, NULL), STRIA_OK);
    expect_solves(factors, a);
    stria_factors_destroy(factors);
}

static void bad_right_hand_sides_leave_the_handle_usable(void **state)
{
    (void)state;
    const view a = random_matrix(STRIA_DOUBLE, 10, 10);
    const view b = right_sides_for(a, 2);
    stria_factors *factors = factorize(a, STRIA_OK);

    assert_int_equal(solve_with(factors, STRIA_PLAIN, rows(b, between(0, 9))).status,
                     STRIA_BAD_ARGUMENT);
    assert_int_equal(solve_with(factors, 7, b).status, STRIA_BAD_ARGUMENT);
    expect_status(stria_factors_inverse(factors, b, NULL), STRIA_BAD_ARGUMENT);
    expect_message("inverse has 2 columns");
    put(b, 9, 1, INFINITY);
    assert_int_equal(solve_with(factors, STRIA_PLAIN, b).status, STRIA_NON_FINITE);
    expect_solves(factors, a);
    stria_factors_destroy(factors);
}

static void handles_outlast_other_work_on_their_context(void **state)
{
    (void)state;
    const view first = random_matrix(STRIA_DOUBLE, 30, 30);
    const view second = random_matrix(STRIA_COMPLEX_DOUBLE, 25, 25);
    stria_factors *one = factorize(first, STRIA_OK);

    use_precision(STRIA_PRECISION_MIXED);
    stria_factors *other = factorize(second, STRIA_OK);
    assert_int_equal(solve(identity(STRIA_FLOAT, 40), zeros(STRIA_FLOAT, 40, 1)).status, STRIA_OK);
    stria_trim(rig.context);
    assert_int_equal(solve_with(one, STRIA_PLAIN, right_sides_for(first, 1)).report.precision,
                     STRIA_PRECISION_FULL);
    use_precision(STRIA_PRECISION_FULL);
    assert_int_equal(solve_with(other, STRIA_PLAIN, right_sides_for(second, 1)).report.precision,
                     STRIA_PRECISION_MIXED);
    expect_solves(one, first);
    expect_solves(other, second);
    stria_factors_destroy(one);
    stria_factors_destroy(other);
}

/* With no estimate, the handle learns only from a solve that its float factors will not do. */
static void a_mixed_handle_falls_back_when_a_solve_needs_it(void **state)
{
    stria_options options = rig.options;

    (void)state;
    options.precision = STRIA_PRECISION_MIXED;
    options.skip_condition = 1;
    use_options(options);
    const view a = conditioned_matrix(STRIA_DOUBLE, 120, 120, 1e13);
    stria_factors *factors = factorize(a, STRIA_OK);
    for (int turn = 0; turn < 2; turn++) {
        const view b = random_matrix(STRIA_DOUBLE, 120, 2);
        const outcome got = solve_with(factors, STRIA_TRANSPOSE, b);

        expect_outcome(&got, STRIA_OK);
        expect_stable(transposed(a), b, &got);
        assert_int_equal(got.report.precision, STRIA_PRECISION_FULL);
        assert_non_null(strstr(got.report.fallback, "mixed precision given up"));
    }
    stria_factors_destroy(factors);
}

static void null_handles_are_refused(void **state)
{
    (void)state;
    const view a = identity(STRIA_DOUBLE, 1);

    expect_status(stria_factorize(rig.context, a, NULL, NULL), STRIA_BAD_ARGUMENT);
    expect_message("factors is NULL");
    assert_int_equal(stria_refactorize(NULL, a, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_factors_solve(NULL, STRIA_PLAIN, a, a, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_factors_inverse(NULL, a, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_factors_determinant(NULL, NULL, NULL), STRIA_BAD_ARGUMENT);
    assert_int_equal(stria_solve(NULL, a, a, a, NULL), STRIA_BAD_ARGUMENT);
    stria_factors_destroy(NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_factorization_serves_every_operation),
        cmocka_unit_test(the_inverse_and_the_determinant_are_right),
        cmocka_unit_test(the_inverse_of_a_graded_matrix_keeps_its_digits),
        cmocka_unit_test(a_large_inverse_is_right_and_its_report_true),
        cmocka_unit_test(the_bound_of_a_graded_inverse_is_sharp),
        cmocka_unit_test(a_mixed_handle_gives_the_determinant_of_full_factors),
        cmocka_unit_test(a_singular_handle_has_a_determinant_but_solves_nothing),
        cmocka_unit_test(an_ill_conditioned_handle_warns_with_every_answer),
        cmocka_unit_test(a_handle_takes_new_matrices_of_any_size_and_type),
        cmocka_unit_test(a_failed_handle_refuses_until_it_has_another_matrix),
        cmocka_unit_test(bad_right_hand_sides_leave_the_handle_usable),
        cmocka_unit_test(handles_outlast_other_work_on_their_context),
        cmocka_unit_test(a_mixed_handle_falls_back_when_a_solve_needs_it),
        cmocka_unit_test(null_handles_are_refused),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
