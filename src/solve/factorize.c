#include "solve/factorize.h"

#include "core/arguments.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/accuracy/equilibrate.h"
#include "solve/methods/methods.h"
#include "solve/structure.h"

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

static void name_method(linear_system *s)
{
    const scaled_system *scaled = &s->scaled;
    const factorization *f = &scaled->factors;
    const char *pivoting = f->pivoting ? ", partial pivoting" : ", no pivoting";
    const char *refined =
        is_single(scaled->a.type) ? ", FP16 products, refined" : ", refined to double";

    s->report.equilibrated = is_equilibrated(scaled);
    s->report.precision = is_mixed(scaled) ? STRIA_PRECISION_MIXED : STRIA_PRECISION_FULL;
    (void)snprintf(s->report.method, sizeof s->report.method, "%s %s%s%s%s%s%s", type_name(f->type),
                   f->ops->name, scaled->flipped ? " of the transpose" : "",
                   f->ops->has_pivots ? pivoting : "",
                   s->report.equilibrated ? ", equilibrated" : "", is_mixed(scaled) ? refined : "",
                   s->plan.tier == STRIA_TIER_IN_CORE ? "" : ", out of core");
}

static stria_type single_precision(stria_type type)
{
    return is_complex(type) ? STRIA_COMPLEX_FLOAT : STRIA_FLOAT;
}

void choose_factors(linear_system *s, const factorization_ops *method, bool mixed)
{
    scaled_system *scaled = &s->scaled;
    factorization *f = &scaled->factors;

    f->ops = method;
    f->is_mixed = mixed;
    f->type = mixed ? single_precision(scaled->a.type) : scaled->a.type;
    if (method->is_serial)
        scaled->side = scaled->q;
    scaled->certificate = no_certificate();
    start_diagnostics(scaled);
    name_method(s);
}

/* Copies the diagnostics and the certificate to the report, but for what they cannot vouch for. */
static void report_factors(linear_system *s)
{
    const scaled_system *scaled = &s->scaled;
    const factor_diagnostics *found = &scaled->factors.diagnostics;
    const bool is_whole = found->columns == scaled->a.cols || found->zero_pivot;
    const bool is_right = is_whole && !is_mixed(scaled) && are_factors_stable(scaled) &&
                          !has_bad_pivot(&scaled->factors);
    const bool is_singular = found->zero_pivot && is_right;
    stria_report *report = &s->report;

    report->zero_pivot = found->zero_pivot;
    if (scaled->factors.ops->has_pivots || scaled->factors.ops->form != FORM_GENERAL)
        report->pivot_growth = found->pivot_growth;
    report->log_abs_det = is_right ? found->log_abs_det : NAN;
    report->det_sign[0] = is_right ? found->det_sign[0] : NAN;
    report->det_sign[1] = is_right ? found->det_sign[1] : NAN;
    report->rcond = is_singular ? 0 : scaled->certificate.rcond;
    report->rcond_equilibrated = is_singular ? 0 : scaled->certificate.rcond_equilibrated;
}

static bool has_broken_down(const factorization *f)
{
    return f->diagnostics.zero_pivot || !isfinite(f->diagnostics.pivot_growth);
}

void check_breakdown(linear_system *s)
{
    const factorization *f = &s->scaled.factors;
    const char *name = s->scaled.name;
    const char *line = s->scaled.flipped ? "row" : "column";
    const int64_t zero_pivot = f->diagnostics.zero_pivot;

    if (failed(s->q) || !has_broken_down(f))
        return;
    report_factors(s);
    if (!zero_pivot)
        backend_fail(s->q.backend, STRIA_NON_FINITE,
                     "the factors of %s overflow, as its entries grow during elimination", name);
    else if (has_bad_pivot(f))
        backend_fail(s->q.backend, STRIA_NOT_DEFINITE,
                     "%s is not positive definite: the pivot in column %" PRId64 " is not positive",
                     name, zero_pivot);
    else if (f->pivoting && !are_factors_stable(&s->scaled))
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "the pivot in %s %" PRId64
                     " of %s is zero after a pivot growth of %.2g, so the matrix may yet be "
                     "regular: solve it in core, or reorder its %ss",
                     line, zero_pivot, name, f->diagnostics.pivot_growth, line);
    else if (f->pivoting || f->ops->form == FORM_TRIANGLE)
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "%s is singular: the pivot in %s %" PRId64 " is zero", name, line, zero_pivot);
    else
        backend_fail(s->q.backend, STRIA_SINGULAR,
                     "the pivot in %s %" PRId64 " of %s is zero, and pivoting is off", line,
                     zero_pivot, name);
}

static bool runs_aside(const scaled_system *s)
{
    return s->side.id != s->q.id;
}

static void queue_factors(linear_system *s, const factorization_ops *method, bool mixed)
{
    scaled_system *scaled = &s->scaled;

    choose_factors(s, method, mixed);
    s->state = FACTORS_QUEUED;
    method->factor(scaled);
    s->test = (certification){0};
    if (runs_aside(scaled) && !scaled->options->skip_condition)
        s->test = start_certificate(scaled, true);
}

/* Without the estimates, only unpivoted factors are tried: the growth tells of the others. */
static void examine_factors(linear_system *s)
{
    scaled_system *scaled = &s->scaled;
    const bool with_estimates = !scaled->options->skip_condition;

    read_diagnostics(scaled, scaled->a.cols);
    if (failed(s->q) || has_broken_down(&scaled->factors)) {
        follow(s->q, scaled->side);
        return;
    }
    if (!s->test.estimator.count) {
        if (!with_estimates && (is_mixed(scaled) || scaled->factors.pivoting))
            return;
        s->test = start_certificate(scaled, with_estimates);
    }
    finish_certificate(scaled, &s->test);
}

/* LU has the last word on a matrix that may be singular, as it can find a pivot of exactly zero. */
static const char *shortcoming_of_cholesky(const scaled_system *s)
{
    const certificate *c = &s->certificate;
    const bool is_doubtful = isnan(c->rcond)
                                 ? s->factors.diagnostics.has_tiny_pivot
                                 : fmax(c->rcond, c->rcond_equilibrated) < epsilon_of(s->a.type);

    if (has_bad_pivot(&s->factors))
        return "Cholesky given up: the matrix is not positive definite";
    return is_doubtful || c->regularity == REGULARITY_DOUBTFUL
               ? "Cholesky given up: the matrix is nearly singular"
               : NULL;
}

/* Why other factors should be tried, or NULL. */
static const char *shortcoming(const scaled_system *s)
{
    const factor_diagnostics *found = &s->factors.diagnostics;
    const certificate *c = &s->certificate;

    if (!is_mixed(s) && s->factors.ops->form == FORM_CHOLESKY)
        return shortcoming_of_cholesky(s);
    if (has_bad_pivot(&s->factors))
        return "mixed precision given up: a pivot is not positive in float";
    if (!is_mixed(s))
        return are_factors_stable(s) ? NULL : "LU given up: pivot growth made it unstable";
    if (found->zero_pivot)
        return "mixed precision given up: a pivot is zero in float";
    if (!isfinite(found->pivot_growth))
        return "mixed precision given up: the factors overflow in float";
    if (c->regularity != REGULARITY_UNTESTED && !are_factors_stable(s))
        return "mixed precision given up: the float factors are unstable";

    /* Where the factors are singular to float precision, solving with them is noise, and so is the
     * certificate. The 1-norm overstates the condition of a large matrix by up to n. */
    if (c->regularity == REGULARITY_DOUBTFUL ||
        c->rcond_equilibrated * (double)s->a.rows < FLT_EPSILON)
        return "mixed precision given up: too ill-conditioned for float factors";
    return NULL;
}

/* The plan did not count on it, and the checks and refinement must still fit afterwards. */
static bool has_room_for(const linear_system *s, const factorization_ops *method)
{
    const int64_t columns = s->needs.work_columns + s->needs.columns_per_rhs * s->plan.rhs_width;
    const view vectors = shape_of(s->scaled.a.type, s->scaled.a.rows, 2 * columns);

    return method->workspace_bytes(&s->scaled) + bytes_in(vectors) <= available_bytes(s->q.backend);
}

/* NULL if the present method is the last. A caller who turns pivoting off gets no other. */
static const factorization_ops *surer_method(const linear_system *s)
{
    const factorization *f = &s->scaled.factors;

    if (is_mixed(&s->scaled))
        return f->ops;
    return f->ops == &lu_in_core && f->pivoting && has_room_for(s, &qr_in_core) ? &qr_in_core
                                                                                : NULL;
}

/* An indefinite matrix starts again as a general one, with its own scaling and precision. */
static void turn_to_lu(linear_system *s, const char *reason)
{
    scaled_system *scaled = &s->scaled;
    const bool mixed = s->wants_mixed && has_bad_pivot(&scaled->factors);

    if (mixed)
        s->report.fallback[s->earlier_notes] = '\0';
    note_fallback(&s->report, reason);
    forget_columns(s);
    scaled->structure = STRIA_STRUCTURE_GENERAL;
    equilibrate(scaled, measure_with_structure(scaled));
    if (!failed(s->q))
        queue_factors(s, s->methods.of_form[FORM_GENERAL], mixed);
}

static bool queue_surer_factors(linear_system *s, const char *reason)
{
    const scaled_system *scaled = &s->scaled;

    if (!reason || failed(s->q))
        return false;
    if (scaled->factors.ops->form == FORM_CHOLESKY && !is_mixed(scaled) && !scaled->is_stated &&
        s->state == FACTORS_QUEUED) {
        turn_to_lu(s, reason);
        return true;
    }

    const factorization_ops *method = surer_method(s);
    if (!method)
        return false;
    note_fallback(&s->report, reason);
    s->report.pivot_growth = s->scaled.factors.diagnostics.pivot_growth;
    queue_factors(s, method, false);
    return true;
}

bool accept_factors(linear_system *s)
{
    scaled_system *scaled = &s->scaled;
    bool are_kept = true;

    if (s->state != FACTORS_QUEUED)
        return true;
    for (examine_factors(s); queue_surer_factors(s, shortcoming(scaled)); examine_factors(s))
        are_kept = false;
    check_breakdown(s);
    if (scaled->certificate.regularity != REGULARITY_UNTESTED && !are_factors_stable(scaled) &&
        !is_mixed(scaled))
        certify_by_refinement(scaled);
    if (!failed(s->q))
        report_factors(s);
    s->state = failed(s->q) ? FACTORS_ABSENT : FACTORS_ACCEPTED;
    return are_kept;
}

/* Any estimates that come without a certificate are from fixed vectors, and may miss a singularity.
 */
void adopt_factors(linear_system *s)
{
    scaled_system *scaled = &s->scaled;
    certificate *c = &scaled->certificate;

    if (c->regularity == REGULARITY_UNTESTED && !is_empty(scaled->a) &&
        !scaled->options->skip_condition) {
        const certificate saved = *c;

        s->test = start_certificate(scaled, true);
        finish_certificate(scaled, &s->test);
        if (has_matrix(scaled) && !are_factors_stable(scaled)) {
            certify_by_refinement(scaled);
        } else {
            c->rcond = fmin(c->rcond, saved.rcond);
            c->rcond_equilibrated = fmin(c->rcond_equilibrated, saved.rcond_equilibrated);
        }
    }
    c->needs_refinement = has_matrix(scaled) && !are_factors_stable(scaled);
    name_method(s);
    report_factors(s);
    s->state = failed(s->q) ? FACTORS_ABSENT : FACTORS_ACCEPTED;
}

bool fall_back(linear_system *s, const char *reason)
{
    s->wants_mixed = false;
    if (!queue_surer_factors(s, reason))
        return false;
    accept_factors(s);
    return true;
}

void insist_on_cholesky(linear_system *s)
{
    scaled_system *scaled = &s->scaled;
    const factor_form form = scaled->factors.ops->form;

    if (form == FORM_CHOLESKY && is_mixed(scaled))
        fall_back(s, "mixed precision given up: the factor was asked for");
    if (form != FORM_TRIANGLE || !scaled->may_be_definite)
        return;
    s->state = FACTORS_ABSENT;

    const row_and_column_norms found = measure_with_structure(scaled);
    scaled->structure = STRIA_STRUCTURE_DEFINITE;
    equilibrate(scaled, found);
    if (!failed(s->q))
        queue_factors(s, s->methods.of_form[FORM_CHOLESKY], false);
    accept_factors(s);
}

/* The diagnostics of a 0 x 0 matrix are those of an identity. */
static void factor_nothing(linear_system *s)
{
    scaled_system *scaled = &s->scaled;

    reset_scales(scaled);
    choose_factors(s, s->methods.of_form[FORM_GENERAL], false);
    scaled->factors.diagnostics.pivot_growth = 1;
    scaled->certificate.rcond = scaled->certificate.rcond_equilibrated = 1;
    scaled->certificate.trial_error = 0;
    if (s->needs.saved)
        start_or_resume(s);
    report_factors(s);
    s->state = FACTORS_ACCEPTED;
}

/* The FP16 operands may take more than the factors do, and the plan has not counted on them. */
bool can_split_floats(const linear_system *s)
{
    backend *engine = s->q.backend;
    const int64_t held = held_on(&s->memory.shared[0][FOR_FACTORS], engine);

    return engine->device == STRIA_DEVICE_GPU &&
           s->scaled.options->products != STRIA_PRODUCTS_NATIVE &&
           available_bytes(engine) + held >= 3 * bytes_in(s->scaled.a);
}

/* Why there can be no mixed precision, or NULL. */
static const char *obstacle_to_mixing(const linear_system *s)
{
    if (is_single(s->scaled.a.type) && !can_split_floats(s))
        return "mixed precision needs a matrix of doubles, or a GPU with room for FP16 products";
    return s->methods.of_form[FORM_GENERAL] == &lu_in_core
               ? NULL
               : "mixed precision needs the factors in core";
}

static const factorization_ops *method_for(const linear_system *s)
{
    const stria_structure structure = s->scaled.structure;
    const factorization_ops *const *of_form = s->methods.of_form;

    if (structure == STRIA_STRUCTURE_DEFINITE)
        return of_form[FORM_CHOLESKY];
    return structure != STRIA_STRUCTURE_GENERAL && of_form[FORM_TRIANGLE] ? of_form[FORM_TRIANGLE]
                                                                          : of_form[FORM_GENERAL];
}

void start_factors(linear_system *s, bool try_mixed)
{
    scaled_system *scaled = &s->scaled;
    const char *obstacle = try_mixed ? obstacle_to_mixing(s) : NULL;

    if (failed(s->q))
        return;
    if (is_empty(scaled->a)) {
        factor_nothing(s);
        return;
    }

    const row_and_column_norms found = measure_with_structure(scaled);
    if (!scaled->is_stated && has_unfinished_lu(s))
        scaled->structure = STRIA_STRUCTURE_GENERAL;
    equilibrate(scaled, found);
    if (failed(s->q))
        return;

    const factorization_ops *method = method_for(s);
    if (obstacle)
        note_fallback(&s->report, obstacle);
    s->wants_mixed = try_mixed && !obstacle && method->form != FORM_TRIANGLE;
    s->earlier_notes = strlen(s->report.fallback);
    queue_factors(s, method, s->wants_mixed);
    if (!runs_aside(scaled))
        accept_factors(s);
}
