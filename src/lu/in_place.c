/* The calls of <stria/lu.h>: check the arguments, bring them to a back end, run the driver. */
#include "stria/lu.h"

#include "backend/queue.h"
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"
#include "core/tuning.h"
#include "lu/factor.h"
#include "lu/substitute.h"

#include <inttypes.h>

/* Room on the back end for arguments that live elsewhere. */
typedef struct staging {
    buffer matrix, pivots, zero_pivot, right_side;
} staging;

static void clear_staging(void *state)
{
    staging *room = state;

    release(&room->matrix);
    release(&room->pivots);
    release(&room->zero_pivot);
    release(&room->right_side);
}

static staging *staging_of(stria_context *context)
{
    return cached_state(context, CACHE_IN_PLACE, sizeof(staging), clear_staging);
}

/* An array of `count` integers, or nothing if it is NULL. */
static operand integers(const char *name, const int64_t *data, int64_t count)
{
    return (operand){.name = name, .matrix = packed(data, STRIA_INT64, data ? count : 0, 1)};
}

static bool check_factor_arguments(stria_context *context, view a, const operand *pivots)
{
    if (!context || !check_matrix(context, "a", a))
        return false;
    if (!pivots->matrix.data && !is_empty(a) && context->options.pivoting != STRIA_PIVOT_NONE)
        return reject(context, "pivots is NULL");
    return check_apart(context, "pivots", pivots->matrix, "a", a);
}

static job factor_job(const stria_context *context, const staging *room, view a)
{
    const bool has_room = context->gpu && room->matrix.owner == context->gpu;

    return (job){.flops = lu_flops(a),
                 .gpu_bytes =
                     a.rows * a.cols * element_size(a) - (has_room ? room->matrix.bytes : 0)};
}

stria_status stria_lu_factor(stria_context *context, stria_matrix a, int64_t *pivots,
                             int64_t *zero_pivot)
{
    const int64_t steps = least(a.rows, a.cols);
    int64_t column = 0;
    operand matrix = {.name = "a", .matrix = a};
    operand exchanged = integers("pivots", pivots, steps);
    operand zero = integers("zero_pivot", zero_pivot ? zero_pivot : &column, 1);
    placement where;

    if (!check_factor_arguments(context, a, &exchanged))
        return STRIA_BAD_ARGUMENT;
    staging *room = staging_of(context);
    if (!room)
        return STRIA_OUT_OF_MEMORY;
    stria_status status = place(context, context->options.device, factor_job(context, room, a),
                                (operand *[]){&matrix, &exchanged, &zero}, 3, &where);
    if (status != STRIA_OK)
        return status;

    const queue q = begin_call(context, where.engine);
    lu_work lu = {.pivoting = context->options.pivoting != STRIA_PIVOT_NONE};
    lu.a = bring_in(q, &matrix, &room->matrix);
    lu.pivots = pivots ? stand_in(q, &exchanged, &room->pivots)
                       : reserve(q.backend, &room->pivots, STRIA_INT64, steps, 1, "pivots");
    lu.zero_pivot = stand_in(q, &zero, &room->zero_pivot);
    lu_factor(q, &lu, &context->options);
    send_back(q, lu.a, &matrix);
    if (pivots)
        send_back(q, lu.pivots, &exchanged);
    if (!zero.on_gpu || !matrix.on_gpu || (pivots && !exchanged.on_gpu))
        download(q, lu.zero_pivot, packed(&column, STRIA_INT64, 1, 1));
    status = end_call(context, where.engine);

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

/* Few right-hand sides cost less to solve on the CPU than the factors cost to move. */
static job solve_job(view lu, view b)
{
    const double flops = (is_complex(lu.type) ? 8.0 : 2.0) * (double)lu.rows * (double)lu.rows;

    return (job){.flops = b.cols < GPU_RIGHT_SIDES ? 0 : flops * (double)b.cols,
                 .gpu_bytes = lu.rows * (lu.cols + b.cols) * element_size(lu)};
}

stria_status stria_lu_solve(stria_context *context, stria_operation operation, stria_matrix lu,
                            const int64_t *pivots, stria_matrix b)
{
    operand factors = {.name = "lu", .matrix = lu};
    operand exchanged = integers("pivots", pivots, lu.rows);
    operand right_side = {.name = "b", .matrix = b};
    placement where;

    if (!context || !check_operation(context, operation) || !check_square(context, "lu", lu) ||
        !check_right_side(context, "b", b, lu) || !check_apart(context, "b", b, "lu", lu))
        return STRIA_BAD_ARGUMENT;
    staging *room = staging_of(context);
    if (!room)
        return STRIA_OUT_OF_MEMORY;
    const stria_status status = place(context, context->options.device, solve_job(lu, b),
                                      (operand *[]){&factors, &exchanged, &right_side}, 3, &where);
    if (status != STRIA_OK)
        return status;
    if (!check_pivots(context, &exchanged))
        return STRIA_BAD_ARGUMENT;

    const queue q = begin_call(context, where.engine);
    const view local_lu = bring_in(q, &factors, &room->matrix);
    const view local_pivots = bring_in(q, &exchanged, &room->pivots);
    const view x = bring_in(q, &right_side, &room->right_side);
    lu_substitute(q, operation, local_lu, local_pivots, x);
    send_back(q, x, &right_side);
    if (!factors.on_gpu || (pivots && !exchanged.on_gpu))
        sync_queue(q);
    return end_call(context, where.engine);
}
