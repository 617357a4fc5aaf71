/* The checked calls mend what scaling and refinement can, in any layout and place. */
#include "batched/batches.h"

#include <float.h>

typedef enum item_kind {
    REGULAR,
    CANCELLING, /* elimination with no scaling meets a zero pivot */
    GRADED,
    GROWING, /* Wilkinson's matrix */
    ZERO_COLUMN,
    GRADED_ZERO_COLUMN,
    WITH_NAN,
    NEARLY_SINGULAR,
    ITEM_KINDS
} item_kind;

static const int32_t wanted_info[ITEM_KINDS] = {[ZERO_COLUMN] = 2,
                                                [GRADED_ZERO_COLUMN] = 2,
                                                [WITH_NAN] = STRIA_ITEM_NON_FINITE,
                                                [NEARLY_SINGULAR] = STRIA_ITEM_ILL_CONDITIONED};

static view matrix_of(item_kind kind, stria_type type, int64_t n)
{
    const view a = kind == CANCELLING || kind == GROWING || kind == NEARLY_SINGULAR
                       ? identity(type, n)
                       : dominant_matrix(type, n, n);
    const view corner = block(a, between(0, 3), between(0, 3));
    const int64_t steps = least(n, is_single(type) ? 20 : 40);

    if (kind == CANCELLING)
        assign(corner, from_rows(type, 3, 3, (double[]){1, 0x1p70, 0x1p70, 1, 1, 0, 1, 0, 1}));
    if (kind == NEARLY_SINGULAR)
        assign(corner,
               from_rows(type, 3, 3, (double[]){1, 1, 0, 1, 1 + 2 * roundoff(type), 0, 0, 0, 1}));
    for (int64_t i = 0; kind == GROWING && i < steps; i++) {
        for (int64_t j = 0; j < i; j++)
            put(a, i, j, -1);
        put(a, i, steps - 1, 1);
    }
    if (kind == GRADED || kind == GRADED_ZERO_COLUMN)
        scale_by(rows(a, between(0, 1)), 0x1p-60);
    if (kind == ZERO_COLUMN || kind == GRADED_ZERO_COLUMN)
        scale_by(column(a, 1), 0);
    if (kind == WITH_NAN)
        put(a, 2, 1, NAN);
    return a;
}

/* Item t is of the kind t % ITEM_KINDS, and has two right-hand rhs. */
typedef struct systems {
    int64_t count;
    view a, b, x;
} systems;

static systems make_systems(stria_type type, int64_t n, int64_t count)
{
    const systems all = {count, zeros(type, n, n * count), zeros(type, n, 2 * count),
                         random_matrix(type, n, 2 * count)};

    for (int64_t t = 0; t < least(count, ITEM_KINDS); t++) {
        const view a = item_in(all.a, count, t);
        const view b = item_in(all.b, count, t);

        assign(a, matrix_of((item_kind)(t % ITEM_KINDS), type, n));
        assign(b, residual(a, item_in(all.x, count, t), b));
        scale_by(b, -1);
    }
    for (int64_t t = ITEM_KINDS; t < count; t++) {
        assign(item_in(all.a, count, t), item_in(all.a, count, t % ITEM_KINDS));
        assign(item_in(all.b, count, t), item_in(all.b, count, t % ITEM_KINDS));
        assign(item_in(all.x, count, t), item_in(all.x, count, t % ITEM_KINDS));
    }
    return all;
}

static void expect_answers(const systems *all, view x, const int32_t *info)
{
    for (int64_t t = 0; t < all->count; t++) {
        const int32_t wanted = wanted_info[t % ITEM_KINDS];

        expect(!info || info[t] == wanted, "item %" PRId64 " has info %d", t, info ? info[t] : 0);
        if (wanted == 0)
            expect_near("x", item_in(x, all->count, t), item_in(all->x, all->count, t),
                        200 * roundoff(x.type));
        else if (wanted != STRIA_ITEM_ILL_CONDITIONED)
            expect_all_nan("a failed answer", item_in(x, all->count, t));
    }
}

/* NULL at times, as the checks must not depend on the caller's asking. */
static void *maybe(const array *diagnostics)
{
    return random_below(3) ? diagnostics->given.data : NULL;
}

static void check_solve(const systems *all, placing where)
{
    const int64_t count = all->count;
    const test_batch a = make_batch("a", all->a, count, where);
    const test_batch b = make_batch("b", all->b, count, random_placing());
    const test_batch x = random_below(2) ? b : make_batch("x", all->b, count, where);
    const array info = make_plain("info", NULL, 4 * count, random_below(2));
    const array errors = make_plain("errors", NULL, 8 * count, random_below(2));
    const array rcond = make_plain("rcond", NULL, 8 * count, random_below(2));
    stria_batch_report report = {.size = sizeof report};

    report.info = maybe(&info);
    report.backward_error = maybe(&errors);
    report.rcond = maybe(&rcond);
    expect_status(stria_batch_solve_checked(rig.context, a.given, b.given, x.given, &report),
                  STRIA_SINGULAR);
    expect_message("at index 4, has a zero pivot in column 2");
    expect(report.failures == count / 2 && report.first_failure == ZERO_COLUMN &&
               report.device == rig.engine->device,
           "%" PRId64 " failures from %" PRId64, report.failures, report.first_failure);
    expect_answers(all, read_batch(&x), report.info ? read_int32(&info) : NULL);
    expect_equal("a", read_batch(&a), all->a);
    for (int t = 0; t < ZERO_COLUMN && report.backward_error; t++)
        expect_below("backward_error", read_doubles(&errors)[t],
                     2 * (double)greatest(all->a.rows, 16) * roundoff(all->a.type));
    if (report.rcond)
        expect(read_doubles(&rcond)[CANCELLING] > 0 && read_doubles(&rcond)[ZERO_COLUMN] == 0,
               "rcond is not that of the second solve");
}

static void doubtful_items_are_mended_in_any_layout(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int way = 0; way < 4 * ARRANGEMENTS; way++) {
            begin_case("%s, way %d", type_name(type), way);
            const systems all = make_systems(type, way / 2 % 2 ? 40 : 3, INT64_C(2) * ITEM_KINDS);
            check_solve(&all, (placing){(arrangement)(way / 4), way % 2});
        }
}

static void large_items_are_checked_too(void **state)
{
    const int64_t n = rig.real_gpu ? 513 : 257;
    const placing places[] = {{BY_ROWS, true}, {BY_COLUMNS, false}, {POINTERS, true}};

    (void)state;
    for (int i = 0; i < COUNT_OF(places) && !too_large(ITEM_KINDS * n * n); i++) {
        begin_case("large, way %d", i);
        const systems all = make_systems(STRIA_DOUBLE, n, ITEM_KINDS);
        check_solve(&all, places[i]);
    }
}

static void a_retry_reads_the_whole_item_whatever_the_structure(void **state)
{
    const int64_t n = rig.real_gpu ? 513 : 65;
    stria_options options = rig.options;

    (void)state;
    if (too_large(ITEM_KINDS * n * n))
        return;
    begin_case("a triangle is stated");
    options.structure = STRIA_STRUCTURE_UPPER;
    use_options(options);

    const systems all = make_systems(STRIA_DOUBLE, n, ITEM_KINDS);
    check_solve(&all, (placing){BY_ROWS, true});
}

typedef struct watcher {
    int calls_left;
    double fraction;
} watcher;

static int watch(void *data, const char *stage, double fraction)
{
    watcher *w = data;

    expect(strcmp(stage, "batch") == 0 && fraction >= w->fraction, "%s went to %g", stage,
           fraction);
    w->fraction = fraction;
    return --w->calls_left == 0;
}

static void a_budget_cuts_the_batch_and_a_cancel_leaves_the_options(void **state)
{
    watcher w = {1000, 0};
    stria_options options = rig.options;

    (void)state;
    begin_case("in pieces");
    options.memory = options.gpu_memory = 24 << 10;
    options.progress = watch;
    options.progress_data = &w;
    use_options(options);

    const systems all = make_systems(STRIA_DOUBLE, 4, INT64_C(800) * ITEM_KINDS);
    check_solve(&all, (placing){INTERLEAVED, true});
    expect(w.calls_left < 996 && w.fraction == 1, "%d reports", 1000 - w.calls_left);

    const stria_batch b = make_batch("b", all.b, all.count, random_placing()).given;
    w = (watcher){2, 0};
    expect_status(
        stria_batch_solve_checked(
            rig.context, make_batch("a", all.a, all.count, random_placing()).given, b, b, NULL),
        STRIA_CANCELLED);
    stria_get_options(rig.context, &options);
    expect(options.progress == watch && options.device == rig.options.device, "options changed");
}

static void an_item_keeps_its_own_size(void **state)
{
    /* Packed by rows, and padded to the bound: diag(2^-80, 1), then a cancelling item. */
    const double a[2][9] = {{0x1p-80, 0, 0, 1}, {1, 0x1p70, 0x1p70, 1, 1, 0, 1, 0, 1}};
    const double b[2][3] = {{0x1p-79, 3, 7}, {0x1p72, 2, 4}};
    const double wanted[] = {2, 3, 7, 1, 1, 3};

    (void)state;
    for (int place = 0; place < 3; place++) {
        begin_case("place %d", place);
        const array rhs = make_plain("b", b, sizeof b, place > 0);
        const stria_batch x = stria_batch_view(rhs.given.data, STRIA_DOUBLE, 2, 3, 1, 3, 1, 1);
        stria_batch matrices = stria_batch_view(make_plain("a", a, sizeof a, place > 0).given.data,
                                                STRIA_DOUBLE, 2, 3, 3, 9, 0, 1);

        matrices.sizes = make_plain("sizes", (int64_t[]){2, 3}, 16, place > 1).given.data;
        expect_status(stria_batch_solve_checked(rig.context, matrices, x, x, NULL), STRIA_OK);
        expect(stria_message(rig.context)[0] == '\0', "a message is left");
        expect_near("x", packed(read_doubles(&rhs), STRIA_DOUBLE, 6, 1),
                    packed(wanted, STRIA_DOUBLE, 6, 1), 1e-14);
    }
}

/* What lies beyond an item's size must stay, and so must all of an item whose size is bad. */
static void check_ragged(stria_type type, int64_t bound, bool all_on_device)
{
    enum { COUNT = 2 * ITEM_KINDS, BAD = 2 };
    const view as = random_matrix(type, bound, bound * COUNT);
    const view bs = random_matrix(type, bound, INT64_C(2) * COUNT);
    const view wanted = duplicate(bs);
    const bool has_bad_size = all_on_device && rig.engine != rig.context->cpu;
    int64_t sizes[COUNT];
    placing where[2] = {random_placing(), random_placing()};

    for (int t = 0; t < COUNT; t++) {
        sizes[t] = t == BAD ? (has_bad_size ? -1 : 0) : bound - random_below(bound - 2);
        const span own = between(0, sizes[t]);
        const systems one = make_systems(type, greatest(own.end, 3), ITEM_KINDS);

        assign(block(item_in(as, COUNT, t), own, own),
               block(item_in(one.a, ITEM_KINDS, t % ITEM_KINDS), own, own));
        assign(rows(item_in(bs, COUNT, t), own),
               rows(item_in(one.b, ITEM_KINDS, t % ITEM_KINDS), own));
        assign(rows(item_in(wanted, COUNT, t), own),
               rows(item_in(one.x, ITEM_KINDS, t % ITEM_KINDS), own));
    }
    where[0].on_device |= all_on_device;
    where[1].on_device |= all_on_device;

    test_batch a = make_batch("a", as, COUNT, where[0]);
    const test_batch b = make_batch("b", bs, COUNT, where[1]);
    int32_t info[COUNT];
    stria_batch_report report = {.size = sizeof report, .info = info};

    a.given.sizes = make_plain("sizes", sizes, sizeof sizes, all_on_device).given.data;
    expect_status(stria_batch_solve_checked(rig.context, a.given, b.given, b.given, &report),
                  has_bad_size ? STRIA_BAD_ARGUMENT : STRIA_SINGULAR);

    const view x = read_batch(&b);
    for (int t = 0; t < COUNT; t++) {
        const int32_t due = sizes[t] < 0 ? STRIA_ITEM_BAD_SIZE : wanted_info[t % ITEM_KINDS];
        const span known = between(due == 0 ? 0 : greatest(sizes[t], 0), bound);

        expect(info[t] == due, "item %d has info %d", t, info[t]);
        expect_near("x", rows(item_in(x, COUNT, t), known), rows(item_in(wanted, COUNT, t), known),
                    1e4 * roundoff(type));
    }
}

static void ragged_items_are_mended_in_any_layout(void **state)
{
    (void)state;
    for (int trial = 0; trial < 24; trial++) {
        begin_case("trial %d", trial);
        check_ragged((stria_type)(FIRST_TYPE + trial % 4), trial % 3 ? 6 : 40, trial / 4 % 2);
    }
}

static void the_condition_is_skipped_unless_the_report_asks(void **state)
{
    double x[3] = {1, 1, 1};
    double rcond = 1;
    stria_batch_report report = {.size = sizeof report};
    stria_options options = rig.options;

    (void)state;
    begin_case("skipping");
    options.skip_condition = 1;
    use_options(options);

    const double *entries = matrix_of(NEARLY_SINGULAR, STRIA_DOUBLE, 3).data;
    const stria_batch a = stria_batch_col_major(entries, 1, 3, 3);
    const stria_batch b = stria_batch_col_major(x, 1, 3, 1);
    expect_status(stria_batch_solve_checked(rig.context, a, b, b, &report), STRIA_OK);
    report.rcond = &rcond;
    expect_status(stria_batch_solve_checked(rig.context, a, b, b, &report), STRIA_ILL_CONDITIONED);
    expect_below("rcond", rcond, 0x1p-52);
}

static void check_determinants(stria_type type, bool with_logarithm)
{
    const double top = is_single(type) ? 0x1p127 : 0x1p1023;
    const double overflowing[] = {top, top, 0, -top, top, 0, 0, 0, 1 / top / 2};
    const view all = zeros(type, 3, 12);
    const placing where = random_placing();
    const array values = make_array("values", zeros(type, 4, 1), (layout){.on_device = true});
    const array logs = make_plain("logs", NULL, 32, where.on_device);
    const scalar wanted[] = {-0x1p71, top, 0};
    stria_batch_report report = {.size = sizeof report};

    assign(item_in(all, 4, 0), matrix_of(CANCELLING, type, 3));
    assign(item_in(all, 4, 1), from_rows(type, 3, 3, overflowing));
    assign(item_in(all, 4, 2), matrix_of(GRADED_ZERO_COLUMN, type, 3));
    assign(item_in(all, 4, 3), matrix_of(WITH_NAN, type, 3));
    expect_status(stria_batch_determinant_checked(rig.context, make_batch("a", all, 4, where).given,
                                                  values.given.data,
                                                  with_logarithm ? logs.given.data : NULL, &report),
                  STRIA_NON_FINITE);
    expect(report.failures == 1 && report.first_failure == 3, "item %" PRId64 " failed",
           report.first_failure);
    for (int t = 0; t < COUNT_OF(wanted); t++) {
        const scalar got =
            get(read_back(&values), t, 0) * (with_logarithm ? exp(read_doubles(&logs)[t]) : 1);

        /* A logarithm of 700 has lost that many roundings. */
        expect(cabs(got - wanted[t]) <= 2000 * roundoff(type) * cabs(wanted[t]), "det %d is %g", t,
               creal(got));
    }
}

static void a_determinant_does_not_vanish_or_overflow_by_scale_alone(void **state)
{
    stria_options options = rig.options;

    (void)state;
    options.pivoting = STRIA_PIVOT_NONE;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int way = 0; way < 4; way++) {
            begin_case("%s, way %d", type_name(type), way);
            use_options(way < 2 ? rig.options : options);
            check_determinants(type, way % 2);
        }
}

/* [2 1; 1 3] with its lines scaled, so that unscaled elimination gives a wrong number but not 0. */
static void a_determinant_is_not_spoilt_by_an_underflow(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int64_t n = 2; n < 200; n *= 9) {
            begin_case("%s, n %" PRId64, type_name(type), n);
            const double far = is_single(type) ? 0x1p100 : 0x1p700;
            const double tiny = is_single(type) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
            const double corners[][4] = {
                {2 * far, far, 1 / far, 3 / far}, {2, tiny, 1, 3 * tiny}, {2, 1, 1, 3}};
            const double wanted[] = {log(5), log(5) + log(tiny), log(5)};
            const view all = zeros(type, n, 3 * n);
            double logs[3];

            for (int t = 0; t < 3; t++) {
                assign(item_in(all, 3, t), identity(type, n));
                assign(block(item_in(all, 3, t), between(0, 2), between(0, 2)),
                       from_rows(type, 2, 2, corners[t]));
            }
            expect_status(stria_batch_determinant_checked(
                              rig.context, make_batch("a", all, 3, random_placing()).given,
                              zeros(type, 3, 1).data, logs, NULL),
                          STRIA_OK);
            for (int t = 0; t < 3; t++)
                expect_below("the error of log_abs", fabs(logs[t] - wanted[t]), 1e-5);
        }
}

/* The residuals of both items underflow. The first has an X that a double can hold. */
static void an_underflow_does_not_hide_an_error(void **state)
{
    const double a[2][4] = {{0x2p-100, 0x1p-100, 0x1p-100, 0x3p-100},
                            {0x2p100, 0x1p100, 0x1p100, 0x3p100}};
    const double b[2][2] = {{0x3p-1074, 0}, {0x3p-970, 0}};
    double x[4];
    int32_t info[2];
    stria_batch_report report = {.size = sizeof report, .info = info};

    (void)state;
    begin_case("underflow");
    expect_status(stria_batch_solve_checked(rig.context, stria_batch_row_major(a[0], 2, 2, 2),
                                            stria_batch_row_major(b[0], 2, 2, 1),
                                            stria_batch_row_major(x, 2, 2, 1), &report),
                  STRIA_INACCURATE);
    expect(info[0] == 0 && info[1] == STRIA_ITEM_INACCURATE, "info is %d, %d", info[0], info[1]);
    expect_below("the error", fabs(x[0] * 0x1p974 - 1.8) + fabs(x[1] * 0x1p974 + 0.6), 1e-14);
}

static void each_failed_allocation_is_reported(void **state)
{
    stria_status status = STRIA_OUT_OF_MEMORY;

    (void)state;
    for (int64_t k = 1; rig.checker && status == STRIA_OUT_OF_MEMORY; k++) {
        begin_case("allocation %" PRId64 " fails", k);
        const systems all = make_systems(STRIA_DOUBLE, 3, ZERO_COLUMN);
        const stria_batch a = make_batch("a", all.a, all.count, (placing){PADDED, true}).given;
        const stria_batch b = make_batch("b", all.b, all.count, (placing){PADDED, true}).given;

        stria_trim(rig.context);
        rig.checker->counts = (checker_counts){0};
        rig.checker->settings.failing_allocation = k;
        status = stria_batch_solve_checked(rig.context, a, b, b, NULL);
        expect_status(status, rig.checker->counts.allocations < k ? STRIA_OK : STRIA_OUT_OF_MEMORY);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubtful_items_are_mended_in_any_layout),
        cmocka_unit_test(large_items_are_checked_too),
        cmocka_unit_test(a_retry_reads_the_whole_item_whatever_the_structure),
        cmocka_unit_test(a_budget_cuts_the_batch_and_a_cancel_leaves_the_options),
        cmocka_unit_test(an_item_keeps_its_own_size),
        cmocka_unit_test(the_condition_is_skipped_unless_the_report_asks),
        cmocka_unit_test(a_determinant_does_not_vanish_or_overflow_by_scale_alone),
        cmocka_unit_test(a_determinant_is_not_spoilt_by_an_underflow),
        cmocka_unit_test(an_underflow_does_not_hide_an_error),
        cmocka_unit_test(each_failed_allocation_is_reported),
        cmocka_unit_test(ragged_items_are_mended_in_any_layout),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
