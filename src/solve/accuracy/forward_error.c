/* With w = |r| + roundings eps |S| |y|, the error of x = C y is at most |C S^-1| w.
 *
 * The certificate has |S^-1|, so a bound from norms costs nothing. Where that is too coarse, the
 * vector w is worked out, and the norm of C S^-1 diag(w) is estimated. */
#include "solve/accuracy/forward_error.h"

#include "solve/accuracy/estimate.h"
#include "solve/accuracy/norms.h"

/* What norms may overstate a bound by, on account of the scaling and of an uneven w. */
static const double tolerated_magnification = 16, tolerated_spread = 4;

enum { WIDEST_Y, WIDEST_R, WIDEST_PRODUCT, ENVELOPE_COLUMNS };

/* How the errors of n terms add up, unless they are made to conspire. */
static double roundings_in(view a)
{
    return 1 + sqrt((double)a.rows);
}

static forward_error worse_error(forward_error a, forward_error b)
{
    return (forward_error){worse(a.bound, b.bound), worse(a.likely, b.likely)};
}

static double inverse_norm_of(const scaled_matrix *m)
{
    return m->system->certificate.inverse_norm[m->transposed ? NORM_ONE : NORM_INFINITY];
}

forward_error normwise_error(const scaled_matrix *m, double residual, long double product, double x)
{
    const view a = m->system->a;
    const long double gain = (long double)inverse_norm_of(m) * m->right.largest / x;
    const long double rounding = epsilon_of(a.type) * product;

    if (x == 0) /* the backward error judges that answer */
        return (forward_error){0, 0};
    return (forward_error){(double)(gain * (residual + roundings_in(a) * rounding)),
                           (double)(gain * (residual + rounding))};
}

long double product_bound(const scaled_matrix *m, double y_norm, double y_sum)
{
    return fminl(m->scaled_norm * y_norm, m->system->scaled_norms.largest * y_sum);
}

/* A third of the digits are certain, or else it is worth knowing how many more are. */
bool is_sharp_enough(const scaled_matrix *m, forward_error normwise)
{
    return normwise.bound <= cbrt(epsilon_of(m->system->a.type));
}

/* The two figures differ only in their allowance for rounding. */
bool is_improvable(const scaled_matrix *m, forward_error found)
{
    return found.bound > sqrt(epsilon_of(m->system->a.type)) && found.likely > 0.9 * found.bound;
}

double magnification_of(const scaled_matrix *m, const refinement *block)
{
    const double *y = host_column(block->norms, Y_NORM);
    const double *x = given_y_norms(m, block);
    double worst = 1;

    for (int64_t j = 0; m->right.host && j < block->y.cols; j++) /* fmax ignores 0 / 0 */
        worst = fmax(worst, (double)((long double)m->right.largest * y[j] / x[j]));
    return worst;
}

static forward_error normwise_error_of(const scaled_matrix *m, const refinement *block)
{
    const mirror norms = block->norms;
    const double *x = given_y_norms(m, block);
    forward_error worst = {0, 0};

    for (int64_t j = 0; j < block->y.cols; j++) {
        const long double product =
            product_bound(m, host_column(norms, Y_NORM)[j], host_column(norms, Y_SUM)[j]);

        worst = worse_error(worst, normwise_error(m, host_column(norms, R_NORM)[j], product, x[j]));
    }
    return worst;
}

/* Each x is scaled to the size of C rather than to 1, since |A| |x| is then sure to be in range. */
static void widen_envelope(const scaled_matrix *m, error_bound *gathered, const refinement *block)
{
    scaled_system *s = m->system;
    const bool is_begun = gathered->envelope.shared.data != NULL;
    const double *x = given_y_norms(m, block);
    const mirror weights =
        work_mirror(s->q, s->memory, FOR_WEIGHTS, STRIA_DOUBLE, block->y.cols, 1);

    gathered->envelope =
        work_mirror(s->q, s->memory, FOR_ENVELOPE, STRIA_DOUBLE, s->a.rows, ENVELOPE_COLUMNS);
    for (int64_t j = 0; j < block->y.cols && !failed(s->q); j++)
        host_column(weights, 0)[j] = x[j] > 0 ? m->right.largest / x[j] : 0;
    publish_mirror(s->q, weights);
    for (int which = WIDEST_Y; which <= WIDEST_R; which++)
        column_norms(s->q, transposed(which == WIDEST_Y ? block->y : block->r),
                     (norm_request){.weights = weights.shared,
                                    .accumulate = is_begun,
                                    .largest = column(gathered->envelope.shared, which)});
}

void add_to_bound(const scaled_matrix *m, error_bound *gathered, const refinement *block)
{
    if (failed(m->system->q))
        return;

    const forward_error coarse = normwise_error_of(m, block);
    if (is_sharp_enough(m, coarse) && magnification_of(m, block) <= tolerated_magnification)
        gathered->normwise = worse_error(gathered->normwise, coarse);
    else
        widen_envelope(m, gathered, block);
}

/* Turns the envelope into w, on the host. `*share` is the most that one rounding leaves of a w(i).
 */
static scaling weights_from(const scaled_matrix *m, mirror envelope, double *share)
{
    scaled_system *s = m->system;
    const mirror x = mirror_column(envelope, WIDEST_Y);
    const mirror w = mirror_column(envelope, WIDEST_R);
    scaling found = {w.shared, no_view(), w.host.data, .largest = 0, .smallest = INFINITY};

    if (m->right.host)
        copy_as(s->q, x.shared, x.shared, (copy_mode){.row_scale = m->right.forward});
    s->matrix.ops->column_norms(
        s->matrix.owner, s->q, !m->transposed,
        (norm_request){.weights = x.shared, .sum = column(envelope.shared, WIDEST_PRODUCT)});
    if (!fetch_mirror(s->q, envelope))
        return found;

    const double *product = host_column(envelope, WIDEST_PRODUCT); /* |A| |x| */
    for (int64_t i = 0; i < s->a.rows; i++) {
        const double rounding = epsilon_of(s->a.type) * (factor_at(m->left.host, i) * product[i]);
        double *weight = host_column(w, 0) + i;
        const double with_one = *weight + rounding;

        *weight += roundings_in(s->a) * rounding;
        *share = fmax(*share, with_one / *weight); /* which ignores 0 / 0 */
        found.largest = worse(found.largest, *weight);
        found.smallest = fmin(found.smallest, *weight);
    }
    return found;
}

/* What the estimator cannot see, as a share of the bound from norms: the error of float factors,
 * which is small only in norm, and weights that underflow in the factors' type. */
static double unseen_share(const scaled_system *s)
{
    if (is_mixed(s))
        return fmax(s->certificate.inverse_error, FLT_EPSILON);
    return (is_single(s->a.type) ? FLT_MIN : DBL_MIN) / epsilon_of(s->a.type);
}

static forward_error componentwise_error(const scaled_matrix *m, mirror envelope)
{
    scaled_system *s = m->system;
    double share = 0;
    const scaling w = weights_from(m, envelope, &share);
    const double coarse = inverse_norm_of(m) * w.largest;
    const double spread = w.largest / w.smallest * (m->right.largest / m->right.smallest);

    if (failed(s->q) || !(w.largest > 0))
        return (forward_error){w.largest, w.largest};
    if (spread <= tolerated_spread && coarse * share < 1)
        return (forward_error){coarse, coarse * share};

    publish_mirror(s->q, mirror_column(envelope, WIDEST_R));
    const long double norm = estimate_norm(m, (inverse_norm){NORM_INFINITY, m->right, w});
    const double bound =
        worse((double)(norm / m->right.largest), isnan(coarse) ? 0 : unseen_share(s) * coarse);
    return (forward_error){bound, bound * share};
}

double componentwise_bound(const scaled_matrix *m, view y, view weights, view r)
{
    scaled_system *s = m->system;
    const mirror envelope =
        work_mirror(s->q, s->memory, FOR_ENVELOPE, STRIA_DOUBLE, s->a.rows, ENVELOPE_COLUMNS);

    column_norms(s->q, transposed(y),
                 (norm_request){.weights = weights, .largest = column(envelope.shared, WIDEST_Y)});
    column_norms(s->q, transposed(r), (norm_request){.largest = column(envelope.shared, WIDEST_R)});
    return componentwise_error(m, envelope).bound;
}

forward_error finish_bound(const scaled_matrix *m, const error_bound *gathered)
{
    if (!gathered->envelope.shared.data)
        return gathered->normwise;
    return worse_error(gathered->normwise, componentwise_error(m, gathered->envelope));
}
