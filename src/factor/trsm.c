#include "factor/trsm.h"

#include "backend/queue.h"

static triangle part(triangle t, span range)
{
    t.matrix = block(t.matrix, range, range);
    return t;
}

/* By halves, so that nearly all the work is in products. For a lower triangle:
 *
 *   | T11     | | X1 |   | B1 |      X1 = T11^-1 B1
 *   | T21 T22 | | X2 | = | B2 |      X2 = T22^-1 (B2 - T21 X1)
 *
 * An upper triangle is the same with the halves taken in the other order. */
void solve_triangle(queue q, triangle t, view b, gemm_kind products)
{
    if (is_empty(b) || failed(q))
        return;

    const int64_t small = q.backend->ops->trsm_width(q.backend, t.matrix, b);
    if (b.rows <= small) {
        trsm_block(q, t, b);
        return;
    }

    const span top = between(0, first_half(b.rows, small));
    const span bottom = between(top.end, b.rows);
    const span first = t.upper ? bottom : top;
    const span second = t.upper ? top : bottom;
    solve_triangle(q, part(t, first), rows(b, first), products);
    subtract_product(q, block(t.matrix, second, first), rows(b, first), rows(b, second), products);
    solve_triangle(q, part(t, second), rows(b, second), products);
}

/* T^H X = B is T^T conj(X) = conj(B). */
void solve_triangle_as(queue q, stria_operation operation, triangle t, view b)
{
    if (operation != STRIA_PLAIN)
        t = (triangle){transposed(t.matrix), !t.upper, t.unit};
    if (operation == STRIA_CONJUGATE_TRANSPOSE)
        conjugate_in_place(q, b);
    solve_triangle(q, t, b, GEMM_INT8);
    if (operation == STRIA_CONJUGATE_TRANSPOSE)
        conjugate_in_place(q, b);
}
