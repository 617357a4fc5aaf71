/* What the commas, points and spaces of delimited text are taken to mean. */
#include "files.h"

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

static void decimal_commas_are_read_where_the_file_shows_them(void **state)
{
    (void)state;
    assert_int_equal(reads("1,5;-2\n3;4,250\n", "1.5 -2; 3 4.25").decimal, STRIA_DECIMAL_COMMA);
    reads("1,;2,\n3,;4,5\n", "1 2; 3 4.5");
    reads("1,\t2.5\n3,\t4\n", "1 2.5; 3 4");
    reads("1,5\t-2\n3\t4,25\n", "1.5 -2; 3 4.25");
    reads("1,5 -2,0\n3,0 4,25\n", "1.5 -2; 3 4.25");
    reads("\"1,5\",-2\n3,\"4,25E0\"\n", "1.5 -2; 3 4.25");
    reads("1,5\n2,05\n3\n", "1.5; 2.05; 3");
    reads("1.234,5;2\n1.000;4\n", "1234.5 2; 1000 4");
    reads("\"x\"\n1,5\n2,5\n3,25\n", "1.5; 2.5; 3.25");
    reads("x\n1,5\n2\n", "1.5; 2");
    reads("257.2\n-8,680.09\n", "257.2; -8680.09");
    reads("x\n1 899.5\n7 751.25\n", "1899.5; 7751.25");
    reads("1.234.567\n2.500\n", "1234567; 2500");
    reads("1 200,5;2\n3;-4 000\n", "1200.5 2; 3 -4000");
    reads("1\u202f200.5\n2\u00a0500\n", "1200.5; 2500");
    reads("1'200.5;2\n3;4\u2019000\n", "1200.5 2; 3 4000");
    refuses("5'\n6'20\n", "is not a number");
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
    refuses("Kraft, kN\n1,5\n2,5\n", "is ambiguous");
    reads("x,y\n1.5,5\n2,5\n", "1.5 5; 2 5");
    refuses("1.200\n2.500\n", "is ambiguous");
    take_partner("0.5,0\n0,0.5\n");
    reads("1.200\n2.500\n", "1.2; 2.5");
    reads("1,05\n2,5\n", "1.05; 2.5");
    refuses("B\n1,2\n3,4\n", "is ambiguous");
    take_partner("1.200\t0\n0\t2.500\n");
    reads("1.5\n2\n", "1.5; 2");
    refuses("1,05\n2,5\n", "line 1 of partner.csv is ambiguous");
    take_partner("1,5\n2,5\n3,25\n");
    read_options.rhs_rows = 3;
    reads("1.5\n2\n3\n", "1.5; 2; 3");
    refuses("1,05\n2,5\n3,5\n", "line 1 of partner.csv is ambiguous");
    refuses("1,5\n2,5\n3,5\n", "is ambiguous");
    read_options.rhs_rows = 4;
    take_partner("0,1,2\n3,4,5\n1,3,5\n2,-1,5\n");
    refuses("0\n5\n6\n7\n", "--header yes");
    reads("4\n5\n6\n7\n", "4; 5; 6; 7");
    take_partner("0,1\n1,1\n2,1\n3,1\n");
    reads("0\n5\n6\n7\n", "0; 5; 6; 7");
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
    static const double cases[][6] = {{0, 1, 2, 0.5, 1.5, 2.5},     {2019, 2020, 2021, 1, 2, 3},
                                      {1, 200, 300.5, 2, 500, 100}, {1, 200.5, 2, 300.5, 3, 400.5},
                                      {0, 1, 0.5, 1.5, 2.5, 3.5},   {1, 200, 2, 500, 3, 100},
                                      {2, 2, 0.5, 1.5, 2.5, 3.5}};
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
    read_options.rhs_rows = 3;
    for (int first = 0; first < 2; first++) {
        const double numbered[] = {first, 0.5, first + 1, 7, first + 2, 9};

        expect_ok(stria_write_matrix(context, "b.txt", stria_row_major(numbered, 3, 2, 2)));
        expect_matrix("b.txt", first ? "1 0.5; 2 7; 3 9" : "0 0.5; 1 7; 2 9");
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

static void a_right_hand_side_is_cut_only_where_its_partner_is(void **state)
{
    (void)state;
    read_options.rhs_rows = 2;
    refuses("1,5\n2,25\n", "--decimal comma --thousands none (1 column)");
    refuses("1 200\n2 500\n", "--decimal point --thousands space (1 column)");
    reads("1.200\n2.500\n", "1.2; 2.5");
    reads("1,5\n2,-5\n", "1 5; 2 -5");
    reads("1 5\n2 25\n", "1 5; 2 25");
    take_partner("2,0\n0,2\n");
    reads("1,5\n2,25\n", "1 5; 2 25");
    refuses("1 200\n2 500\n", "is ambiguous");
    take_partner("2 0\n0 2\n");
    reads("1 200\n2 500\n", "1 200; 2 500");
    refuses("1,5\n2,25\n", "is ambiguous");
    take_partner(NULL);
    read_options.decimal = STRIA_DECIMAL_POINT;
    reads("1,5\n2,25\n", "1 5; 2 25");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(the_plain_reading_wins_when_nothing_speaks_against_it),
        FILE_TEST(decimal_commas_are_read_where_the_file_shows_them),
        FILE_TEST(an_ambiguous_comma_is_not_guessed_in_silence),
        FILE_TEST(a_partner_file_is_evidence),
        FILE_TEST(the_thousands_option_decides),
        FILE_TEST(what_is_written_is_never_ambiguous),
        FILE_TEST(a_late_row_still_counts_as_evidence),
        FILE_TEST(a_right_hand_side_is_cut_only_where_its_partner_is),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
