/* docs/accuracy.md explains these tests. */
#include "solve/verdict.h"

#include "solve/refine.h"

stria_status judge(stria_context *context, const linear_system *s, const findings *found)
{
    const stria_report *figures = &found->report;
    const view a = s->a;
    const double rcond = fmax(figures->rcond, figures->rcond_equilibrated);

    /* With no residual, only the growth tells whether the elimination was stable. */
    if (!s->has_matrix && figures->right_hand_sides > 0) {
        if (figures->backward_error > 0)
            return stria_fail(context, STRIA_INACCURATE, "the answer underflows to zero");
        if (!(figures->pivot_growth <= 8 * (double)greatest(a.rows, 16)))
            return stria_fail(context, STRIA_INACCURATE,
                              "the pivot growth is %.2g: the answer needs the matrix, to refine it",
                              figures->pivot_growth);
    }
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
                          figures->forward_error);
    return STRIA_OK;
}
