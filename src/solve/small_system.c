#include "solve/small_system.h"

#include "core/context.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/accuracy/equilibrate.h"
#include "solve/accuracy/forward_error.h"
#include "solve/factorize.h"
#include "solve/methods/methods.h"
#include "solve/structure.h"

/* Right-hand sides are not scaled here, so their norms must be far from the ends of the range. */
static const double largest_rhs = 0x1p40;

static bool is_plain_matrix(scaled_system *s, const small_diagnostics *found)
{
    const row_and_column_norms norms = {{found->column_largest, found->column_sum},
                                        {found->row_largest, found->row_sum}};
    const int64_t n = s->a.rows;

    s->row_scaling = s->col_scaling = no_scaling();
    s->norms = s->scaled_norms = (matrix_norms){.one = largest_of(found->column_sum, n),
                                                .infinity = largest_of(found->row_sum, n),
                                                .largest = largest_of(found->column_largest, n)};
    return isfinite(s->norms.one) && !is_badly_balanced(norms, n) &&
           (s->structure == STRIA_STRUCTURE_GENERAL || !may_have_structure(norms, n));
}

static mirror mirror_of(const void *data, stria_type type, int64_t rows)
{
    return (mirror){packed(data, type, rows, 1), packed(data, type, rows, 1)};
}

static bool has_sound_factors(scaled_system *s, const small_diagnostics *found)
{
    factorization *f = &s->factors;
    const int64_t n = s->a.rows;

    f->ops = &lu_in_core;
    f->table = (pivot_table){.largest = mirror_of(found->upper_largest, STRIA_DOUBLE, n),
                             .interchanges = mirror_of(found->interchanges, STRIA_INT64, n),
                             .diagonal = mirror_of(found->diagonal, STRIA_COMPLEX_DOUBLE, n)};
    f->diagnostics = (factor_diagnostics){.det_sign = {1, 0}};
    read_diagnostics(s, n);
    certify_from_probes(s, found->probes);
    return !f->diagnostics.zero_pivot && are_factors_stable(s) &&
           s->certificate.regularity == REGULARITY_PROVEN;
}

static bool is_good_answer(const scaled_matrix *m, const small_column *c, solve_outcome *outcome)
{
    const double backward = backward_error(c->r_norm, m->norm, c->y_norm, c->b_norm);
    const forward_error forward =
        normwise_error(m, c->r_norm, product_bound(m, c->y_norm, c->y_sum), c->y_norm);
    stria_report *report = &outcome->report;

    report->backward_error = worse(report->backward_error, backward);
    report->forward_error = worse(report->forward_error, forward.bound);
    report->refinement_steps = greatest(report->refinement_steps, c->corrections);
    outcome->likely_error = worse(outcome->likely_error, forward.likely);
    return (c->b_norm == 0 || (c->b_norm < largest_rhs && c->b_norm > 1 / largest_rhs)) &&
           backward <= tolerated_error(m->system->a) && is_sharp_enough(m, forward);
}

bool is_small_system(const linear_system *s, view b)
{
    const scaled_system *scaled = &s->scaled;
    const stria_options *options = scaled->options;

    return !failed(s->q) && s->q.backend->ops->gesv_small && !s->plan.streamed &&
           !s->matrix.transposed && !is_empty(b) && b.type == scaled->a.type &&
           b.rows <= SMALL_ROWS && b.cols <= SMALL_RHS && scaled->factors.pivoting &&
           !options->skip_condition && !options->profile && !options->stripe_width &&
           options->precision != STRIA_PRECISION_MIXED &&
           options->structure <= STRIA_STRUCTURE_GENERAL;
}

bool solve_small_system(linear_system *s, view b, view x, solve_outcome *outcome)
{
    const scaled_system before = s->scaled;
    const small_diagnostics *found = gesv_small(s->q, s->matrix.entries.memory, b, x);
    solve_outcome answer = {0};
    bool is_good =
        found && is_plain_matrix(&s->scaled, found) && has_sound_factors(&s->scaled, found);
    const scaled_matrix m = scaled_matrix_of(&s->scaled, false);

    for (int64_t j = 0; is_good && j < b.cols; j++)
        is_good = is_good_answer(&m, &found->rhs[j], &answer);
    if (!is_good) {
        s->scaled = before;
        return false;
    }
    adopt_factors(s);
    *outcome = (solve_outcome){.report = s->report, .likely_error = answer.likely_error};
    outcome->report.residual_checked = 1;
    outcome->report.refinement_steps = answer.report.refinement_steps;
    outcome->report.backward_error = answer.report.backward_error;
    outcome->report.forward_error = answer.report.forward_error;
    report_progress(s->scaled.options, s->q, "solve", 1);
    return true;
}
