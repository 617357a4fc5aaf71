/* Delimited text: as people save it, it is the same matrix, or a message that says why not. */
#include "files.h"

#include <locale.h>

static stria_array reads(const char *text, const char *values)
{
    return expect_matrix(put_text("a.csv", text), values);
}

static void reads_with_note(const char *text, const char *values, const char *note)
{
    const stria_array array = reads(text, values);

    if (!strstr(array.note, note))
        fail_msg("the note is [%s], without [%s]", array.note, note);
}

static void refuses(const char *text, const char *words)
{
    expect_refusal(put_text("a.csv", text), STRIA_BAD_FILE, words);
}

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

static void what_is_skipped_is_said(void **state)
{
    (void)state;
    reads_with_note("x,y\n1,2\n3,4\n", "1 2; 3 4", "line 1 (\"x,y\")");
    reads_with_note("Run 7 of 9\n\ncol 1,col 2\n1,2\n3,4\n", "1 2; 3 4", "2 lines");
    reads_with_note("Matrix 3\n1 2 3\n4 5 6\n", "1 2 3; 4 5 6", "Matrix 3");
    reads_with_note("Test matrix 3\n1 2 3\n", "1 2 3", "Test matrix 3");
    reads_with_note("sep=;\n1;2\n3;4\n", "1 2; 3 4", "sep=;");
    reads_with_note("\"a, b\",1,2\nrow #2,3,4\n", "1 2; 3 4", "1 column of row labels");
    reads_with_note("day;x\n2024-01-31;1\n2024-02-01;2\n", "1; 2", "row labels");
    reads_with_note(",,\n,1,2\n,3,4\n", "1 2; 3 4", "1 empty column");
    reads_with_note("1\n\n3\n", "1; 3", "empty rows among the numbers, from line 2");
}

static void the_row_numbers_of_pandas_and_r_are_not_data(void **state)
{
    (void)state;
    reads_with_note(",a,b\n0,1,2\n1,3,4\n", "1 2; 3 4", "row labels");
    reads_with_note(",0,1\n0,1,2\n1,3,4\n", "1 2; 3 4", "row labels");
    reads_with_note("\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",3,4\n", "1 2; 3 4", "row labels");
    reads_with_note("\"V1\" \"V2\"\n\"1\" 1 2\n\"2\" 3 4\n", "1 2; 3 4", "row labels");
    reads("id,a\n0,5\n1,6\n", "0 5; 1 6");
}

static void names_may_look_like_numbers_or_comments(void **state)
{
    static const char *const texts[] = {
        "x.1,x.2\n1.5,2\n3,4\n",
        "X1.5 X2.5\n1.5 2\n3 4\n",
        "1st,2nd\n1.5,2\n3,4\n",
        ",2019,2020\na,1.5,2\nb,3,4\n",
        ",10,20\na,1.5,2\nb,3,4\n",
        ",2019,2020\n0,1.5,2\n1,3,4\n",
        ",2019,2020\nNA,1.5,2\nEU,3,4\n",
        ",2019,2020\n% Cr,1.5,2\nNi,3,4\n",
        "2019 2020\na 1.5 2\nb 3 4\n",
        "\"2019\",\"2020\"\n1.5,2\n3,4\n",
        "\"\",\"1\",\"2\"\n\"1\",1.5,2\n\"2\",3,4\n",
        "\"1\" \"2\"\n\"1\" 1.5 2\n\"2\" 3 4\n",
        "\"1\" 1.5 2\n\"2\" 3 4\n",
        "\"1\";1,5;2\n\"2\";3;4\n",
        "NA,1.5,2\nEU,3,4\n",
        ",EU,NA\nEU,1.5,2\nNA,3,4\n",
        "Fe,1.5,2\n% Cr,3,4\n",
        "Fe,1.5,2\n%,3,4\n",
        "#;1,5;2\nFe;3;4\n",
        "# a comment\n,x,y\n#1,1.5,2\n# another, with 1\n#2,3,4\n",
        ",x,y\n# of a,1.5,2\nb,3,4\n",
        "Row 1\t1,5\t2\nRow 2\t3\t4\n",
        "# 5,6\n1.5,2\n% 7,8\n3,4\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        reads(texts[i], "1.5 2; 3 4");
    reads("\"1\" 1.5\n\"2\" 2.5\n", "1.5; 2.5");
    reads("\"x\"\n\"1\" 1.5\n\"2\" 2.5\n", "1.5; 2.5");
}

static void the_plain_reading_wins_when_nothing_speaks_against_it(void **state)
{
    static const char *const cases[][2] = {
        {"1,5\n2,5\n3,25\n", "1 5; 2 5; 3 25"},
        {"100,200\n300,400\n", "100 200; 300 400"},
        {"100 200\n300 400\n", "100 200; 300 400"},
        {"\t100 200\n\t300 400\n", "100 200; 300 400"},
        {"1.200\n2.500\n", "1.2; 2.5"},
        {"1.200\t2.500\n3.125\t0\n", "1.2 2.5; 3.125 0"},
        {"Title\n\n1,2\n3,4\n", "1 2; 3 4"},
        {"Matrix\n1 5\n3 6\n", "1 5; 3 6"},
        {"x,y\n1,234.5\n2,345.5\n", "1 234.5; 2 345.5"},
        {"0,1\n-2.5,-0.5\n", "0 1; -2.5 -0.5"},
        {"0\n0.5\n1.0\n", "0; 0.5; 1"},
        {"0,1,2\n-1,-2,-3\n", "0 1 2; -1 -2 -3"},
        {"0 1\n-1 -2\n3 4\n", "0 1; -1 -2; 3 4"},
        {"1.125\n300\n", "1.125; 300"},
        {"1.200,30,1\n4,5,6\n", "1.2 30 1; 4 5 6"},
        {"0,1,2\n3,4.5,6\n", "0 1 2; 3 4.5 6"},
        {"1,2,3\n4.5,5.5,6.5\n", "1 2 3; 4.5 5.5 6.5"},
        {"2019,2020\n2021,2022\n", "2019 2020; 2021 2022"},
        {"01,02\n03,04\n", "1 2; 3 4"},
        {"Row 1\t5\nRow 2\t6\n", "5; 6"},
        {"1.234,5.5\n2.345,5\n", "1.234 5.5; 2.345 5"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        reads(cases[i][0], cases[i][1]);
    reads_with_note(cases[0][0], cases[0][1], "--decimal comma");
}

static void a_header_or_label_that_may_be_data_needs_its_option(void **state)
{
    static const char *const headers[][3] = {
        {"0,1,2\n1.5,2.0,1e-05\n", "1.5 2 1e-5", "0 1 2; 1.5 2 1e-5"},
        {"0,1\n1.5,2.0\n3.0,4.0\n", "1.5 2; 3 4", "0 1; 1.5 2; 3 4"},
        {"2019,2020\n1.5,2\n", "1.5 2", "2019 2020; 1.5 2"},
        {"year,2015,2020\na,1,2\n", "1 2", "2015 2020; 1 2"}};
    static const char *const labels[][3] = {{",a\n0.5,1\n1.5,2\n", "1; 2", "0.5 1; 1.5 2"},
                                            {",,a\n0,0,5\n0,1,6\n", "5; 6", "0 0 5; 0 1 6"},
                                            {"V1 V2\n1 5 6\n2 7 8\n", "5 6; 7 8", "1 5 6; 2 7 8"},
                                            {"V1\n3 5.5\n7 6\n", "5.5; 6", "3 5.5; 7 6"},
                                            {"   a\n0  5\n1  6\n", "5; 6", "0 5; 1 6"}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(headers) + COUNT_OF(labels); i++) {
        const bool is_header = i < COUNT_OF(headers);
        const char *const *each = is_header ? headers[i] : labels[i - COUNT_OF(headers)];
        stria_choice *option = is_header ? &read_options.header : &read_options.labels;

        refuses(each[0], is_header ? "--header yes" : "--labels yes");
        *option = STRIA_CHOICE_YES;
        reads(each[0], each[1]);
        *option = STRIA_CHOICE_NO;
        reads(each[0], each[2]);
        *option = STRIA_CHOICE_AUTO;
    }
    refuses("1a,2b\n1,2\n", "--header yes");
    refuses("2024Q1,2024Q2\n1,2\n", "--header yes");
    refuses("1a,1,2\n2b,3,4\n", "--labels yes");
    refuses("a,1\nb,2\nTotal,3\n", "line 3: its label says that it is a sum");
    read_options.header = read_options.labels = STRIA_CHOICE_YES;
    reads("1a,2b,3c\n1a,1,2\n7,3,4\n", "1 2; 3 4");
    reads("x\n1\n2\n", "1; 2");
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
    refuses("b = [1 2]';\n", "only one matrix");
    refuses("A = [1 2];\nb = [3 4];\n", "line 2");
    refuses("[2*3 1]", "plain numbers");
    refuses("[1 - 2]", "not a number");
    refuses("A = [1 pi; 3 4]", "\"pi\" is not a number");
    refuses("A = [1 2\n3 4\n", "before its ]");

    reads(" 1.5, 2*0.\n 2*0., 3.5\n", "1.5 0 0; 0 0 3.5");
    reads(" 3*1.D0\n 2*(1.0,2.0) 3\n", "1 1 1; 1,2 1,2 3");
    refuses("1 2\n3*0.\n", "line 2, column 3 is one too many");
    refuses("1 2*\n", "line 1, column 2");
    refuses("999999999999*0.\n", "is not a number");
}

static void octave_text_is_read_or_refused_for_its_true_cause(void **state)
{
    (void)state;
    reads("# name: A\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n", "1 2");
    expect_refusal(put_text("a", "# name: A\n1 2\n# name: B\n3 4\n"), STRIA_UNSUPPORTED,
                   "one variable");
    expect_refusal(put_text("a", "# name: A\n# type: complex diagonal matrix\n(1,0)\n"),
                   STRIA_UNSUPPORTED, "a full floating-point matrix");
}

static void decimal_commas_are_read_where_the_file_shows_them(void **state)
{
    (void)state;
    assert_int_equal(reads("1,5;-2\n3;4,250\n", "1.5 -2; 3 4.25").decimal, STRIA_DECIMAL_COMMA);
    reads("1,5\t-2\n3\t4,25\n", "1.5 -2; 3 4.25");
    reads("1,5 -2,0\n3,0 4,25\n", "1.5 -2; 3 4.25");
    reads("\"1,5\",-2\n3,\"4,25E0\"\n", "1.5 -2; 3 4.25");
    reads("1,5\n2,05\n3\n", "1.5; 2.05; 3");
    reads("1.234,5;2\n1.000;4\n", "1234.5 2; 1000 4");
    reads("\"x\"\n1,5\n2,5\n3,25\n", "1.5; 2.5; 3.25");
    reads("x\n1,5\n2\n", "1.5; 2");
    reads("1.234.567\n2.500\n", "1234567; 2500");
    reads("1 200,5;2\n3;-4 000\n", "1200.5 2; 3 -4000");
    reads("1\u202f200.5\n2\u00a0500\n", "1200.5; 2500");
    reads("1 200\n2 050\n", "1200; 2050");
    reads("\"1,234.5\",2\n\"1,000\",4\n", "1234.5 2; 1000 4");
}

static void an_ambiguous_comma_is_not_guessed_in_silence(void **state)
{
    static const char *const texts[] = {
        "1,5\n2\n",           "2\n1,2\n3,4\n",          "1,2345678\n2,5\n",
        "1,5E-05\n2,5E+01\n", "1,000\n2,500\n",         "1,234.5\n2,345.5\n",
        "1.234,5\n2.345,5\n", "1 200,5\n2 500,25\n",    "1 200.5\n2 500.25\n",
        "1 200\n300\n",       "1.200;300\n4;2.500\n",   "1 234\t2 345\n3 456\t4 567\n",
        "a 1,5\nb 2,5\n",     "Force (kN)\n1,5\n2,5\n", "1.200\n12.500\n300\n"};

    (void)state;
    refuses("1,234\t5\n6\t7\n",
            "line 1: \"1,234 5\" is ambiguous: give --decimal comma --thousands "
            "none (2 columns), or --decimal point --thousands comma (2 columns)");
    refuses("1,5;2\n3;4.5\n", "line 2, column 2: \"4.5\" is not a number with a decimal comma");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        refuses(texts[i], "is ambiguous");

    read_options.decimal = STRIA_DECIMAL_COMMA;
    reads("1,234\t5\n6\t7\n", "1.234 5; 6 7");
    reads("1,5\n2,5\n", "1.5; 2.5");
    refuses("1.5;2\n", "not a number with a decimal comma");

    read_options.decimal = STRIA_DECIMAL_POINT;
    reads("1,234\t5\n6\t7\n", "1234 5; 6 7");
    reads("1,05\n2,5\n", "1 5; 2 5");

    read_options.decimal = STRIA_DECIMAL_PREFER_COMMA;
    reads("1,5\n2,5\n", "1.5; 2.5");
    reads("1.5,2\n3,4\n", "1.5 2; 3 4");
    reads("1.25\n2.500\n", "1.25; 2.5");
    refuses("1.200\n2.500\n", "is ambiguous");
    refuses("1 200\n2 500\n", "is ambiguous");
}

static void take_partner(const char *text)
{
    stria_reader *partner = NULL;

    stria_reader_destroy((stria_reader *)read_options.partner);
    if (text)
        expect_ok(stria_reader_open(context, put_text("partner.csv", text), NULL, &partner));
    read_options.partner = partner;
}

static void a_partner_file_is_evidence(void **state)
{
    (void)state;
    take_partner("0,5;0\n0;0,5\n");
    reads("1,5\n2,5\n", "1.5; 2.5");
    reads("x,y\n1,5\n2,5\n", "1 5; 2 5");
    refuses("1.200\n2.500\n", "is ambiguous");
    take_partner("0.5,0\n0,0.5\n");
    reads("1.200\n2.500\n", "1.2; 2.5");
    reads("1,05\n2,5\n", "1.05; 2.5");
    reads("1,1.5\n2,2.5\n3,4\n", "1 1.5; 2 2.5; 3 4");
    refuses("0,1.5\n1,2.5\n2,4\n", "--labels yes");
    reads("0\n1.5\n", "0; 1.5");
    refuses("0\n1\n2\n", "--header yes");
    read_options.header = STRIA_CHOICE_YES;
    reads("0\n1\n2\n", "1; 2");
    read_options.header = STRIA_CHOICE_AUTO;
    refuses("B\n1,2\n3,4\n", "is ambiguous");
    take_partner("1.200\t0\n0\t2.500\n");
    reads("1.5\n2\n", "1.5; 2");
    refuses("1,05\n2,5\n", "line 1 of partner.csv is ambiguous");
    take_partner(NULL);
}

static void the_thousands_option_decides(void **state)
{
    (void)state;
    read_options.thousands = STRIA_THOUSANDS_NONE;
    reads("1,234.5\n2,345.5\n", "1 234.5; 2 345.5");
    reads("1 200,5\n2 500,25\n", "1 200.5; 2 500.25");
    read_options.thousands = STRIA_THOUSANDS_COMMA;
    reads("1,200\n2,500\n", "1200; 2500");
    read_options.thousands = STRIA_THOUSANDS_POINT;
    reads("1.200\n2.500\n", "1200; 2500");
    read_options.thousands = STRIA_THOUSANDS_SPACE;
    reads("1 234\t2 345\n", "1234 2345");
    reads("1 200\n2 500\n", "1200; 2500");
    read_options.decimal = STRIA_DECIMAL_COMMA;
    reads("1 200,5\n2 500,25\n", "1200.5; 2500.25");
    read_options.thousands = STRIA_THOUSANDS_COMMA;
    expect_refusal(put_text("a.csv", "1\n"), STRIA_BAD_ARGUMENT, "must differ");
}

static void what_is_written_is_never_ambiguous(void **state)
{
    static const double cases[][6] = {{0, 1, 2, 0.5, 1.5, 2.5},
                                      {2019, 2020, 2021, 1, 2, 3},
                                      {1, 200, 300.5, 2, 500, 100},
                                      {1, 200.5, 2, 300.5, 3, 400.5},
                                      {0, 1, 0.5, 1.5, 2.5, 3.5}};
    stria_matrix read;

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *path = i % 2 ? "a.txt" : "a.csv";
        const int64_t cols = i / 2 >= 3 ? 2 : 3;

        expect_ok(
            stria_write_matrix(context, path, stria_row_major(cases[i / 2], 6 / cols, cols, cols)));
        expect_ok(stria_read_matrix(context, path, 0, &read));
        assert_memory_equal(read.data, cases[i / 2], sizeof *cases);
        free(read.data);
    }
}

/* Rows far down a file are tried only if they bring something new. */
static void a_late_row_still_counts_as_evidence(void **state)
{
    enum { ROWS = 20000 };
    static const char *const last[] = {"1,5;2", "1.5;2", "1;2i"};
    static char text[4 * ROWS + 8];
    contents found;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(last); i++) {
        char *end = text;

        for (int row = 0; row < ROWS; row++)
            end = stpcpy(end, "1;2\n");
        stpcpy(end, last[i]);
        expect_ok(try_reading(put_text("a.csv", text), &found));
        assert_true(found.values[2L * ROWS] + found.values[2L * ROWS + 1] ==
                    (i < 2 ? 3.5 : 1 + 2 * I));
        free(found.values);
    }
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
    refuses("1 2\n3 4 5\n", "line 2, column 3 is one too many");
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

static void a_damaged_row_does_not_pass_for_a_header_label_or_comment(void **state)
{
    (void)state;
    refuses("abc,2\n3,4\n", "line 1, column 1");
    refuses(",2\n3,4\n", "line 1, column 1 is empty");
    refuses("1,abc\n3,4\n", "line 1, column 2");
    refuses("1,2,note\n3,4\n", "line 1, column 3");
    refuses("NA\n2\n", "line 1, column 1");
    refuses("-1.#IND\n2\n", "line 1, column 1");
    refuses("\u221e,1\n\u221e,2\n", "line 1, column 1");
    refuses("O.5\n2\n", "line 1, column 1");
    refuses("a,NA,NA\nb,1,2\n", "line 1, column 2");
    refuses("Fe,1\n% Cr,NA\nNi,2\n", "line 2, column 2");
    refuses("$1,2\n$3,4\n", "line 1, column 1");
    refuses("1,2\n#DIV/0!,4\n5,6\n", "line 2, column 1");
    refuses("1.0 +2.0i\n3.0 -4.0i\n", "imaginary part");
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
        FILE_TEST(what_is_skipped_is_said),
        FILE_TEST(the_row_numbers_of_pandas_and_r_are_not_data),
        FILE_TEST(names_may_look_like_numbers_or_comments),
        FILE_TEST(the_plain_reading_wins_when_nothing_speaks_against_it),
        FILE_TEST(a_header_or_label_that_may_be_data_needs_its_option),
        FILE_TEST(matlab_and_fortran_are_read_as_they_are_written),
        FILE_TEST(octave_text_is_read_or_refused_for_its_true_cause),
        FILE_TEST(a_partner_file_is_evidence),
        FILE_TEST(the_thousands_option_decides),
        FILE_TEST(what_is_written_is_never_ambiguous),
        FILE_TEST(a_late_row_still_counts_as_evidence),
        FILE_TEST(decimal_commas_are_read_where_the_file_shows_them),
        FILE_TEST(an_ambiguous_comma_is_not_guessed_in_silence),
        FILE_TEST(complex_numbers_are_read_in_every_spelling),
        FILE_TEST(numbers_are_rounded_correctly_to_the_ends_of_the_range),
        FILE_TEST(a_faulty_cell_is_named_with_its_line_and_column),
        FILE_TEST(a_damaged_row_does_not_pass_for_a_header_label_or_comment),
        FILE_TEST(a_file_of_many_buffers_keeps_its_rows_and_line_numbers),
        FILE_TEST(a_line_beyond_the_limit_is_refused),
        FILE_TEST(the_locale_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
