/* Cholesky in the memory of the back end. */
#include "factor/cholesky/substitute.h"
#include "solve/methods/methods.h"

cholesky_work cholesky_work_for(const scaled_system *s, view a)
{
    return (cholesky_work){
        .a = a,
        .bad_pivot = s->factors.table.bad_pivot.shared,
        .policy = {.stripe_width = s->options->stripe_width, .gemm = products_for(s)},
        .stops_early = true};
}

static void factor(scaled_system *s)
{
    const cholesky_work work = cholesky_work_for(s, load_scaled_matrix(s, false));

    cholesky_factor(s->q, &work, s->options);
    copy(s->q, diagonal(work.a), s->factors.table.diagonal.shared);
}

static void solve(const scaled_system *s, queue q, stria_operation operation, view b)
{
    cholesky_substitute(q, operation, s->factors.in_core, b);
}

static void invert(const scaled_system *s, view x)
{
    cholesky_invert(s->q, s->factors.in_core, x, s->options);
}

const factorization_ops cholesky_in_core = {"Cholesky", FORM_CHOLESKY, .factor = factor,
                                            .solve = solve, .invert = invert};
