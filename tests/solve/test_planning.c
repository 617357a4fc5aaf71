/* The plan of a job with the caller's own arrays. */
#include "solve/solving.h"

enum { N = 1000, MATRIX_BYTES = 8 * N * N, HELD = 1 << 20 };

static const stria_job solve_job = {.size = sizeof(stria_job),
                                    .type = STRIA_DOUBLE,
                                    .n = N,
                                    .right_hand_sides = 1,
                                    .held = HELD,
                                    .may_load = 1,
                                    .staged = MATRIX_BYTES};

static stria_plan plan_within(int64_t memory, const stria_job *job, stria_status wanted)
{
    stria_options options = rig.options;
    stria_plan plan = {.size = sizeof plan};

    options.memory = memory;
    use_options(options);
    expect_status(stria_plan_whole_job(rig.context, job, &plan), wanted);
    return plan;
}

static void the_matrix_is_loaded_only_if_its_factors_fit_beside_it(void **state)
{
    const int64_t budget = 3 * (int64_t)MATRIX_BYTES;
    const stria_plan roomy = plan_within(budget, &solve_job, STRIA_OK);
    const stria_plan tight = plan_within(budget / 2, &solve_job, STRIA_OK);

    (void)state;
    assert_true(roomy.loads_matrix && roomy.staged == 0);
    assert_in_range(roomy.memory, 2 * MATRIX_BYTES + HELD, budget);
    assert_int_equal(roomy.solver_memory, budget - MATRIX_BYTES - HELD);
    assert_true(!tight.loads_matrix && tight.disk == MATRIX_BYTES);
    assert_int_equal(tight.solver_memory, budget / 2 - HELD);
    assert_int_equal(tight.least_memory, roomy.least_memory);
    plan_within(roomy.least_memory, &solve_job, STRIA_OK);
    plan_within(roomy.least_memory - 1, &solve_job, STRIA_OUT_OF_MEMORY);
}

static void impossible_jobs_are_refused(void **state)
{
    stria_job job = solve_job;

    (void)state;
    job.held = INT64_MAX;
    assert_int_equal(plan_within(0, &job, STRIA_OUT_OF_MEMORY).least_memory, INT64_MAX);
    job.held = -1;
    plan_within(0, &job, STRIA_BAD_ARGUMENT);
    job = solve_job;
    job.has_factors = 1;
    plan_within(0, &job, STRIA_BAD_ARGUMENT);
    expect_message("needs job.factor_path");
    plan_within(0, NULL, STRIA_BAD_ARGUMENT);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_matrix_is_loaded_only_if_its_factors_fit_beside_it),
        cmocka_unit_test(impossible_jobs_are_refused),
    };
    return run_suite(argc, argv, tests, COUNT_OF(tests));
}
