/* Householder QR on LAPACK's kinds of matrix, by LAPACK's measures of error. */
#include "backend/queue.h"
#include "factor/qr/apply.h"
#include "support/support.h"

#include <lapacke.h>

typedef struct factorization {
    array a;
    qr_work qr;
} factorization;

static factorization factor(view values, bool row_major, int64_t stripe_width)
{
    const array a = make_array("a", values, device_layout(row_major));
    const qr_work qr = qr_set_up(a.given, stripe_width,
                                 case_device_memory(qr_workspace_bytes(values, stripe_width)));

    qr_factor(begin_operations(), &qr, &rig.options);
    end_operations();
    return (factorization){a, qr};
}

static view upper_triangle_of(view a)
{
    const view r = duplicate(a);

    for (int64_t j = 0; j < r.cols; j++)
        for (int64_t i = j + 1; i < r.rows; i++)
            put(r, i, j, 0);
    return r;
}

static view times_q(const factorization *f, stria_operation operation, view values)
{
    const array b = make_array("b", values, device_layout(random_below(2)));

    qr_apply_q(begin_operations(), operation, &f->qr, b.given);
    end_operations();
    return read_back(&b);
}

/* Column by column, as Householder QR is indifferent to their scales. */
static void expect_columns_near(const char *what, view got, view wanted)
{
    const double limit = RESIDUAL_LIMIT * sqrt((double)got.rows) * roundoff(got.type);
    double worst = 0;

    for (int64_t j = 0; j < got.cols; j++) {
        double error = 0;
        double norm = 0;

        for (int64_t i = 0; i < got.rows; i++) {
            error = hypot(error, modulus(get(got, i, j) - get(wanted, i, j)));
            norm = hypot(norm, modulus(get(wanted, i, j)));
        }
        worst = worse(worst, error == 0 ? 0 : error / norm);
    }
    expect_below(what, worst, limit);
}

static void expect_qr_of(view values, bool row_major, int64_t stripe_width)
{
    const factorization f = factor(values, row_major, stripe_width);
    const view r = upper_triangle_of(read_back(&f.a));
    const view b = random_matrix(values.type, values.rows, 3);

    expect_columns_near("Q R - A", times_q(&f, STRIA_PLAIN, r), values);
    expect_columns_near("Q^H Q B - B",
                        times_q(&f, STRIA_CONJUGATE_TRANSPOSE, times_q(&f, STRIA_PLAIN, b)), b);
}

static void q_is_unitary_and_q_r_is_a_for_every_kind(void **state)
{
    static const int64_t shapes[][2] = {{1, 1}, {5, 1}, {1, 6}, {50, 50}, {90, 37}, {20, 45}};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (matrix_kind kind = 0; kind < KIND_COUNT; kind++)
            for (int s = 0; s < COUNT_OF(shapes); s++) {
                begin_case("type %d, kind %d, shape %d", type, kind, s);
                expect_qr_of(lapack_matrix(kind, type, shapes[s][0], shapes[s][1]), random_below(2),
                             12 * random_below(3));
            }
}

/* The tallest panels do not fit in a GPU's shared memory. */
static void tall_and_many_striped_matrices_are_factored(void **state)
{
    static const int64_t shapes[][2] = {{300, 300}, {3001, 70}, {250000, 3}};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int s = 0; s < 2 * COUNT_OF(shapes); s++) {
            const int64_t *shape = shapes[s / 2];

            begin_case("type %d, %" PRId64 " x %" PRId64, type, shape[0], shape[1]);
            if (!too_large(shape[0] * shape[1]) && (rig.real_gpu || shape[0] < 10000))
                expect_qr_of(random_matrix(type, shape[0], shape[1]), s % 2, 0);
        }
}

static void r_is_lapacks_but_for_the_phases_of_its_rows(void **state)
{
    enum { M = 70, N = 41 };

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", type);
        const view values = random_matrix(type, M, N);
        const factorization f = factor(values, false, 16);
        const view got = read_back(&f.a);
        const view wanted = converted(values, STRIA_COMPLEX_DOUBLE);
        scalar tau[N];
        double error = 0;

        assert_int_equal(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, M, N, wanted.data, M, tau), 0);
        for (int64_t j = 0; j < N; j++)
            for (int64_t i = 0; i <= j; i++)
                error = worse(error, fabs(modulus(get(got, i, j)) - modulus(get(wanted, i, j))));
        expect_below("|R| - LAPACK's", error, RESIDUAL_LIMIT * sqrt(M) * roundoff(type));
    }
}

static void columns_and_rows_of_any_scale_stay_in_range(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++) {
        begin_case("type %d", type);
        const double range = is_single(type) ? 1e25 : 1e280;
        const view by_columns = random_matrix(type, 40, 20);
        const view by_rows = random_matrix(type, 40, 20);

        for (int64_t j = 0; j < 20; j++)
            scale_by(column(by_columns, j), pow(range, random_real()));
        for (int64_t i = 0; i < 40; i++)
            scale_by(rows(by_rows, between(i, i + 1)), pow(range, -(double)least(i, 20) / 20));
        expect_qr_of(by_columns, false, 0);
        expect_qr_of(by_rows, false, 0);
    }
}

/* Wilkinson's matrix, on which elimination grows by 2^(n - 1), with det A = 2^(n - 1). */
static view growth_matrix(stria_type type, int64_t n)
{
    const view a = identity(type, n);

    for (int64_t i = 0; i < n; i++) {
        put(a, i, n - 1, 1);
        for (int64_t j = 0; j < i; j++)
            put(a, i, j, -1);
    }
    return a;
}

static void square_solves_are_stable_for_every_operation(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int c = 0; c < 6; c++) {
            const stria_operation operation = (stria_operation)(c / 2);

            begin_case("type %d, case %d", type, c);
            const view a = c % 2 ? growth_matrix(type, 70) : random_matrix(type, 70, 70);
            const factorization f = factor(a, random_below(2), 24);
            const view values = random_matrix(type, 70, c % 2 ? 1 : 150);
            const array b = make_array("b", values, device_layout(random_below(2)));

            qr_substitute(begin_operations(), operation, &f.qr, b.given);
            end_operations();
            expect_solution_of(operated(a, operation), read_back(&b), values);
        }
}

static void the_determinant_has_its_sign(void **state)
{
    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int64_t n = 1; n < 12; n++) {
            begin_case("type %d, n %" PRId64, type, n);
            const view a = growth_matrix(type, n);
            const scalar phase = is_complex(type) ? scalar_of(0, 1) : -1;

            scale_by(column(a, 0), phase);

            const factorization f = factor(a, false, 0);
            const view r = read_back(&f.a);
            scalar determinant = qr_determinant_of_q(&f.qr);
            for (int64_t j = 0; j < n; j++)
                determinant *= get(r, j, j);
            expect_below("det A", modulus(ldexp(1, 1 - (int)n) * determinant - phase),
                         RESIDUAL_LIMIT * (double)n * roundoff(type));
        }
}

static void expect_norms_of(view values, bool row_major)
{
    const array a = make_array("a", values, device_layout(row_major));
    const array norms =
        make_array("norms", zeros(STRIA_DOUBLE, values.cols, 1), device_layout(false));
    const queue q = begin_operations();

    nrm2(q, rows(a.given, between(0, 2)), norms.given);
    nrm2(q, rows(a.given, between(2, values.rows)), norms.given);
    end_operations();

    const view got = read_back(&norms);
    for (int64_t j = 0; j < values.cols; j++) {
        long double sum = 0;

        for (int64_t i = 0; i < values.rows; i++)
            sum += powl(modulus(get(values, i, j)), 2);
        if (isfinite(sum))
            expect(fabsl(creal(get(got, j, 0)) - sqrtl(sum)) <= 1e-13 * sqrtl(sum),
                   "the norm of column %" PRId64, j);
        else
            expect(!isfinite(creal(get(got, j, 0))), "a NaN or Inf was lost");
    }
}

static void two_norms_neither_overflow_nor_underflow(void **state)
{
    static const int64_t shapes[][2] = {{3, 6}, {70, 300}, {9000, 6}};

    (void)state;
    for (stria_type type = FIRST_TYPE; type <= LAST_TYPE; type++)
        for (int s = 0; s < 2 * COUNT_OF(shapes); s++) {
            begin_case("type %d, case %d", type, s);
            const view a = random_matrix(type, shapes[s / 2][0], shapes[s / 2][1]);

            scale_by(column(a, 0), is_single(type) ? 1e37 : 1e300);
            scale_by(column(a, 1), is_single(type) ? 1e-37 : 1e-300);
            scale_by(column(a, 2), 0);
            put(a, 2, 3, NAN);
            put(a, 0, 4, INFINITY);
            expect_norms_of(a, s % 2);
        }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(q_is_unitary_and_q_r_is_a_for_every_kind),
        cmocka_unit_test(tall_and_many_striped_matrices_are_factored),
        cmocka_unit_test(r_is_lapacks_but_for_the_phases_of_its_rows),
        cmocka_unit_test(columns_and_rows_of_any_scale_stay_in_range),
        cmocka_unit_test(square_solves_are_stable_for_every_operation),
        cmocka_unit_test(the_determinant_has_its_sign),
        cmocka_unit_test(two_norms_neither_overflow_nor_underflow),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
