/* From a matrix to factors that can be relied on, in the lowest precision that allows it. */
#include "backend/queue.h"
#include "core/arguments.h"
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

static void describe_method(linear_system *s)
{
    s->report.precision = is_mixed(s) ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL;
    (void)snprintf(s->report.method, sizeof s->report.method, "%s LU, %s%s%s",
                   type_name(s->lu.a.type), s->lu.pivoting ? "partial pivoting" : "no pivoting",
                   s->report.equilibrated ? ", equilibrated" : "",
                   is_mixed(s) ? ", refined to double" : "");
}

/* Factors S in the given type, and measures the factors. */
static void factor_as(linear_system *s, stria_type type)
{
    const int64_t n = s->a.rows;
    stria_report *report = &s->report;

    s->factored = false;
    s->pivots = mirror_for(s->q, &s->memory, MIRROR_PIVOTS, STRIA_INT64, n, 1);
    s->zero_pivot = mirror_for(s->q, &s->memory, MIRROR_ZERO_PIVOT, STRIA_INT64, 1, 1);
    s->lu.a = room_for(s->q, &s->memory, ROOM_FACTORS, type, n, n);
    if (lu_wants_row_major(s->q.backend, n, s->lu.pivoting))
        s->lu.a = transposed(s->lu.a);
    s->lu.pivots = s->pivots.shared;
    s->lu.zero_pivot = s->zero_pivot.shared;
    s->lu.products = is_mixed(s) ? PRODUCT_SPLIT : PRODUCT_EXACT;
    describe_method(s);

    copy_as(s->q, s->a, s->lu.a,
            (copy_mode){.row_scale = s->row_scaling.forward, .col_scale = s->col_scaling.forward});
    lu_factor(s->q, &s->lu, s->options);

    if (!fetch_mirror(s->q, s->zero_pivot))
        return;
    report->zero_pivot = *(const int64_t *)s->zero_pivot.host.data;
    report->pivot_growth =
        s->scaled_norms.largest > 0
            ? (double)(largest_modulus(s, s->lu.a, true) / s->scaled_norms.largest)
            : 1;
    report_determinant(s);
}

static void factor_in_full(linear_system *s)
{
    stria_report *report = &s->report;

    factor_as(s, s->a.type);
    if (failed(s->q))
        return;
    if (report->zero_pivot && s->lu.pivoting) {
        report->rcond = report->rcond_equilibrated = 0;
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "a is singular: the pivot in column %" PRId64 " is zero", report->zero_pivot);
    } else if (report->zero_pivot) {
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "the pivot in column %" PRId64 " of a is zero, and pivoting is off",
                     report->zero_pivot);
    } else if (!isfinite(report->pivot_growth)) {
        backend_fail(s->q.backend, STRIA_NON_FINITE,
                     "the factors of a overflow, as its entries grow during elimination");
    } else if (!s->options->skip_condition) {
        report_condition(s);
    }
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

    s->lu.a = s->a;
    s->factored = true;
    describe_method(s);
    report->rcond = report->rcond_equilibrated = report->pivot_growth = report->det_sign[0] = 1;
    report->log_abs_det = report->det_sign[1] = 0;
}

void factorize(linear_system *s, bool try_mixed)
{
    if (is_empty(s->a)) {
        factor_nothing(s);
        return;
    }
    equilibrate(s);
    if (failed(s->q))
        return;
    if (try_mixed && is_single(s->a.type))
        note_fallback(&s->report, "mixed precision needs a matrix of doubles");
    if (try_mixed && !is_single(s->a.type))
        factor_in_single(s);
    else
        factor_in_full(s);
}
