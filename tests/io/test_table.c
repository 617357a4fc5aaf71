/* Delimited text: as people save it, it is the same matrix, or a message that says why not. */
#include "files.h"

#include <locale.h>

static void every_way_of_saving_gives_the_same_matrix(void **state)
{
    static const char *const texts[] = {
        "1.5,-2\n3,4\n",
        "1.5;-2\n3;4",
        "1.5\t-2\n3\t4\n",
        "1.5|-2\n3|4\n",
        "  1.5   -2 \n\t3 \t 4\n",
        "1.5, -2\n3 , 4\n",
        "1.5,\t-2\n3,\t4\n",
        "\"1.5\",\"-2\"\n'3','4'\n",
        "\ufeff1.5,-2\r\n3,4\r\n",
        "1.5,-2\r3,4\r",
        "1.5,-2\r\r\n3,4\r\r\n\x1a",
        "\n\n1.5,-2\n\n3,4\n\n",
        "1.5,-2,,\n3,4,,\n,,,\n,,,\n",
        "# a\n% b\n! c\n// d\n1.5,-2 # e, f\n3,4 % g\n",
        "1.5 -2 ! one\n3 4\n",
        "+1.5,\u22122\n3.,.4e1\n",
        "0.15D1 -2d0\n3Q0 0.4E+01\n",
        "\xef\xbc\x91.5,\xc2\xa0-2\n3,4\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const stria_array array = reads(texts[i], "1.5 -2; 3 4");

        assert_int_equal(array.type, STRIA_DOUBLE);
        assert_string_equal(array.note, "");
    }
}

static void a_byte_order_mark_gives_the_encoding(void **state)
{
    static const char little[] = "\xff\xfe"
                                 "1\0\t\0\x12\x22"
                                 "2\0\r\0\n\0";
    static const char big[] = "\xfe\xff\0"
                              "1\0,\0-\0"
                              "2";
    static const uint32_t wide[] = {0xfeff, '1', ' ', 0x2212, '2'};

    (void)state;
    put_bytes("a.txt", little, sizeof little - 1);
    if (!STRIA_HAVE_ICU) {
        expect_refusal("a.txt", STRIA_BAD_FILE, "ICU");
        skip();
    }
    expect_matrix("a.txt", "1 -2");
    expect_matrix(put_bytes("a.txt", big, sizeof big - 1), "1 -2");
    expect_matrix(put_bytes("a.txt", wide, sizeof wide), "1 -2");
    expect_refusal(put_bytes("a.txt", big + 2, sizeof big - 3), STRIA_BAD_FILE, "byte-order mark");
    expect_refusal(put_bytes("a.txt", little, sizeof little - 2), STRIA_BAD_FILE, "line 2");
}

static void matlab_and_fortran_are_read_as_they_are_written(void **state)
{
    (void)state;
    reads("A = [1 2; 3 4];\n", "1 2; 3 4");
    reads("[1, 2; 3, 4]", "1 2; 3 4");
    reads("% mine\nA = [ ...\n  1 2 % one; ]\n  3 4; ...\n];\n\n% end\n", "1 2; 3 4");
    reads("b=[1;-2.5\n3]\n", "1; -2.5; 3");
    reads("z = [1 + 2i, 3]", "1,2 3");
    reads("[mm]\n1\n2\n", "1; 2");
    refuses("b = [1 2 ...\n 3 4]\n", "\"1 2 ...\": brackets may hold only");
    refuses("b = [1 2]';\n", "only one matrix");
    refuses("A = [1 2];\nb = [3 4];\n", "line 2");
    refuses("[2*3 1]", "plain numbers");
    refuses("[1 - 2]", "not a number");
    refuses("A = [1 pi; 3 4]", "\"pi\" is not a number");
    refuses("A = [1 2\n3 4\n", "before its ]");

    reads(" 1.5, 2*0.\n 2*0., 3.5\n", "1.5 0 0; 0 0 3.5");
    reads(" 3*1.D0\n 2*(1.0,2.0) 3\n", "1 1 1; 1,2 1,2 3");
    refuses("1 2\n3*0.\n", "line 1, column 3 is missing: line 2 has 3 columns");
    refuses("1 2*\n", "line 1, column 2");
    refuses("999999999999*0.\n", "is not a number");
}

static void octave_text_is_read_or_refused_for_its_true_cause(void **state)
{
    (void)state;
    reads("# name: A\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n", "1 2");
    reads("# name: A\n# type: matrix\n# rows: 2\n# columns: 3\n 0 1 2\n 1.5 0.5 2.5\n",
          "0 1 2; 1.5 0.5 2.5");
    refuses("# name: A\n# type: matrix\n# rows: 0\n# columns: 3\n", "holds no numbers");
    expect_refusal(put_text("a", "# name: A\n1 2\n# name: B\n3 4\n"), STRIA_UNSUPPORTED,
                   "one variable");
    expect_refusal("a:B", STRIA_UNSUPPORTED, "one variable");
    expect_refusal(put_text("a", "# name: A\n# type: complex diagonal matrix\n(1,0)\n"),
                   STRIA_UNSUPPORTED, "a full floating-point matrix");
}

static void complex_numbers_are_read_in_every_spelling(void **state)
{
    (void)state;
    assert_int_equal(reads("1,2\n3,4-1e1i\n", "1 2; 3 4,-10").type, STRIA_COMPLEX_DOUBLE);
    reads("1+2i,1+2j,1 + 2im,-2j\n", "1,2 1,2 1,2 0,-2");
    reads(" (1.0e+00+2.0e+00j)  (1+-2j)\n", "1,2 1,-2");
    reads("(1.0,2.0) (1.0D0, -2.0)\n", "1,2 1,-2");
    reads("1,5+2,5i;2\n", "1.5,2.5 2");
}

static void numbers_are_rounded_correctly_to_the_ends_of_the_range(void **state)
{
    (void)state;
    reads("4.9e-324,1.7976931348623157e308,1e-999,0.1234-100,9007199254740993\n",
          "4.9e-324 1.7976931348623157e308 0 0.1234e-100 9007199254740992");
    reads("nan,-Inf,infinity\n", "nan -inf inf");
    refuses("1,2\n3,1e309\n", "line 2, column 2: \"1e309\" is too large");
}

static void a_faulty_cell_is_named_with_its_line_and_column(void **state)
{
    (void)state;
    refuses("1,2,3\n4,5\n", "line 2, column 3 is missing: line 1 has 3 columns");
    refuses("1 2\n3 4 x\n", "line 2, column 3 is one too many");
    refuses("\"\"\n2.0\n3.0\n", "line 1, column 1 is empty");
    refuses("b\n1.0\n\"\"\n3.0\n", "line 3, column 1 is empty");
    refuses("b\n1.0\n\"\"\n", "line 3, column 1 is empty");
    refuses("1,,3\n4,5,6\n", "line 1, column 2 is empty");
    refuses("1\t\t3\n4\t5\t\n", "line 1, column 2 is empty");
    refuses("1,2\r\n\r\n3,4x\r\n", "line 3, column 2: \"4x\" is not a number");
    refuses("1 50 %\n", "column 3");
    refuses("(5),2\n", "\"(5)\" is not a number");
    refuses("1,2\n3,4\nthe end\n", "line 3, column 1");
    refuses("1;0x10\n", "\"0x10\"");
    refuses("x,y\n", "line 1: \"x,y\" is not a row of numbers");
    refuses("# nothing\n\n", "no numbers");
    refuses("", "empty");
}

/* Some lines are plain and go to the threads, and the rest do not. */
static void put_long_table(int64_t rows, int64_t faulty_row)
{
    FILE *file = fopen("long.csv", "w");

    assert_non_null(file);
    for (int64_t i = 0; i < rows; i++)
        assert_true(fprintf(file, "%" PRId64 "%s,0.5000000000000000,-1%s\r\n", i,
                            i % 150001 == 150000 ? "D0" : "", i == faulty_row ? "x" : "") > 0);
    assert_int_equal(fclose(file), 0);
}

static void a_file_of_many_buffers_keeps_its_rows_and_line_numbers(void **state)
{
    enum { ROWS = 350000 };
    contents found;

    (void)state;
    put_long_table(ROWS, -1);
    expect_ok(try_reading("long.csv", &found));
    assert_int_equal(found.rows, ROWS);
    for (int64_t i = 0; i < ROWS; i++)
        assert_true(found.values[3 * i] == (double)i && found.values[3 * i + 2] == -1);
    free(found.values);
    put_long_table(ROWS, 299999);
    expect_refusal("long.csv", STRIA_BAD_FILE, "line 300000, column 3");
}

static void a_line_beyond_the_limit_is_refused(void **state)
{
    enum { SIZE = 33 << 20 };
    char *line = malloc(SIZE);

    (void)state;
    memset(line, '1', SIZE);
    expect_refusal(put_bytes("a.csv", line, SIZE), STRIA_BAD_FILE, "limit of 32 MiB");
    free(line);
}

/* The build makes the locale, where the system has its source. */
static void the_locale_changes_nothing(void **state)
{
    const double values[] = {1.5, -0.25};
    char text[16] = "";
    stria_matrix read;

    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    expect_ok(stria_write_matrix(context, "a.csv", stria_row_major(values, 1, 2, 2)));
    expect_ok(stria_read_matrix(context, put_text("b.csv", "1.5,-2.5D-1"), 0, &read));
    assert_non_null(setlocale(LC_ALL, "C"));
    get_bytes("a.csv", text, sizeof text - 1);
    assert_string_equal(text, "1.5,-0.25\n");
    assert_memory_equal(read.data, values, sizeof values);
    free(read.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(every_way_of_saving_gives_the_same_matrix),
        FILE_TEST(a_byte_order_mark_gives_the_encoding),
        FILE_TEST(matlab_and_fortran_are_read_as_they_are_written),
        FILE_TEST(octave_text_is_read_or_refused_for_its_true_cause),
        FILE_TEST(complex_numbers_are_read_in_every_spelling),
        FILE_TEST(numbers_are_rounded_correctly_to_the_ends_of_the_range),
        FILE_TEST(a_faulty_cell_is_named_with_its_line_and_column),
        FILE_TEST(a_file_of_many_buffers_keeps_its_rows_and_line_numbers),
        FILE_TEST(a_line_beyond_the_limit_is_refused),
        FILE_TEST(the_locale_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
