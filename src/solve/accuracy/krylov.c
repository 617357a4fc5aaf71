/* The generalized conjugate residual method, which has the iterates of flexible GMRES.
 *
 * Each step solves with the factors for a direction p, and makes its image w = -S p orthonormal to
 * the earlier ones. Whatever is done to an image is done to its direction, so the two are stacked
 * in one column, as are the residual and the solution:
 *
 *     | w |     | r - S z |
 *     | p |     |    z    |
 */
#include "solve/accuracy/krylov.h"

#include "core/context.h"
#include "solve/accuracy/norms.h"

#include <complex.h>

/* The method stalls until it has met each direction that the factors have wrong, so it is not
 * judged at once. A step costs some 300 / n of a factorization, and a tenth of one is worth
 * risking. */
enum { FEWEST_STEPS = 4, ROWS_PER_STEP = 3000 };

enum { MINUS_ONE, LENGTH_RECIPROCAL, SCALAR_COUNT };

typedef struct krylov {
    scaled_system *system;
    int64_t n;
    view conjugate; /* n x 1 */
    view terms;     /* KRYLOV_STEPS x 1 */
    mirror scalars;
} krylov;

static view upper_half(const krylov *k, view stacked)
{
    return rows(stacked, between(0, k->n));
}

static view lower_half(const krylov *k, view stacked)
{
    return rows(stacked, between(k->n, 2 * k->n));
}

/* W^H w, for the upper halves W of `basis` and w of `v`. The table has only C - A B, so this is the
 * negated conjugate of 0 - W^T conj(w). */
static view inner_products(const krylov *k, view basis, view v)
{
    const queue q = k->system->q;
    const view terms = rows(k->terms, between(0, basis.cols));

    copy_as(q, upper_half(k, v), k->conjugate, (copy_mode){.conjugate = true});
    set_zero(q, terms);
    subtract_product(q, transposed(upper_half(k, basis)), k->conjugate, terms, GEMM_NATIVE);
    copy_as(q, terms, terms,
            (copy_mode){.col_scale = column(k->scalars.shared, MINUS_ONE), .conjugate = true});
    return terms;
}

/* v <- v - basis (W^H w) */
static void project_out(const krylov *k, view basis, view v)
{
    subtract_product(k->system->q, basis, inner_products(k, basis, v), v, GEMM_NATIVE);
}

/* The 2-norm of the upper half. */
static double length_of(const krylov *k, view v)
{
    const double complex *square = fetch_vector(k->system, inner_products(k, v, v));
    return square ? sqrt(creal(*square)) : NAN;
}

static void set_scalar(const krylov *k, int which, double value)
{
    *host_column(k->scalars, which) = value;
    publish_mirror(k->system->q, mirror_column(k->scalars, which));
}

/* Fills column `step` of the basis from `lead`. False if the new image adds nothing. */
static bool extend_basis(const krylov *k, const scaled_matrix *m, view basis, int64_t step,
                         view lead)
{
    const queue q = k->system->q;
    const view v = column(basis, step);

    apply_inverse(m, q, lead, lower_half(k, v));
    set_zero(q, upper_half(k, v));
    subtract_scaled_product(m, q, lower_half(k, v), upper_half(k, v));
    project_out(k, columns(basis, between(0, step)), v);

    const double length = length_of(k, v);
    if (!(length > 0) || isinf(length))
        return false;
    set_scalar(k, LENGTH_RECIPROCAL, 1 / length);
    copy_as(q, v, v, (copy_mode){.col_scale = column(k->scalars.shared, LENGTH_RECIPROCAL)});
    return true;
}

/* Whether the rate so far, even if it doubled, would miss the reduction in the steps allowed. */
static bool is_out_of_reach(int64_t n, double so_far, int64_t steps, double reduction)
{
    return steps >= greatest(FEWEST_STEPS, n / ROWS_PER_STEP) &&
           !(pow(so_far, 2.0 * KRYLOV_STEPS / (double)steps) <= reduction);
}

int64_t solve_by_krylov(const scaled_matrix *m, view r, view z, double reduction, bool *reached)
{
    scaled_system *s = m->system;
    const int64_t n = r.rows;
    const view basis = work_matrix(s->q, s->memory, FOR_KRYLOV, r.type, 2 * n, KRYLOV_STEPS + 2);
    const view state = column(basis, KRYLOV_STEPS);
    const krylov k = {
        .system = s,
        .n = n,
        .conjugate = rows(column(basis, KRYLOV_STEPS + 1), between(0, n)),
        .terms = work_matrix(s->q, s->memory, FOR_KRYLOV_TERMS, r.type, KRYLOV_STEPS, 1),
        .scalars = work_mirror(s->q, s->memory, FOR_KRYLOV_SCALARS, STRIA_DOUBLE, 1, SCALAR_COUNT),
    };
    double so_far = 1;
    int64_t steps = 0;

    *reached = false;
    if (failed(s->q))
        return 0;
    set_scalar(&k, MINUS_ONE, -1);
    copy(s->q, r, upper_half(&k, state));
    set_zero(s->q, lower_half(&k, state));

    const double start = length_of(&k, state);
    view lead = state;
    while (so_far > reduction && steps < KRYLOV_STEPS &&
           !is_out_of_reach(n, so_far, steps, reduction) &&
           extend_basis(&k, m, basis, steps, upper_half(&k, lead))) {
        const view newest = column(basis, steps++);
        const double before = so_far;

        project_out(&k, newest, state);
        so_far = length_of(&k, state) / start;
        /* A residual that hardly moved would give the same direction again. */
        lead = so_far < 0.9 * before ? state : newest;
        report_progress(s->options, s->q, "solve", s->solved);
    }
    copy(s->q, lower_half(&k, state), z);
    *reached = so_far <= sqrt(reduction); /* or at least, another round would get there */
    return steps;
}
