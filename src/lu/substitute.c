#include "lu/substitute.h"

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
void solve_triangle(queue q, triangle t, view b, product_kind products)
{
    if (is_empty(b) || failed(q))
        return;

    const int64_t small = q.backend->ops->triangle_width(q.backend, t.matrix, b);
    if (b.rows <= small) {
        solve_small_triangle(q, t, b);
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

/* A X = B is L U X = P B. */
static void solve_plain(queue q, view lu, exchanges p, view b)
{
    swap_rows(q, b, p, SWAP_FORWARD);
    solve_triangle(q, (triangle){lu, .unit = true}, b, PRODUCT_EXACT);
    solve_triangle(q, (triangle){lu, .upper = true}, b, PRODUCT_EXACT);
}

/* A^T X = B is U^T L^T P X = B. */
static void solve_transposed(queue q, view lu, exchanges p, view b)
{
    solve_triangle(q, (triangle){transposed(lu), .upper = false}, b, PRODUCT_EXACT);
    solve_triangle(q, (triangle){transposed(lu), .upper = true, .unit = true}, b, PRODUCT_EXACT);
    swap_rows(q, b, p, SWAP_BACKWARD);
}

void lu_substitute(queue q, stria_operation operation, view lu, view pivots, view b)
{
    const exchanges p = {pivots, 0};

    if (operation == STRIA_PLAIN) {
        solve_plain(q, lu, p, b);
    } else if (operation == STRIA_TRANSPOSE || !is_complex(b.type)) {
        solve_transposed(q, lu, p, b);
    } else { /* A^H X = B is A^T conj(X) = conj(B). */
        copy_as(q, b, b, (copy_mode){.conjugate = true});
        solve_transposed(q, lu, p, b);
        copy_as(q, b, b, (copy_mode){.conjugate = true});
    }
}
