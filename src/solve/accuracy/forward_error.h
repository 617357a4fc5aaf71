/* A bound on the error of the answer:  |x - exact| <= |A^-1| (|r| + rounding in r). */
#ifndef STRIA_SOLVE_ACCURACY_FORWARD_ERROR_H
#define STRIA_SOLVE_ACCURACY_FORWARD_ERROR_H

#include "solve/accuracy/refine.h"

/* Both are relative to |x| in the infinity norm, for the worst right-hand side. */
typedef struct forward_error {
    double bound;  /* allows for all the rounding that may hide in the computed residual */
    double likely; /* allows for one rounding of the data */
} forward_error;

/* The bound as it is gathered over blocks of right-hand sides. Start from zeros. */
typedef struct error_bound {
    forward_error normwise; /* of the blocks for which norms are enough */

    /* For the others: in each row, the largest |y| and |r| of any right-hand side, relative to its
     * |x|. One estimate then covers them all. */
    mirror envelope;
} error_bound;

/* From norms alone, for a solution y of the scaled system: the residual's, that of |S| |y|, and
 * that of x = C y. */
forward_error normwise_error(const scaled_matrix *m, double residual, long double product,
                             double x);

/* A bound on the norm of |S| |y|, from the infinity norm and the 1-norm of y. */
long double product_bound(const scaled_matrix *m, double y_norm, double y_sum);

bool is_sharp_enough(const scaled_matrix *m, forward_error normwise);

/* Whether many digits are in doubt, and a residual far above its own rounding errors may be why. */
bool is_improvable(const scaled_matrix *m, forward_error found);

void add_to_bound(const scaled_matrix *m, error_bound *gathered, const refinement *block);
forward_error finish_bound(const scaled_matrix *m, const error_bound *gathered);

/* The sharper bound, relative to max C, for the columns of y diag(weights). In each row their
 * residuals are no larger than the largest of `r`. */
double componentwise_bound(const scaled_matrix *m, view y, view weights, view r);

/* The most that X = C Y has enlarged a relative error of Y by. */
double magnification_of(const scaled_matrix *m, const refinement *block);

#endif
