/* Modes that grow, as an oscillation does past a Hopf bifurcation.
 *
 * A stiff method damps every mode that it does not resolve. While that is faint it shows in no
 * error, and a pair of modes leaves the sign of a determinant as it is. But Routh's test finds them
 * all, from the characteristic polynomial of each diagonal block of the Jacobian. */
#ifndef STRIA_DYNAMICS_MODEL_GROWTH_H
#define STRIA_DYNAMICS_MODEL_GROWTH_H

#include "dynamics/model/graph.h"

/* M y' = f(y), where M is diagonal and has zeros for the algebraic equations. */
typedef struct linearization {
    int n;
    const bool *is_algebraic;
    const node_id *rates;
    const node_id *jacobian; /* row-major */
    bool is_rough;           /* it has only about seven digits */
} linearization;

/* About the largest modulus of the eigenvalues whose real parts pass `least_growth`, or 0. It is
 * ZERO if the polynomials would cost too much. */
node_id find_growing_modes(graph *g, const linearization *f, node_id least_growth);

/* The same for the modes that grow by e within a range of t. */
node_id find_growth_within(graph *g, const linearization *f);

/* Extends `needs`, in which [i * n + j] says that i depends on j, to dependence however indirect.
 */
void close_transitively(bool *needs, int n);

#endif
