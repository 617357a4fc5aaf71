/* What LAPACK's testers miss: padding, NaN, workspace queries, odd pivots, threads and fork(). */
#include "adapters/lapack/element.h"
#include "adapters/lapack/symbols.h"

#include <complex.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct routines {
    stria_type type;
    getrf_fn *getrf;
    getrs_fn *getrs;
    gesv_fn *gesv;
    getri_fn *getri;
} routines;

enum { TYPES = 4, ORDER = 37, PADDING = 5, LARGE_ORDER = 400, THREADS = 8 };

static const routines every_type[TYPES] = {
    {STRIA_FLOAT, sgetrf_, sgetrs_, sgesv_, sgetri_},
    {STRIA_DOUBLE, dgetrf_, dgetrs_, dgesv_, dgetri_},
    {STRIA_COMPLEX_FLOAT, cgetrf_, cgetrs_, cgesv_, cgetri_},
    {STRIA_COMPLEX_DOUBLE, zgetrf_, zgetrs_, zgesv_, zgetri_},
};

static char refusal[32];

STRIA_API void xerbla_(const char *routine, const int *position, size_t routine_length);

void xerbla_(const char *routine, const int *position, size_t routine_length)
{
    (void)snprintf(refusal, sizeof refusal, "%.*s:%d", (int)routine_length, routine, *position);
}

static double complex get(view a, int64_t i, int64_t j)
{
    const void *x = element(a, i, j);

    if (is_complex(a.type))
        return is_single(a.type) ? *(const float complex *)x : *(const double complex *)x;
    return is_single(a.type) ? *(const float *)x : *(const double *)x;
}

/* The same well-mixed entries on every call, above PADDING rows of NaN. */
static view padded_matrix(stria_type type, int height, int width)
{
    const int ld = height + PADDING;
    const view whole = packed(calloc((size_t)ld * width, stria_type_size(type)), type, ld, width);

    fill_with_nan(whole);
    for (int j = 0; j < width; j++)
        for (int i = 0; i < height; i++)
            set_element(type, element(whole, i, j), sin((i + 1.0) * (j + 2) * (i + width)),
                        cos((i + 3.0) * (j + 1) * (j + width)));
    return stria_view(whole.data, type, height, width, 1, ld);
}

static void check_padding_and_free(view a)
{
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = a.rows; i < a.col_stride; i++)
            assert_true(isnan(creal(get(a, i, j))));
    free(a.data);
}

/* |B - A X| against n eps |A| |X| in the Frobenius norm. Without data, B is the identity. */
static void check_product(view a, view x, view b)
{
    double residual = 0;
    double a_norm = 0;
    double x_norm = 0;

    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t k = 0; k < a.cols; k++)
            a_norm = hypot(a_norm, cabs(get(a, i, k)));
        for (int64_t j = 0; j < x.cols; j++) {
            double complex rest = b.data ? get(b, i, j) : i == j;
            for (int64_t k = 0; k < a.cols; k++)
                rest -= get(a, i, k) * get(x, k, j);
            residual = hypot(residual, cabs(rest));
            x_norm = hypot(x_norm, cabs(get(x, i, j)));
        }
    }

    const double epsilon = is_single(a.type) ? 0x1p-24 : 0x1p-53;
    assert_true(residual / ((double)a.rows * epsilon * a_norm * x_norm) < 1);
}

static void solve_and_invert(int n, int nrhs, int types)
{
    const int ld = n + PADDING;

    for (const routines *r = every_type; r < every_type + types; r++) {
        const view a = padded_matrix(r->type, n, n);
        const view b = padded_matrix(r->type, n, nrhs);
        const view lu = padded_matrix(r->type, n, n);
        const view x = padded_matrix(r->type, n, nrhs);
        const view y = padded_matrix(r->type, n, nrhs);
        double complex work[LARGE_ORDER];
        int ipiv[LARGE_ORDER];
        int info[3] = {1, 1, 1};

        r->gesv(&n, &nrhs, lu.data, &ld, ipiv, x.data, &ld, &info[0]);
        r->getrs("t", &n, &nrhs, lu.data, &ld, ipiv, y.data, &ld, &info[1]);
        r->getri(&n, lu.data, &ld, ipiv, work, &n, &info[2]);
        assert_int_equal(info[0] | info[1] | info[2], 0);
        check_product(a, x, b);
        check_product(transposed(a), y, b);
        check_product(lu, a, no_view());

        const view all[] = {a, b, lu, x, y};
        for (size_t i = 0; i < sizeof all / sizeof *all; i++)
            check_padding_and_free(all[i]);
    }
}

/* The sizes are those of the unblocked routines, of the library's, and of two stripes of X. */
static void solves_and_inverts_within_a_padded_array(void **state)
{
    (void)state;
    solve_and_invert(11, 3, TYPES);
    solve_and_invert(ORDER, 5, TYPES);
    solve_and_invert(ORDER, 9, TYPES);
    solve_and_invert(70, 61, TYPES);
    solve_and_invert(200, 1, 1);
}

static void subnormal_pivots_give_the_right_answer(void **state)
{
    const double tiny = 0x1p-1060;
    const int n = 2;

    (void)state;
    for (int nrhs = 1; nrhs <= 2; nrhs++) {
        double a[4] = {4 * tiny, 2 * tiny, 2 * tiny, 5 * tiny};
        double b[4] = {8 * tiny, 12 * tiny, 20 * tiny, 26 * tiny};
        double definite[4];
        double c[4];
        int ipiv[2];
        int info[2] = {1, 1};

        memcpy(definite, a, sizeof a);
        memcpy(c, b, sizeof b);
        dgesv_(&n, &nrhs, a, &n, ipiv, b, &n, &info[0]);
        dposv_("U", &n, &nrhs, definite, &n, c, &n, &info[1]);
        assert_int_equal(info[0] | info[1], 0);
        for (int i = 0; i < n * nrhs; i++)
            assert_true(b[i] == i + 1 && c[i] == i + 1);
    }
}

static void nan_is_not_positive_definite(void **state)
{
    const int n = 2;
    double a[4] = {1, NAN, NAN, 1};
    int info = 0;

    (void)state;
    dpotrf_("L", &n, a, &n, &info);
    assert_int_equal(info, 2);
}

static void a_workspace_query_touches_only_the_workspace(void **state)
{
    const int n = ORDER;

    (void)state;
    for (const routines *r = every_type; r < every_type + TYPES; r++) {
        double complex work = -1;
        int info = 1;

        r->getri(&n, NULL, &n, NULL, &work, &(int){-1}, &info);
        assert_int_equal(info, 0);
        assert_true(get(packed(&work, r->type, 1, 1), 0, 0) == n);
    }
}

static void a_singular_matrix_names_its_column_and_spoils_nothing(void **state)
{
    static const double singular[9] = {1, 0, 0, 0, 1, 0, 0, 0, 0};
    const int n = 3;
    double a[9];
    double b[3] = {1, 2, 3};
    double work[3];
    int ipiv[3];
    int info = 0;

    (void)state;
    memcpy(a, singular, sizeof a);
    dgesv_(&n, &(int){1}, a, &n, ipiv, b, &n, &info);
    assert_int_equal(info, 3);
    assert_true(b[0] == 1 && b[1] == 2 && b[2] == 3);
    dgetri_(&n, a, &n, ipiv, work, &n, &info);
    assert_int_equal(info, 3);
    assert_memory_equal(a, singular, sizeof a);
}

static void factor_with_nan(int n)
{
    const int ld = n + PADDING;

    for (const routines *r = every_type; r < every_type + TYPES; r++) {
        const view a = padded_matrix(r->type, n, n);
        int ipiv[ORDER];
        int info = -1;

        fill_with_nan(column(a, 4));
        r->getrf(&n, &n, a.data, &ld, ipiv, &info);
        assert_int_equal(info, 0);
        for (int k = 0; k < n; k++)
            assert_in_range(ipiv[k], k + 1, n);
        assert_true(isnan(creal(get(a, n - 1, n - 1))));
        check_padding_and_free(a);
    }
}

static void nan_spreads_and_the_pivots_stay_in_range(void **state)
{
    (void)state;
    factor_with_nan(7);
    factor_with_nan(ORDER);
}

static void pivots_may_name_an_earlier_row(void **state)
{
    const double identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    const int ipiv[4] = {3, 1, 4, 2};
    const int n = 4;
    double b[4] = {1, 2, 3, 4};
    int info = 1;

    (void)state;
    dgetrs_("N", &n, &(int){1}, identity, &n, ipiv, b, &n, &info);
    assert_int_equal(info, 0);
    assert_true(b[0] == 2 && b[1] == 1 && b[2] == 4 && b[3] == 3);
}

static void a_bad_argument_reaches_the_programs_xerbla(void **state)
{
    const int n = 2;
    double a[4] = {1, 0, 0, 1};
    double b[2] = {1, 2};
    int ipiv[2] = {1, 3};
    int info = 0;

    (void)state;
    dgetrs_("N", &n, &(int){1}, a, &n, ipiv, b, &n, &info);
    assert_int_equal(info, -6);
    assert_string_equal(refusal, "DGETRS:6");
    dgetri_(&n, a, &n, ipiv, b, &n, &info);
    assert_int_equal(info, -4);
    assert_string_equal(refusal, "DGETRI:4");
    dgesv_(&n, &(int){1}, a, &n, ipiv, b, &(int){1}, &info);
    assert_int_equal(info, -7);
    assert_string_equal(refusal, "DGESV :7");
    assert_true(a[0] == 1 && a[3] == 1 && b[0] == 1 && b[1] == 2);
}

/* Large enough to be shared among threads. The caller frees the answer. */
static void *solve_large_system(void *unused)
{
    const int n = LARGE_ORDER;
    const int ld = LARGE_ORDER + PADDING;
    const view a = padded_matrix(STRIA_DOUBLE, n, n);
    const view b = padded_matrix(STRIA_DOUBLE, n, 1);
    int ipiv[LARGE_ORDER];
    int info = 0;

    (void)unused;
    dgesv_(&n, &(int){1}, a.data, &ld, ipiv, b.data, &ld, &info);
    free(a.data);
    return b.data;
}

static void threads_get_the_same_bits(void **state)
{
    double *expected = solve_large_system(NULL);
    pthread_t threads[THREADS];

    (void)state;
    assert_true(isfinite(expected[0]));
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, solve_large_system, NULL), 0);
    for (int i = 0; i < THREADS; i++) {
        void *answer = NULL;
        assert_int_equal(pthread_join(threads[i], &answer), 0);
        assert_memory_equal(answer, expected, LARGE_ORDER * sizeof *expected);
        free(answer);
    }
    free(expected);
}

static void a_forked_child_can_go_on_solving(void **state)
{
    unsigned char *expected = solve_large_system(NULL);
    int status = -1;

    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(memcmp(solve_large_system(NULL), expected, LARGE_ORDER * sizeof(double)) != 0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    free(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_and_inverts_within_a_padded_array),
        cmocka_unit_test(subnormal_pivots_give_the_right_answer),
        cmocka_unit_test(nan_is_not_positive_definite),
        cmocka_unit_test(a_workspace_query_touches_only_the_workspace),
        cmocka_unit_test(a_singular_matrix_names_its_column_and_spoils_nothing),
        cmocka_unit_test(nan_spreads_and_the_pivots_stay_in_range),
        cmocka_unit_test(pivots_may_name_an_earlier_row),
        cmocka_unit_test(a_bad_argument_reaches_the_programs_xerbla),
        cmocka_unit_test(threads_get_the_same_bits),
        cmocka_unit_test(a_forked_child_can_go_on_solving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
