/* Each item of a batch gets the status that it deserves, and its neighbours do not notice. */
#include "batched/batches.h"

/* One size for each method of each back end. */
static const int64_t sizes[] = {3, 4, 8, 12, 20, 40, 100, 260, 520};

typedef struct outcome {
    stria_status status;
    stria_batch_report report;
    view x;
    const int32_t *info;
    const double *errors, *rcond;
} outcome;

static outcome solve(view a, view b, int64_t count, bool with_diagnostics)
{
    const placing where = random_placing();
    const test_batch matrices = make_batch("a", a, count, where);
    const test_batch x = make_batch("b", b, count, where);
    const array info = make_plain("info", NULL, 4 * count, where.on_device);
    const array errors = make_plain("errors", NULL, 8 * count, where.on_device);
    const array rcond = make_plain("rcond", NULL, 8 * count, where.on_device);
    outcome got = {.report = {.size = sizeof got.report, .info = info.given.data}};

    if (with_diagnostics) {
        got.report.backward_error = errors.given.data;
        got.report.rcond = rcond.given.data;
    }
    got.status = stria_batch_solve(rig.context, matrices.given, x.given, x.given, &got.report);
    got.x = read_batch(&x);
    got.info = read_int32(&info);
    got.errors = read_doubles(&errors);
    got.rcond = read_doubles(&rcond);
    return got;
}

static void expect_info(const outcome *got, int64_t t, int32_t wanted)
{
    expect(got->info[t] == wanted, "item %" PRId64 " has info %d, not %d", t, got->info[t], wanted);
}

static void for_each_method(void (*check)(stria_type type, int64_t n))
{
    for (int i = 0; i < COUNT_OF(sizes) && !too_large(2 * sizes[i] * sizes[i]); i++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            if (sizes[i] > 256 && type != STRIA_DOUBLE)
                continue;
            begin_case("%s, n = %" PRId64, type_name(type), sizes[i]);
            check(type, sizes[i]);
        }
}

/* `corner`, followed along the diagonal by ones. */
static view bordered(view corner, int64_t n)
{
    const view a = identity(corner.type, n);

    assign(block(a, between(0, corner.rows), between(0, corner.cols)), corner);
    return a;
}

static void check_neighbours(stria_type type, int64_t n)
{
    const int64_t count = n > 100 ? 6 : 21;
    const int64_t zero_column = random_below(n);
    const view a = random_matrix(type, n, n * count);
    const view b = random_matrix(type, n, count);
    const view clean = solve(a, b, count, false).x;

    scale_by(column(item_in(a, count, 1), zero_column), 0);
    put(item_in(a, count, 2), random_below(n), random_below(n), NAN);
    put(item_in(a, count, 3), random_below(n), random_below(n), INFINITY);
    put(b, random_below(n), 4, -INFINITY);

    const outcome got = solve(a, b, count, random_below(2) && !is_single(type));
    expect_outcome(got.status, &got.report, STRIA_SINGULAR);
    expect(got.report.failures == -1 || (got.report.failures == 4 && got.report.first_failure == 1),
           "%" PRId64 " failures from %" PRId64, got.report.failures, got.report.first_failure);
    expect_info(&got, 1, (int32_t)zero_column + 1);
    expect_all_nan("the failed answers", columns(got.x, between(1, 4)));
    for (int64_t t = 0; t < count; t++) {
        if (t >= 2 && t <= 4)
            expect_info(&got, t, STRIA_ITEM_NON_FINITE);
        if (t >= 1 && t <= 4)
            continue;
        expect_info(&got, t, 0);
        expect_same_bits("a good answer", column(got.x, t), column(clean, t));
    }

    const int64_t last = count - 1;
    expect_same_bits("an item alone", solve(item_in(a, count, last), column(b, last), 1, false).x,
                     column(clean, last));
}

static void an_item_does_not_depend_on_its_neighbours(void **state)
{
    (void)state;
    for_each_method(check_neighbours);
}

static void check_every_position(stria_type type, int64_t n)
{
    const int64_t count = n <= 12 ? n * n : 4;
    const view a = zeros(type, n, n * count);

    for (int64_t t = 0; t < count; t++) {
        const int64_t place = n <= 12 ? t : random_below(n * n);
        const double bad = t % 2 ? NAN : INFINITY;
        assign(item_in(a, count, t), identity(type, n));
        put(item_in(a, count, t), place % n, place / n,
            is_complex(type) && t % 3 ? scalar_of(0, bad) : bad);
    }

    const outcome got = solve(a, zeros(type, n, count), count, false);
    expect_outcome(got.status, &got.report, STRIA_NON_FINITE);
    for (int64_t t = 0; t < count; t++)
        expect_info(&got, t, STRIA_ITEM_NON_FINITE);

    const test_batch lu = make_batch("a", a, count, random_placing());
    const array pivots = make_plain("pivots", NULL, 4 * n * count, false);
    expect_status(stria_batch_factor(rig.context, lu.given, pivots.given.data, NULL),
                  STRIA_NON_FINITE);

    const int32_t *rows = read_int32(&pivots);
    for (int64_t k = 0; k < n * count; k++)
        expect(rows[k] > k % n && rows[k] <= n, "pivot %" PRId64 " is %d", k, rows[k]);
}

static void nan_or_inf_is_found_anywhere(void **state)
{
    (void)state;
    for_each_method(check_every_position);
}

static void check_singular(stria_type type, int64_t n)
{
    for (int64_t count = 1; count <= 3; count++) {
        const view a = zeros(type, n, n * count);
        for (int64_t t = 0; t < count; t++)
            assign(item_in(a, count, t),
                   bordered(from_rows(type, 3, 3, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 0}), n));

        const outcome got = solve(a, random_matrix(type, n, count), count, n <= 100);
        for (int64_t t = 0; t < count; t++) {
            expect_info(&got, t, 3);
            expect(n > 100 || (got.rcond[t] == 0 && isnan(got.errors[t])),
                   "a singular item has diagnostics");
        }
    }

    const view zero = zeros(type, n, n);
    const view value = random_matrix(type, 1, 1);
    double log_abs = 0;
    expect(solve(zero, random_matrix(type, n, 1), 1, false).info[0] == 1, "the zero matrix passed");
    expect_status(stria_batch_determinant(rig.context,
                                          stria_batch_view(zero.data, type, 1, n, n, 0, 1, n),
                                          value.data, &log_abs, NULL),
                  STRIA_OK);
    expect(get(value, 0, 0) == 0 && log_abs == -INFINITY, "the determinant is not zero");
}

static void the_first_zero_pivot_is_named(void **state)
{
    (void)state;
    for_each_method(check_singular);
}

static view factor_one(view a, int32_t *pivots)
{
    const view lu = duplicate(a);

    expect_status(
        stria_batch_factor(rig.context,
                           stria_batch_view(lu.data, a.type, 1, a.rows, a.rows, 0, 1, a.rows),
                           pivots, NULL),
        STRIA_OK);
    return lu;
}

static void check_extreme_pivots(stria_type type, int64_t n)
{
    const double scales[] = {is_single(type) ? 0x1p-135 : 0x1p-1030,
                             is_single(type) ? 0x1p126 : 0x1p1022};
    int32_t *pivots = case_memory(4 * n);

    for (int i = 0; i < COUNT_OF(scales); i++) {
        const view corner = from_rows(type, 2, 2, (double[]){2, 1, 1, 3});
        const view b = zeros(type, n, 1);

        scale_by(corner, scales[i]);
        assign(rows(b, between(0, 2)), column(corner, 0));
        expect(get(factor_one(bordered(corner, n), pivots), 1, 0) == 0.5, "l21 is not 0.5");
        expect_near("x", solve(bordered(corner, n), b, 1, false).x, column(identity(type, n), 0),
                    4 * roundoff(type));
    }
    if (is_complex(type)) {
        const view a = identity(type, n);
        put(a, 0, 0, 5);
        put(a, 1, 0, scalar_of(3, 3));
        factor_one(a, pivots);
        expect(pivots[0] == 2, "5 outranked 3 + 3i");
    }
}

static void pivots_are_ranked_and_divided_by_as_in_lapack(void **state)
{
    (void)state;
    for_each_method(check_extreme_pivots);
}

static void hopeless_systems_are_never_called_good(void **state)
{
    (void)state;
    const view tenths = from_rows(STRIA_DOUBLE, 3, 3, (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9});
    const view hilbert = zeros(STRIA_DOUBLE, 14, 14);
    const view wilkinson = identity(STRIA_DOUBLE, 60);

    scale_by(tenths, 0.1);
    for (int64_t i = 0; i < 60; i++) {
        for (int64_t j = 0; j < i; j++)
            put(wilkinson, i, j, -1);
        put(wilkinson, i, 59, 1);
        for (int64_t j = 0; i < 14 && j < 14; j++)
            put(hilbert, i, j, 1 / (double)(i + j + 1));
    }

    outcome got = solve(tenths, random_matrix(STRIA_DOUBLE, 3, 1), 1, true);
    expect(got.info[0] == 3 || got.info[0] == STRIA_ITEM_ILL_CONDITIONED, "info is %d",
           got.info[0]);
    got = solve(hilbert, random_matrix(STRIA_DOUBLE, 14, 1), 1, true);
    expect_info(&got, 0, STRIA_ITEM_ILL_CONDITIONED);
    expect_outcome(got.status, &got.report, STRIA_ILL_CONDITIONED);
    got = solve(wilkinson, random_matrix(STRIA_DOUBLE, 60, 1), 1, true);
    expect_info(&got, 0, STRIA_ITEM_INACCURATE);
    expect_outcome(got.status, &got.report, STRIA_INACCURATE);

    got = solve(from_rows(STRIA_DOUBLE, 1, 1, (double[]){1e-200}),
                from_rows(STRIA_DOUBLE, 1, 1, (double[]){1e200}), 1, false);
    expect_info(&got, 0, STRIA_ITEM_NON_FINITE);
}

/* Without exchanges, [d 1; 1 1] loses the digits that d lacks. */
static void a_verdict_rests_on_the_item_alone(void **state)
{
    const int64_t two = 2;
    const double a[] = {0x1.555p-10, 1, 1, 1};
    const double b[] = {1, 1.7};
    double x[2];
    double error = 0;
    stria_batch_report report = {.size = sizeof report, .backward_error = &error};
    stria_options options = rig.options;

    (void)state;
    options.pivoting = STRIA_PIVOT_NONE;
    use_options(options);

    const stria_status status = stria_batch_solve(
        rig.context,
        stria_batch_pointers((const double *[]){a}, STRIA_DOUBLE, 1, 256, 256, 0, 1, &two),
        stria_batch_pointers((const double *[]){b}, STRIA_DOUBLE, 1, 256, 1, 1, 0, NULL),
        stria_batch_pointers((double *[]){x}, STRIA_DOUBLE, 1, 256, 1, 1, 0, NULL), &report);
    expect(error > 16 * 0x1p-52 && error < 256 * 0x1p-52, "the backward error is %g", error);
    expect_status(status, STRIA_INACCURATE);
}

/* In single precision the residual in double is exact enough to compare. */
static void check_backward_error(stria_type type, int64_t n)
{
    const int64_t count = 3;
    const view a = random_matrix(type, n, n * count);
    const view b = random_matrix(type, n, 2 * count);
    const outcome got = solve(a, b, count, true);

    for (int64_t t = 0; t < count; t++) {
        const view item = item_in(a, count, t);
        double wanted = 0;
        for (int64_t j = 2 * t; j < 2 * t + 2; j++)
            wanted =
                worse(wanted, largest_entry(residual(item, column(got.x, j), column(b, j))) /
                                  (norm_one(transposed(item)) * largest_entry(column(got.x, j)) +
                                   largest_entry(column(b, j))));
        expect_below("the error of backward_error", fabs(got.errors[t] - wanted),
                     (double)(n + 2) * 0x1p-53);
        expect(got.info[t] != STRIA_ITEM_INACCURATE, "a random item is called inaccurate");
    }
}

static void the_backward_error_is_that_of_the_answer(void **state)
{
    (void)state;
    for_each_method(check_backward_error);
}

/* Item t is (t + 1) [0 2; -3 0], bordered, so each has a right answer of its own. */
static void check_count(int64_t n, int64_t count)
{
    const view model = bordered(from_rows(STRIA_FLOAT, 2, 2, (double[]){0, 2, -3, 0}), n);
    const view a = zeros(STRIA_FLOAT, n, n * count);
    const view b = zeros(STRIA_FLOAT, n, count);
    int64_t wrong = 0;

    for (int64_t t = 0; t < count; t++) {
        assign(item_in(a, count, t), model);
        put(b, 0, t, (double)t + 1);
        put(b, 1, t, -4 * ((double)t + 1));
    }

    const outcome got = solve(a, b, count, false);
    for (int64_t t = 0; t < count; t++)
        wrong += got.info[t] != 0 || get(got.x, 1, t) != 0.5 * ((double)t + 1) ||
                 !(fabs(creal(get(got.x, 0, t)) / ((double)t + 1) - 4.0 / 3) < 1e-6);
    expect(wrong == 0, "%" PRId64 " items are wrong", wrong);
}

static void counts_round_65536_are_all_solved(void **state)
{
    (void)state;
    for (int64_t count = 65535; count <= 65537 && !too_large(4 * count); count++) {
        begin_case("%" PRId64 " items", count);
        check_count(2, count);
        if (rig.real_gpu)
            check_count(count == 65537 ? 33 : 9, count);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_item_does_not_depend_on_its_neighbours),
        cmocka_unit_test(nan_or_inf_is_found_anywhere),
        cmocka_unit_test(the_first_zero_pivot_is_named),
        cmocka_unit_test(pivots_are_ranked_and_divided_by_as_in_lapack),
        cmocka_unit_test(hopeless_systems_are_never_called_good),
        cmocka_unit_test(a_verdict_rests_on_the_item_alone),
        cmocka_unit_test(the_backward_error_is_that_of_the_answer),
        cmocka_unit_test(counts_round_65536_are_all_solved),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
