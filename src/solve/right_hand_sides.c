#include "solve/right_hand_sides.h"

#include "core/context.h"
#include "solve/accuracy/inverse.h"
#include "solve/accuracy/norms.h"
#include "solve/factorize.h"
#include "solve/promotion.h"

#include <inttypes.h>

typedef struct rhs_solve {
    linear_system *system;
    scaled_matrix matrix;
    bool conjugate;        /* A^H X = B is solved as A^T conj(X) = conj(B) */
    bool bounded;          /* whether the forward error is wanted */
    bool is_componentwise; /* as in `refinement` */
    double goal;           /* the backward error up to which full factors need no refinement */
    located b, x;

    /* Over the blocks so far. */
    double error;
    error_bound gathered;
    forward_error forward;
    double magnification;
    int64_t steps;
    bool underflows;
} rhs_solve;

static span block_at(const scaled_system *s, int64_t begin, view b)
{
    const int64_t width = greatest(s->rhs_width / columns_for_each(s->a.type, b.type), 1);

    return between(begin, least(begin + width, b.cols));
}

/* Those columns of `m` if the back end can use them, or else workspace for them. */
static view local_columns(scaled_system *s, located m, span range, work_purpose purpose)
{
    const view part = columns(m.matrix, range);

    return m.resident ? part : work_like(s->q, s->memory, purpose, part);
}

static view given_columns(scaled_system *s, located b, span range)
{
    const view local = local_columns(s, b, range, FOR_GIVEN);

    if (!b.resident)
        upload(s->q, columns(b.matrix, range), local);
    return local;
}

void check_right_hand_sides(linear_system *system, located b)
{
    scaled_system *s = &system->scaled;

    /* Once B is converted, a message could not name the place. */
    if (is_empty(b.matrix) || (s->side.id != s->q.id && b.matrix.type == s->a.type))
        return;
    for (span range = block_at(s, 0, b.matrix); length(range) > 0 && !failed(s->q);
         range = block_at(s, range.end, b.matrix)) {
        const view given = given_columns(s, b, range);

        check_finite_columns(s, given, measure_columns(s, given, no_view()).largest, range.begin);
    }
}

/* Fills the block with R B for the columns in `range`, each scaled by a power of two to a norm
 * near 1. Returns the columns as they were given, but in the type of the matrix. */
static view scale_in(const rhs_solve *t, span range, refinement *block)
{
    scaled_system *s = t->matrix.system;
    const view norms = block->norms.shared;
    const view left = t->matrix.left.forward;
    const view local = t->b.matrix.data ? given_columns(s, t->b, range) : block->b;
    const view given = space_in_matrix_type(s, local);
    norm_request request = {.largest = column(norms, GIVEN_B_NORM),
                            .unit_scales = columns(norms, between(SHRINK, RESTORE + 1))};

    if (!t->b.matrix.data) {
        set_zero(s->q, given);
        set_identity(s->q, rows(given, range));
    }
    convert_to_matrix_type(s, local, given);
    column_norms(s->q, given, request);
    if (left.data)
        column_norms(s->q, given,
                     (norm_request){.weights = left,
                                    .largest = column(norms, B_NORM),
                                    .unit_scales = request.unit_scales});
    copy_as(s->q, given, block->b, (copy_mode){left, column(norms, SHRINK), t->conjugate, false});
    block->is_given = true;
    return given;
}

/* Stores X = C Y, and returns the backward error of what was stored. */
static double scale_out(rhs_solve *t, span range, refinement *block)
{
    scaled_system *s = t->matrix.system;
    const scaling *right = &t->matrix.right;
    const view norms = block->norms.shared;
    const view local = local_columns(s, t->x, range, FOR_ANSWER_BLOCK);
    const view x = space_in_matrix_type(s, local);
    bool underflowed = false;
    bool vanished = false;

    for (int64_t j = 0; j < x.cols && !failed(s->q); j++) {
        const double exact =
            given_y_norms(&t->matrix, block)[j] * host_column(block->norms, RESTORE)[j];
        const double size = is_single(x.type) ? (float)exact : exact;
        const bool wanted = host_column(block->norms, GIVEN_B_NORM)[j] > 0;

        if (!isfinite(size))
            backend_fail(s->q.backend, STRIA_NON_FINITE,
                         "the solution for right-hand side %" PRId64 " overflows",
                         range.begin + j % length(range) + 1);
        underflowed |= wanted && size < (is_single(x.type) ? FLT_MIN : DBL_MIN);
        vanished |= wanted && size == 0;
    }
    copy_as(s->q, block->y, x,
            (copy_mode){right->forward, column(norms, RESTORE), t->conjugate, false});
    convert_from_matrix_type(s, x, local);
    if (!t->x.resident)
        download(s->q, local, columns(t->x.matrix, range));
    t->underflows |= underflowed;
    if (!has_matrix(s))
        return vanished ? 1 : NAN;
    if (underflowed) { /* digits that Y had may be lost */
        copy_as(s->q, x, block->y,
                (copy_mode){right->inverse, column(norms, SHRINK), t->conjugate, false});
        take_residual(&t->matrix, block);
    }
    return vanished ? 1 : given_error(&t->matrix, block);
}

/* Stable factors in full precision give NaN only where the answer overflows. */
static bool has_fallen_short(const scaled_system *s, const refinement *block)
{
    return block->error > tolerated_error(s->a) || (is_mixed(s) && isnan(block->error));
}

/* False if the factors were replaced meanwhile. */
static bool solve_block(rhs_solve *t, span range)
{
    scaled_system *s = t->matrix.system;
    refinement block =
        start_refinement(&t->matrix, length(range) * columns_for_each(s->a.type, t->x.matrix.type));
    const view given = scale_in(t, range, &block);
    const bool was_queued = t->system->state == FACTORS_QUEUED;

    block.is_componentwise = t->is_componentwise;
    solve_once(&t->matrix, &block);
    if (is_mixed(s) || block.is_componentwise || block.error > t->goal)
        refine(&t->matrix, &block);
    if (!failed(s->q))
        check_finite_columns(s, given, host_column(block.norms, GIVEN_B_NORM), range.begin);

    /* Certifying by refinement takes the block's workspace. */
    if (!accept_factors(t->system) || (was_queued && s->certificate.needs_refinement))
        return false;
    if (has_fallen_short(s, &block) &&
        fall_back(t->system, is_mixed(s) ? "mixed precision given up: refinement did not converge"
                                         : "LU given up: refinement did not converge"))
        return false;
    if (failed(s->q))
        return true;

    t->steps = greatest(t->steps, block.steps);
    const double error = scale_out(t, range, &block);
    t->error = has_matrix(s) ? worse(t->error, error) : fmax(t->error, error);
    if (!has_matrix(s))
        t->magnification = fmax(t->magnification, magnification_of(&t->matrix, &block));
    if (t->bounded)
        add_to_bound(&t->matrix, &t->gathered, &block);
    return true;
}

/* False if it is to be done again, with other factors or more refinement. */
static bool solve_blocks(rhs_solve *t)
{
    scaled_system *s = t->matrix.system;
    const int64_t count = t->x.matrix.cols;

    t->matrix = scaled_matrix_of(s, t->matrix.transposed); /* a fallback may have scaled it anew */
    t->gathered = (error_bound){0};
    t->error = has_matrix(s) ? 0 : NAN;
    t->steps = 0;
    t->underflows = false;
    s->solved = 0;
    for (span range = block_at(s, 0, t->x.matrix); length(range) > 0 && !failed(s->q);
         range = block_at(s, range.end, t->x.matrix)) {
        if (!solve_block(t, range))
            return false;
        s->solved = (double)range.end / (double)count;
        report_progress(s->options, s->q, "solve", s->solved);
    }
    if (!t->bounded || failed(s->q))
        return true;

    /* Refinement makes the residual small in norm, which for a graded matrix may not be enough. */
    t->forward = finish_bound(&t->matrix, &t->gathered);
    if (!t->is_componentwise && is_improvable(&t->matrix, t->forward)) {
        t->is_componentwise = true;
        return false;
    }

    /* In float the bound of any large system is above 1, so there the likely error decides. */
    return (is_single(s->a.type) ? t->forward.likely : t->forward.bound) < 1 || !is_mixed(s) ||
           !fall_back(t->system, "mixed precision given up: the answer may have no correct digit");
}

/* With no residual, what the factors' own backward error does to X. It is 0 with no estimates. */
static double unchecked_error(const rhs_solve *t)
{
    const scaled_system *s = t->matrix.system;
    const certificate *c = &s->certificate;
    const double condition = fmin(1 / c->rcond, t->magnification / c->rcond_equilibrated);

    return isnan(condition) ? 0 : condition * fmax(epsilon_of(s->a.type), c->trial_error);
}

/* A step of refinement is nearly free beside a factorization, but doubles the cost of a solve. */
static double goal_for(const linear_system *s, int64_t count)
{
    const view a = s->scaled.a;

    return s->needs.factored || count > PROBES ? plain_goal(a) : strictest_goal(a);
}

static bool invert_at_once(rhs_solve *t)
{
    return !t->b.matrix.data && t->x.resident &&
           checked_inverse(t->matrix.system, t->x.matrix, &t->error, &t->forward);
}

solve_outcome solve_right_hand_sides(linear_system *s, stria_operation operation, located b,
                                     located x)
{
    scaled_system *scaled = &s->scaled;
    const bool bounded = has_matrix(scaled) && !scaled->options->skip_condition;
    rhs_solve t = {
        .system = s,
        .matrix = scaled_matrix_of(scaled, (operation != STRIA_PLAIN) != scaled->flipped),
        .conjugate = operation == STRIA_CONJUGATE_TRANSPOSE,
        .bounded = bounded,
        .goal = goal_for(s, x.matrix.cols * columns_for_each(scaled->a.type, x.matrix.type)),
        .b = b,
        .x = x};

    for (bool done = is_empty(x.matrix) || failed(s->q) || invert_at_once(&t); !done;)
        done = solve_blocks(&t);
    accept_factors(s);

    solve_outcome found = {s->report, has_matrix(scaled) ? t.forward.likely : unchecked_error(&t),
                           t.underflows};
    found.report.right_hand_sides = x.matrix.cols;
    if (!failed(s->q)) {
        found.report.residual_checked = has_matrix(scaled);
        found.report.refinement_steps = t.steps;
        found.report.backward_error = t.error;
        found.report.forward_error = bounded ? t.forward.bound : NAN;
    }
    return found;
}
