/* Any file as compressed rows. */
#include "files.h"

static void expect_rows_as_dense(const char *path)
{
    stria_sparse a = {.size = sizeof a};
    stria_matrix dense;

    expect_ok(stria_read_matrix(context, path, STRIA_DOUBLE, &dense));
    expect_ok(stria_read_sparse(context, path, STRIA_DOUBLE, &a));
    assert_int_equal(a.rows, dense.rows);
    assert_int_equal(a.cols, dense.cols);

    int64_t k = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        assert_int_equal(a.starts[i], k);
        for (int64_t j = 0; j < a.cols; j++) {
            const double x = ((double *)dense.data)[i * dense.row_stride + j * dense.col_stride];

            if (x == 0)
                continue;
            assert_true(k < a.entries && a.columns[k] == j && ((double *)a.values)[k] == x);
            k++;
        }
    }
    assert_true(k == a.entries && a.starts[a.rows] == k);
    stria_sparse_free(&a);
    free(dense.data);
}

static void text_gives_the_entries_of_its_dense_form(void **state)
{
    static const char *const texts[] = {
        "1,0,2\n0,0,0\n0,3,0\n0,4,5\n",
        "%%MatrixMarket matrix array real general\n2 3\n1\n0\n0\n2\n3\n4\n",
        "%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n0\n2\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n3 1\n2 2\n",
        "%%MatrixMarket matrix coordinate real general\n2 4 0\n",
        "%%MatrixMarket vector coordinate real general\n4 1\n3 7\n"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_rows_as_dense(put_text("a", texts[i]));
    expect_rows_as_dense(put_text("a", "%%MatrixMarket matrix coordinate real general\n2 3 6\n"
                                       "2 3 1\n1 2 5\n2 3 2\n1 1 0\n2 1 4\n2 1 -4\n"));
}

static void containers_give_the_entries_of_their_dense_form(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_LIBZIP, FIXTURES "coo.npz", "libzip");
    expect_rows_as_dense(FIXTURES "coo.npz");
    expect_rows_as_dense(FIXTURES "csr.npz");
    expect_rows_as_dense(FIXTURES "csc.npz");
    expect_rows_as_dense(FIXTURES "dia.npz");
    expect_rows_as_dense(FIXTURES "one.npz");
    require_library(STRIA_HAVE_MATIO, FIXTURES "v7.mat", "matio");
    expect_rows_as_dense(FIXTURES "v7.mat:A");
    require_library(STRIA_HAVE_HDF5, FIXTURES "several.h5", "HDF5");
    expect_rows_as_dense(FIXTURES "several.h5:group/A");
}

static void a_dense_file_of_several_blocks_is_read_in_either_order(void **state)
{
    enum { ROWS = 1500, COLS = 1501 };
    float *values = calloc((size_t)ROWS * COLS, sizeof *values);

    (void)state;
    assert_non_null(values);
    for (int k = 0; k < ROWS * COLS; k += 997)
        values[k] = (float)k;
    expect_ok(stria_write_matrix(context, "a.npy", stria_row_major(values, ROWS, COLS, COLS)));
    expect_rows_as_dense("a.npy");
    expect_ok(stria_write_matrix(context, "a.npy", stria_col_major(values, ROWS, COLS, ROWS)));
    expect_rows_as_dense("a.npy");
    free(values);
}

static void a_million_rows_take_megabytes(void **state)
{
    const stria_options budget = {.size = sizeof budget, .memory = 16 << 20};
    stria_sparse a = {.size = sizeof a};

    (void)state;
    expect_ok(stria_set_options(context, &budget));
    put_text("a", "%%MatrixMarket matrix coordinate real skew-symmetric\n"
                  "1000000 1000000 1\n1000000 3 0.5\n");
    expect_ok(stria_read_sparse(context, "a", STRIA_FLOAT, &a));
    assert_true(a.entries == 2 && a.starts[2] == 0 && a.starts[3] == 1 && a.starts[999999] == 1);
    assert_true(a.columns[0] == 999999 && ((float *)a.values)[0] == -0.5F && a.columns[1] == 2);
    stria_sparse_free(&a);
}

static void faults_are_named_and_leave_nothing(void **state)
{
    static const struct {
        const char *text, *words;
        stria_status status;
    } cases[] = {{"real general\n2 2 1\n3 1 1\n", "line 3: row 3 is outside", STRIA_BAD_FILE},
                 {"real general\n2 2 1\n1 1 1e60\n", "too large for single", STRIA_BAD_FILE},
                 {"complex general\n2 2 1\n1 1 1 1\n", "complex", STRIA_BAD_FILE},
                 {"real general\n60000000000 1 0\n", "out of memory", STRIA_OUT_OF_MEMORY}};
    stria_sparse a = {.size = sizeof a};
    char text[128];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        (void)snprintf(text, sizeof text, "%%%%MatrixMarket matrix coordinate %s", cases[i].text);
        expect_failure(stria_read_sparse(context, put_text("a", text), STRIA_FLOAT, &a),
                       cases[i].status, cases[i].words);
        assert_true(!a.starts && !a.columns && !a.values && a.rows == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(text_gives_the_entries_of_its_dense_form),
        FILE_TEST(containers_give_the_entries_of_their_dense_form),
        FILE_TEST(a_dense_file_of_several_blocks_is_read_in_either_order),
        FILE_TEST(a_million_rows_take_megabytes),
        FILE_TEST(faults_are_named_and_leave_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
