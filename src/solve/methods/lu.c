/* LU in the memory of the back end. */
#include "factor/lu/invert.h"
#include "factor/lu/substitute.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/methods/methods.h"

lu_work lu_work_for(const scaled_system *s, view a)
{
    return (lu_work){.a = a,
                     .pivots = s->factors.table.interchanges.shared,
                     .zero_pivot = work_matrix(s->q, s->memory, FOR_FACTORING, STRIA_INT64, 1, 1),
                     .pivoting = s->factors.pivoting,
                     .policy = {.stripe_width = s->options->stripe_width, .gemm = products_for(s)}};
}

static void factor(scaled_system *s)
{
    const bool by_rows = lu_wants_row_major(s->q.backend, s->a.rows, s->factors.pivoting);
    const lu_work lu = lu_work_for(s, load_scaled_matrix(s, by_rows));

    lu_factor(s->q, &lu, s->options);
    tabulate_upper(s, lu.a, between(0, lu.a.cols));
}

static void solve(const scaled_system *s, queue q, stria_operation operation, view b)
{
    lu_substitute(q, operation, s->factors.in_core, interchanges_in(&s->factors), b);
}

static void invert(const scaled_system *s, view x)
{
    lu_invert(s->q, s->factors.in_core, interchanges_in(&s->factors), x, s->options);
}

const factorization_ops lu_in_core = {"LU", .has_pivots = true, .factor = factor, .solve = solve,
                                      .invert = invert};
