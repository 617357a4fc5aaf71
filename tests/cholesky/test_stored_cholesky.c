/* Definite and triangular systems that do not fit in memory, and saved Cholesky factors. */
#include "cholesky/checks.h"
#include "out_of_core/jobs.h"

enum { N = 131, WIDTH = 6 };

static const shares little = {0.1, 0.1};

static stria_options options_for(stria_structure structure, int folders)
{
    stria_options options = streaming_options(WIDTH, folders);

    options.structure = structure;
    describe(", structure %d", structure);
    return options;
}

static view graded_definite_matrix(stria_type type)
{
    const view a = quick_definite_matrix(type, N);

    scale_symmetrically(a, (int)random_below(2) * 3);
    return a;
}

static outcome check_streamed(const char *method, view a, const stria_source *source,
                              stria_options options)
{
    const stria_operation operation = (stria_operation)random_below(3);
    const view b = right_sides_for(operated(a, operation), 2);

    use_budgets(
        &options, source, 2, NULL,
        (shares){rig.engine->device == STRIA_DEVICE_GPU ? 0.1 * (double)random_below(4) : 0, 0.05});
    const outcome got = solve_source(source, operation, b);
    expect_solved_by(method, a, operation, b, &got);
    expect(got.report.tier != STRIA_TIER_IN_CORE, "it ran in core");
    expect_nothing_left();
    return got;
}

static void every_source_is_solved_by_its_structure(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * SOURCE_KINDS; trial++) {
        const stria_type type = FIRST_TYPE + (trial + trial / 4) % 4;
        const source_kind kind = (source_kind)(trial / 2);
        const stria_triangle half = trial / 2 % 2 == trial / 8 ? STRIA_UPPER : STRIA_LOWER;
        const bool stated = trial % 2;

        begin_case("trial %d", trial);
        const view a = graded_definite_matrix(type);
        stria_source source = make_source(kind, stated ? triangle_of(a, STRIA_LOWER, NAN) : a);
        const outcome got = check_streamed(
            "Cholesky", a, &source,
            options_for(stated ? STRIA_STRUCTURE_DEFINITE : STRIA_STRUCTURE_AUTO, 1 + trial % 3));
        expect(got.report.traffic.written < 6 * bytes_in(a) / 10, "more than half was written");

        const view t = triangular_matrix(type, N, half);
        const stria_structure triangular = half ? STRIA_STRUCTURE_UPPER : STRIA_STRUCTURE_LOWER;
        source = make_source(kind, stated ? triangle_of(t, half, NAN) : t);
        check_streamed("triangular", t, &source,
                       options_for(stated ? triangular : STRIA_STRUCTURE_AUTO, 1));
    }
}

/* The first block can show that a matrix is general, but not that it has a structure. */
static void one_entry_in_any_block_makes_a_matrix_general(void **state)
{
    (void)state;
    for (int trial = 0; trial < 4; trial++) {
        const int64_t row = trial / 2 ? N - 1 : 1;

        begin_case("trial %d", trial);
        const view a = trial % 2 ? triangular_matrix(STRIA_DOUBLE, N, STRIA_UPPER)
                                 : quick_definite_matrix(STRIA_DOUBLE, N);
        put(a, row, row - 1, 0.125);

        const stria_source source = make_source(FROM_FILE, a);
        check_streamed("LU", a, &source, options_for(STRIA_STRUCTURE_AUTO, 1));
    }
}

static void a_stated_factor_takes_half_the_host_memory(void **state)
{
    enum { SIZE = 603 };

    (void)state;
    if (rig.engine->device != STRIA_DEVICE_GPU)
        skip();
    begin_case("half the memory");
    const view a = quick_definite_matrix(STRIA_DOUBLE, SIZE);
    const view b = right_sides_for(a, 1);
    const stria_source source = make_source(FROM_HOST, triangle_of(a, STRIA_LOWER, NAN));
    stria_options options = streaming_options(16, 1);

    options.structure = STRIA_STRUCTURE_DEFINITE;
    use_budgets(&options, &source, 1, NULL, little);
    options.memory = 7 * bytes_in(a) / 10;
    use_options(options);

    const outcome got = solve_source(&source, STRIA_PLAIN, b);
    expect_solved_by("Cholesky", a, STRIA_PLAIN, b, &got);
    assert_int_equal(got.report.tier, STRIA_TIER_HOST_MEMORY);
}

static view indefinite_matrix(stria_type type)
{
    const view a = quick_definite_matrix(type, N);

    put(a, 100, 100, 1e-3);
    put(a, 120, 100, 30);
    put(a, 100, 120, 30);
    return a;
}

static void an_indefinite_matrix_starts_again_with_lu_or_is_reported(void **state)
{
    (void)state;
    for (source_kind kind = 0; kind < SOURCE_KINDS; kind++) {
        begin_case("indefinite");
        const view a = indefinite_matrix(FIRST_TYPE + (kind + 1) % 4);
        const view b = right_sides_for(a, 1);
        const stria_source source = make_source(kind, a);

        check_streamed("LU", a, &source, options_for(STRIA_STRUCTURE_AUTO, 2));
        use_options(options_for(STRIA_STRUCTURE_AUTO, 1));
        expect_status(save_factors(&source, STRIA_RESUME, NULL), STRIA_OK);

        const outcome got = solve_saved(&source, STRIA_PLAIN, b);
        expect_solved_by("LU", a, STRIA_PLAIN, b, &got);
        remove_factors();
        use_options(options_for(STRIA_STRUCTURE_DEFINITE, 1));
        expect_status(save_factors(&source, 0, NULL), STRIA_NOT_DEFINITE);
        expect_message("column 101");
        assert_false(exists(FACTORS) || exists(PARTIAL));
    }
}

/* Cholesky finishes, and its test fills the workspace, before LU needs a slab again. */
static void a_nearly_singular_matrix_starts_again_within_its_budget(void **state)
{
    enum { BUDGETS = 8 };

    (void)state;
    for (int trial = 0; trial < BUDGETS; trial++) {
        begin_case("budget %d", trial);
        const view a = identity(STRIA_COMPLEX_DOUBLE, N);
        const view b = right_sides_for(a, 1);
        stria_options options = options_for(STRIA_STRUCTURE_AUTO, 1);

        put(a, 0, 1, 1);
        put(a, 1, 0, 1);
        put(a, 1, 1, 1 + 0x1p-52);

        const stria_source source = make_source(FROM_HOST, a);
        const double share = 0.03 * trial;
        use_budgets(&options, &source, 1, NULL, (shares){share, share});

        const outcome got = solve_source(&source, STRIA_PLAIN, b);
        expect_outcome(&got, STRIA_ILL_CONDITIONED);
        assert_non_null(strstr(got.report.fallback, "nearly singular"));
        expect_stable(a, b, &got);
    }
}

static void saved_factors_take_half_the_space_and_give_the_factor(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2 * SOURCE_KINDS; trial++) {
        const stria_operation operation = (stria_operation)(trial % 3);
        const bool stated = trial % 2;
        stria_factors *factors = NULL;

        begin_case("saved %d", trial);
        const view a = graded_definite_matrix(FIRST_TYPE + (trial + trial / 4 + 1) % 4);
        const view b = right_sides_for(operated(a, operation), 1);
        const stria_source source =
            make_source((source_kind)(trial / 2), stated ? triangle_of(a, STRIA_LOWER, NAN) : a);
        stria_options options =
            options_for(stated ? STRIA_STRUCTURE_DEFINITE : STRIA_STRUCTURE_AUTO, 1);

        use_budgets(&options, &source, 1, FACTORS, little);
        expect_status(save_factors(&source, 0, NULL), STRIA_OK);
        expect(read_file(FACTORS).count <= 256 + 40 * N + bytes_in(a) * (N + WIDTH) / N / 2,
               "the file is too long");
        use_options(rig.options);
        for (int with_matrix = 0; with_matrix < 2; with_matrix++) {
            const outcome got = solve_saved(with_matrix ? &source : NULL, operation, b);

            expect_solved_by("Cholesky", a, operation, b, &got);
        }
        if (expect_status(stria_factors_open(rig.context, FACTORS, NULL, &factors, NULL), STRIA_OK))
            expect_factor_in(factors, a);
        stria_factors_destroy(factors);
        remove_factors();
    }
}

static stria_status save_until(const stria_source *source, stria_options options, int64_t call)
{
    options.progress = cancel_at_zero;
    options.progress_data = &call;
    use_options(options);
    return save_factors(source, 0, NULL);
}

/* The second matrix is cancelled both before and after it turns to LU. */
static void a_cancelled_run_resumes_to_the_same_bytes(void **state)
{
    (void)state;
    for (int variant = 0; variant < 2; variant++) {
        begin_case("variant %d", variant);
        const view a =
            variant ? indefinite_matrix(STRIA_DOUBLE) : graded_definite_matrix(STRIA_COMPLEX_FLOAT);
        const stria_source source = make_source(FROM_FILE_BY_ROWS, a);
        const stria_options options = streaming_options(16, 1);
        stria_report report = {.size = sizeof report};
        int64_t most_resumed = 0;

        expect_status(save_until(&source, options, 0), STRIA_OK);
        const bytes unbroken = read_file(FACTORS);
        remove_factors();
        for (int64_t k = 1; save_until(&source, options, k) == STRIA_CANCELLED;
             k += rig.real_gpu ? 13 : 5) {
            use_options(options);
            expect_status(save_factors(&source, STRIA_RESUME, &report), STRIA_OK);
            expect_file_holds(FACTORS, unbroken);
            most_resumed = greatest(most_resumed, report.resumed_columns);
            remove_factors();
        }
        assert_true(most_resumed > N / 2);
        remove_factors();
    }
}

static void a_stated_triangle_has_no_factors_to_save(void **state)
{
    (void)state;
    begin_case("triangle");
    const stria_source source =
        make_source(FROM_HOST, triangular_matrix(STRIA_DOUBLE, 9, STRIA_LOWER));

    use_options(options_for(STRIA_STRUCTURE_LOWER, 1));
    expect_status(save_factors(&source, 0, NULL), STRIA_BAD_ARGUMENT);
    expect_message("its own factor");
    assert_false(exists(FACTORS) || exists(PARTIAL));
}

/* version2.lu was made from the lower triangle of this, in a file by rows, with panels of 2. */
static view kept_matrix(void)
{
    const view a = zeros(STRIA_COMPLEX_DOUBLE, 5, 5);

    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++)
            put(a, i, j, scalar_of(i == j ? 20 : (i + j) % 3, i - j) * ldexp(1, 3 * (i + j)));
    return a;
}

static void the_file_of_version_2_still_solves(void **state)
{
    (void)state;
    begin_case("version 2");
    const view a = kept_matrix();
    const stria_source source = make_source(FROM_FILE_BY_ROWS, triangle_of(a, STRIA_LOWER, 0));

    write_file(FACTORS, read_file(VERSION_2_FILE));
    for (int trial = 0; trial < 6; trial++) {
        const stria_operation operation = (stria_operation)(trial / 2);
        const view b = right_sides_for(operated(a, operation), 2);
        const outcome got = solve_saved(trial % 2 ? &source : NULL, operation, b);

        expect_solved_by("Cholesky", a, operation, b, &got);
    }
    remove_factors();
}

/* The in-place calls stream a host matrix that is beyond the GPU's budget. */
static void in_place_calls_stream_one_triangle(void **state)
{
    enum { SIZE = 700 };

    (void)state;
    if (rig.engine->device != STRIA_DEVICE_GPU)
        skip();
    for (int variant = 0; variant < 4; variant++) {
        const stria_triangle half = variant % 2 ? STRIA_UPPER : STRIA_LOWER;
        stria_options options = rig.options;

        begin_case("streamed %d", variant);
        const view values =
            quick_definite_matrix(variant == 1 ? STRIA_COMPLEX_FLOAT : STRIA_DOUBLE, SIZE);
        const view given = right_sides_for(values, 3);
        const array a = make_array("a", triangle_of(values, half, 7), host_layout(variant / 2));
        const array b = make_array("b", given, random_layout());
        const array c = make_array("c", given, random_layout());
        options.gpu_memory = 3 * bytes_in(values) / 4;
        use_options(options);

        expect_status(stria_cholesky_factor(rig.context, half, a.given, NULL), STRIA_OK);
        expect_status(stria_cholesky_solve(rig.context, half, a.given, b.given), STRIA_OK);
        expect_status(stria_triangular_solve(rig.context, STRIA_CONJUGATE_TRANSPOSE, half,
                                             STRIA_NON_UNIT, a.given, c.given, NULL),
                      STRIA_OK);

        const view stored = read_back(&a);
        expect_equal("the other triangle", stored, triangle_of(stored, half, 7));
        expect_solution_of(values, read_back(&b), given);
        expect_solution_of(operated(triangle_of(stored, half, 0), STRIA_CONJUGATE_TRANSPOSE),
                           read_back(&c), given);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_source_is_solved_by_its_structure),
        cmocka_unit_test(one_entry_in_any_block_makes_a_matrix_general),
        cmocka_unit_test(a_stated_factor_takes_half_the_host_memory),
        cmocka_unit_test(an_indefinite_matrix_starts_again_with_lu_or_is_reported),
        cmocka_unit_test(a_nearly_singular_matrix_starts_again_within_its_budget),
        cmocka_unit_test(saved_factors_take_half_the_space_and_give_the_factor),
        cmocka_unit_test(a_cancelled_run_resumes_to_the_same_bytes),
        cmocka_unit_test(a_stated_triangle_has_no_factors_to_save),
        cmocka_unit_test(the_file_of_version_2_still_solves),
        cmocka_unit_test(in_place_calls_stream_one_triangle),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
