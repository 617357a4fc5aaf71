/* The fast method: R from the Cholesky factorization of M^H M, which is nearly all one product.
 *
 * Forming M^H M squares the condition, so R serves only as a preconditioner, and the answer is
 * refined with residuals of M itself. Each correction multiplies the error by
 *
 *     E = I - (M S R^-1)^H (M S R^-1),
 *
 * and the refined answer is as accurate as that of QR. The norm of E is measured against M with
 * random vectors w. If |E w| is small for all of them, M has full rank and refinement converges. */
#include "core/context.h"
#include "factor/cholesky/factor.h"
#include "solve/least_squares/least_norm.h"
#include "solve/least_squares/measure.h"
#include "solve/least_squares/methods.h"
#include "solve/least_squares/pseudoinverse.h"
#include "solve/least_squares/rank.h"
#include "solve/least_squares/residual.h"
#include "solve/least_squares/singular_values.h"

#include <math.h>
#include <stdio.h>

/* cuBLAS shares out the long inner dimension of a GEMM, but not that of a SYRK, which for few
 * columns leaves most of a GPU idle. On an H200 the two are level at this many. */
enum { GPU_GEMM_COLUMNS = 1024 };

void add_to_gram_matrix(queue q, view block, view gram)
{
    if (q.backend->device == STRIA_DEVICE_GPU && gram.cols <= GPU_GEMM_COLUMNS)
        subtract_product_as(q, transposed(block), block, gram, (gemm_mode){.conjugate_b = true});
    else
        herk(q, transposed(block), gram, GEMM_INT8);
}

/* On a CPU a block is about a second's work, so that the caller can follow and cancel it. */
static int64_t gram_block_rows(const lstsq_problem *ls)
{
    const int64_t in_a_second = greatest((INT64_C(1) << 35) / (ls->n * ls->n), 1024);

    return ls->q.backend->device == STRIA_DEVICE_GPU ? ls->block_rows
                                                     : least(ls->block_rows, in_a_second);
}

/* One pass. It leaves -(M^H M)^T in the lower triangle of `gram`, and the gradient at X = 0. */
static void form_gram_matrix(lstsq_problem *ls, view gram, bool measuring)
{
    const queue q = ls->q;

    set_zero(q, gram);
    set_zero(q, ls->correction);
    for (span range = {0}; next_block(q, &ls->m, gram_block_rows(ls), "measure", &range);) {
        const view block = block_of(q, &ls->m, range);

        if (measuring)
            measure_block(ls, block);
        add_to_gram_matrix(q, block, gram);
        if (!ls->wide)
            add_to_gradient(q, block, block_of(q, &ls->b, range), ls->correction);
    }
}

bool factor_gram_matrix(lstsq_problem *ls, view gram)
{
    const view flag = pivot_column(ls, PIVOTS_FLAG, 1);
    int64_t bad_pivot = 0;

    negate(ls, gram);
    cholesky_factor(ls->q, &(cholesky_work){.a = gram, .bad_pivot = flag}, &ls->context->options);
    download(ls->q, flag, packed(&bad_pivot, STRIA_INT64, 1, 1));
    return bad_pivot == 0;
}

/* The largest |E w|. The same pass forms the gradient at the present X. */
static double test_against_matrix(lstsq_problem *ls)
{
    const queue q = ls->q;
    const view both = lstsq_matrix(ls, LSTSQ_PROBES, ls->n, 2 * (int64_t)GRAM_PROBES);
    const view y = columns(both, between(0, GRAM_PROBES));
    const view z = columns(both, between(GRAM_PROBES, both.cols));
    double largest = 0;

    /* Y = S R^-1 W, and Z = M^H M Y */
    fill_random(q, y);
    apply_pseudoinverse(ls, y);
    set_zero(q, z);
    set_zero(q, ls->correction);
    for (span range = {0}; next_block(q, &ls->m, ls->block_rows, "check", &range);) {
        const view block = block_of(q, &ls->m, range);
        const view images = lstsq_matrix(ls, LSTSQ_PROBE_IMAGES, block.rows, GRAM_PROBES);

        set_zero(q, images);
        subtract_product(q, block, y, images, GEMM_NATIVE);
        add_to_gradient(q, block, images, z);
        if (!ls->wide)
            add_to_gradient(q, block, residual_of(ls, block, range), ls->correction);
    }

    /* E W = W - R^-H S Z */
    conjugate_in_place(q, z);
    apply_pseudoinverse_adjoint(ls, z);
    negate(ls, z);
    fill_random(q, y);
    copy_as(q, y, z, (copy_mode){.add = true});

    const double *norms = norms_of(ls, z, VECTOR_TEMPORARY);
    for (int j = 0; norms && j < GRAM_PROBES; j++)
        largest = isfinite(norms[j]) ? fmax(largest, norms[j]) : INFINITY;
    return largest;
}

/* |E| is also the relative error of the squares of R's singular values. */
static bool is_good_enough(const lstsq_problem *ls, double error)
{
    if (ls->options.triangle.data && error > 32 * (double)ls->n * machine_epsilon(ls))
        return false;
    return corrections_for(ls, error) <= MOST_CORRECTIONS;
}

static bool give_up(lstsq_problem *ls, const char *why)
{
    (void)snprintf(ls->report.fallback, sizeof ls->report.fallback, "normal equations: %s", why);
    return false;
}

bool solve_normal_equations(lstsq_problem *ls)
{
    const view square = lstsq_matrix(ls, LSTSQ_TRIANGLE, ls->n, ls->n);
    const view gram = ls->m.by_rows ? square : transposed(square); /* in the order of M^T */
    const char *const too_ill = "the matrix is too ill-conditioned for them";

    form_gram_matrix(ls, gram, true);
    if (!choose_scales(ls))
        return give_up(ls, "the squares of the entries leave the range");
    if (ls->m.scales.data)
        form_gram_matrix(ls, gram, false);

    const bool is_definite = factor_gram_matrix(ls, gram);
    adopt_triangle(ls, transposed(gram));
    if (!is_definite || !has_full_rank(ls))
        return give_up(ls, "the matrix is rank-deficient, or too ill-conditioned for them");

    /* |E| is seldom below this, so the pass that measures it can be saved. */
    if (!is_good_enough(ls, machine_epsilon(ls) / 16 / pow(rcond_of(ls->scaled), 2)))
        return give_up(ls, too_ill);
    if (!ls->wide) {
        set_zero(ls->q, ls->x);
        apply_correction(ls);
    }

    const double error = test_against_matrix(ls);
    if (!is_good_enough(ls, error))
        return give_up(ls, too_ill);
    deliver_triangle(ls);
    if (ls->wide)
        solve_for_least_norm(ls, error);
    else
        refine_tall(ls, error);
    return true;
}
