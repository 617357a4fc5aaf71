/* Products from int8 residues, and their guard, against extended precision and native products. */
#include "backend/queue.h"
#include "core/products.h"
#include "gpu/slow_card.h"
#include "support/support.h"

#include <inttypes.h>

enum { ROOMY = 1 << 30, SAMPLES = 1500 };

typedef struct operands {
    view a, b, c;
} operands;

typedef struct placed {
    array a, b, c;
    gemm_mode mode;
} placed;

/* One bit of `orders` each for A, B and C is set for row-major; the next two conjugate A and B. */
static placed place_operands(operands x, unsigned orders)
{
    const bool conjugate_a = orders & 8U;
    const bool conjugate_b = orders & 16U;

    return (placed){
        make_array("a", conjugate_a ? conjugated(x.a) : x.a, device_layout(orders & 1U)),
        make_array("b", conjugate_b ? conjugated(x.b) : x.b, device_layout(orders & 2U)),
        make_array("c", x.c, device_layout(orders & 4U)),
        {GEMM_INT8, conjugate_a, conjugate_b}};
}

/* C - A B, with `room` bytes for int8 products. */
static view updated(operands x, unsigned orders, int64_t room, bool *has_run)
{
    const placed p = place_operands(x, orders);
    const queue q = begin_operations();

    allow_int8(rig.engine, room);
    subtract_product_as(q, p.a.given, p.b.given, p.c.given, p.mode);
    sync_queue(q);
    *has_run = has_used_int8(rig.engine);
    end_operations();
    return read_back(&p.c);
}

/* Of one entry, in roundoffs of |C| + |A| |B| there. */
static double componentwise_error(operands x, view got, int64_t i, int64_t j)
{
    long double complex exact = get(x.c, i, j);
    long double size = cabsl(exact);

    for (int64_t k = 0; k < x.a.cols; k++) {
        const long double complex term = (long double complex)get(x.a, i, k) * get(x.b, k, j);

        exact -= term;
        size += fabsl(creall(term)) + fabsl(cimagl(term));
    }

    const long double error = cabsl(get(got, i, j) - exact);
    return error == 0 ? 0 : (double)(error / size) / roundoff(got.type);
}

/* The worst of a sample of entries that has the first of each row and column in turn. */
static double sampled_error(operands x, view got)
{
    double error = 0;

    for (int64_t s = 0; s < SAMPLES; s++)
        error = worse(error, componentwise_error(x, got, s * 7919 % got.rows, s * s % got.cols));
    return error;
}

static operands random_operands(stria_type type, int64_t m, int64_t n, int64_t k)
{
    return (operands){random_matrix(type, m, k), random_matrix(type, k, n),
                      random_matrix(type, m, n)};
}

/* The scales belong to the whole product, so its bits do not depend on the blocks. */
static void check_forced(stria_type type, const int64_t size[3], unsigned orders)
{
    begin_case("%s m %" PRId64 " n %" PRId64 " k %" PRId64 " orders %u", type_name(type), size[0],
               size[1], size[2], orders);
    const operands x = random_operands(type, size[0], size[1], size[2]);
    bool has_run = false;

    use_products(STRIA_PRODUCTS_INT8);
    const view got = updated(x, orders, ROOMY, &has_run);
    expect(has_run, "the product was native");
    expect_near("c", got, residual(x.a, x.b, x.c), 8 * (double)size[2] * roundoff(type));
    expect_below("the error in roundoffs", sampled_error(x, got), 2);
    if (size[2] < 256) {
        expect_equal("c in blocks", updated(x, orders, 20 << 20, &has_run), got);
        expect(has_run, "the product in blocks was native");
    }
}

static void products_are_right_in_every_layout(void **state)
{
    static const int64_t sizes[][3] = {
        {128, 128, 128}, {257, 130, 129}, {1300, 777, 200}, {515, 1030, 1153}, {129, 131, 9001}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !(rig.small && s > 1); s++)
        for (unsigned orders = 0; orders < 32; orders += s == 1 && !rig.small ? 1 : 13) {
            if (orders < 8 || s != 1)
                check_forced(STRIA_DOUBLE, sizes[s], orders);
            check_forced(STRIA_COMPLEX_DOUBLE, sizes[s], orders);
        }
}

static void check_herk(stria_type type, int64_t m, int64_t n, unsigned orders, int64_t room)
{
    const int64_t k = 200;
    const bool is_refused = orders & 4U;

    begin_case("herk %s m %" PRId64 " n %" PRId64 " orders %u", type_name(type), m, n, orders);
    const view a_values = random_matrix(type, m, k);
    const view c_values = random_matrix(type, m, n);

    scale_by(column(a_values, 0), is_refused ? 1e-200 : 1);
    const view adjoint = operated(rows(a_values, between(0, n)), STRIA_CONJUGATE_TRANSPOSE);
    const view wanted = residual(a_values, adjoint, c_values);
    const array a = make_array("a", a_values, device_layout(orders & 1U));
    const array c = make_array("c", c_values, device_layout(orders & 2U));

    use_products(STRIA_PRODUCTS_INT8);
    const queue q = begin_operations();
    allow_int8(rig.engine, room);
    herk(q, a.given, c.given, GEMM_INT8);
    sync_queue(q);
    expect(has_used_int8(rig.engine) != is_refused, "the guard's verdict is wrong");
    end_operations();

    /* The limits of a native product, whose sums on the diagonal are of size k and not sqrt k. */
    const double limit = 8 * (double)k * roundoff(type);
    const view got = read_back(&c);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < j; i++)
            put(wanted, i, j, get(c_values, i, j));
        expect_below("the diagonal", fabs(creal(get(got, j, j) - get(wanted, j, j))),
                     limit * sqrt((double)k) / 4);
        put(wanted, j, j, get(got, j, j));
    }
    expect_near("c", got, wanted, limit);
}

static void hermitian_updates_change_only_the_lower_part(void **state)
{
    (void)state;
    for (unsigned orders = 0; orders < 8; orders++)
        for (int is_complex = 0; is_complex < 2; is_complex++) {
            const stria_type type = is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;

            check_herk(type, 300, 300, orders, ROOMY);
            if (!rig.small)
                check_herk(type, 1500, 1100, orders, orders % 3 ? ROOMY : 20 << 20);
        }
}

/* Changes an entry of A, or of B^T: `v` is its row, and `t` its place along the inner dimension. */
typedef double entry_fn(double x, int64_t v, int64_t t, bool is_b);

static double as_it_is(double x, int64_t v, int64_t t, bool is_b)
{
    (void)v, (void)t, (void)is_b;
    return x;
}

/* Parallel vectors have the largest product that the moduli must hold. */
static double all_alike(double x, int64_t v, int64_t t, bool is_b)
{
    (void)x, (void)t;
    return is_b && v % 2 ? -1.0 / 3 : 1.0 / 3;
}

static double graded_oppositely(double x, int64_t v, int64_t t, bool is_b)
{
    (void)v;
    return ldexp(x, (int)(t % 401 - 200) * (is_b ? -1 : 1));
}

static double graded_alike(double x, int64_t v, int64_t t, bool is_b)
{
    (void)v, (void)is_b;
    return ldexp(x, -(int)t);
}

static double badly_scaled(double x, int64_t v, int64_t t, bool is_b)
{
    (void)t, (void)is_b;
    return ldexp(x, (int)(v % 61 - 30) * 10);
}

static double with_zero_lines(double x, int64_t v, int64_t t, bool is_b)
{
    return v % 5 == 0 || t % (is_b ? 7 : 11) == 0 ? 0 : x;
}

static double wide_ranging(double x, int64_t v, int64_t t, bool is_b)
{
    (void)v, (void)t, (void)is_b;
    return ldexp(x, (int)random_below(120));
}

/* The large entries of row 0 of A meet only tiny ones in column 0 of B, and the other way round. */
static double one_disjoint_pair(double x, int64_t v, int64_t t, bool is_b)
{
    return v == 0 && t % 2 == is_b ? 1e-12 * x : x;
}

static double triangular(double x, int64_t v, int64_t t, bool is_b)
{
    return (v < t) == is_b ? x : 1e-9 * x;
}

static double one_tiny_row(double x, int64_t v, int64_t t, bool is_b)
{
    (void)t;
    return v == 0 && !is_b ? 1e-200 * x : x;
}

static double huge_and_tiny(double x, int64_t v, int64_t t, bool is_b)
{
    (void)v, (void)t;
    return (is_b ? 1e-250 : 1e250) * x;
}

static void change_entries(view vectors, entry_fn *change, bool is_b)
{
    for (int64_t t = 0; t < vectors.cols; t++)
        for (int64_t v = 0; v < vectors.rows; v++) {
            const scalar z = get(vectors, v, t);

            put(vectors, v, t,
                scalar_of(change(creal(z), v, t, is_b), change(cimag(z), v, t, is_b)));
        }
}

static void by_default_they_are_as_accurate_as_native_products(void **state)
{
    static const struct {
        const char *name;
        entry_fn *change;
        bool suits;
    } families[] = {{"uniform", as_it_is, true},
                    {"all alike", all_alike, true},
                    {"graded oppositely", graded_oppositely, true},
                    {"badly scaled", badly_scaled, true},
                    {"with zero lines", with_zero_lines, true},
                    {"graded alike", graded_alike, false},
                    {"wide-ranging", wide_ranging, false},
                    {"one disjoint pair", one_disjoint_pair, false},
                    {"triangular", triangular, false},
                    {"one tiny row", one_tiny_row, false},
                    {"huge and tiny", huge_and_tiny, false}};

    (void)state;
    pose_as_slow_card();
    for (int f = 0; f < 2 * COUNT_OF(families); f++) {
        const unsigned orders = (unsigned)f * 7 % 32;
        const stria_type type = f % 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;

        begin_case("%s %s", type_name(type), families[f / 2].name);
        const operands x = {random_matrix(type, 770, 900), random_matrix(type, 900, 700),
                            zeros(type, 770, 700)};
        bool has_run = false;

        change_entries(x.a, families[f / 2].change, false);
        change_entries(transposed(x.b), families[f / 2].change, true);
        const double native = sampled_error(x, updated(x, orders, 0, &has_run));
        const double error = sampled_error(x, updated(x, orders, ROOMY, &has_run));

        /* A refused product is another native one, which sums in its own order. */
        expect_below("the error in roundoffs", error,
                     has_run ? fmax(native, 1) : sqrt((double)x.a.cols));
        expect(has_run == families[f / 2].suits, "the guard's verdict was %d", has_run);
    }
}

/* Even if they are forced. */
static void nan_and_infinity_spread_as_in_a_native_product(void **state)
{
    (void)state;
    for (int which = 0; which < 4; which++) {
        begin_case("%s in %s", which % 2 ? "infinity" : "NaN", which / 2 ? "B" : "A");
        const operands x = random_operands(STRIA_DOUBLE, 300, 200, 256);
        const view wanted = residual(x.a, x.b, x.c);
        bool has_run = true;

        put(which / 2 ? transposed(x.b) : x.a, 150, 77, which % 2 ? INFINITY : NAN);
        use_products(STRIA_PRODUCTS_INT8);
        const view got = updated(x, 0, ROOMY, &has_run);
        const view by_vectors = which / 2 ? transposed(got) : got;
        expect(!has_run, "the guard passed it");
        for (int64_t j = 0; j < by_vectors.cols; j++)
            expect(!isfinite(creal(get(by_vectors, 150, j))), "entry %" PRId64 " is finite", j);
        assign(rows(by_vectors, between(150, 151)),
               rows(which / 2 ? transposed(wanted) : wanted, between(150, 151)));
        expect_near("the rest", got, wanted, 8 * 256 * roundoff(STRIA_DOUBLE));
    }
}

/* Each path of the native product that stands in: whole or packed, in one block or several. */
static void refused_products_are_right_in_every_layout(void **state)
{
    (void)state;
    for (unsigned variant = 0; variant < 64; variant += rig.small ? 21 : 1) {
        const stria_type type = variant & 32U ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
        const bool is_large = variant % 7 == 0 && !rig.small;

        begin_case("%s orders %u", type_name(type), variant % 32);
        const operands x = random_operands(type, is_large ? 1300 : 258 + variant / 8 % 2,
                                           is_large ? 778 : 130, 200);
        bool has_run = true;

        scale_by(x.a, 0x1p500);
        scale_by(x.b, 0x1p-500);
        use_products(STRIA_PRODUCTS_INT8);
        expect_near("c", updated(x, variant % 32, 20 << 20, &has_run), residual(x.a, x.b, x.c),
                    8 * 200 * roundoff(type));
        expect(!has_run, "the guard passed it");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_in_every_layout),
        cmocka_unit_test(hermitian_updates_change_only_the_lower_part),
        cmocka_unit_test(nan_and_infinity_spread_as_in_a_native_product),
        cmocka_unit_test(refused_products_are_right_in_every_layout),
        cmocka_unit_test(by_default_they_are_as_accurate_as_native_products),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
