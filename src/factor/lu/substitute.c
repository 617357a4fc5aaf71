#include "factor/lu/substitute.h"

#include "backend/queue.h"

void apply_lower(queue q, view l, interchanges chosen, view b, gemm_kind products)
{
    const span top = between(0, least(l.cols, l.rows));
    const span below = between(top.end, l.rows);
    const triangle l11 = {block(l, top, top), .unit = true};
    const view b1 = rows(b, top);

    if (fused_getrf_update(q, l, chosen, b))
        return;
    if (!fused_laswp_trsm(q, l11.matrix, chosen, b)) {
        swap_rows(q, b, chosen, SWAP_FORWARD);
        solve_triangle(q, l11, b1, products); /* B1 <- L11^-1 B1 */
    }
    subtract_product(q, block(l, below, top), b1, rows(b, below), products); /* B2 <- B2 - L21 B1 */
}

void apply_upper(queue q, view u, view b)
{
    const span above = between(0, u.rows - u.cols);
    const span bottom = between(above.end, u.rows);
    const triangle u22 = {rows(u, bottom), .upper = true};
    const view b2 = rows(b, bottom);

    solve_triangle(q, u22, b2, GEMM_INT8);                              /* B2 <- U22^-1 B2   */
    subtract_product(q, rows(u, above), b2, rows(b, above), GEMM_INT8); /* B1 <- B1 - U12 B2 */
}

/* B2 <- U22^-T (B2 - U12^T B1) */
void apply_upper_transposed(queue q, view u, view b)
{
    const span above = between(0, u.rows - u.cols);
    const span bottom = between(above.end, u.rows);
    const triangle u22_transposed = {transposed(rows(u, bottom)), .upper = false};

    subtract_product(q, transposed(rows(u, above)), rows(b, above), rows(b, bottom), GEMM_INT8);
    solve_triangle(q, u22_transposed, rows(b, bottom), GEMM_INT8);
}

/* B1 <- L11^-T (B1 - L21^T B2), and then the exchanges are undone. */
void apply_lower_transposed(queue q, view l, interchanges chosen, view b)
{
    const span top = between(0, l.cols);
    const span below = between(top.end, l.rows);
    const triangle l11_transposed = {transposed(rows(l, top)), .upper = true, .unit = true};

    subtract_product(q, transposed(rows(l, below)), rows(b, below), rows(b, top), GEMM_INT8);
    solve_triangle(q, l11_transposed, rows(b, top), GEMM_INT8);
    swap_rows(q, b, chosen, SWAP_BACKWARD);
}

void conjugate_for(queue q, stria_operation operation, view b)
{
    if (operation == STRIA_CONJUGATE_TRANSPOSE && is_complex(b.type))
        copy_as(q, b, b, (copy_mode){.conjugate = true});
}

void lu_substitute(queue q, stria_operation operation, view lu, view pivots, view b)
{
    const interchanges p = {pivots, 0};

    if (operation == STRIA_PLAIN) { /* L U X = P B */
        apply_lower(q, lu, p, b, GEMM_INT8);
        apply_upper(q, lu, b);
    } else { /* U^T L^T P X = B */
        conjugate_for(q, operation, b);
        apply_upper_transposed(q, lu, b);
        apply_lower_transposed(q, lu, p, b);
        conjugate_for(q, operation, b);
    }
}
