/* The calls of <stria/cholesky.h>: check the arguments, bring them to a back end, run the driver.
 * An upper triangle is the lower one of the transposed view. */
#include "stria/cholesky.h"

#include "backend/lower_transfer.h"
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "factor/cholesky/factor.h"
#include "factor/cholesky/substitute.h"
#include "factor/trsm.h"
#include "out_of_core/slab_methods.h"
#include "out_of_core/substitute_stored.h"
#include "solve/in_place/staging.h"

#include <inttypes.h>

static bool check_triangle(stria_context *context, stria_triangle half, const char *name, view a)
{
    return check_half(context, half) && check_square(context, name, a);
}

static operand as_lower(const char *name, stria_triangle half, view a)
{
    return (operand){.name = name, .matrix = half == STRIA_UPPER ? transposed(a) : a};
}

static view stage_in_lower(queue q, const operand *x, buffer *workspace)
{
    const view local = stage_operand(q, x, workspace);

    if (!is_resident(q, x))
        transfer_lower(q, x->matrix, local, TO_BACKEND);
    return local;
}

/* A lower triangle in host memory that the GPU cannot hold. */
typedef struct streamed_triangle {
    pipeline pipe;
    store home;
} streamed_triangle;

static streamed_triangle stream(stria_context *context, queue q, const memory_plan *plan, view a)
{
    return (streamed_triangle){
        {q, context->cpu, &context->options, plan->panel_width, .depth = 1},
        {shape_of(a.type, a.rows, a.cols), plan->panel_width, .lower_only = true, .memory = a}};
}

static void factor_by_streaming(stria_context *context, queue q, const memory_plan *plan,
                                const cholesky_work *work)
{
    streamed_triangle job = stream(context, q, plan, work->a);

    cholesky_by_slabs((slab_work){&job.pipe, &context->options, &job.home, &job.home,
                                  .slab_width = plan->slab_width},
                      work);
    clear_pipeline(&job.pipe);
    if (q.backend->status == STRIA_OUT_OF_MEMORY && job.pipe.traffic.from_gpu > 0)
        q.backend->status = STRIA_DEVICE_ERROR; /* the other promises that `a` is unchanged */
}

static void run_factor(stria_context *context, queue q, operand *const operands[2],
                       const problem *d, int64_t *column)
{
    const operand *matrix = operands[0];
    staging *workspace = staging_of(context);
    memory_plan plan;
    const bool streamed = plan_streaming(context, q, matrix, d, &plan);
    const bool waits = !matrix->on_gpu || !operands[1]->on_gpu;
    const cholesky_work work = {.a = streamed ? matrix->matrix
                                              : stage_in_lower(q, matrix, &workspace->matrix),
                                .bad_pivot = stage_operand(q, operands[1], &workspace->zero_pivot),
                                .policy = {context->options.stripe_width, .gemm = GEMM_INT8},
                                .stops_early = waits};

    if (!streamed)
        cholesky_factor(q, &work, &context->options);
    begin_overwriting(workspace, q);
    if (streamed)
        factor_by_streaming(context, q, &plan, &work);
    else if (!is_resident(q, matrix))
        transfer_lower(q, matrix->matrix, work.a, TO_HOST);
    if (waits)
        download(q, work.bad_pivot, packed(column, STRIA_INT64, 1, 1));
}

stria_status stria_cholesky_factor(stria_context *context, stria_triangle half, stria_matrix a,
                                   int64_t *bad_pivot)
{
    int64_t column = 0;
    int64_t unwanted = 0;
    operand matrix = as_lower("a", half, a);
    operand bad = integers("bad_pivot", bad_pivot ? bad_pivot : &unwanted, 1);
    operand *const operands[] = {&matrix, &bad};

    if (!context || !check_triangle(context, half, "a", a) ||
        !check_apart(context, "bad_pivot", bad.matrix, "a", a))
        return STRIA_BAD_ARGUMENT;
    const staging *workspace = staging_of(context);
    if (!workspace)
        return STRIA_OUT_OF_MEMORY;

    const problem d = in_place_problem(context, a, 0);
    stria_status status =
        place_in_place(context, in_place_workload(context, &d, elimination_flops(a) / 2), operands,
                       bad_pivot ? 2 : 1);
    if (status != STRIA_OK)
        return status;

    run_factor(context, begin_call(context, workspace->where.engine), operands, &d, &column);
    status = end_call(context, workspace->where.engine);

    if (status == STRIA_OK && bad_pivot && !bad.on_gpu)
        *bad_pivot = column;
    if (status == STRIA_OK && column)
        return stria_fail(context, STRIA_NOT_DEFINITE,
                          "the matrix is not positive definite: the pivot in column %" PRId64
                          " is not positive",
                          column);
    return status;
}

/* A solve with one lower triangle, or with that and its adjoint. */
typedef struct substitution {
    operand t, b;
    queue q;
    view local_t, local_b;
    bool is_streamed;
    streamed_triangle streamed;
} substitution;

/* Opens the call, unless it fails. */
static stria_status begin_substitution(stria_context *context, substitution *s, int triangles)
{
    const view t = s->t.matrix;
    const view b = s->b.matrix;
    operand *const operands[] = {&s->t, &s->b};

    if (!check_right_side(context, "b", b, t) || !check_apart(context, "b", b, s->t.name, t))
        return STRIA_BAD_ARGUMENT;
    staging *workspace = staging_of(context);
    if (!workspace)
        return STRIA_OUT_OF_MEMORY;

    const problem d = in_place_problem(context, t, b.cols);
    memory_plan plan;
    const stria_status status = place_in_place(
        context, in_place_workload(context, &d, solve_flops(t, b) * triangles / 2), operands, 2);
    if (status != STRIA_OK)
        return status;

    s->q = begin_call(context, workspace->where.engine);
    s->is_streamed = plan_streaming(context, s->q, &s->t, &d, &plan);
    if (s->is_streamed)
        s->streamed = stream(context, s->q, &plan, t);
    else
        s->local_t = stage_in_lower(s->q, &s->t, &workspace->matrix);
    s->local_b = stage_in(s->q, &s->b, &workspace->right_side);
    return STRIA_OK;
}

static stria_status end_substitution(stria_context *context, substitution *s)
{
    clear_pipeline(&s->streamed.pipe);
    begin_overwriting(staging_of(context), s->q);
    stage_out(s->q, s->local_b, &s->b);
    if (!s->t.on_gpu)
        sync_queue(s->q);
    return end_call(context, s->q.backend);
}

stria_status stria_cholesky_solve(stria_context *context, stria_triangle half, stria_matrix factor,
                                  stria_matrix b)
{
    substitution s = {as_lower("factor", half, factor), .b = {.name = "b", .matrix = b}};

    if (!context || !check_triangle(context, half, "factor", factor))
        return STRIA_BAD_ARGUMENT;

    const stria_status status = begin_substitution(context, &s, 2);
    if (status != STRIA_OK)
        return status;

    const stria_operation operation = half == STRIA_UPPER ? STRIA_TRANSPOSE : STRIA_PLAIN;
    if (s.is_streamed)
        cholesky_substitute_stored(&s.streamed.pipe, operation, &s.streamed.home, s.local_b);
    else
        cholesky_substitute(s.q, operation, s.local_t, s.local_b);
    return end_substitution(context, &s);
}

/* The first column with a zero on the diagonal, counting from 1, or 0. */
static int64_t find_zero_pivot(stria_context *context, const substitution *s)
{
    const view t = s->t.matrix;
    const queue q = s->t.on_gpu ? s->q : begin_host_work(context, s->q);
    buffer space[2] = {0};
    const view moduli = reserve(q.backend, &space[0], STRIA_DOUBLE, t.rows, 1, "the diagonal");
    const view seen =
        reserve_on_host(q, context->cpu, &space[1], STRIA_DOUBLE, t.rows, 1, "the diagonal");
    int64_t column = 0;

    column_norms(q, transposed(diagonal(t)), (norm_request){.largest = moduli});
    download(q, moduli, seen);
    for (int64_t j = 0; j < t.rows && !column && !failed(q); j++)
        if (((const double *)seen.data)[j] == 0)
            column = j + 1;
    if (!s->t.on_gpu)
        end_host_work(q, s->q);
    release(&space[0]);
    release(&space[1]);
    return column;
}

/* With U = L^T, U^T is L, and U^H X = B is L conj(X) = conj(B). */
static void substitute(substitution *s, stria_operation operation, bool upper, bool unit)
{
    const bool transpose = (operation != STRIA_PLAIN) != upper;
    const stria_operation of_lower = transpose ? STRIA_TRANSPOSE : STRIA_PLAIN;

    if (operation == STRIA_CONJUGATE_TRANSPOSE)
        conjugate_in_place(s->q, s->local_b);
    if (s->is_streamed)
        solve_stored_triangle(&s->streamed.pipe, s->q, of_lower,
                              (stored_triangle){&s->streamed.home, PART_LOWER, .unit = unit},
                              s->local_b);
    else
        solve_triangle_as(s->q, of_lower, (triangle){s->local_t, .unit = unit}, s->local_b);
    if (operation == STRIA_CONJUGATE_TRANSPOSE)
        conjugate_in_place(s->q, s->local_b);
}

stria_status stria_triangular_solve(stria_context *context, stria_operation operation,
                                    stria_triangle half, stria_diagonal ones, stria_matrix t,
                                    stria_matrix b, int64_t *zero_pivot)
{
    substitution s = {as_lower("t", half, t), .b = {.name = "b", .matrix = b}};
    operand zero = integers("zero_pivot", zero_pivot, 1);

    if (!context || !check_operation(context, operation) || !check_triangle(context, half, "t", t))
        return STRIA_BAD_ARGUMENT;
    if (ones != STRIA_NON_UNIT && ones != STRIA_UNIT)
        return stria_fail(context, STRIA_BAD_ARGUMENT,
                          "ones is %d, not STRIA_NON_UNIT or STRIA_UNIT", (int)ones);

    stria_status status = locate(context, context->options.device, (operand *[]){&zero}, 1);
    if (status == STRIA_OK && zero.on_gpu)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "zero_pivot must be in host memory");
    if (status == STRIA_OK)
        status = begin_substitution(context, &s, 1);
    if (status != STRIA_OK)
        return status;

    const int64_t column = zero_pivot && ones == STRIA_NON_UNIT ? find_zero_pivot(context, &s) : 0;
    if (!column)
        substitute(&s, operation, half == STRIA_UPPER, ones == STRIA_UNIT);
    status = end_substitution(context, &s);

    if (status == STRIA_OK && zero_pivot)
        *zero_pivot = column;
    if (status == STRIA_OK && column)
        return stria_fail(context, STRIA_SINGULAR,
                          "the diagonal entry in column %" PRId64 " is zero", column);
    return status;
}
