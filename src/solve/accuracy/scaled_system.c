#include "solve/accuracy/scaled_system.h"

scaled_matrix scaled_matrix_of(scaled_system *s, bool transpose)
{
    return (scaled_matrix){
        .system = s,
        .transposed = transpose,
        .left = transpose ? s->col_scaling : s->row_scaling,
        .right = transpose ? s->row_scaling : s->col_scaling,
        .norm = transpose ? s->norms.one : s->norms.infinity,
        .scaled_norm = transpose ? s->scaled_norms.one : s->scaled_norms.infinity,
    };
}

void subtract_scaled_product(const scaled_matrix *m, queue q, view y, view r)
{
    scaled_system *s = m->system;
    const matrix_operator a = s->matrix;

    if (!m->left.host) {
        a.ops->subtract_product(a.owner, q, m->transposed, y, r);
        return;
    }

    const view x = work_matrix(q, s->memory, FOR_UNSCALED, y.type, y.rows, y.cols);
    const view product = work_matrix(q, s->memory, FOR_PRODUCT, y.type, y.rows, y.cols);
    copy_as(q, y, x, (copy_mode){.row_scale = m->right.forward});
    set_zero(q, product);
    a.ops->subtract_product(a.owner, q, m->transposed, x, product);
    copy_as(q, product, r, (copy_mode){.row_scale = m->left.forward, .add = true});
}

void apply_inverse(const scaled_matrix *m, queue q, view r, view z)
{
    scaled_system *s = m->system;
    const view rounded =
        is_mixed(s) ? work_matrix(q, s->memory, FOR_ROUNDED, s->factors.type, r.rows, r.cols) : z;

    copy(q, r, rounded);
    s->factors.ops->solve(s, q, m->transposed ? STRIA_TRANSPOSE : STRIA_PLAIN, rounded);
    if (is_mixed(s))
        copy(q, rounded, z);
}
