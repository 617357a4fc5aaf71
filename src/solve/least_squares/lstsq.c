/* The calls of <stria/lstsq.h>: their arguments, the choice of method, and their results. */
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"
#include "core/products.h"
#include "solve/least_squares/error_bound.h"
#include "solve/least_squares/measure.h"
#include "solve/least_squares/methods.h"
#include "solve/least_squares/plan.h"
#include "solve/sources.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool check_shape(stria_context *context, const char *name, view x, view wanted)
{
    if (!check_matrix(context, name, x))
        return false;
    if (x.type != wanted.type)
        return reject(context, "%s is %s, but the matrix is %s", name, type_name(x.type),
                      type_name(wanted.type));
    if (x.rows != wanted.rows || x.cols != wanted.cols)
        return reject(context, "%s is %" PRId64 " x %" PRId64 ", not %" PRId64 " x %" PRId64, name,
                      x.rows, x.cols, wanted.rows, wanted.cols);
    return true;
}

static bool check_rows_source(stria_context *context, const stria_source *a, int64_t rows)
{
    const bool is_in_memory = a->matrix.data || !is_empty(a->matrix);

    return (!is_in_memory || check_shape(context, "a", a->matrix, shape_of(a->type, rows, a->n))) &&
           check_source_kind(context, a, false);
}

/* An output overlaps neither input. */
static bool check_output(stria_context *context, const char *name, view x, view wanted, view a,
                         view b)
{
    return check_shape(context, name, x, wanted) && check_apart(context, name, x, "b", b) &&
           (!a.data || check_apart(context, name, x, "a", a));
}

static bool check_options(stria_context *context, const stria_lstsq_options *options)
{
    if ((unsigned)options->method > STRIA_LSTSQ_QR)
        return reject(context, "options.method cannot be %d", (int)options->method);
    if (!(options->rank_tolerance >= 0 && options->rank_tolerance < 1))
        return reject(context, "the rank tolerance is %g, not at least 0 and below 1",
                      options->rank_tolerance);
    return true;
}

static bool check_problem(stria_context *context, const stria_source *a, int64_t rows, view b,
                          view x, const stria_lstsq_options *options)
{
    const int64_t n = least(rows, a->n);
    const view r = options->triangle;

    return check_options(context, options) && check_rows_source(context, a, rows) &&
           check_right_side(context, "b", b, shape_of(a->type, rows, a->n)) &&
           check_output(context, "x", x, shape_of(a->type, a->n, b.cols), a->matrix, b) &&
           (!r.data ||
            (check_output(context, "options.triangle", r, shape_of(a->type, n, n), a->matrix, b) &&
             check_apart(context, "options.triangle", r, "x", x)));
}

/* to <- from diag(scales), through `storage` if `to` is not in the back end's memory. */
static void deliver_scaled(lstsq_problem *ls, view from, view scales, operand to, buffer *storage)
{
    if (failed(ls->q) || locate(ls->context, STRIA_DEVICE_AUTO, (operand *[]){&to}, 1) != STRIA_OK)
        return;

    const view local = stage_operand(ls->q, &to, storage);
    copy_as(ls->q, from, local, (copy_mode){.col_scale = scales});
    stage_out(ls->q, local, &to);
}

void deliver_triangle(lstsq_problem *ls)
{
    if (!ls->options.triangle.data || failed(ls->q))
        return;
    for (int64_t j = 0; j < ls->n; j++)
        host_vector(ls, VECTOR_TEMPORARY)[j] =
            host_vector(ls, VECTOR_INVERSE_SCALES)[j] / host_vector(ls, VECTOR_M_SCALE)[j];
    upload_vector(ls, VECTOR_TEMPORARY);
    deliver_scaled(ls, ls->factor.r, device_vector(ls, VECTOR_TEMPORARY, ls->n),
                   (operand){"options.triangle", .matrix = ls->options.triangle},
                   &ls->memory->buffers[LSTSQ_UPPER]);
}

static void measure_matrix(lstsq_problem *ls)
{
    for (span range = {0}; next_block(ls->q, &ls->m, ls->block_rows, "measure", &range);)
        measure_block(ls, block_of(ls->q, &ls->m, range));
    choose_scales(ls);
}

static void solve_scaled(lstsq_problem *ls)
{
    const char *method = "Cholesky of the normal equations, verified and refined";

    if (ls->options.method == STRIA_LSTSQ_QR)
        measure_matrix(ls);
    if (ls->options.method == STRIA_LSTSQ_QR || !solve_normal_equations(ls)) {
        if (failed(ls->q))
            return;
        solve_by_householder(ls);
        method = ls->factor.pivoted ? "Householder QR, column pivoting" : "Householder QR";
    }
    (void)snprintf(ls->report.method, sizeof ls->report.method, "%s %s", type_name(ls->x.type),
                   method);
}

/* Returns the likely error. */
static double solve_problem(lstsq_problem *ls, operand x)
{
    const queue q = ls->q;

    open_rows(q, &ls->m);
    if (!failed(q))
        set_up_memory(ls, x.matrix);
    if (!failed(q))
        scale_right_hand_sides(ls);
    if (!failed(q))
        solve_scaled(ls);
    if (failed(q))
        return NAN;

    check_rows_unchanged(q, &ls->m);

    const double likely_error = bound_errors(ls);
    deliver_scaled(ls, ls->x, device_vector(ls, VECTOR_TEMPORARY, ls->k), x,
                   &ls->memory->buffers[LSTSQ_X]);
    for (int64_t j = 0; ls->options.residual_norms && j < ls->k && !failed(q); j++)
        ls->options.residual_norms[j] =
            host_vector(ls, VECTOR_RESIDUAL_NORMS)[j] / host_vector(ls, VECTOR_B_SCALES)[j];
    return likely_error;
}

static stria_status place_and_solve(lstsq_problem *ls, view x_matrix)
{
    stria_context *context = ls->context;
    stria_lstsq_report *report = &ls->report;
    operand a = {ls->m.name, .matrix = ls->m.memory.data ? ls->m.memory : no_view()};
    operand b = {"b", .matrix = ls->b.memory};
    operand x = {"x", .matrix = x_matrix};
    operand r = {"options.triangle",
                 .matrix = ls->options.triangle.data ? ls->options.triangle : no_view()};
    placement chosen;
    stria_status status = place(context, context->options.device, lstsq_workload(ls),
                                (operand *[]){&a, &b, &x, &r}, 4, &chosen);

    if (status != STRIA_OK)
        return status;
    ls->q = begin_call(context, chosen.engine);
    ls->m.resident = a.matrix.data && is_resident(ls->q, &a);
    ls->b.resident = is_resident(ls->q, &b);
    report->device = chosen.engine->device;

    allow_int8(chosen.engine, int8_workspace(chosen.engine, ls->m.shape, &context->options));

    const double likely_error = solve_problem(ls, x);
    sync_queue(ls->q);
    name_products(chosen.engine, report->method, sizeof report->method);
    close_rows(&ls->m);
    status = end_call(context, chosen.engine);

    if (!report->fallback[0])
        memcpy(report->fallback, chosen.fallback, sizeof chosen.fallback);
    report->matrix_streamed = !ls->m.resident;
    report->passes = ls->m.passes;
    report->traffic = ls->m.traffic;
    if (status == STRIA_OK && !(likely_error < 1))
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "the answer is not determined to working precision: its error may be "
                          "%.2g times its size",
                          report->forward_error);
    return status;
}

static stria_status solve_checked(lstsq_problem *ls, const stria_source *given, int64_t rows,
                                  view b, view x, const stria_lstsq_options *options)
{
    stria_context *context = ls->context;
    stria_source a = {.size = sizeof a};

    if ((options && !take_sized(context, "options", &ls->options, options)) ||
        !take_sized(context, "a", &a, given) ||
        !set_sizes(ls, shape_of(a.type, rows, a.n), greatest(b.cols, 0)) ||
        !check_problem(context, &a, rows, b, x, &ls->options))
        return STRIA_BAD_ARGUMENT;

    ls->report.rows = rows;
    ls->report.cols = a.n;
    ls->report.right_hand_sides = b.cols;
    ls->m = rows_of_source(context, &a, rows, ls->wide);
    ls->b = rows_of_source(context,
                           &(stria_source){.type = b.type, .n = b.cols, .name = "b", .matrix = b},
                           rows, false);
    return place_and_solve(ls, x);
}

stria_status stria_lstsq_source(stria_context *context, const stria_source *a, int64_t rows,
                                stria_matrix b, stria_matrix x, const stria_lstsq_options *options,
                                stria_lstsq_report *report)
{
    lstsq_problem ls = {context, .options = {.size = sizeof ls.options},
                        .report = {.size = sizeof ls.report,
                                   .residual_norm = NAN,
                                   .forward_error = NAN,
                                   .rcond = NAN,
                                   .rcond_equilibrated = NAN}};

    if (!context || (report && !check_sized(context, "report", report)))
        return STRIA_BAD_ARGUMENT;
    ls.report.status = solve_checked(&ls, a, rows, b, x, options);
    if (report)
        store_sized(report, &ls.report);
    return ls.report.status;
}

stria_status stria_lstsq(stria_context *context, stria_matrix a, stria_matrix b, stria_matrix x,
                         const stria_lstsq_options *options, stria_lstsq_report *report)
{
    const stria_source source = {.size = sizeof source, .type = a.type, .n = a.cols, .matrix = a};

    return stria_lstsq_source(context, &source, a.rows, b, x, options, report);
}
