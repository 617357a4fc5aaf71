/* The right-hand sides, a block at a time: into the scaled system, through refinement, and out. */
#include "backend/queue.h"
#include "core/context.h"
#include "solve/forward_error.h"
#include "solve/measure.h"

#include <inttypes.h>

enum { SHRINK, RESTORE, GIVEN_NORM, FIGURE_COUNT };

typedef struct task {
    linear_operator op;
    bool conjugate; /* A^H X = B is solved as A^T conj(X) = conj(B) */
    bool bounded;   /* whether the forward error is wanted */
    located b, x;
    mirror figures; /* for each column of the present block */
    envelope widest;
    double error;
    forward_error forward;
    double magnification; /* the most that X = C Y has enlarged a relative error of Y by */
    int64_t steps;
} task;

static span block_at(const linear_system *s, int64_t begin, int64_t count)
{
    return between(begin, least(begin + s->plan.side_width, count));
}

/* Those columns of `m` if the back end can use them, or else room for them. */
static view local_columns(linear_system *s, located m, span range, room_id id)
{
    const view part = columns(m.matrix, range);

    if (m.resident)
        return part;
    return reserve_like(s->q.backend, &s->memory.rooms[id], part, part.type, "right-hand sides");
}

static view given_columns(linear_system *s, located b, span range)
{
    const view local = local_columns(s, b, range, ROOM_RIGHT_SIDES);

    if (!b.resident)
        upload(s->q, columns(b.matrix, range), local);
    return local;
}

void check_right_sides(linear_system *s, located b)
{
    const int64_t count = is_empty(b.matrix) ? 0 : b.matrix.cols;

    for (span range = block_at(s, 0, count); length(range) > 0 && !failed(s->q);
         range = block_at(s, range.end, count))
        measure_finite(s, "b", given_columns(s, b, range), range.begin, false);
}

/* R B for the columns in `range`, each scaled by a power of two to a norm near 1. */
static view scale_in(task *t, span range)
{
    linear_system *s = t->op.system;
    const view scaled = room_for(s->q, &s->memory, ROOM_B, s->a.type, s->a.rows, length(range));
    const view given = t->b.matrix.data ? given_columns(s, t->b, range) : scaled;

    t->figures =
        mirror_for(s->q, &s->memory, MIRROR_COLUMNS, STRIA_DOUBLE, length(range), FIGURE_COUNT);
    if (!t->b.matrix.data) {
        set_zero(s->q, scaled);
        set_identity(s->q, rows(scaled, range));
    }

    const double *norms = measure_columns(s, given, no_view()).largest;
    for (int64_t j = 0; norms && j < given.cols; j++)
        host_column(t->figures, GIVEN_NORM)[j] = norms[j];
    if (s->report.equilibrated)
        norms = measure_columns(s, given, t->op.left.forward).largest;
    for (int64_t j = 0; norms && j < given.cols; j++) {
        host_column(t->figures, SHRINK)[j] = normalizer(norms[j]);
        host_column(t->figures, RESTORE)[j] = 1 / normalizer(norms[j]);
    }
    publish_mirror(s->q, t->figures);
    copy_as(
        s->q, given, scaled,
        (copy_mode){t->op.left.forward, column(t->figures.shared, SHRINK), t->conjugate, false});
    return scaled;
}

/* An error that is small beside Y may lie in an unknown that C enlarges: the worst of
 * max C |y| / |C y|. */
static double magnification_of(const linear_operator *op, view y)
{
    linear_system *s = op->system;
    double worst = 1;

    if (!op->right.host)
        return worst;

    const long double top = largest_of(op->right.host, y.rows);
    const mirror weights = mirror_for(s->q, &s->memory, MIRROR_WEIGHTS, STRIA_DOUBLE, y.cols, 1);
    double *y_norms = host_column(weights, 0);
    const double *norms = measure_columns(s, y, no_view()).largest;

    for (int64_t j = 0; norms && j < y.cols; j++)
        y_norms[j] = norms[j];
    norms = measure_columns(s, y, op->right.forward).largest;
    for (int64_t j = 0; norms && j < y.cols; j++)
        worst = fmax(worst, (double)(top * y_norms[j] / norms[j])); /* which ignores 0 / 0 */
    return worst;
}

/* With no residual, what the factors' own backward error does to X. It is 0 with no estimates. */
static double unchecked_error(const task *t)
{
    const linear_system *s = t->op.system;
    const double condition =
        fmin(1 / s->report.rcond, t->magnification / s->report.rcond_equilibrated);

    return isnan(condition) ? 0
                            : condition * fmax(epsilon_of(s->a.type), s->saved.header.trial_error);
}

/* Stores X = C Y, and returns the backward error of what was stored. */
static double scale_out(const task *t, span range, refinement *block)
{
    linear_system *s = t->op.system;
    const view x = local_columns(s, t->x, range, ROOM_ANSWER_BLOCK);
    const double smallest_normal = is_single(x.type) ? FLT_MIN : DBL_MIN;
    bool underflowed = false;
    bool vanished = false;

    copy_as(
        s->q, block->y, x,
        (copy_mode){t->op.right.forward, column(t->figures.shared, RESTORE), t->conjugate, false});

    const double *norms = measure_columns(s, x, no_view()).largest;
    for (int64_t j = 0; norms && j < x.cols; j++) {
        const bool wanted = host_column(t->figures, GIVEN_NORM)[j] > 0;

        if (!isfinite(norms[j]))
            backend_fail(s->q.backend, STRIA_NON_FINITE,
                         "the solution for right-hand side %" PRId64 " overflows",
                         range.begin + j + 1);
        underflowed |= wanted && norms[j] < smallest_normal;
        vanished |= wanted && norms[j] == 0;
    }
    if (!t->x.resident)
        download(s->q, x, columns(t->x.matrix, range));
    if (!s->has_matrix)
        return vanished ? 1 : NAN;
    if (underflowed) { /* digits that Y had may be lost */
        copy_as(s->q, x, block->y,
                (copy_mode){t->op.right.inverse, column(t->figures.shared, SHRINK), t->conjugate,
                            false});
        take_residual(&t->op, block);
    }
    return vanished ? 1 : unscaled_error(&t->op, block);
}

/* False if the factors are in low precision and refinement fell short. */
static bool solve_block(task *t, span range)
{
    linear_system *s = t->op.system;
    refinement block = refine(&t->op, scale_in(t, range));

    if (is_mixed(s) && !(block.error <= tolerated_error(s->a)))
        return false;
    t->steps = greatest(t->steps, block.steps);
    const double error = scale_out(t, range, &block);
    t->error = s->has_matrix ? worse(t->error, error) : fmax(t->error, error);
    if (!s->has_matrix)
        t->magnification = fmax(t->magnification, magnification_of(&t->op, block.y));
    if (t->bounded)
        widen_envelope(&t->op, t->widest, &block);
    return true;
}

/* NULL, or the reason why low-precision factors did not do. */
static const char *solve_blocks(task *t)
{
    linear_system *s = t->op.system;
    const int64_t count = t->x.matrix.cols;

    t->widest = start_envelope(s);
    t->error = s->has_matrix ? 0 : NAN;
    t->steps = 0;
    for (span range = block_at(s, 0, count); length(range) > 0 && !failed(s->q);
         range = block_at(s, range.end, count)) {
        if (!solve_block(t, range))
            return "mixed precision given up: refinement did not converge";
        report_progress(s->options, s->q, "solve", (double)range.end / (double)count);
    }
    if (!t->bounded)
        return NULL;

    /* Refinement makes the residual small in norm, which for a graded matrix may not be enough. */
    t->forward = bound_forward_error(&t->op, t->widest);
    if (is_mixed(s) && !(t->forward.bound < 1))
        return "mixed precision given up: the answer may have no correct digit";
    return NULL;
}

findings solve_right_sides(linear_system *s, stria_operation operation, located b, located x)
{
    const bool bounded = s->has_matrix && !s->options->skip_condition;
    task t = {.op = operator_of(s, (operation != STRIA_PLAIN) != s->flipped),
              .conjugate = operation == STRIA_CONJUGATE_TRANSPOSE,
              .bounded = bounded,
              .b = b,
              .x = x,
              .forward = {.bound = bounded ? 0 : NAN}};
    const char *shortfall = is_empty(x.matrix) || failed(s->q) ? NULL : solve_blocks(&t);

    if (shortfall) {
        fall_back(s, shortfall);
        solve_blocks(&t);
    }

    findings found = {s->report, s->has_matrix ? t.forward.likely : unchecked_error(&t)};
    found.report.right_hand_sides = x.matrix.cols;
    if (!failed(s->q)) {
        found.report.residual_checked = s->has_matrix;
        found.report.refinement_steps = t.steps;
        found.report.backward_error = t.error;
        found.report.forward_error = t.forward.bound;
    }
    return found;
}
