/* The factorizations of factorization.h. The owner of each is its linear_system. */
#ifndef STRIA_SOLVE_METHODS_METHODS_H
#define STRIA_SOLVE_METHODS_METHODS_H

#include "out_of_core/slab_methods.h"
#include "solve/accuracy/scaled_system.h"

extern const factorization_ops lu_in_core, lu_out_of_core, qr_in_core;
extern const factorization_ops cholesky_in_core, cholesky_out_of_core, substitution;

/* Copies S to the workspace, in the factors' type, and makes that their `in_core`. */
view load_scaled_matrix(scaled_system *s, bool by_rows);

/* The LU of `a`, with the pivot table for its interchanges. */
lu_work lu_work_for(const scaled_system *s, view a);

/* Likewise, with the pivot table for its bad pivot. */
cholesky_work cholesky_work_for(const scaled_system *s, view a);

/* Makes the stored factors ready for the chosen method, and takes up what a saved file has of them.
 * The result lacks only its `panel_factored`. */
slab_work start_slabs(scaled_system *scaled);

/* The first pass may have left columns of A where the factors go. */
void forget_cached_matrix(scaled_system *scaled);

/* No data if pivoting is off. */
static inline view interchanges_in(const factorization *f)
{
    return f->pivoting ? f->table.interchanges.shared : no_view();
}

#endif
