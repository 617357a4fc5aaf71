/* Solving S Y = B to a backward error at working precision. */
#ifndef STRIA_SOLVE_REFINE_H
#define STRIA_SOLVE_REFINE_H

#include "solve/operator.h"

/* A block of right-hand sides of the scaled system. */
typedef struct refinement {
    view b, y, r; /* r = b - S y */
    double error; /* the worst column's backward error */
    int64_t steps;
} refinement;

/* The backward error that is still called good: what rounding in the residual can leave. */
static inline double tolerated_error(view a)
{
    return fmax(4, sqrt((double)a.rows)) * epsilon_of(a.type);
}

/* The best solution that refinement finds. Its views are the workspace's. */
refinement refine(const linear_operator *op, view b);

/* Recomputes the residual and the error from `block->y`. */
void take_residual(const linear_operator *op, refinement *block);

/* The worst backward error of the block in the system that was given, before scaling. */
double unscaled_error(const linear_operator *op, const refinement *block);

/* krylov.c: solves S z = r for one column until the residual is `reduction` times r, or until that
 * is out of reach. Returns the steps taken, and tells whether it got there. */
int64_t solve_by_krylov(const linear_operator *op, view r, view z, double reduction, bool *reached);

#endif
