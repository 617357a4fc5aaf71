/* Factorizations and solves whose products come from int8 residues, against native ones. */
#include "cholesky/definite.h"
#include "core/products.h"
#include "gpu/slow_card.h"
#include "solve/solving.h"
#include "stria/lstsq.h"

#include <cuda_runtime_api.h>
#include <string.h>

enum { SMALL = 1100, TWICE = 2 * SMALL, THRICE = 3 * SMALL, LARGE = 4096, SAMPLES = 3000 };

static const layout on_device = {.on_device = true};

static bool names_int8(const char *method)
{
    return strstr(method, "int8 products") != NULL;
}

static void check_solve(view a, int64_t sides, stria_options options, bool uses_int8)
{
    const view b = right_sides_for(a, sides);

    use_options(options);
    const outcome got = solve(a, b);
    if (expect_outcome(&got, STRIA_OK))
        expect_solution_of(a, got.x, b);
    expect(names_int8(got.report.method) == uses_int8, "the method is %s", got.report.method);
    expect(!got.report.fallback[0], "%s", got.report.fallback);
}

static void the_option_forces_either_kind_and_the_report_names_it(void **state)
{
    (void)state;
    for (int variant = 0; variant < 12; variant++) {
        const stria_type type = variant & 1 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
        const int64_t n = rig.small ? 520 : SMALL;
        stria_options options = rig.options;

        options.products = (stria_products)(variant / 4);
        begin_case("%s, products %d, variant %d", type_name(type), options.products, variant);
        check_solve(variant & 2 ? quick_definite_matrix(type, n) : random_matrix(type, n, n), 130,
                    options, options.products == STRIA_PRODUCTS_INT8);
    }
}

static void inverses_and_fits_use_them(void **state)
{
    stria_report report = {.size = sizeof report};
    stria_lstsq_report fit = {.size = sizeof fit};
    stria_factors *factors = NULL;

    (void)state;
    if (rig.small)
        skip();
    begin_case("an inverse and a fit");
    const view a = random_matrix(STRIA_DOUBLE, THRICE, SMALL);
    const view square = duplicate(rows(a, between(0, SMALL)));
    const view wanted = random_matrix(STRIA_DOUBLE, SMALL, 1);
    const view x = zeros(STRIA_DOUBLE, SMALL, SMALL);

    use_products(STRIA_PRODUCTS_INT8);
    expect_status(stria_factorize(rig.context, square, &factors, NULL), STRIA_OK);
    expect_status(stria_factors_inverse(factors, x, &report), STRIA_OK);
    stria_factors_destroy(factors);
    expect(names_int8(report.method), "the method is %s", report.method);
    expect_solution_of(square, x, identity(STRIA_DOUBLE, SMALL));

    expect_status(stria_lstsq(rig.context, a, product(a, wanted), column(x, 0), NULL, &fit),
                  STRIA_OK);
    expect(names_int8(fit.method), "the method is %s", fit.method);
    expect_near("x", column(x, 0), wanted, 100 * roundoff(STRIA_DOUBLE));
}

/* Wilkinson's growth sends the solve to QR, whose stripes are widened for them. */
static void qr_uses_them(void **state)
{
    const int64_t n = 6400;
    stria_report report = {.size = sizeof report};

    (void)state;
    if (rig.small)
        skip();
    pose_as_slow_card();
    begin_case("pivot growth in a corner");
    const view a = random_matrix(STRIA_DOUBLE, n, n);
    for (int64_t j = 0; j < 60; j++)
        for (int64_t i = 0; i < n; i++)
            put(a, i, j, i == j ? 1 : i < j ? 0 : i < 60 ? -1 : creal(get(a, i, j)));

    const view b = right_sides_for(a, 1);
    const view x = duplicate(b);
    expect_status(stria_solve(rig.context, a, b, x, &report), STRIA_OK);
    expect(strstr(report.method, "QR") && names_int8(report.method), "the method is %s",
           report.method);
    expect_solution_of(a, x, b);
}

/* From out of core to ample. */
static void they_keep_within_any_budget(void **state)
{
    (void)state;
    if (rig.small)
        skip();
    for (int64_t mebibytes = 24; mebibytes < 300; mebibytes += mebibytes / 2) {
        stria_options options = rig.options;

        begin_case("%d MiB", (int)mebibytes);
        const view a = random_matrix(STRIA_DOUBLE, TWICE, TWICE);
        const view b = right_sides_for(a, 1);
        const view x = duplicate(b);

        options.products = STRIA_PRODUCTS_INT8;
        options.gpu_memory = mebibytes << 20;
        stria_context *context = new_context();
        expect_status(stria_set_options(context, &options), STRIA_OK);
        for (int call = 0; call < 2; call++) {
            expect_status(stria_solve(context, a, b, x, NULL), STRIA_OK);
            expect(stria_held_memory(context, STRIA_DEVICE_GPU) <= options.gpu_memory,
                   "the budget is exceeded");
        }
        stria_destroy(context);
        expect_solution_of(a, x, b);
    }
}

static void their_memory_gives_way_to_any_other_need(void **state)
{
    stria_options options = rig.options;

    (void)state;
    if (rig.small)
        skip();
    begin_case("a small matrix and then a larger one");
    stria_trim(rig.context);
    options.products = STRIA_PRODUCTS_INT8;
    check_solve(random_matrix(STRIA_DOUBLE, SMALL, SMALL), 1, options, true);
    expect(rig.engine->expendable > 60 << 20, "the products took little memory");

    const view a = random_matrix(STRIA_FLOAT, THRICE, THRICE);
    const view x = right_sides_for(a, 1);
    stria_report report = {.size = sizeof report};

    options.gpu_memory = 128 << 20;
    use_options(options);
    expect_status(stria_solve(rig.context, a, x, x, &report), STRIA_OK);
    expect(report.tier == STRIA_TIER_IN_CORE, "the second matrix went out of core");
}

/* Both kinds get the same stripes, as a longer sum rounds more in either. */
static factored factor_on_device(view a, stria_products products, bool *has_run)
{
    const array lu = make_array("lu", a, on_device);
    const array pivots = make_integers("pivots", a.rows, true);
    stria_options options = rig.options;

    options.products = products;
    options.stripe_width = 512;
    use_options(options);
    expect_status(stria_lu_factor(rig.context, lu.given, pivots.given.data, NULL), STRIA_OK);
    *has_run = has_used_int8(rig.engine); /* the call has waited, to tell of a zero pivot */
    return (factored){read_back(&lu), read_back(&pivots), 0};
}

/* The worst of a sample of |P A - L U| / (|L| |U|), in roundoffs. It is from the last
 * quarter, which has had the most updates. */
static double componentwise_error(view a, factored f)
{
    int64_t *origin = case_memory(a.rows * (int64_t)sizeof *origin);
    double worst = 0;

    for (int64_t i = 0; i < a.rows; i++)
        origin[i] = i;
    for (int64_t i = 0; i < a.rows; i++) {
        const int64_t other = integer_at(f.pivots, i) - 1;
        const int64_t kept = origin[i];

        origin[i] = origin[other];
        origin[other] = kept;
    }
    for (int64_t s = 0; s < SAMPLES; s++) {
        const int64_t i = a.rows - 1 - s * 7919 % (LARGE / 2);
        const int64_t j = a.cols - 1 - s * s % (LARGE / 2);
        long double rest = creal(get(a, origin[i], j));
        long double size = 0;

        for (int64_t k = 0; k <= least(i, j); k++) {
            const long double term =
                (k == i ? 1 : (long double)creal(get(f.lu, i, k))) * creal(get(f.lu, k, j));

            rest -= term;
            size += fabsl(term);
        }
        worst = worse(worst, rest == 0 ? 0 : (double)(fabsl(rest) / size) / roundoff(a.type));
    }
    return worst;
}

typedef enum family {
    UNIFORM,
    GRADED_ROWS,
    GRADED_COLUMNS,
    BADLY_SCALED,
    WIDE_RANGING,
    DECAYING,
    SPARSE,
    FAMILIES
} family;

static double entry_of(family kind, int64_t i, int64_t j)
{
    const double x = random_real();

    switch (kind) {
    case GRADED_ROWS:
        return x * exp2(-(double)i / 64);
    case GRADED_COLUMNS:
        return x * exp2(-(double)j / 64);
    case BADLY_SCALED:
        return ldexp(x, (int)(i * 37 % 61 + j * 53 % 59));
    case WIDE_RANGING:
        return ldexp(x, (int)random_below(100));
    case DECAYING:
        return x * exp2(-fabs((double)(i - j)) / 32);
    case SPARSE:
        return i == j || random_below(1000) == 0 ? x : 0;
    default:
        return x;
    }
}

/* Nothing checks these factors afterwards, so the guard alone must keep them right. An error
 * of one roundoff is that of storing the exact factors. */
static void by_default_factors_are_as_accurate_as_native_ones(void **state)
{
    (void)state;
    if (rig.small)
        skip();
    pose_as_slow_card();
    for (family kind = UNIFORM; kind < FAMILIES; kind++) {
        begin_case("family %d", kind);
        const view a = zeros(STRIA_DOUBLE, LARGE, LARGE);
        bool has_run = false;

        for (int64_t j = 0; j < LARGE; j++)
            for (int64_t i = 0; i < LARGE; i++)
                put(a, i, j, entry_of(kind, i, j));

        const double native =
            componentwise_error(a, factor_on_device(a, STRIA_PRODUCTS_NATIVE, &has_run));
        expect(!has_run, "the option was ignored");
        const factored got = factor_on_device(a, STRIA_PRODUCTS_AUTO, &has_run);
        expect_below("the componentwise error", componentwise_error(a, got), fmax(2 * native, 1));
        if (kind == SPARSE)
            expect(componentwise_error(a, factor_on_device(a, STRIA_PRODUCTS_INT8, &has_run)) >
                       1e6 * native,
                   "this matrix does not need the guard");
        if (kind == UNIFORM) {
            expect(has_run, "all products were native");
            expect_equal("the factors again", factor_on_device(a, STRIA_PRODUCTS_AUTO, &has_run).lu,
                         got.lu);
        }
    }
}

/* The guard is on the device, so one graph serves a matrix that passes it and one that does not. */
static void a_graph_holds_the_guard(void **state)
{
    stria_options options = rig.options;
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;

    (void)state;
    if (rig.small)
        skip();
    pose_as_slow_card();
    begin_case("a captured factorization");
    const view a = random_matrix(STRIA_DOUBLE, LARGE, LARGE);
    const array lu = make_array("lu", a, on_device);
    const array pivots = make_integers("pivots", LARGE + 1, true);
    int64_t *chosen = pivots.given.data;

    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    options.stream = stream;
    use_options(options);
    assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    expect_status(stria_lu_factor(rig.context, lu.given, chosen, chosen + LARGE), STRIA_OK);
    assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    assert_int_equal(cudaGraphInstantiate(&ready, graph, 0), cudaSuccess);
    for (int turn = 0; turn < 2; turn++) {
        assert_int_equal(cudaMemcpy2D(lu.given.data, (size_t)lu.given.col_stride * sizeof(double),
                                      a.data, LARGE * sizeof(double), LARGE * sizeof(double), LARGE,
                                      cudaMemcpyHostToDevice),
                         cudaSuccess);
        assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
        assert_int_equal(cudaGraphLaunch(ready, stream), cudaSuccess);
        assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
        expect(turn > 0 || has_used_int8(rig.engine), "all products were native");
        expect_below("the componentwise error",
                     componentwise_error(a, (factored){read_back(&lu), read_back(&pivots), 0}),
                     100);
        scale_by(a, 1e200);
    }
    use_options(rig.options);
    assert_int_equal(cudaGraphExecDestroy(ready), cudaSuccess);
    assert_int_equal(cudaGraphDestroy(graph), cudaSuccess);
    assert_int_equal(cudaStreamDestroy(stream), cudaSuccess);
    stria_trim(rig.context);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_option_forces_either_kind_and_the_report_names_it),
        cmocka_unit_test(inverses_and_fits_use_them),
        cmocka_unit_test(they_keep_within_any_budget),
        cmocka_unit_test(their_memory_gives_way_to_any_other_need),
        cmocka_unit_test(by_default_factors_are_as_accurate_as_native_ones),
        cmocka_unit_test(qr_uses_them),
        cmocka_unit_test(a_graph_holds_the_guard),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
