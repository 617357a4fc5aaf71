/* Matrix Market. */
#include "files.h"

static const char *put_market(const char *text)
{
    char all[512];

    (void)snprintf(all, sizeof all, "%%%%MatrixMarket %s", text);
    return put_text("a.mtx", all);
}

static void refuses_market(const char *text, const char *words)
{
    expect_refusal(put_market(text), STRIA_BAD_FILE, words);
}

static void an_array_goes_by_columns(void **state)
{
    const stria_array array = expect_matrix(
        put_market("matrix array integer general\n2 3\n1\n2\n3\n4\n5\n6\n"), "1 3 5; 2 4 6");

    (void)state;
    assert_int_equal(array.type, STRIA_DOUBLE);
    assert_int_equal(array.order, STRIA_ORDER_COLUMNS);
    assert_int_equal(array.access, STRIA_ACCESS_SEQUENTIAL);
    assert_int_equal(expect_matrix(put_market("vector array real general\n2\n1\n2"), "1; 2").axes,
                     1);
}

static void the_mirror_half_is_right_in_both_forms(void **state)
{
    static const char *const cases[][2] = {
        {"matrix array real symmetric\n2 2\n1\n2\n3\n", "1 2; 2 3"},
        {"matrix array real skew-symmetric\n3 3\n1\n2\n3\n", "0 -1 -2; 1 0 -3; 2 3 0"},
        {"matrix array complex symmetric\n2 2\n1 1\n2 5\n3 0\n", "1,1 2,5; 2,5 3"},
        {"matrix array complex hermitian\n2 2\n1 0\n2 5\n3 0\n", "1 2,-5; 2,5 3"},
        {"matrix array complex skew-symmetric\n2 2\n2 5\n", "0 -2,-5; 2,5 0"},
        {"matrix coordinate real symmetric\n2 2 2\n1 1 1\n1 2 2\n", "1 2; 2 0"},
        {"matrix coordinate real skew-symmetric\n2 2 1\n2 1 2\n", "0 -2; 2 0"},
        {"matrix coordinate complex symmetric\n2 2 1\n2 1 2 5\n", "0 2,5; 2,5 0"},
        {"matrix coordinate complex hermitian\n2 2 1\n2 1 2 5\n", "0 2,-5; 2,5 0"},
        {"matrix coordinate pattern skew-symmetric\n2 2 1\n2 1\n", "0 -1; 1 0"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_matrix(put_market(cases[i][0]), cases[i][1]);
}

static void repeated_entries_are_summed(void **state)
{
    (void)state;
    expect_matrix(put_market("matrix coordinate real general\n1 2 3\n1 2 1\n1 1 5\n1 2 2\n"),
                  "5 3");
}

static void untidy_files_give_the_clean_result(void **state)
{
    (void)state;
    expect_matrix(put_text("a",
                           "\xef\xbb\xbf\r\n %%MATRIXMARKET  Matrix\tCOORDINATE Real General\r\n"
                           "% note\r\n\r\n 2 2  3\r\n\t1 1 12.\r\n% more\r\n\r\n"
                           "2.0 1 1D0 % one\r2 2 +.5"),
                  "12 0; 1 0.5");
}

static void a_faulty_entry_is_named_by_its_line(void **state)
{
    (void)state;
    refuses_market("matrix array real general\n2 1\n1\n", "line 3: the file ends after 1 of the 2");
    refuses_market("matrix array real general\n1 1\n1\n2\n", "line 4: more entries than the 1");
    refuses_market("matrix array real general\n2 2\n1 2\n3 4\n", "line 3: too many fields");
    refuses_market("matrix array complex general\n1 1\n1\n", "line 3: too few fields");
    refuses_market("matrix array real general\n1 1\n1,5\n", "line 3: \"1,5\" is not a number");
    refuses_market("matrix array real general\n1 1\n1+2i\n", "line 3: \"1+2i\" is complex");
    refuses_market("matrix array real general\n1 1\n1e400\n", "too large");
    refuses_market("matrix coordinate real general\n2 2 2\n1 1 1\n0 1 1\n",
                   "line 4: row 0 is outside");
    refuses_market("matrix coordinate real general\n2 2 1\n1 3 1\n", "line 3: column 3 is outside");
    refuses_market("matrix coordinate real general\n2 2 1\n1 1.5\n",
                   "\"1.5\" is not a whole number");
    refuses_market("matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
                   "line 4: this entry and that of line 3");
}

static void a_faulty_header_is_refused_at_once(void **state)
{
    (void)state;
    refuses_market("matrix array real\n1 1\n1\n", "line 1: the banner ends before its symmetry");
    refuses_market("matrix array quaternion general\n1 1\n1\n", "\"quaternion\"");
    refuses_market("matrix array pattern general\n1 1\n", "coordinate");
    refuses_market("matrix array real symmetric\n2 1\n1\n2\n", "not square");
    refuses_market("matrix array real general\n-1 1\n", "line 2");
    refuses_market("matrix array real general\n100000 100000\n1\n",
                   "line 2: it declares 10000000000");
    refuses_market("matrix coordinate real general\n1000000000000 1 0\n",
                   "line 2: 1000000000000 x 1 is beyond");
    refuses_market("matrix coordinate real general\n60000000000 60000000000 0\n", "limit of 2^56");
    expect_refusal(put_text("a.mtx", "2 2 1\n1 1 1\n"), STRIA_BAD_FILE, "banner");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(an_array_goes_by_columns),
        FILE_TEST(the_mirror_half_is_right_in_both_forms),
        FILE_TEST(repeated_entries_are_summed),
        FILE_TEST(untidy_files_give_the_clean_result),
        FILE_TEST(a_faulty_entry_is_named_by_its_line),
        FILE_TEST(a_faulty_header_is_refused_at_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
