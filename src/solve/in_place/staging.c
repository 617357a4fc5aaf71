#include "solve/in_place/staging.h"

#include "backend/queue.h"
#include "core/context.h"
#include "core/products.h"
#include "core/tuning.h"
#include "stria/lu.h"

void clear_staging(void *state)
{
    staging *workspace = state;

    release(&workspace->matrix);
    release(&workspace->pivots);
    release(&workspace->zero_pivot);
    release(&workspace->right_side);
}

staging *staging_of(stria_context *context)
{
    return cached_state(context, CACHE_IN_PLACE, sizeof(staging), clear_staging);
}

operand integers(const char *name, const int64_t *data, int64_t count)
{
    return (operand){.name = name, .matrix = packed(data, STRIA_INT64, data ? count : 0, 1)};
}

double solve_flops(view factors, view b)
{
    const double each =
        (is_complex(factors.type) ? 8.0 : 2.0) * (double)factors.rows * (double)factors.rows;

    return b.cols < GPU_NRHS ? 0 : each * (double)b.cols;
}

problem in_place_problem(const stria_context *context, view a, int64_t nrhs)
{
    return (problem){.shape = shape_of(a.type, a.rows, a.cols),
                     .nrhs = nrhs,
                     .in_place = true,
                     .factored = nrhs > 0,
                     .folders = 1,
                     .panel_width = context->options.stripe_width};
}

workload in_place_workload(stria_context *context, const problem *d, double flops)
{
    /* Small calls are common, and could not afford to make a plan. */
    if (flops < GPU_FLOPS_WARM)
        return (workload){0};
    return (workload){flops,
                      tightest_plan(d, true).bytes.gpu -
                          held_on(&staging_of(context)->matrix, context->gpu),
                      .in_double = !is_single(d->shape.type)};
}

stria_status place_in_place(stria_context *context, workload work, operand *const operands[],
                            int count)
{
    staging *workspace = staging_of(context);
    const stria_device device = context->options.device;
    const stria_status status = place(context, device, work, operands, count, &workspace->where);

    workspace->repeatable = status == STRIA_OK && device == STRIA_DEVICE_AUTO &&
                            workspace->where.engine != context->cpu;
    for (int i = 0; i < count && workspace->repeatable; i++)
        workspace->repeatable = !operands[i]->on_gpu;
    return status;
}

/* A kernel's fault shows only in a wait. Within the transfer it would be too late to tell whether
 * the matrix was touched. Nothing runs after a failure. */
void begin_overwriting(staging *workspace, queue q)
{
    if (!workspace->repeatable)
        return;
    sync_queue(q);
    workspace->repeatable = failed(q);
}

static const staging *last_call(const stria_context *context)
{
    static const staging none;

    return context && context->caches[CACHE_IN_PLACE].state ? context->caches[CACHE_IN_PLACE].state
                                                            : &none;
}

const char *stria_in_place_fallback(const stria_context *context)
{
    return last_call(context)->where.fallback;
}

int stria_in_place_can_repeat(const stria_context *context)
{
    return last_call(context)->repeatable;
}

stria_status stria_in_place_wait(stria_context *context)
{
    if (!context)
        return STRIA_BAD_ARGUMENT;

    backend *engine = last_call(context)->where.engine;
    if (!engine || engine == context->cpu)
        return STRIA_OK;
    sync_queue(begin_call(context, engine));
    return end_call(context, engine);
}

bool plan_streaming(stria_context *context, queue q, const operand *matrix, const problem *d,
                    memory_plan *plan)
{
    staging *workspace = staging_of(context);
    problem needs = *d;

    needs.int8_bytes = int8_workspace(q.backend, d->shape, &context->options);
    allow_int8(q.backend, needs.int8_bytes);
    if (is_resident(q, matrix) || is_empty(matrix->matrix))
        return false;

    const footprint held = {.gpu = held_on(&workspace->matrix, q.backend) +
                                   held_on(&workspace->right_side, q.backend)};
    *plan = plan_memory(q, context->cpu, &needs, held);
    allow_int8(q.backend, plan->int8_bytes);
    if (!plan->streamed || failed(q))
        return false;
    clear_staging(workspace);
    return true;
}
