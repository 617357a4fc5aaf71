/* The matrix of one large system: filled on the host, and factored by the blocked LU on a back end.
 */
#ifndef STRIA_DYNAMICS_ODE_BLOCKED_H
#define STRIA_DYNAMICS_ODE_BLOCKED_H

#include "backend/buffer.h"
#include "backend/queue.h"
#include "factor/lu/factor.h"

/* Start from zeros. */
typedef struct blocked_matrix {
    queue q;
    stria_options options;
    view host; /* row-major, without gaps */
    lu_work lu;
    view rhs;                        /* on a GPU */
    view host_diagonal, host_pivots; /* copies of those on a GPU */
    double shift; /* that the factors were made with, or 0 if they are not to be reused */
    buffer host_buffer, factors, pivots, rhs_buffer, diagonal_buffer, pivots_buffer;
} blocked_matrix;

/* Readies it for a call on `q`. If there is no room, that back end or the `cpu` fails. */
void prepare_blocked(blocked_matrix *m, backend *cpu, queue q, const stria_options *options,
                     stria_type type, int64_t n);

/* Factors what `host` holds. */
void factor_blocked(blocked_matrix *m, double shift);

bool has_negative_determinant(blocked_matrix *m);

/* b <- A^-1 b, for a vector in host memory. */
void solve_blocked(blocked_matrix *m, void *b);

void release_blocked(blocked_matrix *m);

#endif
