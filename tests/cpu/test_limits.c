/* The CPU back end at the limits of memory, of BLAS's integers and of the processor. */
#include "backend/cpu/cpu.h"
#include "core/context.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ORDER = 400, MEBIBYTE = 1 << 20 };

/* Leaves the process `room` bytes of address space beyond what it has. Returns the old limit. */
static struct rlimit limit_address_space(int64_t room)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128];
    struct rlimit before;

    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    assert_int_equal(fclose(file) | getrlimit(RLIMIT_AS, &before), 0);

    const rlim_t used = strtoull(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){used + room, before.rlim_max}), 0);
    return before;
}

static void free_memory_respects_the_address_space_limit(void **state)
{
    (void)state;
    const struct rlimit before = limit_address_space((int64_t)64 * MEBIBYTE);
    const int64_t room = stria_available_memory(rig.context, STRIA_DEVICE_CPU);

    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_in_range(room, 32 * MEBIBYTE, 65 * MEBIBYTE);
}

/* No thread can start then, and a product has nowhere to pack its operands. */
static void a_factorization_completes_without_any_more_memory(void **state)
{
    (void)state;
    if (rig.sanitized || cpu_of(rig.engine)->level == SIMD_PORTABLE)
        skip(); /* ASan and OpenBLAS end the process when they cannot map memory. */
    begin_case("no memory");

    const view a = random_matrix(STRIA_DOUBLE, ORDER, ORDER);
    const factored got = {duplicate(a), zeros(STRIA_INT64, ORDER, 1), 0};
    stria_context *context = new_context();
    const struct rlimit before = limit_address_space(0);
    const stria_status status = stria_lu_factor(context, got.lu, got.pivots.data, NULL);

    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_true(cpu_of(context->cpu)->work[QUEUE_UPDATE].bytes < MEBIBYTE / 4);
    expect_status(status, STRIA_OK);
    expect_factors_of(a, got);
    stria_destroy(context);
}

static stria_context *context_at(const char *level)
{
    assert_int_equal(setenv("STRIA_SIMD", level, 1), 0);
    stria_context *context = new_context();
    assert_int_equal(unsetenv("STRIA_SIMD"), 0);
    return context;
}

static void the_environment_lowers_the_simd_level(void **state)
{
    stria_context *best = context_at("");
    const simd_level highest = cpu_of(best->cpu)->level;

    (void)state;
    for (simd_level level = SIMD_PORTABLE; level <= SIMD_AVX512; level++) {
        stria_context *context = context_at(simd_level_name(level));
        assert_int_equal(cpu_of(context->cpu)->level, least(level, highest));
        stria_destroy(context);
    }
    stria_destroy(best);
}

/* Large enough that the portable level would hand its products to BLAS. */
static void a_leading_dimension_past_32_bits_works(void **state)
{
    const int64_t ld = ((int64_t)1 << 31) + 8;
    const size_t bytes = (size_t)ld * ORDER * sizeof(float);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    (void)state;
    if (memory == MAP_FAILED)
        skip();
    (void)madvise(memory, bytes, MADV_NOHUGEPAGE);
    for (simd_level level = SIMD_PORTABLE; level <= SIMD_AVX512; level++) {
        begin_case("at %s", simd_level_name(level));
        const view a = random_matrix(STRIA_FLOAT, ORDER, ORDER);
        const factored got = {stria_view(memory, a.type, ORDER, ORDER, 1, ld),
                              zeros(STRIA_INT64, ORDER, 1), 0};
        stria_context *context = context_at(simd_level_name(level));

        assign(got.lu, a);
        expect_status(stria_lu_factor(context, got.lu, got.pivots.data, NULL), STRIA_OK);
        expect_factors_of(a, got);
        stria_destroy(context);
    }
    assert_int_equal(munmap(memory, bytes), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_factorization_completes_without_any_more_memory),
        cmocka_unit_test(free_memory_respects_the_address_space_limit),
        cmocka_unit_test(the_environment_lowers_the_simd_level),
        cmocka_unit_test(a_leading_dimension_past_32_bits_works),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
