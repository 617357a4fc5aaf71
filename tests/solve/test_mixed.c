/* Mixed precision gives a double's accuracy, or falls back and says so. */
#include "solve/solving.h"

static const stria_type doubles[] = {STRIA_DOUBLE, STRIA_COMPLEX_DOUBLE};

static void expect_precision(const outcome *got, stria_precision wanted)
{
    const stria_report *report = &got->report;

    expect(report->precision == wanted, "the method is \"%s\" after %" PRId64 " steps; \"%s\"",
           report->method, report->refinement_steps, report->fallback);
}

static void expect_fallback_reported(const outcome *got)
{
    const stria_report *report = &got->report;

    expect((report->precision == STRIA_PRECISION_FULL) ==
               (strstr(report->fallback, "mixed") != NULL),
           "the method \"%s\" comes with the fallback \"%s\"", report->method, report->fallback);
}

static void use_mixed(bool condition)
{
    stria_options options = rig.options;

    options.precision = STRIA_PRECISION_MIXED;
    options.skip_condition = !condition;
    describe("%s", condition ? "" : ", no condition estimate");
    use_options(options);
}

static void check_condition(stria_type type, int digits, int64_t right_sides, bool condition)
{
    const int64_t n = rig.small ? 12 : 100;

    begin_case("%s with condition 1e%d, %" PRId64 " right sides, estimate %d", type_name(type),
               digits, right_sides, condition);
    use_mixed(condition);
    const view a = conditioned_matrix(type, n, n, pow(10, digits));
    const view b = right_sides > 1 ? right_sides_for(a, right_sides) : random_matrix(type, n, 1);
    const outcome got = solve(a, b);

    if (!expect_outcome(&got, STRIA_OK))
        return;
    expect_fallback_reported(&got);
    if (digits <= 5 || digits >= 12)
        expect_precision(&got, digits <= 5 ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL);
    if (condition) {
        expect_bounded(a, b, &got);
        expect_ratio("rcond", got.report.rcond, figures_of(a).rcond, 3);
    } else {
        expect_stable(a, b, &got);
    }
}

static void every_condition_number_gets_full_accuracy(void **state)
{
    (void)state;
    for (int t = 0; t < COUNT_OF(doubles); t++)
        for (int digits = 2; digits <= 14; digits += rig.small ? 6 : 1) {
            check_condition(doubles[t], digits, digits % 2 ? 1 : 4, true);
            check_condition(doubles[t], digits, digits % 2 ? 4 : 1, false);
        }
}

/* A few singular values near the roundoff of float slow plain refinement, but not a Krylov method.
 */
static void a_few_bad_directions_need_no_fallback(void **state)
{
    const int64_t n = rig.small ? 12 : 150;

    (void)state;
    for (int t = 0; t < COUNT_OF(doubles); t++) {
        begin_case("%s", type_name(doubles[t]));
        use_mixed(false);
        const view left = conditioned_matrix(doubles[t], n, n, 1);

        scale_by(columns(left, between(0, 2)), 1e-6);
        const view a = product(left, conditioned_matrix(doubles[t], n, n, 1));
        const view b = random_matrix(doubles[t], n, 1);
        const outcome got = solve(a, b);
        expect_outcome(&got, STRIA_OK);
        expect_precision(&got, STRIA_PRECISION_MIXED);
        expect_stable(a, b, &got);
    }
}

static void entries_beyond_the_range_of_float_are_no_harm(void **state)
{
    static const double sizes[] = {1e40, 1e-50, 1e200, 1e5};

    (void)state;
    for (int variant = 0; variant < 4 * COUNT_OF(sizes); variant++) {
        const stria_type type = doubles[variant % 2];
        const bool whole = variant / 2 % 2;

        begin_case("%s with %s of %g", type_name(type), whole ? "entries" : "an entry",
                   sizes[variant / 4]);
        use_mixed(true);
        const view a = random_matrix(type, 40, 40);
        const view b = random_matrix(type, 40, 2);

        scale_by(whole ? a : block(a, between(7, 8), between(11, 12)), sizes[variant / 4]);
        const outcome got = solve(a, b);
        if (!expect_outcome(&got, STRIA_OK))
            continue;
        expect_fallback_reported(&got);
        expect_below("the forward error", expect_bounded(a, b, &got), 1e-11);
    }
}

static void badly_scaled_matrices_stay_in_mixed_precision(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        const stria_type type = doubles[variant % 2];

        begin_case("%s with scaled %s", type_name(type), variant < 2 ? "rows" : "columns");
        use_mixed(true);
        const view both = random_matrix(type, 50, 51);
        const view a = columns(both, between(0, 50));

        scale_rows(variant < 2 ? both : transposed(a), 200);
        const outcome got = solve(a, column(both, 50));
        if (!expect_outcome(&got, STRIA_OK))
            continue;
        expect_precision(&got, STRIA_PRECISION_MIXED);
        expect_below("the forward error", expect_bounded(a, column(both, 50), &got), 1e-11);
    }
}

static void a_matrix_that_is_singular_only_in_float_is_solved(void **state)
{
    (void)state;
    use_mixed(true);
    const view a = from_rows(STRIA_DOUBLE, 2, 2, (double[]){1, 1, 1, 1 + 0x1p-30});
    const outcome got = solve(a, from_rows(STRIA_DOUBLE, 2, 1, (double[]){3, 3 + 0x1p-29}));

    expect_outcome(&got, STRIA_OK);
    expect_precision(&got, STRIA_PRECISION_FULL);
    expect_fallback_reported(&got);
    assert_int_equal(got.report.zero_pivot, 0);
    expect_equal("x", got.x, from_rows(STRIA_DOUBLE, 2, 1, (double[]){1, 2}));
}

static void float_input_is_mixed_only_on_a_gpu(void **state)
{
    (void)state;
    use_mixed(true);
    const view a = dominant_matrix(STRIA_FLOAT, 20, 20);
    const outcome got = solve(a, right_sides_for(a, 1));

    expect_outcome(&got, STRIA_OK);
    expect_precision(&got, rig.engine->device == STRIA_DEVICE_GPU ? STRIA_PRECISION_MIXED
                                                                  : STRIA_PRECISION_FULL);
    expect_fallback_reported(&got);
}

static view float_matrix(int kind, stria_type type, int64_t n)
{
    const view a = kind == 1 ? conditioned_matrix(type, n, n, 1e3) : random_matrix(type, n, n);

    if (kind == 2)
        assign(rows(a, between(n - 1, n)), rows(a, between(1, 2)));
    if (kind == 3)
        scale_rows(a, 20);
    for (int64_t e = 0; kind == 4 && e < n * n; e++)
        put(a, e % n, e / n, get(a, e % n, e / n) * ldexp(1, -(int)random_below(60)));
    return a;
}

/* Random, ill-conditioned, singular, badly scaled and wide-ranging. */
static void fp16_products_leave_float_answers_as_they_were(void **state)
{
    (void)state;
    for (int variant = 0; variant < 10 && rig.engine->device == STRIA_DEVICE_GPU; variant++) {
        const stria_type type = variant % 2 ? STRIA_COMPLEX_FLOAT : STRIA_FLOAT;
        const int64_t n = !rig.real_gpu || rig.small ? 40 : variant / 2 == 1 ? 1300 : 2600;

        begin_case("%s of kind %d", type_name(type), variant / 2);
        const view a = float_matrix(variant / 2, type, n);
        const view b = right_sides_for(a, 2);
        const outcome native = solve(a, b);

        use_mixed(true);
        const outcome got = solve(a, b);
        expect_outcome(&got, native.status);
        expect_precision(&got,
                         native.status == STRIA_OK ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL);
        if (got.status == STRIA_OK) {
            expect_stable(a, b, &got);
            expect_ratio("rcond", got.report.rcond, native.report.rcond, 2);
        }
    }
}

/* On a GPU these are large enough for the updates to be formed from FP16 halves. */
static void large_random_matrices_converge_in_a_few_steps(void **state)
{
    (void)state;
    for (int t = 0; t < COUNT_OF(doubles) && !rig.small; t++) {
        const int64_t n = (rig.real_gpu ? 4100 : 700) / (1 + t);

        begin_case("random %s n %" PRId64, type_name(doubles[t]), n);
        use_mixed(true);
        const view a = random_matrix(doubles[t], n, n);
        const view b = random_matrix(doubles[t], n, 1);
        const outcome got = solve(a, b);

        expect_outcome(&got, STRIA_OK);
        expect_precision(&got, STRIA_PRECISION_MIXED);
        expect_stable(a, b, &got);
        expect_below("the number of steps", (double)got.report.refinement_steps, 12);
    }
}

static void auto_is_mixed_only_for_a_large_matrix_with_few_right_sides(void **state)
{
    static const struct {
        int64_t n, right_sides;
        bool estimates;
        stria_precision wanted;
    } cases[] = {{200, 1, false, STRIA_PRECISION_FULL},
                 {1536, 1, false, STRIA_PRECISION_MIXED},
                 {1536, 100, false, STRIA_PRECISION_FULL},
                 {1536, 1, true, STRIA_PRECISION_FULL},
                 {3072, 1, true, STRIA_PRECISION_MIXED}};

    (void)state;
    if (rig.engine->device != STRIA_DEVICE_CPU || too_large(cases[4].n * cases[4].n))
        skip();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin_case("n %" PRId64 " with %" PRId64 " right sides", cases[i].n, cases[i].right_sides);
        const view a = identity(STRIA_COMPLEX_DOUBLE, cases[i].n);
        const view x = random_matrix(a.type, a.rows, cases[i].right_sides);
        outcome got = {.report.size = sizeof got.report};
        stria_options options = rig.options;

        options.structure = STRIA_STRUCTURE_GENERAL;
        options.skip_condition = !cases[i].estimates;
        use_options(options);
        expect_status(stria_solve(rig.context, a, x, x, &got.report), STRIA_OK);
        expect_precision(&got, cases[i].wanted);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_condition_number_gets_full_accuracy),
        cmocka_unit_test(a_few_bad_directions_need_no_fallback),
        cmocka_unit_test(entries_beyond_the_range_of_float_are_no_harm),
        cmocka_unit_test(badly_scaled_matrices_stay_in_mixed_precision),
        cmocka_unit_test(a_matrix_that_is_singular_only_in_float_is_solved),
        cmocka_unit_test(float_input_is_mixed_only_on_a_gpu),
        cmocka_unit_test(fp16_products_leave_float_answers_as_they_were),
        cmocka_unit_test(large_random_matrices_converge_in_a_few_steps),
        cmocka_unit_test(auto_is_mixed_only_for_a_large_matrix_with_few_right_sides),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
