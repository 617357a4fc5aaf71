/* The power method for p-norms (Boyd; Hager for p = 1), from several random starts.
 *
 * |M x| is convex in x. From y = M x, the gradient of |y| is taken back through M^H, and the
 * gradient of the dual norm there is a better x. Both norms on the way are lower bounds of |M|.
 * Fixed starts would be blind to some structures, such as two equal rows; random ones are not. */
#include "solve/accuracy/estimate.h"

#include "solve/accuracy/norms.h"
#include "solve/accuracy/refine.h"

enum { FORWARD, BACKWARD, FORWARD_AGAIN }; /* each pass has two columns of results */

static span columns_of(int index)
{
    return between((int64_t)index * ESTIMATOR_WIDTH, ((int64_t)index + 1) * ESTIMATOR_WIDTH);
}

/* S^-H x is the conjugate of S^-T conj(x). */
static void solve_refined(const scaled_matrix *m, bool adjoint, view x)
{
    scaled_system *s = m->system;
    const scaled_matrix system = scaled_matrix_of(s, m->transposed != adjoint);
    const copy_mode mode = {.conjugate = adjoint};

    for (int64_t j = 0; j < x.cols && !failed(s->q); j += s->rhs_width) {
        const view part = columns(x, between(j, least(j + s->rhs_width, x.cols)));
        refinement block = start_refinement(&system, part.cols);

        copy_as(s->q, part, block.b, mode);
        column_norms(s->q, block.b, (norm_request){.largest = column(block.norms.shared, B_NORM)});
        solve_once(&system, &block);
        refine(&system, &block);
        s->certificate.has_unsolved_vector |= !(block.error <= tolerated_error(s->a));
        copy_as(s->q, block.y, part, mode);
    }
}

void solve_for_estimate(const scaled_matrix *m, queue q, stria_operation operation, view x)
{
    const scaled_system *s = m->system;
    const bool adjoint = operation != STRIA_PLAIN;

    if (s->certificate.needs_refinement) {
        solve_refined(m, adjoint, x);
    } else if (m->transposed) { /* conj(S^T) has the norms of S^T */
        s->factors.ops->solve(s, q, adjoint ? STRIA_PLAIN : STRIA_CONJUGATE_TRANSPOSE, x);
    } else {
        s->factors.ops->solve(s, q, operation, x);
    }
}

/* Weights are divided by their largest, so that no vector leaves the range of the factors' type. */
static void take_gradient(const estimator *e, int index, int64_t pass, norm_kind kind, scaling by)
{
    const view results = rows(e->results.shared, columns_of(index));

    norm_gradient(e->q, columns(e->x, columns_of(index)),
                  (gradient_request){kind, by.forward, 1 / by.largest, column(results, 2 * pass),
                                     column(results, 2 * pass + 1)});
}

static void take_gradients(const estimator *e, int pass)
{
    for (int i = 0; i < e->count; i++) {
        const inverse_norm *norm = &e->norms[i];
        const norm_kind dual = norm->kind == NORM_ONE ? NORM_INFINITY : NORM_ONE;

        if (pass == BACKWARD)
            take_gradient(e, i, pass, dual, norm->right);
        else
            take_gradient(e, i, pass, norm->kind, norm->left);
    }
}

void start_estimates(const estimator *e)
{
    fill_random(e->q, e->x);
    for (int i = 0; i < e->count; i++)
        if (e->norms[i].right.host) /* random signs times the weights */
            take_gradient(e, i, FORWARD, NORM_ONE, e->norms[i].right);
    solve_for_estimate(&e->matrix, e->q, STRIA_PLAIN, e->x);
}

void finish_estimates(const estimator *e)
{
    take_gradients(e, FORWARD);
    solve_for_estimate(&e->matrix, e->q, STRIA_CONJUGATE_TRANSPOSE, e->x);
    take_gradients(e, BACKWARD);
    solve_for_estimate(&e->matrix, e->q, STRIA_PLAIN, e->x);
    take_gradients(e, FORWARD_AGAIN);
}

long double estimate_of(const estimator *e, int index)
{
    const inverse_norm *norm = &e->norms[index];
    double best = 0;

    for (int64_t pass = BACKWARD; pass <= FORWARD_AGAIN; pass++) {
        const double *norms = host_column(e->results, 2 * pass) + columns_of(index).begin;
        const double *gains = host_column(e->results, 2 * pass - 1) + columns_of(index).begin;

        best = worse(best, (double)largest_product(norms, gains, ESTIMATOR_WIDTH));
    }
    return (long double)best * norm->left.largest * norm->right.largest;
}

long double estimate_norm(const scaled_matrix *m, inverse_norm norm)
{
    scaled_system *s = m->system;
    const estimator e = {
        .matrix = *m,
        .q = s->q,
        .count = 1,
        .norms = {norm},
        .x = work_matrix(s->q, s->memory, FOR_ESTIMATOR, s->factors.type, s->a.rows,
                         ESTIMATOR_WIDTH),
        .results = work_mirror(s->q, s->memory, FOR_ESTIMATES, STRIA_DOUBLE, ESTIMATOR_WIDTH,
                               ESTIMATOR_RESULTS),
    };

    start_estimates(&e);
    finish_estimates(&e);
    return fetch_mirror(s->q, e.results) ? estimate_of(&e, 0) : NAN;
}
