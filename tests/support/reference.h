/* What the right answer is: LAPACKE's results and LAPACK's measures of error. */
#ifndef STRIA_TESTS_REFERENCE_H
#define STRIA_TESTS_REFERENCE_H

#include "base/view.h"

/* LAPACK's threshold for a scaled residual. */
#define RESIDUAL_LIMIT 30.0

/* P A = L U in host memory, as <stria/lu.h> describes it. */
typedef struct factored {
    view lu, pivots;
    int64_t zero_pivot;
} factored;

factored lapack_factor(view a);

/* The largest modulus, and the largest column sum of moduli. Both keep a NaN. */
double largest_entry(view a);
double norm_one(view a);

/* op(A), and A B worked in double precision. */
view operated(view a, stria_operation operation);
view product(view a, view b);

/* B - A X in double precision. */
view residual(view a, view x, view b);

/* Exchanges rows i and k. */
void exchange_rows(view a, int64_t i, int64_t k);

/* Expects k < pivots(k) <= rows for each k, counted from zero. */
bool expect_pivots_in_range(view pivots, int64_t rows);

void expect_zero_pivot(factored got, int64_t wanted);

/* Expects |P A - L U| / (n |A| roundoff) in the 1-norm to be below the limit. */
bool expect_factors_of(view a, factored got);

/* Expects multipliers no larger than partial pivoting allows. */
void expect_bounded_multipliers(view lu);

/* Expects LAPACK's pivots up to the first that rounding errors could decide. */
void expect_lapack_pivots(factored got, factored wanted);

/* Expects |b - A x| / (|A| |x| roundoff) in the 1-norm to be below the limit for each column.
 * LAPACK's tests stop at n = 100; beyond that the limit grows with n, as rounding errors do. */
void expect_solution_of(view a, view x, view b);

#endif
