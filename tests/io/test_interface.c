/* Paths, types and arguments of a reader. */
#include "files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static stria_reader *open_text(const char *text)
{
    stria_reader *reader = NULL;

    expect_ok(stria_reader_open(context, put_text("a.csv", text), NULL, &reader));
    return reader;
}

static void a_matrix_is_read_as_the_type_asked_for(void **state)
{
    stria_matrix a;

    (void)state;
    expect_ok(stria_read_matrix(context, put_text("a.csv", "1.5 2\n"), STRIA_COMPLEX_FLOAT, &a));
    assert_memory_equal(a.data, ((float[]){1.5F, 0, 2, 0}), 4 * sizeof(float));
    free(a.data);
}

static void nothing_is_dropped_to_fit_a_type(void **state)
{
    stria_matrix a;

    (void)state;
    expect_failure(stria_read_matrix(context, put_text("a.csv", "1+2i\n"), STRIA_DOUBLE, &a),
                   STRIA_BAD_ARGUMENT, "complex");
    expect_failure(stria_read_matrix(context, put_text("a.csv", "1e39\n"), STRIA_FLOAT, &a),
                   STRIA_BAD_FILE, "too large for single");
    assert_null(a.data);
}

static void a_matrix_beyond_the_memory_is_not_allocated(void **state)
{
    stria_matrix a;

    (void)state;
    put_text("a.mtx", "%%MatrixMarket matrix coordinate real general\n9000000 9000000 0\n");
    expect_failure(stria_read_matrix(context, "a.mtx", 0, &a), STRIA_OUT_OF_MEMORY,
                   "9000000 x 9000000");
}

static void a_path_may_have_a_colon_or_name_nothing(void **state)
{
    (void)state;
    expect_matrix(put_text("run:3.csv", "1\n"), "1");
    expect_refusal("run:3.csv:A", STRIA_BAD_FILE, "drop \":A\"");
    expect_refusal("absent.csv", STRIA_BAD_FILE, "No such file");
    expect_refusal(".", STRIA_BAD_FILE, "directory");
}

static void a_bad_argument_is_named(void **state)
{
    stria_reader *reader = open_text("1 2\n3 4\n");
    stria_reader *other = reader;
    stria_array unsized = {0};
    double a[4];

    (void)state;
    expect_failure(stria_reader_describe(reader, &unsized), STRIA_BAD_ARGUMENT, "array.size");
    expect_failure(stria_reader_read(reader, stria_vector(a, 4)), STRIA_BAD_ARGUMENT,
                   "holds 2 x 2");
    expect_failure(stria_reader_read(reader, stria_row_major(a, 2, 2, 1)), STRIA_BAD_ARGUMENT,
                   "strides");
    expect_failure(stria_reader_read(reader, stria_view(a, STRIA_INT64, 2, 2, 2, 1)),
                   STRIA_BAD_ARGUMENT, "type");
    expect_failure(stria_reader_read_block(reader, 1, 0, stria_vector(a, 2)), STRIA_BAD_ARGUMENT,
                   "outside");
    expect_failure(stria_reader_open(context, NULL, NULL, &other), STRIA_BAD_ARGUMENT, "path");
    assert_null(other);
    stria_reader_destroy(reader);
}

static void a_shorter_struct_gets_only_its_own_fields(void **state)
{
    stria_reader *reader = open_text("x\n1\n");
    stria_array array = {.size = offsetof(stria_array, note), .note = "mine"};

    (void)state;
    expect_ok(stria_reader_describe(reader, &array));
    assert_int_equal(stria_array_rows(&array), 1);
    assert_string_equal(array.note, "mine");
    stria_reader_destroy(reader);
}

static void a_field_of_a_later_release_must_be_zero(void **state)
{
    struct {
        stria_read_options known;
        int64_t later;
    } options = {{.size = sizeof options}, 1};
    struct {
        stria_array known;
        int64_t later;
    } array = {{.size = sizeof array, .type = STRIA_DOUBLE, .axes = 1, .shape = {1}}, 1};
    stria_reader *reader = NULL;

    (void)state;
    expect_failure(stria_reader_open(context, put_text("a.csv", "1\n"), &options.known, &reader),
                   STRIA_BAD_ARGUMENT, "options sets a field");
    expect_failure(stria_check_output(context, "b.npy", &array.known), STRIA_BAD_ARGUMENT,
                   "array sets a field");
    options.later = array.later = 0;
    expect_ok(stria_reader_open(context, "a.csv", &options.known, &reader));
    expect_ok(stria_check_output(context, "b.npy", &array.known));
    stria_reader_destroy(reader);
}

static void a_sparse_matrix_needs_room_for_what_it_must_free(void **state)
{
    stria_reader *reader = open_text("1\n");
    stria_sparse matrix = {.size = offsetof(stria_sparse, values), .values = &matrix};

    (void)state;
    expect_failure(stria_reader_read_sparse(reader, 0, &matrix), STRIA_BAD_ARGUMENT, "matrix.size");
    expect_failure(stria_read_sparse(context, "a.csv", 0, &matrix), STRIA_BAD_ARGUMENT,
                   "matrix.size");
    stria_sparse_free(&matrix);
    assert_ptr_equal(matrix.values, &matrix);
    stria_reader_destroy(reader);
}

static int count_or_cancel(void *data, const char *stage, double fraction)
{
    int *calls = data;

    (void)stage, (void)fraction;
    return *calls < 0 || ++*calls == 0;
}

static void a_cancelled_read_can_be_repeated(void **state)
{
    int calls = -1;
    const stria_options options = {
        .size = sizeof options, .progress = count_or_cancel, .progress_data = &calls};
    stria_reader *reader = open_text("1\n2\n");
    double b[2];

    (void)state;
    expect_ok(stria_set_options(context, &options));
    expect_failure(stria_reader_read(reader, stria_vector(b, 2)), STRIA_CANCELLED, "a.csv");
    calls = 0;
    expect_ok(stria_reader_read(reader, stria_vector(b, 2)));
    assert_true(calls > 0 && b[0] == 1 && b[1] == 2);
    stria_reader_destroy(reader);
}

static void successive_rows_of_text_cost_one_pass(void **state)
{
    int calls = 0;
    const stria_options options = {
        .size = sizeof options, .progress = count_or_cancel, .progress_data = &calls};
    stria_reader *reader = open_text("0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    double value = 0;

    (void)state;
    expect_ok(stria_set_options(context, &options));
    for (int i = 0; i < 10; i++) {
        expect_ok(stria_reader_read_block(reader, i, 0, stria_vector(&value, 1)));
        assert_true(value == i);
    }
    assert_in_range(calls, 1, 3); /* there is one for each read of the file */
    stria_reader_destroy(reader);
}

static void a_file_that_is_rewritten_between_reads_is_noticed(void **state)
{
    stria_reader *reader = open_text("1\n2\n");
    FILE *file = fopen("a.csv", "a");
    double b[2];

    (void)state;
    expect_ok(stria_reader_read_block(reader, 0, 0, stria_vector(b, 1)));
    assert_true(fputs("3\n", file) >= 0 && fclose(file) == 0);
    expect_failure(stria_reader_read(reader, stria_vector(b, 2)), STRIA_BAD_FILE, "changed");
    stria_reader_destroy(reader);
}

/* The page is dirty before the file is opened, so that writing it again changes no time stamp. */
static void a_write_through_a_memory_map_is_noticed(void **state)
{
    const int file = open(put_text("b.csv", "1\n2\n"), O_RDWR);
    char *mapped = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    stria_reader *reader = NULL;

    (void)state;
    mapped[0] = '3';
    expect_ok(stria_reader_open(context, "b.csv", NULL, &reader));
    expect_ok(stria_reader_watch(reader));
    expect_ok(stria_reader_check_unchanged(reader));
    mapped[2] = '4';
    expect_failure(stria_reader_check_unchanged(reader), STRIA_BAD_FILE, "b.csv: the file changed");
    stria_reader_destroy(reader);
    assert_true(munmap(mapped, 4) == 0 && close(file) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_matrix_is_read_as_the_type_asked_for),
        FILE_TEST(nothing_is_dropped_to_fit_a_type),
        FILE_TEST(a_matrix_beyond_the_memory_is_not_allocated),
        FILE_TEST(a_path_may_have_a_colon_or_name_nothing),
        FILE_TEST(a_bad_argument_is_named),
        FILE_TEST(a_shorter_struct_gets_only_its_own_fields),
        FILE_TEST(a_field_of_a_later_release_must_be_zero),
        FILE_TEST(a_sparse_matrix_needs_room_for_what_it_must_free),
        FILE_TEST(a_cancelled_read_can_be_repeated),
        FILE_TEST(a_file_that_is_rewritten_between_reads_is_noticed),
        FILE_TEST(a_write_through_a_memory_map_is_noticed),
        FILE_TEST(successive_rows_of_text_cost_one_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
