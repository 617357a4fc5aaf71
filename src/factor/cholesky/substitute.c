#include "factor/cholesky/substitute.h"

#include "backend/queue.h"
#include "core/context.h"
#include "factor/trsm.h"

void cholesky_substitute(queue q, stria_operation operation, view l, view b)
{
    const triangle t = {.matrix = l};

    /* A^H is A, and A^T X = B is A conj(X) = conj(B). */
    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(q, b);
    solve_triangle_as(q, STRIA_PLAIN, t, b);
    solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, t, b);
    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(q, b);
}

/* L^-1 is lower triangular, so forward substitution skips the zeros, and is a quarter of the work.
 */
void cholesky_invert(queue q, view l, view x, const stria_options *options)
{
    const int64_t n = l.rows;
    const int64_t width = q.backend->ops->stripe_width(q.backend, l, GEMM_NATIVE);

    set_identity(q, x);
    for (int64_t begin = 0; begin < n && !failed(q); begin += width) {
        const span stripe = between(begin, least(begin + width, n));
        const span below = between(begin, n);

        solve_triangle(q, (triangle){.matrix = block(l, below, below)}, block(x, below, stripe),
                       GEMM_INT8);
        report_progress(options, q, "invert", 0.25 * (double)stripe.end / (double)n);
    }
    solve_triangle_as(q, STRIA_CONJUGATE_TRANSPOSE, (triangle){.matrix = l}, x);
    report_progress(options, q, "invert", 1);
}
