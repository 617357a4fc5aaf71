#include "solve/call.h"

#include "backend/queue.h"
#include "core/arguments.h"
#include "solve/verdict.h"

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

bool check_sides(stria_context *context, view a, view b, view x)
{
    const bool same = x.data == b.data && (x.rows <= 1 || x.row_stride == b.row_stride) &&
                      (x.cols <= 1 || x.col_stride == b.col_stride);

    return check_right_side(context, "b", b, a) && check_answer(context, "x", x, a, b.cols) &&
           (same || check_apart(context, "x", x, "b", b));
}

stria_status deliver(stria_status status, stria_report figures, stria_report *report)
{
    figures.status = status;
    if (report)
        store_sized(report, &figures);
    return status;
}

void start_traffic(linear_system *s)
{
    s->pipe.traffic = (stria_traffic){0};
    s->pipe.passes = 0;
    s->pipe.waited = 0;
}

stria_status conclude(stria_context *context, linear_system *s, findings *found)
{
    stria_report *figures = &found->report;

    drain(&s->pipe);
    sync_queue(s->q);
    figures->traffic = s->pipe.traffic;
    figures->io_wait_seconds = s->pipe.waited;
    if (!s->factored && !figures->zero_pivot) /* they would be those of some columns only */
        figures->log_abs_det = figures->det_sign[0] = figures->det_sign[1] = NAN;

    const stria_status status = end_call(context, s->q.backend);
    return status == STRIA_OK ? judge(context, s, found) : status;
}

static located room_for_answer(linear_system *s, view x)
{
    const bool by_rows = !is_column_major(x);
    const view shape = by_rows ? transposed(x) : x;
    const view room =
        s->plan.streamed
            ? host_room_for(s->q, &s->memory, ROOM_ANSWER, x.type, shape.rows, shape.cols)
            : room_for(s->q, &s->memory, ROOM_ANSWER, x.type, shape.rows, shape.cols);

    return (located){by_rows ? transposed(room) : room,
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

stria_status solve_and_conclude(stria_context *context, linear_system *s, stria_operation operation,
                                located b, const operand *x, stria_report *report)
{
    const located answer = room_for_answer(s, x->matrix);
    findings found = solve_right_sides(s, operation, b, answer);

    drain(&s->pipe);
    move(context, s->q, answer, locate_for(s->q, x));

    const stria_status status = conclude(context, s, &found);
    return deliver(status, found.report, report);
}
