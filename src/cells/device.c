/* Where a stepper runs. */
#include "cells/stepper.h"

#include "cells/tuning.h"
#include "core/context.h"

#include <stdio.h>

/* Of 8 bytes, within the 32 KiB that a kernel's argument may have. */
enum { MOST_KERNEL_WORDS = 4000 };

static job job_of(const stria_cells *cells, const plan *step)
{
    const double count = (double)cells->count;
    const int64_t fields = 2 * (int64_t)state_count(cells->model) + step->work_fields;
    double operations = 0;

    for (const pass *p = step->passes; p < step->passes + step->count; p++)
        operations += count * instruction_count(p) * (p->kind == PASS_PAIRS ? count : 1);
    return (job){.flops = cells->count < FEWEST_GPU_CELLS
                              ? 0
                              : operations * USUAL_CELL_STEPS * CELL_OPERATION_FLOPS,
                 .gpu_bytes =
                     fields * cells->stride * (int64_t)stria_type_size(cells->options.type)};
}

/* Fails with STRIA_UNSUPPORTED if the GPU cannot run the plan. The kernels themselves wait for the
 * parameters, but the states need a home before that. */
static stria_status try_gpu(stria_context *context, const plan *step)
{
    const kernel_request probe = {"extern \"C\" __global__ void probe(int) {}", "probe", 1, 0};
    backend *gpu = context->gpu;
    const runtime_kernel_ops *ops = gpu->ops->runtime_kernels;
    kernel_traits traits;

    if (!ops)
        return stria_fail(context, STRIA_UNSUPPORTED, "%s cannot compile kernels", gpu->name);
    for (const pass *p = step->passes; p < step->passes + step->count; p++) {
        if (largest_system(p) > MOST_GPU_UNKNOWNS)
            return stria_fail(context, STRIA_UNSUPPORTED,
                              "a cell solves for %d unknowns together, and a GPU thread takes %d",
                              largest_system(p), MOST_GPU_UNKNOWNS);
        if (p->field_count + p->uniform_count > MOST_KERNEL_WORDS)
            return stria_fail(context, STRIA_UNSUPPORTED,
                              "a stage has %d fields and shared values, and a GPU kernel takes %d",
                              p->field_count + p->uniform_count, MOST_KERNEL_WORDS);
    }
    if (context->options.device == STRIA_DEVICE_GPU)
        return STRIA_OK;
    begin_call(context, gpu);

    runtime_kernel *kernel = ops->build(gpu, &probe, &traits);
    if (kernel)
        ops->release(gpu, kernel);
    return end_call(context, gpu);
}

stria_status choose_device(stria_cells *cells, const plan *step)
{
    stria_context *context = cells->context;
    const stria_device device = context->options.device;
    placement where;
    stria_status status = place(context, device, job_of(cells, step), NULL, 0, &where);

    if (status != STRIA_OK)
        return status;
    (void)snprintf(cells->fallback, sizeof cells->fallback, "%s", where.fallback);
    if (where.engine != context->cpu)
        status = try_gpu(context, step);
    if (status == STRIA_UNSUPPORTED && device != STRIA_DEVICE_GPU) {
        (void)snprintf(cells->fallback, sizeof cells->fallback, "ran on the CPU: %.230s",
                       stria_message(context));
        where.engine = context->cpu;
        status = STRIA_OK;
    }
    cells->engine = where.engine;
    return status;
}
