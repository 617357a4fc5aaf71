#include "solve/in_place/staging.h"

#include "backend/queue.h"
#include "core/context.h"
#include "core/tuning.h"

void clear_staging(void *state)
{
    staging *room = state;

    release(&room->matrix);
    release(&room->pivots);
    release(&room->zero_pivot);
    release(&room->right_side);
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

    return b.cols < GPU_RIGHT_SIDES ? 0 : each * (double)b.cols;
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

bool plan_streaming(stria_context *context, queue q, const operand *matrix, const problem *d,
                    memory_plan *plan)
{
    staging *room = staging_of(context);

    if (is_resident(q, matrix) || is_empty(matrix->matrix))
        return false;

    const footprint held = {.gpu = held_on(&room->matrix, q.backend) +
                                   held_on(&room->right_side, q.backend)};
    *plan = plan_memory(q, context->cpu, d, held);
    if (!plan->streamed || failed(q))
        return false;
    clear_staging(room);
    return true;
}
