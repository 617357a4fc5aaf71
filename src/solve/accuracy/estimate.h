/* Norms of the inverse, from three passes over the factors with a block of random vectors. */
#ifndef STRIA_SOLVE_ACCURACY_ESTIMATE_H
#define STRIA_SOLVE_ACCURACY_ESTIMATE_H

#include "solve/accuracy/scaled_system.h"

enum { ESTIMATOR_WIDTH = 4, MOST_ESTIMATES = 3 };

/* A norm of  diag(left) S^-1 diag(right). Only the scalings' forward factors are used. */
typedef struct inverse_norm {
    norm_kind kind;
    scaling left, right;
} inverse_norm;

/* Several such norms, whose vectors share the passes. */
typedef struct estimator {
    scaled_matrix matrix;
    queue q;
    int count;
    inverse_norm norms[MOST_ESTIMATES];

    view x;         /* in the factors' type, with ESTIMATOR_WIDTH columns for each norm */
    mirror results; /* doubles, with a row for each of those columns */
} estimator;

/* The columns of `results`. */
enum { ESTIMATOR_RESULTS = 6 };

/* X <- S^-1 X, in the factors' type. It is refined if the certificate asks for that. */
void solve_for_estimate(const scaled_matrix *m, queue q, stria_operation operation, view x);

/* Queues the first pass. For a norm with no `right`, its columns of `x` are then S^-1 W, where W is
 * those columns as fill_random() gives them. */
void start_estimates(const estimator *e);

/* Queues the other two. */
void finish_estimates(const estimator *e);

/* Once `results` are on the host: a lower bound that is nearly always within a factor of 2, or NaN
 * or Inf if the solves overflow. */
long double estimate_of(const estimator *e, int index);

/* All of that for one norm, on the main queue. */
long double estimate_norm(const scaled_matrix *m, inverse_norm norm);

#endif
