/* What `auto` makes of cards by their published figures. Nothing here runs on one. */
#include "core/context.h"
#include "core/placement.h"
#include "machines/mock_driver.h"
#include "stria/ode.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { NEW_DRIVER = 99000 };

static const gpu_card t4 = {75, 40, 1590000, 32, NEW_DRIVER};
static const gpu_card a100 = {80, 108, 1410000, 2, NEW_DRIVER};
static const gpu_card rtx4090 = {89, 128, 2520000, 64, NEW_DRIVER};
static const gpu_card h100_pcie = {90, 114, 1755000, 2, NEW_DRIVER};
static const gpu_card h200 = {90, 132, 1980000, 2, NEW_DRIVER};
static const gpu_card b200 = {100, 148, 1965000, 2, NEW_DRIVER};
static const gpu_card rtx5090 = {120, 170, 2407000, 64, NEW_DRIVER};

static void the_rates_are_those_of_the_data_sheets(void **state)
{
    (void)state;
    assert_true(fabs(fp64_rate(&t4) / 0.254e12 - 1) < 0.02);
    assert_true(fabs(fp64_rate(&a100) / 9.7e12 - 1) < 0.02);
    assert_true(fabs(fp64_rate(&rtx4090) / 1.29e12 - 1) < 0.02);
    assert_true(fabs(fp64_rate(&h100_pcie) / 25.6e12 - 1) < 0.02);
    assert_true(fabs(fp64_rate(&h200) / 34e12 - 1) < 0.02);
    assert_true(fabs(fp64_rate(&b200) / 37e12 - 1) < 0.02);
    assert_true(fp64_rate(&(gpu_card){0}) == 0);
}

static crossovers beside(const gpu_card *card, int threads)
{
    return crossovers_of((hardware){fp64_rate(card), true, threads});
}

static void fast_and_unknown_cards_have_the_measured_crossovers(void **state)
{
    const gpu_card cards[] = {h100_pcie, h200, b200, {0}};

    (void)state;
    for (int i = 0; i < 4; i++)
        for (int threads = 1; threads <= 1024; threads *= 2) {
            const crossovers warm = beside(&cards[i], threads);
            const crossovers cold = crossovers_of((hardware){fp64_rate(&cards[i]), false, threads});

            assert_true(warm.gpu_flops == 6e7 && warm.gpu_fp64_flops == 6e7);
            assert_true(cold.gpu_flops == 2e11 * fmin(threads, 16) / 16);
            assert_true(cold.gpu_fp64_flops == cold.gpu_flops);
            assert_int_equal(warm.gpu_mixed_rows, 8192);
        }
}

static void slower_cards_take_double_later_and_mix_sooner(void **state)
{
    (void)state;
    assert_in_range(beside(&a100, 16).gpu_fp64_flops, 6e7, 6.3e7);
    assert_in_range(beside(&rtx4090, 16).gpu_fp64_flops, 8e7, 9e7);
    assert_in_range(beside(&t4, 2).gpu_fp64_flops, 7e7, 8e7);
    assert_true(isinf(beside(&rtx4090, 64).gpu_fp64_flops));
    assert_true(isinf(beside(&t4, 16).gpu_fp64_flops));
    assert_true(beside(&t4, 16).gpu_flops == 6e7);

    assert_in_range(beside(&a100, 16).gpu_mixed_rows, 5000, 5500);
    assert_in_range(beside(&rtx4090, 16).gpu_mixed_rows, 1800, 2000);
    assert_in_range(beside(&t4, 16).gpu_mixed_rows, 800, 900);
}

static void code_loads_on_its_own_generation_or_through_a_new_driver(void **state)
{
    gpu_card card = rtx4090;
    char why[MESSAGE_SIZE];

    (void)state;
    card.driver_version = 13000;
    assert_true(can_run(&card, "75-virtual 90", 13000, why));
    assert_true(can_run(&card, "75-virtual 86-real", 13010, why));
    assert_false(can_run(&card, "75 89-virtual 90", 13010, why));
    assert_non_null(strstr(why, "8.9 needs a driver for CUDA 13.1, not 13.0"));
    assert_false(can_run(&card, "75-real 90", 13000, why));
    assert_string_equal(why,
                        "the GPU has compute capability 8.9, and Stria was built for 75-real 90");
    assert_false(can_run(&a100, "86", 13000, why));
    assert_false(can_run(&b200, "90a", 13000, why));
    assert_true(can_run(&h200, "90a-real", 13000, why));
}

static void the_card_that_is_read_is_the_one_that_would_be_used(void **state)
{
    gpu_loader loader = {0};

    (void)state;
    mock_gpus(h200, rtx5090, -1);
    (void)find_gpu(&loader, CURRENT_GPU);
    assert_memory_equal(&loader.card, &h200, sizeof h200);
    loader = (gpu_loader){0};
    (void)find_gpu(&loader, 1);
    assert_memory_equal(&loader.card, &rtx5090, sizeof h200);
    loader = (gpu_loader){0};
    mock_gpus(h200, b200, 1);
    (void)find_gpu(&loader, CURRENT_GPU);
    assert_memory_equal(&loader.card, &b200, sizeof h200);
}

/* Why a large job in double stays on 128 threads of the CPU. */
static void expect_fallback(gpu_card card, const char *part)
{
    stria_context *context = stria_create();
    placement where;

    mock_gpus(card, card, -1);
    context->options.threads = 128;
    assert_int_equal(
        place(context, STRIA_DEVICE_AUTO, (workload){1e13, .in_double = true}, NULL, 0, &where),
        STRIA_OK);
    assert_ptr_equal(where.engine, context->cpu);
    assert_non_null(strstr(where.fallback, part));
    stria_destroy(context);
}

static void a_job_that_stays_on_the_cpu_says_why(void **state)
{
    (void)state;
    expect_fallback((gpu_card){0}, "finds no usable GPU (error 100)");
    expect_fallback(rtx5090, "the GPU's 1.6 TFLOP/s in double would not be faster");
    if (STRIA_KNOWS_ARCHITECTURES)
        expect_fallback((gpu_card){70, 80, 1530000, 2, NEW_DRIVER}, "compute capability 7.0");
}

/* The states are on the second GPU, which is too old, while the thread is on the first. */
static void a_stepper_takes_the_gpu_of_its_arrays_or_else_managed_memory(void **state)
{
    (void)state;
    if (!STRIA_KNOWS_ARCHITECTURES)
        skip();
    mock_gpus(h200, (gpu_card){70, 80, 1530000, 2, NEW_DRIVER}, 0);
    for (int managed = 0; managed < 2; managed++) {
        stria_context *context = stria_create();
        stria_model *model = NULL;
        stria_ode *ode = NULL;
        double u = 1;

        mock_memory(&u, 1, managed);
        assert_int_equal(stria_model_parse(context, "state u = 1; u' = -u", &model), STRIA_OK);
        assert_int_equal(stria_ode_create(context, model, 1, NULL, &ode), STRIA_OK);
        assert_int_equal(
            stria_ode_advance(ode, packed(&u, STRIA_DOUBLE, 1, 1), no_view(), 1, NULL, NULL),
            managed ? STRIA_OK : STRIA_DEVICE_ERROR);
        assert_true(managed ? fabs(u - exp(-1)) < 1e-5
                            : strstr(stria_message(context), "compute capability 7.0") != NULL);
        mock_memory(NULL, 0, false);
        stria_ode_destroy(ode);
        stria_model_destroy(model);
        stria_destroy(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rates_are_those_of_the_data_sheets),
        cmocka_unit_test(fast_and_unknown_cards_have_the_measured_crossovers),
        cmocka_unit_test(slower_cards_take_double_later_and_mix_sooner),
        cmocka_unit_test(code_loads_on_its_own_generation_or_through_a_new_driver),
        cmocka_unit_test(the_card_that_is_read_is_the_one_that_would_be_used),
        cmocka_unit_test(a_job_that_stays_on_the_cpu_says_why),
        cmocka_unit_test(a_stepper_takes_the_gpu_of_its_arrays_or_else_managed_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
