/* From a matrix to factors that can be relied on, in the lowest precision that allows it. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "slabs/left_looking.h"
#include "solve/measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void note_fallback(stria_report *report, const char *note)
{
    const size_t used = strlen(report->fallback);

    if (note[0])
        (void)snprintf(report->fallback + used, sizeof report->fallback - used, "%s%s",
                       used ? "; " : "", note);
}

void prepare_factors(linear_system *s, stria_type type)
{
    s->pivots = mirror_for(s->q, &s->memory, MIRROR_PIVOTS, STRIA_INT64, s->a.rows, 1);
    s->zero_pivot = mirror_for(s->q, &s->memory, MIRROR_ZERO_PIVOT, STRIA_INT64, 1, 1);
    s->lu.a = shape_of(type, s->a.rows, s->a.cols);
    s->lu.pivots = s->pivots.shared;
    s->lu.zero_pivot = s->zero_pivot.shared;
    s->lu.products = is_mixed(s) ? PRODUCT_SPLIT : PRODUCT_EXACT;

    s->report.precision = is_mixed(s) ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL;
    (void)snprintf(
        s->report.method, sizeof s->report.method, "%s LU%s, %s%s%s%s", type_name(type),
        s->flipped ? " of the transpose" : "", s->lu.pivoting ? "partial pivoting" : "no pivoting",
        s->report.equilibrated ? ", equilibrated" : "", is_mixed(s) ? ", refined to double" : "",
        s->plan.tier == STRIA_TIER_IN_CORE ? "" : ", out of core");
}

static void factor_in_core(linear_system *s)
{
    const span all = between(0, s->a.rows);
    const scaling *left = s->stored_transposed ? &s->col_scaling : &s->row_scaling;
    const scaling *right = s->stored_transposed ? &s->row_scaling : &s->col_scaling;

    s->lu.a = room_for(s->q, &s->memory, ROOM_FACTORS, s->lu.a.type, all.end, all.end);
    if (lu_wants_row_major(s->q.backend, all.end, s->lu.pivoting))
        s->lu.a = transposed(s->lu.a);
    keep_in_memory(&s->factors, s->lu.a, true);

    const view as_stored = s->stored_transposed ? transposed(s->lu.a) : s->lu.a;
    for (sweep it = pass_over(&s->pipe, &s->matrix, PART_WHOLE, false); advance(&it);)
        copy_as(
            s->q, it.block, columns(as_stored, it.columns),
            (copy_mode){.row_scale = left->forward, .col_scale = rows(right->forward, it.columns)});
    lu_factor(s->q, &s->lu, s->options);
    inspect_factors(s, s->lu.a, all);
    report_factor_figures(s, all);
}

/* Makes the call fail if the factors so far are of no use. */
static void check_factors(linear_system *s)
{
    stria_report *report = &s->report;
    const char *line = s->flipped ? "row" : "column";

    if (report->zero_pivot && s->lu.pivoting) {
        report->rcond = report->rcond_equilibrated = 0;
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "%s is singular: the pivot in %s %" PRId64 " is zero", s->name, line,
                     report->zero_pivot);
    } else if (report->zero_pivot) {
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "the pivot in %s %" PRId64 " of %s is zero, and pivoting is off", line,
                     report->zero_pivot, s->name);
    } else if (!isfinite(report->pivot_growth)) {
        backend_fail(s->q.backend, STRIA_NON_FINITE,
                     "the factors of %s overflow, as its entries grow during elimination", s->name);
    }
}

static void on_panel_factored(void *system, view whole, span panel)
{
    inspect_factors(system, whole, panel);
}

static void on_slab_stored(void *system, span slab)
{
    linear_system *s = system;

    report_factor_figures(s, slab);
    check_factors(s);
    if (s->needs.saved)
        commit_columns(s, slab.end);
}

static void factor_out_of_core(linear_system *s)
{
    if (s->needs.saved)
        start_or_resume(s);
    factor_by_slabs(&(slab_work){.pipe = &s->pipe,
                                 .options = s->options,
                                 .matrix = &s->matrix,
                                 .factors = &s->factors,
                                 .row_scale = s->row_scaling.forward,
                                 .col_scale = s->col_scaling.forward,
                                 .lu = s->lu,
                                 .slab_width = s->plan.slab_width,
                                 .first = s->report.resumed_columns,
                                 .panel_factored = on_panel_factored,
                                 .slab_stored = on_slab_stored,
                                 .owner = s});
    if (s->needs.from_slots)
        s->matrix.memory = no_view(); /* it was the cache, which now has the factors */
}

/* Factors S in the given type, and measures the factors. */
static void factor_as(linear_system *s, stria_type type)
{
    s->factored = false;
    prepare_factors(s, type);
    start_factor_figures(s);
    if (s->external)
        factor_externally(s);
    else if (s->plan.tier == STRIA_TIER_IN_CORE)
        factor_in_core(s);
    else
        factor_out_of_core(s);
}

static void factor_in_full(linear_system *s)
{
    factor_as(s, s->a.type);
    check_factors(s);
    if (!failed(s->q) && !s->options->skip_condition)
        report_condition(s);

    /* Saved factors may be used without A, and without pivoting a small U can hide a huge L. */
    if (!failed(s->q) && s->needs.saved && !s->lu.pivoting)
        s->saved.header.trial_error = trial_error(s);
    s->factored = !failed(s->q);
}

void fall_back(linear_system *s, const char *reason)
{
    if (failed(s->q))
        return;
    note_fallback(&s->report, reason);
    s->report.rcond = s->report.rcond_equilibrated = NAN;
    factor_in_full(s);
}

static void factor_in_single(linear_system *s)
{
    const char *const too_close = "mixed precision given up: too ill-conditioned for float factors";

    factor_as(s, is_complex(s->a.type) ? STRIA_COMPLEX_FLOAT : STRIA_FLOAT);
    if (s->report.zero_pivot) {
        fall_back(s, "mixed precision given up: a pivot is zero in float");
    } else if (!isfinite(s->report.pivot_growth)) {
        fall_back(s, "mixed precision given up: the factors overflow in float");
    } else if (!s->options->skip_condition) {
        const bool resolved = factors_resolve_matrix(s);

        if (resolved)
            report_condition(s);
        /* Where the factors are singular to float precision, solving with them is noise, and so is
         * that test. The 1-norm overstates the condition of a large matrix by up to n. */
        if (!resolved || s->report.rcond_equilibrated * (double)s->a.rows < FLT_EPSILON)
            fall_back(s, too_close);
    }
    s->factored = !failed(s->q);
}

/* The figures of a 0 x 0 matrix are those of an identity. */
static void factor_nothing(linear_system *s)
{
    stria_report *report = &s->report;

    reserve_scales(s);
    prepare_factors(s, s->a.type);
    if (s->needs.saved)
        start_or_resume(s);
    s->factored = true;
    report->rcond = report->rcond_equilibrated = report->pivot_growth = report->det_sign[0] = 1;
    report->log_abs_det = report->det_sign[1] = 0;
}

void factorize(linear_system *s, bool try_mixed)
{
    if (failed(s->q))
        return;
    if (is_empty(s->a)) {
        factor_nothing(s);
        return;
    }
    equilibrate(s);
    if (failed(s->q))
        return;
    const bool in_core = s->plan.tier == STRIA_TIER_IN_CORE;
    if (try_mixed && is_single(s->a.type))
        note_fallback(&s->report, "mixed precision needs a matrix of doubles");
    else if (try_mixed && !in_core)
        note_fallback(&s->report, "mixed precision needs the factors in core");
    if (try_mixed && !is_single(s->a.type) && in_core)
        factor_in_single(s);
    else
        factor_in_full(s);
}
