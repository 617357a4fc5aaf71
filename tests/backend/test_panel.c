/* The panel operation alone, at every height where a back end may change its kernel. */
#include "support/support.h"

typedef struct panel_case {
    stria_type type;
    int64_t rows, cols;
    bool row_major;
} panel_case;

/* Begins a case whose panel is as wide as the back end allows, up to `c.cols`. */
static panel_case begin_panel(const char *what, panel_case c)
{
    c.cols = least(c.cols, c.rows);
    const view shape = c.row_major ? transposed(packed(NULL, c.type, c.cols, c.rows))
                                   : packed(NULL, c.type, c.rows, c.cols);

    begin_operations();
    c.cols = least(c.cols, rig.engine->ops->panel_width(rig.engine, shape));
    end_operations();
    assert_true(c.cols >= 1);
    begin_case("factor_panel %s %s %" PRId64 " x %" PRId64 " order %d", what, type_name(c.type),
               c.rows, c.cols, c.row_major);
    return c;
}

/* The result counts from the panel's own first row, unless `earlier_zero` was kept. */
static factored run_panel(view values, bool row_major, bool pivoting, int64_t earlier_zero)
{
    const int64_t offset = earlier_zero + random_below(2) * random_below(100000);
    const array a = make_array("a", values, device_layout(row_major));
    const array pivots = make_integers("pivots", values.cols, true);
    const array zero = make_array("zero_pivot", packed(&earlier_zero, STRIA_INT64, 1, 1),
                                  (layout){.on_device = true});

    describe(", offset %" PRId64, offset);
    getrf_panel(begin_operations(), a.given, (interchanges){pivots.given, offset}, pivoting,
                zero.given);
    end_operations();

    factored got = {read_back(&a), read_back(&pivots), integer_at(read_back(&zero), 0)};
    for (int64_t k = 0; k < values.cols; k++)
        ((int64_t *)got.pivots.data)[k] -= offset;
    if (got.zero_pivot != earlier_zero)
        got.zero_pivot -= offset;
    return got;
}

static void sweep_panels(const char *what, int64_t tallest, void (*check)(panel_case c))
{
    static const int64_t shapes[][2] = {
        {1, 1},     {2, 2},      {5, 3},     {31, 31},   {32, 32},   {33, 17},   {64, 64},
        {65, 1},    {127, 9},    {129, 128}, {257, 160}, {511, 33},  {513, 64},  {1024, 16},
        {1025, 64}, {2049, 31},  {4096, 32}, {4097, 64}, {8192, 15}, {8193, 32}, {16384, 16},
        {16385, 9}, {32768, 16}, {32769, 8}, {65537, 8}};

    for (int s = 0; s < COUNT_OF(shapes) && shapes[s][0] <= tallest; s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (int row_major = 0; row_major < 2; row_major++) {
                const bool one_order = rig.small || shapes[s][0] > 5000;

                if (too_large(shapes[s][0] * shapes[s][1]) ||
                    (one_order && (s + (int)type) % 2 == row_major))
                    continue;
                check(begin_panel(what, (panel_case){type, shapes[s][0], shapes[s][1], row_major}));
            }
}

static void check_random(panel_case c)
{
    const view a = random_matrix(c.type, c.rows, c.cols);
    const factored got = run_panel(a, c.row_major, true, 0);

    expect_zero_pivot(got, 0);
    expect_lapack_pivots(got, lapack_factor(a));
    if (expect_factors_of(a, got))
        expect_bounded_multipliers(got.lu);
}

static void panels_match_lapack(void **state)
{
    (void)state;
    sweep_panels("random", INT64_MAX, check_random);
}

static void check_ties(panel_case c)
{
    const view a = tied_matrix(c.type, c.rows, c.cols);
    const factored got = run_panel(a, c.row_major, true, 0);
    const factored wanted = lapack_factor(a);

    expect_zero_pivot(got, 0);
    if (expect_equal("pivots", got.pivots, wanted.pivots))
        expect_equal("factors", got.lu, wanted.lu);
}

static void ties_go_to_the_first_row(void **state)
{
    (void)state;
    sweep_panels("tied", INT64_MAX, check_ties);
}

/* The candidates differ only in their last bit, which a search on shortened keys would lose. */
static void check_last_bit(panel_case c)
{
    const view a = random_matrix(c.type, c.rows, c.cols);
    const int64_t winner = c.rows - 1 - random_below((c.rows + 1) / 2);

    for (int64_t i = 0; i < c.rows; i++)
        put(a, i, 0, i == winner ? -1 - 2 * roundoff(c.type) : 1);

    const int64_t chosen = integer_at(run_panel(a, c.row_major, true, 0).pivots, 0);
    expect(chosen == winner + 1, "the pivot is row %" PRId64 ", not %" PRId64, chosen, winner + 1);
}

static void the_last_bit_decides_a_pivot(void **state)
{
    (void)state;
    sweep_panels("nearly tied", 10000, check_last_bit);
}

/* Half of the rows are smaller than the rounding errors of the others. */
static void check_graded(panel_case c)
{
    const view a = random_matrix(c.type, c.rows, c.cols);

    for (int64_t i = 0; i < c.rows; i += 2)
        scale_by(rows(a, between(i, i + 1)), roundoff(c.type) / 256);

    const factored got = run_panel(a, c.row_major, true, 0);
    expect_zero_pivot(got, 0);
    expect_lapack_pivots(got, lapack_factor(a));
    if (expect_factors_of(a, got))
        expect_bounded_multipliers(got.lu);
}

static void what_is_left_of_a_pivot_row_is_never_chosen_again(void **state)
{
    (void)state;
    for (int64_t n = 1; n <= 33; n++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            check_graded(begin_panel("graded", (panel_case){type, n, n - n % 3 / 2, n % 2}));
}

static void check_unpivoted(panel_case c)
{
    const view a = dominant_matrix(c.type, c.rows, c.cols);

    if (c.rows > c.cols)
        put(a, c.rows - 1, 0, 3 * get(a, 0, 0));

    const factored got = run_panel(a, c.row_major, false, 0);
    const view in_order = zeros(STRIA_INT64, c.cols, 1);
    for (int64_t k = 0; k < c.cols; k++)
        put(in_order, k, 0, (double)k + 1);
    expect_zero_pivot(got, 0);
    if (expect_equal("pivots", got.pivots, in_order))
        expect_factors_of(a, got);
}

static void panels_without_pivoting_keep_their_rows(void **state)
{
    (void)state;
    sweep_panels("unpivoted", 40000, check_unpivoted);
}

static void check_zero_columns(panel_case c)
{
    const view a = dominant_matrix(c.type, c.rows, c.cols);
    const int64_t first = random_below(c.cols);

    scale_by(column(a, first), 0);
    scale_by(column(a, c.cols - 1), 0);
    for (int pivoting = 0; pivoting < 2; pivoting++) {
        const factored got = run_panel(a, c.row_major, pivoting, 0);

        expect_zero_pivot(got, first + 1);
        expect_factors_of(a, got);
    }
    expect_zero_pivot(run_panel(a, c.row_major, true, 5), 5);
}

static void the_first_zero_pivot_is_reported_and_kept(void **state)
{
    (void)state;
    sweep_panels("singular", 5000, check_zero_columns);
}

static void check_non_finite(panel_case c)
{
    const view a = random_matrix(c.type, c.rows, c.cols);
    const int64_t row = random_below(c.rows);

    put(a, row, random_below(c.cols), random_below(2) ? NAN : INFINITY);
    expect_pivots_in_range(run_panel(a, c.row_major, true, 0).pivots, c.rows);
    scale_by(a, NAN);
    expect_pivots_in_range(run_panel(a, c.row_major, true, 0).pivots, c.rows);
}

static void pivots_stay_in_range_amid_nan_and_infinity(void **state)
{
    (void)state;
    sweep_panels("non-finite", 40000, check_non_finite);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(panels_match_lapack),
        cmocka_unit_test(ties_go_to_the_first_row),
        cmocka_unit_test(the_last_bit_decides_a_pivot),
        cmocka_unit_test(what_is_left_of_a_pivot_row_is_never_chosen_again),
        cmocka_unit_test(panels_without_pivoting_keep_their_rows),
        cmocka_unit_test(the_first_zero_pivot_is_reported_and_kept),
        cmocka_unit_test(pivots_stay_in_range_amid_nan_and_infinity),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
