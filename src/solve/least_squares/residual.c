#include "solve/least_squares/residual.h"

#include "solve/least_squares/extended.h"
#include "solve/least_squares/pseudoinverse.h"

#include <math.h>

/* The norm of a matrix seldom exceeds ten times the largest of a few random images (Halko,
 * Martinsson and Tropp, 2011). The first solve counts as one step. */
int corrections_for(const lstsq_problem *ls, double contraction)
{
    int count = 1;

    while (count <= MOST_CORRECTIONS && !(pow(10 * contraction, count + 1) <= machine_epsilon(ls)))
        count++;
    return count;
}

view residual_of(lstsq_problem *ls, view block, span range)
{
    const view r = block_of(ls->q, &ls->b, range);

    subtract_product(ls->q, block, ls->x, r, GEMM_NATIVE);
    return r;
}

void add_to_gradient(queue q, view block, view r, view g)
{
    conjugate_in_place(q, r);
    subtract_product(q, transposed(block), r, g, GEMM_NATIVE);
}

void apply_correction(lstsq_problem *ls)
{
    const view step = ls->correction;
    const view minus_ones = device_vector(ls, VECTOR_MINUS_ONES, ls->k);

    conjugate_in_place(ls->q, step);
    apply_pseudoinverse_adjoint(ls, step);
    apply_pseudoinverse(ls, step);
    copy_as(ls->q, step, ls->x, (copy_mode){.col_scale = minus_ones, .add = true});
}

static void form_gradient(lstsq_problem *ls)
{
    set_zero(ls->q, ls->correction);
    for (span range = {0}; next_block(ls->q, &ls->m, ls->block_rows, "refine", &range);) {
        const view block = block_of(ls->q, &ls->m, range);

        add_to_gradient(ls->q, block, residual_of(ls, block, range), ls->correction);
    }
}

void refine_tall(lstsq_problem *ls, double contraction)
{
    ls->report.refinement_steps = ls->k ? corrections_for(ls, contraction) : 0;
    for (int64_t step = 0; step < ls->report.refinement_steps; step++) {
        if (step > 0)
            form_gradient(ls);
        apply_correction(ls);
    }
    finish_tall(ls);
}

void finish_tall(lstsq_problem *ls)
{
    const view norms = device_vector(ls, VECTOR_RESIDUAL_NORMS, ls->k);

    if (repays_extended_precision(ls)) {
        form_extended_gradient(ls);
        apply_correction(ls);
        ls->report.refinement_steps++;
    }
    for (span range = {0}; ls->k && next_block(ls->q, &ls->m, ls->block_rows, "residual", &range);)
        nrm2(ls->q, residual_of(ls, block_of(ls->q, &ls->m, range), range), norms);
}
