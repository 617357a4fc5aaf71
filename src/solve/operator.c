#include "solve/operator.h"

#include "backend/queue.h"
#include "lu/substitute.h"

linear_operator operator_of(linear_system *s, bool transpose)
{
    return (linear_operator){
        .system = s,
        .transposed = transpose,
        .a = transpose ? transposed(s->a) : s->a,
        .left = transpose ? s->col_scaling : s->row_scaling,
        .right = transpose ? s->row_scaling : s->col_scaling,
        .norm = transpose ? s->norms.one : s->norms.infinity,
        .scaled_norm = transpose ? s->scaled_norms.one : s->scaled_norms.infinity,
    };
}

void subtract_image(const linear_operator *op, view y, view r)
{
    linear_system *s = op->system;

    if (!s->report.equilibrated) {
        subtract_product(s->q, op->a, y, r, PRODUCT_EXACT);
        return;
    }

    const view x = room_for(s->q, &s->memory, ROOM_UNSCALED, y.type, y.rows, y.cols);
    const view product = room_for(s->q, &s->memory, ROOM_PRODUCT, y.type, y.rows, y.cols);
    copy_as(s->q, y, x, (copy_mode){.row_scale = op->right.forward});
    set_zero(s->q, product);
    subtract_product(s->q, op->a, x, product, PRODUCT_EXACT);
    copy_as(s->q, product, r, (copy_mode){.row_scale = op->left.forward, .add = true});
}

void apply_inverse(const linear_operator *op, view r, view z)
{
    linear_system *s = op->system;
    const view rounded =
        is_mixed(s) ? room_for(s->q, &s->memory, ROOM_ROUNDED, s->lu.a.type, r.rows, r.cols) : z;

    copy(s->q, r, rounded);
    lu_substitute(s->q, op->transposed ? STRIA_TRANSPOSE : STRIA_PLAIN, s->lu.a, s->lu.pivots,
                  rounded);
    if (is_mixed(s))
        copy(s->q, rounded, z);
}
