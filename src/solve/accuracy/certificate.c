/* Estimates made with the factors describe their product M, which pivot growth or rounding to float
 * can take far from S. With G = I - S M^-1, the iteration
 *
 *     Y = M^-1 W,   W <- W - S Y = G W
 *
 * tells the two apart. If S is singular, with u^T S = 0 for a unit vector u, then u^T W never
 * changes. For a random w that is below t with a probability of at most 0.82 t (Ball, 1986). So if
 * all eight probes fall below 0.1, S is regular but for a chance of 2e-9. And S^-1 = M^-1 (I + G +
 * G^2 + ...), so the estimates are those of S if G or the second Y is small.
 *
 * One step nearly always decides. A small matrix is probed with the whole identity, which costs no
 * more, leaves nothing to chance, and gives the inverse's norms exactly. */
#include "solve/accuracy/certificate.h"

#include "core/tuning.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/accuracy/norms.h"
#include "solve/accuracy/refine.h"

static const double certifying_residual = 0.1;
static const double tolerated_ratio = 0.5; /* of one step's norms to those of the last */

enum { MOST_STEPS = 8, FLOAT_STEPS = 3 /* that float factors of doubles are likely to need */ };

/* The norms of the inverse that are wanted. The last is that of A, if it was scaled. */
enum { OF_A = 2 };

/* The columns of `results`: the estimator's, and then those of each step. */
enum { IMAGE_LARGEST, RESIDUAL_LARGEST, RESIDUAL_SUM, STEP_RESULTS };

static int64_t result_of(int step, int which)
{
    return ESTIMATOR_RESULTS + (int64_t)step * STEP_RESULTS + which;
}

certificate no_certificate(void)
{
    return (certificate){.trial_error = NAN,
                         .inverse_error = NAN,
                         .inverse_norm = {NAN, NAN},
                         .rcond = NAN,
                         .rcond_equilibrated = NAN};
}

/* W <- W - S Y, for the present images Y. */
static void take_residuals(certification *test, queue q)
{
    const view results = rows(test->results.shared, between(0, test->probes.cols));
    const int step = test->steps++;

    subtract_scaled_product(&test->estimator.matrix, q, test->images, test->probes);
    column_norms(q, test->images,
                 (norm_request){.largest = column(results, result_of(step, IMAGE_LARGEST))});
    column_norms(q, test->probes,
                 (norm_request){.largest = column(results, result_of(step, RESIDUAL_LARGEST)),
                                .sum = column(results, result_of(step, RESIDUAL_SUM))});
}

static void solve_for_probes(const certification *test)
{
    const estimator *e = &test->estimator;

    if (e->matrix.system->certificate.needs_refinement) {
        copy(e->q, test->probes, test->images);
        solve_for_estimate(&e->matrix, e->q, STRIA_PLAIN, test->images);
    } else {
        apply_inverse(&e->matrix, e->q, test->probes, test->images);
    }
}

static void take_step(certification *test)
{
    solve_for_probes(test);
    take_residuals(test, test->estimator.q);
}

/* The images are the inverse. The sums of its weighted columns or rows go where estimates would. */
static void start_exactly(certification *test)
{
    const estimator *e = &test->estimator;

    set_identity(e->q, test->probes);
    solve_for_probes(test);
    for (int i = 0; i < e->count; i++) {
        const bool by_columns = e->norms[i].kind == NORM_ONE;

        column_norms(
            e->q, by_columns ? test->images : transposed(test->images),
            (norm_request){.weights = (by_columns ? e->norms[i].left : e->norms[i].right).forward,
                           .sum = column(test->results.shared, i)});
    }
    take_residuals(test, e->q);
}

/* The estimator's first vectors are the probes. */
static void start_randomly(certification *test)
{
    estimator *e = &test->estimator;
    scaled_system *s = e->matrix.system;
    const span own_rows = between(0, (int64_t)e->count * ESTIMATOR_WIDTH);

    e->x = work_matrix(e->q, s->memory, FOR_ESTIMATOR, s->factors.type, s->a.rows, own_rows.end);
    e->results = mirror_block(test->results, own_rows, between(0, ESTIMATOR_RESULTS));
    start_estimates(e);
    if (has_matrix(s)) {
        copy(e->q, columns(e->x, between(0, PROBES)), test->images);
        test->has_images = record_event(e->q);
    }
    if (test->with_estimates)
        finish_estimates(e);
}

/* Nothing in the estimator waits for these, so another queue may take them meanwhile. */
static void take_first_residuals(certification *test, queue q)
{
    if (test->steps > 0 || !has_matrix(test->estimator.matrix.system))
        return;
    wait_for_event(q, test->has_images);
    fill_random(q, test->probes);
    take_residuals(test, q);
    follow(test->estimator.q, q);
}

/* Steps that are queued before the first is judged. Float factors by LU seldom pass at once. */
static int steps_in_advance(const scaled_system *s, queue q)
{
    if (!is_mixed(s))
        return 0;
    if (q.id == s->q.id)
        return 2;
    return s->factors.ops->form == FORM_GENERAL ? FLOAT_STEPS : 0;
}

static bool is_probed_whole(const scaled_system *s)
{
    const bool is_quick = s->side.id != s->q.id && !s->q.backend->budget;

    return has_matrix(s) && s->a.rows <= (is_quick ? EXACT_ROWS_GPU : PROBES);
}

/* The caller's matrix has the 1-norm that its transpose has as infinity norm. */
static norm_kind callers_norm(const scaled_system *s)
{
    return s->flipped ? NORM_INFINITY : NORM_ONE;
}

static certification start_on(queue q, scaled_system *s, bool with_estimates)
{
    const bool is_exact = is_probed_whole(s);
    const int64_t width = is_exact ? s->a.rows : PROBES;
    const int64_t result_rows = is_exact ? width : (int64_t)MOST_ESTIMATES * ESTIMATOR_WIDTH;
    certification test = {
        .estimator = {.matrix = scaled_matrix_of(s, false),
                      .q = q,
                      .count = is_equilibrated(s) && with_estimates ? OF_A + 1 : OF_A,
                      .norms = {[NORM_ONE] = {NORM_ONE, no_scaling(), no_scaling()},
                                [NORM_INFINITY] = {NORM_INFINITY, no_scaling(), no_scaling()},
                                [OF_A] = {callers_norm(s), s->col_scaling, s->row_scaling}}},
        .with_estimates = with_estimates,
        .is_exact = is_exact,
        .probes = work_matrix(q, s->memory, FOR_PROBES, s->a.type, s->a.rows, width),
        .images = work_matrix(q, s->memory, FOR_IMAGES, s->a.type, s->a.rows, width),
        .results = work_mirror(q, s->memory, FOR_ESTIMATES, STRIA_DOUBLE, result_rows,
                               result_of(MOST_STEPS, 0))};

    follow(q, s->q);
    if (is_exact)
        start_exactly(&test);
    else
        start_randomly(&test);
    while (with_estimates && test.steps < steps_in_advance(s, q)) {
        take_first_residuals(&test, q);
        take_step(&test);
    }
    return test;
}

certification start_certificate(scaled_system *s, bool with_estimates)
{
    return start_on(s->side, s, with_estimates);
}

static bool fetch_results(const certification *test)
{
    return fetch_mirror(test->estimator.q,
                        mirror_block(test->results, between(0, test->results.host.rows),
                                     between(0, result_of(test->steps, 0))));
}

static double largest_result(const certification *test, int step, int which)
{
    return largest_of(host_column(test->results, result_of(step, which)), test->probes.cols);
}

/* Of the identity's residual, its 1-norm, which is 1 or more if S is singular. Of random probes, a
 * bound on the largest 2-norm. */
static double residual_norm(const certification *test, int step)
{
    const double *largest = host_column(test->results, result_of(step, RESIDUAL_LARGEST));
    const double *sum = host_column(test->results, result_of(step, RESIDUAL_SUM));

    if (test->is_exact)
        return largest_of(sum, test->probes.cols);
    return sqrt((double)largest_product(largest, sum, test->probes.cols));
}

/* The worst of  |w - S y| / (|S| |y| + 1),  as the entries of w are of the order of 1. */
static double trial_error(const certification *test)
{
    const double *r = host_column(test->results, result_of(0, RESIDUAL_LARGEST));
    const double *y = host_column(test->results, result_of(0, IMAGE_LARGEST));
    double worst = 0;

    for (int64_t j = 0; j < test->probes.cols; j++)
        worst = worse(worst, backward_error(r[j], test->estimator.matrix.scaled_norm, y[j], 1));
    return isnan(worst) ? INFINITY : worst;
}

static double inverse_error(const certification *test)
{
    if (test->steps == 1)
        return residual_norm(test, 0);
    return largest_result(test, 1, IMAGE_LARGEST) / largest_result(test, 0, IMAGE_LARGEST);
}

/* G can have a large norm and yet small eigenvalues, as it has for a large random float matrix. */
static bool probes_vanish(certification *test)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        if (step == test->steps) {
            take_step(test);
            if (!fetch_results(test))
                return false;
        }

        const double norm = residual_norm(test, step);
        if (norm <= certifying_residual)
            return inverse_error(test) <= tolerated_ratio;
        if (!isfinite(norm) || (step > 0 && norm > tolerated_ratio * residual_norm(test, step - 1)))
            return false;
    }
    return false;
}

static long double norm_of_inverse(const certification *test, int index)
{
    const inverse_norm *norm = &test->estimator.norms[index];

    if (!test->is_exact)
        return estimate_of(&test->estimator, index);
    return largest_product(host_column(test->results, index),
                           (norm->kind == NORM_ONE ? norm->right : norm->left).host,
                           test->probes.cols);
}

/* An inverse that overflows belongs to a matrix that is singular for all purposes. */
static double reciprocal(long double condition)
{
    return condition > 0 && isfinite(condition) ? (double)fminl(1 / condition, 1) : 0;
}

static void read_estimates(scaled_system *s, const certification *test)
{
    const scaled_matrix other = scaled_matrix_of(s, !s->flipped);
    certificate *c = &s->certificate;

    c->inverse_norm[NORM_ONE] = (double)norm_of_inverse(test, NORM_ONE);
    c->inverse_norm[NORM_INFINITY] = (double)norm_of_inverse(test, NORM_INFINITY);
    if (s->factors.ops->form == FORM_CHOLESKY) /* two lower bounds of one norm */
        c->inverse_norm[NORM_ONE] = c->inverse_norm[NORM_INFINITY] =
            worse(c->inverse_norm[NORM_ONE], c->inverse_norm[NORM_INFINITY]);
    c->rcond = c->rcond_equilibrated =
        reciprocal(other.scaled_norm * c->inverse_norm[callers_norm(s)]);
    if (is_equilibrated(s))
        c->rcond = reciprocal(other.norm * norm_of_inverse(test, OF_A));
}

void finish_certificate(scaled_system *s, certification *test)
{
    certificate *c = &s->certificate;

    take_first_residuals(test, s->q);
    if (fetch_results(test)) {
        if (has_matrix(s) && !c->needs_refinement)
            c->trial_error = trial_error(test);
        if (test->with_estimates)
            read_estimates(s, test);
        if (test->with_estimates && has_matrix(s)) {
            c->regularity = probes_vanish(test) ? REGULARITY_PROVEN : REGULARITY_DOUBTFUL;
            c->inverse_error = inverse_error(test);
        }
    }
    follow(s->q, test->estimator.q);
}

void certify_from_probes(scaled_system *s, const small_column probes[PROBES])
{
    certificate *c = &s->certificate;

    *c = (certificate){0};
    for (int j = 0; j < PROBES; j++) {
        const small_column *p = &probes[j];
        double *norm = &c->inverse_norm[j < ESTIMATOR_WIDTH ? NORM_ONE : NORM_INFINITY];

        *norm = worse(*norm, p->estimate);
        c->trial_error =
            worse(c->trial_error, backward_error(p->r_norm, s->norms.infinity, p->y_norm, 1));
        c->inverse_error = worse(c->inverse_error, sqrt(p->r_norm * p->r_sum));
    }
    c->rcond = c->rcond_equilibrated = reciprocal(s->norms.one * c->inverse_norm[NORM_ONE]);
    c->regularity =
        c->inverse_error <= certifying_residual ? REGULARITY_PROVEN : REGULARITY_DOUBTFUL;
}

void certify_by_refinement(scaled_system *s)
{
    certificate *c = &s->certificate;

    c->needs_refinement = true;
    certification test = start_on(s->q, s, true);
    finish_certificate(s, &test);
    if (c->has_unsolved_vector)
        c->regularity = REGULARITY_DOUBTFUL;
    if (c->regularity != REGULARITY_PROVEN) /* they would say nothing of S */
        c->rcond = c->rcond_equilibrated = NAN;
}

/* Without pivoting a small U can hide a huge L, which only a trial shows. */
bool are_factors_stable(const scaled_system *s)
{
    const factorization *f = &s->factors;
    const double trial = s->certificate.trial_error;
    const double limit = tolerated_growth(s->a);

    if (f->ops->form != FORM_GENERAL)
        return true;
    return f->diagnostics.pivot_growth <= limit &&
           (isnan(trial) ? f->pivoting : trial <= limit * epsilon_of(f->type));
}
