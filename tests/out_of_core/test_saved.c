/* Factors in a file of their own: using them elsewhere, and resuming the run that makes them. */
#include "out_of_core/jobs.h"

#include <fcntl.h>
#include <lapacke.h>
#include <sys/stat.h>
#include <unistd.h>

enum { N = 61, WIDTH = 5 };

static const shares least_budgets = {0, 0};

static view scaled_matrix(stria_type type, int64_t n, int spread)
{
    const view a = conditioned_matrix(type, n, n, 10);

    describe(", type %d, n %" PRId64, type, n);
    scale_rows(a, spread);
    scale_rows(transposed(a), spread / 2);
    return a;
}

static void expect_saved_figures(const stria_report *got, const stria_report *made)
{
    expect(got->rcond == made->rcond && got->rcond_equilibrated == made->rcond_equilibrated &&
               got->pivot_growth == made->pivot_growth && got->log_abs_det == made->log_abs_det &&
               got->det_sign[0] == made->det_sign[0] && got->det_sign[1] == made->det_sign[1] &&
               got->equilibrated == made->equilibrated,
           "the figures are not those of the run that made the factors");
}

/* The least budget for solving, which its refusal names, has no room for a stored panel. */
static void use_least_solving_budget(stria_options options, const stria_source *a, int64_t extra)
{
    stria_factors *factors = NULL;

    options.memory = 1;
    use_options(options);
    stria_trim(rig.context);
    expect_status(stria_factors_open(rig.context, FACTORS, a, &factors, NULL), STRIA_OUT_OF_MEMORY);
    options.memory = extra + least_budget_named();
    use_options(options);
}

static void saved_factors_solve_on_either_back_end_with_or_without_the_matrix(void **state)
{
    (void)state;
    for (int trial = 0; trial < (rig.real_gpu ? 12 : 36); trial++) {
        begin_case("trial %d", trial);
        const view a = scaled_matrix((stria_type)(FIRST_TYPE + trial % 4), 1 + random_below(130),
                                     (int)random_below(2) * 3);
        const stria_operation operation = (stria_operation)random_below(3);
        const view b = right_sides_for(operated(a, operation), 1 + random_below(4));
        const bool made_on_cpu = random_below(2) && trial % SOURCE_KINDS != FROM_DEVICE;
        const stria_source source = make_source((source_kind)(trial % SOURCE_KINDS), a);
        stria_options options = streaming_options(9 + random_below(30), 1);
        stria_report made = {.size = sizeof made};

        options.device = made_on_cpu ? STRIA_DEVICE_CPU : rig.options.device;
        options.direct_io = trial % 5 == 0;
        use_options(options);
        expect_status(save_factors(&source, 0, &made), STRIA_OK);
        assert_false(exists(PARTIAL));

        options.device = rig.options.device;
        const stria_source again = make_source((source_kind)random_below(SOURCE_KINDS), a);
        use_least_solving_budget(options, &again, 2 * bytes_in(b));
        outcome got = solve_saved(&again, operation, b);
        if (expect_outcome(&got, STRIA_OK))
            expect_bounded(operated(a, operation), b, &got);
        assert_true(got.report.residual_checked);

        options.device =
            made_on_cpu || rig.engine == rig.context->cpu ? rig.options.device : STRIA_DEVICE_CPU;
        use_options(options);
        const view x = duplicate(b);
        stria_factors *factors = NULL;
        expect_status(stria_factors_open(rig.context, FACTORS, NULL, &factors, NULL), STRIA_OK);
        if (expect_status(stria_factors_solve(factors, operation, x, x, &got.report), STRIA_OK))
            expect_solution_of(operated(a, operation), x, b);
        assert_true(!got.report.residual_checked && isnan(got.report.backward_error));
        expect_saved_figures(&got.report, &made);
        stria_factors_destroy(factors);
        expect_nothing_left();
        remove_factors();
    }
}

static void the_handle_of_the_saving_run_solves_too(void **state)
{
    (void)state;
    for (int64_t n = 0; n <= N; n += N) {
        const view a = dominant_matrix(STRIA_DOUBLE, n, n);
        const view b = random_matrix(a.type, n, 2);
        const stria_source source = make_source(FROM_FILE, a);
        stria_factors *factors = NULL;

        expect_status(stria_factorize_source(rig.context, &source, FACTORS, 0, &factors, NULL),
                      STRIA_OK);
        const outcome got = solve_with(factors, STRIA_PLAIN, b);
        const outcome reopened = solve_saved(&source, STRIA_PLAIN, b);
        if (expect_outcome(&got, STRIA_OK) && expect_outcome(&reopened, STRIA_OK) && n > 0) {
            expect_bounded(a, b, &got);
            expect_bounded(a, b, &reopened);
        }
        stria_factors_destroy(factors);
        remove_factors();
    }
}

/* Cancels at that progress call; 0 is never. */
static stria_status save_until(const stria_source *source, stria_options options, int64_t call)
{
    options.progress = cancel_at_zero;
    options.progress_data = &call;
    use_options(options);

    const stria_status status = save_factors(source, 0, NULL);
    options.progress = NULL;
    use_options(options);
    return status;
}

static void a_run_cancelled_anywhere_resumes_to_the_same_bytes(void **state)
{
    (void)state;
    for (int variant = 0; variant < 2; variant++) {
        begin_case("variant %d", variant);
        const view a = scaled_matrix(variant ? STRIA_COMPLEX_FLOAT : STRIA_DOUBLE, N, 4 * variant);
        const stria_source source = make_source(variant ? FROM_FILE_BY_ROWS : FROM_CALLBACK, a);
        const stria_options options = streaming_options(WIDTH, 1);
        stria_report report = {.size = sizeof report};
        int64_t resumed = 0;

        expect_status(save_until(&source, options, 0), STRIA_OK);
        const bytes unbroken = read_file(FACTORS);
        for (int64_t k = 1;; k += rig.real_gpu ? 5 : 1) {
            remove_factors();
            const stria_status status = save_until(&source, options, k);
            if (status == STRIA_OK)
                break;
            expect_status(status, STRIA_CANCELLED);
            assert_false(exists(FACTORS));
            expect_status(save_factors(&source, k % 3 ? STRIA_RESUME : 0, &report), STRIA_OK);
            expect_file_holds(FACTORS, unbroken);
            expect(report.resumed_columns >= resumed, "finished columns were lost at %" PRId64, k);
            resumed = report.resumed_columns;
        }
        assert_true(resumed >= 3 * N / 4);
        remove_factors();
    }
}

/* Leaves a file that has some slabs, and returns it. */
static bytes start_saving(const stria_source *source, stria_options options)
{
    for (int64_t call = 1;; call++) {
        remove_factors();
        assert_int_equal(save_until(source, options, call), STRIA_CANCELLED);
        if (exists(PARTIAL))
            return read_file(PARTIAL);
    }
}

static void resuming_keeps_the_widths_under_other_budgets(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, 150, 0));
    stria_options options = streaming_options(0, 1);
    stria_report report = {.size = sizeof report};

    (void)state;
    const stria_plan plan = use_budgets(&options, &source, 0, FACTORS, least_budgets);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    const bytes unbroken = read_file(FACTORS);

    start_saving(&source, options);
    use_options(streaming_options(20, 1));
    expect_status(save_factors(&source, STRIA_RESUME, &report), STRIA_OK);
    assert_int_equal(report.resumed_columns, plan.slab_width);
    expect_file_holds(FACTORS, unbroken);
    remove_factors();
}

/* The GPU's kernels keep scratch memory, which the checking back end has to pretend. */
static void the_least_budgets_do_for_a_second_job(void **state)
{
    const int64_t pretended = rig.checker ? 128 << 10 : 0;
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, 150, 0));
    stria_options options = streaming_options(0, 1);

    (void)state;
    use_budgets(&options, &source, 0, FACTORS, least_budgets);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    rig.engine->allocated += pretended;
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    rig.engine->allocated -= pretended;
    remove_factors();
}

static void expect_not_resumed(source_kind kind, view a, const char *why)
{
    const bytes before = read_file(PARTIAL);
    const stria_source source = make_source(kind, a);

    expect_status(save_factors(&source, STRIA_RESUME, NULL), STRIA_BAD_FILE);
    expect_message(why);
    expect_file_holds(PARTIAL, before);
}

static void another_matrix_is_neither_resumed_nor_paired_with_the_factors(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, N, 0);
    const view nudged = duplicate(a);
    const view exchanged = duplicate(a);
    const view others[] = {nudged, exchanged, duplicate(transposed(a)), converted(a, STRIA_FLOAT),
                           block(a, between(1, N), between(1, N))};
    const stria_source source = make_source(FROM_HOST, a);
    stria_options options = streaming_options(WIDTH, 1);
    stria_report report = {.size = sizeof report};

    (void)state;
    put(nudged, N - 1, N - 1, nextafter(creal(get(a, N - 1, N - 1)), 9));
    exchange_rows(exchanged, 3, 40);
    start_saving(&source, options);
    for (int i = 0; i < COUNT_OF(others); i++)
        expect_not_resumed(FROM_FILE, others[i], "the matrix has changed");
    expect_not_resumed(FROM_FILE_BY_ROWS, a, "the order");
    options.pivoting = STRIA_PIVOT_NONE;
    use_options(options);
    expect_not_resumed(FROM_FILE, a, "the pivoting");

    use_options(rig.options);
    const stria_source changed = make_source(FROM_FILE, nudged);
    expect_status(save_factors(&changed, 0, &report), STRIA_OK);
    assert_int_equal(report.resumed_columns, 0);
    const outcome got = solve_saved(&source, STRIA_PLAIN, zeros(a.type, N, 1));
    expect_outcome(&got, STRIA_BAD_ARGUMENT);
    expect_outcome_message(&got, "a is not the matrix that f.lu was made from");
    remove_factors();
}

static int touch_source(void *path, const char *stage, double fraction)
{
    if (strcmp(stage, "factor") == 0 && fraction > 0.5)
        assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    return 0;
}

static void a_file_that_is_rewritten_during_the_run_stops_it(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    stria_options options = streaming_options(WIDTH, 1);
    char path[] = "columns.bin";

    (void)state;
    options.progress = touch_source;
    options.progress_data = path;
    use_options(options);
    expect_status(save_factors(&source, 0, NULL), STRIA_BAD_FILE);
    expect_message("columns.bin changed while it was being factored");
    assert_true(exists(PARTIAL) && !exists(FACTORS));
    remove_factors();
}

static int run_rival(void *source, const char *stage, double fraction)
{
    stria_context *context = stria_create();

    (void)stage;
    const stria_status status =
        stria_factorize_source(context, source, FACTORS, fraction > 0.5, NULL, NULL);
    expect(status == STRIA_IO_ERROR &&
               strstr(stria_message(context), "another run is writing f.lu"),
           "the second run says \"%s\"", stria_message(context));
    stria_destroy(context);
    return 0;
}

static void a_second_run_on_one_output_is_refused_and_does_no_harm(void **state)
{
    stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    stria_options options = streaming_options(WIDTH, 1);

    (void)state;
    use_options(options);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    const bytes alone = read_file(FACTORS);

    remove_factors();
    options.progress = run_rival;
    options.progress_data = &source;
    use_options(options);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    expect_file_holds(FACTORS, alone);
    remove_factors();
}

static void a_failed_run_spares_the_files_that_were_there(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, N, 0);
    const bytes precious = {(unsigned char[]){"not ours to replace"}, 19};

    (void)state;
    scale_by(column(a, N - 3), 0);
    const stria_source source = make_source(FROM_FILE, a);
    write_file(FACTORS, precious);
    expect_status(save_factors(&source, 0, NULL), STRIA_SINGULAR);
    expect_file_holds(FACTORS, precious);
    assert_false(exists(PARTIAL));

    write_file(PARTIAL, precious);
    expect_status(save_factors(&source, 0, NULL), STRIA_BAD_FILE);
    expect_file_holds(PARTIAL, precious);

    expect_status(stria_factorize_source(rig.context, &source, source.path, 0, NULL, NULL),
                  STRIA_BAD_ARGUMENT);
    expect_status(stria_factorize_source(rig.context, &source, "one", 0, NULL, NULL),
                  STRIA_BAD_ARGUMENT);
    expect_status(stria_factorize_source(rig.context, &source, "absent/f.lu", 0, NULL, NULL),
                  STRIA_IO_ERROR);
    expect_source_intact(&source, a);
    expect_nothing_left();
    remove_factors();
}

static void factors_alone_do_not_call_an_undetermined_answer_good(void **state)
{
    (void)state;
    for (int trial = 0; trial < 4; trial++) {
        begin_case("trial %d", trial);
        const stria_operation operation = trial % 2 ? STRIA_TRANSPOSE : STRIA_PLAIN;
        const view a = conditioned_matrix(STRIA_DOUBLE, N, N, 10);
        const view determined = random_matrix(a.type, N, 2);

        scale_by(column(trial % 2 ? transposed(a) : a, 7), 0x1p-70);
        const stria_source source = make_source(trial / 2 ? FROM_FILE_BY_ROWS : FROM_FILE, a);
        expect_status(save_factors(&source, 0, NULL), STRIA_OK);

        outcome got = solve_saved(NULL, operation, determined);
        expect_outcome(&got, STRIA_OK);
        got = solve_saved(NULL, operation, right_sides_for(operated(a, operation), 2));
        expect_outcome(&got, STRIA_ILL_CONDITIONED);
        expect_outcome_message(&got, "not determined");
        remove_factors();
    }
}

/* The orthogonal Q of M = U Q, where M has 1 on its diagonal and -1 below it, transposed. It is
 * M^-1 U: U is as small as M, and the entries of L = M^-1 reach 2^(n - 2). */
static view matrix_of_huge_multipliers(int n)
{
    const view q = zeros(STRIA_DOUBLE, n, n);
    double *entries = q.data;
    double *reflectors = zeros(STRIA_DOUBLE, n, 1).data;
    const int step = (int)q.col_stride;

    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++)
            put(q, i, j, i == j ? 1 : -1);
    assert_int_equal(LAPACKE_dgerqf(LAPACK_COL_MAJOR, n, n, entries, step, reflectors), 0);
    assert_int_equal(LAPACKE_dorgrq(LAPACK_COL_MAJOR, n, n, n, entries, step, reflectors), 0);
    return duplicate(transposed(q));
}

static void unpivoted_factors_alone_are_good_only_if_they_were_stable(void **state)
{
    const view matrices[] = {dominant_matrix(STRIA_DOUBLE, N, N), matrix_of_huge_multipliers(45)};
    stria_options options = streaming_options(WIDTH, 1);

    (void)state;
    options.pivoting = STRIA_PIVOT_NONE;
    use_options(options);
    for (int i = 0; i < COUNT_OF(matrices); i++) {
        const stria_source source = make_source(FROM_FILE, matrices[i]);

        expect_status(save_factors(&source, 0, NULL), STRIA_OK);
        const outcome got = solve_saved(NULL, STRIA_PLAIN, right_sides_for(matrices[i], 1));
        expect_outcome(&got, i ? STRIA_INACCURATE : STRIA_OK);
        assert_true(got.report.pivot_growth < N);
        remove_factors();
    }
}

static void a_smaller_budget_resumes_with_narrower_slabs_and_says_so(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, 400, 0);
    const view b = right_sides_for(a, 1);
    const stria_source source = make_source(FROM_FILE, a);
    stria_report report = {.size = sizeof report};

    (void)state;
    for (int flags = 0; flags <= STRIA_RESUME; flags++) {
        stria_options options = streaming_options(WIDTH + 2, 1);
        const stria_plan roomy = use_budgets(&options, &source, 0, FACTORS, (shares){1, 1});

        start_saving(&source, options);
        const stria_plan tight = use_budgets(&options, &source, 0, FACTORS, least_budgets);
        assert_true(tight.slab_width < roomy.slab_width);
        expect_status(save_factors(&source, flags, &report), STRIA_OK);
        assert_int_equal(report.resumed_columns, roomy.slab_width);
        assert_non_null(strstr(report.fallback, "slabs of another width"));

        use_options(rig.options);
        const outcome got = solve_saved(NULL, STRIA_PLAIN, b);
        if (expect_outcome(&got, STRIA_OK))
            expect_solution_of(a, got.x, b);
        remove_factors();
    }
}

static void a_damaged_unfinished_file_is_not_built_on(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    const int64_t panels = 256 + 40 * N;
    const int64_t places[] = {256, panels, panels + INT64_C(8) * WIDTH * WIDTH}; /* R, U and L */
    stria_options options = streaming_options(WIDTH, 1);

    (void)state;
    options.skip_condition = 1; /* so that no solve reads U */
    for (int i = 0; i < 2 * COUNT_OF(places); i++) {
        const bytes damaged = start_saving(&source, options);

        damaged.data[places[i / 2]] ^= 1U;
        write_file(PARTIAL, damaged);
        expect_status(save_factors(&source, i % 2 ? STRIA_RESUME : 0, NULL), STRIA_BAD_FILE);
        expect_message("is damaged: a checksum does not match; remove it to start again");
        expect_file_holds(PARTIAL, damaged);
        assert_false(exists(FACTORS));
    }
    remove_factors();
}

static void the_factors_replace_a_file_behind_its_link_and_with_its_permissions(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    struct stat facts;

    (void)state;
    write_file("target", (bytes){(unsigned char[]){"old"}, 3});
    assert_int_equal(chmod("target", 0620), 0);
    assert_int_equal(symlink("target", FACTORS), 0);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    assert_true(lstat(FACTORS, &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_true(stria_is_factor_file("target") && stat("target", &facts) == 0);
    assert_int_equal(facts.st_mode & 0777, 0620);
    remove_factors();
    assert_int_equal(unlink("target"), 0);
}

static void blocks_that_several_threads_move_are_whole_and_checked(void **state)
{
    const view a = dominant_matrix(STRIA_COMPLEX_DOUBLE, 601, 601); /* 2.9 MB in a panel */
    const view b = right_sides_for(a, 1);
    const stria_source source = make_source(FROM_FILE, a);
    stria_options options = streaming_options(301, 1);

    (void)state;
    options.skip_condition = 1;
    use_options(options);
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);

    outcome got = solve_saved(NULL, STRIA_PLAIN, b);
    if (expect_outcome(&got, STRIA_OK))
        expect_solution_of(a, got.x, b);

    const bytes file = read_file(FACTORS);
    file.data[file.count - 1] ^= 1U;
    write_file(FACTORS, file);
    got = solve_saved(NULL, STRIA_PLAIN, b);
    expect_outcome(&got, STRIA_BAD_FILE);
    remove_factors();
}

static void the_sign_of_a_zero_does_not_make_another_matrix(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const view a = identity((stria_type)(FIRST_TYPE + i), 3);
        const view other = duplicate(a);
        const stria_source source = make_source(FROM_FILE, a);

        expect_status(save_factors(&source, 0, NULL), STRIA_OK);
        put(other, 2, 0, scalar_of(-0.0, -0.0));
        assert_true(signbit(creal(get(other, 2, 0))));

        const stria_source again = make_source(FROM_FILE, other);
        const outcome got = solve_saved(&again, STRIA_PLAIN, right_sides_for(a, 1));
        expect_outcome(&got, STRIA_OK);
        remove_factors();
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saved_factors_solve_on_either_back_end_with_or_without_the_matrix),
        cmocka_unit_test(the_handle_of_the_saving_run_solves_too),
        cmocka_unit_test(a_run_cancelled_anywhere_resumes_to_the_same_bytes),
        cmocka_unit_test(resuming_keeps_the_widths_under_other_budgets),
        cmocka_unit_test(the_least_budgets_do_for_a_second_job),
        cmocka_unit_test(another_matrix_is_neither_resumed_nor_paired_with_the_factors),
        cmocka_unit_test(a_file_that_is_rewritten_during_the_run_stops_it),
        cmocka_unit_test(a_second_run_on_one_output_is_refused_and_does_no_harm),
        cmocka_unit_test(a_failed_run_spares_the_files_that_were_there),
        cmocka_unit_test(factors_alone_do_not_call_an_undetermined_answer_good),
        cmocka_unit_test(unpivoted_factors_alone_are_good_only_if_they_were_stable),
        cmocka_unit_test(a_smaller_budget_resumes_with_narrower_slabs_and_says_so),
        cmocka_unit_test(a_damaged_unfinished_file_is_not_built_on),
        cmocka_unit_test(the_factors_replace_a_file_behind_its_link_and_with_its_permissions),
        cmocka_unit_test(blocks_that_several_threads_move_are_whole_and_checked),
        cmocka_unit_test(the_sign_of_a_zero_does_not_make_another_matrix),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
