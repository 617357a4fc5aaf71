/* With A = M^T and M = Q T, the answer is conj(X) = Q Z, where Z = (T^+)^H conj(B). No Q is kept.
 *
 * Q Z is M (S R^-1 Z): the seminormal equations, which for this problem do not square the condition
 * (Paige, 1973). Refinement then makes the residual as small as Q itself would, but only while the
 * squared condition is below 1 / epsilon. Beyond that, each block of V = M S R^-1 is formed anew in
 * each pass. V is nearly orthonormal, so V (V^H V)^-1 can take the place of Q (Cholesky QR2). */
#include "solve/least_squares/least_norm.h"

#include "factor/trsm.h"
#include "solve/least_squares/methods.h"
#include "solve/least_squares/pseudoinverse.h"
#include "solve/least_squares/residual.h"
#include "solve/least_squares/singular_values.h"

#include <math.h>

/* The rows of V that belong to a block of M. */
static view basis_of(lstsq_problem *ls, view block)
{
    const view scaled = lstsq_matrix(ls, LSTSQ_BASIS, block.rows, ls->n);
    const view v = columns(scaled, between(0, ls->factor.rank));

    copy_as(ls->q, block, scaled,
            (copy_mode){.col_scale = device_vector(ls, VECTOR_SCALES, ls->n)});
    swap_rows(ls->q, transposed(scaled), (interchanges){ls->factor.column_pivots, 0}, SWAP_FORWARD);
    solve_triangle_as(ls->q, STRIA_TRANSPOSE, leading_triangle(ls), transposed(v));
    return v;
}

/* The upper Cholesky factor of V^H V, or no data if there is none. */
static view factor_basis(lstsq_problem *ls)
{
    const view r = lstsq_matrix(ls, LSTSQ_BASIS_TRIANGLE, ls->factor.rank, ls->factor.rank);

    set_zero(ls->q, r);
    for (span range = {0}; next_block(ls->q, &ls->m, ls->block_rows, "orthogonalize", &range);)
        add_to_gram_matrix(ls->q, basis_of(ls, block_of(ls->q, &ls->m, range)), transposed(r));
    return factor_gram_matrix(ls, transposed(r)) ? r : no_view();
}

/* The problem's `correction` <- B */
static void load_right_hand_sides(lstsq_problem *ls)
{
    for (span range = {0}; next_block(ls->q, &ls->b, ls->block_rows, NULL, &range);)
        copy_block(ls->q, &ls->b, range, rows(ls->correction, range));
}

/* The negated weights of the columns of M, or of V, for the residual that is in `correction`. */
static view weights_for_residual(lstsq_problem *ls, view basis_triangle)
{
    const triangle r = {basis_triangle, .upper = true};
    view y = lstsq_matrix(ls, LSTSQ_WEIGHTS, ls->n, ls->k);

    copy_as(ls->q, ls->correction, y, (copy_mode){.conjugate = true});
    apply_pseudoinverse_adjoint(ls, y);
    if (basis_triangle.data) {
        y = rows(y, between(0, ls->factor.rank));
        solve_triangle_as(ls->q, STRIA_CONJUGATE_TRANSPOSE, r, y);
        solve_triangle_as(ls->q, STRIA_PLAIN, r, y);
    } else {
        apply_basic_inverse(ls, y);
    }
    negate(ls, y);
    return y;
}

/* One pass corrects X, and leaves its new residual in `correction`. */
static void correct(lstsq_problem *ls, view basis_triangle)
{
    const queue q = ls->q;
    const view y = weights_for_residual(ls, basis_triangle);

    load_right_hand_sides(ls);
    for (span range = {0}; next_block(q, &ls->m, ls->block_rows, "refine", &range);) {
        const view block = block_of(q, &ls->m, range);
        const view x = rows(ls->x, range);

        conjugate_in_place(q, x);
        subtract_product(q, basis_triangle.data ? basis_of(ls, block) : block, y, x, GEMM_NATIVE);
        conjugate_in_place(q, x);
        subtract_product(q, transposed(block), x, ls->correction, GEMM_NATIVE);
    }
}

void solve_for_least_norm(lstsq_problem *ls, double contraction)
{
    if (ls->k == 0)
        return;

    const bool is_ill = pow(rcond_of(ls->scaled), 2) < machine_epsilon(ls);
    const view basis_triangle = is_ill && ls->factor.rank > 0 ? factor_basis(ls) : no_view();
    if (!basis_triangle.data)
        ls->report.refinement_steps = least(corrections_for(ls, contraction), MOST_CORRECTIONS);
    set_zero(ls->q, ls->x);
    load_right_hand_sides(ls);
    for (int64_t step = 0; step <= ls->report.refinement_steps; step++)
        correct(ls, basis_triangle);
    nrm2(ls->q, ls->correction, device_vector(ls, VECTOR_RESIDUAL_NORMS, ls->k));
}
