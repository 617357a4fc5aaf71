/* docs/accuracy.md explains these tests. */
#include "solve/status.h"

#include "solve/accuracy/diagnostics.h"
#include "solve/accuracy/refine.h"

/* With no residual, only the saved diagnostics tell whether the elimination was stable. */
static stria_status judge_unchecked(stria_context *context, const scaled_system *s,
                                    const stria_report *diagnostics)
{
    const double most_growth = tolerated_growth(s->a);
    const double trial_error = s->certificate.trial_error;

    if (!(diagnostics->pivot_growth <= most_growth))
        return stria_fail(context, STRIA_INACCURATE,
                          "the pivot growth is %.2g: the answer needs the matrix, to refine it",
                          diagnostics->pivot_growth);
    if (!are_factors_stable(s))
        return stria_fail(context, STRIA_INACCURATE,
                          "%sthe factors leave a backward error of %.2g: the answer needs the "
                          "matrix, to refine it",
                          s->factors.pivoting ? "" : "without pivoting ", trial_error);
    return STRIA_OK;
}

stria_status judge(stria_context *context, const scaled_system *s, const solve_outcome *found)
{
    const stria_report *diagnostics = &found->report;
    const view a = s->a;
    const double rcond = fmax(diagnostics->rcond, diagnostics->rcond_equilibrated);

    if (found->underflows && diagnostics->backward_error > tolerated_error(a))
        return stria_fail(context, STRIA_INACCURATE,
                          "the answer underflows: scale up the right-hand side");
    if (!has_matrix(s) && diagnostics->right_hand_sides > 0 &&
        judge_unchecked(context, s, diagnostics) != STRIA_OK)
        return STRIA_INACCURATE;
    if (diagnostics->residual_checked && !(diagnostics->backward_error <= tolerated_error(a)))
        return stria_fail(context, STRIA_INACCURATE,
                          "the backward error is still %.2g after refinement (pivot growth %.2g)",
                          diagnostics->backward_error, diagnostics->pivot_growth);

    /* A handle that was made without the estimate has none, whatever the options are now. */
    if (!isnan(rcond) && rcond < epsilon_of(a.type))
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "%s is singular to working precision: its rcond is %.2g", s->name, rcond);

    if (s->certificate.regularity == REGULARITY_DOUBTFUL)
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "%s is singular as far as its factors can tell: they do not solve random "
                          "right-hand sides (pivot growth %.2g)",
                          s->name, diagnostics->pivot_growth);

    /* Scaling the columns hides from rcond the unknowns on which B barely depends. */
    if (!(found->likely_error < 1))
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "the answer is not determined to working precision: its error may be "
                          "%.2g times its size",
                          has_matrix(s) ? diagnostics->forward_error : found->likely_error);
    return STRIA_OK;
}
