/* The calls that do a whole job at once. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/tuning.h"
#include "solve/call.h"
#include "solve/factorize.h"
#include "solve/promotion.h"
#include "solve/setup.h"

#include <string.h>

static bool mixed_pays(stria_context *context, const linear_system *s, const solve_request *r)
{
    const int64_t rows = s->plan.streamed ? 0 : rows_for_mixing(&s->needs, r->options);

    if (s->report.device != STRIA_DEVICE_GPU)
        return !is_single(r->source.type) && rows >= MIXED_ROWS_CPU;
    if (!is_single(r->source.type))
        return rows >= crossovers_here(context).gpu_mixed_rows;
    return rows >= crossovers_here(context).gpu_split_rows && can_split_floats(s);
}

static void attempt(stria_context *context, linear_system *s, stria_operation operation,
                    const solve_request *r, stria_report *diagnostics)
{
    const stria_precision precision = r->options->precision;
    const stria_status status = begin_system(context, s, r);

    if (status != STRIA_OK) {
        deliver(status, s->report, diagnostics);
        return;
    }
    set_up_system(context, s, r);
    if (!s->plan.streamed) /* or else the residual reads it again */
        read_again(&s->pipe, &s->matrix.entries);
    if (operation == STRIA_PLAIN &&
        solve_small_and_conclude(context, s, locate_for(s->q, r->b), r->x, diagnostics))
        return;
    check_right_hand_sides(s, locate_for(s->q, r->b));
    start_factors(s, precision == STRIA_PRECISION_MIXED || mixed_pays(context, s, r));
    solve_and_conclude(context, s, operation, locate_for(s->q, r->b), r->x, diagnostics);
}

/* The plan was for float factors, they were given up, and there is no room for full ones. */
static bool has_outgrown_plan(const linear_system *s, const stria_report *diagnostics)
{
    return diagnostics->status == STRIA_OUT_OF_MEMORY && s->needs.mixed &&
           diagnostics->precision == STRIA_PRECISION_FULL &&
           diagnostics->tier == STRIA_TIER_IN_CORE &&
           available_bytes(s->q.backend) < bytes_in(s->scaled.a);
}

static void attempt_in_full(stria_context *context, linear_system *s, stria_operation operation,
                            solve_request r, stria_report *diagnostics)
{
    const stria_report first = *diagnostics;
    stria_options options = *r.options;

    options.precision = STRIA_PRECISION_FULL;
    r.options = &options;
    clear_system(s);
    attempt(context, s, operation, &r, diagnostics);
    memcpy(diagnostics->fallback, first.fallback, sizeof first.fallback);
}

static stria_status solve_checked(stria_context *context, stria_operation operation,
                                  stria_source source, view b, view x, stria_report *report)
{
    operand rhs = {.name = "b", .matrix = b};
    operand answer = {.name = "x", .matrix = x};
    const solve_request r = {.source = source,
                             .has_matrix = true,
                             .b = &rhs,
                             .x = &answer,
                             .nrhs = b.cols,
                             .rhs_type = b.type,
                             .options = &context->options};
    stria_report diagnostics = blank_report();
    linear_system *s = cached_system(context);

    if (!s)
        return deliver(STRIA_OUT_OF_MEMORY, diagnostics, report);
    attempt(context, s, operation, &r, &diagnostics);
    if (has_outgrown_plan(s, &diagnostics))
        attempt_in_full(context, s, operation, r, &diagnostics);
    if (s->plan.streamed || s->needs.from_slots) /* no scratch file outlasts the call */
        clear_system(s);
    return deliver(diagnostics.status, diagnostics, report);
}

static stria_status solve(stria_context *context, stria_operation operation, stria_source source,
                          view b, view x, stria_report *report)
{
    const stria_type type = stria_promote(source.type, b.type).matrix;
    buffer promoted = {0};

    if (!check_b_and_x(context, shape_of(type, source.n, source.n), b, x) ||
        (source.matrix.data && !check_apart(context, "x", x, "a", source.matrix)))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);

    stria_status status =
        type == source.type ? STRIA_OK : promote_matrix(context, &source, type, &promoted);
    status = status == STRIA_OK ? solve_checked(context, operation, source, b, x, report)
                                : deliver(status, blank_report(), report);
    release(&promoted);
    return status;
}

stria_status stria_solve(stria_context *context, stria_matrix a, stria_matrix b, stria_matrix x,
                         stria_report *report)
{
    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_square(context, "a", a))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return solve(context, STRIA_PLAIN, source_of_matrix(a), b, x, report);
}

stria_status stria_solve_source(stria_context *context, stria_operation operation,
                                const stria_source *a, stria_matrix b, stria_matrix x,
                                stria_report *report)
{
    stria_source source;

    if (!check_report(context, report))
        return STRIA_BAD_ARGUMENT;
    if (!check_operation(context, operation) || !check_source(context, a, false, &source))
        return deliver(STRIA_BAD_ARGUMENT, blank_report(), report);
    return solve(context, operation, source, b, x, report);
}
