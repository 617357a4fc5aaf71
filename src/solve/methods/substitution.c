/* A triangular matrix is its own factor, and is used where it is, in any tier. */
#include "out_of_core/substitute_stored.h"
#include "solve/linear_system.h"
#include "solve/methods/methods.h"

static void factor(scaled_system *s)
{
    const view pivots = s->factors.table.diagonal.shared;

    copy_as(s->q, s->diagonal.shared, pivots, (copy_mode){.row_scale = s->row_scaling.forward});
    copy_as(s->q, pivots, pivots, (copy_mode){.row_scale = s->col_scaling.forward});
}

static void unscale(queue q, view b, scaling by, bool conjugate)
{
    if (by.host || (conjugate && is_complex(b.type)))
        copy_as(q, b, b, (copy_mode){.row_scale = by.inverse, .conjugate = conjugate});
}

/* S^-1 = C^-1 A^-1 R^-1 */
static void solve(const scaled_system *s, queue q, stria_operation operation, view b)
{
    stored_matrix *a = &((linear_system *)s->factors.owner)->matrix;
    const bool transpose = operation != STRIA_PLAIN;
    const bool conjugate = operation == STRIA_CONJUGATE_TRANSPOSE;
    const stored_triangle t = {&a->entries, PART_WHOLE,
                               .upper = (s->structure == STRIA_STRUCTURE_UPPER) != a->transposed};

    unscale(q, b, transpose ? s->col_scaling : s->row_scaling, conjugate);
    solve_stored_triangle(a->pipe, q, transpose != a->transposed ? STRIA_TRANSPOSE : STRIA_PLAIN, t,
                          b);
    unscale(q, b, transpose ? s->row_scaling : s->col_scaling, conjugate);
}

static void invert(const scaled_system *s, view x)
{
    set_identity(s->q, x);
    solve(s, s->q, STRIA_PLAIN, x);
}

const factorization_ops substitution = {"triangular substitution", FORM_TRIANGLE, .factor = factor,
                                        .solve = solve, .invert = invert};
