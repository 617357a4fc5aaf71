/* The adapter over a GPU that fails. The linker sends its calls of <stria/lu.h> through here. */
#include "adapters/lapack/symbols.h"
#include "adapters/lapack/thread_state.h"
#include "stria/lu.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

typedef stria_status factor_fn(stria_context *, stria_matrix, int64_t *, int64_t *);
typedef stria_status solve_fn(stria_context *, stria_operation, stria_matrix, const int64_t *,
                              stria_matrix);

factor_fn real_factor __asm__("__real_stria_lu_factor");
factor_fn faulty_factor __asm__("__wrap_stria_lu_factor");
solve_fn real_solve __asm__("__real_stria_lu_solve");
solve_fn faulty_solve __asm__("__wrap_stria_lu_solve");
int faulty_can_repeat(const stria_context *context) __asm__("__wrap_stria_in_place_can_repeat");

static stria_status gpu_fault;
static bool fails_before_writing;
static int gpu_calls;

static bool fails_on_gpu(stria_context *context)
{
    stria_options options = {.size = sizeof options};

    assert_int_equal(stria_get_options(context, &options), STRIA_OK);
    if (options.device == STRIA_DEVICE_CPU)
        return false;
    gpu_calls++;
    return stria_fail(context, gpu_fault, "the GPU gave up") != STRIA_OK;
}

stria_status faulty_factor(stria_context *context, stria_matrix a, int64_t *pivots,
                           int64_t *zero_pivot)
{
    return fails_on_gpu(context) ? gpu_fault : real_factor(context, a, pivots, zero_pivot);
}

stria_status faulty_solve(stria_context *context, stria_operation operation, stria_matrix lu,
                          const int64_t *pivots, stria_matrix b)
{
    return fails_on_gpu(context) ? gpu_fault : real_solve(context, operation, lu, pivots, b);
}

int faulty_can_repeat(const stria_context *context)
{
    (void)context;
    return fails_before_writing;
}

typedef struct outcome {
    double x[2];
    int info, gpu_calls;
    char printed[256];
} outcome;

/* The answer is (2, 1/2). */
static outcome solve_with(stria_status fault)
{
    const int n = 2;
    double a[4] = {0, -2, 2, 0};
    int ipiv[2];
    outcome result = {.x = {1, -4}};
    FILE *log = tmpfile();
    const int standard_error = dup(STDERR_FILENO);

    gpu_fault = fault;
    gpu_calls = 0;
    assert_non_null(log);
    assert_int_equal(dup2(fileno(log), STDERR_FILENO), STDERR_FILENO);
    dgesv_(&n, &(int){1}, a, &n, ipiv, result.x, &n, &result.info);
    assert_int_equal(dup2(standard_error, STDERR_FILENO), STDERR_FILENO);
    assert_true(pread(fileno(log), result.printed, sizeof result.printed - 1, 0) >= 0);
    assert_int_equal(fclose(log) | close(standard_error), 0);
    result.gpu_calls = gpu_calls;
    return result;
}

static void check_solved(outcome result, int expected_gpu_calls)
{
    assert_int_equal(result.info, 0);
    assert_true(result.x[0] == 2 && result.x[1] == 0.5);
    assert_string_equal(result.printed, "");
    assert_int_equal(result.gpu_calls, expected_gpu_calls);
}

static void a_full_gpu_hands_over_to_the_cpu_and_is_tried_again(void **state)
{
    (void)state;
    check_solved(solve_with(STRIA_OUT_OF_MEMORY), 2);
    check_solved(solve_with(STRIA_OK), 2);
}

static void a_broken_gpu_hands_over_what_it_has_not_overwritten(void **state)
{
    (void)state;
    fails_before_writing = true;

    const outcome result = solve_with(STRIA_DEVICE_ERROR);
    fails_before_writing = false;
    assert_int_equal(result.info, 0);
    assert_true(result.x[0] == 2 && result.x[1] == 0.5);
    assert_string_equal(result.printed, "stria: dgesv turns to the CPU: the GPU gave up\n");
    assert_int_equal(result.gpu_calls, 1);
    check_solved(solve_with(STRIA_DEVICE_ERROR), 0);
}

static int mend_gpu(void **state)
{
    thread_state *s = state_of_thread();

    (void)state;
    s->options.device = STRIA_DEVICE_AUTO;
    return (int)stria_set_options(s->context, &s->options);
}

static void a_broken_gpu_gives_nan_and_a_message_and_is_not_tried_again(void **state)
{
    const outcome result = solve_with(STRIA_DEVICE_ERROR);

    (void)state;
    assert_int_equal(result.info, -1010);
    assert_true(isnan(result.x[0]) && isnan(result.x[1]));
    assert_string_equal(result.printed,
                        "stria: dgesv failed, and its result is NaN: the GPU gave up\n");
    check_solved(solve_with(STRIA_DEVICE_ERROR), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_gpu_hands_over_to_the_cpu_and_is_tried_again),
        cmocka_unit_test_teardown(a_broken_gpu_hands_over_what_it_has_not_overwritten, mend_gpu),
        cmocka_unit_test(a_broken_gpu_gives_nan_and_a_message_and_is_not_tried_again),
    };

    unsetenv("STRIA_DEVICE");
    unsetenv("STRIA_VERBOSE");
    setenv("STRIA_STRIPE_WIDTH", "1", 1); /* which sends even the smallest call to the library */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
