/* .npz, MATLAB, HDF5 and compressed files, as fixtures/make.py writes them. */
#include "files.h"

static const char a[] = "1 0 -2 0; 0 3 0 0; 4 0 5 6; 0 0 0 7; 8 9 0 0; 0 0 1 0";
static const char z[] =
    "1,2 0 -2,-4 0; 0 3,6 0 0; 4,8 0 5,10 6,12; 0 0 0 7,14; 8,16 9,18 0 0; 0 0 1,2 0";

/* A copy without its last `cut` bytes, and with a bit of byte `flipped` changed unless that is 0.
 */
static const char *put_damaged(const char *path, size_t cut, size_t flipped)
{
    static unsigned char bytes[1 << 16];
    const size_t size = get_bytes(path, bytes, sizeof bytes);

    bytes[flipped] ^= flipped > 0;
    return put_bytes("damaged", bytes, size - cut);
}

static void gzip_is_read_through_all_its_members(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_ZLIB, FIXTURES "two_members.csv.gz", "zlib");
    expect_matrix(FIXTURES "two_members.csv.gz", a);
    expect_refusal(put_damaged(FIXTURES "two_members.csv.gz", 3, 0), STRIA_BAD_FILE, "cut short");
    expect_refusal(put_damaged(FIXTURES "two_members.csv.gz", 0, 15), STRIA_BAD_FILE, "damaged");
}

static void bzip2_xz_and_zstd_are_read(void **state)
{
    static const char *const paths[] = {FIXTURES "a.csv.bz2", FIXTURES "a.csv.xz",
                                        FIXTURES "a.csv.zst"};

    (void)state;
    require_library(STRIA_HAVE_LIBARCHIVE, paths[0], "libarchive");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        expect_matrix(paths[i], a);
        expect_refusal(put_damaged(paths[i], 3, 0), STRIA_BAD_FILE, "cut short");
        expect_refusal(put_damaged(paths[i], 0, 40), STRIA_BAD_FILE, "damaged");
    }
}

static void npz_gives_the_named_array_or_the_only_one(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_LIBZIP, FIXTURES "one.npz", "libzip");
    assert_string_equal(expect_matrix(FIXTURES "one.npz", a).variable, "A");
    expect_matrix(FIXTURES "several.npz:Z", z);
    expect_refusal(FIXTURES "several.npz", STRIA_BAD_ARGUMENT,
                   "A (6 x 4 float64), Z (6 x 4 complex128)");
    expect_refusal(FIXTURES "several.npz:B", STRIA_BAD_FILE, "no variable \"B\"");
    expect_refusal(FIXTURES "several.npz:label", STRIA_BAD_FILE, "not a numeric matrix");
    expect_refusal(put_damaged(FIXTURES "one.npz", 9, 0), STRIA_BAD_FILE, "cut short");
    put_damaged(FIXTURES "several.npz", 0, 250);
    expect_refusal("damaged:A", STRIA_BAD_FILE, "CRC");
}

static void every_sparse_layout_of_scipy_is_read(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_LIBZIP, FIXTURES "coo.npz", "libzip");
    assert_int_equal(expect_matrix(FIXTURES "coo.npz", a).access, STRIA_ACCESS_WHOLE);
    expect_matrix(FIXTURES "csr.npz", a);
    expect_matrix(FIXTURES "csc.npz", a);
    expect_matrix(FIXTURES "dia.npz", a);
    expect_matrix(FIXTURES "bsr.npz", z);
}

static void matlab_variables_are_read_in_every_version(void **state)
{
    static const char *const cases[][2] = {{"v4.mat:A", a}, {"v4.mat:Z", z}, {"v4.mat:S", z},
                                           {"v5.mat:A", a}, {"v5.mat:Z", z}, {"v5.mat:S", z},
                                           {"v5.mat:I", a}, {"v7.mat:A", a}, {"v7.mat:Z", z},
                                           {"v7.mat:S", z}, {"v7.mat:I", a}};
    char path[4096];

    (void)state;
    require_library(STRIA_HAVE_MATIO, FIXTURES "v5.mat", "matio");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        (void)snprintf(path, sizeof path, "%s%s", FIXTURES, cases[i][0]);
        expect_matrix(path, cases[i][1]);
    }
    assert_int_equal(expect_matrix(FIXTURES "v7.mat:F", a).type, STRIA_FLOAT);
    expect_refusal(FIXTURES "v7.mat", STRIA_BAD_ARGUMENT, "S (6 x 4 complex sparse)");
    expect_refusal(FIXTURES "v5.mat:label", STRIA_BAD_FILE, "not a numeric matrix");
}

static void a_field_of_a_struct_is_read_by_its_name(void **state)
{
    contents wide;

    (void)state;
    require_library(STRIA_HAVE_MATIO, FIXTURES "v5.mat", "matio");
    expect_matrix(FIXTURES "struct_v5.mat:P.A", a);
    expect_matrix(FIXTURES "struct_v5.mat:P.aux.Z", z);
    expect_matrix(FIXTURES "struct_v7.mat:P.A", a);
    expect_matrix(FIXTURES "struct_v7.mat:P.aux.Z", z);
    expect_ok(try_reading(FIXTURES "struct_v7.mat:P.aux.wide", &wide));
    assert_true(wide.cols == 800 && wide.values[2 * 800 + 799] == 6);
    free(wide.values);
    assert_string_equal(expect_matrix(FIXTURES "struct_v7.mat", a).variable, "b");
    expect_refusal(FIXTURES "struct_v5.mat", STRIA_BAD_ARGUMENT, "struct_v5.mat:P.A;");
    expect_refusal(FIXTURES "struct_v5.mat:P.name", STRIA_BAD_FILE, "not a numeric matrix");
}

static void an_empty_sparse_variable_is_zero_and_hides_no_other(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_MATIO, FIXTURES "v5.mat", "matio");
    expect_matrix(FIXTURES "empty_v4.mat:S", "0 0 0; 0 0 0");
    expect_matrix(FIXTURES "empty_v4.mat:A", a);
}

static void a_damaged_matlab_file_is_refused(void **state)
{
    enum { HIGH_BYTE_OF_ROWS = 161, INSIDE_FIRST_VARIABLE = 190 };

    (void)state;
    require_library(STRIA_HAVE_MATIO, FIXTURES "v5.mat", "matio");
    expect_refusal(put_damaged(FIXTURES "v4.mat", 2, 0), STRIA_BAD_FILE, "cut short");
    expect_refusal(put_damaged(FIXTURES "v5.mat", 8, 0), STRIA_BAD_FILE, "cut short");
    put_damaged(FIXTURES "v5.mat", 0, HIGH_BYTE_OF_ROWS);
    expect_refusal("damaged:A", STRIA_BAD_FILE, "claims more than it holds");
    put_damaged(FIXTURES "v7.mat", 0, INSIDE_FIRST_VARIABLE);
    expect_refusal("damaged:A", STRIA_BAD_FILE, "damaged");
    expect_refusal(FIXTURES "sparse_logical.mat", STRIA_UNSUPPORTED, "save double(A)");
}

static void hdf5_datasets_are_read(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "several.h5", "HDF5");
    assert_int_equal(expect_matrix(FIXTURES "several.h5:group/A", a).access, STRIA_ACCESS_RANDOM);
    expect_matrix(FIXTURES "several.h5:/Z", z);
    assert_int_equal(expect_matrix(FIXTURES "several.h5:mask", "1; 0; 1").axes, 1);
    expect_matrix(FIXTURES "several.h5:batch",
                  "0 1 2 3; 4 5 6 7; 8 9 10 11; 12 13 14 15; 16 17 18 19; 20 21 22 23");
    expect_refusal(FIXTURES "several.h5", STRIA_BAD_ARGUMENT, "group/A (6 x 4 int32)");
    expect_refusal(FIXTURES "several.h5:label", STRIA_BAD_FILE, "not a numeric matrix");
    expect_refusal(put_damaged(FIXTURES "several.h5", 9, 0), STRIA_BAD_FILE, "truncated");
}

static void hdf5_chunks_are_read_along_any_number_of_axes(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "unusual.h5:axes", "HDF5");
    expect_matrix(FIXTURES "unusual.h5:axes",
                  "0 1; 2 3; 4 5; 6 7; 8 9; 10 11; 12 13; 14 15; 16 17; 18 19; 20 21; 22 23");
}

static void hdf5_numbers_that_would_be_misread_are_refused(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "unusual.h5:unit", "HDF5");
    expect_matrix(FIXTURES "unusual.h5:unit", "1; 2");
    expect_refusal(FIXTURES "unusual.h5:packed", STRIA_UNSUPPORTED, "scale_factor");
    expect_matrix(FIXTURES "unusual.h5:infinite", "1; -inf");
    expect_refusal(FIXTURES "unusual.h5:huge", STRIA_BAD_FILE, "too large");
}

static void hdf5_from_a_column_major_writer_is_not_transposed(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "column_major.h5", "HDF5");
    assert_int_equal(expect_matrix(FIXTURES "column_major.h5:A", a).order, STRIA_ORDER_COLUMNS);
    expect_matrix(FIXTURES "column_major.h5:A/value", a);
    expect_matrix(FIXTURES "column_major.h5:s.A", a);
    expect_matrix(FIXTURES "column_major.h5:M", a);
    expect_matrix(FIXTURES "hdf5storage.mat:A", a);
    expect_matrix(FIXTURES "hdf5storage.mat:Z", z);
    expect_matrix(FIXTURES "column_major.h5:batch",
                  "0 1 2 3; 4 5 6 7; 8 9 10 11; 12 13 14 15; 16 17 18 19; 20 21 22 23");
    expect_refusal(FIXTURES "column_major.h5", STRIA_BAD_ARGUMENT, "A (6 x 4 matrix)");
    expect_refusal(FIXTURES "column_major.h5:label", STRIA_BAD_FILE, "not a numeric matrix");
    expect_refusal(FIXTURES "column_major.h5:none", STRIA_BAD_FILE, "(empty matrix)");
    expect_refusal(FIXTURES "column_major.h5:S", STRIA_BAD_FILE, "save -v7");
}

static void hdf5_links_are_followed(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "links.h5", "HDF5");
    expect_matrix(FIXTURES "links.h5:outside", z);
    expect_matrix(FIXTURES "links.h5:linked/A", a);
    expect_matrix(FIXTURES "links.h5:/soft/A", a);
    expect_matrix(FIXTURES "links.h5:virtual", a);
    expect_refusal(FIXTURES "links.h5:broken", STRIA_BAD_FILE, "(a link to something that is miss");
    expect_refusal(FIXTURES "../../fuzz/corpus/hdf5/unterminated_link", STRIA_BAD_FILE,
                   "cannot list");
}

static void hdf5_data_that_is_not_there_is_not_made_up(void **state)
{
    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "links.h5", "HDF5");
    expect_refusal(FIXTURES "links.h5:hollow", STRIA_BAD_FILE, "absent.h5:group/A is missing");
    expect_refusal(FIXTURES "sources.h5:nested_hollow", STRIA_BAD_FILE, "absent.h5:X is missing");
    expect_refusal(FIXTURES "sources.h5:circle", STRIA_BAD_FILE, "nested more than 8 deep");
    expect_refusal(FIXTURES "links.h5:gap", STRIA_BAD_FILE, "-999 is its _FillValue");
    expect_refusal(FIXTURES "links.h5:unwritten", STRIA_BAD_FILE, "missing values");
    expect_refusal(FIXTURES "netcdf.nc", STRIA_BAD_FILE, "-32767 is its _FillValue");
    expect_refusal(FIXTURES "netcdf.nc:x", STRIA_BAD_FILE, "(2 dimension) is not a numeric");
    expect_matrix(FIXTURES "links.h5:full", "1; 2");
}

/* The filter is h5py's own, but a plugin may supply it. */
static void a_missing_hdf5_filter_is_named(void **state)
{
    contents found;

    (void)state;
    require_library(STRIA_HAVE_HDF5, FIXTURES "unusual.h5:lzf", "HDF5");

    const stria_status status = try_reading(FIXTURES "unusual.h5:lzf", &found);
    free(found.values);
    if (status == STRIA_OK)
        skip();
    expect_failure(status, STRIA_UNSUPPORTED, "filter 32000 (lzf)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(gzip_is_read_through_all_its_members),
        FILE_TEST(bzip2_xz_and_zstd_are_read),
        FILE_TEST(npz_gives_the_named_array_or_the_only_one),
        FILE_TEST(every_sparse_layout_of_scipy_is_read),
        FILE_TEST(matlab_variables_are_read_in_every_version),
        FILE_TEST(a_damaged_matlab_file_is_refused),
        FILE_TEST(hdf5_datasets_are_read),
        FILE_TEST(hdf5_chunks_are_read_along_any_number_of_axes),
        FILE_TEST(hdf5_numbers_that_would_be_misread_are_refused),
        FILE_TEST(a_field_of_a_struct_is_read_by_its_name),
        FILE_TEST(an_empty_sparse_variable_is_zero_and_hides_no_other),
        FILE_TEST(hdf5_from_a_column_major_writer_is_not_transposed),
        FILE_TEST(hdf5_links_are_followed),
        FILE_TEST(hdf5_data_that_is_not_there_is_not_made_up),
        FILE_TEST(a_missing_hdf5_filter_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
