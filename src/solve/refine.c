/* Iterative refinement:  r = b - S y,  S z = r by the factors,  y <- y + z.
 *
 * Where the factors alone gain too little in a step, a Krylov method finds z, with the factors as
 * its preconditioner. */
#include "solve/refine.h"

#include "backend/queue.h"
#include "solve/measure.h"

enum { MOST_STEPS = 60 };

/* A plain step must divide the error by this much. Krylov steps cost as little for one column, and
 * gain more, but cannot take many columns at once. */
static const double plain_gain_for_one = 100, plain_gain_for_many = 2;
static const double krylov_gain = 10;

static double goal_for(view a)
{
    return 2 * epsilon_of(a.type);
}

/* Keeps the backward error of each column that was last measured. */
static mirror errors_of(linear_system *s, int64_t count)
{
    return mirror_for(s->q, &s->memory, MIRROR_ERRORS, STRIA_DOUBLE, count, 3);
}

static void keep_largest(linear_system *s, view a, view weights, double *kept)
{
    const double *largest = measure_columns(s, a, weights).largest;

    for (int64_t j = 0; largest && j < a.cols; j++)
        kept[j] = largest[j];
}

/* The worst of  |u r| / (norm |v y| + |u b|),  for diagonal weights u and v. */
static double backward_error(linear_system *s, const refinement *block, long double norm, view u,
                             view v)
{
    const mirror kept = errors_of(s, block->b.cols);
    double *errors = host_column(kept, 0);
    double *y_norms = host_column(kept, 1);
    double *b_norms = host_column(kept, 2);

    keep_largest(s, block->r, u, errors);
    keep_largest(s, block->y, v, y_norms);
    keep_largest(s, block->b, u, b_norms);
    if (failed(s->q))
        return NAN;
    for (int64_t j = 0; j < block->b.cols; j++) {
        if (!isfinite(y_norms[j]))
            errors[j] = NAN;
        else if (errors[j] != 0)
            errors[j] = (double)(errors[j] / (norm * y_norms[j] + b_norms[j]));
    }
    return largest_of(errors, block->b.cols);
}

double unscaled_error(const linear_operator *op, const refinement *block)
{
    if (!op->system->report.equilibrated)
        return block->error;
    return backward_error(op->system, block, op->norm, op->left.inverse, op->right.forward);
}

void take_residual(const linear_operator *op, refinement *block)
{
    copy(op->system->q, block->b, block->r);
    subtract_image(op, block->y, block->r);
    block->error = backward_error(op->system, block, op->scaled_norm, no_view(), no_view());
}

/* Corrections for the columns that need one. It stops at the first that is out of reach, as that
 * decides the block's fate. Returns the most steps that a column took. */
static int64_t correct_by_krylov(const linear_operator *op, const refinement *block, view z,
                                 bool *reached)
{
    linear_system *s = op->system;
    const double *errors = host_column(errors_of(s, z.cols), 0);
    int64_t most = 1;

    set_zero(s->q, z);
    for (int64_t j = 0; j < z.cols && *reached && !failed(s->q); j++) {
        if (errors[j] > tolerated_error(s->a))
            most = greatest(most, solve_by_krylov(op, column(block->r, j), column(z, j),
                                                  goal_for(s->a) / errors[j], reached));
    }
    return most;
}

/* Moves the block to y + z if that is better, leaving the other of the two in `*z`. Returns the
 * factor by which the error fell. */
static double try_correction(const linear_operator *op, refinement *block, view *z)
{
    refinement trial = *block;

    copy_as(op->system->q, block->y, *z, (copy_mode){.add = true});
    trial.y = *z;
    take_residual(op, &trial);

    const double gain = block->error / trial.error;
    if (gain > 1) {
        *z = block->y;
        *block = trial;
    } else {
        take_residual(op, block); /* the trial overwrote it */
    }
    return gain;
}

refinement refine(const linear_operator *op, view b)
{
    linear_system *s = op->system;
    const double plain_gain = b.cols == 1 ? plain_gain_for_one : plain_gain_for_many;
    view z = room_for(s->q, &s->memory, ROOM_TRIAL, b.type, b.rows, b.cols);
    refinement block = {.b = b,
                        .y = room_for(s->q, &s->memory, ROOM_Y, b.type, b.rows, b.cols),
                        .r = room_for(s->q, &s->memory, ROOM_RESIDUAL, b.type, b.rows, b.cols)};
    bool by_krylov = false;
    bool promising = true;

    apply_inverse(op, b, block.y);
    if (!s->has_matrix)
        return block;
    take_residual(op, &block);
    while (block.error > goal_for(b) && promising && block.steps < MOST_STEPS) {
        if (by_krylov) {
            block.steps += correct_by_krylov(op, &block, z, &promising);
        } else {
            apply_inverse(op, block.r, z);
            block.steps++;
        }

        const double gain = try_correction(op, &block, &z);
        if (block.error <= tolerated_error(s->a)) { /* go on only while it is cheap and helps */
            promising = !by_krylov && gain >= 2;
        } else if (by_krylov) {
            promising &= gain >= krylov_gain;
        } else {
            by_krylov = !(gain >= plain_gain);
        }
    }
    return block;
}
