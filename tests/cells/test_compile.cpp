// The kernels of coupled cells compile, which needs no GPU.
#include "jit/compiler.h"

#include <example_models.h>

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>

#include "stria/stria.h"

extern "C" {
#include "dynamics/cells/kernel_source.h"

#include <cmocka.h>
}

namespace
{

struct variant {
    stria_cells_method method;
    stria_type type;
    int capability;
    bool is_sparse;
};

void expect_compiles(const cell_kernel_request &request, int capability)
{
    char *made = cell_kernel_source(&request, choose_cell_shape(&request));
    const std::string source = made;

    free(made);
    try {
        assert_true(gpu::jit::compile(source, capability).find(CELL_KERNEL_ENTRY) !=
                    std::string::npos);
    } catch (const gpu::jit::failure &error) {
        if (error.status == STRIA_UNSUPPORTED)
            skip();
        fail_msg("%s", error.what());
    }
}

void expect_plan_compiles(const char *text, plan_id id, variant how)
{
    static const bool none[MOST_CELL_STATES] = {};
    stria_context *context = stria_create();
    stria_model *model = nullptr;
    stria_cells_options options = {};
    plan made;

    assert_int_equal(stria_model_parse(context, text, &model), STRIA_OK);

    const bool has_rules = (model->features & STRIA_MODEL_RULES) != 0;
    const int extent[AXES] = {axis_count(model) > 2 ? 512 : 1, axis_count(model) > 1 ? 512 : 1,
                              how.method == STRIA_CELLS_ADI1 ? 1000 : 1 << 17};
    const plan_request request = {context, model, &options, none, none};
    options.type = how.type;
    options.method = has_rules ? STRIA_CELLS_RULES : how.method;
    assert_int_equal(make_plan(&request, id, &made), STRIA_OK);
    for (const cell_pass *p = made.passes; p < made.passes + made.count; p++)
        expect_compiles({p, model, how.type, lane_use_of(p, how.is_sparse), extent},
                        how.capability);
    plan_free(&made);
    stria_model_destroy(model);
    stria_destroy(context);
}

void every_example_model_compiles(void ** /*state*/)
{
    for (const char *const *text = cell_models; *text != nullptr; text++)
        expect_plan_compiles(*text, PLAN_STEP, {STRIA_CELLS_IMEX1, STRIA_DOUBLE, 90, true});
}

void every_kind_of_pass_compiles_in_float_for_the_oldest_gpu(void ** /*state*/)
{
    const variant oldest = {STRIA_CELLS_ADI1, STRIA_FLOAT, 75, false};

    expect_plan_compiles("grid x = [0, 1]; mask x < random(1); state u = x; u' = 0", PLAN_START,
                         oldest);
    expect_plan_compiles("grid x = [0, 1]; state u = x; u' = laplacian(u) - exprel(u)", PLAN_STEP,
                         oldest);
    expect_plan_compiles("grid x = [0, 1], y = [0, 1], z = [0, 1]; mask x < y; state u = x\n"
                         "boundary u[mask] = 1; u' = u*laplacian(u)",
                         PLAN_STEP, oldest);
    expect_plan_compiles("network; state u = 1; next(u) = sum(weight/sqrt(u[j] - u))", PLAN_STEP,
                         oldest);
}

void the_plans_that_control_the_error_compile(void ** /*state*/)
{
    for (const plan_id id :
         {PLAN_COMPARE, PLAN_PATH, PLAN_PROBE, PLAN_EXTRAPOLATE, PLAN_SATURATE, PLAN_DIFFUSION})
        expect_plan_compiles(
            "grid x = [0, 1], y = [0, 1]; mask x < y; state u = x\n"
            "u' = laplacian(u) + sqrt(u)*(sin(t - x) > u) - u/(1 + u^2)",
            id, {STRIA_CELLS_IMEX2, id % 2 != 0 ? STRIA_FLOAT : STRIA_DOUBLE, 75, false});
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_example_model_compiles),
        cmocka_unit_test(every_kind_of_pass_compiles_in_float_for_the_oldest_gpu),
        cmocka_unit_test(the_plans_that_control_the_error_compile),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
