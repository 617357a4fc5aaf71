/* stria_lu_factor() and stria_lu_solve() against LAPACKE. */
#include "support/support.h"

static void use_stripes(int64_t width, stria_pivoting pivoting)
{
    stria_options options = rig.options;

    options.stripe_width = width;
    options.pivoting = pivoting;
    describe(", stripes of %" PRId64 "%s", width,
             pivoting == STRIA_PIVOT_NONE ? ", unpivoted" : "");
    use_options(options);
}

static void begin_matrix(const char *what, stria_type type, int64_t m, int64_t n)
{
    begin_case("%s %s %" PRId64 " x %" PRId64, what, type_name(type), m, n);
}

/* Factors a copy of `values`, with the pivots beside it. */
static factored factor(view values, layout how)
{
    const array a = make_array("a", values, how);
    const array pivots = make_integers("pivots", least(values.rows, values.cols), how.on_device);
    int64_t zero_pivot = -7;

    const stria_status status =
        stria_lu_factor(rig.context, a.given, pivots.given.data, &zero_pivot);
    expect_status(status, zero_pivot > 0 ? STRIA_SINGULAR : STRIA_OK);
    return (factored){read_back(&a), read_back(&pivots), zero_pivot};
}

static factored check_factor(view a, layout how)
{
    const factored got = factor(a, how);
    const factored wanted = lapack_factor(a);

    expect_zero_pivot(got, wanted.zero_pivot);
    expect_lapack_pivots(got, wanted);
    if (expect_factors_of(a, got))
        expect_bounded_multipliers(got.lu);
    return got;
}

static void check_solve(view a, factored f, stria_operation operation, int64_t right_sides)
{
    describe(", operation %d on %" PRId64 " right sides", operation, right_sides);
    const view exact = random_matrix(a.type, a.rows, right_sides);
    const view values = converted(product(operated(a, operation), exact), a.type);
    const array lu = make_array("lu", f.lu, random_layout());
    const array pivots = make_array("pivots", f.pivots, (layout){.on_device = random_below(2)});
    const array b = make_array("b", values, random_layout());

    expect_status(stria_lu_solve(rig.context, operation, lu.given, pivots.given.data, b.given),
                  STRIA_OK);
    expect_solution_of(operated(a, operation), read_back(&b), values);
    expect_holds(&lu, f.lu);
    expect_holds(&pivots, f.pivots);
}

static void square_matrices_match_lapack(void **state)
{
    static const int64_t sizes[] = {1, 2, 3, 31, 32, 33, 63, 64, 65, 127, 128, 129, 257, 511, 513};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(4 * sizes[s] * sizes[s]); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (int row_major = 0; row_major < 2; row_major++) {
                begin_matrix(row_major ? "by rows" : "by columns", type, sizes[s], sizes[s]);
                const view a = random_matrix(type, sizes[s], sizes[s]);
                check_solve(a, check_factor(a, device_layout(row_major)), s % 3, 1 + s % 2 * 4);
            }
}

static void large_matrices_match_lapack(void **state)
{
    static const int64_t shapes[][2] = {{1025, 1025}, {2100, 2100}, {1024, 1024}, {1023, 1023},
                                        {600, 2500},  {2500, 700},  {40, 70001}};

    (void)state;
    for (int s = 0; s < COUNT_OF(shapes) && !too_large(shapes[s][0] * shapes[s][1]); s++) {
        const stria_type type = FIRST_TYPE + s % 4;

        begin_matrix("large", type, shapes[s][0], shapes[s][1]);
        const view a = random_matrix(type, shapes[s][0], shapes[s][1]);
        const factored got =
            check_factor(a, s % 3 ? device_layout(s % 2 == 0) : host_layout(s % 2));
        if (a.rows == a.cols)
            check_solve(a, got, s % 3, 1);
    }
}

/* A back end may do so only for large matrices, so its threshold is lowered. */
static void matrices_that_are_transposed_for_their_exchanges_match_lapack(void **state)
{
    const int64_t threshold = rig.engine->row_major_from;

    (void)state;
    if (!threshold)
        skip();
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        const int64_t n = (rig.small ? 30 : 300) + type;

        begin_matrix("transposed", type, n, n);
        const view a = random_matrix(type, n, n);
        rig.engine->row_major_from = 1;
        check_factor(a, type % 2 ? device_layout(false) : host_layout(false));
        rig.engine->row_major_from = threshold;
    }
}

static void check_ties(view a, layout how)
{
    const factored got = factor(a, how);
    const factored wanted = lapack_factor(a);

    expect_zero_pivot(got, wanted.zero_pivot);
    if (expect_equal("pivots", got.pivots, wanted.pivots))
        expect_equal("factors", got.lu, wanted.lu);
}

/* A GPU picks its panel kernel by height. Each height has a case of each type; the cases differ in
 * width, order and kind. The tallest cost much and prove little on the host. */
static void tall_matrices_match_lapack(void **state)
{
    static const int64_t shapes[][2] = {{300, 160},  {2000, 160},  {5000, 160},
                                        {9000, 160}, {17000, 96},  {40000, 48},
                                        {70000, 36}, {300000, 18}, {1200000, 9}};

    (void)state;
    for (int s = 0; s < COUNT_OF(shapes); s++)
        for (int variant = 0; variant < 4; variant++) {
            const stria_type type = FIRST_TYPE + (s + variant) % 4;
            const int64_t m = shapes[s][0];
            const int64_t n =
                rig.small ? 8 : greatest(8, shapes[s][1] / (variant == 3 ? 5 : 1) - variant);

            if (too_large(rig.small ? m : m * n) ||
                (!rig.real_gpu && m > 50000 && type != STRIA_FLOAT))
                continue;
            begin_matrix(variant == 2 ? "tall and tied" : "tall", type, m, n);
            if (variant == 2)
                check_ties(tied_matrix(type, m, n), device_layout(s % 2));
            else
                check_factor(random_matrix(type, m, n), device_layout(variant == 1));
        }
}

static void exact_ties_break_as_in_lapack(void **state)
{
    static const int64_t shapes[][2] = {{4, 4},   {37, 37},   {70, 45},
                                        {45, 70}, {200, 200}, {700, 600}};

    (void)state;
    for (int s = 0; s < COUNT_OF(shapes) && !too_large(shapes[s][0] * shapes[s][1]); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_matrix("tied", type, shapes[s][0], shapes[s][1]);
            use_stripes(random_below(2) * (3 + random_below(40)), STRIA_PIVOT_PARTIAL);
            const view a = tied_matrix(type, shapes[s][0], shapes[s][1]);
            check_ties(a, random_layout());
        }
}

static void check_kind(matrix_kind kind, stria_type type, int64_t m, int64_t n)
{
    begin_case("LAPACK's kind %d, %s %" PRId64 " x %" PRId64, kind + 1, type_name(type), m, n);
    use_stripes(random_below(2) * 8, STRIA_PIVOT_PARTIAL);
    const view a = lapack_matrix(kind, type, m, n);
    const factored got = factor(a, random_layout());

    /* In a nearly singular matrix, rounding errors choose the last pivots and may cancel one. */
    if (kind != KIND_NEARLY_SINGULAR) {
        const factored wanted = lapack_factor(a);
        expect_zero_pivot(got, wanted.zero_pivot);
        expect_lapack_pivots(got, wanted);
    }
    if (expect_factors_of(a, got) && m == n && !got.zero_pivot)
        check_solve(a, got, random_below(3), 2);
}

static void lapacks_kinds_of_matrix_are_factored_and_solved(void **state)
{
    static const int64_t shapes[][2] = {{5, 5}, {50, 50}, {3, 3}, {50, 21}, {21, 50}, {131, 131}};

    (void)state;
    for (int s = 0; s < (rig.small ? 1 : COUNT_OF(shapes)); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (matrix_kind kind = 0; kind < KIND_COUNT; kind++)
                check_kind(kind, type, shapes[s][0], shapes[s][1]);
}

static void any_shape_layout_type_and_stripe_width_works(void **state)
{
    (void)state;
    for (int trial = 0; trial < (rig.small ? 12 : 300); trial++) {
        begin_case("trial %d", trial);
        const stria_type type = FIRST_TYPE + random_below(4);
        const int64_t m = random_below(rig.small ? 40 : 150);
        const int64_t n = random_below(2) ? m : random_below(rig.small ? 40 : 150);

        describe(", %s %" PRId64 " x %" PRId64, type_name(type), m, n);
        use_stripes(random_below(4) ? 1 + random_below(m + 2) : 0, STRIA_PIVOT_PARTIAL);
        const view a = random_matrix(type, m, n);
        const factored got = check_factor(a, random_layout());
        if (m == n) {
            const stria_operation operation = random_below(3);
            check_solve(a, got, operation, random_below(2) ? 1 : random_below(40));
        }
    }
}

static void sizes_beside_the_stripe_width_work(void **state)
{
    (void)state;
    for (int64_t m = 15; m <= 17; m++)
        for (int64_t n = 7; n <= 25; n += n % 8 == 1 ? 6 : 1) {
            begin_matrix("beside a stripe", STRIA_DOUBLE, m, n);
            use_stripes(8, STRIA_PIVOT_PARTIAL);
            const view a = random_matrix(STRIA_DOUBLE, m, n);
            check_factor(a, random_layout());
        }
}

static void the_first_zero_pivot_is_named(void **state)
{
    const int64_t n = rig.small ? 20 : 150;
    const int64_t zeroed[] = {0, 7, 8, n - 2, n - 1};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int z = 0; z < 2 * COUNT_OF(zeroed); z++) {
            begin_case("%s with column %" PRId64 " zero, %d", type_name(type), zeroed[z / 2],
                       z % 2);
            use_stripes(z % 3 ? 8 : 0, z % 2 ? STRIA_PIVOT_NONE : STRIA_PIVOT_PARTIAL);
            const view a = (z % 2 ? dominant_matrix : random_matrix)(type, n, n);
            scale_by(column(a, zeroed[z / 2]), 0);
            scale_by(column(a, n - 1), 0);

            const factored got = factor(a, random_layout());
            expect_zero_pivot(got, zeroed[z / 2] + 1);
            if (z % 2 == 0) /* without pivoting, a zero pivot leaves no valid factors */
                expect_factors_of(a, got);
        }
}

static void without_pivoting_no_pivots_are_needed(void **state)
{
    static const int64_t sizes[] = {1, 37, 130, 600};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(4 * sizes[s] * sizes[s]); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_matrix("dominant", type, sizes[s], sizes[s]);
            use_stripes(s % 2 ? 0 : 24, STRIA_PIVOT_NONE);
            const view values = dominant_matrix(type, sizes[s], sizes[s]);
            const view b_values = random_matrix(type, sizes[s], 2);
            const array a = make_array("a", values, random_layout());
            const array b = make_array("b", b_values, random_layout());

            expect_status(stria_lu_factor(rig.context, a.given, NULL, NULL), STRIA_OK);
            expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, a.given, NULL, b.given),
                          STRIA_OK);
            expect_solution_of(values, read_back(&b), b_values);
        }
}

static void without_pivoting_a_zero_on_the_diagonal_is_reported(void **state)
{
    (void)state;
    use_stripes(0, STRIA_PIVOT_NONE);
    const view a = from_rows(STRIA_DOUBLE, 3, 3, (double[]){1, 2, 3, 2, 4, 1, 5, 1, 1});
    const factored got = factor(a, device_layout(false));

    expect_zero_pivot(got, 2);
    expect_equal("pivots", got.pivots, from_rows(STRIA_INT64, 3, 1, (double[]){1, 2, 3}));
}

static void nan_and_infinity_neither_hang_nor_escape(void **state)
{
    const int64_t n = rig.small ? 30 : 200;
    const double poisons[] = {NAN, INFINITY, -INFINITY};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int p = 0; p < 2 * COUNT_OF(poisons); p++) {
            begin_case("%s with %g %s", type_name(type), poisons[p / 2],
                       p % 2 ? "throughout" : "once");
            const view a = random_matrix(type, n, n);
            const int64_t row = random_below(n);

            put(a, row, random_below(n), poisons[p / 2]);
            if (p % 2)
                scale_by(a, poisons[p / 2]);
            const factored got = factor(a, random_layout());
            expect_pivots_in_range(got.pivots, n);
            expect(!isfinite(largest_entry(got.lu)), "the factors are finite");
        }
}

static void a_subnormal_pivot_is_divided_by(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        const double tiny = is_single(type) ? 0x1p-135 : 0x1p-1030;

        begin_matrix("subnormal", type, 2, 2);
        const view a = from_rows(type, 2, 2, (double[]){2 * tiny, tiny, tiny, 3 * tiny});
        const factored got = factor(a, device_layout(false));
        expect_equal("factors", got.lu,
                     from_rows(type, 2, 2, (double[]){2 * tiny, tiny, 0.5, 2.5 * tiny}));

        const array b = make_array("b", from_rows(type, 2, 1, (double[]){4 * tiny, 7 * tiny}),
                                   device_layout(false));
        expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, got.lu, got.pivots.data, b.given),
                      STRIA_OK);
        expect_near("x", read_back(&b), from_rows(type, 2, 1, (double[]){1, 2}),
                    8 * roundoff(type));
    }
}

static void complex_pivots_rank_by_the_sum_of_their_parts(void **state)
{
    (void)state;
    for (stria_type type = STRIA_COMPLEX_FLOAT; type <= STRIA_COMPLEX_DOUBLE; type++) {
        const view a = zeros(type, 3, 1);

        put(a, 0, 0, 5);
        put(a, 1, 0, scalar_of(3, 3));
        put(a, 2, 0, scalar_of(0, -6));
        assert_int_equal(integer_at(factor(a, device_layout(false)).pivots, 0), 2);
    }
}

static void many_right_hand_sides_are_solved(void **state)
{
    static const int64_t sizes[][2] = {{9, 0}, {70, 1025}, {300, 129}, {3, 1 << 20}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(sizes[s][0] * sizes[s][1]); s++)
        for (stria_operation operation = STRIA_PLAIN; operation <= STRIA_CONJUGATE_TRANSPOSE;
             operation++) {
            const stria_type type = FIRST_TYPE + (s + operation + 1) % 4;

            begin_matrix("many right sides", type, sizes[s][0], sizes[s][0]);
            const view a = random_matrix(type, sizes[s][0], sizes[s][0]);
            check_solve(a, lapack_factor(a), operation, sizes[s][1]);
        }
}

/* diag(1, 1, 0) with each argument on the host or the device. */
static void arguments_may_live_anywhere(void **state)
{
    (void)state;
    for (unsigned places = 0; places < 8; places++) {
        begin_case("places %u", places);
        const view values = from_rows(STRIA_DOUBLE, 3, 3, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 0});
        const array a = make_array("a", values, (layout){.on_device = places & 1U});
        const array pivots = make_integers("pivots", 3, places & 2U);
        const array zero = make_integers("zero_pivot", 1, places & 4U);
        const bool waits = places != 7 || rig.engine->device == STRIA_DEVICE_CPU;

        expect_status(stria_lu_factor(rig.context, a.given, pivots.given.data, zero.given.data),
                      waits ? STRIA_SINGULAR : STRIA_OK);
        if (waits)
            expect_message("column 3");
        expect_holds(&a, values);
        expect_holds(&pivots, from_rows(STRIA_INT64, 3, 1, (double[]){1, 2, 3}));
        expect_holds(&zero, from_rows(STRIA_INT64, 1, 1, (double[]){3}));
    }
}

static void the_same_input_gives_the_same_bits(void **state)
{
    const int64_t n = too_large(777 * INT64_C(777)) ? 40 : 777;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_matrix("repeated", type, n, n);
        const view a = random_matrix(type, n, n);
        const view b = random_matrix(type, n, 1);
        const layout how = device_layout(type % 2);
        factored runs[3];
        view answers[3];

        for (int run = 0; run < COUNT_OF(runs); run++) {
            runs[run] = factor(a, how);
            answers[run] = duplicate(b);
            expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, runs[run].lu,
                                         runs[run].pivots.data, answers[run]),
                          STRIA_OK);
            expect_equal("factors", runs[run].lu, runs[0].lu);
            expect_equal("x", answers[run], answers[0]);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(square_matrices_match_lapack),
        cmocka_unit_test(large_matrices_match_lapack),
        cmocka_unit_test(matrices_that_are_transposed_for_their_exchanges_match_lapack),
        cmocka_unit_test(tall_matrices_match_lapack),
        cmocka_unit_test(exact_ties_break_as_in_lapack),
        cmocka_unit_test(lapacks_kinds_of_matrix_are_factored_and_solved),
        cmocka_unit_test(any_shape_layout_type_and_stripe_width_works),
        cmocka_unit_test(sizes_beside_the_stripe_width_work),
        cmocka_unit_test(the_first_zero_pivot_is_named),
        cmocka_unit_test(without_pivoting_no_pivots_are_needed),
        cmocka_unit_test(without_pivoting_a_zero_on_the_diagonal_is_reported),
        cmocka_unit_test(nan_and_infinity_neither_hang_nor_escape),
        cmocka_unit_test(a_subnormal_pivot_is_divided_by),
        cmocka_unit_test(complex_pivots_rank_by_the_sum_of_their_parts),
        cmocka_unit_test(many_right_hand_sides_are_solved),
        cmocka_unit_test(arguments_may_live_anywhere),
        cmocka_unit_test(the_same_input_gives_the_same_bits),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
