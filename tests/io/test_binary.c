/* .npy, raw binary, and formats that are only named. The bytes here are little-endian. */
#include "files.h"

static const char *put_npy(int version, const char *dictionary, const void *data, size_t size)
{
    char bytes[512] = "\x93NUMPY";
    const size_t start = version == 1 ? 10 : 12;
    const size_t length = strlen(dictionary);

    bytes[6] = (char)version;
    bytes[8] = (char)length;
    memcpy(bytes + start, dictionary, length + 1);
    memcpy(bytes + start + length, data, size);
    return put_bytes("a.npy", bytes, start + length + size);
}

static const char *put_array(const char *type, const char *fortran, const char *shape,
                             const void *data, size_t size)
{
    char dictionary[128];

    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type, fortran, shape);
    return put_npy(1, dictionary, data, size);
}

static const double counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static void every_numeric_type_is_read_in_both_byte_orders(void **state)
{
    static const struct {
        const char *type, *bytes, *value;
        int size;
        stria_type read_as;
    } cases[] = {
        {"b1", "\x01", "1", 1, STRIA_DOUBLE},
        {"i1", "\xfe", "-2", 1, STRIA_DOUBLE},
        {"u1", "\xfe", "254", 1, STRIA_DOUBLE},
        {"i2", "\xfe\xff", "-2", 2, STRIA_DOUBLE},
        {"u2", "\xfe\xff", "65534", 2, STRIA_DOUBLE},
        {"i4", "\xfe\xff\xff\xff", "-2", 4, STRIA_DOUBLE},
        {"u4", "\xfe\xff\xff\xff", "4294967294", 4, STRIA_DOUBLE},
        {"i8", "\0\0\0\0\0\0\0\x80", "-0x1p63", 8, STRIA_DOUBLE},
        {"u8", "\0\0\0\0\0\0\0\x80", "0x1p63", 8, STRIA_DOUBLE},
        {"f2", "\0\xbe", "-1.5", 2, STRIA_DOUBLE},
        {"f2", "\x01\0", "0x1p-24", 2, STRIA_DOUBLE},
        {"f4", "\0\0\xc0\x3f", "1.5", 4, STRIA_FLOAT},
        {"f8", "\0\0\0\0\0\0\xf8\x3f", "1.5", 8, STRIA_DOUBLE},
        {"c8", "\0\0\xc0\x3f\0\0\0\x40", "1.5,2", 8, STRIA_COMPLEX_FLOAT},
    };

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const size_t k = i / 2;
        const int part = cases[k].type[0] == 'c' ? cases[k].size / 2 : cases[k].size;
        char type[16];
        char bytes[8];

        (void)snprintf(type, sizeof type, "'%c%s'", i % 2 ? '>' : '<', cases[k].type);
        for (int b = 0; b < cases[k].size; b++)
            bytes[b] = cases[k].bytes[i % 2 ? b ^ (part - 1) : b];
        put_array(type, "False", "()", bytes, (size_t)cases[k].size);
        assert_int_equal(expect_matrix("a.npy", cases[k].value).type, cases[k].read_as);
    }
}

static void a_long_double_is_rounded_unless_it_overflows(void **state)
{
    static const long double values[] = {1.5L, 1e400L};

    (void)state;
    expect_matrix(put_array("'<f16'", "False", "(1,)", values, sizeof *values), "1.5");
    expect_refusal(put_array("'<f16'", "False", "(2,)", values, sizeof values), STRIA_BAD_FILE,
                   "too large");
}

static void both_orders_and_all_versions_give_the_matrix_and_not_its_transpose(void **state)
{
    (void)state;
    for (int version = 1; version <= 3; version++) {
        expect_matrix(
            put_npy(version, "{'descr':'<f8','fortran_order':False,'shape':(2,3)}", counting, 48),
            "0 1 2; 3 4 5");
        expect_matrix(put_npy(version,
                              "{\"shape\": (2L, 3L), 'fortran_order': True, 'descr': '<f8'}",
                              counting, 48),
                      "0 2 4; 1 3 5");
    }
}

static void a_batch_is_its_matrices_stacked(void **state)
{
    const stria_array array = expect_matrix(put_array("'<f8'", "False", "(2, 3, 2)", counting, 96),
                                            "0 1; 2 3; 4 5; 6 7; 8 9; 10 11");

    (void)state;
    assert_true(array.axes == 3 && array.shape[0] == 2 && array.shape[1] == 3 &&
                array.shape[2] == 2);
    expect_matrix(put_array("'<f8'", "True", "(2, 3, 2)", counting, 96),
                  "0 6; 2 8; 4 10; 1 7; 3 9; 5 11");
}

static void further_axes_stack_in_the_order_of_c(void **state)
{
    stria_matrix matrix;

    (void)state;
    expect_matrix(put_array("'<f8'", "True", "(2, 3, 2, 1)", counting, 96),
                  "0; 6; 2; 8; 4; 10; 1; 7; 3; 9; 5; 11");
    expect_matrix(put_array("'<f8'", "True", "(1, 2, 1, 3, 2)", counting, 96),
                  "0 6; 2 8; 4 10; 1 7; 3 9; 5 11");
    expect_matrix(put_array("'<f8'", "True", "(1, 1, 3, 2)", counting, 48), "0 3; 1 4; 2 5");
    expect_failure(stria_read_matrix(context, "a.npy", 0, &matrix), STRIA_BAD_FILE,
                   "4 axes, and so is not a matrix");
}

static void a_header_that_claims_too_much_is_refused(void **state)
{
    static const char *const cases[][2] = {{"(2, 3)", "promises 48 bytes"},
                                           {"(1000000, 1000000)", "only 40 follow"},
                                           {"(1000000000000,)", "limit of 2^36"},
                                           {"(4294967296, 4294967296)", "limit of 2^56"},
                                           {"(-1, 2)", "negative"},
                                           {"(1,1,1,1,1,1,1,1,1)", "9 axes"},
                                           {"(1, x)", "byte 63"},
                                           {"(99999999999999999999,)", "malformed"}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(put_array("'<f8'", "False", cases[i][0], counting, 40), STRIA_BAD_FILE,
                       cases[i][1]);
    expect_refusal(put_bytes("a.npy", "\x93NUMPY\x02\0\xff\xff\xff\xff", 12), STRIA_BAD_FILE,
                   "limit is 1 MiB");
    expect_refusal(put_npy(1, "{'descr': '<f8'}", counting, 8), STRIA_BAD_FILE, "lacks");
}

static void a_format_that_is_not_read_is_named_with_a_way_out(void **state)
{
    (void)state;
    expect_refusal(put_array("'|O'", "False", "(1,)", counting, 8), STRIA_UNSUPPORTED, "pickled");
    expect_refusal(put_array("[('a', '<f8')]", "False", "(1,)", counting, 8), STRIA_UNSUPPORTED,
                   "structured");
    expect_refusal(put_array("'<U2'", "False", "(1,)", counting, 8), STRIA_UNSUPPORTED,
                   "not numeric");
    expect_refusal(put_text("a", "\x80\x04\x95..."), STRIA_UNSUPPORTED, "numpy.save");
    expect_refusal(put_text("a", "\xd0\xcf\x11\xe0"), STRIA_UNSUPPORTED, "CSV");
    expect_refusal(put_text("a", "[[1, 2], [3, 4]]"), STRIA_UNSUPPORTED, "JSON");
    expect_refusal(
        put_text("a", "Title\n  3  1  1  1\nRUA   1  1  1  0\n(16I5) (16I5) (3E26.18)\n"),
        STRIA_UNSUPPORTED, "readHB");
    expect_refusal(
        put_text("a", "Title\n  3  1  1  1\nRZA   2  2  1  0\n(16I5) (16I5) (3E26.18)\n"),
        STRIA_UNSUPPORTED, "Boeing file: take its Matrix Market form");
    expect_refusal(put_bytes("a", "X\n\0\0\0\3", 6), STRIA_UNSUPPORTED, "write.csv");
    expect_refusal(FIXTURES "workbook.xlsx", STRIA_UNSUPPORTED, ".xlsx");
    expect_refusal(put_bytes("a", counting, sizeof counting), STRIA_BAD_FILE, "--shape");
}

static void declare_raw(int64_t rows, int64_t cols, const char *type, stria_order order)
{
    read_options.raw_axes = 2;
    read_options.raw_shape[0] = rows;
    read_options.raw_shape[1] = cols;
    read_options.raw_type = type;
    read_options.raw_order = order;
}

static void raw_binary_is_what_the_caller_declares_if_its_size_agrees(void **state)
{
    (void)state;
    put_bytes("a", counting, 48);
    declare_raw(2, 3, NULL, STRIA_ORDER_COLUMNS);
    expect_matrix("a", "0 2 4; 1 3 5");
    expect_matrix(put_text("b", "7,8.5\n"), "7 8.5");
    declare_raw(3, 0, "float64", STRIA_ORDER_ROWS);
    expect_matrix("a", "0 1; 2 3; 4 5");
    declare_raw(3, 0, "complex-double", STRIA_ORDER_ANY);
    assert_int_equal(expect_matrix("a", "0,1; 2,3; 4,5").axes, 1);
    declare_raw(2, 3, NULL, STRIA_ORDER_ANY);
    expect_refusal("a", STRIA_BAD_ARGUMENT, "--order");
    declare_raw(2, 3, "float", STRIA_ORDER_ROWS);
    expect_refusal("a", STRIA_BAD_FILE,
                   "it has 48 bytes, but 2 x 3 elements of type float take 24");
    declare_raw(2, 3, "float7", STRIA_ORDER_ROWS);
    expect_refusal("a", STRIA_BAD_ARGUMENT, "\"float7\" is not a type");
}

static void the_markers_of_fortran_records_are_not_data(void **state)
{
    const int32_t whole[] = {16, 1, 2, 3, 4, 16};
    const int32_t by_column[] = {8, 1, 2, 8, 8, 3, 4, 8};

    (void)state;
    declare_raw(2, 2, "int32", STRIA_ORDER_COLUMNS);
    expect_matrix(put_bytes("a", whole, sizeof whole), "1 3; 2 4");
    expect_matrix(put_bytes("a", by_column, sizeof by_column), "1 3; 2 4");
}

static void raw_integers_do_not_pass_for_text(void **state)
{
    static const int16_t digits[] = {'1', '2', '\n', '3'};

    (void)state;
    read_options.raw_axes = 1;
    read_options.raw_type = "int16";
    expect_matrix(put_bytes("a.bin", digits, sizeof digits), "49; 50; 10; 51");
    read_options.raw_type = "uint8";
    expect_matrix(put_text("a.raw", "1 2"), "49; 32; 50");
    expect_matrix(put_text("a.txt", "1 2"), "1 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(every_numeric_type_is_read_in_both_byte_orders),
        FILE_TEST(a_long_double_is_rounded_unless_it_overflows),
        FILE_TEST(both_orders_and_all_versions_give_the_matrix_and_not_its_transpose),
        FILE_TEST(a_batch_is_its_matrices_stacked),
        FILE_TEST(further_axes_stack_in_the_order_of_c),
        FILE_TEST(a_header_that_claims_too_much_is_refused),
        FILE_TEST(a_format_that_is_not_read_is_named_with_a_way_out),
        FILE_TEST(raw_binary_is_what_the_caller_declares_if_its_size_agrees),
        FILE_TEST(the_markers_of_fortran_records_are_not_data),
        FILE_TEST(raw_integers_do_not_pass_for_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
