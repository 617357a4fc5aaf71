/* Where a stepper runs. */
#include "dynamics/cells/stepper.h"

#include "core/context.h"
#include "dynamics/cells/tuning.h"
#include "dynamics/common/device.h"

#include <string.h>

/* Of 8 bytes, within the 32 KiB that a kernel's argument may have. */
enum { MOST_KERNEL_WORDS = 4000 };

double operations_in(const stria_cells *cells, const plan *step)
{
    const double count = (double)cells->count;
    double operations = 0;

    for (const cell_pass *p = step->passes; p < step->passes + step->count; p++) {
        const double edges =
            cells->connections.links.starts ? (double)cells->connections.count : count * count;
        const bool has_edges = p->kind == PASS_EDGES && cells->connections.are_given;

        operations += instruction_count(p) * (has_edges ? edges : count) *
                      (p->kind == PASS_PAIRS ? count : 1);
    }
    return operations;
}

static workload workload_of(const stria_cells *cells, const plan *step)
{
    const int64_t copies =
        cells->options.unchecked || cells->options.method == STRIA_CELLS_RULES ? 2 : 5;
    const int64_t fields = copies * (int64_t)state_count(cells->model) + step->work_fields;
    const double operations = operations_in(cells, step);

    return (workload){.flops = cells->count < FEWEST_GPU_CELLS
                                   ? 0
                                   : operations * USUAL_CELL_STEPS * CELL_OPERATION_FLOPS,
                      .gpu_bytes =
                          fields * cells->stride * (int64_t)stria_type_size(cells->options.type)};
}

typedef struct gpu_trial {
    const stria_context *context;
    const plan *step;
} gpu_trial;

/* The kernels themselves wait for the parameters, but the states need a home before that. */
static void try_gpu(void *data, backend *gpu)
{
    const gpu_trial *trial = data;
    const kernel_request probe = {"extern \"C\" __global__ void probe(int) {}", "probe", 1, 0,
                                  NULL};
    const runtime_kernel_ops *ops = gpu->ops->runtime_kernels;
    kernel_traits traits;

    for (const cell_pass *p = trial->step->passes; p < trial->step->passes + trial->step->count;
         p++) {
        if (largest_system(p) > MOST_GPU_UNKNOWNS)
            backend_fail(gpu, STRIA_UNSUPPORTED,
                         "a cell solves for %d unknowns together, and a GPU thread takes %d",
                         largest_system(p), MOST_GPU_UNKNOWNS);
        if (p->field_count + p->uniform_count > MOST_KERNEL_WORDS)
            backend_fail(gpu, STRIA_UNSUPPORTED,
                         "a stage has %d fields and shared values, and a GPU kernel takes %d",
                         p->field_count + p->uniform_count, MOST_KERNEL_WORDS);
    }
    if (gpu->status != STRIA_OK || trial->context->options.device == STRIA_DEVICE_GPU)
        return;

    runtime_kernel *kernel = ops->build(gpu, &probe, &traits);
    if (kernel)
        ops->release(gpu, kernel);
}

stria_status choose_device(stria_cells *cells, const plan *step)
{
    gpu_trial trial = {cells->context, step};
    device_choice chosen = {0};
    const stria_status status =
        place_kernels(cells->context, workload_of(cells, step), NULL, 0, try_gpu, &trial, &chosen);

    cells->engine = chosen.engine;
    cells->executor = chosen.engine == cells->context->cpu ? &cpu_executor : &gpu_executor;
    memcpy(cells->fallback, chosen.fallback, sizeof cells->fallback);
    return status;
}
