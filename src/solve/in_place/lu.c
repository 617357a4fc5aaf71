/* The calls of <stria/lu.h>: check the arguments, bring them to a back end, run the driver. A
 * matrix in host memory that the GPU cannot hold passes through it a slab at a time. */
#include "stria/lu.h"

#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "factor/lu/factor.h"
#include "factor/lu/substitute.h"
#include "out_of_core/streamed_lu.h"
#include "solve/in_place/staging.h"

#include <inttypes.h>

static bool check_factor_arguments(stria_context *context, view a, const operand *pivots)
{
    if (!context || !check_matrix(context, "a", a))
        return false;
    if (!pivots->matrix.data && !is_empty(a) && context->options.pivoting != STRIA_PIVOT_NONE)
        return reject(context, "pivots is NULL");
    return check_apart(context, "pivots", pivots->matrix, "a", a);
}

static void run_factor(stria_context *context, queue q, staging *workspace,
                       operand *const operands[3], const problem *d, int64_t *column)
{
    const operand *matrix = operands[0];
    const operand *pivots = operands[1];
    const operand *zero = operands[2];
    memory_plan plan;
    const bool streamed = plan_streaming(context, q, matrix, d, &plan);
    lu_work lu = {.pivoting = context->options.pivoting != STRIA_PIVOT_NONE,
                  .policy = {context->options.stripe_width, .gemm = GEMM_INT8}};

    lu.pivots = pivots->matrix.data ? stage_operand(q, pivots, &workspace->pivots)
                                    : reserve(q.backend, &workspace->pivots, STRIA_INT64,
                                              least(d->shape.rows, d->shape.cols), 1, "pivots");
    lu.zero_pivot = stage_operand(q, zero, &workspace->zero_pivot);
    if (streamed) {
        lu.a = matrix->matrix;
        begin_overwriting(workspace, q);
        factor_streamed(context, q, &plan, &lu);
    } else {
        lu.a = stage_in(q, matrix, &workspace->matrix);
        lu_factor(q, &lu, &context->options);
        begin_overwriting(workspace, q);
        stage_out(q, lu.a, matrix);
    }
    if (pivots->matrix.data)
        stage_out(q, lu.pivots, pivots);
    if (!zero->on_gpu || !matrix->on_gpu || (pivots->matrix.data && !pivots->on_gpu))
        download(q, lu.zero_pivot, packed(column, STRIA_INT64, 1, 1));
}

stria_status stria_lu_factor(stria_context *context, stria_matrix a, int64_t *pivots,
                             int64_t *zero_pivot)
{
    const int64_t steps = least(a.rows, a.cols);
    int64_t column = 0;
    operand matrix = {.name = "a", .matrix = a};
    operand exchanged = integers("pivots", pivots, steps);
    operand zero = integers("zero_pivot", zero_pivot ? zero_pivot : &column, 1);
    operand *const operands[] = {&matrix, &exchanged, &zero};

    if (!check_factor_arguments(context, a, &exchanged))
        return STRIA_BAD_ARGUMENT;
    staging *workspace = staging_of(context);
    if (!workspace)
        return STRIA_OUT_OF_MEMORY;
    const problem d = in_place_problem(context, a, 0);
    stria_status status =
        place_in_place(context, in_place_workload(context, &d, elimination_flops(a)), operands,
                       zero_pivot ? 3 : 2);
    if (status != STRIA_OK)
        return status;

    run_factor(context, begin_call(context, workspace->where.engine), workspace, operands, &d,
               &column);
    status = end_call(context, workspace->where.engine);

    if (status == STRIA_OK && zero_pivot && !zero.on_gpu)
        *zero_pivot = column;
    if (status == STRIA_OK && column)
        return stria_fail(context, STRIA_SINGULAR, "the pivot in column %" PRId64 " is zero",
                          column);
    return status;
}

/* Pivots in GPU memory cannot be checked without waiting; the kernels ignore a bad one. */
static bool check_pivots(stria_context *context, const operand *pivots)
{
    const int64_t *row = pivots->matrix.data;
    const int64_t n = pivots->on_gpu ? 0 : pivots->matrix.rows;

    for (int64_t k = 0; k < n; k++)
        if (row[k] <= k || row[k] > n)
            return reject(
                context, "pivots[%" PRId64 "] is %" PRId64 ", not between %" PRId64 " and %" PRId64,
                k, row[k], k + 1, n);
    return true;
}

static void run_solve(stria_context *context, queue q, stria_operation operation,
                      operand *const operands[3], const problem *d)
{
    staging *workspace = staging_of(context);
    const operand *factors = operands[0];
    memory_plan plan;
    const bool streamed = plan_streaming(context, q, factors, d, &plan);
    const view pivots = stage_in(q, operands[1], &workspace->pivots);
    const view x = stage_in(q, operands[2], &workspace->right_side);

    if (streamed)
        substitute_streamed(context, q, &plan, operation,
                            &(lu_work){.a = factors->matrix, .pivots = pivots}, x);
    else
        lu_substitute(q, operation, stage_in(q, factors, &workspace->matrix), pivots, x);
    begin_overwriting(workspace, q);
    stage_out(q, x, operands[2]);
    if (!factors->on_gpu || (operands[1]->matrix.data && !operands[1]->on_gpu))
        sync_queue(q);
}

stria_status stria_lu_solve(stria_context *context, stria_operation operation, stria_matrix lu,
                            const int64_t *pivots, stria_matrix b)
{
    operand factors = {.name = "lu", .matrix = lu};
    operand exchanged = integers("pivots", pivots, lu.rows);
    operand right_side = {.name = "b", .matrix = b};
    operand *const operands[] = {&factors, &exchanged, &right_side};

    if (!context || !check_operation(context, operation) || !check_square(context, "lu", lu) ||
        !check_right_side(context, "b", b, lu) || !check_apart(context, "b", b, "lu", lu))
        return STRIA_BAD_ARGUMENT;
    staging *workspace = staging_of(context);
    if (!workspace)
        return STRIA_OUT_OF_MEMORY;
    const problem d = in_place_problem(context, lu, b.cols);
    const stria_status status =
        place_in_place(context, in_place_workload(context, &d, solve_flops(lu, b)), operands, 3);
    if (status != STRIA_OK)
        return status;
    if (!check_pivots(context, &exchanged))
        return STRIA_BAD_ARGUMENT;

    run_solve(context, begin_call(context, workspace->where.engine), operation, operands, &d);
    return end_call(context, workspace->where.engine);
}
