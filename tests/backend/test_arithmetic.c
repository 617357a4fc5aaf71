/* Products and norms. */
#include "backend/shapes.h"
#include "backend/structure.h"

static view minus_product(view a, view b, view c)
{
    const view result = converted(c, STRIA_COMPLEX_DOUBLE);

    for (int64_t j = 0; j < c.cols; j++)
        for (int64_t k = 0; k < a.cols; k++) {
            const scalar factor = get(b, k, j);

            for (int64_t i = 0; i < c.rows; i++)
                put(result, i, j, get(result, i, j) - get(a, i, k) * factor);
        }
    return result;
}

typedef struct product_case {
    stria_type type;
    int64_t m, n, k;
    unsigned orders; /* one bit each for A, B and C: set for row-major; then to conjugate A, B */
    gemm_kind kind;
    double a_scale, b_scale;
} product_case;

static void check_product_in(product_case p, layout (*layout_of)(bool row_major))
{
    begin_case("subtract_product %s%s m %" PRId64 " n %" PRId64 " k %" PRId64
               " orders %u scales %g %g",
               type_name(p.type), p.kind == GEMM_FP16X3 ? " split" : "", p.m, p.n, p.k, p.orders,
               p.a_scale, p.b_scale);
    const view a_values = random_matrix(p.type, p.m, p.k);
    const view b_values = random_matrix(p.type, p.k, p.n);
    const view c_values = random_matrix(p.type, p.m, p.n);

    scale_by(a_values, p.a_scale);
    scale_by(b_values, p.b_scale);
    scale_by(c_values, p.a_scale * p.b_scale);
    const array a = make_array("a", a_values, layout_of(p.orders & 1U));
    const array b = make_array("b", b_values, layout_of(p.orders & 2U));
    const array c = make_array("c", c_values, layout_of(p.orders & 4U));
    subtract_product_as(begin_operations(), a.given, b.given, c.given,
                        (gemm_mode){p.kind, p.orders & 8U, p.orders & 16U});
    end_operations();

    /* Each of k roundings is relative to a sum of size sqrt k, and they add as a random walk. Two
     * FP16 halves hold 22 bits, and tensor cores truncate their sums. One half, or TF32, is still
     * far outside either limit. */
    const double roundings = (p.kind == GEMM_FP16X3 ? 16 : 8) * (double)(p.k + 2);
    const view left = p.orders & 8U ? conjugated(a_values) : a_values;
    const view right = p.orders & 16U ? conjugated(b_values) : b_values;
    const view wanted = p.m * p.n * p.k < 1000000 ? minus_product(left, right, c_values)
                                                  : residual(left, right, c_values);
    expect_near("c", read_back(&c), wanted, roundings * roundoff(p.type) * p.a_scale * p.b_scale);
    expect_holds(&a, a_values);
    expect_holds(&b, b_values);
}

static void check_product(product_case p)
{
    check_product_in(p, device_layout);
}

static void products_match_plain_loops(void **state)
{
    static const int64_t sizes[][3] = {
        {1, 1, 1},       {3, 2, 5},      {33, 31, 1},   {1, 65, 33},   {65, 1, 127},
        {1, 1, 513},     {64, 32, 32},   {129, 33, 8},  {31, 127, 65}, {1025, 1, 511},
        {513, 2, 129},   {511, 4, 64},   {5, 1023, 16}, {1024, 9, 31}, {9, 7, 1025},
        {257, 130, 128}, {230, 16, 300}, {301, 63, 64}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (unsigned orders = 0; orders < 8; orders++) {
                const int64_t *size = sizes[s];

                if (!too_large(size[0] * size[1] * size[2]))
                    check_product(
                        (product_case){type, size[0], size[1], size[2], orders, GEMM_NATIVE, 1, 1});
            }
}

static void products_conjugate_either_operand(void **state)
{
    static const int64_t sizes[][3] = {{1, 1, 1},    {1, 1, 9},    {9, 7, 1},      {3, 2, 5},
                                       {1, 65, 33},  {65, 1, 127}, {17, 15, 16},   {70, 67, 65},
                                       {7, 5, 4099}, {3, 2, 4099}, {150, 13, 130}, {150, 37, 64}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (unsigned orders = 8; orders < 32; orders++)
                check_product((product_case){type, sizes[s][0], sizes[s][1], sizes[s][2], orders,
                                             GEMM_NATIVE, 1, 1});
    for (unsigned orders = 8; orders < 32 && rig.real_gpu && !rig.small; orders += 5)
        check_product(
            (product_case){STRIA_COMPLEX_FLOAT, 515, 513, 257, orders, GEMM_FP16X3, 1, 1});
}

/* The orders are those of A and C. */
static void check_herk(product_case p, layout (*layout_of)(bool row_major))
{
    begin_case("herk %s%s m %" PRId64 " n %" PRId64 " k %" PRId64 " orders %u", type_name(p.type),
               p.kind == GEMM_FP16X3 ? " split" : "", p.m, p.n, p.k, p.orders);
    const view a_values = random_matrix(p.type, p.m, p.k);
    const view c_values = random_matrix(p.type, p.m, p.n);
    const view top = rows(a_values, between(0, p.n));
    const view wanted = residual(a_values, operated(top, STRIA_CONJUGATE_TRANSPOSE), c_values);
    const array a = make_array("a", a_values, layout_of(p.orders & 1U));
    const array c = make_array("c", c_values, layout_of(p.orders & 2U));

    herk(begin_operations(), a.given, c.given, p.kind);
    end_operations();

    /* As in a product; but the terms on the diagonal are all positive, so there the sums are of
     * size k and not sqrt k. */
    const double k = (double)(p.k + 2);
    const double limit = (p.kind == GEMM_FP16X3 ? 16 : 8) * k * roundoff(p.type);
    const view got = read_back(&c);
    for (int64_t j = 0; j < p.n; j++) {
        for (int64_t i = 0; i < j; i++)
            put(wanted, i, j, get(c_values, i, j));
        expect_below("the diagonal", fabs(creal(get(got, j, j) - get(wanted, j, j))),
                     limit * sqrt(k) / 4);
        put(wanted, j, j, get(got, j, j));
    }
    expect_near("c", got, wanted, limit);
    expect_holds(&a, a_values);
}

static void hermitian_updates_change_only_the_lower_part(void **state)
{
    static const int64_t sizes[][3] = {{1, 1, 1},       {5, 1, 3},      {7, 7, 1},
                                       {33, 31, 9},     {64, 64, 32},   {200, 65, 17},
                                       {131, 131, 270}, {27, 13, 4099}, {3, 3, 4099}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
            for (unsigned orders = 0; orders < 4; orders++)
                check_herk((product_case){type, sizes[s][0], sizes[s][1], sizes[s][2], orders,
                                          GEMM_NATIVE, 1, 1},
                           device_layout);
}

static layout aligned_layout(bool row_major)
{
    return (layout){.row_major = row_major, .on_device = true, .padding = 2};
}

/* Hopper has two sizes of tile for doubles, and a split product is cut into squares. */
static void large_hermitian_updates_are_right(void **state)
{
    static const product_case cases[] = {
        {STRIA_DOUBLE, 1300, 1170, 130, 0, GEMM_NATIVE, 1, 1},
        {STRIA_DOUBLE, 3400, 3210, 258, 0, GEMM_NATIVE, 1, 1},
        {STRIA_FLOAT, 2900, 2700, 260, 0, GEMM_FP16X3, 1, 1},
        {STRIA_COMPLEX_FLOAT, 1600, 1537, 257, 0, GEMM_FP16X3, 1, 1},
        {STRIA_FLOAT, 1500, 512, 256, 0, GEMM_FP16X3, 1, 1},
    };

    (void)state;
    if (!rig.real_gpu || rig.small)
        skip();
    for (int i = 0; i < COUNT_OF(cases); i++)
        for (product_case p = cases[i]; p.orders < 4; p.orders += i == 1 ? 3 : 1)
            check_herk(p, p.orders % 3 ? device_layout : aligned_layout);
}

/* A GPU copies large operands whose columns do not all start on 16 bytes. With odd sizes every
 * padding gives such: an even one keeps the leading dimension odd, and an odd one moves the start.
 */
static void large_misaligned_products_are_right(void **state)
{
    static const unsigned orders[] = {0, 7, 2};

    (void)state;
    if (!rig.real_gpu || rig.small)
        skip();
    for (int i = 0; i < COUNT_OF(orders); i++)
        check_product(
            (product_case){STRIA_DOUBLE, 3073, 3075, 17 + i, orders[i], GEMM_NATIVE, 1, 1});
}

/* Hopper has a kernel of its own for these. No size is a whole number of its tiles or steps, and
 * the last case reaches it by halves that have an odd number of rows. */
static void large_deep_products_are_right(void **state)
{
    static const product_case cases[] = {
        {STRIA_DOUBLE, 4098, 4230, 1026, 0, GEMM_NATIVE, 1, 1},
        {STRIA_DOUBLE, 4110, 4100, 1142, 7, GEMM_NATIVE, 1, 1},
        {STRIA_COMPLEX_DOUBLE, 2901, 2903, 2051, 0, GEMM_NATIVE, 1, 1},
        {STRIA_DOUBLE, 4101, 8201, 1025, 0, GEMM_NATIVE, 1, 1},
    };

    (void)state;
    if (!rig.real_gpu)
        skip();
    for (int i = 0; i < (rig.small ? 1 : COUNT_OF(cases)); i++)
        check_product_in(cases[i], aligned_layout);
}

static void split_products_are_accurate_in_norm(void **state)
{
    static const int64_t sizes[][3] = {
        {1, 1, 1}, {33, 17, 9}, {127, 1, 65}, {129, 131, 130}, {515, 513, 257}};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes); s++)
        for (unsigned variant = 0; variant < 16; variant++) {
            const int64_t *size = sizes[s];

            if (!too_large(size[0] * size[1] * size[2]))
                check_product((product_case){variant < 8 ? STRIA_FLOAT : STRIA_COMPLEX_FLOAT,
                                             size[0], size[1], size[2], variant % 8, GEMM_FP16X3, 1,
                                             1});
        }
}

/* Large enough for a GPU to split them, and far outside the range of FP16. */
static void split_products_take_operands_of_any_scale(void **state)
{
    static const product_case cases[] = {
        {STRIA_FLOAT, 2049, 2051, 515, 0, GEMM_FP16X3, 1, 1},
        {STRIA_FLOAT, 2048, 1024, 1024, 7, GEMM_FP16X3, 1, 1e12},
        {STRIA_FLOAT, 1537, 1100, 512, 5, GEMM_FP16X3, 1e-12, 1e-9},
        {STRIA_COMPLEX_FLOAT, 1025, 1027, 513, 0, GEMM_FP16X3, 1e7, 1e-12},
        {STRIA_COMPLEX_FLOAT, 1024, 1100, 512, 7, GEMM_FP16X3, 1, 1e6},
    };

    (void)state;
    for (int i = 0; i < COUNT_OF(cases) && !too_large(cases[i].m * cases[i].n); i++)
        check_product(cases[i]);
}

static void check_norms_of(view values, bool row_major, bool weighted, bool upper_only)
{
    const layout plain = {.on_device = true};
    const view weights = random_matrix(STRIA_DOUBLE, values.rows, 1);
    const view largest = zeros(STRIA_DOUBLE, values.cols, 1);
    const view sum = zeros(STRIA_DOUBLE, values.cols, 1);

    for (int64_t i = 0; i < values.rows; i++)
        put(weights, i, 0, weighted ? 1.5 + get(weights, i, 0) : 1);
    for (int64_t j = 0; j < values.cols; j++)
        for (int64_t i = 0; i < (upper_only ? least(j + 1, values.rows) : values.rows); i++) {
            const double term = creal(get(weights, i, 0)) * modulus(get(values, i, j));

            put(largest, j, 0, worse(creal(get(largest, j, 0)), term));
            put(sum, j, 0, creal(get(sum, j, 0)) + term);
        }

    describe("%s%s", weighted ? ", weighted" : "", upper_only ? ", upper only" : "");
    const array a = make_array("a", values, device_layout(row_major));
    const array w = make_array("weights", weights, plain);
    const array got_largest =
        make_array("largest", random_matrix(STRIA_DOUBLE, values.cols, 1), plain);
    const array got_sum = make_array("sum", random_matrix(STRIA_DOUBLE, values.cols, 1), plain);
    column_norms(begin_operations(), a.given,
                 (norm_request){weighted ? w.given : no_view(), upper_only,
                                .largest = got_largest.given, .sum = got_sum.given});
    end_operations();

    const double limit = 32 * roundoff(values.type) * modulus(get(values, 0, 0));
    expect_near("largest", read_back(&got_largest), largest, limit);
    expect_near("sum", read_back(&got_sum), sum, limit * pow((double)values.rows, 1.5));
    expect_holds(&a, values);
}

/* The first entry is about as large as any, and sets the scale of the limits. */
static view norm_operand(shape_case c, double scale)
{
    const view values = random_matrix(c.type, c.rows, c.cols);

    put(values, 0, 0, 1);
    scale_by(values, scale);
    return values;
}

static void check_norms(shape_case c)
{
    const bool weighted = random_below(2);

    check_norms_of(norm_operand(c, 1), c.row_major, weighted, false);
    check_norms_of(norm_operand(c, 1), c.row_major, !weighted, true);
}

static void norms_match_plain_loops(void **state)
{
    (void)state;
    sweep_shapes("column_norms", check_norms);
}

static void norms_keep_nan_and_infinity(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (unsigned variant = 0; variant < 4; variant++) {
            const shape_case c = {type, variant & 1U ? 300 : 37, 40, variant & 1U};

            begin_case("column_norms %s with NaN, variant %u", type_name(type), variant);
            const view values = norm_operand(c, 1);
            for (int64_t j = 1; j < c.cols; j += 2)
                put(values, j == 1 ? 0 : random_below(c.rows), j, j % 4 == 1 ? NAN : -INFINITY);
            check_norms_of(values, c.row_major, false, variant & 2U);
        }
}

static void moduli_neither_overflow_nor_underflow(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int sign = -1; sign <= 1; sign += 2) {
            const double scale = pow(is_single(type) ? 1e30 : 1e280, sign);

            begin_case("column_norms %s scaled by %g", type_name(type), scale);
            check_norms_of(norm_operand((shape_case){type, 45, 7, false}, scale), sign > 0, false,
                           false);
        }
}

static void expect_norms(view values, const array *largest, const array *sum)
{
    const view wanted = zeros(STRIA_DOUBLE, values.cols, 2);
    const double limit = 32 * roundoff(values.type);

    for (int64_t j = 0; j < values.cols; j++)
        for (int64_t i = 0; i < values.rows; i++) {
            const double term = modulus(get(values, i, j));

            put(wanted, j, 0, worse(creal(get(wanted, j, 0)), term));
            put(wanted, j, 1, creal(get(wanted, j, 1)) + term);
        }
    expect_near("largest", read_back(largest), column(wanted, 0), limit);
    expect_near("sum", read_back(sum), column(wanted, 1), limit * pow((double)values.rows, 1.5));
}

/* `structure` has a bit for each sum that is not zero. */
static void check_measure(view values, bool row_major, unsigned structure)
{
    const layout plain = {.on_device = true};
    const int64_t n = values.rows;
    const array a = make_array("a", values, device_layout(row_major));
    const array entries = make_array("diagonal", zeros(STRIA_COMPLEX_DOUBLE, n, 1), plain);
    const array sums = make_integers("sums", STRUCTURE_SUMS, true);
    array norms[4];

    for (int k = 0; k < COUNT_OF(norms); k++)
        norms[k] = make_array("norms", random_matrix(STRIA_DOUBLE, n, 1), plain);
    measure_at_once(begin_operations(), a.given,
                    (measure_request){norms[0].given, norms[1].given, norms[2].given,
                                      norms[3].given, entries.given, sums.given});
    end_operations();
    expect_norms(values, &norms[0], &norms[1]);
    expect_norms(transposed(values), &norms[2], &norms[3]);
    expect_holds(&entries, converted(diagonal(values), STRIA_COMPLEX_DOUBLE));

    const view found = read_back(&sums);
    for (unsigned k = 0; k < STRUCTURE_SUMS; k++)
        expect((integer_at(found, k) != 0) == (structure >> k & 1U), "sum %u is wrong", k);
}

static void check_measures(stria_type type, int64_t n, bool row_major)
{
    const unsigned below = 1U << NONZEROS_BELOW;
    const unsigned above = 1U << NONZEROS_ABOVE;
    const unsigned asymmetric = 1U << SUM_OF_ASYMMETRY;

    begin_case("measure %s n %" PRId64 "%s", type_name(type), n, row_major ? ", by rows" : "");
    const int64_t low = 1 + random_below(n - 1);
    const int64_t left = random_below(low);
    const view a = random_matrix(type, n, n);
    const view sparse = identity(type, n);

    check_measure(a, row_major, asymmetric | below | above);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++)
            put(a, i, j, i == j ? creal(get(a, i, i)) : conj(get(a, j, i)));
    check_measure(a, row_major, below | above);
    put(a, low, left, get(a, low, left) * (1 + 4 * roundoff(type)));
    check_measure(a, row_major, asymmetric | below | above);
    put(a, low, left, NAN);
    check_measure(a, row_major, asymmetric | below | above);
    put(sparse, low, left, -0.0);
    check_measure(sparse, row_major, 0);
    put(sparse, low, left, 1);
    check_measure(sparse, row_major, asymmetric | below);
}

static void one_reading_gives_all_norms_and_the_structure(void **state)
{
    static const int64_t sizes[] = {2, 31, 32, 33, 130};

    (void)state;
    if (!rig.engine->ops->measure)
        skip();
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int k = 0; k < 2 * COUNT_OF(sizes); k++)
            check_measures(type, sizes[k / 2], k % 2);
    if (!too_large(INT64_C(2100) * 2100)) /* a band has several tiles */
        check_measures(STRIA_FLOAT, 2100, false);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_match_plain_loops),
        cmocka_unit_test(products_conjugate_either_operand),
        cmocka_unit_test(hermitian_updates_change_only_the_lower_part),
        cmocka_unit_test(large_hermitian_updates_are_right),
        cmocka_unit_test(large_misaligned_products_are_right),
        cmocka_unit_test(large_deep_products_are_right),
        cmocka_unit_test(split_products_are_accurate_in_norm),
        cmocka_unit_test(split_products_take_operands_of_any_scale),
        cmocka_unit_test(norms_match_plain_loops),
        cmocka_unit_test(norms_keep_nan_and_infinity),
        cmocka_unit_test(moduli_neither_overflow_nor_underflow),
        cmocka_unit_test(one_reading_gives_all_norms_and_the_structure),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
