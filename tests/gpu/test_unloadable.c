/* A GPU whose driver cannot load the kernels. It is told to take only PTX, and to compile none. */
#include "core/placement.h"
#include "support/support.h"

#include <stdlib.h>

static void a_gpu_that_loads_no_kernel_is_no_gpu(void **state)
{
    stria_context *context = stria_create();
    placement where;

    (void)state;
    if (!find_gpu(&context->loader, CURRENT_GPU)) {
        stria_destroy(context);
        assert_null(getenv("STRIA_REQUIRE_GPU"));
        skip();
    }
    expect_status(place(context, STRIA_DEVICE_AUTO, (workload){.flops = 1e13}, NULL, 0, &where),
                  STRIA_OK);
    expect(where.engine == context->cpu, "the job is on the GPU");
    expect(strstr(where.fallback, "loading Stria's kernels") != NULL, "the reason is \"%s\"",
           where.fallback);
    expect(!stria_gpu_name(context), "the GPU counts as usable");
    stria_destroy(context);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_gpu_that_loads_no_kernel_is_no_gpu)};

    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
