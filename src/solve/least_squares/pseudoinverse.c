/* With K^H = P^T L U and L = Q' R',  K^+ = P^T Q' R'^-H U^-H. */
#include "solve/least_squares/pseudoinverse.h"

#include "factor/qr/apply.h"
#include "factor/trsm.h"

triangle leading_triangle(const lstsq_problem *ls)
{
    const span kept = between(0, ls->factor.rank);

    return (triangle){block(ls->factor.r, kept, kept), .upper = true};
}

static view top_of(const lstsq_problem *ls, view x)
{
    return rows(x, between(0, ls->factor.rank));
}

static void clear_bottom(const lstsq_problem *ls, view x)
{
    set_zero(ls->q, rows(x, between(ls->factor.rank, ls->n)));
}

static void apply_scales(const lstsq_problem *ls, view x)
{
    copy_as(ls->q, x, x, (copy_mode){.row_scale = device_vector(ls, VECTOR_SCALES, ls->n)});
}

void apply_basic_inverse(const lstsq_problem *ls, view x)
{
    solve_triangle(ls->q, leading_triangle(ls), top_of(ls, x), GEMM_NATIVE);
    clear_bottom(ls, x);
    swap_rows(ls->q, x, (interchanges){ls->factor.column_pivots, 0}, SWAP_BACKWARD);
    apply_scales(ls, x);
}

void apply_pseudoinverse(const lstsq_problem *ls, view x)
{
    const triangular_factor *f = &ls->factor;
    const queue q = ls->q;
    const view top = top_of(ls, x);

    if (!f->pivoted) {
        apply_basic_inverse(ls, x);
        return;
    }
    solve_triangle(q, leading_triangle(ls), top, GEMM_NATIVE);
    solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, (triangle){f->u, .upper = true}, top);
    solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, (triangle){top_of(ls, f->l.a), .upper = true},
                      top);
    clear_bottom(ls, x);
    qr_apply_q(q, STRIA_PLAIN, &f->l, x);
    swap_rows(q, x, (interchanges){f->row_pivots, 0}, SWAP_BACKWARD);
}

void apply_pseudoinverse_adjoint(const lstsq_problem *ls, view x)
{
    const triangular_factor *f = &ls->factor;
    const queue q = ls->q;
    const view top = top_of(ls, x);

    if (f->pivoted) {
        swap_rows(q, x, (interchanges){f->row_pivots, 0}, SWAP_FORWARD);
        qr_apply_q(q, STRIA_CONJUGATE_TRANSPOSE, &f->l, x);
        clear_bottom(ls, x);
        solve_triangle(q, (triangle){top_of(ls, f->l.a), .upper = true}, top, GEMM_NATIVE);
        solve_triangle(q, (triangle){f->u, .upper = true}, top, GEMM_NATIVE);
    } else {
        apply_scales(ls, x);
    }
    solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, leading_triangle(ls), top);
}
