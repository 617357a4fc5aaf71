/* Files as sources for the solver. */
#include "files.h"

#include <fcntl.h>
#include <unistd.h>

enum { N = 5, WIDE = 7 };

static const char *put_matrix(const char *path, int64_t cols, stria_order order)
{
    double entries[N * WIDE];
    stria_array array = {
        .size = sizeof array, .type = STRIA_DOUBLE, .order = order, .axes = 2, .shape = {N, cols}};
    stria_writer *writer = NULL;

    for (int k = 0; k < N * WIDE; k++)
        entries[k] = k;
    expect_ok(stria_writer_open(context, path, &array, &writer));
    expect_ok(stria_writer_append(writer, stria_view(entries, STRIA_DOUBLE, N, cols, WIDE, 1)));
    expect_ok(stria_writer_commit(writer));
    stria_writer_destroy(writer);
    return path;
}

static void set_budget(int64_t bytes, const char *folder)
{
    const char *const scratch[] = {folder, NULL};
    const stria_options options = {.size = sizeof options, .memory = bytes, .scratch = scratch};

    expect_ok(stria_set_options(context, &options));
}

static void expect_entries(const stria_source *source)
{
    const size_t size = stria_type_size(source->type);
    const int descriptor = open(source->path, O_RDONLY);

    assert_true(descriptor >= 0);
    for (int64_t k = 0; k < (int64_t)N * N; k++) {
        const int64_t wanted = source->row_major ? k / N * WIDE + k % N : k % N * WIDE + k / N;
        double found[2] = {0, 0};

        assert_int_equal(pread(descriptor, found, size, source->offset + k * (int64_t)size), size);
        assert_true(found[0] == (double)wanted && found[1] == 0);
    }
    close(descriptor);
}

/* The budget holds two or four lines, and the file loses its name once it is open. */
static void expect_source(const char *path, stria_type type, bool is_staged)
{
    const int64_t budget = (int64_t)sizeof(double) * 4 * N;
    stria_source source = {.size = sizeof source};
    stria_reader *reader = NULL;
    int64_t memory = -1;
    int64_t disk = -1;

    set_budget(budget, ".");
    expect_ok(stria_reader_open(context, path, NULL, &reader));
    assert_int_equal(unlink(path), 0);
    expect_ok(stria_reader_plan_source(reader, type, &memory, &disk));
    assert_int_equal(memory, is_staged ? budget : 0);
    assert_int_equal(disk, is_staged ? stria_type_size(type) * N * N : 0);
    expect_ok(stria_reader_source(reader, type, &source));
    assert_int_equal(source.n, N);
    assert_int_equal(source.offset == 0, is_staged);
    assert_string_equal(source.name, path);
    expect_entries(&source);
    assert_int_equal(count_files(), 0);
    stria_reader_destroy(reader);
    set_budget(0, ".");
}

static void a_native_file_is_used_as_it_is(void **state)
{
    (void)state;
    expect_source(put_matrix("a.npy", N, STRIA_ORDER_ROWS), STRIA_DOUBLE, false);
    expect_source(put_matrix("a.npy", N, STRIA_ORDER_COLUMNS), STRIA_DOUBLE, false);
    expect_source(put_matrix("a.npy", WIDE, STRIA_ORDER_COLUMNS), STRIA_DOUBLE, false);
}

static void any_other_is_staged_within_the_budget(void **state)
{
    (void)state;
    expect_source(put_matrix("a.npy", WIDE, STRIA_ORDER_ROWS), STRIA_DOUBLE, true);
    expect_source(put_matrix("a.npy", N, STRIA_ORDER_COLUMNS), STRIA_COMPLEX_DOUBLE, true);
    expect_source(put_matrix("a.csv", N, STRIA_ORDER_ROWS), STRIA_DOUBLE, true);
    expect_source(put_matrix("a.mtx", WIDE, STRIA_ORDER_COLUMNS), STRIA_DOUBLE, true);
#if STRIA_HAVE_ZLIB
    expect_source(put_matrix("a.npy.gz", N, STRIA_ORDER_ROWS), STRIA_DOUBLE, true);
#endif
}

static void what_cannot_be_staged_is_refused_and_can_be_tried_again(void **state)
{
    stria_source source = {.size = sizeof source};
    stria_reader *reader = NULL;

    (void)state;
    expect_ok(stria_reader_open(context, put_matrix("a.csv", N, STRIA_ORDER_ROWS), NULL, &reader));
    expect_failure(stria_reader_source(reader, 0, NULL), STRIA_BAD_ARGUMENT, "source is NULL");
    expect_failure(stria_reader_source(reader, STRIA_INT64, &source), STRIA_BAD_ARGUMENT, "type");
    set_budget(8, ".");
    expect_failure(stria_reader_source(reader, 0, &source), STRIA_OUT_OF_MEMORY, "a.csv: one row");
    set_budget(0, "absent");
    expect_failure(stria_reader_source(reader, 0, &source), STRIA_IO_ERROR, "absent");
    set_budget(0, ".");
    expect_ok(stria_reader_source(reader, 0, &source));
    expect_entries(&source);
    stria_reader_destroy(reader);

    expect_ok(stria_reader_open(context, put_matrix("a.npy", 2, STRIA_ORDER_ROWS), NULL, &reader));
    expect_failure(stria_reader_source(reader, 0, &source), STRIA_BAD_FILE, "not square");
    stria_reader_destroy(reader);
}

static void a_leading_square_is_not_taken_from_a_damaged_file(void **state)
{
    enum { CHECKSUM_FROM_END = 8, LENGTH = 1 << 16 };
    static const double row[LENGTH];
    unsigned char bytes[4096];
    stria_source source = {.size = sizeof source};
    stria_reader *reader = NULL;

    (void)state;
    if (!STRIA_HAVE_ZLIB)
        skip();
    expect_ok(stria_write_matrix(context, "a.npy.gz", stria_row_major(row, 1, LENGTH, LENGTH)));

    const size_t size = get_bytes("a.npy.gz", bytes, sizeof bytes);
    bytes[size - CHECKSUM_FROM_END] ^= 1;
    expect_ok(stria_reader_open(context, put_bytes("a.npy.gz", bytes, size), NULL, &reader));
    expect_failure(stria_reader_source(reader, 0, &source), STRIA_BAD_FILE, "damaged");
    stria_reader_destroy(reader);
}

static void factors_are_never_saved_over_the_file_of_a_staged_source(void **state)
{
    static const char *const names[] = {"a.csv", "./a.csv", "symbolic", "hard", "b.lu"};
    stria_source source = {.size = sizeof source};
    stria_reader *reader = NULL;

    (void)state;
    expect_ok(stria_reader_open(context, put_text("a.csv", "2 1\n1 3\n"), NULL, &reader));
    expect_ok(stria_reader_source(reader, 0, &source));
    assert_int_equal(symlink("a.csv", "symbolic"), 0);
    assert_int_equal(link("a.csv", "hard") | link("a.csv", "b.lu.partial"), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_failure(stria_factorize_source(context, &source, names[i], 0, NULL, NULL),
                       STRIA_BAD_ARGUMENT, "the matrix's own file");
    assert_int_equal(count_files(), 4);
    expect_ok(stria_factorize_source(context, &source, "a.lu", 0, NULL, NULL));
    stria_reader_destroy(reader);
    expect_matrix("a.csv", "2 1; 1 3");
}

static void a_file_is_copied_in_blocks_to_another_order_and_type(void **state)
{
    stria_array array = {.size = sizeof array,
                         .type = STRIA_FLOAT,
                         .order = STRIA_ORDER_COLUMNS,
                         .axes = 2,
                         .shape = {2, 3}};
    stria_reader *reader = NULL;
    stria_writer *writer = NULL;

    (void)state;
    set_budget(2 * sizeof(float), ".");
    expect_ok(stria_reader_open(context, put_text("a.txt", "1.5 2 3\n4 5 6\n"), NULL, &reader));
    expect_ok(stria_writer_open(context, "a.npy", &array, &writer));
    expect_ok(stria_writer_copy(writer, reader));
    expect_ok(stria_writer_commit(writer));
    stria_writer_destroy(writer);
    assert_int_equal(expect_matrix("a.npy", "1.5 2 3; 4 5 6").type, STRIA_FLOAT);

    array.shape[0] = 1;
    expect_ok(stria_writer_open(context, "b.npy", &array, &writer));
    expect_failure(stria_writer_copy(writer, reader), STRIA_BAD_ARGUMENT, "whole columns of 1");
    expect_failure(stria_writer_commit(writer), STRIA_BAD_ARGUMENT, "has failed");
    assert_int_equal(stria_writer_copy(writer, NULL), STRIA_BAD_ARGUMENT);
    stria_writer_destroy(writer);
    stria_reader_destroy(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_file_is_copied_in_blocks_to_another_order_and_type),
        FILE_TEST(a_native_file_is_used_as_it_is),
        FILE_TEST(any_other_is_staged_within_the_budget),
        FILE_TEST(what_cannot_be_staged_is_refused_and_can_be_tried_again),
        FILE_TEST(a_leading_square_is_not_taken_from_a_damaged_file),
        FILE_TEST(factors_are_never_saved_over_the_file_of_a_staged_source),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
