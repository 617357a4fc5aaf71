#include "core/placement.h"

#include "backend/queue.h"
#include "core/context.h"

#include <stdio.h>

enum { SMALLEST_PAGE_BYTES = 4096 };

static stria_status locate_one(stria_context *context, stria_device device, operand *x)
{
    const void *data = x->matrix.data;
    const int ordinal = gpu_holding(context, data);
    const bool lacks_gpu =
        ordinal != HOST_MEMORY && (device == STRIA_DEVICE_CPU || load_gpu(context, ordinal));

    if (lacks_gpu && claim_for_cpu(context, data))
        return STRIA_OK;
    if (lacks_gpu && device != STRIA_DEVICE_CPU)
        return stria_fail(context, STRIA_DEVICE_ERROR, "%s is in GPU memory, but there is %s",
                          x->name, stria_message(context));
    x->on_gpu = context->gpu && context->gpu->ops->owns(context->gpu, data);
    if (!x->on_gpu && ordinal == HOST_MEMORY)
        return STRIA_OK;

    const char *fault = NULL;
    if (device == STRIA_DEVICE_CPU)
        fault = "is in GPU memory, but the call runs on the CPU";
    else if (!x->on_gpu)
        fault = "is on another GPU than the one this context uses";
    else if ((uintptr_t)data % stria_type_size(x->matrix.type))
        fault = "is in GPU memory, and not aligned to the size of an element";
    return fault ? stria_fail(context, STRIA_BAD_ARGUMENT, "%s %s", x->name, fault) : STRIA_OK;
}

/* The host and a GPU never share a page, which can save a call into the driver. */
static bool is_beside_host_memory(operand *const operands[], int index)
{
    const uintptr_t page = (uintptr_t)operands[index]->matrix.data / SMALLEST_PAGE_BYTES;

    for (int i = 0; i < index; i++)
        if (!operands[i]->on_gpu && !is_empty(operands[i]->matrix) &&
            (uintptr_t)operands[i]->matrix.data / SMALLEST_PAGE_BYTES == page)
            return true;
    return false;
}

stria_status locate(stria_context *context, stria_device device, operand *const operands[],
                    int count)
{
    stria_status status = STRIA_OK;

    for (int i = 0; i < count && status == STRIA_OK; i++) {
        operands[i]->on_gpu = false;
        if (!is_empty(operands[i]->matrix) && !is_beside_host_memory(operands, i))
            status = locate_one(context, device, operands[i]);
    }
    return status;
}

crossovers crossovers_here(stria_context *context)
{
    return crossovers_of((hardware){fp64_rate(&context->loader.card), context->gpu != NULL,
                                    stria_thread_count(context)});
}

static bool is_too_slow_in_double(stria_context *context, workload work, placement *chosen)
{
    const crossovers from = crossovers_here(context);

    if (!work.in_double || work.mixed_rows >= from.gpu_mixed_rows ||
        work.flops >= from.gpu_fp64_flops)
        return false;
    (void)snprintf(chosen->fallback, sizeof chosen->fallback,
                   "ran on the CPU: the GPU's %.2g TFLOP/s in double would not be faster",
                   fp64_rate(&context->loader.card) / 1e12);
    return true;
}

/* For a job in host memory, whether the GPU is worth it and can take it. */
static bool suits_gpu(stria_context *context, workload work, placement *chosen)
{
    const double mebibyte = 1 << 20;

    if (work.flops <= 0 || work.flops < crossovers_here(context).gpu_flops)
        return false;
    if ((context->gpu || find_gpu(&context->loader, CURRENT_GPU)) &&
        is_too_slow_in_double(context, work, chosen))
        return false;
    if (load_gpu(context, CURRENT_GPU) != STRIA_OK) {
        (void)snprintf(chosen->fallback, sizeof chosen->fallback, "ran on the CPU: %.140s",
                       context->loader.failure);
        return false;
    }
    if (work.gpu_bytes <= 0)
        return true;

    const int64_t available = stria_available_memory(context, STRIA_DEVICE_GPU);
    if (work.gpu_bytes > available)
        (void)snprintf(chosen->fallback, sizeof chosen->fallback,
                       "ran on the CPU: the GPU has %.4g MiB to spare, and %.4g MiB are needed",
                       (double)available / mebibyte, (double)work.gpu_bytes / mebibyte);
    return work.gpu_bytes <= available;
}

stria_status place(stria_context *context, stria_device device, workload work,
                   operand *const operands[], int count, placement *chosen)
{
    const stria_status status = locate(context, device, operands, count);
    bool use_gpu = device == STRIA_DEVICE_GPU;

    chosen->fallback[0] = '\0';
    if (status != STRIA_OK)
        return status;
    if (use_gpu && load_gpu(context, CURRENT_GPU) != STRIA_OK)
        return STRIA_DEVICE_ERROR;
    for (int i = 0; i < count; i++)
        use_gpu |= operands[i]->on_gpu;
    if (!use_gpu && device == STRIA_DEVICE_AUTO)
        use_gpu = suits_gpu(context, work, chosen);
    chosen->engine = use_gpu ? context->gpu : context->cpu;
    return STRIA_OK;
}

bool is_resident(queue q, const operand *x)
{
    return x->on_gpu || q.backend->device == STRIA_DEVICE_CPU;
}

view stage_operand(queue q, const operand *x, buffer *workspace)
{
    if (is_resident(q, x))
        return x->matrix;
    return reserve_like(q.backend, workspace, x->matrix, x->matrix.type, x->name);
}

view stage_in(queue q, const operand *x, buffer *workspace)
{
    const view local = stage_operand(q, x, workspace);

    if (!is_resident(q, x))
        upload(q, x->matrix, local);
    return local;
}

void stage_out(queue q, view result, const operand *x)
{
    if (!is_resident(q, x))
        download(q, result, x->matrix);
}
