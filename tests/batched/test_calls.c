/* The calls on batches as a program meets them: bad arguments, odd shapes and scarce memory. */
#include "batched/batches.h"

#include <sys/mman.h>

/* Two systems [0 2; -3 0] x = (1, -4). */
typedef struct pair {
    double a[8], b[4], x[4];
    int32_t info[2];
} pair;

static const pair fresh = {{0, 2, -3, 0, 0, 2, -3, 0}, {1, -4, 1, -4}, {7, 7, 7, 7}, {7, 7}};

static void expect_refusal(stria_status status, const char *part)
{
    expect_status(status, STRIA_BAD_ARGUMENT);
    expect_message(part);
}

static stria_batch view_of(double *data, int64_t count, int64_t rows, int64_t cols)
{
    return stria_batch_row_major(data, count, rows, cols);
}

static void bad_batches_are_named_and_nothing_changes(void **state)
{
    pair p = fresh;
    const stria_batch a = view_of(p.a, 2, 2, 2);
    const stria_batch b = view_of(p.b, 2, 2, 1);
    const stria_batch x = view_of(p.x, 2, 2, 1);
    const struct {
        stria_batch a, b, x;
        const char *message;
    } cases[] = {
        {view_of(NULL, 2, 2, 2), b, x, "a: data is NULL"},
        {view_of(p.a, 2, 2, 1), b, x, "items of a are 2 x 1, not square"},
        {view_of(p.a, -1, 2, 2), b, x, "a: the size -1 x 2 x 2 is negative"},
        {{0}, b, x, "a: type 0"},
        {a, stria_batch_view(p.b, STRIA_COMPLEX_DOUBLE, 2, 2, 1, 0, 1, 1), x,
         "b is complex double, but a is double"},
        {a, view_of(p.b, 1, 2, 1), x, "b has 1 items, but a has 2"},
        {a, view_of(p.b, 2, 1, 1), x, "b has 1 rows, but a has 2"},
        {a, b, view_of(p.x, 2, 2, 0), "x has 0 columns, but b has 1"},
        {a, stria_batch_view(p.b, STRIA_DOUBLE, 2, 2, 1, -2, 1, 1), x, "b: a stride is negative"},
        {a, stria_batch_view(p.b, STRIA_DOUBLE, 2, 2, 1, INT64_MAX, 1, 1), x,
         "b: its size and strides exceed"},
        {a, b, stria_batch_view(p.x, STRIA_DOUBLE, 2, 2, 1, 1, 1, 1), "x: with strides (1, 1, 1)"},
        {a, b, view_of(p.a + 4, 2, 2, 1), "x overlaps a"},
        {a, b, view_of(p.b + 1, 2, 2, 1), "x overlaps b"},
        {stria_batch_pointers((double *[]){p.a, NULL}, STRIA_DOUBLE, 2, 2, 2, 2, 1, NULL), b, x,
         "a: item 1 is NULL"},
        {stria_batch_pointers((double *[]){p.a, p.a}, STRIA_DOUBLE, 2, 2, 2, 2, 1,
                              (int64_t[]){2, 3}),
         b, x, "a: sizes[1] is 3"},
        {a,
         stria_batch_pointers((double *[]){p.b, p.b}, STRIA_DOUBLE, 2, 2, 1, 1, 1,
                              (int64_t[]){2, 2}),
         x, "b has sizes that are not those of a"},
    };
    stria_batch_report report = {.size = sizeof report, .info = p.info};

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(stria_batch_solve(rig.context, cases[i].a, cases[i].b, cases[i].x, &report),
                       cases[i].message);
    expect_status(stria_batch_solve(NULL, a, b, x, &report), STRIA_BAD_ARGUMENT);
    expect_refusal(stria_batch_solve(rig.context, a, b, x, &(stria_batch_report){0}),
                   "report.size");
    expect_refusal(
        stria_batch_solve(rig.context, a, b, x, &(stria_batch_report){sizeof report, .rcond = p.a}),
        "report.rcond overlaps a");
    expect_refusal(stria_batch_factor(rig.context, a, NULL, NULL), "pivots is NULL");
    expect_refusal(
        stria_batch_substitute(rig.context, STRIA_PLAIN, a, (int32_t[]){2, 2, 3, 2}, b, x, NULL),
        "pivots[2] is 3");
    expect_refusal(stria_batch_substitute(rig.context, (stria_operation)3, a, NULL, b, x, NULL),
                   "operation cannot be 3");
    expect_refusal(stria_batch_determinant(rig.context, a, NULL, NULL, NULL), "values is NULL");
    expect_refusal(stria_batch_inverse(rig.context, a, a,
                                       &(stria_batch_report){sizeof report, .backward_error = p.x}),
                   "report.backward_error");
    expect_refusal(stria_batch_inverse(rig.context, a, stria_batch_col_major(p.a, 2, 2, 2), NULL),
                   "inverse overlaps a");
    expect_refusal(stria_batch_tridiagonal(rig.context, (stria_bands){b, b, a, 0}, b, x, NULL),
                   "upper has 2 columns");
    expect(memcmp(p.info, fresh.info, sizeof p.info) == 0, "info changed");
    expect_same_bits("the arrays", packed(&p, STRIA_DOUBLE, 16, 1),
                     packed(&fresh, STRIA_DOUBLE, 16, 1));
}

static void expect_four_thirds_and_a_half(const double *x, int64_t step)
{
    expect(fabs(x[0] - 4.0 / 3) < 1e-15 && x[step] == 0.5, "x is (%g, %g)", x[0], x[step]);
}

static void fields_of_one_array_may_interleave(void **state)
{
    double cells[2][2][3] = {{{0, 2, 1}, {-3, 0, -4}}, {{0, 2, 1}, {-3, 0, -4}}}; /* [A | b] */
    const stria_batch a = stria_batch_view(cells, STRIA_DOUBLE, 2, 2, 2, 6, 3, 1);
    const stria_batch b = stria_batch_view(&cells[0][0][2], STRIA_DOUBLE, 2, 2, 1, 6, 3, 1);

    (void)state;
    expect_status(stria_batch_solve(rig.context, a, b, b, NULL), STRIA_OK);
    expect_four_thirds_and_a_half(&cells[1][0][2], 3);
}

static void one_matrix_may_serve_every_item(void **state)
{
    pair p = fresh;
    const stria_batch a = stria_batch_view(p.a, STRIA_DOUBLE, 2, 2, 2, 0, 2, 1);

    (void)state;
    p.a[4] = NAN;
    expect_status(
        stria_batch_solve(rig.context, a, view_of(p.b, 2, 2, 1), view_of(p.x, 2, 2, 1), NULL),
        STRIA_OK);
    expect_four_thirds_and_a_half(p.x + 2, 1);
}

static void empty_batches_and_items_are_good(void **state)
{
    pair p = fresh;
    stria_batch_report report = {.size = sizeof report, .info = p.info};
    const stria_batch none = view_of(NULL, 2, 0, 1);

    (void)state;
    expect_status(stria_batch_solve(rig.context, view_of(NULL, 0, 2, 2), view_of(NULL, 0, 2, 1),
                                    view_of(NULL, 0, 2, 1), &report),
                  STRIA_OK);
    expect(p.info[0] == 7 && report.failures == 0 && report.first_failure == -1,
           "an empty batch has results");
    expect_status(stria_batch_determinant(rig.context, view_of(NULL, 2, 0, 0), p.x, NULL, &report),
                  STRIA_OK);
    expect(p.info[1] == 0 && p.x[1] == 1, "the empty determinant is %g", p.x[1]);
    p = fresh;
    expect_status(stria_batch_tridiagonal(rig.context, (stria_bands){none, none, none, 0}, none,
                                          none, &report),
                  STRIA_OK);
    expect(p.info[1] == 0, "an empty line has info %d", p.info[1]);
    p.a[5] = 0;
    expect_status(stria_batch_solve(rig.context, view_of(p.a, 2, 2, 2), view_of(NULL, 2, 2, 0),
                                    view_of(NULL, 2, 2, 0), &report),
                  STRIA_SINGULAR);
    expect_message("the first, at index 1, has a zero pivot in column 2");
}

static void a_bad_size_on_the_device_fails_its_item_alone(void **state)
{
    (void)state;
    if (rig.engine->device != STRIA_DEVICE_GPU)
        return;

    const array cells = make_plain("cells", &fresh, sizeof fresh, true);
    pair *p = cells.given.data;
    stria_batch a = view_of(p->a, 2, 2, 2);
    stria_batch_report report = {.size = sizeof report, .info = p->info};
    a.sizes = make_plain("sizes", (int64_t[]){3, 2}, 16, true).given.data;
    expect_status(
        stria_batch_solve(rig.context, a, view_of(p->b, 2, 2, 1), view_of(p->x, 2, 2, 1), &report),
        STRIA_OK);

    const pair *got = read_back(&cells).data;
    expect(got->info[0] == STRIA_ITEM_BAD_SIZE && got->info[1] == 0 && got->x[0] == 7,
           "info is %d, %d", got->info[0], got->info[1]);
    expect_four_thirds_and_a_half(got->x + 2, 1);

    stria_options on_cpu = rig.options;
    on_cpu.device = STRIA_DEVICE_CPU;
    use_options(on_cpu);
    expect_refusal(stria_batch_inverse(rig.context, a, a, NULL), "a is in GPU memory");
}

/* Only the pages that hold an item are ever touched. */
static void offsets_past_2_to_the_31_are_right(void **state)
{
    const int64_t step = (INT64_C(1) << 30) + 8;
    const size_t bytes = (size_t)(3 * step) * sizeof(double);
    double *far = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    (void)state;
    if (far == MAP_FAILED)
        skip();
    for (int64_t t = 0; t < 3; t++)
        memcpy(far + t * step, (double[]){0, 2, -3, 0, 1, -4}, 6 * sizeof(double));

    const stria_batch b = stria_batch_view(far + 4, STRIA_DOUBLE, 3, 2, 1, step, 1, 1);
    expect_status(stria_batch_solve(rig.context,
                                    stria_batch_view(far, STRIA_DOUBLE, 3, 2, 2, step, 2, 1), b, b,
                                    NULL),
                  STRIA_OK);
    expect_four_thirds_and_a_half(far + 2 * step + 4, 1);
    munmap(far, bytes);
}

static int count_reports(void *data, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    return --*(int *)data == 0;
}

static void a_host_batch_streams_through_a_small_device(void **state)
{
    const int64_t n = 10;
    const int64_t count = 1500;

    (void)state;
    for (arrangement how = BY_ROWS;
         how < ARRANGEMENTS && rig.engine->device == STRIA_DEVICE_GPU && !rig.small; how++) {
        int countdown = 1000;
        stria_options options = rig.options;

        begin_case("streaming");
        const view a = random_matrix(STRIA_DOUBLE, n, n * count);
        const view b = random_matrix(STRIA_DOUBLE, n, count);
        scale_by(column(item_in(a, count, 1400), 3), 0);

        const stria_batch matrices = make_batch("a", a, count, (placing){how, false}).given;
        const test_batch whole = make_batch("b", b, count, (placing){how, false});
        const test_batch streamed = make_batch("b", b, count, (placing){how, false});
        stria_batch_report report = {.size = sizeof report, .rcond = case_memory(8 * count)};
        expect_status(stria_batch_solve(rig.context, matrices, whole.given, whole.given, NULL),
                      STRIA_SINGULAR);
        stria_trim(rig.context);
        options.gpu_memory = 200 << 10;
        options.progress = count_reports;
        options.progress_data = &countdown;
        use_options(options);
        expect_status(
            stria_batch_solve(rig.context, matrices, streamed.given, streamed.given, &report),
            STRIA_SINGULAR);
        expect(report.failures == 1 && report.first_failure == 1400 && countdown < 994,
               "it took %d pieces", 1000 - countdown);
        expect_equal("x", read_batch(&streamed), read_batch(&whole));
        countdown = 2;
        expect_status(stria_batch_solve(rig.context, matrices, whole.given, whole.given, NULL),
                      STRIA_CANCELLED);
    }
}

static stria_status solve_with_diagnostics(int64_t n, placing where)
{
    const test_batch a = make_batch("a", random_matrix(STRIA_DOUBLE, n, 2 * n), 2, where);
    const test_batch b = make_batch("b", random_matrix(STRIA_DOUBLE, n, 2), 2, where);
    stria_batch_report report = {
        .size = sizeof report, .rcond = make_plain("rcond", NULL, 16, where.on_device).given.data};

    rig.checker->counts = (checker_counts){0};
    return stria_batch_solve(rig.context, a.given, b.given, b.given, &report);
}

static void repeated_calls_on_the_device_neither_allocate_nor_wait(void **state)
{
    (void)state;
    for (int64_t n = 5; rig.checker && n < 300; n += 255) {
        expect_status(solve_with_diagnostics(n, (placing){PADDED, true}), STRIA_OK);
        expect_status(solve_with_diagnostics(n, (placing){PADDED, true}), STRIA_OK);
        expect(rig.checker->counts.allocations == 0 && rig.checker->counts.syncs == 0, "it did");
    }
}

static void after_reserving_even_a_first_call_allocates_nothing(void **state)
{
    (void)state;
    if (!rig.checker)
        skip();
    stria_trim(rig.context);
    expect_status(stria_batch_reserve(rig.context), STRIA_OK);
    expect_status(solve_with_diagnostics(100, (placing){PADDED, true}), STRIA_OK);
    expect(rig.checker->counts.allocations == 0, "it allocated");
    stria_trim(rig.context);
}

static void each_failed_allocation_is_reported(void **state)
{
    stria_status status = STRIA_OUT_OF_MEMORY;

    (void)state;
    for (int64_t k = 1; rig.checker && status == STRIA_OUT_OF_MEMORY; k++) {
        begin_case("allocation %" PRId64 " fails", k);
        stria_trim(rig.context);
        rig.checker->settings.failing_allocation = k;
        status = solve_with_diagnostics(260, (placing){k % 2 ? POINTERS : BY_ROWS, false});
        expect_status(status, rig.checker->counts.allocations < k ? STRIA_OK : STRIA_OUT_OF_MEMORY);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_batches_are_named_and_nothing_changes),
        cmocka_unit_test(fields_of_one_array_may_interleave),
        cmocka_unit_test(one_matrix_may_serve_every_item),
        cmocka_unit_test(empty_batches_and_items_are_good),
        cmocka_unit_test(a_bad_size_on_the_device_fails_its_item_alone),
        cmocka_unit_test(offsets_past_2_to_the_31_are_right),
        cmocka_unit_test(a_host_batch_streams_through_a_small_device),
        cmocka_unit_test(repeated_calls_on_the_device_neither_allocate_nor_wait),
        cmocka_unit_test(after_reserving_even_a_first_call_allocates_nothing),
        cmocka_unit_test(each_failed_allocation_is_reported),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
