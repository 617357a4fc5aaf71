/* Titles, headers and labels of delimited text are told from its numbers, or an option is named. */
#include "files.h"

static void what_is_skipped_is_said(void **state)
{
    (void)state;
    reads_with_note("x,y\n1,2\n3,4\n", "1 2; 3 4", "line 1 (\"x,y\")");
    reads_with_note("Run 7 of 9\n\ncol 1,col 2\n1,2\n3,4\n", "1 2; 3 4", "text above it");
    reads_with_note("Matrix 3\n1 2 3\n4 5 6\n7 8 9\n", "1 2 3; 4 5 6; 7 8 9", "Matrix 3");
    reads_with_note("Design matrix\n1 2 3\n1 5 6\n", "1 2 3; 1 5 6", "Design matrix");
    reads_with_note("Test matrix 3\n1 2 3\n", "1 2 3", "Test matrix 3");
    reads_with_note("sep=;\n1;2\n3;4\n", "1 2; 3 4", "sep=;");
    reads_with_note("\"a, b\",1,2\nrow #2,3,4\n", "1 2; 3 4", "1 column of row labels");
    reads_with_note("day;x\n2024-01-31;1\n2024-02-01;2\n", "1; 2", "row labels");
    reads_with_note(",,\n,1,2\n,3,4\n", "1 2; 3 4", "1 column without values");
    reads_with_note("1\n\n3\n", "1; 3", "empty rows among the numbers, from line 2");
}

static void the_row_numbers_of_pandas_and_r_are_not_data(void **state)
{
    (void)state;
    reads_with_note(",a,b\n0,1,2\n1,3,4\n", "1 2; 3 4", "row labels");
    reads_with_note(",0,1\n0,1,2\n1,3,4\n", "1 2; 3 4", "row labels");
    reads_with_note("\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",3,4\n", "1 2; 3 4", "row labels");
    reads_with_note("\"V1\" \"V2\"\n\"1\" 1 2\n\"2\" 3 4\n", "1 2; 3 4", "row labels");
    reads(",a,a\n,x,y\nkey,,\n0,1,2\n1,3,4\n", "1 2; 3 4");
    reads("|    |   b |\n|---:|----:|\n|  0 | 1.5 |\n|  1 | 2   |\n", "1.5; 2");
    reads("| a | b |\n|---|---|\n| 0 | 5 |\n| 1 | 6 |\n", "0 5; 1 6");
    reads("|---|---|\n| 7 | 5 |\n| 1 | 6 |\n", "7 5; 1 6");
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
        "\"1\";\"2\"\n#1;1,5;2\nb;3;4\n",
        "a|1,5|2\nb|3|4\n",
        "\"1\" 1.5 2\n\"2\" 3 4\n",
        "\"1\";1,5;2\n\"2\";3;4\n",
        "NA,1.5,2\nEU,3,4\n",
        "NA;1,5;2\nEU;3;4\n",
        ",EU,NA\nEU,1.5,2\nNA,3,4\n",
        "Fe,1.5,2\n% Cr,3,4\n",
        "Fe,1.5,2\n%,3,4\n",
        "#;1,5;2\nFe;3;4\n",
        "# a comment\n,x,y\n#1,1.5,2\n# another, with 1\n#2,3,4\n",
        ",x,y\n# of a,1.5,2\nb,3,4\n",
        ",Fe,% Cr\n0,1.5,2\n1,3,4\n",
        ";# of a;# of b\n0;1,5;2\n1;3;4\n",
        "a,1.5,2,# a comment\nb,3,4,,% another\n",
        "Row 1\t1,5\t2\nRow 2\t3\t4\n",
        "# 5,6\n1.5,2\n% 7,8\n3,4\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        reads(texts[i], "1.5 2; 3 4");
    reads("NA;1,5\nEU;2,5\n", "1.5; 2.5");

    refuses("a|1,5\nb|2,5\n", "is ambiguous");
    refuses("a|9|4,5\nb|8|3,5\n", "is ambiguous");
    reads("a|7,1.5\nb|8,2.5\n", "1.5; 2.5");
    reads(",2019\n0,1.5\n1,2.5\n", "1.5; 2.5");
    reads("\"x\"\n\"1\" 1,5\n\"2\" 2,5\n", "1.5; 2.5");
    reads("\"1\" 1,5\n\"2\" 2,5\n", "1.5; 2.5");
    reads("\"1\" 1.5\n\"2\" 2.5\n", "1.5; 2.5");
    reads("\"x\"\n\"1\" 1.5\n\"2\" 2.5\n", "1.5; 2.5");
}

static void no_row_is_lost_to_its_label(void **state)
{
    static const char *const texts[] = {
        "% Cr, 1 200, 2 300\nFe, 3 400, 5 600\n",
        "\"1\";\"2\"\n% Cr;1200;2300\nFe;3400;5600\n",
        ",2019,2020\n% Cr,1200,2300\n% Ni,3400,5600\n",
        "\u00d6l % Fett,1200,2300\nFe,3400,5600\n",
        "Row 1, 1200, 2300\nRow 2, 3400, 5600\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        reads(texts[i], "1200 2300; 3400 5600");
    reads("Boston 1\nNew York 2\nRome 3\n", "1; 2; 3");
    reads("\"1\"\n2,7\n64,5\n", "2.7; 64.5");
    refuses("My data\n%Cr,2 346.5\nFe,7 198.5\n", "--thousands space");
    reads("Fe 3\nNi 2,05\nCu 1,05\n", "3; 2.05; 1.05");
    reads("Boston 1\nNew York 2\n", "1; 2");
    reads("1,2,3\n# 4,5,6\n", "1 2 3");
    refuses("Probe A 1,5\nProbe B 2,25\n", "--decimal comma");
    reads(",x\n#1,3\n#2,4\n#3,5\n", "3; 4; 5");

    read_options.rhs_rows = 3;
    reads("NA\t1,5\n% Cr\t2,5\nEU\t3,5\n", "1.5; 2.5; 3.5");
    reads("NA, 1 200, 2 300\n% Cr, 3 400, 5 600\nNi, 7, 8\n", "1200 2300; 3400 5600; 7 8");
    read_options.rhs_rows = 2;
    reads("\"2019\"\n% Cr\t3\nFe\t4\n", "3; 4");
    reads("\"1\"\n% Cr,3\nFe,4\n", "3; 4");
    reads("\"1\"\nFe;3\n% Cr;4\n", "3; 4");
}

static void a_mark_may_be_the_whole_label(void **state)
{
    static const char *const texts[] = {
        "#,1,2\n%,3,4\n",
        "NA,1,2\n#,3,4\n",

        ",x,y\nNA,1,2\nNA,3,4\n",
        "id\tx\ty\n#\t1\t2\n#\t3\t4\n",
        ",2019,2020\n#,1,2\n%,3,4\n",
        "\"1\",\"2\"\n#,1,2\n%,3,4\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        reads(texts[i], "1 2; 3 4");
    refuses("NA,1\nNA,2\n#,3\n", "--labels yes");
    refuses("%;1;2\nNA;3;4\n", "--labels yes");
    refuses(",x\n,1\n#,2\n,3\n", "--labels yes");
    refuses("id,x\n1,1.5\n#,2\n3,4\n", "--labels yes");
    reads("1.5 2\n# 3 4\n", "1.5 2");
    refuses("NA 1 2\n% 3 4\n", "--labels yes");
    refuses("2019,2020\n#,1,2\n%,3,4\n", "--header yes");
    refuses("id,2019,2020\n#,1,2\n%,3,4\n", "--header yes");
    refuses("#,2019,2020\nFe,1,2\n", "--labels yes");
    read_options.labels = STRIA_CHOICE_YES;
    reads("NA,1\nNA,2\n#,3\n", "1; 2; 3");
    reads("NA 1 2\n% 3 4\n", "1 2; 3 4");
}

static void a_ragged_row_does_not_pass_for_a_comment(void **state)
{
    static const char *const texts[] = {"Fe,1,2\n% Cr,3\nNi,4,5\n", "Fe,1,2\n% Cr,3,4,5\nNi,4,5\n",
                                        "%,3\nFe,1,2\nNi,4,5\n",    "Fe;1;2\nNi;4;5\n#3;;4\n",
                                        "Fe 1 2\n% Cr 3\nNi 4 5\n", "%Cr 3\nFe 1 2\nNi 4 5\n",
                                        ",x,y\n0,1,2\n#,3\n1,4,5\n"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        read_options.labels = STRIA_CHOICE_AUTO;
        refuses(texts[i], "may be a row, not a comment");
        read_options.labels = STRIA_CHOICE_YES;
        refuses(texts[i], ", column ");
    }
    read_options.labels = STRIA_CHOICE_AUTO;
    reads("# made on May 5, 2024\nFe,1,2\n# by hand, in ink\nNi,4,5\n", "1 2; 4 5");
    reads("# run 3\nFe 1 2\n# see table 2 and 3\nNi 4 5\n", "1 2; 4 5");
}

static void a_row_that_may_be_a_comment_or_title_needs_its_option(void **state)
{
    static const struct {
        const char *text, *if_yes, *if_no;
        bool is_header;
    } cases[] = {{"Fe 1 2\n% Cr 3 4\nNi 5 6\n", "1 2; 3 4; 5 6", "1 2; 5 6", false},
                 {"Fe,1,2\n#Cr,3,4\nNi,5,6\n", "1 2; 3 4; 5 6", "1 2; 5 6", false},
                 {"% 1 2\nFe 3 4\n", "1 2; 3 4", "3 4", false},
                 {"New York 1\nRome 2\n", "2", "1; 2", true},
                 {"Census\nPeople in 2019\nRome 2\n", "2", "2019; 2", true},

                 {"2019\n#1;3\n#2;4\n", "3; 4", "2019", true}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        stria_choice *option = cases[i].is_header ? &read_options.header : &read_options.labels;

        refuses(cases[i].text, cases[i].is_header ? "--header yes" : "--labels yes");
        *option = STRIA_CHOICE_YES;
        reads(cases[i].text, cases[i].if_yes);
        *option = STRIA_CHOICE_NO;
        reads(cases[i].text, cases[i].if_no);
        *option = STRIA_CHOICE_AUTO;
    }
    reads_with_note("Fe,1,2\n#Cr,3,4\n", "1 2; 3 4", "line 2 as a row");
    refuses(",x,y\nFe,,\nNi,1,2\n", "line 2: \"Fe,,\" has no values");
    reads("Alloys,,\n,x,y\nNi,1,2\n", "1 2");
    read_options.labels = STRIA_CHOICE_NO;
    reads("Fe,1,2\n#Cr,3,4\n", "1 2");
    reads("Alloys,,\nNi,1,2\n", "1 2");
}

static void a_header_or_label_that_may_be_data_needs_its_option(void **state)
{
    static const char *const headers[][3] = {
        {"0,1,2\n1.5,2.0,1e-05\n", "1.5 2 1e-5", "0 1 2; 1.5 2 1e-5"},
        {"0,1\n1.5,2.0\n3.0,4.0\n", "1.5 2; 3 4", "0 1; 1.5 2; 3 4"},
        {"0,1,2\n4,1,7\n1,3,5\n2,9,5\n", "4 1 7; 1 3 5; 2 9 5", "0 1 2; 4 1 7; 1 3 5; 2 9 5"},
        {"2 2\n1.5 2.0\n3.0 4.0\n", "1.5 2; 3 4", "2 2; 1.5 2; 3 4"},
        {"2019,2020\n1.5,2\n", "1.5 2", "2019 2020; 1.5 2"},
        {"\"1\",\"2\"\n\"1.5\",\"2\"\n\"3\",\"4\"\n", "1.5 2; 3 4", "1 2; 1.5 2; 3 4"},
        {"\"10\",\"20\",\"50\"\n\"1,5\",\"2\",\"3\"\n", "1.5 2 3", "10 20 50; 1.5 2 3"},
        {"\"1\"\n\"1.5\"\n", "1.5", "1; 1.5"},
        {"\"0.5\" \"1.0\"\n1 2\n", "1 2", "0.5 1; 1 2"},
        {"\"0\",\"1\"\n\"7\",\"2\"\n\"3\",\"4\"\n", "7 2; 3 4", "0 1; 7 2; 3 4"},
        {"year,2015,2020\na,1,2\n", "1 2", "2015 2020; 1 2"}};
    static const char *const labels[][3] = {
        {",a\n0.5,1\n1.5,2\n", "1; 2", "0.5 1; 1.5 2"},
        {"0,4,1,7\n1,1,3,5\n2,2,9,5\n", "4 1 7; 1 3 5; 2 9 5", "0 4 1 7; 1 1 3 5; 2 2 9 5"},
        {",,a\n0,0,5\n0,1,6\n", "5; 6", "0 0 5; 0 1 6"},
        {"V1 V2\n1 5 6\n2 7 8\n", "5 6; 7 8", "1 5 6; 2 7 8"},
        {" x y\n2 5 6\n7 8 9\n", "5 6; 8 9", "2 5 6; 7 8 9"},
        {"x\ty\n2\t5\t6\n7\t8\t9\n", "5 6; 8 9", "2 5 6; 7 8 9"},
        {"x y\n5 62 126\n2 59 117\n", "62 126; 59 117", "5 62 126; 2 59 117"},
        {"x\n4\t1.5\n0\t2\n7\t3\n", "1.5; 2; 3", "4 1.5; 0 2; 7 3"},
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
    reads("\"1\",\"2\"\n\"3\",\"4\"\n", "1 2; 3 4");
    refuses("1a,2b\n1,2\n", "--header yes");
    refuses("2024Q1,2024Q2\n1,2\n", "--header yes");
    refuses("1a,1,2\n2b,3,4\n", "--labels yes");
    refuses("a,1\nb,2\nTotal,3\n", "line 3: its label says that it is a sum");
    refuses("a,1\nb,2\nGrand Total,3\n", "line 3: its label says that it is a sum");
    read_options.header = read_options.labels = STRIA_CHOICE_YES;
    reads("1a,2b,3c\n1a,1,2\n7,3,4\n", "1 2; 3 4");
    reads("x\n1\n2\n", "1; 2");
    reads("x y\n1 5 6\n2 7 8\n", "5 6; 7 8");
    reads("Census\n2019 2020\n1 5 6\n2 7 8\n", "5 6; 7 8");
    read_options.labels = STRIA_CHOICE_AUTO;
    refuses("x y\n1 5 6\n2 7 8\n", "--labels yes");
    reads("My data\n10 20 30\n1.5 2 3\n", "1.5 2 3");
}

static void a_damaged_row_does_not_pass_for_a_header_label_or_comment(void **state)
{
    (void)state;
    refuses("abc,2\n3,4\n", "line 1, column 1");
    refuses(",2\n3,-4\n", "line 1: \",2\" may name the columns");
    refuses("1,2\n,-4\n", "line 2, column 1 is empty");
    refuses("id,x,y\na,,2\nb,3,4\n", "line 2, column 2 is empty");
    refuses("1\uff0c2\n3\uff0c4\n", "line 1, column 1");
    refuses("1,abc\n3,4\n", "line 1, column 2");
    refuses("1,2,note\n3,4\n", "line 1, column 3");
    refuses("x,y,note\n1,2,new\n3,4,old\n", "labels must stand to the left");
    refuses("NA\n2\n", "line 1, column 1");
    refuses("-1.#IND\n2\n", "line 1, column 1");
    refuses("\u221e,1\n\u221e,2\n", "line 1, column 1");
    refuses("O.5\n2\n", "line 1, column 1");
    refuses(",a\n0,\n1,\n", "--labels yes");
    refuses(",a,b\n0,1.5,\n1,2.5,\n", "--labels yes");
    refuses("a,1\nb,2\nPage 1\n", "line 3, column 2");
    refuses("Fe 1\nNi 2\n3\n", "line 1, column 1");
    refuses("a,NA,NA\nb,1,2\n", "line 1, column 2");
    refuses("Fe,1\n% Cr,NA\nNi,2\n", "line 2: \"% Cr,NA\" may be a row");
    refuses("$1,2\n$3,4\n", "line 1, column 1");
    refuses("1,2\n#DIV/0!,4\n5,6\n", "line 2, column 1");
    refuses("1;2\n#NV;4\n5;6\n", "line 2, column 1");
    refuses("1\n#VALEUR!\n3\n", "line 2, column 1");
    refuses("1,2\n#N/D,4\n5,6\n", "line 2, column 1");
    refuses("1,2\n###,4\n5,6\n", "line 2, column 1");
    reads("#!/bin/cat\n#X,Y\n### A\n####\n1,2\n", "1 2");
    refuses("1.0 +2.0i\n3.0 -4.0i\n", "imaginary part");
}

static void the_rows_of_a_right_hand_side_are_evidence(void **state)
{
    (void)state;
    read_options.rhs_rows = 2;
    reads_with_note("0\n1.5\n2.0\n", "1.5; 2", "as a title or header");
    reads("0,1\n1.5,2.0\n3.0,4.0\n", "1.5 2; 3 4");
    reads("2019 2020\n1 2\n3 4\n", "1 2; 3 4");
    reads("0\n1.5\n", "0; 1.5");
    refuses("0\n1\n2\n", "--header yes");
    refuses("2019\n1.5\n2.5\n", "--header yes");
    read_options.rhs_rows = 3;
    refuses("0;12\n1;25\n2;31\n", "--labels yes");
    reads("0\n1.5\n2.0\n", "0; 1.5; 2");
    reads("0,1\n1.5,2.0\n3.0,4.0\n", "0 1; 1.5 2; 3 4");
    reads("1 4\n2 5\n3 6\n", "1 4; 2 5; 3 6");
    reads("1.0,1.5\n2.0,2.5\n3.0,4\n", "1 1.5; 2 2.5; 3 4");
    reads("id,b\n1,1.5\n2,2.5\n3,4\n", "1 1.5; 2 2.5; 3 4");
    refuses("1 1.5\n2 2.5\n3 4\n", "--labels yes");
    refuses("Fe %Cr\n1 1.5 2\n2 2.5 3\n3 4 5\n", "--labels yes");
    refuses("%Cr\n1 1.5\n2 2.5\n3 4\n", "--labels yes");
    refuses("0,1.5\n1,2.5\n2,4\n", "--labels yes");
    refuses("Node 1 1.5\nNode 2 2\nNode 3 3\n", "--labels yes");
    reads("Fe 1 1.5\nNi 2 2\nCu 4 3\n", "1 1.5; 2 2; 4 3");
    read_options.labels = STRIA_CHOICE_YES;
    reads("Node 1 1.5\nLeft node 2 2\nNode 3 3\n", "1.5; 2; 3");
    read_options.labels = STRIA_CHOICE_NO;
    reads("Node 1 1.5\nNode 2 2\nNode 3 3\n", "1 1.5; 2 2; 3 3");
    read_options.header = STRIA_CHOICE_YES;
    reads("0\n1\n2\n3\n", "1; 2; 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(what_is_skipped_is_said),
        FILE_TEST(the_row_numbers_of_pandas_and_r_are_not_data),
        FILE_TEST(names_may_look_like_numbers_or_comments),
        FILE_TEST(no_row_is_lost_to_its_label),
        FILE_TEST(a_mark_may_be_the_whole_label),
        FILE_TEST(a_ragged_row_does_not_pass_for_a_comment),
        FILE_TEST(a_row_that_may_be_a_comment_or_title_needs_its_option),
        FILE_TEST(a_header_or_label_that_may_be_data_needs_its_option),
        FILE_TEST(a_damaged_row_does_not_pass_for_a_header_label_or_comment),
        FILE_TEST(the_rows_of_a_right_hand_side_are_evidence),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
