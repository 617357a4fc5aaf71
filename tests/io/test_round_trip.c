/* What is written comes back bit for bit, for seeded shapes, types, layouts and blocks. */
#include "files.h"

typedef struct sample {
    stria_matrix matrix;
    stria_array array;
} sample;

static int64_t below(uint64_t *seed, int64_t bound)
{
    return (int64_t)(next_random(seed) % (uint64_t)bound);
}

/* Any bits but a NaN's, whose payload text does not keep; or small whole numbers and -0. */
static void fill(void *data, size_t bytes, bool is_single, uint64_t *seed)
{
    const bool is_whole = below(seed, 3) == 0;

    for (size_t k = 0; k < bytes / (is_single ? sizeof(float) : sizeof(double)); k++) {
        const uint64_t bits = next_random(seed);
        const double small = -(double)(bits % 3);
        float narrow = 0;
        double wide = 0;

        memcpy(&narrow, &bits, sizeof narrow);
        memcpy(&wide, &bits, sizeof wide);
        if (is_single)
            ((float *)data)[k] = is_whole || isnan(narrow) ? (float)small : narrow;
        else
            ((double *)data)[k] = is_whole || isnan(wide) ? small : wide;
    }
}

static stria_matrix random_layout(stria_type type, int64_t rows, int64_t cols, uint64_t *seed)
{
    const int64_t gap = below(seed, 2);
    const size_t bytes = (size_t)((rows + 1) * (cols + 1)) * stria_type_size(type);
    void *data = malloc(bytes);

    fill(data, bytes, type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT, seed);
    return below(seed, 2) ? stria_view(data, type, rows, cols, cols + gap, 1)
                          : stria_view(data, type, rows, cols, 1, rows + gap);
}

static void *element(stria_matrix a, int64_t i, int64_t j)
{
    return (char *)a.data +
           (i * a.row_stride + j * a.col_stride) * (int64_t)stria_type_size(a.type);
}

static void write_in_blocks(const char *path, sample *given, uint64_t *seed)
{
    const stria_matrix a = given->matrix;
    stria_writer *writer = NULL;

    expect_ok(stria_writer_open(context, path, &given->array, &writer));

    const bool by_rows = given->array.order == STRIA_ORDER_ROWS;
    const int64_t lines = by_rows ? a.rows : a.cols;
    for (int64_t done = 0, count = 0; done < lines; done += count) {
        stria_matrix block = a;

        count = 1 + below(seed, lines - done);
        block.data = by_rows ? element(a, done, 0) : element(a, 0, done);
        *(by_rows ? &block.rows : &block.cols) = count;
        expect_ok(stria_writer_append(writer, block));
    }
    expect_ok(stria_writer_commit(writer));
    stria_writer_destroy(writer);
}

static void compare_file(const char *path, const sample *given, bool is_binary, uint64_t *seed)
{
    const stria_matrix a = given->matrix;
    const stria_matrix back = random_layout(a.type, a.rows, a.cols, seed);
    stria_reader *reader = NULL;
    contents found;

    expect_ok(try_reading(path, &found));
    free(found.values);
    assert_string_equal(found.array.note, "");
    assert_true(!is_binary || found.array.type == a.type);
    assert_int_equal(found.array.axes, given->array.axes);
    assert_memory_equal(found.array.shape, given->array.shape, sizeof found.array.shape);
    expect_ok(stria_reader_open(context, path, NULL, &reader));
    expect_ok(stria_reader_read(reader, back));
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            assert_memory_equal(element(a, i, j), element(back, i, j), stria_type_size(a.type));
    stria_reader_destroy(reader);
    free(back.data);
}

enum { TEXT, BINARY, BATCHES };

/* The last trial is larger than the buffers. */
static void try_format(const char *path, int kind)
{
    enum { TRIALS = 60 };
    uint64_t seed = 2024;

    for (int trial = 0; trial <= TRIALS; trial++) {
        const bool is_batch = kind == BATCHES && trial % 3 == 1;
        const int axes = is_batch ? 3 + trial / 3 % (STRIA_MOST_AXES - 2) : 2;
        sample given = {.array = {.size = sizeof given.array, .axes = axes}};
        stria_array *array = &given.array;

        array->type = trial < TRIALS ? (stria_type)(1 + below(&seed, 4)) : STRIA_COMPLEX_DOUBLE;
        array->order = (stria_order)below(&seed, 3);
        for (int i = 0; i < axes - 2; i++)
            array->shape[i] = 1 + below(&seed, 3);
        array->shape[axes - 2] = trial < TRIALS ? 1 + below(&seed, 9) : 2;
        array->shape[axes - 1] = trial < TRIALS ? 1 + below(&seed, 5) : 70001;
        given.matrix =
            random_layout(array->type, stria_array_rows(array), stria_array_cols(array), &seed);
        write_in_blocks(path, &given, &seed);
        compare_file(path, &given, kind != TEXT, &seed);
        free(given.matrix.data);
    }
}

static void try_if_present(bool is_present, const char *path, int kind)
{
    if (!is_present) {
        expect_failure(stria_check_output(context, path, NULL), STRIA_UNSUPPORTED, "this build");
        skip();
    }
    try_format(path, kind);
}

static void npy_round_trips(void **state)
{
    (void)state;
    try_format("a.npy", BATCHES);
}

static void matrix_market_round_trips(void **state)
{
    (void)state;
    try_format("a.mtx", TEXT);
}

static void delimited_text_round_trips(void **state)
{
    (void)state;
    try_format("a.csv", TEXT);
    try_format("a.tsv", TEXT);
    try_format("a.txt", TEXT);
}

static void gzip_round_trips(void **state)
{
    (void)state;
    try_if_present(STRIA_HAVE_ZLIB, "a.npy.gz", BATCHES);
}

static void matlab_round_trips(void **state)
{
    (void)state;
    try_if_present(STRIA_HAVE_MATIO, "a.mat:values", BINARY);
}

static void hdf5_round_trips(void **state)
{
    (void)state;
    try_if_present(STRIA_HAVE_HDF5, "a.h5:group/values", BATCHES);
}

static void infinities_and_nan_round_trip_through_text(void **state)
{
    const double values[] = {INFINITY, -NAN, -INFINITY, INFINITY};
    const stria_matrix a = stria_view(values, STRIA_COMPLEX_DOUBLE, 1, 2, 2, 1);

    (void)state;
    expect_ok(stria_write_matrix(context, "a.csv", a));
    expect_matrix("a.csv", "inf,nan -inf,inf");
    expect_ok(stria_write_matrix(context, "a.mtx", a));
    expect_matrix("a.mtx", "inf,nan -inf,inf");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(npy_round_trips),
        FILE_TEST(matrix_market_round_trips),
        FILE_TEST(delimited_text_round_trips),
        FILE_TEST(gzip_round_trips),
        FILE_TEST(matlab_round_trips),
        FILE_TEST(hdf5_round_trips),
        FILE_TEST(infinities_and_nan_round_trip_through_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
