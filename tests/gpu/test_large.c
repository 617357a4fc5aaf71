/* Matrices of gigabytes, made and checked on the GPU: offsets past 2^31, and the memory limits. */
#include "entries.h"
#include "support/support.h"

#include <cuda_runtime_api.h>

#define MEBIBYTE (INT64_C(1) << 20)

/* The least n with n^2 > 2^31. */
enum { PAST_INT_SIZE = 46341 };

typedef struct large_system {
    entries a_entries, b_entries;
    view a, x;
    int64_t *pivots;
    int64_t free_before;
} large_system;

static int64_t free_bytes(void)
{
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    return rig.engine->ops->free_bytes(rig.engine);
}

/* `ld` is the leading dimension; x holds b. Skips the test on a GPU that has no room. */
static large_system make_system(stria_type type, int64_t n, int64_t ld, bool row_major)
{
    const int64_t size = (int64_t)stria_type_size(type);
    const int64_t bytes = ((n - 1) * ld + n) * size;
    large_system s = {.a_entries = {type, .seed = 1}, .b_entries = {type, .seed = 2}};

    begin_case("%s n %" PRId64 " ld %" PRId64 " %s", type_name(type), n, ld,
               row_major ? "row-major" : "column-major");
    stria_trim(rig.context);
    if (rig.small || free_bytes() < 2 * bytes)
        skip();
    s.a = stria_view(case_device_memory(bytes), type, n, n, 1, ld);
    s.a = row_major ? transposed(s.a) : s.a;
    s.x = packed(case_device_memory(n * size), type, n, 1);
    s.pivots = case_device_memory(n * (int64_t)sizeof *s.pivots);
    launch_generate(s.a, s.a_entries);
    launch_generate(s.x, s.b_entries);
    s.free_before = free_bytes();
    return s;
}

static double extra_bytes(const large_system *s)
{
    return (double)(s->free_before - free_bytes());
}

static double matrix_bytes(const large_system *s)
{
    return (double)(s->a.rows * s->a.cols * element_size(s->a));
}

static void *to_host(const void *device, int64_t bytes)
{
    void *host = case_memory(bytes);

    assert_int_equal(cudaMemcpy(host, device, (size_t)bytes, cudaMemcpyDeviceToHost), cudaSuccess);
    return host;
}

/* Partial pivoting leaves a backward error of about n / 200 roundoffs. */
static void expect_solved(const large_system *s)
{
    const int64_t n = s->x.rows;
    const int64_t bytes = n * (int64_t)sizeof(row_sums);
    row_sums *on_device = case_device_memory(bytes);
    double largest_residual = 0;
    double norm = 0;

    launch_multiply(s->a_entries, s->x, on_device);
    const row_sums *sums = to_host(on_device, bytes);
    const view x = packed(to_host(s->x.data, n * element_size(s->x)), s->x.type, n, 1);
    for (int64_t i = 0; i < n; i++) {
        const number b = entry(s->b_entries, i, 0);

        largest_residual =
            worse(largest_residual, hypot(b.re - sums[i].product.re, b.im - sums[i].product.im));
        norm = worse(norm, sums[i].moduli);
    }
    expect_below("the backward error", largest_residual / (norm * largest_entry(x)),
                 (RESIDUAL_LIMIT + (double)n / 16) * roundoff(x.type));
}

static void check_in_place(stria_type type, int64_t n, int64_t ld, bool row_major)
{
    const large_system s = make_system(type, n, ld, row_major);

    expect_status(stria_lu_factor(rig.context, s.a, s.pivots, NULL), STRIA_OK);
    expect_below("the extra memory in bytes", extra_bytes(&s),
                 0.15 * matrix_bytes(&s) + 256 * MEBIBYTE);
    expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, s.a, s.pivots, s.x), STRIA_OK);
    expect_solved(&s);
}

/* This runs first, so that all that the first call loads and keeps is counted. */
static void a_factorization_in_place_needs_little_memory(void **state)
{
    (void)state;
    check_in_place(STRIA_DOUBLE, 4099, 4099, false);
    check_in_place(STRIA_COMPLEX_DOUBLE, 8200, 8203, true);
    check_in_place(STRIA_DOUBLE, 16385, 16385, false);
    check_in_place(STRIA_DOUBLE, 25001, 25001, false);
}

/* Copies and tensor cores only save time, so a call does without them. */
static void faster_products_never_break_a_budget(void **state)
{
    (void)state;
    for (int is_float = 0; is_float < 2; is_float++) {
        const large_system s =
            make_system(is_float ? STRIA_FLOAT : STRIA_DOUBLE, 20001, 20001, false);
        stria_options options = rig.options;

        options.skip_condition = 1;
        options.gpu_memory = is_float * bytes_in(s.a) + 200 * MEBIBYTE;
        use_options(options);
        if (is_float) {
            expect_status(stria_solve(rig.context, s.a, s.x, s.x, NULL), STRIA_OK);
        } else {
            expect_status(stria_lu_factor(rig.context, s.a, s.pivots, NULL), STRIA_OK);
            expect_status(stria_lu_solve(rig.context, STRIA_PLAIN, s.a, s.pivots, s.x), STRIA_OK);
        }
        expect_solved(&s);
    }
}

static void a_matrix_may_have_more_than_two_to_the_31_elements(void **state)
{
    (void)state;
    check_in_place(STRIA_DOUBLE, PAST_INT_SIZE, PAST_INT_SIZE, rig.options.portable_kernels);
}

static void a_leading_dimension_may_be_huge(void **state)
{
    (void)state;
    for (int row_major = 0; row_major < 2; row_major++)
        check_in_place(STRIA_FLOAT, 3, (INT64_C(1) << 30) + 8, row_major);
}

static void check_mixed(int64_t n, bool row_major)
{
    const large_system s = make_system(STRIA_DOUBLE, n, n, row_major);
    stria_report report = {.size = sizeof report};
    stria_options options = rig.options;

    options.precision = STRIA_PRECISION_MIXED;
    options.skip_condition = 1;
    use_options(options);
    expect_status(stria_solve(rig.context, s.a, s.x, s.x, &report), STRIA_OK);
    expect(report.precision == STRIA_PRECISION_MIXED, "%s", report.fallback);
    expect_below("the extra memory, as a share of the matrix,", extra_bytes(&s) / matrix_bytes(&s),
                 0.65);
    expect_solved(&s);
}

static void a_mixed_solve_needs_little_more_than_half_the_matrix(void **state)
{
    (void)state;
    check_mixed(16384, false);
    if (!rig.options.portable_kernels)
        check_mixed(PAST_INT_SIZE, true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_factorization_in_place_needs_little_memory),
        cmocka_unit_test(faster_products_never_break_a_budget),
        cmocka_unit_test(a_leading_dimension_may_be_huge),
        cmocka_unit_test(a_matrix_may_have_more_than_two_to_the_31_elements),
        cmocka_unit_test(a_mixed_solve_needs_little_more_than_half_the_matrix),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
