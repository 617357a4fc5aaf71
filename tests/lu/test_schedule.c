/* The LU schedule under the checking back end: its waits, its overlap, its memory, its failures. */
#include "factor/lu/factor.h"
#include "support/support.h"

enum { N = 37, WIDTH = 4, STEPS = (N + WIDTH - 1) / WIDTH };

typedef struct problem {
    view values;
    array a, pivots, zero_pivot;
} problem;

/* The checker's counts start from zero when this returns. */
static problem make_problem(bool on_device)
{
    problem p = {.values = random_matrix(STRIA_DOUBLE, N, N)};

    p.a = make_array("a", p.values, (layout){.on_device = on_device});
    p.pivots = make_integers("pivots", N, on_device);
    p.zero_pivot = make_integers("zero_pivot", 1, on_device);
    stria_trim(rig.context);
    checker_reset(rig.checker);
    rig.checker->settings = (checker_settings){.stripe_width = WIDTH, .panel_width = 2};
    return p;
}

static stria_status factor(const problem *p)
{
    return stria_lu_factor(rig.context, p->a.given, p->pivots.given.data, p->zero_pivot.given.data);
}

static void expect_factored(const problem *p)
{
    expect_factors_of(p->values, (factored){read_back(&p->a), read_back(&p->pivots), 0});
}

/* A wait may have nothing to hold back, as at the last stripe. Each of the others is needed. */
static void every_dropped_wait_is_noticed(void **state)
{
    int noticed = 0;

    (void)state;
    for (int64_t k = 1;; k++) {
        begin_case("wait %" PRId64 " dropped", k);
        const problem p = make_problem(true);

        rig.checker->settings.dropped_wait = k;
        const stria_status status = factor(&p);
        if (rig.checker->counts.waits < k)
            break;
        if (rig.checker->counts.ran_early) {
            expect_status(status, STRIA_DEVICE_ERROR);
            noticed += expect_message("races with");
        }
        checker_reset(rig.checker);
    }
    expect(noticed >= 2 * (STEPS - 2), "only %d dropped waits were noticed", noticed);
}

static void late_exchanges_race_with_nothing(void **state)
{
    (void)state;
    const problem p = make_problem(true);

    rig.engine->swaps_late = true;
    const stria_status status = factor(&p);
    rig.engine->swaps_late = false;
    expect_status(status, STRIA_OK);
    expect_factored(&p);
}

static void a_deeper_look_ahead_races_with_nothing(void **state)
{
    (void)state;
    for (int depth = 2; depth <= STEPS + 1; depth++) {
        begin_case("depth %d", depth);
        const problem p = make_problem(true);
        const lu_work lu = {p.a.given, p.pivots.given, p.zero_pivot.given, .pivoting = true,
                            .policy.depth = depth};

        lu_factor(begin_operations(), &lu, &rig.options);
        end_operations();
        expect_factored(&p);
    }
}

static int64_t first_row_of(const logged_operation *done, view a)
{
    return ((char *)done->accesses[0].region.data - (char *)a.data) / element_size(a) % N;
}

/* The operation of this name that changes the most of `a`, starting at the given row. */
static const logged_operation *largest_at_row(const char *name, view a, int64_t row)
{
    const logged_operation *largest = NULL;
    int64_t most = 0;

    for (int id = 0; id < QUEUE_COUNT; id++) {
        const operation_log *log = &rig.checker->order.logs[id];

        for (const logged_operation *done = log->operations;
             done && done < log->operations + log->count; done++) {
            const view result = done->accesses[0].region;

            if (strcmp(done->name, name) == 0 && first_row_of(done, a) == row &&
                result.rows * result.cols > most) {
                largest = done;
                most = result.rows * result.cols;
            }
        }
    }
    return largest;
}

static void the_next_panel_overlaps_the_bulk_of_the_update(void **state)
{
    (void)state;
    const problem p = make_problem(true);

    expect_status(factor(&p), STRIA_OK);
    for (int64_t row = WIDTH; row + 3 * (int64_t)WIDTH < N; row += WIDTH) {
        const logged_operation *bulk = largest_at_row("gemm", p.a.given, row);
        const logged_operation *panel = largest_at_row("getrf_panel", p.a.given, row);

        expect(bulk && panel && !precedes(bulk, panel) && !precedes(panel, bulk),
               "the panel at column %" PRId64 " is ordered with the update before it", row);
    }
}

static void calls_on_device_memory_never_block_the_host(void **state)
{
    (void)state;
    const array b = make_array("b", random_matrix(STRIA_DOUBLE, N, 2), device_layout(false));
    const problem p = make_problem(true);

    expect_status(factor(&p), STRIA_OK);
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, p.a.given, p.pivots.given.data, b.given),
                  STRIA_OK);
    assert_int_equal(rig.checker->counts.syncs, 0);
    assert_int_equal(rig.checker->counts.allocations, 0);
}

static void a_host_matrix_crosses_once_each_way(void **state)
{
    (void)state;
    const problem p = make_problem(false);

    expect_status(factor(&p), STRIA_OK);
    assert_int_equal(rig.checker->counts.uploaded_bytes, 8 * N * N);
    assert_int_equal(rig.checker->counts.downloaded_bytes, 8 * (N * N + N + 1));
}

static void a_repeated_call_allocates_nothing(void **state)
{
    (void)state;
    const view b = random_matrix(STRIA_DOUBLE, N, 3);
    const problem p = make_problem(false);

    for (int call = 0; call < 3; call++) {
        rig.checker->counts.allocations = 0;
        assign(p.a.host, p.values);
        expect_status(factor(&p), STRIA_OK);
        expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, p.a.given, p.pivots.given.data, b),
                      STRIA_OK);
        assert_int_equal(rig.checker->counts.allocations > 0, call == 0);
    }
    stria_trim(rig.context);
    assert_int_equal(rig.checker->live_bytes, 0);
}

static void each_failed_allocation_leaves_the_input_and_a_usable_context(void **state)
{
    int64_t k = 1;

    (void)state;
    for (;; k++) {
        begin_case("allocation %" PRId64 " fails", k);
        const problem p = make_problem(false);

        rig.checker->settings.failing_allocation = k;
        const stria_status status = factor(&p);
        if (rig.checker->counts.allocations < k)
            break;
        expect_status(status, STRIA_OUT_OF_MEMORY);
        expect_message("out of GPU memory");
        expect_holds(&p.a, p.values);
        expect_status(factor(&p), STRIA_OK);
        expect_factored(&p);
    }
    assert_true(k > 1);
}

/* The checker itself fails the case if a queue is left running. */
static void a_call_joins_its_queues_wherever_the_device_fails(void **state)
{
    int64_t k = 1;

    (void)state;
    for (;; k++) {
        begin_case("operation %" PRId64 " fails", k);
        const problem p = make_problem(k % 2);

        rig.checker->settings.failing_operation = k;
        const stria_status status = factor(&p);
        if (rig.checker->counts.operations < k)
            break;
        expect_status(status, STRIA_DEVICE_ERROR);
        expect_message("as the test asked");
        assert_int_equal(rig.checker->counts.operations, k);
    }
    assert_true(k > STEPS);
}

static void the_memory_budget_holds_and_a_refusal_names_the_least(void **state)
{
    int64_t needed = INT64_MAX;

    (void)state;
    for (int step = 0; step < 8; step++) {
        const int64_t budget = step == 0   ? 1
                               : step == 1 ? needed - 1
                                           : needed / 2 * step + needed % 2;
        begin_case("a budget of %" PRId64 " bytes", budget);
        const problem p = make_problem(false);
        stria_options options = rig.options;

        options.gpu_memory = budget;
        use_options(options);
        const stria_status status = factor(&p);
        assert_true(rig.checker->counts.peak_bytes <= budget);
        if (budget >= needed) {
            expect_status(status, STRIA_OK);
            expect_factored(&p);
        } else if (expect_status(status, STRIA_OUT_OF_MEMORY)) {
            needed = least_budget_named();
            expect_holds(&p.a, p.values);
        }
    }
}

static void auto_takes_the_gpu_only_where_it_pays_and_fits(void **state)
{
    static const struct {
        int64_t n, capacity;
        bool on_gpu;
    } cases[] = {{N, 0, false}, {1500, 1 << 20, false}, {1500, 0, true}};

    (void)state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin_case("n %" PRId64 " with a GPU of %" PRId64 " bytes", cases[i].n, cases[i].capacity);
        const view a = identity(STRIA_FLOAT, cases[i].n);

        use_options((stria_options){.size = sizeof(stria_options), .stripe_width = 256});
        stria_trim(rig.context);
        rig.checker->settings.capacity = cases[i].capacity;
        expect_status(stria_lu_factor(rig.context, a, zeros(STRIA_INT64, a.rows, 1).data, NULL),
                      STRIA_OK);
        assert_int_equal(rig.checker->counts.operations > 0, cases[i].on_gpu);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_dropped_wait_is_noticed),
        cmocka_unit_test(late_exchanges_race_with_nothing),
        cmocka_unit_test(a_deeper_look_ahead_races_with_nothing),
        cmocka_unit_test(the_next_panel_overlaps_the_bulk_of_the_update),
        cmocka_unit_test(calls_on_device_memory_never_block_the_host),
        cmocka_unit_test(a_host_matrix_crosses_once_each_way),
        cmocka_unit_test(a_repeated_call_allocates_nothing),
        cmocka_unit_test(each_failed_allocation_leaves_the_input_and_a_usable_context),
        cmocka_unit_test(a_call_joins_its_queues_wherever_the_device_fails),
        cmocka_unit_test(the_memory_budget_holds_and_a_refusal_names_the_least),
        cmocka_unit_test(auto_takes_the_gpu_only_where_it_pays_and_fits),
    };
    return run_checker_suite(argc, argv, tests, COUNT_OF(tests));
}
