/* After a fault of the GPU, stria_in_place_can_repeat() never vouches for a matrix that has
 * changed. */
#include "stria/cholesky.h"
#include "stria/lu.h"
#include "support/support.h"

#include <string.h>

enum { N = 600, NRHS = 128, WIDTH = 200 }; /* enough for `auto` to take the GPU */
enum { SMALL_GPU = sizeof(float) * N * N };

typedef stria_status routine(view a, view b);

static stria_status getrf(view a, view b)
{
    int64_t pivots[N];

    (void)b;
    return stria_lu_factor(rig.context, a, pivots, NULL);
}

static stria_status getrs(view a, view b)
{
    return stria_lu_solve(rig.context, STRIA_PLAIN, a, NULL, b);
}

static stria_status potrf(view a, view b)
{
    (void)b;
    return stria_cholesky_factor(rig.context, STRIA_LOWER, a, NULL);
}

static stria_status potrs(view a, view b)
{
    return stria_cholesky_solve(rig.context, STRIA_LOWER, a, b);
}

static void use_auto(int64_t gpu_memory)
{
    stria_options options = rig.options;

    options.device = STRIA_DEVICE_AUTO;
    options.gpu_memory = gpu_memory;
    use_options(options);
}

static void fail_at(int64_t operation)
{
    stria_trim(rig.context);
    checker_reset(rig.checker);
    rig.checker->settings = (checker_settings){.stripe_width = WIDTH,
                                               .panel_width = WIDTH,
                                               .trsm_width = WIDTH,
                                               .failing_operation = operation};
}

/* Fails each operation in turn, until the first that comes too late for a second try. */
static void expect_honest(const char *name, routine *call, int64_t gpu_memory)
{
    begin_case("%s within %" PRId64 " bytes", name, gpu_memory);
    const view both = random_matrix(STRIA_FLOAT, N, N + NRHS);

    for (int64_t i = 0; i < N; i++)
        put(both, i, i, N);

    const view given = duplicate(both);
    int64_t k = 0;
    use_auto(gpu_memory);
    do {
        assert_int_equal(memcmp(given.data, both.data, (size_t)bytes_in(both)), 0);
        fail_at(++k);
        assert_int_equal(call(columns(given, between(0, N)), columns(given, between(N, N + NRHS))),
                         STRIA_DEVICE_ERROR);
    } while (stria_in_place_can_repeat(rig.context));
    assert_true(k > 3 && rig.checker->counts.downloaded_bytes <= N * (int64_t)sizeof(int64_t));
}

static void a_call_can_be_repeated_until_its_first_result_is_fetched(void **state)
{
    (void)state;
    expect_honest("getrf", getrf, 0);
    expect_honest("potrf", potrf, 0);
    expect_honest("getrs", getrs, 0);
    expect_honest("potrs", potrs, 0);
    expect_honest("getrs", getrs, SMALL_GPU);
}

static void a_call_on_gpu_memory_cannot_be_repeated(void **state)
{
    (void)state;
    begin_case("a fault on host memory, and then on the GPU's");
    const view values = random_matrix(STRIA_FLOAT, N, N);
    const array resident = make_array("a", values, (layout){.on_device = true});

    use_auto(0);
    fail_at(1);
    expect_status(getrf(values, values), STRIA_DEVICE_ERROR);
    assert_true(stria_in_place_can_repeat(rig.context));
    fail_at(1);
    expect_status(getrf(resident.given, values), STRIA_DEVICE_ERROR);
    assert_false(stria_in_place_can_repeat(rig.context));
}

static void a_streamed_factorization_cannot_be_repeated(void **state)
{
    routine *const calls[] = {getrf, potrf};

    (void)state;
    for (int i = 0; i < COUNT_OF(calls); i++) {
        begin_case("call %d", i);
        const view a = identity(STRIA_FLOAT, N);

        use_auto(SMALL_GPU);
        fail_at(10);
        expect_status(calls[i](a, a), STRIA_DEVICE_ERROR);
        assert_false(stria_in_place_can_repeat(rig.context));
    }
}

static void a_call_that_stays_on_the_cpu_says_why(void **state)
{
    (void)state;
    begin_case("a GPU without room");
    const view a = identity(STRIA_FLOAT, N);

    use_auto(1);
    expect_status(getrf(a, a), STRIA_OK);
    assert_non_null(strstr(stria_in_place_fallback(rig.context), "MiB to spare"));
    expect_status(getrf(identity(STRIA_FLOAT, 2), a), STRIA_OK);
    assert_string_equal(stria_in_place_fallback(rig.context), "");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_can_be_repeated_until_its_first_result_is_fetched),
        cmocka_unit_test(a_call_on_gpu_memory_cannot_be_repeated),
        cmocka_unit_test(a_streamed_factorization_cannot_be_repeated),
        cmocka_unit_test(a_call_that_stays_on_the_cpu_says_why),
    };
    return run_checker_suite(argc, argv, tests, COUNT_OF(tests));
}
