/* Seeded families of matrices that fool simple checks: no wrong answer is called good, and no good
 * one is flagged. */
#include "batched/batches.h"

typedef void size_check(stria_type type, int64_t n);
typedef stria_status solver(stria_context *, stria_batch, stria_batch, stria_batch,
                            stria_batch_report *);

/* Some for each method of each back end. */
static const int64_t sizes[] = {2, 3, 5, 8, 10, 16, 30, 50, 100, 260, 520};

static void for_each_method(size_check *check)
{
    for (int i = 0; i < COUNT_OF(sizes) && !too_large(3 * sizes[i] * sizes[i]); i++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            if (sizes[i] > 256 && !rig.real_gpu && type != (i % 2 ? STRIA_FLOAT : STRIA_DOUBLE))
                continue;
            begin_case("%s, n = %" PRId64, type_name(type), sizes[i]);
            check(type, sizes[i]);
        }
}

static int64_t count_for(int64_t n)
{
    return greatest((rig.small ? 2000 : 30000) / (n * n + 20), 3);
}

typedef struct answers {
    view x;
    const int32_t *info;
} answers;

static answers solve_with(solver *call, view a, view b, int64_t count)
{
    const placing where = random_placing();
    const test_batch x = make_batch("b", b, count, where);
    const array info = make_plain("info", NULL, 4 * count, where.on_device);
    stria_batch_report report = {.size = sizeof report, .info = info.given.data};
    const stria_status status =
        call(rig.context, make_batch("a", a, count, where).given, x.given, x.given, &report);

    expect(stria_status_kind_of(status) <= STRIA_KIND_NUMERICAL, "%s", stria_message(rig.context));
    return (answers){read_batch(&x), read_int32(&info)};
}

static const int32_t *invert_in_place(view a, int64_t count)
{
    const test_batch matrices = make_batch("a", a, count, random_placing());
    const array info = make_plain("info", NULL, 4 * count, true);
    stria_batch_report report = {.size = sizeof report, .info = info.given.data};

    (void)stria_batch_inverse(rig.context, matrices.given, matrices.given, &report);
    return read_int32(&info);
}

static scalar small_integer(stria_type type)
{
    return scalar_of((double)random_below(15) - 7,
                     is_complex(type) ? (double)random_below(7) - 3 : 0);
}

/* Ones on the diagonal and -1 below it in the first `steps` columns: each doubles the later ones.
 */
static void make_growing(view a, int64_t steps)
{
    for (int64_t j = 0; j < steps; j++)
        for (int64_t i = 0; i < a.rows; i++)
            put(a, i, j, i == j ? 1 : -(i > j));
}

/* In exact arithmetic on the entries as they are stored. */
static void make_singular(view a, int64_t family)
{
    const int64_t n = a.rows;
    const int64_t one = random_below(n);
    const int64_t other = (one + 1 + random_below(n - 1)) % n;

    for (int64_t j = 0; family < 2 && j < n; j++)
        for (int64_t i = 0; i < n; i++)
            put(a, i, j, small_integer(a.type));
    if (family == 0)
        make_growing(a, random_below(least(n - 1, 60)));
    for (int64_t i = 0; family < 2 && i < n; i++)
        put(a, i, n - 1, 3 * get(a, i, n - 2) - (n > 2 ? (double)family * get(a, i, 0) : 0));
    for (int64_t j = 0; family == 3 && j < n; j++)
        for (int64_t i = 0; i < n; i++)
            put(a, i, j, i == j ? 1.5 : 0);
    if (family == 3) {
        put(a, one, one, 1.9);
        put(a, one, other, 1.9);
    }
    if (family >= 2)
        assign(rows(a, between(other, other + 1)), rows(a, between(one, one + 1)));
}

static void check_singular(stria_type type, int64_t n)
{
    const int64_t count = count_for(n) + 1;
    const view a = random_matrix(type, n, n * count);
    const view b = random_matrix(type, n, count);

    for (int64_t t = 0; t < count; t++)
        make_singular(item_in(a, count, t), t % 4);

    const int32_t *plain = solve_with(stria_batch_solve, a, b, count).info;
    const int32_t *checked = solve_with(stria_batch_solve_checked, a, b, count).info;
    const int32_t *inverted = n <= 100 ? invert_in_place(a, count) : plain;
    for (int64_t t = 0; t < count; t++)
        expect(plain[t] && checked[t] && inverted[t],
               "item %" PRId64 " has the infos %d, %d and %d", t, plain[t], checked[t],
               inverted[t]);
}

static void no_singular_matrix_is_called_good(void **state)
{
    (void)state;
    for_each_method(check_singular);
}

/* Wilkinson's matrix of `steps` + 1 rows with a last column in [0.5, 1.5), and then the identity.
 * Its condition is about n, and its determinant is the sum of that column, doubled at each step. */
static long double make_wilkinson(view a, int64_t steps)
{
    const view corner = block(a, between(0, steps + 1), between(0, steps + 1));
    long double sum = 0;
    long double pivot = 0;

    assign(a, identity(a.type, a.rows));
    make_growing(corner, steps);
    for (int64_t i = 0; i <= steps; i++) {
        put(a, i, steps, 0.5 + (double)random_below(999983) / 999983);
        pivot = creal(get(a, i, steps)) + sum;
        sum += pivot;
    }
    return pivot;
}

static view right_hand_sides_for(view a, view x)
{
    const view b = zeros(a.type, x.rows, x.cols);

    for (int64_t t = 0; t < x.cols; t++)
        assign(column(b, t), residual(item_in(a, x.cols, t), column(x, t), column(b, t)));
    scale_by(b, -1);
    return b;
}

static void check_growth(stria_type type, int64_t n)
{
    const int64_t count = least(count_for(n), 40);
    const view a = zeros(type, n, n * count);
    const view x = random_matrix(type, n, count);
    const view signs = zeros(type, count, 1);
    double *logs = case_memory(16 * count);
    const double limit = 16 * (double)greatest(n, 16) * roundoff(type);

    for (int64_t t = 0; t < count; t++)
        logs[count + t] = (double)logl(make_wilkinson(
            item_in(a, count, t), t ? random_below(least(n, 90)) : least(n, 90) - 1));

    const view b = right_hand_sides_for(a, x);
    const answers plain = solve_with(stria_batch_solve, a, b, count);
    const answers checked = solve_with(stria_batch_solve_checked, a, b, count);
    expect(n < 10 || plain.info[0] == STRIA_ITEM_INACCURATE, "full growth gives %d", plain.info[0]);
    expect_status(stria_batch_determinant_checked(rig.context,
                                                  make_batch("a", a, count, random_placing()).given,
                                                  signs.data, logs, NULL),
                  STRIA_OK);
    for (int64_t t = 0; t < count; t++) {
        expect(checked.info[t] == 0, "item %" PRId64 " has info %d", t, checked.info[t]);
        expect_near("the checked x", column(checked.x, t), column(x, t), limit);
        if (plain.info[t] == 0)
            expect_near("a good x", column(plain.x, t), column(x, t), 8 * limit);
        expect_below("the error of log_abs", fabs(logs[t] - logs[count + t]), limit);
        expect_below("the error of the sign", cabs(get(signs, t, 0) - 1), limit);
    }
}

static void growth_is_flagged_or_mended(void **state)
{
    (void)state;
    for_each_method(check_growth);
}

/* The last two columns differ by 1 in the last row, which growth rounds away. */
static void check_lost_determinant(stria_type type, int64_t n)
{
    const view a = zeros(type, n, n);
    const view value = zeros(type, 1, 1);
    const stria_batch items = stria_batch_view(a.data, type, 1, n, n, 0, 1, a.col_stride);
    double log_abs = 0;

    make_growing(a, n - 2);
    for (int64_t i = 0; i < n; i++) {
        put(a, i, n - 2, 1);
        put(a, i, n - 1, i == n - 1 ? 2 : 1);
    }
    expect_status(stria_batch_determinant(rig.context, items, value.data, &log_abs, NULL),
                  STRIA_INACCURATE);
    expect_status(stria_batch_determinant_checked(rig.context, items, value.data, &log_abs, NULL),
                  STRIA_OK);
    expect_below("the error of log_abs", fabs(log_abs - (double)(n - 2) * log(2)), 1e-9);
    expect(get(value, 0, 0) == 1, "the sign is %g", creal(get(value, 0, 0)));
}

static void a_determinant_is_right_or_flagged(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("%s", type_name(type));
        check_lost_determinant(type, is_single(type) ? 30 : 60);
    }
}

/* Among thousands of random floats, some are rightly flagged. */
static void check_random(stria_type type, int64_t n)
{
    const int64_t count = 4 * count_for(n);
    const view a = random_matrix(type, n, n * count);
    const view b = random_matrix(type, n, count);
    const int32_t *plain = solve_with(stria_batch_solve, a, b, count).info;
    const int32_t *checked = solve_with(stria_batch_solve_checked, a, b, count).info;

    for (int64_t t = 0; t < count; t++) {
        if (plain[t] == 0 && checked[t] == 0)
            continue;

        const view wide = converted(item_in(a, count, t), wide_type(type));
        const view inverse = identity(wide.type, n);
        expect_status(stria_solve(rig.context, wide, inverse, inverse, NULL), STRIA_OK);
        expect_below("rcond of a flagged item", 1 / (norm_one(wide) * norm_one(inverse)),
                     4 * roundoff(type));
    }
}

static void random_matrices_raise_no_false_alarm(void **state)
{
    (void)state;
    for_each_method(check_random);
}

/* Whatever its size, a matrix passes with a few digits to spare. */
static void check_limit(stria_type type, int64_t n)
{
    const double far = is_single(type) ? 0x1p60 : 0x1p700;
    const double scales[] = {1, far, 1 / far};
    const view a = zeros(type, n, 6 * n);
    const view b = zeros(type, n, 6);

    if (n > 100)
        return;
    for (int t = 0; t < 6; t++) {
        assign(item_in(a, 6, t),
               conditioned_matrix(type, n, n, (t % 2 ? 1e3 : 0.02 / (double)n) / roundoff(type)));
        scale_by(item_in(a, 6, t), scales[t / 2]);
        assign(column(b, t), column(item_in(a, 6, t), 0));
    }

    const int32_t *info = solve_with(stria_batch_solve, a, b, 6).info;
    for (int t = 0; t < 6; t++)
        expect((info[t] != 0) == t % 2, "item %d has info %d", t, info[t]);
}

static void the_limit_is_working_precision_at_any_scale(void **state)
{
    (void)state;
    for_each_method(check_limit);
}

/* Every item has its rows and columns scaled, and X to match; but the last has an X of ones, on
 * whose entries for the small columns B has no information. */
static void check_scaled(stria_type type, int64_t n)
{
    const int64_t count = least(count_for(n), 300);
    const view a = zeros(type, n, n * count);
    const view x = random_matrix(type, n, count);

    for (int64_t t = 0; t < count; t++) {
        const view item = item_in(a, count, t);

        assign(item, dominant_matrix(type, n, n));
        for (int64_t i = 0; i < n; i++) {
            const double scale = i == 0 ? 0x1p-60 : ldexp(1, (int)random_below(8));
            scale_by(rows(item, between(i, i + 1)), ldexp(1, (int)random_below(60) - 30));
            scale_by(column(item, i), scale);
            put(x, i, t, t + 1 < count ? (2 + get(x, i, t)) / scale : 1);
        }
    }

    const answers got = solve_with(stria_batch_solve_checked, a, right_hand_sides_for(a, x), count);
    for (int64_t t = 0; t + 1 < count; t++) {
        expect(got.info[t] == 0, "item %" PRId64 " has info %d", t, got.info[t]);
        expect_near("x", column(got.x, t), column(x, t),
                    200 * roundoff(type) * largest_entry(column(x, t)));
    }
    expect(got.info[count - 1] == STRIA_ITEM_ILL_CONDITIONED, "an undetermined x has info %d",
           got.info[count - 1]);
}

static void badly_scaled_items_are_mended_together(void **state)
{
    (void)state;
    for_each_method(check_scaled);
}

static void the_check_can_be_skipped_and_names_the_gravest_item(void **state)
{
    const double a[4][4] = {{1, 0, 0, 1}, {1, 1, 1, 1 + 0x1p-52}, {1, 0, 1, 0}, {0, 1, 0, 1}};
    const double b[4][2] = {{0}};
    double x[4][2];
    stria_batch_report report = {.size = sizeof report};
    stria_options options = rig.options;

    (void)state;
    for (int skips = 0; skips < 2; skips++) {
        options.skip_condition = skips;
        use_options(options);
        expect_status(stria_batch_solve(rig.context, stria_batch_row_major(a[0], 4, 2, 2),
                                        stria_batch_row_major(b[0], 4, 2, 1),
                                        stria_batch_row_major(x[0], 4, 2, 1), &report),
                      skips ? STRIA_SINGULAR : STRIA_ILL_CONDITIONED);
        expect(report.failures == 3 - skips && report.first_failure == 1 + skips &&
                   report.gravest_failure == 2 && report.gravest_info == 2,
               "%" PRId64 " failures, the gravest at %" PRId64, report.failures,
               report.gravest_failure);
    }
}

/* A budget makes fewer of them go at a time. */
static void items_side_by_side_keep_their_bits(void **state)
{
    static const int64_t large[] = {777, 1027, 2048};

    (void)state;
    for (int i = 0; i < COUNT_OF(large) && rig.real_gpu && !rig.small; i++) {
        const int64_t n = large[i];
        stria_options options = rig.options;

        begin_case("n = %" PRId64, n);
        const view a = random_matrix(STRIA_DOUBLE, n, 3 * n);
        const view b = random_matrix(STRIA_DOUBLE, n, 3);
        make_singular(item_in(a, 3, 1), 2);

        const answers all = solve_with(stria_batch_solve, a, b, 3);
        expect(!all.info[0] && all.info[1] && !all.info[2], "the wrong item is flagged");
        expect_solution_of(item_in(a, 3, 2), column(all.x, 2), column(b, 2));
        options.gpu_memory = 80 * n * n;
        use_options(options);
        expect_same_bits("x", column(solve_with(stria_batch_solve, a, b, 3).x, 2),
                         column(all.x, 2));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_singular_matrix_is_called_good),
        cmocka_unit_test(growth_is_flagged_or_mended),
        cmocka_unit_test(a_determinant_is_right_or_flagged),
        cmocka_unit_test(random_matrices_raise_no_false_alarm),
        cmocka_unit_test(the_limit_is_working_precision_at_any_scale),
        cmocka_unit_test(badly_scaled_items_are_mended_together),
        cmocka_unit_test(the_check_can_be_skipped_and_names_the_gravest_item),
        cmocka_unit_test(items_side_by_side_keep_their_bits),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
