/* The calls of <stria/lu.h> on a matrix in host memory that the GPU cannot hold. */
#include "out_of_core/jobs.h"

/* Sets a GPU budget of `extra` bytes more than the least, which the refusal of one byte names. */
static int64_t use_gpu_budget(view a, int64_t panel_width, int64_t extra)
{
    stria_options options = streaming_options(panel_width, 1);
    const view pivots = zeros(STRIA_INT64, a.cols, 1);

    options.gpu_memory = 1;
    use_options(options);
    stria_trim(rig.context);
    expect_status(stria_lu_factor(rig.context, a, pivots.data, NULL), STRIA_OUT_OF_MEMORY);
    options.gpu_memory = extra + least_budget_named();
    use_options(options);
    return options.gpu_memory;
}

static factored factor_streamed(view values, int64_t extra, stria_status wanted)
{
    const array a = make_array("a", values, host_layout(random_below(2)));
    const array pivots = make_integers("pivots", least(values.rows, values.cols), random_below(2));
    int64_t zero_pivot = -1;

    use_gpu_budget(a.given, random_below(3) ? 7 + random_below(30) : 0, extra);
    expect_status(stria_lu_factor(rig.context, a.given, pivots.given.data, &zero_pivot), wanted);
    return (factored){read_back(&a), read_back(&pivots), zero_pivot};
}

static void the_factors_and_pivots_are_lapacks_for_any_shape(void **state)
{
    static const int64_t shapes[][2] = {{203, 203}, {290, 170}, {130, 301}, {5, 400}, {256, 256}};

    (void)state;
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
            begin_case("%" PRId64 " x %" PRId64 ", type %d", shapes[i][0], shapes[i][1], type);
            const view a = random_matrix(type, shapes[i][0], shapes[i][1]);
            const factored got = factor_streamed(a, random_below(bytes_in(a) / 2), STRIA_OK);

            expect_factors_of(a, got);
            expect_bounded_multipliers(got.lu);
            expect_lapack_pivots(got, lapack_factor(a));
        }
    }
}

static void ties_and_zero_pivots_are_lapacks(void **state)
{
    const view a = tied_matrix(STRIA_DOUBLE, 220, 220);

    (void)state;
    scale_by(columns(a, between(150, 152)), 0);
    const factored got = factor_streamed(a, 40000, STRIA_SINGULAR);
    const factored wanted = lapack_factor(a);

    expect_zero_pivot(got, 151);
    expect_equal("the pivots", got.pivots, wanted.pivots);
    expect_equal("the factors", got.lu, wanted.lu);
}

static void lapacks_factors_solve_every_system(void **state)
{
    (void)state;
    for (int trial = 0; trial < 12; trial++) {
        begin_case("trial %d", trial);
        const stria_operation operation = (stria_operation)(trial % 3);
        const view a = random_matrix((stria_type)(FIRST_TYPE + trial / 3), 211, 211);
        const view b = random_matrix(a.type, a.rows, 1 + random_below(9));
        const factored f = lapack_factor(a);
        const array lu = make_array("lu", f.lu, host_layout(random_below(2)));
        const array x = make_array("b", b, random_layout());

        use_gpu_budget(lu.given, 10 + trial, 2 * bytes_in(b));
        if (expect_status(stria_lu_solve(rig.context, operation, lu.given, f.pivots.data, x.given),
                          STRIA_OK))
            expect_solution_of(operated(a, operation), read_back(&x), b);
        expect_holds(&lu, f.lu);
    }
}

/* Large enough for the GPU's own widths, and for copies that overlap the arithmetic. */
static void a_large_matrix_passes_through_a_quarter_of_its_size(void **state)
{
    const int64_t n = rig.real_gpu && !rig.small ? 3001 : 500;
    const view a = random_matrix(STRIA_DOUBLE, n, n);
    const view b = random_matrix(a.type, n, 2);
    const view lu = duplicate(a);
    const view x = duplicate(b);
    const view pivots = zeros(STRIA_INT64, n, 1);

    (void)state;
    const int64_t budget = use_gpu_budget(lu, rig.real_gpu ? 0 : 32, bytes_in(a) / 4);
    expect_status(stria_lu_factor(rig.context, lu, pivots.data, NULL), STRIA_OK);
    if (rig.checker) {
        assert_true(rig.checker->counts.peak_bytes <= budget);
        assert_true(rig.checker->counts.uploaded_bytes > bytes_in(a));
        assert_int_equal(rig.checker->counts.downloaded_bytes, 8 * (n * n + 2 * n + 1));
    }
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, lu, pivots.data, x), STRIA_OK);
    expect_solution_of(a, x, b);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_factors_and_pivots_are_lapacks_for_any_shape),
        cmocka_unit_test(ties_and_zero_pivots_are_lapacks),
        cmocka_unit_test(lapacks_factors_solve_every_system),
        cmocka_unit_test(a_large_matrix_passes_through_a_quarter_of_its_size),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
