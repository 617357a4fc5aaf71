/* One item of a batch, given to the checked solver. */
#include "backend/numbers.h"
#include "batched/review.h"
#include "solve/range.h"
#include "stria/solve.h"

static view entry_in(const request *r, role which, int64_t t)
{
    const batch array = items(batch_in(r, which), between(t, t + 1));

    return packed(array.data, array.type, 1, 1);
}

static int32_t *info_in(const request *r, int64_t t)
{
    return (int32_t *)array_in(r, ROLE_INFO) + t;
}

static void store_figure(const request *r, role which, int64_t t, double figure)
{
    if (array_in(r, which))
        ((double *)array_in(r, which))[t] = figure;
}

/* A batch that is left out gives a matrix of no columns. */
static view matrix_in(const request *r, role which, int64_t t)
{
    const batch *a = &r->arguments[ROLE_A].items;
    const argument *x = &r->arguments[which];
    const int64_t n = size_of(a, t);

    if (!has_elements(x->items))
        return packed(NULL, a->type, n, 0);

    const view item = item_of(&x->items, t, n, (int64_t)stria_type_size(a->type));
    return x->square ? columns(item, between(0, n)) : item;
}

bool is_doubtful(const review *v, const request *r, int64_t t)
{
    if (v->has_large_items)
        return true;
    if (*info_in(r, t) != 0)
        return *info_in(r, t) != STRIA_ITEM_BAD_SIZE;
    return r->task == TASK_DETERMINANT &&
           modulus_of(load_number(entry_in(r, ROLE_VALUES, t), 0, 0)) == 0;
}

/* Nothing mends NaN or Inf in the input, and only scaling a zero pivot or a determinant. */
static bool may_be_mended(const request *r, int64_t t)
{
    const size_range a = sizes_in(matrix_in(r, ROLE_A, t));

    if (!isfinite(a.greatest) || !isfinite(sizes_in(matrix_in(r, ROLE_B, t)).greatest))
        return false;
    return (r->task == TASK_SOLVE && *info_in(r, t) < 0) ||
           is_badly_scaled(a, batch_in(r, ROLE_A).type);
}

static int32_t info_of(const stria_report *report)
{
    switch (report->status) {
    case STRIA_NON_FINITE:
        return STRIA_ITEM_NON_FINITE;
    case STRIA_ILL_CONDITIONED:
        return STRIA_ITEM_ILL_CONDITIONED;
    case STRIA_INACCURATE:
        return STRIA_ITEM_INACCURATE;
    default:
        return (int32_t)report->zero_pivot;
    }
}

static void erase_answer(review *v, const request *r, int64_t t)
{
    const float single[2] = {NAN, NAN};
    const double full[2] = {NAN, NAN};
    const view x = matrix_in(r, ROLE_X, t);
    const view nans = stria_view(is_single(x.type) ? (const void *)single : (const void *)full,
                                 x.type, x.rows, x.cols, 0, 0);

    move_items(
        v, r, (argument){.name = "NaN", .items = as_batch(nans, NULL)},
        (argument){.name = "x", .items = as_batch(x, NULL), .on_gpu = r->arguments[ROLE_X].on_gpu});
}

static void note_solution(review *v, const request *r, int64_t t, const stria_report *report)
{
    *info_in(r, t) = info_of(report);
    store_figure(r, ROLE_ERROR, t, report->backward_error);
    if (report->status == STRIA_SINGULAR || report->status == STRIA_NON_FINITE)
        erase_answer(v, r, t);
}

static void note_determinant(const request *r, int64_t t, const stria_report *report)
{
    const view value = entry_in(r, ROLE_VALUES, t);
    const double size = array_in(r, ROLE_LOG_ABS) ? 1 : exp(report->log_abs_det);

    store_number(value, 0, 0, (number){report->det_sign[0] * size, report->det_sign[1] * size});
    store_figure(r, ROLE_LOG_ABS, t, report->log_abs_det);
    *info_in(r, t) = is_finite_number(load_number(value, 0, 0)) ? 0 : STRIA_ITEM_NON_FINITE;
}

void take_second_look(review *v, const request *r, int64_t t)
{
    stria_report report = {.size = sizeof report};

    if (v->status != STRIA_OK || (!v->has_large_items && !may_be_mended(r, t)))
        return;

    const stria_status status =
        stria_solve(v->context, matrix_in(r, ROLE_A, t), matrix_in(r, ROLE_B, t),
                    matrix_in(r, ROLE_X, t), &report);
    if (stria_status_kind_of(status) > STRIA_KIND_NUMERICAL) {
        v->status = status;
        return;
    }
    store_figure(r, ROLE_RCOND, t, report.rcond);
    if (r->task == TASK_DETERMINANT)
        note_determinant(r, t, &report);
    else
        note_solution(v, r, t, &report);
}
