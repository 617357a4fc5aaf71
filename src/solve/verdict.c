/* docs/accuracy.md explains these tests. */
#include "solve/verdict.h"

#include "solve/refine.h"

/* With no residual, only the saved figures tell whether the elimination was stable. */
static stria_status judge_unchecked(stria_context *context, const linear_system *s,
                                    const stria_report *figures)
{
    const double most_growth = 8 * (double)greatest(s->a.rows, 16);
    const double trial_error = s->saved.header.trial_error;

    if (figures->backward_error > 0)
        return stria_fail(context, STRIA_INACCURATE, "the answer underflows to zero");
    if (!(figures->pivot_growth <= most_growth))
        return stria_fail(context, STRIA_INACCURATE,
                          "the pivot growth is %.2g: the answer needs the matrix, to refine it",
                          figures->pivot_growth);
    if (!(trial_error <= most_growth * epsilon_of(s->a.type)))
        return stria_fail(context, STRIA_INACCURATE,
                          "without pivoting the factors leave a backward error of %.2g: the answer "
                          "needs the matrix, to refine it",
                          trial_error);
    return STRIA_OK;
}

stria_status judge(stria_context *context, const linear_system *s, const findings *found)
{
    const stria_report *figures = &found->report;
    const view a = s->a;
    const double rcond = fmax(figures->rcond, figures->rcond_equilibrated);

    if (!s->has_matrix && figures->right_hand_sides > 0 &&
        judge_unchecked(context, s, figures) != STRIA_OK)
        return STRIA_INACCURATE;
    if (figures->residual_checked && !(figures->backward_error <= tolerated_error(a)))
        return stria_fail(context, STRIA_INACCURATE,
                          "the backward error is still %.2g after refinement (pivot growth %.2g)",
                          figures->backward_error, figures->pivot_growth);

    /* A handle that was made without the estimate has none, whatever the options are now. */
    if (!isnan(rcond) && rcond < epsilon_of(a.type))
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "%s is singular to working precision: its rcond is %.2g", s->name, rcond);

    /* Scaling the columns hides from rcond the unknowns on which B barely depends. */
    if (!(found->likely_error < 1))
        return stria_fail(context, STRIA_ILL_CONDITIONED,
                          "the answer is not determined to working precision: its error may be "
                          "%.2g times its size",
                          s->has_matrix ? figures->forward_error : found->likely_error);
    return STRIA_OK;
}
