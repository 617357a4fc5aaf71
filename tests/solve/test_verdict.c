/* A wrong answer is never called good: inputs on which other solvers have done so. */
#include "solve/solving.h"

#include <float.h>
#include <stdio.h>

/* Runs `check` for each type in full precision, and for doubles in mixed precision too. */
static void in_every_precision(const char *what, int variants,
                               void (*check)(stria_type type, int variant))
{
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int mixed = 0; mixed <= !is_single(type); mixed++)
            for (int variant = 0; variant < (rig.small ? least(variants, 2) : variants);
                 variant++) {
                begin_case("%s %d, %s", what, variant, type_name(type));
                use_precision(mixed ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL);
                check(type, variant);
            }
}

static view hilbert(stria_type type, int64_t n)
{
    const view a = zeros(type, n, n);

    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            put(a, i, j, 1 / (double)(i + j + 1));
    return a;
}

static view singular_matrix(stria_type type, int variant)
{
    if (variant == 0)
        return from_rows(type, 3, 3,
                         (double[]){0.1, 0.2, 0.1 * 3, 0.4, 0.5, 0.1 * 6, 0.1 * 7, 0.8, 0.9});
    if (variant == 1)
        return hilbert(type, 14);
    if (variant == 2)
        return zeros(type, 5, 5);

    const int64_t n = 2 + random_below(70);
    const view tall = random_matrix(type, n, n - 1);
    const view a = converted(product(tall, random_matrix(type, n - 1, n)), type);
    if (variant % 2) { /* exactly singular: a repeated row */
        assign(a, random_matrix(type, n, n));
        assign(rows(a, between(n - 1, n)), rows(a, between(0, 1)));
    }
    if (variant % 3 == 0)
        scale_rows(a, 30);
    return a;
}

static void check_singular(stria_type type, int variant)
{
    const view a = singular_matrix(type, variant);

    /* A right-hand side in the range of A has small residuals, and one outside it has large x. */
    for (int consistent = 0; consistent < 2; consistent++) {
        const outcome got =
            solve(a, consistent ? right_sides_for(a, 1) : random_matrix(type, a.rows, 1));

        if (got.status != STRIA_SINGULAR)
            expect_outcome(&got, STRIA_ILL_CONDITIONED);
    }
}

static void singular_matrices_are_never_ok(void **state)
{
    (void)state;
    in_every_precision("singular matrix", 15, check_singular);
}

static void check_zero_pivot(stria_type type, int variant)
{
    const view a = identity(type, 3);
    char place[32];

    put(a, variant, variant, 0);
    const outcome got = solve(a, random_matrix(type, 3, 1));
    (void)snprintf(place, sizeof place, "column %d", variant + 1);
    expect_outcome(&got, STRIA_SINGULAR);
    expect_outcome_message(&got, place);
    assert_int_equal(got.report.zero_pivot, variant + 1);
    assert_true(got.report.rcond == 0 && got.report.log_abs_det == -INFINITY);
    assert_true(isnan(got.report.backward_error));
}

static void a_zero_pivot_is_named(void **state)
{
    (void)state;
    in_every_precision("zero on the diagonal at", 3, check_zero_pivot);
}

/* Partial pivoting doubles its last column at every step, though it is well conditioned. */
static view wilkinson(stria_type type, int64_t n)
{
    const view a = identity(type, n);

    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++)
            put(a, i, j, -1);
        put(a, i, n - 1, 1);
    }
    return a;
}

static void check_growth(stria_type type, int variant)
{
    static const int64_t sizes[] = {60, 20, 100, 140, 300};
    const int64_t n = sizes[variant];
    const view a = wilkinson(type, n);
    const view x = random_matrix(type, n, 1);
    const view b = converted(product(a, x), type);
    const outcome got = solve(a, b);

    if (!expect_outcome(&got, STRIA_OK))
        return;
    expect_stable(a, b, &got);
    expect_below("the forward error", true_forward_error(got.x, x),
                 RESIDUAL_LIMIT * (double)n * roundoff(type));
    if (got.report.precision == STRIA_PRECISION_MIXED) /* refinement was enough */
        return;
    expect_determinant(&got.report, 1, (double)(n - 1) * log(2),
                       (double)(n * n) * roundoff(type) * 4);
    expect(strstr(got.report.method, "QR") && strstr(got.report.fallback, "pivot growth"),
           "the method is \"%s\" after \"%s\"", got.report.method, got.report.fallback);
    if (!is_single(type))
        expect_ratio("the pivot growth", got.report.pivot_growth, ldexp(1, (int)n - 1), 1.01);
}

static void pivot_growth_leads_to_a_stable_factorization(void **state)
{
    (void)state;
    in_every_precision("Wilkinson's matrix", 5, check_growth);
}

static void check_non_finite(stria_type type, int variant)
{
    const int64_t n = variant < 6 ? 9 : 150;
    const view a = random_matrix(type, n, n);
    const view b = random_matrix(type, n, 3);
    const view victim = variant % 2 ? b : a;
    const double poison = (const double[]){NAN, INFINITY, -INFINITY}[variant % 3];
    const int64_t i = random_below(n);
    const int64_t j = random_below(victim.cols);
    char message[128];

    put(victim, i, j, is_complex(type) && variant % 4 > 1 ? scalar_of(1, poison) : poison);
    const outcome got = solve(a, b);
    (void)snprintf(message, sizeof message, "%s has %s at row %" PRId64 ", column %" PRId64,
                   variant % 2 ? "b" : "a", isnan(poison) ? "NaN" : "Inf", i + 1, j + 1);
    expect_outcome(&got, STRIA_NON_FINITE);
    expect_outcome_message(&got, message);
}

static void nan_and_infinity_are_found_and_placed(void **state)
{
    (void)state;
    in_every_precision("non-finite entry", 12, check_non_finite);
}

static void check_extreme_scale(stria_type type, int variant)
{
    const double scales[2][2] = {{0x1p-1030, 0x1p1021}, {0x1p-135, 0x1p125}};
    const double scale = scales[is_single(type)][variant];
    const view a = from_rows(type, 2, 2, (double[]){2 * scale, scale, scale, 3 * scale});
    const view b = from_rows(type, 2, 1, (double[]){4 * scale, 7 * scale});
    const outcome got = solve(a, b);

    if (!expect_outcome(&got, STRIA_OK))
        return;
    expect_near("x", got.x, from_rows(type, 2, 1, (double[]){1, 2}), 8 * roundoff(type));
    expect_ratio("rcond", got.report.rcond, 5.0 / 16, 1.5);
    if (got.report.precision == STRIA_PRECISION_MIXED)
        assert_true(isnan(got.report.log_abs_det));
    else
        expect_determinant(&got.report, 1, log(5) + 2 * log(scale), 1e-4);
}

static void matrices_at_the_ends_of_the_range_are_solved(void **state)
{
    (void)state;
    in_every_precision("extreme scale", 2, check_extreme_scale);
}

/* Scaling its rows first would turn the second column into zeros. */
static void columns_further_apart_than_the_range_are_solved(void **state)
{
    (void)state;
    const view a = from_rows(STRIA_DOUBLE, 2, 2, (double[]){0x1p700, 0x1p-700, 0x1p700, 0x3p-700});
    const outcome got = solve(a, from_rows(STRIA_DOUBLE, 2, 1, (double[]){2, 4}));

    expect_outcome(&got, STRIA_OK);
    expect_equal("x", got.x, from_rows(STRIA_DOUBLE, 2, 1, (double[]){0x1p-700, 0x1p700}));
    expect_determinant(&got.report, 1, log(2), 1e-12);
}

static void check_answer_out_of_range(stria_type type, int variant)
{
    const double far = pow(is_single(type) ? 1e30 : 1e250, variant ? -1 : 1);
    const view a = dominant_matrix(type, 4, 4);
    const view b = random_matrix(type, 4, 1);

    scale_by(a, 1 / far);
    scale_by(b, far);
    const outcome got = solve(a, b);
    expect_outcome(&got, variant ? STRIA_INACCURATE : STRIA_NON_FINITE);
}

static void an_answer_that_overflows_or_vanishes_is_not_ok(void **state)
{
    (void)state;
    in_every_precision("answer out of range", 2, check_answer_out_of_range);
}

/* Sparse patterns, wild scales and near dependence at random. */
static view hostile_matrix(stria_type type, int64_t n)
{
    const int digits = is_single(type) ? 9 : 18;
    const view a = random_below(2)
                       ? conditioned_matrix(type, n, n, pow(10, (double)random_below(digits)))
                       : random_matrix(type, n, n);
    const int64_t kind = random_below(4);

    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            if (kind == 0 && random_below(2))
                put(a, i, j, 0);
            else if (kind == 1)
                put(a, i, j, get(a, i, j) * pow(10, (double)-random_below(digits)));
    scale_rows(a, (int)random_below(2) * digits);
    scale_rows(transposed(a), (int)random_below(2) * digits);
    return a;
}

static void check_hostile(stria_type type, int variant)
{
    const int64_t n = 2 + variant % 11;
    const view a = hostile_matrix(type, n);
    const view b = random_below(2) ? right_sides_for(a, 2) : random_matrix(type, n, 1);
    const outcome got = solve(a, b);

    expect(stria_status_kind_of(got.status) <= STRIA_KIND_NUMERICAL, "%s", got.message);
    if (got.status != STRIA_OK)
        return;
    expect_stable(a, b, &got);

    /* The bound rests on an estimate, which may fall short by a small factor. */
    const double error = true_forward_error(got.x, exact_solution(a, b));
    expect_below("the forward error", error, fmin(3 * got.report.forward_error + DBL_MIN, 1));
}

static void whatever_is_called_ok_is_right(void **state)
{
    (void)state;
    in_every_precision("hostile matrix", rig.real_gpu || rig.sanitized ? 100 : 3000, check_hostile);
}

static void without_pivoting_a_bad_answer_is_mended_or_reported(void **state)
{
    stria_options options = rig.options;

    (void)state;
    options.pivoting = STRIA_PIVOT_NONE;
    for (int digits = 0; digits <= 24; digits += 4) {
        begin_case("a first pivot of 1e-%d", digits);
        const view a = random_matrix(STRIA_DOUBLE, 20, 20);
        const view b = random_matrix(STRIA_DOUBLE, 20, 1);

        use_options(options);
        put(a, 0, 0, digits < 24 ? pow(10, -digits) : 0);
        const outcome got = solve(a, b);
        if (got.status == STRIA_OK)
            expect_bounded(a, b, &got);
        if (digits <= 8 || digits == 24)
            expect_outcome(&got, digits == 24 ? STRIA_SINGULAR : STRIA_OK);
    }
}

static void x_may_be_b_but_may_overlap_nothing_else(void **state)
{
    (void)state;
    const view values = random_matrix(STRIA_DOUBLE, 6, 6);
    const view sides = random_matrix(STRIA_DOUBLE, 6, 6);
    const array a = make_array("a", values, device_layout(false));
    const array b = make_array("b", sides, device_layout(true));
    const view two = columns(b.given, between(0, 2));

    expect_status(stria_solve(rig.context, a.given, two, columns(b.given, between(1, 3)), NULL),
                  STRIA_BAD_ARGUMENT);
    expect_message("x overlaps b");
    expect_status(stria_solve(rig.context, a.given, b.given, transposed(b.given), NULL),
                  STRIA_BAD_ARGUMENT);
    expect_message("x overlaps b");
    expect_status(stria_solve(rig.context, a.given, b.given, a.given, NULL), STRIA_BAD_ARGUMENT);
    expect_message("x overlaps a");
    expect_status(stria_solve(rig.context, a.given, two, column(b.given, 4), NULL),
                  STRIA_BAD_ARGUMENT);
    expect_message("x has 1 columns");
    expect_holds(&b, sides);

    expect_status(stria_solve(rig.context, a.given, b.given, b.given, NULL), STRIA_OK);
    expect_solution_of(values, read_back(&b), sides);
    expect_holds(&a, values);
}

static void an_imaginary_part_is_never_dropped(void **state)
{
    (void)state;
    const view b = random_matrix(STRIA_COMPLEX_DOUBLE, 3, 1);

    expect_status(
        stria_solve(rig.context, identity(STRIA_DOUBLE, 3), b, zeros(STRIA_DOUBLE, 3, 1), NULL),
        STRIA_BAD_ARGUMENT);
    expect_message("the answer is complex double");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_matrices_are_never_ok),
        cmocka_unit_test(a_zero_pivot_is_named),
        cmocka_unit_test(pivot_growth_leads_to_a_stable_factorization),
        cmocka_unit_test(nan_and_infinity_are_found_and_placed),
        cmocka_unit_test(matrices_at_the_ends_of_the_range_are_solved),
        cmocka_unit_test(columns_further_apart_than_the_range_are_solved),
        cmocka_unit_test(an_answer_that_overflows_or_vanishes_is_not_ok),
        cmocka_unit_test(whatever_is_called_ok_is_right),
        cmocka_unit_test(without_pivoting_a_bad_answer_is_mended_or_reported),
        cmocka_unit_test(x_may_be_b_but_may_overlap_nothing_else),
        cmocka_unit_test(an_imaginary_part_is_never_dropped),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
