#include "dynamics/common/device.h"

#include "core/context.h"

#include <stdio.h>

static stria_status try_gpu(stria_context *context, backend *gpu, prepare_gpu_fn *prepare,
                            void *data)
{
    begin_call(context, gpu);
    if (gpu->ops->runtime_kernels)
        prepare(data, gpu);
    else
        backend_fail(gpu, STRIA_UNSUPPORTED, "%s cannot compile kernels", gpu->name);
    return end_call(context, gpu);
}

stria_status place_kernels(stria_context *context, workload work, operand *const operands[],
                           int count, prepare_gpu_fn *prepare, void *data, device_choice *chosen)
{
    placement where;
    stria_status status = place(context, context->options.device, work, operands, count, &where);

    if (status != STRIA_OK)
        return status;
    chosen->engine = where.engine;
    (void)snprintf(chosen->fallback, sizeof chosen->fallback, "%s", where.fallback);
    if (where.engine != context->cpu)
        status = try_gpu(context, where.engine, prepare, data);

    bool needs_gpu = context->options.device == STRIA_DEVICE_GPU;
    for (int i = 0; i < count; i++)
        needs_gpu |= operands[i]->on_gpu;
    if (status != STRIA_UNSUPPORTED || needs_gpu)
        return status;
    chosen->engine = context->cpu;
    (void)snprintf(chosen->fallback, sizeof chosen->fallback, "ran on the CPU: %.230s",
                   stria_message(context));
    return STRIA_OK;
}
