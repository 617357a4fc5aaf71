/* Every figure of a report against its true value or LAPACK's. */
#include "solve/solving.h"

static void expect_lapack_figures(view a, const outcome *got)
{
    const lapack_figures wanted = figures_of(a);
    const stria_report *report = &got->report;

    expect_ratio("rcond", report->rcond, wanted.rcond, 3);
    expect_determinant(report, wanted.det_sign, wanted.log_abs_det,
                       (4 * (double)a.rows + fabs(wanted.log_abs_det) + 4 / wanted.rcond) *
                           roundoff(a.type) * 4);
    if (!report->equilibrated) {
        expect_ratio("the pivot growth", report->pivot_growth, wanted.pivot_growth, 1.01);
        expect(report->rcond_equilibrated == report->rcond, "there are two rconds but no scaling");
    }
}

static void figures_match_lapack_on_random_matrices(void **state)
{
    static const int64_t sizes[] = {1, 2, 3, 23, 24, 25, 97, 130, 32, 33, 64, 65, 80, 119, 128};

    (void)state;
    for (int s = 0; s < (rig.small ? 4 : COUNT_OF(sizes)); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_case("random %s n %" PRId64, type_name(type), sizes[s]);
            const view a = random_matrix(type, sizes[s], sizes[s]);
            const view b = random_matrix(type, sizes[s], 1 + s % 3);
            const outcome got = solve(a, b);

            if (!expect_outcome(&got, STRIA_OK))
                continue;
            expect_bounded(a, b, &got);
            expect_lapack_figures(a, &got);
            assert_int_equal(got.report.n, sizes[s]);
            assert_int_equal(got.report.right_hand_sides, b.cols);
            assert_int_equal(got.report.device, rig.options.device);
            assert_int_equal(got.report.precision, STRIA_PRECISION_FULL);
            assert_int_equal(got.report.zero_pivot, 0);
            assert_non_null(strstr(got.report.method, type_name(type)));
            assert_string_equal(got.report.fallback, "");
        }
}

static void the_forward_bound_holds_and_is_not_idle(void **state)
{
    const int64_t n = rig.small ? 12 : 70;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int digits = 2; digits <= (is_single(type) ? 5 : 14);
             digits += is_single(type) ? 1 : 2) {
            begin_case("%s with condition 1e%d", type_name(type), digits);
            const view a = conditioned_matrix(type, n, n, pow(10, digits));
            const view b = digits % 4 ? right_sides_for(a, 3) : random_matrix(type, n, 1);
            const outcome got = solve(a, b);

            if (!expect_outcome(&got, STRIA_OK))
                continue;
            expect_bounded(a, b, &got);
            expect_lapack_figures(a, &got);
            expect_below("the bound, in units of LAPACK's n roundoff / rcond,",
                         got.report.forward_error * got.report.rcond / roundoff(type) / (double)n,
                         2);
        }
}

static void lapacks_kinds_of_matrix_get_true_reports(void **state)
{
    const int64_t n = rig.small ? 6 : 50;
    const int64_t zero_pivots[KIND_COUNT] = {[KIND_FIRST_COLUMN_ZERO] = 1,
                                             [KIND_LAST_COLUMN_ZERO] = n,
                                             [KIND_LAST_HALF_ZERO] = n / 2 + 1};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (matrix_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("LAPACK's kind %d, %s", kind + 1, type_name(type));
            const view a = lapack_matrix(kind, type, n, n);
            const view b = right_sides_for(a, 2);
            const outcome got = solve(a, b);

            if (zero_pivots[kind])
                expect_outcome(&got, STRIA_SINGULAR);
            else if (kind != KIND_NEARLY_SINGULAR || got.status != STRIA_ILL_CONDITIONED)
                expect_outcome(&got, STRIA_OK);
            assert_int_equal(got.report.zero_pivot, zero_pivots[kind]);
            if (has_answer(got.status))
                expect_bounded(a, b, &got);
        }
}

/* D A E has the determinant and the solution of A, up to powers of two. Bits: rows, columns. */
static void check_badly_scaled(stria_type type, unsigned sides)
{
    const int64_t n = rig.small ? 8 : 60;
    const int spread = is_single(type) ? 20 : 200;
    const view core = conditioned_matrix(type, n, n, 10);
    const view both = zeros(type, n, n + 1);
    const view a = columns(both, between(0, n));
    const view b = column(both, n);

    assign(a, core);
    assign(b, right_sides_for(core, 1));
    if (sides & 1U)
        scale_rows(both, spread);
    if (sides & 2U)
        scale_rows(transposed(a), spread);

    const outcome got = solve(a, b);
    if (!expect_outcome(&got, STRIA_OK))
        return;
    expect(got.report.equilibrated, "the matrix was not scaled");
    expect_below("the forward error", expect_bounded(a, b, &got), 1e4 * roundoff(type));
    expect_below("rcond", got.report.rcond, 1e-6);
    expect(got.report.rcond_equilibrated > got.report.rcond, "scaling did not help");

    const lapack_figures of_core = figures_of(core);
    double log_abs_det = of_core.log_abs_det;
    for (int64_t k = 0; k < n; k++)
        log_abs_det += log(modulus(get(a, k, k)) / modulus(get(core, k, k)));
    expect_determinant(&got.report, of_core.det_sign, log_abs_det, 1e5 * roundoff(type));
    if (sides != 3U)
        expect_ratio("rcond", got.report.rcond,
                     1 / (norm_one(a) * norm_one(exact_solution(a, identity(type, n)))), 3);
}

static void bad_scaling_costs_no_accuracy(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (unsigned sides = 1; sides < 4; sides++) {
            begin_case("%s scaled on sides %u", type_name(type), sides);
            check_badly_scaled(type, sides);
        }
}

static void graded_matrices_are_solved(void **state)
{
    const int64_t n = rig.small ? 8 : 60;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int downward = 0; downward < 2; downward++) {
            begin_case("graded %s, %s", type_name(type), downward ? "falling" : "rising");
            const view a = conditioned_matrix(type, n, n, 10);
            const view b = random_matrix(type, n, 2);
            const double ratio = pow(is_single(type) ? 1e4 : 1e10, (downward ? -1 : 1) / (double)n);

            for (int64_t k = 0; k < n; k++) {
                scale_by(rows(a, between(k, k + 1)), pow(ratio, (double)k));
                scale_by(rows(b, between(k, k + 1)), pow(ratio, (double)k));
                scale_by(column(a, k), pow(ratio, (double)k));
            }
            const outcome got = solve(a, b);
            if (expect_outcome(&got, STRIA_OK))
                expect_below("the forward error", expect_bounded(a, b, &got), 1e4 * roundoff(type));
        }
}

static void each_right_hand_side_is_accurate_at_its_own_scale(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("%s", type_name(type));
        const view a = random_matrix(type, 30, 30);
        const view b = random_matrix(type, 30, 9);

        scale_rows(transposed(b), is_single(type) ? 90 : 900);
        scale_by(column(b, 4), 0);
        const outcome got = solve(a, b);
        if (!expect_outcome(&got, STRIA_OK))
            continue;
        expect_bounded(a, b, &got);
        expect_equal("the solution for zero", column(got.x, 4), zeros(type, 30, 1));
    }
}

static void many_right_hand_sides_are_solved(void **state)
{
    static const int64_t sizes[][2] = {{40, 1025}, {5, 1 << 20}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(sizes[s][0] * sizes[s][1]); s++) {
        begin_case("n %" PRId64 " with %" PRId64 " right sides", sizes[s][0], sizes[s][1]);
        const view a =
            random_matrix(s ? STRIA_FLOAT : STRIA_COMPLEX_DOUBLE, sizes[s][0], sizes[s][0]);
        const view b = random_matrix(a.type, sizes[s][0], sizes[s][1]);
        const outcome got = solve(a, b);

        if (expect_outcome(&got, STRIA_OK))
            expect_stable(a, b, &got);
    }
}

static void empty_systems_are_solved(void **state)
{
    (void)state;
    const outcome no_rows = solve(zeros(STRIA_DOUBLE, 0, 0), zeros(STRIA_DOUBLE, 0, 2));
    expect_outcome(&no_rows, STRIA_OK);
    expect_determinant(&no_rows.report, 1, 0, 1e-300);

    const view a = random_matrix(STRIA_DOUBLE, 5, 5);
    const outcome no_sides = solve(a, zeros(STRIA_DOUBLE, 5, 0));
    if (expect_outcome(&no_sides, STRIA_OK))
        expect_lapack_figures(a, &no_sides);
}

static void the_condition_estimate_can_be_switched_off(void **state)
{
    const view a = random_matrix(STRIA_DOUBLE, 40, 40);
    const view b = random_matrix(STRIA_DOUBLE, 40, 2);
    stria_options options = rig.options;

    (void)state;
    options.skip_condition = 1;
    use_options(options);
    const outcome got = solve(a, b);
    expect_outcome(&got, STRIA_OK);
    expect_stable(a, b, &got);
    assert_true(isnan(got.report.rcond) && isnan(got.report.rcond_equilibrated));
    assert_true(isnan(got.report.forward_error));
}

static void a_report_may_be_absent_or_short(void **state)
{
    (void)state;
    const view a = from_rows(STRIA_DOUBLE, 2, 2, (double[]){0, 2, -3, 0});
    const view b = from_rows(STRIA_DOUBLE, 2, 1, (double[]){1, -4});
    const view x = zeros(STRIA_DOUBLE, 2, 1);
    stria_report older = {.size = offsetof(stria_report, rcond), .rcond = -7};
    stria_report unset = {0};

    expect_status(stria_solve(rig.context, a, b, x, NULL), STRIA_OK);
    expect_near("x", x, from_rows(STRIA_DOUBLE, 2, 1, (double[]){4.0 / 3, 0.5}), 1e-15);
    expect_status(stria_solve(rig.context, a, b, x, &older), STRIA_OK);
    assert_true(older.size == offsetof(stria_report, rcond) && older.n == 2 && older.rcond == -7);
    expect_status(stria_solve(rig.context, a, b, x, &unset), STRIA_BAD_ARGUMENT);
    expect_message("report.size");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_match_lapack_on_random_matrices),
        cmocka_unit_test(the_forward_bound_holds_and_is_not_idle),
        cmocka_unit_test(lapacks_kinds_of_matrix_get_true_reports),
        cmocka_unit_test(bad_scaling_costs_no_accuracy),
        cmocka_unit_test(graded_matrices_are_solved),
        cmocka_unit_test(each_right_hand_side_is_accurate_at_its_own_scale),
        cmocka_unit_test(many_right_hand_sides_are_solved),
        cmocka_unit_test(empty_systems_are_solved),
        cmocka_unit_test(the_condition_estimate_can_be_switched_off),
        cmocka_unit_test(a_report_may_be_absent_or_short),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
