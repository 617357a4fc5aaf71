#include "solve/call.h"

#include "backend/queue.h"
#include "core/arguments.h"
#include "core/products.h"
#include "factor/lu/factor.h"
#include "solve/small_system.h"
#include "solve/status.h"

#include <inttypes.h>

bool check_report(stria_context *context, const stria_report *report)
{
    return context && (!report || check_sized(context, "report", report));
}

bool check_answer(stria_context *context, const char *name, view x, view a, int64_t cols)
{
    if (!check_right_side(context, name, x, a))
        return false;
    if (x.cols != cols)
        return reject(context, "%s has %" PRId64 " columns, but the answer has %" PRId64, name,
                      x.cols, cols);
    return true;
}

bool check_b_and_x(stria_context *context, view a, view b, view x)
{
    const bool same = x.data == b.data && (x.rows <= 1 || x.row_stride == b.row_stride) &&
                      (x.cols <= 1 || x.col_stride == b.col_stride);
    const view answer = shape_of(stria_promote(a.type, b.type).answer_from_factors, a.rows, b.cols);

    if (!check_right_side(context, "b", b, shape_of(b.type, a.rows, a.cols)) ||
        !check_matrix(context, "x", x))
        return false;
    if (x.type != answer.type)
        return reject(context, "x is %s, but the answer is %s", type_name(x.type),
                      type_name(answer.type));
    return check_answer(context, "x", x, answer, b.cols) &&
           ((same && x.type == b.type) || check_apart(context, "x", x, "b", b));
}

stria_status deliver(stria_status status, stria_report diagnostics, stria_report *report)
{
    diagnostics.status = status;
    if (report)
        store_sized(report, &diagnostics);
    return status;
}

void start_traffic(linear_system *s)
{
    s->pipe.traffic = (stria_traffic){0};
    s->pipe.passes = 0;
    s->pipe.waited = 0;
}

stria_status conclude(stria_context *context, linear_system *s, solve_outcome *found)
{
    stria_report *diagnostics = &found->report;

    drain(&s->pipe);
    sync_queue(s->q);
    name_products(s->q.backend, diagnostics->method, sizeof diagnostics->method);
    diagnostics->traffic = s->pipe.traffic;
    diagnostics->io_wait_seconds = s->pipe.waited;

    const stria_status status = end_call(context, s->q.backend);
    return status == STRIA_OK ? judge(context, &s->scaled, found) : status;
}

static located space_for_answer(linear_system *s, view x, bool by_rows)
{
    const view shape = by_rows ? transposed(x) : x;
    const view space = (s->plan.streamed ? host_matrix : work_matrix)(
        s->q, &s->memory, FOR_ANSWER, x.type, shape.rows, shape.cols);

    return (located){by_rows ? transposed(space) : space,
                     !s->plan.streamed || s->q.backend == s->memory.cpu};
}

static void move(stria_context *context, queue q, located from, located to)
{
    if (from.resident && to.resident) {
        copy(q, from.matrix, to.matrix);
    } else if (from.resident) {
        download(q, from.matrix, to.matrix);
    } else if (to.resident) {
        upload(q, from.matrix, to.matrix);
    } else {
        const queue host = begin_host_work(context, q);
        copy(host, from.matrix, to.matrix);
        end_host_work(host, q);
    }
}

static stria_status hand_back(stria_context *context, linear_system *s, located answer,
                              const operand *x, solve_outcome *found, stria_report *report)
{
    drain(&s->pipe);
    move(context, s->q, answer, locate_for(s->q, x));

    const stria_status status = conclude(context, s, found);
    return deliver(status, found->report, report);
}

bool solve_small_and_conclude(stria_context *context, linear_system *s, located b, const operand *x,
                              stria_report *report)
{
    solve_outcome found;

    if (!is_small_system(s, b.matrix))
        return false;

    const located answer = space_for_answer(s, x->matrix, !is_column_major(x->matrix));
    const view rhs = b.resident ? b.matrix : work_like(s->q, &s->memory, FOR_GIVEN, b.matrix);
    if (!b.resident)
        upload(s->q, b.matrix, rhs);
    if (!solve_small_system(s, rhs, answer.matrix, &found))
        return false;
    hand_back(context, s, answer, x, &found, report);
    return true;
}

stria_status solve_and_conclude(stria_context *context, linear_system *s, stria_operation operation,
                                located b, const operand *x, stria_report *report)
{
    /* An inverse ends with an exchange of columns, which is to it what one of rows is to LU. The
     * CPU's products too are fastest in the order of the factors. */
    const bool wants_columns =
        !b.matrix.data && locate_for(s->q, x).resident &&
        (s->q.backend == s->memory.cpu || lu_wants_row_major(s->q.backend, x->matrix.rows, true));
    const located answer =
        space_for_answer(s, x->matrix, !is_column_major(x->matrix) && !wants_columns);
    solve_outcome found = solve_right_hand_sides(s, operation, b, answer);

    return hand_back(context, s, answer, x, &found, report);
}
