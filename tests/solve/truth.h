/* The true values of a report's figures, worked out more precisely than the solver can. */
#ifndef STRIA_TESTS_TRUTH_H
#define STRIA_TESTS_TRUTH_H

#include "support/matrices.h"

/* The worst column's |b - A x| / (|A| |x| + |b|) in the infinity norm, in extended precision. */
double true_backward_error(view a, view x, view b);

/* A^-1 B by elimination in extended precision, rounded to double. */
view exact_solution(view a, view b);

/* The worst column's |x - exact| / |x| in the infinity norm. */
double true_forward_error(view x, view exact);

/* These come from LAPACK's factors in double precision. */
typedef struct lapack_figures {
    double rcond, pivot_growth, log_abs_det;
    scalar det_sign;
} lapack_figures;

lapack_figures figures_of(view a);

#endif
