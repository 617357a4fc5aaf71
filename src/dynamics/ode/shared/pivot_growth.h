/* The guard of an LU factorization whose order was fixed beforehand. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_PIVOT_GROWTH_H
#define STRIA_DYNAMICS_ODE_SHARED_PIVOT_GROWTH_H

/* The factors are trusted if no diagonal entry grows by more than this on the way to its pivot.
 * Unlike a bound on the multipliers, that does not depend on the units of the states. */
#define MOST_GROWTH_OF_PIVOTS ((real)(sizeof(real) == sizeof(float) ? 1e2 : 1e4))

/* What a factorization has found, as bits. The second is the determinant's sign. */
enum pivot_faults { PIVOT_UNSTABLE = 1, PIVOT_NEGATIVE = 2 };

#endif
