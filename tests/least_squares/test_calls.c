/* Least-squares calls: streaming within a budget, bad input, and failures on the way. */
#include "core/context.h"
#include "least_squares/fitting.h"
#include "solve/least_squares/file_rows.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct generator {
    view a;
    int64_t calls, failing_call;
    int64_t peak_bytes; /* that the back end held */
} generator;

static stria_status fill_block(void *data, int64_t row, int64_t col, stria_matrix part)
{
    generator *g = data;

    assert_true(is_column_major(part));
    assign(part, block(g->a, between(row, row + part.rows), between(col, col + part.cols)));
    g->peak_bytes = greatest(g->peak_bytes, rig.engine->allocated);
    if (++g->calls == g->failing_call)
        return stria_fail(rig.context, STRIA_IO_ERROR, "the tape snapped");
    return STRIA_OK;
}

static stria_source callback_source(generator *g)
{
    return (stria_source){sizeof(stria_source), g->a.type, g->a.cols, .fill = fill_block,
                          .fill_data = g};
}

static fit fit_source(stria_source a, int64_t height, view b)
{
    fit f = {.report.size = sizeof f.report, .x = zeros(b.type, a.n, b.cols)};

    f.status = stria_lstsq_source(rig.context, &a, height, b, f.x, NULL, &f.report);
    (void)snprintf(f.message, sizeof f.message, "%s", stria_message(rig.context));
    return f;
}

static void set_budget(int64_t bytes)
{
    stria_options options = rig.options;

    *(rig.engine->device == STRIA_DEVICE_GPU ? &options.gpu_memory : &options.memory) = bytes;
    stria_trim(rig.context);
    use_options(options);
}

/* The budget that a refusal names. */
static int64_t least_budget(stria_source a, int64_t height, view b)
{
    set_budget(1);
    expect_status(fit_source(a, height, b).status, STRIA_OUT_OF_MEMORY);

    const char *figure = strstr(stria_message(rig.context), "at least ");
    assert_non_null(figure);
    return strtoll(figure + strlen("at least "), NULL, 10);
}

enum { HEADER_BYTES = 32 };

typedef struct stored_matrix {
    int descriptor;
    char path[40];
} stored_matrix;

static stria_source file_source(stored_matrix *file, view a, bool row_major)
{
    const view elements = duplicate(row_major ? transposed(a) : a);

    file->descriptor = memfd_create("matrix", 0);
    assert_int_equal(pwrite(file->descriptor, elements.data, (size_t)bytes_in(a), HEADER_BYTES),
                     bytes_in(a));
    (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return (stria_source){
        sizeof(stria_source),  a.type, a.cols, .path = file->path, .offset = HEADER_BYTES,
        .row_major = row_major};
}

static void check_streaming(view a, int64_t rank)
{
    const view b = random_matrix(a.type, a.rows, 2);
    const view wanted = svd_answer(a, b, 1000 * roundoff(a.type), NULL);
    generator g = {.a = a};
    stored_matrix files[2];
    const stria_source sources[] = {callback_source(&g), file_source(&files[0], a, false),
                                    file_source(&files[1], a, true)};
    const int64_t least_bytes = least_budget(sources[0], a.rows, b);

    assert_int_equal(g.calls, 0);
    for (int s = 0; s < 3 * COUNT_OF(sources); s++) {
        const int64_t budgets[] = {least_bytes, least_bytes + bytes_in(a) / 2, 0};
        const int64_t budget = budgets[s % 3];

        set_budget(budget);
        g.peak_bytes = 0;

        const fit f = fit_source(sources[s / 3], a.rows, b);
        expect_status(f.status, STRIA_OK);
        expect_below("the error", relative_error(f.x, wanted), 3000 * roundoff(a.type));
        assert_int_equal(f.report.rank, rank);
        assert_int_equal(f.report.matrix_streamed, budget > 0);
        assert_in_range(f.report.passes, 3, 7);
        assert_int_equal(f.report.traffic.read, bytes_in(a) * (budget ? f.report.passes : 1));
        assert_true(!budget || g.peak_bytes <= budget);
    }
    close(files[0].descriptor);
    close(files[1].descriptor);
}

static void files_and_callbacks_stream_within_the_budget(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < 4; c++) {
            begin_case("type %d, case %d", type, c);
            const view tall = random_matrix(type, 500, 21);

            if (c / 2)
                assign(column(tall, 3), column(tall, 17));
            check_streaming(c % 2 ? duplicate(transposed(tall)) : tall, 21 - c / 2);
        }
}

static int scribble(void *element, const char *stage, double fraction)
{
    (void)stage, (void)fraction;
    *(double *)element += 1e-9;
    return 0;
}

/* Only the first write to a mapped page changes the file's time of writing. */
static void a_file_that_changes_through_a_memory_map_is_refused(void **state)
{
    (void)state;
    for (int c = 0; c < 4; c++) {
        begin_case("case %d", c);
        const view a = random_matrix(STRIA_DOUBLE, c / 2 ? 21 : 500, c / 2 ? 500 : 21);
        const view b = random_matrix(STRIA_DOUBLE, a.rows, 1);
        stored_matrix file;
        const stria_source source = file_source(&file, a, c % 2);
        double *mapped = mmap(NULL, HEADER_BYTES + sizeof(double), PROT_READ | PROT_WRITE,
                              MAP_SHARED, file.descriptor, 0);
        stria_options options = {.size = sizeof options};

        assert_ptr_not_equal(mapped, MAP_FAILED);
        *mapped = 0;
        set_budget(least_budget(source, a.rows, b));
        expect_status(stria_get_options(rig.context, &options), STRIA_OK);
        options.progress = scribble;
        options.progress_data = mapped + HEADER_BYTES / sizeof(double);
        use_options(options);
        expect_status(fit_source(source, a.rows, b).status, STRIA_BAD_FILE);
        assert_non_null(strstr(stria_message(rig.context), "changed while it was being read"));
        munmap(mapped, HEADER_BYTES + sizeof(double));
        close(file.descriptor);
    }
}

static uint64_t checksum_in_blocks(view a, bool row_major, int64_t height)
{
    stored_matrix file;
    const stria_source source = file_source(&file, a, row_major);
    stria_context *context = stria_create();
    row_blocks blocks = rows_of_source(context, &source, a.rows, false);
    const queue q = queue_of(context->cpu, QUEUE_UPDATE);
    uint64_t sum = 0;

    open_rows(q, &blocks);
    for (span range = {0}; next_block(q, &blocks, height, NULL, &range);) {
        const view to = row_major ? transposed(zeros(a.type, a.cols, length(range)))
                                  : zeros(a.type, length(range), a.cols);

        sum += read_file_rows(q, &blocks, range, to);
        assert_true(relative_error(to, rows(a, range)) == 0);
    }
    close_rows(&blocks);
    stria_destroy(context);
    close(file.descriptor);
    return sum;
}

static void the_checksum_follows_the_contents_and_not_the_blocks(void **state)
{
    enum { ROWS = 70001 };

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int row_major = 0; row_major < 2; row_major++) {
            begin_case("type %d, row-major %d", type, row_major);
            const view a = random_matrix(type, ROWS, 2);
            const view first = duplicate(rows(a, between(0, 1024)));
            const uint64_t sum = checksum_in_blocks(a, row_major, ROWS);

            assert_int_equal(checksum_in_blocks(a, row_major, 2999), sum);
            assign(rows(a, between(0, 1024)), rows(a, between(1024, 2048)));
            assign(rows(a, between(1024, 2048)), first);

            const uint64_t swapped = checksum_in_blocks(a, row_major, ROWS);
            assert_int_not_equal(swapped, sum);
            assign(rows(a, between(ROWS - 1, ROWS)), rows(a, between(0, 1)));
            assert_int_not_equal(checksum_in_blocks(a, row_major, ROWS), swapped);
        }
}

static void a_host_matrix_that_the_gpu_cannot_hold_passes_through_it(void **state)
{
    (void)state;
    for (int row_major = 0; row_major < 2; row_major++) {
        begin_case("order %d", row_major);
        const view values = random_matrix(STRIA_DOUBLE, 900, 10);
        const array a = make_array("a", values, host_layout(row_major));
        const view b = random_matrix(STRIA_DOUBLE, 900, 1);
        const stria_source source = {sizeof source, STRIA_DOUBLE, 10, .matrix = a.given};

        set_budget(least_budget(source, 900, b) + 20000);

        const fit f = fit_source(source, 900, b);
        expect_status(f.status, STRIA_OK);
        expect_below("the error", relative_error(f.x, exact_answer(values, b)), 1e-14);
        assert_int_equal(f.report.matrix_streamed, f.report.device == STRIA_DEVICE_GPU);
    }
}

static void expect_refusal(fit f, stria_status status, const char *message)
{
    expect_status(f.status, status);
    expect(strstr(f.message, message), "the message is '%s'", f.message);
    assert_int_equal(f.report.status, status);
    expect_equal("x", f.x, zeros(f.x.type, f.x.rows, f.x.cols));
}

static void a_nan_or_inf_is_reported_with_its_position(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < 4; c++) {
            begin_case("type %d, case %d", type, c);
            const stria_lstsq_method method = c / 2 ? STRIA_LSTSQ_QR : STRIA_LSTSQ_AUTO;
            const view a = random_matrix(type, c % 2 ? 6 : 1500, c % 2 ? 1500 : 6);
            const view b = random_matrix(type, a.rows, 2);

            put(b, 4, 1, INFINITY);
            expect_refusal(fit_by(a, b, method), STRIA_NON_FINITE, "b has Inf at row 5, column 2");
            put(b, 4, 1, 0);
            put(a, a.rows - 1, a.cols - 2, NAN);
            expect_refusal(fit_by(a, b, method), STRIA_NON_FINITE,
                           c % 2 ? "a has NaN at row 6, column 1499"
                                 : "a has NaN at row 1500, column 5");
        }
}

static void an_answer_outside_the_range_is_not_called_good(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", type);
        const view small = random_matrix(type, 9, 2);
        const view large = random_matrix(type, 9, 2);

        scale_by(small, is_single(type) ? 1e-30 : 1e-200);
        scale_by(large, is_single(type) ? 1e30 : 1e200);
        expect_refusal(fit_by(small, large, STRIA_LSTSQ_AUTO), STRIA_NON_FINITE, "overflows");
        expect_status(fit_by(large, small, STRIA_LSTSQ_AUTO).status, STRIA_ILL_CONDITIONED);
    }
}

static void expect_bad(view a, view b, view x, stria_lstsq_options options, const char *message)
{
    expect_status(stria_lstsq(rig.context, a, b, x, &options, NULL), STRIA_BAD_ARGUMENT);
    expect_message(message);
}

static void bad_arguments_are_named(void **state)
{
    const stria_lstsq_options plain = {.size = sizeof plain};

    (void)state;
    const view a = random_matrix(STRIA_DOUBLE, 5, 3);
    const view b = random_matrix(STRIA_DOUBLE, 5, 1);
    const view x = zeros(STRIA_DOUBLE, 3, 1);

    expect_bad(a, rows(b, between(0, 4)), x, plain, "b has 4 rows, but the matrix has 5");
    expect_bad(a, converted(b, STRIA_FLOAT), x, plain, "b is float");
    expect_bad(a, b, zeros(STRIA_DOUBLE, 5, 1), plain, "x is 5 x 1, not 3 x 1");
    expect_bad(a, b, rows(b, between(0, 3)), plain, "x overlaps b");
    expect_bad(shape_of(STRIA_DOUBLE, 0, 3), b, x, plain, "a is 0 x 3, which is empty");
    expect_bad(shape_of(STRIA_DOUBLE, 5, 3), b, x, plain, "a: data is NULL");
    expect_bad(a, b, x, (stria_lstsq_options){0}, "options.size");
    expect_bad(a, b, x, (stria_lstsq_options){sizeof plain, .rank_tolerance = NAN}, "tolerance");
    expect_bad(a, b, x, (stria_lstsq_options){sizeof plain, .triangle = x}, "options.triangle is");
    assert_int_equal(stria_lstsq(NULL, a, b, x, NULL, NULL), STRIA_BAD_ARGUMENT);
}

static void no_right_hand_side_still_gives_the_rank(void **state)
{
    (void)state;
    for (int c = 0; c < 4; c++) {
        begin_case("case %d", c);
        const view a = random_matrix(STRIA_DOUBLE, c % 2 ? 4 : 8, c % 2 ? 8 : 4);

        scale_by(a, c < 2);

        const fit f = fit_by(a, zeros(STRIA_DOUBLE, a.rows, 0), STRIA_LSTSQ_AUTO);
        expect_status(f.status, STRIA_OK);
        assert_int_equal(f.report.rank, c < 2 ? 4 : 0);
    }
}

static int cancel(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage, (void)fraction;
    return 1;
}

static void a_source_that_fails_leaves_x_untouched(void **state)
{
    (void)state;
    const view b = random_matrix(STRIA_DOUBLE, 100, 1);
    generator g = {.a = random_matrix(STRIA_DOUBLE, 100, 4)};
    stored_matrix file;
    stria_source longer = file_source(&file, g.a, true);
    stria_options options = rig.options;

    longer.n++;
    expect_refusal(fit_source(longer, 100, b), STRIA_BAD_FILE, "too short");
    close(file.descriptor);
    expect_refusal(fit_source(longer, 100, b), STRIA_BAD_FILE, "cannot open");

    set_budget(least_budget(callback_source(&g), 100, b));
    expect_status(fit_source(callback_source(&g), 100, b).status, STRIA_OK);
    for (g.failing_call = g.calls; g.failing_call > 0; g.failing_call--) {
        g.calls = 0;
        expect_refusal(fit_source(callback_source(&g), 100, b), STRIA_IO_ERROR, "the tape snapped");
    }
    options.progress = cancel;
    use_options(options);
    expect_refusal(fit_source(callback_source(&g), 100, b), STRIA_CANCELLED, "cancelled");
}

/* Returns whether the failure that the checker was told of came about. */
static bool fails_cleanly(view a, view b, checker_settings settings, stria_status wanted)
{
    const view x = zeros(a.type, a.cols, 1);

    stria_trim(rig.context);
    checker_reset(rig.checker);
    rig.checker->settings = settings;

    const stria_status status = stria_lstsq(rig.context, a, b, x, NULL, NULL);
    const bool has_failed = settings.failing_allocation
                                ? rig.checker->counts.allocations >= settings.failing_allocation
                                : rig.checker->counts.operations >= settings.failing_operation;
    expect_status(status, has_failed ? wanted : STRIA_OK);
    if (has_failed)
        expect_equal("x", x, zeros(a.type, a.cols, 1));
    return has_failed;
}

static void every_failed_allocation_or_operation_ends_the_call_cleanly(void **state)
{
    (void)state;
    if (!rig.checker)
        skip();
    for (int c = 0; c < 4; c++) {
        begin_case("case %d", c);
        const view tall = random_matrix(STRIA_DOUBLE, 12, 4);
        const view a = c % 2 ? transposed(tall) : tall;
        const view b = random_matrix(STRIA_DOUBLE, a.rows, 1);
        checker_settings allocating = {.failing_allocation = 1};
        checker_settings operating = {.failing_operation = 1};

        if (c / 2)
            assign(column(tall, 0), column(tall, 2));
        while (fails_cleanly(a, b, allocating, STRIA_OUT_OF_MEMORY))
            allocating.failing_allocation++;
        while (fails_cleanly(a, b, operating, STRIA_DEVICE_ERROR))
            operating.failing_operation++;
        assert_true(allocating.failing_allocation > 5 && operating.failing_operation > 50);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_and_callbacks_stream_within_the_budget),
        cmocka_unit_test(a_file_that_changes_through_a_memory_map_is_refused),
        cmocka_unit_test(the_checksum_follows_the_contents_and_not_the_blocks),
        cmocka_unit_test(a_host_matrix_that_the_gpu_cannot_hold_passes_through_it),
        cmocka_unit_test(a_nan_or_inf_is_reported_with_its_position),
        cmocka_unit_test(an_answer_outside_the_range_is_not_called_good),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(no_right_hand_side_still_gives_the_rank),
        cmocka_unit_test(a_source_that_fails_leaves_x_untouched),
        cmocka_unit_test(every_failed_allocation_or_operation_ends_the_call_cleanly),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
