/* Condition estimates, and trials of how close the factors are to the matrix. */
#include "backend/queue.h"
#include "solve/estimate.h"
#include "solve/measure.h"
#include "solve/operator.h"

/* An inverse that overflows belongs to a matrix that is singular for all purposes. */
static double reciprocal_condition(linear_system *s, long double norm, weighted_inverse inverse)
{
    const long double condition = norm * estimate_norm(s, inverse);

    if (failed(s->q))
        return NAN;
    return condition > 0 && isfinite(condition) ? (double)fminl(1 / condition, 1) : 0;
}

/* The caller's matrix has the 1-norm that its transpose has as infinity norm. */
void report_condition(linear_system *s)
{
    const linear_operator given = operator_of(s, s->flipped);
    const linear_operator other = operator_of(s, !s->flipped);
    const weighted_inverse unscaled = {given.right.host, given.left.host,
                                       s->flipped}; /* C S^-1 R */
    stria_report *report = &s->report;

    report->rcond = report->rcond_equilibrated =
        reciprocal_condition(s, other.scaled_norm, (weighted_inverse){.adjoint = s->flipped});
    if (report->equilibrated)
        report->rcond = reciprocal_condition(s, other.norm, unscaled);
}

/* Entries in [-1/2, 1/2) with no pattern that a matrix is likely to share; the same in every run.
 */
static void fill_irregularly(linear_system *s, view x)
{
    const mirror values = mirror_for(s->q, &s->memory, MIRROR_WEIGHTS, STRIA_DOUBLE, x.rows, 1);
    uint64_t state = 1;

    for (int64_t i = 0; !failed(s->q) && i < x.rows; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U; /* Knuth's generator */
        host_column(values, 0)[i] = (double)(state >> 11) * 0x1p-53 - 0.5;
    }
    publish_mirror(s->q, values);
    copy(s->q, values.shared, x);
}

/* Rounding to float can turn a singular S into a harmless M = L U, whose condition says nothing of
 * S. The error of refinement is multiplied by G = I - M^-1 S in each step, and S^-1 = (I - G)^-1
 * M^-1. A direction that M has wrong is one that G keeps, and the power method brings it out. */
bool factors_resolve_matrix(linear_system *s)
{
    enum { POWER_STEPS = 3 };
    const double tolerated_ratio = 0.5;
    const linear_operator op = operator_of(s, false);
    const view z = room_for(s->q, &s->memory, ROOM_Y, s->a.type, s->a.rows, 1);
    const view r = room_for(s->q, &s->memory, ROOM_RESIDUAL, s->a.type, s->a.rows, 1);
    const view change = room_for(s->q, &s->memory, ROOM_TRIAL, s->a.type, s->a.rows, 1);
    double before = 0;

    fill_irregularly(s, r);
    apply_inverse(&op, r, z);
    for (int step = 0; step < POWER_STEPS; step++) {
        if (step == POWER_STEPS - 1)
            before = largest_modulus(s, z);
        set_zero(s->q, r);
        subtract_image(&op, z, r);
        apply_inverse(&op, r, change);
        copy_as(s->q, change, z, (copy_mode){.add = true});
    }
    return isfinite(before) && largest_modulus(s, z) <= tolerated_ratio * before;
}

double trial_error(linear_system *s)
{
    const linear_operator op = operator_of(s, false);
    const view y = room_for(s->q, &s->memory, ROOM_Y, s->a.type, s->a.rows, 1);
    const view r = room_for(s->q, &s->memory, ROOM_RESIDUAL, s->a.type, s->a.rows, 1);

    fill_irregularly(s, r);
    apply_inverse(&op, r, y);

    const long double size = op.scaled_norm * largest_modulus(s, y) + largest_modulus(s, r);
    subtract_image(&op, y, r);
    return (double)(largest_modulus(s, r) / size);
}
