/* A^-1 = U^-1 L^-1 P. L^-1 is lower triangular, so forward substitution skips the zeros. */
#include "factor/lu/invert.h"

#include "backend/queue.h"
#include "core/context.h"
#include "factor/lu/substitute.h"
#include "factor/schedule.h"

/* The share of the work that forward substitution has. */
static const double forward_share = 0.25;

void lu_invert(queue q, view lu, view pivots, view x, const stria_options *options)
{
    const int64_t n = lu.rows;
    const int64_t wide = narrower_int8_stripe(q.backend, lu);
    const int64_t width = wide ? wide : q.backend->ops->stripe_width(q.backend, lu, GEMM_NATIVE);
    const interchanges none = {no_view(), 0};

    set_identity(q, x);
    for (int64_t begin = 0; begin < n && !failed(q); begin += width) {
        const span stripe = between(begin, least(begin + width, n));
        const span below = between(begin, n);
        const span full = between(0, wide ? begin : 0); /* a triangle would fail the guard */
        const view l = block(lu, below, stripe);

        apply_lower(q, l, none, block(x, below, full), GEMM_INT8);
        apply_lower(q, l, none, block(x, below, between(full.end, stripe.end)), GEMM_NATIVE);
        report_progress(options, q, "invert", forward_share * (double)stripe.end / (double)n);
    }
    for (int64_t begin = (pieces(n, width) - 1) * width; begin >= 0 && !failed(q); begin -= width) {
        const span stripe = between(begin, least(begin + width, n));
        const span above = between(0, stripe.end);
        const double left = (double)begin / (double)n;

        apply_upper(q, block(lu, above, stripe), rows(x, above));
        report_progress(options, q, "invert", 1 - (1 - forward_share) * left * left);
    }
    swap_rows(q, transposed(x), (interchanges){pivots, 0}, SWAP_BACKWARD); /* X <- X P */
}
