#include "solve/operator.h"

#include "backend/queue.h"
#include "slabs/substitute_stored.h"

linear_operator operator_of(linear_system *s, bool transpose)
{
    return (linear_operator){
        .system = s,
        .transposed = transpose,
        .left = transpose ? s->col_scaling : s->row_scaling,
        .right = transpose ? s->row_scaling : s->col_scaling,
        .norm = transpose ? s->norms.one : s->norms.infinity,
        .scaled_norm = transpose ? s->scaled_norms.one : s->scaled_norms.infinity,
    };
}

/* r <- r - A x, in one pass over A. */
static void subtract_unscaled(const linear_operator *op, view x, view r)
{
    linear_system *s = op->system;

    if (s->external) {
        s->external->subtract_product(s->external->holder, op->transposed, x, r);
        return;
    }
    for (sweep it = pass_over(&s->pipe, &s->matrix, PART_WHOLE, false); advance(&it);) {
        if (op->transposed == s->stored_transposed)
            subtract_product(s->q, it.block, rows(x, it.columns), r, PRODUCT_EXACT);
        else
            subtract_product(s->q, transposed(it.block), x, rows(r, it.columns), PRODUCT_EXACT);
    }
}

void substitute(linear_system *s, stria_operation operation, view b)
{
    if (s->external)
        s->external->substitute(s->external->holder, operation, b);
    else
        substitute_stored(&s->pipe, operation, &s->factors,
                          s->lu.pivoting ? s->lu.pivots : no_view(), b);
}

void subtract_image(const linear_operator *op, view y, view r)
{
    linear_system *s = op->system;

    if (!s->report.equilibrated) {
        subtract_unscaled(op, y, r);
        return;
    }

    const view x = room_for(s->q, &s->memory, ROOM_UNSCALED, y.type, y.rows, y.cols);
    const view product = room_for(s->q, &s->memory, ROOM_PRODUCT, y.type, y.rows, y.cols);
    copy_as(s->q, y, x, (copy_mode){.row_scale = op->right.forward});
    set_zero(s->q, product);
    subtract_unscaled(op, x, product);
    copy_as(s->q, product, r, (copy_mode){.row_scale = op->left.forward, .add = true});
}

void apply_inverse(const linear_operator *op, view r, view z)
{
    linear_system *s = op->system;
    const view rounded =
        is_mixed(s) ? room_for(s->q, &s->memory, ROOM_ROUNDED, s->lu.a.type, r.rows, r.cols) : z;

    copy(s->q, r, rounded);
    substitute(s, op->transposed ? STRIA_TRANSPOSE : STRIA_PLAIN, rounded);
    if (is_mixed(s))
        copy(s->q, rounded, z);
}
