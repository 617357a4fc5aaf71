/* One failed item of a batch, given to the checked solver on the same device. */
#include "backend/numbers.h"
#include "backend/queue.h"
#include "batched/operations.h"
#include "batched/retry.h"
#include "core/context.h"
#include "stria/solve.h"

#include <string.h>

/* The stages of one item are no part of the batch's progress, but a chance to cancel. */
static int forward_progress(void *data, const char *stage, double fraction)
{
    const batch_work *w = data;

    (void)stage, (void)fraction;
    return w->options->progress(w->options->progress_data, "batch", w->fraction_done);
}

/* Runs stria_solve() as a call of its own, between two parts of the present one. */
static stria_report solve_alone(const batch_work *w, const batch_request *r, view a, view b, view x)
{
    stria_context *context = w->context;
    const stria_options given = context->options;
    batch_work outer = *w;
    stria_report report = {.size = sizeof report};
    char message[MESSAGE_SIZE];

    sync_queue(w->q);
    if (failed(w->q))
        return report;
    outer.options = &given;

    stria_status status = end_call(context, w->q.backend);
    context->options.device = w->q.backend->device;
    context->options.profile = 0;
    context->options.skip_condition = !r->checks.condition;
    context->options.progress = given.progress ? forward_progress : NULL;
    context->options.progress_data = &outer;
    context->options.precision = STRIA_PRECISION_FULL;
    if (given.structure != STRIA_STRUCTURE_GENERAL) /* an item is always read whole */
        context->options.structure = STRIA_STRUCTURE_AUTO;
    if (r->task == TASK_DETERMINANT)
        context->options.pivoting = STRIA_PIVOT_PARTIAL;
    if (status == STRIA_OK)
        status = stria_solve(context, a, b, x, &report);
    memcpy(message, context->message, sizeof message);
    context->options = given;
    begin_call(context, w->q.backend);
    if (stria_status_kind_of(status) > STRIA_KIND_NUMERICAL)
        backend_fail(w->q.backend, status, "%s", message);
    return report;
}

/* The one entry of an array that belongs to the request's only item; empty if it is left out. */
static view entry_in(const batch_request *r, role which)
{
    const batch array = batch_in(r, which);
    return array.data ? packed(array.data, array.type, 1, 1) : no_view();
}

static void upload_entry(queue q, const batch_request *r, role which, const void *value)
{
    if (array_in(r, which))
        upload(q, packed(value, batch_in(r, which).type, 1, 1), entry_in(r, which));
}

static int32_t note_determinant(queue q, const batch_request *r, const stria_report *report)
{
    union {
        float single[2];
        double full[2];
    } stored = {0};
    const view value = packed(&stored, batch_in(r, ROLE_A).type, 1, 1);
    const double size = array_in(r, ROLE_LOG_ABS) ? 1 : exp(report->log_abs_det);

    store_number(value, 0, 0, (number){report->det_sign[0] * size, report->det_sign[1] * size});
    upload_entry(q, r, ROLE_VALUES, &stored);
    upload_entry(q, r, ROLE_LOG_ABS, &report->log_abs_det);
    if (isnan(report->log_abs_det) && report->status != STRIA_NON_FINITE)
        return STRIA_ITEM_INACCURATE;
    return is_finite_number(load_number(value, 0, 0)) ? 0 : STRIA_ITEM_NON_FINITE;
}

/* Where there is no new answer, the first one stays. */
static int32_t note_solution(queue q, const batch_request *r, const stria_report *report, view x)
{
    int32_t before = 0;

    download(q, entry_in(r, ROLE_INFO), packed(&before, INT32_BITS, 1, 1));
    if (report->status == STRIA_SINGULAR)
        return before > 0 ? (int32_t)report->zero_pivot : info_if_singular(before);
    if (report->status == STRIA_NON_FINITE)
        return before;
    copy_items(q, as_batch(x, batch_in(r, ROLE_X).sizes), batch_in(r, ROLE_X), false);
    upload_entry(q, r, ROLE_ERROR, &report->backward_error);
    upload_entry(q, r, ROLE_RCOND, &report->rcond);
    if (report->status == STRIA_OK)
        return 0;
    return report->status == STRIA_INACCURATE ? STRIA_ITEM_INACCURATE : STRIA_ITEM_ILL_CONDITIONED;
}

/* The item is copied, as stria_solve() takes neither pointers on the device nor two long strides.
 */
void retry_large_item(const batch_work *w, const batch_request *r, int64_t t, int64_t n)
{
    const batch_request one = part_of(r, between(t, t + 1));
    const batch given = batch_in(&one, ROLE_A);
    const int64_t cols = batch_in(r, ROLE_B).cols;
    const view both =
        reserve(w->q.backend, &w->memory->retry, given.type, n, n + cols, "one item of a batch");

    if (failed(w->q))
        return;

    const view a = columns(both, between(0, n));
    const view x = columns(both, between(n, n + cols));
    copy_items(w->q, given, as_batch(a, given.sizes), true);
    copy_items(w->q, batch_in(&one, ROLE_B), as_batch(x, given.sizes), false);

    const stria_report report = solve_alone(w, r, a, x, x);
    const int32_t info = r->task == TASK_DETERMINANT ? note_determinant(w->q, &one, &report)
                                                     : note_solution(w->q, &one, &report, x);
    upload_entry(w->q, &one, ROLE_INFO, &info);
}
