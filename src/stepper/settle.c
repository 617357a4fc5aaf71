/* What a stepper's first call decides: where it runs, and with which kernel. */
#include "core/context.h"
#include "core/tuning.h"
#include "stepper/ode.h"
#include "stepper/tuning.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Guesses, for want of better before the first step. */
enum { USUAL_STEPS = 100, FEWEST_GPU_SYSTEMS = 256 };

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

/* Compiling dwarfs starting the GPU, so work that repays the one counts as repaying the other. */
static job kernel_job(const ode_call *call)
{
    const stria_ode *ode = call->ode;
    const double span = call->job.to - ode->earliest;
    const double steps =
        is_fixed_step(ode) ? fmax(span / ode->options.step, USUAL_STEPS) : USUAL_STEPS;
    const double stage = ode->model->programs[PROGRAM_RATES].count + 20.0 * state_count(ode->model);
    const double work = (double)ode->systems * steps * (ode->method->tableau->stages + 3) * stage;
    const bool pays = work >= KERNEL_WORTH && ode->systems >= FEWEST_GPU_SYSTEMS;

    return (job){.flops = pays ? work * (GPU_FLOPS_COLD / (10 * KERNEL_WORTH)) : 0,
                 .gpu_bytes = bytes_of(&call->states) + bytes_of(&call->parameters) +
                              ode->systems * FIELD_COUNT * (int64_t)sizeof(integer)};
}

static job matrix_job(const ode_call *call)
{
    const int64_t n = state_count(call->ode->model);
    const view a = packed(NULL, call->states.matrix.type, n, n);

    return (job){.flops = n < GPU_LU_STATES ? 0 : USUAL_STEPS * lu_flops(a),
                 .gpu_bytes = n * n * element_size(a)};
}

static void build_kernel(stria_ode *ode, backend *gpu)
{
    const runtime_kernel_ops *ops = gpu->ops->runtime_kernels;

    if (!ops) {
        backend_fail(gpu, STRIA_UNSUPPORTED, "%s cannot compile kernels", gpu->name);
        return;
    }
    ode->shape = choose_shape(ode->model, ode->method, ode->type, ops->shared_limit(gpu));

    char *text = kernel_source(ode->model, ode->method, !is_fixed_step(ode), ode->type, ode->shape);
    const kernel_request request = {text, KERNEL_ENTRY, ode->shape.threads,
                                    ode->shape.shared_bytes};
    if (text)
        ode->kernel = ops->build(gpu, &request, &ode->traits);
    else
        backend_fail(gpu, STRIA_OUT_OF_MEMORY, "out of host memory for the kernel's source");
    free(text);
}

static stria_status settle_kernel(ode_call *call, operand *const operands[], int count)
{
    stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    placement where;
    stria_status status =
        place(context, context->options.device, kernel_job(call), operands, count, &where);

    if (status != STRIA_OK)
        return status;
    (void)snprintf(ode->fallback, sizeof ode->fallback, "%s", where.fallback);
    if (where.engine != context->cpu) {
        begin_call(context, where.engine);
        build_kernel(ode, where.engine);
        status = end_call(context, where.engine);
    }

    bool needs_gpu = context->options.device == STRIA_DEVICE_GPU;
    for (int i = 0; i < count; i++)
        needs_gpu |= operands[i]->on_gpu;
    if (status == STRIA_UNSUPPORTED && !needs_gpu) {
        (void)snprintf(ode->fallback, sizeof ode->fallback, "ran on the CPU: %.230s",
                       stria_message(context));
        where.engine = context->cpu;
        status = STRIA_OK;
    }
    if (status == STRIA_OK)
        ode->looper = ode->factorer = where.engine;
    return status;
}

/* The time loop is on the CPU, and at most the factorizations are on the GPU. */
static stria_status settle_host_loop(ode_call *call, operand *const operands[], int count)
{
    stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    const stria_device device = context->options.device;
    placement where = {.engine = context->cpu};
    stria_status status = locate(context, STRIA_DEVICE_CPU, operands, count);

    if (status == STRIA_OK && uses_blocked_lu(ode))
        status = place(context, device, matrix_job(call), operands, 0, &where);
    else if (status == STRIA_OK && device == STRIA_DEVICE_GPU)
        status = stria_fail(context, STRIA_UNSUPPORTED,
                            "the GPU has no work here: it steps text models of up to %d states, "
                            "and factors the matrices of larger systems",
                            SMALL_STATES);
    if (status != STRIA_OK)
        return status;
    (void)snprintf(ode->fallback, sizeof ode->fallback, "%s", where.fallback);
    ode->looper = context->cpu;
    ode->factorer = where.engine;
    return STRIA_OK;
}

stria_status settle(ode_call *call)
{
    stria_ode *ode = call->ode;
    operand *const operands[] = {&call->states, &call->parameters, &call->samples,
                                 &call->sample_times};
    const int count = sizeof operands / sizeof(operand *);

    if (ode->looper)
        return locate(ode->context, ode->looper->device, operands, count);
    ode->type = call->states.matrix.type;
    return (suits_kernel(ode) ? settle_kernel : settle_host_loop)(call, operands, count);
}
