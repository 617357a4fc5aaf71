#include "factor/qr/apply.h"

#include "backend/queue.h"
#include "factor/trsm.h"

block_reflector reflectors_of(const qr_work *qr, span panel)
{
    const int64_t first = panel.begin % qr->t.rows;
    const span in_stripe = between(first, first + length(panel));

    return (block_reflector){.head = block(qr->heads, in_stripe, panel),
                             .tail = block(qr->a, between(panel.end, qr->a.rows), panel),
                             .t = block(qr->t, in_stripe, panel)};
}

void apply_reflectors(queue q, block_reflector h, stria_operation operation, view c, view w)
{
    const view c1 = rows(c, between(0, h.head.rows));
    const view c2 = rows(c, between(h.head.rows, c.rows));
    const triangle t = {h.t, .upper = false};

    /* W <- -V^H C */
    set_zero(q, w);
    subtract_adjoint_product(q, h.head, c1, w);
    subtract_adjoint_product(q, h.tail, c2, w);

    /* W <- T^-H W for H itself, and T^-1 W for H^H */
    solve_triangle_as(q, operation == STRIA_PLAIN ? STRIA_CONJUGATE_TRANSPOSE : STRIA_PLAIN, t, w);

    /* C <- C - V W */
    subtract_product(q, h.head, w, c1, GEMM_INT8);
    subtract_product(q, h.tail, w, c2, GEMM_INT8);
}

/* Q = H1 H2 ..., with one H for each stripe. */
static void apply_stripes(queue q, stria_operation operation, const qr_work *qr, view b)
{
    const int64_t steps = least(qr->a.rows, qr->a.cols);
    const int64_t width = qr->t.rows;
    const int64_t count = pieces(steps, width);

    for (int64_t k = 0; k < count; k++) {
        const int64_t begin = width * (operation == STRIA_PLAIN ? count - 1 - k : k);
        const span panel = between(begin, least(begin + width, steps));

        apply_reflectors(q, reflectors_of(qr, panel), operation, rows(b, between(begin, b.rows)),
                         block(qr->products, between(0, length(panel)), between(0, b.cols)));
    }
}

void qr_apply_q(queue q, stria_operation operation, const qr_work *qr, view b)
{
    const int64_t most = qr->products.cols;

    for (int64_t j = 0; j < b.cols; j += most)
        apply_stripes(q, operation, qr, columns(b, between(j, least(j + most, b.cols))));
}

void qr_substitute(queue q, stria_operation operation, const qr_work *qr, view b)
{
    const triangle r = {qr->a, .upper = true};

    if (operation == STRIA_PLAIN) { /* X = R^-1 Q^H B */
        qr_apply_q(q, STRIA_CONJUGATE_TRANSPOSE, qr, b);
        solve_triangle(q, r, b, GEMM_INT8);
    } else if (operation == STRIA_CONJUGATE_TRANSPOSE) { /* X = Q R^-H B */
        solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, r, b);
        qr_apply_q(q, STRIA_PLAIN, qr, b);
    } else { /* A^H conj(X) = conj(B) */
        conjugate_in_place(q, b);
        qr_substitute(q, STRIA_CONJUGATE_TRANSPOSE, qr, b);
        conjugate_in_place(q, b);
    }
}
