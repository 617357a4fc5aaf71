/* Factors in a file of their own: saving them, and using them elsewhere. */
#include "out_of_core/jobs.h"

#include <lapacke.h>
#include <sys/stat.h>
#include <unistd.h>

enum { N = 61, WIDTH = 5 };

static const shares least_budgets = {0, 0};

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

static void a_failed_run_spares_the_files_that_were_there(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, N, 0);
    const bytes precious = {(unsigned char[]){"not ours to replace"}, 19};
    const bytes older = {(unsigned char[]){"\x89STRIALU and older factors"}, 26};

    (void)state;
    scale_by(column(a, N - 3), 0);
    const stria_source source = make_source(FROM_FILE, a);
    write_file(FACTORS, precious);
    expect_status(save_factors(&source, 0, NULL), STRIA_BAD_ARGUMENT);
    expect_file_holds(FACTORS, precious);
    assert_false(exists(PARTIAL));

    write_file(FACTORS, older);
    expect_status(save_factors(&source, 0, NULL), STRIA_SINGULAR);
    expect_file_holds(FACTORS, older);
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

static void the_factors_replace_a_file_behind_its_link_and_with_its_permissions(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    struct stat facts;

    (void)state;
    write_file("target", (bytes){(unsigned char[]){"\x89STRIALU"}, 8});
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
        cmocka_unit_test(the_least_budgets_do_for_a_second_job),
        cmocka_unit_test(a_failed_run_spares_the_files_that_were_there),
        cmocka_unit_test(factors_alone_do_not_call_an_undetermined_answer_good),
        cmocka_unit_test(unpivoted_factors_alone_are_good_only_if_they_were_stable),
        cmocka_unit_test(the_factors_replace_a_file_behind_its_link_and_with_its_permissions),
        cmocka_unit_test(blocks_that_several_threads_move_are_whole_and_checked),
        cmocka_unit_test(the_sign_of_a_zero_does_not_make_another_matrix),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
