/* Cholesky of small matrices: in a batch, and by <stria/small.h>. */
#include "batched/batches.h"
#include "cholesky/definite.h"
#include "stria/small.h"

static view lower_of(view stored, stria_triangle half)
{
    return operated(triangle_of(stored, half, 0), half ? STRIA_CONJUGATE_TRANSPOSE : STRIA_PLAIN);
}

/* Item 1 is not definite, from its middle column on. */
static void check_batch(stria_type type, int64_t n, int64_t count, placing where)
{
    const stria_triangle half = random_below(2) ? STRIA_UPPER : STRIA_LOWER;
    const view whole = zeros(type, n, n * count);
    const view given = zeros(type, n, n * count);

    for (int64_t t = 0; t < count; t++) {
        assign(item_in(whole, count, t), quick_definite_matrix(type, n));
        if (t == 1)
            put(item_in(whole, count, t), n / 2, n / 2, -1);
        assign(item_in(given, count, t), triangle_of(item_in(whole, count, t), half, 7));
    }

    const test_batch a = make_batch("a", given, count, where);
    const array info = make_plain("info", NULL, 4 * count, where.on_device);
    stria_batch_report report = {.size = sizeof report, .info = info.given.data};
    expect_outcome(stria_batch_cholesky(rig.context, half, a.given, &report), &report,
                   STRIA_NOT_DEFINITE);

    const view got = read_batch(&a);
    const int32_t *infos = read_int32(&info);
    for (int64_t t = 0; t < count; t++) {
        const view stored = duplicate(item_in(got, count, t));

        expect(infos[t] == (t == 1 ? n / 2 + 1 : 0), "item %" PRId64 " has info %d", t, infos[t]);
        expect_equal("the other triangle", stored, triangle_of(stored, half, 7));
        if (t != 1)
            expect_cholesky_factor(duplicate(item_in(whole, count, t)), lower_of(stored, half));
    }
}

static void items_of_any_size_and_arrangement_are_factored(void **state)
{
    static const int64_t sizes[] = {1, 2, 4, 5, 8, 9, 16, 17, 33, 70, 280, 520};

    (void)state;
    for (int s = 0; s < COUNT_OF(sizes) && !too_large(sizes[s] * sizes[s]); s++)
        for (int variant = 0; variant < (sizes[s] < 100 ? 4 : 1); variant++) {
            begin_case("n %" PRId64 ", variant %d", sizes[s], variant);
            check_batch(FIRST_TYPE + (s + variant + 2) % 4, sizes[s], sizes[s] < 30 ? 37 : 2,
                        (placing){(arrangement)((s + variant) % ARRANGEMENTS), variant < 3});
        }
}

static void items_may_have_their_own_sizes(void **state)
{
    enum { COUNT = 4, LARGEST = 40 };
    static const int64_t sizes[COUNT] = {3, 0, LARGEST, 17};

    (void)state;
    begin_case("sizes");
    const view one = quick_definite_matrix(STRIA_DOUBLE, LARGEST);
    const view all = zeros(STRIA_DOUBLE, LARGEST, (int64_t)COUNT * LARGEST);
    for (int64_t t = 0; t < COUNT; t++)
        assign(item_in(all, COUNT, t), one);

    test_batch a = make_batch("a", all, COUNT, (placing){PADDED, true});
    a.given.sizes = make_plain("sizes", sizes, sizeof sizes, true).given.data;
    expect_status(stria_batch_cholesky(rig.context, STRIA_LOWER, a.given, NULL), STRIA_OK);

    const view got = read_batch(&a);
    for (int64_t t = 0; t < COUNT; t++) {
        const span own = between(0, sizes[t]);
        const span rest = between(own.end, LARGEST);

        expect_cholesky_factor(duplicate(block(one, own, own)),
                               lower_of(block(item_in(got, COUNT, t), own, own), STRIA_LOWER));
        expect_equal("the rest", rows(item_in(got, COUNT, t), rest), rows(one, rest));
    }
}

static void the_header_factors_solves_and_names_faults(void **state)
{
    enum { N = 7 };
    double indefinite[] = {1, NAN, 2, 1};
    float infinite[] = {1, 0, INFINITY, 1};

    (void)state;
    begin_case("small.h");
    const view a = quick_definite_matrix(STRIA_COMPLEX_DOUBLE, N);
    const view b = random_matrix(STRIA_COMPLEX_DOUBLE, N, 1);
    const view l = transposed(duplicate(transposed(triangle_of(a, STRIA_LOWER, NAN))));
    const view x = duplicate(b);

    assert_int_equal(stria_small_cholesky(N, (scalar *)l.data), 0);
    expect_cholesky_factor(a, lower_of(l, STRIA_LOWER));
    stria_small_cholesky_solve(N, (scalar *)l.data, (scalar *)x.data);
    expect_solution_of(a, x, b);
    assert_int_equal(stria_small_cholesky(2, indefinite), 2);
    assert_int_equal(stria_small_cholesky(2, infinite), STRIA_SMALL_NON_FINITE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_of_any_size_and_arrangement_are_factored),
        cmocka_unit_test(items_may_have_their_own_sizes),
        cmocka_unit_test(the_header_factors_solves_and_names_faults),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
