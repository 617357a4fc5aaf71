/* Householder QR of a tall matrix in one pass (sequential TSQR). Each block of rows is stacked
 * under the R of those before it, and B follows beside it:
 *
 *     | R   C   |      | R' C' |
 *     | Mi  Bi  |  = Q | 0  *  |
 *
 * No Q is kept, so the memory does not grow with the number of rows. */
#include "core/context.h"
#include "factor/qr/apply.h"
#include "solve/least_squares/least_norm.h"
#include "solve/least_squares/measure.h"
#include "solve/least_squares/methods.h"
#include "solve/least_squares/pseudoinverse.h"
#include "solve/least_squares/rank.h"
#include "solve/least_squares/residual.h"
#include "solve/least_squares/singular_values.h"

/* Returns [R C], which has no C if A is wide. */
static view reduce_to_triangle(lstsq_problem *ls)
{
    const queue q = ls->q;
    const span left = between(0, ls->n);
    const span right = between(ls->n, ls->n + (ls->wide ? 0 : ls->k));
    const view stack =
        lstsq_matrix(ls, LSTSQ_TRIANGLE, least(ls->n + ls->stack_rows, ls->p), right.end);
    int64_t filled = 0;

    for (span range = {0}; next_block(q, &ls->m, ls->stack_rows, NULL, &range);) {
        const span fresh = between(filled, filled + length(range));
        const span all = between(0, fresh.end);

        copy_block(q, &ls->m, range, block(stack, fresh, left));
        if (!ls->wide)
            copy_block(q, &ls->b, range, block(stack, fresh, right));
        filled = least(fresh.end, ls->n);
        if (fresh.end <= ls->n && range.end < ls->p)
            continue;

        const qr_work qr =
            factor_in_workspace(ls, block(stack, all, left),
                                (progress_part){&ls->context->options, "factor", range, ls->p});
        qr_apply_q(q, STRIA_CONJUGATE_TRANSPOSE, &qr, block(stack, all, right));
        keep_triangle(q, (triangle){block(stack, left, left), .upper = true});
    }
    return rows(stack, left);
}

void solve_by_householder(lstsq_problem *ls)
{
    const view top = reduce_to_triangle(ls);
    const view c = columns(top, between(ls->n, top.cols));

    adopt_triangle(ls, columns(top, between(0, ls->n)));
    deliver_triangle(ls);
    if (!has_full_rank(ls) && !failed(ls->q))
        reveal_rank(ls, c);
    if (ls->wide) {
        solve_for_least_norm(ls, machine_epsilon(ls) / rcond_of(ls->scaled));
        return;
    }
    copy(ls->q, c, ls->x);
    apply_pseudoinverse(ls, ls->x);
    finish_tall(ls);
}
