/* Checked solves when memory runs out, the device fails or the caller cancels. */
#include "solve/solving.h"

enum { N = 26, VARIANT_COUNT = 4 };

typedef struct problem {
    view a, b, x, old_x;
} problem;

/* The variants take four routes: full, equilibrated, mixed, and mixed with a fallback. The same
 * variant is always the same problem, and the context starts with no memory. */
static problem begin_problem(int variant, int64_t step)
{
    stria_options options = rig.options;
    problem p;

    begin_case("variant %d", variant);
    describe(", step %" PRId64, step);
    options.precision = variant < 2 ? STRIA_PRECISION_FULL : STRIA_PRECISION_MIXED;
    options.skip_condition = variant == 3;
    use_options(options);
    p.a = conditioned_matrix(STRIA_DOUBLE, N, N, variant == 3 ? 1e14 : 1e3);
    scale_rows(p.a, variant == 1 ? 20 : 0);
    p.b = random_matrix(STRIA_DOUBLE, N, 1);
    p.old_x = random_matrix(STRIA_DOUBLE, N, 1);
    p.x = duplicate(p.old_x);
    stria_trim(rig.context);
    checker_reset(rig.checker);
    return p;
}

static stria_status solve_directly(const problem *p)
{
    return stria_solve(rig.context, p->a, p->b, p->x, NULL);
}

static stria_status solve_by_handle(const problem *p)
{
    stria_factors *factors = NULL;
    stria_status status = stria_factorize(rig.context, p->a, &factors, NULL);

    assert_true((status == STRIA_OK) == (factors != NULL));
    if (factors)
        status = stria_factors_solve(factors, STRIA_PLAIN, p->b, p->x, NULL);
    stria_factors_destroy(factors);
    return status;
}

static void expect_clean_failure(const problem *p, stria_status status, stria_status wanted)
{
    expect_status(status, wanted);
    expect_equal("x", p->x, p->old_x);
    expect_status(solve_directly(p), STRIA_OK);
    expect_solution_of(p->a, p->x, p->b);
    stria_trim(rig.context);
    assert_int_equal(rig.checker->live_bytes, 0);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (int route = 0; route < 2 * VARIANT_COUNT; route++) {
        int64_t k = 1;

        for (;; k++) {
            const problem p = begin_problem(route / 2, k);

            rig.checker->settings.failing_allocation = k;
            const stria_status status = route % 2 ? solve_by_handle(&p) : solve_directly(&p);
            if (rig.checker->counts.allocations < k)
                break;
            expect_clean_failure(&p, status, STRIA_OUT_OF_MEMORY);
        }
        assert_true(k > 5);
    }
}

static void any_operation_may_fail(void **state)
{
    (void)state;
    for (int route = 0; route < 2 * VARIANT_COUNT; route++) {
        int64_t k = 1;

        for (;; k += 1 + k / 500) {
            const problem p = begin_problem(route / 2, k);

            rig.checker->settings.failing_operation = k;
            const stria_status status = route % 2 ? solve_by_handle(&p) : solve_directly(&p);
            if (rig.checker->counts.operations < k)
                break;
            expect_clean_failure(&p, status, STRIA_DEVICE_ERROR);
        }
        assert_true(k > 50);
    }
}

/* A failed solve may cost a mixed handle its factors, but it must then refuse to answer. */
static void a_handle_is_right_or_refuses_after_running_out_of_memory(void **state)
{
    (void)state;
    for (int64_t k = 1;; k++) {
        const problem p = begin_problem(3, k);
        stria_factors *factors = NULL;

        expect_status(stria_factorize(rig.context, p.a, &factors, NULL), STRIA_OK);
        rig.checker->settings.failing_allocation = rig.checker->counts.allocations + k;
        const bool reached =
            stria_factors_solve(factors, STRIA_PLAIN, p.b, p.x, NULL) == STRIA_OUT_OF_MEMORY;
        const stria_status again = stria_factors_solve(factors, STRIA_PLAIN, p.b, p.x, NULL);
        if (again == STRIA_OK)
            expect_solution_of(p.a, p.x, p.b);
        else
            expect_message("holds no factorization");
        stria_factors_destroy(factors);
        if (!reached)
            break;
    }
}

static int count_down(void *data, const char *stage, double fraction)
{
    expect(stage[0] && fraction >= 0 && fraction <= 1, "progress of %g in \"%s\"", fraction, stage);
    return --*(int *)data == 0;
}

static void any_progress_report_may_cancel(void **state)
{
    (void)state;
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        int k = 1;

        for (;; k++) {
            const problem p = begin_problem(variant, k);
            stria_options options = {.size = sizeof options};
            int left = k;

            expect_status(stria_get_options(rig.context, &options), STRIA_OK);
            options.progress = count_down;
            options.progress_data = &left;
            use_options(options);
            const stria_status status = solve_directly(&p);
            if (left > 0)
                break;
            expect_clean_failure(&p, status, STRIA_CANCELLED);
        }
        assert_true(k > 2);
    }
}

static void a_repeated_solve_allocates_nothing_and_gives_the_same_bits(void **state)
{
    (void)state;
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        const problem p = begin_problem(variant, 0);

        expect_status(solve_directly(&p), STRIA_OK);
        const view first = duplicate(p.x);
        const int64_t host_bytes = rig.context->cpu->allocated;
        rig.checker->counts.allocations = 0;
        expect_status(solve_directly(&p), STRIA_OK);
        assert_int_equal(rig.checker->counts.allocations, 0);
        assert_int_equal(rig.context->cpu->allocated, host_bytes);
        expect_equal("x", p.x, first);
    }
}

/* Each budget goes up in eighths of the least, which the first refusal names. */
static void the_budgets_hold(void **state)
{
    int64_t needed[2] = {INT64_MAX, INT64_MAX};

    (void)state;
    for (int step = 0; step < 2 * 20; step++) {
        const problem p = begin_problem(1, step);
        const int64_t budget = step < 2 ? 1 : needed[step % 2] * (step / 2) / 8;
        stria_options options = rig.options;

        *(step % 2 ? &options.memory : &options.gpu_memory) = budget;
        use_options(options);
        const stria_status status = solve_directly(&p);
        assert_true((step % 2 ? rig.context->cpu->allocated : rig.checker->counts.peak_bytes) <=
                    budget);
        if (budget < needed[step % 2] && expect_status(status, STRIA_OUT_OF_MEMORY))
            needed[step % 2] = least_budget_named();
        else if (expect_status(status, STRIA_OK))
            expect_solution_of(p.a, p.x, p.b);
    }
}

/* The first solve spends the budget on wide blocks, and the second needs it for X. */
static void a_handle_has_its_whole_budget_for_each_solve(void **state)
{
    enum { ROWS = 64, BUDGET = 3 << 20 };
    static const int64_t counts[] = {400, 5000, 400};
    stria_options options = rig.options;
    stria_factors *factors = NULL;

    (void)state;
    begin_case("one handle");
    const view a = dominant_matrix(STRIA_DOUBLE, ROWS, ROWS);
    options.gpu_memory = BUDGET;
    use_options(options);
    expect_status(stria_factorize(rig.context, a, &factors, NULL), STRIA_OK);
    for (int turn = 0; turn < COUNT_OF(counts); turn++) {
        const view b = random_matrix(STRIA_DOUBLE, ROWS, counts[turn]);
        const view x = duplicate(b);

        if (expect_status(stria_factors_solve(factors, STRIA_PLAIN, b, x, NULL), STRIA_OK))
            expect_solution_of(a, x, b);
    }
    stria_factors_destroy(factors);
}

static void a_mixed_solve_needs_little_more_than_half_the_matrix(void **state)
{
    const int64_t n = 900;

    (void)state;
    use_precision(STRIA_PRECISION_MIXED);
    const array a = make_array("a", random_matrix(STRIA_DOUBLE, n, n), device_layout(false));
    const view x = random_matrix(STRIA_DOUBLE, n, 1);

    stria_trim(rig.context);
    checker_reset(rig.checker);
    const int64_t before = rig.checker->live_bytes;
    expect_status(stria_solve(rig.context, a.given, x, x, NULL), STRIA_OK);
    expect_below("the extra memory, as a share of the matrix,",
                 (double)(rig.checker->counts.peak_bytes - before) / (double)(8 * n * n), 0.65);
}

static void auto_falls_back_to_the_cpu_and_says_why(void **state)
{
    (void)state;
    const view a = identity(STRIA_FLOAT, 1500);
    const view x = random_matrix(STRIA_FLOAT, 1500, 1);
    stria_report report = {.size = sizeof report};

    use_options((stria_options){.size = sizeof(stria_options), .gpu_memory = 1 << 20});
    expect_status(stria_solve(rig.context, a, x, x, &report), STRIA_OK);
    assert_int_equal(report.device, STRIA_DEVICE_CPU);
    assert_non_null(strstr(report.fallback, "ran on the CPU"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_operation_may_fail),
        cmocka_unit_test(a_handle_is_right_or_refuses_after_running_out_of_memory),
        cmocka_unit_test(any_progress_report_may_cancel),
        cmocka_unit_test(a_repeated_solve_allocates_nothing_and_gives_the_same_bits),
        cmocka_unit_test(the_budgets_hold),
        cmocka_unit_test(a_handle_has_its_whole_budget_for_each_solve),
        cmocka_unit_test(a_mixed_solve_needs_little_more_than_half_the_matrix),
        cmocka_unit_test(auto_falls_back_to_the_cpu_and_says_why),
    };
    return run_checker_suite(argc, argv, tests, COUNT_OF(tests));
}
