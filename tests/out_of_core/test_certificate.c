/* Matrices whose factors say little about them, by every route to an answer. */
#include "out_of_core/jobs.h"

typedef enum route { IN_CORE, MIXED, STREAMED, SAVED, SAVED_UNTESTED, SAVED_ALONE, ROUTES } route;

static outcome solve_by(route way, view a, view b)
{
    if (way <= MIXED) {
        use_precision(way == MIXED ? STRIA_PRECISION_MIXED : STRIA_PRECISION_AUTO);
        return solve(a, b);
    }

    stria_options options = streaming_options(8, 1);
    const stria_source source = make_source((source_kind)random_below(SOURCE_KINDS), a);
    outcome got = {.report.size = sizeof got.report};

    use_budgets(&options, &source, b.cols, way == STREAMED ? NULL : FACTORS, (shares){0, 0});
    if (way == STREAMED)
        return solve_source(&source, STRIA_PLAIN, b);
    options.skip_condition = way == SAVED_UNTESTED;
    use_options(options);
    got.status = save_factors(&source, 0, &got.report);
    options.skip_condition = 0;
    use_options(options);
    if (has_answer(got.status))
        got = solve_saved(way == SAVED_ALONE ? NULL : &source, STRIA_PLAIN, b);
    remove_factors();
    return got;
}

static void by_every_route(const char *what, int variants,
                           void (*check)(stria_type type, route way, int variant))
{
    if (rig.small || rig.sanitized || rig.engine->device != STRIA_DEVICE_CPU)
        variants = (int)pieces(variants, rig.small ? variants : 8);
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (route way = IN_CORE; way < ROUTES; way++)
            for (int variant = 0; variant < (way > MIXED ? pieces(variants, 4) : variants);
                 variant++) {
                begin_case("%s %d, %s, route %d", what, variant, type_name(type), way);
                check(type, way, variant);
            }
}

/* Partial pivoting makes no interchange in it, and nearly doubles its last two columns, which are
 * small integers, at every step. */
static view growing_matrix(stria_type type, int64_t n)
{
    const view a = identity(type, n);
    const double below = random_below(2) ? -1 : -1 + (double)(1 + random_below(8)) / 64;

    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++)
            put(a, i, j, below);
        for (int64_t j = n - 2; j < n; j++)
            put(a, i, j, scalar_of((double)(1 + random_below(7)), (double)random_below(3)));
    }
    return a;
}

static void expect_flagged(const outcome *got)
{
    expect(stria_status_kind_of(got->status) == STRIA_KIND_NUMERICAL,
           "the status is %s, with an rcond of %.2g", stria_status_name(got->status),
           got->report.rcond_equilibrated);
}

static void check_singular_with_growth(stria_type type, route way, int variant)
{
    const int64_t n = 6 + random_below(variant % 2 ? 14 : 60);
    const view a = growing_matrix(type, n);

    assign(column(a, n - 1), column(a, n - 2));
    scale_by(column(a, n - 1), 3);

    const outcome got =
        solve_by(way, a, variant % 3 ? random_matrix(type, n, 1) : right_sides_for(a, 1));
    expect_flagged(&got);
}

static void growth_hides_no_singularity(void **state)
{
    (void)state;
    by_every_route("singular with growth", 48, check_singular_with_growth);
}

/* The null vector is orthogonal to a vector of ones, and to one of alternating signs. */
static void check_equal_rows(stria_type type, route way, int variant)
{
    const int64_t n = 5 + random_below(variant % 8 || way > MIXED ? 40 : 300);
    const int64_t i = random_below(n - 2);
    const view a = variant % 2 ? dominant_matrix(type, n, n) : identity(type, n);
    const view b = zeros(type, n, 1);

    for (int64_t k = 0; k < n; k++)
        put(b, k, 0, 1);
    put(a, i, i, 1.5 + random_real() / 2);
    put(a, i, i + 2, get(a, i, i));
    assign(rows(a, between(i + 2, i + 3)), rows(a, between(i, i + 1)));

    const outcome got = solve_by(way, a, b);
    expect_flagged(&got);
}

static void two_equal_rows_are_never_ok(void **state)
{
    (void)state;
    by_every_route("equal rows", 48, check_equal_rows);
}

/* With its last two columns first, the matrix has no growth, and the same determinant. */
static view without_growth(view a)
{
    const int64_t n = a.cols;
    const view turned = zeros(a.type, n, n);

    assign(columns(turned, between(0, 2)), columns(a, between(n - 2, n)));
    for (int64_t j = 0; j < n - 2; j++)
        assign(column(turned, n - 1 - j), column(a, j));
    if ((n - 2) / 2 % 2) /* reversing the others took an odd number of interchanges */
        scale_by(column(turned, 0), -1);
    return turned;
}

static void check_regular_with_growth(stria_type type, route way, int variant)
{
    const int64_t n = 6 + random_below(variant % 2 ? 30 : 90);
    const view a = growing_matrix(type, n);
    const view x = zeros(type, n, 1);
    const view turned = without_growth(a);
    lapack_figures wanted = figures_of(turned);

    wanted.rcond = 1 / (norm_one(a) * norm_one(exact_solution(turned, identity(type, n))));
    for (int64_t i = 0; i < n; i++) /* so that b is exact */
        put(x, i, 0, (double)(1 + random_below(9)));

    const outcome got = solve_by(way, a, converted(product(a, x), type));
    const stria_report *report = &got.report;
    if (way <= MIXED && wanted.rcond > 1e3 * roundoff(type))
        expect_outcome(&got, STRIA_OK);
    if (got.status != STRIA_OK) {
        expect_flagged(&got);
        return;
    }

    const double limit = 32 * (double)greatest(n, 16) * roundoff(type) / wanted.rcond;
    expect(true_forward_error(got.x, x) <= (way == SAVED_ALONE ? limit : report->forward_error),
           "the error is %.2g, and its bound %.2g", true_forward_error(got.x, x),
           report->forward_error);
    expect_ratio("rcond", report->rcond, wanted.rcond, 3);
    if (way == IN_CORE || !isnan(report->log_abs_det))
        expect_determinant(report, wanted.det_sign, wanted.log_abs_det, limit);
}

static void growth_spoils_no_answer_bound_or_determinant(void **state)
{
    (void)state;
    by_every_route("regular with growth", 48, check_regular_with_growth);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_hides_no_singularity),
        cmocka_unit_test(two_equal_rows_are_never_ok),
        cmocka_unit_test(growth_spoils_no_answer_bound_or_determinant),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
