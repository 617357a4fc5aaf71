#include "solve/forward_error.h"

#include "backend/queue.h"
#include "solve/estimate.h"
#include "solve/measure.h"

envelope start_envelope(linear_system *s)
{
    const mirror both = mirror_for(s->q, &s->memory, MIRROR_ENVELOPE, STRIA_DOUBLE, s->a.rows, 2);
    const envelope e = {host_column(both, 0), host_column(both, 1)};

    for (int64_t i = 0; e.y && e.r && i < s->a.rows; i++)
        e.y[i] = e.r[i] = 0;
    return e;
}

/* Each x is scaled to this size rather than to 1, since |A| |x| is then sure to be in range. */
static double size_of_x(const linear_operator *op)
{
    return op->right.host ? largest_of(op->right.host, op->system->a.rows) : 1;
}

static void widen(linear_system *s, double *widest, view a, view weights)
{
    const double *largest = measure_columns(s, transposed(a), weights).largest;

    for (int64_t i = 0; largest && i < a.rows; i++)
        widest[i] = worse(widest[i], largest[i]);
}

void widen_envelope(const linear_operator *op, envelope e, const refinement *block)
{
    linear_system *s = op->system;
    const int64_t count = block->y.cols;
    const double size = size_of_x(op);
    const mirror weights = mirror_for(s->q, &s->memory, MIRROR_WEIGHTS, STRIA_DOUBLE, count, 1);
    const double *x_norms = measure_columns(s, block->y, op->right.forward).largest;

    for (int64_t j = 0; x_norms && j < count; j++)
        host_column(weights, 0)[j] = x_norms[j] > 0 ? size / x_norms[j] : 0;
    publish_mirror(s->q, weights);
    widen(s, e.y, block->y, weights.shared);
    widen(s, e.r, block->r, weights.shared);
}

/* With w = |r| + roundings eps |S| |y|, the error of x = C y is at most |C S^-1| w. The infinity
 * norm of that vector is the 1-norm of  diag(w) S^-H C. */
forward_error bound_forward_error(const linear_operator *op, envelope e)
{
    linear_system *s = op->system;
    const int64_t n = s->a.rows;
    const double roundings = 1 + sqrt((double)n); /* how the errors of n terms add, but by design */
    const mirror x = mirror_for(s->q, &s->memory, MIRROR_WEIGHTS, STRIA_DOUBLE, n, 1);

    for (int64_t i = 0; !failed(s->q) && i < n; i++)
        host_column(x, 0)[i] = factor_at(op->right.host, i) * e.y[i];
    publish_mirror(s->q, x);

    const double *image = measure_matrix(s, !op->transposed, x.shared).sum; /* |A| |x| */
    double share = 0; /* the most that one rounding leaves of any w(i) */
    for (int64_t i = 0; image && i < n; i++) {
        const double rounding = epsilon_of(s->a.type) * (factor_at(op->left.host, i) * image[i]);
        const double with_one = e.r[i] + rounding;

        e.r[i] += roundings * rounding;
        share = fmax(share, with_one / e.r[i]); /* which ignores 0 / 0 */
    }

    const weighted_inverse m = {e.r, op->right.host, .adjoint = !op->transposed};
    const double bound = (double)(estimate_norm(s, m) / size_of_x(op));
    return (forward_error){bound, bound * share};
}
