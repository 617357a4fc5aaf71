/* Iterative refinement:  r = b - S y,  S z = r by the factors,  y <- y + z.
 *
 * Where the factors alone gain too little in a step, a Krylov method finds z, with the factors as
 * its preconditioner. */
#include "solve/accuracy/refine.h"

#include "core/context.h"
#include "solve/accuracy/certificate.h"
#include "solve/accuracy/krylov.h"
#include "solve/accuracy/norms.h"

enum { MOST_STEPS = 60, COMPONENTWISE_STEPS = 2 };

/* A plain step must divide the error by this much. Krylov steps cost as little for one column, and
 * gain more, but cannot take many columns at once. */
static const double plain_gain_for_one = 100, plain_gain_for_many = 2;
static const double krylov_gain = 10;

refinement start_refinement(const scaled_matrix *m, int64_t count)
{
    scaled_system *s = m->system;
    const view a = s->a;

    return (refinement){
        .b = work_matrix(s->q, s->memory, FOR_B, a.type, a.rows, count),
        .y = work_matrix(s->q, s->memory, FOR_Y, a.type, a.rows, count),
        .r = work_matrix(s->q, s->memory, FOR_RESIDUAL, a.type, a.rows, count),
        .norms =
            work_mirror(s->q, s->memory, FOR_BLOCK_NORMS, STRIA_DOUBLE, count, BLOCK_DIAGNOSTICS),
        .errors = host_matrix(s->q, s->memory, FOR_ERRORS, STRIA_DOUBLE, count, 1).data,
        .error = NAN};
}

static void measure(const scaled_matrix *m, const refinement *block, view a, int largest,
                    view weights)
{
    const view results = block->norms.shared;

    column_norms(m->system->q, a,
                 (norm_request){.weights = weights,
                                .largest = column(results, largest),
                                .sum = largest == Y_NORM ? column(results, Y_SUM) : no_view()});
}

static void measure_solution(const scaled_matrix *m, const refinement *block)
{
    measure(m, block, block->y, Y_NORM, no_view());
    if (m->right.host)
        measure(m, block, block->y, GIVEN_Y_NORM, m->right.forward);
}

static double scaled_error_at(const scaled_matrix *m, const refinement *block, int64_t j)
{
    const mirror norms = block->norms;
    const double b =
        host_column(norms, block->is_given && !m->left.host ? GIVEN_B_NORM : B_NORM)[j];

    return backward_error(host_column(norms, R_NORM)[j], m->scaled_norm,
                          host_column(norms, Y_NORM)[j],
                          block->is_given ? b * host_column(norms, SHRINK)[j] : b);
}

static double given_error_at(const scaled_matrix *m, const refinement *block, int64_t j)
{
    const mirror norms = block->norms;

    if (!m->left.host || !block->is_given)
        return scaled_error_at(m, block, j);
    return backward_error(
        host_column(norms, GIVEN_R_NORM)[j], m->norm, host_column(norms, GIVEN_Y_NORM)[j],
        (long double)host_column(norms, GIVEN_B_NORM)[j] * host_column(norms, SHRINK)[j]);
}

/* Either system's error can be small while the other's is not, so the larger one counts. */
void take_residual(const scaled_matrix *m, refinement *block)
{
    const queue q = m->system->q;

    copy(q, block->b, block->r);
    subtract_scaled_product(m, q, block->y, block->r);
    measure_solution(m, block);
    measure(m, block, block->r, R_NORM, no_view());
    if (m->left.host)
        measure(m, block, block->r, GIVEN_R_NORM, m->left.inverse);

    block->error = NAN;
    if (!fetch_mirror(q, block->norms))
        return;
    for (int64_t j = 0; j < block->b.cols; j++)
        block->errors[j] = worse(scaled_error_at(m, block, j), given_error_at(m, block, j));
    block->error = largest_of(block->errors, block->b.cols);
}

const double *given_y_norms(const scaled_matrix *m, const refinement *block)
{
    return host_column(block->norms, m->right.host ? GIVEN_Y_NORM : Y_NORM);
}

double given_error(const scaled_matrix *m, const refinement *block)
{
    double worst = failed(m->system->q) ? NAN : 0;

    for (int64_t j = 0; j < block->b.cols && !isnan(worst); j++)
        worst = worse(worst, given_error_at(m, block, j));
    return worst;
}

/* Corrections for the columns that need one. It stops at the first that is out of reach, as that
 * decides the block's fate. Returns the most steps that a column took. */
static int64_t correct_by_krylov(const scaled_matrix *m, const refinement *block, view z,
                                 bool *reached)
{
    const scaled_system *s = m->system;
    int64_t most = 1;

    set_zero(s->q, z);
    for (int64_t j = 0; j < z.cols && *reached && !failed(s->q); j++) {
        if (block->errors[j] > tolerated_error(s->a))
            most =
                greatest(most, solve_by_krylov(m, column(block->r, j), column(z, j),
                                               strictest_goal(s->a) / block->errors[j], reached));
    }
    return most;
}

/* A solve or a product for many columns takes long enough for the caller to be asked after it. */
static void report_if_wide(const scaled_system *s, const refinement *block)
{
    if (block->b.cols > PROBES)
        report_progress(s->options, s->q, "solve", s->solved);
}

/* Moves the block to y + z if its error is below `limit`, leaving the other of the two in `*z`.
 * Returns the factor by which the error fell. */
static double try_correction(const scaled_matrix *m, refinement *block, view *z, double limit)
{
    refinement trial = *block;

    copy_as(m->system->q, block->y, *z, (copy_mode){.add = true});
    trial.y = *z;
    report_if_wide(m->system, block);
    take_residual(m, &trial);

    const double gain = block->error / trial.error;
    if (trial.error < limit) {
        *z = block->y;
        *block = trial;
    } else {
        report_if_wide(m->system, block);
        take_residual(m, block); /* the trial overwrote it */
    }
    return gain;
}

void solve_once(const scaled_matrix *m, refinement *block)
{
    apply_inverse(m, m->system->q, block->b, block->y);
    report_if_wide(m->system, block);
    if (has_matrix(m->system)) {
        take_residual(m, block);
    } else {
        measure_solution(m, block);
        fetch_mirror(m->system->q, block->norms);
    }
}

/* A step with float factors gains digits until the end, so there it pays to aim lower. */
void refine(const scaled_matrix *m, refinement *block)
{
    scaled_system *s = m->system;
    const double goal = strictest_goal(s->a) / (is_mixed(s) ? 2 : 1);
    const view b = block->b;
    const double plain_gain = b.cols == 1 ? plain_gain_for_one : plain_gain_for_many;
    const int more_steps = block->is_componentwise ? COMPONENTWISE_STEPS : 0;
    view z = block->error > goal || more_steps
                 ? work_matrix(s->q, s->memory, FOR_TRIAL, b.type, b.rows, b.cols)
                 : no_view();
    bool by_krylov = false;
    bool promising = true;

    while (block->error > goal && promising && block->steps < MOST_STEPS) {
        report_progress(s->options, s->q, "solve", s->solved);
        if (by_krylov) {
            block->steps += correct_by_krylov(m, block, z, &promising);
        } else {
            apply_inverse(m, s->q, block->r, z);
            block->steps++;
        }

        const double gain = try_correction(m, block, &z, block->error);
        if (block->error <= tolerated_error(s->a)) { /* go on only while it is cheap and helps */
            promising = !by_krylov && gain >= 2;
        } else if (by_krylov) {
            promising &= gain >= krylov_gain;
        } else {
            by_krylov = !(gain >= plain_gain);
        }
    }
    for (int k = 0; k < more_steps && !failed(s->q); k++, block->steps++) {
        apply_inverse(m, s->q, block->r, z);
        try_correction(m, block, &z, tolerated_error(s->a));
    }
}
