/* What a stepper's first call decides: where it runs, and with which kernel. */
#include "dynamics/common/device.h"
#include "core/context.h"
#include "core/tuning.h"
#include "dynamics/ode/ode.h"
#include "dynamics/ode/tuning.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Guesses, for want of better before the first step. */
enum { USUAL_STEPS = 100, FEWEST_GPU_SYSTEMS = 256 };

_Static_assert((int)MOST_ORDERED_STATES <= SMALL_STATES, "the blocked LU knows no hubs");

bool suits_kernel(const stria_ode *ode)
{
    return !has_callbacks(ode->model) && state_count(ode->model) <= SMALL_STATES;
}

bool uses_blocked_lu(const stria_ode *ode)
{
    const int limit = has_callbacks(ode->model) ? SMALL_CALLBACK_STATES : SMALL_STATES;

    return ode->method->tableau->family != FAMILY_EXPLICIT && state_count(ode->model) > limit;
}

static int64_t bytes_of(const operand *x)
{
    return x->matrix.rows * x->matrix.cols * element_size(x->matrix);
}

static kernel_spec spec_of(const stria_ode *ode)
{
    return (kernel_spec){ode->model, ode->method, ode->type, !is_fixed_step(ode),
                         is_every_atol_given(ode)};
}

/* Compiling dwarfs starting the GPU, so work that repays the one counts as repaying the other. */
static workload kernel_workload(const ode_call *call)
{
    const stria_ode *ode = call->ode;
    const double span = call->launch.to - ode->earliest;
    const double steps =
        is_fixed_step(ode) ? fmax(span / ode->options.step, USUAL_STEPS) : USUAL_STEPS;
    const double stage = ode->model->programs[PROGRAM_RATES].count + 20.0 * state_count(ode->model);
    const double work = (double)ode->systems * steps * (ode->method->tableau->stages + 3) * stage;
    const kernel_spec spec = spec_of(ode);
    const double worth = KERNEL_WORTH + OPERATION_WORTH * (double)compiled_operations(&spec);
    const bool pays = work >= worth && ode->systems >= FEWEST_GPU_SYSTEMS;

    return (workload){.flops = pays ? work * (GPU_FLOPS_COLD / (10 * KERNEL_WORTH)) : 0,
                      .gpu_bytes = bytes_of(&call->states) + bytes_of(&call->parameters) +
                                   ode->systems * record_words(ode) * (int64_t)sizeof(integer)};
}

static workload matrix_workload(const ode_call *call)
{
    const int64_t n = state_count(call->ode->model);
    const view a = packed(NULL, call->states.matrix.type, n, n);

    return (workload){.flops = n < GPU_LU_STATES ? 0 : USUAL_STEPS * elimination_flops(a),
                      .gpu_bytes = n * n * element_size(a)};
}

static void build_kernel(void *data, backend *gpu)
{
    const runtime_kernel_ops *ops = gpu->ops->runtime_kernels;
    stria_ode *ode = data;
    const kernel_spec spec = spec_of(ode);

    ode->shape = choose_shape(&spec, ops->shared_limit(gpu));

    char *text = kernel_source(&spec, ode->shape);
    const kernel_request request = {text, KERNEL_ENTRY, ode->shape.threads, ode->shape.shared_bytes,
                                    &ode->context->options};
    if (text)
        ode->kernel = ops->build(gpu, &request, &ode->traits);
    else
        backend_fail(gpu, STRIA_OUT_OF_MEMORY, "out of host memory for the kernel's source");
    free(text);
}

/* Whether an Euler step is no more than y + h f, with an f that suits the tiles. */
static bool suits_tiles(const stria_model *model)
{
    for (int i = 0; i < state_count(model); i++)
        if (model->symbols[STRIA_SYMBOL_STATE][i].sign == SIGN_DECLARED)
            return false;
    return !needs_search(model, false) && suits_euler_step(&model->programs[PROGRAM_RATES]);
}

/* All give the same bits, so packs will do if there is no memory for the tiles' code. */
static cpu_mapping map_onto_lanes(stria_ode *ode)
{
    if (ode->options.method == STRIA_ODE_EULER && ode->systems >= FEWEST_EULER_SYSTEMS &&
        suits_tiles(ode->model) &&
        translate_euler_step(&ode->model->programs[PROGRAM_RATES], &ode->euler_step))
        return MAPPING_EULER;
    return ode->systems < FEWEST_PACKED_SYSTEMS ? MAPPING_SINGLE : MAPPING_PACK;
}

static stria_status choose_for_kernel(ode_call *call, operand *const operands[], int count)
{
    stria_ode *ode = call->ode;
    device_choice where;
    const stria_status status = place_kernels(ode->context, kernel_workload(call), operands, count,
                                              build_kernel, ode, &where);

    if (status != STRIA_OK)
        return status;
    (void)snprintf(ode->fallback, sizeof ode->fallback, "%s", where.fallback);
    if (!ode->kernel)
        ode->mapping = map_onto_lanes(ode);
    ode->integration_device = ode->lu_device = where.engine;
    return STRIA_OK;
}

/* The time loop is on the CPU, and at most the factorizations are on the GPU. */
static stria_status choose_for_host_loop(ode_call *call, operand *const operands[], int count)
{
    stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    const stria_device device = context->options.device;
    placement where = {.engine = context->cpu};
    stria_status status = locate(context, STRIA_DEVICE_CPU, operands, count);

    if (status == STRIA_OK && uses_blocked_lu(ode))
        status = place(context, device, matrix_workload(call), operands, 0, &where);
    else if (status == STRIA_OK && device == STRIA_DEVICE_GPU)
        status = stria_fail(context, STRIA_UNSUPPORTED,
                            "the GPU has no work here: it steps text models of up to %d states, "
                            "and factors the matrices of larger systems",
                            SMALL_STATES);
    if (status != STRIA_OK)
        return status;
    (void)snprintf(ode->fallback, sizeof ode->fallback, "%s", where.fallback);
    ode->integration_device = context->cpu;
    ode->lu_device = where.engine;
    return STRIA_OK;
}

stria_status choose_ode_device(ode_call *call)
{
    stria_ode *ode = call->ode;
    operand *const operands[] = {&call->states, &call->parameters, &call->samples,
                                 &call->sample_times};
    const int count = sizeof operands / sizeof(operand *);

    if (ode->integration_device)
        return locate(ode->context, ode->integration_device->device, operands, count);
    ode->type = call->states.matrix.type;
    return (suits_kernel(ode) ? choose_for_kernel : choose_for_host_loop)(call, operands, count);
}
