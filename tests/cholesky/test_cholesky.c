/* The in-place Cholesky calls and the triangular solve, against LAPACKE. */
#include "cholesky/definite.h"

#include <lapacke.h>

typedef struct cholesky_result {
    view stored; /* with NaN in the other triangle */
    view l;
    int64_t bad_pivot;
} cholesky_result;

static void begin_matrix(const char *what, stria_type type, int64_t n, stria_triangle half)
{
    begin_case("%s %s n %" PRId64 " %s", what, type_name(type), n, half ? "upper" : "lower");
}

static view lower_factor(view stored, stria_triangle half)
{
    return operated(triangle_of(stored, half, 0),
                    half == STRIA_UPPER ? STRIA_CONJUGATE_TRANSPOSE : STRIA_PLAIN);
}

/* A NaN in the other triangle shows a read, and a number there shows a write. */
static cholesky_result factor(view values, stria_triangle half, layout how)
{
    const scalar filler = random_below(2) ? NAN : 7;
    const array a = make_array("a", triangle_of(values, half, filler), how);
    int64_t bad_pivot = -7;

    const stria_status status = stria_cholesky_factor(rig.context, half, a.given, &bad_pivot);
    expect_status(status, bad_pivot > 0 ? STRIA_NOT_DEFINITE : STRIA_OK);
    if (bad_pivot > 0)
        expect_message("not positive definite");

    const view stored = read_back(&a);
    expect_equal("the other triangle", stored, triangle_of(stored, half, filler));
    return (cholesky_result){triangle_of(stored, half, NAN), lower_factor(stored, half), bad_pivot};
}

static cholesky_result lapack_cholesky(view a)
{
    const view l = converted(a, STRIA_COMPLEX_DOUBLE);
    const int n = (int)a.rows;
    const int info = LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, 'L', n, l.data, n);

    return (cholesky_result){l, triangle_of(l, STRIA_LOWER, 0), info};
}

static void check_solve(view a, view stored, stria_triangle half, int64_t right_sides)
{
    const view values = converted(product(a, random_matrix(a.type, a.rows, right_sides)), a.type);
    const array t = make_array("factor", stored, random_layout());
    const array b = make_array("b", values, random_layout());

    expect_status(stria_cholesky_solve(rig.context, half, t.given, b.given), STRIA_OK);
    expect_solution_of(a, read_back(&b), values);
    expect_holds(&t, stored);
}

static view check_factor(view a, stria_triangle half, layout how)
{
    const cholesky_result got = factor(a, half, how);

    expect(got.bad_pivot == 0, "column %" PRId64 " was refused", got.bad_pivot);
    expect_cholesky_factor(a, got.l);
    check_solve(a, got.stored, half, 1 + 5 * random_below(2));
    return got.l;
}

static void factors_match_lapack(void **state)
{
    static const int64_t sizes[] = {1, 2, 3, 15, 16, 17, 63, 64, 65, 127, 128, 129, 193, 290};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(4 * sizes[s] * sizes[s]); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (int variant = 0; variant < 4; variant++) {
                const stria_triangle half = variant % 2 ? STRIA_UPPER : STRIA_LOWER;

                begin_matrix(variant / 2 ? "by rows" : "by columns", type, sizes[s], half);
                const view a = quick_definite_matrix(type, sizes[s]);
                const view l =
                    check_factor(a, half, (s % 3 == 1 ? host_layout : device_layout)(variant / 2));
                expect_near("L", l, lapack_cholesky(a).l, 30 * roundoff(type) * largest_entry(l));
            }
}

/* The kinds of definite matrix in LAPACK's own tests. */
static void hard_matrices_have_small_residuals(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        const double u = roundoff(type);
        const double huge = is_single(type) ? 0x1p100 : 0x1p960;
        const double kinds[][2] = {{1, 1},        {2, 1},    {1 / sqrt(u), 1},
                                   {0.05 / u, 1}, {2, huge}, {2, 1 / huge}};

        for (int k = 0; k < 2 * COUNT_OF(kinds); k++) {
            const stria_triangle half = k % 2 ? STRIA_UPPER : STRIA_LOWER;

            begin_matrix("hard", type, 70, half);
            describe(", kind %d", k / 2);
            const view a = definite_matrix(type, 70, kinds[k / 2][0]);
            scale_by(a, kinds[k / 2][1]);
            check_factor(a, half, random_layout());
        }
    }
}

static void pivots_may_lie_at_either_end_of_the_range(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
            const int exponents[2][2] = {{510, -530}, {62, -70}};
            const double root = ldexp(1, exponents[is_single(type)][is_tiny]);

            begin_matrix(is_tiny ? "subnormal" : "huge", type, 2, STRIA_LOWER);
            const view a = from_rows(type, 2, 2, (const double[]){4, 2, 2, 10});
            const view l = from_rows(type, 2, 2, (const double[]){2, 0, 1, 3});
            scale_by(a, root * root);
            scale_by(l, root);
            expect_near("L", factor(a, STRIA_LOWER, device_layout(false)).l, l,
                        8 * roundoff(type) * root);
        }
}

static void large_matrices_are_factored(void **state)
{
    static const int64_t sizes[] = {700, 641, 520, 513, 1025, 3001, 1536, 1100};

    (void)state;
    for (int s = 0; s < (rig.real_gpu ? COUNT_OF(sizes) : 4) && !too_large(sizes[s] * sizes[s]);
         s++) {
        const stria_triangle half = s % 3 ? STRIA_LOWER : STRIA_UPPER;

        begin_matrix("large", FIRST_TYPE + s % 4, sizes[s], half);
        check_factor(quick_definite_matrix(FIRST_TYPE + s % 4, sizes[s]), half,
                     s % 2 ? device_layout(s % 4 == 1) : host_layout(s % 4 == 0));
    }
}

static void any_stripe_width_gives_the_factor(void **state)
{
    static const int64_t widths[] = {1, 5, 33, 150, 1000};

    (void)state;
    for (int w = 0; w < COUNT_OF(widths); w++) {
        stria_options options = rig.options;

        begin_matrix("striped", FIRST_TYPE + w % 4, 170, STRIA_LOWER);
        options.stripe_width = widths[w];
        use_options(options);
        check_factor(quick_definite_matrix(FIRST_TYPE + w % 4, 170), STRIA_LOWER, random_layout());
    }
}

static void the_first_bad_pivot_is_reported_and_the_block_before_it_is_valid(void **state)
{
    static const int64_t places[] = {0, 1, 16, 100, 127, 128, 259};
    static const double pivots[] = {0, -1, NAN};

    (void)state;
    for (int p = 0; p < COUNT_OF(places); p++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            const stria_triangle half = (p + type) % 2 ? STRIA_UPPER : STRIA_LOWER;
            const span before = between(0, places[p]);

            begin_matrix("indefinite", type, 260, half);
            describe(" at %" PRId64, places[p]);
            const view a = quick_definite_matrix(type, 260);
            put(a, 259, 259, -5);
            put(a, places[p], places[p], pivots[(p + type) % 3]);

            const cholesky_result got = factor(a, half, random_layout());
            expect(got.bad_pivot == places[p] + 1, "column %" PRId64 " was named", got.bad_pivot);
            if (places[p] > 0)
                expect_cholesky_factor(duplicate(block(a, before, before)),
                                       duplicate(block(got.l, before, before)));
        }
}

static void imaginary_parts_on_the_diagonal_are_ignored(void **state)
{
    (void)state;
    begin_matrix("imaginary", STRIA_COMPLEX_DOUBLE, 150, STRIA_LOWER);
    const view a = quick_definite_matrix(STRIA_COMPLEX_DOUBLE, 150);
    const view given = duplicate(a);

    for (int64_t j = 0; j < a.rows; j++)
        put(given, j, j, scalar_of(creal(get(a, j, j)), 1e30));
    expect_cholesky_factor(a, factor(given, STRIA_LOWER, device_layout(false)).l);
}

static void a_call_in_device_memory_leaves_its_verdict_there(void **state)
{
    (void)state;
    begin_matrix("queued", STRIA_DOUBLE, 200, STRIA_LOWER);
    const view values = quick_definite_matrix(STRIA_DOUBLE, 200);
    put(values, 140, 140, -1);
    const array a = make_array("a", values, device_layout(false));
    const array bad = make_integers("bad_pivot", 1, true);

    expect_status(stria_cholesky_factor(rig.context, STRIA_LOWER, a.given, bad.given.data),
                  rig.engine->device == STRIA_DEVICE_GPU ? STRIA_OK : STRIA_NOT_DEFINITE);
    assert_int_equal(integer_at(read_back(&bad), 0), 141);
}

static void check_triangle(stria_type type, stria_operation operation, unsigned flags)
{
    const stria_triangle half = flags & 1U ? STRIA_UPPER : STRIA_LOWER;
    const stria_diagonal ones = flags & 2U ? STRIA_UNIT : STRIA_NON_UNIT;
    const int64_t n = 140;
    int64_t zero_pivot = -7;

    begin_matrix("triangle", type, n, half);
    describe(", operation %d, flags %u", operation, flags);
    const view meant = triangle_of(random_matrix(type, n, n), half, 0);
    scale_by(meant, 0.1);
    for (int64_t j = 0; j < n; j++)
        put(meant, j, j, ones == STRIA_UNIT ? 1 : 2 + 5 * get(meant, j, j));
    const view stored = triangle_of(meant, half, NAN);
    for (int64_t j = 0; j < n && ones == STRIA_UNIT; j++)
        put(stored, j, j, 0);

    const view values = random_matrix(type, n, flags & 4U ? 9 : 1);
    const array t = make_array("t", stored, random_layout());
    const array b = make_array("b", values, random_layout());
    expect_status(
        stria_triangular_solve(rig.context, operation, half, ones, t.given, b.given, &zero_pivot),
        STRIA_OK);
    expect(zero_pivot == 0, "column %" PRId64 " was named", zero_pivot);
    expect_solution_of(operated(meant, operation), read_back(&b), values);
}

static void triangles_are_solved_for_every_operation(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (stria_operation operation = 0; operation <= STRIA_CONJUGATE_TRANSPOSE; operation++)
            for (unsigned flags = 0; flags < 8; flags++)
                check_triangle(type, operation, flags);
}

static void a_zero_on_the_diagonal_is_named_and_b_is_kept(void **state)
{
    int64_t zero_pivot = -7;

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_matrix("singular triangle", type, 50, STRIA_UPPER);
        const view a = quick_definite_matrix(type, 50);
        put(a, 20, 20, 0);
        put(a, 40, 40, 0);
        const view values = random_matrix(type, 50, 2);
        const array t = make_array("t", a, random_layout());
        const array b = make_array("b", values, random_layout());

        expect_status(stria_triangular_solve(rig.context, STRIA_PLAIN, STRIA_UPPER, STRIA_NON_UNIT,
                                             t.given, b.given, &zero_pivot),
                      STRIA_SINGULAR);
        assert_int_equal(zero_pivot, 21);
        expect_holds(&b, values);
    }
}

static void bad_arguments_are_named_and_empty_ones_succeed(void **state)
{
    stria_context *context = rig.context;

    (void)state;
    begin_case("arguments");
    const view a = quick_definite_matrix(STRIA_DOUBLE, 4);
    const view b = random_matrix(STRIA_DOUBLE, 4, 1);
    const view empty = shape_of(STRIA_DOUBLE, 0, 0);

    expect_status(stria_cholesky_factor(NULL, STRIA_LOWER, a, NULL), STRIA_BAD_ARGUMENT);
    expect_status(stria_cholesky_factor(context, (stria_triangle)'L', a, NULL), STRIA_BAD_ARGUMENT);
    expect_message("STRIA_LOWER");
    expect_status(stria_cholesky_factor(context, STRIA_LOWER, b, NULL), STRIA_BAD_ARGUMENT);
    expect_message("square");
    expect_status(stria_cholesky_solve(context, STRIA_LOWER, a, column(a, 1)), STRIA_BAD_ARGUMENT);
    expect_status(stria_cholesky_solve(context, STRIA_LOWER, a, rows(b, between(0, 3))),
                  STRIA_BAD_ARGUMENT);
    expect_status(
        stria_triangular_solve(context, STRIA_PLAIN, STRIA_LOWER, (stria_diagonal)'N', a, b, NULL),
        STRIA_BAD_ARGUMENT);
    expect_message("STRIA_UNIT");
    expect_status(stria_cholesky_factor(context, STRIA_UPPER, empty, NULL), STRIA_OK);
    expect_status(stria_cholesky_solve(context, STRIA_UPPER, empty, empty), STRIA_OK);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_match_lapack),
        cmocka_unit_test(hard_matrices_have_small_residuals),
        cmocka_unit_test(pivots_may_lie_at_either_end_of_the_range),
        cmocka_unit_test(large_matrices_are_factored),
        cmocka_unit_test(any_stripe_width_gives_the_factor),
        cmocka_unit_test(the_first_bad_pivot_is_reported_and_the_block_before_it_is_valid),
        cmocka_unit_test(imaginary_parts_on_the_diagonal_are_ignored),
        cmocka_unit_test(a_call_in_device_memory_leaves_its_verdict_there),
        cmocka_unit_test(triangles_are_solved_for_every_operation),
        cmocka_unit_test(a_zero_on_the_diagonal_is_named_and_b_is_kept),
        cmocka_unit_test(bad_arguments_are_named_and_empty_ones_succeed),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
