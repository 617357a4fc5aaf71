/* One call from the device's memory to the disk: its answers, its report, its plan. */
#include "base/cgroup.h"
#include "base/file.h"
#include "out_of_core/jobs.h"

#include <stdio.h>
#include <sys/resource.h>

static const shares least_budgets = {0, 0};

/* A GPU takes a millisecond to allocate, and every case starts with no memory. */
static int trials(int count)
{
    return rig.real_gpu || rig.small || rig.sanitized ? count / 3 : count;
}

static double random_share(void)
{
    return random_below(4) ? pow(fabs(random_real()), 1.5) : 0;
}

static stria_type random_type(void)
{
    const stria_type type = (stria_type)(FIRST_TYPE + random_below(4));

    describe(", type %d", type);
    return type;
}

/* Float cannot be promised a correct digit for every random matrix of this size. */
static view solvable_matrix(stria_type type, int64_t n)
{
    const view a = random_matrix(type, n, n);

    describe(", n %" PRId64, n);
    for (int64_t j = 0; j < n; j++)
        put(a, (j + n / 2) % n, j, 2 * sqrt((double)n));
    return a;
}

/* The most memory that the job is seen to hold. */
static int watch_memory(void *data, const char *stage, double fraction)
{
    int64_t *peaks = data;

    (void)stage, (void)fraction;
    peaks[0] = greatest(peaks[0], rig.context->cpu->allocated);
    peaks[1] = greatest(peaks[1], rig.engine == rig.context->cpu ? 0 : rig.engine->allocated);
    return 0;
}

static void every_tier_source_type_and_operation_solves_within_its_plan(void **state)
{
    int seen[3][2] = {{0}};

    (void)state;
    for (int trial = 0; trial < trials(144); trial++) {
        begin_case("trial %d", trial);
        const view a = solvable_matrix(random_type(), 1 + random_below(trial % 5 ? 260 : 20));
        const stria_operation operation = (stria_operation)random_below(3);
        const view b =
            right_sides_for(operated(a, operation), 1 + random_below(trial % 4 ? 3 : 40));
        const source_kind kind = (source_kind)(trial % SOURCE_KINDS);
        const stria_source source = make_source(kind, a);
        stria_options options =
            streaming_options(random_below(3) ? 5 + random_below(20) : 0, 1 + (int)random_below(3));
        int64_t peaks[2] = {0, 0};

        options.direct_io = random_below(4) == 0;
        options.progress = watch_memory;
        options.progress_data = peaks;
        const stria_plan plan =
            use_budgets(&options, &source, b.cols, NULL, (shares){random_share(), random_share()});
        const outcome got = solve_source(&source, operation, b);

        if (expect_outcome(&got, STRIA_OK))
            expect_bounded(operated(a, operation), b, &got);
        expect(got.report.tier == plan.tier, "the tier is %d", got.report.tier);
        expect(peaks[0] <= plan.memory && plan.memory <= options.memory, "too much host memory");
        expect(peaks[1] <= plan.gpu_memory && plan.gpu_memory <= options.gpu_memory,
               "too much GPU memory");
        if (kind != FROM_DEVICE)
            expect_source_intact(&source, a);
        expect_nothing_left();
        seen[plan.tier][plan.matrix_streamed]++;
    }
    assert_true(seen[STRIA_TIER_IN_CORE][0] && seen[STRIA_TIER_DISK][1]);
    assert_true(seen[STRIA_TIER_IN_CORE][1] || trials(3) < 3);
    assert_true(seen[STRIA_TIER_HOST_MEMORY][1] || rig.engine == rig.context->cpu);
}

typedef struct silence {
    stria_source source;
    int64_t blocks, longest; /* filled since the last progress, and the most of that */
} silence;

static stria_status fill_unheard(void *data, int64_t row, int64_t col, stria_matrix part)
{
    silence *quiet = data;

    quiet->longest = greatest(quiet->longest, ++quiet->blocks);
    return quiet->source.fill(quiet->source.fill_data, row, col, part);
}

static int break_silence(void *data, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    ((silence *)data)->blocks = 0;
    return 0;
}

static void progress_is_heard_throughout_refinement_and_the_estimates(void **state)
{
    const view a = solvable_matrix(STRIA_DOUBLE, 560);
    silence quiet = {.source = make_source(FROM_CALLBACK, a)};
    stria_source source = quiet.source;
    stria_options options = streaming_options(8, 1);

    (void)state;
    source.fill = fill_unheard;
    source.fill_data = options.progress_data = &quiet;
    options.progress = break_silence;
    const stria_plan plan = use_budgets(&options, &source, 1, NULL, least_budgets);
    const outcome got = solve_source(&source, STRIA_PLAIN, right_sides_for(a, 1));

    expect_outcome(&got, STRIA_OK);
    assert_true(plan.matrix_streamed && 4 * plan.slab_width < a.cols);
    assert_in_range(quiet.longest, 1, plan.slab_width / plan.panel_width + 1);
}

static void expect_same_figures(const stria_report *got, const stria_report *wanted,
                                stria_type type)
{
    const double limit = 1e5 * roundoff(type);

    expect(got->equilibrated == wanted->equilibrated, "only one of the two is equilibrated");
    expect_ratio("rcond", got->rcond, wanted->rcond, 3);
    expect_determinant(got, scalar_of(wanted->det_sign[0], wanted->det_sign[1]),
                       wanted->log_abs_det,
                       limit + 16 * roundoff(type) * fabs(wanted->log_abs_det));
    if (strstr(got->method, "of the transpose")) /* which has other pivots and other scales */
        return;
    expect_ratio("the scaled rcond", got->rcond_equilibrated, wanted->rcond_equilibrated, 1.01);
    expect_ratio("the pivot growth", got->pivot_growth, wanted->pivot_growth, 1 + limit);
}

static void the_report_is_the_in_core_one_however_the_matrix_is_scaled(void **state)
{
    (void)state;
    for (int trial = 0; trial < 3 * SOURCE_KINDS; trial++) {
        begin_case("trial %d", trial);
        const view a = solvable_matrix(trial % 4 ? STRIA_DOUBLE : STRIA_COMPLEX_DOUBLE, 259);
        const stria_operation operation = (stria_operation)random_below(3);

        scale_rows(a, trial / SOURCE_KINDS == 1 ? 14 : 0);
        scale_rows(transposed(a), trial / SOURCE_KINDS > 0 ? 4 : 0);
        scale_by(a, trial / SOURCE_KINDS == 2 ? 0x1p-900 : 1);
        const view b = right_sides_for(operated(a, operation), 2);
        const stria_source source = make_source((source_kind)(trial % SOURCE_KINDS), a);
        const outcome in_core = solve_source(&source, operation, b);
        stria_options options = streaming_options(16, 1);

        use_budgets(&options, &source, b.cols, NULL, least_budgets);
        const outcome got = solve_source(&source, operation, b);
        if (expect_outcome(&in_core, STRIA_OK) && expect_outcome(&got, STRIA_OK)) {
            expect_bounded(operated(a, operation), b, &got);
            expect_same_figures(&got.report, &in_core.report, a.type);
        }
        assert_int_equal(in_core.report.tier, STRIA_TIER_IN_CORE);
        assert_int_equal(got.report.tier, STRIA_TIER_DISK);
    }
}

static outcome solve_on_disk(source_kind kind, view a, stria_pivoting pivoting, view b)
{
    const stria_source source = make_source(kind, a);
    stria_options options = streaming_options(16, 2);

    options.pivoting = pivoting;
    assert_int_equal(use_budgets(&options, &source, b.cols, NULL, least_budgets).tier,
                     STRIA_TIER_DISK);
    const outcome got = solve_source(&source, STRIA_PLAIN, b);
    expect_nothing_left();
    return got;
}

static void pivots_come_from_the_whole_column(void **state)
{
    const span half = between(0, 100);
    const view a = solvable_matrix(STRIA_DOUBLE, 200);

    (void)state;
    scale_by(block(a, half, half), 0);
    const view b = right_sides_for(a, 1);
    outcome got = solve_on_disk(FROM_FILE, a, STRIA_PIVOT_PARTIAL, b);
    if (expect_outcome(&got, STRIA_OK))
        expect_bounded(a, b, &got);

    got = solve_on_disk(FROM_FILE, a, STRIA_PIVOT_NONE, b);
    expect_outcome(&got, STRIA_SINGULAR);
    expect_outcome_message(&got, "column 1 of columns.bin is zero, and pivoting is off");

    const view dominant = dominant_matrix(STRIA_DOUBLE, 200, 200);
    got = solve_on_disk(FROM_FILE, dominant, STRIA_PIVOT_NONE, b);
    if (expect_outcome(&got, STRIA_OK))
        expect_bounded(dominant, b, &got);
}

static void a_zero_line_or_a_nan_is_named_by_its_place(void **state)
{
    (void)state;
    for (source_kind kind = FROM_HOST; kind < SOURCE_KINDS; kind++) {
        begin_case("bad entries");
        const view a = solvable_matrix(STRIA_DOUBLE, 180);
        const view b = right_sides_for(a, 1);
        const bool by_rows = kind == FROM_FILE_BY_ROWS;

        scale_by(column(by_rows ? transposed(a) : a, 140), 0);
        outcome got = solve_on_disk(kind, a, STRIA_PIVOT_PARTIAL, b);
        expect_outcome(&got, STRIA_SINGULAR);
        expect_outcome_message(&got, by_rows ? "row 141 is zero" : "column 141 is zero");
        assert_int_equal(got.report.zero_pivot, 141);

        put(a, 33, 170, NAN);
        got = solve_on_disk(kind, a, STRIA_PIVOT_PARTIAL, b);
        expect_outcome(&got, STRIA_NON_FINITE);
        expect_outcome_message(&got, "NaN at row 34, column 171");
    }
}

static stria_status count_calls(void *calls, int64_t row, int64_t col, stria_matrix wanted)
{
    (void)row, (void)col, (void)wanted;
    ++*(int *)calls;
    return stria_fail(rig.context, STRIA_IO_ERROR, "the mesh is lost");
}

static void a_byte_less_than_the_least_budget_is_refused_before_any_work(void **state)
{
    const bool on_gpu = rig.engine != rig.context->cpu;

    (void)state;
    for (int trial = 0; trial < 24; trial++) {
        begin_case("trial %d", trial);
        int calls = 0;
        char words[64];
        const view b = zeros(random_type(), 1 + random_below(400), 1 + random_below(9));
        const char *path = trial % 4 < 2 ? FACTORS : NULL;
        const stria_source source = {sizeof source, b.type, b.rows, .fill = count_calls,
                                     .fill_data = &calls};
        stria_options options = streaming_options(0, 1 + trial % 3);
        int64_t *budget = on_gpu && trial % 2 ? &options.gpu_memory : &options.memory;

        use_budgets(&options, &source, path ? 0 : b.cols, path, least_budgets);
        (void)snprintf(words, sizeof words, "at least %" PRId64 " bytes", (*budget)--);
        use_options(options);
        expect_status(path ? save_factors(&source, 0, NULL)
                           : stria_solve_source(rig.context, STRIA_PLAIN, &source, b, b, NULL),
                      STRIA_OUT_OF_MEMORY);
        expect_message(words);
        expect(calls == 0 && !exists(PARTIAL), "the job had started");
    }
}

static void expect_traffic(const char *what, int64_t got, int64_t wanted)
{
    expect(got == wanted, "%" PRId64 " bytes were %s, not %" PRId64, got, what, wanted);
}

static void the_bytes_moved_are_those_of_the_plan(void **state)
{
    (void)state;
    for (int trial = 0; trial < trials(72); trial++) {
        begin_case("trial %d", trial);
        const view a = dominant_matrix(random_type(), 150 + trial, 150 + trial);
        const stria_source source = make_source((source_kind)(trial % SOURCE_KINDS), a);
        const char *path = random_below(4) ? NULL : FACTORS;
        stria_options options = streaming_options(8 + random_below(20), 1 + (int)random_below(3));
        stria_report report = {.size = sizeof report};

        options.skip_condition = 1;
        const stria_plan plan =
            use_budgets(&options, &source, 0, path, (shares){random_share(), random_share()});
        expect_status(stria_factorize_source(rig.context, &source, path, 0, NULL, &report),
                      STRIA_OK);
        expect_traffic("read", report.traffic.read, plan.traffic.read);
        expect_traffic("written", report.traffic.written, plan.traffic.written);
        expect_traffic("sent to the GPU", report.traffic.to_gpu, plan.traffic.to_gpu);
        expect_traffic("fetched from it", report.traffic.from_gpu, plan.traffic.from_gpu);
        if (path)
            expect_traffic("saved", read_file(path).count, plan.disk);
        remove_factors();
    }
}

/* With M words of memory, left-looking LU moves n^4 / (3 M) + 2 n^2; measuring A adds n^2. */
static void a_large_plan_is_near_the_textbook_model(void **state)
{
    const double n = 20000;
    const stria_source source = {sizeof source, STRIA_DOUBLE, .n = (int64_t)n};
    stria_options options = streaming_options(0, 1);
    stria_plan plan = {.size = sizeof plan};

    (void)state;
    options.device = STRIA_DEVICE_CPU;
    for (options.memory = 100 << 20; options.memory < 900 << 20; options.memory *= 2) {
        use_options(options);
        const stria_status status = stria_plan_job(rig.context, &source, 1, NULL, &plan);
        assert_true(status == STRIA_OK || status == STRIA_IO_ERROR); /* the disk may be small */
        expect_ratio("the traffic", (double)(plan.traffic.read + plan.traffic.written),
                     8 * (pow(n, 4) / (3 * (double)options.memory / 8) + 3 * n * n), 1.5);
    }
}

static void the_largest_size_is_refused_with_figures_that_do_not_wrap(void **state)
{
    const stria_source source = {sizeof source, STRIA_COMPLEX_DOUBLE, .n = 1 << 28};
    stria_options options = streaming_options(1024, 1);
    stria_plan plan = {.size = sizeof plan};

    (void)state;
    options.memory = 1 << 30;
    use_options(options);
    expect_status(stria_plan_job(rig.context, &source, 1, NULL, &plan), STRIA_OUT_OF_MEMORY);
    assert_true(plan.least_memory > options.memory && plan.disk >= INT64_C(1) << 60);
    assert_int_equal(plan.traffic.read, INT64_MAX);
}

static void a_handle_on_disk_solves_again_and_inverts(void **state)
{
    const view a = solvable_matrix(STRIA_COMPLEX_DOUBLE, 190);
    const view inverse = zeros(a.type, a.rows, a.cols);
    const stria_source source = make_source(FROM_FILE_BY_ROWS, a);
    stria_options options = streaming_options(24, 3);
    stria_factors *factors = NULL;
    stria_report report = {.size = sizeof report};

    (void)state;
    use_budgets(&options, &source, 3, NULL, least_budgets);
    expect_status(stria_factorize_source(rig.context, &source, NULL, 0, &factors, &report),
                  STRIA_OK);
    assert_int_equal(report.tier, STRIA_TIER_DISK);
    for (stria_operation operation = 0; operation <= STRIA_CONJUGATE_TRANSPOSE; operation++) {
        const view b = right_sides_for(operated(a, operation), 3 - operation);
        const outcome got = solve_with(factors, operation, b);

        if (expect_outcome(&got, STRIA_OK))
            expect_bounded(operated(a, operation), b, &got);
    }
    expect_status(stria_factors_inverse(factors, inverse, NULL), STRIA_OUT_OF_MEMORY);
    use_options(rig.options);
    if (expect_status(stria_factors_inverse(factors, inverse, NULL), STRIA_OK))
        expect_solution_of(a, inverse, identity(a.type, a.rows));
    stria_factors_destroy(factors);
    expect_nothing_left();
}

static void expect_refused(const stria_source *source, stria_status status, const char *words)
{
    const outcome got = solve_source(source, STRIA_PLAIN, zeros(source->type, 200, 1));

    expect_outcome(&got, status);
    expect_outcome_message(&got, words);
    expect_nothing_left();
}

static void a_bad_source_or_folder_is_named(void **state)
{
    const stria_source good = make_source(FROM_FILE, identity(STRIA_FLOAT, 200));
    stria_source bad = good;
    stria_options options = streaming_options(0, 1);
    int calls = 0;

    (void)state;
    use_budgets(&options, &good, 1, NULL, least_budgets);
    bad.offset += 4;
    expect_refused(&bad, STRIA_BAD_FILE, "columns.bin is too short");
    bad.offset = INT64_MAX - 3;
    expect_refused(&bad, STRIA_BAD_FILE, "columns.bin is too short");
    bad.path = "absent";
    expect_refused(&bad, STRIA_BAD_FILE, "cannot open absent");
    bad.path = "one";
    expect_refused(&bad, STRIA_BAD_FILE, "not a regular file");
    bad.fill = count_calls;
    bad.fill_data = &calls;
    expect_refused(&bad, STRIA_BAD_ARGUMENT, "exactly one of");
    struct {
        stria_source known;
        int64_t later;
    } newer = {good, 1};
    newer.known.size = sizeof newer;
    expect_refused(&newer.known, STRIA_BAD_ARGUMENT, "a sets a field that Stria");
    bad.path = NULL;
    expect_refused(&bad, STRIA_IO_ERROR, "at column 1: the mesh is lost");
    assert_int_equal(calls, 1);

    options.scratch = (const char *const[]){"absent", NULL};
    use_options(options);
    expect_refused(&good, STRIA_IO_ERROR, "the folder absent");
}

static void folders_on_one_disk_share_its_room(void **state)
{
    stria_options options = streaming_options(0, 3);
    stria_plan plan = {.size = sizeof plan};

    (void)state;
    const double twice_the_room = 2 * (double)free_space(".");
    const stria_source a = {
        .size = sizeof a, .type = STRIA_DOUBLE, .n = (int64_t)sqrt(twice_the_room / 8)};
    options.device = STRIA_DEVICE_CPU;
    options.memory = 2048 * a.n;
    use_options(options);
    expect_status(stria_plan_job(rig.context, &a, 1, NULL, &plan), STRIA_IO_ERROR);
    expect_message("out of disk space");
}

/* The folder has room for the factors, but the process has not. */
static void scratch_files_in_memory_count_against_it(void **state)
{
    const stria_source a = {.size = sizeof a, .type = STRIA_DOUBLE, .n = 2048};
    stria_options options = streaming_options(0, 1);
    stria_plan plan = {.size = sizeof plan};
    struct rlimit before;

    (void)state;
    if (rig.sanitized || !is_in_memory("/dev/shm") || free_space("/dev/shm") < 48 << 20)
        skip();
    options.device = STRIA_DEVICE_CPU;
    options.memory = 8 << 20;
    options.scratch = (const char *const[]){"/dev/shm", NULL};
    use_options(options);
    expect_status(stria_plan_job(rig.context, &a, 1, NULL, &plan), STRIA_OK);

    const rlim_t used = (rlim_t)read_kernel_number("/proc/self", "status", "VmData:") << 10;
    assert_int_equal(getrlimit(RLIMIT_DATA, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_DATA, &(struct rlimit){used + (24 << 20), before.rlim_max}),
                     0);
    const stria_status status = stria_plan_job(rig.context, &a, 1, NULL, &plan);
    assert_int_equal(setrlimit(RLIMIT_DATA, &before), 0);
    expect_status(status, STRIA_IO_ERROR);
    expect_message("its files take main memory");
}

static void float_factors_that_fail_give_way_to_full_ones_out_of_core(void **state)
{
    const view a = conditioned_matrix(STRIA_DOUBLE, 700, 700, 1e11);
    const view b = right_sides_for(a, 1);
    const stria_source source = make_source(FROM_FILE, a);
    stria_options options = streaming_options(8, 1);

    (void)state;
    options.device = STRIA_DEVICE_CPU;
    options.precision = STRIA_PRECISION_MIXED;
    options.memory = bytes_in(a) - 1;
    use_options(options);

    const view x = duplicate(b);
    stria_report report = {.size = sizeof report};
    if (expect_status(stria_solve_source(rig.context, STRIA_PLAIN, &source, x, x, &report),
                      STRIA_OK))
        expect_solution_of(a, x, b);
    assert_int_equal(report.tier, STRIA_TIER_DISK);
    assert_non_null(strstr(report.fallback, "mixed precision given up"));
    expect_nothing_left();
}

static void a_cancel_in_any_pass_spares_x_the_disk_and_the_handle(void **state)
{
    const view a = solvable_matrix(STRIA_COMPLEX_DOUBLE, 150);
    const view b = right_sides_for(a, 2);
    const stria_source source = make_source(FROM_FILE_BY_ROWS, a);
    stria_options options = streaming_options(19, 2);
    stria_factors *factors = NULL;
    int64_t left = 0;

    (void)state;
    options.progress = cancel_at_zero;
    options.progress_data = &left;
    assert_int_equal(use_budgets(&options, &source, 2, NULL, least_budgets).tier, STRIA_TIER_DISK);
    for (int64_t k = 1; left <= 0; k += rig.real_gpu ? 61 : 13) {
        left = k;
        const outcome got = solve_source(&source, STRIA_PLAIN, b);
        expect_outcome(&got, left > 0 ? STRIA_OK : STRIA_CANCELLED);
        expect_nothing_left();
    }

    left = 0;
    stria_trim(rig.context);
    expect_status(stria_factorize_source(rig.context, &source, NULL, 0, &factors, NULL), STRIA_OK);
    for (int64_t k = 1; left <= 0; k += 13) {
        left = k;
        const outcome got = solve_with(factors, STRIA_PLAIN, b);
        if (expect_outcome(&got, left > 0 ? STRIA_OK : STRIA_CANCELLED) && left > 0)
            expect_bounded(a, b, &got);
    }
    stria_factors_destroy(factors);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tier_source_type_and_operation_solves_within_its_plan),
        cmocka_unit_test(progress_is_heard_throughout_refinement_and_the_estimates),
        cmocka_unit_test(the_report_is_the_in_core_one_however_the_matrix_is_scaled),
        cmocka_unit_test(pivots_come_from_the_whole_column),
        cmocka_unit_test(a_zero_line_or_a_nan_is_named_by_its_place),
        cmocka_unit_test(a_byte_less_than_the_least_budget_is_refused_before_any_work),
        cmocka_unit_test(the_bytes_moved_are_those_of_the_plan),
        cmocka_unit_test(a_large_plan_is_near_the_textbook_model),
        cmocka_unit_test(the_largest_size_is_refused_with_figures_that_do_not_wrap),
        cmocka_unit_test(a_handle_on_disk_solves_again_and_inverts),
        cmocka_unit_test(a_bad_source_or_folder_is_named),
        cmocka_unit_test(folders_on_one_disk_share_its_room),
        cmocka_unit_test(scratch_files_in_memory_count_against_it),
        cmocka_unit_test(float_factors_that_fail_give_way_to_full_ones_out_of_core),
        cmocka_unit_test(a_cancel_in_any_pass_spares_x_the_disk_and_the_handle),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
