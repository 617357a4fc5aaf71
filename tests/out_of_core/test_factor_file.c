/* The format of factor files, which is kept for ever. */
#include "base/checksum.h"
#include "out_of_core/jobs.h"

enum { N = 5, WIDTH = 2, HEADER_BYTES = 256 };

/* The matrix of version1.lu, which was made from a file by rows, with panels of WIDTH columns. It
 * needs exchanges between panels, and scaling. */
static view kept_matrix(void)
{
    const view a = zeros(STRIA_COMPLEX_DOUBLE, N, N);

    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            put(a, i, j,
                scalar_of((3 * i + j * j) % 7 - 3 + (i + j == N - 1) * 9, (i * j + i) % 3 - 1) *
                    ldexp(1, 3 * (i - j)));
    return a;
}

static void the_file_of_version_1_still_solves(void **state)
{
    const view a = kept_matrix();
    const lapack_figures truth = figures_of(a);

    (void)state;
    write_file(FACTORS, read_file(VERSION_1_FILE));
    for (int trial = 0; trial < 3 * SOURCE_KINDS; trial++) {
        const stria_operation operation = (stria_operation)(trial / SOURCE_KINDS);
        const view b = right_sides_for(operated(a, operation), 2);
        const stria_source source = make_source((source_kind)(trial % SOURCE_KINDS), a);
        const outcome got = solve_saved(trial % SOURCE_KINDS ? &source : NULL, operation, b);

        if (!expect_outcome(&got, STRIA_OK))
            continue;
        expect_solution_of(operated(a, operation), got.x, b);
        expect_determinant(&got.report, truth.det_sign, truth.log_abs_det, 1e-13);
        expect_ratio("rcond", got.report.rcond, truth.rcond, 3);
    }
}

static bytes new_file(void)
{
    const stria_source source = make_source(FROM_FILE_BY_ROWS, kept_matrix());

    use_options(streaming_options(WIDTH, 1));
    expect_status(save_factors(&source, 0, NULL), STRIA_OK);
    return read_file(FACTORS);
}

/* Rounding may differ in the figures and the panels, but not up to the fingerprint, nor in the
 * scales and the pivots. */
static void a_new_file_has_the_same_layout(void **state)
{
    const bytes made = new_file();
    const bytes kept = read_file(VERSION_1_FILE);

    (void)state;
    assert_int_equal(made.count, kept.count);
    assert_memory_equal(made.data, kept.data, 64);
    assert_memory_equal(made.data + HEADER_BYTES, kept.data + HEADER_BYTES, (size_t)3 * 8 * N);
}

static void expect_refused(bytes contents, const char *words)
{
    write_file(FACTORS, contents);

    const outcome got = solve_saved(NULL, STRIA_PLAIN, zeros(STRIA_COMPLEX_DOUBLE, N, 1));
    expect_outcome(&got, STRIA_BAD_FILE);
    expect_outcome_message(&got, words);
}

static void every_truncation_and_every_altered_byte_is_refused(void **state)
{
    const int64_t count = read_file(VERSION_1_FILE).count;

    (void)state;
    for (int64_t at = 0; at < count; at++) {
        begin_case("byte %" PRId64, at);
        const bytes file = read_file(VERSION_1_FILE);

        expect_refused((bytes){file.data, at}, at < 8 ? "not a factor file" : "truncated");
        file.data[count] = 0;
        expect_refused((bytes){file.data, count + 1}, "longer than its header says");
        file.data[at] ^= (unsigned char)(1U << (unsigned)random_below(8));
        expect_refused(file, at < 8 ? "not a factor file" : "damaged");
    }
    expect_nothing_left();
}

/* The kept file with other bytes at `offset`, and with checksums that agree. */
static bytes rewritten(int64_t offset, int64_t value, size_t size)
{
    const bytes file = read_file(VERSION_1_FILE);
    uint64_t sum = 0;

    memcpy(file.data + offset, &value, size);
    for (int64_t table = 0; table < 5; table++)
        sum = checksum(file.data + HEADER_BYTES + table * 8 * N, INT64_C(8) * N, sum);
    memcpy(file.data + 240, &sum, sizeof sum);
    sum = checksum(file.data, 248, 0);
    memcpy(file.data + 248, &sum, sizeof sum);
    return file;
}

static void sound_checksums_do_not_pass_a_senseless_file(void **state)
{
    static const int64_t fields[][2] = {{16, -1}, {16, INT64_MAX}, {24, 0}, {24, N + 1}, {32, 0},
                                        {32, 3},  {40, N + 1},     {40, 2}, {48, 31}};

    (void)state;
    expect_refused(rewritten(8, 3, 4), "a later format version");
    expect_refused(rewritten(8, 2, 4), "makes no sense");
    expect_refused(rewritten(12, 5, 4), "makes no sense");
    for (int i = 0; i < COUNT_OF(fields); i++)
        expect_refused(rewritten(fields[i][0], fields[i][1], 8), "makes no sense");
    expect_refused(rewritten(48, 14, 8), "unfinished");
    expect_refused(rewritten(HEADER_BYTES, 0, 8), "damaged");
    expect_refused(rewritten(HEADER_BYTES + 16 * N, N + 1, 8), "damaged");
    expect_refused(rewritten(HEADER_BYTES + 16 * N + 8, 1, 8), "damaged");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_of_version_1_still_solves),
        cmocka_unit_test(a_new_file_has_the_same_layout),
        cmocka_unit_test(every_truncation_and_every_altered_byte_is_refused),
        cmocka_unit_test(sound_checksums_do_not_pass_a_senseless_file),
    };
    return run_suite_in_folder(argc, argv, tests, COUNT_OF(tests));
}
