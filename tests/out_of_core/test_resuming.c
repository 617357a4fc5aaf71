/* A run that saves factors: stopping it, disturbing it, and going on with it. */
#include "base/file.h"
#include "out_of_core/jobs.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { N = 61, WIDTH = 5 };

static const shares least_budgets = {0, 0};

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

/* Beside a GPU the cache holds columns of A until their factors, or a resumed run, replace them. */
static void any_share_of_cached_columns_resumes_and_solves(void **state)
{
    (void)state;
    for (int trial = 0; rig.checker && trial < 24; trial++) {
        begin_case("trial %d", trial);
        const view a = scaled_matrix((stria_type)(FIRST_TYPE + trial % 4), N, trial / 4 % 2 * 6);
        const stria_source source = make_source((source_kind)(FROM_CALLBACK + trial % 3), a);
        const view b = right_sides_for(a, 1);
        stria_options options = streaming_options(WIDTH, 1);
        stria_factors *factors = NULL;

        use_budgets(&options, &source, 1, FACTORS, (shares){fabs(random_real()) / 4, 0.3});
        expect_status(save_factors(&source, 0, NULL), STRIA_OK);
        const bytes unbroken = read_file(FACTORS);

        remove_factors();
        save_until(&source, options, 1 + random_below(100));
        if (expect_status(
                stria_factorize_source(rig.context, &source, FACTORS, STRIA_RESUME, &factors, NULL),
                STRIA_OK)) {
            const outcome got = solve_with(factors, STRIA_PLAIN, b);

            if (expect_outcome(&got, STRIA_OK))
                expect_bounded(a, b, &got);
        }
        stria_factors_destroy(factors);
        expect_file_holds(FACTORS, unbroken);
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

static void a_smaller_budget_resumes_with_narrower_slabs_and_says_so(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, 560, 0);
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

static int write_through_map(void *element, const char *stage, double fraction)
{
    if (strcmp(stage, "factor") == 0 && fraction > 0.5)
        *(double *)element = 2;
    return 0;
}

/* A file that was written within the present tick of the clock cannot be watched. */
static void let_the_clock_tick(void)
{
    assert_int_equal(usleep(25000), 0);
}

/* The page is dirty before the run, so that writing it again changes no time stamp unless it has
 * been flushed. The first column is not needed again by then, and the last one is. */
static void a_write_through_a_memory_map_stops_the_run(void **state)
{
    const view a = scaled_matrix(STRIA_DOUBLE, N, 0);
    const stria_source source = make_source(FROM_FILE, a);
    const size_t size = (size_t)(source.offset + bytes_in(a));
    const int file = open(source.path, O_RDWR);
    char *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    const view b = column(a, 0);
    stria_options options = streaming_options(WIDTH, 1);

    (void)state;
    options.progress = write_through_map;
    options.skip_condition = 1;
    for (int k = 0; k < 12; k++) {
        double *element = (double *)(mapped + source.offset) + (k % 2 ? N * N - 1 : 0);
        const char *saved = k / 4 == 0 ? FACTORS : NULL;

        *element = 1;
        let_the_clock_tick();
        options.progress_data = element;
        options.direct_io = k / 2 % 2;
        use_budgets(&options, &source, 1, saved, least_budgets);
        expect_status(k / 4 < 2 ? stria_factorize_source(rig.context, &source, saved, 0, NULL, NULL)
                                : stria_solve_source(rig.context, STRIA_PLAIN, &source, b,
                                                     duplicate(b), NULL),
                      STRIA_BAD_FILE);
        expect_message("columns.bin changed while it was being");
        assert_false(exists(FACTORS));
        remove_factors();
    }
    assert_true(munmap(mapped, size) == 0 && close(file) == 0);
}

typedef struct witness {
    bool changes_mode, saw_verify;
} witness;

static int note_verify(void *data, const char *stage, double fraction)
{
    witness *w = data;

    (void)fraction;
    w->saw_verify |= strcmp(stage, "verify") == 0;
    return w->changes_mode ? chmod("columns.bin", 0600) : 0;
}

/* A new mode changes the stamp, but is no reason to fail. */
static void a_watched_file_is_read_again_only_if_its_stamp_changes(void **state)
{
    const stria_source source = make_source(FROM_FILE, scaled_matrix(STRIA_DOUBLE, N, 0));
    stria_options options = streaming_options(WIDTH, 1);
    data_file file = {0};

    (void)state;
    let_the_clock_tick();
    assert_int_equal(open_file(&file, source.path, O_RDONLY, source.path), 0);

    const bool is_watched = start_watching(&file) != 0;
    close_file(&file);
    options.direct_io = 1;
    options.progress = note_verify;
    for (int k = 0; k < 2; k++) {
        witness w = {.changes_mode = k};

        options.progress_data = &w;
        use_options(options);
        expect_status(save_factors(&source, 0, NULL), STRIA_OK);
        assert_int_equal(w.saw_verify, w.changes_mode || !is_watched);
        remove_factors();
    }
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_cancelled_anywhere_resumes_to_the_same_bytes),
        cmocka_unit_test(any_share_of_cached_columns_resumes_and_solves),
        cmocka_unit_test(resuming_keeps_the_widths_under_other_budgets),
        cmocka_unit_test(a_smaller_budget_resumes_with_narrower_slabs_and_says_so),
        cmocka_unit_test(another_matrix_is_neither_resumed_nor_paired_with_the_factors),
        cmocka_unit_test(a_damaged_unfinished_file_is_not_built_on),
        cmocka_unit_test(a_write_through_a_memory_map_stops_the_run),
        cmocka_unit_test(a_watched_file_is_read_again_only_if_its_stamp_changes),
        cmocka_unit_test(a_file_that_is_rewritten_during_the_run_stops_it),
        cmocka_unit_test(a_second_run_on_one_output_is_refused_and_does_no_harm),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
